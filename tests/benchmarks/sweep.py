"""Every estimator through every interface on varied inputs, and one whole grid search."""

import pickle
import time
from collections import defaultdict
from functools import partial

import pandas as pd
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

import skemb
from skemb._estimator.base import TextEstimator
from skemb.contextual._row_cache import ROWS
from tests.benchmarks import data, peers
from tests.benchmarks.harness import (
    THREADS,
    isolated,
    race,
)
from tests.benchmarks.tables import duration, print_table
from tests.benchmarks.word2vec import matching_subsample

USUAL_SIZE = 2000
BATCH_SIZE = 300
N_SINGLE_DOCUMENTS = 40
NEURAL_SHARE = 1 / 20  # of each input, for the contextual models
CALLS = "fit", "batch", "one", "pickle", "update", "pairs"
THRESHOLDS = {skemb.BM25Ranker: 40, skemb.MatchingScoreRanker: 100}  # whose scores have no bound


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
        (skemb.JaccardRanker(n_jobs=n_jobs), peers.SparseProducts(is_jaccard=True)),
        (skemb.MatchingScoreRanker(n_jobs=n_jobs), peers.SparseProducts(is_jaccard=False)),
        (skemb.PPMIVectorizer(min_count=2, n_jobs=n_jobs), peers.ScipyPPMI()),
        (
            skemb.GloVe(window=10, x_max=10, epochs=15, min_count=2, n_jobs=n_jobs),
            peers.StanfordGloVe(workers=n_jobs),
        ),
        (
            skemb.CentroidDocEmbedder(skemb.CBOW(**words), n_jobs=n_jobs),
            peers.GensimWords(sg=0, workers=n_jobs),
        ),
        (
            skemb.FastTextClassifier(epochs=5, word_ngrams=1, n_jobs=n_jobs),
            peers.FastTextSupervised(n_jobs),
        ),
        (skemb.TextEmbedder(n_jobs=n_jobs), None),
        (skemb.HybridRanker(n_jobs=n_jobs), None),
    ]


def neural_pairs(n_jobs):
    import torch

    torch.set_num_threads(n_jobs)
    return [(skemb.ELMo(epochs=1), None), (skemb.BertEmbedder(), peers.SentenceTransformers())]


def inputs(folder):
    """Each differs from the usual input, 2,000 English news items on two threads, in one way.

    Yields a title, the training documents, unseen ones, and the number of threads.
    """
    news, reviews = data.texts(folder, "ag_news_7600"), data.texts(folder, "imdb")
    parallel, usual = data.records(folder, "ntrex_parallel"), news[: USUAL_SIZE + BATCH_SIZE]
    more = news + [text[:240] for text in reviews[: 10 * USUAL_SIZE + BATCH_SIZE - len(news)]]
    for title, documents in {
        "usual": usual,
        "one thread": usual,
        "100 documents": news[: 100 + BATCH_SIZE],
        "ten times": more,
        "short": data.texts(folder, "trec_questions")[: len(usual)],
        "long": data.texts(folder, "polarity_v2")[: 150 + BATCH_SIZE],
        "token lists": [*map(peers.tokens_of, usual)],
        "pandas": pd.Series(usual),
        "polars": pl.Series(usual),
        "French": [record["fr"] for record in parallel],
        "Chinese": [record["zh"] for record in parallel],
    }.items():
        n_jobs = 1 if title == "one thread" else THREADS
        yield title, documents[BATCH_SIZE:], documents[:BATCH_SIZE], n_jobs


