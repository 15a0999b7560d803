"""Judge word vectors by people's similarity scores and by analogies."""

from itertools import accumulate, chain, pairwise
from typing import Any, Literal

import numpy as np
from scipy import sparse
from scipy.stats import spearmanr

from skemb._docs import with_shared_docs
from skemb._parameters import NONE, integer, one_of
from skemb.evaluation._files import Columns, Pair, Questions, read_pairs, read_questions
from skemb.evaluation._matching import NormalForms, vectors_of
from skemb.exceptions import InputError
from skemb.results import Analogies, Section, Similarity
from skemb.vectors._analogies import best_answers
from skemb.vectors.word_vectors import WordVectors, table_of

_CANDIDATES = 8  # the question's own words, in their various cases, may come first
_FEW_WORDS = 20  # which may all be meant to test subwords


@with_shared_docs
def word_similarity(
    model: Any,
    pairs: Any,
    *,
    columns: Columns = None,
    ignore_case: bool = True,
    encoding: str = "utf-8",
) -> Similarity:
    """Measure how well the cosines of word pairs agree with people's similarity judgments.

    Pairs with an unknown word are left out, so compare only models with similar coverage.

    Parameters
    ----------
    $word_model
    $word_pairs
    $reading

    Returns
    -------
    Similarity
        Spearman's correlation, the share of the pairs that were used, and the number of all pairs.

    See Also
    --------
    SimilarityScorer : A scorer for grid searches, which does not leave out unknown words.

    Examples
    --------
    >>> vectors = WordVectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
    >>> word_similarity(vectors, [("cat", "dog", 8), ("cat", "car", 1), ("dog", "car", 2)])
    Similarity(spearman=1.0, coverage=1.0, n_pairs=3)
    """
    judged = read_pairs(pairs, encoding, columns)
    cosines, scores = _cosines(vectors_of(model), judged, ignore_case, fewest_known=2)
    known = ~np.isnan(cosines)
    return Similarity(_correlation(cosines[known], scores[known]), float(known.mean()), len(known))


def _cosines(
    vectors: WordVectors, pairs: list[Pair], ignore_case: bool, fewest_known: int
) -> tuple[np.ndarray, np.ndarray]:
    """NaN for a pair with an unknown word; and people's scores."""
    normal = NormalForms(vectors, ignore_case)
    forms = normal.forms_of(word for pair in pairs for word in pair[:2])
    known = {word: normal.known_as(form) for word, form in forms.items()}
    # Subwords give a vector to anything, even in another language.
    is_any_listed = any(form in normal.rows for form in forms.values())
    if not is_any_listed and (len(forms) > _FEW_WORDS or normal.are_tagged()):
        known = dict.fromkeys(known)
    found: list[Any] = [(known[a], known[b]) for a, b, _ in pairs]
    cosines = np.array([np.nan if None in pair else vectors.similarity(*pair) for pair in found])
    if (n_known := np.count_nonzero(~np.isnan(cosines))) < fewest_known:
        raise InputError(
            f"The vectors know both words of only {n_known} of the {len(pairs):,} pairs. "
            + _comparison([word for pair in pairs[:2] for word in pair[:2]], vectors)
        )
    return cosines, np.array([score for *_, score in pairs])


def _comparison(words: list[Any], vectors: WordVectors) -> str:
    return (
        f"The test has words such as {words!r:.80}, and the vectors {[*vectors.words[:4]]!r:.80}. "
        "Check the language, the columns, and that the vectors' words carry no tags."
    )


def _correlation(cosines: np.ndarray, scores: np.ndarray) -> float:
    for name, values in {"score": scores, "cosine": cosines}.items():
        if not np.ptp(values):
            raise InputError(
                f"All {len(values):,} pairs that count have the {name} {values[0]:.2f}, so there "
                "is no correlation. Check the columns, and give both similar and dissimilar pairs."
            )
    return float(spearmanr(cosines, scores).statistic)


