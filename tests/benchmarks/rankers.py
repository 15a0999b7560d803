"""The rankers against bm25s, sparse_dot_topn and scipy."""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

import skemb
from tests.benchmarks import data
from tests.benchmarks.counts import peer_tfidf
from tests.benchmarks.harness import (
    THREADS,
    latency,
    measure,
)
from tests.benchmarks.tables import report

FAMILY = "Search"
K = 10
PEERS_TOKENS = {"tokenizer": re.compile(r"\w+").findall}


def collections(folder):
    """Each collection, with eight-word queries and whole documents drawn from it."""
    reviews, paragraphs = data.texts(folder, "imdb"), data.paragraphs(folder)
    for name, texts in (
        ("50,000 reviews", reviews),
        (f"{len(paragraphs):,} paragraphs", paragraphs),
    ):
        random = np.random.default_rng(0)
        drawn = [texts[i] for i in random.choice(len(texts), 2000, replace=False)]
        short = [" ".join(random.choice(text.split() or ["a"], 8)) for text in drawn]
        yield name, texts, {"short": short, "long": drawn[:300]}


def race_searches(title, calls, queries, twin):
    """A peer's scores are checked against `twin`, a ranker with its tokens."""
    rows, expected = {}, twin.search(queries, K).scores
    for name, call in calls.items():
        call(queries[:20])
        scores, rows[name] = measure(partial(call, queries))
        if name != "skemb":
            rows[name]["the same scores"] = f"{np.isclose(scores, expected, atol=1e-4).mean():.0%}"
    report(FAMILY, title.format(f"{len(queries):,}"), rows)


def bm25(folder):
    for name, texts, queries in collections(folder):
        bm25_on(name, texts, queries["short"])


def bm25_on(name, texts, queries):
    import bm25s

    def tokenize(batch, **options):
        return bm25s.tokenize(
            batch, token_pattern=r"\w+", stopwords=None, show_progress=False, **options
        )

    def index(batch):
        peer = bm25s.BM25(backend="numba")
        peer.compile()
        peer.index(tokenize(batch), show_progress=False)
        return peer

    def retrieve(batch):
        tokens = tokenize(batch, return_ids=False)
        return peer.retrieve(tokens, k=K, n_threads=THREADS, show_progress=False).scores

    ranker = skemb.BM25Ranker(n_jobs=THREADS).fit(texts[:2000])
    index(texts[:100])
    peer, cost = measure(lambda: index(texts))
    ours = measure(lambda: ranker.fit(texts))[1]
    report(FAMILY, f"`BM25Ranker`, indexing {name}", {"skemb": ours, "bm25s": cost})
    calls = {"skemb": lambda batch: ranker.search(batch, K).scores, "bm25s": retrieve}
    race_searches(
        f"`BM25Ranker`, {{}} queries of {name}",
        calls,
        queries,
        skemb.BM25Ranker(**PEERS_TOKENS).fit(texts),
    )
    rows = {key: latency(lambda call=call: call(queries[:1])) for key, call in calls.items()}
    report(FAMILY, f"`BM25Ranker`, one query of {name}", rows)


def cosine(folder):
    for name, texts, queries in collections(folder):
        sparse_cosine_on(name, texts, queries)


def sparse_cosine_on(name, texts, queries):
    from sparse_dot_topn import sp_matmul_topn

    ranker, vectorizer = skemb.CosineRanker(n_jobs=THREADS).fit(texts), peer_tfidf()
    matrix = vectorizer.fit_transform(texts)
    postings = matrix.T.tocsr()

    def top_n(batch):
        found = sp_matmul_topn(
            vectorizer.transform(batch), postings, K, sort=True, n_threads=THREADS
        )
        return np.array(
            [np.pad(row, (0, K - len(row))) for row in np.split(found.data, found.indptr[1:-1])]
        )

    calls = {
        "skemb": lambda batch: ranker.search(batch, K).scores,
        "sparse_dot_topn": top_n,
    }
    twin = skemb.CosineRanker(skemb.TfIdf(**PEERS_TOKENS)).fit(texts)
    for length, batch in queries.items():
        race_searches(f"`CosineRanker`, {{}} {length} queries of {name}", calls, batch[:1000], twin)


def jaccard(folder):
    for name, texts, queries in collections(folder):
        jaccard_on(name, texts, queries["long"])


def jaccard_on(name, texts, queries):
    ranker = skemb.JaccardRanker(n_jobs=THREADS).fit(texts)
    vectorizer = CountVectorizer(binary=True, token_pattern=r"\w+", dtype=np.float32)
    matrix = vectorizer.fit_transform(texts)
    postings, sizes = matrix.T.tocsr(), np.diff(matrix.indptr).astype(np.float32)

    def block(batch):
        rows = vectorizer.transform(batch)
        shared = (rows @ postings).toarray()
        scores = shared / np.maximum(
            np.diff(rows.indptr).astype(np.float32)[:, None] + sizes - shared, 1
        )
        return -np.sort(np.partition(-scores, K)[:, :K])

    def blocked(batch):
        with ThreadPoolExecutor(THREADS) as pool:
            return np.vstack(
                [*pool.map(block, (batch[i : i + 25] for i in range(0, len(batch), 25)))]
            )

    race_searches(
        f"`JaccardRanker`, {{}} long queries of {name}",
        {"skemb": lambda batch: ranker.search(batch, K).scores, "scipy": blocked},
        queries,
        skemb.JaccardRanker(**PEERS_TOKENS).fit(texts),
    )


def judged(folder, name):
    documents, queries = (data.records(folder, f"{name}.{part}") for part in ("docs", "queries"))
    positions = {str(record["id"]): i for i, record in enumerate(documents)}
    judgments = {str(query["id"]): {} for query in queries}
    for line in (folder / f"{name}.qrels.tsv").read_text().splitlines():
        query, document, grade = line.split("\t")
        judgments[query][positions[document]] = int(grade)
    return [d["text"] for d in documents], [q["text"] for q in queries], list(judgments.values())


BENCHMARKS = [bm25, cosine, jaccard]
