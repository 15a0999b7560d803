"""Name groups of texts by the terms that set them apart."""

from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skemb._docs import with_shared_docs
from skemb._native.sizes import ceil_div
from skemb._parameters import RULES, Split, StopWords, integer
from skemb._text.documents import Documents
from skemb._text.item_ids import Word, as_given
from skemb._text.tokenizer import Tokenizer
from skemb._text.unspaced import COUNTS
from skemb.evaluation._collection import Collection
from skemb.evaluation._function_words import FunctionWords
from skemb.evaluation._groups import Groups, is_noise
from skemb.evaluation._wording import Phrasing, choose_terms, form_weight
from skemb.exceptions import InputError

_LEAST_LIFT = 1.3  # a smaller difference in rates is a matter of style
_RARE = 0.005  # added to the rate elsewhere, so that a signature gains little by being unique
_LEAST_SCORE = 0.05  # as a share of the group's best
_HALLMARK_DOCUMENTS, _HALLMARK_SHARE, _HALLMARK_LIFT = 10, 0.6, 6
_SPARE_WORDS = 300  # considered beyond k, since many of the first may be function words
_FEW_DOCUMENTS = 5  # which need have no word in common
_SAMPLE = 500  # documents of a group in which its language and its phrases are found


@with_shared_docs
def top_terms(
    texts: Documents,
    labels: Iterable[Any],
    *,
    k: int = 10,
    tokenizer: Split | None = None,
    lowercase: bool = True,
    strip_accents: bool = False,
    stop_words: StopWords = None,
    stemmer: str | None = None,
    n_jobs: int | None = None,
) -> dict[Any, list[Word]]:
    """Find the words and phrases that set each group of texts apart from the others.

    A good term occurs in many of the group's documents and in few of the rest. Copies of a document
    count once. Function words such as "the" are left out even without `stop_words`. With a
    `stemmer`, each stem is shown as its most frequent word.

    Parameters
    ----------
    texts : iterable of str or of lists of str
        The documents, each as a string or as a list of tokens.
    labels : iterable of length n_documents
        The group of each text, such as a clusterer's ``labels_``. Texts whose label is missing or
        -1 belong to no group and serve only as a contrast, unless the only labels are -1 and 1.
    k : int, default=10
        The most terms for a group. A group gets fewer if no more terms set it apart.
    $text
    $n_jobs

    Returns
    -------
    dict from label to list of str
        Each group's terms, best first. :func:`skemb.plot.document_map` accepts this as `names`. If
        one group has all the texts, it gets the terms that occur in the most texts.

    Examples
    --------
    >>> texts = ["The cat is on a mat", "A cat purrs", "Rain in New York", "New York is big"]
    >>> top_terms(texts, ["pets", "pets", "city", "city"])
    {'city': ['new york'], 'pets': ['cat']}
    """
    options: Any = SimpleNamespace(
        tokenizer=tokenizer,
        lowercase=lowercase,
        strip_accents=strip_accents,
        stop_words=stop_words,
        stemmer=stemmer,
        n_jobs=n_jobs,
    )
    integer(1).check("top_terms", "k", k)
    for name, value in vars(options).items():
        RULES[name].check("top_terms", name, value)
    groups = Groups.of(labels, "labels")
    reader = Tokenizer.of(options, COUNTS)
    collection = Collection.read(texts, reader, n_jobs)
    if len(groups.numbers) != collection.corpus.n_documents:
        raise InputError(
            f"There are {collection.corpus.n_documents:,} texts but {len(groups.numbers):,} "
            "labels. Give one for each."
        )
    counts = _Counts.of(collection, groups)
    function_words = FunctionWords.among(collection.words, reader.normalizer.folding)
    are_signs = groups.labels == [-1, 1]  # a clusterer would have begun with 0
    return {
        label: _terms_of(group, counts, collection, function_words, k)
        for group, label in enumerate(groups.labels)
        if are_signs or not is_noise(label)
    }


