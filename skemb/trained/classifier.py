"""fastText's text classifier (Joulin et al. 2016)."""

from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags

from skemb._docs import with_shared_docs
from skemb._estimator.base import FittedAttribute, TextEstimator
from skemb._estimator.fit import Fit, State
from skemb._native.sizes import round_up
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
from skemb._text.documents import Documents
from skemb._text.known_words import KnownWords
from skemb._text.tokenizer import Tokenizer
from skemb._text.unspaced import COUNTS
from skemb._text.vocabulary import commonest_words, count_words, resolve_min_count
from skemb.trained._epochs import EpochBudget, EpochLoop
from skemb.trained._features import Features
from skemb.trained._labels import read_labels
from skemb.trained._linear_bags import LinearBags, train_classifier

_DOCUMENT_BUDGET = EpochBudget(n_to_see=1e5, fewest=5, most=100)
_RATES = {"idf": 0.05, "uniform": 0.5}


class _Model(NamedTuple):
    features: Features
    bags: LinearBags
    classes: np.ndarray
    label_form: str  # as in `Labels`

    def scores(self, X: Documents, n_jobs: int | None) -> np.ndarray:
        return self.bags.scores(self.features.rows(X, n_jobs), n_jobs)

    def state(self) -> State:
        return self._asdict() | {"features": self.features.state(), "bags": self.bags._asdict()}

    @classmethod
    def restore(cls, state: State) -> "_Model":
        features = Features.restore(state["features"])
        bags = LinearBags(**state["bags"])
        return cls(features, bags, state["classes"], state["label_form"])


class _Record(NamedTuple):
    loss_curve: list[float]

    @property
    def n_epochs(self) -> int:
        return len(self.loss_curve)


@with_shared_docs
class FastTextClassifier(ClassifierMixin, TextEstimator[_Model, _Record]):
    """Classify raw text by a linear layer over the pooled vectors of its words and n-grams.

    `y` holds one label of any type for each document. For several labels, pass a 0/1 matrix or
    a list of labels for each document; `predict` answers in the same form.

    Parameters
    ----------
    n_components : int or "auto", default="auto"
        "auto" is the number of classes, rounded up to a multiple of 16, and at most 128.
    word_ngrams : int, default=1
        Also use runs of up to this many words.
    char_ngram_range : (int, int) or None, default=None
        Also use character n-grams of these lengths, which lets unknown words count.
    n_buckets : int, default=2_000_000
        N-grams are hashed into this many buckets. Only those that training meets are stored.
    weighting : {"idf", "uniform"}, default="idf"
        Pool by unit-length TF-IDF weights, or by fastText's plain mean, which learns more slowly.
    learning_rate : float or "auto", default="auto"
        The first rate, which falls linearly. "auto" is 0.05 for "idf" and 0.5 for "uniform".
    epochs : int or "auto", default="auto"
        "auto" makes more passes over fewer documents.
    $all_words
    $text
    n_jobs : int or None, default=None
        Threads for reading text and for prediction. The result does not depend on them.
    $training

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    vocabulary_ : dict of str to int
    loss_curve_ : list of float
    n_epochs_ : int

    Examples
    --------
    >>> model = FastTextClassifier(random_state=0).fit(["a fine film", "a dull film"], ["+", "-"])
    >>> model.predict(["so dull"]).tolist()
    ['-']
    """

    _rules: ClassVar = {
        "n_components": AUTO | RULES["n_components"],
        "word_ngrams": integer(1, 64),
        "char_ngram_range": NONE | NGRAM_RANGE,
        "weighting": one_of(*_RATES),
        "learning_rate": AUTO | POSITIVE,
    }
    _fit_types = _Model, _Record

    classes_ = FittedAttribute[np.ndarray]("model.classes")
    vocabulary_ = FittedAttribute[dict[str, int]]("model.features.known.vocabulary", is_costly=True)
    loss_curve_ = FittedAttribute[list[float]]("record.loss_curve")
    n_epochs_ = FittedAttribute[int]("record.n_epochs")

    def __init__(
        self,
        *,
        n_components: int | Auto = "auto",
        word_ngrams: int = 1,
        char_ngram_range: tuple[int, int] | None = None,
        n_buckets: int = 2_000_000,
        weighting: Literal["idf", "uniform"] = "idf",
        learning_rate: float | Auto = "auto",
        epochs: int | Auto = "auto",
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

    def fit(self, X: Documents, y: Any) -> Self:
        """Learn from documents, which are read once, and their labels."""
        with self._fitting():
            self._last_fit = self._fit(X, y)
        return self

    def decision_function(self, X: Documents) -> np.ndarray:
        """The score of each class; for two classes, that of the second less that of the first."""
        model = self._current_fit.model
        scores = model.scores(X, self.n_jobs)
        is_binary = model.label_form == "single" and len(model.classes) == 2
        return scores[:, 1] - scores[:, 0] if is_binary else scores

    def predict_proba(self, X: Documents) -> np.ndarray:
        """The probability of each of `classes_`. With several labels they need not sum to 1."""
        model = self._current_fit.model
        scores = model.scores(X, self.n_jobs)
        if model.label_form != "single":
            return expit(scores)
        return softmax(scores, axis=1) if len(scores) else scores

    def predict(self, X: Documents) -> Any:
        """The likeliest class, or with several labels all that are more likely than not."""
        model = self._current_fit.model
        scores = model.scores(X, self.n_jobs)
        if model.label_form == "single":
            return model.classes[scores.argmax(axis=1)]
        if model.label_form == "indicator":
            return (scores > 0).astype(np.int64)
        return [model.classes[row].tolist() for row in scores > 0]

    def score(self, X: Documents, y: Any, sample_weight: Any = None) -> float:
        """The share of documents whose label, or whole set of labels, is predicted rightly."""
        predicted = self.predict(X)
        if self._current_fit.model.label_form != "sets":
            return accuracy_score(y, predicted, sample_weight=sample_weight)
        is_right = [set(a) == set(b) for a, b in zip(predicted, y, strict=True)]
        return float(np.average(is_right, weights=sample_weight))

    def _fit(self, X: Documents, y: Any) -> Fit[_Model, _Record]:
        tokenizer = Tokenizer.of(self, COUNTS)
        counted, corpus = count_words(X, tokenizer, self.n_jobs)
        labels = read_labels(y, corpus.n_documents)
        min_count = resolve_min_count(self.min_count, counted)
        words = counted.subset(commonest_words(counted, min_count, self.max_features)).words

        lengths = self.char_ngram_range and (self.char_ngram_range[0], self.char_ngram_range[1])
        known = KnownWords(tokenizer, words)
        uses_idf = self.weighting == "idf"
        features = Features(known, int(self.word_ngrams), lengths, int(self.n_buckets))
        features, documents = features.fitted(counted.words, corpus, uses_idf, self.n_jobs)

        automatic = min(128, round_up(len(labels.classes), 16))
        n_components = automatic if self.n_components == "auto" else int(self.n_components)
        rate = _RATES[self.weighting] if self.learning_rate == "auto" else self.learning_rate
        n_epochs = _DOCUMENT_BUDGET.n_epochs(self.epochs, corpus.n_documents)
        loop = EpochLoop(type(self).__name__, n_epochs, n_jobs=1, verbose=self.verbose)
        random = generator(self.random_state)
        bags, losses = train_classifier(documents, labels, n_components, loop, rate, random)
        return Fit(_Model(features, bags, labels.classes, labels.form), _Record(losses))
