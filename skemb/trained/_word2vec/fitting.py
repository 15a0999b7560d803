"""The fit that skip-gram, CBOW and fastText share, and what it leaves behind."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from skemb._estimator.fit import Fit
from skemb._native.jit import read_only
from skemb._text.corpus import Corpus
from skemb._text.documents import Documents
from skemb._text.item_ids import Word
from skemb._text.spread_corpus import AnyCorpus
from skemb._text.training_text import TrainingText
from skemb.trained._word2vec.likelihood import Predictor, log_likelihoods
from skemb.trained._word2vec.plan import Plan
from skemb.trained._word2vec.rounds import train_anywhere
from skemb.trained._word2vec.trainer import Trained
from skemb.vectors._lookup import EmbeddedText
from skemb.vectors._pooling import Pooler, Pooling
from skemb.vectors._pooling_fit import pool_training_text
from skemb.vectors.word_vectors import table_of

Stream = dict[str, np.ndarray]  # what else `partial_fit` goes on from; see `GrowingModel`


class Word2VecRecord(NamedTuple):
    min_count: int
    subsample: float | None
    context_vectors: np.ndarray
    loss_curve: list[float]
    word_totals: np.ndarray  # each word's weight in all the documents so far, for their mean
    pending_counts: dict[Word, int] | None = None  # of the words that `partial_fit` has left out
    loss: str = "negative"
    tree: tuple[np.ndarray, np.ndarray] | None = None  # the arrays of a `Tree`
    window: int = 0
    predicts_pairs: bool = False
    evidence: np.ndarray | None = None  # how many of each word's tokens have been trained on
    stream: Stream | None = None

    @property
    def n_epochs(self) -> int:
        return len(self.loss_curve)


Word2VecFit = Fit[Pooler, Word2VecRecord]

# A predictor takes a pass over the vocabulary to make, and needs both parts of a fit.
_PREDICTORS = WeakKeyDictionary[Word2VecFit, Predictor]()


def fit_words(text: TrainingText[AnyCorpus], plan: Plan) -> tuple[Word2VecFit, EmbeddedText]:
    """Spoils the corpus."""

    def so_far(trained: Trained) -> Word2VecFit:
        corpus = text.corpus
        if isinstance(corpus, Corpus) and table_of(trained.vectors.words).subwords is not None:
            # Pooling from subwords numbers the words anew.
            corpus = corpus.copy()
        return _pooled(text._replace(corpus=corpus), plan, trained)[0]

    return _pooled(text, plan, train_anywhere(text.corpus, plan, so_far))


def _pooled(
    text: TrainingText[AnyCorpus], plan: Plan, trained: Trained
) -> tuple[Word2VecFit, EmbeddedText]:
    vectors, losses = trained
    pooled = pool_training_text(text, vectors.words, Pooling(), plan.loop.n_jobs)
    drawing = plan.recipe.architecture.drawing()
    record = Word2VecRecord(
        text.min_count,
        plan.subsample,
        read_only(vectors.contexts),
        losses,
        pooled.word_totals,
        loss=plan.options.name,
        tree=plan.tree and plan.tree[:],
        window=drawing.window,
        predicts_pairs=drawing.predicts_pairs,
        evidence=text.vocabulary.counts * plan.recipe.kept * len(losses),
    )
    return Fit(pooled.pooler, record), pooled.documents


def score_words(fit: Word2VecFit, X: Documents, n_jobs: int | None) -> np.ndarray:
    lookup, record = fit.model.lookup, fit.record
    if (predictor := _PREDICTORS.get(fit)) is None:
        matrices = lookup.table.matrix, record.context_vectors
        predictor = _PREDICTORS[fit] = Predictor.of(
            *matrices, record.loss, record.tree, record.window, record.predicts_pairs
        )
    return log_likelihoods(predictor, lookup.reader.lexicon.encode(X, n_jobs), None, n_jobs)
