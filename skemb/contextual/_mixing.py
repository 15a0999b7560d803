"""Learn which layers a task needs (Peters et al. 2018)."""

from functools import partial
from typing import Any

import numpy as np
import torch
from sklearn.utils.multiclass import type_of_target
from torch.nn import functional

from skemb.exceptions import InputError


def learn_mix(pooled: np.ndarray, y: Any) -> tuple[np.ndarray, float]:
    """Softmax weights and a scale, trained with a linear model that is then thrown away."""
    loss_of, n_outputs = _loss(y, len(pooled))
    layers = torch.from_numpy(pooled - pooled.mean(axis=0))
    shapes = [pooled.shape[1], (), (pooled.shape[2], n_outputs), n_outputs]
    logits, log_scale, head, bias = parameters = [
        torch.zeros(shape, requires_grad=True) for shape in shapes
    ]
    optimizer = torch.optim.LBFGS(parameters, max_iter=200, line_search_fn="strong_wolfe")

    def objective() -> torch.Tensor:
        optimizer.zero_grad()
        mixed = torch.einsum("l,nld->nd", log_scale.exp() * logits.softmax(0), layers)
        # Unless it has a cost too, the scale grows without bound to spare the head its penalty.
        penalty = (
            head.square().sum() / 2
            + logits.square().sum() / 20
            + (2 * log_scale).exp()
            - 2 * log_scale
        )
        loss = (loss_of(mixed @ head + bias) + penalty) / len(pooled)
        loss.backward()
        return loss

    with torch.enable_grad():
        optimizer.step(objective)
    return logits.detach().softmax(0).double().numpy(), float(log_scale.detach().exp())


def _loss(y: Any, n_documents: int) -> tuple[Any, int]:
    kind = type_of_target(y)
    values = np.asarray(y)
    if len(values) != n_documents:
        raise InputError(f"X has {n_documents:,} documents, but y has {len(values):,} rows.")
    if kind in ("binary", "multiclass"):
        classes, labels = np.unique(values.ravel(), return_inverse=True)
        loss = partial(functional.cross_entropy, target=torch.from_numpy(labels), reduction="sum")
        return loss, len(classes)
    targets = torch.tensor(values.reshape(n_documents, -1).astype(np.float32))
    if kind == "multilabel-indicator":
        logistic = functional.binary_cross_entropy_with_logits
        return partial(logistic, target=targets, reduction="sum"), targets.shape[1]
    targets = (targets - targets.mean(0)) / targets.std(0).clamp(min=1e-12)
    return lambda scores: (scores - targets).square().sum() / 2, targets.shape[1]
