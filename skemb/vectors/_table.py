"""What stands behind `WordVectors`: the interface for the rest of the package."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skemb._native.caching import derived
from skemb._native.jit import read_only
from skemb._native.norms import inverse_norms
from skemb._native.rows import Rows, read_only_matrix
from skemb._native.sizes import require_size
from skemb._text.lexicon import Lexicon
from skemb._text.tokenizer import Tokenizer
from skemb._text.vocabulary import first_positions, positions
from skemb.vectors._subwords import Subwords


@dataclass(frozen=True, eq=False)
class WordTable:
    words: tuple[str, ...]
    matrix: Any  # float32 and read-only: an array or a CSR matrix, with a row for each word
    counts: np.ndarray | None
    subwords: Subwords | None
    _last_lexicon: list[Lexicon] = field(default_factory=list)

    @classmethod
    def of(
        cls, words: Sequence[str], matrix: Any, counts: Any = None, subwords: Subwords | None = None
    ) -> "WordTable":
        """Takes over distinct words and finite numbers, without a copy or a pass over them."""
        require_size("the vectors' matrix", matrix.shape[0], len(words))
        if counts is not None:
            counts = read_only(np.asarray(counts))
            require_size("the words' counts", len(counts), len(words))
        if subwords is not None:
            require_size("the subwords' vectors", subwords.matrix.shape[1], matrix.shape[1])
        return cls(tuple(words), read_only_matrix(matrix), counts, subwords)

    @derived
    def rows(self) -> dict[str, int]:
        return positions(self.words)

    @derived
    def inverse_norms(self) -> np.ndarray:
        return inverse_norms(self.matrix)

    @derived
    def sparse_rows(self) -> Rows:
        """Of a sparse matrix."""
        return Rows.of(self.matrix)

    def lexicon(self, tokenizer: Tokenizer) -> Lexicon:
        """The last one is kept, since a grid search shares pretrained vectors among its clones."""
        lexicon = self._last_lexicon[0].adapted(tokenizer) if self._last_lexicon else None
        lexicon = lexicon or Lexicon(tokenizer, self.words)
        self._last_lexicon[:] = [lexicon]
        return lexicon


class NormalForms:
    """Finds words by their normal form. Of several spellings the first wins, as the commonest."""

    def __init__(self, words: Sequence[str], tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.forms = tokenizer.normalize(words)
        self.rows = first_positions(self.forms)
