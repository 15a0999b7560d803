"""Load a model's files through sentence-transformers, and refuse those that would mislead."""

import hashlib
import json
import os
import threading
import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from sentence_transformers import SentenceTransformer, SentenceTransformerModelCardData
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
from sentence_transformers.util import load_file_path
from transformers.models.auto.tokenization_auto import get_tokenizer_config
from transformers.utils import logging

from skemb._native.jit import fork_safe
from skemb.contextual._bert_pieces import Pieces
from skemb.contextual._torch import usable_device
from skemb.exceptions import InputError

# sentence-transformers passes a folder's own loading options on to transformers, unless they are
# overridden. No folder may ask to unpickle anything, or to fetch and run a kernel.
_LOADING = {
    "weights_only": True,
    "attn_implementation": None,
    "use_kernels": False,
    "kernel_config": None,
    "allow_all_kernels": False,
    "ignore_mismatched_sizes": True,  # they are refused below, by name
    "dtype": torch.float32,
}
_NO_LIMIT = 100_000
_PREPARING = fork_safe(threading.Lock())

if hasattr(os, "register_at_fork"):  # PyTorch would wait forever for its parent's OpenMP threads
    os.register_at_fork(after_in_child=partial(torch.set_num_threads, 1))


@contextmanager
def preparing() -> Iterator[None]:
    """For loading and converting, which the libraries do neither quietly nor for two threads."""
    with _PREPARING, warnings.catch_warnings(action="ignore"):
        verbosity = logging.get_verbosity()
        logging.set_verbosity_error()
        hook = logging.set_tqdm_hook(
            lambda bar, arguments, options: bar(*arguments, **options | {"disable": True})
        )
        try:
            yield
        finally:
            logging.set_tqdm_hook(hook)
            logging.set_verbosity(verbosity)


class Stages(NamedTuple):
    """The modules after the encoder. Each passes on a dict of tensors."""

    pool: Any  # from a window's states to one vector
    head: Any  # from the mean of a document's windows to its row
    n_columns: int | None  # that are kept, if not all


class Checkpoint:
    """A loaded model. Nothing changes it, so that threads and estimators can share it."""

    def __init__(self, name: str, revision: str | None, device: str, with_attention: bool) -> None:
        self.name = name
        self.identity = uuid.uuid4()
        self.device = usable_device(device)
        options = _LOADING | ({"attn_implementation": "eager"} if with_attention else {})
        try:
            self.pipeline = SentenceTransformer(
                name,
                revision=revision,
                device="cpu",
                trust_remote_code=False,
                model_kwargs=dict(options),
                # Or it would look even a folder's name up on the Hub.
                model_card_data=SentenceTransformerModelCardData(local_files_only=True),
            )
            first = self.pipeline[0]
            if not isinstance(first, Transformer):
                raise ValueError(f"Its first module is a {type(first).__name__}, not a Transformer")
            folder, self.has_modules = _encoder_folder(first.model.name_or_path, revision)
            unloaded = _unloaded_weights(first.model, folder)
        except Exception as error:  # each file format has errors of its own
            raise InputError(
                f"model={name!r} cannot be loaded{f' at revision {revision}' if revision else ''}. "
                "It must be a text encoder in a folder or on the Hugging Face Hub, with its "
                f"tokenizer, and need no code of its own. The loader said: {error}"
            ) from error
        if unloaded:
            raise InputError(
                f"model={name!r} lacks {len(unloaded)} of the weights that its config.json calls "
                f"for, such as {unloaded[0]}, or has them in another shape. They would be random. "
                "Save or download the model again."
            )

        self.commit = None if Path(name).is_dir() else _commit(folder)
        whole = first.model
        has_decoder = whole.config.is_encoder_decoder and hasattr(whole, "get_encoder")
        self.encoder = whole.get_encoder() if has_decoder else whole
        self.n_layers = self.encoder.config.num_hidden_layers + 1
        self.pieces = Pieces(name, first.tokenizer, len(whole.get_input_embeddings().weight))
        self.digest = _digest(self.pipeline, self.pieces)
        self.own_length, self.longest = self._lengths(folder)
        self.pipeline.requires_grad_(False).eval().to(self.device)

    def _lengths(self, folder: Path) -> tuple[int, int]:
        """The window that the model was made for, and the longest that it can read."""
        # RoBERTa counts its positions from just after the padding's id.
        padding = getattr(getattr(self.encoder, "embeddings", None), "padding_idx", None)
        unused = 0 if padding is None else padding + 1
        positions = getattr(self.encoder.config, "max_position_embeddings", _NO_LIMIT) - unused
        tokenizer_limit = get_tokenizer_config(folder).get("model_max_length") or _NO_LIMIT
        limits = min(self.pipeline.max_seq_length, positions), min(tokenizer_limit, positions)
        own, longest = (int(limit) if 0 < limit < _NO_LIMIT else 512 for limit in limits)
        return own, max(own, longest)

    def stages(self, pooling: str) -> Stages:
        if pooling != "auto" or not self.has_modules:
            mode = "mean" if pooling == "auto" else pooling
            pool = Pooling(self.pipeline[0].get_embedding_dimension(), mode)
            return Stages(pool, torch.nn.Sequential(), None)
        _, *modules = self.pipeline
        ends = (end for end, module in enumerate(modules, 1) if isinstance(module, Pooling))
        end = next(ends, len(modules))
        pool, head = torch.nn.Sequential(*modules[:end]), torch.nn.Sequential(*modules[end:])
        return Stages(pool, head, self.pipeline.truncate_dim)

    def skips_prompt(self, pooling: str) -> bool:
        parts = self.stages(pooling).pool.modules()
        return any(isinstance(part, Pooling) and not part.include_prompt for part in parts)

    def prompt(self, prompt_name: str | None) -> str:
        """The text of one of the model's prompts, or of its default one."""
        prompts = {name: text for name, text in self.pipeline.prompts.items() if text}
        if prompt_name is None:
            return prompts.get(self.pipeline.default_prompt_name, "")
        if not prompts:
            raise InputError(
                f"model={self.name!r} stores no prompts, so prompt_name={prompt_name!r} would do "
                "nothing. If its model card asks for one, pass the text, as in prompt='query: '."
            )
        if prompt_name not in self.pipeline.prompts:
            raise InputError(
                f"model={self.name!r} has no prompt named {prompt_name!r}. Choose prompt_name "
                f"from {sorted(self.pipeline.prompts)}."
            )
        names = ("document", "passage", "corpus") if prompt_name == "document" else (prompt_name,)
        return next((prompts[name] for name in names if name in prompts), "")

    def is_decoder(self) -> bool:
        """Whether the first piece's state ignores what follows. Few configs say so."""
        ids = torch.tensor([[5, 6], [5, 7]], device=self.device)
        states = self.encoder(input_ids=ids, attention_mask=torch.ones_like(ids)).last_hidden_state
        return torch.allclose(states[0, 0], states[1, 0], rtol=1e-6, atol=1e-6)


