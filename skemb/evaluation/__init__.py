"""Measure rankers and word vectors, on their own or as scorers in a grid search."""

from skemb.evaluation.bias import weat
from skemb.evaluation.ranking import RankingScorer, WholeSplit
from skemb.evaluation.words import AnalogyScorer, SimilarityScorer, analogies, word_similarity

__all__ = [
    "AnalogyScorer",
    "RankingScorer",
    "SimilarityScorer",
    "WholeSplit",
    "analogies",
    "weat",
    "word_similarity",
]
