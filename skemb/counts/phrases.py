"""Join words that belong together into one token (Mikolov et al. 2013)."""

from functools import cached_property
from itertools import pairwise, repeat
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from skemb._docs import with_shared_docs
from skemb._native.jit import kernel
from skemb._native.key_table import key_table, look_up
from skemb._native.threads import run_jobs
from skemb._parameters import AUTO, Auto, Rule, Split, StopWords, integer, is_number, one_of
from skemb.counts.terms import count_keys, extended_keys
from skemb.text.corpus import Corpus, CorpusWriter
from skemb.text.documents import Documents
from skemb.text.estimator import TextTransformer
from skemb.text.vocabulary import commonest_words, count_words

_THRESHOLDS = {"npmi": 0.5, "count": 100.0}
_USUAL_MIN_COUNT = 5

Pairs = list[tuple[str, str]]


class _Joiner(NamedTuple):
    """One pass's pairs, ready for lookups."""

    symbols: dict[str, int]  # from 1 on
    table: np.ndarray
    phrases: list[str]

    @classmethod
    def of(cls, pairs: Pairs, delimiter: str) -> "_Joiner":
        symbols: dict[str, int] = {}
        ids = np.array(
            [symbols.setdefault(word, len(symbols) + 1) for pair in pairs for word in pair],
            np.int64,
        )
        return cls(symbols, key_table(ids[::2] << 32 | ids[1::2], 1), [*map(delimiter.join, pairs)])

    def join(
        self, words: list[str], corpus: Corpus, n_jobs: int | None
    ) -> tuple[list[str], Corpus]:
        symbols = np.fromiter(map(self.symbols.get, words, repeat(0)), np.int32, len(words))
        writer = CorpusWriter()

        def join_block(part: Corpus) -> Corpus:
            own = symbols[part.ids]
            found = look_up(self.table, extended_keys(own, own, part.offsets, 2))
            return Corpus(*_join_found(*part, found, len(words)))

        run_jobs(
            join_block,
            corpus.parts(),
            n_jobs,
            writer.append,
        )
        joined = writer.finish()
        # Only the phrases that occur become words, so that one short text stays cheap.
        used = np.flatnonzero(joined.word_counts(len(words) + len(self.phrases))[len(words) :])
        index = dict(zip(words, range(len(words)), strict=True))
        new_ids = np.arange(len(words) + len(self.phrases), dtype=np.int32)
        new_ids[len(words) + used] = [
            index.setdefault(self.phrases[i], len(index)) for i in used.tolist()
        ]
        return list(index), joined.renumbered(new_ids)


@with_shared_docs
class Phrases(TextTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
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
        return [_Joiner.of(pairs, self.delimiter) for pairs in self.pairs_]

    def _fit(self, X: Documents) -> tuple[list[str], Corpus]:
        vocabulary, corpus = count_words(X, self._tokenizer(), self.n_jobs)
        if self.min_count != "auto":
            commonest_words(vocabulary, self.min_count, 1)  # raises if no word is that common
        words, scores = vocabulary.words, dict[str, float]()
        self.pairs_: list[Pairs] = []
        for _ in range(self.n_passes):
            scored = self._score_pairs(words, corpus)
            if not scored:
                break
            self.pairs_.append(sorted(scored))
            scores |= {self.delimiter.join(pair): scored[pair] for pair in self.pairs_[-1]}
            words, corpus = _Joiner.of(self.pairs_[-1], self.delimiter).join(
                words, corpus, self.n_jobs
            )
        self.phrases_ = dict(sorted(scores.items(), key=lambda item: (-item[1], item[0])))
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


@kernel
def _join_found(
    ids: np.ndarray, offsets: np.ndarray, found: np.ndarray, n_words: int
) -> tuple[np.ndarray, np.ndarray]:
    """`found` numbers from 1 the pair that starts at each position. Phrases follow the words."""
    joined, new_offsets = np.empty(len(ids), np.int32), np.empty(len(offsets), np.int64)
    new_offsets[0] = size = position = 0
    for document in range(1, len(offsets)):
        while position < offsets[document]:
            joined[size] = n_words + found[position] - 1 if found[position] else ids[position]
            position += 1 + (found[position] > 0)
            size += 1
        new_offsets[document] = size
    return joined[:size], new_offsets
