"""The vectors that training starts from."""

from typing import NamedTuple

import numpy as np

from skemb._parameters import NONE, Rule
from skemb._text.spread_corpus import AnyCorpus
from skemb._text.training_text import TrainingText
from skemb.exceptions import InputError
from skemb.vectors._table import NormalForms
from skemb.vectors.word_vectors import WordVectors, table_of

INIT = NONE | Rule(
    "WordVectors, such as a model's word_vectors_", lambda value: isinstance(value, WordVectors)
)


class Start(NamedTuple):
    """The words that do not start at random."""

    rows: np.ndarray
    vectors: np.ndarray
    contexts: np.ndarray | None = None  # if training goes on from an earlier batch

    @classmethod
    def of(
        cls, init: WordVectors | None, text: TrainingText[AnyCorpus], n_components: int
    ) -> "Start":
        if init is None:
            return cls(np.empty(0, np.int64), np.empty((0, n_components), np.float32))
        width = init.matrix.shape[1]
        words = text.vocabulary.words
        if width != n_components or not isinstance(init.matrix, np.ndarray):
            raise InputError(
                f"init must be dense and have n_components={n_components} dimensions; it has "
                f"{width}. Pass dense vectors, with n_components={width}."
            )
        # Cased vectors meet lower-cased text here. An exact match wins.
        exact, normal = table_of(init).rows, NormalForms(init.words, text.tokenizer).rows
        rows = np.array([exact.get(word, normal.get(word, -1)) for word in words])
        if rows.max() < 0:
            raise InputError(
                f"init holds none of the documents' words, such as {words[0]!r}. Check the "
                "language and the tokenizer."
            )
        return cls(np.flatnonzero(rows >= 0), init.matrix[rows[rows >= 0]])


def fill_random(matrix: np.ndarray, random: np.random.Generator) -> None:
    """Uniform in ±0.5 / sqrt(d). From word2vec's smaller start, half an epoch goes on growing."""
    for start in range(0, len(matrix), 1024):  # in blocks, to make no second matrix
        block = matrix[start : start + 1024]
        block[:] = (random.random(block.shape, np.float32) - 0.5) / matrix.shape[1] ** 0.5
