from itertools import combinations

import numpy as np
import pytest
import sklearn
from matplotlib import pyplot
from numpy.testing import assert_allclose

from skemb import CBOW, TfIdf, WordVectors, plot
from tests.corpora import topical

TEXTS, LABELS = topical()


@pytest.fixture
def ax():
    figure, ax = pyplot.subplots()
    yield ax
    figure.canvas.draw()  # where a label that was taken for a formula would fail
    pyplot.close(figure)


@pytest.mark.parametrize("method", ["pca", "tsne"])
def test_no_two_labels_of_a_map_overlap(ax, method):
    vectors = WordVectors(
        [f"word{i}" for i in range(60)], np.random.default_rng(0).normal(size=(60, 9))
    )
    assert plot.word_map(vectors, method=method, ax=ax) is ax
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) >= 45
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_documents_are_coloured_by_group(ax):
    plot.document_map(TfIdf().fit_transform(TEXTS), groups=LABELS, ax=ax)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["pets", "food", "cars"]
    centres = [dots.get_offsets().mean(axis=0) for dots in ax.collections]
    spread = max(dots.get_offsets().std(axis=0).max() for dots in ax.collections)
    assert min(np.linalg.norm(a - b) for a, b in combinations(centres, 2)) > 3 * spread
    with pytest.raises(ValueError, match="120 points but 2 groups"):
        plot.document_map(np.ones((120, 3)), groups=["a", "b"])


def test_users_text_stays_text(ax):
    words = [r"$\nope$", "_hidden", "a$b$c"]
    vectors = WordVectors(words, [[1, 0], [0, 1], [1, 1]])
    plot.word_map(vectors, words, groups=words, ax=ax)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == words
    heat = plot.similarity_heatmap(vectors, words, ax=ax.figure.add_subplot())
    assert [label.get_text() for label in heat.get_yticklabels()] == words
    assert_allclose(heat.images[0].get_array()[0], [1, 0, 0.5**0.5], atol=1e-6)


def test_arrows_and_the_loss_curve(ax):
    model = CBOW(epochs=4).fit(TEXTS)
    plot.analogy_arrows(model, [("cat", "kitten"), ("dog", "puppy")], ax=ax)
    assert sum(text.arrow_patch is not None for text in ax.texts) == 2
    assert list(plot.loss_curve(model, ax=ax).lines[0].get_ydata()) == model.loss_curve_


@pytest.mark.parametrize("method", ["pca", "tsne"])
@pytest.mark.parametrize("output", ["pandas", "polars"])
def test_the_global_output_setting_changes_no_map(method, output):
    rows = np.random.default_rng(0).normal(size=(12, 5))
    expected = plot.document_map(rows, method=method).collections[0].get_offsets()
    with sklearn.config_context(transform_output=output):
        assert (
            plot.document_map(rows, method=method).collections[0].get_offsets() == expected
        ).all()
