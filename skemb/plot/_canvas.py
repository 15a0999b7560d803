"""What all the plots share: their axes, and users' text as plain text."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from matplotlib import font_manager, pyplot, rcParams
from matplotlib.axes import Axes

from skemb._parameters import WORDS

LONGEST_TEXT = 30


def axes(ax: Axes | None, size: tuple[float, float] = (8, 6)) -> Axes:
    return pyplot.subplots(figsize=size, layout="constrained")[1] if ax is None else ax


def word_list(words: Sequence[str]) -> list[str]:
    WORDS.check("skemb.plot", "words", words)
    return list(words)


def short(label: Any) -> str:
    text = " ".join(str(label).split())
    return text if len(text) <= LONGEST_TEXT else text[: LONGEST_TEXT - 1] + "…"


def plain_style(texts: Iterable[str]) -> dict[str, Any]:
    """Properties under which "$5 or $6" is no formula, and 上海 no row of boxes."""
    families = [*rcParams["font.family"]]
    default = font_manager.findfont(font_manager.FontProperties())
    missing = {ord(letter) for text in texts for letter in text if letter.isalpha()}
    missing -= _code_points(default)
    fonts = [font for font in font_manager.fontManager.ttflist if "Last Resort" not in font.name]
    for font in sorted(fonts, key=lambda font: ("Sans" not in font.name, font.name)):
        is_regular = font.style == "normal" and font.weight == 400
        if missing and is_regular and (found := missing & _code_points(font.fname)):
            families.append(font.name)
            missing -= found
    return {"parse_math": False, "usetex": False, "family": families}


@lru_cache(maxsize=8)
def _code_points(path: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except OSError, RuntimeError:  # matplotlib's list can outlive a font
        return frozenset()
