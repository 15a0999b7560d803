"""The rankers against bm25s, scikit-learn, sparse_dot_topn and scipy."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.neighbors import NearestNeighbors

import skemb
from tests.benchmarks import data
from tests.benchmarks.counts import peer_tfidf
from tests.benchmarks.harness import THREADS, latency, measure, print_comparison, print_table

K = 10
PEERS_TOKENS = {"tokenizer": re.compile(r"\w+").findall}


def collections(folder):
    """Each collection, with eight-word queries and whole documents drawn from it."""
    paragraphs = [p for article in data.wikipedia_articles(folder) for p in article.split("\t")]
    for name, texts in (("imdb", data.texts(folder, "imdb")), ("Wikipedia", paragraphs)):
        random = np.random.default_rng(0)
        drawn = [texts[i] for i in random.choice(len(texts), 2000, replace=False)]
        short = [" ".join(random.choice(text.split() or ["a"], 8)) for text in drawn]
        yield name, texts, {"short": short, "long": drawn[:300]}


def race(title, calls, queries, twin):
    """Time each search. A peer's scores are checked against `twin`, a ranker with its tokens."""
    rows, expected = {}, twin.search(queries, K).scores
    for name, call in calls.items():
        call(queries[:20])
        scores, rows[name] = measure(lambda call=call: call(queries), 3 if name == "skemb" else 1)
        if name != "skemb":
            rows[name]["Same scores"] = f"{np.isclose(scores, expected, atol=1e-4).mean():.1%}"
    print_comparison(f"{title}, {len(queries):,} queries", rows)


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
    print_comparison(
        f"BM25 indexing, {name}", {"skemb": measure(lambda: ranker.fit(texts), 3)[1], "bm25s": cost}
    )
    calls = {"skemb": lambda batch: ranker.search(batch, K).scores, "bm25s": retrieve}
    race(f"BM25, {name}", calls, queries, skemb.BM25Ranker(**PEERS_TOKENS).fit(texts))
    rows = {key: latency(lambda call=call: call(queries[:1])) for key, call in calls.items()}
    print_comparison(f"BM25, {name}, one query", rows)


def cosine(folder):
    for name, texts, queries in collections(folder):
        sparse_cosine_on(name, texts, queries)
        dense_cosine_on(name, texts, queries["short"][:1000])


def neighbours(vectorizer, matrix):
    index = NearestNeighbors(n_neighbors=K, metric="cosine", n_jobs=THREADS).fit(matrix)
    return lambda batch: 1 - index.kneighbors(vectorizer.transform(batch))[0]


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
        "NearestNeighbors": neighbours(vectorizer, matrix),
    }
    twin = skemb.CosineRanker(skemb.TfIdf(**PEERS_TOKENS)).fit(texts)
    for length, batch in queries.items():
        race(f"Sparse cosine, {name}, {length}", calls, batch[:1000], twin)


def dense_cosine_on(name, texts, queries):
    model = skemb.LSA(n_jobs=THREADS).fit(texts[:5000])
    ranker = skemb.CosineRanker(FrozenEstimator(model), n_jobs=THREADS).fit(texts)
    calls = {
        "skemb": lambda batch: ranker.search(batch, K).scores,
        "NearestNeighbors": neighbours(model, model.transform(texts)),
    }
    race(f"Dense cosine, {name}", calls, queries, ranker)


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

    race(
        f"Jaccard, {name}",
        {"skemb": lambda batch: ranker.search(batch, K).scores, "scipy": blocked},
        queries,
        skemb.JaccardRanker(**PEERS_TOKENS).fit(texts),
    )


def all_against_all(folder):
    texts = data.texts(folder, "imdb")
    ranker = skemb.CosineRanker(n_jobs=THREADS).fit(texts)
    print_table(
        "50,000 reviews against all", {"skemb": measure(lambda: ranker.search(texts, K))[1]}
    )


def judged(folder, name):
    documents, queries = (data.records(folder, f"{name}.{part}") for part in ("docs", "queries"))
    positions = {str(record["id"]): i for i, record in enumerate(documents)}
    judgments = {str(query["id"]): {} for query in queries}
    for line in (folder / f"{name}.qrels.tsv").read_text().splitlines():
        query, document, grade = line.split("\t")
        judgments[query][positions[document]] = int(grade)
    return [d["text"] for d in documents], [q["text"] for q in queries], list(judgments.values())


BENCHMARKS = [bm25, cosine, jaccard, all_against_all]
