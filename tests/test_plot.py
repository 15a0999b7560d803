from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import sklearn
from matplotlib import pyplot
from matplotlib.colors import to_hex
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist, squareform
from scipy.stats import entropy

from skemb import CBOW, TfIdf, WordVectors, plot
from skemb._native.rows import Rows
from skemb.evaluation import top_terms
from skemb.exceptions import InputError
from skemb.plot import _colours, _layout, _tsne
from tests.corpora import topical

TEXTS, LABELS = topical()


@pytest.fixture(autouse=True)
def _afresh():
    yield
    pyplot.close("all")
    _colours._recent.clear()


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
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["cars", "food", "pets"]
    centres = [dots.get_offsets().mean(axis=0) for dots in ax.collections]
    spread = max(dots.get_offsets().std(axis=0).max() for dots in ax.collections)
    assert min(np.linalg.norm(a - b) for a, b in combinations(centres, 2)) > 3 * spread
    with pytest.raises(ValueError, match="120 points but 2 groups"):
        plot.document_map(np.ones((120, 3)), groups=["a", "b"])


def test_users_text_stays_text(ax):
    words = [r"$\nope$", "_hidden", "a$b$c"]
    vectors = WordVectors(words, [[1, 0], [0, 1], [1, 1]])
    plot.word_map(vectors, words, groups=words, ax=ax)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == sorted(words)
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


def blobs(n_rows, n_groups=12):
    """More clusters than two principal components can keep apart."""
    groups = np.arange(n_rows) % n_groups
    noise = np.random.default_rng(0).normal(0, 0.08, (n_rows, 70))
    return np.eye(70)[groups] + noise, groups


def points_of(rows, **options):
    return np.asarray(plot.document_map(rows, **options).collections[0].get_offsets())


def purity(points, groups):
    return np.mean(groups[KDTree(points).query(points, range(2, 7))[1]] == groups[:, None])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_default_layout_shows_clusters_also_beyond_its_sample(form, monkeypatch):
    monkeypatch.setattr(_layout, "_SAMPLE", 200)
    rows, groups = blobs(600)
    points = points_of(form(rows))
    assert purity(points, groups) > 0.98 > 0.8 > purity(points_of(rows, method="pca"), groups)
    assert (points_of(form(rows[::-1]))[::-1] == points).all()


def test_rows_without_clusters_do_not_fall_together():
    points = points_of(np.random.default_rng(0).normal(size=(2400, 60)))
    assert (KDTree(points).query(points, [2])[0] > 1e-4 * points.std()).all()
    assert abs(np.corrcoef(points.T)[0, 1]) < 0.5


def test_the_gradient_is_that_of_the_divergence():
    random = np.random.default_rng(0)
    units = random.normal(size=(30, 5)).astype(np.float32)
    given = _tsne.affinities(units / np.linalg.norm(units, axis=1)[:, None], 5)
    p = squareform(given.toarray())
    assert p.sum() == pytest.approx(0.5)

    def divergence(points):
        return entropy(p, 1 / (1 + pdist(points.T, "sqeuclidean")))

    points = random.normal(size=(2, 30)).astype(np.float32)
    steps = 1e-5 * np.eye(60).reshape(60, 2, 30)
    slopes = [(divergence(points + step) - divergence(points - step)) / 2e-5 for step in steps]
    assert_allclose(4 * _tsne.gradient(points, Rows.of(given), 1).ravel(), slopes, atol=1e-6)


def test_each_row_has_the_wanted_perplexity():
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)  # on a circle, all rows are alike
    units = np.c_[np.cos(angles), np.sin(angles)].astype(np.float32)
    assert_allclose(np.exp(entropy(_tsne.affinities(units, 6).toarray())), 6, rtol=0.01)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize(
    "rows", [np.eye(2), np.eye(3), np.eye(9), np.ones((60, 60)), np.zeros((9, 3)), [[1], [-1]]]
)
def test_just_the_equal_rows_share_a_point(rows, form):
    points = _layout.lay_out(_layout.checked_rows(form(rows)), "tsne").points
    assert np.isfinite(points).all()
    assert ((pdist(points) <= 1e-5 * points.std()) == (pdist(rows) == 0)).all()


