"""Words as the company that they keep: positive pointwise mutual information."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from scipy import sparse

from skemb._docs import with_shared_docs
from skemb._estimator.base import FittedAttribute
from skemb._estimator.fit import Fit
from skemb._estimator.transformer import numbered_names
from skemb._native.jit import kernel
from skemb._native.row_writer import map_rows
from skemb._native.rows import Rows, read_only_matrix, row_blocks
from skemb._parameters import NONE, RULES, Auto, Seed, Split, StopWords, generator
from skemb._text.documents import Documents
from skemb._text.spread_corpus import AnyCorpus
from skemb._text.tokenizer import Tokenizer
from skemb._text.training_text import TrainingText, read_text_on_workers, require_contexts
from skemb._text.unspaced import WINDOWS
from skemb.counts._cooccurrence import WINDOW_WEIGHTS, count_cooccurrences
from skemb.counts._svd import check_rank, truncated_svd
from skemb.exceptions import InputError
from skemb.vectors._dense_rows import multiply_all
from skemb.vectors._lookup import EmbeddedText
from skemb.vectors._pooling import Pooler, Pooling
from skemb.vectors._pooling_fit import pool_training_text
from skemb.vectors._word_model import WordModel, learned_vectors
from skemb.vectors.word_vectors import table_of

_SIDES = "words", "contexts"
_SPARSE_CONTEXTS = 2000
# The entries that the training documents' sparse rows may hold, at 8 bytes each.
_ENTRIES_PER_TOKEN, _ENTRIES_ALWAYS_ALLOWED = 24, 1 << 24


@with_shared_docs
def ppmi(
    counts: Any,
    *,
    context_power: float = 1.0,
    laplace: float = 0.0,
    shift: float = 1.0,
    n_jobs: int | None = None,
) -> Any:
    """Turn a table of co-occurrence counts into positive pointwise mutual information.

    Each cell becomes ``max(0, log2(P(word, context) / (P(word) * P(context))))``. The
    probabilities are estimated from the table itself.

    Parameters
    ----------
    counts : array-like or sparse matrix of shape (n_words, n_contexts)
        How often each word occurred with each context. Counts must be finite and not negative.
    context_power : float, default=1.0
        The contexts' total counts are raised to this power. A value below 1, such as 0.75, reduces
        the bias towards rare contexts.
    laplace : float, default=0.0
        This is added to every count. Cells with a count of 0 still score 0, so that a sparse table
        stays sparse.
    shift : float, default=1.0
        log2(shift) is subtracted from every score, before negative scores are set to 0.
    $n_jobs

    Returns
    -------
    ndarray or CSR matrix of shape (n_words, n_contexts)
        The scores as float32. They are sparse if `counts` is.

    See Also
    --------
    PPMIVectorizer : Counts co-occurrences in documents and applies this function.

    References
    ----------
    $levy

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
    cells = Rows.of(table)
    if not table.has_canonical_format:
        cells = Rows.of(table.tocoo())
    scores = _associations(cells, context_power, laplace, shift, n_jobs).to_csr()
    return scores if sparse.issparse(counts) else scores.toarray()


def _associations(
    cells: Rows, context_power: float, laplace: float, shift: float, n_jobs: int | None
) -> Rows:
    cells = cells.read_only()
    n_words, n_contexts = cells.n_rows, cells.n_columns
    words = np.full(n_words, laplace * n_contexts, float)
    contexts = np.full(n_contexts, laplace * n_words, float)
    _add_margins(cells, words, contexts)
    contexts **= context_power
    with np.errstate(divide="ignore", invalid="ignore"):  # an empty row or column has no cell
        word_scales, context_scales = 1 / (words * shift), contexts.sum() / contexts

    def score(rows: slice) -> Rows:
        scores, columns, offsets = _score(
            cells.block(rows), laplace, word_scales[rows], context_scales
        )
        return Rows(scores, columns, offsets, n_contexts)

    blocks = row_blocks(cells.offsets, 1 << 20, 1 << 16)
    return map_rows(score, blocks, n_contexts, n_jobs, len(cells.values))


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
    """The arrays of `Rows` for the cells with a positive PMI."""
    scores, columns = np.empty(len(cells.values), np.float32), np.empty(len(cells.values), np.int32)
    offsets = np.empty(len(cells.offsets), np.int64)
    offsets[0] = size = 0
    for word, scale in enumerate(word_scales):
        for entry in range(cells.offsets[word], cells.offsets[word + 1]):
            count, column = cells.values[entry], cells.columns[entry]
            ratio = (count + laplace) * scale * context_scales[column]
            if count > 0 and ratio > 1 + 1e-9:  # independence must not pass by a rounding error
                scores[size] = math.log2(ratio)
                columns[size] = column
                size += 1
        offsets[word + 1] = size
    return scores[:size], columns[:size], offsets


class _Record(NamedTuple):
    min_count: int
    cooccurrences: Any


