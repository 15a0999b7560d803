"""The training documents as passages: bags of words that are short enough to have a topic."""

from functools import partial
from itertools import pairwise

import numpy as np

from skemb._native.jit import kernel
from skemb._native.random import below, random_bits
from skemb._native.sizes import ceil_div
from skemb._text.corpus import Corpus, CorpusWriter
from skemb._text.spread_corpus import AnyCorpus, SpreadCorpus, joined

_ENOUGH_PASSAGES = 256  # a few long documents are cut finer, to give about so many
_SHORTEST_LIMIT, _LONGEST_LIMIT = 64, 2048  # in tokens


def shuffled_passages(corpus: AnyCorpus, n_known: int, random: np.random.Generator) -> AnyCorpus:
    """A copy with the first `n_known` words alone, in which no passage is empty or in order.

    A window over such a passage draws its contexts from all of it, at no further cost.
    """
    limit = int(np.clip(corpus.n_tokens // _ENOUGH_PASSAGES, _SHORTEST_LIMIT, _LONGEST_LIMIT))
    shuffled = partial(_shuffled, n_known=n_known, limit=limit)
    if isinstance(corpus, Corpus):
        return shuffled(corpus, random)
    seeds = random.integers(2**62, size=len(corpus.sizes)).tolist()
    return SpreadCorpus.of(corpus.runs.map(shuffled, seeds), n_known)


def _shuffled(corpus: Corpus, seed: int | np.random.Generator, n_known: int, limit: int) -> Corpus:
    random = np.random.default_rng(seed)
    new_ids = np.arange(corpus.n_words, dtype=np.int32)
    new_ids[n_known:] = -1
    writer = CorpusWriter(n_known)
    for block in corpus.blocks():
        passages = _cut(block.copy().renumber_in_place(new_ids, n_known), limit)
        _shuffle_each(passages.ids, passages.offsets, int(random.integers(2**62)))
        writer.append(passages)
    return writer.finish()


def sample_of(passages: AnyCorpus, n_passages: int, random: np.random.Generator) -> Corpus:
    """At most so many, in their order, and on this machine."""
    if passages.n_documents <= n_passages:
        return passages.reduce(lambda own: own, joined)
    chosen = random.choice(passages.n_documents, n_passages, replace=False)
    if isinstance(passages, Corpus):
        return _selected(passages, chosen)
    bounds = pairwise(np.cumsum([0, *passages.sizes[:, 0]]))
    by_run = [chosen[(start <= chosen) & (chosen < stop)] - start for start, stop in bounds]
    return passages.runs.map(_selected, [*map(passages.runs.workers.share, by_run)]).reduce(joined)


def _selected(passages: Corpus, chosen: np.ndarray) -> Corpus:
    is_chosen = np.zeros(passages.n_documents, bool)
    is_chosen[chosen] = True
    writer = CorpusWriter(passages.n_words)
    for block in passages.block_slices():
        writer.append(passages.block(block).selected(is_chosen[block]))
    return writer.finish()


def _cut(corpus: Corpus, limit: int) -> Corpus:
    """Each document into the fewest equal pieces of at most `limit` tokens."""
    n_pieces = ceil_div(corpus.lengths, limit)
    document = np.arange(corpus.n_documents).repeat(n_pieces)
    piece = np.arange(len(document)) - (n_pieces.cumsum() - n_pieces)[document]
    starts = corpus.offsets[document] + corpus.lengths[document] * piece // n_pieces[document]
    return Corpus(corpus.ids, np.append(starts, len(corpus.ids)), corpus.n_words)


@kernel
def _shuffle_each(ids: np.ndarray, offsets: np.ndarray, seed: int) -> None:
    """Fisher and Yates' shuffle of each ``ids[offsets[i] : offsets[i + 1]]``."""
    for passage in range(len(offsets) - 1):
        first = offsets[passage]
        for position in range(first + 1, offsets[passage + 1]):
            other = first + below(random_bits(seed, position), position - first + 1)
            ids[position], ids[other] = ids[other], ids[position]
