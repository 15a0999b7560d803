"""Turn the classifier's margins into log odds, by rehearsing the fit with documents held out."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from skemb._native.columns import count_ids
from skemb._native.norms import normalize_in_place
from skemb._native.rows import Rows
from skemb._native.sizes import ceil_div
from skemb.trained._features import Fitted
from skemb.trained._label_weights import Targets
from skemb.trained._score_table import ScoreTable

_FEWEST_DOCUMENTS = 16  # fewer tell nothing
_HELD_OUT = 8  # one document in so many
_ENOUGH = 500  # predictions; a small set rehearses again, with other documents held out
_MOST_REHEARSALS = 4
_MOST_SCORES = 2_000_000
# A *point* holds the logarithm of the margins' factor, the factor of the classes' log odds, and an
# offset. Each is drawn towards its usual value, which decides where the evidence is thin.
_FIRMNESS = np.array([1.0, 4.0, 1.0])  # one over the variance
_BOUNDS = [(-3, 8), (-2, 2), (-50, 50)]


class Calibration(NamedTuple):
    """A class's score is its margin times `factor`, plus its offset."""

    factor: float
    offsets: np.ndarray


def calibrate(
    fitted: Fitted,
    targets: Targets,
    rehearse: Callable[[np.ndarray], ScoreTable],
    random: np.random.Generator,
) -> Calibration:
    """`rehearse` trains on the documents at some positions."""
    n_documents = fitted.documents.n_rows
    labels, is_single = targets.rows.to_csr(), targets.is_single
    log_odds = _log_odds(targets)
    margins, scored = [], []
    for held in _held_out(n_documents, labels.shape[1], random):
        rest = np.delete(np.arange(n_documents), held)
        if is_single:  # a class that training did not see says nothing about the margins
            is_learned = count_ids(targets.rows.columns[rest], labels.shape[1]) > 0
            held = held[is_learned[targets.rows.columns[held]]]
        if len(held):
            margins.append(_margins_as_if_new(fitted, held, rehearse(rest)))
            scored.append(held)
    point = _usual_point(len(log_odds), is_single)
    if scored:
        held = np.concatenate(scored)
        truth, weights = labels[held].toarray(), targets.weights[held]
        point = best_point(np.vstack(margins), truth, weights, log_odds, is_single)
    return Calibration(float(np.exp(point[0])), point[1] * log_odds + point[2])


def _held_out(n_documents: int, n_classes: int, random: np.random.Generator) -> list[np.ndarray]:
    if n_documents < _FEWEST_DOCUMENTS:
        return []
    size = min(n_documents // _HELD_OUT, max(_ENOUGH, _MOST_SCORES // n_classes))
    n_rehearsals = min(_MOST_REHEARSALS, ceil_div(_ENOUGH, size))
    return list(random.permutation(n_documents)[: n_rehearsals * size].reshape(-1, size))


def _log_odds(targets: Targets) -> np.ndarray:
    """Of each class among the training documents, less their mean."""
    counts = count_ids(targets.rows.columns, targets.rows.n_columns) + 0.5
    log_odds = np.log(counts if targets.is_single else counts / (targets.rows.n_rows + 1 - counts))
    return log_odds - log_odds.mean()


def _usual_point(n_classes: int, is_single: bool) -> np.ndarray:
    """A class needs higher odds against each rival, the more rivals it has."""
    factor = 1.5 * (1 + np.log(n_classes if is_single else 2))
    return np.array([np.log(factor), 0, 0])


def _margins_as_if_new(fitted: Fitted, held: np.ndarray, table: ScoreTable) -> np.ndarray:
    """A new document loses its unknown features before it is normalised, so these must too."""
    rows = Rows.over(fitted.documents.to_csr()[held])
    is_known = table.weights.lengths > 0
    if table.embeddings is not None:
        is_known[: len(table.embeddings.vectors)] |= table.embeddings.vectors.any(axis=1)
    rows.values[:] *= is_known[rows.columns]
    return table.scores(normalize_in_place(rows, fitted.features.norm), n_jobs=1)


def best_point(
    margins: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray,
    log_odds: np.ndarray,
    is_single: bool,
) -> np.ndarray:
    """The likeliest point, given held-out margins and their 0/1 truth of the same shape."""
    usual = _usual_point(len(log_odds), is_single)

    def loss_and_gradient(point: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = np.exp(point[0]) * margins
        scores = scaled + (point[1] * log_odds + point[2])
        normalizers, probabilities = _softmax(scores) if is_single else _sigmoids(scores)
        loss = weights @ (normalizers - np.einsum("ij,ij->i", scores, truth))
        errors = probabilities - truth
        by_class = weights @ errors
        along_margins = weights @ np.einsum("ij,ij->i", errors, scaled)
        gradient = np.array([along_margins, by_class @ log_odds, by_class.sum()])
        pull = _FIRMNESS * (point - usual)
        return loss + pull @ (point - usual) / 2, gradient + pull

    options = {"ftol": 1e-6}
    return minimize(loss_and_gradient, usual, jac=True, bounds=_BOUNDS, options=options).x


def _softmax(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The logarithm of each row's normaliser, and the probabilities."""
    highest = scores.max(axis=1, keepdims=True)
    masses = np.exp(scores - highest)
    totals = masses.sum(axis=1, keepdims=True)
    return (highest + np.log(totals)).ravel(), masses / totals


def _sigmoids(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same, where each label is a choice of its own."""
    return np.logaddexp(0, scores).sum(axis=1), expit(scores)
