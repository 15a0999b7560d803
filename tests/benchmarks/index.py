"""The live index on the Wikipedia paragraphs and ten times as many: PISA, updates and loading."""

import re
import tempfile
from functools import cache
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

import skemb
from tests.benchmarks import data
from tests.benchmarks.harness import latency, measure, print_comparison, print_table

K = 10
RANKERS = (skemb.BM25Ranker, skemb.CosineRanker, skemb.JaccardRanker)
PISA_ALGORITHMS = ("maxscore", "block_max_maxscore", "block_max_wand")


@cache
def paragraphs(folder):
    """As runs of a to z, which every tokenizer reads alike."""
    texts = (p for article in data.wikipedia_articles(folder) for p in article.split("\t"))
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
    for texts in collections(folder):
        with tempfile.TemporaryDirectory() as place:
            pisa_on(texts, short_queries(texts), place)


def pisa_index(texts, place):
    import pyterrier_pisa

    index = pyterrier_pisa.PisaIndex(place, "text", stemmer="none", stops="none", threads=1)
    if not index.built():
        index.index({"docno": str(i), "text": text} for i, text in enumerate(texts))
    return index


def pisa_on(texts, queries, place):
    ranker = skemb.BM25Ranker().fit(texts[:2000])
    rows = {"skemb": measure(lambda: ranker.fit(texts))[1]}
    index, rows["PISA"] = measure(lambda: pisa_index(texts, place))
    print_comparison(f"Indexing {len(texts):,} paragraphs", rows)
    found, cost = measure(lambda: ranker.search(queries, K), 5)
    rows = {"skemb": cost}
    table = pd.DataFrame({"qid": range(len(queries)), "query": queries})
    ours = {(query, str(hit)) for query, hits in enumerate(found.indices) for hit in hits}
    for algorithm in PISA_ALGORITHMS:
        peer = index.bm25(ranker.k1, ranker.b, num_results=K, query_algorithm=algorithm)
        hits, cost = measure(lambda peer=peer: peer.transform(table), 3)
        same = np.mean([hit in ours for hit in zip(hits["qid"], hits["docno"], strict=True)])
        rows[f"PISA, {algorithm}"] = cost | {"Same hits": f"{same:.1%}"}
    print_comparison(f"{len(queries):,} queries of {len(texts):,} paragraphs, one thread", rows)


def updates(folder):
    for texts in collections(folder):
        rows = {kind.__name__: update_costs(kind(), texts) for kind in RANKERS}
        print_table(f"One update and a search, {len(texts):,} paragraphs", rows)


def update_costs(ranker, texts, n_updates=400):
    """The mean over all the updates, and so with their merges."""
    queries = short_queries(texts, 2 * n_updates)
    ranker.fit(texts[:2000]).add(texts[:1]).remove([0]).search([*queries, texts[0]])
    refit = measure(lambda: ranker.fit(texts))[1]["Seconds"]
    gone = np.random.default_rng(0).choice(len(texts), n_updates, replace=False)
    row = {"Refit, s": refit}
    for name, update in {
        "Add": lambda i: ranker.add([texts[gone[i]]]),
        "Remove": lambda i: ranker.remove([gone[i]]),
    }.items():
        _, cost = measure(lambda f=update: [f(i).find(queries[i]) for i in range(n_updates)])
        seconds = cost["Seconds"] / n_updates
        row |= {f"{name}, ms": 1e3 * seconds, f"{name} over refit": f"1/{refit / seconds:,.0f}"}
    return row


def filters(folder):
    for texts in collections(folder):
        ranker, queries = skemb.BM25Ranker().fit(texts), short_queries(texts)
        draws = np.random.default_rng(0).random(len(texts))
        options = {"None": {}, "min_score=8": {"min_score": 8}}
        options |= {f"among {share:.2%}": {"among": draws < share} for share in (0.5, 0.01, 1e-4)}
        rows = {
            name: measure(lambda r=ranker, q=queries, o=chosen: r.search(q, K, **o), 3)[1]
            for name, chosen in options.items()
        }
        print_comparison(f"Filters on {len(texts):,} paragraphs", rows)


def storage(folder):
    for texts in collections(folder):
        rows = {kind.__name__: stored_costs(kind().fit(texts), texts) for kind in RANKERS}
        print_table(f"Storing {len(texts):,} paragraphs", rows)


def stored_costs(ranker, texts):
    queries = iter(short_queries(texts, 20_000))
    with tempfile.TemporaryDirectory() as place:
        path = Path(place) / "ranker.joblib"
        joblib.dump(ranker, path)
        opening = latency(lambda: joblib.load(path, mmap_mode="r").search([next(queries)]), 2)
        size = path.stat().st_size
    return {
        "MB": size / 1e6,
        "Bytes a posting": size / ranker.postings_.nnz,
        "Mapped load and first query, ms": opening["Microseconds"] / 1e3,
    }


BENCHMARKS = [pisa, updates, filters, storage]
