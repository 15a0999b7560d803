"""Judge word vectors by people's similarity scores and by analogies."""

from itertools import accumulate, pairwise
from typing import Any, Literal

import numpy as np
from scipy import sparse
from scipy.stats import spearmanr

from skemb._parameters import NONE, integer, one_of
from skemb.evaluation._files import Pair, Questions, read_pairs, read_questions
from skemb.evaluation._matching import NormalForms, vectors_of
from skemb.exceptions import InputError
from skemb.results import Analogies, Section, Similarity
from skemb.vectors._analogies import best_answers
from skemb.vectors.word_vectors import WordVectors, table_of

_CANDIDATES = 8  # the question's own words, in their various cases, may come first


def word_similarity(
    model: Any, pairs: Any, *, ignore_case: bool = True, encoding: str = "utf-8"
) -> Similarity:
    """The rank correlation between the cosines of pairs of words and people's scores for them.

    Parameters
    ----------
    model : WordVectors, or a fitted word model or pipeline
    pairs : path, or iterable of (word, word, score)
        A file such as WordSim-353, SimLex-999 or MEN: a pair on each line, with its score in
        the first numeric column after the words.
    ignore_case : bool, default=True
    encoding : str, default="utf-8"

    Returns
    -------
    spearman, coverage, n_pairs
        Pairs with an unknown word are left out, so compare models only at similar coverage.

    Examples
    --------
    >>> vectors = WordVectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
    >>> word_similarity(vectors, [("cat", "dog", 8), ("cat", "car", 1), ("dog", "car", 2)])
    Similarity(spearman=1.0, coverage=1.0, n_pairs=3)
    """
    cosines, scores = _cosines(vectors_of(model), read_pairs(pairs, encoding), ignore_case)
    known = ~np.isnan(cosines)
    if known.sum() < 2:
        raise InputError(
            f"The vectors know both words of only {known.sum()} of the {len(known):,} pairs. Check "
            "the language, and that the words carry no tags such as '-n'."
        )
    return Similarity(
        float(spearmanr(cosines[known], scores[known]).statistic), float(known.mean()), len(known)
    )


def _cosines(
    vectors: WordVectors, pairs: list[Pair], ignore_case: bool
) -> tuple[np.ndarray, np.ndarray]:
    normal = NormalForms(vectors, ignore_case)
    found = [(normal.known_as(a), normal.known_as(b)) for a, b, _ in pairs]
    cosines = [np.nan if a is None or b is None else vectors.similarity(a, b) for a, b in found]
    return np.array(cosines), np.array([score for *_, score in pairs])


def analogies(
    model: Any,
    questions: Any,
    *,
    max_words: int | None = 300_000,
    method: Literal["add", "mul"] = "add",
    ignore_case: bool = True,
    encoding: str = "utf-8",
) -> Analogies:
    """How often the best answer to "a is to b as c is to ?" is the expected word.

    Parameters
    ----------
    model : WordVectors, or a fitted word model or pipeline
    questions : path, list of four words each, or dict from section to such a list
        A file such as ``questions-words.txt``, with sections that start ``: name``.
    max_words : int or None, default=300_000
        Questions and answers are limited to this many of the first words.
    method : {"add", "mul"}, default="add"
        3CosAdd or 3CosMul.
    ignore_case : bool, default=True
    encoding : str, default="utf-8"

    Returns
    -------
    accuracy, coverage, sections
        Questions with an unknown word are left out. Each section has `n_correct`, `n_asked`,
        `n_questions` and `accuracy`.
    """
    sections = _answer(
        vectors_of(model), read_questions(questions, encoding), max_words, method, ignore_case
    )
    total = _total(sections)
    if not total.n_asked:
        raise InputError(
            f"The vectors know all four words of none of the {total.n_questions:,} questions. "
            "Check the language and max_words."
        )
    return Analogies(total.accuracy, total.n_asked / total.n_questions, sections)


def _total(sections: dict[str, Section]) -> Section:
    return Section(*(sum(section[field] for section in sections.values()) for field in range(3)))


def _answer(
    vectors: WordVectors,
    questions: Questions,
    max_words: int | None,
    method: str,
    ignore_case: bool,
) -> dict[str, Section]:
    (NONE | integer(1)).check("analogies", "max_words", max_words)
    one_of("add", "mul").check("analogies", "method", method)
    normal = NormalForms(vectors, ignore_case, max_words)
    words = [normal.form_of(word) for rows in questions.values() for row in rows for word in row]
    rows = np.array([normal.rows.get(word, -1) for word in words], np.int64).reshape(-1, 4)
    is_asked = rows.min(axis=1) >= 0
    is_correct = np.zeros(len(rows), bool)
    if is_asked.any():
        rows = rows[is_asked]
        used, places = np.unique(rows[:, [1, 2, 0]].ravel(), return_inverse=True)
        given = vectors.matrix[used]
        candidates = vectors.matrix[:max_words], table_of(vectors).inverse_norms[:max_words]
        found = best_answers(
            given.toarray() if sparse.issparse(given) else given,
            places.reshape(-1, 3),
            2,
            method == "mul",
            *candidates,
            _CANDIDATES,
        ).indices
        found = np.array([normal.rows[word] for word in normal.forms])[found]
        is_new = (found[:, :, None] != rows[:, None, :3]).all(axis=2)
        is_correct[is_asked] = is_new.any(axis=1) & (
            found[np.arange(len(rows)), is_new.argmax(axis=1)] == rows[:, 3]
        )
    bounds = pairwise(accumulate(map(len, questions.values()), initial=0))
    return {
        name: Section(int(is_correct[a:b].sum()), int(is_asked[a:b].sum()), b - a)
        for name, (a, b) in zip(questions, bounds, strict=True)
    }


class SimilarityScorer:
    """A scorer that needs no labels, for ``GridSearchCV(model, grid, cv=WholeSplit())``.

    A pair with an unknown word counts as unrelated, so a model gains nothing by dropping the
    hard words. The parameters are those of :func:`word_similarity`.
    """

    def __init__(self, pairs: Any, *, ignore_case: bool = True, encoding: str = "utf-8") -> None:
        self.pairs = read_pairs(pairs, encoding)
        self.ignore_case = ignore_case

    def __call__(self, estimator: Any, X: Any = None, y: Any = None) -> float:
        cosines, scores = _cosines(vectors_of(estimator), self.pairs, self.ignore_case)
        cosines = np.nan_to_num(cosines)
        return float(spearmanr(cosines, scores).statistic) if cosines.any() else 0.0


class AnalogyScorer:
    """Like :class:`SimilarityScorer`, for :func:`analogies`. Unknown words count as errors."""

    def __init__(
        self,
        questions: Any,
        *,
        max_words: int | None = 300_000,
        method: Literal["add", "mul"] = "add",
        ignore_case: bool = True,
        encoding: str = "utf-8",
    ) -> None:
        self.questions = read_questions(questions, encoding)
        self.max_words = max_words
        self.method = method
        self.ignore_case = ignore_case

    def __call__(self, estimator: Any, X: Any = None, y: Any = None) -> float:
        total = _total(
            _answer(
                vectors_of(estimator), self.questions, self.max_words, self.method, self.ignore_case
            )
        )
        return total.n_correct / max(1, total.n_questions)
