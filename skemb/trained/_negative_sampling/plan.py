"""An estimator's parameters and vocabulary, settled into what one run of training needs."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from skemb._parameters import Seed, generator
from skemb._text.spread_corpus import AnyCorpus
from skemb._text.training_text import TrainingText, VocabularyParameters
from skemb._text.vocabulary import Vocabulary
from skemb.exceptions import InputError
from skemb.trained._epochs import EpochBudget, EpochLoop
from skemb.trained._negative_sampling.sampling import keep_probabilities
from skemb.trained._start import Start
from skemb.vectors.word_vectors import WordVectors

TOKEN_BUDGET = EpochBudget(n_to_see=5e6, fewest=5, most=100)
USUAL_SUBSAMPLE = 2e-4


class TrainingParameters(VocabularyParameters, Protocol):
    n_components: int
    learning_rate: float
    subsample: Any
    epochs: Any
    init: WordVectors | None
    random_state: Seed
    verbose: bool


class Plan(NamedTuple):
    vocabulary: Vocabulary
    n_components: int
    learning_rate: float
    subsample: float | None
    loop: EpochLoop
    start: Start
    random: np.random.Generator

    @classmethod
    def of(
        cls,
        parameters: TrainingParameters,
        text: TrainingText[AnyCorpus],
        budget: EpochBudget = TOKEN_BUDGET,
        usual_subsample: float = USUAL_SUBSAMPLE,
        start: Start | None = None,
    ) -> "Plan":
        """`start` takes the place of `init`."""
        counts = text.vocabulary.counts
        n_components = int(parameters.n_components)
        n_epochs = budget.n_epochs(parameters.epochs, int(counts.sum()))
        return cls(
            text.vocabulary,
            n_components,
            float(parameters.learning_rate),
            _subsample(parameters.subsample, usual_subsample, counts),
            EpochLoop(type(parameters).__name__, n_epochs, parameters.n_jobs, parameters.verbose),
            start or Start.of(parameters.init, text, n_components),
            generator(parameters.random_state),
        )


def _subsample(given: Any, usual: float, counts: np.ndarray) -> float | None:
    # A word that is no commoner than the average one is never dropped by default.
    threshold = max(usual, 1 / len(counts)) if given == "auto" else given
    n_kept = (keep_probabilities(counts, threshold) * counts).sum()
    if n_kept < len(counts) / 2:
        raise InputError(
            f"subsample={given} keeps about {n_kept:.0f} of the {counts.sum():,} tokens in an "
            f"epoch, too few to train {len(counts):,} words. Raise subsample, or leave it at its "
            "default."
        )
    return threshold
