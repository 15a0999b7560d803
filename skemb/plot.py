"""Pictures of vectors. Each function draws on the given `Axes`, or on a new one, and returns it."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

from skemb._estimator.inner import plain_output
from skemb._parameters import WORDS, one_of
from skemb.evaluation._matching import vectors_of
from skemb.exceptions import InputError

try:
    from matplotlib import colormaps, pyplot
    from matplotlib.axes import Axes
    from matplotlib.ticker import MaxNLocator
except ModuleNotFoundError as error:
    raise ModuleNotFoundError('skemb.plot needs matplotlib: pip install "skemb[plot]"') from error

__all__ = [
    "analogy_arrows",
    "attention_heatmap",
    "document_map",
    "loss_curve",
    "similarity_heatmap",
    "word_map",
]

Method = Literal["pca", "tsne"]

_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}  # "$5 or $6" is no formula
_MAX_LABELS = 300
_MAX_CELL_LABELS = 14
_DIRECTIONS = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)]


def word_map(
    model: Any,
    words: Sequence[str] | None = None,
    *,
    groups: Sequence[Any] | None = None,
    method: Method = "pca",
    ax: Axes | None = None,
) -> Axes:
    """Words as labelled points, by default the first 50. `groups` gives each one a colour.

    A label that would cover another is left out, so put the important words first.
    """
    vectors = vectors_of(model)
    words = _word_list(vectors.words[:50] if words is None else words)
    return document_map(vectors[words], groups=groups, labels=words, method=method, ax=ax)


def document_map(
    rows: Any,
    *,
    groups: Sequence[Any] | None = None,
    labels: Sequence[str] | None = None,
    method: Method = "pca",
    ax: Axes | None = None,
) -> Axes:
    """The output of any `transform` as points, coloured by `groups` and named by `labels`."""
    for name, values in (("groups", groups), ("labels", labels)):
        if values is not None and len(values) != np.shape(rows)[0]:
            raise InputError(
                f"There are {np.shape(rows)[0]:,} points but {len(values):,} {name}. Give one for "
                "each."
            )
    points = _project(rows, method)
    ax = _axes(ax)
    members = np.array([str(group) for group in ([""] * len(points) if groups is None else groups)])
    names = list(dict.fromkeys(members.tolist()))
    colours = colormaps["tab10" if len(names) <= 10 else "tab20"]
    size = float(np.clip(8000 / len(points), 3, 24))
    dots = [
        ax.scatter(
            points[members == name, 0],
            points[members == name, 1],
            s=size,
            color=colours(i % colours.N),
            marker="o^sD"[i // 20 % 4],
            linewidths=0,
        )
        for i, name in enumerate(names)
    ]
    if groups is not None:
        legend = ax.legend(
            dots,
            ["name"] * len(names),
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=False,
            markerscale=(30 / size) ** 0.5,
        )
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set(text=name, **_PLAIN)
    return _finish_map(ax, points, [] if labels is None else list(labels), method)


def analogy_arrows(model: Any, pairs: Sequence[tuple[str, str]], *, ax: Axes | None = None) -> Axes:
    """An arrow for each pair, such as ("man", "woman"). One relation gives parallel arrows."""
    if not len(pairs) or any(isinstance(pair, str) or len(pair) != 2 for pair in pairs):
        raise InputError("pairs must be a list such as [('man', 'woman'), ('king', 'queen')].")
    words = _word_list([*dict.fromkeys(word for pair in pairs for word in pair)])
    points = _project(vectors_of(model)[words], "pca")
    ax = _axes(ax)
    ax.scatter(points[:, 0], points[:, 1], s=24, linewidths=0)
    for tail, head in pairs:
        style = {"arrowstyle": "->", "color": "0.6", "shrinkA": 4, "shrinkB": 4}
        ax.annotate("", points[words.index(head)], points[words.index(tail)], arrowprops=style)
    return _finish_map(ax, points, words, "pca")


def similarity_heatmap(model: Any, words: Sequence[str], *, ax: Axes | None = None) -> Axes:
    """The cosine between each two of the words."""
    words = _word_list(words)
    cosines = cosine_similarity(vectors_of(model)[words])
    return _heatmap(_axes(ax), cosines, words, "cosine", cmap="RdBu_r", vmin=-1, vmax=1)


def attention_heatmap(
    attention: Any, *, layer: int = -1, head: int | None = None, ax: Axes | None = None
) -> Axes:
    """The result of ``BertEmbedder.attention``: one head, or by default the mean of a layer's."""
    pieces, weights = attention
    values = weights[layer].mean(axis=0) if head is None else weights[layer, head]
    ax = _heatmap(_axes(ax), values, pieces, "attention", cmap="Blues", vmin=0)
    ax.set(xlabel="attended to", ylabel="attending")
    return ax


