"""How the pooled layers of a contextual model are added up."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from skemb._native.jit import read_only
from skemb._parameters import Rule, is_number, one_of
from skemb.exceptions import InputError


def _is_weights(value: Any) -> bool:
    is_list = isinstance(value, Sequence | np.ndarray)
    return is_list and len(value) > 0 and all(map(is_number, value))


LAYER_MIX = one_of("mean", "learn") | Rule("a weight for each layer", _is_weights)


class LayerMix(NamedTuple):
    weights: np.ndarray
    scale: float = 1.0

    @classmethod
    def even(cls, n_layers: int) -> LayerMix:
        return cls(read_only(np.full(n_layers, 1 / n_layers)))

    def apply(self, pooled: np.ndarray) -> np.ndarray:
        """`pooled` is (n_documents, n_layers, n_dimensions)."""
        return np.einsum("l,nld->nd", (self.scale * self.weights).astype(np.float32), pooled)


def require_targets(layer_mix: Any, y: Any) -> None:
    if isinstance(layer_mix, str) and layer_mix == "learn" and y is None:
        raise InputError("layer_mix='learn' needs labels or values: call fit(X, y).")


def fit_mix(layer_mix: Any, n_layers: int, pool: Callable[[], np.ndarray], y: Any) -> LayerMix:
    """`pool` runs the network on the training documents, which only "learn" needs."""
    if not isinstance(layer_mix, str):
        if len(layer_mix) != n_layers:
            raise InputError(
                f"layer_mix has {len(layer_mix)} weights. Give one for each of the {n_layers} "
                "layers."
            )
        return LayerMix(read_only(np.array(layer_mix, float)))
    if layer_mix == "mean":
        return LayerMix.even(n_layers)
    from skemb.contextual._mixing import learn_mix

    weights, scale = learn_mix(pool(), y)
    return LayerMix(read_only(weights), scale)
