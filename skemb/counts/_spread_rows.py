"""Unit-length TF-IDF rows that stay on Dask's workers."""

from dataclasses import replace
from functools import partial
from operator import attrgetter, itemgetter
from types import SimpleNamespace
from typing import NamedTuple, cast

import numpy as np

from skemb._native.columns import count_ids
from skemb._native.row_writer import RowWriter
from skemb._native.rows import Rows
from skemb._text.documents import Documents
from skemb._text.spread_text import SpreadText
from skemb._text.vocabulary import require_tokens
from skemb._text.workers import Spread, call
from skemb.counts._shards import Shards
from skemb.counts._tally import Tally, kept_columns
from skemb.counts._term_counter import Counted, TermCounter, TermParameters
from skemb.counts._term_weights import Choice, TermWeights
from skemb.counts._terms import Terms

_SMALL = 1 << 18  # entries and rows, whose SVD takes less time here than scheduling its tasks
_WEIGHT_OPTIONS = "tf", "idf", "log_base", "min_df", "max_df", "max_features"


class SpreadRows(NamedTuple):
    runs: Spread[Rows]  # each has columns only for the terms that it holds
    starts: list[int]  # the first document of each run, and last the number of all
    shards: Shards
    n_entries: int
    n_jobs: int  # of each task


def read_on_workers(
    X: Documents, parameters: TermParameters
) -> tuple[TermWeights, SpreadRows | Rows] | None:
    """None unless a cluster computes `X`. Only the chosen terms come here, and very few rows."""
    counter = TermCounter.of(parameters)
    if (text := SpreadText.of(X)) is None:
        return None
    workers, n_jobs = text.workers, text.workers.n_jobs(parameters.n_jobs)
    if counter.fixed_terms is not None:
        counter.analyzer.fixed_terms(counter.fixed_terms)  # so that its warning reaches the user
    # The estimator itself would bring its last fit along.
    options = SimpleNamespace(**{name: getattr(parameters, name) for name in _WEIGHT_OPTIONS})
    choose = workers.share(partial(_choose, counter, cast(TermParameters, options)))

    counted = text.map(partial(counter.count_batch, n_jobs=n_jobs))
    chosen = workers.run(None, call, choose, counted.map(attrgetter("tally")).merged(counter.add))
    weighed = counted.map(partial(_weigh, n_jobs=n_jobs), [chosen] * len(text.owners))
    weights = replace(chosen.result(), counter=counter)  # with the user's own tokenizer, not a copy
    n_entries = sum(weighed.map(lambda run: len(run[1].values)).gather())
    if n_entries + text.n_documents <= _SMALL:
        return weights, _joined(weighed.gather(), weights.terms.n_columns)
    shards = Shards.of(weighed.map(itemgetter(0)), weights.terms.n_columns)
    runs = weighed.map(itemgetter(1))
    return weights, SpreadRows(runs, text.starts, shards, n_entries, n_jobs)


def _choose(counter: TermCounter, options: TermParameters, tally: Tally) -> TermWeights:
    require_tokens(tally.n_documents, tally.terms.n_columns)  # any token makes a column
    return TermWeights.of(counter, Choice.of(counter, tally, options).tally, options, "l2")


def _weigh(counted: Counted, weights: TermWeights, n_jobs: int) -> tuple[np.ndarray, Rows]:
    """Those of the chosen terms that a run holds, and its rows with a column for each of them."""
    values, columns, offsets, n_columns = counted.counts
    rows = Rows(values.copy(), columns.copy(), offsets.copy(), n_columns)
    if weights.counter.fixed_terms is None:
        new_columns = _columns_among(counted.tally.terms, weights.terms)
        rows = rows.renumber_in_place(new_columns, weights.terms.n_columns)
    rows = weights.weigh_in_place(rows, n_jobs)
    is_held = count_ids(rows.columns, rows.n_columns) > 0
    held = np.flatnonzero(is_held).astype(np.int32)
    return held, rows.renumber_in_place(kept_columns(is_held), len(held))


def _joined(runs: list[tuple[np.ndarray, Rows]], n_terms: int) -> Rows:
    writer = RowWriter(n_terms)
    for held, rows in runs:
        writer.append(rows._replace(columns=held[rows.columns], n_columns=n_terms))
    return writer.finish()


def _columns_among(own: Terms, chosen: Terms) -> np.ndarray:
    """The chosen column of each of a run's own, or -1."""
    union, (of_chosen, of_own) = Terms.union([chosen, own])
    columns = np.full(union.n_columns, -1, np.int32)
    columns[of_chosen] = np.arange(chosen.n_columns)
    return columns[of_own]