def loss_curve(model: Any, *, ax: Axes | None = None) -> Axes:
    """A trained model's loss in each epoch."""
    if not hasattr(model, "loss_curve_"):
        raise InputError(f"Pass a fitted model that trains in epochs, not {model!r:.80}.")
    ax = _axes(ax)
    ax.plot(
        np.arange(1, len(model.loss_curve_) + 1),
        model.loss_curve_,
        marker=".",
        label=type(model).__name__,
    )
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="epoch", ylabel="loss")
    return ax


def _axes(ax: Axes | None) -> Axes:
    return pyplot.subplots(figsize=(8, 6), layout="constrained")[1] if ax is None else ax


def _word_list(words: Sequence[str]) -> list[str]:
    WORDS.check("skemb.plot", "words", words)
    return list(words)


def _project(rows: Any, method: str) -> np.ndarray:
    """Rows are scaled to unit length first, since cosines are what they are compared by."""
    one_of("pca", "tsne").check("skemb.plot", "method", method)
    if np.shape(rows)[0] < 2:
        raise InputError("A map needs at least two points.")
    rows = normalize(rows)
    if sparse.issparse(rows) and min(rows.shape) <= 51:
        rows = rows.toarray()
    n_components = min(2 if method == "pca" else 50, *rows.shape)
    with plain_output():
        points = PCA(n_components, random_state=0).fit_transform(rows)
        points = np.pad(points, ((0, 0), (0, max(0, 2 - n_components))))
        if method == "pca":
            return points
        perplexity = min(30, max(1, len(points) / 4))
        return TSNE(perplexity=perplexity, random_state=0).fit_transform(points)


def _finish_map(ax: Axes, points: np.ndarray, labels: list[str], method: str) -> Axes:
    name = "PCA" if method == "pca" else "t-SNE"
    ax.set(xticks=[], yticks=[], xlabel=f"{name} 1", ylabel=f"{name} 2")
    ax.margins(0.08)
    figure: Any = ax.figure
    figure.canvas.draw()  # settles the layout, so that labels can be measured
    frame = ax.get_window_extent()
    taken = list[Any]()
    dots = ax.transData.transform(points[: len(labels)][:_MAX_LABELS])
    for point, label in zip(points, labels[:_MAX_LABELS], strict=False):
        text = ax.annotate(
            _short(label), point, (0, 0), textcoords="offset points", fontsize=9, **_PLAIN
        )
        text.set_in_layout(False)
        for reach, (x, y) in ((reach, direction) for reach in (4, 12) for direction in _DIRECTIONS):
            text.xyann = x * reach, y * reach
            text.set(ha=("center", "left", "right")[x], va=("center", "bottom", "top")[y])
            box = text.get_window_extent()
            is_inside = frame.contains(*box.min) and frame.contains(*box.max)
            if is_inside and not box.count_overlaps(taken) and not box.count_contains(dots):
                taken.append(box.padded(1))
                break
        else:
            text.remove()
    return ax


def _short(label: Any) -> str:
    text = " ".join(str(label).split())
    return text if len(text) <= 30 else text[:29] + "…"


def _heatmap(ax: Axes, values: np.ndarray, words: list[str], meaning: str, **colours: Any) -> Axes:
    image = ax.imshow(values, **colours)
    ax.figure.colorbar(image, ax=ax, label=meaning)
    ticks = range(0, len(words), math.ceil(len(words) / 50))
    names = [_short(words[i]) for i in ticks]
    size = min(10, 330 / len(ticks))
    ax.set_xticks(
        ticks,
        names,
        rotation=90 if len(words) > 25 else 45,
        ha="right",
        va="center",
        rotation_mode="anchor",
        fontsize=size,
        **_PLAIN,
    )
    ax.set_yticks(ticks, names, fontsize=size, **_PLAIN)
    for (row, column), value in np.ndenumerate(values if len(words) <= _MAX_CELL_LABELS else []):
        colour = "white" if abs(value) > 0.6 * image.get_clim()[1] else "black"
        ax.text(column, row, f"{value:.2f}", ha="center", va="center", fontsize=8, color=colour)
    return ax
