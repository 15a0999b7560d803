"""Time each contender in a process of its own, and print Markdown tables."""

import ctypes
import gc
import multiprocessing
import os
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

from llvmlite import binding

THREADS = 2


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
    return {"Microseconds": 1e6 * sorted(times)[len(times) // 2]}


def isolated(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def avx2_only():
    """Within this, `isolated` holds numba's kernels and the peers' BLAS to AVX2."""
    features = ",".join(
        f"{'+' if on and not name.startswith(('avx512', 'avx10', 'evex')) else '-'}{name}"
        for name, on in binding.get_host_cpu_features().items()
    )
    limits = {
        "NUMBA_CPU_NAME": "haswell",
        "NUMBA_CPU_FEATURES": features,
        "OPENBLAS_CORETYPE": "Haswell",
    }
    return mock.patch.dict(os.environ, limits)


def compare(title, contenders, *shared):
    """Run each (function, *arguments) after `shared`. Ratios are to the first, which is skemb."""
    rows = {name: isolated(call[0], *shared, *call[1:]) for name, call in contenders.items()}
    print_comparison(title, rows)


def print_comparison(title, rows):
    ours = next(iter(rows.values()))
    unit = "Seconds" if "Seconds" in ours else "Microseconds"
    ratios = {name: f"{row[unit] / ours[unit]:.1f}x" for name, row in rows.items()}
    print_table(title, {name: {"Ratio": ratios[name], **row} for name, row in rows.items()})


def print_table(title, rows):
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(_cell(row.get(c, '')) for c in columns)} |", flush=True)


def _cell(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else value
