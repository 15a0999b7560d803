"""The estimators whose pickles are stored, and what is observed of each.

At a release, ``python -m tests.stored.cases`` stores them in a new folder of tests/data/pickles.
A folder that exists is never written again: it stands for the files that users hold.
"""

import contextlib
import copy
import pickle
import shutil
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import skemb
from skemb import evaluation
from tests.corpora import topical
from tests.tiny_bert import tiny_bert

PICKLES = Path(__file__).parents[1] / "data" / "pickles"
BERT_FOLDER = "tiny-bert"  # relative to a release's folder

TEXTS, LABELS = topical(30)
# Text that a change in the rules for tokens would read in another way.
TEXTS += [
    "Café Straße ﬁne 3.14 C++ don't e-mail 😀 co\xadop İz",
    "我喜欢猫 カタカナです हिन्दी ＡＢ łódź",
] * 2
LABELS += ["food", "pets"] * 2
BATCH = ["cat dog zebra giraffe", "zebra giraffe soup the"] * 3
QUERIES = [*TEXTS[:3], *TEXTS[-2:], "The CAT, kittens and zzz", ["Bread", "new york"], "zebra", ""]
SMALL = {"n_components": 4, "epochs": 3, "random_state": 0}
ATTRIBUTES = """
    classes_ common_direction_ components_ context_biases_ context_vectors_ cooccurrences_ coverage_
    document_vectors_ explained_variance_ratio_ idf_ ids_ layer_weights_ layers_ loss_curve_ mean_
    min_count_ n_components_ n_documents_ n_epochs_ pending_counts_ phrases_ postings_ scale_
    singular_values_ subsample_ vocabulary_ window_ word_biases_ word_counts_ word_vectors_
    word_weights_ x_max_
""".split()


class Shouting(skemb.SkipGram):
    """A user's subclass, with a parameter and a fitted attribute of its own."""

    def __init__(self, volume=1):
        super().__init__(**SMALL)
        self.volume = volume

    def fit(self, X, y=None):
        super().fit(X).shout_ = "!" * self.volume
        return self


def fitted(estimator, y=LABELS):
    return estimator.fit(TEXTS, y)


def partly_fitted(estimator):
    return estimator.partial_fit(TEXTS[:20]).partial_fit(TEXTS[20:])


def searched(estimator, grid, scorer):
    return GridSearchCV(estimator, grid, scoring=scorer, cv=evaluation.WholeSplit()).fit(TEXTS)


def count_models():
    chosen = {"min_df": 2, "max_features": 40, "stop_words": "english", "strip_accents": True}
    yield "OneHotWords", fitted(skemb.OneHotWords())
    yield "TfIdf", fitted(skemb.TfIdf())
    yield "TfIdf-unfitted", skemb.TfIdf(min_df=2)
    yield "TfIdf-chosen", fitted(skemb.TfIdf(ngram_range=(1, 2), norm="l1", **chosen))
    yield "TfIdf-char", fitted(skemb.TfIdf(analyzer="char", ngram_range=(2, 2), tf="raw"))
    yield "TfIdf-char_wb", fitted(skemb.TfIdf(analyzer="char_wb", ngram_range=(3, 3), log_base=2))
    yield "TfIdf-fixed", fitted(skemb.TfIdf(vocabulary={"zebra": 1, "cat": 2, "bread": 0}))
    yield "TfIdf-split", fitted(skemb.TfIdf(tokenizer=str.split, lowercase=False))
    yield "TfIdf-partial", partly_fitted(skemb.TfIdf(min_df=2))
    yield "TfIdf-waiting", skemb.TfIdf(min_df=3).partial_fit(["cat dog"])
    yield "TfIdf-changed", fitted(skemb.TfIdf()).set_params(norm=None, lowercase=False)
    yield "LSA", fitted(skemb.LSA(n_components=4))
    yield "LSA-plain", fitted(skemb.LSA(n_components=3, center=False, norm=None, **chosen))
    yield "PPMIVectorizer", fitted(skemb.PPMIVectorizer(max_contexts=10))
    yield "PPMIVectorizer-svd", fitted(skemb.PPMIVectorizer(n_components=4, max_contexts=10))
    yield "Phrases", fitted(skemb.Phrases(min_count=2, threshold=0.2, n_passes=2, delimiter="+"))


