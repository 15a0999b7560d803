"""The one way from word vectors to document vectors."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skemb._native.rows import Rows, multiply_sparse, normalized, stack
from skemb._native.threads import map_jobs, run_jobs
from skemb._parameters import InputError
from skemb.text.corpus import Corpus
from skemb.text.documents import Documents
from skemb.text.estimator import TextTransformer
from skemb.text.term_weights import (
    count_terms,
    document_frequencies,
    inverse_document_frequencies,
    weigh,
)
from skemb.vectors.dense_rows import NO_VECTOR, finish_rows, multiply
from skemb.vectors.word_vectors import WordVectors

_SIF_SMOOTHING = 1e-3


class Pooling(NamedTuple):
    tf: str
    weighting: str
    center: bool
    norm: str | None


class PoolingTransformer(TextTransformer):
    """Represents a document by a weighted mean of `word_vectors_`."""

    word_vectors_: WordVectors

    def _pooling(self) -> Pooling:
        raise NotImplementedError

    @property
    def vocabulary_(self) -> dict[str, int]:
        """The row of each word in `word_vectors_`."""
        return self.word_vectors_._rows

    def _encode(self, X: Documents) -> Corpus:
        return self._tokenizer().encode_known(X, self.vocabulary_, self.n_jobs)

    def _feature_names(self) -> Any:
        return self._numbered_names(self.word_vectors_.matrix.shape[1])

    def _fit_pooling(self, corpus: Corpus, n_tokens: int) -> None:
        """Learn the weights, direction and mean. Each is left empty where it is not used."""
        pooling, n_words = self._pooling(), len(self.word_vectors_)
        self.word_weights_ = self.common_direction_ = self.mean_ = NO_VECTOR
        if pooling.weighting == "idf":
            frequencies = document_frequencies(corpus, n_words)
            idf = inverse_document_frequencies(frequencies, corpus.n_documents, "smooth")
            self.word_weights_ = idf.astype(np.float32)
        elif pooling.weighting == "sif":
            shares = corpus.word_counts(n_words) / n_tokens
            self.word_weights_ = (_SIF_SMOOTHING / (_SIF_SMOOTHING + shares)).astype(np.float32)
        if pooling.center or pooling.weighting == "sif":
            self._fit_common_part(corpus, pooling)

    def _fit_common_part(self, corpus: Corpus, pooling: Pooling) -> None:
        matrix, is_sif = self.word_vectors_.matrix, pooling.weighting == "sif"
        if sparse.issparse(matrix):
            raise InputError(
                "center=True and weighting='sif' would make sparse word vectors dense. Use "
                "center=False with weighting='uniform' or 'idf', or a dense word model."
            )
        total, gram = np.zeros(matrix.shape[1]), np.zeros((matrix.shape[1],) * 2 if is_sif else ())
        first = int(np.searchsorted(corpus.offsets, 0, side="right")) - 1
        reference = self._pooled(corpus.part(slice(first, first + 1)))[0]
        spreads = []

        def summarise(rows: slice) -> tuple[np.ndarray, Any, float]:
            part = corpus.part(rows)
            pooled = self._pooled(part)[part.lengths > 0]
            products = pooled.T @ pooled.astype(np.float64) if is_sif else 0.0
            spread = np.abs(pooled - reference).max(initial=0)
            return pooled.sum(axis=0, dtype=np.float64), products, spread

        def add(summary: tuple[np.ndarray, Any, float]) -> None:
            np.add(total, summary[0], out=total)
            np.add(gram, summary[1], out=gram)
            spreads.append(summary[2])

        run_jobs(summarise, corpus.blocks(), self.n_jobs, add)
        if are_alike(max(spreads), reference):
            return  # removing what identical documents share would leave nothing
        mean = total / np.count_nonzero(corpus.lengths)
        if is_sif:
            direction = np.linalg.eigh(gram).eigenvectors[:, -1]
            mean -= (mean @ direction) * direction
            self.common_direction_ = direction.astype(np.float32)
        if pooling.center:
            self.mean_ = mean.astype(np.float32)

    def _weights(self, corpus: Corpus) -> Rows:
        pooling = self._pooling()
        counts = count_terms(corpus, len(self.word_vectors_))
        if pooling.weighting == "idf":
            return normalized(weigh(counts, pooling.tf, self.word_weights_), "l1")
        return weigh(counts, pooling.tf, self.word_weights_, per_token=True)

    def _pooled(self, corpus: Corpus) -> np.ndarray:
        out = np.empty((corpus.n_documents, self.word_vectors_.matrix.shape[1]), np.float32)
        multiply(self._weights(corpus), self.word_vectors_.matrix, out)
        return out

    def _transform(self, encoded: Corpus) -> Any:
        matrix, norm = self.word_vectors_.matrix, self._pooling().norm
        if not isinstance(matrix, np.ndarray):
            return self._transform_sparse(encoded, matrix, norm)
        out = np.empty((encoded.n_documents, matrix.shape[1]), np.float32)

        def pool(rows: slice) -> None:
            weights = self._weights(encoded.part(rows))
            multiply(weights, matrix, out[rows])
            finish_rows(out[rows], weights, self.common_direction_, self.mean_, norm)

        run_jobs(pool, encoded.blocks(), self.n_jobs)
        return out

    def _transform_sparse(self, corpus: Corpus, matrix: Any, norm: str | None) -> Any:
        vectors, n_columns = Rows.of(matrix), matrix.shape[1]

        def pool(rows: slice) -> Rows:
            return normalized(
                multiply_sparse(self._weights(corpus.part(rows)), vectors, n_columns), norm
            )

        return stack(map_jobs(pool, corpus.blocks(1 << 14, 256), self.n_jobs), self.n_jobs).to_csr(
            n_columns
        )


def are_alike(spread: float, document: np.ndarray) -> bool:
    """Whether documents this far from one of them differ by rounding alone."""
    return bool(spread <= 1e-5 * np.abs(document).max())
