"""GloVe, fastText, Doc2Vec and Phrases against their references."""

import re
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import skemb
from tests.benchmarks import data, peers, quality
from tests.benchmarks.harness import (
    HEADLINE_RUNS,
    THREADS,
    children_peak,
    compare,
    isolated,
    measure,
)
from tests.benchmarks.tables import report
from tests.benchmarks.word2vec import CORPORA, FAMILY, matching_subsample

SPLIT = re.compile(r"\w+").findall
CORPUS = "0.85M tokens of Wikipedia"  # the peers take minutes on more


def glove_skemb(folder):
    texts = CORPORA[CORPUS](folder)
    model = skemb.GloVe(
        window=10, x_max=10, learning_rate=0.05, min_count=5, epochs=15, n_jobs=THREADS
    ).fit(texts[:100])
    vectors, cost = measure(lambda: model.fit(texts).word_vectors_)
    return cost | quality.two_scores(folder, vectors.words, vectors.matrix)


def glove_stanford(folder):
    texts = CORPORA[CORPUS](folder)
    with tempfile.TemporaryDirectory() as work:
        Path(work, "text").write_text("\n".join(texts))
        cost = measure(lambda: peers.run_glove(work, min_count=5, n_threads=THREADS))[1]
        vectors = skemb.WordVectors.load(Path(work, "out.txt"))
    cost |= children_peak()
    return cost | quality.two_scores(folder, vectors.words, vectors.matrix)


def glove(folder):
    """Needs Stanford's four programs on the PATH."""
    contenders = {"skemb": (glove_skemb,), "Stanford": (glove_stanford,)}
    compare(FAMILY, f"`GloVe`, {CORPUS}", contenders, folder, runs=HEADLINE_RUNS)


def subwords_skemb(folder):
    texts = CORPORA[CORPUS](folder)
    options = {"window": 5, "epochs": 5, "min_count": 5, "learning_rate": 0.05, "n_jobs": THREADS}
    model = skemb.FastTextEmbedder(subsample=matching_subsample(texts, 1e-4), **options)
    model.fit(texts[:100])
    vectors, cost = measure(lambda: model.fit(texts).word_vectors_)
    return cost | quality.two_scores(folder, vectors.words, vectors.matrix)


def subwords_fasttext(folder):
    import fasttext

    with tempfile.TemporaryDirectory() as work:
        Path(work, "text").write_text("\n".join(CORPORA[CORPUS](folder)))
        model, cost = measure(
            lambda: fasttext.train_unsupervised(f"{work}/text", thread=THREADS, verbose=0)
        )
    matrix = np.array([model[word] for word in model.words])
    return cost | quality.two_scores(folder, model.words, matrix)


def subwords_gensim(folder):
    from gensim.models import FastText

    tokens = [text.split() for text in CORPORA[CORPUS](folder)]
    options = {"sg": 1, "alpha": 0.05, "sample": 1e-4, "ns_exponent": 0.5, "workers": THREADS}
    vectors, cost = measure(lambda: FastText(tokens, **options).wv)
    return cost | quality.two_scores(folder, vectors.index_to_key, vectors.vectors)


def subwords(folder):
    contenders = {
        "skemb": (subwords_skemb,),
        "fastText": (subwords_fasttext,),
        "gensim": (subwords_gensim,),
    }
    compare(FAMILY, f"`FastTextEmbedder`, {CORPUS}", contenders, folder, runs=HEADLINE_RUNS)


def imdb(folder):
    """Shuffled, since the file is sorted by label and the peers read in order."""
    for split in ("train", "test"):
        texts, labels = data.labelled(folder, "imdb", split)
        order = np.random.default_rng(0).permutation(len(texts))
        yield [texts[i] for i in order], np.array(labels)[order]


def doc2vec_run(folder, architecture, is_ours):
    """Train on 10,000 reviews; infer 5,000 of them and 5,000 others for a classifier."""
    (train, train_labels), (test, test_labels) = imdb(folder)
    train = train[:10_000]
    tokens, new = [SPLIT(text.lower()) for text in train], train[:5000] + test[:5000]
    if is_ours:
        subsample = matching_subsample(map(" ".join, tokens), 1e-3)
        options = {"epochs": 10, "min_count": 5, "learning_rate": 0.025, "n_jobs": THREADS}
        model = skemb.Doc2Vec(architecture=architecture, subsample=subsample, window=5, **options)
        model.fit(train[:200]).transform(train[:200])
        training = measure(lambda: model.fit(train))[1]
        rows, inference = measure(lambda: model.transform(new))
    else:
        from gensim.models.doc2vec import Doc2Vec, TaggedDocument

        tagged = [TaggedDocument(t, [i]) for i, t in enumerate(tokens)]
        new = [SPLIT(t.lower()) for t in new]
        options = {"dm": architecture == "dm", "dm_mean": 1, "workers": THREADS}
        model, training = measure(lambda: Doc2Vec(tagged, epochs=10, **options))
        with ThreadPoolExecutor(THREADS) as pool:
            attempts = [
                measure(lambda run=run: np.array([*run(model.infer_vector, new)]))
                for run in (map, pool.map)
            ]
        rows, inference = min(attempts, key=lambda attempt: attempt[1]["Seconds"])
    rows = normalize(rows)
    classifier = LogisticRegression(max_iter=1000).fit(rows[:5000], train_labels[:5000])
    return training, inference | {
        "accuracy": 100 * classifier.score(rows[5000:], test_labels[:5000])
    }


def doc2vec(folder):
    for architecture in ("dbow", "dm"):
        ours, theirs = (isolated(doc2vec_run, folder, architecture, side) for side in (True, False))
        for i, step in enumerate(("training", "inference")):
            task = f"`Doc2Vec`, {architecture}, {step}, 10,000 reviews"
            report("Document models", task, {"skemb": ours[i], "gensim": theirs[i]})


def phrases_run(folder, is_ours):
    texts = data.texts(folder, "imdb")
    if is_ours:
        model = skemb.Phrases(n_jobs=THREADS)
        model.fit_transform(texts[:2000])
        joined, cost = measure(lambda: model.fit_transform(texts))
    else:
        from gensim.models.phrases import Phrases

        tokens = [SPLIT(text.lower()) for text in texts]
        joined, cost = measure(
            lambda: list(Phrases(tokens, threshold=0.5, scoring="npmi").freeze()[tokens])
        )
    return cost | {
        "joined tokens": sum(
            n for word, n in Counter(w for t in joined for w in t).items() if "_" in word
        )
    }


def phrases(folder):
    compare(
        "Count models",
        "`Phrases`, fit and transform of 50,000 reviews",
        {"skemb": (phrases_run, True), "gensim": (phrases_run, False)},
        folder,
    )


BENCHMARKS = [glove, subwords, doc2vec, phrases]
