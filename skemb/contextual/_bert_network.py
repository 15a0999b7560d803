"""From windows of pieces to their states, on the fastest runtime that gives the same result."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
import psutil
import torch

from skemb._native.caching import derived
from skemb._native.threads import run_jobs
from skemb.contextual._bert_checkpoint import Checkpoint, preparing
from skemb.contextual._bert_pieces import Window
from skemb.contextual._openvino import Compiled, convert, gains_by_bfloat16
from skemb.contextual._torch import length_batches

# Pieces in a batch, and padding among them. On a CPU more would leave the cache, and padding
# would cost time and change how a window's result is rounded.
_CPU_BATCH = 1024, 0
_ACCELERATOR_BATCH = 16_384, 16_384
# A trace can freeze a branch that depends on the length, so it is used only as far as it is tried.
_LONGEST_TRACED = 512
_TOLERANCES = {"bf16": 0.025, "f32": 0.001}  # of the relative error; 0.025 is a cosine of 0.9997
_TRIAL_TEXT = (
    "Markets fell 3% on Tuesday, as the central bank raised its rate. She walked along the river "
    "with her dog; why didn't anyone see them? The team won its first title since 1986."
)
_LOG = logging.getLogger("skemb")

Collect = Callable[[list[Window], np.ndarray], None]


@dataclass(frozen=True, eq=False)
class Network:
    checkpoint: Checkpoint
    layers: tuple[int, ...]
    pooling: str | None  # None keeps the state of each piece
    n_prompt: int  # the first pieces, which the pooling leaves out
    precision: str

    def __call__(self, ids: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
        """(n_windows, n_layers, n_dimensions), with the pieces as the third axis unless pooled."""
        last = self.checkpoint.n_layers - 1
        output = self.checkpoint.encoder(
            input_ids=ids, attention_mask=mask, output_hidden_states=self.layers != (last,)
        )
        states = [
            output.last_hidden_state if layer == last else output.hidden_states[layer]
            for layer in self.layers
        ]
        if self.pooling is not None:
            features = {
                "input_ids": ids,
                "attention_mask": torch.ones_like(ids) if mask is None else mask,
                "prompt_length": self.n_prompt,
            }
            pool = self.checkpoint.stages(self.pooling).pool
            pooled = (pool(features | {"token_embeddings": layer}) for layer in states)
            states = [found["sentence_embedding"] for found in pooled]
        return torch.stack(states, 1)

    def run(self, windows: list[Window], collect: Collect) -> None:
        """Hand each batch of windows to `collect` with its output, from the longest down."""
        lengths = np.array([len(window.ids) for window in windows])
        limits = _CPU_BATCH if self.checkpoint.device.type == "cpu" else _ACCELERATOR_BATCH
        batches = [[windows[i] for i in batch] for batch in length_batches(lengths, *limits)]
        n_plain = len(batches)
        if batches and self.compiled is not None:
            n_plain = sum(len(batch[0].ids) > _LONGEST_TRACED for batch in batches)

        for batch in batches[:n_plain]:
            collect(batch, self.in_torch([window.ids for window in batch]))
        if traced := batches[n_plain:]:
            n_threads = self._n_threads() if len(traced) > 1 else 1
            run_jobs(self._in_openvino, traced, n_threads, lambda done: collect(*done))

    @torch.inference_mode()
    def in_torch(self, rows: list[list[int]]) -> np.ndarray:
        """The longest row comes first."""
        is_real = np.arange(len(rows[0])) < np.array([*map(len, rows)])[:, None]
        ids = np.full(is_real.shape, self.checkpoint.pieces.padding)
        ids[is_real] = np.concatenate(rows)
        tensor = partial(torch.as_tensor, dtype=torch.int64, device=self.checkpoint.device)
        return self(tensor(ids), tensor(is_real)).cpu().numpy()

    def _in_openvino(self, batch: list[Window]) -> tuple[list[Window], np.ndarray]:
        assert self.compiled is not None
        return batch, self.compiled(np.array([window.ids for window in batch], np.int64))

    def _n_threads(self) -> int:
        """As many as PyTorch would take, while their copies fit in a quarter of the memory."""
        encoder = self.checkpoint.encoder
        n_weights = encoder.num_parameters(exclude_embeddings=True)
        n_copies = psutil.virtual_memory().total // 4 // (4 * n_weights)
        return max(1, min(torch.get_num_threads(), n_copies))

    @derived
    def compiled(self) -> Compiled | None:
        """None where OpenVINO is absent, cannot convert the model, or gets it wrong."""
        if self.checkpoint.device.type != "cpu":
            return None
        example, *trials = self._trial_batches()
        expected = [self.in_torch(ids.tolist()) for ids in trials]
        precisions = []
        with self._failure_logged(), preparing():
            graph = convert(self, example)
            tries_bfloat16 = self.precision == "auto" and gains_by_bfloat16()
            precisions = ["bf16", "f32"] if tries_bfloat16 else ["f32"]
        for precision in precisions:
            with self._failure_logged():
                compiled = Compiled(graph, precision)
                errors = [*map(relative_error, map(compiled, trials), expected)]
                if not all(error <= _TOLERANCES[precision] for error in errors):
                    raise ArithmeticError(f"In {precision}, its relative errors are {errors}.")
                return compiled
        return None

    @contextmanager
    def _failure_logged(self) -> Iterator[None]:
        try:
            yield
        except Exception:  # a converter's errors have no common type
            _LOG.info("OpenVINO failed on %s.", self.checkpoint.name, exc_info=True)

    def _trial_batches(self) -> list[np.ndarray]:
        """One to trace, and the shortest and the longest windows in batches of other sizes."""
        pieces = self.checkpoint.pieces
        [text] = pieces.encode([_TRIAL_TEXT])
        room = pieces.room(0, min(self.checkpoint.longest, _LONGEST_TRACED))
        shapes = (2, self.n_prompt + 7), (3, self.n_prompt + 1), (1, room)
        bodies = (np.resize(text.ids, (n, min(length, room))).tolist() for n, length in shapes)
        return [
            np.array([pieces.prefix + row + pieces.suffix for row in rows], np.int64)
            for rows in bodies
        ]


def relative_error(found: np.ndarray, expected: np.ndarray) -> float:
    """The largest among the rows and their layers. It is not finite if the shapes differ."""
    if found.shape != expected.shape:
        return np.inf
    axes: Any = tuple(range(2, expected.ndim))
    norms = (np.linalg.norm(array, axis=axes) for array in (found - expected, expected))
    difference, size = norms
    return float((difference / np.maximum(size, 1e-30)).max())


shared_network = lru_cache(maxsize=4)(Network)  # so that clones convert nothing
