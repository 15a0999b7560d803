"""A stream ten times the word-vector benchmark, and what a new process pays."""

import os
import subprocess
import sys
import tempfile
import threading
from itertools import product
from pathlib import Path

import skemb
from tests.benchmarks import data
from tests.benchmarks.harness import (
    THREADS,
    compare,
    measure,
    status_megabytes,
)
from tests.benchmarks.tables import report

SETTINGS = {"window": 5, "learning_rate": 0.025, "subsample": 1.7e-3, "random_state": 0}
FIRST_FIT = """
import sklearn.base, time
start = time.perf_counter()
import skemb
skemb.SkipGram().fit_transform(["the cat sat on the mat", "the dog sat on the log"])
print(time.perf_counter() - start)
"""


def fit_stream(path, name, n_times):
    def stream():
        for _ in range(n_times):
            with path.open() as file:
                yield from file

    options = SETTINGS | {"epochs": 1, "min_count": 5 * n_times} if name == "SkipGram" else {}
    model = getattr(skemb, name)(n_jobs=THREADS, **options)
    with path.open() as file:
        model.fit(file.readlines(1 << 21))
    samples, done = [status_megabytes("RssAnon")], threading.Event()

    def watch():
        while not done.wait(0.02):
            samples.append(status_megabytes("RssAnon"))

    threading.Thread(target=watch).start()
    seconds = measure(lambda: model.fit(stream()))[1]["Seconds"]
    done.set()
    return {
        "Seconds": seconds,
        "Peak MB": round(max(samples) - samples[0]),
    }


def stream(folder):
    with tempfile.TemporaryDirectory() as work:
        (path := Path(work, "text")).write_text("\n".join(data.word_benchmark(folder)))
        for name, n_times in product(("SkipGram", "TfIdf"), (1, 10)):
            task = f"`{name}`, one pass over a stream of {17 * n_times}M tokens"
            compare("Scale", task, {"skemb": (fit_stream,)}, path, name, n_times)


def start_up(folder):
    with tempfile.TemporaryDirectory() as cache:
        for name in ("that compiles", "with a compile cache"):
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            printed = subprocess.check_output([sys.executable, "-c", FIRST_FIT], env=environment)
            task = f"Importing skemb and a first `SkipGram`, in a process {name}"
            report("Scale", task, {"skemb": {"Seconds": float(printed)}})


BENCHMARKS = [stream, start_up]
