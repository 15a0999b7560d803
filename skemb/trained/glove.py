"""Global vectors (Pennington et al. 2014)."""

import math
from bisect import bisect_left
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.callback import CallbackSupportMixin

from skemb._docs import with_shared_docs
from skemb._estimator.base import FittedAttribute
from skemb._estimator.fit import Fit
from skemb._parameters import (
    AUTO,
    RULES,
    Auto,
    Seed,
    Split,
    StopWords,
    generator,
)
from skemb._text.documents import Documents
from skemb._text.spread_corpus import AnyCorpus
from skemb._text.training_text import TrainingText, read_text_on_workers, require_contexts
from skemb.counts._cooccurrence import WINDOW_WEIGHTS, count_triangle, estimate_cells
from skemb.trained._checkpoint import CHECKPOINT, Checkpoint, CheckpointPath
from skemb.trained._epochs import EpochBudget, EpochLoop
from skemb.trained._glove_trainer import Grid, TrainedGloVe, train_glove
from skemb.trained._start import INIT, Start, starting_tokenizer
from skemb.vectors._lookup import EmbeddedText
from skemb.vectors._pooling import Pooler, Pooling
from skemb.vectors._pooling_fit import pool_training_text
from skemb.vectors._word_model import WordModel, learned_vectors
from skemb.vectors.word_vectors import WordVectors

_PAIRS_TO_COUNT = 3e8
_NARROWEST, _WIDEST = 10, 100
# Prose repeats its pairs, and stays below this at any window. Ids may fill a cell with every pair.
_CELLS_PER_TOKEN = 48
_CELLS_ALWAYS_ALLOWED, _MOST_CELLS = 16e6, 1e8
_TOKENS_PER_X_MAX = 4e6
_CELL_BUDGET = EpochBudget(n_to_see=3e7, fewest=15, most=100, rounding=math.floor)


class _Record(NamedTuple):
    min_count: int
    window: int
    x_max: float
    context_vectors: np.ndarray
    word_biases: np.ndarray
    context_biases: np.ndarray
    loss_curve: list[float]

    @property
    def n_epochs(self) -> int:
        return len(self.loss_curve)


