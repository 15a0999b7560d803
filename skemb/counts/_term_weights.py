"""Fitted TF-IDF weights: the model of `TfIdf`, and the first half of LSA's."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skemb._estimator.fit import State
from skemb._native.caching import derived
from skemb._native.jit import read_only
from skemb._native.norms import normalize_in_place
from skemb._native.row_writer import RowWriter
from skemb._native.rows import Rows, row_blocks
from skemb._native.threads import run_jobs
from skemb._text.documents import Documents
from skemb._text.item_ids import Word, all_as_given
from skemb._text.lexicon import Lexicon
from skemb._text.term_weights import inverse_document_frequencies, weigh_in_place
from skemb._text.vocabulary import positions
from skemb.counts._tally import Tally, kept_columns
from skemb.counts._term_counter import TermCounter, TermParameters
from skemb.counts._terms import Terms


@dataclass(frozen=True, eq=False)
class TermWeights:
    counter: TermCounter
    terms: Terms
    idf: np.ndarray
    tf: str
    log_base: float
    norm: str | None

    @classmethod
    def of(
        cls, counter: TermCounter, tally: Tally, parameters: TermParameters, norm: str | None
    ) -> TermWeights:
        """For all the terms of a tally."""
        idf = inverse_document_frequencies(
            tally.frequencies.documents, tally.n_documents, parameters.idf, parameters.log_base
        )
        return cls(counter, tally.terms, idf, parameters.tf, parameters.log_base, norm)

    def names(self) -> np.ndarray:
        fixed = self.counter.fixed_terms
        return self.terms.names() if fixed is None else np.array(fixed, object)

    def given_names(self) -> np.ndarray:
        return np.array(all_as_given(self.names().tolist()), object)

    @derived
    def vocabulary(self) -> dict[Word, int]:
        return positions(self.given_names().tolist())

    @derived
    def _lexicon(self) -> Lexicon | None:
        return self.counter.analyzer.lexicon(self.terms)

    def rows(self, X: Documents, n_jobs: int | None) -> Rows:
        writer = RowWriter(self.terms.n_columns)
        self.counter.analyzer.count_known(X, self.terms, self._lexicon, n_jobs, writer.append)
        # In a pass of its own, the idf of many n-grams stays in the cache.
        return self.weigh_in_place(writer.finish(), n_jobs)

    def weigh_in_place(self, counts: Rows, n_jobs: int | None) -> Rows:
        def weigh(rows: slice) -> None:
            block = weigh_in_place(counts.block(rows), self.tf, self.idf, self.log_base)
            normalize_in_place(block, self.norm)

        run_jobs(weigh, row_blocks(counts.offsets, 1 << 19, 1 << 16), n_jobs)
        return counts

    def state(self) -> State:
        return {
            "counter": self.counter.state(),
            "terms": self.terms.state,
            "idf": self.idf,
            "tf": self.tf,
            "log_base": self.log_base,
            "norm": self.norm,
        }

    @classmethod
    def restore(cls, state: State) -> TermWeights:
        counter = TermCounter.restore(state["counter"])
        terms = Terms(*state["terms"])
        idf = read_only(state["idf"])
        return cls(counter, terms, idf, state["tf"], state["log_base"], state["norm"])


class Choice(NamedTuple):
    """The terms of a tally that become columns."""

    is_kept: np.ndarray
    tally: Tally  # of those alone

    @classmethod
    def of(cls, counter: TermCounter, tally: Tally, parameters: TermParameters) -> Choice:
        if counter.fixed_terms is not None:
            return cls(np.ones(tally.terms.n_columns, bool), tally)
        is_kept = tally.select(parameters.min_df, parameters.max_df, parameters.max_features)
        return cls(is_kept, tally.subset(is_kept))

    def apply_in_place(self, counts: Rows) -> Rows:
        if self.is_kept.all():
            return counts
        return counts.renumber_in_place(kept_columns(self.is_kept), self.tally.terms.n_columns)
