"""The model of a `HybridRanker` whose parts are on a cluster.

The parts are cut into shards at the same documents, so each worker fuses its own. Only the best
score of each query in each sparse part has to be agreed on first.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from skemb._text.documents import Documents, checked_documents
from skemb._text.workers import Parcel, Remote, Workers
from skemb.ranking._fusion import FusedQueries, Fusion, Part
from skemb.ranking._searchable import Wanted
from skemb.ranking._shards.asking import Asking
from skemb.ranking._shards.on_cluster import OnCluster
from skemb.results import SearchResult


def placed(fusion: Fusion) -> Fusion | FusedShards:
    """Parts are cut differently if workers came or went meanwhile. They are then collected."""
    models = [part.model for part in fusion.parts]
    starts = [model.starts if isinstance(model, OnCluster) else None for model in models]
    if starts[0] and starts.count(starts[0]) == len(starts):
        return FusedShards(fusion.parts)
    whole = [model.collected() if isinstance(model, OnCluster) else model for model in models]
    return _fusion_of(fusion.parts, whole)


class FusedShards(OnCluster):
    def __init__(self, parts: tuple[Part, ...]) -> None:
        self.parts = parts
        self._models = [cast(OnCluster, part.model) for part in parts]
        self.starts = self._models[0].starts
        self.blank = _fusion_of(parts, [model.blank for model in self._models])
        self.weights = self.blank.weights

    def cluster(self) -> AbstractContextManager[Workers]:
        return self._models[0].cluster()

    def asking(self, n_jobs: int | None, run: Callable[..., Remote] | None = None) -> Asking:
        by_part = [model.asking(n_jobs, run) for model in self._models]
        first = by_part[0]
        outline = first.run(None, Parcel([replace(p, model=cast(Any, None)) for p in self.parts]))
        by_shard = enumerate(zip(*(asking.shards for asking in by_part), strict=True))
        shards = [first.run(i, _Shard, outline, list(own)) for i, own in by_shard]
        is_sparse = [not part.is_dense for part in self.blank.parts]
        return _FusedAsking(first.run, shards, self.starts, 0, first.n_jobs, by_part, is_sparse)

    def added(self, X: Documents, n_jobs: int | None) -> Any:
        texts = cast(Any, X).persist() if self.shares_cluster_with(X) else [*checked_documents(X)]
        return placed(_fusion_of(self.parts, [one.added(texts, n_jobs) for one in self._models]))

    def removed(self, positions: np.ndarray, n_jobs: int | None) -> Any:
        return placed(Fusion(self.parts).removed(positions, n_jobs))

    def collected(self) -> Fusion:
        return _fusion_of(self.parts, [model.collected() for model in self._models])


def _fusion_of(parts: Sequence[Part], models: Sequence[Any]) -> Fusion:
    return Fusion(tuple(replace(p, model=model) for p, model in zip(parts, models, strict=True)))


@dataclass(frozen=True, eq=False)
class _Shard:
    """It stands in for a `Portable`."""

    parts: list[Part]  # without their models
    shards: list[Any]  # of each part

    @property
    def model(self) -> Fusion:
        return _fusion_of(self.parts, [shard.model for shard in self.shards])

    def __sizeof__(self) -> int:
        return sum(shard.__sizeof__() for shard in self.shards)


@dataclass(frozen=True, eq=False)
class _FusedAsking(Asking):
    by_part: list[Asking]
    is_sparse: list[bool]

    def expanded(self, queries: Remote, home: int = 0) -> Remote:
        by_part = [
            asking.expanded(self.run(None, _of_part, queries, i), home)
            for i, asking in enumerate(self.by_part)
        ]
        return self._with_bests(by_part, queries, home)

    def own_queries(self, i: int) -> Remote:
        return self._with_bests([asking.own_queries(i) for asking in self.by_part], None, i)

    def _with_bests(self, by_part: list[Remote], read: Remote | None, home: int) -> Remote:
        bests = [
            asking.search(by_part[i], Wanted(1)) if self.is_sparse[i] else None
            for i, asking in enumerate(self.by_part)
        ]
        return self.run(home, _fused_queries, by_part, bests, read)


def _of_part(queries: FusedQueries, i: int) -> Any:
    return queries.by_part[i]


def _fused_queries(
    by_part: list[Any], firsts: list[SearchResult | None], read: FusedQueries | None
) -> FusedQueries:
    """`read` is None for the collection's own documents."""
    bests = np.zeros((len(by_part[0]), len(by_part)), np.float32)
    for i, first in enumerate(firsts):
        if first is not None:
            bests[:, i] = first.scores.max(axis=1, initial=0)
    guesses = np.zeros_like(bests, bool) if read is None else read.guesses
    return FusedQueries(by_part, guesses, bests)
