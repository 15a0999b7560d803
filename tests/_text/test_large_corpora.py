"""The thresholds are lowered, so that small corpora take the paths of huge ones."""

import contextlib
import errno
import gc
import os
import tempfile
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

from skemb import FastTextEmbedder, GloVe, SkipGram, TfIdf
from skemb._native import growing
from skemb._text import batches, numbering
from skemb._text.tokenizer import Tokenizer
from skemb.counts import _cooccurrence as cooccurrence
from tests.conformance.checks import dense
from tests.corpora import zipfian

TEXTS = [
    f"{text} " + " ".join(f"Once{i}x{j}" for j in range(30))
    for i, text in enumerate(zipfian(400, 30, 500))
]


@pytest.fixture
def shrink(monkeypatch, tmp_path):
    def shrink():
        monkeypatch.setattr(growing, "MEMORY_BYTES", 2000)
        monkeypatch.setattr(batches, "_BATCH_CHARACTERS", 2000)
        monkeypatch.setattr(numbering, "_TABLE_SPELLINGS", 1000)
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    return shrink


def open_spill_files(folder):
    gc.collect()
    descriptors = [os.path.realpath(path) for path in Path("/proc/self/fd").iterdir()]
    lines = descriptors + Path("/proc/self/maps").read_text().splitlines()
    return [line for line in lines if str(folder) in line]


@pytest.mark.parametrize(
    "model",
    [
        SkipGram(min_count=2, epochs=1, random_state=0),
        FastTextEmbedder(min_count=3, epochs=1, n_components=4, random_state=0),
        GloVe(min_count=3, epochs=1, n_jobs=2, random_state=0),
        TfIdf(min_df=2, ngram_range=(1, 2), stop_words=["w1"], n_jobs=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_spilled_corpus_gives_the_same_bits(model, shrink):
    expected = dense(model.fit_transform(TEXTS))
    shrink()
    assert_array_equal(dense(model.fit_transform(iter(TEXTS))), expected)
    assert_array_equal(dense(model.transform(iter(TEXTS))), expected)


def test_words_seen_once_are_not_all_kept(shrink):
    shrink()
    assert len(Tokenizer().encode_all(TEXTS, None)[0]) > 12_000
    assert len(Tokenizer().encode_all(TEXTS, None, min_count=2)[0]) < 1500


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs /proc")
@pytest.mark.parametrize("failure", [None, KeyboardInterrupt, RuntimeError])
def test_the_temporary_file_goes_however_the_fit_ends(failure, shrink, tmp_path):
    def stream():
        yield from TEXTS
        assert open_spill_files(tmp_path)
        if failure:
            raise failure

    shrink()
    with contextlib.suppress(failure or ()):
        SkipGram(epochs=1).fit(stream())
    assert not open_spill_files(tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_explained(shrink, monkeypatch):
    shrink()
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: Path("/dev/full").open("wb"))  # noqa: SIM115
    with pytest.raises(OSError, match="TMPDIR") as caught:
        SkipGram().fit(TEXTS)
    assert caught.value.errno == errno.ENOSPC


def test_a_table_that_cannot_fit_is_refused_early(monkeypatch):
    monkeypatch.setattr(cooccurrence, "memory_limit", lambda: 100_000)
    with pytest.raises(MemoryError, match="max_features"):
        GloVe().fit(TEXTS)
