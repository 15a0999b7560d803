"""A fitted `BertEmbedder`: the name of a model, its fingerprint, and how it reads text."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from operator import length_hint
from typing import TYPE_CHECKING

import numpy as np

from skemb._estimator.fit import State
from skemb._estimator.progress import ProgressBar
from skemb._native.caching import derived
from skemb._text.documents import Document, Documents, checked_documents, whole_text
from skemb.contextual._bert_settings import Fingerprint, Settings
from skemb.contextual._layer_mix import LayerMix
from skemb.contextual._torch import require_extra
from skemb.exceptions import InputError
from skemb.results import Attention, TokenVectors

if TYPE_CHECKING:
    from skemb.contextual._bert_checkpoint import Checkpoint
    from skemb.contextual._bert_runner import Runner

_DOCUMENTS_AT_ONCE = 4096


def checkpoint_named(
    name: str, revision: str | None, device: str, with_attention: bool = False
) -> Checkpoint:
    require_extra("BertEmbedder", "torch", "transformers", "sentence_transformers")
    from skemb.contextual._bert_checkpoint import load_checkpoint

    return load_checkpoint(name, revision, device, with_attention)


def new_runner(checkpoint: Checkpoint, settings: Settings) -> Runner:
    from skemb.contextual._bert_runner import Runner

    return Runner(checkpoint, settings)


@dataclass(frozen=True, eq=False)
class BertModel:
    name: str
    revision: str | None
    fingerprint: Fingerprint | None  # older pickles have none
    settings: Settings
    n_dimensions: int
    mix: LayerMix
    runners: dict[str, Runner] = field(default_factory=dict)  # those loaded so far, by device

    @property
    def layers(self) -> list[int]:
        return list(self.settings.layers)

    @derived
    def vocabulary(self) -> dict[str, int]:
        device = next(iter(self.runners), "cpu")
        return self._runner(device).checkpoint.pieces.whole_words()

    def pooled(self, X: Documents, device: str, verbose: bool) -> np.ndarray:
        none = np.zeros((0, len(self.settings.layers), self.n_dimensions), np.float32)
        runner = self._runner(device)
        with _progress(X, verbose) as advance:
            return np.concatenate([none, *(runner.pooled(t, advance) for _, t in _blocks(X))])

    def token_vectors(self, X: Documents, device: str, verbose: bool) -> list[TokenVectors]:
        found = list[TokenVectors]()
        runner = self._runner(device)
        with _progress(X, verbose) as advance:
            for documents, texts in _blocks(X):
                found += runner.token_vectors(documents, texts, advance)
        return found

    def attention(self, document: str | Sequence[str], device: str) -> Attention:
        [(_, [text])] = _blocks([document])
        return self._load(device, with_attention=True).attention(text)

    def _runner(self, device: str) -> Runner:
        if device not in self.runners:
            self.runners[device] = self._load(device)
        return self.runners[device]

    def _load(self, device: str, with_attention: bool = False) -> Runner:
        """The revision comes first, since a machine without a network may hold no other."""
        known = self.fingerprint
        for revision in [self.revision, *([known.commit] if known and known.commit else [])]:
            checkpoint = checkpoint_named(self.name, revision, device, with_attention)
            if max(self.settings.layers) < checkpoint.n_layers:
                runner = new_runner(checkpoint, self.settings)
                if known is None or runner.matches(known):
                    return runner
        raise InputError(
            f"model={self.name!r} has changed since this BertEmbedder was fitted, and would give "
            "other rows. Restore its files, or fit it again with all that was trained on its rows."
        )

    def state(self) -> State:
        return {
            "name": self.name,
            "revision": self.revision,
            "fingerprint": self.fingerprint and self.fingerprint._asdict(),
            "settings": self.settings._asdict(),
            "n_dimensions": self.n_dimensions,
            "mix": self.mix._asdict(),
        }

    @classmethod
    def restore(cls, state: State) -> BertModel:
        parts: State = {
            "fingerprint": state["fingerprint"] and Fingerprint(**state["fingerprint"]),
            "settings": Settings(**state["settings"]),
            "mix": LayerMix(**state["mix"]),
        }
        return cls(**state | parts)


def _blocks(X: Documents) -> Iterator[tuple[list[Document], list[str]]]:
    documents = checked_documents(X)
    first_row = 0
    while block := list(islice(documents, _DOCUMENTS_AT_ONCE)):
        yield block, [whole_text(document, row) for row, document in enumerate(block, first_row)]
        first_row += len(block)


@contextmanager
def _progress(X: Documents, verbose: bool) -> Iterator[Callable[[int], object]]:
    if not verbose:
        yield lambda n_documents: None
        return
    with ProgressBar(desc="BertEmbedder", total=length_hint(X) or None, unit="document") as bar:
        yield bar.update
