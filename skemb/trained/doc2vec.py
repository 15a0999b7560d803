"""Paragraph vectors (Le and Mikolov 2014)."""

from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from skemb._docs import with_shared_docs
from skemb._native.padding import padded_copy
from skemb._parameters import Auto, Norm, Seed, Split, StopWords, one_of
from skemb._text.corpus import Corpus
from skemb._text.vocabulary import Vocabulary
from skemb.trained._negative_sampling.inference import FrozenModel, infer
from skemb.trained._negative_sampling.sampling import keep_probabilities
from skemb.trained._negative_sampling.trainer import fill_random
from skemb.trained.model import NegativeSamplingModel
from skemb.vectors._dense_rows import Finish
from skemb.vectors._pooling import Embedded
from skemb.vectors._word_model import learned_vectors
from skemb.vectors.word_vectors import WordVectors


@with_shared_docs
class Doc2Vec(NegativeSamplingModel):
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
    $trained_attributes
    subsample_ : float or None

    Examples
    --------
    >>> texts = ["the cat drinks milk", "the dog drinks water", "a cat chases a dog"]
    >>> model = Doc2Vec(n_components=8, random_state=0).fit(texts)
    >>> model.document_vectors_.shape, model.transform(["a dog drinks"]).shape
    ((3, 8), (1, 8))
    """

    _rules: ClassVar = {**NegativeSamplingModel._rules, "architecture": one_of("dbow", "dm")}
    _epoch_range = 10, 100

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
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _architecture(self) -> str:
        return self.architecture

    def _embed_words(self, vocabulary: Vocabulary, corpus: Corpus) -> WordVectors:
        random, is_dbow = self._generator(), self.architecture == "dbow"
        loop = self._epoch_loop(self._automatic_epochs(len(corpus.ids)))
        trainer = self._trainer(loop, vocabulary, corpus, n_documents=corpus.n_documents)
        fill_random(trainer.documents, random)
        fill_random(trainer.inputs, random)
        rows, vectors = self._given_vectors(vocabulary.words)
        (trainer.contexts if is_dbow else trainer.inputs)[rows] = vectors
        inputs, self.document_vectors_ = self._run(trainer, vocabulary, corpus, random)
        self.document_vectors_[corpus.lengths == 0] = 0
        self.inference_seed_ = int(random.integers(2**62))
        return learned_vectors(vocabulary, self.context_vectors_ if is_dbow else inputs)

    def _fit_pooling(self, embedded: Embedded, n_tokens: int) -> None:
        """Nothing is pooled."""

    @cached_property
    def _frozen(self) -> FrozenModel:
        probabilities = keep_probabilities(self.word_counts_, self.subsample_)
        inputs = self.word_vectors_.matrix[: 0 if self.architecture == "dbow" else None]
        return FrozenModel(
            padded_copy(inputs),
            padded_copy(self.context_vectors_),
            self._settings().sampler(self.word_counts_, probabilities),
            self.n_epochs_,
            float(self.learning_rate),
            self.inference_seed_,
        )

    def _transform(self, encoded: Embedded) -> np.ndarray:
        vectors = infer(self._frozen, encoded.corpus, encoded.matrix.shape[1], self.n_jobs)
        Finish.of(self.norm).apply(vectors, encoded.corpus.offsets)
        return vectors
