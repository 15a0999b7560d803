"""FastTextClassifier: its accuracy and calibration, many classes and tags, and its speed."""

import pickle
import re
import tempfile
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import skemb
from tests.benchmarks import data
from tests.benchmarks.harness import (
    THREADS,
    isolated,
    latency,
    measure,
)
from tests.benchmarks.tables import duration, print_table, report
from tests.trained.calibration import calibration_error, mean_log_loss

OTHER_SETS = ["imdb", "fr_amazon_polarity", "zh_sib200", "ja_sib200"]  # no default was chosen here
SPLIT = re.compile(r"\w+").findall


def default(**options):
    return skemb.FastTextClassifier(n_jobs=THREADS, random_state=0, **options)


def splits(folder, name):
    return [data.labelled(folder, name, split) for split in ("train", "test")]


def scores(model, texts, labels):
    probabilities, truth = model.predict_proba(texts), model.classes_.searchsorted(labels)
    return {
        "Accuracy": 100 * float(np.mean(probabilities.argmax(axis=1) == truth)),
        "Log loss": mean_log_loss(probabilities, truth),
        "ECE": calibration_error(probabilities, truth),
    }


def timed_fit(model, texts, labels):
    model.fit(texts[::100], labels[::100]).predict(texts[:1])  # loads the kernels
    cost = measure(lambda: model.fit(texts, labels))[1]
    return cost | {"Model MB": len(pickle.dumps(model)) / 1e6}


def documents(folder):
    for title, names in (("document benchmark", data.DOCUMENT_SETS), ("other sets", OTHER_SETS)):
        rows = {}
        for name in names:
            (train, test), model = splits(folder, name), default()
            cost = timed_fit(model, *train)
            one = latency(lambda model=model, text=test[0][:1]: model.predict(text), 0.2)
            rows[name] = scores(model, *test) | cost | {"One text": duration(one["Seconds"])}
        columns = "Accuracy", "Log loss", "ECE"
        rows["Mean"] = {c: float(np.mean([row[c] for row in rows.values()])) for c in columns}
        print_table(f"Classifier, {title}", rows)


def articles(folder):
    """The paragraphs of each Wikipedia article that has at least eight."""
    lines = data.wikipedia_articles(folder)
    paragraphs = ([p for p in line.split("\t") if len(p) > 200] for line in lines)
    return [article for article in paragraphs if len(article) >= 8]


def many_classes(folder):
    """Which article is a first paragraph from, given up to ten of its others?"""
    rows, every_article = {}, articles(folder)
    for n_classes in (200, 1000, 4000):
        chosen, model = every_article[:n_classes], default()
        texts = [paragraph for article in chosen for paragraph in article[1:11]]
        labels = np.repeat(np.arange(n_classes), [len(article[1:11]) for article in chosen])
        new, truth = [article[0] for article in chosen], np.arange(n_classes)
        nearest = labels[skemb.CosineRanker().fit(texts).search(new, k=1).indices[:, 0]]
        cost = timed_fit(model, texts, labels)
        baseline = {"Nearest neighbour": 100 * float(np.mean(nearest == truth))}
        rows[f"{n_classes:,} classes"] = baseline | scores(model, new, truth) | cost
    print_table("Classifier, many classes", rows)


def mixed(texts, labels, random):
    """Each text once, joined in groups of one to three, with the labels of its group."""
    ends = random.integers(1, 4, len(texts)).cumsum()
    groups = np.split(random.permutation(len(texts)), ends[ends < len(texts)])
    joined = [" ".join(texts[i] for i in group) for group in groups]
    return joined, [{labels[i] for i in group} for group in groups]


