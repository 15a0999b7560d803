import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.linalg import orthogonal_procrustes
from scipy.stats import ortho_group
from sklearn.preprocessing import normalize

from skemb import FastTextEmbedder, WordVectors
from skemb.exceptions import InputError
from tests.corpora import topical

RANDOM = np.random.default_rng(0)
WORDS = [f"w{i}" for i in range(5000)]
MATRIX, TURN = RANDOM.normal(size=(5000, 8)), ortho_group.rvs(8, random_state=0)
VECTORS = WordVectors(WORDS, MATRIX, counts=range(5000))


def test_it_equals_scipys_rotation_on_the_shared_words():
    target = MATRIX[100:] @ TURN + RANDOM.normal(size=(4900, 8))
    other = WordVectors([*WORDS[:99:-1], "extra"], [*target[::-1], np.ones(8)])
    rotation, _ = orthogonal_procrustes(normalize(MATRIX[100:]), normalize(target))
    aligned = VECTORS.aligned_to(other)
    assert_allclose(aligned.matrix, MATRIX @ rotation, atol=1e-4)
    assert aligned.words == VECTORS.words
    assert_array_equal(aligned.counts, VECTORS.counts)


def test_anchors_may_be_some_words_or_translations():
    spoilt = WordVectors(WORDS, np.vstack([MATRIX[:50] @ TURN, MATRIX[50:]]))
    foreign = WordVectors([f"{word}o" for word in WORDS], MATRIX @ TURN)
    translations = {word: f"{word}o" for word in WORDS[:50]}
    for other, anchors in (spoilt, [*WORDS[:50], "unknown"]), (foreign, translations):
        assert_allclose(VECTORS.aligned_to(other, anchors=anchors).matrix, MATRIX @ TURN, atol=1e-4)
    with pytest.raises(InputError, match="share no word"):
        VECTORS.aligned_to(foreign)
    with pytest.raises(InputError, match="3 shared words cannot fix"):
        VECTORS.aligned_to(spoilt, anchors=WORDS[:3])


def test_subwords_turn_with_the_words():
    vectors = FastTextEmbedder(n_components=8, random_state=0).fit(topical(60)[0]).word_vectors_
    aligned = vectors.aligned_to(WordVectors(vectors.words, vectors.matrix @ TURN))
    assert_allclose(aligned["kittenish"], vectors["kittenish"] @ TURN, atol=1e-3)


def test_a_wider_space_keeps_the_cosines_and_a_narrower_one_is_refused():
    wide = WordVectors(WORDS, RANDOM.normal(size=(5000, 11)))
    aligned = VECTORS.aligned_to(wide)
    assert aligned.matrix.shape == (5000, 11)
    assert aligned.similarity("w1", "w2") == pytest.approx(VECTORS.similarity("w1", "w2"), abs=1e-5)
    with pytest.raises(InputError, match="11 dimensions into 8"):
        wide.aligned_to(VECTORS)
    with pytest.raises(InputError, match="Sparse"):
        VECTORS.aligned_to(WordVectors(WORDS, sparse.csr_array(MATRIX)))
