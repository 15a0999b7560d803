import bz2
import gzip
import io
import lzma
import struct
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from gensim.test.utils import datapath
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from skemb import FastTextEmbedder, WordVectors
from skemb.vectors._files import saving, streams
from tests.corpora import TOY

VERSION_1 = Path(__file__).parents[2] / "data" / "version-1.skemb"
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


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("word2vec_pre_kv_c", {}),
        ("lee_fasttext.vec", {}),
        ("crime-and-punishment.vec", {}),
        ("euclidean_vectors.bin", {"binary": True}),
        ("test_glove.txt", {"no_header": True}),
    ],
)
def test_real_files_load_as_in_gensim(name, options):
    peer = KeyedVectors.load_word2vec_format(datapath(name), **options)
    assert_same(WordVectors.load(datapath(name), n_jobs=2), peer.index_to_key, peer.vectors)
    assert_same(WordVectors.load(datapath(name), limit=7), peer.index_to_key[:7], peer.vectors[:7])


@pytest.mark.parametrize(
    "name", ["lee_fasttext_new.bin", "crime-and-punishment.bin", "toy-model.bin"]
)
def test_fasttext_models_load_as_in_gensim(name):
    peer, vectors = load_facebook_vectors(datapath(name)), WordVectors.load(datapath(name))
    words = [word for word in peer.index_to_key if word != "</s>"]  # gensim gives that one n-grams
    words += ["unknownish", "наказаниями", "猫é"]
    assert list(vectors.words) == peer.index_to_key
    assert_allclose(vectors[words], peer[words], atol=1e-6)
    assert vectors.counts[0] == peer.get_vecattr(vectors.words[0], "count")
    assert_allclose(
        WordVectors.load(datapath(name), limit=3)["unknownish"], peer["unknownish"], atol=1e-6
    )


def test_a_fasttext_model_agrees_with_the_vec_file_that_fasttext_wrote():
    model, text = (
        WordVectors.load(datapath(f"crime-and-punishment.{end}")) for end in ("bin", "vec")
    )
    assert model.words == text.words
    assert_allclose(model.matrix, text.matrix, atol=1e-4)


def fasttext_file(quantised=0):
    settings = [2, 5, 5, 1, 5, 1, 2, 2, 3, 3, 6, 100]
    header = struct.pack("<2i12id3i2q", 793712314, 12, *settings, 1e-4, 2, 2, 0, 9, -1)
    entries = b"".join(word + b"\0" + struct.pack("<qb", 4, 0) for word in (b"</s>", b"cat"))
    inputs = struct.pack("<B2q", quantised, 5, 2) + np.arange(10, dtype="<f4").tobytes()
    return header + entries + inputs + struct.pack("<B2q", 0, 2, 2) + bytes(16)


def test_a_quantised_model_is_refused_by_name():
    assert load(fasttext_file()).words == ("</s>", "cat")
    with pytest.raises(ValueError, match=r"quantised.*\.ftz.*not supported"):
        load(fasttext_file(quantised=1))


@pytest.mark.parametrize(
    "data",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "\n" + CLEAN.replace("\n", " \n\n"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "  ").rstrip(),
        "\ufeff" + CLEAN[4:],
        CLEAN.replace("1.5", "+15E-1").replace("0.25", ".25" + "0" * 30).replace(" 3 ", " 3. "),
        *(pytest.param(m.compress(CLEAN.encode()), id=m.__name__) for m in (gzip, bz2, lzma)),
    ],
)
def test_files_as_people_save_them_load_as_the_clean_one(data):
    assert_same(load(data), ["the", "café", "7"], [[1.5, -2], [0.25, 1e-3], [3, 4]])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_another_encoding_is_asked_for_and_then_read(encoding):
    assert load(CLEAN.encode(encoding), encoding=encoding).words[1] == "café"
    if encoding != "utf-8-sig":
        with pytest.raises(ValueError, match="encoding="):
            load(CLEAN.encode(encoding))


def test_odd_words_are_read_whole():
    assert load("x y 1 2\n. . . 3 4\nx\u00a0y 5 6\n\x85 7 8\nnan 1 1\n").words == (
        "x y",
        ". . .",
        "x\u00a0y",
        "\x85",
        "nan",
    )


