"""The rows of a model that one batch can touch, as a small model of their own."""

from typing import NamedTuple

import numpy as np

from skemb._text.corpus import IdLists
from skemb.trained._batches.growing import GrowingModel, spread, summing
from skemb.trained._batches.tables import Write
from skemb.trained._word2vec.losses import (
    FullSoftmax,
    HierarchicalSoftmax,
    Loss,
    LossOptions,
    NegativeSampling,
)
from skemb.trained._word2vec.weights import Weights

_FEWEST_NOISE_WORDS = 256
_MOST_MISSED = 3  # times that a word should have occurred, by its frequency, since it last did


class Excerpt(NamedTuple):
    """Its input matrix has the batch's words and then their n-grams, as that of a fit has."""

    words: np.ndarray  # rows of the model, as the next two are
    ngrams: np.ndarray
    contexts: np.ndarray  # the nodes of a tree; or else `words`, and then some others
    ngram_lists: IdLists | None  # of each word, in the excerpt's numbers
    loss: Loss

    @classmethod
    def of(
        cls,
        model: GrowingModel,
        spellings: list[str],
        words: np.ndarray,
        options: LossOptions,
        n_steps: int,
        random: np.random.Generator,
    ) -> Excerpt:
        ngrams, lists = words[:0], None
        if model.hashing is not None:
            rows, offsets, _ = model.ngram_rows(spellings)
            ngrams, numbers = np.unique(rows, return_inverse=True)
            lists = IdLists(numbers.astype(np.int32), offsets, len(ngrams))
        counts = model.counts.values
        loss: Loss
        if model.loss == "hierarchical":
            contexts, tree = model.tree.above(words)
            loss = HierarchicalSoftmax(tree, counts[words])
        elif model.loss == "softmax":
            loss = FullSoftmax(len(counts))
            contexts = np.append(words, np.setdiff1d(np.arange(len(counts)), words))
        else:
            others, n_stood_for = _stand_ins(len(counts), n_steps, words, random)
            contexts = np.append(words, others)
            weights = options.noise_weights(counts[contexts])
            weights[len(words) :] *= n_stood_for
            loss = NegativeSampling.of(weights, options.negative)
        return cls(words, ngrams, contexts, lists, loss)

    def fill(self, weights: Weights, model: GrowingModel) -> None:
        weights.inputs.values[: len(self.words)] = model.words.latest.values[self.words]
        if self.ngram_lists is not None:
            weights.inputs.values[len(self.words) :] = model.ngrams.latest.values[self.ngrams]
        weights.contexts.values[: len(self.contexts)] = model.contexts.latest.values[self.contexts]

    def writes(self, weights: Weights, model: GrowingModel, n_trained: np.ndarray) -> list[Write]:
        """What puts the rows back, once each word has been trained on `n_trained` tokens."""
        inputs, n_words = weights.inputs.values, len(self.words)
        writes = model.words.writes(self.words, inputs[:n_words].copy(), n_trained)
        if self.ngram_lists is not None:
            gains = spread(n_trained, summing(self.ngram_lists))
            writes += model.ngrams.writes(self.ngrams, inputs[n_words:].copy(), gains)

        contexts = weights.contexts.values[: len(self.contexts)].copy()
        if isinstance(self.loss, HierarchicalSoftmax):
            gains = spread(n_trained, self.loss.tree.branches())[: len(contexts)]
            return writes + model.contexts.writes(self.contexts, contexts, gains)
        writes += model.contexts.writes(self.words, contexts[:n_words], n_trained)
        return [*writes, Write("contexts.latest", self.contexts[n_words:], contexts[n_words:])]

    def restorations(self, model: GrowingModel, n_tokens: int) -> list[Write]:
        """Put the contexts of words that have stopped coming back where their tokens left them.

        In a stream that is sorted by topic, a past topic's words are only ever negatives. They
        would be pushed aside, and each new topic would take the same place. `n_tokens` is that
        of the whole vocabulary.
        """
        others = self.contexts[len(self.words) :]
        n_missed = (1 - model.last_seen.values[others] / n_tokens) * model.counts.values[others]
        overdue = others[n_missed > _MOST_MISSED]
        return [
            Write("contexts.latest", overdue, model.contexts.mean.values[overdue]),
            Write("last_seen", self.words, np.full(len(self.words), n_tokens)),
        ]


def _stand_ins(
    n_words: int, n_steps: int, present: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Words outside the batch to draw negatives from, and how many words each stands for.

    The rows are cut into runs, of which each gives one word. The runs lengthen, since the words
    that came late are rare. A large batch has so many runs that every word stands for itself.
    """
    n_runs = min(max(_FEWEST_NOISE_WORDS, n_steps), 3 * n_words)
    bounds = np.unique((n_words * np.linspace(0, 1, n_runs + 1) ** 3).astype(np.int64))
    chosen, lengths = random.integers(bounds[:-1], bounds[1:]), np.diff(bounds)
    is_other = ~np.isin(chosen, present, assume_unique=True, kind="sort")
    return chosen[is_other], lengths[is_other]
