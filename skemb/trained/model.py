"""What the trained word models share as estimators."""

import math
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import Tags

from skemb._native.jit import read_only
from skemb._native.threads import thread_count
from skemb._parameters import InputError
from skemb.text.corpus import Corpus
from skemb.text.vocabulary import Vocabulary
from skemb.trained.epochs import EpochLoop
from skemb.trained.sampling import keep_probabilities
from skemb.trained.trainer import Architecture, Settings, Trainer
from skemb.vectors.word_model import WordModel
from skemb.vectors.word_vectors import WordVectors

_TOKENS_TO_SEE = 5e6
_SUBSAMPLE = 2e-4


class TrainedWordModel(WordModel):
    """A word model that learns in epochs."""

    n_components: int
    window: int
    epochs: Any
    learning_rate: float
    verbose: bool

    def _epoch_loop(self, automatic_epochs: int) -> EpochLoop:
        self.n_epochs_ = automatic_epochs if self.epochs == "auto" else int(self.epochs)
        return EpochLoop(type(self).__name__, self.n_epochs_, self.n_jobs, bool(self.verbose))


class NegativeSamplingModel(TrainedWordModel):
    """The word2vec family."""

    _architecture: ClassVar[Architecture]

    negative: int
    subsample: Any

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.non_deterministic = self.n_jobs not in (None, 1) and thread_count(self.n_jobs) > 1
        return tags

    def _embed_words(self, vocabulary: Vocabulary, corpus: Corpus) -> WordVectors:
        self._require_contexts(vocabulary, corpus)
        loop = self._epoch_loop(min(100, max(5, math.ceil(_TOKENS_TO_SEE / len(corpus.ids)))))
        sizes = int(self.n_components), int(self.window), int(self.negative)
        settings = Settings(self._architecture, *sizes, float(self.learning_rate))
        trainer = Trainer(settings, loop, corpus, len(vocabulary.words), self._generator())
        self.loss_curve_ = trainer.run(
            vocabulary.counts, self._keep_probabilities(vocabulary.counts)
        )
        matrix, self.context_vectors_ = trainer.finish()
        return WordVectors(vocabulary.words, read_only(matrix))

    def _keep_probabilities(self, counts: np.ndarray) -> np.ndarray:
        # A word that is no commoner than the average one is never dropped by default.
        automatic = max(_SUBSAMPLE, 1 / len(counts))
        self.subsample_ = automatic if self.subsample == "auto" else self.subsample
        probabilities = keep_probabilities(counts, self.subsample_)
        n_kept = probabilities @ counts
        if n_kept < len(counts) / 2:
            raise InputError(
                f"subsample={self.subsample} keeps about {n_kept:.0f} of the {counts.sum():,} "
                f"tokens in an epoch, too few to train {len(counts):,} words. Raise subsample, or "
                "leave it at its default."
            )
        return probabilities
