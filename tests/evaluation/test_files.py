import gzip
from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pytest

from skemb import FastTextEmbedder, WordVectors
from skemb.evaluation import AnalogyScorer, SimilarityScorer, analogies, word_similarity
from skemb.evaluation._files import read_pairs, read_questions
from skemb.exceptions import InputError

PAIRS = [("cat", "dog", 7.5), ("old", "new", 1)]
ROYAL = WordVectors(
    ["man", "woman", "king", "queen", "stone"],
    [[1, 0, 0], [1, 1, 0], [1, 0, 2], [1, 1, 2], [-1, 0, 0]],
)
N_MUTATIONS = 600
QUESTION = ("man", "woman", "king", "queen")


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "file").write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / "file"

    return write


@pytest.mark.parametrize(
    "text",
    [
        "cat\tdog\t7.5\nold\tnew\t1\n",
        "\ufeffWord 1,Word 2,Human (mean)\r\ncat,dog,7.5\r\nold,new,1\r\n,,\r\n",
        "Word 1, Word 2, Human (mean)\ncat, dog, 7.5\nold, new, 1\n",
        "Word 1 Word 2 Human (mean)\ncat dog 7.5\nold new 1\n",
        "# comment, with 1, 2, 3\n\ncat dog  7.50\nold new 1",
        "My ratings;;\nw1;w2;score\ncat;dog;7,5\nold;new;1\n",
        "My ratings\n\ncat\tdog\t7.5\nold\tnew\t1\n",
        "mot1;mot2;note\rcat;dog;7,5\rold;new;1\r",
        "#WORD1:WORD2:Value:POS1:POS2\ncat:dog:7.5:n:n\nold:new:1:a:a\n",
        "word1\tword2\tPOS\tSD(SimLex)\tSimLex999\ncat\tdog\tN\t4.1\t7.5\nold\tnew\tA\t2.7\t1\n",
        ',a,b,score\n0,"cat","dog",7.5\n1,"old","new",1.0\n2,,,\n',
        ",similarity,word1,word2\n0,7.5,cat,dog\n1,1,old,new\n",
        '"x1" "x2" "sim"\n"1" "cat" "dog" 7.5\n"2" "old" "new" 1\n',
        "Word1,Word2,1,2,3,Average Score\ncat,dog,4,9,9,7.5\nold,new,3,0,0,1\n",
        "word1,word2,score1,score2,mean\ncat,dog,4,9,7.5\nold,new,3,0,1\n",
        "1\tcat\tdog\t7.5\n2\told\tnew\t1.0e+000\n",
        "cat\tdog\t7.5\t7\t8\nold\tnew\t1\t0\t1\t2\n",
        gzip.compress(b"cat dog 7.5\nold new 1\n", mtime=0),
    ],
)
def test_similarity_files_as_people_save_them(text, file):
    assert read_pairs(file(text), "utf-8") == PAIRS


@pytest.mark.parametrize(
    "layout",
    [
        '{i}\t{a}\t{tag}\t{b}\tn\t" so the {a} sat down\tso a {b} went away\t{s}\t{low}\t{high}',
        "{a}\t{b}\t{s}\t{i}\t0\t9",
        "{tag}\t{a}\t{b}\t{s}",
        "{a}\t{b}\tV\t{s}\t{tag}-relation",
    ],
)
def test_tags_contexts_and_single_ratings_are_not_taken_for_words_or_scores(layout, file):
    pairs = [(f"a{i}x", f"b{i % 30}x", i % 7 + 0.25) for i in range(50)]
    lines = [
        layout.format(i=i, a=a, b=b, s=s, tag="nvj"[i % 3], low=s - 1, high=s + 1)
        for i, (a, b, s) in enumerate(pairs)
    ]
    assert read_pairs(file("\n".join(lines)), "utf-8") == pairs


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("s\tcat\tdog\t7.5\nt\told\tnew\t1\n", (1, 2, 3)),
        ("cat dog 2 7.5\nold new 5 1\n", (0, 1, 3)),
        ("w1,w2,similarity,relatedness\ncat,dog,2,7.5\nold,new,3,1\n", ("w1", 1, "relatedness")),
        ("Word 1,Word 2,Annotator 1,Annotator 2\ncat,dog,7.5,7\nold,new,1,2\n", (0, 1, 2)),
    ],
)
def test_a_file_with_several_readings_shows_its_columns(text, columns, file):
    with pytest.raises(InputError, match=r"(?s)not clear.*\n  \d.*'dog', 'new'.*columns="):
        read_pairs(file(text), "utf-8")
    assert SimilarityScorer(file(text), columns=columns).pairs == PAIRS


