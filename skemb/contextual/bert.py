"""Any Hugging Face encoder as a text transformer."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from skemb._docs import with_shared_docs
from skemb._estimator.base import FittedAttribute
from skemb._estimator.fit import Fit, NoRecord
from skemb._estimator.transformer import TextTransformer, TrainingRows, numbered_names
from skemb._parameters import NONE, Rule, integer, is_integer, one_of
from skemb._text.documents import Documents, checked_documents, whole_text
from skemb._text.vocabulary import require_tokens
from skemb.contextual._bert_model import BertModel, checkpoint_named, new_runner
from skemb.contextual._bert_settings import Settings
from skemb.contextual._layer_mix import LAYER_MIX, LayerMix, fit_mix, require_targets
from skemb.contextual._torch import DEVICE
from skemb.exceptions import InputError
from skemb.results import Attention, TokenVectors

if TYPE_CHECKING:
    from skemb.contextual._bert_checkpoint import Checkpoint

_STRING = Rule("a string", lambda value: isinstance(value, str))


@with_shared_docs
class BertEmbedder(TextTransformer[BertModel, NoRecord]):
    """Embed documents with a pretrained encoder such as BERT, whose weights stay fixed.

    A sentence-transformers model gives its own embeddings. A document that is too long for the
    model is cut into windows, whose vectors are averaged in proportion to their lengths. This class
    needs ``pip install "skemb[contextual]"``.

    Parameters
    ----------
    model : str or path, default="sentence-transformers/all-MiniLM-L6-v2"
        A name on the Hugging Face Hub, or a local folder. Code that comes with a model is never
        run. A pickle stores this name instead of the weights, and raises an error on use if the
        model that was fitted can no longer be loaded.
    revision : str or None, default=None
        A commit, tag or branch on the Hub. None takes the latest commit.
    layers : list of int or "all", default=(-1,)
        The layers whose output is used. 0 is the input embedding, and -1 is the last layer.
    pooling : {"auto", "mean", "cls"}, default="auto"
        How the vectors of a window's word pieces become one vector. "mean" averages all the
        pieces, including the special ones, and "cls" takes the first. "auto" uses the model's own
        pooling and the modules after it, such as Dense and Normalize, or "mean" if it has none.
    max_length : int or None, default=None
        The most pieces in a window. None takes the length that the model was made for. A value
        above the model's limit is lowered to that limit.
    prompt_name : str or None, default=None
        The name of a prompt that the model stores, such as "query" or "document". None takes the
        model's default prompt, if it has one.
    prompt : str or None, default=None
        A text to put before each window, such as "query: ", as an alternative to `prompt_name`.
        The empty string turns the default prompt off.
    precision : {"auto", "float32"}, default="auto"
        "auto" computes in bfloat16 if this CPU gains by it and a trial text comes out within 2.5%
        of its float32 result. That can halve the time, and changes a row by about 1% of its
        length. "float32" always computes in full precision.
    $contextual
    verbose : bool, default=False
        Whether to show a progress bar while documents are embedded.

    Attributes
    ----------
    layers_ : list of int
        The layers that are used, counted from 0.
    $mix_attributes
    vocabulary_ : dict of str to int
        Maps each word or number that the model's tokenizer keeps in one piece to its id.

    See Also
    --------
    TextEmbedder : Can imitate this model as its `teacher`, and is then much faster.
    ELMo : A contextual model that you can train on your own documents.

    References
    ----------
    Devlin, Chang, Lee and Toutanova (2019). "BERT: Pre-training of Deep Bidirectional Transformers
    for Language Understanding". NAACL.

    Reimers and Gurevych (2019). "Sentence-BERT: Sentence Embeddings using Siamese BERT-Networks".
    EMNLP.
    """

    _rules: ClassVar = {
        "layer_mix": LAYER_MIX,
        "device": DEVICE,
        "model": Rule(
            "a model's name or folder", lambda value: isinstance(value, str | os.PathLike)
        ),
        "layers": one_of("all")
        | Rule(
            "a list of integers",
            lambda v: isinstance(v, Sequence) and len(v) > 0 and all(map(is_integer, v)),
        ),
        "revision": NONE | _STRING,
        "pooling": one_of("auto", "mean", "cls"),
        "max_length": NONE | integer(8),
        "prompt_name": NONE | _STRING,
        "prompt": NONE | _STRING,
        "precision": one_of("auto", "float32"),
    }
    _fit_types = BertModel, NoRecord

    layers_ = FittedAttribute[list[int]]("model.layers")
    layer_weights_ = FittedAttribute[np.ndarray]("model.mix.weights")
    scale_ = FittedAttribute[float]("model.mix.scale")
    n_dimensions_ = FittedAttribute[int]("model.n_dimensions")
    vocabulary_ = FittedAttribute[dict[str, int]]("model.vocabulary", is_costly=True)

    def __init__(
        self,
        model: str | os.PathLike[str] = "sentence-transformers/all-MiniLM-L6-v2",
        *,
        revision: str | None = None,
        layers: Sequence[int] | Literal["all"] = (-1,),
        pooling: Literal["auto", "mean", "cls"] = "auto",
        max_length: int | None = None,
        prompt_name: str | None = None,
        prompt: str | None = None,
        precision: Literal["auto", "float32"] = "auto",
        layer_mix: Literal["mean", "learn"] | Sequence[float] = "mean",
        device: str = "cpu",
        verbose: bool = False,
    ) -> None:
        self.model = model
        self.revision = revision
        self.layers = layers
        self.pooling = pooling
        self.max_length = max_length
        self.prompt_name = prompt_name
        self.prompt = prompt
        self.precision = precision
        self.layer_mix = layer_mix
        self.device = device
        self.verbose = verbose

    def embed_tokens(self, X: Documents) -> list[TokenVectors]:
        """Compute a vector for each word in its context, as the mean of the word's pieces.

        Parameters
        ----------
        X : iterable of str or of lists of str
            The documents. A string is split into words as the model splits it, and a list of
            tokens is taken as it is.

        Returns
        -------
        list of TokenVectors
            For each document, its words and an array of shape (n_layers, n_words, width).
        """
        return self._current_fit.model.token_vectors(X, self.device, self.verbose)

    def attention(self, text: str | Sequence[str]) -> Attention:
        """Compute how much each piece of a sentence attends to every other piece.

        Parameters
        ----------
        text : str or list of str
            One sentence, as a string or as a list of tokens.

        Returns
        -------
        Attention
            The pieces, and weights of shape (n_layers, n_heads, n_pieces, n_pieces).
        """
        return self._current_fit.model.attention(text, self.device)

    def _fit(self, X: Documents, y: Any) -> tuple[Fit[BertModel, NoRecord], TrainingRows]:
        require_targets(self.layer_mix, y)
        documents = list(checked_documents(X))
        texts = map(whole_text, documents, range(len(documents)))
        require_tokens(len(documents), sum(bool(text.strip()) for text in texts))
        name = os.fspath(self.model)
        checkpoint = checkpoint_named(name, self.revision, self.device)
        settings = self._settings(checkpoint)
        runner = new_runner(checkpoint, settings)

        n_layers = len(settings.layers)
        model = BertModel(
            name,
            self.revision,
            runner.fingerprint(),
            settings,
            runner.n_dimensions,
            LayerMix.even(n_layers),
            {self.device: runner},
        )
        pool = cache(partial(model.pooled, documents, self.device, self.verbose))
        mix = fit_mix(self.layer_mix, n_layers, pool, y)
        return Fit(replace(model, mix=mix), NoRecord()), lambda: mix.apply(pool())

    def _settings(self, checkpoint: Checkpoint) -> Settings:
        if self.prompt is not None and self.prompt_name is not None:
            raise InputError("prompt and prompt_name both choose the prompt. Pass one of them.")
        if self.pooling == "cls" and checkpoint.is_decoder():
            raise InputError(
                f"model={checkpoint.name!r} is a decoder, whose first piece sees none of the "
                "others, so pooling='cls' would ignore the text. Use pooling='auto'."
            )
        return Settings(
            self._chosen_layers(checkpoint.n_layers),
            self.pooling,
            int(self.max_length or checkpoint.own_length),
            checkpoint.prompt(self.prompt_name) if self.prompt is None else self.prompt,
            self.precision,
        )

    def _chosen_layers(self, n_layers: int) -> tuple[int, ...]:
        layers = range(n_layers) if self.layers == "all" else self.layers
        if not all(-n_layers <= layer < n_layers for layer in layers):
            raise InputError(
                f"layers={self.layers} goes beyond the model, whose layers are 0 to {n_layers - 1}."
            )
        return tuple(int(layer) % n_layers for layer in layers)

    def _transform(self, X: Documents) -> np.ndarray:
        model = self._current_fit.model
        return model.mix.apply(model.pooled(X, self.device, self.verbose))

    def _feature_names(self) -> list[str]:
        return numbered_names(self, self.n_dimensions_)
