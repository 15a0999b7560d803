"""skemb's own format. docs/pretrained.md gives its layout."""

import json
import math
import struct
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy import sparse

from skemb._native.rows import csr_type
from skemb._text import utf8
from skemb.exceptions import VectorFileError
from skemb.vectors._files.limits import MAX_HEADER_BYTES, require_room
from skemb.vectors._files.streams import CHUNK_BYTES, Reader
from skemb.vectors._files.table import ReadOptions, Table
from skemb.vectors._subwords import Hashing, Subwords
from skemb.vectors._table import WordTable

MAGIC = b"\x89SKEMB\r\n"
VERSION = 1
_PREFIX = struct.Struct("<8sIII")  # magic, version, and the header's length and CRC-32
_ALIGNMENT = 64
_MAPPED = ("matrix", "values", "subword_matrix")
_DTYPES = ("|u1", "<i4", "<i8", "<f4")


def write_native(file: IO[bytes], table: WordTable) -> None:
    words, matrix, counts, subwords = table.words, table.matrix, table.counts, table.subwords
    arrays = {"words": np.frombuffer(utf8.pack(words), np.uint8)}
    header: dict[str, Any] = {"shape": matrix.shape}
    if counts is not None:
        arrays["counts"] = counts
    if sparse.issparse(matrix):
        arrays |= {"offsets": matrix.indptr, "columns": matrix.indices, "values": matrix.data}
    else:
        arrays["matrix"] = matrix
    if subwords is not None:
        *header["subwords"], arrays["buckets"], arrays["subword_matrix"] = subwords.state()
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    header["arrays"] = [
        {
            "name": name,
            "dtype": array.dtype.str,
            "shape": array.shape,
            "crc32": zlib.crc32(array.data),
        }
        for name, array in arrays.items()
    ]
    text = json.dumps(header).encode()
    file.write(_PREFIX.pack(MAGIC, VERSION, len(text), zlib.crc32(text)) + text)
    offset = _PREFIX.size + len(text)
    for array in arrays.values():
        file.write(bytes(-offset % _ALIGNMENT))
        data = array.reshape(-1).view(np.uint8)
        for start in range(0, len(data), CHUNK_BYTES):
            file.write(data[start : start + CHUNK_BYTES].data)
        offset += -offset % _ALIGNMENT + len(data)


def read_native(reader: Reader, options: ReadOptions, path_to_map: Path | None) -> Table:
    magic, version, length, checksum = _PREFIX.unpack(reader.exactly(_PREFIX.size, "the header"))
    if magic != MAGIC:
        raise VectorFileError("This is not a file in skemb's own format. Leave format at 'auto'.")
    if version != VERSION:
        raise VectorFileError(
            f"The file has format version {version}, and this skemb reads {VERSION}. Upgrade skemb."
        )
    if length > MAX_HEADER_BYTES:
        raise VectorFileError(
            f"The header is longer than the limit of {MAX_HEADER_BYTES:,} bytes. The file is "
            "damaged: copy or save it again."
        )
    text = reader.exactly(length, "the header")
    _verify(text, checksum, "header")
    try:
        header = json.loads(text)
        return _assemble(
            header, _read_arrays(reader, header["arrays"], options, path_to_map), options.limit
        )
    except VectorFileError:
        raise
    except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise VectorFileError(
            f"The header does not describe the file's contents ({error})."
        ) from error


def _verify(data: Any, checksum: int, name: str) -> None:
    if zlib.crc32(data) != checksum:
        raise VectorFileError(
            f"The checksum of the file's {name} is wrong. It is damaged: copy or save it again."
        )


def _read_arrays(
    reader: Reader, entries: list[Any], options: ReadOptions, path_to_map: Path | None
) -> dict[str, np.ndarray]:
    arrays = {}
    offset = reader.offset
    mapped = None if path_to_map is None else np.memmap(path_to_map, mode="r")
    for entry in entries:
        name = entry["name"]
        dtype = np.dtype(_DTYPES[_DTYPES.index(entry["dtype"])])
        padding, size = -offset % _ALIGNMENT, _n_items(entry["shape"]) * dtype.itemsize
        offset += padding + size
        if mapped is None:
            require_room(offset, f"The header promises arrays up to its {name}")
        if mapped is not None:
            data = mapped[offset - size : offset]
            if len(data) < size:
                reader.offset = len(mapped)
                raise reader.cut_short(f"its {name}")
        elif size <= options.file_size:
            reader.skip(padding, f"its {name}")
            reader.fill(data := np.empty(size, np.uint8), f"its {name}")
        else:
            reader.skip(padding, f"its {name}")
            grown = bytearray()
            while len(grown) < size:
                grown += reader.exactly(min(CHUNK_BYTES, size - len(grown)), f"its {name}")
            data = np.frombuffer(grown, np.uint8)
        if mapped is None or name not in _MAPPED:  # a checksum would read all that is mapped
            _verify(data.data, entry["crc32"], name)
        arrays[name] = data.view(dtype).reshape(entry["shape"])
    return arrays


def _n_items(shape: Any) -> int:
    if len(shape) > 2 or not all(type(size) is int and size >= 0 for size in shape):
        raise ValueError(f"an array has the shape {shape!r:.40}")
    return math.prod(shape)


def _assemble(header: dict[str, Any], arrays: dict[str, np.ndarray], limit: int | None) -> Table:
    """Kernels trust their arrays, so every size is checked here."""
    counts = arrays.get("counts")
    subwords = None
    n_words, width = header["shape"]
    packed = arrays["words"].tobytes()
    if packed.count(0) != n_words - 1:  # before each takes the memory of a string
        raise ValueError("the sizes disagree")
    matrix: Any = arrays.get("matrix")
    if matrix is None:
        matrix = csr_type()(
            (arrays["values"], arrays["columns"], arrays["offsets"]), shape=(n_words, width)
        )
        matrix.check_format()
    is_sound = matrix.shape == (n_words, width) and matrix.dtype == np.float32 and width > 0
    if "subwords" in header:
        shortest, longest, n_buckets = map(int, header["subwords"])
        subwords = Subwords.of(
            Hashing(shortest, longest, n_buckets), arrays["buckets"], arrays["subword_matrix"]
        )
        is_sound &= (
            1 <= shortest <= longest <= 64 and 0 < len(subwords.buckets) <= n_buckets < 2**31
        )
        is_sound &= subwords.matrix.shape[1:] == (width,) and subwords.matrix.dtype == np.float32
    if not is_sound or (counts is not None and counts.shape != (n_words,)):
        raise ValueError("the sizes disagree")
    words = utf8.unpack(packed)
    if limit is None or limit >= n_words:
        return Table(words, matrix, counts, subwords)
    kept = matrix[:limit] if isinstance(matrix, np.memmap) else matrix[:limit].copy()
    return Table(words[:limit], kept, None if counts is None else counts[:limit], subwords)
