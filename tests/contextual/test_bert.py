import json
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skemb import BertEmbedder, plot
from tests.corpora import TOPICS, TOY, topical
from tests.tiny_bert import tiny_bert, tiny_model, with_modules

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
modules = pytest.importorskip("sentence_transformers.sentence_transformer.modules")
Exact = partial(BertEmbedder, precision="float32")
PROMPTS = {"query": "the road: ", "passage": "soup and salt "}


def plain_states(text, folder=None):
    folder = folder or tiny_bert()
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
    model = transformers.AutoModel.from_pretrained(folder)
    encoder = model.get_encoder() if model.config.is_encoder_decoder else model
    with torch.no_grad():
        output = encoder(inputs["input_ids"], output_hidden_states=True)
    return torch.cat(output.hidden_states).numpy()


def test_pooling_and_layers_equal_the_plain_model():
    states = [plain_states(text) for text in TOY]
    mean = Exact(tiny_bert()).fit_transform(TOY)
    assert_allclose(mean, [layers[-1].mean(axis=0) for layers in states], atol=1e-5)
    first = Exact(tiny_bert(), layers=[0, -2], pooling="cls", layer_mix=[2, 3]).fit_transform(TOY)
    assert_allclose(first, [2 * layers[0, 0] + 3 * layers[1, 0] for layers in states], atol=1e-5)


def test_pieces_are_mapped_back_to_words():
    states = plain_states("The cats, dog")  # [CLS] the cat ##s , dog [SEP]
    model = Exact(tiny_bert(), layers="all").fit(TOY)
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
    model = Exact(tiny_bert(), max_length=8).fit(TOY)
    whole, *parts = model.transform(
        ["cat dog soup salt cats road fuel", "cat dog soup salt", "cats road fuel"]
    )
    assert_allclose(whole, np.mean(parts, axis=0), atol=1e-5)
    [(words, vectors)] = Exact(tiny_bert()).fit(TOY).embed_tokens(["cats " * 500 + "x" * 90])
    assert len(words) == 501
    assert vectors.any(axis=2).all()


def test_attention_is_given_and_drawn():
    model = Exact(tiny_bert()).fit(TOY)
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
    model = Exact(tiny_bert(), layers="all", layer_mix="learn")
    assert_allclose(model.fit_transform(texts, labels), model.transform(texts), atol=1e-5)
    assert model.scale_ != 1
    with pytest.raises(ValueError, match=r"fit\(X, y\)"):
        model.fit(texts)


@pytest.mark.parametrize("kind", ["t5", "gpt2", "roberta", "bart"])
def test_other_architectures_equal_the_plain_model(kind):
    texts = [*TOY, "a"]
    expected = [plain_states(text, tiny_model(kind))[-1].mean(axis=0) for text in texts]
    model = Exact(tiny_model(kind))
    assert_allclose(model.fit_transform(texts), expected, atol=1e-5)
    first, second = model.transform(["the " * 1300 + tail for tail in ("cat", "soup")])
    assert (first != second).any()


def test_cls_is_refused_on_a_decoder_alone():
    with pytest.raises(ValueError, match="is a decoder"):
        Exact(tiny_model("gpt2"), pooling="cls").fit(TOY)
    Exact(tiny_model("t5"), pooling="cls").fit(TOY)


@pytest.mark.parametrize(
    "mode", ["cls", "lasttoken", ("max", "mean_sqrt_len_tokens", "weightedmean")]
)
def test_a_models_own_modules_are_used(tmp_path, mode):
    pooling = modules.Pooling(24, mode)
    head = modules.Dense(pooling.get_embedding_dimension(), 10), modules.Normalize()
    peer = with_modules(tmp_path, tiny_model("t5"), pooling, *head, truncate_dim=7)
    model = Exact(tmp_path).fit(TOY)
    *rows, empty = model.transform([*TOY, ""])
    assert_allclose(rows, peer.encode(TOY), atol=1e-5)
    assert not empty.any()
    assert model.n_dimensions_ == len(model.get_feature_names_out()) == 7


def test_a_plain_pooling_leaves_the_modules_out(tmp_path):
    with_modules(tmp_path, tiny_bert(), modules.Pooling(24, "cls"), modules.Normalize())
    expected = [plain_states(text)[-1].mean(axis=0) for text in TOY]
    assert_allclose(Exact(tmp_path, pooling="mean").fit_transform(TOY), expected, atol=1e-5)


def test_windows_have_the_models_own_length_and_are_averaged_before_its_head(tmp_path):
    peer = with_modules(tmp_path, tiny_bert(), modules.Pooling(24), modules.Normalize())
    (tmp_path / "sentence_bert_config.json").write_text(json.dumps({"max_seq_length": 8}))
    halves = ["cat dog soup salt road", "fuel fur paw oven gear"]
    total = sum(plain_states(half)[-1].mean(axis=0) for half in halves)
    whole = [" ".join(halves)]
    assert_allclose(
        Exact(tmp_path).fit_transform(whole)[0], total / np.linalg.norm(total), atol=1e-5
    )
    longer = Exact(tmp_path, max_length=10**6).fit(TOY)
    assert_allclose(longer.transform(whole), peer.encode(whole), atol=1e-5)
    assert longer.transform(["cat " * 100]).any()


