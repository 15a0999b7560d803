"""Fast text embeddings and rankers as scikit-learn transformers."""

from skemb.trained.word2vec import CBOW, SkipGram
from skemb.vectors.centroid import CentroidDocEmbedder
from skemb.vectors.word_vectors import WordVectors

__version__ = "0.1.0"

__all__ = [
    "CBOW",
    "CentroidDocEmbedder",
    "SkipGram",
    "WordVectors",
]
