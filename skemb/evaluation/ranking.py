"""Judge a ranker against relevance judgments."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline

from skemb._parameters import NONE, Options, integer, is_number, one_of
from skemb._text.documents import Documents, checked_documents
from skemb.exceptions import InputError
from skemb.ranking._vectorizing import are_vectors, ready_vectors
from skemb.ranking.pipeline import SearchPipeline

_RANKED_AT_ONCE = 1 << 22


class WholeSplit:
    """A cross-validation splitter with a single split, which trains on all the documents.

    Pass it as `cv` with a scorer that holds its own test data, such as :class:`RankingScorer`. Its
    test set is the training set, so with any other scorer the scores are too optimistic.
    """

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Generate the single split.

        Parameters
        ----------
        X : sequence or table
            The documents. Only their number is used.
        y, groups : any, default=None
            Ignored.

        Yields
        ------
        train, test : ndarray of shape (n_documents,)
            Both hold the positions of all the documents.
        """
        rows = np.arange(_n_rows(X))
        yield rows, rows

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits, which is always 1.

        Parameters
        ----------
        X, y, groups : any, default=None
            Ignored.
        """
        return 1

    def __repr__(self) -> str:
        return "WholeSplit()"


class RankingScorer:
    """Score a ranker by how well it finds the documents that were judged relevant to queries.

    Use it as in ``GridSearchCV(ranker, grid, scoring=scorer, cv=WholeSplit())``. Only hits count,
    so a query that finds nothing scores 0.

    Parameters
    ----------
    queries : iterable of str or of lists of str
        The queries. For a ranker of ready vectors, pass a matrix with a row for each.
    judgments : sequence with one item for each query
        Each item lists the ids of the relevant documents, or is a dict from id to grade. If the
        ranker was fitted without ids, use positions. Queries with no grade above 0 are left out.
    metric : {"map", "ndcg", "recall", "mrr"}, default="map"
        "map" is mean average precision. "ndcg" is normalised discounted cumulative gain, with the
        grade as the gain. "recall" is the share of the relevant documents that are found. "mrr" is
        one over the rank of the first relevant document.
    k : int or None, default=None
        If given, only the first `k` hits of each query are judged. None judges all hits.

    See Also
    --------
    WholeSplit : The `cv` to use with this scorer.

    Examples
    --------
    >>> from skemb import BM25Ranker
    >>> ranker = BM25Ranker().fit(["blue dog", "red fox", "red dog"], ids=["a", "b", "c"])
    >>> RankingScorer(["fox", "dog"], [["b"], ["c"]])(ranker)
    0.75
    """

    def __init__(
        self,
        queries: Documents,
        judgments: Sequence[Mapping[Any, float] | Collection[Any]],
        *,
        metric: Literal["map", "ndcg", "recall", "mrr"] = "map",
        k: int | None = None,
    ) -> None:
        one_of(*_METRICS).check("RankingScorer", "metric", metric)
        (NONE | integer(1)).check("RankingScorer", "k", k)
        rows = ready_vectors(queries) if are_vectors(queries) else list(checked_documents(queries))
        n_queries = _n_rows(rows)
        if isinstance(judgments, Mapping) or len(judgments) != n_queries:
            raise InputError(
                f"judgments must be a list with an item for each of the {n_queries} queries."
            )
        grades = [_relevant(item) for item in judgments]
        judged = [row for row, relevant in enumerate(grades) if relevant]
        self.queries = [rows[row] for row in judged] if isinstance(rows, list) else rows[judged]
        self.judgments = [grades[row] for row in judged]
        self.metric = metric
        self.k = k
        if not judged:
            raise InputError("No query has a relevant document, so there is nothing to judge.")

    def __call__(self, estimator: Any, X: Any = None, y: Any = None) -> float:
        """Compute the mean of the metric over the queries.

        Parameters
        ----------
        estimator : ranker or Pipeline
            A fitted ranker, or a fitted pipeline that ends in one.
        X : sequence, table or None, default=None
            If given, it must have as many documents as the ranker. This catches a `cv` that fits
            on only a part of the collection.
        y : any, default=None
            Ignored.

        Returns
        -------
        float
            The score, from 0 to 1. Higher is better.
        """
        ranker = SearchPipeline(estimator.steps) if isinstance(estimator, Pipeline) else estimator
        n_documents = ranker.n_documents_
        if X is not None and _n_rows(X) != n_documents:
            raise InputError(
                f"The ranker holds {n_documents:,} documents, and is scored on {_n_rows(X):,}. Fit "
                "it on the whole collection: cv=WholeSplit()."
            )
        judgments = _by_position(self.judgments, ranker.ids_)
        k = min(self.k or n_documents, n_documents)
        step = max(1, _RANKED_AT_ONCE // k)
        rankings = (
            ranking
            for start in range(0, len(judgments), step)
            for ranking in ranker.search(self.queries[start : start + step], k).indices
        )
        return float(np.mean([*map(_METRICS[self.metric], map(_Found.of, rankings, judgments))]))

    def __repr__(self) -> str:
        return f"RankingScorer({len(self.judgments)} queries, metric={self.metric!r}, k={self.k})"


def _n_rows(X: Any) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)


def _relevant(judged: Mapping[Any, float] | Collection[Any]) -> dict[Hashable, float]:
    if isinstance(judged, str | bytes) or not isinstance(judged, Iterable):
        raise InputError(
            f"The judgments of a query must be a list of ids or a dict from id to grade, not "
            f"{judged!r:.60}. For a single relevant document, pass [id]."
        )
    grades = list(judged.items()) if isinstance(judged, Mapping) else [(one, 1.0) for one in judged]
    for name, grade in grades:
        is_id = isinstance(name, Hashable) and not isinstance(name, bool | np.bool_)
        if not (is_id and is_number(grade)):
            raise InputError(
                f"The judgment {name!r:.60}: {grade!r:.60} must be a document's id and a number."
            )
    return {name: grade for name, grade in grades if grade > 0}


def _by_position(judgments: list[dict[Hashable, float]], ids: np.ndarray) -> list[dict[int, float]]:
    positions = {name: position for position, name in enumerate(ids.tolist())}
    try:
        return [{positions[name]: grade for name, grade in grades.items()} for grades in judgments]
    except KeyError as error:
        raise InputError(
            f"The judgments name the document {error.args[0]!r:.60}, but the ranker's "
            f"{len(ids):,} ids, such as {ids[:3].tolist()}, do not hold it. Fit on the whole "
            "collection with the same ids, as in fit(X, ids=ids) and cv=WholeSplit(), and leave "
            "removed documents out of the judgments."
        ) from None


class _Found(NamedTuple):
    """The relevant documents among the results of one query."""

    ranks: np.ndarray  # from 1, in order
    grades: np.ndarray
    ideal: list[float]  # the grades of the best results that there could be in as many places
    n_relevant: int

    @classmethod
    def of(cls, ranking: np.ndarray, grades: dict[int, float]) -> _Found:
        """`ranking` has k places, of which the empty ones hold -1."""
        places = np.flatnonzero(np.isin(ranking, list(grades)))
        found = np.array([grades[position] for position in ranking[places].tolist()])
        ideal = sorted(grades.values(), reverse=True)[: len(ranking)]
        return cls(places + 1, found, ideal, len(grades))

    def average_precision(self) -> float:
        return (np.arange(1, len(self.ranks) + 1) / self.ranks).sum() / self.n_relevant

    def normalised_gain(self) -> float:
        most = (self.ideal / np.log2(np.arange(len(self.ideal)) + 2)).sum()
        return (self.grades / np.log2(self.ranks + 1)).sum() / most

    def recall(self) -> float:
        return len(self.ranks) / self.n_relevant

    def reciprocal_rank(self) -> float:
        return 1 / self.ranks[0] if len(self.ranks) else 0.0


_METRICS = Options(
    "metric",
    {
        "map": _Found.average_precision,
        "ndcg": _Found.normalised_gain,
        "recall": _Found.recall,
        "mrr": _Found.reciprocal_rank,
    },
)
