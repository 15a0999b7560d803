import json
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skemb import ELMo
from skemb.contextual._elmo_model import new_network
from tests.corpora import TOY, topical

torch, h5py = pytest.importorskip("torch"), pytest.importorskip("h5py")
SENTENCES = [["Tiny", "é猫", "x" * 70, "."], ["a"], TOY[0].split()]


@pytest.mark.skipif("ELMO_FIXTURES" not in os.environ, reason="needs the test fixtures of bilm-tf")
def test_it_equals_the_reference_implementation():
    folder = Path(os.environ["ELMO_FIXTURES"])
    sentences = json.loads((folder / "lm_embeddings_sentences.json").read_text())
    model = ELMo(weights=folder / "lm_weights.hdf5", options=folder / "options.json").fit(TOY)
    # The reference carries its state on, so only each group's first sentence starts from zero.
    for group, found in enumerate(model.embed_tokens([group[0].split() for group in sentences])):
        with h5py.File(folder / f"lm_embeddings_{group}.hdf5") as expected:
            assert_allclose(found.vectors[2], np.hstack(expected["0"][()]), atol=1e-5)


@pytest.fixture
def published(tmp_path):
    """Files in the published layout, with weights large enough to reach the clipping."""
    model = ELMo(n_components=12, epochs=1, random_state=0).fit(TOY)
    weights = {name: 3 * array for name, array in model.weights_.items() if "softmax" not in name}
    with h5py.File(tmp_path / "weights.hdf5", "w") as file:
        file.update(weights)
    (tmp_path / "options.json").write_text(json.dumps(model.options_), "utf-8-sig")
    return {"weights": tmp_path / "weights.hdf5", "options": tmp_path / "options.json"}


def test_published_weights_see_punctuation(published):
    text = "Well, it's 3.5% (or so)... C++? 猫。"
    tokens = "Well , it ' s 3.5 % ( or so ) . . . C++ ? 猫 。".split()
    model = pickle.loads(pickle.dumps(ELMo(**published).fit(TOY)))
    assert model.embed_tokens([text])[0][0] == tokens
    assert_array_equal(model.transform([text]), model.transform([tokens]))


def test_it_equals_the_plain_network(published):
    from tests.contextual.plain_elmo import plain_layers

    model = ELMo(**published, layer_mix=[1, 0, 2]).fit(TOY)
    assert not hasattr(model, "loss_curve_")
    expected = plain_layers(model.weights_, model.options_, SENTENCES)
    for (words, vectors), sentence, layers in zip(
        model.embed_tokens(SENTENCES), SENTENCES, expected, strict=True
    ):
        assert words == sentence
        assert_allclose(vectors, layers, atol=1e-3, rtol=1e-4)
    pooled = [(layers[0] + 2 * layers[2]).mean(axis=0) for layers in expected]
    assert_allclose(model.transform(SENTENCES), pooled, atol=1e-3, rtol=1e-4)


def test_a_long_document_is_read_in_pieces(published):
    model = ELMo(**published, max_length=4).fit(TOY)
    whole, *halves = model.embed_tokens([TOY[0], "the cat sat", "on the mat"])
    assert_allclose(whole.vectors, np.hstack([half.vectors for half in halves]), atol=1e-3)


def test_bad_files_and_devices_are_explained(published):
    options = json.loads(published["options"].read_bytes())
    options["lstm"]["dim"] += 1
    for change, message in [
        ({"options": options}, "published with these weights"),
        ({"options": None}, "pass options="),
        ({"options": published["weights"]}, "options must be"),
        ({"weights": published["options"]}, "not a whole HDF5 file"),
        ({"layer_mix": [1, 1]}, "each of the 3 layers"),
        ({"device": "cuda:99"}, "not available"),
    ]:
        with pytest.raises(ValueError, match=message):
            ELMo(**published | change).fit_transform(TOY)


def test_training_learns_from_context_and_never_sees_the_answer():
    random, state = np.random.default_rng(0), torch.random.get_rng_state()
    words = [f"w{i}" for i in range(20)]
    runs = [[words[(start + i) % 20] for i in range(10)] for start in random.integers(20, size=300)]
    model = ELMo(n_components=32, epochs=6, learning_rate=0.01, random_state=0).fit(runs[:250])
    assert model.perplexity(runs[250:]) < 3  # the unigram model's is 20
    noise = random.choice(words, (300, 10)).tolist()
    assert model.fit(noise[:250]).perplexity(noise[250:]) > 19
    assert_array_equal(torch.random.get_rng_state(), state)


def test_the_sampled_softmax_estimates_the_full_one():
    from skemb.contextual._elmo_runner import _sampled_loss

    random = np.random.default_rng(0)
    model = ELMo(n_components=8, epochs=1, random_state=0).fit(topical()[0])
    network = new_network(model.options_, model.weights_, "cpu")
    states = torch.tensor(random.normal(size=(50, 4)), dtype=torch.float32)
    targets = torch.arange(50) % 30
    scores = states @ network.weights["softmax/W"].T + network.weights["softmax/b"]
    samples = [np.flatnonzero(random.random(scores.shape[1]) < 0.5) for _ in range(200)]
    estimate = np.mean(
        [_sampled_loss(network, states, targets, s, np.full(len(s), 0.5)) for s in samples]
    )
    assert estimate == pytest.approx(
        float(torch.nn.functional.cross_entropy(scores, targets)), abs=0.1
    )


@pytest.mark.parametrize("kind", ["classes", "values", "several labels"])
def test_the_learned_mix_finds_the_layer_that_holds_the_answer(kind):
    from skemb.contextual._mixing import learn_mix

    pooled = np.random.default_rng(0).normal(size=(300, 3, 5)).astype(np.float32)
    y = {
        "classes": pooled[:, 1].argmax(axis=1),
        "values": pooled[:, 1, 0],
        "several labels": pooled[:, 1] > 0,
    }[kind]
    weights, scale = learn_mix(pooled, y)
    assert weights.sum() == pytest.approx(1)
    assert weights[1] > 0.8
    assert 0.5 < scale < 20


def test_no_tensor_is_float64():
    """Apple's GPUs have no such type."""
    dtypes = set()

    class Watch(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, arguments=(), options=None):
            result = function(*arguments, **(options or {}))
            dtypes.add(getattr(result, "dtype", None))
            return result

    with Watch():
        model = ELMo(n_components=8, epochs=1, random_state=0).fit(TOY)
        model.transform(TOY), model.embed_tokens(TOY), model.perplexity(TOY)
    assert torch.float32 in dtypes
    assert torch.float64 not in dtypes
