"""Train the classifier by stochastic gradient descent on a loss with a margin.

Such a loss is quadratic, so the largest safe step is known, and it is zero for most classes.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from skemb._native.columns import transposed
from skemb._native.jit import borrowed, inlined, kernel
from skemb._native.rows import Rows
from skemb._native.sizes import require_size
from skemb.trained._epochs import EpochLoop, Progress, TrainEpoch, falling_rate
from skemb.trained._features import Fitted
from skemb.trained._label_weights import Targets
from skemb.trained._score_table import Embeddings, ScoreTable, pooled, zero_weights
from skemb.trained._table_rows import change_rows, find_rows, room_for_rows, sum_rows

_JOB_WORK = 3e8
_LEAD = np.float32(2)  # of the true class over each other, at which the loss is zero
_RATE_UNIT = 10  # at learning_rate=0.1, one step takes a typical document to its margin
_BIAS_RATE = 0.02  # relative to the weights' rate; every document moves the biases
_DECAY = 0.05  # of the weights in an epoch, relative to the rate
# The pooled vectors' mean squared length, where the features' is 1. All documents share these few
# columns, so they learn fast, and at a greater length they would crowd out the exact words.
_VECTOR_SHARE = 0.05


class Examples(NamedTuple):
    """The training documents, as the steps see them: with a length of about 1.

    After the features comes a column for each dimension of the pooled vector, if there is one.
    """

    inputs: Rows
    targets: Targets
    scales: np.ndarray  # by which each column was multiplied
    vectors: np.ndarray | None  # of the words

    @classmethod
    def of(cls, fitted: Fitted, targets: Targets, vectors: np.ndarray | None) -> Examples:
        features, documents, idf = fitted
        require_size("the labels", targets.rows.n_rows, documents.n_rows)
        inputs, scales = documents, np.ones(documents.n_columns, np.float32)
        if features.idf is None:  # in a plain mean, the common words would take up every step
            scales = np.sqrt(idf)
            values = documents.values * scales[documents.columns]
            factor = _unit_factor(values, documents.n_rows)
            inputs, scales = documents._replace(values=factor * values), factor * scales
        if vectors is not None:
            sums = pooled(documents, vectors, n_jobs=1)
            factor = _unit_factor(sums, documents.n_rows * _VECTOR_SHARE)
            both = sparse.hstack([inputs.to_csr(), sparse.csr_array(factor * sums)], format="csr")
            inputs, scales = Rows.over(both), np.append(scales, np.full(sums.shape[1], factor))
        return cls(inputs, targets, scales, vectors)

    @property
    def n_dimensions(self) -> int:
        return 0 if self.vectors is None else self.vectors.shape[1]


def _unit_factor(values: np.ndarray, squares: float) -> np.float32:
    """The factor that gives the values this sum of squares."""
    present = np.square(values).sum(dtype=np.float64)
    return np.float32(math.sqrt(squares / present) if present else 1)


class Trainer:
    """Learns from the `chosen` examples, with at most `n_components` weights for a feature."""

    def __init__(self, examples: Examples, chosen: np.ndarray, n_components: int) -> None:
        self._examples, self._chosen = examples, chosen
        members = _members(examples, chosen)
        self._weights = zero_weights(examples.inputs, members, n_components, examples.n_dimensions)
        # From -1 for a class that no document has, to 1 for one that all have.
        self._biases = (2 * members.lengths / len(chosen) - 1).astype(np.float32)

    def epochs(
        self, loop: EpochLoop, learning_rate: float, random: np.random.Generator
    ) -> TrainEpoch:
        inputs, targets, _, _ = self._examples
        n_documents = len(self._chosen)
        first_rate = min(_RATE_UNIT * learning_rate, 1.0)
        work = (1 + len(inputs.values) / inputs.n_rows) * max(16, len(self._biases))
        size = max(1, int(_JOB_WORK / work))

        def jobs(epoch: int) -> list[list[tuple[np.ndarray, np.ndarray]]]:
            order = random.permutation(self._chosen)
            times = (epoch + np.arange(n_documents) / n_documents) / loop.n_epochs
            rates = falling_rate(first_rate, times)
            # Decay keeps many epochs from learning wrong labels ever more firmly.
            self._weights.values[:] *= np.float32(1 - _DECAY * rates.mean())
            starts = range(0, n_documents, size)
            return [[(order[i : i + size], rates[i : i + size]) for i in starts]]

        def train(job: tuple[np.ndarray, np.ndarray]) -> Progress:
            order, rates = job
            model = self._weights, self._biases, targets.is_single
            loss = step_through(inputs, targets.rows, targets.weights, order, rates, *model)
            return Progress(loss, len(order), len(order))

        return loop.in_jobs(train, jobs)

    def table(self, factor: float = 1.0, offsets: np.ndarray | float = 0.0) -> ScoreTable:
        """A copy of the model so far, with its scores times `factor` and plus the `offsets`."""
        inputs, _, scales, vectors = self._examples
        values = (np.float32(factor) * scales).repeat(self._weights.lengths)
        values *= self._weights.values
        weights, embeddings = self._weights._replace(values=values), None
        if vectors is not None:
            n_features = inputs.n_columns - vectors.shape[1]
            dimensions = values[weights.offsets[n_features] :].reshape(vectors.shape[1], -1)
            embeddings = Embeddings(vectors, dimensions.T.copy())
            weights = weights.block(slice(0, n_features))
        return ScoreTable.of(weights, factor * self._biases + offsets, embeddings)


def _members(examples: Examples, chosen: np.ndarray) -> Rows:
    """A row for each class, with the share of it that each of the chosen documents is."""
    members = transposed(Rows.over(examples.targets.rows.to_csr()[chosen]), n_jobs=1)
    shares = (1 / np.maximum(members.lengths, 1)).astype(np.float32).repeat(members.lengths)
    documents = chosen[members.columns].astype(np.int32)
    return Rows(shares, documents, members.offsets, examples.inputs.n_rows)


@kernel
def step_through(
    documents: Rows,
    labels: Rows,
    document_weights: np.ndarray,
    order: np.ndarray,
    rates: np.ndarray,
    weights: Rows,
    biases: np.ndarray,
    is_single: bool,
) -> float:
    """One gradient step for each document in `order`. Returns the summed loss.

    `weights` has a row for each column of `documents`, and a column for each of `labels`. A step
    is cut short where it would carry a score past its margin, so no rate or weight can diverge.
    """
    documents, labels, weights, biases = borrowed((documents, labels, weights, biases))
    used, n_classes = room_for_rows(documents.offsets, order), len(biases)
    signs, changes = np.full(n_classes, -1, np.float32), np.empty((1, n_classes), np.float32)
    total_loss = 0.0
    for step, document in enumerate(order):
        for label in range(n_classes):
            changes[0, label] = biases[label]
        n_full, n_rows = find_rows(documents, document, weights, used)
        sum_rows(weights, used, n_full, n_rows, changes)
        true = labels.columns[labels.offsets[document] : labels.offsets[document + 1]]
        if is_single:
            loss = _against_rivals(changes[0], true[0])
        else:
            loss = _each_alone(changes[0], true, signs)
        if loss == 0:
            continue
        total_loss += document_weights[document] * loss
        squared_length = np.float32(_BIAS_RATE)
        for row in range(n_rows):
            squared_length += used.amounts[row] * used.amounts[row]
        rate = np.float32(min(rates[step] * document_weights[document], 1 / squared_length))
        for label in range(n_classes):
            changes[0, label] *= rate
            biases[label] += np.float32(_BIAS_RATE) * changes[0, label]
        change_rows(weights, used, n_full, n_rows, changes)
    return total_loss


@inlined
def _against_rivals(scores: np.ndarray, true: int) -> float:
    """Replace the scores by their sparsemax loss's negative gradient, and return the loss.

    The classes whose scores are above some level share out the lead that the true class should
    have. Newton's method finds the level from below, in a few steps, since the shares' sum is
    convex and piecewise linear in it. For two classes this is the squared hinge loss.
    """
    highest = scores[0]
    for score in scores:
        highest = score if score > highest else highest
    level, n_above = highest - _LEAD, len(scores) + 1
    while True:
        excess, n_before, n_above = -_LEAD, n_above, 0
        for label in range(len(scores)):
            excess += max(scores[label] - level, np.float32(0))
            n_above += scores[label] > level
        if not 0 < n_above < n_before:
            break
        level += excess / np.float32(n_above)
    if n_above == 1 and scores[true] > level:
        return 0.0
    loss = _LEAD * max(level - scores[true], np.float32(0))
    for label in range(len(scores)):
        share = max(scores[label] - level, np.float32(0))
        scores[label] = _LEAD * np.float32(label == true) - share
        loss += scores[label] * scores[label] / np.float32(2)
    return float(loss)


@inlined
def _each_alone(scores: np.ndarray, true: np.ndarray, signs: np.ndarray) -> float:
    """The same for the squared hinge loss: a true label should score 1, and any other -1.

    `signs` is -1 throughout, before and after.
    """
    for label in true:
        signs[label] = 1
    squares = np.float32(0)
    for label in range(len(scores)):
        shortfall = max(np.float32(1) - signs[label] * scores[label], np.float32(0))
        scores[label] = signs[label] * shortfall
        squares += shortfall * shortfall
    for label in true:
        signs[label] = -1
    return float(squares) / 2
