"""How well the rankers rank: on judged collections, and on tasks that are built from other data."""

import re
from collections import defaultdict
from functools import partial

import numpy as np

import skemb
from skemb.evaluation import RankingScorer
from tests.benchmarks import data
from tests.benchmarks.harness import (
    HEADLINE_RUNS,
    race,
)
from tests.benchmarks.rankers import K, judged
from tests.benchmarks.tables import print_table

SEEDS = range(5)
STEMS = {"stemmer": "english"}


def judged_collections(folder):
    """A ranker that draws random numbers gets the mean over the seeds, and their range."""
    stop = {"stop_words": "english"}
    rankers = [
        skemb.JaccardRanker(),
        skemb.MatchingScoreRanker(),
        skemb.CosineRanker(),
        skemb.CosineRanker(skemb.LSA()),
        skemb.CosineRanker(skemb.SkipGram()),
        skemb.CosineRanker(skemb.TextEmbedder(**STEMS)),
        *(
            skemb.BM25Ranker(feedback=n, **options)
            for options in ({}, STEMS, STEMS | stop)
            for n in (0, 5)
        ),
        *(skemb.HybridRanker(**options) for options in ({}, STEMS, STEMS | stop)),
    ]
    rows = defaultdict(dict)
    names = [" ".join(repr(ranker).split()) for ranker in rankers]
    for collection in ("cranfield", "nfcorpus"):
        texts, *test = judged(folder, collection)
        scorers = RankingScorer(*test), RankingScorer(*test, metric="ndcg", k=K)
        for name, ranker in zip(names, rankers, strict=True):
            paths = [path for path in ranker.get_params() if path.endswith("random_state")]
            scores = []
            for seed in SEEDS if paths else [0]:
                ranker.set_params(**dict.fromkeys(paths, seed)).fit(texts)
                scores.append([scorer(ranker) for scorer in scorers])
            precisions, gains = np.transpose(scores)
            spread = f" ({gains.min():.3f} to {gains.max():.3f})" if paths else ""
            rows[name][f"{collection} MAP"] = f"{precisions.mean():.3f}"
            rows[name][f"{collection} nDCG@10"] = f"{gains.mean():.3f}{spread}"
    print_table("Relevance", rows)


def same_label(folder, name):
    """A test document seeks the training documents of its class."""
    texts, labels = data.labelled(folder, name, "train")
    queries, sought = data.labelled(folder, name, "test")
    rows = np.random.default_rng(0).permutation(len(queries))[:300]
    labels = np.array(labels)
    return texts, [queries[i] for i in rows], [np.flatnonzero(labels == sought[i]) for i in rows]


def headlines(articles):
    """The first piece of an article seeks the other pieces."""
    texts, queries, judgments = [], [], []
    for first, *rest in articles:
        queries.append(first)
        judgments.append(range(len(texts), len(texts) + len(rest)))
        texts += rest
    return texts, queries[:300], judgments[:300]


def news_sentences(folder, language):
    articles = defaultdict(list)
    for record in data.records(folder, "ntrex_parallel"):
        articles[record["doc"]].append(record[language])
    return headlines(articles.values())


def paraphrases(folder):
    pairs = data.records(folder, "stsb_en")
    positions = {text: i for i, text in enumerate(sorted({pair["text2"] for pair in pairs}))}
    close = [pair for pair in pairs if pair["score"] >= 4 and pair["text1"] not in positions]
    judgments = [[positions[pair["text2"]]] for pair in close]
    return list(positions), [pair["text1"] for pair in close], judgments


def known_items(texts, n_words=4):
    """A few of a document's words seek that document."""
    random = np.random.default_rng(0)
    words = {i: re.findall(r"\w+", texts[i]) for i in random.permutation(len(texts))[:800].tolist()}
    sought = [i for i in words if len(words[i]) > 15][:500]
    queries = [" ".join(random.choice(words[i], n_words, replace=False)) for i in sought]
    return texts, queries, [[i] for i in sought]


def tasks(folder):
    """Each with the language of its stems."""
    for name in ("banking77", "ag_news_7600", "20newsgroups", "trec_questions"):
        yield f"Same label, {name}", same_label(folder, name), "english"
    yield "Same label, fr_news", same_label(folder, "fr_news"), "french"
    for name in ("zh_sib200", "ja_sib200"):
        yield f"Same label, {name}", same_label(folder, name), None
    for code, language in {"en": "english", "fr": "french", "zh": None, "ja": None}.items():
        yield f"Headline to its sentences, {code}", news_sentences(folder, code), language
    yield "Paraphrases, STS-B", paraphrases(folder), "english"
    articles = [article.split("\t") for article in data.wikipedia_articles(folder)]
    yield "Title to its paragraphs, Wikipedia", headlines(articles), "english"
    paragraphs = [paragraph for article in articles for paragraph in article]
    yield "Known item, Wikipedia", known_items(paragraphs), "english"
    yield "Known item, 20newsgroups", known_items(data.texts(folder, "20newsgroups")), "english"
    yield "Known item, fr_news", known_items(data.texts(folder, "fr_news")), "french"


def built_tasks(folder):
    rows = {}
    for name, (texts, *test), language in tasks(folder):
        scorer = RankingScorer(*test, metric="ndcg", k=K)
        hybrid = skemb.HybridRanker(stemmer=language, random_state=0).fit(texts)
        plain = skemb.BM25Ranker(stemmer=language).fit(texts)
        titles = "BM25", "With feedback", "TextEmbedder", "Hybrid"
        scores = (f"{scorer(ranker):.3f}" for ranker in (plain, *hybrid.rankers_, hybrid))
        rows[name] = {"Documents": len(texts), **dict(zip(titles, scores, strict=True))}
    print_table("nDCG@10", rows)


def cost(folder):
    """Of the hybrid ranker beside its parts, on one thread."""
    texts = data.paragraphs(folder)
    _, queries, _ = known_items(texts, 6)
    hybrid = skemb.HybridRanker(random_state=0, **STEMS).fit(texts)
    plain = skemb.BM25Ranker(**STEMS).fit(texts)
    titles = "`BM25Ranker` with feedback", "`CosineRanker` of `TextEmbedder`", "`HybridRanker`"
    for title, ranker in zip(titles, (*hybrid.rankers_, hybrid), strict=True):
        works = {
            "skemb": partial(ranker.search, queries),
            "plain BM25": partial(plain.search, queries),
        }
        race("Search", f"{title}, {len(queries)} queries of the paragraphs", works, HEADLINE_RUNS)


BENCHMARKS = [judged_collections, built_tasks, cost]