def trained_models():
    subwords = {"char_ngram_range": (3, 3), **SMALL}
    for Model in (skemb.SkipGram, skemb.CBOW):
        yield Model.__name__, fitted(Model(**SMALL))
        yield f"{Model.__name__}-partial", partly_fitted(Model(min_count=3, **SMALL))
    yield "SkipGram-one-document", skemb.SkipGram(subsample=None, **SMALL).fit(TEXTS[:1])
    yield (
        "SkipGram-init",
        fitted(skemb.SkipGram(init=fitted(skemb.CBOW(**SMALL)).word_vectors_, **SMALL)),
    )
    yield "SkipGram-subclass", fitted(Shouting(volume=3))
    yield "FastTextEmbedder", fitted(skemb.FastTextEmbedder(min_count=3, **subwords))
    yield (
        "FastTextEmbedder-partial",
        partly_fitted(skemb.FastTextEmbedder(architecture="cbow", **subwords)),
    )
    yield "GloVe", fitted(skemb.GloVe(**SMALL))
    yield "Doc2Vec", fitted(skemb.Doc2Vec(**SMALL))
    yield "Doc2Vec-dm", fitted(skemb.Doc2Vec(architecture="dm", norm=None, negative=3, **SMALL))
    yield "FastTextClassifier", fitted(skemb.FastTextClassifier(**SMALL))
    hashed = skemb.FastTextClassifier(
        word_ngrams=3, n_buckets=5000, **subwords | {"n_components": 2}
    )
    yield "FastTextClassifier-hashed", fitted(hashed)
    plain = skemb.FastTextClassifier(weighting="uniform", **SMALL)
    yield "FastTextClassifier-sets", fitted(plain, [[label, "any"] for label in LABELS])
    indicator = np.array([[label == "pets", label != "cars"] for label in LABELS], int)
    yield "FastTextClassifier-indicator", fitted(skemb.FastTextClassifier(**SMALL), indicator)


def wrapped_models():
    Centroid, words = skemb.CentroidDocEmbedder, fitted(skemb.CBOW(stop_words=["The"], **SMALL))
    subwords = fitted(skemb.FastTextEmbedder(char_ngram_range=(3, 3), **SMALL)).word_vectors_
    cased = skemb.WordVectors(["The", "cat", "Café", "bread"], np.eye(4) + 1)
    yield "WordVectors", subwords
    yield "WordVectors-sparse", fitted(skemb.PPMIVectorizer(max_contexts=10)).word_vectors_
    yield "CentroidDocEmbedder", fitted(Centroid(skemb.CBOW(**SMALL), weighting="sif", center=True))
    yield "CentroidDocEmbedder-frozen", fitted(Centroid(FrozenEstimator(words), tf="log"))
    yield "CentroidDocEmbedder-cased", fitted(Centroid(cased, norm="l1", stop_words=["and"]))
    yield "CentroidDocEmbedder-subwords", fitted(Centroid(subwords, weighting="idf", norm="l2"))
    yield "CentroidDocEmbedder-lsa", fitted(Centroid(skemb.LSA(n_components=3)))
    yield "CentroidDocEmbedder-sparse", fitted(Centroid(skemb.OneHotWords(), weighting="idf"))
    yield "FrozenEstimator", FrozenEstimator(words)
    pipeline = make_pipeline(skemb.Phrases(min_count=2), skemb.TfIdf(), LogisticRegression())
    yield "Pipeline", fitted(pipeline)
    pairs = evaluation.SimilarityScorer(
        [("cat", "dog", 3), ("cat", "soup", 1), ("salt", "soup", 2)]
    )
    yield "GridSearchCV-similarity", searched(skemb.CBOW(**SMALL), {"window": [2]}, pairs)
    questions = evaluation.AnalogyScorer([("cat", "kitten", "dog", "puppy")])
    yield "GridSearchCV-analogy", searched(skemb.CBOW(**SMALL), {"window": [2]}, questions)


def embedders():
    options = {"n_components": 8, "random_state": 0}
    yield "TextEmbedder", fitted(skemb.TextEmbedder(**options))
    yield "TextEmbedder-taught", fitted(skemb.TextEmbedder(skemb.LSA(n_components=4), **options))


def rankers():
    yield "BM25Ranker", fitted(skemb.BM25Ranker(k1=1.2, min_count=3))
    yield "MatchingScoreRanker", fitted(skemb.MatchingScoreRanker(idf="plus_one"))
    yield "JaccardRanker", fitted(skemb.JaccardRanker(max_features=20))
    yield "CosineRanker", fitted(skemb.CosineRanker())
    yield "CosineRanker-dense", fitted(skemb.CosineRanker(skemb.LSA(n_components=4)))
    yield "CosineRanker-frozen", fitted(skemb.CosineRanker(FrozenEstimator(fitted(skemb.TfIdf()))))
    yield "CosineRanker-foreign", fitted(skemb.CosineRanker(TfidfVectorizer(analyzer=list)))
    judged = evaluation.RankingScorer(["cat"], [[0]])
    yield "GridSearchCV-ranking", searched(skemb.BM25Ranker(), {"b": [0.5]}, judged)