def test_the_first_of_repeated_words_wins_with_one_warning():
    with pytest.warns(UserWarning, match="such as 'a'") as caught:
        assert_same(load("a 1\na 2\nb 3\nb 4\n"), "ab", [[1], [3]])
    assert len(caught) == 1


def test_a_word_that_word2vec_cut_inside_a_character_loads():
    with pytest.warns(UserWarning, match="cut inside a character"):
        assert load(b"1 1\ncaf\xc3 " + struct.pack("<f", 1)).words == ("caf\ufffd",)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (CLEAN.replace("3 2", "4 2"), "promises 4 rows, but the file holds 3"),
        (CLEAN.replace("3 2", "2 2"), "promises 2 rows, but the file holds 3"),
        (CLEAN.replace("3 2", "3 3"), "Line 2 has 2 numbers"),
        (CLEAN.replace("3 2", "3 1"), "Line 2 has 2 numbers"),
        (CLEAN.replace("3 2", "99999999999999 2"), "promises 99,999,999,999,999 rows"),
        (CLEAN.replace("3 2", "3 99999999999"), "cannot be"),
        (CLEAN.replace(" 1e-3", ""), "Line 3 has 1 numbers"),
        (CLEAN.replace("0.25", "nan"), "Line 3 holds 'nan'"),
        (CLEAN.replace("0.25", "0,25"), "Line 3 holds '0,25'"),
        (CLEAN.replace("0.25", "1e39"), "Line 3 holds a number too large"),
        (CLEAN.replace("\n", "\r"), "CR alone"),
        ("a 1 2\nb 1 2 c 3 4\n", "Line 2"),
        ("<!DOCTYPE html>\n<html>404</html>", "web page"),
        ("", "empty"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cut short"),
        (b"999999999999 300\nword " + bytes(1200), "ends at offset 1,222"),
        (b"1 1\na " + struct.pack("<f", np.nan), "NaN"),
        (b"1 1\na \0\0\0\0b \0\0\0\0", "goes on at offset 10"),
    ],
)
def test_damage_is_named(data, message):
    with pytest.raises(ValueError, match=message):
        load(data)


def test_a_zip_archive_is_explained_and_its_member_loads(tmp_path):
    with zipfile.ZipFile(tmp_path / "v.zip", "w") as archive:
        archive.writestr("v.txt", CLEAN)
    with pytest.raises(ValueError, match="ZIP archive"):
        WordVectors.load(tmp_path / "v.zip")
    with zipfile.ZipFile(tmp_path / "v.zip") as archive, archive.open("v.txt") as file:
        assert len(WordVectors.load(file)) == 3
        assert not file.closed


SOUND = {format: saved(VECTORS, format) for format in FORMATS} | {"fasttext": fasttext_file()}


@pytest.mark.parametrize("format", SOUND)
def test_every_cut_is_refused_unless_it_leaves_a_valid_text(format):
    for size in range(len(SOUND[format]) - 1):
        try:
            vectors = load(SOUND[format][:size])
        except ValueError:
            continue
        assert format == "glove" or (format == "word2vec" and len(vectors) == 6) or size < 4
        assert size < 4 or vectors.words == VECTORS.words[: len(vectors)]


@pytest.mark.parametrize("format", SOUND)
@settings(max_examples=400)
@given(st.integers(0, 999), st.integers(0, 4), st.binary(max_size=4))
def test_a_mutation_never_crashes_and_never_passes_a_checksum(
    format, position, n_removed, inserted
):
    data = bytearray(SOUND[format])
    position %= len(data)
    data[position : position + n_removed] = inserted
    try:
        with warnings.catch_warnings(action="ignore"):
            vectors = load(bytes(data))
    except ValueError:
        return
    assert np.isfinite(vectors.matrix).all()
    assert vectors.matrix.shape[0] == len(set(vectors.words))
    if format == "skemb":
        assert_same(vectors, VECTORS.words, VECTORS.matrix)


