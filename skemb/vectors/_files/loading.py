"""Tell the formats apart, and hand a file to its reader."""

import codecs
import io
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from skemb.exceptions import InputError, VectorFileError
from skemb.vectors._files import fasttext, native
from skemb.vectors._files.binary import read_binary
from skemb.vectors._files.foreign import foreign_file_error
from skemb.vectors._files.layouts import Layout, layout_of
from skemb.vectors._files.streams import Reader, Source, unpacked
from skemb.vectors._files.table import ReadOptions, Table
from skemb.vectors._files.text import read_text

FORMATS = ("skemb", "word2vec", "word2vec-binary", "glove")
_SIGNATURE_BYTES = 512


def load(source: Source, format: str, options: ReadOptions, mmap: bool) -> Table:
    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    options = options._replace(file_size=0 if path is None else path.stat().st_size)
    _check(source, path, options, mmap)
    with ExitStack() as stack:
        file = source if path is None else stack.enter_context(path.open("rb"))
        stream = stack.enter_context(unpacked(file))
        if "0\n".encode(options.encoding).removeprefix(codecs.BOM_UTF8) != b"0\n":  # such as UTF-16
            stream = codecs.EncodedFile(stream, "utf-8", options.encoding)
            options = options._replace(encoding="utf-8")
        reader = Reader(stream)
        if format == "skemb" or (format == "auto" and reader.peek(8) == native.MAGIC):
            return native.read_native(reader, options, path if mmap else None)
        start = reader.peek(_SIGNATURE_BYTES)
        try:
            if format == "fasttext" or (format == "auto" and fasttext.is_model(start)):
                return fasttext.read_fasttext(reader, options)
            layout = _read_header(reader, format)
            if layout.is_binary:
                return read_binary(reader, options, layout)
            return read_text(reader, options, layout, trusts_words=format != "auto")
        except VectorFileError as error:
            if foreign := foreign_file_error(start):
                raise foreign from error
            raise


def detected_layout(start: bytes) -> Layout | None:
    """What `load` would take a file of rows for, from its first ones. None if for no such file."""
    try:
        with unpacked(io.BytesIO(start)) as stream:
            reader = Reader(stream)
            is_model = fasttext.is_model(reader.peek(_SIGNATURE_BYTES))
            return None if is_model else _read_header(reader, "auto")
    except VectorFileError:
        return None


def _read_header(reader: Reader, format: str) -> Layout:
    if reader.peek(3) == codecs.BOM_UTF8:
        reader.read(3)
    layout = layout_of(reader, format)
    reader.read(len(layout.header))
    return layout


def _check(source: Any, path: Path | None, options: ReadOptions, mmap: bool) -> None:
    if isinstance(source, io.TextIOBase):
        raise InputError("The file is open in text mode. Open it with 'rb', or pass its path.")
    if path is None and not hasattr(source, "readinto"):
        raise InputError(
            f"Pass a path or an open binary file, not {type(source).__name__}. For bytes, pass "
            "io.BytesIO(data)."
        )
    try:
        "".encode(options.encoding), codecs.lookup_error(options.errors)
    except (LookupError, TypeError) as error:
        raise InputError(f"encoding and errors must be as for bytes.decode: {error}.") from None
    if mmap and (path is None or _first_bytes(path) != native.MAGIC):
        raise InputError(
            "mmap=True needs the path of an uncompressed file in skemb's own format. Load this "
            "one, and save it under a name that ends in .skemb."
        )


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(native.MAGIC))
