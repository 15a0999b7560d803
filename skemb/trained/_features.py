"""What the classifier sees of a document: its words, and its hashed n-grams."""

from dataclasses import dataclass, field, replace

import numpy as np

from skemb._estimator.fit import State
from skemb._native.caching import derived
from skemb._native.jit import inlined, kernel
from skemb._native.norms import normalize_in_place
from skemb._native.row_writer import map_rows
from skemb._native.rows import NO_COLUMNS, Rows
from skemb._native.sizes import require_size
from skemb._text.corpus import Corpus, IdLists
from skemb._text.documents import Documents
from skemb._text.known_words import KnownWords
from skemb._text.term_weights import (
    Frequencies,
    count_all_terms,
    count_terms,
    inverse_document_frequencies,
    weigh_in_place,
)
from skemb._text.vocabulary import ids_of
from skemb.vectors._subwords import Hashing, with_own_rows, word_hashes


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

    def fitted(
        self, words: list[str], corpus: Corpus, uses_idf: bool, n_jobs: int | None
    ) -> tuple["Features", Rows]:
        """With the buckets and the idf of the training documents, and those documents' weights."""
        n_columns = self._n_slots - 1
        slot_columns = np.append(np.arange(n_columns, dtype=np.int32), np.int32(-1))
        counts = self._counts(words, corpus, slot_columns, n_columns, n_jobs)
        seen, idf = _seen_columns_and_idf(counts)
        n_words = len(self.known.words)
        buckets = (seen[n_words:] - n_words).astype(np.int32)
        features = replace(self, buckets=buckets, idf=idf if uses_idf else None)
        counts = counts.renumber_in_place(features._slot_columns[:-1], features.n_features)
        return features, features._weigh_in_place(counts)

    def rows(self, X: Documents, n_jobs: int | None) -> Rows:
        if len(self.buckets):
            words, corpus = self.known.tokenizer.encode_all(X, n_jobs)
            counts = self._counts(words, corpus, self._slot_columns, self.n_features, n_jobs)
        else:
            counts = count_all_terms(self.known.lexicon.encode(X, n_jobs), n_jobs)
        return self._weigh_in_place(counts)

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

    def _counts(
        self,
        words: list[str],
        corpus: Corpus,
        slot_columns: np.ndarray,
        n_columns: int,
        n_jobs: int | None,
    ) -> Rows:
        n_words = len(self.known.words)
        n_slots = self._n_slots
        own = ids_of(words, self.known.ids, unknown=n_slots - 1)
        word_slots = IdLists(own, np.arange(len(words) + 1), n_slots)
        if self.char_ngram_range is not None:
            ngrams = Hashing.of(self.char_ngram_range, self.n_buckets).buckets_of(words)
            word_slots = with_own_rows(ngrams, own, n_words)._replace(n_ids=n_slots)
        hashes = word_hashes(words if self.word_ngrams > 1 else [])

        def count(block: Corpus) -> Rows:
            slots = block.expanded(word_slots)
            if self.word_ngrams > 1:
                require_size("the words' hashes", len(hashes), block.n_words)
                ngrams = hashes, self.word_ngrams, n_words, self.n_buckets
                ids, offsets = _with_word_ngrams(slots, block, *ngrams)
                slots = Corpus(ids, offsets, n_slots)
            return count_terms(slots.renumber_in_place(slot_columns, n_columns))

        blocks = corpus.blocks(1 << 16, 1 << 10)
        return map_rows(count, blocks, n_columns, n_jobs, self.word_ngrams * len(corpus.ids))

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
    def restore(cls, state: State) -> "Features":
        return cls(**{**state, "known": KnownWords.restore(state["known"])})


def _seen_columns_and_idf(counts: Rows) -> tuple[np.ndarray, np.ndarray]:
    frequencies = Frequencies.zeros(counts.n_columns)
    frequencies.add(counts)
    [seen] = frequencies.documents.nonzero()
    return seen, inverse_document_frequencies(frequencies.documents[seen], counts.n_rows, "smooth")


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
def _with_word_ngrams(
    slots: Corpus, words: Corpus, hashes: np.ndarray, longest: int, first_slot: int, n_buckets: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each document's slots, followed by those of its runs of 2 to `longest` words."""
    out = np.empty(len(slots.ids) + len(words.ids) * (longest - 1), np.int32)
    offsets = np.empty(len(slots.offsets), np.int64)
    offsets[0] = size = 0
    for document in range(len(offsets) - 1):
        for position in range(slots.offsets[document], slots.offsets[document + 1]):
            out[size] = slots.ids[position]
            size += 1
        stop = words.offsets[document + 1]
        for first in range(words.offsets[document], stop):
            state = np.uint64(hashes[words.ids[first]])
            for following in range(first + 1, min(first + longest, stop)):
                state = _extended_hash(state, hashes[words.ids[following]])
                out[size] = first_slot + _bucket(state, n_buckets)
                size += 1
        offsets[document + 1] = size
    return out[:size], offsets
