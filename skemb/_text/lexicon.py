"""A fitted vocabulary that kernels can search, so that known words never become Python strings."""

import copy
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from skemb._native.threads import Result, run_jobs
from skemb._text.batches import TextBatch
from skemb._text.corpus import Corpus, CorpusWriter
from skemb._text.documents import Documents
from skemb._text.numbering import number_batch
from skemb._text.spellings import SpellingTable
from skemb._text.tokenizer import Tokenizer

_DROPPED = -2


class Lexicon:
    """Encodes each word by its position. Other words get the id `unknown`; -1 drops them."""

    def __init__(self, tokenizer: Tokenizer, words: Sequence[str], unknown: int = -1) -> None:
        self._tokenizer = tokenizer
        self._table = SpellingTable()
        self._n_words = max(len(words), unknown + 1)
        self._table.add_words(words)
        dropped = self._table.add_words([*tokenizer.dropped()])
        self._arrays = *tokenizer.characters(), *self._table.arrays, self._table.size
        # For each number of the table, and last for the -1 of a spelling that is not in it.
        self._normal_ids = np.arange(self._table.size + 1, dtype=np.int32)
        self._normal_ids[dropped], self._normal_ids[-1] = _DROPPED, unknown
        self._unknown = self._normal_ids[-1:]
        self._ids = self._identify(self._table.text.tobytes(), self._normal_ids[:-1])

    def adapted(self, tokenizer: Tokenizer) -> "Lexicon | None":
        """This lexicon for another tokenizer, if the two differ only in how they split."""
        if tokenizer._replace(split=None) != self._tokenizer._replace(split=None):
            return None
        lexicon = copy.copy(self)
        lexicon._tokenizer = tokenizer
        return lexicon

    def encode(self, X: Documents, n_jobs: int | None) -> Corpus:
        writer = CorpusWriter(self._n_words)
        batches = self._tokenizer.batches(X)
        run_jobs(self._encode_batch, batches, n_jobs, lambda done: writer.append(*done))
        return writer.finish()

    def stream(
        self,
        X: Documents,
        work: Callable[[Corpus], Result],
        n_jobs: int | None,
        collect: Callable[[Result], object],
    ) -> None:
        """Run `work` on each block of documents as it is encoded, and keep no corpus."""

        def encode_and_work(batches: list[TextBatch]) -> Result:
            writer = CorpusWriter(self._n_words)
            for batch in batches:
                writer.append(*self._encode_batch(batch))
            return work(writer.finish())

        run_jobs(encode_and_work, _whole_documents(self._tokenizer.batches(X)), n_jobs, collect)

    def _encode_batch(self, batch: TextBatch) -> tuple[Corpus, bool]:
        numbers, offsets, others, n_others = number_batch(*batch.arrays(), *self._arrays)
        other_ids = self._identify(others.tobytes(), self._unknown) if n_others else self._unknown
        spelled = Corpus(numbers, offsets, self._table.size + n_others)
        return spelled.renumber_in_place(self._ids, self._n_words, other_ids), batch.ends_document

    def _identify(self, spellings: bytes, as_written: np.ndarray) -> np.ndarray:
        """The ids of the spellings' normal forms, given those of the spellings `as_written`."""
        text = spellings.decode("utf-8", "surrogateescape")
        normal = self._tokenizer.normalize_text(text)
        ids = as_written if normal == text else self._find(normal)
        if (fallback := self._tokenizer.fallback(normal)) == normal:
            return ids
        fallbacks = self._find(fallback)
        return np.where((ids == self._unknown) | (fallbacks == _DROPPED), fallbacks, ids)

    def _find(self, text: str) -> np.ndarray:
        return self._normal_ids[self._table.find(text.encode("utf-8", "surrogateescape"))]


def _whole_documents(batches: Iterator[TextBatch]) -> Iterator[list[TextBatch]]:
    pieces = []
    for batch in batches:
        pieces.append(batch)
        if batch.ends_document:
            yield pieces
            pieces = []
