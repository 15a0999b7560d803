"""A fitted vocabulary that kernels can search, so that known words never become Python strings."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from skemb._native.threads import run_jobs
from skemb._text.batches import TextBatch
from skemb._text.corpus import Corpus, CorpusWriter
from skemb._text.documents import Documents
from skemb._text.numbering import number_batch
from skemb._text.spellings import SpellingTable
from skemb._text.tokenizer import Tokenizer

_DROPPED = -2
_NO_ALIASES: Mapping[str, int] = {}


class Lexicon:
    """Encodes each word by its position. Other words get the id `unknown`; -1 drops them.

    `aliases` gives the positions of further forms. A word itself wins over them.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        words: Sequence[str],
        unknown: int = -1,
        aliases: Mapping[str, int] = _NO_ALIASES,
    ) -> None:
        self._splitting, self._normalizer = tokenizer.splitting, tokenizer.normalizer
        self._n_words = max(len(words), unknown + 1)
        self._table = SpellingTable()
        self._table.add_words(words)
        # The stop words are there so that Python need not look at them in each batch.
        further = self._table.add_words([*aliases, *self._normalizer.stop_words, ""])
        self._arrays = *self._table.arrays, self._table.size
        # For each number of the table, and last for the -1 of a spelling that is not in it.
        self._word_ids = np.full(self._table.size + 1, unknown, np.int32)
        self._word_ids[further[: len(aliases)]] = [*aliases.values()]
        self._word_ids[: len(words)] = np.arange(len(words))
        self._word_ids[further[-1]] = _DROPPED
        self._unknown = self._word_ids[-1:]
        self._ids = self._identify(self._table.text.tobytes(), self._word_ids[:-1])

    def encode(self, X: Documents, n_jobs: int | None) -> Corpus:
        writer = CorpusWriter(self._n_words)
        batches = self._splitting.batches(X)
        run_jobs(self._encode_batch, batches, n_jobs, lambda done: writer.append(*done))
        return writer.finish()

    def stream[Result](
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

        run_jobs(encode_and_work, _whole_documents(self._splitting.batches(X)), n_jobs, collect)

    def _encode_batch(self, batch: TextBatch) -> tuple[Corpus, bool]:
        arguments = self._splitting.arguments(batch)
        numbers, offsets, others, n_others = number_batch(*arguments, *self._arrays)
        other_ids = self._identify(others.tobytes(), self._unknown) if n_others else self._unknown
        spelled = Corpus(numbers, offsets, self._table.size + n_others)
        return spelled.renumber_in_place(self._ids, self._n_words, other_ids), batch.ends_document

    def _identify(self, spellings: bytes, as_written: np.ndarray) -> np.ndarray:
        """The ids of the spellings' words, given those of the spellings `as_written`."""
        words = self._normalizer.words(spellings)
        ids = as_written if words is spellings else self._word_ids[self._table.find(words)]
        if (fallbacks := self._normalizer.fallbacks(words)) is words:
            return ids
        return np.where(ids == self._unknown, self._word_ids[self._table.find(fallbacks)], ids)


def _whole_documents(batches: Iterator[TextBatch]) -> Iterator[list[TextBatch]]:
    pieces = []
    for batch in batches:
        pieces.append(batch)
        if batch.ends_document:
            yield pieces
            pieces = []