def _encoder_folder(name: str, revision: str | None) -> tuple[Path, bool]:
    """Where the encoder's files now lie, and whether they come with a list of modules."""
    find = partial(
        load_file_path,
        name,
        revision=revision,
        cache_folder=os.getenv("SENTENCE_TRANSFORMERS_HOME"),
        local_files_only=True,
    )
    if modules := find("modules.json"):
        first = json.loads(Path(modules).read_text(encoding="utf-8"))[0]
        return Path(modules).parent / first["path"], True
    return Path(find("config.json") or name).parent, False


def _commit(folder: Path) -> str | None:
    """The Hub's cache keeps a commit's files in snapshots/<commit>."""
    paths = (path for path in (folder, *folder.parents) if path.parent.name == "snapshots")
    return next((path.name for path in paths), None)


def _unloaded_weights(model: Any, folder: Path) -> list[str]:
    """sentence-transformers drops this report. The files are mapped, so asking again is cheap."""
    _, report = type(model).from_pretrained(
        folder, config=model.config, output_loading_info=True, **_LOADING
    )
    names = [*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])]
    return sorted(name for name in names if _is_used(name, model.config))


def _is_used(weight_name: str, config: Any) -> bool:
    """Many good files have no pooler, and of a model in two halves only the encoder runs."""
    unused = {"pooler", "decoder"} if config.is_encoder_decoder else {"pooler"}
    return unused.isdisjoint(weight_name.split("."))


def _digest(pipeline: Any, pieces: Pieces) -> str:
    """Of the weights and the pieces, without the names and orders that a library may change."""
    config = pipeline[0].model.config
    weights = (weight for name, weight in pipeline.named_parameters() if _is_used(name, config))
    parts = [hashlib.sha256(weight.detach().contiguous().numpy()).digest() for weight in weights]
    return hashlib.sha256(b"".join([*sorted(parts), pieces.listed()])).hexdigest()


def load_checkpoint(
    name: str, revision: str | None, device: str, with_attention: bool = False
) -> Checkpoint:
    """Shared by all the estimators of a process, so that clones load nothing."""
    files = []
    if (folder := Path(name)).is_dir():
        if revision is not None:
            raise InputError(
                f"model={name!r} is a folder, which has no revisions. Pass revision=None."
            )
        # A module's files lie one level down.
        paths = sorted(path for path in [*folder.glob("*"), *folder.glob("*/*")] if path.is_file())
        files = [(path.absolute(), path.stat().st_mtime_ns, path.stat().st_size) for path in paths]
    with preparing():
        return _cached_checkpoint(name, revision, device, with_attention, tuple(files))


@lru_cache(maxsize=4)
def _cached_checkpoint(
    name: str, revision: str | None, device: str, with_attention: bool, files: tuple[Any, ...]
) -> Checkpoint:
    return Checkpoint(name, revision, device, with_attention)
