"""fastText's architecture: skip-gram or CBOW over words that are means of n-gram rows."""

import numpy as np

from skemb._native.padding import padded_zeros
from skemb._native.rows import Rows
from skemb._native.sizes import require_size
from skemb._text.corpus import IdLists
from skemb._text.vocabulary import Vocabulary
from skemb.trained._negative_sampling.architectures import Architecture
from skemb.trained._negative_sampling.sampling import Drawing
from skemb.trained._negative_sampling.step import Draws
from skemb.trained._negative_sampling.subword_windows import (
    stream_length,
    stretch_rows,
    train_subwords,
)
from skemb.trained._negative_sampling.weights import Size, Weights
from skemb.trained._start import Start
from skemb.vectors._dense_rows import multiply_all
from skemb.vectors._subwords import BucketRows, Hashing, Subwords, stored_buckets, with_own_rows
from skemb.vectors._word_model import learned_vectors
from skemb.vectors.word_vectors import WordVectors

_NOISE_POWER = 0.5
_START_SCALE = 0.2  # a rare n-gram keeps its noise, and passes it to unknown words


class SubwordSteps:
    """The input matrix has a row for each word, and then one for each stored bucket."""

    def __init__(
        self,
        inner: Architecture,
        words: list[str],
        hashing: Hashing,
        earlier: Subwords | None,
        n_jobs: int | None,
    ) -> None:
        """The buckets of `earlier`, which must hash alike, are kept and start from its vectors."""
        self._inner_drawing = inner.drawing()
        self.hashing = hashing
        self.earlier = earlier
        self.n_jobs = n_jobs
        ngrams = hashing.buckets_of(words)
        kept = ngrams.ids[:0] if earlier is None else earlier.buckets
        self.buckets = stored_buckets(np.concatenate([ngrams.ids, kept]))
        rows_of = BucketRows(self.buckets)
        self.earlier_rows = len(words) + rows_of(kept)
        ngram_rows = IdLists(rows_of(ngrams.ids), ngrams.offsets, len(self.buckets))
        self.word_rows = with_own_rows(ngram_rows, np.arange(len(words)), len(words))

    def drawing(self) -> Drawing:
        return self._inner_drawing._replace(
            noise_power=_NOISE_POWER,
            longest_stream=stream_length(int(self._inner_drawing.window)),
            spacing=0,  # sharing negatives costs subwords three points on rare words
        )

    def allocate(self, size: Size) -> Weights:
        require_size("the words' rows", len(self.word_rows.offsets) - 1, size.n_words)
        return _SubwordWeights(size, self)

    def train(self, weights: Weights, draws: Draws) -> int:
        inputs, contexts = weights.padded_inputs, weights.padded_contexts
        require_size("the input matrix", len(inputs), self.word_rows.n_ids)
        means = padded_zeros(stretch_rows(draws.window, len(draws.ids)), inputs.shape[1])
        is_cbow = not self._inner_drawing.predicts_pairs
        kernel = train_subwords(len(draws.tile))
        return kernel(inputs, contexts, draws, self.word_rows, means, is_cbow)


class _SubwordWeights(Weights):
    def __init__(self, size: Size, steps: SubwordSteps) -> None:
        rows = steps.word_rows
        super().__init__(size, n_inputs=rows.n_ids, replicates_inputs=False, has_documents=False)
        self._steps = steps
        self._means = Rows(np.repeat(1 / rows.lengths, rows.lengths).astype(np.float32), *rows)

    def _start_words(self, start: Start) -> None:
        steps, inputs = self._steps, self.inputs
        inputs *= _START_SCALE
        if len(start.rows) and start.contexts is None:  # noise would spoil pretrained vectors
            inputs[self._means.n_rows :] = 0
        if steps.earlier is not None:
            inputs[steps.earlier_rows] = steps.earlier.matrix
        if len(start.rows):  # a word's own row makes up the difference to its given vector
            means = multiply_all(self._means, np.ascontiguousarray(inputs), steps.n_jobs)[
                start.rows
            ]
            inputs[start.rows] += (start.vectors - means) * self._means.lengths[start.rows, None]

    def _word_vectors(
        self, vocabulary: Vocabulary, inputs: np.ndarray, contexts: np.ndarray
    ) -> WordVectors:
        steps = self._steps
        n_words = len(vocabulary.words)
        inputs[:n_words] = multiply_all(self._means, inputs, steps.n_jobs)
        subwords = Subwords.of(steps.hashing, steps.buckets, inputs[n_words:])
        return learned_vectors(
            vocabulary, inputs[:n_words], subwords if len(steps.buckets) else None
        )
