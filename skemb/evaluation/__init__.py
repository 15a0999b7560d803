"""Measure rankers and word vectors, on their own or as scorers in a grid search."""

from skemb.evaluation.ranking import RankingScorer, WholeSplit

__all__ = ["RankingScorer", "WholeSplit"]
