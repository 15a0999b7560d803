"""Embeddings from a bidirectional language model (Peters et al. 2018)."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from sklearn.callback import CallbackSupportMixin

from skemb._docs import with_shared_docs
from skemb._estimator.base import FittedAttribute
from skemb._estimator.fit import Fit
from skemb._estimator.transformer import TextTransformer, TrainingRows, numbered_names
from skemb._parameters import (
    NONE,
    Auto,
    Rule,
    Seed,
    Split,
    StopWords,
    generator,
    integer,
    is_integer,
)
from skemb._text.alphabet import alphabetical_order
from skemb._text.corpus import Corpus
from skemb._text.documents import Documents
from skemb._text.tokenizer import Tokenizer
from skemb._text.unspaced import SENTENCES, SEQUENCES
from skemb._text.vocabulary import (
    Vocabulary,
    commonest_words,
    count_words,
    ids_of,
    keep_words,
    positions,
    resolve_min_count,
)
from skemb.contextual._elmo_model import N_LAYERS, ElmoModel, new_network
from skemb.contextual._elmo_weights import (
    Options,
    Weights,
    laptop_options,
    random_weights,
    read_options,
    read_weights,
)
from skemb.contextual._layer_mix import LAYER_MIX, LayerMix, fit_mix, require_targets
from skemb.contextual._torch import DEVICE, require_extra
from skemb.exceptions import InputError
from skemb.results import TokenVectors
from skemb.trained._epochs import EpochBudget, EpochLoop, check_not_diverged

_TOKEN_BUDGET = EpochBudget(n_to_see=1e6, fewest=1, most=20)
_PATH = Rule("a path", lambda value: isinstance(value, str | os.PathLike))

# The weights, the words that they predict, and the loss curve.
_Learned = tuple[Weights, dict[str, int] | None, list[float] | None]


class _Record(NamedTuple):
    loss_curve: list[float] | None  # None for published weights

    @property
    def n_epochs(self) -> int | None:
        return None if self.loss_curve is None else len(self.loss_curve)


@with_shared_docs
class ELMo(CallbackSupportMixin, TextTransformer[ElmoModel, _Record]):
    """Give each word a vector that depends on its spelling and on the words around it.

    `fit` trains a small bidirectional language model on the documents, unless `weights` are given.
    `transform` mixes the model's three layers, and averages the result over a document's words.
    This class needs ``pip install "skemb[contextual]"``.

    Parameters
    ----------
    weights : path or None, default=None
        An HDF5 file of published ELMo weights. With it, `fit` does not train the network, and each
        punctuation mark is a token.
    options : path, dict or None, default=None
        The options.json file that belongs to `weights`, or its contents. Without `weights`, it
        sets the sizes of the network to train.
    n_components : int, default=256
        The number of output columns, an even number from 2 to 8,192. The other sizes of the
        network follow from it. It is ignored if `options` is given.
    max_length : int, default=512
        A longer document is read in pieces of at most this many words.
    epochs : int or "auto", default="auto"
        The number of passes over the documents. "auto" makes enough to see a million tokens, but
        at most 20.
    learning_rate : float, default=0.005
        The highest step size of the Adam optimiser.
    min_count : int or "auto", default="auto"
        Training predicts all words that occur fewer times than this as one unknown word. They
        still get vectors. "auto" takes 5 if that affects at most 2.5% of the tokens, else 3 or 2
        if that affects at most 10%, else 1. It takes 2 rather than 1 if over 50,000 words occur
        only once and the other words make up at least 10% of the tokens.
    max_features : int or None, default=50_000
        Training predicts at most this many of the most frequent words. None sets no limit.
    $contextual
    $tokenizer
    lowercase : bool, default=False
        Whether to ignore case. It is off by default, because the model learns from capital letters.
    $normalizing
    n_jobs : int or None, default=None
        The number of threads that tokenise the text; -1 uses every core.
    $training

    Attributes
    ----------
    $mix_attributes
    weights_ : dict of str to ndarray
        The network's weights, named as in the published files.
    options_ : dict
        The network's sizes, in the form of options.json.
    vocabulary_ : dict of str to int
        Maps each word that the model predicts to its number. It exists only after training.
    loss_curve_ : list of float
        The mean loss of a prediction in each epoch. It exists only after training.
    n_epochs_ : int
        The number of epochs that were run. It exists only after training.

    See Also
    --------
    BertEmbedder : Uses a pretrained transformer.
    FastTextEmbedder : Also reads spelling, but gives a word the same vector in every context.

    References
    ----------
    Peters, Neumann, Iyyer, Gardner, Clark, Lee and Zettlemoyer (2018). "Deep Contextualized Word
    Representations". NAACL.
    """

    _rules: ClassVar = {
        "layer_mix": LAYER_MIX,
        "device": DEVICE,
        "weights": NONE | _PATH,
        "options": NONE | _PATH | Rule("a dict", lambda value: isinstance(value, dict)),
        "n_components": Rule(
            "an even integer from 2 to 8,192",
            lambda n: is_integer(n) and 2 <= n <= 8192 and n % 2 == 0,
        ),
        "max_length": integer(1),
    }
    _fit_types = ElmoModel, _Record

    layer_weights_ = FittedAttribute[np.ndarray]("model.mix.weights")
    scale_ = FittedAttribute[float]("model.mix.scale")
    weights_ = FittedAttribute[Weights]("model.weights")
    options_ = FittedAttribute[Options]("model.options")
    n_dimensions_ = FittedAttribute[int]("model.n_dimensions")
    vocabulary_ = FittedAttribute[dict[str, int]](
        "model.given_vocabulary", is_optional=True, is_costly=True
    )
    loss_curve_ = FittedAttribute[list[float]]("record.loss_curve", is_optional=True)
    n_epochs_ = FittedAttribute[int]("record.n_epochs", is_optional=True)

    def __init__(
        self,
        *,
        weights: str | os.PathLike[str] | None = None,
        options: str | os.PathLike[str] | dict[str, Any] | None = None,
        n_components: int = 256,
        max_length: int = 512,
        epochs: int | Auto = "auto",
        learning_rate: float = 0.005,
        min_count: int | Auto = "auto",
        max_features: int | None = 50_000,
        layer_mix: Literal["mean", "learn"] | Sequence[float] = "mean",
        device: str = "cpu",
        tokenizer: Split | None = None,
        lowercase: bool = False,
        strip_accents: bool = False,
        stop_words: StopWords = None,
        stemmer: str | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.weights = weights
        self.options = options
        self.n_components = n_components
        self.max_length = max_length
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.min_count = min_count
        self.max_features = max_features
        self.layer_mix = layer_mix
        self.device = device
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.stemmer = stemmer
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @with_shared_docs
    def embed_tokens(self, X: Documents) -> list[TokenVectors]:
        """Compute a vector for each word in its context, in each of the three layers.

        Parameters
        ----------
        $X

        Returns
        -------
        list of TokenVectors
            For each document, its words and an array of shape (3, n_words, n_dimensions).
        """
        model = self._current_fit.model
        return model.token_vectors(*model.read(X, self.n_jobs), self.device)

    @with_shared_docs
    def perplexity(self, X: Documents) -> float:
        """Measure how well the model predicts each word from those before and those after it.

        All words outside `vocabulary_` count as one word, which is easy to predict when they are
        many. Compare only models that have the same vocabulary.

        Parameters
        ----------
        $X

        Returns
        -------
        float
            The perplexity over both directions. Lower is better.
        """
        model = self._current_fit.model
        return model.perplexity(*model.read(X, self.n_jobs), self.device)

    def _fit(self, X: Documents, y: Any) -> tuple[Fit[ElmoModel, _Record], TrainingRows]:
        require_targets(self.layer_mix, y)
        require_extra("ELMo", "torch", "h5py")
        tokenizer = Tokenizer.of(self, SEQUENCES)
        if self.weights is not None:  # they were trained with punctuation
            tokenizer = replace(tokenizer, purpose=SENTENCES, marks_breaks=True)
        options = self._options()
        counted, corpus = count_words(X, tokenizer, self.n_jobs)
        counted, corpus = keep_words(counted, corpus, alphabetical_order(counted.words))

        def finished(learned: _Learned) -> tuple[Fit[ElmoModel, _Record], TrainingRows]:
            weights, vocabulary, losses = learned
            even = LayerMix.even(N_LAYERS)
            model = ElmoModel(tokenizer, options, weights, vocabulary, self.max_length, even)
            pool = cache(partial(model.pooled, counted.words, corpus, self.device))
            mix = fit_mix(self.layer_mix, N_LAYERS, pool, y)
            return Fit(replace(model, mix=mix), _Record(losses)), lambda: mix.apply(pool())

        if self.weights is not None:
            return finished((read_weights(self.weights, options), None, None))
        loop = EpochLoop(self, _TOKEN_BUDGET.n_epochs(self.epochs, len(corpus.ids)), 1, X, y)
        return finished(self._train(options, counted, corpus, loop, lambda now: finished(now)[0]))

    def _options(self) -> Options:
        if self.options is not None:
            return read_options(self.options)
        if self.weights is not None:
            raise InputError(
                "weights need the options file that was published with them: pass options= too."
            )
        return laptop_options(int(self.n_components))

    def _train(
        self,
        options: Options,
        counted: Vocabulary,
        corpus: Corpus,
        loop: EpochLoop,
        as_fit: Callable[[_Learned], Fit[ElmoModel, _Record]],
    ) -> _Learned:
        from skemb.contextual._elmo_runner import train

        min_count = resolve_min_count(self.min_count, counted)
        predicted = counted.subset(commonest_words(counted, min_count, self.max_features))
        vocabulary = positions(predicted.words)
        random = generator(self.random_state)
        classes = ids_of(counted.words, vocabulary, unknown=len(vocabulary))
        first_weights = random_weights(options, len(vocabulary) + 1, random)
        network = new_network(options, first_weights, self.device)

        def learned(losses: list[float]) -> _Learned:
            tensors = network.weights.items()
            weights = {name: weight.detach().cpu().numpy().copy() for name, weight in tensors}
            check_not_diverged(self.learning_rate, *weights.values())
            return weights, vocabulary, losses

        training = counted.words, classes, corpus, loop, self.learning_rate, random
        return learned(train(network, *training, lambda losses: as_fit(learned(losses))))

    def _transform(self, X: Documents) -> np.ndarray:
        model = self._current_fit.model
        return model.mix.apply(model.pooled(*model.read(X, self.n_jobs), self.device))

    def _feature_names(self) -> list[str]:
        return numbered_names(self, self.n_dimensions_)
