"""Run a Hugging Face encoder over documents of any length."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from skemb._native.sizes import ceil_div
from skemb.contextual._torch import length_batches, usable_device
from skemb.exceptions import InputError

# Pieces, and padding among them. On a CPU more would leave the cache, or cost more than a call.
_CPU_BATCH = 2048, 96
_ACCELERATOR_BATCH = 16_384, 16_384
_UNREADABLE = re.compile("[\0\ud800-\udfff]")  # a tokenizer would drop or refuse them
_NO_LIMIT = 100_000


class Window(NamedTuple):
    document: int
    start: int  # among the document's pieces
    stop: int


class Encoder:
    def __init__(self, name: str, device: str, with_attention: bool) -> None:
        options = {"attn_implementation": "eager"} if with_attention else {}
        self.device = usable_device(device)
        try:
            self.tokenizer: Any = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            model = AutoModel.from_pretrained(name, trust_remote_code=False, **options)
        except (OSError, ValueError) as error:
            raise InputError(
                f"model={name!r} cannot be loaded. It must be a folder or a name on the Hugging "
                f"Face Hub, and need no code of its own. The loader said: {error}"
            ) from error
        if not self.tokenizer.is_fast:
            raise InputError(
                f"model={name!r} has no fast tokenizer, so its pieces cannot be mapped to words."
            )
        self.model = (
            (model.get_encoder() if model.config.is_encoder_decoder else model)
            .float()
            .to(self.device)
            .eval()
        )
        framed, bare = (
            self.tokenizer("a", add_special_tokens=flag)["input_ids"] for flag in (True, False)
        )
        first = framed.index(bare[0])
        self.prefix, self.suffix = framed[:first], framed[first + len(bare) :]
        # RoBERTa counts its positions from just after the padding's id.
        unused = getattr(getattr(self.model, "embeddings", None), "padding_idx", -1) + 1
        limit = min(
            self.tokenizer.model_max_length,
            getattr(model.config, "max_position_embeddings", _NO_LIMIT) - unused,
        )
        self.max_length = limit if 0 < limit < _NO_LIMIT else 512
        self.n_layers = model.config.num_hidden_layers + 1
        self.width = model.config.hidden_size

    def tokenize(self, texts: list[str]) -> list[Any]:
        readable = [_UNREADABLE.sub(" ", text) for text in texts]
        return self.tokenizer(
            readable,
            add_special_tokens=False,
            split_special_tokens=True,
            return_attention_mask=False,
            return_token_type_ids=False,
            verbose=False,
        ).encodings

    def windows(self, encodings: list[Any], max_length: int | None) -> list[Window]:
        """Nearly equal runs of pieces that fit the model, cut between words where they can be."""
        room = min(max_length or self.max_length, self.max_length) - len(self.prefix + self.suffix)
        found = []
        for document, encoding in enumerate(encodings):
            start = 0
            size = len(encoding)
            words = encoding.word_ids if size > room else []
            while size - start > room:
                n_windows = ceil_div(size - start, room)
                even = start + ceil_div(size - start, n_windows)
                stop = next((i for i in range(even, start, -1) if words[i] != words[i - 1]), even)
                found.append(Window(document, start, stop))
                start = stop
            if size:
                found.append(Window(document, start, size))
        return found

    def states(
        self, encodings: list[Any], windows: list[Window], layers: list[int]
    ) -> Iterator[tuple[Window, np.ndarray]]:
        """Each window's hidden states as (layer, piece, dimension), with its special pieces."""
        pieces = [encoding.ids for encoding in encodings]
        rows = [
            [*self.prefix, *pieces[document][start:stop], *self.suffix]
            for document, start, stop in windows
        ]
        lengths = np.array([*map(len, rows)])
        limits = _CPU_BATCH if self.device.type == "cpu" else _ACCELERATOR_BATCH
        for batch in length_batches(lengths, *limits):
            is_real = np.arange(lengths[batch[0]]) < lengths[batch, None]
            ids = np.full(is_real.shape, self.tokenizer.pad_token_id or 0)
            ids[is_real] = [piece for i in batch for piece in rows[i]]
            needs_all = layers != [self.n_layers - 1]
            output = self.forward(ids, is_real, output_hidden_states=needs_all)
            chosen = (
                [output.hidden_states[layer] for layer in layers]
                if needs_all
                else [output.last_hidden_state]
            )
            for i, states in zip(batch, torch.stack(chosen, 1).cpu().numpy(), strict=True):
                yield windows[i], states[:, : lengths[i]]

    @torch.inference_mode()
    def forward(self, ids: np.ndarray, is_real: np.ndarray, **outputs: bool) -> Any:
        ids_tensor, mask = (
            torch.as_tensor(array, dtype=torch.int64, device=self.device)
            for array in (ids, is_real)
        )
        return self.model(input_ids=ids_tensor, attention_mask=mask, **outputs)


def load_encoder(name: str, device: str, with_attention: bool = False) -> Encoder:
    """Shared by all the estimators of a process, so that clones load nothing."""
    folder = Path(name)
    changed = (
        max((file.stat().st_mtime_ns for file in folder.iterdir()), default=0)
        if folder.is_dir()
        else 0
    )
    return _cached_encoder(name, device, with_attention, changed)


@lru_cache(maxsize=4)
def _cached_encoder(name: str, device: str, with_attention: bool, changed: int) -> Encoder:
    return Encoder(name, device, with_attention)
