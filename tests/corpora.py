"""Small seeded corpora with a known structure."""

import numpy as np

TOY = ["the cat sat on the mat", "the dog sat on the log", "cats and dogs are pets"]
TOPICS = {
    "pets": "cat dog kitten puppy leash collar fur paw bark purr".split(),
    "food": "bread cheese butter soup salt pepper oven flour onion spoon".split(),
    "cars": "engine wheel brake fuel road driver tyre gear clutch garage".split(),
}
FILLERS = "the a of and to".split()


def topical(n_documents=120, length=12, seed=0):
    """Documents that each mix one topic's words with fillers, and their topics."""
    random = np.random.default_rng(seed)
    labels = [list(TOPICS)[i % len(TOPICS)] for i in range(n_documents)]
    texts = [" ".join(random.choice(TOPICS[label] + FILLERS, length)) for label in labels]
    return texts, labels


def zipfian(n_documents, length, n_words=5000, seed=0):
    """Enough varied text to fill several batches and jobs."""
    random = np.random.default_rng(seed)
    words = np.array([f"w{i}" for i in range(n_words)])
    weights = 1 / np.arange(1, n_words + 1)
    ids = random.choice(n_words, (n_documents, length), p=weights / weights.sum())
    return [" ".join(row) for row in words[ids].tolist()]


def topic_purity(vectors):
    """The share of each topic word's five nearest neighbours that share its topic."""
    return np.mean(
        [
            neighbour in words
            for words in TOPICS.values()
            for word in words
            for neighbour, _ in vectors.most_similar(word, k=5)
        ]
    )
