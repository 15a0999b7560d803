"""Loading, saving and querying 100,000 words by 300 dimensions, against gensim."""

import tempfile
from pathlib import Path

import numpy as np

import skemb
from skemb.evaluation import analogies
from tests.benchmarks import data
from tests.benchmarks.harness import (
    HEADLINE_RUNS,
    THREADS,
    compare,
    latency,
    measure,
)
from tests.benchmarks.tables import report

FAMILY = "Vector files"
N_WORDS, WIDTH = 100_000, 300


def make_vectors(folder):
    """Trained vectors for the commoner words, so that analogies can hold, and then noise."""
    texts = data.word_benchmark(folder, n_tokens=3.4e6)
    trained = (
        skemb.CBOW(n_components=WIDTH, window=5, epochs=2, n_jobs=THREADS).fit(texts).word_vectors_
    )
    n_more = N_WORDS - len(trained)
    noise = np.random.default_rng(0).standard_normal((n_more, WIDTH), np.float32)
    words = [*trained.words, *(f"{trained.words[i % len(trained)]}{i}" for i in range(n_more))]
    return skemb.WordVectors(words, np.vstack([trained.matrix, noise]).round(5))


def load_skemb(path, options):
    skemb.WordVectors.load(path, limit=10, **options)
    return measure(lambda: skemb.WordVectors.load(path, **options))[1]


def load_gensim(path, binary):
    from gensim.models import KeyedVectors

    return measure(lambda: KeyedVectors.load_word2vec_format(path, binary=binary))[1]


def files_and_queries(folder):
    from gensim.models import KeyedVectors

    vectors, peer = make_vectors(folder), KeyedVectors(WIDTH)
    peer.add_vectors(list(vectors.words), vectors.matrix)
    with tempfile.TemporaryDirectory() as work:
        text, binary, own = (Path(work, name) for name in ("text", "binary", "own"))
        skemb.WordVectors(["a"], [[1]]).save(text, "word2vec")
        saving = {
            "skemb": measure(lambda: vectors.save(text, "word2vec"))[1],
            "gensim": measure(lambda: peer.save_word2vec_format(text))[1],
        }
        report(FAMILY, "Saving text", saving)
        contenders = {"skemb": (load_skemb, {}), "gensim": (load_gensim, False)}
        compare(FAMILY, "Loading text", contenders, text, runs=HEADLINE_RUNS)
        vectors.save(binary, "word2vec-binary")
        vectors.save(own)
        contenders["gensim"] = load_gensim, True
        compare(FAMILY, "Loading binary", contenders, binary)
        contenders = {"skemb": (load_skemb, {"mmap": True}), "reading it": (load_skemb, {})}
        compare(FAMILY, "Mapping our own format", contenders, own)
        queries(folder, work, vectors, peer)


def queries(folder, work, vectors, peer):
    words = list(vectors.words[::400])
    calls = {"skemb": vectors.most_similar, "gensim": peer.most_similar}
    report(
        FAMILY,
        "Neighbours of one word",
        {name: latency(lambda c=call: c("king"), 2) for name, call in calls.items()},
    )
    many = {
        "skemb": measure(lambda: vectors.search(words), 2)[1],
        "gensim": measure(lambda: [*map(peer.most_similar, words)])[1],
    }
    report(FAMILY, "Neighbours of 1,000 words", many)

    lines, part = (folder / "questions-words.txt").read_text().splitlines(), Path(work, "questions")
    part.write_text("\n".join(line for i, line in enumerate(lines) if line[0] == ":" or i % 4 == 0))
    analogies(vectors, part, max_words=5000)
    ours, cost = measure(lambda: analogies(vectors, part).accuracy)
    theirs, peer_cost = measure(lambda: peer.evaluate_word_analogies(part)[0])
    rows = {
        "skemb": cost | {"accuracy": f"{ours:.3f}"},
        "gensim": peer_cost | {"accuracy": f"{theirs:.3f}"},
    }
    report(FAMILY, "A quarter of the analogy test", rows)


BENCHMARKS = [files_and_queries]
