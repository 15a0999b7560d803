"""Attributes that are derived from an immutable object when they are first read."""

import os
import threading
from collections.abc import Callable
from typing import Any

# A lock for each value that is being derived right now, so that threads do not all derive it.
_LOCKS: dict[tuple[int, str], threading.Lock] = {}
if hasattr(os, "register_at_fork"):  # the threads that hold them do not exist in a child
    os.register_at_fork(after_in_child=_LOCKS.clear)


class derived[Value]:
    """Like `functools.cached_property`, but threads that ask at once wait for one result."""

    def __init__(self, derive: Callable[[Any], Value]) -> None:
        self._derive, self._name = derive, derive.__name__

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        values = vars(instance)
        key = (id(instance), self._name)
        with _LOCKS.setdefault(key, threading.Lock()):
            try:
                if self._name not in values:  # from now on, Python finds it there and not here
                    values[self._name] = self._derive(instance)
            finally:
                _LOCKS.pop(key, None)
        return values[self._name]
