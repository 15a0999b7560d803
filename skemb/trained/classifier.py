"""A linear text classifier on fastText's features (Joulin et al. 2016)."""

from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import ClassifierMixin
from sklearn.callback import CallbackSupportMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags

from skemb._docs import with_shared_docs
from skemb._estimator.base import FittedAttribute, TextEstimator
from skemb._estimator.fit import Fit, State
from skemb._parameters import (
    AUTO,
    NGRAM_RANGE,
    NONE,
    POSITIVE,
    RULES,
    Auto,
    Seed,
    Split,
    StopWords,
    generator,
    integer,
    one_of,
)
from skemb._text.corpus import Corpus
from skemb._text.documents import Documents
from skemb._text.known_words import KnownWords
from skemb._text.vocabulary import (
    Vocabulary,
    commonest_words,
    count_words,
    keep_words,
    require_tokens,
    resolve_min_count,
)
from skemb.exceptions import InputError
from skemb.results import Explanation
from skemb.trained._calibration import calibrate
from skemb.trained._epochs import EpochBudget, EpochLoop
from skemb.trained._explanation import explain_score
from skemb.trained._features import Features
from skemb.trained._label_weights import CLASS_WEIGHT, ClassWeight, weigh_labels
from skemb.trained._labels import read_labels
from skemb.trained._linear_bags import Examples, Trainer
from skemb.trained._pretrained_words import center_in_place, counting_tokenizer, with_pretrained
from skemb.trained._score_table import ScoreTable
from skemb.trained._start import INIT
from skemb.vectors.word_vectors import WordVectors

_DOCUMENT_BUDGET = EpochBudget(n_to_see=1e5, fewest=5, most=10)
_LEARNING_RATE = 0.05
_CHARACTER_NGRAMS = 4, 4
# Character n-grams triple the work, which also grows with the classes. A large corpus gains little.
_MOST_TOKENS_FOR_CHARACTERS, _MOST_WORK_FOR_CHARACTERS = 2_000_000, 200_000_000
_N_TERMS = NONE | integer(1)


class _Model(NamedTuple):
    features: Features
    table: ScoreTable
    classes: np.ndarray
    label_form: str  # as in `Labels`

    @property
    def is_binary(self) -> bool:
        return self.label_form == "single" and len(self.classes) == 2

    def scores(self, X: Documents, n_jobs: int | None) -> np.ndarray:
        return self.table.scores(self.features.rows(X, n_jobs), n_jobs)

    def state(self) -> State:
        return {
            "features": self.features.state(),
            "bags": self.table.state(),
            "classes": self.classes,
            "label_form": self.label_form,
        }

    @classmethod
    def restore(cls, state: State) -> _Model:
        features, classes = Features.restore(state["features"]), state["classes"]
        table = ScoreTable.restore(state["bags"], features.n_features, len(classes))
        return cls(features, table, classes, state["label_form"])


class _Record(NamedTuple):
    loss_curve: list[float]
    n_components: int | None = None  # release 0.1.0 did not record these two
    learning_rate: float | None = None

    @property
    def n_epochs(self) -> int:
        return len(self.loss_curve)


