"""Words as the company that they keep: positive pointwise mutual information."""

import math
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from scipy import sparse

from skemb._docs import with_shared_docs
from skemb._native.jit import kernel
from skemb._native.rows import Rows, map_rows, row_blocks
from skemb._parameters import NONE, RULES, Auto, InputError, Seed, Split, StopWords
from skemb._text.corpus import Corpus
from skemb._text.vocabulary import Vocabulary
from skemb.counts._cooccurrence import count_cooccurrences
from skemb.counts._svd import check_rank, truncated_svd
from skemb.vectors._dense_rows import multiply_all
from skemb.vectors._pooling import Pooling
from skemb.vectors._word_model import WordModel, learned_vectors
from skemb.vectors.word_vectors import WordVectors

_SPARSE_CONTEXTS = 2000


def ppmi(
    counts: Any,
    *,
    context_power: float = 1.0,
    laplace: float = 0.0,
    shift: float = 1.0,
    n_jobs: int | None = None,
) -> Any:
    """max(0, log2(P(word, context) / (P(word) P(context)))), by the table's own margins.

    Parameters
    ----------
    counts : array-like or sparse matrix of shape (n_words, n_contexts)
    context_power : float, default=1.0
        Raise the contexts' counts to this power, against the bias towards rare ones.
    laplace : float, default=0.0
        Add this to every cell. Only cells that were observed get a score, so that a sparse
        table stays sparse.
    shift : float, default=1.0
        Subtract log2(shift) before cutting at 0.
    n_jobs : int or None, default=None

    Returns
    -------
    float32 array, or CSR matrix if `counts` is sparse

    Examples
    --------
    >>> ppmi([[3, 0], [0, 1]]).round(2)
    array([[0.42, 0.  ],
           [0.  , 2.  ]], dtype=float32)
    """
    options = {"context_power": context_power, "laplace": laplace, "shift": shift, "n_jobs": n_jobs}
    for name, value in options.items():
        RULES[name].check("ppmi", name, value)
    table = _as_csr(counts) if np.ndim(counts) == 2 else None
    if table is None or not 0 <= table.data.min(initial=0) <= table.data.max(initial=0) < np.inf:
        raise InputError("ppmi needs a two-dimensional table of finite counts, none below 0.")
    if not table.has_canonical_format:
        table = table.tocoo().tocsr()
    cells, (n_words, n_contexts) = Rows.of(table), table.shape
    words = np.full(n_words, laplace * n_contexts, float)
    contexts = np.full(n_contexts, laplace * n_words, float)
    _add_margins(cells, words, contexts)
    contexts **= context_power
    with np.errstate(divide="ignore", invalid="ignore"):  # an empty row or column has no cell
        word_scales, context_scales = 1 / (words * shift), contexts.sum() / contexts

    def score(rows: slice) -> Rows:
        return Rows(*_score(cells.part(rows), laplace, word_scales[rows], context_scales))

    blocks = row_blocks(cells.offsets, 1 << 20, 1 << 16)
    scores = map_rows(score, blocks, n_jobs, len(cells.values)).to_csr(n_contexts)
    return scores if sparse.issparse(counts) else scores.toarray()


def _as_csr(counts: Any) -> Any:
    return sparse.csr_array(counts if sparse.issparse(counts) else np.asarray(counts, np.float32))


@kernel
def _add_margins(cells: Rows, words: np.ndarray, contexts: np.ndarray) -> None:
    for word in range(len(words)):
        for entry in range(cells.offsets[word], cells.offsets[word + 1]):
            words[word] += cells.values[entry]
            contexts[cells.columns[entry]] += cells.values[entry]


