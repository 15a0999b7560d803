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
    """The best matches of each query, best first.

    Attributes
    ----------
    scores : ndarray of shape (n_queries, k)
        The score of each match. There are fewer than k columns if there are too few candidates.
    indices : ndarray of shape (n_queries, k)
        The position of each match in a ranker's `ids_`, or in the `words` of word vectors. A ranker
        fills places without a hit with the index -1 and the score 0.
    """

    scores: np.ndarray
    indices: np.ndarray


class Explanation(NamedTuple):
    """How a document's score for one label is made up.

    Attributes
    ----------
    label : object
        The class whose score is explained.
    score : float
        The sum of `bias`, the parts in `terms`, and `rest`.
    bias : float
        The part of the score that does not depend on the document.
    terms : list of (term, float)
        Words and runs of words with their parts of the score, the largest in absolute value first.
        A negative part speaks against the label.
    rest : float
        The sum of the parts of the terms that are not listed.
    """

    label: Any
    score: float
    bias: float
    terms: list[tuple[str | int, float]]
    rest: float


class TokenVectors(NamedTuple):
    """The words of one document, and their vectors in that context.

    Attributes
    ----------
    words : list of str
        The words, in the order of the document.
    vectors : ndarray of shape (n_layers, n_words, n_dimensions)
        The vector of each word in each layer.
    """

    words: list[str]
    vectors: np.ndarray


class Attention(NamedTuple):
    """The attention weights of one sentence.

    Attributes
    ----------
    pieces : list of str
        The word pieces into which the model split the sentence.
    weights : ndarray of shape (n_layers, n_heads, n_pieces, n_pieces)
        How much each piece attends to each piece. The weights sum to 1 along the last axis.
    """

    pieces: list[str]
    weights: np.ndarray


class Similarity(NamedTuple):
    """The result of :func:`skemb.evaluation.word_similarity`.

    Attributes
    ----------
    spearman : float
        The rank correlation between the cosines and the judgments, from -1 to 1.
    coverage : float
        The share of the pairs in which both words have a vector. Only those pairs are used.
    n_pairs : int
        The number of all pairs, including those that were left out.
    """

    spearman: float
    coverage: float
    n_pairs: int


class Section(NamedTuple):
    """The counts for one section of an analogy test.

    Attributes
    ----------
    n_correct : int
        The number of questions that were answered correctly.
    n_asked : int
        The number of questions that were asked, which are those whose four words are known.
    n_questions : int
        The number of all questions in the section.
    """

    n_correct: int
    n_asked: int
    n_questions: int

    @property
    def accuracy(self) -> float:
        """The share of the asked questions that were answered correctly, or NaN without any."""
        return self.n_correct / self.n_asked if self.n_asked else float("nan")


class Analogies(NamedTuple):
    """The result of :func:`skemb.evaluation.analogies`.

    Attributes
    ----------
    accuracy : float
        The share of the asked questions that were answered correctly.
    coverage : float
        The share of the questions that could be asked, because their words are known.
    sections : dict of str to Section
        The counts for each section, by its name.
    """

    accuracy: float
    coverage: float
    sections: dict[str, Section]


class Association(NamedTuple):
    """The result of :func:`skemb.evaluation.weat`.

    Attributes
    ----------
    effect_size : float
        The mean leaning of the X words minus that of the Y words, divided by the sample standard
        deviation of all the leanings.
    p_value : float
        The share of the splits of the target words that give at least as large a difference.
    """

    effect_size: float
    p_value: float
