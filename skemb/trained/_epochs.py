"""The one epoch loop: progress, the loss curve, checkpoints and the check for divergence."""

import math
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from skemb._estimator.callbacks import run_watched
from skemb._estimator.fit import Fit
from skemb._estimator.progress import ProgressBar
from skemb._native.threads import run_jobs
from skemb._parameters import Auto
from skemb.exceptions import InputError
from skemb.trained._checkpoint import Checkpoint, Learned

# Trained coordinates are of the order of 1. Divergence need not reach NaN: it can stop at 1e12.
_LARGEST_SANE_VALUE = 1e3
_FINAL_RATE = 1e-3  # relative to the first

Report = Callable[[int], object]  # is told of each piece of work, in units of the progress bar
TrainEpoch = Callable[[int, Report], float]  # takes the epoch's number, and returns its loss
CurrentFit = Callable[[list[float]], Fit[Any, Any]]  # as if training had ended, with these losses


class Progress(NamedTuple):
    loss: float
    n_examples: int  # that the loss was summed over
    n_units: int  # of the progress bar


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
    estimator: Any  # with `verbose`, and scikit-learn's `CallbackSupportMixin`
    n_epochs: int
    n_jobs: int | None
    X: Any = None  # for the callbacks, as `y` is
    y: Any = None
    checkpoint: Checkpoint | None = None

    def run(
        self,
        train_epoch: TrainEpoch,
        units_per_epoch: int,
        unit: str,
        current_fit: CurrentFit,
        learned: Learned | None = None,
    ) -> list[float]:
        """Train until the last epoch, or until a callback says stop. Returns each epoch's loss."""
        checkpoint = self.checkpoint
        losses = checkpoint.resume(learned) if checkpoint and learned else []
        with self._bar(len(losses), units_per_epoch, unit) as bar:

            def train(epoch: int) -> None:
                losses.append(train_epoch(epoch, _ignore if bar is None else bar.update))
                if checkpoint and learned:
                    checkpoint.save(learned, losses, is_finished=epoch + 1 == self.n_epochs)
                if bar is not None:
                    bar.set_postfix(epoch=epoch + 1, loss=f"{losses[-1]:.4f}", refresh=False)

            epochs = range(len(losses), self.n_epochs)
            run_watched(
                self.estimator, epochs, train, lambda: current_fit(losses.copy()), self.X, self.y
            )
        return losses

    def rehearse(self, train_epoch: TrainEpoch) -> None:
        """Train a model that is not the fit's own, unseen by the callbacks and the bar."""
        for epoch in range(self.n_epochs):
            train_epoch(epoch, _ignore)

    def in_jobs[Job](
        self, work: Callable[[Job], Progress], rounds: Callable[[int], Iterable[Iterable[Job]]]
    ) -> TrainEpoch:
        """An epoch whose loss is the mean over its jobs.

        `rounds(epoch)` lists that epoch's jobs. Those of one round may run at the same time.
        """

        def train_epoch(epoch: int, report: Report) -> float:
            done: list[Progress] = []

            def collect(progress: Progress) -> None:
                done.append(progress)
                report(progress.n_units)

            for jobs in rounds(epoch):
                run_jobs(work, jobs, self.n_jobs, collect)
            return mean_loss(done)

        return train_epoch

    def _bar(self, n_done: int, units_per_epoch: int, unit: str) -> AbstractContextManager[Any]:
        if not self.estimator.verbose:  # even a disabled bar would start tqdm's monitor thread
            return nullcontext()
        return ProgressBar(
            desc=type(self.estimator).__name__,
            initial=n_done * units_per_epoch,
            total=self.n_epochs * units_per_epoch,
            unit=unit,
            unit_scale=True,
        )


def _ignore(n_units: int) -> None:
    pass


def mean_loss(done: list[Progress]) -> float:
    n_examples = sum(progress.n_examples for progress in done)
    return math.fsum(progress.loss for progress in done) / max(1, n_examples)


def falling_rate(learning_rate: float, progress: Any) -> Any:
    """`progress` goes from 0 to 1."""
    return learning_rate * (1 - (1 - _FINAL_RATE) * progress)


def check_not_diverged(learning_rate: float, *matrices: np.ndarray) -> None:
    for matrix in matrices:
        largest = max(abs(matrix.min(initial=0)), abs(matrix.max(initial=0)))
        if not largest < _LARGEST_SANE_VALUE:  # which NaN is not
            raise InputError(
                f"Training diverged at learning_rate={learning_rate}: the vectors grew without "
                f"bound. Lower learning_rate, say to {learning_rate / 5:.2g}."
            )
