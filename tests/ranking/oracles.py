import numpy as np
from numpy.testing import assert_array_equal


def assert_search_sorts_transform(ranker, queries, k, min_score=None, among=None):
    """`among` is a mask."""
    everything = ranker.transform(queries)
    is_hit = everything != 0
    if min_score is not None:
        is_hit &= everything >= np.float32(min_score)
    if among is not None:
        is_hit &= among
    order = np.argsort(np.where(is_hit, -everything, np.inf), axis=1, kind="stable")[:, :k]
    is_filled = np.take_along_axis(is_hit, order, axis=1)
    scores, indices = ranker.search(queries, k, min_score, among)
    assert_array_equal(indices, np.where(is_filled, order, -1))
    assert_array_equal(scores, np.take_along_axis(everything, order, axis=1) * is_filled)
