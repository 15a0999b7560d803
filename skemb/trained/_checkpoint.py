"""A file from which a fit that was stopped or killed goes on.

It holds a line of JSON, and then the bytes of float32 arrays. Nothing is pickled.
"""

import hashlib
import json
import math
import os
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from skemb._parameters import NONE, Rule, is_number
from skemb._text import utf8
from skemb._text.corpus import Corpus
from skemb._text.spread_corpus import AnyCorpus
from skemb._text.training_text import TrainingText
from skemb.exceptions import InputError
from skemb.trained._start import Start
from skemb.vectors._files.streams import Reader, unpacked
from skemb.vectors._files.targets import writing

CheckpointPath = str | os.PathLike[str] | None
CHECKPOINT = NONE | Rule("the path of a file", lambda value: isinstance(value, str | os.PathLike))

_FORMAT = "skemb checkpoint 1"
_LONGEST_HEADER = 1 << 25  # bytes, for the losses of a million epochs
_FREE_TO_CHANGE = "checkpoint", "n_jobs", "verbose"


class Learned(NamedTuple):
    """The arrays that training changes."""

    read: Callable[[], list[np.ndarray]]
    write: Callable[[list[np.ndarray]], None]

    @classmethod
    def in_place(cls, arrays: list[np.ndarray]) -> Learned:
        def write(stored: list[np.ndarray]) -> None:
            for array, values in zip(arrays, stored, strict=True):
                array[:] = values

        return cls(lambda: arrays, write)


class Checkpoint(NamedTuple):
    path: Path
    fit: dict[str, str]  # what tells this fit from another: its parameters, and two digests
    random: np.random.Generator

    @classmethod
    def of(
        cls,
        estimator: Any,
        text: TrainingText[AnyCorpus],
        start: Start,
        random: np.random.Generator,
    ) -> Checkpoint | None:
        if estimator.checkpoint is None:
            return None
        path = Path(estimator.checkpoint).expanduser()
        if path.is_dir() or not os.access(path.parent, os.W_OK):
            raise InputError(
                f"checkpoint={str(path)!r} cannot be written. Name a file in a folder that exists."
            )
        # The parameters that are no plain values act through the documents and the start.
        fit = {
            name: str(float(value) if is_number(value) else value)
            for name, value in estimator.get_params(deep=False).items()
            if name not in _FREE_TO_CHANGE and _is_plain(value)
        }
        fit["the class"] = type(estimator).__name__
        fit["the text"] = _text_digest(text)
        fit["init"] = _digest([start.rows, start.vectors])
        return cls(path, fit, random)

    def resume(self, learned: Learned) -> list[float]:
        """Take up the arrays and the random numbers of the file, and return its loss curve."""
        if not self.path.exists() or not self.path.stat().st_size:
            return []
        header, arrays = self._read()
        names = self.fit.keys() | header["fit"].keys()
        changed = sorted(name for name in names if self.fit.get(name) != header["fit"].get(name))
        if changed and header["is_finished"]:
            return []
        if changed:
            raise InputError(
                f"The checkpoint {str(self.path)!r} holds an unfinished fit that differs from this "
                f"one in {', '.join(changed)}. Give each fit a path of its own, or delete the file "
                "to start again."
            )
        learned.write(arrays)
        self.random.bit_generator.state = header["random"]
        return header["losses"]

    def save(self, learned: Learned, losses: list[float], is_finished: bool) -> None:
        arrays = learned.read()
        header = {
            "format": _FORMAT,
            "fit": self.fit,
            "losses": losses,
            "is_finished": is_finished,
            "random": self.random.bit_generator.state,
            "shapes": [array.shape for array in arrays],
            "checksums": [zlib.crc32(array.data) for array in arrays],
        }
        with writing(self.path) as file:
            file.write(json.dumps(header).encode() + b"\n")
            for array in arrays:
                file.write(array.reshape(-1).view(np.uint8).data)

    def _read(self) -> tuple[dict[str, Any], list[np.ndarray]]:
        try:
            with self.path.open("rb") as file, unpacked(file) as data:
                reader = Reader(data)
                line, _, _ = reader.peek(_LONGEST_HEADER).partition(b"\n")
                header = json.loads(reader.read(len(line) + 1))
                arrays = [_read_floats(reader, shape) for shape in header["shapes"]]
                checksums = [zlib.crc32(array.data) for array in arrays]
                if (header["format"], header["checksums"]) == (_FORMAT, checksums):
                    return header, arrays
        except LookupError, TypeError, ValueError:
            pass
        raise InputError(
            f"{str(self.path)!r} is damaged, or is no checkpoint of this version of skemb. It was "
            "left as it is. Choose another path, or delete the file to start again."
        )


def _read_floats(file: Reader, shape: list[int]) -> np.ndarray:
    return np.frombuffer(file.read(4 * math.prod(shape)), np.float32).reshape(shape)


def _is_plain(value: Any) -> bool:
    is_range = isinstance(value, tuple | list) and all(map(is_number, value))
    return is_range or is_number(value) or isinstance(value, str | bool | None)


def _digest(arrays: Iterable[np.ndarray]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _text_digest(text: TrainingText[AnyCorpus]) -> str:
    n_words = len(text.vocabulary.words)

    def of_corpus(corpus: Corpus) -> str:
        # The rare words that stay in a corpus are numbered in no fixed order.
        parts = ((np.minimum(block.ids, n_words), block.offsets) for block in corpus.blocks())
        return _digest(array for part in parts for array in part)

    documents = text.corpus.reduce(of_corpus, "".join).encode()
    return hashlib.sha256(documents + utf8.pack(text.vocabulary.words)).hexdigest()
