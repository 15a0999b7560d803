import errno
import io
import os
import stat
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from scipy import sparse

from skemb import FastTextEmbedder, WordVectors
from skemb.exceptions import InputError
from skemb.vectors._files import saving, targets
from tests.corpora import TOY
from tests.oracles import gensim
from tests.vectors._files.samples import FORMATS, VECTORS, assert_same, fasttext_file, load, saved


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
        peer = gensim().KeyedVectors.load_word2vec_format(path, **options)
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


@pytest.mark.parametrize("format", FORMATS[1:])
def test_a_failed_save_leaves_the_old_file_whole(format, tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    (path := tmp_path / "v").write_bytes(b"old")
    with pytest.raises(ValueError, match="'new york'"):
        WordVectors(["new york"], [[1]]).save(path, format)
    for module, name in ((targets.os, "fsync"), (saving, "run_jobs")):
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


ODD = ["", "BZh91AY", "0.5", "7", '"a"', "a,1", "1;2", "word", "<unk>", "a\x1cb", "\0", "\x0c", "é"]
NUMBERS = st.sampled_from(
    [*np.float32([0, 1, 2, 0.3, 0.7]), *np.frombuffer(b"1234 1 2 \n\n\n", "<f4")]
)


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(ODD) | st.text(max_size=4), min_size=1, max_size=6, unique=True),
    st.integers(1, 7),
    st.data(),
)
def test_whatever_is_saved_loads(format, words, width, data):
    numbers = NUMBERS | st.floats(width=32, allow_nan=False, allow_infinity=False)
    vectors = WordVectors(
        words, data.draw(arrays(np.float32, (len(words), width), elements=numbers))
    )
    try:
        vectors.save(file := io.BytesIO(), format)
    except InputError:
        assert format != "skemb"
        assert not file.getvalue()
        return
    assert_same(load(file.getvalue()), words, vectors.matrix)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    "words",
    [["a\x1cb", "b"], ["", "b"], ["ACGT" * 2000, "b"], ["b", "A" * 2**20], ["A" * 2**20]],
    ids=range(5),
)
@pytest.mark.parametrize("value", [0.3, 0.7, 0])
def test_odd_but_harmless_vectors_are_saved(format, words, value):
    matrix = np.full((len(words), 90), value)
    assert_same(load(saved(WordVectors(words, matrix), format)), words, matrix)


@pytest.mark.parametrize("format", FORMATS[1:])
def test_the_widest_rows_are_saved_and_nothing_past_a_limit(format):
    matrix = sparse.random(2, 2**20, 1e-3, dtype=np.float32, random_state=0)
    assert_same(load(saved(WordVectors(["a", "b"], matrix), format)), "ab", matrix.toarray())
    for words, width in (["a"], 2**20 + 1), (["a" * (2**20 + 1)], 1):
        with pytest.raises(InputError, match="more than 1,048,576"):
            saved(WordVectors(words, np.ones((1, width))), format)


@pytest.mark.parametrize(
    ("name", "binary"), [("v.txt", False), ("v.VEC", False), ("v.vec.gz", False), ("v.bin", True)]
)
def test_a_name_means_what_it_means_to_other_programs(name, binary, tmp_path):
    VECTORS.save(path := tmp_path / name)
    peer = gensim().KeyedVectors.load_word2vec_format(path, binary=binary)
    assert_same(VECTORS, peer.index_to_key, peer.vectors)
    with_subwords = load(fasttext_file())
    with pytest.raises(InputError, match="lose these vectors' subwords"):
        with_subwords.save(path)
    assert len(WordVectors.load(path)) == len(VECTORS)
    with_subwords.save(path, "skemb")
    assert_array_equal(WordVectors.load(path)["cats"], with_subwords["cats"])


posix_only = pytest.mark.skipif(os.name != "posix", reason="needs pipes and owners")


@posix_only
@pytest.mark.parametrize("name", ["pipe", "pipe.gz"])
def test_a_pipe_is_written_to(name, tmp_path):
    os.mkfifo(path := tmp_path / name)
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        VECTORS.save(path, "glove")
        assert_same(load(pipe.read()), VECTORS.words, VECTORS.matrix)
    assert path.is_fifo()


@posix_only
def test_a_descriptor_of_a_plain_file_is_written_to(tmp_path):
    with (tmp_path / "log").open("ab", buffering=0) as log:
        log.write(b"before\n")
        WordVectors(["a"], [[1]]).save(f"/dev/fd/{log.fileno()}", "glove")
        log.write(b"after\n")
    assert (tmp_path / "log").read_text() == "before\na 1.0\nafter\n"


@posix_only
@pytest.mark.parametrize("may_chown", [True, False])
def test_an_existing_file_keeps_its_owner_mode_and_link(may_chown, tmp_path, monkeypatch):
    def refuse(*arguments):
        raise PermissionError(errno.EPERM, "not permitted")

    (path := tmp_path / "v").write_bytes(b"old")
    (link := tmp_path / "link").symlink_to(path)
    if os.geteuid() == 0:
        os.chown(path, 1234, 2345)
    path.chmod(0o640)
    before = path.stat()
    if not may_chown:
        monkeypatch.setattr(os, "chown", refuse)
    VECTORS.save(link)
    after = path.stat()
    assert (after.st_uid, after.st_gid) == (before.st_uid, before.st_gid)
    assert stat.S_IMODE(after.st_mode) == 0o640
    assert link.is_symlink()
    assert len(WordVectors.load(path)) == len(VECTORS)
    assert len([*tmp_path.iterdir()]) == 2


def test_errors_name_the_users_path(tmp_path, monkeypatch):
    def fill_the_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.chdir(tmp_path)
    Path("folder").mkdir()
    Path("kept").write_bytes(b"old")
    for name in "missing/v.txt", "folder", "kept/v":
        with pytest.raises(OSError, match=f": '{name}'$"):
            VECTORS.save(name)
    with pytest.raises(FileNotFoundError, match=r"'missing/w'$"):
        WordVectors(["a"], [[1]]).save_projector("kept", "missing/w")
    with pytest.raises(InputError, match="its own path"):
        WordVectors(["a"], [[1]]).save_projector("kept", "./kept")
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda *arguments: False)  # root may write to anything
        with pytest.raises(PermissionError, match=r"'kept'$"):
            VECTORS.save("kept")
    monkeypatch.setattr(os, "fsync", fill_the_disk)
    with pytest.raises(OSError, match=r"No space.*'kept'$"):
        VECTORS.save("kept")
    assert Path("kept").read_bytes() == b"old"
    assert len([*tmp_path.iterdir()]) == 2
