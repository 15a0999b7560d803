import math
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline

from skemb import CBOW, Phrases, TfIdf
from tests.corpora import zipfian


def plain_pass(documents, scoring, threshold, min_count):
    words = Counter(word for tokens in documents for word in tokens)
    pairs, n = Counter(pair for tokens in documents for pair in pairwise(tokens)), words.total()
    scores = {}
    for (a, b), together in pairs.items():
        npmi = math.log(together * n / words[a] / words[b]) / -math.log(together / n)
        score = npmi if scoring == "npmi" else (together - min_count) * n / words[a] / words[b]
        if together >= min_count and score > threshold:
            scores[a, b] = score
    joined = []
    for tokens in documents:
        rest, out = list(tokens), []
        while rest:
            size = 2 if tuple(rest[:2]) in scores else 1
            out.append("_".join(rest[:size]))
            rest = rest[size:]
        joined.append(out)
    return joined, {"_".join(pair): score for pair, score in scores.items()}


@given(
    st.lists(st.lists(st.sampled_from(["a", "b", "c", "d", "a_b"]), max_size=12), max_size=8),
    st.sampled_from([("npmi", 0.0123), ("count", 0.4321)]),
    st.integers(1, 2),
    st.integers(1, 3),
)
def test_it_equals_plain_python(documents, scoring, min_count, n_passes):
    expected = documents = [*documents, ["a", "b", "a"]]
    model = Phrases(
        scoring=scoring[0], threshold=scoring[1], min_count=min_count, n_passes=n_passes
    )
    for _ in range(n_passes):
        expected, scores = plain_pass(expected, *scoring, min_count)
    assert model.fit_transform(documents) == expected == model.transform(documents)
    assert n_passes > 1 or model.phrases_ == pytest.approx(scores)


TEXTS = [
    f"{text} New York Times {text[:8]}" if i % 9 == 0 else text
    for i, text in enumerate(zipfian(900, 20, 200))
]


@pytest.mark.parametrize(("n_passes", "phrase"), [(1, "new_york"), (2, "new_york_times")])
def test_it_feeds_other_estimators(n_passes, phrase):
    for model in (TfIdf(), CBOW(epochs=1)):
        pipeline = make_pipeline(Phrases(n_passes=n_passes), model).fit(TEXTS)
        assert phrase in model.vocabulary_
        assert not [word for word in pipeline[0].phrases_ if word.startswith("w")]
    assert pipeline.set_output(transform="pandas").transform(TEXTS[:2]).shape == (2, 100)
    assert len(pipeline.get_feature_names_out()) == 100


@pytest.mark.parametrize("between", [". ", ".", ", ", " - ", " (", "。", "… ", '" ', "/"])
def test_no_phrase_spans_punctuation(between):
    texts = [f"item{i} was{i} red{between}Thanks for{i} new york" for i in range(40)]
    model = Phrases(n_passes=2)
    tokens = ["item0", "was0", "red", "thanks", "for0", "new_york"]
    assert model.fit_transform(texts)[0] == tokens
    assert model.transform([f"new{between}york"]) == [["new", "york"]]
    plain = Phrases().fit([text.replace(between, f" x{i} ", 1) for i, text in enumerate(texts)])
    assert [*model.phrases_] == ["new_york"] == [*plain.phrases_]


def test_punctuation_inside_a_word_or_in_a_list():
    texts = [f"a{i} don’t b{i} e-mail" for i in range(40)]
    assert Phrases().fit_transform(texts)[0] == ["a0", "don_t", "b0", "e_mail"]
    lists = [[f"a{i}", "red", ".", "thanks"] for i in range(40)]
    assert Phrases().fit_transform(lists) == lists


def test_punctuation_changes_no_score():
    texts = [f"a{i} new york b{i}" for i in range(40)]
    scores = Phrases(scoring="count", threshold=1).fit(texts).phrases_
    assert Phrases(scoring="count", threshold=1).fit([f"({t})!" for t in texts]).phrases_ == scores
    with pytest.raises(ValueError, match="vocabulary is empty"):
        Phrases().fit(["?!", "..."])
