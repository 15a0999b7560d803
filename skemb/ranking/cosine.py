"""Rank by the cosine between any two document vectors."""

from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, get_tags

from skemb._docs import with_shared_docs
from skemb._estimator.base import FittedAttribute, TextEstimator
from skemb._estimator.inner import snapshot
from skemb._parameters import NONE, Rule
from skemb._text.documents import Documents
from skemb.counts.tfidf import TfIdf, keeps_every_term
from skemb.ranking._cosines import Cosines
from skemb.ranking._ids import Ids
from skemb.ranking._ranker import Ranker
from skemb.ranking._shards.building import shard_tfidf, shard_vectors
from skemb.ranking._shards.model import Sharded, one_run_each
from skemb.ranking._vectorizing import are_vectors, fit_vectorizer, ready_vectors, vectorize


@with_shared_docs
class CosineRanker(Ranker[Cosines | Sharded]):
    """Rank documents by the cosine between their vectors and the query's.

    By default the vectors are those of ``TfIdf()``, and `add` and `remove` keep their idf up to
    date. Unknown words in a query match nothing, but they lower its scores by adding to its length.

    Without a vectorizer, `fit` also accepts ready vectors as a dense or sparse matrix. Queries and
    added documents must then be vectors too.

    Parameters
    ----------
    vectorizer : transformer or None, default=None
        Any text transformer or pipeline, with sparse or dense output. It is cloned and fitted on
        the collection, unless it is a ``FrozenEstimator``. `add` does not fit it again, so words
        that it does not know stay unknown. The exception is an unfrozen `TfIdf` that drops no
        terms, which follows the collection as the default does.
    $n_jobs

    Attributes
    ----------
    vectorizer_ : transformer
        The fitted clone, or a copy of the frozen model. Training it further does not change the
        ranker. It does not exist for ready vectors.
    postings_ : CSR matrix of shape (n_features, n_documents)
        The documents as columns of unit length. It exists only if the vectors are sparse.
    document_vectors_ : ndarray of shape (n_documents, n_features)
        The documents as rows of unit length. It exists only if the vectors are dense.
    $collection_attributes

    See Also
    --------
    BM25Ranker : The usual choice for keyword search.
    HybridRanker : Combines keyword scores with the cosines of dense vectors.

    References
    ----------
    Salton, Wong and Yang (1975). "A Vector Space Model for Automatic Indexing". Communications of
    the ACM 18(11).

    Examples
    --------
    >>> ranker = CosineRanker().fit(["Acme Inc", "Texas Plumbing"], ids=["a", "t"])
    >>> [(name, round(score, 2)) for name, score in ranker.find("Acme Supplies Inc")]
    [('a', 0.69)]
    >>> CosineRanker().fit([[0.0, 2.0], [3.0, 0.0]]).find([1.0, 0.0])
    [(1, 1.0)]
    """

    _rules: ClassVar = {
        "vectorizer": NONE | Rule("a text transformer", lambda model: hasattr(model, "transform"))
    }
    _fit_types = Cosines, Ids

    vectorizer_ = FittedAttribute[Any]("model.vectorizer", is_optional=True, is_costly=True)
    postings_ = FittedAttribute[Any]("model.postings", is_optional=True, is_costly=True)
    document_vectors_ = FittedAttribute[np.ndarray]("model.units", is_optional=True, is_costly=True)

    def __init__(
        self, vectorizer: BaseEstimator | None = None, *, n_jobs: int | None = None
    ) -> None:
        self.vectorizer = vectorizer
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if isinstance(self.vectorizer, TextEstimator):
            tags.non_deterministic = get_tags(self.vectorizer).non_deterministic
        return tags

    def _index(self, X: Documents) -> Cosines | Sharded:
        given, n_jobs = self.vectorizer, self.n_jobs
        if given is None and are_vectors(X):
            return Cosines.of_vectors(ready_vectors(X), None, n_jobs)
        text = one_run_each(X)
        if isinstance(given, FrozenEstimator):
            frozen = snapshot(given)  # its owner may train it further
            if text:
                return shard_vectors(text, frozen, n_jobs)
            return Cosines.of_vectors(vectorize(frozen, "transform", X), frozen, n_jobs)
        vectorizer = TfIdf(n_jobs=n_jobs) if given is None else clone(given)
        if keeps_every_term(vectorizer):
            if text:
                return shard_tfidf(text, vectorizer, given is not None, n_jobs)
            return Cosines.of_text(X, vectorizer, given is not None, n_jobs)
        if text:
            fit_vectorizer(vectorizer, X)
            return shard_vectors(text, vectorizer, n_jobs)
        return Cosines.of_vectors(vectorize(vectorizer, "fit_transform", X), vectorizer, n_jobs)

    def _alone(self, query: Any) -> Documents:
        is_one_row = len(getattr(query, "shape", ())) == 2 and query.shape[0] == 1
        if sparse.issparse(query) and query.ndim == 1:
            return query.reshape(1, -1)
        return query if is_one_row else [query]
