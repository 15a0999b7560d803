"""One description for each shared parameter and attribute, filled into class docstrings."""

import inspect
from string import Template
from typing import TypeVar

Class = TypeVar("Class", bound=type)

_SHARED = {
    "text": """
        tokenizer : callable or None, default=None
            Splits a string into tokens, after `lowercase` and `strip_accents` have acted on it.
            None takes runs of Unicode letters, marks, digits and "_", and each Han character.
        lowercase : bool, default=True
        strip_accents : bool, default=False
            Remove the accents of Latin, Greek and Cyrillic letters.
        stop_words : "english", list of str or None, default=None
            Tokens to drop. They are lower-cased and stripped as the text is.
    """,
    "vocabulary": """
        min_count : int or "auto", default="auto"
            Drop words that occur less often. "auto" takes 5, 3, 2 or 1: the highest that loses
            few of the tokens.
        max_features : int or None, default=None
            Keep at most this many of the commonest words.
    """,
    "sampling": """
        negative : int, default=5
            Noise words for each prediction, drawn by their count to the power 0.75.
        subsample : float, "auto" or None, default="auto"
            Each epoch keeps a token of relative frequency f with probability
            sqrt(subsample / f). "auto" is 2e-4, or one over the number of words if that is
            more. None keeps every token.
        epochs : int or "auto", default="auto"
            "auto" makes 5 to 100 passes, so as to see five million tokens.
    """,
    "n_jobs": """
        n_jobs : int or None, default=None
            Threads; -1 is every core. The result does not depend on them.
    """,
    "lock_free_n_jobs": """
        n_jobs : int or None, default=None
            Threads; -1 is every core. Several threads update the vectors without locks, so only
            one thread gives the same bits for the same `random_state`.
    """,
    "training": """
        random_state : int, RandomState or None, default=None
        verbose : bool, default=False
            Show a progress bar with the loss.
    """,
    "word_attributes": """
        word_vectors_ : WordVectors
            Ordered by falling count, and then by word.
        vocabulary_ : dict of str to int
            The row of each word.
        word_counts_ : ndarray of shape (n_words,)
        min_count_ : int
        mean_ : ndarray
            The mean training document, which `transform` subtracts; empty if it does not centre.
    """,
    "trained_attributes": """
        context_vectors_ : ndarray of shape (n_words, n_components)
        loss_curve_ : list of float
            The mean loss of a prediction in each epoch.
        n_epochs_ : int
    """,
}
_BLOCKS = {name: inspect.cleandoc(text) for name, text in _SHARED.items()}


def with_shared_docs(cls: Class) -> Class:
    """Replace each `$name` line of a class's docstring."""
    cls.__doc__ = Template(inspect.cleandoc(cls.__doc__ or "")).substitute(_BLOCKS)
    return cls
