"""Rank by the cosine between any two document vectors."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, get_tags

from skemb._estimator.base import FittedAttribute, TextEstimator
from skemb._estimator.fit import Fit, NoRecord
from skemb._estimator.inner import Held, snapshot
from skemb._estimator.transformer import TrainingRows
from skemb._parameters import NONE, Rule
from skemb._text.documents import Documents
from skemb._text.vocabulary import require_documents
from skemb.counts.tfidf import TfIdf
from skemb.ranking._cosines import Cosines, index_vectors, vectorize
from skemb.ranking._ranker import Ranker


class CosineRanker(Ranker[Cosines]):
    """Rank documents by the cosine between their vectors and a query's.

    Parameters
    ----------
    vectorizer : transformer or None, default=None
        Any text transformer or pipeline, sparse or dense. It is cloned and fitted on the
        collection, unless it is a ``FrozenEstimator``. None is ``TfIdf()``.
    n_jobs : int or None, default=None
        Threads for sparse scoring and for the default vectorizer; -1 is every core. Dense scoring
        uses the threads of numpy's BLAS.

    Attributes
    ----------
    vectorizer_ : transformer
        The fitted clone, or a copy of the frozen model that shares its arrays. Training either
        further does not change the ranker.
    postings_ : CSR matrix of shape (n_features, n_documents)
        The unit-length documents as columns, if they are sparse.
    document_vectors_ : ndarray of shape (n_documents, n_features)
        The unit-length documents, if they are dense.
    n_documents_ : int

    Examples
    --------
    >>> ranker = CosineRanker().fit(["blue dog", "red fox", "red dog"])
    >>> scores, indices = ranker.search(["a red fox"], k=2)
    >>> indices
    array([[1, 2]])
    """

    _rules: ClassVar = {
        "vectorizer": NONE | Rule("a text transformer", lambda model: hasattr(model, "transform"))
    }
    _fit_types = Cosines, NoRecord

    vectorizer_ = FittedAttribute[Any]("model.vectorizer.shown")
    postings_ = FittedAttribute[Any]("model.documents.postings", is_optional=True, is_costly=True)
    document_vectors_ = FittedAttribute[np.ndarray]("model.documents.units", is_optional=True)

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

    def _fit(self, X: Documents, y: Any) -> tuple[Fit[Cosines, NoRecord], TrainingRows]:
        given = self.vectorizer
        if isinstance(given, FrozenEstimator):
            vectorizer = snapshot(given)  # its owner may train it further
            vectors = vectorize(vectorizer, "transform", X)
        else:
            vectorizer = TfIdf(n_jobs=self.n_jobs) if given is None else clone(given)
            vectors = vectorize(vectorizer, "fit_transform", X)
        require_documents(0 if vectors is None else vectors.shape[0])
        documents, units = index_vectors(vectors, self.n_jobs)
        fit = Fit(Cosines(Held(vectorizer), documents), NoRecord())
        return fit, lambda: documents.scores(units, self.n_jobs)
