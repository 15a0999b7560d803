"""Documents as centroids of any word vectors."""

import warnings
from functools import cached_property
from typing import Any, ClassVar, Literal

from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, get_tags

from skemb._estimator.base import TextEstimator
from skemb._parameters import (
    AUTO,
    BOOLEAN,
    Auto,
    InputError,
    Norm,
    Rule,
    Split,
    StopWords,
    TermFrequency,
)
from skemb._text.documents import Documents, iterate_documents
from skemb._text.tokenizer import Tokenizer
from skemb._text.vocabulary import count_words
from skemb.vectors._pooling import Embedded, Pooling, PoolingTransformer
from skemb.vectors._word_model import WordModel
from skemb.vectors.word_vectors import WordVectors


def _unfrozen(model: Any) -> Any:
    return _unfrozen(model.estimator) if isinstance(model, FrozenEstimator) else model


def _embeds_words(model: Any) -> bool:
    has_vectors = isinstance(model, WordModel) or hasattr(type(model), "word_vectors_")
    return has_vectors and isinstance(model, TextEstimator)


class CentroidDocEmbedder(PoolingTransformer):
    """Represent a document by the mean of its known words' vectors.

    Parameters
    ----------
    word_model : word model, FrozenEstimator or WordVectors
        An estimator such as ``SkipGram()`` is cloned and fitted on the documents. Wrap a fitted
        one in ``FrozenEstimator``, or pass its `word_vectors_`, to use it as it is.
    tf : {"raw", "log", "binary"}, default="raw"
        A word that occurs n times counts n times, 1 + ln(n) times, or once.
    weighting : {"uniform", "idf", "sif"}, default="uniform"
        "idf" weighs a word by its smooth inverse document frequency. "sif" weighs it by
        0.001 / (0.001 + its share of the tokens), and then removes the direction that the
        training documents have most in common (Arora et al. 2017).
    center : bool, default=False
        Subtract the mean of the training documents.
    norm : {"l2", "l1", None}, default=None
        Scale each row to unit length.
    tokenizer, strip_accents, stop_words
        As for :class:`SkipGram`. They apply to bare `WordVectors`; an estimator tokenises by
        its own options.
    lowercase : bool or "auto", default="auto"
        "auto" looks a word up as it is written, and then in lower case.
    n_jobs : int or None, default=None
        Threads for tokenising and pooling. The result does not depend on them.

    Attributes
    ----------
    word_model_ : estimator or WordVectors
        The fitted clone, or the frozen model or vectors themselves.
    word_vectors_ : WordVectors
    coverage_ : float
        The share of the training tokens that have a vector, stop words aside.
    word_weights_, common_direction_, mean_ : ndarray
        What `weighting` and `center` learned; empty where they are not used.

    Examples
    --------
    >>> vectors = WordVectors(["red", "fox"], [[1, 0], [0, 3]])
    >>> CentroidDocEmbedder(vectors).fit_transform(["Red fox", "a fox", "unknown"])
    array([[0.5, 1.5],
           [0. , 3. ],
           [0. , 0. ]], dtype=float32)
    """

    _rules: ClassVar = {
        "lowercase": AUTO | BOOLEAN,
        "word_model": Rule(
            "a skemb word model such as SkipGram(), a FrozenEstimator of one, or WordVectors",
            lambda model: isinstance(model, WordVectors) or _embeds_words(_unfrozen(model)),
        ),
    }

    def __init__(
        self,
        word_model: TextEstimator | FrozenEstimator | WordVectors,
        *,
        tf: TermFrequency = "raw",
        weighting: Literal["uniform", "idf", "sif"] = "uniform",
        center: bool = False,
        norm: Norm = None,
        tokenizer: Split | None = None,
        lowercase: bool | Auto = "auto",
        strip_accents: bool = False,
        stop_words: StopWords = None,
        n_jobs: int | None = None,
    ) -> None:
        self.word_model = word_model
        self.tf = tf
        self.weighting = weighting
        self.center = center
        self.norm = norm
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if isinstance(self.word_model, TextEstimator):
            tags.non_deterministic = get_tags(self.word_model).non_deterministic
        return tags

    @cached_property
    def _pooling(self) -> Pooling:
        return Pooling(self.tf, self.weighting, self.center, self.norm)

    def _tokenizer(self) -> Tokenizer:
        if isinstance(self.word_model_, WordVectors):
            return super()._tokenizer()
        return self.word_model_._tokenizer()

    def _fit(self, X: Documents) -> Embedded:
        must_train = isinstance(self.word_model, TextEstimator)
        self.word_model_ = clone(self.word_model) if must_train else _unfrozen(self.word_model)
        self._check_word_model(must_train)
        shares_corpus = must_train and isinstance(self.word_model_, WordModel)
        if must_train and not shares_corpus:
            X = list(iterate_documents(X))
            self.word_model_.fit(X)
        n_jobs = self.n_jobs or getattr(self.word_model_, "n_jobs", None)
        if not shares_corpus:
            vocabulary, corpus = count_words(X, self._tokenizer(), n_jobs)
        else:
            with self.word_model_._fitting():
                vocabulary, corpus = self.word_model_._count_words(X, n_jobs)
                embedded = self.word_model_._fit_counted(vocabulary, corpus)
        self.word_vectors_ = getattr(self.word_model_, "word_vectors_", self.word_model_)
        if not shares_corpus:
            embedded = self._embed(vocabulary.words, corpus)
        self.coverage_ = len(embedded.corpus.ids) / vocabulary.n_tokens
        if not self.coverage_:
            raise InputError(
                f"Coverage is 0: no word of the documents, such as {min(vocabulary.words)!r}, is "
                f"among the vectors' words, such as {self.word_vectors_.words[0]!r}. Check the "
                "language, the tokenizer and lowercase."
            )
        self._fit_pooling(embedded, vocabulary.n_tokens)
        return embedded

    def _check_word_model(self, must_train: bool) -> None:
        if isinstance(self.word_model, WordVectors):
            return
        if super()._tokenizer() != Tokenizer(lowercase="auto"):
            warnings.warn(
                "CentroidDocEmbedder's text options apply to bare WordVectors only, and are "
                f"ignored. Set them on the {type(self.word_model_).__name__}.",
                stacklevel=4,
            )
        if not must_train:
            self.word_model_._require_fit()
        elif self.word_model.__sklearn_is_fitted__():
            warnings.warn(
                f"The {type(self.word_model).__name__} is already fitted, but a clone of it is "
                "trained from the start. To use it as it is, wrap it in "
                "sklearn.frozen.FrozenEstimator or pass its word_vectors_.",
                stacklevel=4,
            )
