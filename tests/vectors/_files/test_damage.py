import gzip
import io
import json
import struct
import warnings
import zlib

import numpy as np
import pytest

from skemb import WordVectors
from skemb.exceptions import VectorFileError
from skemb.vectors._files import limits
from tests.vectors._files.samples import (
    CLEAN,
    FORMATS,
    VECTORS,
    assert_same,
    fasttext_file,
    load,
    saved,
)

SOUND = {format: saved(VECTORS, format) for format in FORMATS} | {"fasttext": fasttext_file()}
OTHERS = {
    "csv": b',word,V1,V2\n0,cat,0.5,1\n1,"a,""b",2e3,-4\n2,,1,1\n',
    "quoted": b'"cat" 0.5 1\n"a \\"b" 2e3 -4\n',
    "blank word": b"3 2\ncat 1 2\n 3 4\n. . . 5 6\n<unk> 1 1\n",
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
}
N_MUTATIONS = 1500
PIECES = [b"\n", b" ", b"\t", b"\r", b",", b'"', b"\0", b"-", b".", b"e99", b"9" * 20, b"\xff" * 4]


@pytest.mark.parametrize("format", SOUND)
def test_every_cut_is_refused_unless_it_leaves_a_valid_text(format):
    for size in range(len(SOUND[format]) - 1):
        try:
            vectors = load(SOUND[format][:size])
        except ValueError:
            continue
        assert format == "glove" or (format == "word2vec" and len(vectors) == 6) or size < 4
        assert size < 4 or vectors.words == VECTORS.words[: len(vectors)]


def mutated(data, random):
    data = bytearray(data)
    for _ in range(random.integers(1, 4)):
        position, start = random.integers(len(data) + 1, size=2)
        pieces = [PIECES[random.integers(len(PIECES))], random.bytes(1), data[start:][:20], b""]
        data[position : position + random.integers(5)] = pieces[random.integers(4)]
    return bytes(data)


def with_header(data, change):
    """A file in our own format whose header is changed, and has the right checksum."""
    [length] = struct.unpack_from("<I", data, 12)
    text = change(data[20 : 20 + length])
    start = data[:12] + struct.pack("<II", len(text), zlib.crc32(text)) + text
    return start + bytes(-len(start) % 64) + data[20 + length + -(20 + length) % 64 :]


def load_or_refuse(data):
    """Any other error fails the test, as an index out of bounds does where bounds are checked."""
    try:
        with warnings.catch_warnings(action="ignore"):
            vectors = load(data)
    except VectorFileError:
        return None
    assert np.isfinite(vectors.matrix).all()
    assert vectors.matrix.shape[0] == len(set(vectors.words)) > 0
    vectors.most_similar(vectors.words[0])
    return vectors


@pytest.mark.parametrize("name", SOUND | OTHERS)
def test_a_mutation_never_crashes_and_never_passes_a_checksum(name):
    random = np.random.default_rng(0)
    for _ in range(N_MUTATIONS):
        vectors = load_or_refuse(mutated((SOUND | OTHERS)[name], random))
        if name == "skemb" and vectors is not None:
            assert_same(vectors, VECTORS.words, VECTORS.matrix)


def test_a_mutated_header_with_the_right_checksum_never_crashes():
    random, data = np.random.default_rng(0), saved(load(fasttext_file()), "skemb")
    assert len(load(with_header(data, bytes))) == 2
    for _ in range(N_MUTATIONS):
        load_or_refuse(with_header(data, lambda text: mutated(text, random)))
    assert load_or_refuse(with_header(data, lambda text: b"[" * 60_000)) is None


class Endless(io.RawIOBase):
    """What a small compressed file can unpack to. It fails the test if much of it is read."""

    def __init__(self, start, unit):
        self.pending, self.filler, self.n_read = start, unit * (2**20 // len(unit) + 1), 0

    def readinto(self, target):
        self.pending = self.pending or self.filler
        size = min(len(target), len(self.pending))
        target[:size], self.pending = self.pending[:size], self.pending[size:]
        self.n_read += size
        if self.n_read > 3 * limits.MAX_LINE_BYTES:
            pytest.fail("The refusal is not quick.")
        return size


def promising_terabytes(text):
    header = json.loads(text)
    header["arrays"][0]["shape"] = [1 << 45]
    return json.dumps(header).encode()


@pytest.mark.parametrize(
    ("start", "unit", "message"),
    [
        (b"", b"a", "Line 1 is longer than the limit"),
        (b"", b"\n", "blank space"),
        (b"", b"1 ", "Line 1 is longer than the limit"),
        (b"a 1 2\nb 3 4\nc ", b"1", "Line 3 is longer than the limit"),
        (b"a 1 2\nb 3 4\n" + b"c" * 2**20, b"c 1 2\n", "word on line 3 is longer"),
        (b"a 1 2\nb 3 4\n", b"\n", "blank space or repetition"),
        (b"a 1 2\nb 3 4\n", b"again 1 2" + b" " * 99 + b"\n", "blank space or repetition"),
        (b"999999 1\n", b"\0", "word in row 1 is longer"),
        (b"999999 99\n", b"a " + bytes(396), "blank space or repetition"),
        (b"9999999999 99999\n", b"a " + bytes(396), "promises .* GB"),
        (fasttext_file()[:92], b"a", "word in row 1 is longer"),
        (SOUND["skemb"][:12] + b"\xff" * 8, b" ", "header is longer than the limit"),
        (with_header(SOUND["skemb"], promising_terabytes), b"\0", "promises .* GB"),
    ],
    ids=range(13),
)
def test_a_stream_past_a_limit_is_refused_early(start, unit, message):
    with pytest.raises(VectorFileError, match=message):
        WordVectors.load(Endless(start, unit))


@pytest.mark.parametrize("style", ["{:.6f}", "{:.3e}"])
@pytest.mark.parametrize("header", ["", "2 10\n"])
def test_a_cut_in_the_last_number_is_noticed(style, header):
    row = " ".join(style.format(1.25e-3 * i) for i in range(-4, 6))
    text = f"{header}cat {row}\ndog {row}"
    for whole in text, text + " ", text[:-2].rstrip("e-") + "\n":
        assert load(whole).words == ("cat", "dog")
    for n_lost in range(1, len(style.format(1))):
        with pytest.raises(ValueError, match="cut short"):
            load(text[:-n_lost])
        assert load(text[:-n_lost], limit=1).words == ("cat",)