@with_shared_docs
class FastTextClassifier(CallbackSupportMixin, ClassifierMixin, TextEstimator[_Model, _Record]):
    """Classify raw text with a linear model of its words and n-grams.

    Each document has one label of any type, or several: pass a 0/1 matrix or a list of labels for
    each document as `y`, and `predict` answers in the same form. With 16 documents or more, the
    probabilities are calibrated on some that are held out of a trial fit.

    Parameters
    ----------
    $classifier_parameters
    $all_words
    $text
    $n_jobs
    $training

    Attributes
    ----------
    $classifier_attributes

    See Also
    --------
    TextEmbedder : Document vectors for any other scikit-learn classifier.
    FastTextEmbedder : Learns word vectors from character n-grams, without labels.

    References
    ----------
    Joulin, Grave, Bojanowski and Mikolov (2017). "Bag of Tricks for Efficient Text
    Classification". EACL.

    Examples
    --------
    >>> model = FastTextClassifier(random_state=0).fit(["a fine film", "a dull film"], ["+", "-"])
    >>> model.predict(["so dull"]).tolist()
    ['-']
    """

    _rules: ClassVar = {
        "n_components": AUTO | RULES["n_components"],
        "word_ngrams": AUTO | integer(1, 64),
        "char_ngram_range": AUTO | NONE | NGRAM_RANGE,
        "weighting": one_of("idf", "uniform"),
        "learning_rate": AUTO | POSITIVE,
        "class_weight": CLASS_WEIGHT,
        "init": INIT,
    }
    _fit_types = _Model, _Record

    classes_ = FittedAttribute[np.ndarray]("model.classes")
    vocabulary_ = FittedAttribute[dict[str, int]]("model.features.known.vocabulary", is_costly=True)
    loss_curve_ = FittedAttribute[list[float]]("record.loss_curve")
    n_epochs_ = FittedAttribute[int]("record.n_epochs")
    n_components_ = FittedAttribute[int]("record.n_components", is_optional=True)
    word_ngrams_ = FittedAttribute[int]("model.features.word_ngrams")
    char_ngram_range_ = FittedAttribute[tuple[int, int] | None]("model.features.char_ngram_range")
    learning_rate_ = FittedAttribute[float]("record.learning_rate", is_optional=True)

    def __init__(
        self,
        *,
        n_components: int | Auto = "auto",
        word_ngrams: int | Auto = "auto",
        char_ngram_range: tuple[int, int] | Auto | None = "auto",
        n_buckets: int = 2_000_000,
        weighting: Literal["idf", "uniform"] = "idf",
        learning_rate: float | Auto = "auto",
        epochs: int | Auto = "auto",
        class_weight: ClassWeight = None,
        init: WordVectors | None = None,
        min_count: int = 1,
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
        self.word_ngrams = word_ngrams
        self.char_ngram_range = char_ngram_range
        self.n_buckets = n_buckets
        self.weighting = weighting
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.class_weight = class_weight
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
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @with_shared_docs
    def fit(self, X: Documents, y: Any, sample_weight: Any = None) -> Self:
        """Learn from documents and their labels, replacing any earlier fit.

        Parameters
        ----------
        $X
        $labels
        $sample_weight

        $returns_self
        """
        with self._fitting():
            self._last_fit = self._fit(X, y, sample_weight)
        return self

    @with_shared_docs
    def decision_function(self, X: Documents) -> np.ndarray:
        """$decision_function"""
        model = self._current_fit.model
        scores = model.scores(X, self.n_jobs)
        return scores[:, 1] - scores[:, 0] if model.is_binary else scores

    @with_shared_docs
    def predict_proba(self, X: Documents) -> np.ndarray:
        """$predict_proba"""
        model = self._current_fit.model
        scores = model.scores(X, self.n_jobs)
        if model.label_form != "single":
            return expit(scores)
        return softmax(scores, axis=1) if len(scores) else scores

    @with_shared_docs
    def predict(self, X: Documents) -> Any:
        """$predict"""
        model = self._current_fit.model
        scores = model.scores(X, self.n_jobs)
        if model.label_form == "single":
            return model.classes[scores.argmax(axis=1)]
        if model.label_form == "indicator":
            return (scores > 0).astype(np.int64)
        return [model.classes[row].tolist() for row in scores > 0]

    @with_shared_docs
    def score(self, X: Documents, y: Any, sample_weight: Any = None) -> float:
        """Compute the accuracy of the predictions.

        Parameters
        ----------
        $X
        $labels
        $sample_weight

        Returns
        -------
        float
            The share of documents whose label, or whole set of labels, is predicted correctly.
        """
        predicted = self.predict(X)
        if self._current_fit.model.label_form != "sets":
            return accuracy_score(y, predicted, sample_weight=sample_weight)
        is_right = [set(a) == set(b) for a, b in zip(predicted, y, strict=True)]
        return float(np.average(is_right, weights=sample_weight))

    @with_shared_docs
    def explain(self, X: Documents, k: int | None = 10, label: Any = None) -> list[Explanation]:
        """$explain"""
        model = self._current_fit.model
        _N_TERMS.check("explain", "k", k)
        classes = model.classes.tolist()
        if label is not None and (np.ndim(label) or label not in classes):
            raise InputError(f"label={label!r:.40} is no class. Choose one of {classes!r:.80}.")
        given = None if label is None else classes.index(label)
        explanations = []
        for row, occurrences in model.features.traced_rows(X, self.n_jobs):
            column = int(model.table.scores(row, n_jobs=1).argmax()) if given is None else given
            rival = 1 - column if model.is_binary else None
            explanations.append(
                explain_score(model.table, row, occurrences, classes[column], column, rival, k)
            )
        return explanations

    def _fit(self, X: Documents, y: Any, sample_weight: Any) -> Fit[_Model, _Record]:
        tokenizer = counting_tokenizer(self, self.init)
        counted, corpus = count_words(X, tokenizer, self.n_jobs)
        labels = read_labels(y, corpus.n_documents)
        targets = weigh_labels(labels, sample_weight, self.class_weight)
        counted, corpus = _only_documents(targets.is_kept, counted, corpus)
        min_count = resolve_min_count(self.min_count, counted)
        words = counted.subset(commonest_words(counted, min_count, self.max_features)).words
        words, vectors = with_pretrained(words, self.init, tokenizer, self.max_features)

        n_classes = len(labels.classes)
        features = self._features(KnownWords(tokenizer, words), counted.n_tokens, n_classes)
        fitted = features.fitted(counted.words, corpus, self.weighting == "idf", self.n_jobs)
        if vectors is not None:
            center_in_place(vectors, fitted.documents)
        examples = Examples.of(fitted, targets, vectors)

        n_components = n_classes if self.n_components == "auto" else int(self.n_components)
        rate = _LEARNING_RATE if self.learning_rate == "auto" else float(self.learning_rate)
        n_epochs = _DOCUMENT_BUDGET.n_epochs(self.epochs, corpus.n_documents)
        random = generator(self.random_state)

        loop = EpochLoop(self, n_epochs, 1, X, y)

        def rehearse(chosen: np.ndarray) -> ScoreTable:
            trainer = Trainer(examples, chosen, n_components)
            loop.rehearse(trainer.epochs(loop, rate, random))
            return trainer.table()

        factor, offsets = calibrate(fitted, targets, rehearse, random)
        trainer = Trainer(examples, np.arange(corpus.n_documents), n_components)

        def as_fit(losses: list[float]) -> Fit[_Model, _Record]:
            table = trainer.table(factor, offsets + targets.offsets)
            model = _Model(fitted.features, table, labels.classes, labels.form)
            return Fit(model, _Record(losses, n_components, rate))

        train_epoch = trainer.epochs(loop, rate, random)
        return as_fit(loop.run(train_epoch, corpus.n_documents, "document", as_fit))

    def _features(self, known: KnownWords, n_tokens: int, n_classes: int) -> Features:
        """Whoever limits the vocabulary wants a small model, so "auto" then adds no n-grams."""
        may_grow = self.max_features is None
        word_ngrams = (2 if may_grow else 1) if self.word_ngrams == "auto" else self.word_ngrams
        lengths = self.char_ngram_range
        if lengths == "auto":
            is_free = may_grow and self.word_ngrams == "auto"
            most = min(_MOST_TOKENS_FOR_CHARACTERS, _MOST_WORK_FOR_CHARACTERS // n_classes)
            lengths = _CHARACTER_NGRAMS if is_free and n_tokens <= most else None
        lengths = lengths and (int(lengths[0]), int(lengths[1]))
        return Features(known, int(word_ngrams), lengths, int(self.n_buckets))


def _only_documents(
    is_kept: np.ndarray, counted: Vocabulary, corpus: Corpus
) -> tuple[Vocabulary, Corpus]:
    """As if the other documents had never been read."""
    if is_kept.all():
        return counted, corpus
    corpus = corpus.selected(is_kept)
    require_tokens(corpus.n_documents, len(corpus.ids))
    counted = Vocabulary(counted.words, corpus.word_counts(), len(corpus.ids))
    return keep_words(counted, corpus, np.flatnonzero(counted.counts))
