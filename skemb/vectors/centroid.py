"""Documents as centroids of any word vectors."""

import copy
import warnings
from dataclasses import replace
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator

from skemb._docs import with_shared_docs
from skemb._estimator.base import FittedAttribute, TextEstimator, fit_of, last_fit
from skemb._estimator.fit import Fit
from skemb._estimator.inner import unfrozen
from skemb._estimator.transformer import TextTransformer, TrainingRows, numbered_names
from skemb._parameters import AUTO, BOOLEAN, Auto, Norm, Rule, Split, StopWords, TermFrequency
from skemb._text.documents import Documents, iterate_documents
from skemb._text.item_ids import as_given
from skemb._text.tokenizer import Tokenizer
from skemb._text.unspaced import WINDOWS
from skemb._text.vocabulary import count_words
from skemb.exceptions import InputError
from skemb.vectors._lookup import EmbeddedText, WordLookup
from skemb.vectors._pooling import Pooler, Pooling
from skemb.vectors._pooling_fit import fit_pooler
from skemb.vectors._word_model import WordModel, fit_keeping_documents
from skemb.vectors.word_vectors import WordVectors


class _Record(NamedTuple):
    word_model: Any
    coverage: float


def _embeds_words(model: Any) -> bool:
    return isinstance(model, TextEstimator) and hasattr(type(model), "word_vectors_")


