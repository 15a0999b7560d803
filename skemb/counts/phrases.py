"""Join words that belong together into one token (Mikolov et al. 2013)."""

from functools import cached_property
from itertools import pairwise, repeat
from typing import Any, ClassVar, Literal, Self

import numpy as np

from skemb._docs import with_shared_docs
from skemb._estimator.base import TextTransformer
from skemb._native.jit import kernel
from skemb._native.key_table import key_table, look_up
from skemb._native.threads import run_jobs
from skemb._parameters import AUTO, Auto, Rule, Split, StopWords, integer, is_number, one_of
from skemb._text import utf8
from skemb._text.corpus import Corpus, CorpusWriter
from skemb._text.documents import Documents
from skemb._text.vocabulary import commonest_words, count_words, positions
from skemb.counts._terms import count_keys, extended_keys

_THRESHOLDS = {"npmi": 0.5, "count": 100.0}
_USUAL_MIN_COUNT = 5


class _Joiner:
    """Joins the pairs of one pass. `words` lists the first and the second word of each."""

    def __init__(self, words: list[str], delimiter: str) -> None:
        self._symbols = positions(["", *dict.fromkeys(words)])
        ids = np.array([*map(self._symbols.__getitem__, words)], np.int64)
        self._table = key_table(ids[::2] << 32 | ids[1::2], 1)
        self.phrases = [*map(delimiter.join, zip(words[::2], words[1::2], strict=True))]

    def join(
        self, words: list[str], corpus: Corpus, n_jobs: int | None
    ) -> tuple[list[str], Corpus]:
        """Appends to `words` the phrases that occur, even those that are among them already."""
        symbols = np.fromiter(map(self._symbols.get, words, repeat(0)), np.int32, len(words))
        writer, new_ids = CorpusWriter(), dict[int, int]()

        def collect(block: tuple[np.ndarray, np.ndarray, np.ndarray]) -> None:
            ids, offsets, places = block
            if len(places):
                pairs = ids[places].tolist()
                ids[places] = [new_ids.setdefault(i, len(words) + len(new_ids)) for i in pairs]
            writer.append(Corpus(ids, offsets))

        run_jobs(lambda part: _join(*part, symbols, self._table), corpus.parts(), n_jobs, collect)
        return words + [self.phrases[i] for i in new_ids], writer.finish()


