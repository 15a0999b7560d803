"""What the classifier sees of a document: its words, and its hashed n-grams."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from skemb._estimator.fit import State
from skemb._native.caching import derived
from skemb._native.columns import count_ids
from skemb._native.jit import inlined, kernel
from skemb._native.norms import normalize_in_place
from skemb._native.row_writer import map_rows
from skemb._native.rows import NO_COLUMNS, Rows
from skemb._native.sizes import require_size
from skemb._text.corpus import Corpus, IdLists
from skemb._text.documents import Documents
from skemb._text.item_ids import Word, as_given
from skemb._text.known_words import KnownWords
from skemb._text.term_weights import (
    count_all_terms,
    count_terms,
    inverse_document_frequencies,
    weigh_in_place,
)
from skemb._text.vocabulary import ids_of
from skemb.vectors._subwords import Hashing, word_hashes

# Relative to a word. N-grams are many and rare, and at full weight they would drown the words.
_RUN_WEIGHT, _CHARACTERS_WEIGHT = 0.7, 0.4
_NO_HASHES = np.empty(0, np.uint32)


class Occurrences(NamedTuple):
    """Each time that a document holds a feature, with the word or run of words that gave it."""

    features: np.ndarray
    terms: list[Word]


class Fitted(NamedTuple):
    features: Features
    documents: Rows
    idf: np.ndarray  # whether or not the features use it


class _WordSlots(NamedTuple):
    """What each distinct word of some documents brings."""

    own: np.ndarray  # its slot
    ngrams: IdLists  # the buckets of its character n-grams
    hashes: np.ndarray  # for the runs that it is part of


@dataclass(frozen=True, eq=False)
class Features:
    """Everything that a document may hold has a *slot*: a word, a bucket, or last an unknown word.

    The features are the words, and then the buckets that training has met.
    """

    known: KnownWords
    word_ngrams: int
    char_ngram_range: tuple[int, int] | None
    n_buckets: int
    buckets: np.ndarray = field(default_factory=lambda: NO_COLUMNS)
    idf: np.ndarray | None = None  # without it, a document is the plain mean of its features

    @property
    def n_features(self) -> int:
        return len(self.known.words) + len(self.buckets)

    @property
    def norm(self) -> str:
        """In which a document's row has the length 1."""
        return "l1" if self.idf is None else "l2"

    def fitted(
        self, words: list[str], corpus: Corpus, uses_idf: bool, n_jobs: int | None
    ) -> Fitted:
        """With the buckets and the idf of the training documents, and those documents' weights."""
        n_words, word_slots = len(self.known.words), self._word_slots(words)
        counts = self._counts(word_slots, corpus, None, n_jobs)
        frequencies = count_ids(counts.columns, self._n_slots)
        buckets = np.flatnonzero(frequencies[n_words:-1] > 0).astype(np.int32)
        frequencies = np.concatenate([frequencies[:n_words], frequencies[n_words + buckets]])
        kinds = np.ones(len(frequencies), np.float32)
        is_characters = np.isin(buckets, word_slots.ngrams.ids, kind="table")
        kinds[n_words:] = np.where(is_characters, _CHARACTERS_WEIGHT, _RUN_WEIGHT)
        idf = kinds * inverse_document_frequencies(frequencies, counts.n_rows, "smooth")
        features = replace(self, buckets=buckets, idf=idf if uses_idf else None)
        counts = counts.renumber_in_place(features._slot_columns, features.n_features)
        return Fitted(features, features._weigh_in_place(counts), idf)

    def rows(self, X: Documents, n_jobs: int | None) -> Rows:
        if len(self.buckets):
            words, corpus = self.known.tokenizer.encode_all(X, n_jobs)
            counts = self._counts(self._word_slots(words), corpus, self._slot_columns, n_jobs)
        else:
            counts = count_all_terms(self.known.lexicon.encode(X, n_jobs), n_jobs)
        return self._weigh_in_place(counts)

    def traced_rows(self, X: Documents, n_jobs: int | None) -> Iterator[tuple[Rows, Occurrences]]:
        """Each document's row, and where its features came from."""
        words, corpus = self.known.tokenizer.encode_all(X, n_jobs)
        word_slots = self._word_slots(words)
        n_slots = (1 + word_slots.ngrams.lengths).tolist()
        for position in range(corpus.n_documents):
            document = corpus.block(slice(position, position + 1))
            ids = document.ids.tolist()
            terms: list[str] = []  # in the order of `_list_slots`
            for first, word in enumerate(ids):
                terms += [words[word]] * n_slots[word]
                for stop in range(first + 2, min(first + self.word_ngrams, len(ids)) + 1):
                    terms.append(" ".join(words[i] for i in ids[first:stop]))
            features = self._slot_columns[self._slots(word_slots, document).ids]
            [known] = np.nonzero(features >= 0)
            counts = self._counts(word_slots, document, self._slot_columns, n_jobs=1)
            occurrences = Occurrences(features[known], [as_given(terms[i]) for i in known])
            yield self._weigh_in_place(counts), occurrences

    @property
    def _n_slots(self) -> int:
        is_hashed = self.word_ngrams > 1 or self.char_ngram_range is not None
        return len(self.known.words) + (self.n_buckets if is_hashed else 0) + 1

    @derived
    def _slot_columns(self) -> np.ndarray:
        columns = np.full(self._n_slots, -1, np.int32)
        n_words = len(self.known.words)
        columns[:n_words] = np.arange(n_words)
        columns[n_words + self.buckets] = np.arange(n_words, self.n_features)
        return columns

    def _word_slots(self, words: list[str]) -> _WordSlots:
        own = ids_of(words, self.known.ids, unknown=self._n_slots - 1)
        if self.char_ngram_range is None:
            ngrams = IdLists(NO_COLUMNS, np.zeros(len(words) + 1, np.int64), self.n_buckets)
        else:
            ngrams = Hashing.of(self.char_ngram_range, self.n_buckets).buckets_of(words)
        return _WordSlots(own, ngrams, word_hashes(words) if self.word_ngrams > 1 else _NO_HASHES)

    def _slots(self, word_slots: _WordSlots, documents: Corpus) -> Corpus:
        own, (buckets, starts, n_buckets), hashes = word_slots
        require_size("the words' slots", len(own), documents.n_words)
        tables = own, buckets, starts, hashes
        sizes = self.word_ngrams, len(self.known.words), n_buckets
        slots, offsets = _list_slots(documents.ids, documents.offsets, *tables, *sizes)
        return Corpus(slots, offsets, self._n_slots)

    def _counts(
        self, word_slots: _WordSlots, corpus: Corpus, columns: np.ndarray | None, n_jobs: int | None
    ) -> Rows:
        """Of the features, given the slots' `columns`, or else of the slots themselves."""
        n_columns = self._n_slots if columns is None else self.n_features

        def count(block: Corpus) -> Rows:
            slots = self._slots(word_slots, block)
            return count_terms(
                slots if columns is None else slots.renumber_in_place(columns, n_columns)
            )

        blocks = corpus.blocks(1 << 15, 1 << 10)
        slots_per_token = self.word_ngrams + 4 * (self.char_ngram_range is not None)
        return map_rows(count, blocks, n_columns, n_jobs, slots_per_token * len(corpus.ids))

    def _weigh_in_place(self, counts: Rows) -> Rows:
        if self.idf is None:
            return weigh_in_place(counts, "raw", per_token=True)
        return normalize_in_place(weigh_in_place(counts, "log", self.idf), "l2")

    def state(self) -> State:
        return {
            "known": self.known.state(),
            "word_ngrams": self.word_ngrams,
            "char_ngram_range": self.char_ngram_range,
            "n_buckets": self.n_buckets,
            "buckets": self.buckets,
            "idf": self.idf,
        }

    @classmethod
    def restore(cls, state: State) -> Features:
        return cls(**{**state, "known": KnownWords.restore(state["known"])})


