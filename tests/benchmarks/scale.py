"""A stream ten times the word-vector benchmark."""

import tempfile
import threading
from pathlib import Path

import skemb
from tests.benchmarks import data
from tests.benchmarks.harness import (
    THREADS,
    isolated,
    measure,
    print_table,
    status_megabytes,
)

SETTINGS = {"window": 5, "learning_rate": 0.025, "subsample": 1.7e-3, "random_state": 0}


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
        "Seconds per pass": seconds / n_times,
        "Peak anonymous MB": round(max(samples) - samples[0]),
    }


def stream(folder):
    with tempfile.TemporaryDirectory() as work:
        (path := Path(work, "text")).write_text("\n".join(data.word_benchmark(folder)))
        rows = {
            f"{name}, {17 * n_times}M tokens": isolated(fit_stream, path, name, n_times)
            for name in ("SkipGram", "TfIdf")
            for n_times in (1, 10)
        }
    print_table("Streams, one epoch", rows)


BENCHMARKS = [stream]
