"""Readers for the benchmark data folder; docs/benchmarks.md lists its files."""

import gzip
import json
import math
import re
from itertools import accumulate, takewhile

DOCUMENT_SETS = [
    "trec_questions",
    "banking77",
    "ag_news_7600",
    "fr_news",
    "polarity_v2",
    "20newsgroups",
]


def records(folder, name):
    with gzip.open(folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def texts(folder, name):
    return [record["text"] for record in records(folder, name)]


def labelled(folder, name, split):
    rows = [record for record in records(folder, name) if record["split"] == split]
    return [row["text"] for row in rows], [row["label"] for row in rows]


def wikipedia_articles(folder):
    with gzip.open(folder / "enwiki17m.txt.gz", "rt", encoding="utf-8", newline="\n") as file:
        yield from (line.rstrip("\n") for line in file)


def paragraphs(folder):
    return [part for article in wikipedia_articles(folder) for part in article.split("\t")]


def word_benchmark(folder, length=1000, n_tokens=math.inf):
    """Wikipedia as runs of [a-z], cut into documents of `length` tokens."""
    documents, rest = [], []
    for article in wikipedia_articles(folder):
        rest += re.findall("[a-z]+", article.lower())
        whole = len(rest) - len(rest) % length
        documents += [" ".join(rest[i : i + length]) for i in range(0, whole, length)]
        rest = rest[whole:]
        if len(documents) * length >= n_tokens:
            return documents[: int(n_tokens) // length]
    return [*documents, " ".join(rest)]


def dictionary(folder, n_tokens):
    """The first paragraphs of GCIDE, which are short and have many distinct words."""
    with gzip.open(folder / "gcide.dict.dz", "rt", encoding="latin-1") as file:
        entries = [" ".join(entry.split()) for entry in file.read().split("\n\n")]
    ends = accumulate(len(re.findall(r"\w+", entry)) for entry in entries)
    return entries[: sum(1 for _ in takewhile(lambda end: end <= n_tokens, ends))]


def french(folder):
    sentences = [record["fr"] for record in records(folder, "ntrex_parallel")]
    return texts(folder, "fr_news") + texts(folder, "fr_amazon_polarity") + sentences


def spaced_words(documents):
    """Runs of letters in lower case, which every tokenizer reads alike."""
    return [" ".join(re.findall(r"[^\W\d_]+", text.lower())) for text in documents]
