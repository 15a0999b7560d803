"""The words whose meaning changed most between two periods of the State of the Union addresses."""

from addresses import passages

from skemb import SkipGram

table = passages()
is_early = table["era"].isin(["1790-1860", "1861-1913"])
early, late = (
    SkipGram(n_jobs=-1, random_state=0).fit(texts).word_vectors_
    for texts in (table["text"][is_early], table["text"][~is_early])
)

# Two fits have axes of their own. After a rotation, a word's two vectors can be compared.
late = late.aligned_to(early)

# The vectors of rare words differ by chance, so take those that are common in both periods.
early_words, late_words = (
    {word for word, count in zip(vectors, vectors.counts, strict=True) if count >= 40}
    for vectors in (early, late)
)
common = sorted(early_words & late_words)
kept = {word: early.most_similar(late[word], 1, among=[word])[0][1] for word in common}

for word in sorted(common, key=kept.get)[:12]:
    before, after = (
        ", ".join(near for near, _ in vectors.most_similar(word, 3, max_words=3000))
        for vectors in (early, late)
    )
    print(f"{word:12} {kept[word]:5.2f}   before 1914: {before:42} since: {after}")
