"""ELMo and BertEmbedder against plain versions, and beside the static models."""

from collections import Counter

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

import skemb
from examples.addresses import train_and_test
from tests.benchmarks import data, quality
from tests.benchmarks.harness import THREADS, latency, measure, print_comparison, print_table
from tests.benchmarks.trained import SPLIT


def elmo(folder):
    from tests.plain_elmo import plain_layers

    train, test = ([SPLIT(text) for text in table["text"]] for table in train_and_test())
    model = skemb.ELMo(epochs=1, random_state=0)
    cost = measure(lambda: model.fit(train))[1]
    counts = Counter(model.vocabulary_.get(word) for words in train for word in words)
    held_out = [
        counts[model.vocabulary_.get(word)] / counts.total()
        for words in test[::4]
        for word in words
    ]
    scores = {
        "Perplexity": model.perplexity(test[::4]),
        "Unigram": float(np.exp(-np.log(held_out).mean())),
    }
    print_table("ELMo, one epoch", {"skemb": cost | scores})

    texts = [words for words in test[:700] if len(words) <= model.max_length]

    def plain():
        batches = (
            plain_layers(model.weights_, model.options_, texts[i : i + 32])
            for i in range(0, len(texts), 32)
        )
        return np.array([layers.mean(axis=(0, 1)) for batch in batches for layers in batch])

    (ours, cost), (theirs, plain_cost) = measure(lambda: model.transform(texts)), measure(plain)
    difference = {"Largest difference": float(abs(ours - theirs).max())}
    print_comparison("ELMo transform", {"skemb": cost, "padded batches": plain_cost | difference})


def bert(folder):
    from sentence_transformers import SentenceTransformer

    texts = data.texts(folder, "ag_news_7600")[:600] + data.texts(folder, "trec_questions")[:600]
    model = skemb.BertEmbedder().fit(texts)
    calls = {
        "skemb": model.transform,
        "sentence-transformers": SentenceTransformer(model.model).encode,
    }
    results = {name: measure(lambda call=call: call(texts), 2) for name, call in calls.items()}
    ours = normalize(results["skemb"][0])
    rows = {
        name: cost | {"Largest difference": float(abs(normalize(found) - ours).max())}
        for name, (found, cost) in results.items()
    }
    print_comparison("all-MiniLM-L6-v2, 1,200 texts", rows)
    print_comparison(
        "One question",
        {name: latency(lambda call=call: call(texts[-1:])) for name, call in calls.items()},
    )


def against_static(folder):
    models = {
        "SkipGram()": skemb.SkipGram(n_jobs=THREADS, random_state=0),
        "ELMo(epochs=3), scaled": make_pipeline(
            skemb.ELMo(epochs=3, random_state=0), StandardScaler()
        ),
        "BertEmbedder()": skemb.BertEmbedder(),
    }
    rows = {name: {} for name in models}
    for dataset in ("trec_questions", "banking77"):
        for name, model in models.items():
            accuracy, cost = measure(
                lambda m=model, d=dataset: quality.document_accuracy(folder, d, m)
            )
            rows[name] |= {dataset: accuracy, f"{dataset}, seconds": cost["Seconds"]}
    print_table("Static against contextual", rows)


BENCHMARKS = [elmo, bert, against_static]