@with_shared_docs
class CentroidDocEmbedder(TextTransformer[Pooler, _Record]):
    """Represent each document by the mean of its words' vectors.

    Words without a vector are skipped, and a document with no known word gives a row of zeros. By
    default the rows are neither centred nor scaled. The parameters from `tokenizer` to `stemmer`
    apply only to bare `WordVectors`; an estimator tokenises the text by its own parameters.

    Parameters
    ----------
    word_model : word model, FrozenEstimator or WordVectors
        The source of the vectors. An estimator such as ``SkipGram()`` is cloned and fitted on the
        documents. To use a fitted one as it is, wrap it in ``FrozenEstimator`` or pass its
        `word_vectors_`. The words of bare vectors are normalised in the same way as the text, and
        the longest match wins, such as "e-mail" over "e".
    tf : {"raw", "log", "binary"}, default="raw"
        The weight of a word that occurs n times in a document: n for "raw", 1 + ln(n) for "log",
        and 1 for "binary".
    weighting : {"uniform", "idf", "sif"}, default="uniform"
        "uniform" treats all words alike. "idf" weighs a word by its smoothed inverse document
        frequency. "sif" weighs it by 0.001 / (0.001 + its share of the tokens), and then removes
        the direction that the training documents have most in common.
    center : bool, default=False
        Whether to subtract the mean training document. This and "sif" need dense vectors.
    norm : {"l2", "l1", None}, default=None
        How each output row is scaled: "l2" gives it unit length, "l1" makes its absolute values
        sum to 1, and None leaves it as it is.
    $tokenizer
    lowercase : bool or "auto", default="auto"
        Whether to ignore case. "auto" looks a word up as it is written, then in lower case, and
        then in any case.
    $normalizing
    n_jobs : int or None, default=None
        The number of threads that tokenise and average; -1 uses every core. The result does not
        depend on it. A word model that is fitted here uses its own `n_jobs`.

    Attributes
    ----------
    word_model_ : estimator or WordVectors
        The fitted clone, or the frozen model or the vectors that were given.
    word_vectors_ : WordVectors
        The vectors that are averaged.
    vocabulary_ : dict of str to int
        Maps each word to its row in `word_vectors_`.
    coverage_ : float
        The share of the training tokens that have a vector, not counting stop words.
    word_weights_ : ndarray of shape (n_weights,)
        The "idf" or "sif" weight of each row of `word_vectors_`; empty for "uniform". Vectors with
        subwords have one for each training word instead, and a last one for all unseen words.
    common_direction_ : ndarray of shape (n_components,) or (0,)
        The unit vector that "sif" removes. It is empty for the other weightings.
    $mean

    See Also
    --------
    WordVectors : Loads pretrained vectors from a file.
    TextEmbedder : Learns word vectors that are meant for documents.

    References
    ----------
    Arora, Liang and Ma (2017). "A Simple but Tough-to-Beat Baseline for Sentence Embeddings". ICLR.

    Examples
    --------
    >>> vectors = WordVectors(["red", "fox"], [[1, 0], [0, 3]])
    >>> CentroidDocEmbedder(vectors).fit_transform(["Red fox", "a fox", "unknown"])
    array([[0.5, 1.5],
           [0. , 3. ],
           [0. , 0. ]], dtype=float32)
    """

    _rules: ClassVar = {
        "lowercase": AUTO | BOOLEAN,
        "word_model": Rule(
            "a skemb word model such as SkipGram(), a FrozenEstimator of one, or WordVectors",
            lambda model: isinstance(model, WordVectors) or _embeds_words(unfrozen(model)),
        ),
    }
    _fit_types = Pooler, _Record

    word_model_ = FittedAttribute[Any]("record.word_model")
    word_vectors_ = FittedAttribute[WordVectors]("model.lookup.vectors")
    vocabulary_ = FittedAttribute[dict[str, int]]("model.lookup.vocabulary", is_costly=True)
    coverage_ = FittedAttribute[float]("record.coverage")
    word_weights_ = FittedAttribute[np.ndarray]("model.word_weights")
    common_direction_ = FittedAttribute[np.ndarray]("model.direction")
    mean_ = FittedAttribute[np.ndarray]("model.mean")

    def __init__(
        self,
        word_model: BaseEstimator | FrozenEstimator | WordVectors,
        *,
        tf: TermFrequency = "raw",
        weighting: Literal["uniform", "idf", "sif"] = "uniform",
        center: bool = False,
        norm: Norm = None,
        tokenizer: Split | None = None,
        lowercase: bool | Auto = "auto",
        strip_accents: bool = False,
        stop_words: StopWords = None,
        stemmer: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.word_model = word_model
        self.tf = tf
        self.weighting = weighting
        self.center = center
        self.norm = norm
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.stemmer = stemmer
        self.n_jobs = n_jobs

    def _fit(self, X: Documents, y: Any) -> tuple[Fit[Pooler, _Record], TrainingRows]:
        self._warn_of_surprises()
        n_jobs = self.n_jobs or getattr(unfrozen(self.word_model), "n_jobs", None)
        if isinstance(self.word_model, TextEstimator):
            word_model = clone(self.word_model)
            lookup, documents = _train(word_model, X, n_jobs)
        else:
            word_model = unfrozen(self.word_model)
            if isinstance(word_model, WordVectors):
                lookup = WordLookup(Tokenizer.of(self, WINDOWS), word_model, is_pretrained=True)
            else:
                lookup = _lookup(word_model)
            documents = _embed(lookup, X, n_jobs)
        pooling = Pooling(self.tf, self.weighting, self.center, self.norm)
        pooler = fit_pooler(lookup, documents, pooling, self.n_jobs).pooler
        embedded = documents.local()
        record = _Record(word_model, coverage=len(embedded.corpus.ids) / documents.n_tokens)
        return Fit(pooler, record), lambda: pooler.rows(embedded, self.n_jobs)

    def _transform(self, X: Documents) -> Any:
        pooler = self._current_fit.model
        return pooler.rows(pooler.lookup.encode(X, self.n_jobs), self.n_jobs)

    def _feature_names(self) -> list[str]:
        return numbered_names(self, self.word_vectors_.matrix.shape[1])

    def _warn_of_surprises(self) -> None:
        if isinstance(self.word_model, WordVectors):
            return
        name = type(unfrozen(self.word_model)).__name__
        if Tokenizer.of(self, WINDOWS).options != Tokenizer(lowercase="auto").options:
            warnings.warn(
                "CentroidDocEmbedder's text options apply to bare WordVectors only, and are "
                f"ignored. Set them on the {name}.",
                stacklevel=4,
            )
        if isinstance(self.word_model, TextEstimator) and last_fit(self.word_model) is not None:
            warnings.warn(
                f"The {name} is already fitted, but a clone of it is trained from the start. To "
                "use it as it is, wrap it in sklearn.frozen.FrozenEstimator or pass its "
                "word_vectors_.",
                stacklevel=4,
            )


def _train(word_model: Any, X: Documents, n_jobs: int | None) -> tuple[WordLookup, EmbeddedText]:
    """The documents are read once, unless the model's `fit` is not the one of all word models."""
    if isinstance(word_model, WordModel) and type(word_model).fit is WordModel.fit:
        embedded = fit_keeping_documents(word_model, iterate_documents(X))
        return _lookup(word_model), embedded
    documents = list(iterate_documents(X))
    word_model.fit(documents)
    lookup = _lookup(word_model)
    return lookup, _embed(lookup, documents, n_jobs)


def _lookup(word_model: Any) -> WordLookup:
    """Of the model's present fit, which a later one leaves as it is."""
    word_model = copy.copy(word_model)  # another thread may be training it
    return replace(fit_of(word_model).model.lookup, vectors=word_model.word_vectors_)


def _embed(lookup: WordLookup, X: Documents, n_jobs: int | None) -> EmbeddedText:
    counted, corpus = count_words(X, lookup.reader.tokenizer, n_jobs)
    embedded = lookup.embed(counted.words, corpus, n_jobs)
    if not len(embedded.corpus.ids):
        raise InputError(
            f"Coverage is 0: no word of the documents, such as {as_given(min(counted.words))!r}, "
            f"is among the vectors' words, such as {lookup.vectors.words[0]!r}. Check the "
            "language, the tokenizer and lowercase."
        )
    return EmbeddedText(*embedded, counted.n_tokens)
