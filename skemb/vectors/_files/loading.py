"""Tell the formats apart, and hand a file to its reader."""

import codecs
import io
import os
import re
from pathlib import Path

from skemb.exceptions import InputError, VectorFileError
from skemb.vectors._files import fasttext, native
from skemb.vectors._files.binary import read_binary
from skemb.vectors._files.streams import Reader, Source, opened
from skemb.vectors._files.table import CHUNK_BYTES, MAX_WIDTH, ReadOptions, Table, without_repeats
from skemb.vectors._files.text import count_numbers, read_text

FORMATS = ("skemb", "word2vec", "word2vec-binary", "glove")
_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*\n")
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1f]")
_NOT_VECTORS = {
    rb"\s*<(?i:!doctype|html|\?xml)": "is a web page: the download has failed",
    rb"version https://git-lfs": "is a Git LFS pointer. Fetch the file with `git lfs pull`",
    rb"PK\x03\x04": "is a ZIP archive. Unpack it, or pass zipfile.ZipFile(path).open(member)",
    rb"\x80[\x02-\x05]": "is a pickle, perhaps gensim's. Save it there with save_word2vec_format",
    rb"\xff\xfe|\xfe\xff": "is UTF-16 text. Pass encoding='utf-16'",
    rb"\s*\Z": "is empty",
}


def load(source: Source, format: str, options: ReadOptions, mmap: bool) -> Table:
    if isinstance(source, io.TextIOBase):
        raise InputError("The file is open in text mode. Open it with 'rb', or pass its path.")
    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    options = options._replace(file_size=0 if path is None else path.stat().st_size)
    if mmap and (path is None or _first_bytes(path) != native.MAGIC):
        raise InputError(
            "mmap=True needs the path of an uncompressed file in skemb's own format. Load this "
            "one, and save it."
        )
    with opened(source if path is None else path) as stream:
        if "0\n".encode(options.encoding).removeprefix(codecs.BOM_UTF8) != b"0\n":  # such as UTF-16
            stream = codecs.EncodedFile(stream, "utf-8", options.encoding)
            options = options._replace(encoding="utf-8")
        reader = Reader(stream)
        if format == "skemb" or (format == "auto" and reader.peek(8) == native.MAGIC):
            return native.read_native(reader, options, path if mmap else None)
        if format == "fasttext" or (format == "auto" and reader.peek(4) == fasttext.MAGIC):
            return without_repeats(fasttext.read_fasttext(reader, options))
        return without_repeats(_read_rows(reader, format, options))


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(native.MAGIC))


def _read_rows(reader: Reader, format: str, options: ReadOptions) -> Table:
    reader.read(3 * (reader.peek(3) == codecs.BOM_UTF8))
    start = reader.peek(CHUNK_BYTES)
    first_line = start.lstrip().partition(b"\n")[0]
    header = _HEADER.match(start)
    if format == "glove" or (format == "auto" and not header):
        if not count_numbers(first_line) or (format == "auto" and _CONTROL.search(first_line)):
            raise _not_vectors(start, "a word and its numbers, nor a header such as '400000 300'")
        return read_text(reader, options, None, count_numbers(first_line), 0)
    if not header:
        raise _not_vectors(start, "a header such as '400000 300'")
    n_promised, width = int(header[1]), int(header[2])
    if not (n_promised and 0 < width <= MAX_WIDTH):
        raise VectorFileError(
            f"The header on line 1 gives {n_promised:,} rows of {width:,} numbers, which cannot be."
        )
    reader.read(header.end())
    if format == "word2vec" or (format == "auto" and _is_text(start[header.end() :], width)):
        return read_text(reader, options, n_promised, width, header[0].count(b"\n"))
    return read_binary(reader, options, n_promised, width)


def _is_text(rows: bytes, width: int) -> bool:
    """Text with a bad first row must still count as text, so that its error names the line."""
    first_line = rows.lstrip().partition(b"\n")[0]
    n_numbers = count_numbers(first_line)
    is_clean = not _CONTROL.search(rows[:4096])
    looks_written = n_numbers > 0 or len(rows) > 256
    return n_numbers >= min(width, 3) or (is_clean and looks_written)


def _not_vectors(start: bytes, expected: str) -> VectorFileError:
    for pattern, problem in _NOT_VECTORS.items():
        if re.match(pattern, start):
            return VectorFileError(f"The file {problem}. (Line 1 is not {expected}.)")
    return VectorFileError(
        f"Line 1 is not {expected}: {start[:60]!r}. Fields must be separated by spaces or tabs, "
        "with a point in decimals. For a fastText .bin from before 2017, load its .vec file."
    )
