"""The estimators that the conformance suite runs over. A guard checks that none is missing."""

import pytest
from sklearn.frozen import FrozenEstimator

import skemb
from tests.corpora import topical
from tests.tiny_bert import tiny_bert

QUICK = {"n_components": 8, "epochs": 10, "random_state": 0}


def pretrained():
    texts = topical()[0] + ["king queen x y sat on mat café"] * 5
    return skemb.SkipGram(**QUICK).fit(texts)


def with_extra(cls):
    for module in ("torch", "transformers", "h5py"):
        pytest.importorskip(module)
    return cls


FACTORIES = {
    "SkipGram": lambda: skemb.SkipGram(**QUICK),
    "CBOW": lambda: skemb.CBOW(**QUICK),
    "CBOW-hierarchical": lambda: skemb.CBOW(loss="hierarchical", **QUICK),
    "GloVe": lambda: skemb.GloVe(**QUICK | {"epochs": 30}),
    "FastTextEmbedder": lambda: skemb.FastTextEmbedder(**QUICK),
    "FastTextEmbedder-cbow": lambda: skemb.FastTextEmbedder(architecture="cbow", **QUICK),
    "Doc2Vec": lambda: skemb.Doc2Vec(**QUICK | {"epochs": 30}),
    "Doc2Vec-dm": lambda: skemb.Doc2Vec(architecture="dm", window=1, **QUICK | {"epochs": 60}),
    "Doc2Vec-hierarchical": lambda: skemb.Doc2Vec(loss="hierarchical", **QUICK | {"epochs": 30}),
    "FastTextClassifier": lambda: skemb.FastTextClassifier(random_state=0),
    "TextEmbedder": lambda: skemb.TextEmbedder(n_components=16, random_state=0),
    "TextEmbedder-taught": lambda: skemb.TextEmbedder(skemb.LSA(), n_components=16, random_state=0),
    "Phrases": lambda: skemb.Phrases(threshold=0.1),
    "CentroidDocEmbedder-subwords": lambda: skemb.CentroidDocEmbedder(
        skemb.FastTextEmbedder(**QUICK), center=True
    ),
    "ELMo": lambda: with_extra(skemb.ELMo)(n_components=16, epochs=1, random_state=0),
    "BertEmbedder": lambda: with_extra(skemb.BertEmbedder)(tiny_bert(), layers=[0, 2]),
    "OneHotWords": skemb.OneHotWords,
    "TfIdf": skemb.TfIdf,
    "TfIdf-bigrams": lambda: skemb.TfIdf(ngram_range=(1, 2)),
    "TfIdf-char_wb": lambda: skemb.TfIdf(analyzer="char_wb", ngram_range=(3, 5)),
    "LSA": lambda: skemb.LSA(n_components=8),
    "PPMIVectorizer": skemb.PPMIVectorizer,
    "PPMIVectorizer-svd": lambda: skemb.PPMIVectorizer(n_components=8),
    "BM25Ranker": skemb.BM25Ranker,
    "BM25Ranker-feedback": lambda: skemb.BM25Ranker(feedback=5),
    "HybridRanker": lambda: skemb.HybridRanker(random_state=0),
    "JaccardRanker": skemb.JaccardRanker,
    "MatchingScoreRanker": skemb.MatchingScoreRanker,
    "CosineRanker": skemb.CosineRanker,
    "CosineRanker-dense": lambda: skemb.CosineRanker(skemb.LSA()),
    "CentroidDocEmbedder-lsa": lambda: skemb.CentroidDocEmbedder(skemb.LSA()),
    "CentroidDocEmbedder": lambda: skemb.CentroidDocEmbedder(skemb.CBOW(**QUICK), weighting="sif"),
    "CentroidDocEmbedder-frozen": lambda: skemb.CentroidDocEmbedder(FrozenEstimator(pretrained())),
    "CentroidDocEmbedder-vectors": lambda: skemb.CentroidDocEmbedder(
        pretrained().word_vectors_, weighting="idf", center=True, norm="l2"
    ),
}
