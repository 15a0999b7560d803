"""Vectors for new documents: training with everything but the document's vector frozen.

Stored models give their rows through this module, the random generator and the sampling kernels.
Every number that is drawn here must therefore stay as it is.
"""

from typing import NamedTuple

import numpy as np

from skemb._native.jit import inlined, kernel, kernel_family, read_only
from skemb._native.padding import padded_zeros, unpad
from skemb._native.random import random_bits
from skemb._native.rows import row_blocks
from skemb._native.sizes import require_size
from skemb._native.threads import run_jobs
from skemb._text.corpus import Corpus
from skemb.trained._negative_sampling.sampling import (
    Sampler,
    draw_negatives,
    draw_windows,
    fill_rates,
    kept_tokens,
)
from skemb.trained._negative_sampling.step import MAX_INPUTS, Draws, Workspace, new_workspace
from skemb.trained._negative_sampling.window_means import cbow_positions
from skemb.trained._negative_sampling.windows import dbow_positions

# A document's epochs lie end to end, and are cut into streams of this many tokens.
_STREAM_TOKENS = 1 << 12
_JOB_TOKENS = 1 << 18
_ROUND_TOKENS = 1 << 16


class FrozenModel(NamedTuple):
    has_windows: bool  # without them, `inputs` is not read
    inputs: np.ndarray  # padded, as `contexts` is
    contexts: np.ndarray
    sampler: Sampler
    n_epochs: int
    learning_rate: float
    seed: int


def infer(model: FrozenModel, corpus: Corpus, n_components: int, n_jobs: int | None) -> np.ndarray:
    vectors = padded_zeros(corpus.n_documents, n_components)
    shape = corpus.n_words, vectors.shape[1]
    require_size("the context vectors", model.contexts.shape, shape)
    require_size("the words' chances", len(model.sampler.chances), corpus.n_words)
    if model.has_windows:
        require_size("the word vectors", model.inputs.shape, shape)
    seeds = _document_seeds(corpus.ids, corpus.offsets, model.seed)
    corpus, lengths = Corpus(read_only(corpus.ids), *corpus[1:]), corpus.lengths
    longest_first = (-lengths).argsort()  # documents that go abreast should end together
    sizes = lengths[longest_first] * model.n_epochs
    infer_block = _infer(len(model.sampler.tile))

    def work(job: tuple[np.ndarray, int]) -> None:
        owners = np.empty(MAX_INPUTS * _STREAM_TOKENS, np.int64)
        infer_block(model, corpus, seeds, *job, new_workspace(vectors, owners, learns=False))

    # A huge document takes several rounds, so that no job outlasts the patience of Ctrl-C.
    longest = sizes[0] if len(sizes) else 0
    for first in range(0, longest, _ROUND_TOKENS):
        ends = np.minimum(sizes[sizes > first] - first, _ROUND_TOKENS).cumsum()
        blocks = row_blocks(np.concatenate([[0], ends]), _JOB_TOKENS, _JOB_TOKENS)
        run_jobs(work, [(longest_first[rows], first) for rows in blocks], n_jobs)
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
    workspace: Workspace,
) -> None:
    """One round, from token `begin` of their epochs on, for `documents` by falling length."""
    for i in range(0, len(documents), MAX_INPUTS):
        abreast = documents[i : i + MAX_INPUTS]
        n_tokens = (corpus.offsets[abreast[0] + 1] - corpus.offsets[abreast[0]]) * model.n_epochs
        for first in range(begin, min(n_tokens, begin + _ROUND_TOKENS), _STREAM_TOKENS):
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
    sampler = model.sampler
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
            kept, offsets = kept_tokens(
                corpus.ids, starts, stops, sampler.chances, sampler.shortest, seed
            )
            own_windows = draw_windows(offsets, sampler.window, zero)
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
    negatives = draw_negatives(n_steps, sampler.noise, sampler.signs, zero, model.seed + first)
    ids = ids[:size]
    return Draws(
        ids=ids,
        words=ids,
        rates=rates,
        windows=windows,
        window=sampler.window,
        phase=zero,
        streams=streams,
        negatives=negatives,
        signs=sampler.signs,
        tile=sampler.tile,
        workspace=workspace,
    )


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
