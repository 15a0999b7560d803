"""Static document vectors from the user's own text, and by choice from a teacher too."""

from typing import Any, ClassVar

import numpy as np

from skemb._docs import with_shared_docs
from skemb._estimator.fit import Fit
from skemb._parameters import NONE, Auto, Rule, Seed, Split, StopWords, integer
from skemb._text.corpus import Corpus
from skemb._text.documents import Documents
from skemb._text.spread_corpus import AnyCorpus, SpreadWords
from skemb._text.spread_text import SpreadText
from skemb._text.tokenizer import Tokenizer
from skemb._text.training_text import TrainingText, choose_spread_words, choose_words
from skemb._text.unspaced import WINDOWS
from skemb._text.vocabulary import Vocabulary, count_words, resolve_min_count
from skemb.embedder._lessons import Lessons
from skemb.embedder._model import EmbedderModel
from skemb.embedder._recipe import learn_table, topic_settings
from skemb.embedder._teaching import ask
from skemb.vectors._lookup import EmbeddedText
from skemb.vectors._word_model import VocabularyRecord, WordModel

_FEW_WORDS = 50_000
_TEACHER = NONE | Rule(
    "a text transformer, such as BertEmbedder()",
    lambda value: (
        not isinstance(value, type)
        and all(hasattr(value, name) for name in ("fit", "transform", "get_params"))
    ),
)


@with_shared_docs
class TextEmbedder(WordModel[EmbedderModel, VocabularyRecord]):
    """The dense document vectors to try first, for classifying, clustering and searching.

    It learns a vector for each word that reflects the word's topic, its identity and its spelling.
    `transform` adds up the vectors of a document's words and scales the row to unit length. Unseen
    and misspelt words get vectors from their letters. A document without words gives zeros.

    Parameters
    ----------
    teacher : text transformer or None, default=None
        A model with dense output to imitate, such as ``BertEmbedder()``. A clone of it reads at
        most 1.8 MB of the documents and 35,000 single words. If it has a `vocabulary_`, up to
        30,000 of those words get vectors too. The fitted model needs neither the teacher nor its
        libraries. None learns from the documents alone.
    n_components : int, default=256
        The number of output columns, from 4 to 4,096.
    min_count : int or "auto", default="auto"
        Words that occur fewer times than this get vectors from their letters alone. "auto" follows
        the rule of :class:`SkipGram`, but is at most 2 if at most 50,000 words occur twice or more.
    max_features : int or None, default=None
        If given, at most this many words are kept: the most frequent, and then the teacher's.
    $text
    $in_step_n_jobs
    $training

    Attributes
    ----------
    word_vectors_ : WordVectors
        The vector of each word, most frequent first. It builds vectors for other words from their
        letters.
    vocabulary_ : dict of str to int
        Maps each word to its row in `word_vectors_`.
    word_counts_ : ndarray of shape (n_words,)
        How often each word occurred in training. A word from the teacher has the count 0.
    min_count_ : int
        The value of `min_count` that was used.

    See Also
    --------
    SkipGram : Gives better vectors for single words.
    BertEmbedder : A teacher. Used directly it is slower, but better on short English sentences.

    Examples
    --------
    >>> texts = ["the kitten drinks milk", "a kitten naps", "the lorry carries bricks"]
    >>> model = TextEmbedder(random_state=0).fit(texts)
    >>> rows = model.transform(["my kiten", *texts])
    >>> rows.shape
    (4, 256)
    >>> bool(rows[0] @ rows[2] > rows[0] @ rows[3])
    True
    """

    _rules: ClassVar = {"teacher": _TEACHER, "n_components": integer(4, 4096)}
    _fit_types = EmbedderModel, VocabularyRecord

    def __init__(
        self,
        teacher: Any = None,
        *,
        n_components: int = 256,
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
        self.teacher = teacher
        self.n_components = n_components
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

    def _fit_words(
        self, X: Documents, y: Any
    ) -> tuple[Fit[EmbedderModel, VocabularyRecord], EmbeddedText]:
        tokenizer = Tokenizer.of(self, WINDOWS)
        counted, corpus, lessons = _read(X, tokenizer, self.teacher is not None, self.n_jobs)
        settings = topic_settings(self.n_components).set_params(
            min_count=_min_count(self.min_count, counted),
            max_features=self.max_features,
            n_jobs=self.n_jobs,
            random_state=self.random_state,
            verbose=self.verbose,
        )
        # The rare words are pooled from their n-grams.
        text: TrainingText[AnyCorpus]
        if isinstance(corpus, Corpus):
            text = choose_words(tokenizer, counted, corpus, settings, keep_rare=True)
        else:
            text = choose_spread_words(tokenizer, corpus, settings)
        answers = None
        if self.teacher is not None:
            words = text.vocabulary.words
            answers = ask(self.teacher, lessons, tokenizer, words, self.max_features)
        model = learn_table(text, answers, int(self.n_components), settings)
        fit = Fit(model, VocabularyRecord(text.min_count))
        return fit, model.lookup.embed_training(text, self.n_jobs)


def _read(
    X: Documents, tokenizer: Tokenizer, is_taught: bool, n_jobs: int | None
) -> tuple[Vocabulary, Corpus | SpreadWords, Lessons]:
    lessons = Lessons()
    if (text := SpreadText.of(X)) is None:
        return *count_words(lessons.noting(X) if is_taught else X, tokenizer, n_jobs), lessons
    spread = SpreadWords.read(text, tokenizer, n_jobs, min_count=1)
    if is_taught:
        lessons = text.map(Lessons.of).reduce(Lessons.merged)
    return spread.counted, spread, lessons


def _min_count(given: int | Auto, counted: Vocabulary) -> int | Auto:
    """A word that two documents share tells that they are alike, so keep it while there is room."""
    has_room = np.count_nonzero(counted.counts >= 2) <= _FEW_WORDS
    if given == "auto" and has_room and resolve_min_count(given, counted) > 2:
        return 2
    return given
