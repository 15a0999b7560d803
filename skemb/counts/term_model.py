"""The base of the estimators that start from a TF-IDF matrix."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from skemb._native.rows import Rows, drained, normalized, stack
from skemb._native.threads import map_jobs
from skemb._parameters import InputError, is_integer
from skemb.counts.analyzer import Analyzer
from skemb.counts.tally import Tally, add_counts
from skemb.counts.terms import Terms
from skemb.text.documents import Documents
from skemb.text.estimator import TextTransformer
from skemb.text.lexicon import Lexicon
from skemb.text.term_weights import inverse_document_frequencies, weigh
from skemb.text.vocabulary import positions, require_documents


class TermModel(TextTransformer):
    """Learns terms and their idf, and encodes documents as blocks of term counts."""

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

    def _tally(self, X: Documents, blocks: list[Rows] | None, is_batch: bool = False) -> Tally:
        """Count the terms of `X`, and append its rows of counts to `blocks`, if given."""
        analyzer = self._analyzer
        if self.analyzer == "char" and self.stop_words is not None:
            raise InputError(
                "analyzer='char' sees no words to drop. Use 'char_wb', or stop_words=None."
            )
        if self.vocabulary is None:
            terms, reading = analyzer.discover(
                X,
                self.n_jobs,
                is_batch,
                1 if is_batch or not is_integer(self.min_df) else int(self.min_df),
            )
            n_columns = terms.n_columns
        else:
            terms, n_columns = analyzer.fixed_terms(self._fixed_columns()), len(self.vocabulary)
            reading = analyzer.read(X, terms, analyzer.lexicon(terms), self.n_jobs)
            if not is_batch:
                require_documents(reading.documents.n_documents)
        frequencies = np.zeros((n_columns, 2), np.int64)

        def collect(counts: Rows) -> None:
            add_counts(frequencies, counts)
            if blocks is not None:
                blocks.append(counts)

        analyzer.count_blocks(reading, terms, n_columns, self.n_jobs, collect)
        return Tally(terms, frequencies, reading.documents.n_documents)

    def _fit_tally(self, tally: Tally, blocks: list[Rows]) -> list[Rows]:
        """Choose the terms and weigh them. Returns `blocks` in the chosen columns."""
        terms, frequencies = tally.terms, tally.frequencies[:, 0]
        if self.vocabulary is None:
            new_columns = tally.select(self.min_df, self.max_df, self.max_features)
            if new_columns.min() < 0:
                terms, frequencies = terms.renumbered(new_columns), frequencies[new_columns >= 0]
                blocks = map_jobs(
                    lambda block: block.renumbered(new_columns), drained(blocks), self.n_jobs
                )
        self._terms, self.terms_ = terms, terms.state
        idf = inverse_document_frequencies(frequencies, tally.n_documents, self.idf, self.log_base)
        self.idf_ = idf.astype(np.float32)
        return blocks

    def _fit(self, X: Documents) -> list[Rows]:
        blocks: list[Rows] = []
        return self._fit_tally(self._tally(X, blocks), blocks)

    def _encode(self, X: Documents) -> list[Rows]:
        analyzer, blocks = self._analyzer, list[Rows]()
        reading = analyzer.read(X, self._terms, self._lexicon, self.n_jobs)
        analyzer.count_blocks(reading, self._terms, len(self.idf_), self.n_jobs, blocks.append)
        return blocks

    def _weights(self, blocks: list[Rows], norm: str | None) -> Rows:
        def weigh_block(counts: Rows) -> Rows:
            return normalized(weigh(counts, self.tf, self.idf_, self.log_base), norm)

        return stack(map_jobs(weigh_block, drained(blocks), self.n_jobs), self.n_jobs)
