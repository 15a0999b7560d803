"""Rank by exact words and by meaning at once."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self, cast

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator

from skemb._docs import with_shared_docs
from skemb._estimator.base import FittedAttribute, TextEstimator, defaults_of
from skemb._parameters import NONE, Rule, Seed, Split, StopWords, number
from skemb._text.documents import Documents, checked_documents
from skemb._text.partitions import client_of
from skemb.embedder.text_embedder import TextEmbedder
from skemb.exceptions import InputError
from skemb.ranking._fusion import Fusion, is_unbounded
from skemb.ranking._ids import Ids
from skemb.ranking._ranker import Ranker
from skemb.ranking._shards.fused import FusedShards, placed
from skemb.ranking.cosine import CosineRanker
from skemb.ranking.lexical import BM25Ranker
from skemb.vectors.centroid import CentroidDocEmbedder

_FEEDBACK = 5
_UNBOUNDED_WEIGHT = 1.5  # where a cosine's is 1; it keeps a known document near the top
_SHARED = "tokenizer lowercase strip_accents stop_words stemmer n_jobs random_state".split()


def _are_rankers(value: Any) -> bool:
    is_list = isinstance(value, list | tuple) and len(value) > 0
    return is_list and all(isinstance(item, Ranker) for item in value)


def _are_weights(value: Any) -> bool:
    is_list = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)
    return is_list and all(map(number(0).accepts, value)) and any(value)


@with_shared_docs
class HybridRanker(Ranker[Fusion | FusedShards]):
    """Rank documents by a weighted mean of several rankers' scores, by default words and meaning.

    Cosines and Jaccard scores are used as they are. BM25 and matching scores are first divided by
    the query's best score in the whole collection. A score is therefore at most 1, and does not
    depend on `k` or `among`. If no ranker knows any word of a query, the query has no hits, even
    though :class:`TextEmbedder` could build a vector from its letters.

    The parameters from `tokenizer` on are passed to every skemb estimator inside `rankers` that is
    not frozen and has that parameter at its default. As with the other rankers, the index of a Dask
    collection stays on the cluster's workers until you call `collect`.

    Parameters
    ----------
    rankers : list of rankers or None, default=None
        The rankers to combine, which are cloned and fitted on the collection. None means
        ``[BM25Ranker(feedback=5), CosineRanker(TextEmbedder())]``. The parameters of the rankers
        that you give are named as ``make_pipeline`` would name them, such as ``bm25ranker__k1``.
    weights : list of float or None, default=None
        The weight of each ranker. Only the ratios matter. None gives 1.5 to `BM25Ranker` and
        `MatchingScoreRanker`, and 1 to the others.
    $text
    $in_step_n_jobs
    random_state : int, RandomState or None, default=None
        Seeds the models inside `rankers`. Pass an int to get the same ranking from every fit.

    Attributes
    ----------
    rankers_ : list of rankers
        Copies of the fitted rankers, with the current documents and ids. Changing them does not
        change this ranker.
    weights_ : ndarray of shape (n_rankers,)
        The weight of each ranker, scaled so that they sum to 1.
    $collection_attributes

    See Also
    --------
    BM25Ranker : Much faster, and a little better at finding one known document by its words.
    CosineRanker : Ranks by any one kind of vector.

    Examples
    --------
    >>> texts = ["the kitten drinks milk", "a kitten naps", "the lorry carries bricks"]
    >>> ranker = HybridRanker(stemmer="english", random_state=0).fit(texts)
    >>> [position for position, score in ranker.find("napping", k=2)]
    [1, 0]
    >>> ranker.find("zzz")
    []
    """

    _rules: ClassVar = {
        "rankers": NONE | Rule("a list of skemb's rankers, such as [BM25Ranker()]", _are_rankers),
        "weights": NONE | Rule("a list of numbers of 0 or more that are not all 0", _are_weights),
    }
    _fit_types = Fusion, Ids

    def __init__(
        self,
        rankers: Sequence[Ranker[Any]] | None = None,
        *,
        weights: Sequence[float] | None = None,
        tokenizer: Split | None = None,
        lowercase: bool = True,
        strip_accents: bool = False,
        stop_words: StopWords = None,
        stemmer: str | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.rankers = rankers
        self.weights = weights
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.stemmer = stemmer
        self.n_jobs = n_jobs
        self.random_state = random_state

    @property
    def rankers_(self) -> list[Ranker[Any]]:
        fit = self._current_fit
        return [part.fitted(fit.record) for part in fit.model.parts]

    weights_ = FittedAttribute[np.ndarray]("model.weights")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters by name.

        Parameters
        ----------
        deep : bool, default=True
            Whether to include each of the given rankers and its parameters.

        Returns
        -------
        dict
            Maps each parameter's name to its value.
        """
        params = super().get_params(deep=deep)
        for name, ranker in _by_name(self.rankers).items() if deep else ():
            params[name] = ranker
            params |= {f"{name}__{key}": value for key, value in ranker.get_params().items()}
        return params

    @with_shared_docs
    def set_params(self, **params: Any) -> Self:
        """Set parameters of this ranker or of the rankers inside it.

        Parameters
        ----------
        **params : dict
            New values for any of the names that `get_params` lists.

        $returns_self
        """
        self.rankers = params.pop("rankers", self.rankers)
        named = _by_name(self.rankers)
        replaced = {name: params.pop(name) for name in named if name in params}
        inner = {path: params.pop(path) for path in [*params] if path.split("__")[0] in named}
        named |= replaced
        if replaced:
            self.rankers = list(named.values())
        for name, ranker in named.items():  # by the names that they had before the call
            prefix = f"{name}__"
            own = {
                path.removeprefix(prefix): inner[path] for path in inner if path.startswith(prefix)
            }
            if own:
                ranker.set_params(**own)
        return super().set_params(**params)

    def _index(self, X: Documents) -> Fusion | FusedShards:
        default = [BM25Ranker(feedback=_FEEDBACK), CosineRanker(TextEmbedder())]
        rankers = clone(default if self.rankers is None else list(self.rankers))
        weights = self.weights
        if weights is None:
            weights = [_UNBOUNDED_WEIGHT if is_unbounded(ranker) else 1 for ranker in rankers]
        if len(weights) != len(rankers):
            raise InputError(
                f"There are {len(weights)} weights for {len(rankers)} rankers. Give one for each."
            )
        _pass_on(self, rankers)
        texts = cast(Any, X).persist() if client_of(X) else list(checked_documents(X))
        shares = np.divide(weights, np.sum(weights, dtype=np.float64)).tolist()
        return placed(Fusion.of([ranker.fit(texts) for ranker in rankers], shares))


