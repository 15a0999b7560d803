"""The wrappers that people write to put gensim, bm25s and the like into a pipeline."""

import re

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline

# Each Han character is a token, as in skemb, so that both sides have the same work.
SPLIT = re.compile(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+").findall


def tokens_of(document):
    return SPLIT(document.lower()) if isinstance(document, str) else document


class GensimWords(TransformerMixin, BaseEstimator):
    def __init__(self, model="Word2Vec", sg=1, window=5, epochs=5, workers=1):
        self.model, self.sg, self.window, self.epochs, self.workers = (
            model,
            sg,
            window,
            epochs,
            workers,
        )

    def fit(self, X, y=None):
        from gensim import models

        options = {
            "sg": self.sg,
            "window": self.window,
            "epochs": self.epochs,
            "workers": self.workers,
        }
        self.vectors_ = getattr(models, self.model)([*map(tokens_of, X)], min_count=2, **options).wv
        return self

    def transform(self, X):
        mean = self.vectors_.get_mean_vector
        return np.array([mean(tokens_of(text) or [""], pre_normalize=False) for text in X])


class GensimDocuments(GensimWords):
    def fit(self, X, y=None):
        from gensim.models.doc2vec import Doc2Vec, TaggedDocument

        tagged = [TaggedDocument(tokens_of(text), [i]) for i, text in enumerate(X)]
        self.model_ = Doc2Vec(tagged, dm=0, min_count=2, epochs=self.epochs, workers=self.workers)
        return self

    def transform(self, X):
        return np.array([self.model_.infer_vector(tokens_of(text)) for text in X])


class GensimPhrases:
    def fit(self, X, y=None):
        from gensim.models.phrases import Phrases

        self.model_ = Phrases(map(tokens_of, X), threshold=0.5, scoring="npmi").freeze()
        return self

    def transform(self, X):
        return [self.model_[tokens_of(text)] for text in X]


class Bm25s:
    def __init__(self, n_threads):
        self.n_threads = n_threads

    def fit(self, X, y=None):
        import bm25s

        self.index_ = bm25s.BM25(backend="numba")
        self.index_.index([*map(tokens_of, X)], show_progress=False)
        return self

    def search(self, X):
        return self.index_.retrieve(
            [*map(tokens_of, X)], n_threads=self.n_threads, show_progress=False
        )


class Neighbours:
    def fit(self, X, y=None):
        self.vectorizer_ = tfidf()
        self.index_ = NearestNeighbors(n_neighbors=10, metric="cosine").fit(
            self.vectorizer_.fit_transform(X)
        )
        return self

    def search(self, X):
        return self.index_.kneighbors(self.vectorizer_.transform(X))


def tfidf():
    return TfidfVectorizer(analyzer=tokens_of, sublinear_tf=True, dtype=np.float32)


def one_hot():
    return CountVectorizer(analyzer=tokens_of, binary=True)


def lsa():
    return make_pipeline(tfidf(), TruncatedSVD(50))
