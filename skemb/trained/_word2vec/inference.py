"""Vectors for new documents: training with everything but the document's vector frozen.

Stored models give their rows through this module, the random generator and the sampling kernels.
Every number that is drawn here must therefore stay as it is.
"""

from typing import Any, NamedTuple

import numpy as np

from skemb._native.jit import by_type, inlined, kernel, kernel_family, read_only
from skemb._native.padding import padded_zeros, unpad
from skemb._native.random import random_bits
from skemb._native.rows import row_blocks
from skemb._native.sizes import ceil_div, require_size
from skemb._native.threads import run_jobs
from skemb._text.corpus import Corpus
from skemb.trained._word2vec.exact_steps import AllWords, Paths
from skemb.trained._word2vec.losses import NegativeSampling, variant
from skemb.trained._word2vec.negative_step import Negatives
from skemb.trained._word2vec.sampling import (
    draw_noise,
    draw_windows,
    fill_rates,
    kept_tokens,
    lay_out_negatives,
)
from skemb.trained._word2vec.step import MAX_INPUTS, Draws, Workspace, new_workspace
from skemb.trained._word2vec.window_means import cbow_positions
from skemb.trained._word2vec.windows import dbow_positions

# A document's epochs lie end to end, and are cut into streams of this many tokens.
_STREAM_TOKENS = 1 << 12
_JOB_TOKENS = 1 << 18
_ROUND_STREAMS = 16


class FrozenModel(NamedTuple):
    has_windows: bool  # without them, `inputs` is not read
    inputs: np.ndarray  # padded, as `contexts` is
    contexts: np.ndarray
    chances: np.ndarray  # of keeping a token of each word
    window: int
    targets: Any  # from `Loss.for_any_word`
    n_tiles: int
    n_epochs: int
    learning_rate: float
    seed: int


def infer(model: FrozenModel, corpus: Corpus, n_components: int, n_jobs: int | None) -> np.ndarray:
    vectors = padded_zeros(corpus.n_documents, n_components)
    shape = corpus.n_words, vectors.shape[1]
    require_size("the context vectors", model.contexts.shape, shape)
    require_size("the words' chances", len(model.chances), corpus.n_words)
    if model.has_windows:
        require_size("the word vectors", model.inputs.shape, shape)
    seeds = _document_seeds(corpus.ids, corpus.offsets, model.seed)
    corpus, lengths = Corpus(read_only(corpus.ids), *corpus[1:]), corpus.lengths
    longest_first = (-lengths).argsort()  # documents that go abreast should end together
    sizes = lengths[longest_first] * model.n_epochs
    infer_block = _infer(variant(model.targets))

    def work(job: tuple[np.ndarray, int, int]) -> None:
        owners = np.empty(MAX_INPUTS * _STREAM_TOKENS, np.int32)
        workspace = new_workspace(vectors, owners, model.n_tiles, learns=False)
        infer_block(model, corpus, seeds, *job, workspace)

    # A huge document takes several rounds, so that no job outlasts the patience of Ctrl-C.
    longest = sizes[0] if len(sizes) else 0
    slowness = ceil_div(model.n_tiles, 8)
    round_tokens = _STREAM_TOKENS * ceil_div(_ROUND_STREAMS, slowness)
    job_tokens = _JOB_TOKENS // slowness
    for first in range(0, longest, round_tokens):
        ends = np.minimum(sizes[sizes > first] - first, round_tokens).cumsum()
        blocks = row_blocks(np.concatenate([[0], ends]), job_tokens, job_tokens)
        run_jobs(work, [(longest_first[r], first, first + round_tokens) for r in blocks], n_jobs)
    return unpad(vectors, n_components)


@kernel
def _document_seeds(ids: np.ndarray, offsets: np.ndarray, seed: int) -> np.ndarray:
    seeds = np.empty(len(offsets) - 1, np.int64)
    for document in range(len(seeds)):
        seeds[document] = seed
        for position in range(offsets[document], offsets[document + 1]):
            seeds[document] = random_bits(seeds[document], ids[position]) >> np.uint64(2)
    return seeds


