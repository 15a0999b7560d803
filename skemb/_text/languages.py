"""Stop lists and stemmers, by the name of their language."""

import re
from collections.abc import Collection
from itertools import filterfalse

import Stemmer
import stopwordsiso
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from skemb._parameters import STOP_LANGUAGES
from skemb._text import item_ids

_REMEMBERED = 1 << 18
_NO_WORD = re.compile(f"[\ud800-\udfff{item_ids.MARK}]")


def stop_list(language: str) -> Collection[str]:
    code = STOP_LANGUAGES[language]
    return ENGLISH_STOP_WORDS if code == "en" else stopwordsiso.stopwords(code)


class Stems:
    """A Snowball stemmer that meets each word once, as long as there are not too many."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._known = dict[str, str]()

    def of(self, words: list[str]) -> list[str]:
        known = self._known
        if new := [*filterfalse(known.__contains__, words)]:
            # One of its own for each call, since threads may not share a stemmer.
            stemmer = Stemmer.Stemmer(self._language, maxCacheSize=0)
            given = new
            if _NO_WORD.search("".join(new)):
                given = ["" if _NO_WORD.search(word) else word for word in new]
            known.update(zip(new, stemmer.stemWords(given), strict=True))
            if len(known) > _REMEMBERED:
                self._known = {}
        return [known[word] or word for word in words]  # Porter's stem of "s" is empty
