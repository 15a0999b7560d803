"""The padded matrices that negative sampling trains."""

from typing import NamedTuple

import numpy as np

from skemb._native.padding import padded_zeros, unpad
from skemb._text.vocabulary import Vocabulary
from skemb.trained._start import Start, fill_random
from skemb.vectors._word_model import learned_vectors
from skemb.vectors.word_vectors import WordVectors


class Size(NamedTuple):
    n_words: int
    n_components: int
    n_documents: int = 0
    n_spare: int = 0  # rows after a matrix's own, for the threads' replicas


class Learned(NamedTuple):
    word_vectors: WordVectors
    context_vectors: np.ndarray
    document_vectors: np.ndarray


class Weights:
    """`inputs`, `contexts` and `documents` are views without the padding and the spare rows."""

    def __init__(
        self, size: Size, *, n_inputs: int, replicates_inputs: bool, has_documents: bool
    ) -> None:
        n_words, width, n_documents, n_spare = size
        self.replicates_inputs, self.has_documents = replicates_inputs, has_documents
        self.padded_inputs = padded_zeros(n_inputs + (n_spare if replicates_inputs else 0), width)
        self.padded_contexts = padded_zeros(n_words + n_spare, width)
        self.padded_documents = padded_zeros(n_documents if has_documents else 0, width)
        self.inputs = self.padded_inputs[:n_inputs, :width]
        self.contexts = self.padded_contexts[:n_words, :width]
        self.documents = self.padded_documents[:, :width]

    def start(self, start: Start, random: np.random.Generator) -> None:
        fill_random(self.documents, random)
        fill_random(self.inputs, random)
        self._start_words(start)
        if start.contexts is not None:
            self.contexts[start.rows] = start.contexts

    def finish(self, vocabulary: Vocabulary) -> Learned:
        """In the memory of the padded matrices, which this spoils."""
        width = self.contexts.shape[1]
        inputs = unpad(self.padded_inputs[: len(self.inputs)], width)
        contexts = unpad(self.padded_contexts[: len(self.contexts)], width)
        vectors = self._word_vectors(vocabulary, inputs, contexts)
        return Learned(vectors, contexts, unpad(self.padded_documents, width))

    def _start_words(self, start: Start) -> None:
        self.inputs[start.rows] = start.vectors

    def _word_vectors(
        self, vocabulary: Vocabulary, inputs: np.ndarray, contexts: np.ndarray
    ) -> WordVectors:
        return learned_vectors(vocabulary, inputs)


class WeightsWithoutInputs(Weights):
    """Only documents predict, so the words' vectors are their context vectors."""

    def __init__(self, size: Size) -> None:
        super().__init__(size, n_inputs=0, replicates_inputs=False, has_documents=True)

    def _start_words(self, start: Start) -> None:
        self.contexts[start.rows] = start.vectors

    def _word_vectors(
        self, vocabulary: Vocabulary, inputs: np.ndarray, contexts: np.ndarray
    ) -> WordVectors:
        return learned_vectors(vocabulary, contexts)
