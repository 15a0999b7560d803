import numpy as np
import pandas as pd
import polars as pl
import pytest

from skemb.evaluation import top_terms
from skemb.exceptions import InputError
from tests.corpora import TOPICS, topical

TEXTS, LABELS = topical()


def as_sets(names):
    return {label: set(terms) for label, terms in names.items()}


def with_filler(texts, n_words=6, seed=0):
    """Distinct documents: each gets some of a few words that all the groups share."""
    random = np.random.default_rng(seed)
    fillers = [f"filler{letter}{letter}" for letter in "abcdefghijklmnopqrst"]
    return [f"{text}. {', '.join(random.choice(fillers, n_words))}" for text in texts]


def test_each_group_is_named_by_its_own_words():
    assert as_sets(top_terms(TEXTS, LABELS, k=20)) == as_sets(TOPICS)
    assert [len(terms) for terms in top_terms(TEXTS, LABELS, k=3).values()] == [3, 3, 3]


def test_terms_are_ranked_by_their_share_inside_and_outside():
    # Of 20 documents each, inside and outside the group.
    table = {"alpha": (18, 0), "bravo": (12, 0), "charlie": (18, 6), "delta": (20, 20)}
    random = np.random.default_rng(0)
    holders = [
        {word: random.permutation(20) < counts[side] for word, counts in table.items()}
        for side in (0, 1)
    ]
    texts = [". ".join(w for w in table if own[w][i]) for own in holders for i in range(20)]
    names = top_terms(with_filler(texts), ["in"] * 20 + ["out"] * 20, k=3)
    assert names["in"] == ["alpha", "bravo", "charlie"]


@pytest.mark.parametrize(
    "intruders",
    [
        ["cat dog " + "zebra " * 5000],
        ["cat dog zebra okapi"] * 100,
        [f"cat dog fur paw zebra okapi gnu ticket{i}" for i in range(100)],
    ],
    ids=["long", "copies", "numbered copies"],
)
def test_one_document_brings_no_term(intruders):
    names = top_terms(TEXTS + intruders, LABELS + ["pets"] * len(intruders), k=20)
    assert set(names["pets"]) == set(TOPICS["pets"])


def test_longer_documents_alone_set_nothing_apart():
    texts = with_filler(["apple"] * 200, n_words=15) + with_filler(["pear"] * 200, n_words=3)
    assert top_terms(texts, [0] * 200 + [1] * 200) == {0: ["apple"], 1: ["pear"]}


def test_a_small_group_beside_a_large_one():
    texts, labels = topical(900)
    texts = [text for text, label in zip(texts, labels, strict=True) if label == "pets"]
    names = top_terms([*texts, "the soup of a day", "a soup and the salt"], [0] * 300 + [1] * 2)
    assert as_sets(names) == {0: set(TOPICS["pets"]), 1: {"soup"}}


def test_one_group_gets_its_commonest_words_without_function_words():
    assert set(top_terms(TEXTS[::3], LABELS[::3], k=20)["pets"]) == set(TOPICS["pets"])


@pytest.mark.parametrize("lowercase", [True, False])
def test_function_words_name_no_group_even_where_only_it_has_them(lowercase):
    texts = [
        "Nous avons un chat dans la maison",
        "Nous avons vu le chat dans une rue",
        "Wir haben einen hund und nicht mehr",
        "Wir haben den hund nicht gesehen",
        "They didn't sell the car",
        "They didn't see which car it was",
    ]
    names = top_terms(texts, [0, 0, 1, 1, 2, 2], lowercase=lowercase)
    assert names == {0: ["chat"], 1: ["hund"], 2: ["car"]}


def test_nor_do_those_of_a_large_group_with_a_language_of_its_own():
    texts = with_filler(["nous avons un chat dans une"] * 30 + ["they have the car"] * 30)
    assert top_terms(texts, [0] * 30 + [1] * 30, k=1) == {0: ["chat"], 1: ["car"]}


def test_a_word_in_another_languages_stop_list_stays():
    texts = ["a cat", "cat in a box", "a car", "the car is a van"]
    assert top_terms(texts, [0, 0, 1, 1]) == {0: ["cat"], 1: ["car"]}


