"""The thread pool. numba's own breaks under fork, concurrent callers and joblib workers."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import NamedTuple

from joblib import cpu_count
from joblib.parallel import get_active_backend

from skemb._native.jit import restore_interrupt
from skemb._parameters import RULES


def thread_count(n_jobs: int | None) -> int:
    """As in scikit-learn: -1 is every core, and None is 1 or what `parallel_config` has set."""
    RULES["n_jobs"].check("skemb", "n_jobs", n_jobs)
    if n_jobs is None:
        backend, configured = get_active_backend()
        # A cluster's backend, which sets -1 inside its tasks, counts workers and not threads.
        is_local = backend.default_n_jobs == 1
        n_jobs = int(configured) if configured and is_local else 1
    return n_jobs if n_jobs > 0 else max(1, cpu_count() + 1 + n_jobs)


def run_jobs[Job, Result](
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    n_jobs: int | None,
    collect: Callable[[Result], object] = lambda result: None,
) -> None:
    """Run `work` on each job in threads, and hand the results to `collect` in order.

    `jobs` and `collect` run in the calling thread, and only a few jobs are read ahead. On an
    error or Ctrl-C the jobs in progress finish, and no thread outlives the call.
    """
    is_one_job = type(jobs) is list and len(jobs) == 1
    if n_jobs != 1 and not is_one_job:  # counting the threads takes longer than a small job does
        pending = iter(jobs)
        head = list(islice(pending, 2))
        jobs = chain(head, pending) if len(head) > 1 else head
        if len(head) > 1 and (n_threads := thread_count(n_jobs)) > 1:
            _run_in_pool(work, jobs, n_threads, collect)
            return
    try:
        for job in jobs:
            collect(work(job))
    except SystemError as error:
        restore_interrupt(error)
        raise


def _run_in_pool[Job, Result](
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    n_threads: int,
    collect: Callable[[Result], object],
    release: Callable[[], None] = lambda: None,
) -> None:
    """`release` frees the jobs that wait for each other, when no further one will start."""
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
        release()
        pool.shutdown(cancel_futures=True)
        for thread in threading.enumerate():  # the pool loses a thread that Ctrl-C caught starting
            if thread.name.startswith(name) and thread.is_alive():
                thread.join()


class Seat(NamedTuple):
    """A job's place among those that run in step."""

    number: int
    wait: Callable[[], object]  # until all of them have come as far


def run_in_step[Job, Result](
    work: Callable[[Job, Seat], Result],
    jobs: Iterable[Job],
    n_threads: int,
    collect: Callable[[Result], object],
) -> None:
    """Like `run_jobs`, but in whole rounds of `n_threads` jobs, which must wait equally often."""
    if n_threads == 1:
        run_jobs(lambda job: work(job, Seat(0, lambda: None)), jobs, 1, collect)
        return
    barrier = threading.Barrier(n_threads)

    def take_part(numbered: tuple[int, Job]) -> list[Result]:
        number, job = numbered
        try:
            return [work(job, Seat(number % n_threads, barrier.wait))]
        except threading.BrokenBarrierError:  # the job that broke it has the error to report
            return []
        except BaseException:
            barrier.abort()
            raise

    def collect_any(results: list[Result]) -> None:
        for result in results:
            collect(result)

    _run_in_pool(take_part, enumerate(jobs), n_threads, collect_any, barrier.abort)


def map_jobs[Job, Result](
    work: Callable[[Job], Result], jobs: Iterable[Job], n_jobs: int | None
) -> list[Result]:
    results: list[Result] = []
    run_jobs(work, jobs, n_jobs, results.append)
    return results
