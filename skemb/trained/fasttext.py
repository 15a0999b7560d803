"""Word vectors made of character n-grams (Bojanowski et al. 2017)."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.utils import Tags

from skemb._docs import with_shared_docs
from skemb._estimator.base import FittedAttribute
from skemb._native.threads import may_use_threads
from skemb._parameters import (
    Auto,
    Options,
    Seed,
    Split,
    StopWords,
    one_of,
)
from skemb._text.documents import Documents
from skemb._text.training_text import read_text, require_contexts
from skemb.exceptions import InputError
from skemb.trained._incremental import (
    Word2VecFit,
    Word2VecRecord,
    pooled_fit,
    read_batch,
    train_on_batch,
)
from skemb.trained._negative_sampling.architectures import (
    Architecture,
    CbowSteps,
    SkipGramSteps,
)
from skemb.trained._negative_sampling.plan import Plan
from skemb.trained._negative_sampling.subword_steps import SubwordSteps
from skemb.trained._negative_sampling.trainer import train
from skemb.trained._start import INIT, starting_tokenizer
from skemb.vectors._lookup import EmbeddedText
from skemb.vectors._pooling import Pooler
from skemb.vectors._subwords import Hashing
from skemb.vectors._word_model import WordModel
from skemb.vectors.word_vectors import WordVectors, table_of

_ARCHITECTURES = Options[Callable[[int, int], Architecture]](
    "architecture", {"skipgram": SkipGramSteps, "cbow": CbowSteps}
)
_USUAL_SUBSAMPLE = 4e-4


@with_shared_docs
class FastTextEmbedder(WordModel[Pooler, Word2VecRecord]):
    """Learn each word's vector as the mean of its own row and those of its character n-grams.

    Unknown and misspelt words get vectors from their n-grams, in `word_vectors_` and in
    `transform`, which pools as :class:`SkipGram` does. The n-grams and their hash are fastText's.

    Parameters
    ----------
    architecture : {"skipgram", "cbow"}, default="skipgram"
    char_ngram_range : (int, int), default=(3, 6)
        The lengths of the n-grams of ``<word>``.
    n_buckets : int, default=2_000_000
        N-grams are hashed into this many buckets. Only those that training meets are stored.
    n_components : int, default=100
    window : int, default=17
    learning_rate : float, default=0.03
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
    >>> texts = ["the kitten drinks milk", "a lorry carries bricks"]
    >>> vectors = FastTextEmbedder(random_state=0).fit(texts).word_vectors_
    >>> vectors.most_similar("kittens", k=1)[0][0]
    'kitten'
    """

    _rules: ClassVar = {"init": INIT, "architecture": one_of(*_ARCHITECTURES)}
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
        self.architecture = architecture
        self.char_ngram_range = char_ngram_range
        self.n_buckets = n_buckets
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
            batch = read_batch(X, self, self._last_fit, keep_rare=True)
            steps = self._steps(batch.text.vocabulary.words, batch.earlier)
            self._last_fit = train_on_batch(batch, steps, self, _USUAL_SUBSAMPLE)
        return self

    def _fit_words(self, X: Documents) -> tuple[Word2VecFit, EmbeddedText]:
        # The rare words are pooled from their n-grams.
        text = read_text(X, starting_tokenizer(self), self, keep_rare=True)
        require_contexts(text, self)
        plan = Plan.of(self, text, usual_subsample=_USUAL_SUBSAMPLE)
        trained = train(text.corpus, self._steps(text.vocabulary.words, earlier=None), plan)
        return pooled_fit(text, plan, trained)

    def _steps(self, words: list[str], earlier: Word2VecFit | None) -> SubwordSteps:
        """They go on from the n-grams of the earlier batches, or of `init` if it hashes alike."""
        hashing = Hashing.of(self.char_ngram_range, self.n_buckets)
        vectors = self.init if earlier is None else earlier.model.lookup.vectors
        subwords = None if vectors is None else table_of(vectors).subwords
        if subwords is not None and subwords.hashing != hashing:
            if earlier is not None:
                raise InputError(
                    "char_ngram_range or n_buckets has changed since the last batch. Set it back, "
                    "or call fit to start again."
                )
            subwords = None
        inner = _ARCHITECTURES[self.architecture](self.window, self.negative)
        return SubwordSteps(inner, words, hashing, subwords, self.n_jobs)
