"""Any Hugging Face encoder as a text transformer."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from skemb._docs import with_shared_docs
from skemb._parameters import NONE, InputError, Rule, integer, is_integer, one_of
from skemb._text.documents import Document, Documents, checked_documents, whole_text
from skemb._text.vocabulary import require_tokens
from skemb.contextual._base import ContextualEmbedder, TokenVectors, require_extra

_DOCUMENTS_AT_ONCE = 4096


class Attention(NamedTuple):
    pieces: list[str]
    weights: np.ndarray  # (n_layers, n_heads, n_pieces, n_pieces); each last axis sums to 1


@with_shared_docs
class BertEmbedder(ContextualEmbedder):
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
    """

    _rules: ClassVar = {
        **ContextualEmbedder._rules,
        "model": Rule(
            "a model's name or folder", lambda value: isinstance(value, str | os.PathLike)
        ),
        "layers": one_of("all")
        | Rule(
            "a list of integers",
            lambda v: isinstance(v, Sequence) and len(v) > 0 and all(map(is_integer, v)),
        ),
        "pooling": one_of("mean", "cls"),
        "max_length": NONE | integer(8),
    }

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
        self._require_fit()
        found, first = list[TokenVectors](), len(self._encoder.prefix)
        for documents, texts, encodings, states in self._run(X):
            pieces = [
                np.empty((len(self.layers_), len(e), self.n_dimensions_), np.float32)
                for e in encodings
            ]
            for (document, start, stop), window in states:
                pieces[document][:, start:stop] = window[:, first : first + stop - start]
            found += map(_by_word, documents, texts, encodings, pieces)
        return found

    def attention(self, text: str | Sequence[str]) -> Attention:
        """The pieces of one sentence, and how much each attends to each in every layer and head."""
        self._require_fit()
        encoder = self._load(with_attention=True)
        [encoding] = encoder.tokenize([whole_text(next(checked_documents([text])), 0)])
        ids = np.array([[*encoder.prefix, *encoding.ids, *encoder.suffix]])
        if ids.size > encoder.max_length:
            raise InputError(
                f"The text has {ids.size:,} pieces, and the model sees {encoder.max_length} at "
                "once. Pass a sentence."
            )
        layers = encoder.forward(ids, np.ones(ids.shape, bool), output_attentions=True).attentions
        weights = np.stack([layer[0].cpu().numpy() for layer in layers])
        return Attention(encoder.tokenizer.convert_ids_to_tokens(ids[0].tolist()), weights)

    def _load(self, with_attention: bool) -> Any:
        require_extra("BertEmbedder", "torch", "transformers")
        from skemb.contextual._bert_runner import load_encoder

        return load_encoder(os.fspath(self.model), self.device, with_attention)

    @cached_property
    def _encoder(self) -> Any:
        return self._load(with_attention=False)

    def _prepare(self, X: Documents, must_encode: bool) -> tuple[int, Any]:
        documents = list(checked_documents(X))
        require_tokens(
            len(documents), sum(bool(whole_text(d, row).strip()) for row, d in enumerate(documents))
        )
        n_layers, self.n_dimensions_ = self._encoder.n_layers, self._encoder.width
        layers = range(n_layers) if self.layers == "all" else self.layers
        if not all(-n_layers <= layer < n_layers for layer in layers):
            raise InputError(
                f"layers={self.layers} goes beyond the model, whose layers are 0 to {n_layers - 1}."
            )
        self.layers_ = [int(layer) % n_layers for layer in layers]
        return len(self.layers_), self._encode(documents) if must_encode else None

    def _run(
        self, X: Documents
    ) -> Iterator[tuple[list[Document], list[str], list[Any], Iterator[Any]]]:
        documents, encoder, first_row = checked_documents(X), self._encoder, 0
        while block := list(islice(documents, _DOCUMENTS_AT_ONCE)):
            texts = [whole_text(document, row) for row, document in enumerate(block, first_row)]
            encodings = encoder.tokenize(texts)
            windows = encoder.windows(encodings, self.max_length)
            yield block, texts, encodings, encoder.states(encodings, windows, self.layers_)
            first_row += len(block)

    def _encode(self, X: Documents) -> np.ndarray:
        shape = len(self.layers_), self.n_dimensions_
        blocks: list[np.ndarray] = [np.zeros((0, *shape), np.float32)]
        for documents, _, _, states in self._run(X):
            sums = np.zeros((len(documents), *shape), np.float32)
            sizes = np.zeros(len(documents), np.float32)
            for (document, _, _), window in states:
                sums[document] += (
                    window.sum(axis=1) if self.pooling == "mean" else window[:, 0] * window.shape[1]
                )
                sizes[document] += window.shape[1]
            blocks.append(sums / np.maximum(sizes, 1)[:, None, None])
        return np.concatenate(blocks)


def _by_word(document: Document, text: str, encoding: Any, pieces: np.ndarray) -> TokenVectors:
    starts, stops = np.array(encoding.offsets, np.int64).reshape(-1, 2).T
    if isinstance(document, str):
        _, firsts, owners = np.unique(encoding.word_ids, return_index=True, return_inverse=True)
        lasts = np.append(firsts[1:], len(owners))[: len(firsts)] - 1
        words = [text[a:b].strip() for a, b in zip(starts[firsts], stops[lasts], strict=True)]
    else:
        words = list(document)
        owners = np.searchsorted(np.cumsum([len(word) + 1 for word in words]), stops, "right")
    vectors = np.zeros((len(words), len(pieces), pieces.shape[2]), np.float32)
    np.add.at(vectors, owners, pieces.transpose(1, 0, 2))
    vectors /= np.maximum(np.bincount(owners, minlength=len(words)), 1)[:, None, None]
    return TokenVectors(words, vectors.transpose(1, 0, 2))