@inlined
def _extended_hash(state: np.uint64, word_hash: np.uint32) -> np.uint64:
    """The hash of a run of words with one more. Stored classifiers depend on every bit of it.

    It mixes as SplitMix64 does, but apart from the training generator, which is free to change.
    """
    bits = state + np.uint64(word_hash + 1) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, np.uint64(0xBF58476D1CE4E5B9)), (27, np.uint64(0x94D049BB133111EB))):
        bits = (bits ^ (bits >> np.uint64(shift))) * factor
    return bits ^ (bits >> np.uint64(31))


@inlined
def _bucket(state: np.uint64, n_buckets: int) -> np.int64:
    high_half = state >> np.uint64(32)
    return np.int64((high_half * np.uint64(n_buckets)) >> np.uint64(32))


@kernel
def _list_slots(
    ids: np.ndarray,
    offsets: np.ndarray,
    own: np.ndarray,
    buckets: np.ndarray,
    starts: np.ndarray,
    hashes: np.ndarray,
    longest: int,
    first_bucket: int,
    n_buckets: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The arrays of a `Corpus` of slots, from those of a `Corpus` of words and their `_WordSlots`.

    A token gives its word, its character n-grams, and the runs of 2 to `longest` words from it on.
    """
    size = len(ids) * longest
    for word in ids:
        size += starts[word + 1] - starts[word]
    slots, slot_offsets = np.empty(size, np.int32), np.empty(len(offsets), np.int64)
    slot_offsets[0] = size = 0
    for document in range(len(offsets) - 1):
        stop = offsets[document + 1]
        for position in range(offsets[document], stop):
            word = np.uint32(ids[position])
            slots[np.uint64(size)] = own[word]
            size += 1
            for entry in range(np.uint64(starts[word]), np.uint64(starts[word + 1])):
                slots[np.uint64(size)] = first_bucket + buckets[entry]
                size += 1
            state = np.uint64(hashes[word] if longest > 1 else 0)
            for following in range(position + 1, min(position + longest, stop)):
                state = _extended_hash(state, hashes[ids[following]])
                slots[np.uint64(size)] = first_bucket + _bucket(state, n_buckets)
                size += 1
        slot_offsets[document + 1] = size
    return slots[:size], slot_offsets
