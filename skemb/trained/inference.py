"""Vectors for new documents: training with everything but the document's vector frozen."""

from typing import NamedTuple

import numpy as np

from skemb._native.jit import kernel, kernel_family
from skemb._native.random import random_bits
from skemb._native.rows import row_blocks
from skemb._native.simd import padded_zeros, unpad
from skemb._native.threads import run_jobs
from skemb.text.corpus import Corpus
from skemb.trained.sampling import Sampler, draw_targets, draw_windows, kept_tokens
from skemb.trained.step import Batch, Workspace, new_workspace
from skemb.trained.windows import cbow_positions, dbow_positions, previous_occurrences

# A document's epochs lie end to end, and are cut into batches of this many tokens.
_BATCH_TOKENS = 1 << 14
_JOB_TOKENS = 1 << 18


class FrozenModel(NamedTuple):
    matrix: np.ndarray  # padded, and empty for DBOW
    contexts: np.ndarray
    sampler: Sampler
    n_epochs: int
    learning_rate: float
    seed: int


def infer(model: FrozenModel, corpus: Corpus, n_components: int, n_jobs: int | None) -> np.ndarray:
    vectors = padded_zeros(corpus.n_documents, n_components)
    seeds, remaining = _document_seeds(*corpus, model.seed), corpus.lengths * model.n_epochs
    kernels = _infer(len(model.sampler.tile))

    def work(job: tuple[np.ndarray, int]) -> None:
        workspace = new_workspace(
            n_components, vectors, np.empty(_BATCH_TOKENS, np.int64), learns=False
        )
        kernels(model, corpus, seeds, *job, workspace)

    # A huge document takes several rounds, so that no job outlasts the patience of Ctrl-C.
    for first in range(0, int(remaining.max(initial=0)), _JOB_TOKENS):
        documents = np.flatnonzero(remaining > first)
        sizes = np.concatenate(
            [[0], np.cumsum(np.minimum(remaining[documents] - first, _JOB_TOKENS))]
        )
        jobs = ((documents[rows], first) for rows in row_blocks(sizes, _JOB_TOKENS, _JOB_TOKENS))
        run_jobs(work, jobs, n_jobs)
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
    sampler = model.sampler
    for document in documents:
        start = corpus.offsets[document]
        length = corpus.offsets[document + 1] - start
        n_tokens = length * model.n_epochs
        for first in range(begin, min(n_tokens, begin + _JOB_TOKENS), _BATCH_TOKENS):
            last, seed = min(first + _BATCH_TOKENS, n_tokens), seeds[document] + first
            n_pieces = (last - 1) // length - first // length + 1
            starts, stops = np.empty(n_pieces, np.int64), np.empty(n_pieces, np.int64)
            for piece in range(n_pieces):
                epoch_start = (first // length + piece) * length
                starts[piece] = start + max(first - epoch_start, 0)
                stops[piece] = start + min(last - epoch_start, length)
            ids, offsets = kept_tokens(corpus.ids, starts, stops, sampler.chances, 1, seed)
            words, signs = draw_targets(
                ids, sampler.noise, sampler.negative, len(sampler.tile), sampler.spacing, seed
            )
            windows = draw_windows(offsets, sampler.window, seed)
            rate = model.learning_rate * (1 - first / n_tokens)
            change = -model.learning_rate * (last - first) / n_tokens / max(1, len(ids))
            for t in range(len(ids)):
                workspace.owners[t] = document
            batch = Batch(ids, windows, words, signs, sampler.tile, rate, change, workspace)
            if len(model.matrix):
                previous = previous_occurrences(ids)
                cbow_positions(
                    model.matrix, model.contexts, batch, sampler.window, previous, 0, len(ids)
                )
            else:
                dbow_positions(model.contexts, batch)
