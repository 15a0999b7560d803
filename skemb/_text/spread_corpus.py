"""An encoded corpus whose partitions stay on Dask's workers."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from skemb._text.corpus import Corpus
from skemb._text.partitions import Partitions, Result
from skemb._text.tokenizer import Tokenizer
from skemb._text.vocabulary import Vocabulary, require_tokens


class SpreadCorpus(NamedTuple):
    """Offers what the models that can use it need of a `Corpus`."""

    partitions: Partitions[Corpus]
    n_documents: int

    def parts(self) -> Iterator[Corpus]:
        return (part for corpus in self.partitions for part in corpus.parts())

    def reduce(
        self, function: Callable[[Corpus], Result], merge: Callable[[list[Result]], Result]
    ) -> Result:
        return self.partitions.map(function).reduce(merge)


class _Unnumbered(NamedTuple):
    """Until the vocabulary is chosen, each partition numbers its own words."""

    partitions: Partitions[tuple[list[str], Corpus]]
    words: list[str]
    n_documents: int

    def renumbered(self, new_ids: np.ndarray) -> SpreadCorpus:
        kept = np.flatnonzero(new_ids >= 0).tolist()
        vocabulary = dict(
            zip(map(self.words.__getitem__, kept), new_ids[kept].tolist(), strict=True)
        )

        def renumber(part: tuple[list[str], Corpus]) -> Corpus:
            words, (ids, offsets) = part
            return Corpus(ids.copy(), offsets.copy()).renumbered(
                Tokenizer().look_up(words, vocabulary)
            )

        return SpreadCorpus(self.partitions.map(renumber).persist(), self.n_documents)


def count_spread_words(X: Any, tokenizer: Tokenizer, n_jobs: int | None) -> tuple[Vocabulary, Any]:
    """`count_words` for a Dask collection. Renumbering the corpus makes it a `SpreadCorpus`."""
    encoded = (
        Partitions.of(X).map(lambda documents: tokenizer.encode_all(documents, n_jobs)).persist()
    )
    totals, n_documents = encoded.map(_count).reduce(_add)
    require_tokens(n_documents, totals.total())
    vocabulary = Vocabulary(list(totals), np.fromiter(totals.values(), np.int64), totals.total())
    return vocabulary, _Unnumbered(encoded, vocabulary.words, n_documents)


def _count(part: tuple[list[str], Corpus]) -> tuple[Counter[str], int]:
    words, corpus = part
    counts = corpus.word_counts(len(words)).tolist()
    return Counter(dict(zip(words, counts, strict=True))), corpus.n_documents


def _add(parts: list[tuple[Counter[str], int]]) -> tuple[Counter[str], int]:
    totals = Counter[str]()
    for counts, _ in parts:
        totals.update(counts)
    return totals, sum(n_documents for _, n_documents in parts)
