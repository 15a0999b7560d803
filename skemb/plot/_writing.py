"""Write on a map, so that no text covers another."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Bbox
from scipy.spatial import KDTree

from skemb._native.sizes import ceil_div
from skemb.plot._canvas import plain_style, short

_MAX_LABELS, _MAX_NAMES = 300, 150
_DIRECTIONS = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)]
_UPRIGHT_FIRST = sorted(_DIRECTIONS, key=lambda direction: direction[0] != 0)  # as names are wide
_Spot = tuple[int, tuple[int, int]]  # a distance in points, and a direction
_BESIDE: list[_Spot] = [*product((4, 12), _DIRECTIONS)]
_ON_OR_NEAR: list[_Spot] = [(0, (0, 0)), *product((7, 14, 24, 36, 52, 72, 96), _UPRIGHT_FIRST)]
_GROUP_SAMPLE = 1000
_MOST_HIDDEN = 0.4  # of a group's points, by its own name


class Name(NamedTuple):
    terms: list[str]
    points: np.ndarray  # of its group
    colour: str


class Writer:
    """Make one once all else is drawn, since it measures the axes."""

    def __init__(self, ax: Axes) -> None:
        figure: Any = ax.figure.figure  # the whole of it, if the axes are in a subfigure
        figure.draw_without_rendering()  # settles the layout
        self._ax = ax
        self._taken = list[Bbox]()

    def name_groups(self, names: Sequence[Name]) -> None:
        """The largest groups choose first. With less room for each, the names get shorter."""
        names = sorted(names, key=lambda name: -len(name.points))[:_MAX_NAMES]
        frame = self._ax.get_window_extent()
        room = (
            frame.width * frame.height / self._ax.figure.dpi**2 / max(1, len(names))
        )  # in square inches
        n_terms, size = (3, 9) if room > 2 else (2, 8) if room > 1 else (2, 6.5)
        style = plain_style(term for name in names for term in name.terms[:n_terms])
        for rank, (terms, points, colour) in enumerate(names):
            points = points[np.lexsort(points.T)][:: ceil_div(len(points), _GROUP_SAMPLE)]
            text = self._ax.annotate(
                "\n".join(map(short, terms[:n_terms])),
                _heart(points),
                (0, 0),
                textcoords="offset points",
                fontsize=size,
                zorder=4 - rank / len(names),  # so that its line passes under the earlier names
                multialignment="center",
                bbox={"boxstyle": "round,pad=0.25", "fc": "#ffffffd0", "ec": colour, "lw": 1.3},
                arrowprops={"arrowstyle": "-", "color": colour, "shrinkA": 0, "shrinkB": 0},
                **style,
            )
            dots = self._ax.transData.transform(points)
            self._place(text, _ON_OR_NEAR, 0.45 * size, dots, int(_MOST_HIDDEN * len(dots)))

    def label_points(self, points: np.ndarray, labels: Sequence[Any]) -> None:
        """The first points choose first."""
        texts = [*map(short, labels[:_MAX_LABELS])]
        dots = self._ax.transData.transform(points[: len(texts)])
        style = plain_style(texts)
        for point, label in zip(points, texts, strict=False):
            text = self._ax.annotate(
                label, point, (0, 0), textcoords="offset points", fontsize=9, **style
            )
            self._place(text, _BESIDE, 0.4, dots, most_hidden=0)

    def _place(
        self,
        text: Annotation,
        spots: Iterable[_Spot],
        margin: float,
        dots: np.ndarray,
        most_hidden: int,
    ) -> None:
        """Move the text to the first spot where it covers no other and few dots, or remove it."""
        text.set_in_layout(False)
        pixels = self._ax.figure.dpi / 72  # in a point
        frame = self._ax.get_window_extent()
        size = np.array(Text.get_window_extent(text).size)  # without the line to its point
        anchor = self._ax.transData.transform(text.xy)
        for reach, (x, y) in spots:
            centre = anchor + np.array([x, y]) * (reach * pixels + size / 2)
            box = Bbox([centre - size / 2, centre + size / 2]).padded(margin * pixels)
            is_inside = frame.contains(*box.min) and frame.contains(*box.max)
            is_free = is_inside and not box.count_overlaps(self._taken)
            if is_free and box.count_contains(dots) <= most_hidden:
                text.xyann = x * reach, y * reach
                text.set(ha=("center", "left", "right")[x], va=("center", "bottom", "top")[y])
                self._taken.append(box)
                return
        text.remove()


def _heart(points: np.ndarray) -> tuple[float, float]:
    """The point where a group is densest. Its mean may lie between its parts, in another group."""
    distances = KDTree(points).query(points, [ceil_div(len(points), 3)])[0]
    return tuple(points[distances.argmin()])
