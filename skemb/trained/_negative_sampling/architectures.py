"""Who predicts whom. Each architecture allocates its weights, and trains them on one job."""

from dataclasses import dataclass
from typing import Protocol

from skemb.trained._negative_sampling.sampling import NEGATIVE_SPACING, Drawing
from skemb.trained._negative_sampling.step import Draws
from skemb.trained._negative_sampling.weights import Size, Weights, WeightsWithoutInputs
from skemb.trained._negative_sampling.window_means import train_cbow
from skemb.trained._negative_sampling.windows import train_dbow, train_skip_gram


class Architecture(Protocol):
    def drawing(self) -> Drawing:
        """How the trainer must draw each job's tokens, windows and negatives."""

    def allocate(self, size: Size) -> Weights: ...

    def train(self, weights: Weights, draws: Draws) -> int:
        """Returns the number of predictions, whose loss it has added to `draws.workspace`."""


@dataclass(frozen=True)
class SkipGramSteps:
    """Each word of a window predicts its centre."""

    window: int
    negative: int

    def drawing(self) -> Drawing:
        return Drawing(self.window, self.negative, predicts_pairs=True, spacing=NEGATIVE_SPACING)

    def allocate(self, size: Size) -> Weights:
        return Weights(size, n_inputs=size.n_words, replicates_inputs=True, has_documents=False)

    def train(self, weights: Weights, draws: Draws) -> int:
        kernel = train_skip_gram(len(draws.tile))
        return kernel(weights.padded_inputs, weights.padded_contexts, draws)


@dataclass(frozen=True)
class CbowSteps:
    """The mean of a window predicts its centre."""

    window: int
    negative: int

    def drawing(self) -> Drawing:
        return Drawing(self.window, self.negative)

    def allocate(self, size: Size) -> Weights:
        return Weights(size, n_inputs=size.n_words, replicates_inputs=True, has_documents=False)

    def train(self, weights: Weights, draws: Draws) -> int:
        return train_cbow(len(draws.tile))(weights.padded_inputs, weights.padded_contexts, draws)


@dataclass(frozen=True)
class DmSteps:
    """The mean of a window and of its document's vector predicts its centre."""

    window: int
    negative: int

    def drawing(self) -> Drawing:
        return Drawing(self.window, self.negative, shortest=1)

    def allocate(self, size: Size) -> Weights:
        return Weights(size, n_inputs=size.n_words, replicates_inputs=True, has_documents=True)

    def train(self, weights: Weights, draws: Draws) -> int:
        return train_cbow(len(draws.tile))(weights.padded_inputs, weights.padded_contexts, draws)


@dataclass(frozen=True)
class DbowSteps:
    """A document's vector predicts each of its words. The window only sizes jobs and streams."""

    window: int
    negative: int

    def drawing(self) -> Drawing:
        return Drawing(self.window, self.negative, shortest=1)

    def allocate(self, size: Size) -> Weights:
        return WeightsWithoutInputs(size)

    def train(self, weights: Weights, draws: Draws) -> int:
        return train_dbow(len(draws.tile))(weights.padded_contexts, draws)