def live_rankers():
    named = skemb.BM25Ranker(ngram_range=(1, 2)).fit(TEXTS[:20], ids=[*"abcdefghijklmnopqrst"])
    yield "BM25Ranker-updated", named.add(TEXTS[-2:], ids=["y", "z"]).remove(["c"])
    yield "JaccardRanker-letters", fitted(skemb.JaccardRanker(analyzer="char", ngram_range=(2, 2)))
    yield "CosineRanker-updated", fitted(skemb.CosineRanker()).add(BATCH).remove([0])
    yield "CosineRanker-fixed-idf", fitted(skemb.CosineRanker(skemb.TfIdf())).add(BATCH)
    yield "BM25Ranker-feedback", fitted(skemb.BM25Ranker(feedback=3))
    dense = skemb.CosineRanker(skemb.TextEmbedder(n_components=8))
    hybrid = skemb.HybridRanker([skemb.BM25Ranker(feedback=3), dense], random_state=0)
    yield "HybridRanker", fitted(hybrid)
    steps = make_pipeline(skemb.Phrases(min_count=2), skemb.BM25Ranker()).steps
    yield "SearchPipeline", fitted(skemb.SearchPipeline(steps))


def contextual_models():
    yield "ELMo", fitted(skemb.ELMo(n_components=4, epochs=1, layer_mix="learn", random_state=0))
    exact = {"precision": "float32"}  # or the rows would depend on whether the CPU has bfloat16
    bert = skemb.BertEmbedder(BERT_FOLDER, layers=[0, 2], max_length=12, layer_mix=[1, 2], **exact)
    yield "BertEmbedder", fitted(bert)
    yield "BertEmbedder-cls", fitted(skemb.BertEmbedder(BERT_FOLDER, pooling="cls", **exact))


def answers(model):
    """What each of a model's interfaces gives for the queries."""
    if isinstance(model, skemb.WordVectors):
        return {
            "vectors": as_array(model),
            "built": as_array(model[["cat", *model.words[:2]]]),
            "search": model.search(["cat"]).scores,
        }
    found = {}
    for name in ("transform", "predict", "predict_proba", "search", "perplexity"):
        if hasattr(model, name):
            result = getattr(model, name)(QUERIES)
            found[name] = as_array(result.scores if name == "search" else result)
    if hasattr(model, "transform") and hasattr(model, "get_feature_names_out"):
        found["names"] = as_array(model.get_feature_names_out())
    if isinstance(model, GridSearchCV):
        found["score"] = as_array(model.score(TEXTS))
    return found


def attributes(model):
    """The fitted attributes that the model's docstring lists."""
    documented = "".join(cls.__doc__ or "" for cls in type(model).__mro__)
    names = [name for name in ATTRIBUTES if name in documented and hasattr(model, name)]
    return {name: as_array(getattr(model, name)) for name in names}


def as_array(value):
    if isinstance(value, skemb.WordVectors):
        return as_array(value[value.words])
    if isinstance(value, dict):
        return np.array([f"{key}: {number:.5g}" for key, number in sorted(value.items())], str)
    if isinstance(value, list) and all(isinstance(item, list) for item in value):
        return np.array([" ".join(tokens) for tokens in value], str)
    array = value.toarray() if sparse.issparse(value) else np.asarray(value)
    return array.astype(str) if array.dtype == object else array


def observed(name, model):
    if name.endswith(("-unfitted", "-waiting")):
        return answers(model.partial_fit(TEXTS))
    found = answers(model) | attributes(model)
    if name.endswith("-partial") and hasattr(model, "word_vectors_"):
        # The vectors are a running mean, which goes on towards the trained ones even at no rate.
        idle = copy.copy(model).set_params(learning_rate=1e-9).partial_fit(BATCH)
        found["idle"] = idle.word_vectors_[model.word_vectors_.words]
    return found


def store():
    folder = PICKLES / skemb.__version__
    folder.mkdir(parents=True)
    shutil.copytree(tiny_bert(), folder / BERT_FOLDER)
    with contextlib.chdir(folder):
        store_here(
            count_models,
            trained_models,
            wrapped_models,
            embedders,
            rankers,
            live_rankers,
            contextual_models,
        )


def store_here(*families):
    expected = {}
    for family in families:
        for name, model in family():
            Path(f"{name}.pickle").write_bytes(pickle.dumps(model))
            expected |= {f"{name} {key}": array for key, array in observed(name, model).items()}
    np.savez_compressed("expected.npz", **expected)


if __name__ == "__main__":
    from tests.stored import cases  # so that the pickles do not name __main__

    cases.store()
