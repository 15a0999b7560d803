"""fastText's text classifier (Joulin et al. 2016)."""

import math
from functools import cached_property
from itertools import repeat
from typing import Any, ClassVar, Literal, Self

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags

from skemb._docs import with_shared_docs
from skemb._estimator.base import WordLookup
from skemb._native.jit import kernel
from skemb._native.padding import padded_zeros, unpad
from skemb._native.random import below, random_bits
from skemb._native.rows import Rows, count_values, map_rows, normalized
from skemb._parameters import (
    AUTO,
    NGRAM_RANGE,
    NONE,
    POSITIVE,
    RULES,
    Auto,
    InputError,
    Seed,
    Split,
    StopWords,
    integer,
    one_of,
)
from skemb._text.corpus import Corpus
from skemb._text.documents import Documents
from skemb._text.term_weights import (
    count_all_terms,
    count_terms,
    inverse_document_frequencies,
    weigh,
)
from skemb._text.vocabulary import commonest_words, count_words, resolve_min_count
from skemb.trained._epochs import EpochLoop
from skemb.trained._labels import read_labels
from skemb.trained._linear_bags import train_classifier
from skemb.trained._negative_sampling.trainer import fill_random
from skemb.vectors._dense_rows import NO_VECTOR, multiply_all
from skemb.vectors._subwords import ngram_buckets, with_own_rows, word_hashes

_DOCUMENTS_TO_SEE = 1e5
_RATES = {"idf": 0.05, "uniform": 0.5}


