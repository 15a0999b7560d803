"""Find the passages that presidents have repeated, keep one of each, and keep further ones out."""

import numpy as np
from addresses import passages

from skemb import JaccardRanker

texts = passages()["text"].tolist()

# Two passages are near-duplicates if they share 60% of their pairs of consecutive words.
ranker = JaccardRanker(ngram_range=(2, 2)).fit(texts)
pairs = ranker.pairs(0.6).tocoo()
print(f"{pairs.nnz} pairs among {len(texts):,} passages. The least alike:")
weakest = pairs.data.argmin()
for position in (pairs.row[weakest], pairs.col[weakest]):
    print(f"  {texts[position][:200]!r}")

# A group holds the passages that a chain of pairs connects. Keep the first of each.
labels = ranker.groups(0.6)
_, kept, sizes = np.unique(labels, return_index=True, return_counts=True)
print(f"{len(kept):,} groups. The largest has {sizes.max()} passages like this one:")
print(f"  {texts[kept[sizes.argmax()]][:200]!r}")
ranker.remove(np.setdiff1d(np.arange(len(texts)), kept))

# From here on, a text joins the collection only if nothing like it is there.
news = "The canal will open in the spring, a year before its time and well within its budget."
for text in [f"As I have said: {texts[100]}", news, news.replace("budget", "means")]:
    if ranker.matches([text], 0.6).nnz:
        print(f"Refused {text[:60]!r}")
    else:
        ranker.add([text])
        print(f"Added   {text[:60]!r}")
