"""How well probabilities match outcomes. `truth` holds the column of each row's true class."""

import numpy as np


def mean_log_loss(probabilities, truth):
    own = probabilities[np.arange(len(truth)), truth]
    return float(-np.log(np.maximum(own, 1e-12)).mean())


def calibration_error(probabilities, truth):
    """The mean gap between confidence and accuracy, over ten bins of the confidence."""
    confidence, is_right = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    bins = np.minimum(10 * confidence, 9).astype(int)
    return float(np.abs(np.bincount(bins, confidence - is_right)).sum() / len(truth))
