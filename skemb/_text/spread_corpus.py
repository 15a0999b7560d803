"""An encoded corpus that stays on Dask's workers."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from skemb._text.corpus import Corpus, CorpusWriter
from skemb._text.spread_text import SpreadText, overlaps
from skemb._text.tokenizer import Tokenizer
from skemb._text.vocabulary import Vocabulary, ids_of, positions, require_tokens, resolve_min_count
from skemb._text.workers import Remote, Spread

Encoded = tuple[list[str], Corpus]  # a run, in words that it has numbered itself

_STRIPES = 16  # of each share, so that a corpus that is sorted by topic is mixed


class SpreadCorpus(NamedTuple):
    """It has those methods of a `Corpus` that a fit needs."""

    runs: Spread[Corpus]
    sizes: np.ndarray  # (n_runs, 2): their documents and tokens
    n_words: int

    @classmethod
    def of(cls, runs: Spread[Corpus], n_words: int) -> SpreadCorpus:
        sizes = runs.map(lambda own: (own.n_documents, len(own.ids))).gather()
        return cls(runs, np.array(sizes), n_words)

    @property
    def n_documents(self) -> int:
        return int(self.sizes[:, 0].sum())

    @property
    def n_tokens(self) -> int:
        return int(self.sizes[:, 1].sum())

    def blocks(self) -> Iterator[Corpus]:
        """Brings them here one at a time, for a search that the first nearly always ends."""
        workers = self.runs.workers
        for run in self.runs.values:
            for block in workers.run(None, Corpus.block_slices, run).result():
                yield workers.run(None, Corpus.block, run, block).result()

    def reduce[Result](
        self, function: Callable[[Corpus], Result], merge: Callable[[list[Result]], Result]
    ) -> Result:
        return self.runs.map(function).reduce(merge)

    def renumber_in_place(self, new_ids: np.ndarray, n_words: int) -> SpreadCorpus:
        """Unlike a `Corpus`, it is not spoilt."""
        runs = self.runs.map(lambda own: own.copy().renumber_in_place(new_ids, n_words))
        return SpreadCorpus.of(runs, n_words)

    def dealt(self, n_shares: int) -> Spread[Corpus]:
        """Equal shares of the tokens for the first workers, in stripes from all over the corpus.

        A stripe may end inside a document. The shares do not depend on the runs.
        """
        workers, firsts = self.runs.workers, np.cumsum([0, *self.sizes[:, 1]])
        n_stripes = n_shares * _STRIPES if n_shares > 1 else 1
        bounds = [self.n_tokens * i // n_stripes for i in range(n_stripes + 1)]
        pieces: list[list[Remote]] = [[] for _ in range(n_shares)]
        for stripe, (start, stop) in enumerate(pairwise(bounds)):
            for i, part in overlaps(firsts, start, stop):
                run, owner = self.runs.values[i], self.runs.owners[i]
                piece = run if part is None else workers.run(owner, _tokens_between, run, *part)
                pieces[stripe % n_shares].append(piece)
        return Spread(workers, pieces, [*range(n_shares)]).map(joined)


AnyCorpus = Corpus | SpreadCorpus


def joined(corpora: list[Corpus]) -> Corpus:
    writer = CorpusWriter(0)
    for corpus in corpora:
        writer.append(corpus)
    return writer.finish()


def _tokens_between(corpus: Corpus, start: int, stop: int) -> Corpus:
    offsets = corpus.offsets
    inside = offsets[offsets.searchsorted(start, "right") : offsets.searchsorted(stop)]
    new_offsets = np.concatenate([[start], inside, [stop]]) - start
    return Corpus(corpus.ids[start:stop], new_offsets, corpus.n_words)


class SpreadWords(NamedTuple):
    """A Dask collection whose words are counted, but not yet chosen."""

    runs: Spread[Encoded]
    counted: Vocabulary
    n_documents: int

    @classmethod
    def read(
        cls, text: SpreadText, tokenizer: Tokenizer, n_jobs: int | None, min_count: int | str
    ) -> SpreadWords:
        """Words below `min_count` may be left out of the counts, and so never reach the client."""
        n_jobs, n_documents = text.workers.n_jobs(n_jobs), text.n_documents
        runs = text.map(lambda documents: tokenizer.encode_all(documents, n_jobs))
        totals = runs.map(_count).merged(_add)
        counted = text.workers.run(None, _common_words, totals, min_count, n_documents).result()
        require_tokens(n_documents, counted.n_tokens)
        return cls(runs, counted, n_documents)

    def best_pair(self, levels: np.ndarray) -> int:
        """As for a `Corpus`, with levels of 1 or more for the counted words."""
        pairs = zip(self.counted.words, levels.tolist(), strict=True)
        higher = {word: level for word, level in pairs if level > 1}

        def best_of(encoded: Encoded) -> int:
            own_words, corpus = encoded
            return corpus.best_pair(ids_of(own_words, higher, unknown=1).astype(levels.dtype))

        return self.runs.map(best_of).reduce(max)

    def keeping(self, words: list[str]) -> SpreadCorpus:
        """The corpus in these words."""

        def renumber(encoded: Encoded) -> Corpus:
            own_words, corpus = encoded
            return corpus.copy().renumber_in_place(ids_of(own_words, positions(words)), len(words))

        return SpreadCorpus.of(self.runs.map(renumber), len(words))


def _count(encoded: Encoded) -> Counter[str]:
    words, corpus = encoded
    return Counter(dict(zip(words, corpus.word_counts().tolist(), strict=True)))


def _add(counters: list[Counter[str]]) -> Counter[str]:
    totals = Counter[str]()
    for counts in counters:
        totals.update(counts)
    return totals


def _common_words(totals: Counter[str], min_count: int | str, n_documents: int) -> Vocabulary:
    """All of them, if so few are common that `settle_min_count` may go lower."""
    counted = Vocabulary.of(totals)
    [common] = (counted.counts >= resolve_min_count(min_count, counted)).nonzero()
    return counted.subset(common) if counted.counts[common].sum() > n_documents else counted
