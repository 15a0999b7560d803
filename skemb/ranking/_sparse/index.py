"""The model of every sparse ranker: segments of counts, scored by the statistics of them all."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from skemb._estimator.fit import State
from skemb._native.caching import derived
from skemb._native.rows import NO_COLUMNS, NO_VALUES, Rows, read_only_matrix
from skemb._text.item_ids import Word, all_as_given
from skemb._text.vocabulary import positions
from skemb.counts._analyzer import Analyzer
from skemb.exceptions import InputError
from skemb.ranking._searchable import Vectors, Wanted
from skemb.ranking._segments import Allowed, Segments
from skemb.ranking._sparse.bags import Bags, ColumnReader, TextReader
from skemb.ranking._sparse.census import Census, Counted, total_size
from skemb.ranking._sparse.dictionary import Dictionary, Spellings
from skemb.ranking._sparse.feedback import expanded, expanded_documents
from skemb.ranking._sparse.formulas import COSINE, JACCARD, WeightedQueries
from skemb.ranking._sparse.limits import Limits, occurrences_in
from skemb.ranking._sparse.norms import with_current_norms, with_fixed_norms, with_norms_among
from skemb.ranking._sparse.postings import Postings
from skemb.ranking._sparse.scorer import Scorer
from skemb.ranking._sparse.scorings import (
    BM25,
    UNIT_VECTORS,
    FinalWeights,
    Scoring,
    Statistics,
    TfIdfCosine,
    restore_scoring,
    state_of,
)
from skemb.ranking._sparse.segment import TermSegment, frequencies_in
from skemb.ranking._sparse.weighing import rarest_first
from skemb.ranking._twins import first_equal_rows
from skemb.results import SearchResult

Reader = TextReader | ColumnReader


class _Weighed(NamedTuple):
    queries: WeightedQueries
    places: list[np.ndarray]  # of their terms, in each segment


@dataclass(frozen=True, eq=False)
class TermIndex:
    reader: Reader
    scoring: Scoring
    limits: Limits
    segments: Segments[TermSegment]
    feedback: int = 0  # the best documents that a query is expanded from
    census: Census | None = None  # of the whole collection, if this is a shard of it

    @classmethod
    def of(
        cls, bags: Bags, reader: Reader, scoring: Scoring, limits: Limits, n_jobs: int | None
    ) -> TermIndex:
        segments = Segments((_segment(bags, scoring, limits, n_jobs),))
        return cls(reader, scoring, limits, segments)._updated(segments, Spellings.of([]))

    @classmethod
    def blank(cls, reader: TextReader, scoring: Scoring, limits: Limits) -> TermIndex:
        """One with no documents."""
        return cls.of(reader.read([], 1), reader, scoring, limits, 1)

    def as_shard(self, segments: Segments[TermSegment], census: Census) -> TermIndex:
        """With these settings, it scores some documents as the collection of `census` would.

        It cannot be updated, and it expands no query, since that takes all the shards.
        """
        parts = tuple(_with_norms(part, self.scoring, census) for part in segments.parts)
        return replace(self, segments=Segments(parts, segments.removed), feedback=0, census=census)

    @property
    def n_documents(self) -> int:
        return self.segments.n_documents

    def read(self, X: Any, n_jobs: int | None) -> Bags:
        queries = self.reader.read(X, n_jobs)
        return expanded(queries, self, n_jobs) if self.feedback else queries

    def own_queries(self, n_jobs: int | None) -> Bags:
        whole = self.segments.whole
        queries = Bags(whole.terms, whole.postings.derive_by_document(n_jobs))
        return expanded_documents(queries, self, n_jobs) if self.feedback else queries

    def first_twins(self, n_jobs: int | None) -> np.ndarray:
        whole = self.segments.whole
        counts = whole.postings.by_document
        values = whole.postings.tf.of(counts.values) if self.scoring.formula == JACCARD else None
        return first_equal_rows(counts if values is None else counts._replace(values=values))

    def scores(self, queries: Bags, n_jobs: int | None) -> np.ndarray:
        weighted, places = self._weigh(queries)
        pairs = zip(self._scorers, places, strict=True)
        blocks = [scorer.scores(weighted, own, n_jobs) for scorer, own in pairs]
        return self.segments.by_position(blocks)

    def search(self, queries: Bags, wanted: Wanted, n_jobs: int | None) -> SearchResult:
        weighted, places = self._weigh(queries)
        segments = self.segments

        def offer(i: int, allowed: Allowed, heaps: np.ndarray) -> None:
            self._scorers[i].offer(weighted, places[i], allowed, segments.starts[i], heaps, n_jobs)

        return segments.search(len(queries), wanted, offer)

    @property
    def as_vectors(self) -> Callable[[Bags], Vectors] | None:
        return self._as_vectors if self.scoring.formula in (COSINE, JACCARD) else None

    def added(self, X: Any, n_jobs: int | None) -> TermIndex:
        self._require_counts()
        part = _segment(self.reader.read(X, n_jobs), self.scoring, self.limits, n_jobs)
        return self._updated(self.segments.plus(part), part.terms)

    def removed(self, positions: np.ndarray, n_jobs: int | None) -> TermIndex:
        self._require_counts()
        segments = self.segments
        pairs = [*zip(segments.parts, segments.split(segments.slots_of(positions)), strict=True)]
        parts = tuple(part.without(places) for part, places in pairs)
        terms = [part.bags[places].terms for part, places in pairs if len(places)]
        changed = Dictionary.union(terms)[0].spellings if terms else Spellings.of([])
        return self._updated(Segments(parts, segments.minus(positions).removed), changed)

    def statistics(self, terms: Spellings) -> tuple[Statistics, list[np.ndarray]]:
        """With a frequency of 0 for terms outside the limits; and their places in each segment."""
        parts = self.segments.parts
        places = [part.dictionary.find(terms) for part in parts]
        if (census := self.census) is None:
            counted, n_documents = places, self.segments.n_documents
            frequencies = frequencies_in(parts, places)
        else:
            counted, n_documents = [census.dictionary.find(terms)], census.n_documents
            frequencies = census.frequencies[counted[0]]
        if self.limits.max_features is not None:
            frequencies[self._commonest.find(terms) < 0] = 0
        elif self.limits.min_count > 1:
            frequencies[occurrences_in(self._counted, counted) < self.limits.min_count] = 0
        return Statistics(terms, frequencies, n_documents), places

    @derived
    def mean_length(self) -> float:
        total = total_size(self.segments) if self.census is None else self.census.total_size
        return total / (self.census or self).n_documents if total else 1.0

    @derived
    def vocabulary(self) -> dict[Word, int]:
        return vocabulary_of(self._kept_terms)

    @derived
    def postings(self) -> Any:
        return self.weights_of(self._kept_terms)

    def weights_of(self, terms: Spellings) -> Any:
        """A read-only CSR matrix: what each term, at a value of 1, adds to each document."""
        whole = self.segments.whole
        by_term = whole.postings.by_term()._replace(values=self._scorer(whole).impacts())
        offsets = np.append(by_term.offsets, by_term.offsets[-1])  # an empty row for unknown terms
        places = whole.dictionary.find(terms) % (by_term.n_rows + 1)
        weights, documents, offsets, n_documents = by_term._replace(offsets=offsets).take(places)
        no_rows = Rows(NO_VALUES, NO_COLUMNS, np.zeros(1, np.int64), terms.n_terms)
        _, factors = self.scoring.queries(no_rows, self.statistics(terms)[0])
        weights = weights * factors.repeat(np.diff(offsets))
        return read_only_matrix(Rows(weights, documents, offsets, n_documents).to_csr())

    @derived
    def _kept_terms(self) -> Spellings:
        whole = self.segments.whole
        if isinstance(self.scoring, FinalWeights):  # which were stored in that order
            return whole.terms
        return whole.terms.take(self.limits.chosen(whole.terms, whole.postings.by_term().sums()))

    @derived
    def _scorers(self) -> list[Scorer]:
        return [*map(self._scorer, self.segments.parts)]

    def _scorer(self, part: TermSegment) -> Scorer:
        sizes = part.sizes
        if isinstance(self.scoring, BM25):
            sizes = self.scoring.dampings(sizes, self.mean_length)
        return Scorer(part.postings, sizes, self.scoring.formula)

    @derived
    def _counted(self) -> tuple[Counted, ...]:
        return self.segments.parts if self.census is None else (self.census,)

    @derived
    def _commonest(self) -> Dictionary:
        return self.limits.commonest(self._counted)

    def _weigh(self, bags: Bags) -> _Weighed:
        statistics, places = self.statistics(bags.terms)
        values, factors = self.scoring.queries(bags.counts, statistics)
        return _Weighed(rarest_first(values, factors, statistics, self.scoring.formula), places)

    def _as_vectors(self, bags: Bags) -> Vectors:
        whole = self.segments.whole
        statistics, _ = self.statistics(bags.terms)
        rows, _ = self.scoring.queries(bags.counts, statistics)
        is_jaccard = self.scoring.formula == JACCARD
        sizes = rows.lengths.astype(np.float32) if is_jaccard else NO_VALUES
        if bags.terms is not whole.terms or not self.limits.keep_all:
            columns = np.where(statistics.frequencies, whole.dictionary.find(bags.terms), -1)
            rows = Rows(
                rows.values.copy(), rows.columns.copy(), rows.offsets.copy(), rows.n_columns
            )
            rows = rows.renumber_in_place(columns.astype(np.int32), whole.terms.n_terms)
        return Vectors(is_jaccard, rows, sizes)

    def _updated(self, segments: Segments[TermSegment], changed: Spellings) -> TermIndex:
        if isinstance(self.scoring, TfIdfCosine) and self.scoring.fitted is None:
            segments = with_current_norms(segments, self.segments.parts, changed)
        return replace(self, segments=segments.tidied())

    def _require_counts(self) -> None:
        if isinstance(self.scoring, FinalWeights) and self.scoring != UNIT_VECTORS:
            raise InputError(
                "This ranker was stored by skemb 0.1, which kept weights and not the counts that "
                "an update needs. Fit it again."
            )

    def state(self) -> State:
        """One segment, so that nothing of a removed document is stored."""
        reader = self.reader
        return {
            "analyzer": reader.analyzer.state() if isinstance(reader, TextReader) else None,
            "scoring": state_of(self.scoring),
            "limits": tuple(self.limits),
            "segment": self.segments.whole.state(),
            "feedback": self.feedback,
        }

    @classmethod
    def restore(cls, state: State) -> TermIndex:
        analyzer, limits = state["analyzer"], Limits(*state["limits"])
        reader = ColumnReader() if analyzer is None else TextReader(Analyzer.restore(analyzer))
        scoring = restore_scoring(state["scoring"])
        if "segment" in state:
            part = TermSegment.restore(state["segment"], scoring.document_tf())
        else:
            part = _from_weights(state["words"], state["weights"], state["sizes"], scoring)
        part = part if limits.keep_all else part.with_occurrences()
        return cls(reader, scoring, limits, Segments((part,)), state.get("feedback", 0))


def vocabulary_of(terms: Spellings) -> dict[Word, int]:
    return positions(all_as_given(terms.words()))


def _segment(bags: Bags, scoring: Scoring, limits: Limits, n_jobs: int | None) -> TermSegment:
    part = TermSegment.of(bags, scoring.sizes(bags.counts), scoring.document_tf(), n_jobs)
    part = _with_norms(part, scoring, None)
    return part if limits.keep_all else part.with_occurrences()


def _with_norms(part: TermSegment, scoring: Scoring, census: Census | None) -> TermSegment:
    """Without a census, norms that follow the idf are left to `with_current_norms`."""
    if not isinstance(scoring, TfIdfCosine):
        return part
    if scoring.fitted is not None:
        return with_fixed_norms(part, scoring.term_weights(scoring.fitted.of(part.terms)))
    if census is None:
        return part
    return with_norms_among(part, census.as_fitted().of(part.terms).frequencies, census.n_documents)


def _from_weights(words: bytes, weights: tuple, sizes: np.ndarray, scoring: Scoring) -> TermSegment:
    """From what skemb 0.1 stored: the arrays of a CSR matrix of words by documents."""
    terms = Spellings.of_packed(words + b"\0")
    values, documents, offsets = weights
    shape = terms.n_terms, len(sizes)
    values, documents, offsets, n = Rows.checked(values, documents, offsets, shape)
    postings = Postings.of(Rows(values.copy(), documents.copy(), offsets, n), scoring.document_tf())
    return TermSegment(
        Dictionary.of(terms), postings, sizes.astype(np.float32), postings.frequencies
    )