@kernel
def _score(
    cells: Rows, laplace: float, word_scales: np.ndarray, context_scales: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    scores, columns = np.empty(len(cells.values), np.float32), np.empty(len(cells.values), np.int32)
    offsets = np.empty(len(cells.offsets), np.int64)
    offsets[0] = size = 0
    for word, scale in enumerate(word_scales):
        for entry in range(cells.offsets[word], cells.offsets[word + 1]):
            count, column = cells.values[entry], cells.columns[entry]
            ratio = (count + laplace) * scale * context_scales[column]
            if count > 0 and ratio > 1 + 1e-9:  # independence must not pass by a rounding error
                scores[size], columns[size] = math.log2(ratio), column
                size += 1
        offsets[word + 1] = size
    return scores[:size], columns[:size], offsets


@with_shared_docs
class PPMIVectorizer(WordModel):
    """Represent a word by its association with context words, and pool words into documents.

    `transform` gives the mean of a document's word vectors, each weighted by 1 + ln(count), at
    unit length. It is sparse unless `n_components` is set, and then it is also centred.

    Parameters
    ----------
    n_components : int or None, default=None
        Reduce the table to dense vectors U * sqrt(S) of its SVD.
    window : int, default=15
    window_weights : {"flat", "harmonic"}, default="flat"
        A pair of words counts 1, or one over their distance.
    association : {"ppmi", "count"}, default="ppmi"
    context_power : float, default=0.75
    laplace : float, default=0.0
    shift : float, default=1.0
        These three are as for :func:`ppmi`.
    max_contexts : int, "auto" or None, default="auto"
        Only this many of the commonest words are contexts. Pooling fills a document's row in, so
        "auto" is 2,000 for sparse vectors. With `n_components` it is None: every word.
    $vocabulary
    $text
    $n_jobs
    random_state : int, RandomState or None, default=0
        Seeds the SVD's starting point.

    Attributes
    ----------
    cooccurrences_ : CSR matrix of shape (n_words, n_contexts)
        The counts. Rows and columns are in the order of `vocabulary_`.
    $word_attributes

    Examples
    --------
    >>> model = PPMIVectorizer(window=1).fit(["drink tea", "drink coffee", "eat bread"])
    >>> model.word_vectors_.most_similar("tea", k=1)[0][0]
    'coffee'
    """

    _rules: ClassVar = {"n_components": NONE | RULES["n_components"]}
    _fits_on_workers = True

    def __init__(
        self,
        *,
        n_components: int | None = None,
        window: int = 15,
        window_weights: Literal["flat", "harmonic"] = "flat",
        association: Literal["ppmi", "count"] = "ppmi",
        context_power: float = 0.75,
        laplace: float = 0.0,
        shift: float = 1.0,
        max_contexts: int | Auto | None = "auto",
        min_count: int | Auto = "auto",
        max_features: int | None = None,
        tokenizer: Split | None = None,
        lowercase: bool = True,
        strip_accents: bool = False,
        stop_words: StopWords = None,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.n_components = n_components
        self.window = window
        self.window_weights = window_weights
        self.association = association
        self.context_power = context_power
        self.laplace = laplace
        self.shift = shift
        self.max_contexts = max_contexts
        self.min_count = min_count
        self.max_features = max_features
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.n_jobs = n_jobs
        self.random_state = random_state

    @cached_property
    def _pooling(self) -> Pooling:
        return Pooling("log", "uniform", center=self.n_components is not None, norm="l2")

    def _embed_words(self, vocabulary: Vocabulary, corpus: Corpus) -> WordVectors:
        self._require_contexts(vocabulary, corpus)
        n_words = len(vocabulary.words)
        automatic = _SPARSE_CONTEXTS if self.n_components is None else None
        limit = automatic if self.max_contexts == "auto" else self.max_contexts
        n_contexts, sides = min(n_words, limit or n_words), ("words", "contexts")
        check_rank(self.n_components or 1, (n_words, n_contexts), sides)
        cells = count_cooccurrences(
            corpus, n_words, n_contexts, self.window, self.window_weights == "harmonic", self.n_jobs
        )
        self.cooccurrences_ = table = cells.to_csr(n_contexts)
        if self.association == "ppmi":
            table = ppmi(
                table,
                context_power=self.context_power,
                laplace=self.laplace,
                shift=self.shift,
                n_jobs=self.n_jobs,
            )
        if self.n_components is None:
            return learned_vectors(vocabulary, table)
        values, right = truncated_svd(
            table, self.n_components, sides, self._generator(), self.n_jobs
        )
        right /= np.sqrt(np.where(values > 0, values, 1))  # A V / sqrt(S) is U sqrt(S)
        return learned_vectors(vocabulary, multiply_all(Rows.of(table), right, self.n_jobs))

    def _feature_names(self) -> Any:
        if self.n_components is None:
            return self.word_vectors_.words[: self.cooccurrences_.shape[1]]
        return super()._feature_names()