def test_a_header_in_unknown_words_is_asked_for(file):
    path = file("erstes;zweites;Wert\ncat;dog;7,5\nold;new;1\n")
    with pytest.raises(InputError, match=r"Line 1 .*If it is a header"):
        read_pairs(path, "utf-8")
    assert read_pairs(path, "utf-8", ["erstes", "zweites", "Wert"]) == PAIRS
    with pytest.raises(InputError, match="no column 7"):
        read_pairs(path, "utf-8", [0, 1, 7])


@pytest.mark.parametrize("line", [1, 2, 3])
@pytest.mark.parametrize(
    "bad", ["a,b,NaN", "a,b,high", "a,b,", "a,b", "a", ",b,1", "a,b,7,5", "a b 1", "a,b,1e999"]
)
def test_a_bad_row_is_blamed_wherever_it_stands(bad, line, file):
    lines = ["cat,dog,7.5", "old,new,1"]
    lines.insert(line - 1, bad)
    with pytest.raises(InputError, match=f"Line {line} "):
        read_pairs(file("\n".join(lines)), "utf-8")


@pytest.mark.parametrize("Frame", [pd.DataFrame, pl.DataFrame])
def test_data_frames(Frame):
    wide = {"sd": [1.0, 2.0], "score": [7.5, 1], "word2": ["dog", "new"], "word1": ["cat", "old"]}
    assert read_pairs(Frame(wide), "utf-8") == PAIRS
    assert read_pairs(Frame({"u": [5], "v": [6], "r": [0.5]}), "utf-8") == [(5, 6, 0.5)]
    questions = Frame({name: [word] for name, word in zip("abcd", QUESTION, strict=True)})
    assert read_questions(questions, "utf-8") == {"all": [QUESTION]}
    with pytest.raises(InputError, match="Row 1 "):
        read_pairs(Frame(wide | {"score": [7.5, None]}), "utf-8")


@pytest.mark.parametrize(
    "text",
    [
        ": s\nman woman king queen\n",
        "\ufeff:s\r\n\r\nman\twoman king\tqueen \r\n",
        ": s,,,\nman,woman,king,queen",
        ",type,word1,word2,word3,target\n0,s,man,woman,king,queen\n",
        ": s\ntarget,word1,word2,word3\nqueen,man,woman,king\n",
    ],
)
def test_analogy_files_as_people_save_them(text, file):
    assert read_questions(file(text), "utf-8") == {"s": [QUESTION]}


@pytest.mark.parametrize("bad", ["a b c", "a b c d e", "a"])
@pytest.mark.parametrize("line", [1, 3])
def test_a_bad_question_is_blamed(bad, line, file):
    lines = ["a b c d", "e f g h"]
    lines.insert(line - 1, bad)
    with pytest.raises(InputError, match=f"Line {line} "):
        read_questions(file("\n".join(lines)), "utf-8")


def test_bats_asks_each_pair_of_every_other_and_takes_any_answer(tmp_path):
    (folder := tmp_path / "3_Encyclopedic").mkdir()
    (tmp_path / "README.txt").write_text("About these files")
    pairs = "man\twoman/lady\nking\tempress/queen\nbull\tcow\n"
    (folder / "E10 [male - female].txt").write_text(pairs)
    (folder / "E11.txt").write_text("man\twoman\nking\tqueen/stone\n")
    # An example goes by its first answer, and the vectors do not know the empress.
    sections = analogies(ROYAL, tmp_path).sections
    assert sections == {"E10 [male - female]": (1, 1, 6), "E11": (2, 2, 2)}


