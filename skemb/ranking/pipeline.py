"""A pipeline that ends in a ranker, and can be searched like one."""

from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from skemb._docs import with_shared_docs
from skemb._estimator.inner import plain_output
from skemb._text.documents import iterate_documents
from skemb.exceptions import InputError
from skemb.ranking._vectorizing import are_vectors
from skemb.results import SearchResult


@with_shared_docs
class SearchPipeline(Pipeline):
    """A scikit-learn ``Pipeline`` that ends in a ranker, and offers that ranker's methods.

    Queries and added documents first pass through the earlier steps, which are not fitted again.
    ``SearchPipeline(pipeline.steps)`` shares the steps of another pipeline, whether fitted or not.

    Parameters
    ----------
    steps : list of (str, estimator)
        The named steps: any number of transformers, followed by a ranker.
    transform_input : list of str or None, default=None
        The names of metadata arguments that pass through the earlier steps as `X` does. This needs
        scikit-learn's metadata routing.
    memory : str, joblib.Memory or None, default=None
        A folder or an object in which to cache the fitted transformers. None caches nothing.
    verbose : bool, default=False
        Whether to print how long each step takes to fit.

    Attributes
    ----------
    $collection_attributes

    See Also
    --------
    BM25Ranker : A last step for text or tokens.
    CosineRanker : A last step for vectors.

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

    @with_shared_docs
    def fit(self, X: Any, y: Any = None, *, ids: Any = None, **params: Any) -> Self:
        """Fit each step in turn, and index the result with the ranker.

        Parameters
        ----------
        X : iterable or table
            The documents, in the form that the first step takes.
        y : array-like of shape (n_documents,) or None, default=None
            Targets for any step that needs them.
        $ids
        $fit_params

        $returns_self
        """
        return super().fit(X, y, **self._for_ranker(ids), **params)

    @with_shared_docs
    def fit_transform(self, X: Any, y: Any = None, *, ids: Any = None, **params: Any) -> Any:
        """Fit the pipeline, and score each document as a query against all of them.

        Parameters
        ----------
        X : iterable or table
            The documents, in the form that the first step takes.
        y : array-like of shape (n_documents,) or None, default=None
            Targets for any step that needs them.
        $ids
        $fit_params

        Returns
        -------
        ndarray of shape (n_documents, n_documents)
            The scores, with a row for each query.
        """
        return super().fit_transform(X, y, **self._for_ranker(ids), **params)

    @with_shared_docs
    def add(self, X: Any, ids: Any = None) -> Self:
        """Add documents to the end of a fitted pipeline's collection.

        Parameters
        ----------
        X : iterable or table
            The documents, in the form that the first step takes.
        $new_ids

        $returns_self
        """
        self._ranker().add(self._prepared(X), ids=ids)
        return self

    @with_shared_docs
    def remove(self, ids: Any) -> Self:
        """Remove documents. Later documents move to earlier positions, but keep their ids.

        Parameters
        ----------
        $removed_ids

        $returns_self
        """
        self._ranker().remove(ids)
        return self

    @with_shared_docs
    def collect(self) -> Self:
        """Copy the index from a Dask cluster to this machine, so that it outlives the cluster.

        $returns_self
        """
        self._ranker().collect()
        return self

    @with_shared_docs
    def find(
        self, query: Any, k: int = 10, min_score: float | None = None, among: Any = None
    ) -> list[tuple[Any, float]]:
        """Find the best documents for one query.

        Parameters
        ----------
        query : str, list of str or table
            The query. If the first step needs a table or a pandas Series, pass one with one row.
        $hits

        $returns_hits
        """
        ranker, is_table = self._ranker(), _is_table(query) or hasattr(query, "iloc")
        rows = self._prepared(query if is_table else [query])
        if are_vectors(rows) and _is_table(rows):
            return ranker.find(rows, k=k, min_score=min_score, among=among)
        queries = list(iterate_documents(rows))
        if len(queries) != 1:
            raise InputError(f"find takes one query, not {len(queries):,}. For many, use search.")
        return ranker.find(queries[0], k=k, min_score=min_score, among=among)

    @with_shared_docs
    def search(
        self, X: Any, k: int = 10, min_score: float | None = None, among: Any = None
    ) -> SearchResult:
        """Find the best documents for each of many queries, and return them as arrays.

        Parameters
        ----------
        $queries
        $hits

        $returns_search
        """
        return self._ranker().search(self._prepared(X), k=k, min_score=min_score, among=among)

    @with_shared_docs
    def matches(self, X: Any, threshold: float) -> Any:
        """Find every document that scores at least `threshold` for each query.

        Parameters
        ----------
        $queries
        $threshold

        $returns_matches
        """
        return self._ranker().matches(self._prepared(X), threshold)

    @with_shared_docs
    def pairs(self, threshold: float) -> Any:
        """Find every pair of documents in the collection that scores at least `threshold`.

        Parameters
        ----------
        $threshold

        $returns_pairs
        """
        return self._ranker().pairs(threshold)

    @with_shared_docs
    def groups(self, threshold: float) -> np.ndarray:
        """Group the documents that are linked by `pairs`, directly or through other documents.

        Parameters
        ----------
        $threshold

        $returns_groups
        """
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
