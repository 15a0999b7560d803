"""Fast text embeddings and rankers as scikit-learn transformers."""

from skemb import exceptions, results
from skemb.contextual.bert import BertEmbedder
from skemb.contextual.elmo import ELMo
from skemb.counts.lsa import LSA
from skemb.counts.one_hot import OneHotWords
from skemb.counts.phrases import Phrases
from skemb.counts.ppmi import PPMIVectorizer, ppmi
from skemb.counts.tfidf import TfIdf
from skemb.embedder.text_embedder import TextEmbedder
from skemb.ranking.cosine import CosineRanker
from skemb.ranking.hybrid import HybridRanker
from skemb.ranking.jaccard import jaccard_similarity
from skemb.ranking.lexical import BM25Ranker, JaccardRanker, MatchingScoreRanker
from skemb.ranking.pipeline import SearchPipeline
from skemb.trained.classifier import FastTextClassifier
from skemb.trained.doc2vec import Doc2Vec
from skemb.trained.fasttext import FastTextEmbedder
from skemb.trained.glove import GloVe
from skemb.trained.word2vec import CBOW, SkipGram
from skemb.vectors.centroid import CentroidDocEmbedder
from skemb.vectors.word_vectors import WordVectors

__version__ = "0.2.0"

__all__ = [
    "CBOW",
    "LSA",
    "BM25Ranker",
    "BertEmbedder",
    "CentroidDocEmbedder",
    "CosineRanker",
    "Doc2Vec",
    "ELMo",
    "FastTextClassifier",
    "FastTextEmbedder",
    "GloVe",
    "HybridRanker",
    "JaccardRanker",
    "MatchingScoreRanker",
    "OneHotWords",
    "PPMIVectorizer",
    "Phrases",
    "SearchPipeline",
    "SkipGram",
    "TextEmbedder",
    "TfIdf",
    "WordVectors",
    "exceptions",
    "jaccard_similarity",
    "ppmi",
    "results",
]
