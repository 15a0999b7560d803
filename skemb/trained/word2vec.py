"""The two word2vec models (Mikolov et al. 2013), with negative sampling."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import Tags

from skemb._docs import with_shared_docs
from skemb._estimator.base import FittedAttribute
from skemb._native.threads import may_use_threads
from skemb._parameters import (
    Auto,
    Seed,
    Split,
    StopWords,
)
from skemb._text.documents import Documents
from skemb._text.training_text import read_text, read_text_on_workers, require_contexts
from skemb.trained._incremental import (
    Word2VecFit,
    Word2VecRecord,
    pooled_fit,
    read_batch,
    train_on_batch,
)
from skemb.trained._negative_sampling.architectures import (
    CbowSteps,
    SkipGramSteps,
)
from skemb.trained._negative_sampling.plan import Plan
from skemb.trained._negative_sampling.rounds import train_anywhere
from skemb.trained._negative_sampling.trainer import train
from skemb.trained._start import INIT, starting_tokenizer
from skemb.vectors._lookup import EmbeddedText
from skemb.vectors._pooling import Pooler
from skemb.vectors._word_model import WordModel
from skemb.vectors.word_vectors import WordVectors


@with_shared_docs
class SkipGram(WordModel[Pooler, Word2VecRecord]):
    """Learn word vectors that predict the words around them, and pool them into documents.

    `transform` gives the mean of a document's word vectors, each weighted by 1 + ln(count),
    less the mean training document and scaled to unit length.

    Parameters
    ----------
    n_components : int, default=100
    window : int, default=11
        The farthest that a context word lies from its centre. Narrow windows group words by
        grammar, and wide ones by topic.
    learning_rate : float, default=0.04
        The first rate, which falls linearly to almost zero.
    $sampling
    $init
    $vocabulary
    $text
    $lock_free_n_jobs
    $training

    Attributes
    ----------
    $word_attributes
    $trained_attributes
    $batch_attributes

    Examples
    --------
    >>> texts = ["the cat drinks milk", "the dog drinks water", "a cat chases a dog"]
    >>> model = SkipGram(n_components=8, random_state=0).fit(texts)
    >>> model.transform(["a dog drinks"]).shape
    (1, 8)
    >>> model.word_vectors_
    WordVectors(8 words, 8 dimensions)
    """

    _rules: ClassVar = {"init": INIT}
    _fit_types = Pooler, Word2VecRecord

    mean_ = FittedAttribute[np.ndarray]("model.mean")
    context_vectors_ = FittedAttribute[np.ndarray]("record.context_vectors")
    loss_curve_ = FittedAttribute[list[float]]("record.loss_curve")
    n_epochs_ = FittedAttribute[int]("record.n_epochs")
    subsample_ = FittedAttribute[float | None]("record.subsample")
    pending_counts_ = FittedAttribute[dict[str, int]]("record.pending_counts", is_optional=True)

    def __init__(
        self,
        *,
        n_components: int = 100,
        window: int = 11,
        learning_rate: float = 0.04,
        negative: int = 5,
        subsample: float | Auto | None = "auto",
        epochs: int | Auto = "auto",
        init: WordVectors | None = None,
        min_count: int | Auto = "auto",
        max_features: int | None = None,
        tokenizer: Split | None = None,
        lowercase: bool = True,
        strip_accents: bool = False,
        stop_words: StopWords = None,
        stemmer: str | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.window = window
        self.learning_rate = learning_rate
        self.negative = negative
        self.subsample = subsample
        self.epochs = epochs
        self.init = init
        self.min_count = min_count
        self.max_features = max_features
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.stemmer = stemmer
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        return replace(super().__sklearn_tags__(), non_deterministic=may_use_threads(self.n_jobs))

    @with_shared_docs
    def partial_fit(self, X: Documents, y: Any = None) -> Self:
        """$partial_fit"""
        with self._fitting():
            batch = read_batch(X, self, self._last_fit)
            self._last_fit = train_on_batch(batch, SkipGramSteps(self.window, self.negative), self)
        return self

    def _fit_words(self, X: Documents) -> tuple[Word2VecFit, EmbeddedText]:
        text = read_text_on_workers(X, starting_tokenizer(self), self)
        require_contexts(text, self)
        plan = Plan.of(self, text)
        trained = train_anywhere(text.corpus, SkipGramSteps(self.window, self.negative), plan)
        return pooled_fit(text, plan, trained)


@with_shared_docs
class CBOW(WordModel[Pooler, Word2VecRecord]):
    """Learn word vectors whose mean over a window predicts its centre, and pool them.

    It trains faster than :class:`SkipGram`, and learns rare words less well.

    `transform` gives the mean of a document's word vectors, each weighted by 1 + ln(count),
    less the mean training document and scaled to unit length.

    Parameters
    ----------
    n_components : int, default=100
    window : int, default=11
        The farthest that a context word lies from its centre. Narrow windows group words by
        grammar, and wide ones by topic.
    learning_rate : float, default=0.08
        The first rate, which falls linearly to almost zero. Each word of a window gets the
        whole gradient of their mean.
    $sampling
    $init
    $vocabulary
    $text
    $lock_free_n_jobs
    $training

    Attributes
    ----------
    $word_attributes
    $trained_attributes
    $batch_attributes

    Examples
    --------
    >>> texts = ["the cat drinks milk", "the dog drinks water", "a cat chases a dog"]
    >>> model = CBOW(n_components=8, random_state=0).fit(texts)
    >>> model.transform(["a dog drinks"]).shape
    (1, 8)
    >>> model.word_vectors_
    WordVectors(8 words, 8 dimensions)
    """

    _rules: ClassVar = {"init": INIT}
    _fit_types = Pooler, Word2VecRecord

    mean_ = FittedAttribute[np.ndarray]("model.mean")
    context_vectors_ = FittedAttribute[np.ndarray]("record.context_vectors")
    loss_curve_ = FittedAttribute[list[float]]("record.loss_curve")
    n_epochs_ = FittedAttribute[int]("record.n_epochs")
    subsample_ = FittedAttribute[float | None]("record.subsample")
    pending_counts_ = FittedAttribute[dict[str, int]]("record.pending_counts", is_optional=True)

    def __init__(
        self,
        *,
        n_components: int = 100,
        window: int = 11,
        learning_rate: float = 0.08,
        negative: int = 5,
        subsample: float | Auto | None = "auto",
        epochs: int | Auto = "auto",
        init: WordVectors | None = None,
        min_count: int | Auto = "auto",
        max_features: int | None = None,
        tokenizer: Split | None = None,
        lowercase: bool = True,
        strip_accents: bool = False,
        stop_words: StopWords = None,
        stemmer: str | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.window = window
        self.learning_rate = learning_rate
        self.negative = negative
        self.subsample = subsample
        self.epochs = epochs
        self.init = init
        self.min_count = min_count
        self.max_features = max_features
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.stemmer = stemmer
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        return replace(super().__sklearn_tags__(), non_deterministic=may_use_threads(self.n_jobs))

    @with_shared_docs
    def partial_fit(self, X: Documents, y: Any = None) -> Self:
        """$partial_fit"""
        with self._fitting():
            batch = read_batch(X, self, self._last_fit)
            self._last_fit = train_on_batch(batch, CbowSteps(self.window, self.negative), self)
        return self

    def _fit_words(self, X: Documents) -> tuple[Word2VecFit, EmbeddedText]:
        text = read_text(X, starting_tokenizer(self), self)
        require_contexts(text, self)
        plan = Plan.of(self, text)
        trained = train(text.corpus, CbowSteps(self.window, self.negative), plan)
        return pooled_fit(text, plan, trained)
