"""Each function that hands arrays from different places to a kernel compares their sizes first."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import FunctionTransformer

import skemb
from skemb._native.accumulator import multiply_sparse
from skemb._native.columns import add_column_sums
from skemb._native.row_writer import RowWriter
from skemb._native.rows import Rows
from skemb._text.corpus import Corpus, IdLists
from skemb._text.term_weights import Frequencies, weigh_in_place
from skemb.counts._joining import Joiner
from skemb.exceptions import ShapeError
from skemb.trained._glove_trainer import Grid
from skemb.trained._word2vec.sampling import Drawing, draw_sample
from skemb.vectors._analogies import best_answers
from skemb.vectors._dense_rows import Finish, multiply_all
from skemb.vectors._top_k import empty_heaps, offer_rows

ONES = np.ones((2, 2), np.float32)


def rows():
    """Two rows of three columns."""
    return Rows.over(sparse.csr_array(np.ones((2, 3), np.float32)))


def corpus():
    """One document of three words."""
    return Corpus(np.arange(3, dtype=np.int32), np.array([0, 3]), 3)


MISMATCHES = {
    "add_column_sums": lambda: add_column_sums(rows(), np.zeros(2)),
    "best_answers": lambda: best_answers(ONES, np.array([[0, 2]]), 1, False, ONES, ONES[0], 1),
    "Corpus.expanded": lambda: corpus().expanded(IdLists(*corpus())),
    "Corpus.renumber_in_place": lambda: corpus().renumber_in_place(np.zeros(2, np.int32), 1),
    "Finish.apply_in_place": lambda: Finish.of(3, "l2").apply_in_place(ONES, np.arange(3)),
    "Finish.of": lambda: Finish.of(3, "l2", mean=ONES[0]),
    "Frequencies.add": lambda: Frequencies.zeros(2).add(rows()),
    "Grid": lambda: Grid(rows(), 1.0, 0.75, 0, 1),
    "Joiner.join": lambda: Joiner(["a", "b"], "_").join(["a", "b"], corpus(), 1),
    "multiply_all": lambda: multiply_all(rows(), ONES, 1),
    "multiply_sparse": lambda: multiply_sparse(rows(), rows()),
    "offer_rows": lambda: offer_rows(empty_heaps(3, 1, 2), ONES, 0),
    "Rows.renumber_in_place": lambda: rows().renumber_in_place(np.zeros(2, np.int32), 1),
    "RowWriter": lambda: RowWriter(2).append(rows()),
    "draw_sample": lambda: draw_sample(corpus(), None, ONES[0], Drawing(1)),
    "weigh_in_place": lambda: weigh_in_place(rows(), "raw", ONES[0]),
}


@pytest.mark.parametrize("name", MISMATCHES)
def test_sizes_that_disagree_are_refused(name):
    with pytest.raises(ShapeError):
        MISMATCHES[name]()


@pytest.mark.parametrize(
    "use",
    [
        skemb.ppmi,
        skemb.jaccard_similarity,
        lambda matrix: skemb.WordVectors(["a", "b"], matrix),
        lambda matrix: skemb.CosineRanker(FunctionTransformer(lambda _: matrix)).fit(["a", "b"]),
        lambda matrix: skemb.FastTextClassifier().fit(["a", "b"], matrix),
    ],
)
@pytest.mark.parametrize(
    ("columns", "offsets"),
    [([0, 10**8], [0, 1, 2]), ([0, -5], [0, 1, 2]), ([0, 1], [0, 10**8, 2])],
)
def test_a_sparse_matrix_whose_indices_leave_its_shape_is_refused(use, columns, offsets):
    matrix = sparse.csr_array(([1.0, 1.0], columns, offsets), shape=(2, 2))  # scipy accepts it
    with pytest.raises(ShapeError, match="check_format"):
        use(matrix)


def test_a_matrix_that_is_too_wide_for_the_kernels_is_refused():
    with pytest.raises(ShapeError, match="at most 2,147,483,647"):
        skemb.jaccard_similarity(sparse.csr_array(([1], ([0], [2**32])), shape=(1, 2**33)))
