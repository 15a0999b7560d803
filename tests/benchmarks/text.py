"""Scripts without spaces, stems and known spellings, against scikit-learn and bm25s."""

import re
from collections import Counter

import numpy as np
import Stemmer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import skemb
from skemb.evaluation import RankingScorer
from tests.benchmarks import data
from tests.benchmarks.harness import (
    THREADS,
    measure,
)
from tests.benchmarks.rankers import K, judged
from tests.benchmarks.tables import report

ENGLISH = {"stemmer": "english", "stop_words": "english"}


def parallel(folder, language):
    return [record[language] for record in data.records(folder, "ntrex_parallel")]


def katakana(folder):
    sentences = parallel(folder, "ja")
    pairs = [(w, i) for i, text in enumerate(sentences) for w in re.findall("[ァ-ヺー]{2,}", text)]
    words, holders = zip(*set(pairs), strict=True)
    scores, cost = measure(lambda: skemb.BM25Ranker().fit(sentences).transform(words), 2)
    own = scores[np.arange(len(words)), holders]
    n_holders = np.array([sum(word in text for text in sentences) for word in words])
    is_in_front = (scores > own[:, None]).sum(axis=1) < n_holders
    row = {
        "found": f"{(own > 0).mean():.1%}",
        "in front": f"{(is_in_front & (own > 0)).mean():.1%}",
    }
    report("Search", "`BM25Ranker`, Japanese sentences by a katakana word", {"skemb": cost | row})


def unspaced(folder):
    models = {
        "TfIdf()": skemb.TfIdf(n_jobs=THREADS),
        "scikit-learn on one and two characters": TfidfVectorizer(
            analyzer="char", ngram_range=(1, 2), sublinear_tf=True, dtype=np.float32
        ),
    }
    sentences = (parallel(folder, "zh") + parallel(folder, "ja")) * 25
    rows = {}
    for name, model in models.items():
        model.fit(sentences[:9000])
        rows[name] = measure(lambda model=model: model.fit_transform(sentences))[1]
        for labelled in ("zh_sib200", "ja_sib200"):
            train, test = (data.labelled(folder, labelled, split) for split in ("train", "test"))
            rows[name][labelled] = 100 * make_pipeline(model, LinearSVC()).fit(*train).score(*test)
    report("Count models", f"`TfIdf`, {len(sentences):,} Chinese and Japanese sentences", rows)


class StemmedBm25s:
    """With its own stop list."""

    def _tokens(self, texts, **options):
        import bm25s

        return bm25s.tokenize(
            texts, stemmer=Stemmer.Stemmer("english"), show_progress=False, **options
        )

    def fit(self, texts):
        import bm25s

        self.index = bm25s.BM25(backend="numba")
        self.index.compile()
        self.n_documents_, self.ids_ = len(texts), np.arange(len(texts))
        self.index.index(self._tokens(texts), show_progress=False)
        return self

    def search(self, queries, k):
        tokens = self._tokens(queries, return_ids=False)
        found = self.index.retrieve(tokens, k=k, n_threads=THREADS, show_progress=False)
        return skemb.results.SearchResult(found.scores, found.documents)


def stems(folder):
    rankers = {
        "skemb": skemb.BM25Ranker(**ENGLISH, n_jobs=THREADS),
        "bm25s": StemmedBm25s(),
    }
    reviews, rows = data.texts(folder, "imdb"), {}
    for name, ranker in rankers.items():
        ranker.fit(reviews[:2000])
        rows[name] = measure(lambda ranker=ranker: ranker.fit(reviews))[1]
        for collection in ("cranfield", "nfcorpus"):
            texts, *test = judged(folder, collection)
            rows[name][collection] = RankingScorer(*test, metric="ndcg", k=K)(ranker.fit(texts))
    report("Search", "`BM25Ranker`, indexing 50,000 reviews with stems and stop words", rows)


def known_spellings(folder):
    reviews, rows = data.texts(folder, "imdb"), {}
    patterns = {"skemb": r"[a-z]+(?:[-.'][a-z]+)*", "with plain words alone": "[a-z]+"}
    for name, pattern in patterns.items():
        words = [*Counter(re.findall(pattern, " ".join(reviews).lower()))]
        matrix = np.random.default_rng(0).random((len(words), 100))
        model = skemb.CentroidDocEmbedder(skemb.WordVectors(words, matrix), n_jobs=THREADS)
        model.fit(reviews[:2000]).transform(reviews[:2000])
        rows[name] = measure(lambda model=model: model.transform(reviews), 3)[1]
    report("Document models", "Pooling 50,000 reviews with vectors of words such as e-mail", rows)


BENCHMARKS = [katakana, unspaced, stems, known_spellings]