@given(
    arrays(np.float32, (3, 5), elements=st.floats(width=32, allow_nan=False, allow_infinity=False))
)
def test_text_keeps_every_float32(matrix):
    data = saved(WordVectors(["a", "b", "c"], matrix), "glove")
    assert_array_equal(load(data).matrix, matrix)
    assert_array_equal(
        np.array([line.split()[1:] for line in data.splitlines()], np.float32), matrix
    )


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_large_files_read_back_here_and_in_gensim(format, suffix, tmp_path):
    words = [*VECTORS.words, *(f"w{i}" for i in range(9000))]
    vectors = WordVectors(words, np.random.default_rng(0).normal(size=(len(words), 70)))
    path = tmp_path / f"v{suffix}"
    vectors.save(path, format, n_jobs=2)
    assert_same(WordVectors.load(path, n_jobs=2), words, vectors.matrix)
    assert_same(WordVectors.load(str(path), limit=5000), words[:5000], vectors.matrix[:5000])
    if format != "skemb":
        options = {"binary": format.endswith("binary"), "no_header": format == "glove"}
        peer = KeyedVectors.load_word2vec_format(path, **options)
        assert_same(vectors, peer.index_to_key, peer.vectors)


@pytest.mark.parametrize("mmap", [False, True])
def test_our_own_format_keeps_everything(mmap, tmp_path):
    trained = (
        FastTextEmbedder(n_components=5).fit([*TOY, ["new york", "a\0\n\ud800"]]).word_vectors_
    )
    trained.save(tmp_path / "v")
    loaded = WordVectors.load(tmp_path / "v", mmap=mmap)
    loaded.save(tmp_path / "v")  # over the very file that is mapped
    assert_same(loaded, trained.words, trained.matrix)
    assert_array_equal(loaded.counts, trained.counts)
    assert_array_equal(loaded["doggy"], trained["doggy"])
    WordVectors(["a", "b"], sparse.csr_array([[0, 2, 0], [0, 0, 0]])).save(tmp_path / "s")
    assert_array_equal(
        WordVectors.load(tmp_path / "s", mmap=mmap).matrix.toarray(), [[0, 2, 0], [0, 0, 0]]
    )


@pytest.mark.parametrize("mmap", [False, True])
def test_a_version_1_file_still_opens(mmap):
    vectors = WordVectors.load(VERSION_1, mmap=mmap)
    assert_same(vectors, ["cat", "new york", "猫"], [[1, 2], [3, 4], [5, 6]])
    assert vectors.counts.tolist() == [9, 5, 1]
    assert vectors["ab"].tolist() == [0.5, -1]
    with pytest.raises(ValueError, match=r"version 2.*Upgrade"):
        load(VERSION_1.read_bytes().replace(b"\r\n\1", b"\r\n\2", 1))


@pytest.mark.parametrize("format", FORMATS[1:])
def test_a_failed_save_leaves_the_old_file_whole(format, tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    (path := tmp_path / "v").write_bytes(b"old")
    with pytest.raises(ValueError, match="'new york'"):
        WordVectors(["new york"], [[1]]).save(path, format)
    for module, name in ((streams.os, "fsync"), (saving, "run_jobs")):
        monkeypatch.setattr(module, name, interrupt)
        with pytest.raises(KeyboardInterrupt):
            VECTORS.save(path, format)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_the_projectors_files(tmp_path):
    WordVectors(["new york", "b"], [[1, 0.5], [-2e-7, 0]]).save_projector(
        tmp_path / "v", tmp_path / "w"
    )
    assert (tmp_path / "v").read_text() == "1.0\t0.5\n-2.0e-07\t0.0\n"
    assert (tmp_path / "w").read_text() == "new york\nb\n"


def test_text_keeps_the_numbers_around_each_power_of_two_and_of_ten():
    powers = np.concatenate([2.0 ** np.arange(-149, 128), 10.0 ** np.arange(-45, 39)]).astype(
        np.float32
    )
    matrix = np.array([np.nextafter(powers, 0), -powers, np.nextafter(powers, np.inf)])
    assert_array_equal(load(saved(WordVectors(["a", "b", "c"], matrix), "glove")).matrix, matrix)
