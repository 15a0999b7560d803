"""Choose the words that a model keeps, and put them in a reproducible order."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from skemb._text.alphabet import alphabetical_order
from skemb._text.corpus import Corpus
from skemb._text.documents import Documents
from skemb._text.numbering import Numbered, number_spellings
from skemb._text.tokenizer import RARE, Naming, Tokenizer
from skemb.exceptions import InputError

_AFFORDABLE_LOSSES = {5: 0.025, 3: 0.1, 2: 0.1}  # the share of the tokens, for each min_count
# Prose has so many words that occur once only when they are a small share of it. Others are ids.
_MOST_SINGLE_WORDS = 50_000
_LEAST_REPEATED_SHARE = 0.1  # of the tokens; below it, the single words are what the text is about


class Vocabulary(NamedTuple):
    words: list[str]
    counts: np.ndarray
    n_tokens: int  # in the whole text, with the words that were not kept

    @classmethod
    def of(cls, counts: Counter[str]) -> Vocabulary:
        return cls(list(counts), np.fromiter(counts.values(), np.int64), counts.total())

    def subset(self, ids: np.ndarray) -> Vocabulary:
        return Vocabulary([self.words[i] for i in ids.tolist()], self.counts[ids], self.n_tokens)


def count_words(
    X: Documents, tokenizer: Tokenizer, n_jobs: int | None, min_count: int | str = 1
) -> tuple[Vocabulary, Corpus]:
    """The words of the training documents, in no fixed order.

    Words below `min_count` may be merged into one, whose count is given as 0. For "auto", that is
    below the value that `settle_min_count` will choose.
    """
    numbered = number_spellings(X, tokenizer.splitting, n_jobs)
    naming = tokenizer.name(numbered, 2 if min_count == "auto" else int(min_count))
    if min_count == "auto" and _lacks_needed_words(naming, numbered):
        naming = tokenizer.name(numbered, 1)
    corpus = naming.encode_in_place(numbered)
    require_tokens(corpus.n_documents, len(corpus.ids))
    return _without_merged(naming.words, corpus.word_counts()), corpus


def _without_merged(words: list[str], counts: np.ndarray) -> Vocabulary:
    """The tokens of the merged words count towards the total alone."""
    n_tokens = int(counts.sum())
    if RARE in words:
        counts[words.index(RARE)] = 0
    return Vocabulary(words, counts, n_tokens)


def _lacks_needed_words(naming: Naming, numbered: Numbered) -> bool:
    """Whether words that occur once have been merged, although "auto" keeps them."""
    word_ids = naming.word_ids
    if word_ids is None or RARE not in (words := naming.words):
        return False
    counted = _without_merged(words, numbered.word_counts(word_ids, len(words)))

    def best_pair(levels: np.ndarray) -> int:
        with_dropped = np.pad(levels, (0, 1))  # the id -1 takes the last
        return numbered.corpus.best_pair(with_dropped[word_ids])

    return settle_min_count("auto", counted, numbered.corpus.n_documents, best_pair) == 1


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
    """For "auto", the highest usual threshold that the corpus can afford, by the tokens lost.

    It reads only the counts above 1, so it is the same whether the other words were merged or not.
    """
    if min_count != "auto":
        return int(min_count)
    _, counts, n_tokens = vocabulary
    for threshold, affordable in _AFFORDABLE_LOSSES.items():
        if counts[counts >= threshold].sum() >= (1 - affordable) * n_tokens:
            return threshold
    n_repeated = counts[counts > 1].sum()
    has_many_single_words = n_tokens - n_repeated > _MOST_SINGLE_WORDS
    return 2 if has_many_single_words and n_repeated >= _LEAST_REPEATED_SHARE * n_tokens else 1


def settle_min_count(
    min_count: int | str,
    vocabulary: Vocabulary,
    n_documents: int,
    best_pair: Callable[[np.ndarray], int],
) -> int:
    """Like `resolve_min_count`, but "auto" goes as low as it must to leave some word a context.

    `best_pair` is `Corpus.best_pair` of the documents, for levels in the order of the vocabulary.
    """
    threshold = resolve_min_count(min_count, vocabulary)
    counts = vocabulary.counts
    if min_count != "auto" or threshold == 1:
        return threshold
    if counts[counts >= threshold].sum() > n_documents:  # then some document holds two
        return threshold
    return best_pair(counts.clip(1, threshold).astype(np.uint8)) or threshold


def positions[Key](words: Sequence[Key]) -> dict[Key, int]:
    """Where each of some distinct words stands."""
    return dict(zip(words, range(len(words)), strict=True))


def ids_of(words: Sequence[str], ids: Mapping[str, int], unknown: int = -1) -> np.ndarray:
    return np.fromiter(map(ids.get, words, repeat(unknown)), np.int32, len(words))


def first_positions(words: Sequence[str]) -> dict[str, int]:
    """Where each word first stands."""
    return dict(zip(reversed(words), reversed(range(len(words))), strict=True))


def commonest_words(
    vocabulary: Vocabulary,
    min_count: int,
    max_features: int | None,
    alphabetical: bool = False,
) -> np.ndarray:
    """The ids of the words that are common enough: by default by falling count, then spelling."""
    words, counts, _ = vocabulary
    frequent = np.flatnonzero(counts >= min_count)
    if not len(frequent):
        reason = f"the commonest of the {len(words):,} words occurs {counts.max():,} times"
        if not counts.all():  # the commonest may be among the merged words
            reason = "none occurs that often"
        raise InputError(f"min_count={min_count} leaves no word: {reason}. Lower min_count.")
    kept = frequent[alphabetical_order([words[i] for i in frequent.tolist()])]
    commonest = np.argsort(-counts[kept], kind="stable")[:max_features]
    return kept[np.sort(commonest) if alphabetical else commonest]


def keep_words(
    vocabulary: Vocabulary, corpus: Corpus, kept: np.ndarray
) -> tuple[Vocabulary, Corpus]:
    """Only the words with these ids, in this order. Spoils `corpus`."""
    new_ids = np.full(len(vocabulary.words), -1, np.int32)
    new_ids[kept] = np.arange(len(kept))
    # The vocabulary may go on with words of earlier batches, which this corpus lacks.
    return vocabulary.subset(kept), corpus.renumber_in_place(new_ids[: corpus.n_words], len(kept))
