"""An array that is appended to, and moves into a temporary file once it is large."""

import errno
import tempfile
import weakref
from contextlib import suppress
from typing import IO, Any

import numpy as np

MEMORY_BYTES = 1 << 27


class GrowingArray:
    """The file has no name, so it goes when the array does, however the process ends."""

    _file: IO[bytes] | None = None
    size = 0

    def __init__(self, dtype: Any) -> None:
        self._items = np.empty(0, dtype)

    def append(self, items: np.ndarray) -> None:
        """The first items are taken over, without a copy."""
        size = self.size + len(items)
        if self._file is not None or size * items.itemsize > MEMORY_BYTES:
            self._write(items)
        elif not self.size:
            self._items = items
        else:
            if size > len(self._items):
                # Memory that is never touched costs nothing, so growing generously saves copies.
                most = MEMORY_BYTES // items.itemsize
                self._items = extended(self._items[: self.size], min(8 * size, most))
            self._items[self.size : size] = items
        self.size = size

    def _write(self, items: np.ndarray) -> None:
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile(prefix="skemb-")  # noqa: SIM115
                weakref.finalize(self, _close, self._file)
                self._file.write(self._items[: self.size].data)
                self._items = np.empty(0, items.dtype)
            self._file.write(items.data)
            self._file.flush()
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise OSError(
                error.errno,
                f"The disk of {tempfile.gettempdir()} is full. A large corpus needs 4 bytes a "
                "token there while it is used. Free some space, or set TMPDIR to a larger disk",
            ) from error

    def view(self) -> np.ndarray:
        """The items so far."""
        if self._file is None:
            return self._items[: self.size]
        return np.asarray(np.memmap(self._file, self._items.dtype, "r+"))


def extended(items: np.ndarray, size: int) -> np.ndarray:
    """A longer copy, whose further items are not set."""
    array = np.empty(size, items.dtype)
    array[: len(items)] = items
    return array


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # a full disk has been reported already
        file.close()
