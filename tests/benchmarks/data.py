"""Readers for the benchmark data folder; docs/benchmarks.md lists its files."""

import gzip
import json
import re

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


def word_benchmark(folder, length=1000):
    """Wikipedia as runs of [a-z], cut into documents of `length` tokens."""
    documents, rest = [], []
    for article in wikipedia_articles(folder):
        rest += re.findall("[a-z]+", article.lower())
        whole = len(rest) - len(rest) % length
        documents += [" ".join(rest[i : i + length]) for i in range(0, whole, length)]
        rest = rest[whole:]
    return [*documents, " ".join(rest)]
