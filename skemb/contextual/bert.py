"""Any Hugging Face encoder as a text transformer."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, ClassVar, Literal

import numpy as np

from skemb._docs import with_shared_docs
from skemb._estimator.base import FittedAttribute
from skemb._estimator.fit import Fit, NoRecord
from skemb._estimator.transformer import TextTransformer, TrainingRows, numbered_names
from skemb._parameters import NONE, Rule, integer, is_integer, one_of
from skemb._text.documents import Documents, checked_documents, whole_text
from skemb._text.vocabulary import require_tokens
from skemb.contextual._bert_model import POOLINGS, BertModel, encoder_named
from skemb.contextual._layer_mix import LAYER_MIX, LayerMix, fit_mix, require_targets
from skemb.contextual._torch import DEVICE
from skemb.exceptions import InputError
from skemb.results import Attention, TokenVectors


@with_shared_docs
class BertEmbedder(TextTransformer[BertModel, NoRecord]):
    """Pool the hidden states of a pretrained encoder such as BERT. `fit` changes no weight.

    A document that is too long for the model is cut into windows, which are averaged by length.

    Parameters
    ----------
    model : str or path, default="sentence-transformers/all-MiniLM-L6-v2"
        A name on the Hugging Face Hub, or a folder. Code that comes with a model is never run.
        A pickle holds this name, and not the weights.
    layers : list of int or "all", default=(-1,)
        0 is the input embedding, and -1 the last layer.
    pooling : {"mean", "cls"}, default="mean"
        The mean of all the pieces, special ones included, or the first piece.
    max_length : int or None, default=None
        Of a window, in pieces. It is never more than the model allows.
    $contextual

    Attributes
    ----------
    layers_ : list of int
    layer_weights_ : ndarray of shape (n_layers,)
    scale_ : float
    n_dimensions_ : int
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
        "pooling": one_of(*POOLINGS),
        "max_length": NONE | integer(8),
    }
    _fit_types = BertModel, NoRecord

    layers_ = FittedAttribute[list[int]]("model.layers")
    layer_weights_ = FittedAttribute[np.ndarray]("model.mix.weights")
    scale_ = FittedAttribute[float]("model.mix.scale")
    n_dimensions_ = FittedAttribute[int]("model.n_dimensions")

    def __init__(
        self,
        model: str | os.PathLike[str] = "sentence-transformers/all-MiniLM-L6-v2",
        *,
        layers: Sequence[int] | Literal["all"] = (-1,),
        pooling: Literal["mean", "cls"] = "mean",
        max_length: int | None = None,
        layer_mix: Literal["mean", "learn"] | Sequence[float] = "mean",
        device: str = "cpu",
    ) -> None:
        self.model = model
        self.layers = layers
        self.pooling = pooling
        self.max_length = max_length
        self.layer_mix = layer_mix
        self.device = device

    def embed_tokens(self, X: Documents) -> list[TokenVectors]:
        """For each document: its words, and their vectors as (n_layers, n_words, n_dimensions).

        A word's vector is the mean of its pieces'. A string is split into words as the model
        splits it; a list of tokens keeps its own.
        """
        return self._current_fit.model.token_vectors(X, self.device)

    def attention(self, text: str | Sequence[str]) -> Attention:
        """The pieces of one sentence, and how much each attends to each in every layer and head."""
        return self._current_fit.model.attention(text, self.device)

    def _fit(self, X: Documents, y: Any) -> tuple[Fit[BertModel, NoRecord], TrainingRows]:
        require_targets(self.layer_mix, y)
        documents = list(checked_documents(X))
        texts = map(whole_text, documents, range(len(documents)))
        require_tokens(len(documents), sum(bool(text.strip()) for text in texts))
        name = os.fspath(self.model)
        encoder = encoder_named(name, self.device)
        layers = self._chosen_layers(encoder.n_layers)

        even = LayerMix.even(len(layers))
        model = BertModel(
            name, layers, self.pooling, self.max_length, encoder.width, even, {self.device: encoder}
        )
        pool = cache(partial(model.pooled, documents, self.device))
        mix = fit_mix(self.layer_mix, len(layers), pool, y)
        return Fit(replace(model, mix=mix), NoRecord()), lambda: mix.apply(pool())

    def _chosen_layers(self, n_layers: int) -> list[int]:
        layers = range(n_layers) if self.layers == "all" else self.layers
        if not all(-n_layers <= layer < n_layers for layer in layers):
            raise InputError(
                f"layers={self.layers} goes beyond the model, whose layers are 0 to {n_layers - 1}."
            )
        return [int(layer) % n_layers for layer in layers]

    def _transform(self, X: Documents) -> np.ndarray:
        model = self._current_fit.model
        return model.mix.apply(model.pooled(X, self.device))

    def _feature_names(self) -> list[str]:
        return numbered_names(self, self.n_dimensions_)
