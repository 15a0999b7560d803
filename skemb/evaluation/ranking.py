"""Judge a ranker against relevance judgments."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from sklearn.pipeline import Pipeline

from skemb._estimator.inner import plain_output
from skemb._parameters import NONE, Options, integer, is_integer, is_number, one_of
from skemb._text.documents import Documents, checked_documents
from skemb.exceptions import InputError

_RANKED_AT_ONCE = 1 << 22


class WholeSplit:
    """A `cv` with one split that fits on everything, for scorers that hold their own test data."""

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        rows = np.arange(len(X))
        yield rows, rows

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return 1

    def __repr__(self) -> str:
        return "WholeSplit()"


class RankingScorer:
    """A scorer for ``GridSearchCV(ranker, grid, scoring=scorer, cv=WholeSplit())``.

    Parameters
    ----------
    queries : iterable of documents
    judgments : sequence with one item for each query
        The positions of its relevant documents in the collection, or a dict from position to
        grade. Queries without a grade above 0 are left out.
    metric : {"map", "ndcg"}, default="map"
        Mean average precision, or normalised discounted cumulative gain with the grade as gain.
    k : int or None, default=None
        Judge only this many results of each query.

    Examples
    --------
    >>> from skemb import BM25Ranker
    >>> scorer = RankingScorer(["fox", "dog"], [[1], [2]])
    >>> scorer(BM25Ranker().fit(["blue dog", "red fox", "red dog"]))
    0.75
    """

    def __init__(
        self,
        queries: Documents,
        judgments: Sequence[Mapping[int, float] | Collection[int]],
        *,
        metric: Literal["map", "ndcg"] = "map",
        k: int | None = None,
    ) -> None:
        one_of("map", "ndcg").check("RankingScorer", "metric", metric)
        (NONE | integer(1)).check("RankingScorer", "k", k)
        texts = list(checked_documents(queries))
        if isinstance(judgments, Mapping) or len(judgments) != len(texts):
            raise InputError(
                f"judgments must be a list with an item for each of the {len(texts)} queries."
            )
        grades = [_relevant(item) for item in judgments]
        self.queries = [text for text, relevant in zip(texts, grades, strict=True) if relevant]
        self.judgments = [relevant for relevant in grades if relevant]
        self.metric = metric
        self.k = k
        if not self.queries:
            raise InputError("No query has a relevant document, so there is nothing to judge.")

    def __call__(self, estimator: Any, X: Any = None, y: Any = None) -> float:
        """The mean score of a fitted ranker, or of a pipeline that ends in one."""
        queries = self.queries
        if isinstance(estimator, Pipeline):
            with plain_output():
                queries = estimator[:-1].transform(queries) if len(estimator) > 1 else queries
            estimator = estimator[-1]
        n_documents = estimator.n_documents_
        last = max(map(max, self.judgments))
        if last >= n_documents or (X is not None and len(X) != n_documents):
            raise InputError(
                f"The ranker was fitted on {n_documents:,} documents, and the judgments go up to "
                f"position {last:,}. Fit it on the whole collection, in order: cv=WholeSplit()."
            )
        k = min(self.k or n_documents, n_documents)
        step = max(1, _RANKED_AT_ONCE // k)
        measure = _METRICS[self.metric]
        rankings = (
            ranking
            for start in range(0, len(queries), step)
            for ranking in estimator.search(queries[start : start + step], k).indices
        )
        return float(np.mean([*map(measure, rankings, self.judgments)]))

    def __repr__(self) -> str:
        return f"RankingScorer({len(self.queries)} queries, metric={self.metric!r}, k={self.k})"


def _relevant(judged: Mapping[int, float] | Collection[int]) -> dict[int, float]:
    grades = judged if isinstance(judged, Mapping) else dict.fromkeys(judged, 1.0)
    for position, grade in grades.items():
        if not (is_integer(position) and position >= 0 and is_number(grade)):
            raise InputError(
                f"The judgment {position!r}: {grade!r} must be a document's position in the "
                "collection, from 0, and a number. Map document ids to positions first."
            )
    return {int(position): grade for position, grade in grades.items() if grade > 0}


def _average_precision(ranking: np.ndarray, grades: dict[int, float]) -> float:
    ranks = 1 + np.flatnonzero(np.isin(ranking, list(grades)))
    return (np.arange(1, len(ranks) + 1) / ranks).sum() / len(grades)


def _normalised_gain(ranking: np.ndarray, grades: dict[int, float]) -> float:
    hits = np.flatnonzero(np.isin(ranking, list(grades)))
    ideal = sorted(grades.values(), reverse=True)[: len(ranking)]
    gain = sum(grades[ranking[rank]] / np.log2(rank + 2) for rank in hits)
    return gain / (ideal / np.log2(np.arange(len(ideal)) + 2)).sum()


_METRICS = Options("metric", {"map": _average_precision, "ndcg": _normalised_gain})
