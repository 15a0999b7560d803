"""A fitted vocabulary, for the models that hold no word vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from skemb._native.caching import derived
from skemb._text import utf8
from skemb._text.item_ids import Word, all_as_given
from skemb._text.lexicon import Lexicon
from skemb._text.tokenizer import Tokenizer
from skemb._text.vocabulary import positions


@dataclass(frozen=True, eq=False)
class KnownWords:
    tokenizer: Tokenizer
    words: Sequence[str]

    @derived
    def lexicon(self) -> Lexicon:
        return Lexicon(self.tokenizer, self.words)

    @derived
    def ids(self) -> dict[str, int]:
        return positions(self.words)

    @derived
    def vocabulary(self) -> dict[Word, int]:
        """The user's own copy of `ids`."""
        return positions(all_as_given(self.words))

    def state(self) -> dict[str, Any]:
        return {"tokenizer": self.tokenizer.state(), "words": utf8.pack(self.words)}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> KnownWords:
        return cls(Tokenizer(**state["tokenizer"]), utf8.unpack(state["words"]))
