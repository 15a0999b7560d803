from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from skemb import TfIdf


def columns(texts):
    coded = pa.array(texts).dictionary_encode()
    chunked = pa.chunked_array([coded[:1], coded[1:]])
    frame = pd.DataFrame({"text": pd.Series(chunked, dtype=pd.ArrowDtype(coded.type))})
    yield from (coded, chunked, pa.table({"text": chunked}), pa.record_batch({"text": coded}))
    yield pa.array(texts).dictionary_encode(null_encoding="encode")
    yield from (frame, frame["text"], pd.Categorical(texts))
    yield pd.DataFrame({"text": pd.Categorical(texts)})
    yield pl.DataFrame({"text": pl.Series(texts, dtype=pl.Categorical)})
    yield np.ma.array([text or "hidden" for text in texts], mask=[text is None for text in texts])


@pytest.mark.parametrize("n_before", [1, 5000])
def test_a_null_among_categories_is_missing_and_no_other_rows_text(n_before):
    for X in columns(["red fox"] * n_before + [None, "blue dog"]):
        with pytest.raises(ValueError, match=f"Row {n_before} is missing"):
            TfIdf().fit(X)
    for X in columns(["red fox"] * n_before + ["blue dog"]):
        assert TfIdf().fit_transform(X)[n_before].indices.tolist() == [0, 1]


@pytest.mark.parametrize("X", ["a.txt", Path("a.txt"), [Path("a.txt")]])
def test_a_path_is_refused_with_the_way_to_read_it(X):
    with pytest.raises(ValueError, match=r'To read .*encoding="utf-8"'):
        TfIdf().fit(X)
