"""The estimators that the conformance suite runs over. A guard checks that none is missing."""

from sklearn.frozen import FrozenEstimator

import skemb
from tests.corpora import topical

QUICK = {"n_components": 8, "epochs": 10, "random_state": 0}


def pretrained():
    texts = topical()[0] + ["king queen x y sat on mat café"] * 5
    return skemb.SkipGram(**QUICK).fit(texts)


FACTORIES = {
    "SkipGram": lambda: skemb.SkipGram(**QUICK),
    "CBOW": lambda: skemb.CBOW(**QUICK),
    "CentroidDocEmbedder": lambda: skemb.CentroidDocEmbedder(skemb.CBOW(**QUICK), weighting="sif"),
    "CentroidDocEmbedder-frozen": lambda: skemb.CentroidDocEmbedder(FrozenEstimator(pretrained())),
    "CentroidDocEmbedder-vectors": lambda: skemb.CentroidDocEmbedder(
        pretrained().word_vectors_, weighting="idf", center=True, norm="l2"
    ),
}