@with_shared_docs
class Phrases(TextTransformer, auto_wrap_output_keys=None):
    """Learn pairs such as "new york", and give token lists in which they are joined.

    Put it before any other skemb estimator in a pipeline. Pairs are joined from left to right.

    Parameters
    ----------
    scoring : {"npmi", "count"}, default="npmi"
        Normalised PMI, from -1 to 1, or ``(n(ab) - min_count) * n_tokens / (n(a) * n(b))``.
    threshold : float or "auto", default="auto"
        Join the pairs that score above it. "auto" is 0.5 for "npmi" and 100 for "count".
    min_count : int or "auto", default="auto"
        Ignore pairs that occur less often. "auto" is 5.
    n_passes : int, default=1
        Each further pass may join a phrase to a word or to another phrase.
    delimiter : str, default="_"
    $text
    $n_jobs

    Attributes
    ----------
    phrases_ : dict of str to float
        Each phrase and its score, best first.

    Examples
    --------
    >>> texts = ["new york is big", "we love new york", "is it new york"]
    >>> Phrases(min_count=3).fit(texts).transform(["New York is far"])
    [['new_york', 'is', 'far']]
    """

    _rules: ClassVar = {
        "scoring": one_of(*_THRESHOLDS),
        "threshold": AUTO | Rule("a number", is_number),
        "n_passes": integer(1, 16),
        "delimiter": Rule("a string", lambda value: isinstance(value, str)),
    }

    def __init__(
        self,
        *,
        scoring: Literal["npmi", "count"] = "npmi",
        threshold: float | Auto = "auto",
        min_count: int | Auto = "auto",
        n_passes: int = 1,
        delimiter: str = "_",
        tokenizer: Split | None = None,
        lowercase: bool = True,
        strip_accents: bool = False,
        stop_words: StopWords = None,
        n_jobs: int | None = None,
    ) -> None:
        self.scoring = scoring
        self.threshold = threshold
        self.min_count = min_count
        self.n_passes = n_passes
        self.delimiter = delimiter
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.n_jobs = n_jobs

    def set_output(self, *, transform: Any = None) -> Self:
        """Token lists are no table, so this does nothing. It lets a pipeline set its output."""
        return self

    @cached_property
    def _joiners(self) -> list[_Joiner]:
        return [_Joiner(utf8.unpack(words), self.delimiter) for words, _ in self.passes_]

    @cached_property
    def phrases_(self) -> dict[str, float]:
        self._require_fit()
        scores = dict[str, float]()
        for joiner, (_, own) in zip(self._joiners, self.passes_, strict=True):
            scores.update(zip(joiner.phrases, own.tolist(), strict=True))
        return dict(sorted(scores.items(), key=lambda item: (-item[1], item[0])))

    def _fit(self, X: Documents) -> tuple[list[str], Corpus]:
        vocabulary, corpus = count_words(X, self._tokenizer(), self.n_jobs)
        if self.min_count != "auto":
            commonest_words(vocabulary, self.min_count, 1)  # raises if no word is that common
        words = vocabulary.words
        self.passes_: list[tuple[bytes, np.ndarray]] = []  # the pairs' packed words, and scores
        while len(self.passes_) < self.n_passes:
            words, corpus = _merge_repeats(words, corpus) if self.passes_ else (words, corpus)
            if not (scored := sorted(self._score_pairs(words, corpus).items())):
                break
            paired = [word for pair, _ in scored for word in pair]
            self.passes_.append((utf8.pack(paired), np.array([score for _, score in scored])))
            words, corpus = _Joiner(paired, self.delimiter).join(words, corpus, self.n_jobs)
        return words, corpus

    def _score_pairs(self, words: list[str], corpus: Corpus) -> dict[tuple[str, str], float]:
        min_count = _USUAL_MIN_COUNT if self.min_count == "auto" else self.min_count
        counts, n_tokens = corpus.word_counts(len(words)), len(corpus.ids)
        symbols = np.where(counts >= min_count, np.arange(1, len(words) + 1), 0).astype(np.int32)

        def keys_of(rows: slice) -> np.ndarray:
            part = corpus.part(rows)
            own = symbols[part.ids]
            return extended_keys(own, own, part.offsets, 2)

        keys, together = count_keys(keys_of, corpus, self.n_jobs)
        is_candidate = together >= min_count
        keys, together = keys[is_candidate], together[is_candidate]
        first, second = (keys >> 32) - 1, (keys & 0xFFFFFFFF) - 1
        chance = counts[first] / n_tokens * counts[second]
        if self.scoring == "count":
            scores = (together - min_count) / chance
        else:
            scores = np.log(together / chance) / -np.log(together / n_tokens)
        kept = scores > (_THRESHOLDS[self.scoring] if self.threshold == "auto" else self.threshold)
        found = zip(first[kept].tolist(), second[kept].tolist(), scores[kept].tolist(), strict=True)
        return {(words[a], words[b]): score for a, b, score in found}

    def _encode(self, X: Documents) -> tuple[list[str], Corpus]:
        words, corpus = self._tokenizer().encode_all(X, self.n_jobs)
        for joiner in self._joiners:
            words, corpus = joiner.join(words, corpus, self.n_jobs)
        return words, corpus

    def _transform(self, encoded: tuple[list[str], Corpus]) -> list[list[str]]:
        words, corpus = np.array(encoded[0], object), encoded[1]
        documents: list[list[str]] = []
        for part in corpus.parts(1 << 14):
            tokens = words[part.ids].tolist()
            documents += [tokens[start:stop] for start, stop in pairwise(part.offsets.tolist())]
        return documents

    def _feature_names(self) -> list[str]:
        return ["tokens"]


def _merge_repeats(words: list[str], corpus: Corpus) -> tuple[list[str], Corpus]:
    """A joined phrase may be spelled like a word of the text."""
    index = positions([*dict.fromkeys(words)])
    return [*index], corpus.renumbered(np.array([*map(index.__getitem__, words)], np.int32))


@kernel
def _join(
    ids: np.ndarray, offsets: np.ndarray, symbols: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A corpus with a pair's number in place of its two words, and the places of those."""
    joined, new_offsets = np.empty(len(ids), np.int32), np.empty(len(offsets), np.int64)
    for position in range(len(ids)):
        joined[position] = symbols[ids[position]]
    found = look_up(table, extended_keys(joined, joined, offsets, np.int64(2)))
    places = np.empty(len(ids), np.int64)
    new_offsets[0] = size = position = n_pairs = 0
    for document in range(1, len(offsets)):
        while position < offsets[document]:
            is_pair = found[position] > 0
            joined[size], places[n_pairs] = found[position] - 1 if is_pair else ids[position], size
            position, size, n_pairs = position + 1 + is_pair, size + 1, n_pairs + is_pair
        new_offsets[document] = size
    return joined[:size], new_offsets, places[:n_pairs]
