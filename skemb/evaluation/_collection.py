"""Read labelled texts into what `top_terms` counts: the words of each distinct document."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skemb._text import utf8
from skemb._text.alphabet import alphabetized
from skemb._text.corpus import Corpus
from skemb._text.documents import Documents
from skemb._text.normalizer import folded
from skemb._text.numbering import Numbered, number_spellings
from skemb._text.scanner import BREAK
from skemb._text.term_weights import count_all_terms
from skemb._text.tokenizer import Tokenizer
from skemb._text.vocabulary import require_tokens

_COPY_SHARE = 0.85  # of a document's words, for it to be the copy of another


class Collection(NamedTuple):
    words: list[str]  # in alphabetical order
    corpus: Corpus
    presence: Any  # CSR, with a 1 for each word of each document

    @classmethod
    def read(cls, texts: Documents, tokenizer: Tokenizer, n_jobs: int | None) -> Collection:
        tokenizer = replace(tokenizer, marks_breaks=True)  # so that no phrase spans punctuation
        numbered = number_spellings(texts, tokenizer.splitting, n_jobs)
        naming = tokenizer.name(numbered, min_count=1)
        words = naming.words
        if tokenizer.stemmer is not None and naming.word_ids is not None:
            spellings = _commonest_spellings(numbered, naming.word_ids)
            words = [*folded(spellings, tokenizer.normalizer.folding)]
        require_tokens(numbered.corpus.n_documents, len(words) - (BREAK in words))
        words, new_ids = alphabetized(words)
        corpus = naming.encode_in_place(numbered).renumber_in_place(new_ids, len(words))
        presence = sparse.csr_array(count_all_terms(corpus, n_jobs).to_csr())
        presence.data[:] = 1
        return cls(words, corpus, presence)

    def distinct_documents(self, groups: np.ndarray) -> np.ndarray:
        """One of each group's copies of a document, and none that is empty, by group.

        Copies may differ in a few words that no other document has, such as a serial number.
        The order within a group is arbitrary, but does not depend on that of the documents.
        """
        is_word = np.array([word != BREAK for word in self.words])
        is_shared = is_word & (self.presence.sum(axis=0) > 1)
        codes = np.random.default_rng(0).random(len(self.words))
        sums = self.presence @ np.c_[is_word, is_shared, codes * is_word, codes * is_shared]
        n_words, n_shared, of_all, of_shared = sums.T
        fingerprints = np.where(n_shared >= _COPY_SHARE * n_words, of_shared, of_all)
        order = np.lexsort((of_all, fingerprints, groups))
        order = order[n_words[order] > 0]
        is_new = (np.diff(groups[order]) != 0) | (np.diff(fingerprints[order]) != 0)
        return order[np.r_[True, is_new]]

    def excerpt(self, documents: np.ndarray) -> Corpus:
        ids, offsets, n_words = self.corpus
        starts, lengths = offsets[documents], offsets[documents + 1] - offsets[documents]
        new_offsets = np.r_[0, lengths.cumsum()]
        places = np.arange(new_offsets[-1]) + (starts - new_offsets[:-1]).repeat(lengths)
        return Corpus(ids[places], new_offsets, n_words)


def _commonest_spellings(numbered: Numbered, word_ids: np.ndarray) -> list[str]:
    """One for each stem, since "studies" reads better than "studi"."""
    tables = range(numbered.n_tables)
    spellings = [own for table in tables for own in utf8.unpack(numbered.spellings(table))[:-1]]
    counts = np.concatenate([*map(numbered.counts, tables)])
    order = np.lexsort((alphabetized(spellings)[1], -counts))
    stems, firsts = np.unique(word_ids[order], return_index=True)
    return [spellings[i] for i in order[firsts[stems >= 0]].tolist()]
