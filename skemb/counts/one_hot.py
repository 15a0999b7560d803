"""The simplest word vectors: one dimension for each word."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from skemb._docs import with_shared_docs
from skemb._parameters import Split, StopWords
from skemb._text.corpus import Corpus
from skemb._text.term_weights import count_all_terms
from skemb._text.vocabulary import Vocabulary
from skemb.vectors._pooling import Embedded, Pooling
from skemb.vectors._word_model import WordModel, learned_vectors
from skemb.vectors.word_vectors import WordVectors


@with_shared_docs
class OneHotWords(WordModel):
    """A sparse 1 for each word that a document holds, in alphabetical columns.

    Parameters
    ----------
    $all_words
    $text
    $n_jobs

    Attributes
    ----------
    word_vectors_ : WordVectors
        The rows of a sparse identity matrix.
    vocabulary_ : dict of str to int
    word_counts_ : ndarray of shape (n_words,)

    Examples
    --------
    >>> OneHotWords().fit_transform(["red fox", "blue fox fox"]).toarray()
    array([[0., 1., 1.],
           [1., 1., 0.]], dtype=float32)
    """

    _alphabetical = _fits_on_workers = True

    def __init__(
        self,
        *,
        min_count: int = 1,
        max_features: int | None = None,
        tokenizer: Split | None = None,
        lowercase: bool = True,
        strip_accents: bool = False,
        stop_words: StopWords = None,
        n_jobs: int | None = None,
    ) -> None:
        self.min_count = min_count
        self.max_features = max_features
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.n_jobs = n_jobs

    @cached_property
    def _pooling(self) -> Pooling:
        return Pooling(tf="binary", weighting="uniform", center=False, norm=None)

    def _embed_words(self, vocabulary: Vocabulary, corpus: Corpus) -> WordVectors:
        return learned_vectors(
            vocabulary, sparse.eye_array(len(vocabulary.words), format="csr", dtype=np.float32)
        )

    def _transform(self, encoded: Embedded) -> Any:
        corpus, identity, _ = encoded
        counts = count_all_terms(corpus, identity.shape[0], self.n_jobs)
        counts.values.fill(1)
        return counts.to_csr(identity.shape[0])

    def _feature_names(self) -> Any:
        return self.word_vectors_.words
