"""The steps that take documents to the scanner, with the tables that it reads."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from skemb._text.batches import TextBatch, batches
from skemb._text.compounds import NO_SPANS, Compounds
from skemb._text.documents import Document, Documents
from skemb._text.respelling import respell
from skemb._text.unspaced import KNOWN_WORDS


class Splitting(NamedTuple):
    split: Callable[[Document, int], Document] | None  # which runs first, if the user gave one
    separator: re.Pattern[str]  # where a huge document may be cut
    respells: bool
    compounds: Compounds | None
    kinds: np.ndarray
    encodings: np.ndarray
    purpose: int
    marks_breaks: bool

    def batches(self, X: Documents) -> Iterator[TextBatch]:
        return batches(X, self.split, self.separator)

    def arguments(self, batch: TextBatch) -> tuple[Any, ...]:
        """Those of `find_tokens`."""
        utf32, layouts, is_ascii = batch.arrays()
        if self.respells and not is_ascii:
            utf32 = respell(utf32, layouts)
        spans = NO_SPANS
        if self.compounds is not None:
            spans = self.compounds.spans(utf32, layouts, self.purpose == KNOWN_WORDS)
        return utf32, layouts, spans, self.kinds, self.encodings, self.purpose, self.marks_breaks
