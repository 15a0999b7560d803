"""How BertEmbedder saves time: OpenVINO, its threads, and the cache of rows."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest
from joblib import cpu_count
from llvmlite import binding
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skemb import BertEmbedder
from skemb._estimator.base import fit_of
from skemb.contextual import _openvino
from skemb.contextual._row_cache import ROWS, RowCache
from tests.corpora import TOY, topical
from tests.test_processes import finish, start
from tests.tiny_bert import tiny_bert, tiny_model

torch = pytest.importorskip("torch")
network = pytest.importorskip("skemb.contextual._bert_network")
TEXTS = [text[: 5 + 3 * i] for i, text in enumerate(topical(90, length=50)[0])]


@pytest.fixture
def openvino():
    try:
        return _openvino.import_openvino()
    except ImportError:
        pytest.skip("OpenVINO has no build for this machine")


def uncached(model, texts):
    ROWS.clear()
    return model.transform(texts)


def runtime_precision(model):
    compiled = fit_of(model).model.runners["cpu"].network.compiled
    return compiled and compiled.precision


def unconverted(tmp_path):
    return BertEmbedder(shutil.copytree(tiny_bert(), tmp_path / "model")).fit(TOY)


def exact_rows():
    return BertEmbedder(tiny_bert(), precision="float32").fit_transform(TEXTS)


@pytest.mark.parametrize("kind", ["t5", "gpt2", "roberta"])
def test_openvino_takes_the_model(openvino, kind):
    assert runtime_precision(BertEmbedder(tiny_model(kind), precision="float32").fit(TOY)) == "f32"


@pytest.mark.parametrize(
    ("name", "hint", "features", "gains"),
    [
        ("AMD EPYC", "f32", "+avx2", False),
        ("AMD EPYC", "bf16", "+avx512bf16,-amx-bf16", True),
        ("Intel(R) Xeon(R)", "bf16", "+avx512bf16,-amx-bf16", False),
        ("Intel(R) Xeon(R)", "bf16", "+avx512bf16,+amx-bf16", True),
    ],
)
def test_which_cpus_gain_by_bfloat16(openvino, monkeypatch, name, hint, features, gains):
    told = {"FULL_DEVICE_NAME": name, "INFERENCE_PRECISION_HINT": getattr(openvino.Type, hint)}
    monkeypatch.setattr(openvino.Core, "get_property", lambda _, device, key: told[key])
    monkeypatch.setattr(_openvino, "get_host_cpu_features", lambda: features)
    assert _openvino.gains_by_bfloat16() == gains


def test_the_precision_follows_the_cpu(openvino):
    core = openvino.Core()
    is_able = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    is_intel = "Intel" in core.get_property("CPU", "FULL_DEVICE_NAME")
    has_amx = binding.get_host_cpu_features().get("amx-bf16", False)
    expected = "bf16" if is_able and (has_amx or not is_intel) else "f32"
    assert runtime_precision(BertEmbedder(tiny_bert()).fit(TOY)) == expected


@pytest.mark.parametrize(("wrong", "expected"), [(["bf16"], "f32"), (["bf16", "f32"], None)])
def test_a_wrong_conversion_is_not_used(openvino, tmp_path, monkeypatch, wrong, expected):
    exact, run = exact_rows(), _openvino.Compiled.__call__

    def spoil_long_windows(self, ids):
        return run(self, ids) * (np.nan if self.precision in wrong and ids.shape[1] > 30 else 1)

    monkeypatch.setattr(_openvino.Compiled, "__call__", spoil_long_windows)
    model = unconverted(tmp_path)
    assert_allclose(model.transform(TEXTS), exact, atol=1e-5)
    assert runtime_precision(model) == expected


def test_pytorch_gives_the_same_rows_in_an_accelerators_padded_batches(tmp_path, monkeypatch):
    exact = exact_rows()
    monkeypatch.setattr(_openvino, "import_openvino", mock.Mock(side_effect=ImportError))
    monkeypatch.setattr(network, "_CPU_BATCH", network._ACCELERATOR_BATCH)
    assert_allclose(unconverted(tmp_path).transform(TEXTS), exact, atol=1e-5)


@pytest.mark.parametrize(("precision", "rounding"), [("float32", 1e-5), ("auto", 2**-8)])
def test_a_row_depends_neither_on_its_batch_nor_on_threads(monkeypatch, precision, rounding):
    """bfloat16 has eight bits, and another CPU may add a batch's products in another order."""
    model = BertEmbedder(precision=precision).fit(TOY)
    texts = [*TEXTS[:15], *TOY, *"a cat or dog".split()]
    alone = np.vstack([uncached(model, [text]) for text in texts])
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    with ThreadPoolExecutor(2) as pool:
        for rows in pool.map(lambda _: uncached(model, texts), range(2)):
            assert_allclose(rows, alone, atol=rounding)


