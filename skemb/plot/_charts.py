"""Heat maps and curves."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from sklearn.metrics.pairwise import cosine_similarity

from skemb._docs import with_shared_docs
from skemb.evaluation._matching import vectors_of
from skemb.exceptions import InputError
from skemb.plot._canvas import axes, plain_style, short, word_list

_MAX_CELL_LABELS = 14


@with_shared_docs
def similarity_heatmap(model: Any, words: Sequence[str], *, ax: Axes | None = None) -> Axes:
    """Draw the cosine between every two of the given words as a heat map.

    Parameters
    ----------
    $word_model
    words : list of str
        The words, in the order of the rows and columns. With up to 14, each cell shows its value.
    $ax
    """
    words = word_list(words)
    cosines = cosine_similarity(vectors_of(model)[words])
    return _heatmap(axes(ax), cosines, words, "cosine", cmap="RdBu_r", vmin=-1, vmax=1)


@with_shared_docs
def attention_heatmap(
    attention: Any, *, layer: int = -1, head: int | None = None, ax: Axes | None = None
) -> Axes:
    """Draw how much each piece of a sentence attends to every other piece.

    Parameters
    ----------
    attention : Attention
        The result of :meth:`skemb.BertEmbedder.attention`.
    layer : int, default=-1
        The layer to draw. 0 is the first layer with attention, and -1 is the last.
    head : int or None, default=None
        The head to draw. None draws the mean of all the layer's heads.
    $ax
    """
    pieces, weights = attention
    values = weights[layer].mean(axis=0) if head is None else weights[layer, head]
    ax = _heatmap(axes(ax), values, pieces, "attention", cmap="Blues", vmin=0)
    ax.set(xlabel="attended to", ylabel="attending")
    return ax


@with_shared_docs
def loss_curve(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a model's training loss against the epoch.

    Parameters
    ----------
    model : estimator
        A fitted model that has a `loss_curve_`.
    $ax
    """
    if not hasattr(model, "loss_curve_"):
        raise InputError(f"Pass a fitted model that trains in epochs, not {model!r:.80}.")
    ax = axes(ax)
    ax.plot(
        np.arange(1, len(model.loss_curve_) + 1),
        model.loss_curve_,
        marker=".",
        label=type(model).__name__,
    )
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="epoch", ylabel="loss")
    return ax


def _heatmap(ax: Axes, values: np.ndarray, words: list[str], meaning: str, **colours: Any) -> Axes:
    image = ax.imshow(values, **colours)
    ax.figure.colorbar(image, ax=ax, label=meaning)
    ticks = range(0, len(words), math.ceil(len(words) / 50))
    names = [short(words[i]) for i in ticks]
    style = plain_style(names)
    size = min(10, 330 / len(ticks))
    ax.set_xticks(
        ticks,
        names,
        rotation=90 if len(words) > 25 else 45,
        ha="right",
        va="center",
        rotation_mode="anchor",
        fontsize=size,
        **style,
    )
    ax.set_yticks(ticks, names, fontsize=size, **style)
    for (row, column), value in np.ndenumerate(values if len(words) <= _MAX_CELL_LABELS else []):
        colour = "white" if abs(value) > 0.6 * image.get_clim()[1] else "black"
        ax.text(column, row, f"{value:.2f}", ha="center", va="center", fontsize=8, color=colour)
    return ax
