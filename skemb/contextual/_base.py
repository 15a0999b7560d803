"""What the contextual models share: pooling each layer, and mixing the layers."""

import importlib.util
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from skemb._estimator.base import TextTransformer, keeps_index
from skemb._parameters import InputError, Rule, is_number, one_of
from skemb._text.documents import Documents
from skemb._text.partitions import is_spread


class TokenVectors(NamedTuple):
    words: list[str]
    vectors: np.ndarray  # (n_layers, n_words, n_dimensions)


def require_extra(owner: str, *modules: str) -> None:
    if missing := [module for module in modules if importlib.util.find_spec(module) is None]:
        raise ModuleNotFoundError(
            f'{owner} needs {" and ".join(missing)}: pip install "skemb[contextual]"'
        )


def usable_device(name: str) -> Any:
    import torch

    try:
        return torch.empty(0, device=name).device
    except (AssertionError, ImportError, RuntimeError) as error:
        raise InputError(f"device={name!r} is not available ({error}). Use device='cpu'.") from None


def _is_weights(value: Any) -> bool:
    return (
        isinstance(value, Sequence | np.ndarray) and len(value) > 0 and all(map(is_number, value))
    )


@keeps_index
class ContextualEmbedder(TextTransformer):
    """`_encode` gives each document's pooled layers, as (n_documents, n_layers, n_dimensions)."""

    _rules: ClassVar = {
        "layer_mix": one_of("mean", "learn") | Rule("a weight for each layer", _is_weights),
        "device": Rule(
            "the name of a PyTorch device, such as 'cuda'", lambda value: isinstance(value, str)
        ),
    }

    layer_mix: Any
    n_dimensions_: int

    def _prepare(self, X: Documents, must_encode: bool) -> tuple[int, Any]:
        """Load or train the network. Returns its number of layers, and X encoded if it must be."""
        raise NotImplementedError

    def fit(self, X: Documents, y: Any = None) -> Self:
        """Prepare the model. `y` is used only by ``layer_mix="learn"``."""
        with self._fitting():
            self._fit_mix(X, y, must_encode=False)
        return self

    def fit_transform(self, X: Documents, y: Any = None) -> Any:
        """The same as ``fit(X, y).transform(X)``, but each document passes the network once."""
        if is_spread(X):
            return self.fit(X, y).transform(X)
        with self._fitting():
            return self._transform(self._fit_mix(X, y, must_encode=True))

    def _fit_mix(self, X: Documents, y: Any, must_encode: bool) -> Any:
        named = self.layer_mix if isinstance(self.layer_mix, str) else None
        if named == "learn" and y is None:
            raise InputError("layer_mix='learn' needs labels or values: call fit(X, y).")
        n_layers, pooled = self._prepare(X, must_encode or named == "learn")
        self.layer_weights_, self.scale_ = np.full(n_layers, 1 / n_layers), 1.0
        if named == "learn":
            from skemb.contextual._mixing import learn_mix

            self.layer_weights_, self.scale_ = learn_mix(pooled, y)
        elif named is None:
            self.layer_weights_ = np.array(self.layer_mix, float)
            if len(self.layer_weights_) != n_layers:
                raise InputError(
                    f"layer_mix has {len(self.layer_mix)} weights. Give one for each of the "
                    f"{n_layers} layers."
                )
        return pooled

    def _transform(self, encoded: np.ndarray) -> np.ndarray:
        return np.einsum(
            "l,nld->nd", (self.scale_ * self.layer_weights_).astype(np.float32), encoded
        )

    def _feature_names(self) -> list[str]:
        return self._numbered_names(self.n_dimensions_)


def length_batches(lengths: np.ndarray, n_tokens: int, padding: float = np.inf) -> list[np.ndarray]:
    """Positions by falling length, in batches of about `n_tokens` with little `padding`."""
    order, batches, first = np.argsort(-lengths, kind="stable"), [], 0
    while first < len(order):
        batch = order[first : first + max(1, n_tokens // lengths[order[first]])]
        batches.append(batch[np.cumsum(lengths[batch[0]] - lengths[batch]) <= padding])
        first += len(batches[-1])
    return batches