@with_shared_docs
class GloVe(CallbackSupportMixin, WordModel[Pooler, _Record]):
    """Learn word vectors whose dot products approximate the logarithms of co-occurrence counts.

    Each co-occurrence counts one over the distance between the two words. A word's final vector is
    the sum of its word and context vectors. `transform` combines words as :class:`SkipGram` does.

    Parameters
    ----------
    $n_components
    window : int or "auto", default="auto"
        Two words co-occur if they are at most this many words apart. "auto" is 300 million divided
        by the number of tokens, kept between 10 and 100. To save memory it then narrows, though
        not below 10, until the table has at most 48 cells for each token. That limit is never less
        than 16 million cells or more than 100 million.
    x_max : float or "auto", default="auto"
        The count from which a pair has its full weight in the loss. "auto" is the number of tokens
        divided by 4 million, kept between 0.5 and 100.
    alpha : float, default=0.75
        A pair with the count x has the weight ``min(1, x / x_max) ** alpha``.
    use_bias : bool, default=True
        Whether to learn a bias for each word and each context, which is added to the dot product.
    learning_rate : float, default=0.05
        The initial step size of the AdaGrad optimiser.
    epochs : int or "auto", default="auto"
        The number of passes over the table of counts. "auto" is 30 million divided by the number
        of non-zero cells, rounded down and kept between 15 and 100.
    $init
    $vocabulary
    $text
    $n_jobs
    $training
    $checkpoint

    Attributes
    ----------
    $word_vectors
    $vocabulary_attributes
    $mean
    context_vectors_ : ndarray of shape (n_words, n_components)
        The vector of each word as a context. `word_vectors_` already includes it.
    loss_curve_ : list of float
        The mean loss of a cell of the table in each epoch, which is a weighted squared error.
    $n_epochs
    window_ : int
        The value of `window` that was used.
    x_max_ : float
        The value of `x_max` that was used.
    word_biases_, context_biases_ : ndarray of shape (n_words,)
        The bias of each word as a word, and as a context.

    See Also
    --------
    SkipGram : Learns word vectors by prediction, without a table of counts.
    PPMIVectorizer : Makes word vectors from co-occurrence counts without training.

    References
    ----------
    Pennington, Socher and Manning (2014). "GloVe: Global Vectors for Word Representation". EMNLP.

    Examples
    --------
    >>> texts = ["the cat drinks milk", "the dog drinks water", "a cat chases a dog"]
    >>> GloVe(n_components=8, random_state=0).fit_transform(texts).shape
    (3, 8)
    """

    _rules: ClassVar = {"init": INIT, "checkpoint": CHECKPOINT, "window": AUTO | RULES["window"]}
    _fit_types = Pooler, _Record

    mean_ = FittedAttribute[np.ndarray]("model.mean")
    context_vectors_ = FittedAttribute[np.ndarray]("record.context_vectors")
    loss_curve_ = FittedAttribute[list[float]]("record.loss_curve")
    n_epochs_ = FittedAttribute[int]("record.n_epochs")
    window_ = FittedAttribute[int]("record.window")
    x_max_ = FittedAttribute[float]("record.x_max")
    word_biases_ = FittedAttribute[np.ndarray]("record.word_biases")
    context_biases_ = FittedAttribute[np.ndarray]("record.context_biases")

    def __init__(
        self,
        *,
        n_components: int = 100,
        window: int | Auto = "auto",
        x_max: float | Auto = "auto",
        alpha: float = 0.75,
        use_bias: bool = True,
        learning_rate: float = 0.05,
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
        self.x_max = x_max
        self.alpha = alpha
        self.use_bias = use_bias
        self.learning_rate = learning_rate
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

    def _fit_words(self, X: Documents, y: Any) -> tuple[Fit[Pooler, _Record], EmbeddedText]:
        text = read_text_on_workers(X, starting_tokenizer(self), self)
        require_contexts(text, self)
        start = Start.of(self.init, text, int(self.n_components))
        window = _automatic_window(text, self.n_jobs) if self.window == "auto" else int(self.window)
        x_max = _automatic_x_max(text) if self.x_max == "auto" else float(self.x_max)
        random = generator(self.random_state)
        checkpoint = Checkpoint.of(self, text, start, random)

        weights = WINDOW_WEIGHTS["harmonic"](window)
        cells = count_triangle(text.corpus, weights, self.n_jobs)
        grid = Grid(cells, x_max, float(self.alpha), int(random.integers(2**62)), self.n_jobs)
        del cells  # the grid has its own copy

        def pooled(trained: TrainedGloVe) -> tuple[Fit[Pooler, _Record], EmbeddedText]:
            vectors = learned_vectors(text.vocabulary, trained.word_vectors)
            pooler, documents, _ = pool_training_text(text, vectors, Pooling(), self.n_jobs)
            return Fit(pooler, _Record(text.min_count, window, x_max, *trained[1:])), documents

        n_epochs = _CELL_BUDGET.n_epochs(self.epochs, grid.n_cells)
        loop = EpochLoop(self, n_epochs, self.n_jobs, X, y, checkpoint)
        options = self.learning_rate, bool(self.use_bias), random
        trained = train_glove(grid, start, loop, *options, lambda so_far: pooled(so_far)[0])
        del grid
        return pooled(trained)


def _automatic_window(text: TrainingText[AnyCorpus], n_jobs: int | None) -> int:
    """The widest whose pairs are quick to count, and whose table is in proportion to the text."""
    n_tokens = int(text.vocabulary.counts.sum())
    widest = int(np.clip(_PAIRS_TO_COUNT / n_tokens, _NARROWEST, _WIDEST))
    budget = np.clip(_CELLS_PER_TOKEN * n_tokens, _CELLS_ALWAYS_ALLOWED, _MOST_CELLS)

    def is_too_wide(window: int) -> bool:
        most_cells = min(2 * window * n_tokens, len(text.words) ** 2)
        return bool(most_cells > budget and estimate_cells(text.corpus, window, n_jobs) > budget)

    if widest == _NARROWEST or not is_too_wide(widest):
        return widest
    return _NARROWEST + bisect_left(range(_NARROWEST + 1, widest), True, key=is_too_wide)


def _automatic_x_max(text: TrainingText[AnyCorpus]) -> float:
    return float(np.clip(text.vocabulary.counts.sum() / _TOKENS_PER_X_MAX, 0.5, 100))
