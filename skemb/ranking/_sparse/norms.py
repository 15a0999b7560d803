"""The norms of TF-IDF vectors, kept up to date as documents come and go.

The smooth idf is ``level - discount``, with ``level = 1 + ln(1 + N)`` and ``discount =
ln(1 + df)``. A document's squared norm therefore follows from its three *moments*: the sums of
tf² times the discount to the powers 0, 1 and 2. An update changes the level, which is one number,
and the moments only where it changes a term's df.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skemb._native.jit import kernel, kernel_family
from skemb.ranking._segments import Segments
from skemb.ranking._sparse.dictionary import Spellings
from skemb.ranking._sparse.postings import Lists, document_at, worth_at
from skemb.ranking._sparse.segment import TermSegment, frequencies_in

_TINY = np.float32(1e-30)


def with_fixed_norms(part: TermSegment, idf: np.ndarray) -> TermSegment:
    """For an idf of its terms that never changes."""
    return replace(part, sizes=_inverse_norms(_moments(part, -idf.astype(np.float64)), 0.0))


def with_norms_among(part: TermSegment, frequencies: np.ndarray, n_documents: int) -> TermSegment:
    """For a part of a collection in which its terms have these frequencies."""
    moments = _moments(part, np.log1p(frequencies))
    return replace(part, moments=moments, sizes=_inverse_norms(moments, _level(n_documents)))


def with_current_norms(
    segments: Segments[TermSegment], before: Sequence[TermSegment], changed: Spellings
) -> Segments[TermSegment]:
    """`changed` has the terms whose df is no longer what it was in the parts `before`."""
    level = _level(segments.n_documents)
    changes = _powers(_discounts(segments.parts, changed)) - _powers(_discounts(before, changed))
    parts = []
    for part in segments.parts:
        if part.moments is None:
            moments = _moments(part, _discounts(segments.parts, part.terms))
        else:
            moments = _plus(part.moments.copy(), part, part.dictionary.find(changed), changes)
        parts.append(replace(part, moments=moments, sizes=_inverse_norms(moments, level)))
    return Segments(tuple(parts), segments.removed)


def _level(n_documents: int) -> float:
    return 1 + np.log1p(n_documents)


def _discounts(parts: Sequence[TermSegment], terms: Spellings) -> np.ndarray:
    places = [
        np.arange(terms.n_terms) if part.terms is terms else part.dictionary.find(terms)
        for part in parts
    ]
    return np.log1p(frequencies_in(parts, places))


def _powers(discounts: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(discounts)), discounts, discounts**2])


def _moments(part: TermSegment, discounts: np.ndarray) -> np.ndarray:
    return _plus(np.zeros((len(part), 3)), part, np.arange(len(discounts)), _powers(discounts))


def _plus(
    moments: np.ndarray, part: TermSegment, terms: np.ndarray, powers: np.ndarray
) -> np.ndarray:
    _add_moments(part.postings.variant)(part.postings.lists(), terms, powers, moments)
    return moments


@kernel_family
def _add_moments(arrays: tuple, terms: np.ndarray, powers: np.ndarray, moments: np.ndarray) -> None:
    """`powers` is (n_terms, 3), and `moments` (n_documents, 3). The term -1 is passed over."""
    lists = Lists(*arrays)
    for i, term in enumerate(terms):
        zeroth, first, second = powers[i, 0], powers[i, 1], powers[i, 2]
        if term >= 0:
            for entry in range(lists.offsets[term], lists.offsets[term + 1]):
                document, square = (
                    document_at(lists, entry),
                    np.float64(worth_at(lists, entry)) ** 2,
                )
                moments[document, 0] += square * zeroth
                moments[document, 1] += square * first
                moments[document, 2] += square * second


def _inverse_norms(moments: np.ndarray, level: float) -> np.ndarray:
    """A kernel would round the roots in its vectorised loop otherwise than those at its end."""
    norms = _squares(moments, level)
    return np.divide(1, np.sqrt(norms, out=norms), out=norms)


@kernel
def _squares(moments: np.ndarray, level: float) -> np.ndarray:
    """Infinite for a document that has no weight, so that its inverse norm is 0."""
    squares = np.empty(len(moments), np.float32)
    for i in range(len(moments)):
        square = level * level * moments[i, 0] - 2 * level * moments[i, 1] + moments[i, 2]
        squares[i] = max(square, _TINY) if square > 0 else np.inf
    return squares
