"""The live index on the Wikipedia paragraphs and ten times as many: PISA, updates and loading."""

import re
import tempfile
from functools import cache, partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

import skemb
from tests.benchmarks import data
from tests.benchmarks.harness import (
    HEADLINE_RUNS,
    latency,
    measure,
    race,
)
from tests.benchmarks.tables import report

FAMILY = "Search"
K = 10
RANKERS = (skemb.BM25Ranker, skemb.CosineRanker, skemb.JaccardRanker)
PISA_ALGORITHMS = ("maxscore", "block_max_maxscore", "block_max_wand")


@cache
def paragraphs(folder):
    """As runs of a to z, which every tokenizer reads alike."""
    texts = data.paragraphs(folder)
    return [" ".join(re.findall("[a-z]+", text.lower())) for text in texts]


def collections(folder):
    """The further paragraphs join the halves of two, since copies would be easy to search."""
    texts = paragraphs(folder)
    yield texts
    cuts = [text.rfind(" ", 0, len(text) // 2) + 1 for text in texts]
    random = np.random.default_rng(0)
    yield texts + [
        texts[i][: cuts[i]] + texts[j][cuts[j] :]
        for _ in range(9)
        for i, j in enumerate(random.permutation(len(texts)).tolist())
    ]


def short_queries(texts, n_queries=2000):
    """Three to eight distinct words of a document, stop words among them."""
    random = np.random.default_rng(1)
    drawn = (random.permutation(texts[i].split()) for i in random.choice(len(texts), n_queries))
    distinct = ([*dict.fromkeys(words)][: random.integers(3, 9)] for words in drawn)
    return [" ".join(words) for words in distinct if len(words) >= 3]


def pisa(folder):
    for texts, runs in zip(collections(folder), (HEADLINE_RUNS, 1), strict=True):
        with tempfile.TemporaryDirectory() as place:
            pisa_on(texts, short_queries(texts), place, runs)


def pisa_on(texts, queries, place, runs):
    import pyterrier_pisa

    ranker, indexes = skemb.BM25Ranker().fit(texts[:2000]), []

    def index():
        options = {"stemmer": "none", "stops": "none", "threads": 1}
        indexes.append(pyterrier_pisa.PisaIndex(f"{place}/{len(indexes)}", "text", **options))
        indexes[-1].index({"docno": str(i), "text": text} for i, text in enumerate(texts))

    size = f"{len(texts):,} paragraphs, one thread"
    works = {"skemb": partial(ranker.fit, texts), "PISA": index}
    race(FAMILY, f"`BM25Ranker`, indexing {size}", works, runs)
    found = ranker.search(queries, K)
    ours = {(query, str(hit)) for query, hits in enumerate(found.indices) for hit in hits}

    def judge(hits):
        if not isinstance(hits, pd.DataFrame):
            return {}
        same = np.mean([hit in ours for hit in zip(hits["qid"], hits["docno"], strict=True)])
        return {"the same hits": f"{same:.0%}"}

    table = pd.DataFrame({"qid": range(len(queries)), "query": queries})
    works = {"skemb": partial(ranker.search, queries, K)}
    for algorithm in PISA_ALGORITHMS:
        peer = indexes[-1].bm25(ranker.k1, ranker.b, num_results=K, query_algorithm=algorithm)
        works[f"PISA's {algorithm}"] = partial(peer.transform, table)
    race(FAMILY, f"`BM25Ranker`, {len(queries):,} queries of {size}", works, HEADLINE_RUNS, judge)


def updates(folder):
    for kind in RANKERS:
        update_costs(kind(), paragraphs(folder))


def update_costs(ranker, texts, n_updates=400):
    """The mean over all the updates, and so with their merges."""
    queries = short_queries(texts, 2 * n_updates)
    ranker.fit(texts[:2000]).add(texts[:1]).remove([0]).search([*queries, texts[0]])
    refit = measure(lambda: ranker.fit(texts))[1]
    gone = np.random.default_rng(0).choice(len(texts), n_updates, replace=False)
    for name, update in {
        "add": lambda i: ranker.add([texts[gone[i]]]),
        "remove": lambda i: ranker.remove([gone[i]]),
    }.items():
        _, cost = measure(lambda f=update: [f(i).find(queries[i]) for i in range(n_updates)])
        cost["Seconds"] /= n_updates
        task = f"`{type(ranker).__name__}`, `{name}` and `find` in {len(texts):,} paragraphs"
        report(FAMILY, task, {"skemb": cost, "a refit": refit})


def filters(folder):
    texts = paragraphs(folder)
    search = partial(skemb.BM25Ranker().fit(texts).search, short_queries(texts), K)
    draws = np.random.default_rng(0).random(len(texts))
    options = {"`min_score=8`": {"min_score": 8}}
    options |= {f"`among` {share:.0%}": {"among": draws < share} for share in (0.5, 0.01)}
    for name, chosen in options.items():
        works = {"skemb": partial(search, **chosen), "no filter": search}
        race(FAMILY, f"`BM25Ranker`, those queries with {name}", works, HEADLINE_RUNS)


def storage(folder):
    texts = paragraphs(folder)
    ranker, queries = skemb.BM25Ranker().fit(texts), iter(short_queries(texts, 20_000))
    with tempfile.TemporaryDirectory() as place:
        path = Path(place) / "ranker.joblib"
        joblib.dump(ranker, path)
        cost = latency(lambda: joblib.load(path, mmap_mode="r").search([next(queries)]), 2)
        cost["bytes a posting"] = path.stat().st_size / ranker.postings_.nnz
    report(FAMILY, f"`BM25Ranker`, mapping {len(texts):,} paragraphs and a query", {"skemb": cost})


BENCHMARKS = [pisa, updates, filters, storage]
