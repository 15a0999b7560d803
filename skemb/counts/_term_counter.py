"""Count the terms of training documents, for TF-IDF and LSA."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple, Protocol

from skemb._estimator.fit import State
from skemb._native.row_writer import RowWriter
from skemb._native.rows import Rows
from skemb._parameters import is_integer
from skemb._text.documents import Documents
from skemb._text.item_ids import as_text
from skemb._text.term_weights import Frequencies
from skemb._text.vocabulary import require_documents
from skemb.counts._analyzer import Analyzer, AnalyzerParameters
from skemb.counts._tally import Tally
from skemb.exceptions import InputError


class TermParameters(AnalyzerParameters, Protocol):
    tf: Any
    idf: Any
    log_base: float
    min_df: float
    max_df: float
    max_features: int | None
    vocabulary: Collection[str] | None


class Counted(NamedTuple):
    tally: Tally
    counts: Rows  # of each document, if they were asked for


class TermCounter(NamedTuple):
    """All that decides what is counted. The tallies of equal counters can be added up."""

    analyzer: Analyzer
    fixed_terms: tuple[str, ...] | None  # the user's vocabulary, by column

    @classmethod
    def of(cls, parameters: TermParameters) -> TermCounter:
        analyzer = Analyzer.of(parameters)
        if parameters.vocabulary is None:
            return cls(analyzer, None)
        fixed_terms = _by_column(parameters.vocabulary)
        return cls(analyzer.keeping(fixed_terms), fixed_terms)

    @property
    def options(self) -> tuple[Any, ...]:
        """What the user chose."""
        tokenizer, *ngrams = self.analyzer
        return tokenizer.options, ngrams, self.fixed_terms

    def count_all(
        self, X: Documents, min_df: float, n_jobs: int | None, keep_counts: bool
    ) -> Counted:
        """All the training documents, so that words which cannot reach `min_df` may be left out."""
        min_count = int(min_df) if is_integer(min_df) else 1
        counted = self._count(X, n_jobs, min_count, keep_counts, may_be_empty=False)
        require_documents(counted.tally.n_documents)
        return counted

    def tally_batch(self, X: Documents, n_jobs: int | None) -> Tally:
        """Some of the training documents, or none."""
        return self._count(X, n_jobs, min_count=1, keep_counts=False, may_be_empty=True).tally

    def count_batch(self, X: Documents, n_jobs: int | None) -> Counted:
        """The same with each document's counts, in the terms of this batch alone."""
        return self._count(X, n_jobs, min_count=1, keep_counts=True, may_be_empty=True)

    def add(self, tallies: list[Tally]) -> Tally:
        return Tally.sum(tallies, same_terms=self.fixed_terms is not None)

    def _count(
        self,
        X: Documents,
        n_jobs: int | None,
        min_count: int,
        keep_counts: bool,
        may_be_empty: bool,
    ) -> Counted:
        analyzer = self.analyzer
        block_sizes = list[int]()

        def collect(counts: Rows) -> None:
            frequencies.add(counts)
            block_sizes.append(counts.n_rows)
            if keep_counts:
                writer.append(counts)

        if self.fixed_terms is None:
            terms, reading = analyzer.discover(X, n_jobs, may_be_empty, min_count)
            frequencies = Frequencies.zeros(terms.n_columns)
            writer = RowWriter(terms.n_columns, len(reading.documents.ids))
            analyzer.count_blocks(reading, terms, n_jobs, collect)
        else:
            terms = analyzer.fixed_terms(self.fixed_terms)
            frequencies = Frequencies.zeros(terms.n_columns)
            writer = RowWriter(terms.n_columns)
            analyzer.count_known(X, terms, analyzer.lexicon(terms), n_jobs, collect)
        return Counted(Tally(terms, frequencies, sum(block_sizes)), writer.finish())

    def state(self) -> State:
        return self.analyzer.state() | {"fixed_terms": self.fixed_terms}

    @classmethod
    def restore(cls, state: State) -> TermCounter:
        return cls(Analyzer.restore(state), state["fixed_terms"])


def _by_column(given: Collection[str]) -> tuple[str, ...]:
    terms = sorted(given, key=as_text) if isinstance(given, set | frozenset) else list(given)
    if not terms or len(set(terms)) < len(terms):
        raise InputError("vocabulary must hold at least one term, and each term once.")
    if isinstance(given, Mapping):
        columns = list(given.values())
        if not all(map(is_integer, columns)) or sorted(columns) != list(range(len(terms))):
            raise InputError(
                f"vocabulary must give each of the columns 0 to {len(terms) - 1} once."
            )
        terms.sort(key=given.__getitem__)
    return tuple(str(as_text(term)) for term in terms)
