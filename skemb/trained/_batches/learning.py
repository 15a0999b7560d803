"""One call of `partial_fit`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from skemb._estimator.fit import Fit
from skemb._parameters import generator
from skemb._text.corpus import Corpus
from skemb._text.documents import Documents
from skemb._text.item_ids import keys_as_given
from skemb._text.tokenizer import Tokenizer
from skemb._text.training_text import choose_words, require_contexts
from skemb._text.unspaced import WINDOWS
from skemb._text.vocabulary import Vocabulary, count_words, ids_of, keep_words
from skemb.exceptions import InputError
from skemb.trained._batches.admission import count_batch
from skemb.trained._batches.excerpt import Excerpt
from skemb.trained._batches.growing import Facts, GrowingModel
from skemb.trained._batches.history import GrownFit, History, reopened
from skemb.trained._batches.tables import Write
from skemb.trained._epochs import EpochBudget, EpochLoop
from skemb.trained._start import starting_tokenizer
from skemb.trained._word2vec.architectures import Architecture, SkipGramSteps
from skemb.trained._word2vec.fitting import Word2VecFit, fit_words
from skemb.trained._word2vec.plan import Automatic, Plan, Recipe, TrainingParameters, loss_options
from skemb.trained._word2vec.sampling import keep_probabilities
from skemb.trained._word2vec.subword_steps import SubwordSteps
from skemb.trained._word2vec.trainer import Run
from skemb.vectors._pooling_fit import weigh_batch
from skemb.vectors._subwords import Hashing

_ONE_PASS = EpochBudget(n_to_see=1, fewest=1, most=1)


class Learner(NamedTuple):
    """An estimator, and how it differs from the others."""

    parameters: TrainingParameters
    automatic: Automatic
    architecture: Architecture  # over whole words
    first_steps: Callable[[Vocabulary], Architecture] | None = None  # if it adds subwords
    hashing: Hashing | None = None

    def learn(self, X: Documents, y: Any, earlier: Word2VecFit | None) -> Word2VecFit:
        if earlier is None:
            return self._first_batch(X, y)
        history, model = reopened(earlier)
        self._require_same_parameters(model)
        counted, corpus = count_words(X, model.tokenizer, self.parameters.n_jobs)
        # With the first batch's random numbers, every batch would start its new words alike.
        random = generator(self.parameters.random_state, history.facts.n_seen)
        facts = count_batch(model, history.facts, counted, self.parameters, random)
        drawing = self.architecture.drawing()
        facts = facts._replace(
            subsample=self.automatic.subsample(self.parameters.subsample, len(model.rows)),
            window=drawing.window,
            predicts_pairs=drawing.predicts_pairs,
        )
        history = history.extended(model.journal, facts)

        rows = ids_of(counted.words, model.rows)
        [known] = (rows >= 0).nonzero()
        known = known[rows[known].argsort()]  # an order that no thread has chosen
        batch = _Batch(*keep_words(counted, corpus, known), rows[known], (X, y))
        writes, facts = self._train(model, history, batch, random)
        model.write(*writes)
        history = history.extended(writes, facts)
        fit = GrownFit(history, model)
        if history.is_long:
            fit.settle()
        return fit

    def _first_batch(self, X: Documents, y: Any) -> Word2VecFit:
        parameters = self.parameters
        tokenizer = starting_tokenizer(parameters)
        counted, corpus = count_words(X, tokenizer, parameters.n_jobs)
        text = choose_words(tokenizer, counted, corpus, parameters)
        require_contexts(text, parameters)
        steps = self.first_steps(text.vocabulary) if self.first_steps else self.architecture
        plan = Plan.of(parameters, (X, y), text, steps, self.automatic._replace(budget=_ONE_PASS))
        fit, _ = fit_words(text, plan)
        pending = dict(zip(counted.words, counted.counts.tolist(), strict=True))
        for word in text.vocabulary.words:
            del pending[word]
        return Fit(fit.model, fit.record._replace(pending_counts=keys_as_given(pending)))

    def _train(
        self, model: GrowingModel, history: History, batch: _Batch, random: np.random.Generator
    ) -> tuple[list[Write], Facts]:
        """Leaves the model as it is."""
        parameters, facts = self.parameters, history.facts
        vocabulary, corpus, rows, given = batch
        n_epochs = _ONE_PASS.n_epochs(parameters.epochs, 1)
        if not len(rows):
            return [_loss_write(model, [0.0] * n_epochs)], facts

        options, n_steps = loss_options(parameters), len(corpus.ids) * n_epochs
        excerpt = Excerpt.of(model, vocabulary.words, rows, options, n_steps, random)
        steps = self.architecture
        if excerpt.ngram_lists is not None:
            steps = SubwordSteps(steps, excerpt.ngram_lists)
        kept = keep_probabilities(model.counts.values[rows], facts.subsample, facts.n_tokens)
        rate = _steady_rate(parameters.learning_rate, vocabulary.counts * kept)
        sizes = int(parameters.n_components), rate, n_epochs
        loop = EpochLoop(parameters, n_epochs, parameters.n_jobs, *given)
        # A small batch is not the end of training, so its rate hardly falls.
        fall = min(1, len(corpus.ids) / facts.n_tokens)
        run = Run(corpus, Recipe(steps, excerpt.loss, kept, *sizes, fall), loop, random)
        excerpt.fill(run.weights, model)

        has_other_words = not facts.is_centred and len(rows) < np.count_nonzero(model.totals.values)
        totals, do_differ = weigh_batch(corpus, model.totals.values[rows], parameters.n_jobs)
        facts = facts._replace(is_centred=bool(facts.is_centred or has_other_words or do_differ))

        def writes(losses: list[float]) -> list[Write]:
            n_trained = vocabulary.counts * kept * len(losses)
            learned = excerpt.writes(run.weights, model, n_trained)
            # CBOW and subwords lose by it, and a tree has no negatives.
            if isinstance(steps, SkipGramSteps) and model.loss != "hierarchical":
                learned += excerpt.restorations(model, facts.n_tokens)
            return [*learned, Write("totals", rows, totals), _loss_write(model, losses)]

        losses = run.train(lambda losses: GrownFit(history.extended(writes(losses), facts)))
        return writes(losses), facts

    def _require_same_parameters(self, model: GrowingModel) -> None:
        parameters, width = self.parameters, model.words.mean.values.shape[1]
        change = None
        if width != parameters.n_components:
            change = (
                f"n_components is {parameters.n_components}, but the fitted vectors have {width}"
            )
        elif model.loss != parameters.loss:
            change = f"loss is {parameters.loss!r}, but the model was fitted with {model.loss!r}"
        elif model.tokenizer.options != Tokenizer.of(parameters, WINDOWS).options:
            change = (
                "tokenizer, lowercase, strip_accents, stop_words or stemmer has changed since the "
                "last batch"
            )
        elif model.hashing not in (None, self.hashing):
            change = "char_ngram_range or n_buckets has changed since the last batch"
        if change is not None:
            raise InputError(f"{change}. Set it back, or call fit to start again.")


class _Batch(NamedTuple):
    """In those of its words that the model knows."""

    vocabulary: Vocabulary
    corpus: Corpus
    rows: np.ndarray  # of the words, in the model
    given: tuple[Any, Any]  # X and y


def _steady_rate(learning_rate: float, n_kept: np.ndarray) -> float:
    """About 1.5 times the rate for prose, since the running mean smooths out what that costs.

    Where one word fills much of the batch, as in logs, even the rate itself could not be kept up.
    """
    largest_share = n_kept.max() / (n_kept.sum() + 200)
    return float(learning_rate * 1.65 / (1 + 10 * largest_share))


def _loss_write(model: GrowingModel, losses: list[float]) -> Write:
    """A batch in which nothing is predicted changes no vector, and repeats the last loss."""
    earlier = model.losses.values
    values = np.array([loss or earlier[-1] for loss in losses])
    return Write("losses", len(earlier) + np.arange(len(losses)), values)