def tags(folder):
    chosen = list(enumerate(articles(folder)[:500]))
    wikipedia = [
        zip(*((p, tag) for tag, article in chosen for p in article[part]), strict=True)
        for part in (slice(2, 22), slice(0, 2))
    ]
    rows, random = {}, np.random.default_rng(0)
    sets = {"banking77, 77 tags": splits(folder, "banking77"), "Wikipedia, 500 tags": wikipedia}
    for name, (train, test) in sets.items():
        (texts, labels), (new, new_labels) = mixed(*train, random), mixed(*test, random)
        binarizer, model = MultiLabelBinarizer(), default()
        cost = timed_fit(model, texts, binarizer.fit_transform(labels))
        truth, predicted = binarizer.transform(new_labels), model.predict(new)
        first = truth[np.arange(len(new)), model.decision_function(new).argmax(axis=1)]
        rows[name] = {
            "Micro F1": 100 * f1_score(truth, predicted, average="micro"),
            "First tag right": 100 * float(first.mean()),
            "No tag": 100 * float(np.mean(~predicted.any(axis=1))),
        } | cost
    print_table("Classifier, several labels", rows)


def pretrained(folder):
    """With skip-gram vectors of the Wikipedia text; the mean of three draws of the labels."""
    words = skemb.SkipGram(n_jobs=THREADS, random_state=0).fit(data.wikipedia_articles(folder))
    rows = {}
    for name in ("ag_news_7600", "trec_questions", "banking77", "20newsgroups"):
        (texts, labels), (new, new_labels) = splits(folder, name)
        labels, step, rows[name] = np.array(labels), 1 + len(new) // 2500, {}
        members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        for n in (10, 100):
            draws = [
                np.concatenate([random.permutation(own)[:n] for own in members])
                for random in map(np.random.default_rng, range(3))
            ]
            for title, init in ((f"{n} a class", None), (f"{n}, with init", words.word_vectors_)):
                fits = (default(init=init).fit([texts[i] for i in d], labels[d]) for d in draws)
                accuracies = [fit.score(new[::step], new_labels[::step]) for fit in fits]
                rows[name][title] = 100 * float(np.mean(accuracies))
    print_table("Classifier, few labels", rows)


def speed_run(folder, name, word_ngrams, is_ours):
    """The same words, runs and epochs. fastText has its default 100 dimensions."""
    (texts, labels), (new, new_labels) = splits(folder, name)
    order = np.random.default_rng(0).permutation(len(texts))  # fastText reads in order
    texts, labels = [texts[i] for i in order], [labels[i] for i in order]
    if is_ours:
        model = default(word_ngrams=word_ngrams, epochs=10)
        model.fit(texts[:200], labels[:200]).predict(new[:200])
        training, predict = measure(lambda: model.fit(texts, labels))[1], model.predict
    else:
        import fasttext

        texts, new = ([" ".join(SPLIT(text.lower())) for text in part] for part in (texts, new))
        options = {"lr": 0.5, "epoch": 10, "wordNgrams": word_ngrams, "thread": THREADS}
        with tempfile.TemporaryDirectory() as work:
            lines = (f"__label__{y} {text}" for text, y in zip(texts, labels, strict=True))
            Path(work, "text").write_text("\n".join(lines))
            model, training = measure(
                lambda: fasttext.train_supervised(f"{work}/text", verbose=0, **options)
            )

        def predict(texts):
            return [found[0].removeprefix("__label__") for found in model.predict(texts)[0]]

    predicted, prediction = measure(lambda: predict(new), 2)
    accuracy = 100 * float(np.mean(np.array(predicted, str) == np.array(new_labels, str)))
    return training, prediction | {"accuracy": accuracy}


def speed(folder):
    for name, word_ngrams in (("imdb", 1), ("20newsgroups", 2)):
        ours, theirs = (isolated(speed_run, folder, name, word_ngrams, s) for s in (True, False))
        for i, step in enumerate(("training", "prediction")):
            title = f"`FastTextClassifier`, {name}, `word_ngrams={word_ngrams}`, {step}"
            report("Document models", title, {"skemb": ours[i], "fastText": theirs[i]})


BENCHMARKS = [documents, many_classes, tags, pretrained, speed]