@with_shared_docs
class FastTextClassifier(ClassifierMixin, WordLookup):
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
        "weighting": one_of("idf", "uniform"),
        "learning_rate": AUTO | POSITIVE,
    }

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
            vocabulary, corpus = count_words(X, self._tokenizer(), self.n_jobs)
            self.classes_, labels, self.label_form_ = read_labels(y)
            if labels.n_rows != corpus.n_documents:
                raise InputError(
                    f"X has {corpus.n_documents:,} documents, but y has {labels.n_rows:,} rows."
                )
            if (len(self.classes_) < 2 and self.label_form_ == "single") or not len(self.classes_):
                raise InputError(
                    f"y holds only {len(self.classes_)} class. A classifier needs at least 2."
                )
            min_count = resolve_min_count(self.min_count, vocabulary)
            kept = commonest_words(vocabulary, min_count, self.max_features).tolist()
            self.words_ = [vocabulary.words[i] for i in kept]
            self._train(self._fit_features(vocabulary.words, corpus), labels)
        return self

    def decision_function(self, X: Documents) -> np.ndarray:
        """The score of each class; for two classes, that of the second less that of the first."""
        scores = self._scores(X)
        return (
            scores[:, 1] - scores[:, 0]
            if self.label_form_ == "single" and scores.shape[1] == 2
            else scores
        )

    def predict_proba(self, X: Documents) -> np.ndarray:
        """The probability of each of `classes_`. With several labels they need not sum to 1."""
        scores = self._scores(X)
        if self.label_form_ != "single":
            return expit(scores)
        return softmax(scores, axis=1) if len(scores) else scores

    def predict(self, X: Documents) -> Any:
        """The likeliest class, or with several labels all that are more likely than not."""
        scores = self._scores(X)
        if self.label_form_ == "single":
            return self.classes_[scores.argmax(axis=1)]
        if self.label_form_ == "indicator":
            return (scores > 0).astype(np.int64)
        return [self.classes_[row].tolist() for row in scores > 0]

    def score(self, X: Documents, y: Any, sample_weight: Any = None) -> float:
        """The share of documents whose label, or whole set of labels, is predicted rightly."""
        predicted = self.predict(X)
        if self.label_form_ != "sets":
            return accuracy_score(y, predicted, sample_weight=sample_weight)
        is_right = [set(a) == set(b) for a, b in zip(predicted, y, strict=True)]
        return float(np.average(is_right, weights=sample_weight))

    def _train(self, documents: Rows, labels: Rows) -> None:
        n_classes, random = len(self.classes_), self._generator()
        width = (
            min(128, -(-n_classes // 16) * 16)
            if self.n_components == "auto"
            else int(self.n_components)
        )
        automatic = min(100, max(5, math.ceil(_DOCUMENTS_TO_SEE / documents.n_rows)))
        self.n_epochs_ = automatic if self.epochs == "auto" else int(self.epochs)
        rate = _RATES[self.weighting] if self.learning_rate == "auto" else self.learning_rate
        # Features start at zero, so that a rare one adds no noise. The classes break the symmetry.
        embeddings, classes = padded_zeros(self._n_features, width), padded_zeros(n_classes, width)
        fill_random(classes[:, :width], random)
        loop = EpochLoop(type(self).__name__, self.n_epochs_, None, bool(self.verbose))
        is_multilabel = self.label_form_ != "single"
        self.loss_curve_ = train_classifier(
            documents, labels, embeddings, classes, is_multilabel, loop, rate, random
        )
        # The model is linear, so with few classes their scores are the smaller thing to store.
        is_folded = n_classes <= width
        self.embeddings_ = embeddings @ classes.T if is_folded else unpad(embeddings, width)
        self.class_vectors_ = None if is_folded else unpad(classes, width)

    def _scores(self, X: Documents) -> np.ndarray:
        self._require_fit()
        if len(self.buckets_):
            counts = self._counts(*self._tokenizer().encode_all(X, self.n_jobs), self._feature_rows)
        else:
            counts = count_all_terms(
                self._lexicon.encode(X, self.n_jobs), len(self.words_), self.n_jobs
            )
        pooled = multiply_all(self._weigh(counts), self.embeddings_, self.n_jobs)
        return pooled if self.class_vectors_ is None else pooled @ self.class_vectors_.T

    @property
    def _n_features(self) -> int:
        return len(self.words_) + len(self.buckets_)

    @property
    def _n_slots(self) -> int:
        """Words, and then buckets, and last one for unknown words."""
        is_hashed = self.word_ngrams > 1 or self.char_ngram_range is not None
        return len(self.words_) + self.n_buckets * is_hashed + 1

    @cached_property
    def _feature_rows(self) -> np.ndarray:
        rows, n_words = np.full(self._n_slots, -1, np.int32), len(self.words_)
        rows[:n_words] = np.arange(n_words)
        rows[n_words + self.buckets_] = np.arange(n_words, self._n_features)
        return rows

    def _fit_features(self, words: list[str], corpus: Corpus) -> Rows:
        slots = np.append(np.arange(self._n_slots - 1, dtype=np.int32), np.int32(-1))
        counts, frequencies = self._counts(words, corpus, slots), np.zeros(self._n_slots, np.int64)
        count_values(counts.columns, frequencies)
        self.buckets_ = np.flatnonzero(frequencies[len(self.words_) :]).astype(np.int32)
        self.idf_ = NO_VECTOR
        if self.weighting == "idf":
            idf = inverse_document_frequencies(
                frequencies[frequencies > 0], corpus.n_documents, "smooth"
            )
            self.idf_ = idf.astype(np.float32)
        return self._weigh(counts.renumbered(self._feature_rows))

    def _counts(self, words: list[str], corpus: Corpus, slot_rows: np.ndarray) -> Rows:
        n_words, unknown = len(self.words_), len(slot_rows) - 1
        own = np.fromiter(map(self.vocabulary_.get, words, repeat(unknown)), np.int32, len(words))
        features = Corpus(own, np.arange(len(words) + 1))
        if self.char_ngram_range is not None:
            ngrams = ngram_buckets(words, *self.char_ngram_range, self.n_buckets)
            features = with_own_rows(ngrams._replace(ids=ngrams.ids + n_words), own)
        hashes = word_hashes(words if self.word_ngrams > 1 else [])

        def count(part: Corpus) -> Rows:
            slots = part.expanded(features)
            if self.word_ngrams > 1:
                slots = Corpus(
                    *_with_word_ngrams(
                        slots, part, hashes, self.word_ngrams, n_words, self.n_buckets
                    )
                )
            return count_terms(slots.renumbered(slot_rows), len(slot_rows))

        parts = corpus.parts(1 << 16, 1 << 10)
        return map_rows(count, parts, self.n_jobs, self.word_ngrams * len(corpus.ids))

    def _weigh(self, counts: Rows) -> Rows:
        if self.weighting == "uniform":
            return weigh(counts, "raw", NO_VECTOR, per_token=True)
        return normalized(weigh(counts, "log", self.idf_), "l2")


@kernel
def _with_word_ngrams(
    slots: Corpus, words: Corpus, hashes: np.ndarray, longest: int, first_slot: int, n_buckets: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each document's slots, followed by those of its runs of 2 to `longest` words."""
    out = np.empty(len(slots.ids) + len(words.ids) * (longest - 1), np.int32)
    offsets = np.empty(len(slots.offsets), np.int64)
    offsets[0] = size = 0
    for document in range(len(offsets) - 1):
        for position in range(slots.offsets[document], slots.offsets[document + 1]):
            out[size] = slots.ids[position]
            size += 1
        stop = words.offsets[document + 1]
        for first in range(words.offsets[document], stop):
            state = np.uint64(hashes[words.ids[first]])
            for following in range(first + 1, min(first + longest, stop)):
                state = random_bits(state, hashes[words.ids[following]])
                out[size] = first_slot + below(state, n_buckets)
                size += 1
        offsets[document + 1] = size
    return out[:size], offsets
