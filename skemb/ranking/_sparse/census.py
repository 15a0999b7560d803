"""The statistics of a collection that is held in several indices."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skemb.ranking._segments import Segments
from skemb.ranking._sparse.dictionary import Dictionary, Spellings
from skemb.ranking._sparse.scorings import FittedFrequencies
from skemb.ranking._sparse.segment import TermSegment


@dataclass(frozen=True, eq=False)
class Census:
    """Each of its terms occurs. As in a segment, the counts end in a 0 for the term -1."""

    dictionary: Dictionary
    frequencies: np.ndarray
    occurrences: np.ndarray | None  # only if all the segments count them
    n_documents: int
    total_size: float

    @classmethod
    def of(cls, segments: Segments[TermSegment]) -> Census:
        return cls(*_summed(segments.parts), segments.n_documents, total_size(segments))

    @classmethod
    def added(cls, parts: Sequence[Census]) -> Census:
        n_documents = sum(part.n_documents for part in parts)
        return cls(*_summed(parts), n_documents, sum(part.total_size for part in parts))

    @property
    def terms(self) -> Spellings:
        return self.dictionary.spellings

    def as_fitted(self) -> FittedFrequencies:
        return FittedFrequencies(self.dictionary, self.frequencies, self.n_documents)


Counted = TermSegment | Census


def total_size(segments: Segments[TermSegment]) -> float:
    """Of the documents that are not removed."""
    pairs = zip(segments.parts, segments.split(segments.removed), strict=True)
    return sum(
        part.sizes.sum(dtype=np.float64) - part.sizes[removed].sum(dtype=np.float64)
        for part, removed in pairs
    )


def _summed(parts: Sequence[Counted]) -> tuple[Dictionary, np.ndarray, np.ndarray | None]:
    first = parts[0]
    if len(parts) == 1 and first.frequencies[:-1].all():
        return first.dictionary, first.frequencies, first.occurrences
    used = [np.flatnonzero(part.frequencies) for part in parts]
    terms = [part.terms.take(own) for part, own in zip(parts, used, strict=True)]
    dictionary, numbers = Dictionary.union(terms)

    def total(counts: list[np.ndarray]) -> np.ndarray:
        sums = np.zeros(dictionary.spellings.n_terms + 1, counts[0].dtype)
        for own, old, new in zip(counts, used, numbers, strict=True):
            sums[new] += own[old]
        return sums

    frequencies = total([part.frequencies for part in parts])
    occurrences = [part.occurrences for part in parts if part.occurrences is not None]
    return dictionary, frequencies, total(occurrences) if len(occurrences) == len(parts) else None
