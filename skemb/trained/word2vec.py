"""The two word2vec models (Mikolov et al. 2013)."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.callback import CallbackSupportMixin
from sklearn.utils.metaestimators import available_if

from skemb._docs import with_shared_docs
from skemb._estimator.base import FittedAttribute
from skemb._parameters import (
    Auto,
    LossName,
    Seed,
    Split,
    StopWords,
)
from skemb._text.documents import Documents
from skemb._text.training_text import read_text, require_contexts
from skemb.trained._batches.learning import Learner
from skemb.trained._checkpoint import CheckpointPath
from skemb.trained._start import starting_tokenizer
from skemb.trained._word2vec.architectures import (
    CbowSteps,
    SkipGramSteps,
)
from skemb.trained._word2vec.fitting import Word2VecFit, Word2VecRecord, fit_words, score_words
from skemb.trained._word2vec.likelihood import gives_probabilities
from skemb.trained._word2vec.plan import TRAINING_RULES, Automatic, Plan
from skemb.trained._word2vec.rounds import reader_for
from skemb.vectors._lookup import EmbeddedText
from skemb.vectors._pooling import Pooler
from skemb.vectors._word_model import WordModel
from skemb.vectors.word_vectors import WordVectors


@with_shared_docs
class SkipGram(CallbackSupportMixin, WordModel[Pooler, Word2VecRecord]):
    """Learn word vectors with word2vec's skip-gram model, in which words predict their neighbours.

    `transform` averages a document's word vectors, each weighted by 1 + ln(count). It then
    subtracts the mean training document and scales the row to unit length. Unknown words are
    skipped, and a document with no known word gives a row of zeros.

    Parameters
    ----------
    $n_components
    window : int, default=11
        The largest distance between a word and its context words. Narrow windows group words by
        grammar, and wide ones by topic.
    learning_rate : float, default=0.04
        The initial step size, which falls linearly to almost zero.
    $losses
    $negative_power
    $sampling
    $init
    $vocabulary
    $text
    $in_step_n_jobs
    $training
    $checkpoint

    Attributes
    ----------
    $word_vectors
    $vocabulary_attributes
    $mean
    $trained_attributes
    $batch_attributes

    See Also
    --------
    CBOW : Trains faster, but learns rare words less well.
    FastTextEmbedder : Also gives vectors to unknown words.
    CentroidDocEmbedder : Offers other ways to combine word vectors into documents.

    References
    ----------
    $mikolov_models

    $mikolov_phrases

    Examples
    --------
    >>> texts = ["the cat drinks milk", "the dog drinks water", "a cat chases a dog"]
    >>> model = SkipGram(n_components=8, random_state=0).fit(texts)
    >>> model.transform(["a dog drinks"]).shape
    (1, 8)
    >>> model.word_vectors_
    WordVectors(8 words, 8 dimensions)
    """

    _rules: ClassVar = TRAINING_RULES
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
        loss: LossName = "negative",
        negative: int = 5,
        negative_power: float = 0.75,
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
        checkpoint: CheckpointPath = None,
    ) -> None:
        self.n_components = n_components
        self.window = window
        self.learning_rate = learning_rate
        self.loss = loss
        self.negative = negative
        self.negative_power = negative_power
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
        self.checkpoint = checkpoint

    @available_if(gives_probabilities)
    @with_shared_docs
    def score_samples(self, X: Documents) -> np.ndarray:
        """$score_samples"""
        return score_words(self._current_fit, X, self.n_jobs)

    @with_shared_docs
    def partial_fit(self, X: Documents, y: Any = None) -> Self:
        """$partial_fit"""
        with self._fitting():
            learner = Learner(self, Automatic(), SkipGramSteps(self.window))
            self._last_fit = learner.learn(X, y, self._last_fit)
        return self

    def _fit_words(self, X: Documents, y: Any) -> tuple[Word2VecFit, EmbeddedText]:
        text = reader_for(self.loss)(X, starting_tokenizer(self), self)
        require_contexts(text, self)
        plan = Plan.of(self, (X, y), text, SkipGramSteps(self.window), Automatic())
        return fit_words(text, plan.resumable(text))


@with_shared_docs
class CBOW(CallbackSupportMixin, WordModel[Pooler, Word2VecRecord]):
    """Learn word vectors with word2vec's continuous bag-of-words model.

    The mean vector of the words around a word is trained to predict it. `transform` averages a
    document's word vectors, each weighted by 1 + ln(count). It then subtracts the mean training
    document and scales the row to unit length. A document with no known word gives a row of zeros.

    Parameters
    ----------
    $n_components
    window : int, default=11
        The largest distance between a word and its context words. Narrow windows group words by
        grammar, and wide ones by topic.
    learning_rate : float, default=0.08
        The initial step size, which falls linearly to almost zero. Every word of a window receives
        the whole gradient of the window's mean.
    $losses
    $negative_power
    $sampling
    $init
    $vocabulary
    $text
    $in_step_n_jobs
    $training
    $checkpoint

    Attributes
    ----------
    $word_vectors
    $vocabulary_attributes
    $mean
    $trained_attributes
    $batch_attributes

    See Also
    --------
    SkipGram : Trains more slowly, but learns rare words better.
    CentroidDocEmbedder : Offers other ways to combine word vectors into documents.

    References
    ----------
    $mikolov_models

    $mikolov_phrases

    Examples
    --------
    >>> texts = ["the cat drinks milk", "the dog drinks water", "a cat chases a dog"]
    >>> model = CBOW(n_components=8, random_state=0).fit(texts)
    >>> model.transform(["a dog drinks"]).shape
    (1, 8)
    >>> model.word_vectors_
    WordVectors(8 words, 8 dimensions)
    """

    _rules: ClassVar = TRAINING_RULES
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
        loss: LossName = "negative",
        negative: int = 5,
        negative_power: float = 0.75,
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
        checkpoint: CheckpointPath = None,
    ) -> None:
        self.n_components = n_components
        self.window = window
        self.learning_rate = learning_rate
        self.loss = loss
        self.negative = negative
        self.negative_power = negative_power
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
        self.checkpoint = checkpoint

    @available_if(gives_probabilities)
    @with_shared_docs
    def score_samples(self, X: Documents) -> np.ndarray:
        """$score_samples"""
        return score_words(self._current_fit, X, self.n_jobs)

    @with_shared_docs
    def partial_fit(self, X: Documents, y: Any = None) -> Self:
        """$partial_fit"""
        with self._fitting():
            learner = Learner(self, Automatic(), CbowSteps(self.window))
            self._last_fit = learner.learn(X, y, self._last_fit)
        return self

    def _fit_words(self, X: Documents, y: Any) -> tuple[Word2VecFit, EmbeddedText]:
        text = read_text(X, starting_tokenizer(self), self)
        require_contexts(text, self)
        plan = Plan.of(self, (X, y), text, CbowSteps(self.window), Automatic())
        return fit_words(text, plan.resumable(text))
