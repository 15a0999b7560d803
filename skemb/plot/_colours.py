"""Give each group a colour that follows from its label, and that no other group of the plot has."""

import hashlib
from collections import deque
from collections.abc import Iterable
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from skemb._parameters import is_number
from skemb.evaluation._groups import is_noise

# matplotlib's tab10 without its grey, and then each time the colour farthest from all before it.
_COLOURS = """
    #1f77b4 #ff7f0e #2ca02c #d62728 #9467bd #8c564b #e377c2 #bcbd22
    #17becf #4b2de1 #00f05a #a50078 #3c692d #96a5ff #8700c3 #a5873c
    #f00f87 #4bf0c3 #f0b4ff #d25aff #ffc378 #5a78ff #009687 #f09696
""".split()
_MARKERS = "o^sDvPX*"


class Look(NamedTuple):
    colour: str
    marker: str


_NOISE, _MISSING = Look("#c0c0c0", "o"), Look("#c0c0c0", "X")
_recent = deque[dict[Any, Look]](maxlen=32)


def looks_of(labels: Iterable[Any]) -> dict[Any, Look]:
    """Those of a recent plot that had all of these groups, or else their own choice."""
    distinct = [*dict.fromkeys(labels)]
    n_groups = sum(not is_noise(label) for label in distinct)
    for looks in [*_recent]:
        colours = {
            looks[label].colour for label in distinct if label in looks and not is_noise(label)
        }
        if len(colours) == n_groups and all(label in looks for label in distinct):
            return looks
    looks = _chosen_looks(distinct)
    _recent.appendleft(looks)
    return looks


def _chosen_looks(labels: list[Any]) -> dict[Any, Look]:
    """The numbers of clusters count through the looks, and other labels choose by a checksum.

    Where two choose the same, one keeps it and the other chooses again. So only a group that had
    to give way depends on which others there are.
    """
    looks = {label: _MISSING if label is None else _NOISE for label in labels}
    waiting = [label for label in looks if not is_noise(label)]
    waiting.sort(key=lambda label: (not _is_cluster_number(label), _text(label)))
    taken = set[int]()
    for attempt in count():
        if not waiting:
            break
        refused = []
        for label in waiting:
            slot = _choice(label, attempt, len(taken))
            if slot in taken:
                refused.append(label)
                continue
            taken.add(slot)
            marker, colour = divmod(slot, len(_COLOURS))
            looks[label] = Look(_COLOURS[colour], _MARKERS[marker % len(_MARKERS)])
        waiting = refused
    return looks


def _choice(label: Any, attempt: int, n_taken: int) -> int:
    if _is_cluster_number(label):
        return int(label)
    # A further marker comes into use only once the colours have run out.
    n_slots = len(_COLOURS) * (1 + n_taken // len(_COLOURS) * (attempt > 0))
    digest = hashlib.sha256(f"{attempt} {_text(label)}".encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[:8]) % n_slots


def _is_cluster_number(label: Any) -> bool:
    return _is_whole(label) and 0 <= label < len(_COLOURS) * len(_MARKERS)


def _is_whole(label: Any) -> bool:
    return isinstance(label, bool | np.bool_) or (is_number(label) and label == int(label))


def _text(label: Any) -> str:
    """A column with gaps turns 1990 into 1990.0, which is still the same group."""
    return str(int(label) if _is_whole(label) else label)
