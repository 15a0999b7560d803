"""The thread pool. numba's own breaks under fork, concurrent callers and joblib workers."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from joblib import cpu_count

from skemb._native.jit import restore_interrupt

Job = TypeVar("Job")
Result = TypeVar("Result")


def thread_count(n_jobs: int | None) -> int:
    """scikit-learn's convention: None is one thread, -1 every core, -2 all but one."""
    if n_jobs is None:
        return 1
    return n_jobs if n_jobs > 0 else max(1, cpu_count() + 1 + n_jobs)


def run_jobs(
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    n_jobs: int | None,
    collect: Callable[[Result], object] = lambda result: None,
) -> None:
    """Run `work` on each job in threads, and hand the results to `collect` in order.

    `jobs` and `collect` run in the calling thread, and only a few jobs are read ahead. On an
    error or Ctrl-C the jobs in progress finish, and no thread outlives the call.
    """
    if n_jobs is not None and not (type(jobs) is list and len(jobs) == 1):
        pending = iter(jobs)
        jobs = head = list(islice(pending, 2))
        if len(head) > 1:
            jobs = chain(head, pending)
            if (n_threads := thread_count(n_jobs)) > 1:
                _run_in_pool(work, jobs, n_threads, collect)
                return
    try:
        for job in jobs:
            collect(work(job))
    except SystemError as error:
        restore_interrupt(error)
        raise


def _run_in_pool(
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    n_threads: int,
    collect: Callable[[Result], object],
) -> None:
    name = f"skemb-{id(jobs)}-"
    pool = ThreadPoolExecutor(n_threads, thread_name_prefix=name)
    running: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            running.append(pool.submit(work, job))
            if len(running) > 3 * n_threads:
                collect(running.popleft().result())
        while running:
            collect(running.popleft().result())
    finally:
        pool.shutdown(cancel_futures=True)
        for thread in threading.enumerate():  # the pool loses a thread that Ctrl-C caught starting
            if thread.name.startswith(name) and thread.is_alive():
                thread.join()


def map_jobs(
    work: Callable[[Job], Result], jobs: Iterable[Job], n_jobs: int | None
) -> list[Result]:
    results: list[Result] = []
    run_jobs(work, jobs, n_jobs, results.append)
    return results
