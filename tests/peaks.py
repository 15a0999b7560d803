"""The memory that Python and numpy ask for, which unlike a process's does not depend on others."""

import tracemalloc


def peak_bytes(work):
    """Call it on a small input first, so that no kernel is compiled meanwhile."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
