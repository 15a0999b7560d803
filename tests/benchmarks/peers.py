"""The wrappers that people write to put gensim, bm25s and the like into a pipeline."""

import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

import skemb

# Each Han character is a token. skemb's count models also take pairs, and so have more work there.
SPLIT = re.compile(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+").findall


def tokens_of(document):
    return SPLIT(document.lower()) if isinstance(document, str) else document


def spaced(document):
    return " ".join(tokens_of(document))


class GensimWords(TransformerMixin, BaseEstimator):
    """Keeps the whole model, which like skemb's can go on training."""

    def __init__(self, kind="Word2Vec", sg=1, window=5, epochs=5, workers=1):
        self.kind = kind
        self.sg = sg
        self.window = window
        self.epochs = epochs
        self.workers = workers

    def fit(self, X, y=None):
        from gensim import models

        options = self.get_params()
        train = getattr(models, options.pop("kind"))
        self.model_ = train([*map(tokens_of, X)], min_count=2, **options)
        self.vectors_ = self.model_.wv
        return self

    def transform(self, X):
        mean = self.vectors_.get_mean_vector
        return np.array([mean(tokens_of(text) or [""], pre_normalize=False) for text in X])


def run_glove(folder, min_count, n_threads):
    """Stanford's four programs, which must be on the PATH, turn `text` into `out.txt`."""
    commands = [
        f"vocab_count -min-count {min_count} < text > vocab",
        "cooccur -memory {memory} -vocab-file vocab -window-size 10 < text > cells",
        "shuffle -memory {memory} < cells > shuffled",
        "glove -input-file shuffled -vocab-file vocab -save-file out -x-max 10 -iter 15 "
        f"-vector-size 100 -threads {n_threads}",
    ]
    gigabytes = 4 if Path(folder, "text").stat().st_size > 1e7 else 0.1  # which they fill first
    script = " && ".join(commands).format(memory=gigabytes)
    subprocess.run(script, shell=True, cwd=folder, check=True, capture_output=True)


class StanfordGloVe(GensimWords):
    def fit(self, X, y=None):
        from gensim.models import KeyedVectors

        with tempfile.TemporaryDirectory() as work:
            Path(work, "text").write_text("\n".join(map(spaced, X)))
            run_glove(work, 2, self.workers)
            vectors = skemb.WordVectors.load(Path(work, "out.txt"))
        self.vectors_ = KeyedVectors(100)
        self.vectors_.add_vectors(list(vectors.words), vectors.matrix)
        return self


class FastTextSupervised:
    def __init__(self, n_threads):
        self.n_threads = n_threads

    def fit(self, X, y):
        import fasttext

        lines = (f"__label__{label} {spaced(text)}" for text, label in zip(X, y, strict=True))
        with tempfile.NamedTemporaryFile("w") as file:
            print(*lines, sep="\n", file=file, flush=True)
            self.model_ = fasttext.train_supervised(
                file.name, dim=16, thread=self.n_threads, verbose=0
            )
        return self

    def predict(self, X):
        return self.model_.predict([*map(spaced, X)])[0]

    def __getstate__(self):
        with tempfile.NamedTemporaryFile() as file:
            self.model_.save_model(file.name)
            return Path(file.name).read_bytes()

    def __setstate__(self, state):
        import fasttext

        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(state)
            self.model_ = fasttext.FastText._FastText(file.name)


class SentenceTransformers:
    """It would cut a long text short, so it gets windows, whose vectors are averaged."""

    def fit(self, X, y=None):
        from sentence_transformers import SentenceTransformer

        self.model_ = SentenceTransformer(skemb.BertEmbedder().model, device="cpu")
        self.model_.max_seq_length = 512
        return self

    def transform(self, X):
        words = [text.split() if isinstance(text, str) else text for text in X]
        windows = [np.array_split(text, len(text) // 400 + 1) for text in words]
        rows = self.model_.encode([" ".join(window) for text in windows for window in text])
        bounds = np.cumsum([*map(len, windows)])[:-1]
        return np.array([part.mean(axis=0) for part in np.split(rows, bounds)])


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


class SparseProducts:
    """The matching score or the Jaccard coefficient, by scikit-learn and scipy."""

    def __init__(self, is_jaccard):
        self.is_jaccard = is_jaccard

    def fit(self, X, y=None):
        self.vectorizer_ = one_hot() if self.is_jaccard else tfidf().set_params(norm=None)
        documents = self.vectorizer_.fit_transform(X)
        self.postings_, self.sizes_ = documents.T.tocsr(), np.diff(documents.indptr)
        return self

    def search(self, X):
        queries = self.vectorizer_.transform(X).sign()
        scores = (queries @ self.postings_).toarray()
        if self.is_jaccard:
            scores = scores / np.maximum(self.sizes_ + np.diff(queries.indptr)[:, None] - scores, 1)
        return np.argpartition(-scores, 10)[:, :10]


class ScipyPPMI:
    """Counts by shifting the text against itself, and pools the rows of the commonest contexts."""

    def fit(self, X, y=None):
        tokens = [*map(tokens_of, X)]
        self.vectorizer_ = tfidf().set_params(use_idf=False, min_df=2).fit(tokens)
        known = self.vectorizer_.vocabulary_
        ids = np.array(
            [i for text in tokens for i in [*(known[w] for w in text if w in known), *[-1] * 15]]
        )
        pairs = np.hstack([[ids[:-gap], ids[gap:]] for gap in range(1, 16)])
        pairs = pairs[:, pairs.min(axis=0) >= 0]
        counts = sparse.csr_array((np.ones(pairs.shape[1], np.float32), pairs), (len(known),) * 2)
        counts += counts.T
        self.counts_ = counts[:, np.argsort(-counts.sum(axis=0))[:2000]]  # skemb keeps them too
        cells = self.counts_.tocoo()
        contexts = cells.sum(axis=0) ** 0.75
        chance = cells.sum(axis=1)[cells.row] * contexts[cells.col] / contexts.sum()
        cells.data = np.maximum(np.log(cells.data / chance), 0)
        self.rows_ = cells.tocsr()
        self.rows_.eliminate_zeros()
        return self

    def transform(self, X):
        return normalize(self.vectorizer_.transform(X) @ self.rows_)


def tfidf():
    return TfidfVectorizer(analyzer=tokens_of, sublinear_tf=True, dtype=np.float32)


def one_hot():
    return CountVectorizer(analyzer=tokens_of, binary=True)


def lsa():
    return make_pipeline(tfidf(), TruncatedSVD(50))
