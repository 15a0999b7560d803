"""A bounded sample of the user's text, taken while the documents go by, for a teacher to read."""

import heapq
import zlib
from collections import deque
from collections.abc import Iterator

from skemb._native.sizes import ceil_div
from skemb._text.documents import Document, Documents, checked_documents, whole_text

# In bytes of UTF-8, which follow a teacher's work in any script better than words or letters do.
_BUDGET, _LONGEST = 1_800_000, 1000
_OVERHEAD = 10  # of a lesson, however short it is
_WORD_REACH = 40  # how many characters a cut may move, to fall between two words


class Lessons:
    """Keeps the distinct passages with the lowest checksums.

    That is a fair sample which needs no seed, so fits on overlapping documents choose mostly the
    same passages, and a teacher's cache serves them.
    """

    def __init__(self) -> None:
        self._kept: dict[int, tuple[Document, str]] = {}  # by checksum
        self._highest_first: list[tuple[int, int]] = []  # a heap of (-checksum, cost)
        self._cost = 0
        self._cutoff = 2**32  # the lowest checksum that there was no room for

    def noting(self, X: Documents) -> Iterator[Document]:
        for row, document in enumerate(checked_documents(X)):
            bare = document.strip() if isinstance(document, str) else document
            for passage in _passages(bare, _n_bytes(whole_text(bare, row))):
                self._offer(passage, whole_text(passage, row).strip())
            yield document

    @classmethod
    def of(cls, X: Documents) -> Lessons:
        lessons = cls()
        deque(lessons.noting(X), maxlen=0)
        return lessons

    @classmethod
    def merged(cls, parts: list[Lessons]) -> Lessons:
        """The same as if one had noted the documents of all."""
        lessons = cls()
        lessons._cutoff = min(part._cutoff for part in parts)
        for part in parts:
            for passage, _ in part._kept.values():
                lessons._offer(passage, whole_text(passage, 0).strip())
        return lessons

    @property
    def passages(self) -> list[Document]:
        """In the form that they came in."""
        return [self._kept[checksum][0] for checksum in sorted(self._kept)]

    @property
    def texts(self) -> list[str]:
        return [self._kept[checksum][1] for checksum in sorted(self._kept)]

    def _offer(self, passage: Document, text: str) -> None:
        data = text.encode(errors="replace")
        checksum = zlib.crc32(data)
        if checksum >= self._cutoff or checksum in self._kept or not text:
            return
        cost = min(len(data), 2 * _LONGEST) + _OVERHEAD
        self._kept[checksum] = passage, text[: 2 * _LONGEST]  # a list may hold one huge token
        heapq.heappush(self._highest_first, (-checksum, cost))
        self._cost += cost
        while self._cost > _BUDGET:
            negated, cost = heapq.heappop(self._highest_first)
            self._cutoff = -negated
            del self._kept[self._cutoff]
            self._cost -= cost


def _n_bytes(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def _passages(document: Document, n_bytes: int) -> Iterator[Document]:
    n_passages = ceil_div(n_bytes, _LONGEST)
    start = 0
    for number in range(1, n_passages + 1):
        stop = len(document) * number // n_passages
        if isinstance(document, str):
            stop = max(stop, document.find(" ", stop, stop + _WORD_REACH))
        yield document[start:stop]
        start = stop
