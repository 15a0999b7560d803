"""Every estimator through every interface on varied inputs, and one whole grid search."""

import pickle
import time

import pandas as pd
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

import skemb
from skemb.contextual._row_cache import ROWS
from tests.benchmarks import data, peers
from tests.benchmarks.harness import (
    THREADS,
    avx2_only,
    isolated,
    measure,
    print_comparison,
    print_table,
)
from tests.benchmarks.word2vec import matching_subsample

USUAL_SIZE = 2000
BATCH_SIZE = 300
N_SINGLE_DOCUMENTS = 40
NEURAL_SHARE = 1 / 20  # of each input, for the contextual models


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
    """A quick call is repeated."""
    times = []
    while len(times) < 20 and sum(times) < 0.1:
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
    return {
        "fit": fit,
        "batch": best_time(lambda: use(batch)),
        "one": best_time(lambda: [*map(use, singles)]) / len(singles),
        "pickle": best_time(lambda: pickle.loads(pickle.dumps(model))),
    }


def time_everything(folder, pairs_for, share=1, only=None):
    """Prints skemb's milliseconds, and returns them with the peers' for each input and model."""
    warm_up = data.texts(folder, "ag_news_7600")[-int(USUAL_SIZE * share) :]
    for pair in pairs_for(THREADS):
        for model in filter(None, pair):
            time_interfaces(model, warm_up, warm_up[: len(warm_up) // 5])
    results = {}
    for title, *documents, n_jobs in inputs(folder):
        if only in (None, title):
            X, batch = (part[: int(len(part) * share)] for part in documents)
            results[title] = {
                type(pair[0]).__name__: [
                    model and time_interfaces(model, X, batch) for model in pair
                ]
                for pair in pairs_for(n_jobs)
            }
            print_table(
                f"Milliseconds, {title}",
                {name: cells(*times) for name, times in results[title].items()},
            )
    return results


def cells(ours, theirs):
    return {
        call: f"{1e3 * ours[call]:.3g}" + (f" ({theirs[call] / ours[call]:.1f}x)" if theirs else "")
        for call in ours
    }


def print_worst(results):
    """The lowest ratio of each interface, and the time to fit ten times the documents."""
    rows = {}
    for name, (usual, has_peer) in results["usual"].items():
        rows[name] = {}
        for call in usual if has_peer else ():
            ratio, title = min(
                (row[name][1][call] / row[name][0][call], title) for title, row in results.items()
            )
            rows[name][call] = f"{ratio:.1f}x, {title}"
        rows[name]["Growth"] = results["ten times"][name][0]["fit"] / usual["fit"]
    print_table("Worst ratio", dict(sorted(rows.items(), key=lambda row: len(row[1]) == 1)))


def interfaces(folder):
    print_worst(isolated(time_everything, folder, pairs))


def contextual(folder):
    print_worst(isolated(time_everything, folder, neural_pairs, NEURAL_SHARE))


def avx2(folder):
    print("\nAVX2 only:", flush=True)
    with avx2_only():
        isolated(time_everything, folder, pairs, 1, "usual")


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


BENCHMARKS = [interfaces, contextual, avx2, grid_search]