def _by_name(rankers: Any) -> dict[str, Ranker[Any]]:
    """Rankers of one class are numbered. What `fit` will refuse has no names."""
    if not _are_rankers(rankers):
        return {}
    names = [type(ranker).__name__.lower() for ranker in rankers]
    return {
        name if names.count(name) == 1 else f"{name}-{names[: i + 1].count(name)}": rankers[i]
        for i, name in enumerate(names)
    }


def _pass_on(hybrid: HybridRanker, value: Any) -> None:
    """Set the shared parameters on the estimators in `value`, which must be clones."""
    if isinstance(value, list | tuple):
        for item in value:
            _pass_on(hybrid, item)
    if not isinstance(value, BaseEstimator) or isinstance(value, FrozenEstimator):
        return
    params = value.get_params(deep=False)
    kind: type = type(value)
    # This one tokenises by the options of the estimator that it wraps, and warns of its own.
    is_wrapper = isinstance(value, CentroidDocEmbedder) and hasattr(value.word_model, "get_params")
    if isinstance(value, TextEstimator) and not is_wrapper:
        for name in params.keys() & _SHARED:
            given = getattr(hybrid, name)
            if (
                params[name] is defaults_of(kind).get(name)
                and given is not defaults_of(HybridRanker)[name]
            ):
                setattr(value, name, clone(given, safe=False))
    _pass_on(hybrid, list(params.values()))
