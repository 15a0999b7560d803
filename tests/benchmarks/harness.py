"""Time the contenders in turn, and measure their memory."""

import ctypes
import gc
import multiprocessing
import re
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from operator import itemgetter
from pathlib import Path

from tests.benchmarks.tables import report

THREADS = 2
HEADLINE_RUNS = 3


def status_megabytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(work, repeats=1):
    """The result of `work`, and its best time and its peak memory beyond what was in use."""
    times, peaks, result = [], [], None
    for _ in range(repeats):
        del result
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)  # or freed memory would be reused unseen
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before, start = status_megabytes("VmRSS"), time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        peaks.append(status_megabytes("VmHWM") - before)
    return result, {"Seconds": min(times), "Peak MB": round(peaks[0])}


def latency(work, seconds=0.5):
    """The median time of a short call."""
    times, deadline = [], time.perf_counter() + seconds
    while len(times) < 5 or time.perf_counter() < deadline:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return {"Seconds": sorted(times)[len(times) // 2]}


def isolated(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def in_turn(contenders, runs=1):
    """The contenders alternate. Each gives the result of its median run, with its highest peak."""
    found = [{name: run() for name, run in contenders.items()} for _ in range(runs)]

    def median(results):
        peaks = [result["Peak MB"] for result in results if "Peak MB" in result]
        middle = sorted(results, key=itemgetter("Seconds"))[runs // 2]
        return middle | {"Peak MB": max(peaks)} if peaks else middle

    return {name: median([one[name] for one in found]) for name in contenders}


def compare(family, task, contenders, *shared, runs=1):
    """Each (function, *arguments) runs in a process of its own, with `shared` as its first ones."""
    calls = {name: partial(isolated, f, *shared, *own) for name, (f, *own) in contenders.items()}
    report(family, task, in_turn(calls, runs))


def race(family, task, works, runs=1, judge=lambda result: {}):
    """In this process. `judge` gives the quality of what a work returns."""

    def judged(work):
        result, cost = measure(work)
        return cost | judge(result)

    report(family, task, in_turn({name: partial(judged, w) for name, w in works.items()}, runs))


def children_peak():
    return {"Peak MB": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024}
