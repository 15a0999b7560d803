"""The log-likelihood of documents, under the losses that give true probabilities."""

import math
from typing import Any, NamedTuple

import numpy as np

from skemb._native.jit import by_type, inlined, kernel_family, read_only
from skemb._native.sizes import require_size
from skemb._native.threads import run_jobs
from skemb._text.corpus import Corpus
from skemb.exceptions import InputError
from skemb.trained._word2vec.exact_steps import AllWords, Paths
from skemb.trained._word2vec.losses import LossOptions, variant
from skemb.trained._word2vec.tree import Tree

_JOB_WORK = 1 << 20  # rows that are scored


class Predictor(NamedTuple):
    """Who predicts whom, as in training, but with whole windows and no subsampling."""

    inputs: np.ndarray  # read-only, as `contexts` is
    contexts: np.ndarray
    targets: Any  # `Paths` or `AllWords`, for the whole vocabulary
    n_targets: int
    window: int  # 0 if no word is an input
    predicts_pairs: bool

    @classmethod
    def of(
        cls,
        inputs: np.ndarray,
        contexts: np.ndarray,
        loss: str,
        tree: tuple[np.ndarray, np.ndarray] | None,
        window: int,
        predicts_pairs: bool,
    ) -> Predictor:
        if loss == "negative":
            raise InputError(
                'This model was fitted with loss="negative", which gives no probabilities. Fit it '
                "again."
            )
        n_words = len(contexts)
        exact = LossOptions(loss).loss(np.ones(n_words), tree and Tree.checked(*tree, n_words))
        targets = exact.for_any_word()
        return cls(inputs, read_only(contexts), targets, exact.n_targets, window, predicts_pairs)


def gives_probabilities(estimator: Any) -> bool:
    if estimator.loss == "negative":
        raise AttributeError(
            'score_samples needs loss="hierarchical" or loss="softmax", since negative sampling '
            "gives no probabilities."
        )
    return True


def log_likelihoods(
    model: Predictor, corpus: Corpus, documents: np.ndarray | None, n_jobs: int | None
) -> np.ndarray:
    """For each document, the sum over its predictions. `documents` has their vectors, if any."""
    shape = corpus.n_words, model.contexts.shape[1]
    require_size("the word vectors", model.inputs.shape, shape)
    require_size("the context vectors", model.contexts.shape, shape)
    if documents is None:
        documents = model.contexts[:0]
    else:
        require_size("the documents' vectors", documents.shape, (corpus.n_documents, shape[1]))
    arguments = model, read_only(corpus.ids), corpus.offsets, read_only(documents)
    score_positions = _score_positions(variant(model.targets))
    size = max(1, _JOB_WORK // (model.n_targets + model.window * 32))
    sums = np.zeros(corpus.n_documents)

    def score(start: int) -> tuple[np.ndarray, np.ndarray]:
        positions = np.arange(start, min(start + size, len(corpus.ids)))
        owners = corpus.offsets.searchsorted(positions, "right") - 1
        return owners, score_positions(*arguments, start, owners)

    # Position by position, so that a sum does not depend on where the jobs end.
    run_jobs(score, range(0, len(corpus.ids), size), n_jobs, lambda done: np.add.at(sums, *done))
    return sums


@kernel_family
def _score_positions(
    model: Predictor,
    ids: np.ndarray,
    offsets: np.ndarray,
    documents: np.ndarray,
    start: int,
    owners: np.ndarray,
) -> np.ndarray:
    """For each position from `start` on, whose documents are `owners`, its log-probabilities' sum.

    A pair is counted at its input, so that a softmax is normalised once for a whole window.
    """
    scores = np.zeros(len(owners))
    hidden = np.empty(model.contexts.shape[1], np.float32)
    for i, owner in enumerate(owners):
        t = start + i
        low = max(offsets[owner], t - model.window)
        high = min(offsets[owner + 1], t + model.window + 1)
        n_inputs = 1 if model.predicts_pairs else high - low - 1 + (len(documents) > 0)
        if not n_inputs:
            continue
        for column in range(len(hidden)):
            hidden[column] = documents[owner, column] / n_inputs if len(documents) else 0
        for u in range(low, high):
            if (u == t) == model.predicts_pairs:
                for column in range(len(hidden)):
                    hidden[column] += model.inputs[ids[u], column] / np.float32(n_inputs)
        log_total = _log_total(model.targets, model.contexts, hidden)
        for u in range(low, high):
            if (u == t) != model.predicts_pairs:
                scores[i] += _log_weight(model.targets, model.contexts, hidden, ids[u]) - log_total
    return scores


@inlined
def _product(contexts: np.ndarray, row: int, hidden: np.ndarray) -> float:
    product = np.float32(0)
    for column in range(len(hidden)):
        product += contexts[row, column] * hidden[column]
    return np.float64(product)


@inlined
def _path_weight(paths: Paths, contexts: np.ndarray, hidden: np.ndarray, word: int) -> float:
    weight = 0.0
    for number in range(paths.offsets[word], paths.offsets[word + 1]):
        for lane, sign in enumerate(paths.signs[number]):
            if sign:
                margin = sign * _product(contexts, paths.rows[number, lane], hidden)
                weight += min(margin, 0.0) - math.log1p(math.exp(-abs(margin)))
    return weight


@inlined
def _paths_total(paths: Paths, contexts: np.ndarray, hidden: np.ndarray) -> float:
    return 0.0  # the branches of each node share its probability


@inlined
def _word_weight(words: AllWords, contexts: np.ndarray, hidden: np.ndarray, word: int) -> float:
    return _product(contexts, word, hidden)


@inlined
def _words_total(words: AllWords, contexts: np.ndarray, hidden: np.ndarray) -> float:
    highest, mass = -np.inf, 0.0
    for word in range(len(contexts)):
        score = _product(contexts, word, hidden)
        if score > highest:
            highest, mass = score, mass * math.exp(highest - score)
        mass += math.exp(score - highest)
    return highest + math.log(mass)


_log_weight = by_type({Paths: _path_weight, AllWords: _word_weight})
_log_total = by_type({Paths: _paths_total, AllWords: _words_total})
