"""What every estimator must do. Each check takes a new, unfitted one.

scikit-learn's `check_estimator` skips nearly everything for text input, so it is no substitute.
"""

import copy
import inspect
import pickle
import pickletools
import tempfile
import warnings
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.cluster import KMeans
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils import estimator_checks, get_tags

import skemb
from tests.corpora import TOPICS, TOY, topical, zipfian

TEXTS, LABELS = topical()
ROUNDING = 5e-6
CHECKS = []


def check(function):
    CHECKS.append(function)
    return function


def matrix_check(function):
    """A check for the transformers that give a matrix."""
    function.needs_matrix = True
    return check(function)


def applies(function, estimator):
    gives_matrix = not is_classifier(estimator) and not isinstance(estimator, skemb.Phrases)
    return gives_matrix or not getattr(function, "needs_matrix", False)


def fit(estimator, X=TEXTS, n_rows=120):
    return estimator.fit(X, np.resize(LABELS, n_rows))


def output(estimator, X):
    return dense(estimator.predict_proba(X) if is_classifier(estimator) else estimator.transform(X))


def dense(rows):
    if isinstance(rows, list):
        return np.array([" ".join(tokens) for tokens in rows], dtype=object)
    return rows.toarray() if sparse.issparse(rows) else rows


def assert_same(actual, expected, tolerance=0.0):
    assert actual.shape == expected.shape
    if tolerance and actual.dtype != object:
        assert_allclose(actual, expected, atol=tolerance, rtol=tolerance)
    else:
        assert_array_equal(actual, expected)


def text_parameter(estimator, name):
    """The path of the parameter that takes effect, which may be a wrapped estimator's."""
    paths = [path for path in estimator.get_params() if path.split("__")[-1] == name]
    paths = [path for path in paths if not path.startswith("teacher__")]
    is_frozen = type(getattr(estimator, "word_model", None)).__name__ == "FrozenEstimator"
    return None if is_frozen or not paths else max(paths, key=len)


@check
def scikit_learn_checks_without_data(estimator):
    for name in [
        "check_no_attributes_set_in_init",
        "check_get_params_invariance",
        "check_set_params",
        "check_estimator_repr",
        "check_estimator_cloneable",
        "check_estimator_tags_renamed",
        "check_valid_tag_types",
        "check_mixin_order",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_parameters_default_constructible",
    ]:
        getattr(estimator_checks, name)(type(estimator).__name__, clone(estimator))
    assert get_tags(estimator).input_tags.string


@check
def parameters_are_keyword_only_and_documented(estimator):
    for position, (name, parameter) in enumerate(
        inspect.signature(type(estimator)).parameters.items()
    ):
        wrapped = "word_model", "vectorizer", "model", "teacher", "rankers"
        wraps_model = position == 0 and name in wrapped
        assert wraps_model or parameter.kind is parameter.KEYWORD_ONLY
        assert name in type(estimator).__doc__


@check
def fit_returns_self_and_keeps_the_parameters(estimator):
    before = joblib.hash(estimator.get_params())
    assert fit(estimator) is estimator
    assert joblib.hash(estimator.get_params()) == before


@check
def use_before_fit_is_refused(estimator):
    with pytest.raises(NotFittedError):
        output(estimator, TOY)
    with pytest.raises(NotFittedError):
        output(clone(fit(estimator)), TOY)


@check
def refit_forgets_the_first_fit(estimator):
    expected = output(fit(clone(estimator)), TEXTS)
    other = [text + " extra words" for text in topical(60, seed=1)[0]]
    assert_same(output(fit(fit(estimator, other, 60)), TEXTS), expected)


@check
def bad_parameters_are_named_at_fit(estimator):
    for name, default in estimator.get_params(deep=False).items():
        wrong = [object(), float("nan")]
        if type(default) in (int, float):
            wrong += [True, "3"] + [-2] * (name not in ("n_jobs", "threshold", "negative_power"))
        for value in wrong + [0] * (name in ("epochs", "window", "n_components", "n_jobs")):
            with pytest.raises(ValueError, match=f"{name} must be"):
                fit(clone(estimator).set_params(**{name: value}))


