"""A stream ten times the word-vector benchmark, and Dask workers against threads."""

import tempfile
import threading
from pathlib import Path

import skemb
from tests.benchmarks import data, quality
from tests.benchmarks.harness import (
    THREADS,
    isolated,
    measure,
    print_comparison,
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


def workers(folder):
    from dask import bag
    from distributed import Client

    texts = data.word_benchmark(folder)
    options = {
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
        "memory_limit": None,
    }
    rows, tfidf = {}, {}
    with Client(n_workers=THREADS, **options), tempfile.TemporaryDirectory() as work:

        def spread(texts, n_partitions):
            paths = [Path(work, f"{len(texts)}-{n_partitions}-{i}") for i in range(n_partitions)]
            for i, path in enumerate(paths):
                path.write_text("\n".join(texts[i::n_partitions]))
            return bag.read_text(paths).persist()

        for n_partitions in (0, 2, 4, 8):
            name = f"{n_partitions} partitions on {THREADS} workers" if n_partitions else "threads"
            n_jobs, X = (None, spread(texts, n_partitions)) if n_partitions else (THREADS, texts)
            model = skemb.SkipGram(epochs=5, min_count=5, n_jobs=n_jobs, **SETTINGS)
            counter = skemb.TfIdf(n_jobs=n_jobs)
            for estimator in (model, counter):
                estimator.fit(spread(texts[:200], 4) if n_partitions else texts[:200])
            tfidf[name] = {"Seconds": measure(lambda m=counter, X=X: m.fit(X), 3)[1]["Seconds"]}
            vectors, cost = measure(lambda m=model, X=X: m.fit(X).word_vectors_)
            rows[name] = {"Seconds": cost["Seconds"]} | quality.word_scores(
                folder, vectors.words, vectors.matrix
            )
    print_comparison("SkipGram", rows)
    print_comparison("TfIdf.fit", tfidf)


BENCHMARKS = [stream, workers]
