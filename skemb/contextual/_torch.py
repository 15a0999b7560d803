"""What the contextual models share in their use of PyTorch, which this does not import."""

import importlib.util
from typing import Any

import numpy as np

from skemb._parameters import Rule
from skemb.exceptions import InputError

DEVICE = Rule("the name of a PyTorch device, such as 'cuda'", lambda value: isinstance(value, str))


def require_extra(owner: str, *modules: str) -> None:
    if missing := [module for module in modules if importlib.util.find_spec(module) is None]:
        raise ModuleNotFoundError(
            f'{owner} needs {" and ".join(missing)}: pip install "skemb[contextual]"'
        )


def usable_device(name: str) -> Any:
    import torch

    DEVICE.check("skemb", "device", name)
    try:
        return torch.empty(0, device=name).device
    except (AssertionError, ImportError, RuntimeError) as error:
        raise InputError(f"device={name!r} is not available ({error}). Use device='cpu'.") from None


def length_batches(lengths: np.ndarray, n_tokens: int, padding: float = np.inf) -> list[np.ndarray]:
    """Positions by falling length, in batches of about `n_tokens` with little `padding`."""
    order = np.argsort(-lengths, kind="stable")
    batches = []
    first = 0
    while first < len(order):
        batch = order[first : first + max(1, n_tokens // lengths[order[first]])]
        batches.append(batch[np.cumsum(lengths[batch[0]] - lengths[batch]) <= padding])
        first += len(batches[-1])
    return batches
