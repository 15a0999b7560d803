"""The fits of skip-gram, CBOW and fastText, and how they grow batch by batch."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from skemb._estimator.fit import Fit
from skemb._parameters import generator
from skemb._text.corpus import Corpus
from skemb._text.documents import Documents
from skemb._text.item_ids import Word, keys_as_given, keys_as_text
from skemb._text.spread_corpus import AnyCorpus
from skemb._text.tokenizer import Tokenizer
from skemb._text.training_text import TrainingText, choose_words, require_contexts
from skemb._text.unspaced import WINDOWS
from skemb._text.vocabulary import Vocabulary, count_words, ids_of, positions
from skemb.exceptions import InputError
from skemb.trained._epochs import EpochBudget
from skemb.trained._negative_sampling.architectures import Architecture
from skemb.trained._negative_sampling.plan import USUAL_SUBSAMPLE, Plan, TrainingParameters
from skemb.trained._negative_sampling.trainer import Trained, train
from skemb.trained._start import Start, starting_tokenizer
from skemb.vectors._lookup import EmbeddedText
from skemb.vectors._pooling import Pooler, Pooling
from skemb.vectors._pooling_fit import pool_batch, pool_training_text

_ONE_PASS = EpochBudget(n_to_see=1, fewest=1, most=1)


class Word2VecRecord(NamedTuple):
    min_count: int
    subsample: float | None
    context_vectors: np.ndarray
    loss_curve: list[float]
    word_totals: np.ndarray  # each word's weight in all the documents so far, for their mean
    pending_counts: dict[Word, int] | None = None  # of the words that `partial_fit` has left out

    @property
    def n_epochs(self) -> int:
        return len(self.loss_curve)


Word2VecFit = Fit[Pooler, Word2VecRecord]


def pooled_fit(
    text: TrainingText[AnyCorpus], plan: Plan, trained: Trained
) -> tuple[Word2VecFit, EmbeddedText]:
    pooled = pool_training_text(text, trained.word_vectors, Pooling(), plan.loop.n_jobs)
    record = Word2VecRecord(
        text.min_count,
        plan.subsample,
        trained.context_vectors,
        trained.loss_curve,
        pooled.word_totals,
    )
    return Fit(pooled.pooler, record), pooled.documents


class Batch(NamedTuple):
    """The documents of one `partial_fit`, in the vocabulary of all the batches so far."""

    text: TrainingText[Corpus]
    pending_counts: dict[Word, int]
    earlier: Word2VecFit | None


def read_batch(
    X: Documents,
    parameters: TrainingParameters,
    earlier: Word2VecFit | None,
    keep_rare: bool = False,
) -> Batch:
    known = dict[str, int]()
    if earlier is None:
        tokenizer = starting_tokenizer(parameters)
    else:
        _require_same_parameters(earlier.model, parameters)
        tokenizer = earlier.model.lookup.tokenizer
    counted, corpus = count_words(X, tokenizer, parameters.n_jobs)
    totals = Counter(dict(zip(counted.words, counted.counts.tolist(), strict=True)))
    if earlier is not None:
        vectors = earlier.model.lookup.table
        known = dict(zip(vectors.words, np.asarray(vectors.counts).tolist(), strict=True))
        totals.update(known)
        totals.update(keys_as_text(earlier.record.pending_counts or {}))
    is_known = np.fromiter(map(known.__contains__, totals), bool)
    text = choose_words(
        tokenizer,
        Vocabulary.of(totals),
        corpus,
        parameters,
        keep_rare=keep_rare,
        is_required=is_known,
    )
    if earlier is None:
        require_contexts(text, parameters)
    for word in text.vocabulary.words:
        totals.pop(word)
    return Batch(text, keys_as_given(totals), earlier)


def train_on_batch(
    batch: Batch,
    architecture: Architecture,
    parameters: TrainingParameters,
    usual_subsample: float = USUAL_SUBSAMPLE,
) -> Word2VecFit:
    text, pending_counts, earlier = batch
    words = text.vocabulary.words
    totals = np.zeros(len(words))
    losses = list[float]()
    was_centred = False
    if earlier is None:
        plan = Plan.of(parameters, text, _ONE_PASS, usual_subsample)
    else:
        vectors, record = earlier.model.lookup.table, earlier.record
        new_rows = ids_of(vectors.words, positions(words))
        start = Start(new_rows, vectors.matrix, record.context_vectors)
        plan = Plan.of(parameters, text, _ONE_PASS, usual_subsample, start)
        if len(words) == len(vectors.words) and not (text.corpus.ids < len(words)).any():
            return _without_training(earlier, batch, plan.loop.n_epochs)
        # With the first batch's random numbers, every batch would start its new words alike.
        n_tokens_so_far = int(np.asarray(vectors.counts).sum())
        plan = plan._replace(random=generator(parameters.random_state, n_tokens_so_far))
        totals[start.rows] = record.word_totals
        losses = record.loss_curve
        was_centred = len(earlier.model.mean) > 0

    trained = train(text.corpus, architecture, plan)
    pooled = pool_batch(text, trained.word_vectors, totals, was_centred, parameters.n_jobs)
    record = Word2VecRecord(
        text.min_count,
        plan.subsample,
        trained.context_vectors,
        losses + trained.loss_curve,
        pooled.word_totals,
        pending_counts,
    )
    return Fit(pooled.pooler, record)


def _without_training(earlier: Word2VecFit, batch: Batch, n_epochs: int) -> Word2VecFit:
    """A batch that holds no word of the vocabulary only adds to the pending counts."""
    losses = earlier.record.loss_curve
    record = earlier.record._replace(
        min_count=batch.text.min_count,
        loss_curve=losses + losses[-1:] * n_epochs,
        pending_counts=batch.pending_counts,
    )
    return Fit(earlier.model, record)


def _require_same_parameters(pooler: Pooler, parameters: TrainingParameters) -> None:
    n_components = parameters.n_components
    width = pooler.lookup.vectors.matrix.shape[1]
    if width != n_components:
        raise InputError(
            f"n_components is {n_components}, but the fitted vectors have {width}. Set it back, "
            "or call fit to start again."
        )
    if pooler.lookup.tokenizer.options != Tokenizer.of(parameters, WINDOWS).options:
        raise InputError(
            "tokenizer, lowercase, strip_accents, stop_words or stemmer has changed since the last "
            "batch. Set it back, or call fit to start again."
        )