@with_shared_docs
def analogies(
    model: Any,
    questions: Any,
    *,
    columns: Columns = None,
    max_words: int | None = 300_000,
    method: Literal["add", "mul"] = "add",
    ignore_case: bool = True,
    encoding: str = "utf-8",
) -> Analogies:
    """Measure how often the best answer to "a is to b as c is to what?" is the expected word.

    Questions with an unknown word are left out, so compare only models with similar coverage.

    Parameters
    ----------
    $word_model
    $questions
    $method
    $reading

    Returns
    -------
    Analogies
        The accuracy, the share of the questions that were asked, and the counts of each section.

    See Also
    --------
    AnalogyScorer : A scorer for grid searches, which does not leave out unknown words.

    References
    ----------
    $mikolov_models

    Levy and Goldberg (2014). "Linguistic Regularities in Sparse and Explicit Word
    Representations". CoNLL.
    """
    asked = read_questions(questions, encoding, columns)
    sections = _answer(vectors_of(model), asked, max_words, method, ignore_case)
    total = _total(sections)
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
    table = table_of(vectors)
    allowed = table.commonest(max_words)
    normal = NormalForms(vectors, ignore_case, allowed)
    listed = [*chain.from_iterable(questions.values())]
    forms = normal.forms_of(chain.from_iterable(listed))
    row_of = {word: normal.rows.get(form, -1) for word, form in forms.items()}
    rows = np.array([row_of[word] for words in listed for word in words[:3]]).reshape(-1, 3)
    answers = [{row_of[word] for word in words[3:]} - {-1} for words in listed]
    is_asked = (rows >= 0).all(axis=1) & np.array([*map(bool, answers)], bool)
    if not is_asked.any():
        raise InputError(
            f"The vectors know all four words of none of the {len(listed):,} questions, with "
            f"max_words={max_words}. " + _comparison([*chain(*listed[:1])], vectors)
        )
    candidates = table.matrix[allowed], table.inverse_norms[allowed]
    best = np.full(len(listed), -1)
    best[is_asked] = _best_rows(rows[is_asked], *candidates, normal, method)
    is_correct = np.array([row in right for row, right in zip(best.tolist(), answers, strict=True)])
    bounds = pairwise(accumulate(map(len, questions.values()), initial=0))
    return {
        name: Section(int(is_correct[a:b].sum()), int(is_asked[a:b].sum()), b - a)
        for name, (a, b) in zip(questions, bounds, strict=True)
    }


def _best_rows(
    rows: np.ndarray, matrix: Any, scales: np.ndarray, normal: NormalForms, method: str
) -> np.ndarray:
    """For each question's a, b and c, the best word that is none of them, or else -1."""
    used, places = np.unique(rows[:, [1, 2, 0]].ravel(), return_inverse=True)
    given = matrix[used].toarray() if sparse.issparse(matrix) else matrix[used]
    found = best_answers(
        given, places.reshape(-1, 3), 2, method == "mul", matrix, scales, _CANDIDATES
    ).indices
    found = np.array([normal.rows[word] for word in normal.forms])[found]
    is_new = (found[:, :, None] != rows[:, None]).all(axis=2)
    return np.where(is_new.any(axis=1), found[np.arange(len(rows)), is_new.argmax(axis=1)], -1)


@with_shared_docs
class SimilarityScorer:
    """Score word vectors by Spearman's correlation with similarity judgments of word pairs.

    Use it as in ``GridSearchCV(model, grid, scoring=scorer, cv=WholeSplit())``. A pair with an
    unknown word is not left out but gets the median of the other pairs' cosines, so it says
    nothing about the order. A model that knows no pair raises an error.

    Parameters
    ----------
    $word_pairs
    $reading

    See Also
    --------
    word_similarity : Leaves out unknown words, and reports the coverage.
    """

    def __init__(
        self,
        pairs: Any,
        *,
        columns: Columns = None,
        ignore_case: bool = True,
        encoding: str = "utf-8",
    ) -> None:
        self.pairs = read_pairs(pairs, encoding, columns)
        self.ignore_case = ignore_case

    @with_shared_docs
    def __call__(self, estimator: Any, X: Any = None, y: Any = None) -> float:
        """Compute the correlation for a fitted word model.

        $scoring
        """
        vectors = vectors_of(estimator)
        cosines, scores = _cosines(vectors, self.pairs, self.ignore_case, fewest_known=1)
        return _correlation(np.nan_to_num(cosines, nan=np.nanmedian(cosines)), scores)


@with_shared_docs
class AnalogyScorer:
    """Score word vectors by the share of analogy questions that they answer correctly.

    Use it as in ``GridSearchCV(model, grid, scoring=scorer, cv=WholeSplit())``. A question with an
    unknown word counts as wrong. A model that can be asked no question raises an error.

    Parameters
    ----------
    $questions
    $method
    $reading

    See Also
    --------
    analogies : Leaves out unknown words, and reports each section.
    """

    def __init__(
        self,
        questions: Any,
        *,
        columns: Columns = None,
        max_words: int | None = 300_000,
        method: Literal["add", "mul"] = "add",
        ignore_case: bool = True,
        encoding: str = "utf-8",
    ) -> None:
        self.questions = read_questions(questions, encoding, columns)
        self.max_words = max_words
        self.method = method
        self.ignore_case = ignore_case

    @with_shared_docs
    def __call__(self, estimator: Any, X: Any = None, y: Any = None) -> float:
        """Compute the accuracy for a fitted word model.

        $scoring
        """
        total = _total(
            _answer(
                vectors_of(estimator), self.questions, self.max_words, self.method, self.ignore_case
            )
        )
        return total.n_correct / total.n_questions