class _Contrast(NamedTuple):
    """The words of a group, and the share of the documents that hold each."""

    words: np.ndarray
    n_documents: np.ndarray
    inside: np.ndarray
    outside: np.ndarray | None  # None if the group is everything

    def scores(self) -> np.ndarray:
        if self.outside is None:
            return self.inside
        return self.inside * np.log(self.inside / (_LEAST_LIFT * (self.outside + _RARE)))

    def is_hallmark(self, is_function_word: np.ndarray) -> np.ndarray:
        """The listed words that can name the group all the same, as "fire" can."""
        is_frequent = is_function_word & (self.inside >= 0.1)
        if self.outside is None or not is_frequent.any():
            return np.zeros(len(self.words), bool)
        lifts = self.inside / self.outside
        # In a group with a language of its own, all the function words stand out.
        shares_language = np.median(lifts[is_frequent]) < _HALLMARK_LIFT / 2
        is_common = (self.n_documents >= _HALLMARK_DOCUMENTS) & (self.inside >= _HALLMARK_SHARE)
        return is_function_word & is_common & (lifts >= _HALLMARK_LIFT) & shares_language


class _Counts(NamedTuple):
    """How many distinct documents hold each word."""

    members: Any  # CSR, groups by documents
    by_group: Any  # CSR, groups by words
    in_all: np.ndarray
    n_in_all: float  # the sum of `in_all`

    @classmethod
    def of(cls, collection: Collection, groups: Groups) -> _Counts:
        documents = collection.distinct_documents(groups.numbers)
        offsets = groups.numbers[documents].searchsorted(np.arange(len(groups.labels) + 1))
        shape = len(groups.labels), len(groups.numbers)
        members = sparse.csr_array((np.ones(len(documents), np.float32), documents, offsets), shape)
        by_group = (members @ collection.presence).astype(float)
        by_group.sort_indices()
        in_all = by_group.sum(axis=0)
        return cls(members, by_group, in_all, in_all.sum())

    def documents(self, group: int) -> np.ndarray:
        return self.members.indices[slice(*self.members.indptr[group : group + 2])]

    def contrast(self, group: int) -> _Contrast:
        entries = slice(*self.by_group.indptr[group : group + 2])
        words, own = self.by_group.indices[entries], self.by_group.data[entries]
        size, total = len(self.documents(group)), self.members.nnz
        if size == total:
            return _Contrast(words, own, own / size, None)
        # Longer documents hold more of every word, which sets no group apart.
        length_ratio = (own.sum() / size) / ((self.n_in_all - own.sum()) / (total - size))
        others = (self.in_all[words] - own) * max(1, length_ratio)
        # One more document of the overall kind keeps a few others from proving a word absent.
        outside = (others + self.in_all[words] / total) / (total - size + 1)
        return _Contrast(words, own, own / size, outside)


def _terms_of(
    group: int, counts: _Counts, collection: Collection, function_words: FunctionWords, k: int
) -> list[Word]:
    documents = counts.documents(group)
    if not len(documents):
        return []
    contrast = counts.contrast(group)
    sample = collection.excerpt(documents[:: ceil_div(len(documents), _SAMPLE)])
    is_function_word = function_words.in_languages_of(sample.ids, contrast.words)
    is_hallmark = contrast.is_hallmark(is_function_word)
    is_banned = is_function_word & ~is_hallmark

    def weight(place: int) -> float:
        word = collection.words[contrast.words[place]]
        is_particle = is_function_word[place] and len(word) <= 2  # only a phrase may hold "up"
        return 0 if is_banned[place] or is_particle else form_weight(word)

    def may_join(word: int) -> bool:
        place = int(contrast.words.searchsorted(word))
        return weight(place) > 0.5 or (is_hallmark[place] and collection.words[word].isalnum())

    scores = contrast.scores()
    ranked = _ranked(scores * (contrast.n_documents > 1), weight, k)
    if not ranked and len(documents) <= _FEW_DOCUMENTS:
        ranked = _ranked(scores, weight, k)
    phrasing = Phrasing(sample, collection.words, may_join)
    return [*map(as_given, choose_terms(contrast.words[ranked].tolist(), phrasing, k))]


def _ranked(scores: np.ndarray, weight: Callable[[int], float], k: int) -> list[int]:
    """The places of the words that deserve to be terms, best first."""
    places = np.flatnonzero(scores > 0)
    places = places[np.argsort(-scores[places], kind="stable")[: 3 * k + _SPARE_WORDS]]
    weighted = scores[places] * [*map(weight, places.tolist())]
    order = np.argsort(-weighted, kind="stable")
    return places[order[weighted[order] > _LEAST_SCORE * weighted.max(initial=0)]].tolist()
