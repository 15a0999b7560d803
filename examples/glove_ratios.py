"""GloVe's idea: ratios of co-occurrence probabilities tell two words apart."""

from addresses import passages

from skemb import GloVe, PPMIVectorizer

texts = passages()["text"]
counter = PPMIVectorizer(window=10, window_weights="harmonic", max_contexts=None).fit(texts)
counts, rows = counter.cooccurrences_, counter.vocabulary_
model = GloVe(window=10, n_jobs=-1, random_state=0).fit(texts)
difference = model.word_vectors_["army"] - model.word_vectors_["navy"]


def probability(context, word):
    return (counts[rows[word], rows[context]] + 0.5) / counts[[rows[word]]].sum()


print(f"{'k':>10} {'P(k|army)':>10} {'P(k|navy)':>10} {'ratio':>7} {'(army - navy) · k':>18}")
for k in ["regular", "volunteers", "ships", "vessels", "officers", "the"]:
    army, navy = probability(k, "army"), probability(k, "navy")
    print(
        f"{k:>10} {army:10.5f} {navy:10.5f} {army / navy:7.2f} "
        f"{difference @ model.word_vectors_[k]:18.2f}"
    )
