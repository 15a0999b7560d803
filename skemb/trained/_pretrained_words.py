"""The classifier's `init`: fixed vectors, through which a word teaches its neighbours."""

from typing import NamedTuple

import numpy as np

from skemb._native.columns import add_column_sums
from skemb._native.norms import inverse_norms
from skemb._native.rows import Rows
from skemb._text.tokenizer import TextParameters, Tokenizer
from skemb._text.unspaced import COUNTS
from skemb.exceptions import InputError
from skemb.trained._start import rows_in
from skemb.vectors._spellings import keeping_words
from skemb.vectors.word_vectors import WordVectors, table_of


def counting_tokenizer(parameters: TextParameters, init: WordVectors | None) -> Tokenizer:
    """It leaves the words of `init` whole, so that e-mail finds its own vector."""
    tokenizer = Tokenizer.of(parameters, COUNTS)
    return tokenizer if init is None else keeping_words(tokenizer, table_of(init).words, COUNTS)


class WordsAndVectors(NamedTuple):
    words: list[str]
    vectors: np.ndarray | None  # of unit length, or zero for a word that `init` lacks


def with_pretrained(
    words: list[str], init: WordVectors | None, tokenizer: Tokenizer, max_features: int | None
) -> WordsAndVectors:
    """The training words, and then as many of those that only `init` knows as there is room for."""
    if init is None:
        return WordsAndVectors(words, None)
    table, normalizer = table_of(init), tokenizer.normalizer
    if not isinstance(table.matrix, np.ndarray):
        raise InputError("init must be dense. Pass dense vectors, such as those of SkipGram.")
    forms = (form for form in normalizer.forms(table.words) if form not in normalizer.stop_words)
    every_word = list(dict.fromkeys([*words, *filter(None, forms)]))[:max_features]
    rows = rows_in(init, every_word, tokenizer, n_own=len(words))
    vectors = table.matrix[rows]
    vectors *= (inverse_norms(vectors) * (rows >= 0))[:, None]
    return WordsAndVectors(every_word, vectors)


def center_in_place(vectors: np.ndarray, documents: Rows) -> None:
    """Take away what all the documents share, which would otherwise be most of their sums."""
    weights = np.zeros(documents.n_columns)
    add_column_sums(documents, weights)
    has_vector = inverse_norms(vectors) > 0
    weights = weights[: len(vectors)] * has_vector
    if weights.any():
        mean = np.einsum("i,ij->j", weights / weights.sum(), vectors).astype(np.float32)
        np.subtract(vectors, mean, out=vectors, where=has_vector[:, None])
