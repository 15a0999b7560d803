"""Documents and words as points in the plane."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes

from skemb._native.sizes import ceil_div
from skemb.evaluation._groups import Groups, is_noise
from skemb.evaluation._matching import vectors_of
from skemb.exceptions import InputError
from skemb.plot._canvas import axes, plain_style, short, word_list
from skemb.plot._colours import looks_of
from skemb.plot._layout import Layout, checked_rows, lay_out
from skemb.plot._writing import Name, Writer

Method = Literal["pca", "tsne"]

_LEGEND_ROWS, _MAX_LEGEND = 25, 50
_MAX_VECTOR_DOTS = 10_000  # more would bloat a PDF or an SVG


def document_map(
    rows: Any,
    *,
    groups: Iterable[Any] | None = None,
    names: Mapping[Any, Any] | None = None,
    labels: Sequence[str] | None = None,
    method: Method = "tsne",
    ax: Axes | None = None,
) -> Axes:
    """The output of any `transform` as points, with each group's name written on it.

    Parameters
    ----------
    rows : dense or sparse matrix of shape (n_documents, n_features)
    groups : iterable with a label for each row, or None, default=None
        Such as a clusterer's ``labels_``. A group's colour follows from its label. Rows whose
        label is missing or -1 are grey.
    names : dict from label to a string or a list of terms, or None, default=None
        Such as :func:`skemb.evaluation.top_terms` gives. Up to three terms are written, as room
        allows. None writes the groups' labels, unless the points have `labels`.
    labels : list with a text for each row, or None, default=None
        Up to 300 are written beside their points, but none that would cover another.
    method : {"tsne", "pca"}, default="tsne"
        t-SNE keeps neighbours together, and so shows clusters, but their sizes and distances mean
        little. It lays out up to 5,000 rows and puts the others among their neighbours. Fewer than
        eight distinct rows are drawn by PCA.
    ax : Axes or None, default=None

    Returns
    -------
    Axes
    """
    rows = checked_rows(rows)
    n_points = rows.shape[0]
    members = Groups.of([0] * n_points if groups is None else groups, "groups")
    for parameter, values in (("groups", members.numbers), ("labels", labels)):
        if values is not None and len(values) != n_points:
            raise InputError(
                f"There are {n_points:,} points but {len(values):,} {parameter}. Give one for each."
            )
    if names is not None:
        _check_names(names, None if groups is None else members.labels)
    elif groups is not None and labels is None:
        names = {label: str(label) for label in members.labels if not is_noise(label)}
    names = names or {}
    layout = lay_out(rows, method)

    ax = axes(ax, (10, 7.5) if names else (8, 6))
    # Groups that a subset lacks keep their claim to a colour, where they are known.
    looks = looks_of([*members.labels, *names, *_categories(groups)])
    size = float(np.clip(500 / n_points**0.5, 1, 24))
    dots, written = [], []
    for number, label in enumerate(members.labels):
        points = layout.points[members.numbers == number]
        colour, marker = looks[label]
        dots.append(
            ax.scatter(
                points[:, 0],
                points[:, 1],
                s=size,
                color=colour,
                marker=marker,
                linewidths=0,
                zorder=0.9 if is_noise(label) else 2 - len(points) / n_points,  # small ones on top
                rasterized=n_points > _MAX_VECTOR_DOTS,
            )
        )
        if label in names:
            written.append(Name(_terms(names[label]) or [str(label)], points, colour))
    if groups is not None and len(dots) <= _MAX_LEGEND:
        _add_legend(ax, dots, members.labels, size)
    writer = _finish(ax, layout)
    writer.name_groups(written)
    writer.label_points(layout.points, [] if labels is None else list(labels))
    return ax


def word_map(
    model: Any,
    words: Sequence[str] | None = None,
    *,
    groups: Iterable[Any] | None = None,
    method: Method = "pca",
    ax: Axes | None = None,
) -> Axes:
    """Words as labelled points, by default the first 50. `groups` gives each one a colour.

    A label that would cover another is left out, so put the important words first.
    """
    vectors = vectors_of(model)
    words = word_list(vectors.words[:50] if words is None else words)
    return document_map(vectors[words], groups=groups, labels=words, method=method, ax=ax)


def analogy_arrows(model: Any, pairs: Sequence[tuple[str, str]], *, ax: Axes | None = None) -> Axes:
    """An arrow for each pair, such as ("man", "woman"). One relation gives parallel arrows."""
    if not len(pairs) or any(isinstance(pair, str) or len(pair) != 2 for pair in pairs):
        raise InputError("pairs must be a list such as [('man', 'woman'), ('king', 'queen')].")
    words = word_list([*dict.fromkeys(word for pair in pairs for word in pair)])
    layout = lay_out(checked_rows(vectors_of(model)[words]), "pca")
    points = layout.points
    ax = axes(ax)
    ax.scatter(points[:, 0], points[:, 1], s=24, linewidths=0)
    for tail, head in pairs:
        style = {"arrowstyle": "->", "color": "0.6", "shrinkA": 4, "shrinkB": 4}
        ax.annotate("", points[words.index(head)], points[words.index(tail)], arrowprops=style)
    _finish(ax, layout).label_points(points, words)
    return ax


def _check_names(names: Any, labels: list[Any] | None) -> None:
    if labels is None:
        raise InputError("names are written on groups. Pass groups too, with a label for each row.")
    if not isinstance(names, Mapping):
        raise InputError(
            "names must be a dict from a group's label to its name or terms, as top_terms gives, "
            f"not {names!r:.60}. For a list in the clusters' order, pass dict(enumerate(names))."
        )
    named = [label for label in labels if not is_noise(label)]
    if names and named and not any(label in names for label in named):
        raise InputError(
            f"names has keys such as {next(iter(names))!r}, but none is a label of groups, such as "
            f"{named[0]!r}. Pass the same labels to top_terms and to document_map."
        )


def _terms(name: Any) -> list[str]:
    is_list = isinstance(name, Iterable) and not isinstance(name, str)
    return [*map(str, name if is_list else [name])]


def _categories(groups: Any) -> Iterable[Any]:
    """Those of a pandas column, which its subsets keep."""
    categories = getattr(getattr(groups, "dtype", None), "categories", None)
    return categories if isinstance(categories, Iterable) else ()


def _add_legend(ax: Axes, dots: list[Any], labels: list[Any], dot_size: float) -> None:
    texts = ["missing" if label is None else short(label) for label in labels]
    legend = ax.legend(
        dots,
        ["name"] * len(texts),  # matplotlib would hide those that begin with "_"
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        markerscale=(40 / dot_size) ** 0.5,
        ncols=ceil_div(len(texts), _LEGEND_ROWS),
        fontsize="small" if len(texts) > _LEGEND_ROWS else None,
        handletextpad=0.2,
    )
    style = plain_style(texts)
    for entry, text in zip(legend.get_texts(), texts, strict=True):
        entry.set(text=text, **style)


def _finish(ax: Axes, layout: Layout) -> Writer:
    ax.set(xticks=[], yticks=[], xlabel=f"{layout.name} 1", ylabel=f"{layout.name} 2")
    ax.margins(0.08 if len(layout.points) < 1000 else 0.03)
    return Writer(ax)
