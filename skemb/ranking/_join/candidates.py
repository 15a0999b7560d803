"""Find the candidates of some queries in an index of prefixes, and score them."""

import math
from typing import NamedTuple

import numpy as np

from skemb._native.jit import borrowed, inlined, kernel
from skemb._native.rows import Rows
from skemb._native.simd import prefetch_to_read
from skemb.ranking._join.forest import root_of
from skemb.ranking._join.prefixes import (
    N_RESTS,
    ONE,
    UNIT_BITS,
    Lists,
    first_below,
    number_of,
    rest_of,
    weight_of,
)
from skemb.ranking._searchable import as_cosine

MOST_QUERIES = 1 << 12  # of a call, so that the sums fit 32 bits
_CALL_HITS = 1 << 10  # after so many, a call hands over what it has
_CALL_WORK = 1 << 24  # or after so much work, so that Ctrl-C is heard
_CANDIDATE_WORK = 64  # for its cache misses. The unit is the visit to one posting
_LONG_LIST = 64


class Hits(NamedTuple):
    queries: np.ndarray
    documents: np.ndarray
    scores: np.ndarray


class Side(NamedTuple):
    """Some queries or documents. A *place* is an index into `members`."""

    rows: Rows
    sizes: np.ndarray  # empty for cosines
    members: np.ndarray  # their rows
    lists: Lists  # for queries, the prefix at each place; for documents, each column's places


class Task(NamedTuple):
    queries: Side
    documents: Side
    margins: np.ndarray  # at each query's place
    firsts: np.ndarray  # likewise: the first document's place that it wants
    stops: np.ndarray  # and the place after the last
    threshold: np.float32
    least_cosine: float
    parents: np.ndarray  # of a forest, if pairs within one of its trees are of no use; or empty
    tree_sizes: np.ndarray
    runs: np.ndarray  # with a forest: so many postings from this one on lie in one tree
    postings: np.ndarray  # those of the documents as one row, for prefetching


class Scratch(NamedTuple):
    """A thread's own arrays."""

    sums: np.ndarray  # at each document's place
    candidates: np.ndarray
    entries: np.ndarray  # of the query's prefix
    query: np.ndarray  # its value in each column; zero between queries
    hits: Hits

    @classmethod
    def of(cls, n_documents: int, n_columns: int, longest_prefix: int) -> Scratch:
        hits = (
            np.empty(n_documents + _CALL_HITS, kind) for kind in (np.int32, np.int32, np.float32)
        )
        sums, candidates = np.empty(n_documents, np.int32), np.empty(n_documents + 1, np.int32)
        entries = np.empty(longest_prefix, np.int64)
        return cls(sums, candidates, entries, np.zeros(n_columns, np.float32), Hits(*hits))


@kernel
def join_some(task: Task, scratch: Scratch, first: int, stop: int) -> tuple[int, int, int]:
    """Take the queries from the place `first` on, and put their hits into `scratch`.

    Returns the place that it has come to, the number of hits, and the work that it has done.
    """
    task, scratch = borrowed((task, scratch))
    rows, hits = task.queries.rows, scratch.hits
    for i in range(len(task.documents.members)):
        scratch.sums[i] = 0
    place = first
    n_hits = work = 0
    while place < stop and n_hits < _CALL_HITS and work < _CALL_WORK:
        query = task.queries.members[place]
        tree = root_of(task.parents, query) if len(task.parents) else -1
        n_candidates, n_visited = _find_candidates(task, scratch, place, tree, place - first)
        place += 1
        work += n_visited
        if not n_candidates:
            continue
        own = range(np.uint64(rows.offsets[query]), np.uint64(rows.offsets[query + 1]))
        for entry in own:
            scratch.query[np.uint32(rows.columns[entry])] = rows.values[entry]
        for i in range(n_candidates):
            document = task.documents.members[scratch.candidates[i]]
            if tree >= 0 and root_of(task.parents, document) == tree:
                continue
            score, n_read = _score(task, scratch.query, query, document)
            work += _CANDIDATE_WORK + n_read // 2
            if score >= task.threshold:
                hits.queries[n_hits], hits.documents[n_hits] = query, document
                hits.scores[n_hits] = score
                n_hits += 1
        for entry in own:
            scratch.query[np.uint32(rows.columns[entry])] = 0
    return place, n_hits, work


