"""Which files BertEmbedder accepts, and what a pickle makes of files that have changed."""

import json
import pickle
import shutil
from pathlib import Path
from unittest import mock

import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from skemb import BertEmbedder
from tests.corpora import TOY
from tests.tiny_bert import tiny_bert, tiny_model, with_modules

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
modules = pytest.importorskip("sentence_transformers.sentence_transformer.modules")
safetensors = pytest.importorskip("safetensors.torch")


@pytest.fixture
def folder(tmp_path):
    head = modules.Dense(24, 5), modules.Normalize()
    with_modules(tmp_path / "model", tiny_bert(), modules.Pooling(24), *head)
    return tmp_path / "model"


def edit_json(path, change):
    path.write_text(json.dumps(change(json.loads(path.read_text()))))


def edit_weights(folder, change):
    path = folder / "model.safetensors"
    safetensors.save_file(change(safetensors.load(path.read_bytes())), path)


def without(part):
    return lambda weights: {name: weight for name, weight in weights.items() if part not in name}


def test_a_clone_loads_nothing(monkeypatch):
    model = BertEmbedder(tiny_bert()).fit(TOY)
    monkeypatch.setattr(transformers.PreTrainedModel, "from_pretrained", None)
    assert clone(model).fit_transform(TOY).shape == (3, 24)


@pytest.mark.parametrize("kind", ["bert", "gpt2", "t5", "roberta"])
def test_a_folder_without_its_tokenizer_is_refused(tmp_path, kind):
    source = tiny_bert() if kind == "bert" else tiny_model(kind)
    shutil.copytree(source, tmp_path / "model", ignore=shutil.ignore_patterns("tokenizer*"))
    with pytest.raises(ValueError, match="its tokenizer"):
        BertEmbedder(tmp_path / "model").fit(TOY)


def test_the_tokenizer_of_a_larger_model_is_refused(folder):
    shutil.copy(Path(tiny_model("gpt2"), "tokenizer.json"), folder)
    with pytest.raises(ValueError, match="tokenizer that belongs to the weights"):
        BertEmbedder(folder).fit(TOY)


@pytest.mark.parametrize(
    "damage",
    [
        without("layer.1.output.dense.bias"),
        lambda weights: {f"other.{name}": weight for name, weight in weights.items()},
        lambda weights: weights | {"embeddings.LayerNorm.bias": torch.zeros(3)},
    ],
)
def test_weights_that_did_not_load_are_refused(folder, damage):
    edit_weights(folder, damage)
    with pytest.raises(ValueError, match="would be random"):
        BertEmbedder(folder).fit(TOY)


def test_a_cut_file_is_refused(folder):
    (folder / "model.safetensors").write_bytes(b"<html>")
    with pytest.raises(ValueError, match="cannot be loaded"):
        BertEmbedder(folder).fit(TOY)


def test_a_folder_is_not_looked_up_on_the_hub(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)  # so that its name could be one of the Hub's
    with mock.patch("huggingface_hub.hf_api.get_session") as session:
        BertEmbedder(folder.name).fit(TOY)
    session.assert_not_called()


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize("way", ["auto_map", "module", "pickle"])
def test_a_models_own_code_is_never_run(folder, way):
    ran = folder.parent / "ran"
    (folder / "own.py").write_text(f"open({str(ran)!r}, 'w').close()")
    if way == "auto_map":
        auto_map = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
        edit_json(folder / "config.json", lambda _: {"model_type": "own", "auto_map": auto_map})
    elif way == "module":
        edit_json(folder / "modules.json", lambda listed: [listed[0] | {"type": "own.Module"}])
    else:
        (folder / "model.safetensors").unlink()
        torch.save({"weight": Touch(ran)}, folder / "pytorch_model.bin")
        unsafe = {"model_kwargs": {"weights_only": False}}
        edit_json(folder / "sentence_bert_config.json", lambda config: config | unsafe)
    with pytest.raises(ValueError, match="no code of its own"):
        BertEmbedder(folder).fit(TOY)
    assert not ran.exists()


def change_a_rare_weight(folder):
    def change(weights):
        weights["embeddings.word_embeddings.weight"][-1] += 1
        return weights

    edit_weights(folder, change)


def rename_a_piece(folder):
    path = folder / "tokenizer.json"
    path.write_text(path.read_text().replace('"garage"', '"carport"'))


def change_the_pooling(folder):
    edit_json(folder / "1_Pooling/config.json", lambda config: config | {"pooling_mode": "max"})


def drop_a_layer(folder):
    edit_json(folder / "config.json", lambda config: config | {"num_hidden_layers": 1})


@pytest.mark.parametrize(
    "change", [change_a_rare_weight, rename_a_piece, change_the_pooling, drop_a_layer]
)
def test_a_pickle_notices_that_its_model_has_changed(folder, change):
    stored = pickle.dumps(BertEmbedder(folder).fit(TOY))
    change(folder)
    with pytest.raises(ValueError, match="has changed since"):
        pickle.loads(stored).transform(TOY)


def test_a_pickle_takes_other_files_of_the_same_model(folder):
    model = BertEmbedder(folder)
    rows = model.fit_transform(TOY)
    edit_weights(folder, without("pooler"))
    (folder / "README.md").write_text("New.")
    assert_array_equal(pickle.loads(pickle.dumps(model)).transform(TOY), rows)


def test_a_new_fit_follows_the_files_and_not_the_cache(folder):
    before = BertEmbedder(folder).fit_transform(TOY)
    change_the_pooling(folder)
    assert abs(BertEmbedder(folder).fit_transform(TOY) - before).max() > 0.01


def test_revisions_are_chosen_and_a_pickle_keeps_its_commit(folder, tmp_path, monkeypatch):
    from skemb.contextual._bert_checkpoint import _cached_checkpoint

    monkeypatch.setenv("SENTENCE_TRANSFORMERS_HOME", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    cache, name, first, second = tmp_path / "models--a--b", "a/b", "1" * 40, "2" * 40

    def publish(commit):
        shutil.copytree(folder, cache / "snapshots" / commit)
        (cache / "refs").mkdir(exist_ok=True)
        (cache / "refs/main").write_text(commit)
        _cached_checkpoint.cache_clear()  # as in a new process

    publish(first)
    model = BertEmbedder(name)
    rows = model.fit_transform(TOY)
    change_the_pooling(folder)
    publish(second)
    assert abs(BertEmbedder(name).fit_transform(TOY) - rows).max() > 0.01
    assert_allclose(BertEmbedder(name, revision=first).fit_transform(TOY), rows)
    assert_allclose(pickle.loads(pickle.dumps(model)).transform(TOY), rows)
