"""The simplest word vectors: one dimension for each word."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from skemb._docs import with_shared_docs
from skemb._estimator.fit import Fit, State
from skemb._parameters import Split, StopWords
from skemb._text.documents import Documents
from skemb._text.term_weights import count_all_terms
from skemb._text.tokenizer import Tokenizer
from skemb._text.training_text import read_text_on_workers
from skemb._text.unspaced import WINDOWS
from skemb.vectors._lookup import Embedded, EmbeddedText, WordLookup
from skemb.vectors._word_model import VocabularyRecord, WordModel, learned_vectors


@dataclass(frozen=True, eq=False)
class _Presence:
    lookup: WordLookup

    def rows(self, embedded: Embedded, n_jobs: int | None) -> Any:
        counts = count_all_terms(embedded.corpus, n_jobs)
        counts.values.fill(1)
        return counts.to_csr()

    def state(self) -> State:
        return {"lookup": self.lookup.state()}

    @classmethod
    def restore(cls, state: State) -> _Presence:
        return cls(WordLookup.restore(state["lookup"]))


@with_shared_docs
class OneHotWords(WordModel[_Presence, VocabularyRecord]):
    """Mark which words each document contains, in a sparse matrix of 0 and 1.

    There is one column for each word, in alphabetical order.

    Parameters
    ----------
    $all_words
    $text
    $n_jobs

    Attributes
    ----------
    word_vectors_ : WordVectors
        The one-hot vector of each word. Together they form a sparse identity matrix.
    $vocabulary_attributes

    See Also
    --------
    TfIdf : Weighs words by how frequent and how distinctive they are.
    JaccardRanker : Ranks documents by the overlap of their sets of words.

    Examples
    --------
    >>> OneHotWords().fit_transform(["red fox", "blue fox fox"]).toarray()
    array([[0., 1., 1.],
           [1., 1., 0.]], dtype=float32)
    """

    _fit_types = _Presence, VocabularyRecord

    def __init__(
        self,
        *,
        min_count: int = 1,
        max_features: int | None = None,
        tokenizer: Split | None = None,
        lowercase: bool = True,
        strip_accents: bool = False,
        stop_words: StopWords = None,
        stemmer: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.min_count = min_count
        self.max_features = max_features
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.stemmer = stemmer
        self.n_jobs = n_jobs

    def _fit_words(
        self, X: Documents, y: Any
    ) -> tuple[Fit[_Presence, VocabularyRecord], EmbeddedText]:
        text = read_text_on_workers(X, Tokenizer.of(self, WINDOWS), self, alphabetical=True)
        identity = sparse.eye_array(len(text.words), format="csr", dtype=np.float32)
        lookup = WordLookup(text.tokenizer, learned_vectors(text.vocabulary, identity))
        fit = Fit(_Presence(lookup), VocabularyRecord(text.min_count))
        return fit, lookup.embed_training(text, self.n_jobs)

    def _feature_names(self) -> Sequence[str]:
        return self._current_fit.model.lookup.table.words
