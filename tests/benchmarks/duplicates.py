"""`pairs`, `matches` and `groups` against rensa and sparse_dot_topn, from raw strings."""

import os
import re

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

import skemb
from tests.benchmarks import data
from tests.benchmarks.counts import peer_tfidf
from tests.benchmarks.harness import THREADS, measure, print_comparison, print_table

THRESHOLD = 0.8
MOST_HITS = 100  # of a query, for sparse_dot_topn, whose time hardly depends on it
TRIGRAMS = {"analyzer": "char_wb", "ngram_range": (3, 3)}
SUFFIXES = ["", "", "", " Inc", " Inc.", " Ltd", " LLC", " & Co", " Group", " Company"]


def messy_names(folder, n_names=100_000):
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


def agreement(found, exact):
    shared = len(found & exact)
    return {
        "Pairs": len(found),
        "Recall": f"{shared / len(exact):.1%}",
        "Precision": f"{shared / len(found):.1%}",
    }


def ours(work):
    work()
    found, cost = measure(work, 3)
    return cost | {"Pairs": found.nnz}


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
    rows = {"skemb": ours(lambda: skemb.JaccardRanker(n_jobs=THREADS).fit(texts).pairs(THRESHOLD))}
    for name, tokenize in {"words": re.compile(r"\w+").findall, "str.split": str.split}.items():
        exact = cells(skemb.JaccardRanker(tokenizer=tokenize).fit(texts).pairs(THRESHOLD))
        for n_hashes, n_bands in ((128, 16), (64, 8), (32, 4)):
            setting = tokenize, n_hashes, n_bands
            found, cost = measure(lambda setting=setting: minhash_pairs(texts, *setting), 3)
            rows[f"rensa, {name}, {n_hashes} hashes"] = cost | agreement(found, exact)
    print_comparison("Jaccard pairs of 50,000 reviews", rows)


def top_n(queries, documents):
    from sparse_dot_topn import sp_matmul_topn

    postings = documents.T.tocsr()
    return sp_matmul_topn(queries, postings, MOST_HITS, threshold=THRESHOLD, n_threads=THREADS)


def cosine_pairs(folder):
    texts = data.texts(folder, "imdb")

    def peer(n_blocks=10):
        """Each block meets only itself and later ones, which nearly halves the work."""
        matrix, size = peer_tfidf().fit_transform(texts), len(texts) // n_blocks
        return {
            (start + i, start + j)
            for start in range(0, len(texts), size)
            for i, j in cells(sparse.triu(top_n(matrix[start : start + size], matrix[start:]), 1))
        }

    rows = {"skemb": ours(lambda: skemb.CosineRanker(n_jobs=THREADS).fit(texts).pairs(THRESHOLD))}
    twin = skemb.CosineRanker(skemb.TfIdf(tokenizer=re.compile(r"\w+").findall)).fit(texts)
    found, cost = measure(peer)
    rows["sparse_dot_topn"] = cost | agreement(found, cells(twin.pairs(THRESHOLD)))
    print_comparison("Cosine pairs of 50,000 reviews", rows)


def names(folder):
    """The peer drops a query's unknown trigrams, and so finds some more pairs."""
    clean, messy = messy_names(folder)

    def peer():
        vectorizer = TfidfVectorizer(dtype=np.float32, **TRIGRAMS)
        documents = vectorizer.fit_transform(clean)
        return top_n(vectorizer.transform(messy), documents)

    ranker = skemb.CosineRanker(skemb.TfIdf(n_jobs=THREADS, **TRIGRAMS), n_jobs=THREADS)
    rows = {"skemb": ours(lambda: ranker.fit(clean).matches(messy, THRESHOLD))}
    found, cost = measure(peer)
    rows["sparse_dot_topn"] = cost | {"Pairs": found.nnz}
    print_comparison("100,000 names against 100,000", rows)


def collections(folder):
    """Each with the options of its terms."""
    reviews = data.texts(folder, "imdb")
    paragraphs = [p for article in data.wikipedia_articles(folder) for p in article.split("\t")]
    return {
        "reviews": (reviews, {}),
        "reviews, shingles": (reviews, {"ngram_range": (3, 3)}),
        "Wikipedia": (paragraphs, {}),
        "banking77": (data.texts(folder, "banking77"), {}),
    }


def thresholds(folder):
    rows = {}
    for name, (texts, options) in collections(folder).items():
        for kind, ranker in {
            "Jaccard": skemb.JaccardRanker(n_jobs=THREADS, **options),
            "Cosine": skemb.CosineRanker(skemb.TfIdf(n_jobs=THREADS, **options), n_jobs=THREADS),
        }.items():
            row = rows[f"{kind}, {name}"] = {}
            row["Fit"] = measure(lambda r=ranker, texts=texts: r.fit(texts))[1]["Seconds"]
            for least in (0.95, 0.8, 0.5, 0.3):
                row[str(least)] = measure(lambda r=ranker, t=least: r.pairs(t))[1]["Seconds"]
    print_table("Seconds for the fit, and for the pairs at each threshold", rows)


def floods(folder):
    reviews = data.texts(folder, "imdb")
    notice = "Your order number {} has been shipped and will be with you in two or three days"
    rows = {}
    for name, texts in {
        "100,000 copies": [notice] * 100_000,
        "100,000 with another number": [notice.format(i) for i in range(100_000)],
        "Those among 50,000 reviews": reviews + [notice.format(i) for i in range(100_000)],
    }.items():
        ranker = skemb.JaccardRanker(n_jobs=THREADS).fit(texts)
        labels, cost = measure(lambda ranker=ranker: ranker.groups(THRESHOLD), 2)
        rows[name] = cost | {"Groups": int(labels.max()) + 1}
    print_table("Jaccard groups", rows)


BENCHMARKS = [jaccard_pairs, cosine_pairs, names, thresholds, floods]
