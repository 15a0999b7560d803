"""What an input is scored against. A loss names each job's targets, whose type chooses the step."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from skemb._native.jit import by_type
from skemb._native.random import alias_table
from skemb._native.simd import MAX_TILE, SCORE_LANES, Tile
from skemb._native.sizes import ceil_div
from skemb._parameters import Options
from skemb.exceptions import InputError
from skemb.trained._word2vec import exact_steps, negative_step
from skemb.trained._word2vec.exact_steps import AllWords, Paths
from skemb.trained._word2vec.negative_step import Negatives
from skemb.trained._word2vec.sampling import (
    Sample,
    distinct_words,
    draw_noise,
    lay_out_negatives,
    target_signs,
)
from skemb.trained._word2vec.tree import Tree, select_paths
from skemb.trained._word2vec.weights import Use

MAX_SOFTMAX_WORDS = 10_000

step_together = by_type(
    {
        Negatives: negative_step.step_together,
        Paths: exact_steps.tree_together,
        AllWords: exact_steps.softmax_together,
    }
)
step_abreast = by_type(
    {
        Negatives: negative_step.step_abreast,
        Paths: exact_steps.tree_abreast,
        AllWords: exact_steps.softmax_abreast,
    }
)


class Aim(NamedTuple):
    """What one job predicts."""

    use: Use  # of the context matrix
    words: np.ndarray  # as in `Draws`
    targets: Callable[[], Any]  # as in `Draws`, from the rows of `use` as they are by then


class Loss(Protocol):
    @property
    def n_rows(self) -> int:
        """Of the context matrix."""

    @property
    def n_targets(self) -> int:
        """The most rows that one prediction meets."""

    @property
    def usual_targets(self) -> float: ...

    def aim(self, sample: Sample, seed: int) -> Aim: ...

    def for_any_word(self) -> Any:
        """For a kernel that makes its own draws, in which a word's number is its row."""


def variant(targets: Any) -> str:
    """Which member of a kernel family takes these targets."""
    return f"{type(targets).__name__}{len(targets.tile)}"


def most_tiles(loss: Loss) -> int:
    return ceil_div(loss.n_targets, MAX_TILE)


class NegativeSampling(NamedTuple):
    noise: np.ndarray  # an alias table
    signs: np.ndarray  # as in `Negatives`
    tile: Tile  # only its length matters

    @classmethod
    def of(cls, weights: np.ndarray, negative: int) -> NegativeSampling:
        return cls(alias_table(weights), *target_signs(int(negative)))

    @property
    def n_rows(self) -> int:
        return len(self.noise)

    @property
    def n_targets(self) -> int:
        return int(np.count_nonzero(self.signs))

    @property
    def usual_targets(self) -> float:
        return self.n_targets

    def aim(self, sample: Sample, seed: int) -> Aim:
        n_steps, spacing, n_tokens = sample.n_steps, sample.spacing, len(sample.ids)
        noise_words = draw_noise(self.noise, n_steps, self.n_targets - 1, spacing, seed)
        rows = np.concatenate([sample.ids, noise_words])

        def targets() -> Negatives:
            negatives = lay_out_negatives(rows[n_tokens:], n_steps, self.signs, spacing)
            return Negatives(negatives, self.signs, self.tile)

        return Aim(Use(rows, sample.rates), rows[:n_tokens], targets)

    def for_any_word(self) -> NegativeSampling:
        return self


class HierarchicalSoftmax:
    def __init__(self, tree: Tree, weights: np.ndarray) -> None:
        """`weights` says how often each word is predicted."""
        self.tree = tree
        self.n_rows = len(tree.nodes) + 1  # as many as words, of which the last is not used
        self._paths = tree.paths(np.arange(len(weights)))
        depths = np.add.reduceat(abs(self._paths.signs).sum(axis=1), self._paths.offsets[:-1])
        self.n_targets = max(1, int(depths.max()))
        self.usual_targets = float(np.average(depths, weights=weights))

    def aim(self, sample: Sample, seed: int) -> Aim:
        members, numbers, rates = distinct_words(sample.ids, sample.rates)
        rows, signs, offsets, steps = select_paths(self._paths, members, rates)
        paths = Paths(rows, signs, offsets, self._paths.tile)
        return Aim(Use(rows.ravel(), steps.ravel()), numbers, lambda: paths)

    def for_any_word(self) -> Paths:
        return self._paths


class FullSoftmax:
    def __init__(self, n_words: int) -> None:
        if n_words > MAX_SOFTMAX_WORDS:
            raise InputError(
                f'loss="softmax" scores every word in each step, and takes at most '
                f"{MAX_SOFTMAX_WORDS:,} words; here there are {n_words:,}. Use "
                f'loss="hierarchical", or set max_features={MAX_SOFTMAX_WORDS} or less.'
            )
        self.n_rows = self.n_targets = self.usual_targets = n_words

    def aim(self, sample: Sample, seed: int) -> Aim:
        words = self.for_any_word()
        rates = np.bincount(sample.ids, sample.rates, self.n_rows).astype(np.float32)
        use = Use(words.rows.ravel(), (rates[words.rows] * words.signs).ravel())
        return Aim(use, sample.ids.copy(), lambda: words)

    def for_any_word(self) -> AllWords:
        words = np.arange(self.n_rows)
        places = np.divmod(words, MAX_TILE)
        shape = ceil_div(self.n_rows, MAX_TILE), SCORE_LANES
        rows, signs = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
        rows[places], signs[places] = words, 1
        return AllWords(rows, signs, (0,) * MAX_TILE)


class LossOptions(NamedTuple):
    """An estimator's parameters `loss`, `negative` and `negative_power`."""

    name: str
    negative: int = 5
    negative_power: float = 0.75

    def new_tree(self, counts: np.ndarray) -> Tree | None:
        return Tree.huffman(counts) if self.name == "hierarchical" else None

    def loss(self, counts: np.ndarray, tree: Tree | None) -> Loss:
        losses: dict[str, Callable[[], Loss]] = {
            "negative": lambda: NegativeSampling.of(self.noise_weights(counts), self.negative),
            "hierarchical": lambda: HierarchicalSoftmax(tree or Tree.huffman(counts), counts),
            "softmax": lambda: FullSoftmax(len(counts)),
        }
        return Options("loss", losses)[self.name]()

    def noise_weights(self, counts: np.ndarray) -> np.ndarray:
        return counts ** float(self.negative_power)
