"""The one epoch loop: threads, progress, the loss curve and the check for divergence."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from skemb._native.threads import Job, run_jobs
from skemb._parameters import Auto
from skemb.exceptions import InputError

# Trained coordinates are of the order of 1. Divergence need not reach NaN: it can stop at 1e12.
_LARGEST_SANE_VALUE = 1e3
_FINAL_RATE = 1e-3  # relative to the first


class Progress(NamedTuple):
    loss: float
    n_examples: int  # that the loss was summed over
    n_units: int  # of the progress bar

    @classmethod
    def total(cls, done: list["Progress"]) -> "Progress":
        return cls(
            sum(progress.loss for progress in done),
            sum(progress.n_examples for progress in done),
            sum(progress.n_units for progress in done),
        )


class EpochBudget(NamedTuple):
    """What ``epochs="auto"`` means: enough to see so many tokens, cells or documents."""

    n_to_see: float
    fewest: int
    most: int
    rounding: Callable[[float], int] = math.ceil

    def n_epochs(self, epochs: int | Auto, n_in_epoch: int) -> int:
        if epochs != "auto":
            return int(epochs)
        return min(self.most, max(self.fewest, self.rounding(self.n_to_see / n_in_epoch)))


class EpochLoop(NamedTuple):
    name: str
    n_epochs: int
    n_jobs: int | None
    verbose: bool

    def run(
        self,
        work: Callable[[Job], Progress],
        rounds: Callable[[int], Iterable[Iterable[Job]]],
        units_per_epoch: int,
        unit: str,
    ) -> list[float]:
        """Train, and return each epoch's mean loss.

        `rounds(epoch)` lists that epoch's jobs. Those of one round may run at the same time.
        """
        losses: list[float] = []
        done: list[Progress] = []
        total = self.n_epochs * units_per_epoch
        # Even a disabled bar would start tqdm's monitor thread.
        bar = (
            _Bar(desc=self.name, total=total, unit=unit, unit_scale=True) if self.verbose else None
        )

        def collect(progress: Progress) -> None:
            done.append(progress)
            if bar is not None:
                bar.update(progress.n_units)

        try:
            for epoch in range(self.n_epochs):
                for jobs in rounds(epoch):
                    run_jobs(work, jobs, self.n_jobs, collect)
                n_examples = sum(progress.n_examples for progress in done)
                # Subsampling can empty an epoch of a tiny corpus, which changes nothing.
                unchanged = losses[-1] if losses else 0.0
                loss = math.fsum(progress.loss for progress in done)
                losses.append(loss / n_examples if n_examples else unchanged)
                done.clear()
                if bar is not None:
                    bar.set_postfix(epoch=epoch + 1, loss=f"{losses[-1]:.4f}", refresh=False)
        finally:
            if bar is not None:
                bar.close()
        return losses


class _Bar(tqdm):
    monitor_interval = 0  # its monitor thread would outlive the fit


def falling_rate(learning_rate: float, progress: Any) -> Any:
    """`progress` goes from 0 to 1."""
    return learning_rate * (1 - (1 - _FINAL_RATE) * progress)


def check_not_diverged(learning_rate: float, *matrices: np.ndarray) -> None:
    for matrix in matrices:
        largest = max(abs(matrix.min(initial=0)), abs(matrix.max(initial=0)))
        if not largest < _LARGEST_SANE_VALUE:  # which NaN is not
            raise InputError(
                f"Training diverged at learning_rate={learning_rate}: the vectors grew without "
                "bound. Lower learning_rate, or leave it at its default."
            )
