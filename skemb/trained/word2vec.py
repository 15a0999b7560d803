"""The two word2vec models (Mikolov et al. 2013), with negative sampling."""

from skemb._docs import with_shared_docs
from skemb._parameters import Auto, Seed, Split, StopWords
from skemb.trained._incremental import IncrementalModel
from skemb.vectors.word_vectors import WordVectors


@with_shared_docs
class SkipGram(IncrementalModel):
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
    subsample_ : float or None

    Examples
    --------
    >>> texts = ["the cat drinks milk", "the dog drinks water", "a cat chases a dog"]
    >>> model = SkipGram(n_components=8, random_state=0).fit(texts)
    >>> model.transform(["a dog drinks"]).shape
    (1, 8)
    >>> model.word_vectors_
    WordVectors(8 words, 8 dimensions)
    """

    _fits_on_workers = True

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
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _architecture(self) -> str:
        return "skipgram"


@with_shared_docs
class CBOW(IncrementalModel):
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
    subsample_ : float or None

    Examples
    --------
    >>> texts = ["the cat drinks milk", "the dog drinks water", "a cat chases a dog"]
    >>> model = CBOW(n_components=8, random_state=0).fit(texts)
    >>> model.transform(["a dog drinks"]).shape
    (1, 8)
    >>> model.word_vectors_
    WordVectors(8 words, 8 dimensions)
    """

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
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _architecture(self) -> str:
        return "cbow"
