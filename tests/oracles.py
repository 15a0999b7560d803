"""Independent answers that several test modules compare with."""

import pytest


def gensim(module="models"):
    """Skips the test without it. PyPI has no build of it for the Python versions that we need."""
    return pytest.importorskip(f"gensim.{module}")


def gensim_file(name):
    return gensim("test.utils").datapath(name)


def ngram_buckets(word, shortest, longest, n_buckets):
    """fastText's FNV-1a, over signed bytes. A bracket alone is no n-gram."""
    marked, buckets = f"<{word}>", []
    for length in range(shortest, longest + 1):
        for start in range(length == 1, len(marked) - length + (length > 1)):
            value = 2166136261
            for byte in marked[start : start + length].encode():
                value = (value ^ (byte if byte < 128 else byte - 256)) * 16777619 % 2**32
            buckets.append(value % n_buckets)
    return buckets
