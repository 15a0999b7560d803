"""A fitted `BertEmbedder`: the name of an encoder, and how its states are pooled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from skemb._estimator.fit import State
from skemb._parameters import Options
from skemb._text.documents import Document, Documents, checked_documents, whole_text
from skemb.contextual._layer_mix import LayerMix
from skemb.contextual._torch import require_extra
from skemb.exceptions import InputError
from skemb.results import Attention, TokenVectors

_DOCUMENTS_AT_ONCE = 4096
# From a window's states, (n_layers, n_pieces, n_dimensions), to its vectors times its length.
POOLINGS = Options(
    "pooling",
    {
        "mean": lambda states: states.sum(axis=1),
        "cls": lambda states: states[:, 0] * states.shape[1],
    },
)


def encoder_named(name: str, device: str, with_attention: bool = False) -> Any:
    require_extra("BertEmbedder", "torch", "transformers")
    from skemb.contextual._bert_runner import load_encoder

    return load_encoder(name, device, with_attention)


@dataclass(frozen=True, eq=False)
class BertModel:
    name: str
    layers: list[int]
    pooling: str
    max_length: int | None
    n_dimensions: int
    mix: LayerMix
    encoders: dict[str, Any] = field(default_factory=dict)  # those loaded so far, by device

    def pooled(self, X: Documents, device: str) -> np.ndarray:
        shape = (len(self.layers), self.n_dimensions)
        pool = POOLINGS[self.pooling]
        blocks: list[np.ndarray] = [np.zeros((0, *shape), np.float32)]
        for documents, _, _, states in self._run(X, device):
            sums = np.zeros((len(documents), *shape), np.float32)
            sizes = np.zeros(len(documents), np.float32)
            for (document, _, _), window in states:
                sums[document] += pool(window)
                sizes[document] += window.shape[1]
            blocks.append(sums / np.maximum(sizes, 1)[:, None, None])
        return np.concatenate(blocks)

    def token_vectors(self, X: Documents, device: str) -> list[TokenVectors]:
        found = list[TokenVectors]()
        first = len(self._encoder(device).prefix)
        for documents, texts, encodings, states in self._run(X, device):
            pieces = [
                np.empty((len(self.layers), len(encoding), self.n_dimensions), np.float32)
                for encoding in encodings
            ]
            for (document, start, stop), window in states:
                pieces[document][:, start:stop] = window[:, first : first + stop - start]
            found += map(_by_word, documents, texts, encodings, pieces)
        return found

    def attention(self, text: str | Sequence[str], device: str) -> Attention:
        encoder = encoder_named(self.name, device, with_attention=True)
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

    def _encoder(self, device: str) -> Any:
        if device not in self.encoders:
            self.encoders[device] = encoder_named(self.name, device)
        return self.encoders[device]

    def _run(
        self, X: Documents, device: str
    ) -> Iterator[tuple[list[Document], list[str], list[Any], Iterator[Any]]]:
        documents = checked_documents(X)
        encoder = self._encoder(device)
        first_row = 0
        while block := list(islice(documents, _DOCUMENTS_AT_ONCE)):
            texts = [whole_text(document, row) for row, document in enumerate(block, first_row)]
            encodings = encoder.tokenize(texts)
            windows = encoder.windows(encodings, self.max_length)
            yield block, texts, encodings, encoder.states(encodings, windows, self.layers)
            first_row += len(block)

    def state(self) -> State:
        return {
            "name": self.name,
            "layers": self.layers,
            "pooling": self.pooling,
            "max_length": self.max_length,
            "n_dimensions": self.n_dimensions,
            "mix": self.mix._asdict(),
        }

    @classmethod
    def restore(cls, state: State) -> "BertModel":
        return cls(**{**state, "mix": LayerMix(**state["mix"])})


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
