"""A fitted vocabulary that kernels can search, so that known words never become Python strings."""

import copy
from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np

from skemb._native.threads import Result, run_jobs
from skemb.text import utf8
from skemb.text.batches import Batch
from skemb.text.corpus import Corpus, CorpusWriter
from skemb.text.documents import Documents
from skemb.text.numbering import number_batch
from skemb.text.spellings import SpellingTable
from skemb.text.tokenizer import Tokenizer


class Lexicon:
    """Encodes documents by a vocabulary. Other words get the id `unknown`; -1 drops them."""

    def __init__(
        self, tokenizer: Tokenizer, vocabulary: Mapping[str, int], unknown: int = -1
    ) -> None:
        self._tokenizer = tokenizer
        self._ids_of = partial(tokenizer.look_up, vocabulary=vocabulary, unknown=unknown)
        spellings = [*vocabulary, *(w for w in tokenizer.stop_set() if w not in vocabulary)]
        table = SpellingTable()
        table.add_words(spellings)
        self._arrays = *tokenizer.characters(), *table.arrays, table.size
        self._ids = tokenizer.identify(spellings, self._ids_of)
        self._unknown = np.array([unknown], np.int32)

    def adapted(self, tokenizer: Tokenizer) -> "Lexicon | None":
        """This lexicon for another tokenizer, if the two normalise alike."""
        old, new = (
            (t.lowercase, t.strip_accents, t.stop_set()) for t in (self._tokenizer, tokenizer)
        )
        if old != new:
            return None
        lexicon = copy.copy(self)
        lexicon._tokenizer = tokenizer
        return lexicon

    def encode(self, X: Documents, n_jobs: int | None) -> Corpus:
        writer = CorpusWriter()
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
        """Run `work` on each run of whole documents as it is encoded, and keep no corpus."""

        def encode_and_work(batches: list[Batch]) -> Result:
            writer = CorpusWriter()
            for batch in batches:
                writer.append(*self._encode_batch(batch))
            return work(writer.finish())

        run_jobs(encode_and_work, _whole_documents(self._tokenizer.batches(X)), n_jobs, collect)

    def _encode_batch(self, batch: Batch) -> tuple[Corpus, bool]:
        numbers, offsets, others, n_others = number_batch(*batch.arrays(), *self._arrays)
        other_ids = self._identify(others.tobytes()) if n_others else self._unknown
        return Corpus(numbers, offsets).renumbered(self._ids, other_ids), batch.ends_document

    def _identify(self, spellings: bytes) -> np.ndarray:
        """Spellings outside the table are unknown, unless they are other forms of a word."""
        text = spellings.decode("utf-8", "replace")
        looked_up = text.lower() if self._tokenizer.lowercase == "auto" else text
        if self._tokenizer.normalize_text(looked_up) == text:
            return self._unknown
        return self._tokenizer.identify(utf8.unpack(spellings)[:-1], self._ids_of)


def _whole_documents(batches: Iterator[Batch]) -> Iterator[list[Batch]]:
    pieces = []
    for batch in batches:
        pieces.append(batch)
        if batch.ends_document:
            yield pieces
            pieces = []
