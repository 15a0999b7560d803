"""Tell a text's function words, without being told its language."""

from functools import lru_cache
from string import ascii_letters
from typing import NamedTuple

import numpy as np
import stopwordsiso

from skemb._text.folding import Folding
from skemb._text.languages import stop_list
from skemb._text.normalizer import folded
from skemb._text.vocabulary import ids_of

_LEAST_WORDS = 3
_LEAST_SHARE = 0.05  # of the tokens. A language's own list covers a third or more of its prose.
# scikit-learn's list lacks these. That of Stopwords ISO has them, but "world" and "computer" too.
_MORE_ENGLISH = """
    aren't couldn't did didn't does doesn't doing don't hadn't hasn't haven't having isn't just
    shall shouldn't wasn't we'd we'll we've weren't wouldn't
""".split()


class FunctionWords(NamedTuple):
    """The words of a vocabulary that stand in any language's stop list."""

    columns: np.ndarray  # for each word; 0 if it is in no list
    is_listed: np.ndarray  # (n_languages, n_columns), with English first
    is_telling: np.ndarray  # for each column; many lists hold the whole alphabet

    @classmethod
    def among(cls, words: list[str], folding: Folding) -> FunctionWords:
        columns, is_listed = _stop_lists(folding)
        used, renumbered = np.unique(np.r_[0, ids_of(words, columns, 0)], return_inverse=True)
        is_telling = ~np.isin(used, ids_of([*ascii_letters], columns))
        return cls(renumbered[1:], is_listed[:, used], is_telling)

    def in_languages_of(self, tokens: np.ndarray, words: np.ndarray) -> np.ndarray:
        """Which of the words are function words in a language that the tokens are written in."""
        counts = np.bincount(self.columns[tokens], minlength=self.is_listed.shape[1])
        used = np.flatnonzero(counts)
        is_function_word = np.zeros(len(counts), bool)
        while len(used):
            covered = self.is_listed[:, used] * counts[used]
            # A word or two make no language: "cat" is not Romanian, nor "car" French. A few short
            # texts may have no more, and are then taken for English.
            telling = covered * self.is_telling[used]
            has_enough = np.count_nonzero(telling, axis=1) >= _LEAST_WORDS
            evidence = (telling.sum(axis=1) - telling.max(axis=1)) * has_enough
            evidence[0] = covered[0].sum() * (evidence[0] > 0 or not evidence.any())
            if evidence.max() < _LEAST_SHARE * len(tokens):
                break
            is_function_word |= self.is_listed[evidence.argmax()]
            used = used[~is_function_word[used]]
        return is_function_word[self.columns[words]]


@lru_cache(maxsize=4)
def _stop_lists(folding: Folding) -> tuple[dict[str, int], np.ndarray]:
    """The column of each listed word, from 1 on, and each language's columns."""
    lists = [stopwordsiso.stopwords(code) for code in sorted(stopwordsiso.langs() - {"en"})]
    columns = dict[str, int]()
    members = []
    for listed in [[*stop_list("english"), *_MORE_ENGLISH], *lists]:
        words = sorted({part for word in listed for part in word.split("'")})  # as tokens are cut
        forms = folded([*words, *map(str.capitalize, words)], folding)  # for lowercase=False
        members.append([columns.setdefault(form, len(columns) + 1) for form in forms])
    is_listed = np.zeros((len(members), len(columns) + 1), bool)
    for language, own in enumerate(members):
        is_listed[language, own] = True
    return columns, is_listed
