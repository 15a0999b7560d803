"""What stands behind `WordVectors`: the interface for the rest of the package."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from mmap import mmap
from typing import Any

import numpy as np
from scipy import sparse

from skemb._native.caching import derived
from skemb._native.jit import read_only
from skemb._native.norms import inverse_norms
from skemb._native.rows import Rows, check_indices, csr_type, read_only_matrix
from skemb._native.sizes import require_size
from skemb._parameters import is_integer
from skemb._text.item_ids import Word, all_as_given, as_text
from skemb._text.tokenizer import Tokenizer
from skemb._text.unspaced import KNOWN_WORDS, SEQUENCES
from skemb._text.vocabulary import positions
from skemb.vectors._spellings import OtherSpellings, Reader, keeping_words
from skemb.vectors._subwords import Subwords


@dataclass(frozen=True, eq=False)
class WordTable:
    words: tuple[str, ...]
    matrix: Any  # float32 and read-only: an array or a CSR matrix, with a row for each word
    counts: np.ndarray | None
    subwords: Subwords | None
    _last_reader: list[tuple[tuple[Tokenizer, bool], Reader]] = field(default_factory=list)

    @classmethod
    def of(
        cls, words: Sequence[str], matrix: Any, counts: Any = None, subwords: Subwords | None = None
    ) -> WordTable:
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

    @derived
    def given_words(self) -> tuple[Word, ...]:
        """With ids as integers."""
        return tuple(all_as_given(self.words))

    @derived
    def _other_spellings(self) -> OtherSpellings:
        return OtherSpellings(self.words, self.rows)

    @derived
    def _by_count(self) -> np.ndarray | None:
        """None if the rows are in that order."""
        if self.counts is None or (np.diff(self.counts) <= 0).all():
            return None
        return np.argsort(-self.counts, kind="stable")

    def row_of(self, word: Any) -> int:
        """Of a word in any spelling, or of an id; or else -1."""
        if not isinstance(word, str):
            return self.rows.get(as_text(word), -1) if is_integer(word) else -1
        row = self.rows.get(word)
        return self._other_spellings.row_of(word) if row is None else row

    def commonest(self, n_words: int | None) -> slice | np.ndarray:
        """Their rows, the commonest first. Without counts, those are the first rows."""
        return slice(n_words) if self._by_count is None else self._by_count[:n_words]

    def reader(self, tokenizer: Tokenizer, is_pretrained: bool) -> Reader:
        """The last one is kept, since a grid search shares fixed vectors among its clones."""
        key = tokenizer, is_pretrained
        for last_key, reader in self._last_reader[:1]:
            if last_key == key:
                return reader
        aliases = {}
        if is_pretrained:
            aliases = tokenizer.normalizer.aliases(self.words)
            # An unknown word that was cut out with spaces is best built from its subwords.
            purpose = KNOWN_WORDS if self.subwords is None else SEQUENCES
            tokenizer = keeping_words(tokenizer, self.words, purpose)
        reader = Reader(tokenizer, self.words, aliases)
        self._last_reader[:] = [(key, reader)]
        return reader


def own_matrix(matrix: Any) -> Any:
    """As float32, in memory that the caller cannot change."""
    if sparse.issparse(matrix):
        check_indices(matrix)
        matrix = csr_type()(matrix, dtype=np.float32, copy=True)
        matrix.sum_duplicates()
        return matrix
    return np.array(matrix, np.float32, copy=None if _is_fixed(matrix) else True, order="C")


def _is_fixed(matrix: Any) -> bool:
    """A read-only array proves nothing: it may be a view, as pandas gives, of one that is not."""
    owner = matrix
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return isinstance(owner, mmap) and memoryview(owner).readonly
