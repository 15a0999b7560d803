"""Index a Dask collection on the workers that hold it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from skemb._text.documents import Documents
from skemb._text.spread_text import SpreadText
from skemb._text.workers import call
from skemb.counts._analyzer import Analyzer
from skemb.counts.tfidf import TfIdf
from skemb.ranking._cosines import Cosines
from skemb.ranking._shards.model import Sharded, census_over, new_shards
from skemb.ranking._shards.shard import Portable, index_of, with_index
from skemb.ranking._sparse.bags import TextReader
from skemb.ranking._sparse.census import Census
from skemb.ranking._sparse.index import TermIndex
from skemb.ranking._sparse.limits import Limits
from skemb.ranking._sparse.scorings import Scoring, TfIdfCosine
from skemb.ranking._vectorizing import vectorize


def shard_terms(
    text: SpreadText,
    reader: TextReader,
    scoring: Scoring,
    min_count: int | str,
    max_features: int | None,
    feedback: int,
    n_jobs: int | None,
) -> Sharded:
    def settle(index: TermIndex, census: Census) -> TermIndex:
        if census.occurrences is None:
            return index
        limits = Limits.of_occurrences(min_count, max_features, census.occurrences[:-1])
        return replace(index, limits=limits)

    # Until they are settled, the limits only tell the shards whether to count occurrences.
    blank = TermIndex.blank(reader, scoring, Limits(1 if min_count == 1 else 2, max_features))
    return _shard_text(text, replace(blank, feedback=feedback), settle, n_jobs)


def shard_tfidf(text: SpreadText, tfidf: TfIdf, keeps_idf: bool, n_jobs: int | None) -> Sharded:
    """As `Cosines.of_text`."""
    scoring = TfIdfCosine(tfidf.tf, tfidf.idf, tfidf.log_base)

    def settle(index: TermIndex, census: Census) -> TermIndex:
        fitted = census.as_fitted() if keeps_idf else None
        return replace(index, scoring=scoring._replace(fitted=fitted))

    blank = Cosines(TermIndex.blank(TextReader(Analyzer.of(tfidf)), scoring, Limits()), tfidf=tfidf)
    return _shard_text(text, blank, settle, tfidf.n_jobs if n_jobs is None else n_jobs)


def shard_vectors(text: SpreadText, vectorizer: Any, n_jobs: int | None) -> Sharded:
    """With a fitted vectorizer."""
    first_run = text._replace(
        pieces=text.pieces[:1], owners=text.owners[:1], starts=text.starts[:2]
    )
    [no_rows] = first_run.map(partial(_no_rows, vectorizer)).gather()
    blank = Cosines.of_matrix(no_rows, vectorizer, 1)
    on_workers = text.workers.share(Portable(blank))
    return Sharded.of(blank, on_workers, new_shards(text, on_workers, n_jobs))


def _no_rows(vectorizer: Any, documents: Documents) -> Any:
    """A vectorizer's width and kind show only in its rows, and it may refuse to give none."""
    return vectorize(vectorizer, "transform", [*islice(documents, 1)])[np.arange(0)]


def _shard_text(
    text: SpreadText,
    blank: TermIndex | Cosines,
    settle: Callable[[TermIndex, Census], TermIndex],
    n_jobs: int | None,
) -> Sharded:
    """`settle` gives the index those of its settings that a fit takes from the collection."""

    def settled(unsettled: Portable, census: Census) -> Portable:
        index = index_of(unsettled.model)
        index.reader.require_terms(census.n_documents, census.terms.n_terms)
        return Portable(with_index(unsettled.model, settle(index, census)))

    workers = text.workers
    unsettled = workers.share(Portable(blank))
    shards = new_shards(text, unsettled, n_jobs)
    census = census_over(shards)
    final = workers.run(None, call, workers.share(settled), unsettled, census).result()
    # Sent anew, since a task that depends on the census would keep the first shards' history.
    return Sharded.of(final.model, workers.share(final), shards, census)
