"""Read the training documents: count their words, choose a vocabulary, and encode them in it."""

from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from skemb._text.corpus import Corpus
from skemb._text.documents import Documents
from skemb._text.spread_corpus import AnyCorpus, SpreadCorpus, SpreadWords
from skemb._text.spread_text import SpreadText
from skemb._text.tokenizer import TextParameters, Tokenizer
from skemb._text.vocabulary import (
    Vocabulary,
    commonest_words,
    count_words,
    keep_words,
    settle_min_count,
)
from skemb.exceptions import InputError


class VocabularyParameters(TextParameters, Protocol):
    min_count: Any
    max_features: int | None


Encoded = TypeVar("Encoded", bound=AnyCorpus, covariant=True)


class TrainingText(NamedTuple, Generic[Encoded]):  # noqa: UP046  # mypy would infer invariance
    tokenizer: Tokenizer
    vocabulary: Vocabulary
    corpus: Encoded
    min_count: int
    words: list[str]  # of the corpus: the vocabulary, and then any rare words that were kept


def read_text(
    X: Documents,
    tokenizer: Tokenizer,
    parameters: VocabularyParameters,
    *,
    alphabetical: bool = False,
    keep_rare: bool = False,
) -> TrainingText[Corpus]:
    """`keep_rare` leaves the words outside the vocabulary in the corpus."""
    counted, corpus = count_words(
        X, tokenizer, parameters.n_jobs, 1 if keep_rare else parameters.min_count
    )
    return choose_words(
        tokenizer, counted, corpus, parameters, alphabetical=alphabetical, keep_rare=keep_rare
    )


def read_text_on_workers(
    X: Documents,
    tokenizer: Tokenizer,
    parameters: VocabularyParameters,
    *,
    alphabetical: bool = False,
    keep_rare: bool = False,
) -> TrainingText[AnyCorpus]:
    """Like `read_text`, but a collection on a Dask cluster stays there."""
    options = {"alphabetical": alphabetical, "keep_rare": keep_rare}
    if (text := SpreadText.of(X)) is None:
        return read_text(X, tokenizer, parameters, **options)
    min_count = 1 if keep_rare else parameters.min_count
    spread = SpreadWords.read(text, tokenizer, parameters.n_jobs, min_count)
    del text  # which frees the workers of it
    return choose_spread_words(tokenizer, spread, parameters, **options)


def choose_spread_words(
    tokenizer: Tokenizer,
    spread: SpreadWords,
    parameters: VocabularyParameters,
    *,
    alphabetical: bool = False,
    keep_rare: bool = False,
) -> TrainingText[SpreadCorpus]:
    """The second half of `read_text_on_workers`."""
    counted = spread.counted
    min_count, n_chosen, kept = _choose(counted, spread, parameters, alphabetical, keep_rare)
    vocabulary, words = counted.subset(kept[:n_chosen]), counted.subset(kept).words
    return TrainingText(tokenizer, vocabulary, spread.keeping(words), min_count, words)


def choose_words(
    tokenizer: Tokenizer,
    counted: Vocabulary,
    corpus: Corpus,
    parameters: VocabularyParameters,
    *,
    alphabetical: bool = False,
    keep_rare: bool = False,
) -> TrainingText[Corpus]:
    """The second half of `read_text`. Spoils `corpus`."""
    min_count, n_chosen, kept = _choose(counted, corpus, parameters, alphabetical, keep_rare)
    (words, counts, n_tokens), corpus = keep_words(counted, corpus, kept)
    vocabulary = Vocabulary(words[:n_chosen], counts[:n_chosen], n_tokens)
    return TrainingText(tokenizer, vocabulary, corpus, min_count, words)


def _choose(
    counted: Vocabulary,
    corpus: Corpus | SpreadWords,
    parameters: VocabularyParameters,
    alphabetical: bool,
    keep_rare: bool,
) -> tuple[int, int, np.ndarray]:
    """The threshold, the size of the vocabulary, and its ids followed by any rare ones."""
    min_count = settle_min_count(
        parameters.min_count, counted, corpus.n_documents, corpus.best_pair
    )
    chosen = commonest_words(counted, min_count, parameters.max_features, alphabetical)
    if not keep_rare:
        return min_count, len(chosen), chosen
    rare = np.setdiff1d(np.arange(len(counted.words)), chosen, assume_unique=True)
    return min_count, len(chosen), np.concatenate([chosen, rare])


def require_contexts(text: TrainingText[AnyCorpus], parameters: VocabularyParameters) -> None:
    """For the models that learn from windows."""
    vocabulary = text.vocabulary
    is_known = (np.arange(text.corpus.n_words) < len(vocabulary.words)).astype(np.uint8)
    # The first block nearly always settles it.
    if any(block.best_pair(is_known) for block in text.corpus.blocks()):
        return
    limits = _binding_limits(text, parameters)
    if limits and vocabulary.n_tokens > text.corpus.n_documents:
        raise InputError(
            f"With {' and '.join(limits)}, {vocabulary.counts.sum():,} of the "
            f"{vocabulary.n_tokens:,} tokens are left, and no two in one document, so no word has "
            f"a context. {' or '.join(limits.values()).capitalize()}."
        )
    raise InputError(
        f"{type(parameters).__name__} learns from the words around a word, and one-word documents "
        'have no contexts. Pass whole texts, or lists of tokens: [["king", "queen"]], not '
        '["king", "queen"].'
    )


def _binding_limits(
    text: TrainingText[AnyCorpus], parameters: VocabularyParameters
) -> dict[str, str]:
    """The user's settings that may have dropped words, each with its remedy."""
    limits = {}
    if parameters.min_count not in ("auto", 1):
        limits[f"min_count={text.min_count}"] = "lower min_count"
    if parameters.max_features == len(text.vocabulary.words):
        limits[f"max_features={parameters.max_features}"] = "raise max_features"
    return limits
