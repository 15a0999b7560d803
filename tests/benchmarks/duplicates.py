"""`pairs`, `matches` and `groups` against rensa and sparse_dot_topn, from raw strings."""

import os
import re
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

import skemb
from tests.benchmarks import data
from tests.benchmarks.counts import peer_tfidf
from tests.benchmarks.harness import (
    HEADLINE_RUNS,
    THREADS,
    measure,
    race,
)
from tests.benchmarks.tables import report

FAMILY = "Duplicates and joins"
THRESHOLD = 0.8
MOST_HITS = 100  # of a query, for sparse_dot_topn, whose time hardly depends on it
TRIGRAMS = {"analyzer": "char_wb", "ngram_range": (3, 3)}
SUFFIXES = ["", "", "", " Inc", " Inc.", " Ltd", " LLC", " & Co", " Group", " Company"]


def messy_names(folder, n_names=50_000):
    """Capitalised runs of Wikipedia, and the same shuffled, with typos and other suffixes."""
    run = re.compile(r"[A-Z][a-z]+(?: [A-Z][a-z]+){1,4}")
    found = sorted({name for text in data.wikipedia_articles(folder) for name in run.findall(text)})
    random = np.random.default_rng(0)
    names = [found[i] for i in random.choice(len(found), n_names, replace=False)]

    def with_typos(name):
        for _ in range(random.integers(3)):
            place, letter = random.integers(len(name)), chr(random.integers(97, 123))
            edits = [letter, "", letter + name[place]]
            name = name[:place] + edits[random.integers(3)] + name[place + 1 :]
        return name

    def with_suffixes(batch):
        return [name + SUFFIXES[random.integers(len(SUFFIXES))] for name in batch]

    return with_suffixes(names), with_suffixes(map(with_typos, random.permutation(names).tolist()))


def cells(matrix):
    return set(zip(*(axis.tolist() for axis in matrix.nonzero()), strict=True))


def minhash_pairs(texts, tokenize, n_hashes, n_bands):
    """Tokens are streamed, which spares the garbage collector most of its work."""
    from rensa import RMinHash, RMinHashLSH

    sketches = RMinHash.from_token_sets((tokenize(text.lower()) for text in texts), n_hashes, 0)
    index = RMinHashLSH(THRESHOLD, n_hashes, n_bands)
    index.insert_many(sketches)
    return {
        (i, j)
        for i, candidates in enumerate(index.query_all(sketches))
        for j in candidates
        if i < j and sketches[i].jaccard(sketches[j]) >= THRESHOLD
    }


def jaccard_pairs(folder):
    """The peer's recall is of the exact pairs with its own tokens."""
    os.environ["RAYON_NUM_THREADS"] = str(THREADS)
    texts = data.texts(folder, "imdb")
    ranker = skemb.JaccardRanker(n_jobs=THREADS)
    works = {"skemb": lambda: ranker.fit(texts).pairs(THRESHOLD)}
    works["skemb"]()
    for name, tokenize in {"words": re.compile(r"\w+").findall, "`str.split`": str.split}.items():
        exact = cells(skemb.JaccardRanker(tokenizer=tokenize).fit(texts).pairs(THRESHOLD))
        works["rensa"] = partial(minhash_pairs, texts, tokenize, 32, 4)  # its quickest setting
        task = f"Jaccard pairs of 50,000 reviews, with rensa on {name}"
        race(FAMILY, task, works, HEADLINE_RUNS, partial(peers_recall, exact))


def peers_recall(exact, found):
    return (
        {"the peer's recall": f"{len(found & exact) / len(exact):.1%}"}
        if type(found) is set
        else {}
    )


def top_n(queries, documents):
    from sparse_dot_topn import sp_matmul_topn

    postings = documents.T.tocsr()
    return sp_matmul_topn(queries, postings, MOST_HITS, threshold=THRESHOLD, n_threads=THREADS)


def cosine_pairs(folder):
    texts = data.texts(folder, "imdb")[:20_000]

    def peer(n_blocks=10):
        """Each block meets only itself and later ones, which nearly halves the work."""
        matrix, size = peer_tfidf().fit_transform(texts), len(texts) // n_blocks
        return {
            (start + i, start + j)
            for start in range(0, len(texts), size)
            for i, j in cells(sparse.triu(top_n(matrix[start : start + size], matrix[start:]), 1))
        }

    ranker = skemb.CosineRanker(n_jobs=THREADS)
    works = {"skemb": lambda: ranker.fit(texts).pairs(THRESHOLD), "sparse_dot_topn": peer}
    twin = skemb.CosineRanker(skemb.TfIdf(tokenizer=re.compile(r"\w+").findall)).fit(texts)
    judge = partial(peers_recall, cells(twin.pairs(THRESHOLD)))
    race(FAMILY, "Cosine pairs of 20,000 reviews", works, HEADLINE_RUNS, judge)


def names(folder):
    """The peer drops a query's unknown trigrams, and so finds some more pairs."""
    clean, messy = messy_names(folder)

    def peer():
        vectorizer = TfidfVectorizer(dtype=np.float32, **TRIGRAMS)
        documents = vectorizer.fit_transform(clean)
        return top_n(vectorizer.transform(messy), documents)

    ranker = skemb.CosineRanker(skemb.TfIdf(n_jobs=THREADS, **TRIGRAMS), n_jobs=THREADS)
    works = {"skemb": lambda: ranker.fit(clean).matches(messy, THRESHOLD), "sparse_dot_topn": peer}
    works["skemb"]()
    task = f"{len(clean):,} names against the same with typos"
    race(FAMILY, task, works, HEADLINE_RUNS, lambda found: {"pairs": found.nnz})


def floods(folder):
    reviews = data.texts(folder, "imdb")
    notice = "Your order number {} has been shipped and will be with you in two or three days"
    numbered = [notice.format(i) for i in range(100_000)]
    for name, texts in {
        "100,000 copies": [notice] * 100_000,
        "100,000 copies that differ in a number": numbered,
        "those among 50,000 reviews": reviews + numbered,
    }.items():
        ranker = skemb.JaccardRanker(n_jobs=THREADS).fit(texts)
        labels, cost = measure(partial(ranker.groups, THRESHOLD), 2)
        cost["groups"] = int(labels.max()) + 1
        report(FAMILY, f"Jaccard groups of {name}, after the fit", {"skemb": cost})


BENCHMARKS = [jaccard_pairs, cosine_pairs, names, floods]
