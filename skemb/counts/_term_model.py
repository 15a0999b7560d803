"""The base of the estimators that start from a TF-IDF matrix."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from skemb._estimator.base import TextTransformer
from skemb._native.rows import Rows, RowWriter, normalized, row_blocks
from skemb._native.threads import run_jobs
from skemb._parameters import InputError, is_integer
from skemb._text.documents import Documents
from skemb._text.lexicon import Lexicon
from skemb._text.term_weights import inverse_document_frequencies, weigh
from skemb._text.vocabulary import positions, require_documents
from skemb.counts._analyzer import Analyzer
from skemb.counts._tally import Tally, add_counts
from skemb.counts._terms import Terms


class TermModel(TextTransformer):
    """Learns terms and their idf, and encodes documents as term counts."""

    tf: Any
    idf: Any
    log_base: float
    ngram_range: tuple[int, int]
    analyzer: Any
    min_df: float
    max_df: float
    max_features: int | None
    vocabulary: Any

    @cached_property
    def vocabulary_(self) -> dict[str, int]:
        """The column of each term. It is built on first use: `transform` does not need it."""
        self._require_fit()
        if self.vocabulary is not None:
            return self._fixed_columns()
        return positions(self._terms.names().tolist())

    @cached_property
    def _terms(self) -> Terms:
        return Terms.restore(*self.terms_)

    @cached_property
    def _lexicon(self) -> Lexicon | None:
        return self._analyzer.lexicon(self._terms)

    def _term_names(self) -> np.ndarray:
        if self.vocabulary is None:
            return self._terms.names()
        return np.array(sorted(self.vocabulary_, key=self.vocabulary_.__getitem__), object)

    @cached_property
    def _analyzer(self) -> Analyzer:
        return Analyzer(self._tokenizer(), self.analyzer, *map(int, self.ngram_range))

    def _fixed_columns(self) -> dict[str, int]:
        given = self.vocabulary
        terms = sorted(given) if isinstance(given, set | frozenset) else list(given)
        columns = (
            [given[term] for term in terms] if isinstance(given, Mapping) else range(len(terms))
        )
        if not terms or len(set(terms)) < len(terms):
            raise InputError("vocabulary must hold at least one term, and each term once.")
        if not all(map(is_integer, columns)) or sorted(columns) != list(range(len(terms))):
            raise InputError(
                f"vocabulary must give each of the columns 0 to {len(terms) - 1} once."
            )
        return dict(zip(map(str, terms), map(int, columns), strict=True))

    def _tally(self, X: Documents, writer: RowWriter | None, is_batch: bool = False) -> Tally:
        """Count the terms of `X`, and append its rows of counts to `writer`, if given."""
        analyzer = self._analyzer
        if self.analyzer == "char" and self.stop_words is not None:
            raise InputError(
                "analyzer='char' sees no words to drop. Use 'char_wb', or stop_words=None."
            )
        sizes: list[int] = []

        def collect(counts: Rows) -> None:
            add_counts(frequencies, counts)
            sizes.append(counts.n_rows)
            if writer is not None:
                writer.append(counts)

        if self.vocabulary is None:
            min_count = 1 if is_batch or not is_integer(self.min_df) else int(self.min_df)
            terms, reading = analyzer.discover(X, self.n_jobs, is_batch, min_count)
            frequencies = np.zeros((terms.n_columns, 2), np.int64)
            if writer is not None:
                writer.capacity = len(reading.documents.ids)
            analyzer.count_blocks(reading, terms, len(frequencies), self.n_jobs, collect)
        else:
            terms = analyzer.fixed_terms(self._fixed_columns())
            frequencies = np.zeros((len(self.vocabulary), 2), np.int64)
            lexicon = analyzer.lexicon(terms)
            analyzer.count_known(X, terms, lexicon, len(frequencies), self.n_jobs, collect)
        if not is_batch:
            require_documents(sum(sizes))
        return Tally(terms, frequencies, sum(sizes))

    def _fit_tally(self, tally: Tally) -> np.ndarray | None:
        """Choose the terms and weigh them. Returns their new columns, if any is dropped."""
        terms, frequencies, new_columns = tally.terms, tally.frequencies[:, 0], None
        if self.vocabulary is None:
            chosen = tally.select(self.min_df, self.max_df, self.max_features)
            if chosen.min() < 0:
                terms, frequencies = terms.renumbered(chosen), frequencies[chosen >= 0]
                new_columns = chosen
        self._terms, self.terms_ = terms, terms.state
        idf = inverse_document_frequencies(frequencies, tally.n_documents, self.idf, self.log_base)
        self.idf_ = idf.astype(np.float32)
        return new_columns

    def _fit(self, X: Documents) -> Rows:
        writer = RowWriter()
        new_columns = self._fit_tally(self._tally(X, writer))
        return writer.finish() if new_columns is None else writer.finish().renumbered(new_columns)

    def _encode(self, X: Documents) -> Rows:
        writer, n_columns = RowWriter(), len(self.idf_)
        self._analyzer.count_known(
            X, self._terms, self._lexicon, n_columns, self.n_jobs, writer.append
        )
        return writer.finish()

    def _weights(self, counts: Rows, norm: str | None) -> Rows:
        """In place."""

        def weigh_block(rows: slice) -> None:
            normalized(weigh(counts.part(rows), self.tf, self.idf_, self.log_base), norm)

        run_jobs(weigh_block, row_blocks(counts.offsets, 1 << 19, 1 << 16), self.n_jobs)
        return counts
