"""Dask's workers against threads: time, the quality and traffic of many copies, and memory."""

import tempfile
import time
import tracemalloc
from collections import Counter
from functools import partial
from operator import getitem
from pathlib import Path
from unittest import mock

from dask import bag
from distributed import Client, wait
from sklearn.base import clone

import skemb
from skemb._text.spread_text import SpreadText
from skemb._text.workers import Workers
from skemb.trained._word2vec import copies
from tests.benchmarks import data, quality
from tests.benchmarks.harness import (
    THREADS,
    race,
)
from tests.benchmarks.scale import SETTINGS
from tests.benchmarks.tables import print_table

SKIP_GRAM = skemb.SkipGram(epochs=5, min_count=5, **SETTINGS)


def cluster_of(n_workers):
    local = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": None}
    return Client(n_workers=n_workers, threads_per_worker=1, **local)


def on_workers(texts, n_partitions, folder):
    """The workers read it themselves, so that the scheduler holds none of it."""
    folder = Path(tempfile.mkdtemp(dir=folder))
    paths = [folder / str(i) for i in range(n_partitions)]
    for i, path in enumerate(paths):
        own = texts[len(texts) * i // n_partitions : len(texts) * (i + 1) // n_partitions]
        path.write_text("\n".join(own), encoding="utf-8")
    wait(spread := bag.read_text(paths, encoding="utf-8").persist())
    return spread


def speed(folder):
    """Two workers of one thread take turns with two threads."""
    words = data.word_benchmark(folder)
    paragraphs = data.paragraphs(folder)
    with cluster_of(THREADS), tempfile.TemporaryDirectory() as work:
        for name, model, texts in [
            ("SkipGram", SKIP_GRAM, words),
            ("LSA", skemb.LSA(), paragraphs),
            ("BM25Ranker", skemb.BM25Ranker(), paragraphs),
            ("TfIdf", skemb.TfIdf(), paragraphs),
        ]:
            threaded, few = clone(model).set_params(n_jobs=THREADS), texts[: len(texts) // 20]
            threaded.fit(few), clone(model).fit(on_workers(few, 4, work))
            fits = {"threads": (threaded, texts)}
            fits |= {f"{n} partitions": (model, on_workers(texts, n, work)) for n in (2, 200)}
            works = {title: partial(clone(one).fit, X) for title, (one, X) in fits.items()}
            race("Scale", f"`{name}` on two threads, against two Dask workers", works)


def scores_of(folder, model):
    return quality.word_scores(folder, model.word_vectors_.words, model.word_vectors_.matrix)


class Held:
    def __init__(self, value, owner):
        self.value, self.owner, self.holders = value, owner, {owner}

    def result(self):
        return self.value


class InTurn(Workers):
    """Runs each task at once in this process, and counts the bytes that would change workers.

    The tasks are pure, so they give what a cluster gives, and far sooner on a few cores.
    """

    def run(self, worker, function, *arguments):
        def fetched(item):
            if type(item) is list:
                return [*map(fetched, item)]
            if not isinstance(item, Held):
                return item
            if worker not in item.holders and function in (copies.merge_shard, copies.caught_up):
                size = sum(array.nbytes for change in item.value for array in change)
                self.client.update({worker: size, item.owner: size})
                item.holders.add(worker)
            return item.value

        self.client.update(["tasks", function])
        values, start = [*map(fetched, arguments)], time.perf_counter()
        result = function(*values)
        self.client[function, "seconds"] += time.perf_counter() - start
        return Held(result, worker)

    def split(self, worker, items, n_items):
        return [self.run(worker, getitem, items, i) for i in range(n_items)]

    def gather(self, values):
        return [held.value for held in values]


def copies_row(folder, model, texts, n_workers):
    counts = Counter()
    workers = InTurn(counts, [*range(n_workers)], 1)
    text = SpreadText(workers, [[Held({0: texts}, 0)]], [0], [0, len(texts)])
    with mock.patch.object(SpreadText, "of", return_value=text):
        model.fit(texts)
    n_rounds = counts[copies.merge_shard] // n_workers
    megabytes = max(counts[worker] for worker in range(n_workers)) / n_rounds / 1e6
    merging = counts[copies.merge_shard, "seconds"] + counts[copies.caught_up, "seconds"]
    costs = {"Rounds": n_rounds, "Tasks": counts["tasks"], "MB a round": megabytes}
    costs["Merging, ms"] = 1e3 * merging / n_rounds / n_workers
    return scores_of(folder, model) | costs


def many_copies(folder):
    texts = data.word_benchmark(folder)
    quarter = texts[: len(texts) // 4]
    for title, model, own, counts in [
        ("`SkipGram`", SKIP_GRAM, texts, (2, 16, 32)),
        ("`SkipGram`'s defaults", skemb.SkipGram(random_state=0), texts, (16, 32)),
        ("`FastTextEmbedder`", skemb.FastTextEmbedder(random_state=0), quarter, (16, 32)),
    ]:
        alone = scores_of(folder, clone(model).set_params(n_jobs=THREADS).fit(own))
        rows = {f"{title}, one machine": alone}
        rows |= {f"{title}, {n} copies": copies_row(folder, clone(model), own, n) for n in counts}
        print_table("Copies", rows)


def client_memory(folder):
    """With the scheduler's, which runs in the same process. The words stay the same."""
    texts = [text.replace("\n", " ") for text in data.texts(folder, "imdb")[:12_500]]
    once = {"epochs": 1, "min_count": 1}
    rows = {}
    with cluster_of(THREADS), tempfile.TemporaryDirectory() as work:
        corpora = {n: on_workers(texts * n, 8, work) for n in (4, 12)}
        for model in [
            skemb.SkipGram(**once),
            skemb.FastTextEmbedder(window=2, **once),
            skemb.TextEmbedder(n_components=32, min_count=1),
            skemb.LSA(n_components=20),
            skemb.BM25Ranker(),
        ]:
            row = rows[type(model).__name__] = {}
            clone(model).fit(on_workers(texts[:500], 2, work))
            for n_times, X in corpora.items():
                tracemalloc.start()
                clone(model).fit(X)
                row[f"{n_times * len(texts):,} reviews"] = tracemalloc.get_traced_memory()[1] >> 20
                tracemalloc.stop()
    print_table("The client's peak MB", rows)


BENCHMARKS = [speed, many_copies, client_memory]
