"""How each lexical ranker turns the counts of words in documents into weights."""

from typing import NamedTuple

import numpy as np

from skemb._native.jit import kernel
from skemb._native.rows import Rows
from skemb._native.sizes import require_size
from skemb._text.term_weights import inverse_document_frequencies, weigh_in_place


class BM25(NamedTuple):
    k1: float
    b: float

    def query_tf(self) -> str:
        return "raw"

    def weigh_in_place(self, postings: Rows, lengths: np.ndarray) -> None:
        require_size("the documents' lengths", len(lengths), postings.n_columns)
        lengths = lengths.astype(np.float64)
        frequencies = postings.lengths
        idf = np.log1p((len(lengths) - frequencies + 0.5) / (frequencies + 0.5))
        damping = self.k1 * (1 - self.b + self.b * lengths / lengths.mean())
        _saturate(postings, idf.astype(np.float32), damping.astype(np.float32))


@kernel
def _saturate(postings: Rows, idf: np.ndarray, damping: np.ndarray) -> None:
    for term in range(len(idf)):
        for entry in range(
            np.uint64(postings.offsets[term]), np.uint64(postings.offsets[term + 1])
        ):
            count = postings.values[entry]
            document = np.uint32(postings.columns[entry])
            postings.values[entry] = idf[term] * count / (count + damping[document])


class MatchingScore(NamedTuple):
    tf: str
    idf: str | None
    log_base: float

    def query_tf(self) -> str:
        return "binary"

    def weigh_in_place(self, postings: Rows, lengths: np.ndarray) -> None:
        frequencies = postings.lengths
        idf = inverse_document_frequencies(frequencies, len(lengths), self.idf, self.log_base)
        terms = np.repeat(np.arange(len(idf), dtype=np.int32), frequencies)
        counts = Rows(postings.values, terms, postings.offsets.copy(), len(idf))
        weigh_in_place(counts, self.tf, idf, self.log_base)


class Jaccard(NamedTuple):
    """Its lengths count distinct words."""

    def query_tf(self) -> str:
        return "binary"

    def weigh_in_place(self, postings: Rows, lengths: np.ndarray) -> None:
        postings.values.fill(1)


class FinalWeights(NamedTuple):
    """For the rankers that skemb 0.1 stored, which hold weights in the place of counts."""

    tf_of_queries: str

    def query_tf(self) -> str:
        return self.tf_of_queries

    def weigh_in_place(self, postings: Rows, lengths: np.ndarray) -> None:
        pass


Scoring = BM25 | MatchingScore | Jaccard | FinalWeights
# By the names under which they are stored.
SCORINGS = {"bm25": BM25, "matching": MatchingScore, "jaccard": Jaccard, "final": FinalWeights}
