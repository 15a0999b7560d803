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


def sparse_topics(n_topics=20, n_documents=600):
    """Documents, queries and judgments. Most documents of a query's topic lack its words."""
    random = np.random.default_rng(0)

    def text(topic, n_own, n_common):
        own = [f"t{topic}x{word}" for word in random.integers(40, size=n_own)]
        strays = [f"t{a}x{b}" for a, b in random.integers([n_topics, 40], size=(n_own // 4, 2))]
        return " ".join(own + strays + [f"w{i}" for i in random.zipf(1.5, n_common).clip(max=50)])

    texts = [text(i % n_topics, 8, 20) for i in range(n_documents)]
    queries = [text(i % n_topics, 2, 3) for i in range(60)]
    return texts, queries, [range(i % n_topics, n_documents, n_topics) for i in range(60)]
