"""The model of the lexical rankers: counts and lengths, from which the index is derived."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skemb._estimator.fit import Fit, NoRecord, State
from skemb._estimator.transformer import TrainingRows
from skemb._native.caching import derived
from skemb._native.columns import transposed
from skemb._native.rows import Rows, read_only_matrix
from skemb._native.sizes import compact
from skemb._text.corpus import Corpus
from skemb._text.documents import Documents
from skemb._text.known_words import KnownWords
from skemb._text.term_weights import count_all_terms, weigh_in_place
from skemb._text.tokenizer import Tokenizer
from skemb._text.training_text import VocabularyParameters, choose_words
from skemb._text.unspaced import COUNTS
from skemb._text.vocabulary import count_words, ids_of
from skemb.ranking._index import InvertedIndex, Queries
from skemb.ranking._scorings import SCORINGS, Jaccard, Scoring
from skemb.results import SearchResult


@dataclass(frozen=True, eq=False)
class WordIndex:
    """Word i occurs in ``documents[offsets[i] : offsets[i + 1]]``, as often as `counts` says."""

    known: KnownWords
    scoring: Scoring
    counts: np.ndarray
    documents: np.ndarray
    offsets: np.ndarray
    lengths: np.ndarray  # of the documents, with the words that were dropped

    @property
    def n_documents(self) -> int:
        return len(self.lengths)

    @derived
    def index(self) -> InvertedIndex:
        shape = len(self.known.words), self.n_documents
        weights = np.array(self.counts, np.float32)
        postings = Rows.checked(weights, self.documents, self.offsets, shape)
        postings = postings._replace(values=weights)  # which must be writable
        self.scoring.weigh_in_place(postings, self.lengths)
        return InvertedIndex(postings, self.lengths if isinstance(self.scoring, Jaccard) else None)

    @derived
    def postings(self) -> Any:
        return read_only_matrix(self.index.postings.to_csr())

    def scores(self, X: Documents, n_jobs: int | None) -> np.ndarray:
        return self.index.scores(self._read(X, n_jobs), n_jobs)

    def search(self, X: Documents, k: int, n_jobs: int | None) -> SearchResult:
        return self.index.search(self._read(X, n_jobs), k, n_jobs)

    def queries(self, corpus: Corpus, lengths: np.ndarray | None, n_jobs: int | None) -> Queries:
        weights = count_all_terms(corpus, n_jobs)
        if (tf := self.scoring.query_tf()) != "raw":
            weigh_in_place(weights, tf)
        return Queries(weights, None if lengths is None else lengths.astype(np.float32))

    def _read(self, X: Documents, n_jobs: int | None) -> Queries:
        known = self.known
        if not isinstance(self.scoring, Jaccard):
            return self.queries(known.lexicon.encode(X, n_jobs), None, n_jobs)
        words, corpus = known.tokenizer.encode_all(X, n_jobs)  # for it, unknown words count too
        lengths = count_all_terms(corpus, n_jobs).lengths
        corpus = corpus.renumber_in_place(ids_of(words, known.ids), len(known.words))
        return self.queries(corpus, lengths, n_jobs)

    def state(self) -> State:
        [name] = (name for name, kind in SCORINGS.items() if isinstance(self.scoring, kind))
        return {
            "known": self.known.state(),
            "scoring": (name, *self.scoring),
            "counts": self.counts,
            "documents": self.documents,
            "offsets": self.offsets,
            "lengths": self.lengths,
        }

    @classmethod
    def restore(cls, state: State) -> "WordIndex":
        name, *settings = state["scoring"]
        known = KnownWords.restore(state["known"])
        scoring = SCORINGS[name](*settings)
        return cls(**{**state, "known": known, "scoring": scoring})


def index_words(
    X: Documents, parameters: VocabularyParameters, scoring: Scoring
) -> tuple[Fit[WordIndex, NoRecord], TrainingRows]:
    tokenizer = Tokenizer.of(parameters, COUNTS)
    n_jobs = parameters.n_jobs
    is_jaccard = isinstance(scoring, Jaccard)
    counted, corpus = count_words(X, tokenizer, n_jobs)
    lengths = count_all_terms(corpus, n_jobs).lengths if is_jaccard else corpus.lengths
    text = choose_words(tokenizer, counted, corpus, parameters)
    counts, documents, offsets, _ = transposed(count_all_terms(text.corpus, n_jobs), n_jobs)
    counts = compact(counts)
    known = KnownWords(tokenizer, text.words)
    model = WordIndex(known, scoring, counts, documents, compact(offsets), compact(lengths))
    index = model.index  # so that the first search is as quick as the others

    def own_scores() -> np.ndarray:
        queries = model.queries(text.corpus, lengths if is_jaccard else None, n_jobs)
        return index.scores(queries, n_jobs)

    return Fit(model, NoRecord()), own_scores
