"""How every estimator must read its documents."""

import io
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier

from tests.conformance.checks import (
    ROUNDING,
    TEXTS,
    assert_same,
    check,
    dense,
    fit,
    output,
    text_parameter,
)
from tests.corpora import TOY


def input_forms(texts):
    yield from (iter(texts), map(str, texts), tuple(texts), io.StringIO("\n".join(texts)))
    shuffled = np.random.default_rng(0).permutation(len(texts))
    yield from (pd.Series(texts, index=shuffled), pd.Series(texts, dtype="string[pyarrow]"))
    yield from (pd.Series(texts, dtype="category"), pd.DataFrame({"text": texts}, index=shuffled))
    yield from (np.array(texts), np.array(texts, dtype=object)[:, None])
    yield from (pl.Series(texts), pl.DataFrame({"text": texts}))
    yield from (
        pa.array(texts),
        pa.chunked_array([texts[:5], texts[5:]]),
        pa.table({"text": texts}),
    )
    tokens = [text.split() for text in texts]
    yield from (tokens, map(tuple, tokens), pd.Series(tokens), pl.Series(tokens), pa.array(tokens))
    yield [tokens[i] if i % 2 else texts[i] for i in range(len(texts))]


@check
def every_input_form_gives_the_same_result(estimator):
    expected = output(fit(estimator), TEXTS)
    for X in input_forms(TEXTS):
        assert_same(output(estimator, X), expected)
    for X in input_forms(TEXTS):
        assert_same(output(fit(clone(estimator), X), TEXTS), expected)


@check
def fit_transform_reads_once_and_equals_transform(estimator):
    if not is_classifier(estimator):
        together = dense(clone(estimator).fit_transform(iter(TEXTS)))
        assert_same(together, output(fit(estimator), TEXTS), ROUNDING)


@check
def what_is_not_documents_is_refused(estimator):
    fitted = fit(clone(estimator))
    two_columns = pd.DataFrame({"a": TOY, "b": TOY})
    tables = [two_columns, np.ones((3, 2)), np.ones((3, 1)), sparse.eye(3).tocsr()]
    others = ["one text", b"bytes", {"a": "b"}, set(TOY), [b"a b"], [1, 2], 5, None, Path("a.txt")]
    for X in tables + others:
        takes_vectors = estimator.get_params().get("vectorizer", "") is None
        if not (takes_vectors and any(X is table for table in tables[1:])):
            with pytest.raises(ValueError, match=r"Pass a list|Decode"):
                fit(estimator, X, 3)
        with pytest.raises(ValueError, match=r"Pass a list|Decode"):
            output(fitted, X)
    with pytest.raises(ValueError, match="Row 1 holds the token 7"):
        output(fitted, [["a"], ["b", 7]])


@check
def missing_documents_are_named(estimator):
    fitted = fit(clone(estimator))
    lists = [["the cat", missing] for missing in (None, np.nan, pd.NA)]
    for X in [*lists, pd.Series(lists[0], dtype="string"), pl.Series(lists[0]), pa.array(lists[0])]:
        with pytest.raises(ValueError, match=r'Row 1 .*fillna\(""\)'):
            fit(estimator, X, 2)
        with pytest.raises(ValueError, match=r'Row 1 .*fillna\(""\)'):
            output(fitted, X)


@check
def nothing_to_learn_from_is_refused(estimator):
    with pytest.raises(ValueError, match="no documents"):
        fit(estimator, [], 0)
    with pytest.raises(ValueError, match="vocabulary is empty"):
        fit(estimator, ["", " ", ""], 3)


@check
def odd_characters_are_ordinary_text(estimator):
    odd = [
        "</s> cat <unk> dog",
        "cat\0dog",
        "cat\ndog\r\n",
        "cat \ud800 dog",
        ["c\0t", "\ud800", "x y"],
    ]
    fit(estimator, TEXTS + odd * 5, len(TEXTS) + 25)
    rows = output(estimator, [*odd, "cat dog"])
    assert len(rows) == 6
    for row in (1, 2):
        assert_same(rows[[row]], rows[[5]], ROUNDING)


@check
def text_options_apply_to_strings_and_tokens(estimator):
    if not (path := text_parameter(estimator, "stop_words")):
        return
    estimator.set_params(**{text_parameter(estimator, "lowercase"): True})
    estimator.set_params(**{path: ["The"], text_parameter(estimator, "strip_accents"): True})
    rows = output(fit(estimator), ["cat dog", "THE Cát the dog", ["The", "CA\u0301T", "dog"]])
    assert_same(rows[[1, 2]], rows[[0, 0]], ROUNDING)
    estimator.set_params(**{text_parameter(estimator, "tokenizer"): lambda text: text.split("|")})
    fit(estimator, [text.replace(" ", "|") for text in TEXTS])
    assert_same(output(estimator, ["Cat|the|dog"]), rows[[0]], ROUNDING)


@check
def encodings_and_endings_of_a_word_give_one_row(estimator):
    if not (path := text_parameter(estimator, "stemmer")):
        return
    estimator.set_params(**{path: "english", text_parameter(estimator, "lowercase"): True})
    stored = pickle.loads(pickle.dumps(fit(estimator)))
    rows = output(stored, ["cat dog", "Cats DOGS", "ｃａｔ do\xadg", ["cats", "dog"], "dog"])
    assert_same(rows[[1, 2, 3]], rows[[0, 0, 0]], ROUNDING)
    assert (rows[[0]] != rows[[4]]).any()
