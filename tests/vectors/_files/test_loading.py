import bz2
import gzip
import io
import lzma
import struct
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skemb import WordVectors
from tests.oracles import gensim, gensim_file
from tests.vectors._files.samples import (
    CLEAN,
    VECTORS,
    assert_same,
    fasttext_file,
    load,
    saved,
)

VERSION_1 = Path(__file__).parents[2] / "data" / "version-1.skemb"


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
    peer = gensim().KeyedVectors.load_word2vec_format(gensim_file(name), **options)
    assert_same(WordVectors.load(gensim_file(name), n_jobs=2), peer.index_to_key, peer.vectors)
    assert_same(
        WordVectors.load(gensim_file(name), limit=7), peer.index_to_key[:7], peer.vectors[:7]
    )


@pytest.mark.parametrize(
    "name",
    [
        "lee_fasttext_new.bin",
        "crime-and-punishment.bin",
        "toy-model.bin",
        "toy-model-pretrained.bin",  # which has the empty word
        "lee_fasttext.bin",  # these two are from before the versions
        "non_ascii_fasttext.bin",
    ],
)
def test_fasttext_models_load_as_in_gensim(name):
    peer, vectors = (
        gensim().fasttext.load_facebook_vectors(gensim_file(name)),
        WordVectors.load(gensim_file(name)),
    )
    words = [word for word in peer.index_to_key if word != "</s>"]  # gensim gives that one n-grams
    words += ["unknownish", "наказаниями", "猫é"]
    assert list(vectors.words) == peer.index_to_key
    assert_allclose(vectors[words], peer[words], atol=1e-6)
    assert vectors.counts[0] == peer.get_vecattr(vectors.words[0], "count")
    assert_allclose(
        WordVectors.load(gensim_file(name), limit=3)["unknownish"], peer["unknownish"], atol=1e-6
    )


@pytest.mark.parametrize("name", ["crime-and-punishment", "lee_fasttext"])
def test_a_fasttext_model_agrees_with_the_vec_file_that_fasttext_wrote(name):
    model, text = (WordVectors.load(gensim_file(f"{name}.{end}")) for end in ("bin", "vec"))
    assert model.words == text.words
    assert_allclose(model.matrix, text.matrix, atol=1e-4)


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
        (b"999999999999 300\nword " + bytes(1200), "promises 999,999,999,999 rows.*GB"),
        (b"9 300\nword " + bytes(1200), "ends at offset 1,211"),
        ("the 0.1 0.2\ncat 0.3 0.4dog 0.5 0.6\nfox 0.7 0.8\n", "Line 2 holds two rows"),
        ("cat 0.3 0.4dog 0.5 0.6\n", "Line 1 holds two rows"),
        ("a 1 2 3\nb 1 2 37 4 5 6\nc 1 2 3\n", "Line 2 has 6 numbers"),
        ("cat\t0.125\t\u22120.5\t1.25\ndog\t1\t2\t3\n", "Line 1 holds '\u22120.5'"),
        ("cat\tn/a\t0.5\t1.25\ndog\t1\t2\t3\n", "Line 1 holds 'n/a'"),
        ("cat 1 2\ndog 1 2 3\nfox 4 5 6\n", "Line 1 has 2 numbers"),
        ("Vectors\ncat 1 2\ndog 3 4\n", "Line 1 "),
        ("\n\nword,0,1\n\ncat,0.5,1\ndog,,1\nfox,1,2\n", "Line 6 holds an empty cell"),
        ("cat,0.5,1\n,,0.5,1\nfox,1,2\n", "Line 2 "),
        ('cat,0.5,1\nfox,1,2\n"a\nb",0.5,1\n', "Line 3 has a quote that is not closed"),
        ("cat\tNN\t0.5\t1\ndog\tNN\t2\t1\n", "Line 1 holds 'NN'"),
        ("cat 0.5,1.5,2\ndog 2.5,1,1\n", "Line 1 "),
        ("word,count,V1,V2\ncat,7,0.5,1\n", "column 'count'"),
        ("2 2\n0.5 0.25\n1.5 2.5\n", "Line 2 .* no word before them"),
        (b"a 1 2\n\nb 3 4\ncaf\xe9 5 6\n", "on line 4 is not utf-8"),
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


