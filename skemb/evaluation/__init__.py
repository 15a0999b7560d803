"""Measure models, on their own or as scorers in a grid search, and name groups of texts."""

from skemb.evaluation.bias import weat
from skemb.evaluation.pairs import PairScorer
from skemb.evaluation.ranking import RankingScorer, WholeSplit
from skemb.evaluation.terms import top_terms
from skemb.evaluation.words import AnalogyScorer, SimilarityScorer, analogies, word_similarity

__all__ = [
    "AnalogyScorer",
    "PairScorer",
    "RankingScorer",
    "SimilarityScorer",
    "WholeSplit",
    "analogies",
    "top_terms",
    "weat",
    "word_similarity",
]
