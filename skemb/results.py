"""The named tuples that skemb's methods and functions return."""

from typing import Any, NamedTuple

import numpy as np

__all__ = [
    "Analogies",
    "Association",
    "Attention",
    "Explanation",
    "SearchResult",
    "Section",
    "Similarity",
    "TokenVectors",
]


class SearchResult(NamedTuple):
    """The best matches of each query, best first. Both arrays have the shape (n_queries, k)."""

    scores: np.ndarray
    indices: np.ndarray


class Explanation(NamedTuple):
    """Why a document has its score for a label: the sum of `bias`, the terms' parts and `rest`.

    `terms` pairs words and runs of words with their parts, the largest in size first. A negative
    part speaks against the label. `rest` is the sum over the terms that are not listed.
    """

    label: Any
    score: float
    bias: float
    terms: list[tuple[str | int, float]]
    rest: float


class TokenVectors(NamedTuple):
    """A document's words, and their vectors with the shape (n_layers, n_words, n_dimensions)."""

    words: list[str]
    vectors: np.ndarray


class Attention(NamedTuple):
    """A sentence's pieces, and weights with the shape (n_layers, n_heads, n_pieces, n_pieces).

    The weights sum to 1 along the last axis.
    """

    pieces: list[str]
    weights: np.ndarray


class Similarity(NamedTuple):
    """A rank correlation, and the share of the pairs in which both words have a vector."""

    spearman: float
    coverage: float
    n_pairs: int


class Section(NamedTuple):
    """The analogies of one section. A question is asked if its four words are known."""

    n_correct: int
    n_asked: int
    n_questions: int

    @property
    def accuracy(self) -> float:
        """The share of the questions asked that were answered rightly."""
        return self.n_correct / self.n_asked if self.n_asked else float("nan")


class Analogies(NamedTuple):
    """The accuracy on the questions that could be asked, their share, and each section's counts."""

    accuracy: float
    coverage: float
    sections: dict[str, Section]


class Association(NamedTuple):
    """The outcome of the Word Embedding Association Test."""

    effect_size: float
    p_value: float
