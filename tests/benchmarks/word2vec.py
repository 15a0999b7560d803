"""SkipGram and CBOW against gensim and pWord2Vec."""

import re
import subprocess
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

import skemb
from tests.benchmarks import data, quality
from tests.benchmarks.harness import (
    HEADLINE_RUNS,
    THREADS,
    children_peak,
    compare,
    latency,
    measure,
    race,
)
from tests.benchmarks.tables import report

FAMILY = "Word models"
CORPORA = {
    "17M tokens of Wikipedia": data.word_benchmark,
    "3.4M tokens of Wikipedia": lambda folder: data.word_benchmark(folder, n_tokens=3.4e6),
    "1.7M tokens of Wikipedia": lambda folder: data.word_benchmark(folder, n_tokens=1.7e6),
    "0.85M tokens of Wikipedia": lambda folder: data.word_benchmark(folder, n_tokens=0.85e6),
    "1.7M tokens in tens": lambda folder: data.word_benchmark(folder, 10, 1.7e6),
    "1.5M tokens of a dictionary": lambda folder: data.spaced_words(data.dictionary(folder, 1.5e6)),
    "French news and reviews": lambda folder: data.spaced_words(data.french(folder)),
}


class Task(NamedTuple):
    corpus: str
    n_components: int = 100
    negative: int = 5
    epochs: int = 5
    sample: float = 1e-3  # word2vec's threshold
    loss: str = "negative"

    def scores(self, folder, words, matrix):
        """The test sets are English."""
        return {} if "French" in self.corpus else quality.two_scores(folder, words, matrix)


def matching_subsample(texts, peer_threshold):
    """The threshold at which skemb keeps just more tokens than the peer."""
    counts = np.array([*Counter(word for text in texts for word in text.split()).values()])
    shares = counts[counts >= 5] / counts[counts >= 5].sum()
    peer = shares @ np.minimum(1, np.sqrt(peer_threshold / shares) + peer_threshold / shares)
    ours = peer + 1e-4
    return brentq(lambda t: shares @ np.minimum(1, np.sqrt(t / shares)) - ours, 1e-9, 1)


def fit_skemb(folder, name, task):
    texts = CORPORA[task.corpus](folder)
    model = getattr(skemb, name)(
        n_components=task.n_components,
        negative=task.negative,
        loss=task.loss,
        window=5,
        epochs=task.epochs,
        learning_rate=0.025,
        min_count=5,
        subsample=matching_subsample(texts, task.sample) if task.sample else None,
        n_jobs=THREADS,
    )
    model.fit(texts[: len(texts) // 10])  # loads the kernels
    vectors, cost = measure(lambda: model.fit(texts).word_vectors_)
    return cost | task.scores(folder, vectors.words, vectors.matrix)


def fit_gensim(folder, name, task):
    from gensim.models import Word2Vec

    tokens = [text.split() for text in CORPORA[task.corpus](folder)]
    options = {"vector_size": task.n_components, "epochs": task.epochs, "sample": task.sample}
    options |= {"negative": task.negative} if task.loss == "negative" else {"hs": 1, "negative": 0}
    vectors, cost = measure(
        lambda: Word2Vec(tokens, sg=name == "SkipGram", workers=THREADS, **options).wv
    )
    return cost | task.scores(folder, vectors.index_to_key, vectors.vectors)


def fit_pword2vec(folder, name, task):
    """Intel's program must be on the PATH. It has skip-gram with negative sampling alone."""
    command = (
        f"pWord2Vec -train text -output out.bin -binary 1 -size {task.n_components} -window 5 "
        f"-negative {task.negative} -iter {task.epochs} -sample {task.sample} -alpha 0.025 "
        f"-min-count 5 -batch-size 11 -threads {THREADS} -debug 0"
    ).split()
    with tempfile.TemporaryDirectory() as work:
        Path(work, "text").write_text("\n".join(CORPORA[task.corpus](folder)) + "\n", "utf-8")
        cost = measure(lambda: subprocess.run(command, cwd=work, check=True, capture_output=True))[
            1
        ]
        vectors = skemb.WordVectors.load(Path(work, "out.bin"))
    return cost | children_peak() | task.scores(folder, vectors.words, vectors.matrix)


def both_models(folder, task, remark="", runs=1):
    for name in ("SkipGram", "CBOW"):
        contenders = {"skemb": (fit_skemb,), "gensim": (fit_gensim,)}
        if name == "SkipGram" and task.loss == "negative":
            contenders["pWord2Vec"] = (fit_pword2vec,)
        title = f"`{name}`, {task.corpus}{remark}"
        compare(FAMILY, title, contenders, folder, name, task, runs=runs)


def wikipedia(folder):
    both_models(folder, Task("3.4M tokens of Wikipedia"), runs=HEADLINE_RUNS)


def small(folder):
    for corpus in ("1.5M tokens of a dictionary", "French news and reviews"):
        task = Task(corpus, epochs=3, sample=0)
        both_models(folder, task, ", 3 epochs, no subsampling", HEADLINE_RUNS)


def whole(folder):
    contenders = {"skemb": (fit_skemb,), "pWord2Vec": (fit_pword2vec,)}
    task = Task("17M tokens of Wikipedia")
    compare(FAMILY, f"`SkipGram`, {task.corpus}", contenders, folder, "SkipGram", task)


def shapes(folder):
    tenth = "1.7M tokens of Wikipedia"
    both_models(folder, Task(tenth, n_components=300), ", 300 dimensions")
    both_models(folder, Task(tenth, loss="hierarchical"), ", hierarchical")
    both_models(folder, Task("1.7M tokens in tens"))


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
    model.transform(texts[:2000])
    works = {name: partial(call, texts[:20_000]) for name, call in calls.items()}
    race(FAMILY, "`transform`, 20,000 reviews", works)
    rows = {name: latency(partial(call, short)) for name, call in calls.items()}
    report(FAMILY, "`transform`, ten words", rows)


BENCHMARKS = [wikipedia, small, whole, shapes, transform]
