import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.preprocessing import normalize

from skemb import BertEmbedder, plot
from tests.corpora import TOY, topical
from tests.tiny_bert import tiny_bert

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")


def plain_states(text):
    inputs = transformers.AutoTokenizer.from_pretrained(tiny_bert())(text, return_tensors="pt")
    with torch.no_grad():
        output = transformers.AutoModel.from_pretrained(tiny_bert())(
            **inputs, output_hidden_states=True
        )
    return torch.cat(output.hidden_states).numpy()


def test_pooling_and_layers_equal_the_plain_model():
    states = [plain_states(text) for text in TOY]
    mean = BertEmbedder(tiny_bert()).fit_transform(TOY)
    assert_allclose(mean, [layers[-1].mean(axis=0) for layers in states], atol=1e-5)
    first = BertEmbedder(
        tiny_bert(), layers=[0, -2], pooling="cls", layer_mix=[2, 3]
    ).fit_transform(TOY)
    assert_allclose(first, [2 * layers[0, 0] + 3 * layers[1, 0] for layers in states], atol=1e-5)


def test_pieces_are_mapped_back_to_words():
    states = plain_states("The cats, dog")  # [CLS] the cat ##s , dog [SEP]
    model = BertEmbedder(tiny_bert(), layers="all").fit(TOY)
    text, tokens, empty = model.embed_tokens(["The cats, dog", ["The", "cats,", "dog"], ""])
    assert (text.words, tokens.words, empty.vectors.shape) == (
        ["The", "cats", ",", "dog"],
        ["The", "cats,", "dog"],
        (3, 0, 24),
    )
    assert_allclose(text.vectors[:, 1], states[:, 2:4].mean(axis=1), atol=1e-5)
    assert_allclose(tokens.vectors[:, 1], states[:, 2:5].mean(axis=1), atol=1e-5)
    assert_allclose(tokens.vectors[:, 2], states[:, 5], atol=1e-5)


def test_a_long_document_is_cut_between_words_and_loses_none():
    model = BertEmbedder(tiny_bert(), max_length=8).fit(TOY)
    whole, *parts = model.transform(
        ["cat dog soup salt cats road fuel", "cat dog soup salt", "cats road fuel"]
    )
    assert_allclose(whole, np.mean(parts, axis=0), atol=1e-5)
    [(words, vectors)] = BertEmbedder(tiny_bert()).fit(TOY).embed_tokens(["cats " * 500 + "x" * 90])
    assert len(words) == 501
    assert vectors.any(axis=2).all()


def test_attention_is_given_and_drawn():
    model = BertEmbedder(tiny_bert()).fit(TOY)
    attention = model.attention("the cats")
    assert attention.pieces == ["[CLS]", "the", "cat", "##s", "[SEP]"]
    assert_allclose(attention.weights.sum(axis=3), np.ones((2, 2, 5)), rtol=1e-5)
    assert_allclose(
        plot.attention_heatmap(attention, layer=0, head=1).images[0].get_array(),
        attention.weights[0, 1],
    )
    with pytest.raises(ValueError, match="Pass a sentence"):
        model.attention("cat " * 100)


def test_the_mix_is_learned_from_labels():
    texts, labels = topical()
    model = BertEmbedder(tiny_bert(), layers="all", layer_mix="learn")
    assert_allclose(model.fit_transform(texts, labels), model.transform(texts), atol=1e-5)
    assert model.scale_ != 1
    with pytest.raises(ValueError, match=r"fit\(X, y\)"):
        model.fit(texts)


def test_a_clone_loads_nothing(monkeypatch):
    model = BertEmbedder(tiny_bert()).fit(TOY)
    monkeypatch.setattr(transformers.AutoModel, "from_pretrained", None)
    assert clone(model).fit_transform(TOY).shape == (3, 24)


def test_a_models_own_code_is_never_run(tmp_path):
    folder = Path(shutil.copytree(tiny_bert(), tmp_path / "model"))
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    auto_map = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": auto_map}))
    with pytest.raises(ValueError, match="no code of its own"):
        BertEmbedder(folder).fit(TOY)
    assert not (tmp_path / "ran").exists()


def test_the_default_model_equals_sentence_transformers():
    peer = pytest.importorskip("sentence_transformers").SentenceTransformer(
        BertEmbedder().model, device="cpu"
    )
    texts = [*TOY, "Ünïcode, and 猫!", " ".join(topical(10)[0])]
    assert_allclose(normalize(BertEmbedder().fit_transform(texts)), peer.encode(texts), atol=1e-4)