@kernel_family
def _infer(
    model: FrozenModel,
    corpus: Corpus,
    seeds: np.ndarray,
    documents: np.ndarray,
    begin: int,
    end: int,
    workspace: Workspace,
) -> None:
    """One round, of tokens `begin` to `end` of their epochs, for `documents` by falling length."""
    for i in range(0, len(documents), MAX_INPUTS):
        abreast = documents[i : i + MAX_INPUTS]
        n_tokens = (corpus.offsets[abreast[0] + 1] - corpus.offsets[abreast[0]]) * model.n_epochs
        for first in range(begin, min(n_tokens, end), _STREAM_TOKENS):
            draws = _draw_streams(model, corpus, seeds, abreast, first, workspace)
            if model.has_windows:
                # A frozen model moves no word, and so reads no previous occurrences.
                previous = draws.ids
                first_step = draws.streams[0]
                cbow_positions(
                    model.inputs, model.contexts, draws, previous, draws.streams, first_step
                )
            else:
                dbow_positions(model.contexts, draws)


@inlined
def _draw_streams(
    model: FrozenModel,
    corpus: Corpus,
    seeds: np.ndarray,
    documents: np.ndarray,
    first: int,
    workspace: Workspace,
) -> Draws:
    """A stream for each document, from token `first` of its epochs on.

    Every document meets the same negatives, so that none depends on those beside it.
    """
    most = len(documents) * _STREAM_TOKENS
    ids, windows = np.empty(most, np.int32), np.empty((most, 2), np.int32)
    rates, streams = np.empty(most, np.float32), np.empty(len(documents) + 1, np.int64)
    streams[0] = 0
    size = n_steps = zero = streams[0]  # a literal would compile the callees again
    for stream, document in enumerate(documents):
        start = corpus.offsets[document]
        length = corpus.offsets[document + 1] - start
        n_tokens, seed = length * model.n_epochs, seeds[document] + first
        last = min(first + _STREAM_TOKENS, n_tokens)
        if first < last:
            starts, stops = _epoch_pieces(start, length, first, last)
            kept, offsets = kept_tokens(corpus.ids, starts, stops, model.chances, zero + 1, seed)
            own_windows = draw_windows(offsets, model.window, zero)
            for t in range(len(kept)):
                ids[size + t] = kept[t]
                workspace.owners[size + t] = document
                for side in range(2):
                    windows[size + t, side] = size + own_windows[t, side]
            rate = model.learning_rate / n_tokens
            fill_rates(
                rates[size : size + len(kept)], rate * (n_tokens - first), rate * (n_tokens - last)
            )
            size = size + len(kept)
            n_steps = max(n_steps, len(kept))
        streams[stream + 1] = size
    ids = ids[:size]
    return Draws(
        ids=ids,
        words=ids,
        rates=rates,
        windows=windows,
        window=model.window,
        phase=zero,
        streams=streams,
        targets=_targets(model.targets, n_steps, model.seed + first),
        workspace=workspace,
    )


@inlined
def _drawn(loss: NegativeSampling, n_steps: int, seed: int) -> Negatives:
    negative, spacing = 1 - int(loss.signs.sum()), np.int64(0)
    noise_words = draw_noise(loss.noise, n_steps, negative, spacing, seed)
    rows = lay_out_negatives(noise_words, n_steps, loss.signs, spacing)
    return Negatives(rows, loss.signs, loss.tile)


@inlined
def _fixed(targets: Any, n_steps: int, seed: int) -> Any:
    return targets


_targets = by_type({NegativeSampling: _drawn, Paths: _fixed, AllWords: _fixed})


@inlined
def _epoch_pieces(start: int, length: int, first: int, last: int) -> tuple[np.ndarray, np.ndarray]:
    """Where tokens `first` to `last` of a document's epochs lie in the corpus."""
    n_pieces = (last - 1) // length - first // length + 1
    starts, stops = np.empty(n_pieces, np.int64), np.empty(n_pieces, np.int64)
    for piece in range(n_pieces):
        epoch_start = (first // length + piece) * length
        starts[piece] = start + max(first - epoch_start, 0)
        stops[piece] = start + min(last - epoch_start, length)
    return starts, stops
