"""The Word Embedding Association Test (Caliskan, Bryson and Narayanan 2017)."""

from collections.abc import Collection
from typing import Any, cast

import numpy as np
from scipy.stats import permutation_test
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.utils import check_random_state

from skemb._docs import with_shared_docs
from skemb._parameters import WORDS, Seed, integer
from skemb._text.item_ids import Word
from skemb.evaluation._matching import NormalForms, vectors_of
from skemb.exceptions import InputError
from skemb.results import Association


@with_shared_docs
def weat(
    model: Any,
    targets_x: Collection[str],
    targets_y: Collection[str],
    attributes_a: Collection[str],
    attributes_b: Collection[str],
    *,
    n_permutations: int = 100_000,
    random_state: Seed = 0,
) -> Association:
    """Run the Word Embedding Association Test, which measures a bias in word vectors.

    It asks whether the X words lean towards A rather than B more than the Y words do. A word's
    leaning is its mean cosine with the A words minus its mean cosine with the B words. Words are
    looked up as written, and then in any case. An unknown word raises an error, because leaving it
    out would change the test.

    Parameters
    ----------
    $word_model
    targets_x, targets_y : list of str
        The two groups of words to compare, such as flowers and insects. Each needs two or more.
    attributes_a, attributes_b : list of str
        The two groups that they may lean towards, such as pleasant and unpleasant words.
    n_permutations : int, default=100_000
        The number of random splits of the targets from which the p-value is estimated. If there
        are no more splits than this, all are tried and the p-value is exact.
    random_state : int, RandomState or None, default=0
        Seeds the random splits.

    Returns
    -------
    Association
        The effect size and the one-sided p-value.

    References
    ----------
    Caliskan, Bryson and Narayanan (2017). "Semantics Derived Automatically from Language Corpora
    Contain Human-like Biases". Science 356(6334).
    """
    integer(1).check("weat", "n_permutations", n_permutations)
    vectors = vectors_of(model)
    groups = (targets_x, targets_y, attributes_a, attributes_b)
    for group in groups:
        WORDS.check("weat", "each group", group)
    if min(len(targets_x), len(targets_y)) < 2 or not (len(attributes_a) and len(attributes_b)):
        raise InputError("weat needs at least two words of each target and one of each attribute.")
    normal = NormalForms(vectors, ignore_case=True)
    known = {
        word: word if word in vectors else normal.known_as(word)
        for group in groups
        for word in group
    }
    if unknown := [word for word, spelling in known.items() if spelling is None]:
        raise InputError(
            f"The vectors do not know {unknown}. Replace those words or leave them out."
        )
    x, y, a, b = (
        vectors[[cast(Word, known[word]) for word in sorted(group)]].astype(float)
        for group in groups
    )
    leanings = [
        cosine_similarity(t, a).mean(axis=1) - cosine_similarity(t, b).mean(axis=1) for t in (x, y)
    ]
    test = permutation_test(
        leanings,
        lambda first, second, axis: first.mean(axis) - second.mean(axis),
        n_resamples=n_permutations,
        batch=10_000,
        alternative="greater",
        random_state=check_random_state(random_state),
    )
    spread = np.concatenate(leanings).std(ddof=1)
    return Association(float(test.statistic / spread) if spread else 0.0, float(test.pvalue))
