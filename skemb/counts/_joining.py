"""The model of `Phrases`: pairs of words, joined in passes."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from skemb._estimator.fit import State
from skemb._native.caching import derived
from skemb._native.jit import kernel
from skemb._native.key_table import key_table, look_up
from skemb._native.sizes import require_size
from skemb._native.threads import run_jobs
from skemb._text import utf8
from skemb._text.corpus import Corpus, CorpusWriter
from skemb._text.documents import Documents
from skemb._text.item_ids import all_as_given, printed
from skemb._text.scanner import BREAK
from skemb._text.tokenizer import Tokenizer
from skemb._text.vocabulary import ids_of, positions
from skemb.counts._terms import extended_keys


class Joiner:
    """Joins the pairs of one pass. `words` lists the first and the second word of each."""

    def __init__(self, words: list[str], delimiter: str) -> None:
        self._symbols = positions(["", *dict.fromkeys(words)])
        ids = ids_of(words, self._symbols).astype(np.int64)
        self._table = key_table((ids[::2] << 32) | ids[1::2], 1)
        self.phrases = [*map(delimiter.join, zip(words[::2], words[1::2], strict=True))]

    def join(
        self, words: list[str], corpus: Corpus, n_jobs: int | None
    ) -> tuple[list[str], Corpus]:
        """Appends to `words` the phrases that occur, even those that are among them already."""
        require_size("the words", len(words), corpus.n_words)
        symbols = ids_of(words, self._symbols, unknown=0)
        writer = CorpusWriter(len(words))
        new_ids = dict[int, int]()

        def join(block: Corpus) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            return _join(block.ids, block.offsets, symbols, self._table)

        def collect(joined: tuple[np.ndarray, np.ndarray, np.ndarray]) -> None:
            ids, offsets, places = joined
            if len(places):
                pairs = ids[places].tolist()
                ids[places] = [new_ids.setdefault(i, len(words) + len(new_ids)) for i in pairs]
            writer.append(Corpus(ids, offsets, len(words) + len(new_ids)))

        run_jobs(join, corpus.blocks(), n_jobs, collect)
        return words + [self.phrases[i] for i in new_ids], writer.finish()


@dataclass(frozen=True, eq=False)
class Passes:
    tokenizer: Tokenizer
    delimiter: str
    passes: list[tuple[bytes, np.ndarray]]  # the packed words of each pass's pairs, and the scores

    @derived
    def _joiners(self) -> list[Joiner]:
        return [Joiner(utf8.unpack(words), self.delimiter) for words, _ in self.passes]

    @derived
    def scores(self) -> dict[str, float]:
        """Of each phrase, best first."""
        scores = dict[str, float]()
        for joiner, (_, own) in zip(self._joiners, self.passes, strict=True):
            scores.update(zip(printed(joiner.phrases), own.tolist(), strict=True))
        return dict(sorted(scores.items(), key=lambda item: (-item[1], item[0])))

    def tokens(self, X: Documents, n_jobs: int | None) -> list[list[str]]:
        words, corpus = self.tokenizer.encode_all(X, n_jobs)
        for joiner in self._joiners:
            words, corpus = joiner.join(words, corpus, n_jobs)
        return token_lists(words, corpus, self.tokenizer)

    def state(self) -> State:
        tokenizer = self.tokenizer.state()
        return {"tokenizer": tokenizer, "delimiter": self.delimiter, "passes": self.passes}

    @classmethod
    def restore(cls, state: State) -> Passes:
        return cls(Tokenizer(**state["tokenizer"]), state["delimiter"], state["passes"])


def token_lists(words: list[str], corpus: Corpus, tokenizer: Tokenizer) -> list[list[str]]:
    """Without the breaks. Spoils `corpus`."""
    if tokenizer.marks_breaks and BREAK in words:
        new_ids = np.arange(len(words), dtype=np.int32)
        new_ids[words.index(BREAK)] = -1
        corpus = corpus.renumber_in_place(new_ids, len(words))
    table = np.array(all_as_given(words), object)
    documents = []
    for block in corpus.blocks(1 << 14):
        tokens = table[block.ids].tolist()
        documents += [tokens[start:stop] for start, stop in pairwise(block.offsets.tolist())]
    return documents


@kernel
def _join(
    ids: np.ndarray, offsets: np.ndarray, symbols: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A corpus with a pair's number in place of its two words, and the places of those."""
    joined, new_offsets = np.empty(len(ids), np.int32), np.empty(len(offsets), np.int64)
    for position in range(len(ids)):
        joined[position] = symbols[ids[position]]
    found = look_up(table, extended_keys(joined, joined, offsets, np.int64(2)))
    places = np.empty(len(ids), np.int64)
    new_offsets[0] = size = position = n_pairs = 0
    for document in range(1, len(offsets)):
        while position < offsets[document]:
            is_pair = found[position] > 0
            joined[size] = found[position] - 1 if is_pair else ids[position]
            places[n_pairs] = size  # which the next place overwrites, unless this is a pair
            n_pairs += is_pair
            position += 1 + is_pair
            size += 1
        new_offsets[document] = size
    return joined[:size], new_offsets, places[:n_pairs]
