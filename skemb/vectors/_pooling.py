"""The one way from word vectors to document vectors."""

from functools import cached_property, partial
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from skemb._estimator.base import TextTransformer
from skemb._native.rows import Rows, add_column_sums, map_rows, multiply_sparse, normalized
from skemb._native.threads import run_jobs
from skemb._parameters import InputError
from skemb._text.corpus import Corpus
from skemb._text.documents import Documents
from skemb._text.lexicon import Lexicon
from skemb._text.term_weights import (
    count_terms,
    document_frequencies,
    inverse_document_frequencies,
    weigh,
)
from skemb._text.vocabulary import alphabetized, positions
from skemb.vectors._dense_rows import NO_VECTOR, Finish, multiply
from skemb.vectors.word_vectors import WordVectors

_SIF_SMOOTHING = 1e-3


class Pooling(NamedTuple):
    tf: str
    weighting: str
    center: bool
    norm: str | None


class Embedded(NamedTuple):
    """Documents as rows of a matrix."""

    corpus: Corpus
    matrix: Any
    words: list[str] | None = None  # of the rows, if these were gathered for the documents


class PoolingTransformer(TextTransformer):
    """Represents a document by a weighted mean of `word_vectors_`."""

    word_vectors_: WordVectors

    @cached_property
    def _pooling(self) -> Pooling:
        raise NotImplementedError

    @property
    def vocabulary_(self) -> dict[str, int]:
        """The row of each word in `word_vectors_`."""
        return self.word_vectors_._rows

    def _feature_names(self) -> Any:
        return self._numbered_names(self.word_vectors_.matrix.shape[1])

    @cached_property
    def _lexicon(self) -> Lexicon:
        return self.word_vectors_._lexicon(self._tokenizer())

    def _encode(self, X: Documents) -> Embedded:
        vectors = self.word_vectors_
        if vectors._subwords is not None:
            return self._embed(*self._tokenizer().encode_all(X, self.n_jobs))
        return Embedded(self._lexicon.encode(X, self.n_jobs), vectors._matrix)

    def _embed(self, words: list[str], corpus: Corpus) -> Embedded:
        """Find or build a vector for each of the corpus's words, and drop those that have none."""
        vectors = self.word_vectors_
        if vectors._subwords is None:
            rows = self._tokenizer().look_up(words, self.vocabulary_)
            return Embedded(corpus.renumbered(rows), vectors.matrix)
        words, new_ids = alphabetized(words)  # so that no sum depends on the batch or the threads
        rows = self._tokenizer().look_up(words, self.vocabulary_)
        matrix, [unknown] = vectors.matrix.take(rows, 0), (rows < 0).nonzero()
        if len(unknown):
            spellings = [words[i] for i in unknown.tolist()]
            matrix[unknown], is_built = vectors._subwords.build(spellings, self.n_jobs)
            rows[unknown[is_built]] = 0
            new_ids[rows[new_ids] < 0] = -1
        return Embedded(corpus.renumbered(new_ids), matrix, words)

    def _fit_pooling(self, embedded: Embedded, n_tokens: int) -> None:
        """Learn the weights, direction and mean. Each is left empty where it is not used."""
        pooling, corpus = self._pooling, embedded.corpus
        self.word_weights_ = self.common_direction_ = self.mean_ = NO_VECTOR
        n_weights = embedded.matrix.shape[0] + (embedded.words is not None)  # one for the unseen
        if pooling.weighting == "idf":
            frequencies = document_frequencies(corpus, n_weights)
            idf = inverse_document_frequencies(frequencies, corpus.n_documents, "smooth")
            self.word_weights_ = idf.astype(np.float32)
        elif pooling.weighting == "sif":
            shares = corpus.word_counts(n_weights) / n_tokens
            self.word_weights_ = (_SIF_SMOOTHING / (_SIF_SMOOTHING + shares)).astype(np.float32)
        if len(self.word_weights_) and embedded.words is not None:
            self.weighted_words_ = positions(embedded.words)
        if not pooling.center and pooling.weighting != "sif":
            return
        if not isinstance(embedded.matrix, np.ndarray):
            raise InputError(
                "center=True and weighting='sif' would make sparse word vectors dense. Use "
                "center=False with weighting='uniform' or 'idf', or a dense word model."
            )
        weights = self._row_weights(embedded)
        mean = self._mean_document(embedded, *self._row_shares(embedded, weights))
        if all(are_alike(self._pooled(embedded, weights, part), mean) for part in corpus.parts()):
            return  # removing what identical documents share would leave nothing
        if pooling.weighting == "sif":
            direction = self._common_direction(embedded, weights)
            mean -= (mean @ direction) * direction
            self.common_direction_ = direction.astype(np.float32)
        if pooling.center:
            self.mean_ = mean.astype(np.float32)

    def _row_shares(self, embedded: Embedded, weights: np.ndarray) -> tuple[np.ndarray, int]:
        """Each row's weight summed over the documents, and how many of those have a word."""
        shares, n_pooled = np.zeros(len(embedded.matrix)), []

        def add(block: Rows) -> None:
            add_column_sums(block, shares)
            n_pooled.append(int(np.count_nonzero(block.lengths)))

        weigh_part = partial(self._document_weights, embedded, weights)
        run_jobs(weigh_part, embedded.corpus.parts(), self.n_jobs, add)
        return shares, sum(n_pooled)

    def _mean_document(
        self, embedded: Embedded, shares: np.ndarray, n_documents: int
    ) -> np.ndarray:
        return np.einsum("i,ij->j", shares, embedded.matrix) / max(1, n_documents)

    def _common_direction(self, embedded: Embedded, weights: np.ndarray) -> np.ndarray:
        gram = np.zeros((embedded.matrix.shape[1],) * 2)
        run_jobs(
            lambda part: self._pooled(embedded, weights, part).astype(np.float64),
            embedded.corpus.parts(),
            self.n_jobs,
            lambda block: np.add(gram, block.T @ block, out=gram),
        )
        return np.linalg.eigh(gram).eigenvectors[:, -1]

    def _row_weights(self, embedded: Embedded) -> np.ndarray:
        if embedded.words is None or not len(self.word_weights_):
            return self.word_weights_
        return self.word_weights_[[*map(self.weighted_words_.get, embedded.words, repeat(-1))]]

    def _document_weights(self, embedded: Embedded, weights: np.ndarray, part: Corpus) -> Rows:
        pooling = self._pooling
        counts = count_terms(part, embedded.matrix.shape[0])
        if pooling.weighting == "idf":
            return normalized(weigh(counts, pooling.tf, weights), "l1")
        return weigh(counts, pooling.tf, weights, per_token=True)

    def _pooled(self, embedded: Embedded, weights: np.ndarray, part: Corpus) -> np.ndarray:
        """The centroids of those of the documents that have a known word."""
        block = self._document_weights(embedded, weights, part)
        out = np.empty((block.n_rows, embedded.matrix.shape[1]), np.float32)
        multiply(block, embedded.matrix, out)
        return out[block.lengths > 0]

    @cached_property
    def _finish(self) -> Finish:
        return Finish.of(self._pooling.norm, self.mean_, self.common_direction_)

    def _transform(self, encoded: Embedded) -> Any:
        corpus, matrix, _ = encoded
        weights, finish = self._row_weights(encoded), self._finish
        if not isinstance(matrix, np.ndarray):
            return self._transform_sparse(encoded, weights)
        out = np.empty((len(corpus.offsets) - 1, matrix.shape[1]), np.float32)

        def pool(rows: slice) -> None:
            block = self._document_weights(encoded, weights, corpus.part(rows))
            multiply(block, matrix, out[rows], finish)

        run_jobs(pool, corpus.blocks(), self.n_jobs)
        return out

    def _transform_sparse(self, encoded: Embedded, weights: np.ndarray) -> Any:
        vectors, n_columns = Rows.of(encoded.matrix), encoded.matrix.shape[1]

        def pool(part: Corpus) -> Rows:
            block = self._document_weights(encoded, weights, part)
            return normalized(multiply_sparse(block, vectors, n_columns), self._pooling.norm)

        return map_rows(pool, encoded.corpus.parts(1 << 14, 256), self.n_jobs).to_csr(n_columns)


def are_alike(documents: np.ndarray, mean: np.ndarray) -> bool:
    """Whether documents differ from their mean by rounding alone."""
    return bool(
        np.abs(documents - mean.astype(np.float32)).max(initial=0) <= 1e-5 * np.abs(mean).max()
    )
