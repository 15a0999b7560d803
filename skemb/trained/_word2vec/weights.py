"""The padded matrices that the word2vec family trains."""

from typing import NamedTuple

import numpy as np

from skemb._native.padding import padded_zeros, unpad
from skemb._text.vocabulary import Vocabulary
from skemb.trained._start import Start, fill_random
from skemb.trained._word2vec.sampling import NEGATIVE_SPACING
from skemb.vectors._word_model import learned_vectors
from skemb.vectors.word_vectors import WordVectors


class Use(NamedTuple):
    """The rows of a matrix that a job touches, in any order and with repeats."""

    rows: np.ndarray  # int32; the job reads this very array, so that it can be led to copies
    steps: np.ndarray  # float32: for the first entries, the sum of the rates that move the row


class Size(NamedTuple):
    n_words: int
    n_contexts: int
    n_components: int
    n_documents: int = 0
    n_copies: int = 0  # of the rows that one job touches, for which each matrix has spare rows
    job_tokens: int = 0
    n_targets: int = 0  # of one token


class Matrix:
    """Rows that fill cache lines. After them come `room` spare rows for each job of a round."""

    def __init__(self, n_rows: int, size: Size, most_touched: int) -> None:
        self.room = min(n_rows, most_touched)
        self.padded = padded_zeros(n_rows + size.n_copies * self.room, size.n_components)
        self.own = self.padded[:n_rows]
        self.values = self.own[:, : size.n_components]

    def packed(self, in_place: bool) -> np.ndarray:
        return unpad(self.own, self.values.shape[1]) if in_place else self.values.copy()


class Vectors(NamedTuple):
    words: WordVectors
    contexts: np.ndarray
    documents: np.ndarray


class Weights:
    def __init__(
        self, size: Size, *, n_inputs: int, inputs_in_job: int, has_documents: bool
    ) -> None:
        self.n_copies, self.has_documents = size.n_copies, has_documents
        self.inputs = Matrix(n_inputs, size, inputs_in_job)
        # The negatives that steps share reach past a job's last token.
        n_targets = (size.job_tokens + NEGATIVE_SPACING) * size.n_targets
        self.contexts = Matrix(size.n_contexts, size, n_targets)
        self.documents = Matrix(size.n_documents if has_documents else 0, size, size.job_tokens)
        self.matrices = self.inputs, self.contexts, self.documents

    def start(self, start: Start, random: np.random.Generator) -> None:
        fill_random(self.documents.values, random)
        fill_random(self.inputs.values, random)
        self._start_words(start)

    def vectors(self, vocabulary: Vocabulary, *, in_place: bool) -> Vectors:
        """`in_place` takes the memory of the matrices, and spoils them."""
        inputs, contexts, documents = (matrix.packed(in_place) for matrix in self.matrices)
        return Vectors(self._word_vectors(vocabulary, inputs, contexts), contexts, documents)

    def first_words(self, n_words: int) -> np.ndarray:
        """Their vectors, as they predict."""
        return self.inputs.values[:n_words]

    def _start_words(self, start: Start) -> None:
        self.inputs.values[start.rows] = start.vectors

    def _word_vectors(
        self, vocabulary: Vocabulary, inputs: np.ndarray, contexts: np.ndarray
    ) -> WordVectors:
        return learned_vectors(vocabulary, inputs)


class WeightsWithoutInputs(Weights):
    """Only documents predict, so the words' vectors are their context vectors."""

    def __init__(self, size: Size) -> None:
        super().__init__(size, n_inputs=0, inputs_in_job=0, has_documents=True)

    def _start_words(self, start: Start) -> None:
        self.contexts.values[start.rows] = start.vectors

    def _word_vectors(
        self, vocabulary: Vocabulary, inputs: np.ndarray, contexts: np.ndarray
    ) -> WordVectors:
        return learned_vectors(vocabulary, contexts)
