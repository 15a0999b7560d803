import io
import struct

import numpy as np
from numpy.testing import assert_array_equal

from skemb import WordVectors

FORMATS = ["skemb", "word2vec", "word2vec-binary", "glove"]
VECTORS = WordVectors(
    ["the", "café", "猫", "5", "x\u00a0y", "\x85"], np.random.default_rng(0).normal(size=(6, 4))
)
CLEAN = "3 2\nthe 1.5 -2\ncafé 0.25 1e-3\n7 3 4\n"


def load(data, **options):
    return WordVectors.load(io.BytesIO(data.encode() if isinstance(data, str) else data), **options)


def saved(vectors, format):
    vectors.save(file := io.BytesIO(), format)
    return file.getvalue()


def assert_same(vectors, words, matrix):
    assert list(vectors.words) == list(words)
    assert_array_equal(vectors.matrix, np.asarray(matrix, np.float32))


def fasttext_file(quantised=0):
    settings = [2, 5, 5, 1, 5, 1, 2, 2, 3, 3, 6, 100]
    header = struct.pack("<2i12id3i2q", 793712314, 12, *settings, 1e-4, 2, 2, 0, 9, -1)
    entries = b"".join(word + b"\0" + struct.pack("<qb", 4, 0) for word in (b"</s>", b"cat"))
    inputs = struct.pack("<B2q", quantised, 5, 2) + np.arange(10, dtype="<f4").tobytes()
    return header + entries + inputs + struct.pack("<B2q", 0, 2, 2) + bytes(16)
