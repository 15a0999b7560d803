import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from skemb._native.caching import derived


class Slow:
    def __init__(self, error=None):
        self.calls, self.error = 0, error

    @derived
    def value(self):
        self.calls += 1
        time.sleep(0.05)
        if self.error:
            raise self.error
        return object()


def test_threads_derive_a_value_once():
    slow = Slow()
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: slow.value, range(4)))) == slow.calls == 1


def test_a_failure_is_not_kept():
    slow = Slow(MemoryError)
    with pytest.raises(MemoryError):
        _ = slow.value
    slow.error = None
    assert slow.value is slow.value
