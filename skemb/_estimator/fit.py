"""The one immutable object that a fit leaves behind."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

from skemb._native.caching import derived

State = dict[str, Any]  # of plain arrays, strings and public classes


class Storable(Protocol):
    def state(self) -> State: ...

    @classmethod
    def restore(cls, state: State) -> Self: ...


class PlainFields(Protocol):
    """A named tuple whose fields can be stored as they are."""

    def _asdict(self) -> State: ...


class NoRecord(NamedTuple):
    """For an estimator whose model holds all that there is to report."""


@dataclass(frozen=True, eq=False)
class Fit[Model: Storable, Record: PlainFields]:
    model: Model  # all that `transform` reads, with the parameters that it was fitted with
    record: Record  # what the fit reports besides, and what `partial_fit` goes on from

    @derived
    def state(self) -> State:
        """Always the same dict, so that estimators that share a fit store it once."""
        return {"model": self.model.state(), "record": self.record._asdict()}
