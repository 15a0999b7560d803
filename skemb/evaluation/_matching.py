"""Find the word vectors of a model, and the words of a test among them."""

import re
from collections.abc import Iterable
from typing import Any

from sklearn.pipeline import Pipeline

from skemb._text.folding import Folding
from skemb._text.item_ids import Word, as_text
from skemb._text.normalizer import folded
from skemb._text.vocabulary import first_positions
from skemb.exceptions import InputError
from skemb.vectors.word_vectors import WordVectors, table_of

# A part of speech as MEN, WordNet, the Penn Treebank and Universal Dependencies write it.
_TAG = re.compile(
    r"(?<=.)[-_./|#](?:[nvjars]|noun|verb|adj|adv|propn|(?:nn|vb|jj|rb)\w{0,2})(?:[.#]\d+)?\Z",
    re.IGNORECASE,
)


def vectors_of(model: Any) -> WordVectors:
    """The vectors themselves, those of a fitted model, or those of a pipeline's last word model."""
    for step in reversed(model) if isinstance(model, Pipeline) else [model]:
        vectors = getattr(step, "word_vectors_", step)
        if isinstance(vectors, WordVectors):
            return vectors
    raise InputError(f"Pass WordVectors or a fitted word model, not {model!r:.80}.")


class NormalForms:
    """Finds words by their normal form. Of several spellings the first wins, as the commonest."""

    def __init__(self, vectors: WordVectors, ignore_case: bool, rows: Any = slice(None)) -> None:
        """Only the words in `rows` are found, and they are numbered from 0."""
        self._vectors = vectors
        self._folding = Folding(lowercase=ignore_case)
        words = table_of(vectors).words
        chosen = words[rows] if isinstance(rows, slice) else [words[row] for row in rows.tolist()]
        self.forms = folded(chosen, self._folding)
        self.rows = first_positions(self.forms)

    def form_of(self, word: Word) -> str:
        return self._folding.apply(as_text(word))

    def forms_of(self, words: Iterable[Word]) -> dict[Word, str]:
        """If most of a test's words have tags, as in cat-n, those that are unknown lose them."""
        forms = {word: self.form_of(word) for word in set(words)}
        bare = {word: _TAG.sub("", form) for word, form in forms.items() if _TAG.search(form)}
        if 2 * len(bare) > len(forms):
            forms |= {word: form for word, form in bare.items() if forms[word] not in self.rows}
        return forms

    def known_as(self, word: Word) -> Word | None:
        """The spelling under which the word has a vector, be it built from subwords."""
        form = self.form_of(word)
        if form in self.rows:
            return self._vectors.words[self.rows[form]]
        subwords = table_of(self._vectors).subwords
        return form if subwords is not None and subwords.build([form])[1].all() else None

    def are_tagged(self) -> bool:
        """Whether most of the vectors' first words are."""
        first = self.forms[:1000]
        return 2 * sum(bool(_TAG.search(form)) for form in first) > len(first)
