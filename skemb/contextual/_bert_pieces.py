"""Cut documents of any length into the windows of pieces that an encoder reads."""

import copy
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import regex

from skemb._native.sizes import ceil_div
from skemb.exceptions import InputError

_UNREADABLE = re.compile("[\0\ud800-\udfff]")  # a tokenizer would drop or refuse them
_PLAIN_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*")
_PLACEHOLDERS = 4  # the most ordinary pieces that transformers makes up for missing files


class Window(NamedTuple):
    document: int
    start: int  # among the pieces of the prompt and the document
    stop: int
    ids: list[int]  # with the prompt's and the special ones


class Pieces:
    def __init__(self, name: str, tokenizer: Any, n_embeddings: int) -> None:
        if not getattr(tokenizer, "is_fast", False):
            raise InputError(
                f"model={name!r} has no fast tokenizer, so its pieces cannot be mapped to words. "
                "Choose a model that has a tokenizer.json."
            )
        # The wrapper would set the options of its own at each call, which threads cannot share.
        self._tokenizer = copy.deepcopy(tokenizer.backend_tokenizer)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # so "[SEP]" in a document is ordinary text
        self.padding = tokenizer.pad_token_id or 0

        ordinary = {*self._tokenizer.get_vocab().values()} - {*tokenizer.all_special_ids}
        if len(ordinary) <= _PLACEHOLDERS:
            raise InputError(
                f"model={name!r} has no tokenizer files, so every word would be unknown. Save its "
                "tokenizer there too, with tokenizer.save_pretrained(folder)."
            )
        if max(ordinary) >= n_embeddings:
            raise InputError(
                f"The tokenizer of model={name!r} has {max(ordinary) + 1:,} pieces, and its "
                f"weights only {n_embeddings:,}. Save the tokenizer that belongs to the weights."
            )
        self._ordinary = sorted(ordinary)
        framed = self._tokenizer.encode("a")
        own = [place for place, sequence in enumerate(framed.sequence_ids) if sequence == 0]
        self.prefix, self.suffix = framed.ids[: own[0]], framed.ids[own[-1] + 1 :]

    def names(self, ids: list[int]) -> list[str]:
        return [*map(self._tokenizer.id_to_token, ids)]

    def listed(self) -> bytes:
        return "\0".join(self.names(self._ordinary)).encode()

    def encode(self, texts: list[str], prompt: str = "") -> list[Any]:
        """A prompt is read with its text, since its last space may belong to the first word."""
        readable = [_UNREADABLE.sub(" ", prompt + text) for text in texts]
        return self._tokenizer.encode_batch(readable, add_special_tokens=False)

    def room(self, n_prompt: int, max_length: int) -> int:
        """How many of a document's own pieces fit in a window."""
        room = max_length - len(self.prefix) - n_prompt - len(self.suffix)
        if room < 1:
            raise InputError(
                f"The prompt has {n_prompt} pieces, which leaves no room in a window of "
                f"{max_length}. Shorten it, or raise max_length."
            )
        return room

    def windows(self, encodings: list[Any], prompt: str, max_length: int) -> list[Window]:
        """Each begins with the prompt. An empty document has none."""
        found = []
        for document, encoding in enumerate(encodings):
            ids, n_prompt = encoding.ids, count_prompt_pieces(encoding, prompt)
            opening = self.prefix + ids[:n_prompt]
            for start, stop in _spans(encoding, n_prompt, self.room(n_prompt, max_length)):
                found.append(Window(document, start, stop, opening + ids[start:stop] + self.suffix))
        return found

    def whole_words(self) -> dict[str, int]:
        """The plain words that are one piece where they follow another word, by rising id."""
        decoded = self._tokenizer.decode_batch([[piece] for piece in self._ordinary])
        words = zip(map(str.strip, decoded), self._ordinary, strict=True)
        plain = [(word, piece) for word, piece in words if _PLAIN_WORD.fullmatch(word)]
        # Each kind of tokenizer marks a word's start in its own way, so it is asked.
        before, *encodings = self.encode(["a", *(f"a {word}" for word, _ in plain)])
        return {
            word: piece
            for (word, piece), encoding in zip(plain, encodings, strict=True)
            if encoding.ids == [*before.ids, piece]
        }


def count_prompt_pieces(encoding: Any, prompt: str) -> int:
    if not prompt:
        return 0
    ends = (end for _, end in encoding.offsets)
    return next((place for place, end in enumerate(ends) if end > len(prompt)), len(encoding))


def _spans(encoding: Any, start: int, room: int) -> Iterator[tuple[int, int]]:
    """Nearly equal runs of at most `room` pieces, cut between words where they can be."""
    size = len(encoding)
    words = encoding.word_ids if size - start > room else []
    while size - start > room:
        n_windows = ceil_div(size - start, room)
        even = start + ceil_div(size - start, n_windows)
        stop = next((i for i in range(even, start, -1) if words[i] != words[i - 1]), even)
        yield start, stop
        start = stop
    if size > start:
        yield start, size