def best_time(work):
    """A quick call is repeated, since the first pays for touching fresh memory."""
    times = []
    while len(times) < 20 and sum(times) < (0.1 if len(times) > 2 else 0.5):
        ROWS.clear()  # or BertEmbedder would only look its rows up
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def time_interfaces(model, X, batch):
    name = next(name for name in ("search", "predict", "transform") if hasattr(model, name))
    use, y = getattr(model, name), [i % 3 for i in range(len(X))]
    singles = [batch[i : i + 1] for i in range(min(N_SINGLE_DOCUMENTS, len(batch)))]
    fit = best_time(lambda: model.fit(X, y))
    use(singles[0])  # builds skemb's lookup tables, and lets bm25s compile
    times = {
        "fit": fit,
        "batch": best_time(lambda: use(batch)),
        "one": best_time(lambda: [*map(use, singles)]) / len(singles),
        "pickle": best_time(lambda: pickle.loads(pickle.dumps(model))),
    }
    if hasattr(model, "pairs"):
        times["pairs"] = best_time(lambda: model.pairs(THRESHOLDS.get(type(model), 0.8)))
        times["update"] = best_time(lambda: model.add(singles[0]).search(singles[-1]))
    elif hasattr(model, "partial_fit") and isinstance(model, TextEstimator):
        times["update"] = best_time(lambda: model.partial_fit(batch[:10]))
    return times


def time_everything(folder, pairs_for, share=1):
    """For each model and input, the seconds of skemb and of its peer."""
    warm_up = data.texts(folder, "ag_news_7600")[-int(USUAL_SIZE * share) :]
    for pair in pairs_for(THREADS):
        for model in filter(None, pair):
            time_interfaces(model, warm_up, warm_up[: len(warm_up) // 5])
    results = defaultdict(dict)
    for title, *documents, n_jobs in inputs(folder):
        X, batch = (part[: int(len(part) * share)] for part in documents)
        for ours, theirs in pairs_for(n_jobs):
            times = (
                time_interfaces(ours, X, batch),
                time_interfaces(theirs, X, batch) if theirs else {},
            )
            results[type(ours).__name__][title] = times
    return results


def cell(by_input, call):
    """The time on the usual input, the ratio there, and the lowest ratio with its input."""
    ours, theirs = by_input["usual"]
    if call not in theirs:
        return duration(ours[call]) if call in ours else ""
    lowest, title = min((b[call] / a[call], title) for title, (a, b) in by_input.items())
    return f"{duration(ours[call])}, {theirs[call] / ours[call]:.1f}x ({lowest:.1f}x {title})"


def print_sweep(results):
    rows = {}
    for name, by_input in results.items():
        growth = by_input["ten times"][0]["fit"] / by_input["usual"][0]["fit"]
        rows[f"`{name}`"] = {call: cell(by_input, call) for call in CALLS} | {
            "Growth": f"{growth:.1f}x"
        }
    print_table("Every interface", rows)


def interfaces(folder):
    print_sweep(isolated(time_everything, folder, pairs))


def contextual(folder):
    results = isolated(time_everything, folder, neural_pairs, NEURAL_SHARE)
    # In these two the peer loads its weights, which skemb has already: not the same work.
    for _, theirs in results["BertEmbedder"].values():
        del theirs["fit"], theirs["pickle"]
    print_sweep(results)


def grid_search(folder):
    train, test = (data.labelled(folder, "ag_news_7600", split) for split in ("train", "test"))
    subsample = matching_subsample([*map(peers.spaced, train[0])], 1e-3)
    options = {"epochs": 5, "min_count": 2, "learning_rate": 0.025, "subsample": subsample}
    models = {
        "skemb": skemb.SkipGram(n_jobs=THREADS, **options).fit(train[0]),
        "gensim": peers.GensimWords(workers=THREADS),
    }
    works = {}
    for name, model in models.items():
        pipeline = Pipeline([("embed", model), ("classify", LogisticRegression(max_iter=1000))])
        works[name] = partial(GridSearchCV(pipeline, {"embed__window": [5, 10]}, cv=3).fit, *train)
    task = "A grid search of seven `SkipGram` fits on ag_news_7600"
    race(
        "Document models", task, works, judge=lambda search: {"accuracy": 100 * search.score(*test)}
    )


BENCHMARKS = [interfaces, contextual, grid_search]
