"""Judge a text transformer by people's similarity scores for pairs of texts."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse
from scipy.stats import spearmanr
from sklearn.preprocessing import normalize

from skemb._docs import with_shared_docs
from skemb._parameters import is_number
from skemb._text.documents import Document, as_document
from skemb._text.vocabulary import positions
from skemb.exceptions import InputError
from skemb.ranking._vectorizing import vectorize

_DECIMALS = 6  # of cosines, so that float32's rounding does not rank those that are equal


class PairScorer:
    """Score a text transformer by how well it agrees with similarity judgments of pairs of texts.

    Use it as in ``GridSearchCV(model, grid, scoring=scorer, cv=WholeSplit())``. The score is
    Spearman's correlation between the judgments and the cosines of the texts' rows. The model can
    be any fitted text transformer, or a pipeline of transformers.

    A text whose row is zero, as when none of its words is known, has the cosine 0 with every other.
    A model that gives all the pairs the same cosine cannot be scored, and raises an error.

    Parameters
    ----------
    pairs : iterable of (text, text, score), or a table with those three columns
        The judged pairs. A higher score means that the texts are more alike.

    See Also
    --------
    SimilarityScorer : The same for pairs of single words.

    Examples
    --------
    >>> from skemb import TfIdf
    >>> pairs = [("red fox", "a red fox", 5), ("red fox", "red dog", 2), ("red fox", "a dog", 0)]
    >>> PairScorer(pairs)(TfIdf().fit(["a red fox", "a blue dog"]))
    1.0
    """

    def __init__(self, pairs: Any) -> None:
        self.pairs = [_checked_pair(pair, row) for row, pair in enumerate(_rows(pairs))]
        if len({score for *_, score in self.pairs}) < 2:
            raise InputError(
                f"A correlation needs pairs with different scores, which these {len(self.pairs):,} "
                "lack. Give both similar and dissimilar pairs."
            )

    @with_shared_docs
    def __call__(self, estimator: Any, X: Any = None, y: Any = None) -> float:
        """Compute the correlation for a fitted text transformer.

        $scoring
        """
        if not hasattr(estimator, "transform"):
            raise InputError(
                f"PairScorer needs a model that transforms texts, not {estimator!r:.80}. If it is "
                "a pipeline that ends in a predictor, leave out that step: pipeline[:-1]."
            )
        lefts, rights, scores = zip(*self.pairs, strict=True)
        places = positions([*dict.fromkeys(lefts + rights)])  # each text is transformed once
        texts = [text if isinstance(text, str) else [*text] for text in places]
        rows = vectorize(estimator, "transform", texts)
        if rows.shape[0] != len(texts):
            raise InputError(
                f"The model gave {rows.shape[0]:,} rows for {len(texts):,} texts. It must give one "
                "for each."
            )
        units = normalize((sparse.csr_array(rows) if sparse.issparse(rows) else rows).astype(float))
        left, right = (units[[places[text] for text in side]] for side in (lefts, rights))
        cosines = (left * right).sum(axis=1)
        if np.ptp(cosines) < 10**-_DECIMALS:
            raise InputError(
                f"The model gives all {len(cosines):,} pairs the cosine {cosines[0]:.2f}, so it "
                "cannot rank them. Fit it on text in their language and with their words."
            )
        return float(spearmanr(cosines.round(_DECIMALS), scores).statistic)

    def __repr__(self) -> str:
        return f"PairScorer({len(self.pairs)} pairs)"


def _rows(pairs: Any) -> Iterable[Any]:
    if isinstance(pairs, str | bytes | os.PathLike | Mapping) or not isinstance(pairs, Iterable):
        raise InputError(
            f"pairs must be a list of (text, text, score), or a table with those three columns, "
            f"not {pairs!r:.60}. Read a file first, such as with pandas."
        )
    return np.asarray(pairs, object).tolist() if hasattr(pairs, "columns") else pairs


def _checked_pair(pair: Any, row: int) -> tuple[Document, Document, float]:
    fields = [*pair] if isinstance(pair, Iterable) and not isinstance(pair, str) else []
    if len(fields) != 3 or not (is_number(fields[2]) or isinstance(fields[2], bool | np.bool_)):
        raise InputError(
            f"Pair {row} must be (text, text, score), with a finite score, not {pair!r:.80}. Of a "
            "table, pass just those three columns."
        )
    documents = (as_document(text, row) for text in fields[:2])
    left, right = (text if isinstance(text, str) else tuple(text) for text in documents)
    return left, right, float(fields[2])
