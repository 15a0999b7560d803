"""Who predicts whom. Each architecture allocates its weights, and trains them on one job."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from skemb.trained._word2vec.losses import variant
from skemb.trained._word2vec.sampling import NEGATIVE_SPACING, Drawing, Sample
from skemb.trained._word2vec.step import Draws
from skemb.trained._word2vec.weights import Size, Use, Weights, WeightsWithoutInputs
from skemb.trained._word2vec.window_means import train_cbow
from skemb.trained._word2vec.windows import train_dbow, train_skip_gram


class Inputs(NamedTuple):
    """What one job predicts from."""

    use: Use  # of the input matrix
    ids: np.ndarray  # as in `Draws`
    train: Callable[[Weights, Draws], int]  # returns the number of predictions


class Architecture(Protocol):
    def drawing(self) -> Drawing:
        """How the trainer must draw each job's tokens, windows and negatives."""

    def allocate(self, size: Size) -> Weights: ...

    def inputs(self, sample: Sample) -> Inputs: ...


def _word_weights(size: Size, *, has_documents: bool) -> Weights:
    return Weights(
        size, n_inputs=size.n_words, inputs_in_job=size.job_tokens, has_documents=has_documents
    )


def _words_as_inputs(sample: Sample, family: Callable[[str], Callable[..., int]]) -> Inputs:
    def train(weights: Weights, draws: Draws) -> int:
        kernel = family(variant(draws.targets))
        return kernel(weights.inputs.padded, weights.contexts.padded, draws)

    return Inputs(Use(sample.ids, sample.rates), sample.ids, train)


@dataclass(frozen=True)
class SkipGramSteps:
    """Each word of a window predicts its centre."""

    window: int

    def drawing(self) -> Drawing:
        return Drawing(int(self.window), predicts_pairs=True, spacing=NEGATIVE_SPACING)

    def allocate(self, size: Size) -> Weights:
        return _word_weights(size, has_documents=False)

    def inputs(self, sample: Sample) -> Inputs:
        return _words_as_inputs(sample, train_skip_gram)


@dataclass(frozen=True)
class CbowSteps:
    """The mean of a window predicts its centre."""

    window: int

    def drawing(self) -> Drawing:
        return Drawing(int(self.window))

    def allocate(self, size: Size) -> Weights:
        return _word_weights(size, has_documents=False)

    def inputs(self, sample: Sample) -> Inputs:
        return _words_as_inputs(sample, train_cbow)


@dataclass(frozen=True)
class DmSteps:
    """The mean of a window and of its document's vector predicts its centre."""

    window: int

    def drawing(self) -> Drawing:
        return Drawing(int(self.window), shortest=1)

    def allocate(self, size: Size) -> Weights:
        return _word_weights(size, has_documents=True)

    def inputs(self, sample: Sample) -> Inputs:
        return _words_as_inputs(sample, train_cbow)


@dataclass(frozen=True)
class DbowSteps:
    """A document's vector predicts each of its words. The window only sizes jobs and streams."""

    window: int

    def drawing(self) -> Drawing:
        return Drawing(int(self.window), shortest=1)

    def allocate(self, size: Size) -> Weights:
        return WeightsWithoutInputs(size)

    def inputs(self, sample: Sample) -> Inputs:
        def train(weights: Weights, draws: Draws) -> int:
            return train_dbow(variant(draws.targets))(weights.contexts.padded, draws)

        return Inputs(Use(sample.ids[:0], sample.rates[:0]), sample.ids, train)
