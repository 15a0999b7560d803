"""fastText's architecture: skip-gram or CBOW over words that are means of n-gram rows."""

from typing import NamedTuple

import numpy as np

from skemb._native.padding import padded_zeros
from skemb._native.rows import Rows
from skemb._native.sizes import require_size
from skemb._text.corpus import Corpus, IdLists
from skemb._text.vocabulary import Vocabulary
from skemb.trained._start import Start
from skemb.trained._word2vec.architectures import Architecture, Inputs
from skemb.trained._word2vec.losses import variant
from skemb.trained._word2vec.sampling import Drawing, Sample, distinct_words
from skemb.trained._word2vec.step import Draws
from skemb.trained._word2vec.subword_windows import (
    stream_length,
    stretch_rows,
    train_subwords,
)
from skemb.trained._word2vec.weights import Size, Use, Weights
from skemb.vectors._dense_rows import multiply_all
from skemb.vectors._subwords import (
    BucketRows,
    Hashing,
    Subwords,
    busiest_buckets,
    stored_buckets,
    with_own_rows,
)
from skemb.vectors._word_model import learned_vectors
from skemb.vectors.word_vectors import WordVectors

START_SCALE = 0.2  # a rare n-gram keeps its noise, and passes it to unknown words


class Buckets(NamedTuple):
    """Those that a fit stores."""

    hashing: Hashing
    stored: np.ndarray
    earlier: Subwords | None  # which are among them, and start from its vectors


def subword_steps(
    inner: Architecture,
    vocabulary: Vocabulary,
    hashing: Hashing,
    earlier: Subwords | None,
    n_jobs: int | None,
) -> SubwordSteps:
    """For a new model. `earlier` must hash alike."""
    ngrams = hashing.buckets_of(vocabulary.words)
    kept = ngrams.ids[:0] if earlier is None else earlier.buckets
    stored = stored_buckets(np.concatenate([busiest_buckets(ngrams, vocabulary.counts), kept]))
    lists = BucketRows(stored).of_lists(ngrams)
    return SubwordSteps(inner, lists, Buckets(hashing, stored, earlier), n_jobs)


class SubwordSteps:
    """The input matrix has a row for each word, and then one for each stored bucket."""

    def __init__(
        self,
        inner: Architecture,
        ngram_rows: IdLists,
        buckets: Buckets | None = None,
        n_jobs: int | None = None,
    ) -> None:
        """Without `buckets`, the caller fills and reads the matrices itself."""
        self._inner_drawing = inner.drawing()
        self._buckets, self._n_jobs = buckets, n_jobs
        n_words = len(ngram_rows.offsets) - 1
        self.word_rows = with_own_rows(ngram_rows, np.arange(n_words), n_words)

    def drawing(self) -> Drawing:
        return self._inner_drawing._replace(
            longest_stream=stream_length(self._inner_drawing.window),
            spacing=0,  # sharing negatives costs subwords three points on rare words
        )

    def allocate(self, size: Size) -> Weights:
        require_size("the words' rows", len(self.word_rows.offsets) - 1, size.n_words)
        if self._buckets is None:
            return Weights(size, **_input_sizes(size, self.word_rows), has_documents=False)
        return _SubwordWeights(size, self.word_rows, self._buckets, self._n_jobs)

    def inputs(self, sample: Sample) -> Inputs:
        members, numbers, rates = distinct_words(sample.ids, sample.rates)
        one_each = Corpus(members, np.arange(len(members) + 1), len(self.word_rows.offsets) - 1)
        rows = IdLists(*one_each.expanded(self.word_rows))
        is_cbow = not self._inner_drawing.predicts_pairs

        def train(weights: Weights, draws: Draws) -> int:
            require_size("the input matrix", len(weights.inputs.own), rows.n_ids)
            inputs, contexts = weights.inputs.padded, weights.contexts.padded
            means = padded_zeros(stretch_rows(draws.window, len(draws.ids)), inputs.shape[1])
            kernel = train_subwords(variant(draws.targets))
            return kernel(inputs, contexts, draws, rows, means, is_cbow)

        return Inputs(Use(rows.ids, rates.repeat(rows.lengths)), numbers, train)


class _SubwordWeights(Weights):
    def __init__(self, size: Size, rows: IdLists, buckets: Buckets, n_jobs: int | None) -> None:
        super().__init__(size, **_input_sizes(size, rows), has_documents=False)
        self._buckets, self._n_jobs = buckets, n_jobs
        self._means = Rows(np.repeat(1 / rows.lengths, rows.lengths).astype(np.float32), *rows)

    def first_words(self, n_words: int) -> np.ndarray:
        means = self._means.block(slice(0, min(n_words, self._means.n_rows)))
        return multiply_all(means, self.inputs.own, n_jobs=1)[:, : self.inputs.values.shape[1]]

    def _start_words(self, start: Start) -> None:
        inputs, means = self.inputs.values, self._means
        _, stored, earlier = self._buckets
        inputs *= START_SCALE
        if len(start.rows):  # noise would spoil pretrained vectors
            inputs[means.n_rows :] = 0
        if earlier is not None:
            inputs[means.n_rows + stored.searchsorted(earlier.buckets)] = earlier.matrix
        if len(start.rows):  # a word's own row makes up the difference to its given vector
            vectors = multiply_all(means, np.ascontiguousarray(inputs), self._n_jobs)[start.rows]
            inputs[start.rows] += (start.vectors - vectors) * means.lengths[start.rows, None]

    def _word_vectors(
        self, vocabulary: Vocabulary, inputs: np.ndarray, contexts: np.ndarray
    ) -> WordVectors:
        hashing, stored, _ = self._buckets
        n_words = len(vocabulary.words)
        inputs[:n_words] = multiply_all(self._means, inputs, self._n_jobs)
        subwords = Subwords.of(hashing, stored, inputs[n_words:])
        return learned_vectors(vocabulary, inputs[:n_words], subwords if len(stored) else None)


def _input_sizes(size: Size, rows: IdLists) -> dict[str, int]:
    longest = np.sort(rows.lengths)[::-1][: size.job_tokens]
    return {"n_inputs": rows.n_ids, "inputs_in_job": int(longest.sum())}
