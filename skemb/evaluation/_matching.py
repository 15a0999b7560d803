"""Find the word vectors of a model, and the words of a test among them."""

from typing import Any

from sklearn.pipeline import Pipeline

from skemb._text.folding import Folding
from skemb._text.item_ids import Word, as_text
from skemb._text.normalizer import folded
from skemb._text.vocabulary import first_positions
from skemb.exceptions import InputError
from skemb.vectors.word_vectors import WordVectors, table_of


def vectors_of(model: Any) -> WordVectors:
    """The vectors themselves, those of a fitted model, or those of a pipeline's last word model."""
    for step in reversed(model) if isinstance(model, Pipeline) else [model]:
        vectors = getattr(step, "word_vectors_", step)
        if isinstance(vectors, WordVectors):
            return vectors
    raise InputError(f"Pass WordVectors or a fitted word model, not {model!r:.80}.")


class NormalForms:
    """Finds words by their normal form. Of several spellings the first wins, as the commonest."""

    def __init__(
        self, vectors: WordVectors, ignore_case: bool, max_words: int | None = None
    ) -> None:
        self._vectors = vectors
        self._folding = Folding(lowercase=ignore_case)
        self.forms = folded(table_of(vectors).words[:max_words], self._folding)
        self.rows = first_positions(self.forms)

    def form_of(self, word: Word) -> str:
        return self._folding.apply(as_text(word))

    def known_as(self, word: Word) -> Word | None:
        """The spelling under which the word has a vector, be it built from subwords."""
        form = self.form_of(word)
        if form in self.rows:
            return self._vectors.words[self.rows[form]]
        subwords = table_of(self._vectors).subwords
        return form if subwords is not None and subwords.build([form])[1].all() else None
