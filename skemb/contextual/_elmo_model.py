"""A fitted ELMo: its weights as plain arrays, and the network that is built from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from skemb._estimator.fit import State
from skemb._native.caching import derived
from skemb._text.alphabet import alphabetized
from skemb._text.corpus import Corpus
from skemb._text.documents import Documents
from skemb._text.item_ids import Word, all_as_given, keys_as_given
from skemb._text.tokenizer import Tokenizer
from skemb._text.vocabulary import ids_of, require_tokens
from skemb.contextual._elmo_weights import Options, Weights
from skemb.contextual._layer_mix import LayerMix
from skemb.contextual._torch import require_extra, usable_device
from skemb.exceptions import InputError
from skemb.results import TokenVectors

N_LAYERS = 3


def new_network(options: Options, weights: Weights, device: str) -> Any:
    require_extra("ELMo", "torch")
    from skemb.contextual._elmo_network import Network

    return Network(options, weights, usable_device(device))


@dataclass(frozen=True, eq=False)
class ElmoModel:
    tokenizer: Tokenizer
    options: Options
    weights: Weights
    vocabulary: dict[str, int] | None  # the words that it predicts; published weights have none
    max_length: int
    mix: LayerMix
    _networks: dict[str, Any] = field(default_factory=dict)  # by device

    @property
    def n_dimensions(self) -> int:
        return 2 * self.options["lstm"]["projection_dim"]

    @derived
    def given_vocabulary(self) -> dict[Word, int] | None:
        return None if self.vocabulary is None else keys_as_given(self.vocabulary)

    def network(self, device: str) -> Any:
        if device not in self._networks:
            self._networks[device] = new_network(self.options, self.weights, device)
        return self._networks[device]

    def read(self, X: Documents, n_jobs: int | None) -> tuple[list[str], Corpus]:
        """In alphabetical order, so that the threads cannot change the batches."""
        words, corpus = self.tokenizer.encode_all(X, n_jobs)
        words, new_ids = alphabetized(words)
        return words, corpus.renumber_in_place(new_ids, len(words))

    def pooled(self, words: list[str], corpus: Corpus, device: str) -> np.ndarray:
        return self._embed(words, corpus, device, pool=True)

    def token_vectors(self, words: list[str], corpus: Corpus, device: str) -> list[TokenVectors]:
        vectors = self._embed(words, corpus, device, pool=False).transpose(1, 0, 2)
        spans = pairwise(corpus.offsets.tolist())
        given: Sequence[Any] = all_as_given(words)
        return [
            TokenVectors([given[i] for i in corpus.ids[a:b]], vectors[:, a:b]) for a, b in spans
        ]

    def perplexity(self, words: list[str], corpus: Corpus, device: str) -> float:
        if self.vocabulary is None:
            raise InputError(
                "The published weights hold no softmax, so only a trained model has a perplexity."
            )
        require_tokens(corpus.n_documents, len(corpus.ids))
        network = self.network(device)
        from skemb.contextual._elmo_runner import Sentences, perplexity

        classes = ids_of(words, self.vocabulary, unknown=len(self.vocabulary))
        return perplexity(network, words, classes, Sentences.of(corpus, self.max_length))

    def _embed(self, words: list[str], corpus: Corpus, device: str, pool: bool) -> np.ndarray:
        network = self.network(device)
        from skemb.contextual._elmo_runner import Sentences, embed

        return embed(network, words, Sentences.of(corpus, self.max_length), pool)

    def state(self) -> State:
        return {
            "tokenizer": self.tokenizer.state(),
            "options": self.options,
            "weights": self.weights,
            "vocabulary": self.vocabulary,
            "max_length": self.max_length,
            "mix": self.mix._asdict(),
        }

    @classmethod
    def restore(cls, state: State) -> ElmoModel:
        tokenizer = Tokenizer(**state["tokenizer"])
        mix = LayerMix(**state["mix"])
        return cls(**{**state, "tokenizer": tokenizer, "mix": mix})
