"""Documents and words as points in the plane."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes

from skemb._docs import with_shared_docs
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


@with_shared_docs
def document_map(
    rows: Any,
    *,
    groups: Iterable[Any] | None = None,
    names: Mapping[Any, Any] | None = None,
    labels: Sequence[str] | None = None,
    method: Method = "tsne",
    ax: Axes | None = None,
) -> Axes:
    """Draw documents as points in the plane, with each group's name written on the group.

    Parameters
    ----------
    rows : dense or sparse matrix of shape (n_documents, n_features)
        The document vectors, such as the output of `transform`.
    groups : iterable of length n_documents or None, default=None
        The group of each row, such as a clusterer's ``labels_``. The label determines the colour.
        Rows whose label is missing or -1 are grey.
    names : dict or None, default=None
        Maps a group's label to a name or to a list of terms, as :func:`skemb.evaluation.top_terms`
        returns. Up to three terms are written, if there is room. None writes the labels of the
        groups, unless `labels` is given.
    labels : list of str of length n_documents or None, default=None
        A text to write beside each point. At most 300 are written, and none that would overlap.
    method : {"tsne", "pca"}, default="tsne"
        How the rows are reduced to two dimensions. t-SNE keeps neighbours together and so shows
        clusters, but their sizes and distances mean little. It lays out up to 5,000 rows, and puts
        the others near their neighbours. With fewer than eight distinct rows, PCA is always used.
    $ax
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


@with_shared_docs
def word_map(
    model: Any,
    words: Sequence[str] | None = None,
    *,
    groups: Iterable[Any] | None = None,
    method: Method = "pca",
    ax: Axes | None = None,
) -> Axes:
    """Draw words as labelled points in the plane.

    Parameters
    ----------
    $word_model
    words : list of str or None, default=None
        The words to draw. None takes the first 50. A label that would cover another is left out,
        so put the important words first.
    groups : iterable or None, default=None
        The group of each word, which determines its colour.
    method : {"pca", "tsne"}, default="pca"
        How the vectors are reduced to two dimensions, as in :func:`document_map`.
    $ax
    """
    vectors = vectors_of(model)
    words = word_list(vectors.words[:50] if words is None else words)
    return document_map(vectors[words], groups=groups, labels=words, method=method, ax=ax)


@with_shared_docs
def analogy_arrows(model: Any, pairs: Sequence[tuple[str, str]], *, ax: Axes | None = None) -> Axes:
    """Draw an arrow for each pair of words. Pairs in the same relation give similar arrows.

    Parameters
    ----------
    $word_model
    pairs : list of (str, str)
        The words at the tail and the head of each arrow, such as ``("man", "woman")``.
    $ax
    """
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
