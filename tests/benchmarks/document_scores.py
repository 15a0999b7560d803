"""Five scores for any model that turns texts into rows. It is fitted without labels."""

from collections import defaultdict

import numpy as np
from scipy.stats import spearmanr
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from tests.benchmarks import data

LABELLED_SCORES = "All labels", "Ten labels", "Clusters"


def five_scores(folder, model):
    labelled = np.mean([labelled_scores(folder, s, model) for s in data.DOCUMENT_SETS], axis=0)
    search = np.mean([search_score(folder, name, model) for name in ("cranfield", "nfcorpus")])
    scores = dict(zip(LABELLED_SCORES, labelled, strict=True))
    return scores | {"Search": search, "Pairs": pair_score(folder, model)}


def labelled_scores(folder, name, model):
    """Accuracy with all the labels and with ten for each class, and the NMI of k-means."""
    (texts, labels), (test_texts, test_labels) = (
        data.labelled(folder, name, split) for split in ("train", "test")
    )
    train, test = normalize(model.fit_transform(texts)), normalize(model.transform(test_texts))
    labels = np.array(labels)
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]

    def accuracy(chosen):
        return LinearSVC().fit(train[chosen], labels[chosen]).score(test, test_labels)

    def with_ten(seed):
        random = np.random.default_rng(seed)
        return accuracy(np.concatenate([random.permutation(own)[:10] for own in members]))

    def agreement(seed):
        clusters = KMeans(len(members), n_init=1, random_state=seed).fit_predict(train)
        return normalized_mutual_info_score(labels, clusters)

    few, clusters = np.mean([*map(with_ten, range(3))]), np.mean([*map(agreement, range(2))])
    return 100 * np.array([accuracy(slice(None)), few, clusters])


def search_score(folder, name, model):
    """nDCG@10 of the cosine, with the grades as gains."""
    documents = data.records(folder, f"{name}.docs")
    places = {str(document["id"]): place for place, document in enumerate(documents)}
    judged = defaultdict(lambda: np.zeros(len(documents)))
    for line in (folder / f"{name}.qrels.tsv").read_text(encoding="utf-8").splitlines():
        query, document, grade = line.split()
        if document in places and float(grade) > 0:
            judged[query][places[document]] = float(grade)
    queries = [q for q in data.records(folder, f"{name}.queries") if str(q["id"]) in judged]
    gains = np.array([judged[str(query["id"])] for query in queries])
    rows = model.fit_transform([document["text"] for document in documents])
    cosines = cosine_similarity(model.transform([query["text"] for query in queries]), rows)
    found = np.take_along_axis(gains, np.argsort(-cosines, kind="stable")[:, :10], axis=1)
    discounts = 1 / np.log2(np.arange(2, 12))
    return 100 * np.mean(found @ discounts / (-np.sort(-gains)[:, :10] @ discounts))


def pair_score(folder, model):
    """Spearman's correlation on the test split of STS-B, after a fit on its train split."""
    pairs, sides = data.records(folder, "stsb_en"), ("text1", "text2")
    train, test = ([pair for pair in pairs if pair["split"] == s] for s in ("train", "test"))
    model.fit([pair[side] for pair in train for side in sides])
    rows = [model.transform([pair[side] for pair in test]) for side in sides]
    return (
        100 * spearmanr(cosine_similarity(*rows).diagonal(), [p["score"] for p in test]).statistic
    )
