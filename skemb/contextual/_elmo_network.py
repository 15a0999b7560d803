"""ELMo's forward pass, as functions of its weights."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from skemb._native.sizes import ceil_div
from skemb.contextual._elmo_weights import N_LSTM_LAYERS, Options, Weights, cell_name

SENTENCE_START, SENTENCE_END, _WORD_START, _WORD_END, _PADDING = range(256, 261)
_WORDS_AT_ONCE = 256


class Network:
    def __init__(self, options: Options, weights: Weights, device: Any) -> None:
        self.cnn = options["char_cnn"]
        self.lstm = options["lstm"]
        self.device = device
        self.weights = {name: torch.tensor(array, device=device) for name, array in weights.items()}

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(np.ascontiguousarray(array), dtype=torch.int64, device=self.device)

    def spell(self, words: list[str]) -> np.ndarray:
        """The character ids of each word, and then of the sentence's start and end."""
        size = self.cnn["max_characters_per_token"]
        ids = np.full((len(words) + 2, size), _PADDING, np.int16)
        spellings = [
            *(word.encode("utf-8", "ignore")[: size - 2] for word in words),
            [SENTENCE_START],
            [SENTENCE_END],
        ]
        for row, spelling in zip(ids, spellings, strict=True):
            row[: len(spelling) + 2] = [_WORD_START, *spelling, _WORD_END]
        return ids

    def embed_words(self, characters: np.ndarray) -> Tensor:
        """The layer without context, for each row of character ids."""
        weights = self.weights
        filters = self.cnn["filters"]
        lengths = (characters != _PADDING).sum(axis=1)
        order = np.argsort(lengths, kind="stable")
        blocks = []
        for rows in np.array_split(order, ceil_div(len(order), _WORDS_AT_ONCE)):
            # One window of nothing but padding gives the same maximum as all of them.
            ids = characters[rows, : lengths[rows[-1]] + max(length for length, _ in filters)]
            embedded = functional.embedding(self.tensor(ids), weights["char_embed"])
            peaks = [self._filter(embedded, i, length) for i, (length, _) in enumerate(filters)]
            x = getattr(torch, self.cnn["activation"])(torch.cat(peaks, 1))
            for i in range(self.cnn["n_highway"]):
                gate = self._affine(x, f"CNN_high_{i}", "carry").sigmoid()
                x = torch.lerp(x, self._affine(x, f"CNN_high_{i}", "transform").relu(), gate)
            blocks.append(self._affine(x, "CNN_proj", "proj"))
        return functional.embedding(self.tensor(np.argsort(order)), torch.cat(blocks))

    def _filter(self, characters: Tensor, number: int, length: int) -> Tensor:
        """A convolution's highest response anywhere in each word."""
        windows = characters.unfold(1, length, 1).transpose(2, 3).flatten(2)
        responses = windows @ self.weights[f"CNN/W_cnn_{number}"].flatten(0, 2)
        return responses.amax(1) + self.weights[f"CNN/b_cnn_{number}"]

    def _affine(self, x: Tensor, group: str, name: str) -> Tensor:
        return torch.addmm(self.weights[f"{group}/b_{name}"], x, self.weights[f"{group}/W_{name}"])

    def contextualize(self, tokens: Tensor, lengths: np.ndarray) -> list[Tensor]:
        """Each LSTM layer's output, as (direction, token, dimension).

        `tokens` holds sentences end to end, longest first. Both directions advance together, and
        a sentence leaves the batch when it ends, so nothing is padded.
        """
        step, sentence = np.nonzero(np.arange(lengths[0])[:, None] < lengths)
        stops = np.cumsum(lengths)[sentence]
        order = np.stack([stops - lengths[sentence] + step, stops - 1 - step])
        back = self.tensor(np.argsort(order, axis=1) + np.array([[0], [len(tokens)]]))
        x = functional.embedding(self.tensor(order), tokens)
        layers = []
        for layer in range(N_LSTM_LAYERS):
            output = self._run_layer(layer, x, np.bincount(step).tolist())
            x = output + x if layer and self.lstm.get("use_skip_connections") else output
            layers.append(functional.embedding(back, x.flatten(0, 1)))
        return layers

    def _run_layer(self, layer: int, inputs: Tensor, batch_sizes: list[int]) -> Tensor:
        matrix, bias, projection = (
            torch.stack(
                [self.weights[cell_name(direction, layer) + name] for direction in range(2)]
            )
            for name in ("W_0", "B", "W_P_0")
        )
        of_input, of_state = matrix.chunk(2, 1)
        state, cell = (
            inputs.new_zeros(2, batch_sizes[0], size) for size in projection.shape[:0:-1]
        )
        outputs = []
        for driven in torch.baddbmm(bias[:, None], inputs, of_input).split(batch_sizes, 1):
            size = driven.shape[1]
            gates = torch.baddbmm(driven, state[:, :size], of_state)
            admit, candidate, forget, emit = gates.chunk(4, 2)
            kept = (forget + 1).sigmoid() * cell[:, :size]
            cell = torch.addcmul(kept, admit.sigmoid(), candidate.tanh())
            cell = _clipped(cell, self.lstm.get("cell_clip"))
            state = torch.bmm(emit.sigmoid() * cell.tanh(), projection)
            state = _clipped(state, self.lstm.get("proj_clip"))
            outputs.append(state)
        return torch.cat(outputs, 1)


def _clipped(values: Tensor, limit: float | None) -> Tensor:
    return values if limit is None else values.clamp(-limit, limit)
