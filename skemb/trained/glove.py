"""Global vectors (Pennington et al. 2014)."""

from typing import ClassVar

import numpy as np

from skemb._docs import with_shared_docs
from skemb._parameters import AUTO, RULES, Auto, Seed, Split, StopWords
from skemb._text.corpus import Corpus
from skemb._text.vocabulary import Vocabulary
from skemb.counts._cooccurrence import count_cooccurrences
from skemb.trained._glove_trainer import Grid, Side, train_glove
from skemb.trained.model import TrainedWordModel
from skemb.vectors._word_model import learned_vectors
from skemb.vectors.word_vectors import WordVectors

_PAIRS_TO_COUNT = 3e8
_CELLS_TO_SEE = 3e7


@with_shared_docs
class GloVe(TrainedWordModel):
    """Learn vectors whose products give the logarithms of words' co-occurrence counts.

    A pair of words counts one over their distance. A word's vector is the sum of its word and
    context vectors, and `transform` pools them as :class:`SkipGram` does.

    Parameters
    ----------
    n_components : int, default=100
    window : int or "auto", default="auto"
        "auto" is 10 from 30 million tokens on, and up to 100 for a smaller corpus.
    x_max : float or "auto", default="auto"
    alpha : float, default=0.75
        A cell with the count x weighs min(1, x / x_max) ** alpha. "auto" is one for each four
        million tokens, from 0.5 to 100.
    use_bias : bool, default=True
    learning_rate : float, default=0.05
        AdaGrad's first rate.
    epochs : int or "auto", default="auto"
        "auto" makes more passes over a smaller table.
    $init
    $vocabulary
    $text
    $n_jobs
    $training

    Attributes
    ----------
    $word_attributes
    $trained_attributes
    window_ : int
    x_max_ : float
    word_biases_, context_biases_ : ndarray of shape (n_words,)

    Examples
    --------
    >>> texts = ["the cat drinks milk", "the dog drinks water", "a cat chases a dog"]
    >>> GloVe(n_components=8, random_state=0).fit_transform(texts).shape
    (3, 8)
    """

    _rules: ClassVar = {**TrainedWordModel._rules, "window": AUTO | RULES["window"]}
    _fits_on_workers = True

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
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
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
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _embed_words(self, vocabulary: Vocabulary, corpus: Corpus) -> WordVectors:
        self._require_contexts(vocabulary, corpus)
        given, vectors = self._given_vectors(vocabulary.words)
        n_words, random, width = len(vocabulary.words), self._generator(), int(self.n_components)
        n_tokens = int(vocabulary.counts.sum())
        window = np.clip(_PAIRS_TO_COUNT / n_tokens, 10, 100)
        x_max = np.clip(n_tokens / 4e6, 0.5, 100)
        self.window_ = int(window if self.window == "auto" else self.window)
        self.x_max_ = float(x_max if self.x_max == "auto" else self.x_max)
        cells = count_cooccurrences(corpus, n_words, n_words, self.window_, True, self.n_jobs)
        grid = Grid(cells, self.x_max_, float(self.alpha), int(random.integers(2**62)), self.n_jobs)
        del cells
        sides = [Side.start(grid.n_rows, width, random) for _ in range(2)]
        for side in sides:
            side.vectors[grid.rows[given], :width] = vectors / 2
        loop = self._epoch_loop(int(np.clip(_CELLS_TO_SEE / grid.n_cells, 15, 100)))
        self.loss_curve_ = train_glove(
            grid, sides[0], sides[1], loop, self.learning_rate, bool(self.use_bias), random
        )
        words, self.context_vectors_ = (side.vectors[grid.rows, :width] for side in sides)
        self.word_biases_, self.context_biases_ = (side.biases[grid.rows] for side in sides)
        words += self.context_vectors_
        return learned_vectors(vocabulary, words)
