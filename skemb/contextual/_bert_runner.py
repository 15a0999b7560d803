"""Embed blocks of texts with a loaded model, in the way that a fit has chosen."""

import hashlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from skemb._text.documents import Document
from skemb.contextual._bert_checkpoint import Checkpoint, preparing
from skemb.contextual._bert_network import Network, relative_error, shared_network
from skemb.contextual._bert_pieces import Window, count_prompt_pieces
from skemb.contextual._bert_settings import Fingerprint, Settings
from skemb.contextual._row_cache import ROWS, row_keys
from skemb.exceptions import InputError
from skemb.results import Attention, TokenVectors

_PROBE = "The cat sat by 3 Cafés, didn't it?"  # pickles hold its row, so it must never change
_SAME_ROW = 0.005  # the relative error that another device or library release may cause

Advance = Callable[[int], object]  # is told how many more documents are done


class Runner:
    def __init__(self, checkpoint: Checkpoint, settings: Settings) -> None:
        self.checkpoint = checkpoint
        self._settings = settings
        self._pieces = pieces = checkpoint.pieces
        self._max_length = min(settings.max_length, checkpoint.longest)
        self._stages = checkpoint.stages(settings.pooling)
        self._cache_key = hashlib.sha256(repr((checkpoint.identity, settings)).encode()).digest()

        [prompt] = pieces.encode([""], settings.prompt)
        pieces.room(len(prompt), self._max_length)  # so that `fit` raises, and not `transform`
        is_skipped = settings.prompt and checkpoint.skips_prompt(settings.pooling)
        n_prompt = len(pieces.prefix) + len(prompt) if is_skipped else 0
        layers, precision = settings.layers, settings.precision
        self.network = shared_network(checkpoint, layers, settings.pooling, n_prompt, precision)
        self._probe = self._probe_row(n_prompt)

    @property
    def n_dimensions(self) -> int:
        return self._probe.shape[-1]

    def fingerprint(self) -> Fingerprint:
        return Fingerprint(self.checkpoint.digest, self._probe, self.checkpoint.commit)

    def matches(self, earlier: Fingerprint) -> bool:
        is_close = relative_error(self._probe, earlier.probe) <= _SAME_ROW
        return is_close and earlier.digest == self.checkpoint.digest

    def _probe_row(self, n_prompt: int) -> np.ndarray:
        """A short text's row in float32, which must be the one that its library gives."""
        checkpoint, settings, pieces = self.checkpoint, self._settings, self._pieces
        [text] = pieces.encode([_PROBE], settings.prompt)
        room = pieces.room(0, checkpoint.own_length)
        ids = pieces.prefix + text.ids[:room] + pieces.suffix
        last = Network(
            checkpoint, (checkpoint.n_layers - 1,), settings.pooling, n_prompt, "float32"
        )
        row = self._finished(last.in_torch([ids]))
        if settings.pooling == "auto" and checkpoint.has_modules:
            with preparing():
                own = checkpoint.pipeline.encode(
                    [_PROBE], prompt=settings.prompt, show_progress_bar=False
                )
            if not relative_error(row, own[None]) <= _SAME_ROW:
                raise InputError(
                    f"model={checkpoint.name!r} prepares or pools text in a way that BertEmbedder "
                    "cannot follow, such as by a chat template or by special pieces in a prompt. "
                    "Use sentence-transformers for its own embeddings, or pass pooling='mean'."
                )
        return row

    def pooled(self, texts: list[str], advance: Advance) -> np.ndarray:
        """(n_texts, n_layers, n_dimensions). Only new texts are embedded, and each of them once."""
        keys = row_keys(self._cache_key, texts)
        rows = ROWS.find(keys)
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in rows}
        advance(len(texts) - len(new))
        if new:
            embedded = self._embed(list(new.values()), advance)
            fresh = {key: row.tobytes() for key, row in zip(new, embedded, strict=True)}
            ROWS.add(fresh)
            rows |= fresh
        joined = np.frombuffer(b"".join(rows[key] for key in keys), np.float32)
        return joined.reshape(len(texts), len(self._settings.layers), self.n_dimensions)

    def _embed(self, texts: list[str], advance: Advance) -> np.ndarray:
        sums: dict[int, np.ndarray] = {}
        sizes = np.zeros(len(texts), np.float32)

        def add(window: Window, vectors: np.ndarray) -> None:
            sums[window.document] = sums.get(window.document, 0) + vectors * len(window.ids)
            sizes[window.document] += len(window.ids)

        self._run(self.network, self._pieces.encode(texts, self._settings.prompt), add, advance)
        rows = np.zeros((len(texts), len(self._settings.layers), self.n_dimensions), np.float32)
        if read := list(sums):
            rows[read] = self._finished(np.stack([*sums.values()]) / sizes[read, None, None])
        return rows

    @torch.inference_mode()
    def _finished(self, pooled: np.ndarray) -> np.ndarray:
        """Each layer goes through the model's last modules, such as Dense and Normalize."""
        vectors = torch.as_tensor(pooled, device=self.checkpoint.device).flatten(0, 1)
        rows = self._stages.head({"sentence_embedding": vectors})["sentence_embedding"]
        return rows[:, : self._stages.n_columns].unflatten(0, pooled.shape[:2]).cpu().numpy()

    def token_vectors(
        self, documents: list[Document], texts: list[str], advance: Advance
    ) -> Iterator[TokenVectors]:
        settings = self._settings
        encodings = self._pieces.encode(texts, settings.prompt)
        width = self.checkpoint.pipeline[0].get_embedding_dimension()
        states = [np.empty((len(settings.layers), len(e), width), np.float32) for e in encodings]

        def keep(window: Window, found: np.ndarray) -> None:
            document, start, stop, ids = window
            end = len(ids) - len(self._pieces.suffix)
            states[document][:, start:stop] = found[:, end - (stop - start) : end]

        network = shared_network(self.checkpoint, settings.layers, None, 0, settings.precision)
        self._run(network, encodings, keep, advance)
        for document, text, encoding, found in zip(
            documents, texts, encodings, states, strict=True
        ):
            yield _by_word(document, text, settings.prompt, encoding, found)

    def _run(
        self,
        network: Network,
        encodings: list[Any],
        take: Callable[[Window, np.ndarray], None],
        advance: Advance,
    ) -> None:
        windows = self._pieces.windows(encodings, self._settings.prompt, self._max_length)
        n_left = np.bincount([window.document for window in windows], minlength=len(encodings))
        advance(int((n_left == 0).sum()))

        def collect(batch: list[Window], outputs: np.ndarray) -> None:
            for window, output in zip(batch, outputs, strict=True):
                take(window, output)
                n_left[window.document] -= 1
                if not n_left[window.document]:
                    advance(1)

        network.run(windows, collect)

    @torch.inference_mode()
    def attention(self, text: str) -> Attention:
        """The checkpoint must have been loaded for it."""
        checkpoint, pieces = self.checkpoint, self._pieces
        [encoding] = pieces.encode([text], self._settings.prompt)
        ids = pieces.prefix + encoding.ids + pieces.suffix
        if len(ids) > checkpoint.longest:
            raise InputError(
                f"The text has {len(ids):,} pieces, and the model sees {checkpoint.longest} at "
                "once. Pass a sentence."
            )
        tensor = torch.tensor([ids], device=checkpoint.device)
        layers = checkpoint.encoder(input_ids=tensor, output_attentions=True).attentions
        return Attention(pieces.names(ids), torch.cat(layers).cpu().numpy())


def _by_word(
    document: Document, text: str, prompt: str, encoding: Any, states: np.ndarray
) -> TokenVectors:
    first = count_prompt_pieces(encoding, prompt)
    offsets = np.array(encoding.offsets[first:], np.int64).reshape(-1, 2)
    starts, stops = np.maximum(offsets - len(prompt), 0).T
    if isinstance(document, str):
        word_ids = encoding.word_ids[first:]
        _, firsts, owners = np.unique(word_ids, return_index=True, return_inverse=True)
        lasts = np.append(firsts[1:], len(owners))[: len(firsts)] - 1
        words = [text[a:b].strip() for a, b in zip(starts[firsts], stops[lasts], strict=True)]
    else:
        words = list(document)
        owners = np.searchsorted(np.cumsum([len(word) + 1 for word in words]), stops, "right")
    vectors = np.zeros((len(words), len(states), states.shape[2]), np.float32)
    np.add.at(vectors, owners, states[:, first:].transpose(1, 0, 2))
    vectors /= np.maximum(np.bincount(owners, minlength=len(words)), 1)[:, None, None]
    return TokenVectors(words, vectors.transpose(1, 0, 2))
