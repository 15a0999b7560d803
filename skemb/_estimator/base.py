"""What every skemb estimator has in common."""

import copy
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import contextmanager
from functools import cached_property, wraps
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_random_state

from skemb._docs import Class
from skemb._native.jit import restore_interrupt
from skemb._parameters import RULES, Rule
from skemb._text.documents import Documents
from skemb._text.lexicon import Lexicon
from skemb._text.partitions import Partitions, is_spread
from skemb._text.tokenizer import Tokenizer
from skemb._text.vocabulary import positions


class TextEstimator(BaseEstimator):
    """Checks parameters, declares text input, and makes a fit all or nothing."""

    _rules: ClassVar[Mapping[str, Rule]] = {}  # where a class differs from the shared rules
    _caches: ClassVar[Set[str]] = frozenset()  # what is derived from the fitted state

    tokenizer: Any
    lowercase: Any
    strip_accents: bool
    stop_words: Any
    n_jobs: int | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        for name in reversed(self.__dict__):  # noqa: SIM110  # a generator takes a microsecond
            if name[-1] == "_":
                return True
        return False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        members = ((name, getattr(cls, name, None)) for name in dir(cls))
        cls._caches = {name for name, member in members if isinstance(member, cached_property)}

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {name: value for name, value in state.items() if name not in self._caches}

    def __setattr__(self, name: str, value: Any) -> None:
        if name[0] != "_" and name[-1] != "_":  # a parameter, which the caches may depend on
            self._drop_caches()
        super().__setattr__(name, value)

    def _drop_caches(self) -> None:
        for name in self._caches:
            self.__dict__.pop(name, None)

    def _require_fit(self) -> None:
        # check_is_fitted builds the tags, which takes longer than a short document does.
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _tokenizer(self) -> Tokenizer:
        return Tokenizer(self.tokenizer, self.lowercase, self.strip_accents, self.stop_words)

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31, size=4))

    @contextmanager
    def _fitting(self, keep_state: bool = False) -> Iterator[None]:
        """After an error or Ctrl-C inside this block, the estimator is as it was before."""
        rules = {**RULES, **self._rules}
        for name, value in self.get_params(deep=False).items():
            if name in rules:  # a user's subclass may add parameters
                rules[name].check(type(self).__name__, name, value)
        before = vars(self).copy()
        try:
            for name in before:
                if name.endswith("_") and not keep_state:
                    delattr(self, name)
            self._drop_caches()
            yield
        except BaseException as error:
            self.__dict__ = before
            restore_interrupt(error)
            raise


class WordLookup(TextEstimator):
    """For an estimator that keeps its words as a list, which pickles faster than a dict."""

    words_: list[str]

    @cached_property
    def vocabulary_(self) -> dict[str, int]:
        """The row of each word."""
        self._require_fit()
        return positions(self.words_)

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self._tokenizer(), self.words_)


def keeps_index(cls: Class) -> Class:
    """With pandas output, scikit-learn 1.6 keeps the index of a DataFrame but not of a Series."""

    def indexed(method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def call(self: Any, X: Any, *arguments: Any, **options: Any) -> Any:
            rows = method(self, X, *arguments, **options)
            if hasattr(rows, "iloc") and hasattr(X, "iloc"):
                rows.index = X.index
            return rows

        return call

    for name in {"transform", "fit_transform"} & set(vars(cls)):
        setattr(cls, name, indexed(vars(cls)[name]))
    return cls


@keeps_index
class TextTransformer(TransformerMixin, TextEstimator):
    """Documents in, one row per document out.

    `_fit` returns the training documents as `_encode` would give them, so that `fit_transform`
    reads its input once and still equals `fit` and then `transform`.
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags

    def fit(self, X: Documents, y: Any = None) -> Self:
        """Learn from documents.

        Parameters
        ----------
        X : iterable of str or of lists of str
            The documents, read once. A one-column table works too.
        y : ignored

        Returns
        -------
        self
        """
        with self._fitting():
            self._fit(X)
        return self

    def fit_transform(self, X: Documents, y: Any = None) -> Any:
        """The same as ``fit(X).transform(X)``, but `X` is read once."""
        if is_spread(X):
            return self.fit(X).transform(X)
        with self._fitting():
            return self._transform(self._fit(X))

    def transform(self, X: Documents) -> Any:
        """Turn each document into one float32 row.

        Parameters
        ----------
        X : iterable of str or of lists of str
            The documents, read once. A one-column table works too.

        Returns
        -------
        ndarray or CSR matrix of shape (n_documents, n_features_out)
            For a Dask bag or Series, a lazy Dask array of such blocks.
        """
        self._require_fit()
        if is_spread(X):
            frozen = copy.copy(self)  # the result is lazy, and must not follow a later fit
            return Partitions.of(X).map(frozen._rows).to_rows(self._rows([]))
        return self._rows(X)

    def _rows(self, X: Documents) -> Any:
        return self._transform(self._encode(X))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The name of each output column. `input_features` is ignored."""
        self._require_fit()
        return np.array(self._feature_names(), dtype=object)

    def _numbered_names(self, n_features: int) -> list[str]:
        return [f"{type(self).__name__.lower()}{i}" for i in range(n_features)]

    def _fit(self, X: Documents) -> Any:
        raise NotImplementedError

    def _encode(self, X: Documents) -> Any:
        raise NotImplementedError

    def _transform(self, encoded: Any) -> Any:
        raise NotImplementedError

    def _feature_names(self) -> Any:
        raise NotImplementedError
