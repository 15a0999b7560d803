from collections import Counter

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from skemb import FastTextEmbedder
from skemb.vectors import _subwords
from skemb.vectors._subwords import BucketRows, Hashing, Subwords, busiest_buckets
from skemb.vectors.word_vectors import table_of
from tests.oracles import ngram_buckets
from tests.peaks import peak_bytes

HASHING = Hashing(3, 6, 5003)


def hashes(n, n_bytes=16):
    random = np.random.default_rng(0)
    return [random.bytes(n_bytes).hex() for _ in range(n)]


def test_the_busiest_buckets_make_up_most_of_the_tokens(monkeypatch):
    words, counts = ["login", "logout", *hashes(50)], np.array([900, 300, *range(2, 52)])
    shares = Counter()
    for word, count in zip(words, counts, strict=True):
        for bucket in (buckets := ngram_buckets(word, *HASHING)):
            shares[bucket] += count / len(buckets)
    ngrams = HASHING.buckets_of(words)
    assert busiest_buckets(ngrams, counts).tolist() == sorted(shares)

    monkeypatch.setattr(_subwords, "_BUCKETS_PER_ROOT_TOKEN", 0)
    monkeypatch.setattr(_subwords, "_BUCKETS_ALWAYS_ALLOWED", 200)
    kept = busiest_buckets(ngrams, counts).tolist()
    assert kept == sorted(set(kept))
    assert_allclose(sorted(map(shares.get, kept)), sorted(shares.values())[-200:], rtol=1e-5)
    assert set(ngram_buckets("logout", *HASHING)) <= set(kept)


def test_a_words_rows_leave_out_what_is_not_stored():
    words, stored = ["", *hashes(9000, 3)], np.arange(0, 5003, 7, dtype=np.int32)
    ids, offsets, n_rows = BucketRows(stored).of_lists(HASHING.buckets_of(words))
    assert (n_rows, len(offsets)) == (len(stored), len(words) + 1)
    for i in range(0, len(words), 100):
        expected = [b // 7 for b in ngram_buckets(words[i], *HASHING) if b % 7 == 0]
        assert sorted(ids[offsets[i] : offsets[i + 1]]) == sorted(expected)


def test_many_words_are_built_in_little_memory():
    matrix = np.random.default_rng(0).random((2502, 4), np.float32)
    subwords, words = Subwords.of(HASHING, np.arange(0, 5003, 2), matrix), hashes(30_000)
    vectors = subwords.build(words, n_jobs=2)[0]
    for i in (0, 2048, 29_999):
        buckets = np.array(ngram_buckets(words[i], *HASHING))
        expected = matrix[buckets[buckets % 2 == 0] // 2].sum(axis=0) / len(buckets)
        assert_allclose(vectors[i], expected, rtol=1e-5)
        assert_array_equal(vectors[i], subwords.build([words[i]])[0][0])
    assert peak_bytes(lambda: subwords.build(words)) < 10e6


def test_hashes_that_recur_do_not_fill_the_buckets(monkeypatch):
    monkeypatch.setattr(_subwords, "_BUCKETS_ALWAYS_ALLOWED", 0)
    random = np.random.default_rng(0)
    texts = [f"request {random.bytes(16).hex()} served" for _ in range(1500)] * 2
    model = FastTextEmbedder(n_components=8, random_state=0).fit(texts)
    assert len(table_of(model.word_vectors_).subwords.buckets) < 16_000
    assert model.word_vectors_.most_similar("requests", k=1)[0][0] == "request"
    assert len(table_of(model.partial_fit(texts).word_vectors_).subwords.buckets) < 22_000
