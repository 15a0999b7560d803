"""The Word Embedding Association Test (Caliskan, Bryson and Narayanan 2017)."""

from collections.abc import Collection
from typing import Any, cast

import numpy as np
from scipy.stats import permutation_test
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.utils import check_random_state

from skemb._parameters import WORDS, Seed, integer
from skemb._text.item_ids import Word
from skemb.evaluation._matching import NormalForms, vectors_of
from skemb.exceptions import InputError
from skemb.results import Association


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
    """Do the X words lean towards A rather than B more than the Y words do?

    Parameters
    ----------
    model : WordVectors, or a fitted word model or pipeline
    targets_x, targets_y, attributes_a, attributes_b : lists of words
        Each is looked up as written, and then in any case. An unknown word is an error, since
        leaving it out would change the test.
    n_permutations : int, default=100_000
        The test is exact if the targets can be split in no more ways than this.
    random_state : int, RandomState or None, default=0

    Returns
    -------
    effect_size, p_value
        The difference of the two mean leanings over the sample standard deviation of all of
        them, and the share of splits of the targets whose difference is at least as large.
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
