"""The terms that `min_count` and `max_features` leave a collection, as it now is.

Segments keep every term, since an update can bring one over the limits.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skemb._native.columns import add_column_sums
from skemb._text.vocabulary import Vocabulary, commonest_words, resolve_min_count
from skemb.exceptions import InputError
from skemb.ranking._sparse.bags import Bags
from skemb.ranking._sparse.census import Counted
from skemb.ranking._sparse.dictionary import Dictionary, Spellings


class Limits(NamedTuple):
    min_count: int = 1
    max_features: int | None = None

    @classmethod
    def of(cls, min_count: int | str, max_features: int | None, bags: Bags) -> Limits:
        """For a fit, which must be left a term. Updates keep what "auto" has chosen here."""
        if min_count == 1:
            return cls(1, max_features)
        occurrences = np.zeros(bags.terms.n_terms)
        add_column_sums(bags.counts, occurrences)
        return cls.of_occurrences(min_count, max_features, occurrences)

    @classmethod
    def of_occurrences(
        cls, min_count: int | str, max_features: int | None, occurrences: np.ndarray
    ) -> Limits:
        least = resolve_min_count(min_count, Vocabulary([], occurrences, int(occurrences.sum())))
        if least > occurrences.max():
            raise InputError(
                f"min_count={least} leaves no word: the commonest of the {len(occurrences):,} "
                f"words occurs {int(occurrences.max()):,} times. Lower min_count."
            )
        return cls(least, max_features)

    @property
    def keep_all(self) -> bool:
        return self.min_count == 1 and self.max_features is None

    def chosen(self, terms: Spellings, occurrences: np.ndarray) -> np.ndarray:
        """The terms that are kept, by falling count and then by spelling."""
        least = self.min_count
        if self.max_features is not None and self.max_features < len(occurrences):
            least = max(least, np.partition(occurrences, -self.max_features)[-self.max_features])
        enough = np.flatnonzero(occurrences >= least)
        if not len(enough):
            return enough
        counted = Vocabulary(terms.take(enough).words(), occurrences[enough], 0)
        return enough[commonest_words(counted, 1, self.max_features)]

    def commonest(self, parts: Sequence[Counted]) -> Dictionary:
        """The kept terms of all the parts. Only `max_features` needs such a pass over them."""
        dictionary, numbers = Dictionary.union([part.terms for part in parts])
        terms = dictionary.spellings
        own = [np.arange(part.terms.n_terms) for part in parts]
        occurrences = np.zeros(terms.n_terms)
        for part, places, new in zip(parts, own, numbers, strict=True):
            occurrences[new] += occurrences_in([part], [places])
        return Dictionary.of(terms.take(self.chosen(terms, occurrences)))


def occurrences_in(parts: Sequence[Counted], places: list[np.ndarray]) -> np.ndarray:
    """How often each of some terms occurs, given its place in each part."""
    pairs = zip((part.occurrences for part in parts), places, strict=True)
    return np.sum([counts[own] for counts, own in pairs if counts is not None], axis=0)