@check
def thresholds_that_leave_no_word_are_named(estimator):
    for name in ("min_count", "min_df"):
        if path := text_parameter(estimator, name):
            with pytest.raises(ValueError, match=rf"{name}=100000\b.*\d"):
                fit(clone(estimator).set_params(**{path: 100_000}))


@check
def a_failed_or_interrupted_fit_changes_nothing(estimator):
    def interrupted():
        yield from TOY
        raise KeyboardInterrupt

    expected = output(fit(estimator), TEXTS)
    with pytest.raises(KeyboardInterrupt):
        fit(estimator, interrupted())
    with pytest.raises(ValueError, match="missing"):
        fit(estimator, [*TOY, None], 4)
    assert_same(output(estimator, TEXTS), expected)


@check
def a_row_does_not_depend_on_its_batch(estimator):
    together = output(fit(estimator), TEXTS[:20])
    for row in (0, 7, 19):
        assert_same(output(estimator, [TEXTS[row]]), together[[row]], ROUNDING)
    assert_same(output(estimator, TEXTS[19::-1]), together[::-1], ROUNDING)
    assert len(output(estimator, [])) == 0


@check
def threads_do_not_change_the_result(estimator):
    n = 500 if isinstance(estimator, skemb.ELMo) else 1500  # still two batches for the scanner
    texts = [f"{a} {b}" for a, b in zip(zipfian(n, 150, 400), topical(n)[0], strict=True)]
    if path := text_parameter(estimator, "epochs"):
        estimator.set_params(**{path: 1})
    expected = output(fit(estimator, texts, n), texts)
    if "n_jobs" in estimator.get_params():
        estimator.set_params(n_jobs=3)
    assert_same(output(estimator, texts), expected)
    # The word2vec family goes by their number.
    holds_skip_gram = isinstance(estimator, skemb.TextEmbedder | skemb.HybridRanker)
    if text_parameter(estimator, "negative") or holds_skip_gram:
        expected = output(fit(estimator, texts, n), texts)
    assert_same(output(fit(estimator, texts, n), texts), expected)
    with ThreadPoolExecutor(2) as pool:
        for rows in pool.map(lambda _: output(estimator, texts[:300]), range(4)):
            assert_same(rows, expected[:300], ROUNDING)


@check
def pickles_are_plain_and_give_the_same_result(estimator):
    expected = output(fit(estimator), TEXTS)
    stored = pickle.dumps(estimator, protocol=2)
    for opcode, name, _ in pickletools.genops(stored):
        if opcode.name == "GLOBAL":
            module, member = name.split()
            assert not module.startswith("numba")
            assert not module.startswith("skemb") or member in skemb.__all__
    assert_same(output(pickle.loads(stored), TEXTS), expected)
    assert_same(output(copy.deepcopy(estimator), TEXTS), expected)


@check
def a_read_only_mapped_model_works(estimator):
    expected = output(fit(estimator), TEXTS)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        joblib.dump(estimator, f"{folder}/model")
        assert_same(output(joblib.load(f"{folder}/model", mmap_mode="r"), TEXTS), expected)


@check
def dropped_words_are_not_stored(estimator):
    can_bring_them_back = hasattr(estimator, "add")
    if (path := text_parameter(estimator, "max_features")) and not can_bring_them_back:
        texts = TEXTS + [" ".join(f"rare{i}x{j}" for j in range(5000)) for i in range(6)]
        fit(estimator.set_params(**{path: 10}), texts, len(texts))
        assert len(pickle.dumps(estimator)) < 80_000  # the words alone would take 400,000


@check
def defaults_work_on_toy_sentences_and_on_one_document(estimator):
    parameters = inspect.signature(type(estimator)).parameters.values()
    required = {p.name: getattr(estimator, p.name) for p in parameters if p.kind != p.KEYWORD_ONLY}
    corpora = [TOY] if is_classifier(estimator) else [TOY, [" ".join(TEXTS)], [TOY[0]] * 4]
    for texts in corpora:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            rows = output(fit(type(estimator)(**required), texts, len(texts)), texts)
        assert all(np.any(row) for row in rows)
        assert rows.dtype == object or np.isfinite(rows).all()


