"""The quality that each model reaches when no parameter is tuned."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import skemb
from tests.benchmarks import data, quality
from tests.benchmarks.harness import (
    THREADS,
    measure,
)
from tests.benchmarks.tables import print_table

MODELS = ["SkipGram", "CBOW", "FastTextEmbedder", "GloVe", "Doc2Vec", "LSA", "PPMIVectorizer"]


def default(name):
    return getattr(skemb, name)(n_jobs=THREADS, random_state=0)


def documents(folder):
    rows, (texts, labels) = {}, data.labelled(folder, "20newsgroups", "train")
    for name in MODELS:
        model = default(name)
        row = {s: quality.document_accuracy(folder, s, model) for s in data.DOCUMENT_SETS}
        clusters = KMeans(20, n_init=3, random_state=0).fit_predict(model.transform(texts))
        nmi = normalized_mutual_info_score(labels, clusters)
        rows[name] = row | {"Mean": float(np.mean([*row.values()])), "NMI": float(nmi)}
    classifiers = {
        "FastTextClassifier": default("FastTextClassifier"),
        "TfIdf and LinearSVC": make_pipeline(skemb.TfIdf(), LinearSVC()),
    }
    for name, model in classifiers.items():
        splits = {
            s: [data.labelled(folder, s, split) for split in ("train", "test")]
            for s in data.DOCUMENT_SETS
        }
        row = {s: 100 * model.fit(*train).score(*test) for s, (train, test) in splits.items()}
        rows[name] = row | {"Mean": float(np.mean([*row.values()]))}
    print_table("Defaults, documents", rows)


def words(folder):
    rows, texts = {}, data.word_benchmark(folder)
    for name in MODELS[:2]:
        vectors, cost = measure(lambda name=name: default(name).fit(texts).word_vectors_)
        rows[name] = cost | quality.word_scores(folder, vectors.words, vectors.matrix)
    print_table("Defaults, words", rows)


BENCHMARKS = [documents, words]
