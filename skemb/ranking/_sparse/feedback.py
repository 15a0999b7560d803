"""Expand queries with the terms of their best documents, by Rocchio's method on BM25's weights."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, cast

import numpy as np

from skemb._native.rows import Rows
from skemb.ranking._searchable import Wanted
from skemb.ranking._sparse.bags import Bags
from skemb.ranking._sparse.dictionary import Dictionary
from skemb.ranking._sparse.scorings import BM25
from skemb.results import SearchResult

if TYPE_CHECKING:
    from skemb.ranking._sparse.index import TermIndex

_N_TERMS = 100
_NEW_SHARE = 0.75  # of an expanded query's weight
# A document counts by this power of its score over the best one, so that poor hits add little
# however many are asked for.
_SHARPNESS = 6
_DOCUMENTS_AT_ONCE = 4096


def expanded(queries: Bags, index: TermIndex, n_jobs: int | None) -> Bags:
    """Each query with the terms of its best documents. The most that it can score stays."""
    hits = index.search(queries, Wanted(index.feedback), n_jobs)
    return expanded_by(queries, hits, partial(bags_at, index), index)


def expanded_by(
    queries: Bags, hits: SearchResult, fetch: Callable[[np.ndarray], list[Bags]], index: TermIndex
) -> Bags:
    """`fetch` gives the documents at some of the hits' positions, and `index` the statistics."""
    scores, positions = hits
    askers, ranks = (positions >= 0).nonzero()
    if not len(askers):
        return queries
    step = max(1, _DOCUMENTS_AT_ONCE // positions.shape[1])
    if len(queries) > step:
        blocks = np.split(np.arange(len(queries)), range(step, len(queries), step))
        pieces = ((queries[rows], SearchResult(scores[rows], positions[rows])) for rows in blocks)
        return stacked([expanded_by(*piece, fetch, index) for piece in pieces])
    distinct, documents = np.unique(positions[askers, ranks], return_inverse=True)
    both = stacked([queries, *fetch(distinct)])
    statistics, _ = index.statistics(both.terms)
    bm25 = cast(BM25, index.scoring)
    idf = bm25.queries(both.counts, statistics)[1] * (statistics.frequencies > 0)

    own = both.counts.block(slice(0, len(queries)))
    best = both.counts.take(len(queries) + documents)
    dampings = bm25.dampings(bm25.sizes(best), index.mean_length).repeat(best.lengths)
    impacts = best.values / (best.values + dampings)
    trust = (scores[askers, ranks] / scores[askers, 0].astype(np.float64)) ** _SHARPNESS
    weights = impacts * idf[best.columns] * trust.repeat(best.lengths)
    new = _summed(askers.repeat(best.lengths), best.columns, weights, own)
    return Bags(both.terms, _mixed(own, _above_cutoff(new), idf)).without_unused_terms()


def expanded_documents(documents: Bags, index: TermIndex, n_jobs: int | None) -> Bags:
    """All of the index's own. Identical ones would each search through all the others."""
    distinct, rows = np.unique(index.first_twins(n_jobs), return_inverse=True)
    return expanded(documents[distinct], index, n_jobs)[rows]


def bags_at(index: TermIndex, positions: np.ndarray) -> list[Bags]:
    """Of positions in order, from the segments that hold any."""
    segments = index.segments
    pairs = zip(segments.parts, segments.split(segments.slots_of(positions)), strict=True)
    return [part.bags[places] for part, places in pairs if len(places)]


def stacked(parts: Sequence[Bags]) -> Bags:
    dictionary, numbers = Dictionary.union([part.terms for part in parts])
    values = np.concatenate([part.counts.values for part in parts])
    columns = [new[part.counts.columns] for part, new in zip(parts, numbers, strict=True)]
    offsets = np.concatenate([[0], *(part.counts.lengths for part in parts)]).cumsum()
    terms = dictionary.spellings
    return Bags(terms, Rows(values, np.concatenate(columns), offsets, terms.n_terms))


def _owners(rows: Rows) -> np.ndarray:
    return np.arange(rows.n_rows).repeat(rows.lengths)


def _summed(rows: np.ndarray, columns: np.ndarray, values: np.ndarray, like: Rows) -> Rows:
    """A matrix with the shape of `like`. The values of a cell are added in the given order."""
    is_used = values > 0
    cells, owners = np.unique((rows << 32 | columns)[is_used], return_inverse=True)
    sums = np.bincount(owners, values[is_used]).astype(np.float32)
    offsets = cells.searchsorted(np.arange(like.n_rows + 1) << 32)
    return Rows(sums, cells.astype(np.int32), offsets, like.n_columns)


def _above_cutoff(rows: Rows) -> Rows:
    """By how much each value exceeds the first of its row that is left out.

    A term at the edge thus weighs nothing, and no tie between terms has to be broken.
    """
    # The bits of positive floats sort as they do.
    in_order = np.sort(_owners(rows) << 32 | rows.values.view(np.int32)).astype(np.int32)
    is_long = rows.lengths > _N_TERMS
    cutoffs = np.zeros(rows.n_rows, np.float32)
    cutoffs[is_long] = in_order[rows.offsets[1:][is_long] - _N_TERMS - 1].view(np.float32)
    return rows._replace(values=np.maximum(rows.values - cutoffs.repeat(rows.lengths), 0))


def _mixed(own: Rows, new: Rows, idf: np.ndarray) -> Rows:
    """Weight is measured by idf, so that a query's function words do not call for more new ones."""
    own_weights, new_weights = (
        rows._replace(values=rows.values * idf[rows.columns]).sums() for rows in (own, new)
    )
    shares = _NEW_SHARE * (new_weights > 0)
    scales = shares * own_weights / np.where(new_weights, new_weights, 1)
    own_rows, new_rows = _owners(own), _owners(new)
    values = np.append(own.values * (1 - shares[own_rows]), new.values * scales[new_rows])
    return _summed(np.append(own_rows, new_rows), np.append(own.columns, new.columns), values, own)
