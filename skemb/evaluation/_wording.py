"""Turn a group's best words into terms that read well: whole phrases, and nothing twice."""

from collections.abc import Callable
from itertools import product, starmap
from typing import NamedTuple

import numpy as np
import regex

from skemb._text.characters import UNSPACED_LETTERS
from skemb._text.corpus import Corpus
from skemb._text.item_ids import MARK
from skemb._text.scanner import BREAK

_UNSPACED = regex.compile(UNSPACED_LETTERS, regex.V1)
# Japanese endings, two sounds out of a loanword, and pairs with a Chinese particle.
_FRAGMENT = regex.compile(r"\p{Hiragana}+|\p{Word_Break=Katakana}{1,2}|[的了是].?|.[的了是]")
_SHORT_WORD_WEIGHTS = {1: 0.1, 2: 0.3, 3: 0.8}  # in most languages these mostly carry grammar
_FRAGMENT_WEIGHT, _NUMBER_WEIGHT, _LETTER_WEIGHT = 0.02, 0.2, 0.4
_USUALLY = 0.6  # of the documents with a phrase, the share in which a word must stand beside it
_MAX_WORDS, _MAX_LETTERS = 3, 10


def is_unspaced(word: str) -> bool:
    return _UNSPACED.match(word) is not None


def form_weight(word: str) -> float:
    """How well a word can serve as a name, from 0 to 1, by its looks alone."""
    if word == BREAK:
        return 0
    if word.startswith(MARK):
        return 1
    if _FRAGMENT.fullmatch(word):
        return _FRAGMENT_WEIGHT
    if is_unspaced(word):
        return _LETTER_WEIGHT if len(word) == 1 else 1
    if not any(map(str.isalpha, word)):
        return _NUMBER_WEIGHT
    return _SHORT_WORD_WEIGHTS.get(len(word), 1)


def choose_terms(ranked: list[int], phrasing: Phrasing, k: int) -> list[str]:
    """Up to `k` terms from the ranked words, of which none repeats another."""
    terms = list[str]()
    for word in ranked:
        if len(terms) == k:
            break
        if any(phrasing.words[word] in term.split(" ") for term in terms):
            continue  # which spares the search for its phrase
        new = phrasing.around(word)
        repeated = [place for place, term in enumerate(terms) if _overlap(new, term)]
        if not repeated:
            terms.append(new)
        elif len(repeated) == 1 and is_unspaced(new) and len(terms[repeated[0]]) == 1:
            terms[repeated[0]] = new  # a word says more than one of its letters
    return terms


def _overlap(one: str, other: str) -> bool:
    """Whether two terms have a word in common, as "games" and "video game" do."""
    if is_unspaced(one) and is_unspaced(other):
        return one in other or other in one
    return any(starmap(_are_alike, product(one.split(" "), other.split(" "))))


def _are_alike(one: str, other: str) -> bool:
    """Whether they differ at most by an ending. A short word begins too many others to tell."""
    short, long = (one, other) if len(one) <= len(other) else (other, one)
    if len(short) < 5 or not long.isalpha():
        return long in (short, f"{short}s")
    return long.startswith(short[: max(5, len(short) - 1)]) and len(long) - len(short) <= 3


class Phrasing(NamedTuple):
    """Extends a word by the neighbours that it usually has in some documents."""

    corpus: Corpus
    words: list[str]
    may_join: Callable[[int], bool]

    def around(self, word: int) -> str:
        """The word, or the phrase that it usually stands in."""
        text = self.words[word]
        places = np.flatnonzero(self.corpus.ids == word)
        # Each document has one vote, however often it repeats itself.
        ends, firsts = np.unique(
            self.corpus.offsets.searchsorted(places, "right"), return_index=True
        )
        # For each vote: the phrase's first and last place, and those of its document.
        spans = np.repeat(places[firsts, None], 2, axis=1)
        bounds = np.c_[self.corpus.offsets[ends - 1], self.corpus.offsets[ends] - 1]
        votes = np.stack([spans, bounds], axis=1)
        needed = max(2, _USUALLY * len(votes))
        for side in (1, 0):
            while longer := self._extended(text, votes, side, needed):
                text, votes = longer
        return text

    def _extended(
        self, text: str, votes: np.ndarray, side: int, needed: float
    ) -> tuple[str, np.ndarray] | None:
        """The phrase with one more token on its left (0) or right (1), and the votes for that."""
        if text.startswith(MARK) or len(votes) < needed:
            return None
        # Without spaces, letters and their pairs take turns, so the next pair is two tokens away.
        for distance in (1, 2) if is_unspaced(text) else (1,):
            places = votes[:, 0, side] + (distance if side else -distance)
            is_inside = (votes[:, 1, 0] <= places) & (places <= votes[:, 1, 1])
            neighbours = np.where(is_inside, self.corpus.ids.take(places, mode="clip"), -1)
            distinct, counts = np.unique(neighbours, return_counts=True)
            best = int(distinct[counts.argmax()])
            if best >= 0 and counts.max() >= needed and self.may_join(best):
                joined = _joined(*(text, self.words[best])[:: 1 if side else -1])
                if len(joined) > len(text):
                    moved = votes.copy()
                    moved[:, 0, side] = places
                    return joined, moved[neighbours == best]
        return None


def _joined(left: str, right: str) -> str:
    """The two as one term, or nothing if they make none."""
    if is_unspaced(left) and is_unspaced(right):
        overlap = next((n for n in range(len(right), 0, -1) if left.endswith(right[:n])), 0)
        joined = left + right[overlap:]
        return joined if overlap and len(joined) <= _MAX_LETTERS else ""
    words = [*left.split(" "), *right.split(" ")]
    are_words = not any(map(is_unspaced, words)) and len(set(words)) == len(words) <= _MAX_WORDS
    return " ".join(words) if are_words else ""
