"""Choose the words that a model keeps, and put them in a reproducible order."""

from typing import NamedTuple

import numpy as np

from skemb._parameters import InputError
from skemb.text.corpus import Corpus
from skemb.text.documents import Documents
from skemb.text.tokenizer import Tokenizer


class Vocabulary(NamedTuple):
    words: list[str]
    counts: np.ndarray
    n_tokens: int  # in the whole text, with the words that were not kept


def count_words(
    X: Documents, tokenizer: Tokenizer, n_jobs: int | None
) -> tuple[Vocabulary, Corpus]:
    """Every word of the training documents, in no fixed order."""
    words, corpus = tokenizer.encode_all(X, n_jobs)
    require_tokens(corpus)
    return Vocabulary(words, corpus.word_counts(len(words)), len(corpus.ids)), corpus


def require_documents(corpus: Corpus) -> None:
    if corpus.n_documents == 0:
        raise InputError(
            "X holds no documents. If it is a generator or a file, it has already been read: "
            "make a list of it."
        )


def require_tokens(corpus: Corpus) -> None:
    require_documents(corpus)
    if len(corpus.ids) == 0:
        raise InputError(
            f"The vocabulary is empty: none of the {corpus.n_documents:,} documents holds a word. "
            "Check the documents, the tokenizer and stop_words."
        )


def automatic_min_count(counts: np.ndarray) -> int:
    """The highest usual threshold that the corpus can afford, by the share of tokens it drops."""
    n_tokens = counts.sum()
    for threshold, affordable in ((5, 0.025), (3, 0.1), (2, 0.1)):
        if counts[counts < threshold].sum() <= affordable * n_tokens:
            return threshold
    return 1


def alphabetical_order(words: list[str]) -> np.ndarray:
    return np.array(sorted(range(len(words)), key=words.__getitem__), np.int64)


def commonest_words(
    vocabulary: Vocabulary,
    corpus: Corpus,
    min_count: int,
    max_features: int | None,
    alphabetical: bool = False,
) -> tuple[Vocabulary, Corpus]:
    """Keep the words that are common enough, by default ordered by falling count, then spelling."""
    words, counts, n_tokens = vocabulary
    frequent = np.flatnonzero(counts >= min_count)
    if not len(frequent):
        raise InputError(
            f"min_count={min_count} leaves no word: the commonest of the {len(words):,} words "
            f"occurs {counts.max():,} times. Lower min_count, or leave it at its default."
        )
    kept = frequent[alphabetical_order([words[i] for i in frequent.tolist()])]
    commonest = np.argsort(-counts[kept], kind="stable")[:max_features]
    kept = kept[np.sort(commonest) if alphabetical else commonest]
    new_ids = np.full(len(words), -1, np.int32)
    new_ids[kept] = np.arange(len(kept))
    kept_words = [words[i] for i in kept.tolist()]
    return Vocabulary(kept_words, counts[kept], n_tokens), corpus.renumbered(new_ids)