@inlined
def _find_candidates(
    task: Task, scratch: Scratch, place: int, tree: int, turn: int
) -> tuple[int, int]:
    """List the documents whose visited products add up to more than the query's margin.

    Each turn counts from a zero that no earlier sum is above, so that none has to be cleared.
    Returns the numbers of candidates and of visited postings.
    """
    prefix, index, sums = task.queries.lists, task.documents.lists, scratch.sums
    margin = int(task.margins[place] * ONE) + 1
    zero = turn * ONE
    enough = zero + margin
    least_product = max(task.least_cosine - margin / ONE, 0) * N_RESTS**2
    least_own, least_other = _least_rests(task, place, least_product)
    first, n_wanted = task.firsts[place], np.uint64(task.stops[place] - task.firsts[place])
    is_linked = tree >= 0 and task.tree_sizes[tree] > _LONG_LIST
    n_candidates = n_visited = 0
    n_entries = 0
    for i in range(np.uint64(prefix.offsets[place]), np.uint64(prefix.offsets[place + 1])):
        entry = scratch.entries[np.uint64(n_entries)] = prefix.entries[i]
        column = number_of(entry)
        start, stop = index.offsets[column], index.offsets[column + np.uint32(1)]
        prefetch_to_read(task.postings, 0, start)
        n_entries += (rest_of(entry) >= least_own) & (start < stop)
    for i in range(np.uint64(n_entries)):
        entry = scratch.entries[i]
        column, weight = number_of(entry), weight_of(entry)
        at, stop = index.offsets[column], index.offsets[column + np.uint32(1)]
        limit = first_below(math.ceil(max(least_product / rest_of(entry), least_other)))
        while at < stop:
            posting = index.entries[np.uint64(at)]
            if posting >= limit:
                break
            n_visited += 1
            if is_linked and _is_in_tree(task, at, tree):
                at = _after_tree(task, at, stop, tree)
                continue
            at += 1
            document = number_of(posting)
            before = max(sums[document], zero)
            after = before + (weight * weight_of(posting) >> UNIT_BITS) + 1
            if after >= enough:
                after = enough
                scratch.candidates[np.uint64(n_candidates)] = document
                is_wanted = np.uint64(np.int64(document) - first) < n_wanted
                n_candidates += int(is_wanted & (before < enough))
            sums[document] = after
    return n_candidates, n_visited


@inlined
def _least_rests(task: Task, place: int, least_product: float) -> tuple[float, float]:
    """Of the query's entries and of the documents'.

    Two sets share no more terms than either has left, which is a tighter bound than the product.
    """
    least = least_product / N_RESTS
    members, sizes = task.documents.members, task.documents.sizes
    first, stop = max(task.firsts[place], 0), min(task.stops[place], len(members))
    if not len(sizes) or first >= stop:
        return least, least
    own = max(task.queries.sizes[task.queries.members[place]], 1.0)
    smallest, largest = sizes[members[first]], max(sizes[members[stop - 1]], 1.0)
    return (
        max(least, math.sqrt(least_product * math.sqrt(smallest / own))),
        max(least, math.sqrt(least_product * math.sqrt(own / largest))),
    )


@inlined
def _is_in_tree(task: Task, at: int, tree: int) -> bool:
    document = task.documents.members[number_of(task.documents.lists.entries[at])]
    return bool(root_of(task.parents, document) == tree)


@inlined
def _after_tree(task: Task, start: int, stop: int, tree: int) -> int:
    """Pass the postings that lie in a tree. Trees only grow, so a run holds for every thread."""
    at = start + task.runs[start]
    while at < stop and _is_in_tree(task, at, tree):
        at += task.runs[at]
    task.runs[start] = at - start
    return at


@inlined
def _score(task: Task, values: np.ndarray, query: int, document: int) -> tuple[np.float32, int]:
    """With the number of entries that it has read. `values` is the query as a dense row."""
    rows, sizes = task.documents.rows, task.documents.sizes
    start, stop = rows.offsets[document], rows.offsets[document + 1]
    dot = 0.0
    for entry in range(np.uint64(start), np.uint64(stop)):
        dot += np.float64(values[np.uint32(rows.columns[entry])]) * rows.values[entry]
    if len(sizes):
        either = np.float64(task.queries.sizes[query]) + sizes[document] - dot
        return np.float32(dot / either), stop - start
    return as_cosine(np.float32(dot)), stop - start