def test_many_callers_share_one_copy_for_each_core(openvino):
    compiled = fit_of(BertEmbedder().fit(TOY)).model.runners["cpu"].network.compiled
    with ThreadPoolExecutor(cpu_count() + 2) as pool:
        list(pool.map(compiled, [np.ones((2, 200), np.int64)] * 4 * (cpu_count() + 2)))
    assert 1 <= len(compiled._idle) <= cpu_count()


def test_a_grid_search_embeds_each_text_once(monkeypatch):
    texts, labels = topical(30)
    run, windows = network.Network.run, []
    monkeypatch.setattr(
        network.Network, "run", lambda *given: (windows.extend(given[1]), run(*given))
    )
    ROWS.clear()
    pipeline = make_pipeline(BertEmbedder(tiny_bert(), layers=[0, 2]), RidgeClassifier())
    grid = {"ridgeclassifier__alpha": [1, 10], "bertembedder__layer_mix": ["mean", [1, 2]]}
    GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(texts * 2, labels * 2)
    assert len(windows) == len(set(texts))


@pytest.mark.parametrize(
    "change",
    [
        {"layers": [0]},
        {"pooling": "cls"},
        {"max_length": 8},
        {"prompt": "a "},
        {"precision": "float32"},
    ],
)
def test_the_cache_tells_parameters_apart(change):
    other = BertEmbedder(tiny_bert(), **change).fit(TOY)
    expected = uncached(other, TEXTS)
    uncached(BertEmbedder(tiny_bert()).fit(TOY), TEXTS)
    assert_array_equal(other.transform(TEXTS), expected)


def test_a_caller_cannot_change_the_cache():
    model = BertEmbedder(tiny_bert()).fit(TOY)
    rows = uncached(model, TOY)
    expected = rows.copy()
    rows[:] = 0
    model.transform(TOY)[:] = 0
    assert_array_equal(model.transform(TOY), expected)


def test_the_cache_is_bounded_in_bytes_and_drops_what_was_used_longest_ago():
    cache, row = RowCache(35_000), bytes(10_000)
    cache.add({b"a": row, b"b": row, b"c": row})
    cache.add({b"c": row})
    cache.find([b"a"])
    cache.add({b"d": row})
    assert list(cache.find([b"a", b"b", b"c", b"d"])) == [b"a", b"c", b"d"]
    cache.add({b"e": bytes(40_000)})
    assert not cache.find([b"a", b"c", b"d", b"e"])


FORK = """
import os, signal, sys, numpy as np, torch
from skemb import BertEmbedder
from skemb.contextual._row_cache import ROWS
sys.path.insert(0, {stand_ins!r})
torch.set_num_threads(2)
texts = [f"cat {{i}}" for i in range(3000)]
model = BertEmbedder({folder!r})
rows = model.fit_transform(texts)
torch.ones(1 << 20).exp()  # which starts PyTorch's threads
if not os.fork():
    signal.alarm(60)
    ROWS.clear()
    torch.ones(1 << 20).exp()
    assert np.allclose(model.transform(texts), rows, atol=1e-5)
    assert BertEmbedder({folder!r}, layers=[1]).fit_transform(texts).any()
    sys.exit()
print(os.wait()[1], hasattr(sys.modules["openvino"], "convert_model"))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_new_process_loads_no_telemetry_and_can_fork(openvino, tmp_path):
    (tmp_path / "openvino_telemetry.py").write_text("print('telemetry')\nraise ImportError")
    code = FORK.format(folder=tiny_bert(), stand_ins=str(tmp_path))
    assert finish(start(code)) == "0 True\n"
