"""A table of word vectors whose sums imitate a teacher's vectors of whole passages."""

from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import clone

from skemb._estimator.inner import plain_output
from skemb._native.norms import unit_rows
from skemb._text.corpus import Corpus
from skemb._text.lexicon import Lexicon
from skemb._text.tokenizer import Tokenizer
from skemb._text.vocabulary import ids_of, positions
from skemb.embedder._bags import Bags, Collection
from skemb.embedder._lessons import Lessons
from skemb.embedder._ridge import add_ridge_fit
from skemb.exceptions import InputError

_USERS_WORDS, _TEACHERS_WORDS = 5_000, 30_000  # the most that the teacher reads one by one
_MAP_PENALTY = 2.0
_PENALTY, _N_STEPS = 0.3, 4
_MOST_COLUMNS = 8192


class Answers(NamedTuple):
    """All that is asked of the teacher."""

    new_words: list[str]  # that it knows, and the user's vocabulary lacks
    passages: Corpus  # in the user's words and then those
    passage_vectors: np.ndarray
    word_ids: np.ndarray  # of the words that it has read alone
    word_vectors: np.ndarray


def ask(
    teacher: Any, lessons: Lessons, tokenizer: Tokenizer, words: list[str], most_words: int | None
) -> Answers:
    """`most_words` limits `words` and the new ones together."""
    with plain_output():
        fitted = clone(teacher).fit(lessons.texts, None)
        spellings = _spellings(getattr(fitted, "vocabulary_", ()), tokenizer)
        known = set(words)
        room = None if most_words is None else most_words - len(words)
        new_words = sorted(islice((word for word in spellings if word not in known), room))
        all_words = words + new_words
        asked = [w for i, w in enumerate(all_words) if i < _USERS_WORDS or w in spellings]
        return Answers(
            new_words,
            Lexicon(tokenizer, all_words).encode(lessons.passages, None),
            _vectors(fitted, lessons.texts),
            ids_of(asked, positions(all_words)),
            _vectors(fitted, [spellings.get(word, word) for word in asked]),
        )


def imitation(answers: Answers, own: np.ndarray, collection: Collection) -> np.ndarray:
    """`own` is what the user's text says about each word, which the teacher may not have met.

    Each word starts from the teacher's vector of it alone. One linear map then corrects all the
    words, and last each word of the passages is corrected by itself.
    """
    has_words = answers.passages.lengths > 0
    targets = answers.passage_vectors[has_words]
    table = np.zeros((len(own), targets.shape[1]), np.float32)
    table[answers.word_ids] = answers.word_vectors - answers.word_vectors.mean(axis=0)
    if len(targets) < 2:
        return table
    n_jobs = collection.bags.n_jobs
    bags = Bags.of(answers.passages.selected(has_words), collection.word_weights, n_jobs)
    targets = _centred(targets)
    guesses = _centred(bags.pool(table))
    table *= max(0.0, float(np.vdot(guesses, targets))) / (float(np.vdot(guesses, guesses)) or 1)

    inputs = np.hstack([table, own])
    features = _centred(bags.pool(inputs))
    misses = targets - features[:, : table.shape[1]]
    gram = features.T @ features + _MAP_PENALTY * np.eye(inputs.shape[1])
    linear = np.linalg.solve(gram, features.T @ misses).astype(np.float32)
    table += inputs @ linear
    add_ridge_fit(table, bags.rows, misses - features @ linear, _PENALTY, _N_STEPS, n_jobs)
    return table


def _centred(rows: np.ndarray) -> np.ndarray:
    return rows - rows.mean(axis=0)


def _spellings(vocabulary: Any, tokenizer: Tokenizer) -> dict[str, str]:
    """The teacher's first spelling of each word. Those that are not one word here are left out."""
    spellings = [word for word in islice(vocabulary, _TEACHERS_WORDS) if isinstance(word, str)]
    words, corpus = tokenizer.encode_all(spellings, None)
    found: dict[str, str] = {}
    for row in np.flatnonzero(corpus.lengths == 1).tolist():
        found.setdefault(words[corpus.ids[corpus.offsets[row]]], spellings[row])
    return found


def _vectors(teacher: Any, texts: list[str]) -> np.ndarray:
    rows = teacher.transform(texts)
    shape, name = np.shape(rows), type(teacher).__name__
    is_dense = not sparse.issparse(rows) and len(shape) == 2 and shape[0] == len(texts)
    if not is_dense or not 0 < shape[1] <= _MOST_COLUMNS:
        raise InputError(
            f"The teacher must give one dense row of at most {_MOST_COLUMNS:,} numbers for each "
            f"text, as BertEmbedder does. For {len(texts):,} texts, {name} gave a "
            f"{type(rows).__name__} of shape {shape}."
        )
    rows = np.asarray(rows, np.float32)
    if not np.isfinite(rows).all():
        raise InputError(f"The teacher, {name}, gave NaN or infinity. Check it on your documents.")
    return unit_rows(rows)
