"""fastText's classifier: a weighted sum of feature rows, then a linear layer."""

import math
from typing import NamedTuple

import numpy as np

from skemb._native.jit import borrowed, inlined, kernel
from skemb._native.padding import padded_zeros, unpad
from skemb._native.rows import Rows
from skemb._native.simd import LANES, add_to, fma, load, store, total, zeros
from skemb._native.sizes import require_size
from skemb.trained._epochs import EpochLoop, Progress, check_not_diverged, falling_rate
from skemb.trained._labels import Labels
from skemb.trained._start import fill_random
from skemb.vectors._dense_rows import combine_row, multiply_all

_JOB_WORK = 3e8


class LinearBags(NamedTuple):
    embeddings: np.ndarray  # (n_features, n_components)
    class_vectors: np.ndarray | None  # or None, if the embeddings are the classes' scores

    def scores(self, documents: Rows, n_jobs: int | None) -> np.ndarray:
        pooled = multiply_all(documents, self.embeddings, n_jobs)
        return pooled if self.class_vectors is None else pooled @ self.class_vectors.T


def train_classifier(
    documents: Rows,
    labels: Labels,
    n_components: int,
    loop: EpochLoop,
    learning_rate: float,
    random: np.random.Generator,
) -> tuple[LinearBags, list[float]]:
    """The model and its loss curve."""
    n_documents, n_classes, truth = documents.n_rows, labels.rows.n_columns, labels.rows
    require_size("the labels", truth.n_rows, n_documents)
    # Features start at zero, so that a rare one adds no noise. The classes break the symmetry.
    embeddings = padded_zeros(documents.n_columns, n_components)
    classes = padded_zeros(n_classes, n_components)
    fill_random(classes[:, :n_components], random)
    work = embeddings.shape[1] * (len(documents.values) / n_documents + n_classes)
    size = max(1, int(_JOB_WORK / work))
    is_multilabel = labels.form != "single"

    def jobs(epoch: int) -> list[list[tuple[np.ndarray, float]]]:
        order = random.permutation(n_documents)
        return [
            [(order[i : i + size], epoch + i / n_documents) for i in range(0, n_documents, size)]
        ]

    def train(job: tuple[np.ndarray, float]) -> Progress:
        order, epochs_done = job
        times = epochs_done + np.arange(len(order)) / n_documents
        rates = falling_rate(learning_rate, times / loop.n_epochs)
        spare = padded_zeros(2, n_components)
        loss = step_through(
            documents, truth, order, rates, embeddings, classes, is_multilabel, spare
        )
        return Progress(loss, len(order), len(order))

    losses = loop.run(train, jobs, n_documents, "document")
    check_not_diverged(learning_rate, embeddings, classes)
    # The model is linear, so with few classes their scores are the smaller thing to store.
    if n_classes <= n_components:
        return LinearBags(embeddings @ classes.T, None), losses
    return LinearBags(unpad(embeddings, n_components), unpad(classes, n_components)), losses


@kernel
def step_through(
    documents: Rows,
    labels: Rows,
    order: np.ndarray,
    rates: np.ndarray,
    embeddings: np.ndarray,
    classes: np.ndarray,
    is_multilabel: bool,
    spare: np.ndarray,
) -> float:
    """One gradient step for each document in `order`. Returns the summed loss.

    `embeddings` has a row for each column of `documents`, and `classes` for each of `labels`.
    The two rows of `spare` hold a document's pooled vector and its change.
    """
    documents, labels, embeddings, spare = borrowed((documents, labels, embeddings, spare))
    loss = 0.0
    width = classes.shape[1]
    errors = np.empty(len(classes), np.float32)
    for step, document in enumerate(order):
        combine_row(documents, document, embeddings, spare, 0)
        for label in range(len(classes)):
            products = zeros(0)
            for column in range(0, width, LANES):
                products = fma(load(spare, 0, column), load(classes, label, column), products)
            errors[label] = total(products)
        true = labels.columns[labels.offsets[document] : labels.offsets[document + 1]]
        loss += _one_against_all(errors, true) if is_multilabel else _softmax(errors, true[0])
        rate = np.float32(-rates[step])
        for column in range(0, width, LANES):
            hidden = load(spare, 0, column)
            change = zeros(0)
            for label in range(len(classes)):
                weights = load(classes, label, column)
                change = fma(weights, rate * errors[label], change)
                store(classes, label, column, fma(hidden, rate * errors[label], weights))
            store(spare, 1, column, change)
        for entry in range(
            np.uint64(documents.offsets[document]), np.uint64(documents.offsets[document + 1])
        ):
            row, weight = documents.columns[entry], documents.values[entry]
            for column in range(0, width, LANES):
                add_to(embeddings, row, column, load(spare, 1, column) * weight)
    return loss


@inlined
def _softmax(scores: np.ndarray, true: int) -> float:
    """Replace the scores by the loss's derivatives, and return the loss."""
    highest = scores[0]
    mass = np.float32(0)
    own = scores[true]
    for score in scores:
        highest = max(highest, score)
    for label in range(len(scores)):
        scores[label] = math.exp(scores[label] - highest)
        mass += scores[label]
    for label in range(len(scores)):
        scores[label] = scores[label] / mass - np.float32(label == true)
    return math.log(mass) + highest - own


@inlined
def _one_against_all(scores: np.ndarray, true: np.ndarray) -> float:
    """Replace the scores by the loss's derivatives, and return the loss."""
    loss = 0.0
    for label in true:
        loss -= scores[label]
    for label, score in enumerate(scores):
        odds = math.exp(-abs(score))
        loss += max(score, 0) + math.log1p(odds)
        scores[label] = (1 if score > 0 else odds) / (1 + odds)
    for label in true:
        scores[label] -= 1
    return loss
