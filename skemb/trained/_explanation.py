"""Share the score of a class out among the terms of a document."""

from collections import defaultdict
from typing import Any

import numpy as np

from skemb._native.rows import Rows
from skemb._text.item_ids import Word
from skemb.results import Explanation
from skemb.trained._features import Occurrences
from skemb.trained._score_table import ScoreTable


def explain_score(
    table: ScoreTable,
    document: Rows,
    occurrences: Occurrences,
    label: Any,
    column: int,
    rival: int | None,
    k: int | None,
) -> Explanation:
    """Of the score of the class in `column`, less that of its `rival` if it has one."""
    weights = table.weights_for(document.columns, column).astype(np.float64)
    bias = float(table.biases[column])
    if rival is not None:
        weights -= table.weights_for(document.columns, rival)
        bias -= float(table.biases[rival])
    by_feature = weights * document.values
    # Several terms may give one feature. Each of its occurrences then gets an equal part.
    places = document.columns.searchsorted(occurrences.features)
    parts = by_feature[places] / np.bincount(places)[places]
    by_term = defaultdict[Word, float](float)
    for term, part in zip(occurrences.terms, parts.tolist(), strict=True):
        by_term[term] += part
    terms = sorted(by_term.items(), key=lambda item: -abs(item[1]))
    rest = sum(part for _, part in terms[len(terms[:k]) :])
    return Explanation(label, bias + float(by_feature.sum()), bias, terms[:k], float(rest))
