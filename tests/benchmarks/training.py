"""The price of a seed, and the quality of `partial_fit`."""

import copy
import time
from itertools import islice

import numpy as np
from sklearn.svm import LinearSVC

import skemb
from tests.benchmarks import data, quality
from tests.benchmarks.harness import (
    THREADS,
    compare,
    measure,
)
from tests.benchmarks.tables import print_table

FAMILY = "SkipGram", "CBOW", "FastTextEmbedder"


def fit_default(folder, name, n_jobs, seed):
    texts = data.word_benchmark(folder, n_tokens=3.4e6)
    model = getattr(skemb, name)(n_jobs=n_jobs, random_state=seed)
    model.fit(texts[:50])
    vectors, cost = measure(lambda: model.fit(texts).word_vectors_)
    return cost | quality.two_scores(folder, vectors.words, vectors.matrix)


def seeds(folder):
    contenders = {"skemb": (fit_default, THREADS, 0), "no seed": (fit_default, THREADS, None)}
    for name in FAMILY:
        compare("Word models", f"`{name}`, its defaults with a seed", contenders, folder, name)


def streamed(model, texts, size):
    for start in range(0, len(texts), size):
        model.partial_fit(texts[start : start + size])
    return model


def men(folder, model, words):
    """Over the pairs of `words`, so that all the models meet the same ones."""
    words = [word for word in words if word in model.vocabulary_]
    return quality.similarity(folder, "men", words, model.word_vectors_[words])


def batches(folder):
    articles = islice(data.wikipedia_articles(folder), 1200)
    wikipedia = [paragraph for article in articles for paragraph in article.split("\t")]
    reviews = data.labelled(folder, "imdb", "train")[0][:1000]
    news, labels = data.labelled(folder, "20newsgroups", "train")
    news, labels = [news[i] for i in np.argsort(labels, kind="stable")], sorted(labels)
    test, test_labels = data.labelled(folder, "20newsgroups", "test")

    def accuracy(model):
        classifier = LinearSVC().fit(model.transform(news[::4]), labels[::4])
        return classifier.score(model.transform(test), test_labels)

    rows = {}
    for name in FAMILY:

        def new(name=name, **parameters):
            return getattr(skemb, name)(n_jobs=THREADS, random_state=0, **parameters)

        first = new().fit(wikipedia)
        words = first.word_vectors_.words
        start = time.perf_counter()
        continued = streamed(copy.copy(first), reviews, 10)
        seconds = time.perf_counter() - start
        shuffled = [news[i] for i in np.random.default_rng(0).permutation(len(news))]
        rows[name] = {
            "MEN, one fit": men(folder, new().fit(wikipedia + reviews), words),
            "One batch": men(folder, copy.copy(first).partial_fit(reviews), words),
            "100 batches": men(folder, continued, words),
            "ms a batch": 10 * seconds,
            "MEN, one pass": men(folder, new(epochs=1).fit(wikipedia), words),
            "Stream": men(folder, streamed(new(), wikipedia, 200), words),
            "Accuracy, one pass": accuracy(new(epochs=1).fit(news)),
            "Shuffled": accuracy(streamed(new(), shuffled, 100)),
            "Sorted": accuracy(streamed(new(), news, 100)),
        }
    print_table("partial_fit", rows)


BENCHMARKS = [seeds, batches]
