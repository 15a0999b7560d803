"""A model that batches change in place, with its words in the order of their coming."""

from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from skemb._estimator.fit import Fit
from skemb._native.jit import read_only
from skemb._native.rows import Rows
from skemb._native.sizes import require_below, require_size
from skemb._text.corpus import IdLists
from skemb._text.item_ids import keys_as_given, keys_as_text
from skemb._text.vocabulary import Vocabulary, commonest_words, positions
from skemb.trained._batches.tables import Averaged, Numbers, Table, Write
from skemb.trained._word2vec.fitting import Stream, Word2VecFit, Word2VecRecord
from skemb.trained._word2vec.sampling import keep_probabilities
from skemb.trained._word2vec.tree import Tree
from skemb.vectors._dense_rows import multiply_all
from skemb.vectors._lookup import WordLookup
from skemb.vectors._pooling import Pooler, Pooling
from skemb.vectors._pooling_fit import mean_document
from skemb.vectors._subwords import Subwords
from skemb.vectors._word_model import learned_vectors


class Facts(NamedTuple):
    """What a model has besides its tables."""

    min_count: int
    subsample: float | None
    window: int
    predicts_pairs: bool
    is_centred: bool
    n_tokens: int  # of the words of the vocabulary
    n_seen: int  # with those of the pending words


