"""Reading with a look ahead, from a file that may be compressed."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
from xopen import xopen

from skemb.exceptions import VectorFileError

Source = str | os.PathLike[str] | IO[bytes]

CHUNK_BYTES = 1 << 21


class Reader(io.BufferedIOBase):
    """A binary stream that can look ahead, and knows how far it has read."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self._ahead = b""
        self.offset = 0

    def readable(self) -> bool:
        return True

    def peek(self, size: int) -> bytes:
        while (n_missing := size - len(self._ahead)) > 0:
            if not (data := _blaming_the_file(self._stream.read, n_missing)):
                break
            self._ahead += data
        return self._ahead[:size]

    def read(self, size: Any = CHUNK_BYTES) -> bytes:
        """`size` bytes, or fewer at the end."""
        data = self.peek(size)
        self._ahead = self._ahead[size:]
        self.offset += len(data)
        return data

    read1 = read

    def readinto(self, target: Any) -> int:
        if self._ahead:
            return super().readinto(target[: len(self._ahead)])
        size = _blaming_the_file(self._stream.readinto, target)
        self.offset += size
        return size

    def exactly(self, size: int, what: str) -> bytes:
        data = self.read(size)
        if len(data) < size:
            raise self.cut_short(what)
        return data

    def fill(self, array: np.ndarray, what: str) -> None:
        target = array.reshape(-1).view(np.uint8).data
        filled = 0
        while filled < len(target):
            if not (size := self.readinto(target[filled : filled + CHUNK_BYTES])):
                raise self.cut_short(what)
            filled += size

    def skip(self, size: int, what: str) -> None:
        for start in range(0, size, CHUNK_BYTES):
            self.exactly(min(CHUNK_BYTES, size - start), what)

    def cut_short(self, what: str) -> VectorFileError:
        return VectorFileError(
            f"The file ends at offset {self.offset:,}, inside {what}. It is cut short or damaged: "
            "download or copy it again."
        )


@contextmanager
def unpacked(file: Any) -> Iterator[Any]:
    """The file stays open. xopen would go by its name, which a `Reader` hides."""
    with _blaming_the_file(lambda nameless: xopen(nameless, "rb", threads=0), Reader(file)) as data:
        yield data


def _blaming_the_file(read: Callable[[Any], Any], argument: Any) -> Any:
    try:
        return read(argument)
    except VectorFileError, MemoryError, ImportError, Warning:
        raise
    except Exception as error:  # each decompressor and decoder has errors of its own
        if getattr(error, "errno", None):
            raise
        raise VectorFileError(
            f"The file cannot be unpacked or decoded ({error}). It is cut short or damaged."
        ) from error