@pytest.mark.parametrize(("kind", "include_prompt"), [("roberta", True), ("t5", False)])
def test_prompts_equal_those_of_sentence_transformers(tmp_path, kind, include_prompt):
    pooling = modules.Pooling(24, include_prompt=include_prompt)
    prompts = {"prompts": PROMPTS, "default_prompt_name": "query"}
    peer = with_modules(tmp_path, tiny_model(kind), pooling, **prompts)
    for choice in {}, {"prompt_name": "passage"}, {"prompt": "the road? "}, {"prompt": ""}:
        *rows, empty = Exact(tmp_path, **choice).fit_transform([*TOY, ""])
        assert_allclose(rows, peer.encode(TOY, **choice), atol=1e-5)
        assert not empty.any()
    document = Exact(tmp_path, prompt_name="document").fit_transform(TOY)
    assert_allclose(document, peer.encode(TOY, prompt_name="passage"), atol=1e-5)
    with pytest.raises(ValueError, match=r"no prompt named 'title'.*'passage'"):
        Exact(tmp_path, prompt_name="title").fit(TOY)


def test_each_window_begins_with_the_prompt_which_is_no_word():
    model = Exact(tiny_bert(), prompt="the road ", max_length=8).fit(TOY)
    halves = ["cat dog soup", "fuel fur paw"]
    states = np.stack([plain_states(f"the road {half}")[-1] for half in halves])
    assert_allclose(model.transform([" ".join(halves)])[0], states.mean(axis=(0, 1)), atol=1e-5)
    words = " ".join(halves).split()
    for found in model.embed_tokens([" ".join(words), words]):
        assert found.words == words
        assert_allclose(found.vectors[0], np.concatenate(states[:, 3:-1]), atol=1e-5)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"prompt_name": "query"}, "stores no prompts"),
        ({"prompt_name": "query", "prompt": "a"}, "Pass one of them"),
        ({"prompt": "cat " * 6, "max_length": 8}, "leaves no room"),
        ({"prompt": "cat " * 600}, "leaves no room"),
        ({"revision": "main"}, "has no revisions"),
        ({"layers": [3]}, "layers are 0 to 2"),
    ],
)
def test_choices_that_the_model_cannot_meet_are_refused(parameters, message):
    with pytest.raises(ValueError, match=message):
        Exact(tiny_bert(), **parameters).fit(TOY)


def test_a_model_that_is_not_followed_is_refused(tmp_path):
    """sentence-transformers takes the states of BART's decoder."""
    with_modules(tmp_path, tiny_model("bart"), modules.Pooling(24))
    with pytest.raises(ValueError, match="cannot follow"):
        Exact(tmp_path).fit(TOY)


@pytest.mark.parametrize(("kind", "mark"), [("bert", ""), ("gpt2", "Ġ"), ("t5", "▁")])
def test_the_vocabulary_holds_the_whole_words(kind, mark):
    folder = tiny_bert() if kind == "bert" else tiny_model(kind)
    pieces = transformers.AutoTokenizer.from_pretrained(folder).get_vocab()
    starts = {piece.removeprefix(mark): i for piece, i in pieces.items() if piece.startswith(mark)}
    expected = {word.replace("Ã©", "é"): i for word, i in starts.items()}
    vocabulary = Exact(folder).fit(TOY).vocabulary_
    assert vocabulary.items() <= {(word, i) for word, i in expected.items() if word.isalnum()}
    assert {"the", "a", *TOPICS["food"]} <= set(vocabulary)
    assert ("café" in vocabulary) == (kind != "bert")
    assert list(vocabulary.values()) == sorted(vocabulary.values())


def test_only_verbose_prints(capfd):
    texts = ["", "cat " * 200, *TOY, *TOY]
    folder = tiny_bert()
    capfd.readouterr()
    Exact(f"{folder}/.").fit_transform(texts)  # by another name, so that it is loaded again
    assert capfd.readouterr() == ("", "")
    Exact(folder, verbose=True).fit_transform(texts)
    assert "8/8" in capfd.readouterr().err


def test_the_default_model_equals_sentence_transformers():
    from sentence_transformers import SentenceTransformer

    texts = [*TOY, "a", "Ünïcode, and 猫!", " ".join(topical(10)[0])]
    expected = SentenceTransformer(BertEmbedder().model, device="cpu").encode(texts)
    assert_allclose(Exact().fit_transform(texts), expected, atol=1e-5)
    rows = BertEmbedder().fit_transform(texts)
    assert_allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-5)
    assert (rows * expected).sum(axis=1).min() > 0.9995