@with_shared_docs
class PPMIVectorizer(WordModel[Pooler, _Record]):
    """Represent each word by how strongly it is associated with the words around it.

    Association is measured by positive pointwise mutual information (PPMI). `transform` averages a
    document's word vectors, each weighted by 1 + ln(count), and scales the result to unit length.
    The rows are sparse unless `n_components` is set. Dense rows are centred before they are scaled.

    Parameters
    ----------
    n_components : int or None, default=None
        If given, an SVD reduces the table to dense word vectors, U * sqrt(S), of this width. None
        keeps one sparse column for each context word.
    window : int, default=15
        Two words co-occur if they are at most this many words apart.
    window_weights : {"flat", "harmonic"}, default="flat"
        Each co-occurrence counts 1 with "flat", and one over the distance with "harmonic".
    association : {"ppmi", "count"}, default="ppmi"
        Whether the vectors hold PPMI scores or the plain co-occurrence counts.
    context_power : float, default=0.75
        The contexts' total counts are raised to this power, to reduce the bias towards rare ones.
    laplace : float, default=0.0
        This is added to every count before PPMI is computed. Pairs that never occur still score 0.
    shift : float, default=1.0
        log2(shift) is subtracted from every score, before negative scores are set to 0.
    max_contexts : int, "auto" or None, default="auto"
        Only this many of the most frequent words serve as contexts, and None allows all. "auto" is
        2,000 for sparse vectors, which keeps documents' rows small, and None with `n_components`.
    contexts_per_word : int, "auto" or None, default="auto"
        Each word adds only this many of its strongest contexts to a sparse row, and None adds all.
        `word_vectors_` always has them all. "auto" allows the training rows 24 entries for each
        token, or 2**24 in total if that is more. It is None if full rows fit into that, and
        otherwise that allowance divided by the number of tokens. It is also None if you change
        `max_contexts` or `association`. With `n_components` this parameter is ignored.
    $vocabulary
    $text
    $n_jobs
    $svd_random_state

    Attributes
    ----------
    cooccurrences_ : CSR matrix of shape (n_words, n_contexts)
        The co-occurrence counts. Rows and columns are in the order of `vocabulary_`.
    contexts_per_word_ : int or None
        The value of `contexts_per_word` that was used.
    $word_vectors
    $vocabulary_attributes
    $mean

    See Also
    --------
    ppmi : The same scores for a table of counts that you already have.
    GloVe : Trains dense vectors on co-occurrence counts.

    References
    ----------
    Church and Hanks (1990). "Word Association Norms, Mutual Information, and Lexicography".
    Computational Linguistics 16(1).

    $levy

    Examples
    --------
    >>> model = PPMIVectorizer(window=1).fit(["drink tea", "drink coffee", "eat bread"])
    >>> model.word_vectors_.most_similar("tea", k=1)[0][0]
    'coffee'
    """

    _rules: ClassVar = {
        "n_components": NONE | RULES["n_components"],
        "contexts_per_word": RULES["max_contexts"],
    }
    _fit_types = Pooler, _Record

    cooccurrences_ = FittedAttribute[Any]("record.cooccurrences")
    contexts_per_word_ = FittedAttribute[int | None]("model.pooling.entries_per_word")
    mean_ = FittedAttribute[np.ndarray]("model.mean")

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
        contexts_per_word: int | Auto | None = "auto",
        min_count: int | Auto = "auto",
        max_features: int | None = None,
        tokenizer: Split | None = None,
        lowercase: bool = True,
        strip_accents: bool = False,
        stop_words: StopWords = None,
        stemmer: str | None = None,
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
        self.contexts_per_word = contexts_per_word
        self.min_count = min_count
        self.max_features = max_features
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.stemmer = stemmer
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _fit_words(self, X: Documents, y: Any) -> tuple[Fit[Pooler, _Record], EmbeddedText]:
        text = read_text_on_workers(X, Tokenizer.of(self, WINDOWS), self)
        require_contexts(text, self)
        n_words = len(text.words)
        automatic = _SPARSE_CONTEXTS if self.n_components is None else None
        max_contexts = automatic if self.max_contexts == "auto" else self.max_contexts
        n_contexts = min(n_words, int(max_contexts or n_words))
        check_rank(self.n_components or 1, (n_words, n_contexts), _SIDES)

        weights = WINDOW_WEIGHTS[self.window_weights](self.window)
        table = counts = count_cooccurrences(text.corpus, n_contexts, weights, self.n_jobs)
        if self.association == "ppmi":
            table = _associations(counts, self.context_power, self.laplace, self.shift, self.n_jobs)
        matrix = (
            table.to_csr() if self.n_components is None else self._reduced(table, self.n_components)
        )

        vectors = learned_vectors(text.vocabulary, matrix)
        pooling = Pooling()
        if self.n_components is None:
            pooling = Pooling(center=False, entries_per_word=self._per_word(text, n_contexts))
        pooled = pool_training_text(text, vectors, pooling, self.n_jobs)
        cooccurrences = counts.to_csr()
        if table is counts:  # they may be the vectors themselves
            cooccurrences = read_only_matrix(cooccurrences)
        return Fit(pooled.pooler, _Record(text.min_count, cooccurrences)), pooled.documents

    def _per_word(self, text: TrainingText[AnyCorpus], n_contexts: int) -> int | None:
        if self.contexts_per_word != "auto":
            return None if self.contexts_per_word is None else int(self.contexts_per_word)
        # The largest counts are the same few for every word, and chosen contexts are all wanted.
        if self.association != "ppmi" or self.max_contexts != "auto":
            return None
        n_tokens = int(text.vocabulary.counts.sum())
        budget = max(_ENTRIES_ALWAYS_ALLOWED, _ENTRIES_PER_TOKEN * n_tokens)
        n_full = min(text.corpus.n_documents, n_tokens) * n_contexts
        return None if n_full <= budget else budget // n_tokens

    def _reduced(self, table: Rows, n_components: int) -> np.ndarray:
        random = generator(self.random_state)
        values, right = truncated_svd(table, n_components, _SIDES, random, self.n_jobs)
        right /= np.sqrt(np.where(values > 0, values, 1))  # A V / sqrt(S) is U sqrt(S)
        return multiply_all(table, right, self.n_jobs)

    def _feature_names(self) -> Sequence[str]:
        vectors = self.word_vectors_
        width = vectors.matrix.shape[1]
        return (
            table_of(vectors).words[:width]
            if sparse.issparse(vectors.matrix)
            else numbered_names(self, width)
        )
