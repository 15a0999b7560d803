"""Peak memory on inputs that are unlike prose: short lines, ids and logs."""

import itertools
import time

import numpy as np

import skemb
from tests.benchmarks import data
from tests.benchmarks.harness import (
    isolated,
    measure,
)
from tests.benchmarks.tables import print_table
from tests.corpora import zipfian


def three_word_lines(folder):
    ids = np.random.default_rng(0).integers(0, 5000, (2_000_000, 3))
    return [f"w{a} w{b} w{c}" for a, b, c in ids.tolist()]


def eight_word_lines(folder):
    words = " ".join(itertools.islice(data.wikipedia_articles(folder), 400)).split()
    return [" ".join(words[i : i + 8]) for i in range(0, 800_000, 8)]


def sessions(folder):
    ids = np.random.default_rng(0).integers(0, 65_536, (1000, 1000))
    return [" ".join(f"k{i}" for i in row) for row in ids.tolist()]


def logs(n_repeats):
    """5 MB in 80,000 lines, of which `n_repeats` hold each hash."""
    random = np.random.default_rng(0)
    events = ["opened by client", "served from cache", "closed after timeout"]
    hashes = (random.bytes(16).hex() for _ in itertools.count())
    repeated = (name for name in hashes for _ in range(n_repeats))
    return [f"info request {next(repeated)} {events[i % 3]}" for i in range(80_000)]


CASES = {
    "LSA.fit, 2M lines of three words": ("LSA", {}, "fit", three_word_lines),
    "PPMIVectorizer.fit_transform, 5 MB of short lines": (
        "PPMIVectorizer",
        {},
        "fit_transform",
        eight_word_lines,
    ),
    "GloVe.fit, 1M tokens of 65,536 ids, one epoch": ("GloVe", {"epochs": 1}, "fit", sessions),
    **{
        f"FastTextEmbedder.fit, 5 MB of logs, each hash {name}": (
            "FastTextEmbedder",
            {},
            "fit",
            lambda folder, n_repeats=n_repeats: logs(n_repeats),
        )
        for n_repeats, name in enumerate(["once", "twice", "three times"], 1)
    },
}


def run_case(folder, case):
    name, options, method, make_texts = CASES[case]
    call, texts = getattr(getattr(skemb, name)(**options), method), make_texts(folder)
    call(zipfian(300, 20))
    start = time.process_time()
    cost = measure(lambda: call(texts))[1]
    return cost | {"CPU seconds": time.process_time() - start}


def peaks(folder):
    print_table("One thread", {case: isolated(run_case, folder, case) for case in CASES})


BENCHMARKS = [peaks]
