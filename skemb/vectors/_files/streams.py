"""Reading with a look ahead, and writing all or nothing."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

import numpy as np
from xopen import xopen

from skemb.exceptions import VectorFileError
from skemb.vectors._files.table import CHUNK_BYTES

Source = str | os.PathLike[str] | IO[bytes]


class Reader:
    """A binary stream that can look ahead, and knows how far it has read."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self._ahead = b""
        self.offset = 0

    def peek(self, size: int) -> bytes:
        while len(self._ahead) < size and (data := self._stream.read(size - len(self._ahead))):
            self._ahead += data
        return self._ahead[:size]

    def read(self, size: int = CHUNK_BYTES) -> bytes:
        """`size` bytes, or fewer at the end."""
        data = self.peek(size)
        self._ahead = self._ahead[size:]
        self.offset = self.offset + len(data)
        return data

    def exactly(self, size: int, what: str) -> bytes:
        parts = []
        while size > 0:  # in chunks, since the size may be a damaged header's
            parts.append(self.read(min(size, CHUNK_BYTES)))
            if not parts[-1]:
                raise self.cut_short(what)
            size -= len(parts[-1])
        return b"".join(parts)

    def fill(self, array: np.ndarray, what: str) -> None:
        target = array.reshape(-1).view(np.uint8).data
        filled = min(len(self._ahead), len(target))
        target[:filled] = self.read(filled)
        while filled < len(target):
            size = self._stream.readinto(target[filled : filled + CHUNK_BYTES])
            if not size:
                raise self.cut_short(what)
            filled, self.offset = filled + size, self.offset + size

    def skip(self, size: int, what: str) -> None:
        for start in range(0, size, CHUNK_BYTES):
            self.exactly(min(CHUNK_BYTES, size - start), what)

    def cut_short(self, what: str) -> VectorFileError:
        return VectorFileError(
            f"The file ends at offset {self.offset:,}, inside {what}. It is cut short or damaged: "
            "download or copy it again."
        )


@contextmanager
def opened(source: Source) -> Iterator[Any]:
    try:
        stream = xopen(source, "rb", threads=0)
        with nullcontext() if stream is source else stream:  # a user's file stays open
            yield stream
    except VectorFileError:
        raise
    except Exception as error:  # each decompressor and decoder has errors of its own
        if isinstance(error, MemoryError | Warning) or getattr(error, "errno", None):
            raise
        raise VectorFileError(
            f"The file cannot be unpacked or decoded ({error}). It is cut short or damaged."
        ) from error


@contextmanager
def replacing(target: Source) -> Iterator[IO[bytes]]:
    """Write a new file that takes the target's place only once it is whole."""
    if not isinstance(target, str | os.PathLike):
        yield target
        return
    path = Path(target).expanduser().resolve()
    suffix = Path(target).suffix  # which picks the compression
    draft = path.with_name(f".{uuid.uuid4().hex}.draft{suffix}")
    try:
        with xopen(draft, "wb", threads=0) as file:
            yield file
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
