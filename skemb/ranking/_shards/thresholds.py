"""Everything that reaches a threshold, found on the workers, shard against shard."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import skemb.ranking._thresholds as local
from skemb._native.rows import Rows
from skemb._text.workers import Remote
from skemb.ranking._join.candidates import Hits
from skemb.ranking._join.forest import Forest
from skemb.ranking._shards.on_cluster import OnCluster
from skemb.ranking._shards.shard import Portable

Block = tuple[int, int, Remote]  # the first query and the first document of a task, and its result
Links = tuple[np.ndarray, np.ndarray]


def matches(model: OnCluster, queries: Any, threshold: float, n_jobs: int | None) -> Rows:
    with model.cluster() as workers:
        asking = model.asking(n_jobs)
        arguments = asking.expanded(workers.share(queries)), threshold, asking.n_jobs
        blocks = [
            (0, model.starts[i], workers.run(i, _on_shard, local.matches, shard, *arguments))
            for i, shard in enumerate(asking.shards)
        ]
        return _assembled(blocks, threshold).rows(len(queries), model.n_documents)


def pairs(model: OnCluster, threshold: float, n_jobs: int | None) -> Rows:
    with model.cluster() as workers:
        asking, starts, blocks = model.asking(n_jobs), model.starts, []
        for i, later in _shard_pairs(starts):
            arguments = asking.own_queries(i), threshold, asking.n_jobs
            for j in later:
                find = local.pairs if i == j else local.matches
                rows = workers.run(j, _on_shard, find, asking.shards[j], *arguments)
                blocks.append((starts[i], starts[j], rows))
        return _assembled(blocks, threshold).rows(model.n_documents, model.n_documents)


def groups(model: OnCluster, threshold: float, n_jobs: int | None) -> Forest:
    """A task gives at most one link for each of its documents, however many pairs it finds."""
    with model.cluster() as workers:
        asking, starts, tasks = model.asking(n_jobs), model.starts, []
        firsts = {i: asking.first_twins(i) for i, _ in _shard_pairs(starts)}
        for i, later in _shard_pairs(starts):
            arguments = asking.own_queries(i), threshold, asking.n_jobs
            tasks.append(workers.run(i, _own_links, asking.shards[i], *arguments, starts[i]))
            for j in later[1:]:
                sides = firsts[i], firsts[j], starts[i], starts[j]
                tasks.append(workers.run(j, _cross_links, asking.shards[j], *arguments, *sides))
        forest = Forest(model.n_documents)
        while tasks:
            forest.link(*tasks.pop().result())
        return forest


def _shard_pairs(starts: list[int]) -> Iterator[tuple[int, list[int]]]:
    """Each shard that holds documents, with all such from it on."""
    filled = np.flatnonzero(np.diff(starts)).tolist()
    return ((i, filled[place:]) for place, i in enumerate(filled))


def _on_shard(find: Callable[..., Rows], shard: Portable, *arguments: Any) -> Rows:
    return find(shard.model, *arguments)


def _assembled(blocks: list[Block], threshold: float) -> local.Result:
    """One block at a time, so that too many hits are an error before they fill the memory."""
    result = local.Result(threshold)
    while blocks:
        first_query, first_document, task = blocks.pop()
        rows: Rows = task.result()
        queries = np.arange(first_query, first_query + rows.n_rows).repeat(rows.lengths)
        result.add(Hits(queries, rows.columns + first_document, rows.values))
    return result


def _own_links(shard: Portable, queries: Any, threshold: float, n_jobs: int, start: int) -> Links:
    forest = local.groups(shard.model, queries, threshold, n_jobs)
    return _links(forest, start + np.arange(len(queries)))


def _cross_links(
    shard: Portable,
    queries: Any,
    threshold: float,
    n_jobs: int,
    query_firsts: np.ndarray,
    firsts: np.ndarray,
    query_start: int,
    start: int,
) -> Links:
    """Every query stands before every document here, so a first twin can speak for the others."""
    asked, n_queries = np.unique(query_firsts), len(queries)
    forest = Forest(n_queries + len(firsts))

    def link(hits: Hits) -> None:
        forest.link(asked[hits.queries], n_queries + hits.documents)

    local.find_hits(shard.model, queries[asked], np.unique(firsts), threshold, link, n_jobs)
    local.link_paired_twins(forest, np.append(query_firsts, n_queries + firsts))
    positions = np.append(query_start + np.arange(n_queries), start + np.arange(len(firsts)))
    return _links(forest, positions)


def _links(forest: Forest, positions: np.ndarray) -> Links:
    """From each node that is no root to its root. `positions` has that of each node."""
    nodes = np.arange(len(positions))
    roots = forest.roots(nodes)
    return positions[roots != nodes], positions[roots[roots != nodes]]
