"""An encoded corpus whose partitions stay on Dask's workers."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from skemb._text.corpus import Corpus
from skemb._text.partitions import Partitions, Result
from skemb._text.tokenizer import Tokenizer
from skemb._text.vocabulary import Vocabulary, ids_of, positions, require_tokens

Encoded = tuple[list[str], Corpus]  # a partition, in words that it has numbered itself


class SpreadCorpus(NamedTuple):
    partitions: Partitions[Corpus]
    n_documents: int
    n_words: int

    def blocks(self) -> Iterator[Corpus]:
        """Brings them to the client, one partition at a time."""
        return (block for corpus in self.partitions for block in corpus.blocks())

    def reduce(
        self, function: Callable[[Corpus], Result], merge: Callable[[list[Result]], Result]
    ) -> Result:
        return self.partitions.map(function).reduce(merge)


AnyCorpus = Corpus | SpreadCorpus


class SpreadWords(NamedTuple):
    """A Dask collection whose words are counted, but not yet chosen."""

    partitions: Partitions[Encoded]
    counted: Vocabulary
    n_documents: int

    @classmethod
    def read(cls, X: Any, tokenizer: Tokenizer, n_jobs: int | None) -> "SpreadWords":
        documents = Partitions.of(X)
        encoded = documents.map(lambda own: tokenizer.encode_all(own, n_jobs)).persist()
        totals, n_documents = encoded.map(_count).reduce(_add)
        require_tokens(n_documents, totals.total())
        return cls(encoded, Vocabulary.of(totals), n_documents)

    def best_pair(self, levels: np.ndarray) -> int:
        """As for a `Corpus`, with levels of 1 or more for the counted words."""
        pairs = zip(self.counted.words, levels.tolist(), strict=True)
        higher = {word: level for word, level in pairs if level > 1}

        def best_of(encoded: Encoded) -> int:
            own_words, corpus = encoded
            return corpus.best_pair(ids_of(own_words, higher, unknown=1).astype(levels.dtype))

        return self.partitions.map(best_of).reduce(max)

    def keeping(self, words: list[str]) -> SpreadCorpus:
        """The corpus in these words."""
        new_ids = positions(words)

        def renumber(encoded: Encoded) -> Corpus:
            own_words, (ids, offsets, n_words) = encoded
            corpus = Corpus(ids.copy(), offsets.copy(), n_words)
            return corpus.renumber_in_place(ids_of(own_words, new_ids), len(new_ids))

        return SpreadCorpus(self.partitions.map(renumber).persist(), self.n_documents, len(words))


def _count(encoded: Encoded) -> tuple[Counter[str], int]:
    words, corpus = encoded
    return Counter(dict(zip(words, corpus.word_counts().tolist(), strict=True))), corpus.n_documents


def _add(counted: list[tuple[Counter[str], int]]) -> tuple[Counter[str], int]:
    totals = Counter[str]()
    for counts, _ in counted:
        totals.update(counts)
    return totals, sum(n_documents for _, n_documents in counted)