def test_a_listed_word_can_be_a_groups_hallmark():
    texts = with_filler(["the fire of a"] * 30 + ["the flood of a"] * 30)
    names = top_terms(texts, [0] * 30 + [1] * 30, k=1)
    assert names == {0: ["fire"], 1: ["flood"]}


def test_phrases_are_whole_and_end_at_punctuation():
    texts = with_filler(["in the prime minister, london"] * 30 + ["games, game"] * 30)
    names = top_terms(texts, [0] * 30 + [1] * 30)
    assert names[0][:2] == ["london", "prime minister"]
    assert not {"prime", "minister"} & set(names[0])
    assert len({"game", "games"} & set(names[1])) == 1


def test_scripts_without_spaces_give_whole_words():
    texts = ["他去看奥运会", "奥运会很好", "新しいカメラを買う", "このカメラは高い"]
    assert top_terms(texts, [0, 0, 1, 1]) == {0: ["奥运会"], 1: ["カメラ"]}


def test_text_options():
    texts = ["Studies, mice", "studies of rats", "a study, mice", "café au lait", "cafe, noir"]
    labels = [0, 0, 0, 1, 1]
    names = top_terms(texts, labels, stemmer="english", stop_words=["mice"], strip_accents=True)
    assert names == {0: ["studies"], 1: ["cafe"]}
    names = top_terms(["e-mail x", "y e-mail", "fax"], [0, 0, 1], tokenizer=str.split)
    assert names == {0: ["e-mail"], 1: ["fax"]}
    assert top_terms([[7, 8, 1], [7, 8, 2], [3]], [0, 0, 1]) == {0: [7, 8], 1: [3]}


def test_tiny_and_empty_groups():
    names = top_terms(["the cat is on it", "it is a dog", "", "?"], ["a", "b", "c", "d"])
    assert names == {"a": ["cat"], "b": ["dog"], "c": [], "d": []}


@pytest.mark.parametrize("outside", [-1, None, np.nan, pd.NA])
def test_rows_in_no_group_are_a_contrast_and_get_no_name(outside):
    texts = [f"news. {text}" for text in TEXTS]
    labels = [0 if label == "pets" else outside for label in LABELS]
    assert as_sets(top_terms(texts, labels)) == {0: set(TOPICS["pets"])}
    assert top_terms(texts, [outside] * len(texts)) == {}


@pytest.mark.parametrize("keys", [(-1, 1), (False, True), (("a", 1), ("a", 2)), (1, "1")])
def test_labels_of_any_type(keys):
    assert top_terms(["cat", "dog"], keys) == {keys[0]: ["cat"], keys[1]: ["dog"]}


def test_neither_the_container_nor_the_order_matters():
    expected = top_terms(TEXTS, LABELS)
    table = pd.DataFrame({"text": TEXTS, "label": pd.Categorical(LABELS)})
    table = table.sample(frac=1, random_state=0)
    assert top_terms(table["text"], table["label"]) == expected
    assert top_terms(table[["text"]], table[["label"]]) == expected
    assert top_terms(iter(TEXTS), iter(LABELS), n_jobs=2) == expected
    assert top_terms(pl.Series(TEXTS), pl.Series(LABELS)) == expected


@pytest.mark.parametrize(
    ("texts", "labels", "options", "message"),
    [
        (["a", "b"], [0], {}, "2 texts but 1 labels"),
        (["a", "b"], "ab", {}, "a label for each row"),
        (["a", "b"], [[0], [1]], {}, "one label for each row"),
        (["a", "b"], np.eye(2), {}, "one column"),
        (["a", None], [0, 1], {}, "Row 1 is missing"),
        ([], [], {}, "no documents"),
        (["?", ""], [0, 1], {}, "holds a word"),
        (["a"], [0], {"k": 0}, "k must be"),
        (["a"], [0], {"stemmer": "klingon"}, "stemmer must be"),
    ],
)
def test_bad_input(texts, labels, options, message):
    with pytest.raises(InputError, match=message):
        top_terms(texts, labels, **options)
