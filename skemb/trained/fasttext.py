"""Word vectors made of character n-grams (Bojanowski et al. 2017)."""

from typing import ClassVar, Literal

import numpy as np

from skemb._docs import with_shared_docs
from skemb._native.rows import Rows
from skemb._parameters import Auto, InputError, Seed, Split, StopWords, one_of
from skemb._text.corpus import Corpus
from skemb._text.documents import Documents
from skemb._text.vocabulary import Vocabulary, count_words
from skemb.trained._epochs import EpochLoop
from skemb.trained._incremental import IncrementalModel
from skemb.trained._negative_sampling.trainer import fill_random
from skemb.vectors._dense_rows import multiply_all
from skemb.vectors._subwords import (
    BucketRows,
    Subwords,
    ngram_buckets,
    stored_buckets,
    with_own_rows,
)
from skemb.vectors.word_vectors import WordVectors


@with_shared_docs
class FastTextEmbedder(IncrementalModel):
    """Learn each word's vector as the mean of its own row and those of its character n-grams.

    Unknown and misspelt words get vectors from their n-grams, in `word_vectors_` and in
    `transform`, which pools as :class:`SkipGram` does. The n-grams and their hash are fastText's.

    Parameters
    ----------
    architecture : {"skipgram", "cbow"}, default="skipgram"
    char_ngram_range : (int, int), default=(3, 6)
        The lengths of the n-grams of ``<word>``.
    n_buckets : int, default=2_000_000
        N-grams are hashed into this many buckets. Only those that training meets are stored.
    n_components : int, default=100
    window : int, default=17
    learning_rate : float, default=0.03
    $sampling
    $init
    $vocabulary
    $text
    $lock_free_n_jobs
    $training

    Attributes
    ----------
    $word_attributes
    $trained_attributes
    subsample_ : float or None

    Examples
    --------
    >>> texts = ["the kitten drinks milk", "a lorry carries bricks"]
    >>> vectors = FastTextEmbedder(random_state=0).fit(texts).word_vectors_
    >>> vectors.most_similar("kittens", k=1)[0][0]
    'kitten'
    """

    _rules: ClassVar = {**IncrementalModel._rules, "architecture": one_of("skipgram", "cbow")}
    _builds_words = True
    _noise_power = 0.5
    _usual_subsample = 4e-4

    def __init__(
        self,
        *,
        architecture: Literal["skipgram", "cbow"] = "skipgram",
        char_ngram_range: tuple[int, int] = (3, 6),
        n_buckets: int = 2_000_000,
        n_components: int = 100,
        window: int = 17,
        learning_rate: float = 0.03,
        negative: int = 5,
        subsample: float | Auto | None = "auto",
        epochs: int | Auto = "auto",
        init: WordVectors | None = None,
        min_count: int | Auto = "auto",
        max_features: int | None = None,
        tokenizer: Split | None = None,
        lowercase: bool = True,
        strip_accents: bool = False,
        stop_words: StopWords = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.architecture = architecture
        self.char_ngram_range = char_ngram_range
        self.n_buckets = n_buckets
        self.n_components = n_components
        self.window = window
        self.learning_rate = learning_rate
        self.negative = negative
        self.subsample = subsample
        self.epochs = epochs
        self.init = init
        self.min_count = min_count
        self.max_features = max_features
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _count_words(self, X: Documents, n_jobs: int | None) -> tuple[Vocabulary, Corpus]:
        return count_words(X, self._tokenizer(), n_jobs)  # rare words are pooled too

    def _architecture(self) -> str:
        return self.architecture

    def _train(
        self,
        vocabulary: Vocabulary,
        corpus: Corpus,
        loop: EpochLoop,
        start: tuple[np.ndarray, np.ndarray],
        contexts: np.ndarray | None = None,
    ) -> WordVectors:
        words, n_words = vocabulary.words, len(vocabulary.words)
        hashing = int(self.char_ngram_range[0]), int(self.char_ngram_range[1]), int(self.n_buckets)
        earlier, ngrams = self._earlier_subwords(hashing), ngram_buckets(words, *hashing)
        buckets = stored_buckets(np.concatenate([ngrams.ids, earlier.buckets]))
        rows_of = BucketRows(buckets)
        parts = with_own_rows(
            Corpus(n_words + rows_of(ngrams.ids), ngrams.offsets), np.arange(n_words)
        )
        trainer = self._trainer(loop, vocabulary, corpus, parts=parts, n_subwords=len(buckets))
        fill_random(trainer.inputs, random := self._generator())
        trainer.inputs *= 0.2  # a rare n-gram keeps its noise, and passes it to unknown words
        trainer.inputs[n_words + rows_of(earlier.buckets)] = earlier.matrix
        shares = np.repeat(1 / parts.lengths, parts.lengths).astype(np.float32)
        means = Rows(shares, *parts)
        if len(start[0]):  # a word's own row makes up the difference to its given vector
            if contexts is None:
                unseen = np.setdiff1d(np.arange(len(buckets)), rows_of(earlier.buckets))
                trainer.inputs[n_words + unseen] = 0
            now = multiply_all(means, np.ascontiguousarray(trainer.inputs), self.n_jobs)
            current = now[start[0]]
            trainer.inputs[start[0]] += (start[1] - current) * parts.lengths[start[0], None]
        if contexts is not None:
            trainer.contexts[start[0]] = contexts
        inputs = self._run(trainer, vocabulary, corpus, random)[0]
        inputs[:n_words] = multiply_all(means, inputs, self.n_jobs)
        subwords = Subwords(*hashing, buckets, inputs[n_words:]) if len(buckets) else None
        return WordVectors._assemble(words, inputs[:n_words], vocabulary.counts, subwords)

    def _earlier_subwords(self, hashing: tuple[int, int, int]) -> Subwords:
        """Those of the batches so far, or else of `init` if it hashes in the same way."""
        fitted = getattr(self, "word_vectors_", None)
        vectors = self.init if fitted is None else fitted
        earlier = None if vectors is None else vectors._subwords
        if earlier is not None and earlier.state()[:3] == hashing:
            return earlier
        if earlier is not None and fitted is not None:
            raise InputError(
                "char_ngram_range or n_buckets has changed since the last batch. Set it back, or "
                "call fit to start again."
            )
        return Subwords(
            *hashing, np.empty(0, np.int32), np.empty((0, self.n_components), np.float32)
        )