def test_pairs_in_one_relation_equal_their_questions_written_out(file):
    words = [f"w{i}x" for i in range(24)]
    vectors = WordVectors(words, np.random.default_rng(0).normal(size=(24, 3)))
    pairs = [*zip(words[::2], words[1::2], strict=True)]
    result = analogies(vectors, file("\n".join(map("\t".join, pairs))))
    assert result == analogies(vectors, [(*p, *q) for p, q in permutations(pairs, 2)])
    assert result.accuracy > 0


@pytest.mark.parametrize("tag", ["-n", "_NOUN", ".n.01", "/NN"])
def test_tagged_words_score_as_plain_ones(tag):
    vectors = FastTextEmbedder(random_state=0).fit([" ".join(QUESTION)] * 3).word_vectors_
    pairs = [(a, b, i) for i, (a, b) in enumerate(permutations(QUESTION, 2))]
    tagged = [(a + tag, b + tag, score) for a, b, score in pairs]
    assert word_similarity(vectors, tagged) == word_similarity(vectors, pairs)
    assert analogies(ROYAL, [[word + tag for word in QUESTION]]).accuracy == 1
    own = FastTextEmbedder().fit([[word + tag for word in QUESTION]] * 3)
    assert word_similarity(own, tagged).coverage == 1
    with pytest.raises(InputError, match="carry no tags"):
        SimilarityScorer(pairs)(own)


def test_a_scorer_that_knows_no_word_raises():
    with pytest.raises(InputError, match=r"only 0 of the 2 pairs.*'cat'.*'man'"):
        SimilarityScorer(PAIRS)(ROYAL)
    with pytest.raises(InputError, match="none of the 1 questions"):
        AnalogyScorer([("a", "b", "c", "d")])(ROYAL)
    with pytest.raises(InputError, match="no correlation"):
        word_similarity(ROYAL, [("man", "king", 1), ("man", "stone", 1)])


def test_max_words_goes_by_the_counts():
    counted = WordVectors(ROYAL.words[::-1], ROYAL.matrix[::-1], counts=[1, 5, 5, 5, 5])
    assert analogies(counted, [QUESTION], max_words=4).accuracy == 1


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("é b 1".encode("cp1252"), "Pass its encoding"),
        ("a b 1".encode("utf-16-le"), "utf-16-le"),
        (b"PK\x03\x04\xff", "spreadsheet"),
        (b"<!DOCTYPE html>", "web page"),
        (b"\n", "no rows"),
        (b"a b 1\n" + b"a" * 100_001, "Line 2 .* the limit"),
        (gzip.compress(b"\n" * 2**20) * 10_000, "the limit"),
    ],
    ids=range(7),
)
def test_other_files_are_named(data, message, file):
    for read in read_pairs, read_questions:
        with pytest.raises(InputError, match=message):
            read(file(data), "utf-8")


def test_a_mutation_gives_rows_or_an_input_error(file):
    random = np.random.default_rng(0)
    samples = [
        ",word1,word2,1,2,mean\n0,a,b,1,2,1.5\n1,c,d,3,3,3\n",
        ": s\na b c d\n",
        "a\tb/c\nd\te",
    ]
    pieces = [*'\n\t ,;:"#/1.', "", "nan", "word3", "target"]
    n_read = 0
    for i in range(N_MUTATIONS):
        text = list(samples[i % 3])
        for place in random.integers(len(text), size=random.integers(1, 5)):
            text[place] = pieces[random.integers(len(pieces))]
        for read in read_pairs, read_questions:
            try:
                n_read += bool(read(file("".join(text)), "utf-8"))
            except InputError:
                continue
    assert n_read > N_MUTATIONS / 10


def test_the_similarity_scorer_does_not_reward_dropping_an_unrelated_word():
    angles = {"a": 0, "near": 0.1, "middle": 0.2, "far": 0.3, "farther": 0.4}
    vectors = {word: [np.cos(angle), np.sin(angle)] for word, angle in angles.items()}
    scorer = SimilarityScorer([("a", word, -angle) for word, angle in [*angles.items()][1:]])
    assert scorer(WordVectors(vectors, [*vectors.values()])) == pytest.approx(1)
    del vectors["farther"]
    assert scorer(WordVectors(vectors, [*vectors.values()])) < 0.7
