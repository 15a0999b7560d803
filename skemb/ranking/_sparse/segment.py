"""Some documents with their own dictionary and postings: a whole index, but for the statistics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from skemb._estimator.fit import State
from skemb._native.columns import transposed
from skemb._native.jit import kernel, read_only
from skemb._native.rows import Rows
from skemb._native.sizes import require_size
from skemb.ranking._sparse.bags import Bags
from skemb.ranking._sparse.dictionary import Dictionary, Spellings
from skemb.ranking._sparse.postings import Postings, Tf


@dataclass(frozen=True, eq=False)
class TermSegment:
    """Its frequencies and occurrences leave out removed documents, and end in a 0 for term -1."""

    dictionary: Dictionary
    postings: Postings
    sizes: np.ndarray  # of the documents, in the sense of the formula
    frequencies: np.ndarray
    occurrences: np.ndarray | None = None  # only if the vocabulary is limited by them
    moments: np.ndarray | None = None  # only for norms that follow the idf

    @classmethod
    def of(cls, bags: Bags, sizes: np.ndarray, tf: Tf, n_jobs: int | None) -> TermSegment:
        postings = Postings.of(transposed(bags.counts, n_jobs), tf)
        return cls(Dictionary.of(bags.terms), postings, sizes, postings.frequencies)

    @classmethod
    def merged(cls, parts: Sequence[tuple[TermSegment, np.ndarray]]) -> TermSegment:
        used = [np.flatnonzero(part.frequencies) for part, _ in parts]
        spellings = [part.terms.take(terms) for (part, _), terms in zip(parts, used, strict=True)]
        dictionary, new_terms = Dictionary.union(spellings)
        offsets = np.zeros(dictionary.spellings.n_terms + 1, np.int64)
        for (part, _), old, new in zip(parts, used, new_terms, strict=True):
            offsets[new + 1] += part.frequencies[old]
        offsets = offsets.cumsum()
        values, documents = np.empty(offsets[-1], np.float32), np.empty(offsets[-1], np.int32)
        cursors, n_documents = offsets.copy(), 0
        for (part, is_kept), old, new in zip(parts, used, new_terms, strict=True):
            places = np.where(is_kept, is_kept.cumsum() + (n_documents - 1), -1)
            by_term = part.postings.by_term().read_only()
            _append_postings(by_term, old, new, places, cursors, values, documents)
            n_documents += int(is_kept.sum())
        first = parts[0][0]
        postings = Postings.of(Rows(values, documents, offsets, n_documents), first.postings.tf)
        sizes = np.concatenate([part.sizes[is_kept] for part, is_kept in parts])
        segment = cls(dictionary, postings, sizes, postings.frequencies)
        moments = [part.moments[is_kept] for part, is_kept in parts if part.moments is not None]
        if len(moments) == len(parts):
            segment = replace(segment, moments=np.concatenate(moments))
        return segment if first.occurrences is None else segment.with_occurrences()

    def __len__(self) -> int:
        return self.postings.n_documents

    @property
    def terms(self) -> Spellings:
        return self.dictionary.spellings

    @property
    def bags(self) -> Bags:
        return Bags(self.terms, self.postings.by_document)

    def with_occurrences(self) -> TermSegment:
        """For a segment from which nothing has been removed."""
        return replace(self, occurrences=np.append(self.postings.by_term().sums(), 0))

    def without(self, places: np.ndarray) -> TermSegment:
        """It keeps the postings of these documents, but no longer counts them."""
        if not len(places):
            return self
        counts, terms, _, _ = self.postings.by_document.take(places)
        frequencies, occurrences = self.frequencies.copy(), self.occurrences
        np.subtract.at(frequencies, terms, np.int32(1))
        if occurrences is not None:
            occurrences = occurrences.copy()
            np.subtract.at(occurrences, terms, counts.astype(np.float64))
        return replace(self, frequencies=frequencies, occurrences=occurrences)

    def state(self) -> State:
        """Of a segment from which nothing has been removed."""
        parts = {"dictionary": self.dictionary.state(), "postings": self.postings.state()}
        return parts | {"sizes": self.sizes}

    @classmethod
    def restore(cls, state: State, tf: Tf) -> TermSegment:
        dictionary = Dictionary.restore(state["dictionary"])
        postings = Postings.restore(state["postings"], tf)
        require_size("the postings' terms", len(postings.offsets), len(dictionary.spellings.starts))
        require_size("the documents' sizes", len(state["sizes"]), postings.n_documents)
        return cls(
            dictionary, postings, read_only(np.asarray(state["sizes"])), postings.frequencies
        )


def frequencies_in(parts: Sequence[TermSegment], places: list[np.ndarray]) -> np.ndarray:
    """The documents that hold each of some terms, given its place in each part."""
    frequencies = parts[0].frequencies[places[0]]
    for i in range(1, len(parts)):
        frequencies += parts[i].frequencies[places[i]]
    return frequencies


@kernel
def _append_postings(
    by_term: Rows,
    old_terms: np.ndarray,
    new_terms: np.ndarray,
    places: np.ndarray,
    cursors: np.ndarray,
    values: np.ndarray,
    documents: np.ndarray,
) -> None:
    """`places` has each document's new number or -1, and `cursors` each new term's next entry."""
    for i, term in enumerate(old_terms):
        cursor = cursors[new_terms[i]]
        for entry in range(np.uint64(by_term.offsets[term]), np.uint64(by_term.offsets[term + 1])):
            place = places[np.uint32(by_term.columns[entry])]
            if place >= 0:
                values[cursor], documents[cursor] = by_term.values[entry], place
                cursor += 1
        cursors[new_terms[i]] = cursor
