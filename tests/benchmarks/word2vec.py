"""SkipGram and CBOW against gensim."""

import re
from collections import Counter

import numpy as np
from scipy.optimize import brentq

import skemb
from tests.benchmarks import data, quality
from tests.benchmarks.harness import THREADS, avx2_only, compare, latency, measure, print_comparison

USUAL = {"n_components": 100, "negative": 5, "length": 1000, "share": 1}
SHAPES = {
    "300 dimensions": {"n_components": 300},
    "15 negatives": {"negative": 15},
    "ten-token documents": {"length": 10},
}


def documents(folder, shape):
    texts = data.word_benchmark(folder, shape["length"])
    return texts[: int(len(texts) * shape["share"])]


def matching_subsample(texts, peer_threshold):
    """The threshold at which skemb keeps just more tokens than the peer, and both shares."""
    counts = np.array([*Counter(word for text in texts for word in text.split()).values()])
    shares = counts[counts >= 5] / counts[counts >= 5].sum()
    peer = shares @ np.minimum(1, np.sqrt(peer_threshold / shares) + peer_threshold / shares)
    ours = peer + 1e-4
    threshold = brentq(lambda t: shares @ np.minimum(1, np.sqrt(t / shares)) - ours, 1e-9, 1)
    return threshold, f"{ours:.2%}", f"{peer:.2%}"


def fit_skemb(folder, name, shape, changes=()):
    texts = documents(folder, shape)
    subsample, kept, _ = matching_subsample(texts, 1e-3)
    model = getattr(skemb, name)(
        n_components=shape["n_components"],
        negative=shape["negative"],
        window=5,
        epochs=5,
        learning_rate=0.025,
        min_count=5,
        subsample=subsample,
        n_jobs=THREADS,
    ).set_params(**dict(changes))
    model.fit(texts[: 50_000 // shape["length"]])  # fills the compile cache
    vectors, cost = measure(lambda: model.fit(texts).word_vectors_)
    return cost | {"Kept": kept} | quality.word_scores(folder, vectors.words, vectors.matrix)


def fit_gensim(folder, name, shape, changes=()):
    from gensim.models import Word2Vec

    texts = documents(folder, shape)
    tokens, kept = [text.split() for text in texts], matching_subsample(texts, 1e-3)[2]
    options = {"vector_size": shape["n_components"], "negative": shape["negative"]} | dict(changes)
    vectors, cost = measure(
        lambda: Word2Vec(tokens, sg=name == "SkipGram", workers=THREADS, **options).wv
    )
    return (
        cost | {"Kept": kept} | quality.word_scores(folder, vectors.index_to_key, vectors.vectors)
    )


CONTENDERS = {"skemb": (fit_skemb,), "gensim": (fit_gensim,)}


def fit(folder):
    for name in ("SkipGram", "CBOW"):
        compare(name, CONTENDERS, folder, name, USUAL)


def shapes(folder):
    for title, change in SHAPES.items():
        for name in ("SkipGram", "CBOW"):
            compare(f"{name}, {title}", CONTENDERS, folder, name, USUAL | change | {"share": 0.2})


def avx2(folder):
    with avx2_only():
        compare("SkipGram, AVX2 only, whole corpus", CONTENDERS, folder, "SkipGram", USUAL)
        for name in ("SkipGram", "CBOW"):
            compare(f"{name}, AVX2 only", CONTENDERS, folder, name, USUAL | {"share": 0.2})


def transform(folder):
    from gensim.models import KeyedVectors

    texts = data.texts(folder, "imdb")
    model = skemb.CBOW(epochs=1, n_jobs=THREADS).fit(texts)
    peer = KeyedVectors(100)
    peer.add_vectors(list(model.vocabulary_), model.word_vectors_.matrix)
    split = re.compile(r"\w+").findall

    def loop(batch):
        return np.array(
            [peer.get_mean_vector(split(t.lower()), pre_normalize=False) for t in batch]
        )

    short = ["A short review of a film that was rather good"]
    calls = {"skemb": model.transform, "gensim": loop}
    rows = {name: measure(lambda call=call: call(texts), 2)[1] for name, call in calls.items()}
    print_comparison("transform, 50,000 reviews", rows)
    rows = {name: latency(lambda call=call: call(short)) for name, call in calls.items()}
    print_comparison("transform, ten words", rows)


BENCHMARKS = [fit, shapes, avx2, transform]