@pytest.mark.parametrize("mmap", [False, True])
def test_a_version_1_file_still_opens(mmap):
    vectors = WordVectors.load(VERSION_1, mmap=mmap)
    assert_same(vectors, ["cat", "new york", "猫"], [[1, 2], [3, 4], [5, 6]])
    assert vectors.counts.tolist() == [9, 5, 1]
    assert vectors["ab"].tolist() == [0.5, -1]
    with pytest.raises(ValueError, match=r"version 2.*Upgrade"):
        load(VERSION_1.read_bytes().replace(b"\r\n\1", b"\r\n\2", 1))


FRAME = pd.DataFrame(
    np.random.default_rng(0).normal(size=(8, 6)).astype(np.float32),
    ["cat", "1984", "new york", ",", '"', 'say "hi";', "nan", " ü"],
)


@pytest.mark.parametrize("width", [1, 2, 6])
@pytest.mark.parametrize(
    "options",
    [{}, {"sep": "\t"}, {"sep": " "}, {"sep": ";", "decimal": ","}, {"quoting": 1}, {"quoting": 2}],
    ids=str,
)
@pytest.mark.parametrize("form", ["index", "named index", "named columns", "column", "bare"])
def test_tables_that_pandas_wrote(form, options, width):
    frame = FRAME.iloc[:, :width]
    if form == "bare" and options.get("sep", ",") in " \t":  # whose quotes could be the words'
        frame = frame.iloc[:2]
    table = {
        "named index": frame.rename_axis("word"),
        "named columns": frame.add_prefix("dim_"),
        "column": frame.rename_axis("word").reset_index(),
    }.get(form, frame)
    assert_same(load(table.to_csv(header=form != "bare", **options)), frame.index, frame)


@pytest.mark.parametrize(
    "text",
    [
        '"V1" "V2"\n"cat" 0.5 -1\n"a \\"b\\"" 2 1e-04\n',
        '"cat" 0.5 -1\n"a \\"b\\"" 2 1e-04\n',
        '"word" "V1" "V2"\n"1" "cat" 0.5 -1\n"2" "a \\"b\\"" 2 1e-04\n',
        '"","V1","V2"\r\n"cat",0.5,-1\r\n"a ""b""",2,1e-04\r\n,,\r\n',
        '"";"V1";"V2"\n"cat";0,5;-1\n"a ""b""";2;1e-04\n',
        'word, x, y\ncat, 0.5, -1\na "b", 2, 1e-04',
    ],
)
def test_tables_that_r_or_a_spreadsheet_wrote(text):
    assert_same(load(text), ["cat", 'a "b"'], [[0.5, -1], [2, 1e-4]])


def test_a_large_table_is_read_in_parts():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(9000, 60)).astype(np.float32))
    frame.index = [f"a, {i}" for i in frame.index]
    assert_same(load(text := frame.to_csv(), n_jobs=2), frame.index, frame)
    assert_same(load(text, limit=5000), frame.index[:5000], frame[:5000])
    with pytest.raises(ValueError, match="Line 9,002 "):
        load(text + "b,1\n", n_jobs=2)


@pytest.mark.parametrize(
    "text", ["cat 0 1\ndog 0.5 2\n", "word 1 2\ndog 3 4\n", '" 1 2\n"a" 3 4\n', "7 0.5 1\n9 2 3\n"]
)
def test_a_first_row_that_resembles_a_header_stays_a_row(text):
    assert load(text).words == tuple(line.split()[0] for line in text.splitlines())


