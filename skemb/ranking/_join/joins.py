"""All pairs of sparse rows that reach a threshold, found through their rare columns.

Go through the columns that two rows share, from rare to common. Those from any one on add at most
the product of its two rests (see `prefixes`). So only the entries where that product is at
least the threshold less a *margin* are visited, and a pair is scored only if they make up for the
margin. A wider margin means more visits and fewer pairs to score; trials on a sample choose it.

A Jaccard coefficient of t needs a cosine of 2t / (1 + t), so the same filter serves for both.
"""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from skemb._native.columns import count_ids
from skemb._native.jit import read_only
from skemb._native.rows import row_blocks
from skemb._native.simd import LANES
from skemb._native.sizes import ceil_div, require_size
from skemb._native.threads import run_jobs
from skemb.ranking._join.candidates import MOST_QUERIES, Hits, Scratch, Side, Task, join_some
from skemb.ranking._join.forest import Forest
from skemb.ranking._join.prefixes import Lists, inverted, levels_of, prefixes
from skemb.ranking._searchable import Vectors

Take = Callable[[Hits], None]  # one thread at a time calls it, with arrays that it may not keep

_SLACK = 1 - 2e-5  # for rounding, and for the cosines that count as 1
_MARGINS = (1.5, 3, 6, 12, 24, 48, 96)  # over the number of a query's entries
_WIDEST = 0.4  # margin, as a share of the least cosine
_TRIAL_ROWS, _TRIAL_ENTRIES = 1024, 1 << 17
_JOB_QUERIES = MOST_QUERIES // 4
_SHELF_WORK = 600  # what a query should have to do in each shelf, to be worth looking up its lists
_MOST_SHELVES = 32
# The work of a search: for a posting, for a vector of a common column's values, and for a hit.
_SEARCHED_POSTING, _SEARCHED_VECTOR, _SEARCHED_HIT = 4, 2, 200
_NO_FOREST = Forest(0)


class Tally(NamedTuple):
    work: int  # in visits to a posting
    n_hits: int


