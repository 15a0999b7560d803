"""The word2vec family on Dask's workers."""

from collections.abc import Callable
from typing import Any

from skemb._estimator.fit import Fit
from skemb._text.spread_corpus import AnyCorpus, SpreadCorpus, joined
from skemb.trained._word2vec.plan import Plan
from skemb.trained._word2vec.trainer import Trained, train


def train_anywhere(
    corpus: AnyCorpus, plan: Plan, as_fit: Callable[[Trained], Fit[Any, Any]]
) -> Trained:
    if isinstance(corpus, SpreadCorpus):
        corpus = joined(corpus.runs.gather())
    return train(corpus, plan, as_fit)