class GrowingModel:
    """Every change goes through `write`, and so can be made again on another one.

    A word has a row in `counts`, `totals`, `last_seen`, `words`, `contexts` and `leaves`. With a
    tree, `contexts` goes by its `nodes` instead. With subwords, `words` holds the words' own rows,
    and each stored bucket has a row in `buckets` and `ngrams`.
    """

    def __init__(self, fit: Word2VecFit) -> None:
        table, record = fit.model.lookup.table, fit.record
        n_words, counts = len(table.words), np.asarray(table.counts, np.int64)
        stream = record.stream or {}
        order = stream.get("arrival", np.arange(n_words))
        last_seen = stream.get("last_seen", np.full(n_words, counts.sum()))
        evidence = _evidence(record, counts)
        for array in (order, last_seen, evidence, record.word_totals):
            require_size("an array of the words", len(array), n_words)
        require_size("the context vectors", record.context_vectors.shape, table.matrix.shape)
        require_below("The words' rows", order, n_words)

        self.journal: list[Write] = []
        self.tokenizer, self.loss = fit.model.lookup.tokenizer, record.loss
        self.hashing = None if table.subwords is None else table.subwords.hashing
        self.rows = Numbers(positions([table.words[row] for row in order.tolist()]))
        self.pending = Numbers(keys_as_text(record.pending_counts or {}))
        self.counts, self.totals = Table(counts[order]), Table(record.word_totals[order])
        self.last_seen = Table(np.array(last_seen))  # the vocabulary's tokens at that time
        self.losses = Table(np.array(record.loss_curve))

        words, evidence = table.matrix[order], evidence[order]
        if table.subwords is not None:
            self._take_words_apart(words, evidence, table.subwords, stream)
        self.words = Averaged.of("words", words, stream.get("words"), evidence)
        if record.tree is None:
            contexts, evidence = record.context_vectors[order], evidence.copy()
        else:
            leaves, nodes = Tree.checked(*record.tree, n_words)
            self.leaves, self.nodes = Table(leaves[order]), Table(nodes)
            contexts = np.array(record.context_vectors)
            evidence = spread(evidence, self.tree.branches())
        self.contexts = Averaged.of("contexts", contexts, stream.get("contexts"), evidence)

    def _take_words_apart(
        self, words: np.ndarray, evidence: np.ndarray, subwords: Subwords, stream: Stream
    ) -> None:
        """Turns the vectors in `words` into the words' own rows."""
        hashing, buckets = subwords.hashing, subwords.buckets
        order = stream.get("bucket_arrival", np.arange(len(buckets)))
        require_size("the buckets' order", len(order), len(buckets))
        require_below("The buckets", buckets, hashing.n_buckets)
        self.buckets, ngrams = Table(buckets[order]), subwords.matrix[order]
        self.bucket_rows = Table(np.zeros(hashing.n_buckets, np.int32))  # plus one
        self.bucket_rows.write(self.buckets.values, np.arange(1, len(buckets) + 1))
        sums = summing(self.ngram_rows([*self.rows]))
        self.ngrams = Averaged.of("ngrams", ngrams, stream.get("ngrams"), spread(evidence, sums))
        words *= (sums.lengths + 1)[:, None]
        words -= multiply_all(sums, ngrams, n_jobs=1)

    @property
    def tree(self) -> Tree:
        return Tree(self.leaves.values, self.nodes.values)

    def ngram_rows(self, words: list[str]) -> IdLists:
        """Of the buckets that are stored."""
        assert self.hashing is not None
        buckets, offsets, _ = self.hashing.buckets_of(words)
        rows = self.bucket_rows.values[buckets] - 1
        return IdLists(rows, offsets, len(self.buckets.values)).without_negatives()

    def write(self, *writes: Write) -> None:
        for table, keys, values in writes:
            attrgetter(table)(self).write(keys, values)
        self.journal += writes

    def append(self, table: str, values: np.ndarray) -> None:
        self.write(Write(table, len(getattr(self, table).values) + np.arange(len(values)), values))

    def as_fit(self, facts: Facts, unchanged: Pooler | None) -> Word2VecFit:
        """`unchanged` is the last fit's model, if no batch since has touched the vocabulary."""
        vocabulary = Vocabulary([*self.rows], self.counts.values, facts.n_tokens)
        order = commonest_words(vocabulary, 0, None)
        has_tree = self.loss == "hierarchical"
        contexts = self.contexts.mean.values
        record = Word2VecRecord(
            facts.min_count,
            facts.subsample,
            read_only(contexts.copy() if has_tree else contexts[order]),
            self.losses.values.tolist(),
            self.totals.values[order],
            keys_as_given({word: count for word, count in self.pending.items() if count}),
            self.loss,
            (self.leaves.values[order], self.nodes.values.copy()) if has_tree else None,
            facts.window,
            facts.predicts_pairs,
            self.words.evidence.values[order],
            self._stream(order),
        )
        if unchanged is not None:
            return Fit(unchanged, record)
        vocabulary = vocabulary.subset(order)
        matrix, subwords = self._put_words_together(vocabulary.words, self.words.mean.values[order])
        lookup = WordLookup(self.tokenizer, learned_vectors(vocabulary, matrix, subwords))
        pooler = Pooler.unfitted(lookup, Pooling())
        if facts.is_centred:
            pooler = replace(pooler, mean=mean_document(record.word_totals, matrix))
        return Fit(pooler, record)

    def _stream(self, order: np.ndarray) -> Stream:
        stream = {"arrival": order.argsort(), "last_seen": self.last_seen.values.copy()}
        averaged = [self.words, self.contexts]
        if self.hashing is not None:
            stream["bucket_arrival"] = self.buckets.values.argsort().argsort()
            averaged.append(self.ngrams)
        return stream | {vectors.name: vectors.latest.values.copy() for vectors in averaged}

    def _put_words_together(
        self, words: list[str], own_rows: np.ndarray
    ) -> tuple[np.ndarray, Subwords | None]:
        if self.hashing is None:
            return own_rows, None
        sums, ngrams = summing(self.ngram_rows(words)), self.ngrams.mean.values
        own_rows += multiply_all(sums, ngrams, n_jobs=1)
        own_rows /= (sums.lengths + 1)[:, None]
        order = self.buckets.values.argsort()
        return own_rows, Subwords.of(self.hashing, self.buckets.values[order], ngrams[order])


def summing(lists: IdLists) -> Rows:
    return Rows(np.ones(len(lists.ids), np.float32), *lists)


def spread(evidence: np.ndarray, parts: Rows) -> np.ndarray:
    """From the words to the rows that they share: each has that of all its words."""
    weights = evidence.repeat(parts.lengths) * (parts.values != 0)
    return np.bincount(parts.columns, weights, parts.n_columns)


def _evidence(record: Word2VecRecord, counts: np.ndarray) -> np.ndarray:
    """A model of skemb 0.1 has not stored it, but its epochs tell."""
    if record.evidence is not None:
        return record.evidence
    n_passes = record.n_epochs if record.pending_counts is None else 1
    return counts * keep_probabilities(counts, record.subsample) * n_passes
