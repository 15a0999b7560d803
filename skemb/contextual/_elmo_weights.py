"""ELMo's weights as plain arrays, named and shaped as in the published HDF5 files."""

import json
from itertools import product, starmap
from pathlib import Path
from typing import Any

import numpy as np

from skemb._native.sizes import ceil_div
from skemb.exceptions import InputError

Options = dict[str, Any]
Weights = dict[str, np.ndarray]

N_CHARACTERS = 261
N_LSTM_LAYERS = 2


def cell_name(direction: int, layer: int) -> str:
    return f"RNN_{direction}/RNN/MultiRNNCell/Cell{layer}/LSTMCell/"


def laptop_options(n_components: int) -> Options:
    quarter = max(1, n_components // 4)
    filters = [
        [1, ceil_div(quarter, 2)],
        [2, ceil_div(quarter, 2)],
        [3, quarter],
        [4, quarter],
        [5, quarter],
    ]
    return {
        "char_cnn": {
            "embedding": {"dim": 16},
            "filters": filters,
            "n_highway": 1,
            "activation": "relu",
            "max_characters_per_token": 50,
        },
        "lstm": {
            "dim": n_components,
            "projection_dim": n_components // 2,
            "n_layers": 2,
            "cell_clip": 3,
            "proj_clip": 3,
            "use_skip_connections": True,
        },
    }


def read_options(source: Any) -> Options:
    try:
        options = source if isinstance(source, dict) else json.loads(Path(source).read_bytes())
        shapes(options)
        cnn, lstm = options["char_cnn"], options["lstm"]
        is_supported = cnn["activation"] in ("relu", "tanh") and lstm["n_layers"] == N_LSTM_LAYERS
        is_supported &= cnn["max_characters_per_token"] > 2
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"options must be ELMo's options.json or its contents ({error!r})."
        ) from None
    if not is_supported:
        raise InputError(
            "Only ELMo models with two LSTM layers and a ReLU or tanh CNN are supported."
        )
    return options


def shapes(options: Options) -> dict[str, tuple[int, ...]]:
    cnn = options["char_cnn"]
    hidden = options["lstm"]["dim"]
    width = options["lstm"]["projection_dim"]
    embedding = cnn["embedding"]["dim"]
    n_filters = sum(n for _, n in cnn["filters"])
    found: dict[str, tuple[int, ...]] = {"char_embed": (N_CHARACTERS, embedding)}
    for i, (length, n) in enumerate(cnn["filters"]):
        found |= {f"CNN/W_cnn_{i}": (1, length, embedding, n), f"CNN/b_cnn_{i}": (n,)}
    for i, part in product(range(cnn["n_highway"]), ("carry", "transform")):
        found |= {
            f"CNN_high_{i}/W_{part}": (n_filters, n_filters),
            f"CNN_high_{i}/b_{part}": (n_filters,),
        }
    found |= {"CNN_proj/W_proj": (n_filters, width), "CNN_proj/b_proj": (width,)}
    for cell in starmap(cell_name, product(range(2), range(N_LSTM_LAYERS))):
        found |= {
            f"{cell}W_0": (2 * width, 4 * hidden),
            f"{cell}B": (4 * hidden,),
            f"{cell}W_P_0": (hidden, width),
        }
    return found


def read_weights(path: Any, options: Options) -> Weights:
    import h5py

    with Path(path).open("rb") as file:
        try:
            with h5py.File(file) as stored:
                for name, shape in shapes(options).items():
                    if (found := getattr(stored.get(name), "shape", "missing")) != shape:
                        raise InputError(
                            f"{name} in {path} is {found}, but the options need {shape}. Use the "
                            "options file that was published with these weights."
                        )
                weights = {name: stored[name][()].astype(np.float32) for name in shapes(options)}
        except OSError as error:
            raise InputError(
                f"{path} is not a whole HDF5 file ({error}). Download it again."
            ) from None
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise InputError(f"{path} holds NaN or infinity. Download it again.")
    return weights


def random_weights(options: Options, n_words: int, random: np.random.Generator) -> Weights:
    """With a softmax, which only training and perplexity use."""
    weights = {}
    width = options["lstm"]["projection_dim"]
    for name, shape in (
        shapes(options) | {"softmax/W": (n_words, width), "softmax/b": (n_words,)}
    ).items():
        fan_in = {"char_embed": 1, "softmax/W": width}.get(name, np.prod(shape[:-1]))
        weights[name] = (
            random.normal(size=shape) / fan_in**0.5
            if len(shape) > 1
            else np.full(shape, -2.0 * ("carry" in name))
        )
    return {name: array.astype(np.float32) for name, array in weights.items()}
