"""Embeddings from a bidirectional language model (Peters et al. 2018)."""

import math
import os
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Literal

import numpy as np

from skemb._docs import with_shared_docs
from skemb._parameters import (
    NONE,
    Auto,
    InputError,
    Rule,
    Seed,
    Split,
    StopWords,
    integer,
    is_integer,
)
from skemb._text.corpus import Corpus
from skemb._text.documents import Documents
from skemb._text.vocabulary import (
    Vocabulary,
    alphabetical_order,
    alphabetized,
    commonest_words,
    count_words,
    keep_words,
    positions,
    require_tokens,
    resolve_min_count,
)
from skemb.contextual._base import ContextualEmbedder, TokenVectors, require_extra, usable_device
from skemb.contextual._elmo_weights import (
    laptop_options,
    random_weights,
    read_options,
    read_weights,
)
from skemb.trained._epochs import EpochLoop, check_not_diverged

_TOKENS_TO_SEE = 1e6
_PATH = Rule("a path", lambda value: isinstance(value, str | os.PathLike))


@with_shared_docs
class ELMo(ContextualEmbedder):
    """Give each word a vector that depends on its spelling and on the words around it.

    `fit` trains a small language model on the documents, unless `weights` are given. `transform`
    gives the mean over a document's words of the mix of the three layers.

    Parameters
    ----------
    weights : path or None, default=None
        A published HDF5 file. With it, `fit` trains nothing.
    options : path, dict or None, default=None
        The options.json that belongs to `weights`. Alone, it sets the sizes to train.
    n_components : int, default=256
        Even. Without `options`, all sizes follow from it.
    max_length : int, default=512
        A longer document is read in pieces of at most this many words.
    epochs : int or "auto", default="auto"
        "auto" makes 1 to 20 passes, so as to see a million tokens.
    learning_rate : float, default=0.005
        Adam's highest rate.
    min_count : int or "auto", default="auto"
    max_features : int or None, default=50_000
        These two limit the words that training predicts. Every word gets a vector.
    $contextual
    tokenizer, lowercase, strip_accents, stop_words
        As for :class:`SkipGram`, but `lowercase` is off: the characters carry the case.
    n_jobs : int or None, default=None
        Threads for tokenising.
    $training

    Attributes
    ----------
    layer_weights_ : ndarray of shape (3,)
    scale_ : float
    weights_ : dict of str to ndarray
        Named as in the published files.
    options_ : dict
    vocabulary_, loss_curve_, n_epochs_
        Only after training.
    """

    _rules: ClassVar = {
        **ContextualEmbedder._rules,
        "weights": NONE | _PATH,
        "options": NONE | _PATH | Rule("a dict", lambda value: isinstance(value, dict)),
        "n_components": Rule(
            "an even integer from 2 to 8,192",
            lambda n: is_integer(n) and 2 <= n <= 8192 and n % 2 == 0,
        ),
        "max_length": integer(1),
    }

    def __init__(
        self,
        *,
        weights: str | os.PathLike[str] | None = None,
        options: str | os.PathLike[str] | dict[str, Any] | None = None,
        n_components: int = 256,
        max_length: int = 512,
        epochs: int | Auto = "auto",
        learning_rate: float = 0.005,
        min_count: int | Auto = "auto",
        max_features: int | None = 50_000,
        layer_mix: Literal["mean", "learn"] | Sequence[float] = "mean",
        device: str = "cpu",
        tokenizer: Split | None = None,
        lowercase: bool = False,
        strip_accents: bool = False,
        stop_words: StopWords = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.weights = weights
        self.options = options
        self.n_components = n_components
        self.max_length = max_length
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.min_count = min_count
        self.max_features = max_features
        self.layer_mix = layer_mix
        self.device = device
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def embed_tokens(self, X: Documents) -> list[TokenVectors]:
        """For each document: its words, and their vectors as (3 layers, n_words, n_dimensions)."""
        self._require_fit()
        words, corpus = self._read(X)
        vectors = self._embed(words, corpus, pool=False).transpose(1, 0, 2)
        spans = pairwise(corpus.offsets.tolist())
        return [
            TokenVectors([words[i] for i in corpus.ids[a:b]], vectors[:, a:b]) for a, b in spans
        ]

    def perplexity(self, X: Documents) -> float:
        """Of each word, given the words before it and given those after it. Lower is better.

        The words outside `vocabulary_` count as one word.
        """
        self._require_fit()
        from skemb.contextual._elmo_runner import Sentences, perplexity

        if "softmax/W" not in self.weights_:
            raise InputError(
                "The published weights hold no softmax, so only a trained model has a perplexity."
            )
        words, corpus = self._read(X)
        require_tokens(corpus.n_documents, len(corpus.ids))
        return perplexity(
            self._network,
            words,
            self._classes(words),
            Sentences.of(corpus, len(words), self.max_length),
        )

    @cached_property
    def _network(self) -> Any:
        require_extra("ELMo", "torch")
        from skemb.contextual._elmo_network import Network

        return Network(self.options_, self.weights_, usable_device(self.device))

    def _prepare(self, X: Documents, must_encode: bool) -> tuple[int, Any]:
        require_extra("ELMo", "torch", "h5py")
        if self.weights is not None and self.options is None:
            raise InputError(
                "weights need the options file that was published with them: pass options= too."
            )
        self.options_ = (
            laptop_options(int(self.n_components))
            if self.options is None
            else read_options(self.options)
        )
        self.n_dimensions_ = 2 * self.options_["lstm"]["projection_dim"]
        vocabulary, corpus = count_words(X, self._tokenizer(), self.n_jobs)
        vocabulary, corpus = keep_words(vocabulary, corpus, alphabetical_order(vocabulary.words))
        if self.weights is None:
            self._train(vocabulary, corpus)
        else:
            self.weights_ = read_weights(self.weights, self.options_)
        return 3, self._embed(vocabulary.words, corpus, pool=True) if must_encode else None

    def _train(self, vocabulary: Vocabulary, corpus: Corpus) -> None:
        from skemb.contextual._elmo_runner import train

        kept = commonest_words(
            vocabulary, resolve_min_count(self.min_count, vocabulary), self.max_features
        )
        self.vocabulary_ = positions([vocabulary.words[i] for i in kept.tolist()])
        automatic, random = min(20, math.ceil(_TOKENS_TO_SEE / len(corpus.ids))), self._generator()
        self.n_epochs_ = automatic if self.epochs == "auto" else int(self.epochs)
        self.weights_ = random_weights(self.options_, len(kept) + 1, random)
        loop = EpochLoop("ELMo", self.n_epochs_, None, bool(self.verbose))
        classes = self._classes(vocabulary.words)
        self.loss_curve_ = train(
            self._network, vocabulary.words, classes, corpus, loop, self.learning_rate, random
        )
        self.weights_ = {
            name: weight.detach().cpu().numpy() for name, weight in self._network.weights.items()
        }
        del self._network  # which holds gradients
        check_not_diverged(self.learning_rate, *self.weights_.values())

    def _classes(self, words: list[str]) -> np.ndarray:
        return self._tokenizer().look_up(words, self.vocabulary_, unknown=len(self.vocabulary_))

    def _read(self, X: Documents) -> tuple[list[str], Corpus]:
        """In alphabetical order, so that the threads cannot change the batches."""
        words, corpus = self._tokenizer().encode_all(X, self.n_jobs)
        words, new_ids = alphabetized(words)
        return words, corpus.renumbered(new_ids)

    def _embed(self, words: list[str], corpus: Corpus, pool: bool) -> np.ndarray:
        network = self._network
        from skemb.contextual._elmo_runner import Sentences, embed

        return embed(network, words, Sentences.of(corpus, len(words), self.max_length), pool)

    def _encode(self, X: Documents) -> np.ndarray:
        return self._embed(*self._read(X), pool=True)