def test_copies_share_a_point_and_zero_rows_join_no_cluster():
    rows = blobs(60, 3)[0]
    points = points_of(np.r_[rows, rows[:5], np.zeros((2, 70))])
    assert (points[60:65] == points[:5]).all()
    assert (points[65:] < points[:65].min(axis=0)).all()


def test_names_are_written_on_their_groups(ax):
    names = top_terms(TEXTS, LABELS)
    plot.document_map(TfIdf().fit_transform(TEXTS), groups=LABELS, names=names, ax=ax)
    places = {text.get_text(): text.xy for text in ax.texts}
    for terms, dots in zip(names.values(), ax.collections, strict=True):
        assert list(places["\n".join(terms[:3])]) in dots.get_offsets().tolist()


def test_names_stay_text_and_cover_no_other(ax):
    rows = np.random.default_rng(0).normal(size=(200, 9))
    names = {group: rf"$\nope$ {group}" for group in range(20)}
    plot.document_map(rows, groups=np.arange(200) % 20, names=names, ax=ax)
    ax.figure.canvas.draw()
    assert {text.get_text() for text in ax.texts} == set(names.values())
    boxes = [text.get_bbox_patch().get_window_extent() for text in ax.texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


@pytest.mark.filterwarnings("error:Glyph")
def test_another_font_supplies_missing_letters(ax):
    plot.document_map(np.eye(2), groups=["の", "a"], ax=ax)  # matplotlib's STIX has this one
    assert "の" in [text.get_text() for text in ax.texts]


def colours_of(groups, **options):
    ax = plot.document_map(np.eye(len(groups)), groups=groups, method="pca", **options)
    entries = zip(ax.get_legend().get_texts(), ax.collections, strict=True)
    return {text.get_text(): to_hex(dots.get_facecolor()[0]) for text, dots in entries}


def test_a_group_keeps_its_colour_and_shares_it_with_no_other():
    groups = [f"group {i}" for i in range(20)]
    whole = colours_of(groups, names={}).items()
    assert len({colour for _, colour in whole}) == 20
    assert colours_of(groups[::2]).items() <= whole
    for later, options in [
        (groups[::-1], {"names": {}}),
        (groups[::2], {"names": dict.fromkeys(groups, "name")}),
        (pd.Series(groups, dtype="category")[::2], {}),
    ]:
        _colours._recent.clear()  # as in another process
        assert colours_of(later, **options).items() <= whole


def test_colours_are_the_same_in_every_process():
    assert colours_of([3, 0]) == {"0": to_hex("tab:blue"), "3": to_hex("tab:red")}
    assert colours_of(["pets", "food"]) == {"food": "#ffc378", "pets": "#a5873c"}


def test_many_groups_differ_in_colour_or_marker():
    labels = [*range(50), *map(str, range(100))]
    assert len(set(_colours.looks_of(labels).values())) == 150


def test_rows_in_no_group_are_grey_and_unnamed(ax):
    colours = colours_of([0, -1, None, np.nan], ax=ax)
    assert colours == {"-1": "#c0c0c0", "0": to_hex("tab:blue"), "missing": "#c0c0c0"}
    assert [text.get_text() for text in ax.texts] == ["0"]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (["a text", "another"], {}, "model.transform"),
        ([[1, np.nan], [0, 1]], {}, "finite numbers"),
        (np.empty((0, 3)), {}, "at least two points"),
        (np.eye(2), {"method": "umap"}, "method must be"),
        (np.eye(2), {"names": {0: "a"}}, "Pass groups too"),
        (np.eye(2), {"groups": [0, 1], "names": ["a", "b"]}, "must be a dict"),
        (np.eye(2), {"groups": [0, 1], "names": {"0": "a"}}, "none is a label"),
    ],
)
def test_bad_input_to_a_map(rows, options, message):
    with pytest.raises(InputError, match=message):
        plot.document_map(rows, **options)