def classifying(estimator, **options):
    steps = [estimator]
    if not is_classifier(estimator):
        gives_tokens = isinstance(estimator, skemb.Phrases)
        steps += [skemb.CBOW(random_state=0)] * gives_tokens + [LogisticRegression(alpha=1e-4)]
    return make_pipeline(*steps, **options)


@check
def a_grid_search_in_processes_scores_as_one_here_does(estimator):
    expected = cross_val_score(classifying(estimator), TEXTS, LABELS, cv=2).mean()
    with tempfile.TemporaryDirectory() as folder:
        pipeline = classifying(estimator, memory=folder)
        grid = {pipeline.steps[0][0]: [estimator, clone(estimator)]}
        search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise")
        assert search.fit(TEXTS, LABELS).score(*topical(seed=1)) > 0.7
    assert search.best_score_ == pytest.approx(expected, abs=0.01)


@check
def each_word_alone_tells_its_topic(estimator):
    """Untrained vectors tell the topics of whole documents, but of two in three words at most."""
    if hasattr(estimator, "embed_tokens"):  # these two are tiny, and have floors of their own
        return
    texts, labels = topical(300)
    # GloVe sees only non-zero cells, so the topics must meet now and then to be told apart.
    mixed = [f"{a[: a.index(' ')]} {b}" for a, b in zip(texts[:60], texts[1::2], strict=False)]
    pipeline = classifying(estimator).fit(texts + mixed, labels + labels[1::2][:60])
    words = [word for topic in TOPICS.values() for word in topic]
    assert pipeline.score(words, np.repeat(list(TOPICS), 10)) > 0.9


@matrix_check
def output_is_float32_with_named_columns(estimator):
    rows = fit(estimator).transform(TEXTS)
    assert rows.dtype == np.float32
    names = estimator.get_feature_names_out()
    assert names.dtype == object
    assert rows.shape == (len(TEXTS), len(set(names)))
    if sparse.issparse(rows):
        assert (rows.format, rows.indices.dtype, rows.indptr.dtype) == ("csr", np.int32, np.int32)
        assert all((np.diff(row) > 0).all() for row in np.split(rows.indices, rows.indptr[1:-1]))
    LinearSVC().fit(rows, LABELS)
    KMeans(3, n_init=1).fit(rows)


@matrix_check
def unknown_and_empty_documents_give_zero_rows(estimator):
    rows = output(fit(estimator), ["", [], "ǯǯǯ", "cat"])
    reads_any_word = hasattr(estimator, "embed_tokens") or isinstance(estimator, skemb.TextEmbedder)
    assert not rows[: 2 if reads_any_word else 3].any()
    assert rows[3].any()


@matrix_check
def the_tail_of_a_long_document_counts(estimator):
    rows = output(fit(estimator), ["the " * 200_000 + tail for tail in ("cat cat", "soup soup")])
    assert (rows[0] != rows[1]).any()


@matrix_check
def pandas_output_keeps_the_index(estimator):
    if sparse.issparse(fit(estimator).transform(TOY)):
        return
    table = pd.DataFrame({"text": TEXTS}, index=range(500, 500 - len(TEXTS), -1))
    estimator.set_output(transform="pandas")
    for X in (table, table["text"]):
        for rows in (estimator.fit_transform(X), estimator.transform(X)):
            assert list(rows.index) == list(table.index)
            assert list(rows.columns) == list(estimator.get_feature_names_out())


@matrix_check
def unions_and_column_transformers_work(estimator):
    alone = output(fit(clone(estimator)), TEXTS)
    union = FeatureUnion([("a", clone(estimator)), ("b", clone(estimator))])
    columns = ColumnTransformer([("a", estimator, "text"), ("b", estimator, ["text"])])
    for joined, X in ((union, TEXTS), (columns, pd.DataFrame({"text": TEXTS, "other": 1}))):
        assert_same(dense(joined.fit_transform(X)), np.hstack([alone, alone]), ROUNDING)
        assert len(joined.get_feature_names_out()) == 2 * alone.shape[1]
