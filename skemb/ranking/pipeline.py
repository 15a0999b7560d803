"""A pipeline that ends in a ranker, and can be searched like one."""

from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from skemb._estimator.inner import plain_output
from skemb._text.documents import iterate_documents
from skemb.exceptions import InputError
from skemb.ranking._vectorizing import are_vectors
from skemb.results import SearchResult


class SearchPipeline(Pipeline):
    """A scikit-learn ``Pipeline`` whose last step is a ranker, with that ranker's methods.

    Queries and added documents pass through the earlier steps, which stay as they were fitted.
    ``SearchPipeline(pipeline.steps)`` shares the steps of another pipeline, fitted or not.

    Parameters
    ----------
    steps : list of (str, estimator)
        Transformers, and last a ranker.
    transform_input, memory, verbose
        As in ``Pipeline``.

    Attributes
    ----------
    ids_ : ndarray of shape (n_documents,)
    n_documents_ : int

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from skemb import BM25Ranker, Phrases
    >>> pipeline = SearchPipeline(make_pipeline(Phrases(), BM25Ranker()).steps)
    >>> pipeline = pipeline.fit(["blue dog", "red fox"], ids=["dog.txt", "fox.txt"])
    >>> [name for name, score in pipeline.find("a fox")]
    ['fox.txt']
    """

    @property
    def ids_(self) -> np.ndarray:
        return _flattened(self)[-1].ids_

    @property
    def n_documents_(self) -> int:
        return _flattened(self)[-1].n_documents_

    def fit(self, X: Any, y: Any = None, *, ids: Any = None, **params: Any) -> Self:
        """Fit the steps in turn. `ids` go to the ranker, and `params` are as in ``Pipeline``."""
        return super().fit(X, y, **self._for_ranker(ids), **params)

    def fit_transform(self, X: Any, y: Any = None, *, ids: Any = None, **params: Any) -> Any:
        """`fit`, and then the scores of the documents against each other."""
        return super().fit_transform(X, y, **self._for_ranker(ids), **params)

    def add(self, X: Any, ids: Any = None) -> Self:
        """Add documents to a fitted pipeline, as :meth:`BM25Ranker.add` does."""
        self._ranker().add(self._prepared(X), ids=ids)
        return self

    def remove(self, ids: Any) -> Self:
        """Remove documents, as :meth:`BM25Ranker.remove` does."""
        self._ranker().remove(ids)
        return self

    def collect(self) -> Self:
        """Bring the index from a Dask cluster, as :meth:`BM25Ranker.collect` does."""
        self._ranker().collect()
        return self

    def find(
        self, query: Any, k: int = 10, min_score: float | None = None, among: Any = None
    ) -> list[tuple[Any, float]]:
        """One query's hits, as :meth:`BM25Ranker.find` gives them.

        If the first step needs a table or a pandas Series, the query is one with a single row.
        """
        ranker, is_table = self._ranker(), _is_table(query) or hasattr(query, "iloc")
        rows = self._prepared(query if is_table else [query])
        if are_vectors(rows) and _is_table(rows):
            return ranker.find(rows, k=k, min_score=min_score, among=among)
        queries = list(iterate_documents(rows))
        if len(queries) != 1:
            raise InputError(f"find takes one query, not {len(queries):,}. For many, use search.")
        return ranker.find(queries[0], k=k, min_score=min_score, among=among)

    def search(
        self, X: Any, k: int = 10, min_score: float | None = None, among: Any = None
    ) -> SearchResult:
        """The best documents for each query, as :meth:`BM25Ranker.search` gives them."""
        return self._ranker().search(self._prepared(X), k=k, min_score=min_score, among=among)

    def matches(self, X: Any, threshold: float) -> Any:
        """All the scores of `threshold` or more, as :meth:`BM25Ranker.matches` gives them."""
        return self._ranker().matches(self._prepared(X), threshold)

    def pairs(self, threshold: float) -> Any:
        """The collection's own pairs, as :meth:`BM25Ranker.pairs` gives them."""
        return self._ranker().pairs(threshold)

    def groups(self, threshold: float) -> np.ndarray:
        """A label for each document, as :meth:`BM25Ranker.groups` gives it."""
        return self._ranker().groups(threshold)

    def _ranker(self) -> Any:
        ranker = _flattened(self)[-1]
        if not hasattr(ranker, "search"):
            raise InputError(
                f"The last step of a SearchPipeline must be a ranker, not {ranker!r:.80}. Add one, "
                "such as BM25Ranker() for text or CosineRanker() for vectors."
            )
        check_is_fitted(ranker)
        return ranker

    def _prepared(self, X: Any) -> Any:
        if isinstance(X, str):  # whose letters a step might take for documents
            raise InputError("X is a single string. Pass [text], or call find for one query.")
        with plain_output():
            for transformer in _flattened(self)[:-1]:
                X = transformer.transform(X)
        return X

    def _for_ranker(self, ids: Any) -> dict[str, Any]:
        """The fit parameter that takes `ids` to the last step."""
        if ids is None:
            return {}
        path, step = [], self
        while isinstance(step, Pipeline) and not get_config()["enable_metadata_routing"]:
            name, step = step.steps[-1]
            path.append(name)
        return {"__".join([*path, "ids"]): ids}


def _is_table(value: Any) -> bool:
    return len(getattr(value, "shape", ())) == 2


def _flattened(pipeline: Pipeline) -> list[Any]:
    """The steps that do something. The last may itself be a pipeline that ends in the ranker."""
    *earlier, last = (step for _, step in pipeline.steps)
    active = [step for step in earlier if step is not None and step != "passthrough"]
    return active + (_flattened(last) if isinstance(last, Pipeline) else [last])
