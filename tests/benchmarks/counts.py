"""TfIdf, LSA and the co-occurrence counter against scikit-learn and vectorizers."""

import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GroupShuffleSplit
from sklearn.pipeline import make_pipeline

import skemb
from tests.benchmarks import data, quality
from tests.benchmarks.harness import (
    THREADS,
    compare,
    isolated,
    latency,
    measure,
    print_table,
)

CYRILLIC = str.maketrans(
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "абцдефгхийклмнопчрстужвшызАБЦДЕФГХИЙКЛМНОПЧРСТУЖВШЫЗ",
)
TERMS = {
    "words": ({}, 50_000),
    "words and bigrams": ({"ngram_range": (1, 2)}, 50_000),
    "char_wb 3 to 5": ({"analyzer": "char_wb", "ngram_range": (3, 5)}, 12_500),
}


def reviews(folder, script):
    texts = data.texts(folder, "imdb")
    return [text.translate(CYRILLIC) for text in texts] if script == "Cyrillic" else texts


def peer_tfidf(**options):
    pattern = {} if "analyzer" in options else {"token_pattern": r"\w+"}
    return TfidfVectorizer(sublinear_tf=True, dtype=np.float32, **pattern, **options)


def time_tfidf(folder, script, terms, n_jobs):
    options, size = TERMS[terms]
    texts = reviews(folder, script)[:size]
    model = skemb.TfIdf(n_jobs=n_jobs, **options) if n_jobs else peer_tfidf(**options)
    model.fit(texts[:1000]).transform(texts[:1000])
    repeats, short = 3 if n_jobs else 1, [texts[0][:60]]
    return {
        "fit_transform": measure(lambda: model.fit_transform(texts), repeats)[1],
        "transform": measure(lambda: model.transform(texts), repeats)[1],
        "one short document": latency(lambda: model.transform(short)),
    }


def tfidf(folder):
    rows = {}
    for script in ("ASCII", "Cyrillic"):
        for terms in TERMS:
            two, one, peer = (isolated(time_tfidf, folder, script, terms, n) for n in (2, 1, 0))
            for call, theirs in peer.items():
                unit = next(iter(theirs))
                ratios = [f"{theirs[unit] / ours[call][unit]:.1f}x" for ours in (two, one)]
                rows[f"{script}, {terms}, {call}"] = {
                    "2 threads": ratios[0],
                    "1 thread": ratios[1],
                    f"Peer {unit.lower()}": theirs[unit],
                    "Peak MB": two[call].get("Peak MB", ""),
                    "Peer peak MB": theirs.get("Peak MB", ""),
                }
    print_table("TfIdf", rows)


def time_lsa(folder, script, is_ours):
    texts = reviews(folder, script)
    model = skemb.LSA(n_jobs=THREADS) if is_ours else make_pipeline(peer_tfidf(), TruncatedSVD(100))
    model.fit_transform(texts[:1000])
    cost = measure(lambda: model.fit_transform(texts), 2 if is_ours else 1)[1]
    explained = (model if is_ours else model[-1]).explained_variance_ratio_.sum()
    return cost | {"Explained variance": f"{explained:.5f}"}


def lsa(folder):
    for script in ("ASCII", "Cyrillic"):
        contenders = {"skemb": (time_lsa, True), "scikit-learn": (time_lsa, False)}
        compare(f"LSA, {script}", contenders, folder, script)


def count_skemb(folder):
    texts = data.word_benchmark(folder)
    options = {"association": "count", "window": 10, "min_count": 5, "max_contexts": None}
    model = skemb.PPMIVectorizer(n_jobs=THREADS, **options).fit(texts[:100])
    cost = measure(lambda: model.fit(texts))[1]
    return cost | {"Cells": model.cooccurrences_.nnz}


def count_vectorizers(folder):
    from vectorizers import TokenCooccurrenceVectorizer

    tokens = [text.split() for text in data.word_benchmark(folder)]
    options = {"window_radii": 10, "window_orientations": "after", "normalize_windows": False}

    def count(documents):  # one direction, mirrored, is its fastest way to the symmetric table
        model = TokenCooccurrenceVectorizer(
            min_occurrences=5, n_threads=THREADS, coo_initial_memory="2 GiB", **options
        )
        after = model.fit_transform(documents)
        return after + after.T

    count(tokens[:100])
    table, cost = measure(lambda: count(tokens))
    return cost | {"Cells": table.nnz}


def cooccurrence(folder):
    contenders = {"skemb": (count_skemb,), "vectorizers": (count_vectorizers,)}
    compare("Co-occurrence, window 10", contenders, folder)


def ppmi_svd(folder):
    texts = data.word_benchmark(folder)
    model = skemb.PPMIVectorizer(n_components=300, n_jobs=THREADS)
    vectors, cost = measure(lambda: model.fit(texts).word_vectors_)
    scores = quality.word_scores(folder, vectors.words, vectors.matrix)
    print_table("PPMI, 300 dimensions", {"skemb": cost | scores})


def cross_language(folder):
    records = data.records(folder, "ntrex_parallel")
    english, french, articles = (np.array([r[key] for r in records]) for key in ("en", "fr", "doc"))
    train, test = next(
        GroupShuffleSplit(1, test_size=0.25, random_state=0).split(english, groups=articles)
    )
    paired = [f"{a} {b}" for a, b in zip(english[train], french[train], strict=True)]
    vectorizers = {
        "TfIdf of the English candidates": skemb.TfIdf(),
        "LSA, 100 dimensions": FrozenEstimator(skemb.LSA().fit(paired)),
        "LSA, 500 dimensions": FrozenEstimator(skemb.LSA(n_components=500).fit(paired)),
    }
    rows = {}
    for name, vectorizer in vectorizers.items():
        found = skemb.CosineRanker(vectorizer).fit(english[test]).search(french[test], k=1).indices
        rows[name] = {"Top 1": f"{(found.ravel() == np.arange(len(test))).mean():.1%}"}
    print_table(f"French to English, {len(test)} sentences", rows)


BENCHMARKS = [tfidf, lsa, cooccurrence, ppmi_svd, cross_language]
