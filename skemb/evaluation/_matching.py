"""Find the word vectors of a model, and the words of a test among them."""

from contextlib import suppress
from typing import Any

from sklearn.pipeline import Pipeline

from skemb.exceptions import InputError
from skemb.vectors._table import NormalForms
from skemb.vectors.word_vectors import WordVectors


def vectors_of(model: Any) -> WordVectors:
    """The vectors themselves, those of a fitted model, or those of a pipeline's last word model."""
    for step in reversed(model) if isinstance(model, Pipeline) else [model]:
        vectors = getattr(step, "word_vectors_", step)
        if isinstance(vectors, WordVectors):
            return vectors
    raise InputError(f"Pass WordVectors or a fitted word model, not {model!r:.80}.")


def known_as(word: str, vectors: WordVectors, normal: NormalForms) -> str | None:
    """The spelling under which the word has a vector, be it built from subwords."""
    form = normal.tokenizer.normalize_text(word)
    if form in normal.rows:
        return vectors.words[normal.rows[form]]
    with suppress(KeyError):
        vectors[form]
        return form
    return None
