"""Paragraph vectors (Le and Mikolov 2014)."""

import copy
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from sklearn.callback import CallbackSupportMixin
from sklearn.utils.metaestimators import available_if

from skemb._docs import with_shared_docs
from skemb._estimator.base import FittedAttribute
from skemb._estimator.fit import Fit
from skemb._native.jit import read_only
from skemb._parameters import (
    Auto,
    LossName,
    Norm,
    Seed,
    Split,
    StopWords,
    one_of,
)
from skemb._text.documents import Documents
from skemb._text.training_text import read_text
from skemb.exceptions import InputError
from skemb.trained._checkpoint import CheckpointPath
from skemb.trained._epochs import EpochBudget
from skemb.trained._start import starting_tokenizer
from skemb.trained._word2vec.architectures import (
    DbowSteps,
)
from skemb.trained._word2vec.document_model import ARCHITECTURES, DocumentModel
from skemb.trained._word2vec.likelihood import gives_probabilities
from skemb.trained._word2vec.plan import TRAINING_RULES, Automatic, Plan
from skemb.trained._word2vec.trainer import Trained, train
from skemb.vectors._dense_rows import multiply_all
from skemb.vectors._lookup import EmbeddedText, WordLookup
from skemb.vectors._word_model import WordModel, learned_vectors
from skemb.vectors.word_vectors import WordVectors

_AUTOMATIC = Automatic(EpochBudget(n_to_see=5e6, fewest=10, most=100))


class _Record(NamedTuple):
    min_count: int
    document_vectors: np.ndarray
    loss_curve: list[float]


@with_shared_docs
class Doc2Vec(CallbackSupportMixin, WordModel[DocumentModel, _Record]):
    """Give each document the vector that best predicts its words.

    `transform` trains a new vector for each document while the rest of the model stays fixed. Its
    seed comes from the model and the document's tokens, so a document always gets the same row.
    `fit_transform` does the same, so that training and test documents get comparable rows.

    Parameters
    ----------
    architecture : {"dbow", "dm"}, default="dbow"
        With "dbow" the document's vector alone predicts each word. With "dm" it is first averaged
        with the vectors of the surrounding words.
    $norm
    $n_components
    window : int, default=5
        The largest distance between a word and the words that help to predict it, with "dm".
    learning_rate : float, default=0.05
        The initial step size, which falls linearly to almost zero.
    $losses
    $negative_power
    $sampling
    $init
    $vocabulary
    $text
    $in_step_n_jobs
    $training
    $checkpoint

    Attributes
    ----------
    document_vectors_ : ndarray of shape (n_documents, n_components)
        The vectors that the documents reached during training. They differ from the rows of
        `transform`, and `norm` is not applied to them.
    word_vectors_ : WordVectors
        The vector of each word. "dbow" trains no input vectors, so it gives the context vectors,
        or with ``loss="hierarchical"`` their signed sum along each word's path through the tree.
    $vocabulary_attributes
    $trained_attributes

    See Also
    --------
    TextEmbedder : Dense document vectors that need no training in `transform`.
    CBOW : The model that "dm" extends with a document vector.

    References
    ----------
    Le and Mikolov (2014). "Distributed Representations of Sentences and Documents". ICML.

    Examples
    --------
    >>> texts = ["the cat drinks milk", "the dog drinks water", "a cat chases a dog"]
    >>> model = Doc2Vec(n_components=8, random_state=0).fit(texts)
    >>> model.document_vectors_.shape, model.transform(["a dog drinks"]).shape
    ((3, 8), (1, 8))
    """

    _rules: ClassVar = TRAINING_RULES | {"architecture": one_of(*ARCHITECTURES)}
    _fit_types = DocumentModel, _Record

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
        loss: LossName = "negative",
        negative: int = 5,
        negative_power: float = 0.75,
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
        checkpoint: CheckpointPath = None,
    ) -> None:
        self.architecture = architecture
        self.norm = norm
        self.n_components = n_components
        self.window = window
        self.learning_rate = learning_rate
        self.loss = loss
        self.negative = negative
        self.negative_power = negative_power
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
        self.checkpoint = checkpoint

    @available_if(gives_probabilities)
    @with_shared_docs
    def score_samples(self, X: Documents) -> np.ndarray:
        """$score_samples"""
        return self._current_fit.model.log_likelihoods(X, self.n_jobs)

    def _fit_words(self, X: Documents, y: Any) -> tuple[Fit[DocumentModel, _Record], EmbeddedText]:
        steps = ARCHITECTURES[self.architecture](self.window)
        has_no_word_rows = isinstance(steps, DbowSteps) and self.loss == "hierarchical"
        if has_no_word_rows and self.init is not None:
            raise InputError(
                'With architecture="dbow" and loss="hierarchical", no word has a vector to start '
                'from init. Use architecture="dm" or another loss.'
            )
        text = read_text(X, starting_tokenizer(self), self)
        plan = Plan.of(self, (X, y), text, steps, _AUTOMATIC).resumable(text)

        def as_fit(trained: Trained) -> Fit[DocumentModel, _Record]:
            (words, contexts, documents), losses = trained
            documents[text.corpus.lengths == 0] = 0
            if has_no_word_rows and plan.tree is not None:
                sums = multiply_all(plan.tree.branches(), contexts, self.n_jobs)
                words = learned_vectors(text.vocabulary, sums)
            model = DocumentModel(
                WordLookup(text.tokenizer, words),
                read_only(contexts),
                self.architecture,
                self.window,
                self.negative,
                plan.subsample,
                len(losses),
                plan.recipe.learning_rate,
                int(copy.deepcopy(plan.random).integers(2**62)),  # training may go on
                self.norm,
                self.loss,
                float(self.negative_power),
                plan.tree and plan.tree[:],
            )
            return Fit(model, _Record(text.min_count, documents, losses))

        fit = as_fit(train(text.corpus, plan, as_fit))
        return fit, fit.model.lookup.embed_training(text, self.n_jobs)
