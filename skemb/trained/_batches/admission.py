"""Count a batch's words, and give rows to those that have become common enough."""

import math

import numpy as np

from skemb._text.vocabulary import Vocabulary, commonest_words, ids_of, resolve_min_count
from skemb.trained._batches.growing import Facts, GrowingModel
from skemb.trained._batches.tables import Write
from skemb.trained._start import fill_random
from skemb.trained._word2vec.plan import TrainingParameters
from skemb.trained._word2vec.subword_steps import START_SCALE
from skemb.vectors._subwords import bucket_budget

_GROWTH = 1.05  # of the text, after which `min_count="auto"` looks at all the words again


def count_batch(
    model: GrowingModel,
    facts: Facts,
    counted: Vocabulary,
    parameters: TrainingParameters,
    random: np.random.Generator,
) -> Facts:
    rows = ids_of(counted.words, model.rows)
    is_known = rows >= 0
    if is_known.any():
        totals = model.counts.values[rows[is_known]] + counted.counts[is_known]
        model.write(Write("counts", rows[is_known], totals))
    unknown = counted.subset(np.flatnonzero(~is_known))
    totals = [model.pending.get(word, 0) for word in unknown.words] + unknown.counts
    model.write(Write("pending", unknown.words, totals.astype(np.int64).tolist()))

    n_seen = facts.n_seen + counted.n_tokens
    min_count = _min_count(model, facts, n_seen, parameters.min_count)
    candidates = unknown.words if min_count >= facts.min_count else model.pending
    new = _common_enough(model, [*candidates], min_count, parameters.max_features)
    n_tokens = facts.n_tokens + int(counted.counts[is_known].sum() + new.counts.sum())
    if new.words:
        _admit(model, new, n_tokens, random)
    return facts._replace(min_count=min_count, n_tokens=n_tokens, n_seen=n_seen)


def _min_count(model: GrowingModel, facts: Facts, n_seen: int, given: int | str) -> int:
    if given != "auto":
        return int(given)
    if int(math.log(n_seen, _GROWTH)) == int(math.log(facts.n_seen, _GROWTH)):
        return facts.min_count
    counts = np.append(model.counts.values, np.fromiter(model.pending.values(), np.int64))
    return resolve_min_count(given, Vocabulary([*model.rows, *model.pending], counts, n_seen))


def _common_enough(
    model: GrowingModel, words: list[str], min_count: int, max_features: int | None
) -> Vocabulary:
    counts = np.fromiter(map(model.pending.__getitem__, words), np.int64)
    waiting = Vocabulary(words, counts, int(counts.sum()))
    room = None if max_features is None else max(0, max_features - len(model.rows))
    if not (counts >= min_count).any():
        return waiting.subset(counts[:0])
    return waiting.subset(commonest_words(waiting, min_count, room))


def _admit(
    model: GrowingModel, new: Vocabulary, n_tokens: int, random: np.random.Generator
) -> None:
    first, n_new = len(model.rows), len(new.words)
    model.write(Write("rows", new.words, range(first, first + n_new)))
    model.write(Write("pending", new.words, [0] * n_new))
    model.append("counts", new.counts)
    model.append("totals", np.zeros(n_new))
    model.append("last_seen", np.full(n_new, n_tokens))
    vectors = np.zeros((n_new, model.words.mean.values.shape[1]), np.float32)
    model.write(*model.contexts.additions(vectors.copy()))
    fill_random(vectors, random)
    if model.hashing is not None:
        vectors *= START_SCALE
        _admit_buckets(model, model.hashing.buckets_of(new.words).ids, bucket_budget(n_tokens))
    model.write(*model.words.additions(vectors))
    if model.loss == "hierarchical":
        _graft(model, first, int(random.integers(2**62)))


def _admit_buckets(model: GrowingModel, buckets: np.ndarray, budget: int) -> None:
    """Those that come first, while there is room."""
    n_stored, width = model.ngrams.mean.values.shape
    buckets = buckets[model.bucket_rows.values[buckets] == 0]
    firsts = np.sort(np.unique(buckets, return_index=True)[1])
    new = buckets[firsts[: max(0, budget - n_stored)]]
    model.write(Write("bucket_rows", new, n_stored + 1 + np.arange(len(new))))
    model.append("buckets", new)
    model.write(*model.ngrams.additions(np.zeros((len(new), width), np.float32)))


def _graft(model: GrowingModel, first: int, seed: int) -> None:
    n_words = len(model.rows)
    model.leaves.grow(n_words)
    model.nodes.grow(n_words - 1)
    hosts = model.tree.graft_in_place(first, model.counts.values, seed)
    leaves, nodes = np.union1d(hosts, range(first, n_words)), np.arange(first - 1, n_words - 1)
    model.write(
        Write("leaves", leaves, model.leaves.values[leaves]),  # for the journal
        Write("nodes", nodes, model.nodes.values[nodes]),
        Write("contexts.evidence", nodes, model.words.evidence.values[hosts]),
    )
