"""An estimator's parameters and vocabulary, settled into what one run of training needs."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from skemb._parameters import Seed, generator, one_of
from skemb._text.corpus import Corpus
from skemb._text.spread_corpus import AnyCorpus
from skemb._text.training_text import TrainingText, VocabularyParameters
from skemb._text.vocabulary import Vocabulary
from skemb.exceptions import InputError
from skemb.trained._checkpoint import CHECKPOINT, Checkpoint
from skemb.trained._epochs import EpochBudget, EpochLoop, falling_rate
from skemb.trained._start import INIT, Start
from skemb.trained._word2vec.architectures import Architecture
from skemb.trained._word2vec.losses import Loss, LossOptions
from skemb.trained._word2vec.sampling import keep_probabilities
from skemb.trained._word2vec.schedule import Schedule
from skemb.trained._word2vec.tree import Tree
from skemb.trained._word2vec.weights import Size, Weights
from skemb.vectors.word_vectors import WordVectors

TRAINING_RULES = {
    "init": INIT,
    "checkpoint": CHECKPOINT,
    "loss": one_of("negative", "hierarchical", "softmax"),
}


class TrainingParameters(VocabularyParameters, Protocol):
    n_components: int
    window: int
    learning_rate: float
    loss: Any
    negative: int
    negative_power: float
    subsample: Any
    epochs: Any
    init: WordVectors | None
    random_state: Seed


class Automatic(NamedTuple):
    """What "auto" means for one kind of model."""

    budget: EpochBudget = EpochBudget(n_to_see=5e6, fewest=5, most=100)
    usual_subsample: float = 2e-4

    def subsample(self, given: Any, n_words: int) -> float | None:
        # A word that is no commoner than the average one is never dropped by default.
        return max(self.usual_subsample, 1 / n_words) if given == "auto" else given


class Recipe(NamedTuple):
    """All that a trainer is told, on this machine or on a worker."""

    architecture: Architecture
    loss: Loss
    kept: np.ndarray  # the probability of keeping a token of each word
    n_components: int
    learning_rate: float
    n_epochs: int
    fall: float = 1  # how much of its way to zero the rate goes

    def rate(self, epochs_done: float) -> float:
        return float(falling_rate(self.learning_rate, self.fall * epochs_done / self.n_epochs))

    def steps_per_token(self, corpus: Corpus) -> int:
        drawing = self.architecture.drawing()
        return _n_contexts(corpus, drawing.window) if drawing.predicts_pairs else 1

    def schedule(
        self, corpus: Corpus, n_slices: int, random: np.random.Generator, is_seeded: bool = False
    ) -> Schedule:
        n_contexts = _n_contexts(corpus, self.architecture.drawing().window)
        n_rows = int(self.steps_per_token(corpus) * self.loss.usual_targets + n_contexts)
        work = self.n_components * n_rows
        return Schedule(corpus, work, n_slices, self.rate, random, is_seeded)

    def allocate(self, n_documents: int = 0, n_copies: int = 0, job_tokens: int = 0) -> Weights:
        n_words, loss = len(self.kept), self.loss
        shape = n_words, loss.n_rows, self.n_components, n_documents
        return self.architecture.allocate(Size(*shape, n_copies, job_tokens, loss.n_targets))


def _n_contexts(corpus: Corpus, window: int) -> int:
    return min(window + 1, int(corpus.lengths.max(initial=1)))


class Plan(NamedTuple):
    vocabulary: Vocabulary
    recipe: Recipe
    subsample: float | None
    options: LossOptions
    tree: Tree | None
    loop: EpochLoop
    start: Start
    random: np.random.Generator

    @classmethod
    def of(
        cls,
        parameters: TrainingParameters,
        given: tuple[Any, Any],
        text: TrainingText[AnyCorpus],
        architecture: Architecture,
        automatic: Automatic,
    ) -> Plan:
        """`given` is the X and the y of the fit, for its callbacks."""
        counts = text.vocabulary.counts
        subsample = automatic.subsample(parameters.subsample, len(counts))
        kept = keep_probabilities(counts, subsample)
        _require_enough_kept(parameters.subsample, kept, counts)
        options = loss_options(parameters)
        tree = options.new_tree(counts)
        n_components = int(parameters.n_components)
        n_epochs = automatic.budget.n_epochs(parameters.epochs, int(counts.sum()))
        loss = options.loss(counts, tree)
        rate = float(parameters.learning_rate)
        recipe = Recipe(architecture, loss, kept, n_components, rate, n_epochs)
        start = Start.of(parameters.init, text, n_components)
        random = generator(parameters.random_state)
        loop = EpochLoop(parameters, n_epochs, parameters.n_jobs, *given)
        return cls(text.vocabulary, recipe, subsample, options, tree, loop, start, random)

    def resumable(self, text: TrainingText[AnyCorpus]) -> Plan:
        checkpoint = Checkpoint.of(self.loop.estimator, text, self.start, self.random)
        return self._replace(loop=self.loop._replace(checkpoint=checkpoint))


def loss_options(parameters: TrainingParameters) -> LossOptions:
    return LossOptions(parameters.loss, int(parameters.negative), float(parameters.negative_power))


def _require_enough_kept(given: Any, kept: np.ndarray, counts: np.ndarray) -> None:
    n_kept = (kept * counts).sum()
    if given != "auto" and n_kept < len(counts) / 2:
        raise InputError(
            f"subsample={given} keeps about {n_kept:.0f} of the {counts.sum():,} tokens in an "
            f"epoch, too few to train {len(counts):,} words. Raise subsample, or leave it at its "
            "default."
        )
