"""Choose the words that a model keeps, and put them in a reproducible order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from skemb._text import utf8
from skemb._text.corpus import Corpus
from skemb._text.documents import Documents
from skemb._text.tokenizer import RARE, Tokenizer
from skemb.exceptions import InputError

Key = TypeVar("Key")

_FEW_WORDS = 1000


class Vocabulary(NamedTuple):
    words: list[str]
    counts: np.ndarray
    n_tokens: int  # in the whole text, with the words that were not kept

    @classmethod
    def of(cls, counts: Counter[str]) -> "Vocabulary":
        return cls(list(counts), np.fromiter(counts.values(), np.int64), counts.total())

    def subset(self, ids: np.ndarray) -> "Vocabulary":
        return Vocabulary([self.words[i] for i in ids.tolist()], self.counts[ids], self.n_tokens)


def count_words(
    X: Documents, tokenizer: Tokenizer, n_jobs: int | None, min_count: int | str = 1
) -> tuple[Vocabulary, Corpus]:
    """The words of the training documents, in no fixed order.

    Words below `min_count` may be merged into one, whose count is given as 0.
    """
    words, corpus = tokenizer.encode_all(X, n_jobs, 2 if min_count == "auto" else int(min_count))
    require_tokens(corpus.n_documents, len(corpus.ids))
    counts = corpus.word_counts()
    if min_count != 1 and RARE in words:
        counts[words.index(RARE)] = 0
    return Vocabulary(words, counts, len(corpus.ids)), corpus


def require_documents(n_documents: int) -> None:
    if n_documents == 0:
        raise InputError(
            "X holds no documents. If it is a generator or a file, it has already been read: "
            "make a list of it."
        )


def require_tokens(n_documents: int, n_tokens: int) -> None:
    require_documents(n_documents)
    if n_tokens == 0:
        raise InputError(
            f"The vocabulary is empty: none of the {n_documents:,} documents holds a word. "
            "Check the documents, the tokenizer and stop_words."
        )


def resolve_min_count(min_count: int | str, vocabulary: Vocabulary) -> int:
    """For "auto", the highest usual threshold that the corpus can afford, by the tokens lost."""
    if min_count != "auto":
        return int(min_count)
    _, counts, n_tokens = vocabulary
    for threshold, affordable in ((5, 0.025), (3, 0.1), (2, 0.1)):
        if counts[counts >= threshold].sum() >= (1 - affordable) * n_tokens:
            return threshold
    return 1 if counts.all() else 2  # among millions of words, those seen once are gone already


def positions(words: Sequence[Key]) -> dict[Key, int]:
    """Where each of some distinct words stands."""
    return dict(zip(words, range(len(words)), strict=True))


def ids_of(words: Sequence[str], ids: Mapping[str, int], unknown: int = -1) -> np.ndarray:
    return np.fromiter(map(ids.get, words, repeat(unknown)), np.int32, len(words))


def first_positions(words: Sequence[str]) -> dict[str, int]:
    """Where each word first stands."""
    return dict(zip(reversed(words), reversed(range(len(words))), strict=True))


def alphabetical_order(words: list[str]) -> np.ndarray:
    start = _roughly_sorted(words) if len(words) > _FEW_WORDS else range(len(words))
    return np.array(sorted(start, key=words.__getitem__), np.int64)


def _roughly_sorted(words: list[str]) -> list[int]:
    """By their first eight bytes, which leaves Python's sort a fraction of its work."""
    data = np.frombuffer(b"\0" + utf8.pack(words) + b"\0" * 8, np.uint8)
    starts = np.flatnonzero(data[:-8] == 0) + 1
    heads = sliding_window_view(data, 8)[starts].view(">u8").ravel()
    return np.argsort(heads.astype(np.uint64)).tolist()


def alphabetized(words: list[str]) -> tuple[list[str], np.ndarray]:
    """The words in order, and the new place of each."""
    order = alphabetical_order(words)
    places = np.empty(len(words), np.int32)
    places[order] = np.arange(len(words), dtype=np.int32)
    return [words[i] for i in order.tolist()], places


def commonest_words(
    vocabulary: Vocabulary,
    min_count: int,
    max_features: int | None,
    alphabetical: bool = False,
    is_required: np.ndarray | None = None,
) -> np.ndarray:
    """The ids of the words that are common enough: by default by falling count, then spelling."""
    words, counts, _ = vocabulary
    if is_required is None:
        is_required = np.zeros(len(words), bool)
    frequent = np.flatnonzero(is_required | (counts >= min_count))
    if not len(frequent):
        raise InputError(
            f"min_count={min_count} leaves no word: the commonest of the {len(words):,} words "
            f"occurs {counts.max():,} times. Lower min_count, or leave it at its default."
        )
    kept = frequent[alphabetical_order([words[i] for i in frequent.tolist()])]
    commonest = np.argsort(-counts[kept], kind="stable")
    if max_features is not None:
        required = is_required[kept[commonest]]
        has_room = np.cumsum(~required) <= max_features - required.sum()
        commonest = commonest[required | has_room]
    return kept[np.sort(commonest) if alphabetical else commonest]


def keep_words(
    vocabulary: Vocabulary, corpus: Corpus, kept: np.ndarray
) -> tuple[Vocabulary, Corpus]:
    """Only the words with these ids, in this order. Spoils `corpus`."""
    new_ids = np.full(len(vocabulary.words), -1, np.int32)
    new_ids[kept] = np.arange(len(kept))
    # The vocabulary may go on with words of earlier batches, which this corpus lacks.
    return vocabulary.subset(kept), corpus.renumber_in_place(new_ids[: corpus.n_words], len(kept))