@pytest.mark.parametrize("word", ["", " ", "\t"])
@pytest.mark.parametrize("header", ["3 2\n", ""])
def test_a_blank_word_keeps_its_row(word, header):
    rows = [f"{word} -3 4", "cat 1 2", "dog 5 6"]
    assert_same(load(header + "\n".join(rows)), [word, "cat", "dog"], [[-3, 4], [1, 2], [5, 6]])
    assert load(header + "\n".join(rows[::-1])).words == ("dog", "cat", word)


@pytest.mark.parametrize("binary", [False, True])
def test_the_empty_word_as_gensim_writes_it(binary, tmp_path):
    peer = gensim().KeyedVectors(3)
    peer.add_vectors(["", "cat", "dog"], FRAME.iloc[:3, :3].to_numpy())
    peer.save_word2vec_format(tmp_path / "v", binary=binary)
    assert_same(WordVectors.load(tmp_path / "v"), peer.index_to_key, peer.vectors)


def test_stanfords_header_does_not_count_its_last_row():
    text = "2 1\ncat 0.1\ndog 0.4\n<unk> 0.25\n"
    assert load(text).words == load(text, limit=9).words == ("cat", "dog", "<unk>")
    assert load(text, limit=2).words == ("cat", "dog")
    with pytest.raises(ValueError, match="promises 2 rows"):
        load(text.replace("<unk>", "fox"))


@pytest.mark.parametrize(
    "text",
    [
        "0.5\t0.25\t1\n1.5\t2.5\t3\n",
        "5.0e-01 2.5e-01\n-1.5e+00 2.5e+00\n",
        "   0.5  0.25\n  -1.5  2.5\n",
        "1 0 0\n0 1 0\n2 0 1\n",
        "0 0.5 1\n0 0.25 2\n0 1 1\n",
        "0,1,2\n0.5,0.25,1\n1.5,2,3\n",
        "x;y\n0,5;0,25\n1,5;2\n",
        "2 2\n 0.5 0.25\n 1.5 2.5\n",
    ],
)
def test_numbers_without_words_are_refused(text):
    with pytest.raises(ValueError, match="numbers without words"):
        load(text)


def test_words_that_are_numbers_are_read_when_the_format_is_given():
    assert load("0.5 1 2\n1.5 3 4\n", format="glove").words == ("0.5", "1.5")


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_a_file_is_read_by_what_it_holds_and_not_by_its_name(module, tmp_path):
    (path := tmp_path / "v.vec.gz").write_bytes(module.compress(CLEAN.encode()))
    with module.open(path) as unpacked, path.open("rb") as packed:
        assert [len(WordVectors.load(one)) for one in (unpacked, packed, path)] == [3, 3, 3]
        assert not unpacked.closed
        assert not packed.closed
    path.write_text(CLEAN, encoding="utf-8")  # as a browser may leave it
    assert len(WordVectors.load(path)) == 3


def test_a_stream_is_left_at_the_end_of_our_own_format():
    stream = io.BytesIO(saved(VECTORS, "skemb") + b"more")
    WordVectors.load(stream)
    assert stream.read() == b"more"


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def write_tar(file):
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        member = tarfile.TarInfo("v.txt")
        member.size = len(CLEAN.encode())
        archive.addfile(member, io.BytesIO(CLEAN.encode()))


@pytest.mark.parametrize("format", ["auto", "word2vec", "glove", "fasttext"])
@pytest.mark.parametrize(
    ("kind", "data"),
    {
        "tar archive": written(write_tar),
        r"\.npy": written(lambda file: np.save(file, np.eye(3))),
        r"\.npz": written(lambda file: np.savez(file, np.eye(3))),
        "Parquet": written(FRAME.add_prefix("x").to_parquet),
        "JSON": FRAME.to_json().encode(),
        "HDF5": b"\x89HDF\r\n\x1a\n" + bytes(99),
        "compressed twice": gzip.compress(gzip.compress(CLEAN.encode())),
        "utf-16-le": CLEAN.encode("utf-16-le"),
    }.items(),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_kinds_of_file_are_named(kind, data, format):
    with pytest.raises(ValueError, match=kind):
        load(data, format=format)
