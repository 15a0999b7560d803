"""Paragraph vectors (Le and Mikolov 2014)."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from sklearn.utils import Tags

from skemb._docs import with_shared_docs
from skemb._estimator.base import FittedAttribute
from skemb._estimator.fit import Fit, State
from skemb._native.caching import derived
from skemb._native.jit import read_only
from skemb._native.padding import padded_copy
from skemb._native.random import as_chances
from skemb._native.threads import may_use_threads
from skemb._parameters import (
    Auto,
    Norm,
    Options,
    Seed,
    Split,
    StopWords,
    one_of,
)
from skemb._text.documents import Documents
from skemb._text.training_text import read_text
from skemb.trained._negative_sampling.architectures import (
    Architecture,
    DbowSteps,
    DmSteps,
)
from skemb.trained._negative_sampling.inference import FrozenModel, infer
from skemb.trained._negative_sampling.plan import TOKEN_BUDGET, Plan
from skemb.trained._negative_sampling.sampling import keep_probabilities
from skemb.trained._negative_sampling.trainer import train
from skemb.trained._start import INIT, starting_tokenizer
from skemb.vectors._dense_rows import Finish
from skemb.vectors._lookup import Embedded, EmbeddedText, WordLookup
from skemb.vectors._word_model import WordModel
from skemb.vectors.word_vectors import WordVectors

_ARCHITECTURES = Options[Callable[[int, int], Architecture]](
    "architecture", {"dbow": DbowSteps, "dm": DmSteps}
)
_BUDGET = TOKEN_BUDGET._replace(fewest=10)


@dataclass(frozen=True, eq=False)
class _Inference:
    lookup: WordLookup
    context_vectors: np.ndarray
    architecture: str
    window: int
    negative: int
    subsample: float | None
    n_epochs: int
    learning_rate: float
    seed: int
    norm: str | None

    def rows(self, embedded: Embedded, n_jobs: int | None) -> np.ndarray:
        corpus, width = embedded.corpus, embedded.matrix.shape[1]
        vectors = infer(self._frozen, corpus, width, n_jobs)
        # Subsampling can pass over every word of a short document, in every epoch.
        is_untrained = ~vectors.any(axis=1) & (corpus.lengths > 0)
        if is_untrained.any():
            untrained = corpus.selected(is_untrained)
            vectors[is_untrained] = infer(self._keeping_all, untrained, width, n_jobs)
        return self._finish.apply_in_place(vectors, corpus.offsets)

    @derived
    def _finish(self) -> Finish:
        return Finish.of(self.context_vectors.shape[1], self.norm)

    @derived
    def _frozen(self) -> FrozenModel:
        steps = _ARCHITECTURES[self.architecture](self.window, self.negative)
        matrix = self.lookup.vectors.matrix
        counts = np.asarray(self.lookup.vectors.counts)
        has_windows = isinstance(steps, DmSteps)
        return FrozenModel(
            has_windows,
            padded_copy(matrix if has_windows else matrix[:0]),
            padded_copy(self.context_vectors),
            steps.drawing().sampler(counts, keep_probabilities(counts, self.subsample)),
            self.n_epochs,
            self.learning_rate,
            self.seed,
        )

    @derived
    def _keeping_all(self) -> FrozenModel:
        chances = as_chances(np.ones(len(self.context_vectors)))
        return self._frozen._replace(sampler=self._frozen.sampler._replace(chances=chances))

    def state(self) -> State:
        plain = {field.name: getattr(self, field.name) for field in fields(self)}
        return plain | {"lookup": self.lookup.state()}

    @classmethod
    def restore(cls, state: State) -> "_Inference":
        lookup = WordLookup.restore(state["lookup"])
        contexts = read_only(state["context_vectors"])
        return cls(**{**state, "lookup": lookup, "context_vectors": contexts})


class _Record(NamedTuple):
    min_count: int
    document_vectors: np.ndarray
    loss_curve: list[float]


@with_shared_docs
class Doc2Vec(WordModel[_Inference, _Record]):
    """Give each document the vector that best predicts its words.

    `transform` trains a new vector for each document with all else frozen. That is seeded by the
    model and the document's tokens, so a document always gets the same row. `fit_transform`
    infers too, so that a classifier sees training and test documents alike.

    Parameters
    ----------
    architecture : {"dbow", "dm"}, default="dbow"
        The document's vector predicts each word alone, or in the mean with the word's window.
    norm : {"l2", "l1", None}, default="l2"
        Scale each inferred vector to unit length.
    n_components : int, default=100
    window : int, default=5
        Only "dm" uses it.
    learning_rate : float, default=0.05
    $sampling
    $init
    $vocabulary
    $text
    $lock_free_n_jobs
    $training

    Attributes
    ----------
    document_vectors_ : ndarray of shape (n_documents, n_components)
        The vectors that the training documents had in training.
    word_vectors_ : WordVectors
        "dbow" has no input words, so for it these are the context vectors.
    vocabulary_ : dict of str to int
    word_counts_ : ndarray of shape (n_words,)
    min_count_ : int
    $trained_attributes
    subsample_ : float or None

    Examples
    --------
    >>> texts = ["the cat drinks milk", "the dog drinks water", "a cat chases a dog"]
    >>> model = Doc2Vec(n_components=8, random_state=0).fit(texts)
    >>> model.document_vectors_.shape, model.transform(["a dog drinks"]).shape
    ((3, 8), (1, 8))
    """

    _rules: ClassVar = {"init": INIT, "architecture": one_of(*_ARCHITECTURES)}
    _fit_types = _Inference, _Record

    document_vectors_ = FittedAttribute[np.ndarray]("record.document_vectors")
    context_vectors_ = FittedAttribute[np.ndarray]("model.context_vectors")
    loss_curve_ = FittedAttribute[list[float]]("record.loss_curve")
    n_epochs_ = FittedAttribute[int]("model.n_epochs")
    subsample_ = FittedAttribute[float | None]("model.subsample")

    def __init__(
        self,
        *,
        architecture: Literal["dbow", "dm"] = "dbow",
        norm: Norm = "l2",
        n_components: int = 100,
        window: int = 5,
        learning_rate: float = 0.05,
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
        self.norm = norm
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

    def _fit_words(self, X: Documents) -> tuple[Fit[_Inference, _Record], EmbeddedText]:
        text = read_text(X, starting_tokenizer(self), self)
        plan = Plan.of(self, text, _BUDGET)
        steps = _ARCHITECTURES[self.architecture](self.window, self.negative)
        trained = train(text.corpus, steps, plan)
        trained.document_vectors[text.corpus.lengths == 0] = 0

        lookup = WordLookup(text.tokenizer, trained.word_vectors)
        model = _Inference(
            lookup,
            read_only(trained.context_vectors),
            self.architecture,
            self.window,
            self.negative,
            plan.subsample,
            plan.loop.n_epochs,
            plan.learning_rate,
            int(plan.random.integers(2**62)),
            self.norm,
        )
        record = _Record(text.min_count, trained.document_vectors, trained.loss_curve)
        return Fit(model, record), lookup.embed_training(text, self.n_jobs)
