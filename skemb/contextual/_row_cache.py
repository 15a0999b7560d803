"""The rows of the texts that were embedded last, so that a grid search embeds each text once."""

import hashlib
import threading
from collections import OrderedDict

from skemb._native.jit import fork_safe

_ENTRY_BYTES = 200  # what Python needs for an entry beside its row
_LOCK = fork_safe(threading.Lock())


def row_keys(settings: bytes, texts: list[str]) -> list[bytes]:
    """Digests, so that the cache keeps no text. `settings` names all else that affects a row."""
    encoded = (text.encode("utf-8", "surrogatepass") for text in texts)
    return [hashlib.sha256(settings + text).digest() for text in encoded]


class RowCache:
    """It holds bytes, which no caller can change, and drops those that were used longest ago."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._n_bytes = 0
        self._rows = OrderedDict[bytes, bytes]()

    def find(self, keys: list[bytes]) -> dict[bytes, bytes]:
        with _LOCK:
            found = {key: self._rows[key] for key in keys if key in self._rows}
            for key in found:
                self._rows.move_to_end(key)
        return found

    def add(self, rows: dict[bytes, bytes]) -> None:
        with _LOCK:
            for key, row in rows.items():
                if key not in self._rows:
                    self._rows[key] = row
                    self._n_bytes += len(row) + _ENTRY_BYTES
            while self._n_bytes > self._max_bytes:
                self._n_bytes -= len(self._rows.popitem(last=False)[1]) + _ENTRY_BYTES

    def clear(self) -> None:
        with _LOCK:
            self._rows.clear()
            self._n_bytes = 0


ROWS = RowCache(256 << 20)
