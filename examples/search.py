"""Rank one query four ways, and tune a ranker against relevance judgments."""

import numpy as np
from addresses import passages
from sklearn.model_selection import GridSearchCV

from skemb import BM25Ranker, CosineRanker, JaccardRanker, MatchingScoreRanker
from skemb.evaluation import RankingScorer, WholeSplit

table = passages()
texts, query = table["text"].tolist(), "a canal between the two oceans"
for ranker in [BM25Ranker(), CosineRanker(), JaccardRanker(), MatchingScoreRanker()]:
    [(best, score)] = ranker.fit(texts).find(query, k=1)
    print(
        f"{type(ranker).__name__:>19} {score:6.2f}  {len(texts[best].split()):4} words  "
        f"{texts[best][:60]!r}"
    )

# Nobody has judged these passages. As a stand-in, the start of a passage is the query, and the
# passages of the same address are the relevant ones.
addresses, chosen = table["address"].to_numpy(), range(0, len(texts), 100)
queries = [texts[i][:200] for i in chosen]
judgments = [np.flatnonzero(addresses == addresses[i]).tolist() for i in chosen]
scorer = RankingScorer(queries, judgments, metric="ndcg", k=10)
grid = {"k1": [0.5, 1.5], "b": [0.3, 0.75, 1.0]}
search = GridSearchCV(BM25Ranker(), grid, scoring=scorer, cv=WholeSplit()).fit(texts)
print(f"Best nDCG@10: {search.best_score_:.3f} with {search.best_params_}")
