"""The most that a reader accepts. A few kilobytes of a compressed file can unpack to gigabytes."""

from typing import Any

from skemb._native.memory import memory_limit
from skemb.exceptions import VectorFileError

MAX_WIDTH = 1 << 20
MAX_WORD_BYTES = 1 << 20
MAX_LINE_BYTES = 32 << 20
MAX_HEADER_BYTES = 1 << 16  # of our own format, whose headers have under a thousand
_MEAN_WORD_BYTES, _MEAN_NUMBER_BYTES = 4096, 64
_SURELY_FITS = 1 << 26  # bytes; asking for the memory takes longer than a small file does


def most_bytes(n_words: Any, width: int) -> Any:
    """Of the rows of this many distinct words, with all blank lines and repeats among them."""
    return MAX_LINE_BYTES + n_words * (_MEAN_WORD_BYTES + _MEAN_NUMBER_BYTES * width)


def require_room(n_bytes: int, claim: str) -> None:
    if n_bytes > _SURELY_FITS and n_bytes > memory_limit():
        raise VectorFileError(
            f"{claim}, which take {n_bytes / 1e9:,.1f} GB, and this machine has "
            f"{memory_limit() / 1e9:,.1f} GB. If the file is sound, read a part of it with limit, "
            "or map one in skemb's own format with mmap=True."
        )


def long_word_error(place: str) -> VectorFileError:
    return VectorFileError(
        f"The word {place} is longer than the limit of {MAX_WORD_BYTES:,} bytes. The file is "
        "damaged, or holds no word vectors."
    )


def long_line_error(number: int) -> VectorFileError:
    return VectorFileError(
        f"Line {number:,} is longer than the limit of {MAX_LINE_BYTES:,} bytes. The file is "
        "damaged, or holds no word vectors."
    )
