"""A fitted Doc2Vec: all that it needs to infer and to score new documents."""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np

from skemb._estimator.fit import State
from skemb._native.caching import derived
from skemb._native.jit import read_only
from skemb._native.padding import padded_copy
from skemb._native.random import as_chances
from skemb._parameters import Options
from skemb._text.corpus import Corpus
from skemb._text.documents import Documents
from skemb.trained._word2vec.architectures import Architecture, DbowSteps, DmSteps
from skemb.trained._word2vec.inference import FrozenModel, infer
from skemb.trained._word2vec.likelihood import Predictor, log_likelihoods
from skemb.trained._word2vec.losses import LossOptions, most_tiles
from skemb.trained._word2vec.sampling import keep_probabilities
from skemb.trained._word2vec.tree import Tree
from skemb.vectors._dense_rows import Finish
from skemb.vectors._lookup import Embedded, WordLookup

ARCHITECTURES = Options[Callable[[int], Architecture]](
    "architecture", {"dbow": DbowSteps, "dm": DmSteps}
)


@dataclass(frozen=True, eq=False)
class DocumentModel:
    lookup: WordLookup
    context_vectors: np.ndarray
    architecture: str
    window: int
    negative: int
    subsample: float | None
    n_epochs: int
    learning_rate: float
    seed: int
    norm: str | None
    loss: str = "negative"
    negative_power: float = 0.75
    tree: tuple[np.ndarray, np.ndarray] | None = None  # the arrays of a `Tree`

    def rows(self, embedded: Embedded, n_jobs: int | None) -> np.ndarray:
        corpus = embedded.corpus
        return self._finish.apply_in_place(self._vectors(corpus, n_jobs), corpus.offsets)

    def log_likelihoods(self, X: Documents, n_jobs: int | None) -> np.ndarray:
        predictor, corpus = self._predictor, self.lookup.encode(X, n_jobs).corpus
        return log_likelihoods(predictor, corpus, self._vectors(corpus, n_jobs), n_jobs)

    def _vectors(self, corpus: Corpus, n_jobs: int | None) -> np.ndarray:
        width = self.lookup.table.matrix.shape[1]
        vectors = infer(self._frozen, corpus, width, n_jobs)
        # Subsampling can pass over every word of a short document, in every epoch.
        is_untrained = ~vectors.any(axis=1) & (corpus.lengths > 0)
        if is_untrained.any():
            untrained = corpus.selected(is_untrained)
            vectors[is_untrained] = infer(self._keeping_all, untrained, width, n_jobs)
        return vectors

    @derived
    def _predictor(self) -> Predictor:
        window = int(self.window) if self._frozen.has_windows else 0
        matrices = self.lookup.table.matrix, self.context_vectors
        return Predictor.of(*matrices, self.loss, self.tree, window, predicts_pairs=False)

    @derived
    def _finish(self) -> Finish:
        return Finish.of(self.context_vectors.shape[1], self.norm)

    @derived
    def _frozen(self) -> FrozenModel:
        steps = ARCHITECTURES[self.architecture](self.window)
        matrix = self.lookup.vectors.matrix
        counts = np.asarray(self.lookup.vectors.counts)
        has_windows = isinstance(steps, DmSteps)
        tree = self.tree and Tree.checked(*self.tree, len(counts))
        loss = LossOptions(self.loss, self.negative, self.negative_power).loss(counts, tree)
        return FrozenModel(
            has_windows,
            padded_copy(matrix if has_windows else matrix[:0]),
            padded_copy(self.context_vectors),
            as_chances(keep_probabilities(counts, self.subsample)),
            int(self.window),
            loss.for_any_word(),
            most_tiles(loss),
            self.n_epochs,
            self.learning_rate,
            self.seed,
        )

    @derived
    def _keeping_all(self) -> FrozenModel:
        chances = as_chances(np.ones(len(self.context_vectors)))
        return self._frozen._replace(chances=chances)

    def state(self) -> State:
        plain = {field.name: getattr(self, field.name) for field in fields(self)}
        return plain | {"lookup": self.lookup.state()}

    @classmethod
    def restore(cls, state: State) -> DocumentModel:
        lookup = WordLookup.restore(state["lookup"])
        contexts = read_only(state["context_vectors"])
        return cls(**{**state, "lookup": lookup, "context_vectors": contexts})
