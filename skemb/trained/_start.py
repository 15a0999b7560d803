"""The vectors that training starts from."""

from typing import NamedTuple, Protocol

import numpy as np

from skemb._parameters import NONE, Rule
from skemb._text.item_ids import as_given
from skemb._text.spread_corpus import AnyCorpus
from skemb._text.tokenizer import TextParameters, Tokenizer
from skemb._text.training_text import TrainingText
from skemb._text.unspaced import WINDOWS
from skemb.exceptions import InputError
from skemb.vectors._spellings import keeping_words
from skemb.vectors.word_vectors import WordVectors, table_of

INIT = NONE | Rule(
    "WordVectors, such as a model's word_vectors_", lambda value: isinstance(value, WordVectors)
)


class StartParameters(TextParameters, Protocol):
    init: WordVectors | None


def starting_tokenizer(parameters: StartParameters) -> Tokenizer:
    """It leaves the words of `init` whole, so that e-mail can start from its own vector."""
    tokenizer = Tokenizer.of(parameters, WINDOWS)
    if parameters.init is None:
        return tokenizer
    return keeping_words(tokenizer, table_of(parameters.init).words, WINDOWS)


class Start(NamedTuple):
    """The words that do not start at random."""

    rows: np.ndarray
    vectors: np.ndarray

    @classmethod
    def of(
        cls, init: WordVectors | None, text: TrainingText[AnyCorpus], n_components: int
    ) -> Start:
        if init is None:
            return cls(np.empty(0, np.int64), np.empty((0, n_components), np.float32))
        width = init.matrix.shape[1]
        words = text.vocabulary.words
        if width != n_components or not isinstance(init.matrix, np.ndarray):
            raise InputError(
                f"init must be dense and have n_components={n_components} dimensions; it has "
                f"{width}. Pass dense vectors, with n_components={width}."
            )
        rows = rows_in(init, words, text.tokenizer, n_own=len(words))
        return cls(np.flatnonzero(rows >= 0), init.matrix[rows[rows >= 0]])


def rows_in(init: WordVectors, words: list[str], tokenizer: Tokenizer, n_own: int) -> np.ndarray:
    """Each word's row, or -1. One of the first `n_own`, which are the documents', must have one."""
    table, normalizer = table_of(init), tokenizer.normalizer
    rows = normalizer.look_up(words, table.rows, normalizer.aliases(table.words))
    if rows[:n_own].max() < 0:
        raise InputError(
            f"init holds none of the documents' words, such as {as_given(words[0])!r}. "
            "Check the language and the tokenizer."
        )
    return rows


def fill_random(matrix: np.ndarray, random: np.random.Generator) -> None:
    """Uniform in ±0.5 / sqrt(d). From word2vec's smaller start, half an epoch goes on growing."""
    for start in range(0, len(matrix), 1024):  # in blocks, to make no second matrix
        block = matrix[start : start + 1024]
        block[:] = (random.random(block.shape, np.float32) - 0.5) / matrix.shape[1] ** 0.5
