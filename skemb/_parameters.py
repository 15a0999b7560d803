"""What the parameters that several estimators share may be. A name means the same on each."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, NoReturn

import numpy as np
import Stemmer
from sklearn.utils import check_random_state

from skemb.exceptions import InputError

Auto = Literal["auto"]
Seed = int | np.random.RandomState | None
Split = Callable[[str], Iterable[str]]
StopWords = str | Collection[str | int] | None
TermFrequency = Literal["raw", "log", "binary"]
InverseFrequency = Literal["smooth", "standard", "plus_one"] | None
Analysis = Literal["word", "char", "char_wb"]
Norm = Literal["l2", "l1"] | None
LossName = Literal["negative", "hierarchical", "softmax"]


class Options[Meaning](dict[Any, Meaning]):
    """What each value of a parameter stands for. An unknown value is an error, never a default."""

    def __init__(self, parameter: str, meanings: Mapping[Any, Meaning]) -> None:
        super().__init__(meanings)
        self._parameter = parameter

    def __missing__(self, value: Any) -> NoReturn:
        raise InputError(
            f"{self._parameter} must be {one_of(*self).description}, not {value!r:.80}. Correct "
            "it, and fit again."
        )


class Rule(NamedTuple):
    description: str
    accepts: Callable[[Any], bool]

    def __or__(self, other: Rule) -> Rule:
        return Rule(
            f"{self.description} or {other.description}",
            lambda value: self.accepts(value) or other.accepts(value),
        )

    def check(self, owner: str, name: str, value: Any) -> None:
        if not self.accepts(value):
            raise InputError(f"{owner}: {name} must be {self.description}, not {value!r:.80}.")


def generator(random_state: Seed, *history: int) -> np.random.Generator:
    """The random numbers of a fit. With a `history`, one seed gives an unrelated sequence."""
    return np.random.default_rng(
        [*check_random_state(random_state).randint(2**31, size=4), *history]
    )


def is_integer(value: Any) -> bool:
    return type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))


def is_word(value: Any) -> bool:
    """A string, or the id of an item."""
    return isinstance(value, str) or is_integer(value)


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def integer(low: int, high: float = math.inf) -> Rule:
    bounds = f"of {low} or more" if high == math.inf else f"from {low} to {high:,}"
    return Rule(f"an integer {bounds}", lambda value: is_integer(value) and low <= value <= high)


def number(low: float, high: float = math.inf) -> Rule:
    bounds = f"of {low} or more" if high == math.inf else f"from {low} to {high}"
    return Rule(f"a number {bounds}", lambda value: is_number(value) and low <= value <= high)


def one_of(*choices: str | None) -> Rule:
    return Rule(
        " or ".join(map(repr, choices)),
        lambda value: isinstance(value, str | None) and value in choices,
    )


def _language(names: Collection[str]) -> Rule:
    return one_of(*names)._replace(description=f"one of the languages {', '.join(names)}")


def _is_word_list(value: Any) -> bool:
    is_list = isinstance(value, Collection) and not isinstance(value, str | bytes)
    return is_list and all(map(is_word, value))


def _is_range(value: Any) -> bool:
    is_pair = isinstance(value, tuple | list) and len(value) == 2 and all(map(is_integer, value))
    return is_pair and 1 <= value[0] <= value[1] <= 64


NONE = one_of(None)
AUTO = one_of("auto")
BOOLEAN = Rule("True or False", lambda value: isinstance(value, bool | np.bool_))
POSITIVE = Rule("a number above 0", lambda value: is_number(value) and value > 0)
WORDS = Rule("a list of words", _is_word_list)
NGRAM_RANGE = Rule("a pair of integers with 1 <= shortest <= longest <= 64", _is_range)
_SHARE = Rule(
    "a share from 0.0 to 1.0", lambda value: number(0, 1).accepts(value) and not is_integer(value)
)

# Snowball's languages that have a stop list, with their ISO 639-1 codes.
_CODES = """
    arabic:ar armenian:hy basque:eu catalan:ca czech:cs danish:da dutch:nl english:en esperanto:eo
    estonian:et finnish:fi french:fr german:de greek:el hindi:hi hungarian:hu indonesian:id irish:ga
    italian:it lithuanian:lt norwegian:no persian:fa polish:pl portuguese:pt romanian:ro russian:ru
    sesotho:st spanish:es swedish:sv turkish:tr
"""
STOP_LANGUAGES = Options("stop_words", dict(pair.split(":") for pair in _CODES.split()))

RULES = {
    "tokenizer": NONE | Rule("a function from a string to its tokens", callable),
    "lowercase": BOOLEAN,
    "strip_accents": BOOLEAN,
    "stop_words": NONE | WORDS | _language(STOP_LANGUAGES),
    "stemmer": NONE | _language(Stemmer.algorithms()),
    "min_count": AUTO | integer(1),
    "max_features": NONE | integer(1),
    "n_components": integer(1, 65_536),
    "n_jobs": NONE
    | Rule("an integer other than 0", lambda value: is_integer(value) and value != 0),
    "random_state": NONE
    | integer(0, 2**32 - 1)
    | Rule("a numpy RandomState", lambda value: isinstance(value, np.random.RandomState)),
    "verbose": BOOLEAN | integer(0),
    "window": integer(1, 100_000),
    "negative": integer(1, 1000),
    "negative_power": number(-10, 10),
    "subsample": one_of("auto", None) | POSITIVE,
    "epochs": AUTO | integer(1, 1_000_000),
    "learning_rate": POSITIVE,
    "tf": one_of("raw", "log", "binary"),
    "weighting": one_of("uniform", "idf", "sif"),
    "center": BOOLEAN,
    "norm": one_of("l1", "l2", None),
    "idf": one_of("smooth", "standard", "plus_one", None),
    "log_base": Rule("a number above 1", lambda value: is_number(value) and value > 1),
    "ngram_range": NGRAM_RANGE,
    "analyzer": one_of("word", "char", "char_wb"),
    "min_df": integer(1) | _SHARE,
    "max_df": integer(1) | _SHARE,
    "vocabulary": NONE | Rule("a list of terms or a dict from term to column", _is_word_list),
    "window_weights": one_of("flat", "harmonic"),
    "association": one_of("ppmi", "count"),
    "context_power": Rule(
        "above 0 and at most 1", lambda value: is_number(value) and 0 < value <= 1
    ),
    "laplace": number(0),
    "shift": POSITIVE,
    "max_contexts": one_of("auto", None) | integer(1),
    "x_max": AUTO | POSITIVE,
    "alpha": number(0),
    "use_bias": BOOLEAN,
    "char_ngram_range": NGRAM_RANGE,
    "n_buckets": integer(1, 2**30),
    "k1": number(0),
    "b": number(0, 1),
    "feedback": integer(0),
}
