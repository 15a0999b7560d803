"""Every estimator through every interface on varied inputs, and one whole grid search."""

import os
import pickle
import subprocess
import sys
import time

import pandas as pd
import polars as pl
from llvmlite import binding
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

import skemb
from tests.benchmarks import data, peers
from tests.benchmarks.harness import THREADS, measure, print_comparison, print_table
from tests.benchmarks.word2vec import matching_subsample

USUAL_SIZE = 2000


def pairs(n_jobs):
    """Each estimator, with a peer that does the same work, or None."""
    words = {
        "window": 5,
        "epochs": 5,
        "min_count": 2,
        "subsample": 2e-3,
        "learning_rate": 0.025,
        "n_jobs": n_jobs,
    }
    return [
        (skemb.OneHotWords(n_jobs=n_jobs), peers.one_hot()),
        (skemb.TfIdf(n_jobs=n_jobs), peers.tfidf()),
        (skemb.LSA(n_components=50, n_jobs=n_jobs), peers.lsa()),
        (skemb.SkipGram(**words), peers.GensimWords(workers=n_jobs)),
        (skemb.CBOW(**words), peers.GensimWords(sg=0, workers=n_jobs)),
        (skemb.FastTextEmbedder(**words), peers.GensimWords("FastText", workers=n_jobs)),
        (skemb.Doc2Vec(**words), peers.GensimDocuments(workers=n_jobs)),
        (skemb.Phrases(n_jobs=n_jobs), peers.GensimPhrases()),
        (skemb.BM25Ranker(n_jobs=n_jobs), peers.Bm25s(n_jobs)),
        (skemb.CosineRanker(n_jobs=n_jobs), peers.Neighbours()),
        (skemb.JaccardRanker(n_jobs=n_jobs), None),
        (skemb.MatchingScoreRanker(n_jobs=n_jobs), None),
        (skemb.PPMIVectorizer(n_jobs=n_jobs), None),
        (skemb.GloVe(window=10, epochs=15, n_jobs=n_jobs), None),
        (skemb.CentroidDocEmbedder(skemb.CBOW(**words), weighting="sif", n_jobs=n_jobs), None),
        (skemb.FastTextClassifier(epochs=5, n_jobs=n_jobs), None),
    ]


def inputs(folder):
    """Each differs from the usual input, 2,000 English news items on two threads, in one way."""
    news, reviews = data.texts(folder, "ag_news_7600"), data.texts(folder, "imdb")
    usual, parallel = news[:USUAL_SIZE], data.records(folder, "ntrex_parallel")
    yield "usual", usual, THREADS
    yield "one thread", usual, 1
    yield "100 documents", news[:100], THREADS
    yield (
        "ten times",
        news + [text[:240] for text in reviews[: 10 * USUAL_SIZE - len(news)]],
        THREADS,
    )
    yield "short", data.texts(folder, "trec_questions")[:USUAL_SIZE], THREADS
    yield "long", data.texts(folder, "polarity_v2")[:150], THREADS
    yield "token lists", [*map(peers.tokens_of, usual)], THREADS
    yield "pandas", pd.Series(usual), THREADS
    yield "polars", pl.Series(usual), THREADS
    yield "French", [record["fr"] for record in parallel], THREADS
    yield "Chinese", [record["zh"] for record in parallel], THREADS


def best_time(work):
    """A quick call is repeated, which also leaves its compilation out."""
    times = []
    while len(times) < 20 and sum(times) < 0.05:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def time_interfaces(model, X):
    y, batch, one = [i % 3 for i in range(len(X))], X[:300], X[:1]
    use = next(
        getattr(model, name) for name in ("search", "predict", "transform") if hasattr(model, name)
    )
    calls = {"fit": lambda: model.fit(X, y), "batch": lambda: use(batch), "one": lambda: use(one)}
    times = {}
    for name, call in calls.items():
        if name == "batch":
            use(one)
        times[name] = best_time(call)
    return times | {"pickle": best_time(lambda: pickle.loads(pickle.dumps(model)))}


def interfaces(folder, only=None):
    """Cells hold skemb's milliseconds for fit, batch, one document and pickling, with ratios."""
    for pair in pairs(THREADS):
        for model in filter(None, pair):
            time_interfaces(model, data.texts(folder, "ag_news_7600")[-100:])
    for title, X, n_jobs in inputs(folder):
        if only not in (None, title):
            continue
        rows = {}
        for model, peer in pairs(n_jobs):
            ours, theirs = time_interfaces(model, X), peer and time_interfaces(peer, X)
            ratios = {
                call: f" ({theirs[call] / ours[call]:.1f}x)" if theirs else "" for call in ours
            }
            rows[type(model).__name__] = {
                call: f"{1e3 * ours[call]:.3g}{ratios[call]}" for call in ours
            }
        print_table(f"Milliseconds, {title}", rows)


def avx2_only(folder):
    """The usual input again, with skemb's kernels and the peers' BLAS held to AVX2."""
    features = binding.get_host_cpu_features()
    kept = ",".join(
        f"{'+' if on and not name.startswith(('avx512', 'avx10', 'evex')) else '-'}{name}"
        for name, on in features.items()
    )
    limits = {
        "NUMBA_CPU_NAME": "haswell",
        "NUMBA_CPU_FEATURES": kept,
        "OPENBLAS_CORETYPE": "Haswell",
    }
    call = f"interfaces(pathlib.Path({str(folder)!r}), 'usual')"
    code = f"import pathlib; from {__name__} import interfaces; {call}"
    print("\nAVX2 only:", flush=True)
    subprocess.run([sys.executable, "-c", code], env=os.environ | limits, check=True)


def grid_search(folder):
    (texts, labels), test = (
        data.labelled(folder, "polarity_v2", split) for split in ("train", "test")
    )
    subsample = matching_subsample([" ".join(peers.tokens_of(text)) for text in texts], 1e-3)[0]
    options = {
        "epochs": 5,
        "min_count": 2,
        "learning_rate": 0.025,
        "subsample": subsample,
        "n_jobs": THREADS,
    }
    rows = {}
    for name, model in {
        "skemb": skemb.SkipGram(**options),
        "gensim": peers.GensimWords(workers=THREADS),
    }.items():
        pipeline = Pipeline(
            [("embed", model.fit(texts[:50])), ("classify", LogisticRegression(max_iter=1000))]
        )
        search = GridSearchCV(pipeline, {"embed__window": [5, 10]}, cv=3)
        rows[name] = measure(lambda search=search: search.fit(texts, labels))[1] | {
            "Accuracy": 100 * search.score(*test)
        }
    print_comparison("A grid search of seven fits", rows)


BENCHMARKS = [interfaces, avx2_only, grid_search]
