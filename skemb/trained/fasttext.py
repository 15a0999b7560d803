"""Word vectors made of character n-grams (Bojanowski et al. 2017)."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.callback import CallbackSupportMixin
from sklearn.utils.metaestimators import available_if

from skemb._docs import with_shared_docs
from skemb._estimator.base import FittedAttribute
from skemb._parameters import (
    Auto,
    LossName,
    Options,
    Seed,
    Split,
    StopWords,
    one_of,
)
from skemb._text.documents import Documents
from skemb._text.training_text import require_contexts
from skemb._text.vocabulary import Vocabulary
from skemb.trained._batches.learning import Learner
from skemb.trained._checkpoint import CheckpointPath
from skemb.trained._start import starting_tokenizer
from skemb.trained._word2vec.architectures import (
    Architecture,
    CbowSteps,
    SkipGramSteps,
)
from skemb.trained._word2vec.fitting import Word2VecFit, Word2VecRecord, fit_words, score_words
from skemb.trained._word2vec.likelihood import gives_probabilities
from skemb.trained._word2vec.plan import TRAINING_RULES, Automatic, Plan
from skemb.trained._word2vec.rounds import reader_for
from skemb.trained._word2vec.subword_steps import subword_steps
from skemb.vectors._lookup import EmbeddedText
from skemb.vectors._pooling import Pooler
from skemb.vectors._subwords import Hashing
from skemb.vectors._word_model import WordModel
from skemb.vectors.word_vectors import WordVectors, table_of

_ARCHITECTURES = Options[Callable[[int], Architecture]](
    "architecture", {"skipgram": SkipGramSteps, "cbow": CbowSteps}
)
_AUTOMATIC = Automatic(usual_subsample=4e-4)


@with_shared_docs
class FastTextEmbedder(CallbackSupportMixin, WordModel[Pooler, Word2VecRecord]):
    """Learn word vectors that are built from character n-grams, as fastText does.

    A word's vector is the mean of a vector of its own and those of its n-grams. Unknown and
    misspelt words get vectors from their n-grams alone, both in `word_vectors_` and in `transform`,
    which combines words as :class:`SkipGram` does. The n-grams and their hash match fastText's.

    Parameters
    ----------
    architecture : {"skipgram", "cbow"}, default="skipgram"
        Whether to train as :class:`SkipGram` or as :class:`CBOW` does.
    char_ngram_range : (int, int), default=(3, 6)
        The shortest and longest n-grams. They are taken from the word with marks at its ends, as
        in ``<word>``.
    n_buckets : int, default=2_000_000
        N-grams are hashed into this many buckets. Only the buckets used in training are stored. If
        hashes or serial numbers in the text fill very many, only the most used are.
    $n_components
    window : int, default=17
        The largest distance between a word and its context words.
    learning_rate : float, default=0.03
        The initial step size, which falls linearly to almost zero.
    $losses
    negative_power : float, default=0.5
        Noise words are drawn in proportion to their counts raised to this power. With 0, all words
        are equally likely.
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
    SkipGram : Trains faster, but has no vectors for unknown words.
    FastTextClassifier : Learns to predict labels from words and n-grams.

    References
    ----------
    Bojanowski, Grave, Joulin and Mikolov (2017). "Enriching Word Vectors with Subword
    Information". Transactions of the ACL 5.

    Examples
    --------
    >>> texts = ["the kitten drinks milk", "a lorry carries bricks"]
    >>> vectors = FastTextEmbedder(random_state=0).fit(texts).word_vectors_
    >>> vectors.most_similar("kittens", k=1)[0][0]
    'kitten'
    """

    _rules: ClassVar = TRAINING_RULES | {"architecture": one_of(*_ARCHITECTURES)}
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
        architecture: Literal["skipgram", "cbow"] = "skipgram",
        char_ngram_range: tuple[int, int] = (3, 6),
        n_buckets: int = 2_000_000,
        n_components: int = 100,
        window: int = 17,
        learning_rate: float = 0.03,
        loss: LossName = "negative",
        negative: int = 5,
        negative_power: float = 0.5,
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
        self.architecture = architecture
        self.char_ngram_range = char_ngram_range
        self.n_buckets = n_buckets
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
            learner = Learner(self, _AUTOMATIC, self._word_steps(), self._steps, self._hashing())
            self._last_fit = learner.learn(X, y, self._last_fit)
        return self

    def _fit_words(self, X: Documents, y: Any) -> tuple[Word2VecFit, EmbeddedText]:
        # The rare words are pooled from their n-grams.
        text = reader_for(self.loss)(X, starting_tokenizer(self), self, keep_rare=True)
        require_contexts(text, self)
        plan = Plan.of(self, (X, y), text, self._steps(text.vocabulary), _AUTOMATIC)
        return fit_words(text, plan.resumable(text))

    def _hashing(self) -> Hashing:
        return Hashing.of(self.char_ngram_range, self.n_buckets)

    def _word_steps(self) -> Architecture:
        return _ARCHITECTURES[self.architecture](self.window)

    def _steps(self, vocabulary: Vocabulary) -> Architecture:
        """They go on from the n-grams of `init`, if it hashes alike."""
        hashing = self._hashing()
        earlier = None if self.init is None else table_of(self.init).subwords
        if earlier is not None and earlier.hashing != hashing:
            earlier = None
        return subword_steps(self._word_steps(), vocabulary, hashing, earlier, self.n_jobs)
