"""Training on Dask's workers: a copy of the model on each, merged after each round.

Every worker keeps a *replica* of the common model. In a round it trains a copy of that on its share
of the corpus, and sends the changes of each row to the worker that merges that row. Every replica
then takes up the merged changes. No worker sends or receives more than twice the model, however
many there are. Each task is a pure function, so a lost worker costs time and changes no bit.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from skemb._estimator.fit import Fit
from skemb._text.corpus import Corpus
from skemb._text.spread_corpus import AnyCorpus, SpreadCorpus
from skemb._text.training_text import TrainingText, read_text, read_text_on_workers
from skemb._text.workers import Remote
from skemb.trained._checkpoint import Learned
from skemb.trained._epochs import Report, check_not_diverged, mean_loss
from skemb.trained._word2vec import copies
from skemb.trained._word2vec.copies import Orders, Round
from skemb.trained._word2vec.gauge import restore_gauge_in_place
from skemb.trained._word2vec.plan import Plan
from skemb.trained._word2vec.trainer import Trained, train

_FEWEST_TOKENS = 10_000  # that are worth a copy
_MOST_ROUND_TOKENS = 20_000_000  # for one thread
_ROUNDS_OF_TWO, _GROWTH = 6, 0.75  # in a whole fit; the power of the copies that they grow by

AsFit = Callable[[Trained], Fit[Any, Any]]


def reader_for(loss: str) -> Callable[..., TrainingText[AnyCorpus]]:
    """The workers merge their copies word by word, which suits negative sampling alone."""
    return read_text_on_workers if loss == "negative" else read_text


def train_anywhere(corpus: AnyCorpus, plan: Plan, as_fit: AsFit) -> Trained:
    if isinstance(corpus, Corpus):
        return train(corpus, plan, as_fit)
    cluster = _Cluster(corpus, plan)

    def trained(losses: list[float]) -> Trained:
        weights = copies.weights_of(plan.recipe, cluster.arrays())
        check_not_diverged(plan.recipe.learning_rate, *(one.own for one in weights.matrices))
        if cluster.n_copies > 1:
            restore_gauge_in_place(weights, plan.vocabulary.counts)
        return Trained(weights.vectors(plan.vocabulary, in_place=True), losses)

    learned = Learned(cluster.arrays, cluster.take_up)
    losses = plan.loop.run(
        cluster.train_epoch,
        corpus.n_tokens,
        "token",
        lambda so_far: as_fit(trained(so_far)),
        learned,
    )
    return trained(losses)


def rounds_of(epoch: int, n_epochs: int, n_copies: int, thread_tokens: float) -> list[Round]:
    """The n-th round of a fit ends at about n² of it.

    At first the vectors turn quickly, and copies would soon drift apart. Later the rate is low.
    """
    n_in_fit = _ROUNDS_OF_TWO * (n_copies / 2) ** _GROWTH if n_copies > 1 else 0
    first, last = (math.sqrt(done / n_epochs) for done in (epoch, epoch + 1))
    n_rounds = max(round(n_in_fit * (last - first)), math.ceil(thread_tokens / _MOST_ROUND_TOKENS))
    inner = np.linspace(first, last, n_rounds + 1)[1:-1] ** 2 * n_epochs - epoch
    return [Round(epoch, *span) for span in pairwise([0.0, *inner.tolist(), 1.0])]


class _Cluster:
    def __init__(self, corpus: SpreadCorpus, plan: Plan) -> None:
        self._workers = workers = corpus.runs.workers
        self.n_copies = n_copies = max(1, min(workers.size, corpus.n_tokens // _FEWEST_TOKENS))
        self._shares = corpus.dealt(n_copies).values
        self._n_epochs, self._n_tokens = plan.recipe.n_epochs, corpus.n_tokens
        self._n_jobs = workers.n_jobs(plan.loop.n_jobs)
        self._orders = workers.share(Orders.of(plan, n_copies, self._n_jobs))
        self._replicas = self._on_each(copies.first_replica, [[self._orders]] * n_copies)

    def arrays(self) -> list[np.ndarray]:
        return self._replicas[0].result()

    def take_up(self, arrays: list[np.ndarray]) -> None:
        self._replicas = [self._workers.share(arrays)] * len(self._replicas)

    def train_epoch(self, epoch: int, report: Report) -> float:
        n_copies = self.n_copies
        thread_tokens = self._n_tokens / n_copies / max(1, self._n_jobs)
        under_way: list[Remote] = []
        for turn in rounds_of(epoch, self._n_epochs, n_copies, thread_tokens):
            # The client stays a round ahead, so that no worker waits for its orders.
            earlier, under_way = under_way, self._start(turn)
            report(sum(own.progress.n_units for own in self._workers.gather(earlier)))
        done = [own.progress for own in self._workers.gather(under_way)]
        report(sum(progress.n_units for progress in done))
        return mean_loss(done)

    def _start(self, turn: Round) -> list[Remote]:
        """Returns each copy's `Outcome`."""
        workers, orders, n_copies = self._workers, self._orders, self.n_copies
        own = enumerate(zip(self._replicas, self._shares, strict=True))
        trained = self._on_each(copies.train_copy, [(orders, turn, i, *pair) for i, pair in own])
        *by_shard, outcomes = zip(
            *(workers.split(i, results, n_copies + 1) for i, results in enumerate(trained)),
            strict=True,
        )
        shards = zip(outcomes, map(list, by_shard), strict=True)
        merged = self._on_each(copies.merge_shard, [*shards])
        self._replicas = self._on_each(copies.caught_up, [(old, merged) for old in self._replicas])
        return list(outcomes)

    def _on_each(self, function: Callable[..., Any], arguments: list[Any]) -> list[Remote]:
        return [self._workers.run(i, function, *own) for i, own in enumerate(arguments)]
