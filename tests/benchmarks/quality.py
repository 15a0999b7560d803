"""Quality scores in plain numpy, so that skemb and its peers meet the same judge."""

import numpy as np
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from tests.benchmarks import data

SIMILARITY_SETS = {
    "WordSim": "wordsim353",
    "SimLex": "simlex999",
    "MEN": "men",
    "Rare": "rarewords",
}
ANALOGY_WORDS = 30_000


def word_scores(folder, words, matrix):
    """Analogy accuracy and Spearman correlations; `words` go by falling count."""
    index = {word: row for row, word in enumerate(words)}
    unit = normalize(matrix)
    scores = {"Analogy": analogy_accuracy(folder, index, unit[:ANALOGY_WORDS])}
    for title, name in SIMILARITY_SETS.items():
        scores[title] = similarity(folder, name, words, matrix)
    return scores


def two_scores(folder, words, matrix):
    """Analogy accuracy and the mean of the correlations."""
    analogy, *correlations = word_scores(folder, words, matrix).values()
    return {"analogy": f"{analogy:.3f}", "similarity": f"{np.mean(correlations):.3f}"}


def similarity(folder, name, words, matrix):
    index, unit = {word: row for row, word in enumerate(words)}, normalize(matrix)
    lines = (folder / f"{name}.tsv").read_text(encoding="utf-8").lower().splitlines()
    pairs = [line.split("\t") for line in lines]
    pairs = [(a, b, float(gold)) for a, b, gold in pairs if a in index and b in index]
    cosines = [unit[index[a]] @ unit[index[b]] for a, b, _ in pairs]
    return float(spearmanr(cosines, [gold for *_, gold in pairs]).statistic)


def analogy_accuracy(folder, index, unit):
    lines = (folder / "questions-words.txt").read_text(encoding="utf-8").lower().splitlines()
    rows = np.array(
        [[index.get(word, len(unit)) for word in line.split()] for line in lines if line[0] != ":"]
    )
    rows = rows[(rows < len(unit)).all(axis=1)]
    correct = 0
    for block in np.array_split(rows, 50):
        a, b, c, expected = block.T
        scores = (unit[b] - unit[a] + unit[c]) @ unit.T
        np.put_along_axis(scores, block[:, :3], -np.inf, axis=1)
        correct += int((scores.argmax(axis=1) == expected).sum())
    return correct / len(rows)


def document_accuracy(folder, name, model):
    """Test accuracy in percent, with everything fitted on the train split."""
    train, train_labels = data.labelled(folder, name, "train")
    test, test_labels = data.labelled(folder, name, "test")
    classifier = LogisticRegression(max_iter=1000).fit(model.fit_transform(train), train_labels)
    return 100 * classifier.score(model.transform(test), test_labels)
