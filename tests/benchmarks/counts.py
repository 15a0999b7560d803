"""TfIdf, LSA and the co-occurrence counter against scikit-learn and vectorizers."""

from functools import partial

import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GroupShuffleSplit
from sklearn.pipeline import make_pipeline

import skemb
from tests.benchmarks import data, quality
from tests.benchmarks.harness import (
    HEADLINE_RUNS,
    THREADS,
    compare,
    latency,
    measure,
    race,
)
from tests.benchmarks.tables import report

CYRILLIC = str.maketrans(
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "абцдефгхийклмнопчрстужвшызАБЦДЕФГХИЙКЛМНОПЧРСТУЖВШЫЗ",
)
FAMILY = "Count models"
CORPORA = {
    "50,000 reviews": lambda folder: data.texts(folder, "imdb"),
    "4M tokens of a dictionary": lambda folder: data.dictionary(folder, 4e6),
    "Wikipedia's first 60,000 paragraphs": lambda folder: data.paragraphs(folder)[:60_000],
    "12,500 reviews": lambda folder: data.texts(folder, "imdb")[:12_500],
    "12,500 reviews in Cyrillic": lambda folder: [
        text.translate(CYRILLIC) for text in data.texts(folder, "imdb")[:12_500]
    ],
}
TERMS = {
    "words": {},
    "words and bigrams": {"ngram_range": (1, 2)},
    "`char_wb` 3 to 5": {"analyzer": "char_wb", "ngram_range": (3, 5)},
}


def peer_tfidf(**options):
    pattern = {} if "analyzer" in options else {"token_pattern": r"\w+"}
    return TfidfVectorizer(sublinear_tf=True, dtype=np.float32, **pattern, **options)


def time_tfidf(folder, corpus, terms, is_ours):
    texts, options = CORPORA[corpus](folder), TERMS[terms]
    model = skemb.TfIdf(n_jobs=THREADS, **options) if is_ours else peer_tfidf(**options)
    model.fit_transform(texts[: len(texts) // 20])
    rows, cost = measure(lambda: model.fit_transform(texts))
    return cost | {"terms": rows.shape[1]}


def tfidf(folder):
    contenders = {"skemb": (time_tfidf, True), "scikit-learn": (time_tfidf, False)}
    for corpus, terms, runs in [
        ("50,000 reviews", "words", HEADLINE_RUNS),
        ("4M tokens of a dictionary", "words", HEADLINE_RUNS),
        ("Wikipedia's first 60,000 paragraphs", "words", HEADLINE_RUNS),
        ("12,500 reviews in Cyrillic", "words", 1),
        ("12,500 reviews", "words and bigrams", 1),
        ("12,500 reviews", "`char_wb` 3 to 5", 1),
    ]:
        compare(
            FAMILY, f"`TfIdf` of {terms}, {corpus}", contenders, folder, corpus, terms, runs=runs
        )


def tfidf_transform(folder):
    texts = data.texts(folder, "imdb")
    models = {"skemb": skemb.TfIdf(n_jobs=THREADS), "scikit-learn": peer_tfidf()}
    for model in models.values():
        model.fit(texts[:25_000]).transform(texts[:2000])
    works = {name: partial(model.transform, texts[25_000:]) for name, model in models.items()}
    race(FAMILY, "`TfIdf.transform`, 25,000 reviews", works)
    rows = {name: latency(partial(m.transform, [texts[0][:60]])) for name, m in models.items()}
    report(FAMILY, "`TfIdf.transform`, ten words", rows)


def time_lsa(folder, is_ours):
    texts = data.texts(folder, "imdb")
    model = skemb.LSA(n_jobs=THREADS) if is_ours else make_pipeline(peer_tfidf(), TruncatedSVD(100))
    model.fit_transform(texts[:1000])
    cost = measure(lambda: model.fit_transform(texts))[1]
    explained = (model if is_ours else model[-1]).explained_variance_ratio_.sum()
    return cost | {"explained variance": f"{explained:.4f}"}


def lsa(folder):
    contenders = {"skemb": (time_lsa, True), "scikit-learn": (time_lsa, False)}
    compare(FAMILY, "`LSA`, 50,000 reviews", contenders, folder)


def count_skemb(folder):
    texts = data.word_benchmark(folder, n_tokens=3.4e6)
    options = {"association": "count", "window": 10, "min_count": 5, "max_contexts": None}
    model = skemb.PPMIVectorizer(n_jobs=THREADS, **options).fit(texts[:100])
    cost = measure(lambda: model.fit(texts))[1]
    return cost | {"cells": model.cooccurrences_.nnz}


def count_vectorizers(folder):
    from vectorizers import TokenCooccurrenceVectorizer

    tokens = [text.split() for text in data.word_benchmark(folder, n_tokens=3.4e6)]
    options = {"window_radii": 10, "window_orientations": "after", "normalize_windows": False}

    def count(documents):  # one direction, mirrored, is its fastest way to the symmetric table
        model = TokenCooccurrenceVectorizer(
            min_occurrences=5, n_threads=THREADS, coo_initial_memory="2 GiB", **options
        )
        after = model.fit_transform(documents)
        return after + after.T

    count(tokens[:100])
    table, cost = measure(lambda: count(tokens))
    return cost | {"cells": table.nnz}


def cooccurrence(folder):
    contenders = {"skemb": (count_skemb,), "vectorizers": (count_vectorizers,)}
    compare(FAMILY, "Co-occurrences of 3.4M tokens, window 10", contenders, folder)


def ppmi_svd(folder):
    texts = data.word_benchmark(folder, n_tokens=3.4e6)
    model = skemb.PPMIVectorizer(n_components=300, n_jobs=THREADS)
    vectors, cost = measure(lambda: model.fit(texts).word_vectors_)
    scores = quality.two_scores(folder, vectors.words, vectors.matrix)
    report(FAMILY, "`PPMIVectorizer`, 3.4M tokens, 300 dimensions", {"skemb": cost | scores})


def cross_language(folder):
    records = data.records(folder, "ntrex_parallel")
    english, french, articles = (np.array([r[key] for r in records]) for key in ("en", "fr", "doc"))
    train, test = next(
        GroupShuffleSplit(1, test_size=0.25, random_state=0).split(english, groups=articles)
    )
    paired = [f"{a} {b}" for a, b in zip(english[train], french[train], strict=True)]
    vectorizers = {
        "`TfIdf`": skemb.TfIdf(),
        "`LSA`": FrozenEstimator(skemb.LSA().fit(paired)),
        "with 500 dimensions": FrozenEstimator(skemb.LSA(n_components=500).fit(paired)),
    }
    top = {}
    for name, vectorizer in vectorizers.items():
        ranker = skemb.CosineRanker(vectorizer).fit(english[test])
        found, cost = measure(partial(ranker.search, french[test], k=1), 2)
        top[name] = f"{(found.indices.ravel() == np.arange(len(test))).mean():.1%}"
    task = f"Finding the translations of {len(test)} sentences, after a fit on joined pairs"
    report(FAMILY, task, {"skemb": cost | top})


BENCHMARKS = [tfidf, tfidf_transform, lsa, cooccurrence, ppmi_svd, cross_language]
