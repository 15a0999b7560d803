"""What the trained word models share as estimators."""

import math
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import Tags

from skemb._native.threads import thread_count
from skemb._parameters import NONE, InputError, Rule
from skemb._text.corpus import Corpus
from skemb._text.spread_corpus import SpreadCorpus
from skemb._text.vocabulary import Vocabulary, first_positions
from skemb.trained._epochs import EpochLoop
from skemb.trained._negative_sampling.rounds import train_in_rounds
from skemb.trained._negative_sampling.sampling import keep_probabilities
from skemb.trained._negative_sampling.trainer import Settings, Trainer, fill_random
from skemb.vectors._word_model import WordModel, learned_vectors
from skemb.vectors.word_vectors import WordVectors

_MIN_THREAD_TOKENS = 4096  # in an epoch; less is not worth another thread


class TrainedWordModel(WordModel):
    """A word model that learns in epochs."""

    _rules: ClassVar = {
        "init": NONE
        | Rule("WordVectors, such as a model's word_vectors_", lambda v: isinstance(v, WordVectors))
    }

    n_components: int
    window: Any
    epochs: Any
    learning_rate: float
    init: WordVectors | None
    verbose: bool
    context_vectors_: np.ndarray

    def _epoch_loop(self, automatic_epochs: int) -> EpochLoop:
        self.n_epochs_ = automatic_epochs if self.epochs == "auto" else int(self.epochs)
        return EpochLoop(type(self).__name__, self.n_epochs_, self.n_jobs, bool(self.verbose))

    def _given_vectors(self, words: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the words that `init` knows, and their vectors."""
        if self.init is None:
            return np.empty(0, np.int64), np.empty((0, self.n_components), np.float32)
        width = self.init.matrix.shape[1]
        if width != self.n_components or not isinstance(self.init.matrix, np.ndarray):
            raise InputError(
                f"init must be dense and have n_components={self.n_components} dimensions; it has "
                f"{width}. Pass dense vectors, with n_components={width}."
            )
        # Cased vectors meet lower-cased text here. An exact match wins, and then the first row.
        known = first_positions(self._tokenizer().normalize(self.init.words))
        rows = np.array([self.init._rows.get(word, known.get(word, -1)) for word in words])
        if rows.max() < 0:
            raise InputError(
                f"init holds none of the documents' words, such as {words[0]!r}. Check the "
                "language and the tokenizer."
            )
        return np.flatnonzero(rows >= 0), self.init.matrix[rows[rows >= 0]]


class NegativeSamplingModel(TrainedWordModel):
    """The word2vec family."""

    _noise_power: ClassVar[float] = 0.75
    _tokens_to_see: ClassVar[float] = 5e6
    _epoch_range: ClassVar[tuple[int, int]] = 5, 100
    _usual_subsample: ClassVar[float] = 2e-4

    negative: int
    subsample: Any
    loss_curve_: list[float]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.non_deterministic = self.n_jobs not in (None, 1) and thread_count(self.n_jobs) > 1
        return tags

    def _architecture(self) -> str:
        raise NotImplementedError

    def _settings(self) -> Settings:
        sizes = int(self.n_components), int(self.window), int(self.negative)
        return Settings(self._architecture(), *sizes, float(self.learning_rate), self._noise_power)

    def _automatic_epochs(self, n_tokens: int) -> int:
        fewest, most = self._epoch_range
        return min(most, max(fewest, math.ceil(self._tokens_to_see / n_tokens)))

    def _embed_words(self, vocabulary: Vocabulary, corpus: Corpus) -> WordVectors:
        self._require_contexts(vocabulary, corpus)
        loop = self._epoch_loop(self._automatic_epochs(int(vocabulary.counts.sum())))
        given = self._given_vectors(vocabulary.words)
        if not isinstance(corpus, SpreadCorpus):
            return self._train(vocabulary, corpus, loop, given)
        counts, seed = vocabulary.counts, int(self._generator().integers(2**62))
        (matrix, self.context_vectors_), self.loss_curve_ = train_in_rounds(
            corpus.partitions,
            self._settings(),
            loop,
            counts,
            self._keep_probabilities(counts),
            given,
            seed,
        )
        return learned_vectors(vocabulary, matrix)

    def _train(
        self,
        vocabulary: Vocabulary,
        corpus: Corpus,
        loop: EpochLoop,
        start: tuple[np.ndarray, np.ndarray],
        contexts: np.ndarray | None = None,
    ) -> WordVectors:
        """`start` gives rows and their first vectors, and `contexts` their context vectors."""
        trainer, random = self._trainer(loop, vocabulary, corpus), self._generator()
        fill_random(trainer.inputs, random)
        trainer.inputs[start[0]] = start[1]
        if contexts is not None:
            trainer.contexts[start[0]] = contexts
        return learned_vectors(vocabulary, self._run(trainer, vocabulary, corpus, random)[0])

    def _trainer(
        self, loop: EpochLoop, vocabulary: Vocabulary, corpus: Corpus, **rows: Any
    ) -> Trainer:
        n_threads = min(thread_count(loop.n_jobs), max(1, len(corpus.ids) // _MIN_THREAD_TOKENS))
        return Trainer(
            self._settings(), loop._replace(n_jobs=n_threads), len(vocabulary.words), **rows
        )

    def _run(
        self, trainer: Trainer, vocabulary: Vocabulary, corpus: Corpus, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns the input and the document vectors."""
        losses = trainer.run(
            corpus, vocabulary.counts, self._keep_probabilities(vocabulary.counts), random
        )
        self.loss_curve_ = getattr(self, "loss_curve_", []) + losses
        inputs, self.context_vectors_, documents = trainer.finish()
        return inputs, documents

    def _keep_probabilities(self, counts: np.ndarray) -> np.ndarray:
        # A word that is no commoner than the average one is never dropped by default.
        automatic = max(self._usual_subsample, 1 / len(counts))
        self.subsample_ = automatic if self.subsample == "auto" else self.subsample
        probabilities = keep_probabilities(counts, self.subsample_)
        n_kept = (probabilities * counts).sum()
        if n_kept < len(counts) / 2:
            raise InputError(
                f"subsample={self.subsample} keeps about {n_kept:.0f} of the {counts.sum():,} "
                f"tokens in an epoch, too few to train {len(counts):,} words. Raise subsample, or "
                "leave it at its default."
            )
        return probabilities
