"""Train from a compressed file of one document a line, which is never in memory as a whole."""

import gzip
import tempfile
from pathlib import Path

from addresses import passages

from skemb import SkipGram, WordVectors

with tempfile.TemporaryDirectory() as folder:
    corpus, saved = Path(folder, "corpus.txt.gz"), Path(folder, "vectors.skemb")
    with gzip.open(corpus, "wt", encoding="utf-8", compresslevel=1) as file:
        file.writelines(" ".join(text.split()) + "\n" for text in passages()["text"])

    with gzip.open(corpus, "rt", encoding="utf-8") as lines:
        model = SkipGram(n_jobs=-1, verbose=True).fit(lines)

    model.word_vectors_.save(saved)
    print(WordVectors.load(saved).most_similar("railroad", k=3))