@dataclass(frozen=True, eq=False)
class Join:
    """Rows are taken in the order of their sizes, so that a query wants a range of documents.

    The documents are indexed one *shelf* at a time. A query skips the shelves outside its range,
    and a shelf's sums stay in the cache.
    """

    queries: Vectors
    documents: Vectors
    query_rows: np.ndarray
    document_rows: np.ndarray  # the same array, if each pair of documents is wanted once
    threshold: float
    levels: np.ndarray
    margin: float = _MARGINS[0]
    n_shelves: int = 1

    def run(self, take: Take, n_jobs: int | None, forest: Forest = _NO_FOREST) -> Tally:
        """Pairs within a tree of `forest` may be left out."""
        least_cosine, margins = self._least_cosine(), self._margins()
        least_rest = least_cosine - margins.max(initial=0)
        held = asked = prefixes(self.documents, self.document_rows, self.levels, least_rest, n_jobs)
        if not self._is_own():
            asked = prefixes(self.queries, self.query_rows, self.levels, least_rest, n_jobs)
        queries = _side(self.queries, self.query_rows, asked)
        firsts, stops = self._ranges()
        n_documents, n_columns = len(self.document_rows), len(self.levels)
        shelves = row_blocks(held.offsets, len(held.entries) // self.n_shelves + 1, n_documents)

        def jobs() -> Iterator[tuple[Task, range]]:
            """A shelf is indexed while the threads finish the one before."""
            for shelf in shelves:
                index = inverted(held.block(shelf), n_columns)
                task = Task(
                    queries,
                    _side(self.documents, self.document_rows[shelf], index),
                    margins,
                    firsts - shelf.start,
                    stops - shelf.start,
                    np.float32(self.threshold),
                    least_cosine,
                    forest.parents,
                    forest.sizes,
                    np.ones(len(index.entries) if len(forest.parents) else 0, np.int32),
                    index.entries[None],
                )
                places = range(
                    stops.searchsorted(shelf.start, "right"), firsts.searchsorted(shelf.stop)
                )
                for start in range(0, len(places), _JOB_QUERIES):
                    yield task, places[start : start + _JOB_QUERIES]

        longest = int(np.diff(asked.offsets).max(initial=0))
        workers = _Workers(partial(Scratch.of, n_documents, n_columns, longest), take)
        run_jobs(lambda job: workers.run(*job), jobs(), n_jobs)
        return workers.tally

    def link(self, forest: Forest, n_jobs: int | None) -> Tally:
        """Link the pairs of documents in a forest that has a node for each row."""
        return self.run(lambda hits: forest.link(hits.queries, hits.documents), n_jobs, forest)

    def tuned(self, is_grouping: bool) -> tuple[Join, float]:
        """With the best margin and number of shelves, and its work less a search's for the hits."""
        asked = _sample(self.queries, self.query_rows, 0)
        held = _sample(self.documents, self.document_rows, 0.5)  # not the queries themselves
        trial, forest = replace(self, query_rows=asked, document_rows=held), _NO_FOREST
        if is_grouping:  # then pairs within a group cost next to nothing
            forest = Forest(self.documents.rows.n_rows)
            replace(trial, margin=_MARGINS[2]).link(forest, 1)
        best, least_work = self.margin, np.inf
        for margin in _MARGINS:
            work, n_hits = replace(trial, margin=margin).run(lambda _: None, 1, forest)
            if work >= least_work:
                break
            best, least_work = margin, work
        per_query = least_work / len(asked) * len(self.document_rows) / len(held)
        firsts, stops = self._ranges()
        share = max((stops - firsts).mean(), 1) / len(self.document_rows)  # that a query wants
        n_shelves = int(np.clip(per_query / share // _SHELF_WORK, 1, _MOST_SHELVES))
        n_pairs = len(self.query_rows) * len(self.document_rows) / (2 if self._is_own() else 1)
        per_pair = (least_work - _SEARCHED_HIT * n_hits) / (len(asked) * len(held))
        return replace(self, margin=best, n_shelves=n_shelves), n_pairs * per_pair

    def _is_own(self) -> bool:
        return self.query_rows is self.document_rows

    def _least_cosine(self) -> float:
        least = min(self.threshold, 1)
        return _SLACK * (2 * least / (1 + least) if self.documents.is_jaccard else least)

    def _margins(self) -> np.ndarray:
        offsets, rows = self.queries.rows.offsets, self.query_rows
        lengths = offsets[rows + 1] - offsets[rows]
        # The widest margin sets the length of every prefix, so the shortest rows get no more.
        margins = self.margin / np.maximum(lengths, max(1, lengths.mean() / 2))
        return np.minimum(margins, _WIDEST * self._least_cosine())

    def _ranges(self) -> tuple[np.ndarray, np.ndarray]:
        """For each query, the first document's place and the one after the last. Neither falls."""
        n_queries = len(self.query_rows)
        firsts, stops = np.zeros(n_queries, np.int64), np.full(n_queries, len(self.document_rows))
        if self.documents.is_jaccard:
            ratio = _SLACK * min(self.threshold, 1)
            sizes = self.documents.sizes[self.document_rows].astype(np.float64)
            own = self.queries.sizes[self.query_rows].astype(np.float64)
            firsts = sizes.searchsorted(own * ratio)
            stops = sizes.searchsorted(own / ratio, "right")
        return np.arange(1, n_queries + 1) if self._is_own() else firsts, stops


def own_join(
    documents: Vectors, chosen: np.ndarray, threshold: float, is_grouping: bool
) -> Join | None:
    """It gives each pair of the chosen rows in one order. None if searching is less work."""
    counts = _column_counts(documents)
    rows = _by_size(documents, chosen)
    levels = levels_of(counts * (counts > 1))
    join = Join(documents, documents, rows, rows, _in_range(threshold), levels)
    join, work = join.tuned(is_grouping)
    share = len(chosen) / documents.rows.n_rows
    return join if work <= _search_work(counts, counts, documents) * share**2 / 2 else None


def cross_join(queries: Vectors, documents: Vectors, threshold: float) -> Join | None:
    """None if searching is less work."""
    require_size("the queries' rows", queries.rows.n_columns, documents.rows.n_columns)
    asked, held = _column_counts(queries), _column_counts(documents)
    levels = levels_of((asked + held) * (asked * held > 0))
    query_rows, rows = (_by_size(v, np.arange(v.rows.n_rows)) for v in (queries, documents))
    join = Join(queries, documents, query_rows, rows, _in_range(threshold), levels)
    join, work = join.tuned(is_grouping=False)
    return join if work <= _search_work(asked, held, documents) else None


def _in_range(threshold: float) -> float:
    """One that the same scores reach, and that is finite and above 0 as a float32."""
    return min(max(float(threshold), 2.0**-149), 2.0)


def _column_counts(vectors: Vectors) -> np.ndarray:
    return count_ids(vectors.rows.columns, vectors.rows.n_columns)


def _search_work(asked: np.ndarray, held: np.ndarray, documents: Vectors) -> float:
    """From how many queries and documents have each column. A search adds common ones in bulk."""
    dense = _SEARCHED_VECTOR * documents.rows.n_rows / LANES
    return float((asked * np.minimum(_SEARCHED_POSTING * held, dense)).sum())


class _Workers:
    """Threads that hand on their scratch arrays, which can be far larger than a job's work."""

    def __init__(self, new_scratch: Callable[[], Scratch], take: Take) -> None:
        self._new_scratch, self._take = new_scratch, take
        self._idle: list[Scratch] = []
        self._lock = threading.Lock()
        self.tally = Tally(0, 0)

    def run(self, task: Task, places: range) -> None:
        with self._lock:
            scratch = self._idle.pop() if self._idle else self._new_scratch()
        place = places.start
        while place < places.stop:
            place, n_hits, work = join_some(task, scratch, place, places.stop)
            with self._lock:
                self.tally = Tally(self.tally.work + work, self.tally.n_hits + n_hits)
                self._take(Hits(*(array[:n_hits] for array in scratch.hits)))
        self._idle.append(scratch)


def _by_size(vectors: Vectors, rows: np.ndarray) -> np.ndarray:
    if not vectors.is_jaccard:
        return rows
    require_size("the rows' sizes", len(vectors.sizes), vectors.rows.n_rows)
    return rows[np.argsort(vectors.sizes[rows], kind="stable")]


def _sample(vectors: Vectors, rows: np.ndarray, phase: float) -> np.ndarray:
    """Evenly spaced rows, of which there must be some. They start at `phase` of a step."""
    n_entries = len(vectors.rows.columns) * len(rows) // vectors.rows.n_rows
    step = max(ceil_div(len(rows), _TRIAL_ROWS), ceil_div(n_entries, _TRIAL_ENTRIES))
    return rows[int(phase * min(step, len(rows))) :: step].copy()


def _side(vectors: Vectors, members: np.ndarray, lists: Lists) -> Side:
    return Side(vectors.rows.read_only(), read_only(vectors.sizes), members, lists)
