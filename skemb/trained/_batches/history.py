"""A fit that is an earlier one with the changes of some batches, and is put together when read."""

from typing import NamedTuple

import numpy as np

from skemb._estimator.fit import Fit
from skemb._native.caching import derived
from skemb.trained._batches.growing import Facts, GrowingModel
from skemb.trained._batches.tables import Write
from skemb.trained._word2vec.fitting import Word2VecFit, Word2VecRecord
from skemb.vectors._pooling import Pooler


class History(NamedTuple):
    """It never changes, so a failed batch or a copy of the estimator cannot spoil it."""

    base: Word2VecFit
    facts: Facts
    batches: tuple[tuple[Write, ...], ...] = ()
    size: int = 0  # of the writes
    has_trained: bool = False

    @classmethod
    def of(cls, fit: Word2VecFit) -> History:
        record, n_tokens = fit.record, int(np.asarray(fit.model.lookup.table.counts).sum())
        n_seen = n_tokens + sum((record.pending_counts or {}).values())
        how = record.min_count, record.subsample, record.window, record.predicts_pairs
        return cls(fit, Facts(*how, len(fit.model.mean) > 0, n_tokens, n_seen))

    def extended(self, writes: list[Write], facts: Facts) -> History:
        size = self.size + sum(write.size for write in writes)
        has_trained = self.has_trained or any(write.table == "counts" for write in writes)
        return History(self.base, facts, (*self.batches, tuple(writes)), size, has_trained)

    @property
    def is_long(self) -> bool:
        """Whether the writes take more room than the model, so that it pays to put it together."""
        table = self.base.model.lookup.table
        n_rows = 2 * len(table.words) + (len(table.subwords.buckets) if table.subwords else 0)
        return self.size > max(n_rows * table.matrix.shape[1], 1 << 22)

    def replayed(self) -> GrowingModel:
        model = GrowingModel(self.base)
        for writes in self.batches:
            model.write(*writes)
        return model


class GrownFit(Fit[Pooler, Word2VecRecord]):
    """It holds the model that its history leads to, until the next batch takes that away."""

    _history: list[History]
    _spare: list[GrowingModel]

    def __init__(self, history: History, model: GrowingModel | None = None) -> None:
        vars(self).update(_history=[history], _spare=[] if model is None else [model])

    @derived
    def model(self) -> Pooler:
        return self._settled.model

    @derived
    def record(self) -> Word2VecRecord:
        return self._settled.record

    def settle(self) -> Word2VecFit:
        return self._settled

    @derived
    def _settled(self) -> Word2VecFit:
        history, model = self.taken()
        fit = model.as_fit(history.facts, None if history.has_trained else history.base.model)
        self._history[0] = History(fit, history.facts)
        self._spare.append(model)
        return fit

    def taken(self) -> tuple[History, GrowingModel]:
        """The model is the caller's own."""
        history = self._history[0]
        try:
            model = self._spare.pop()
        except IndexError:
            model = history.replayed()
        model.journal = []
        return history, model


def reopened(fit: Word2VecFit) -> tuple[History, GrowingModel]:
    return fit.taken() if isinstance(fit, GrownFit) else (History.of(fit), GrowingModel(fit))
