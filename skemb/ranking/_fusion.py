"""The model of `HybridRanker`: a weighted sum of the scores of other rankers' models.

A search must not score every document with a dense model, which is by far the dearest part. It
takes that model's best documents, and knows that no other scores more there than the last of them.
The sparse models score everything, and so tell which few others could still reach the top.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from skemb._estimator.base import fit_of, with_fit
from skemb._estimator.fit import Fit, State
from skemb._estimator.inner import unfrozen
from skemb._native.caching import derived
from skemb._native.sizes import ceil_div, require_size
from skemb._native.threads import run_jobs
from skemb._text.documents import Documents, checked_documents
from skemb.ranking._cosines import Cosines
from skemb.ranking._ids import Ids
from skemb.ranking._ranker import Ranker
from skemb.ranking._searchable import NEARLY_ONE, Searchable, Wanted
from skemb.ranking.lexical import BM25Ranker, MatchingScoreRanker
from skemb.results import SearchResult
from skemb.vectors._lookup import WordLookup
from skemb.vectors._top_k import best_first, empty_heaps, offer_rows
from skemb.vectors._word_model import WordModel
from skemb.vectors.centroid import CentroidDocEmbedder

_SCORES_AT_ONCE = 1 << 21
_FEW_DOCUMENTS = 2500  # which are quicker scored in full; so many more for each of up to 8 queries
_DEPTH = 96  # documents beyond k that each part puts forward
_MOST_LOOKED_UP = 1 / 8  # of the documents
_SLACK = 1e-5  # covers the rounding of a sum, and what is rounded up to 1
_HUGE = float(np.finfo(np.float32).max)


def is_unbounded(ranker: Ranker[Any]) -> bool:
    """Whether its scores have no scale of their own, as a cosine has."""
    return isinstance(ranker, BM25Ranker | MatchingScoreRanker)


@dataclass(frozen=True, eq=False)
class Part:
    ranker: Ranker[Any]  # which is not fitted
    model: Searchable[Any]
    weight: float

    def fitted(self, ids: Ids) -> Ranker[Any]:
        return with_fit(self.ranker, Fit(self.model, ids))

    @property
    def is_dense(self) -> bool:
        return not is_unbounded(self.ranker) and self.model.as_vectors is None

    def guesses(self, texts: list[Any], n_jobs: int | None) -> np.ndarray:
        """For each text, whether its vector comes from the letters of unknown words alone."""
        if (lookup := self._subword_lookup) is None:
            return np.zeros(len(texts), np.bool_)
        return lookup.reader.lexicon.encode(texts, n_jobs).lengths == 0

    @property
    def _subword_lookup(self) -> WordLookup | None:
        vectorizing = self.model.vectorizing if isinstance(self.model, Cosines) else None
        if vectorizing is None or vectorizing.vectorizer is None:
            return None
        vectorizer = unfrozen(vectorizing.vectorizer.original)
        if not isinstance(vectorizer, WordModel | CentroidDocEmbedder):
            return None
        lookup = fit_of(vectorizer).model.lookup
        return None if lookup.table.subwords is None else lookup


@dataclass(frozen=True, eq=False)
class FusedQueries:
    by_part: list[Any]
    guesses: np.ndarray  # (n_queries, n_parts)
    bests: np.ndarray | None = None  # the same; for a shard, the whole collection's best scores

    def __len__(self) -> int:
        return len(self.guesses)

    def __getitem__(self, rows: np.ndarray) -> FusedQueries:
        if len(rows) == len(self) == 1:
            return self
        bests = None if self.bests is None else self.bests[rows]
        return FusedQueries([queries[rows] for queries in self.by_part], self.guesses[rows], bests)


@dataclass(frozen=True, eq=False)
class Fusion:
    parts: tuple[Part, ...]  # whose weights sum to 1
    as_vectors = None

    @classmethod
    def of(cls, rankers: Sequence[Ranker[Any]], weights: Sequence[float]) -> Fusion:
        """From fitted rankers."""
        models = [fit_of(ranker).model for ranker in rankers]
        for model in models:
            require_size("a ranker's documents", model.n_documents, models[0].n_documents)
        unfitted = [with_fit(ranker, None) for ranker in rankers]
        return cls(tuple(map(Part, unfitted, models, weights, strict=True)))

    @property
    def n_documents(self) -> int:
        return self.parts[0].model.n_documents

    @property
    def weights(self) -> np.ndarray:
        return np.array([part.weight for part in self.parts])

    def read(self, X: Documents, n_jobs: int | None) -> FusedQueries:
        texts = list(checked_documents(X))
        by_part = [part.model.read(texts, n_jobs) for part in self.parts]
        guesses = [part.guesses(texts, n_jobs) for part in self.parts]
        return FusedQueries(by_part, np.array(guesses).T)

    def own_queries(self, n_jobs: int | None) -> FusedQueries:
        by_part = [part.model.own_queries(n_jobs) for part in self.parts]
        return FusedQueries(by_part, np.zeros((self.n_documents, len(by_part)), np.bool_))

    def first_twins(self, n_jobs: int | None) -> np.ndarray:
        firsts = np.column_stack([part.model.first_twins(n_jobs) for part in self.parts])
        _, places, kinds = np.unique(firsts, return_index=True, return_inverse=True, axis=0)
        return places[kinds.ravel()]

    def added(self, X: Documents, n_jobs: int | None) -> Fusion:
        texts = list(checked_documents(X))
        return Fusion(tuple(replace(p, model=p.model.added(texts, n_jobs)) for p in self.parts))

    def removed(self, positions: np.ndarray, n_jobs: int | None) -> Fusion:
        models = [part.model.removed(positions, n_jobs) for part in self.parts]
        return Fusion(tuple(replace(p, model=m) for p, m in zip(self.parts, models, strict=True)))

    def scores(self, queries: FusedQueries, n_jobs: int | None) -> np.ndarray:
        totals, weights = self._sparse_totals(queries, n_jobs)
        dense = (self.parts[i].model.scores(queries.by_part[i], n_jobs) for i in self._dense)
        return _completed(totals, zip(weights.T[..., None], dense, strict=True))

    def search(self, queries: FusedQueries, wanted: Wanted, n_jobs: int | None) -> SearchResult:
        result = best_first(empty_heaps(len(queries), wanted.k, self.n_documents))  # with no hits
        if not result.scores.size:
            return result
        is_small = self.n_documents <= _FEW_DOCUMENTS * min(len(queries), 8)
        deep = Wanted(wanted.k + _DEPTH, among=wanted.among)
        leaders = [
            self.parts[i].model.search(queries.by_part[i], deep, n_jobs)
            for i in ([] if is_small else self._dense)
        ]
        step = ceil_div(_SCORES_AT_ONCE, self.n_documents)
        blocks = np.split(np.arange(len(queries)), range(step, len(queries), step))
        inner_jobs = n_jobs if len(blocks) == 1 else 1

        def work(rows: np.ndarray) -> None:
            if not leaders:
                _put_best(self.scores(queries[rows], inner_jobs), wanted, result, rows)
                return
            totals, weights = self._sparse_totals(queries[rows], inner_jobs)
            for i, row in enumerate(rows):
                dense = [
                    _DenseScores(self.parts[j].model, queries.by_part[j][rows[[i]]], weight, best)
                    for j, weight, found in zip(self._dense, weights[i], leaders, strict=True)
                    if weight and (best := _hits_of(found, row)).indices.size
                ]
                positions, scores = _contenders(totals[i], dense, wanted)
                _put_best(scores[None], wanted, result, rows[[i]], positions)

        run_jobs(work, blocks, n_jobs)
        return result

    @derived
    def _dense(self) -> list[int]:
        return [i for i, part in enumerate(self.parts) if part.is_dense]

    def _sparse_totals(
        self, queries: FusedQueries, n_jobs: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The sum over the sparse parts, and for each query the weights of the dense ones."""
        totals, has_hit = None, np.zeros((len(queries), 1), np.bool_)
        for i, (part, own) in enumerate(zip(self.parts, queries.by_part, strict=True)):
            if not part.is_dense:
                scores = part.model.scores(own, n_jobs)
                rivals = scores if queries.bests is None else queries.bests[:, [i]]
                best = rivals.max(axis=1, initial=0, keepdims=True)
                has_hit |= best > 0
                scale = np.where(best > 0, best, np.inf) if is_unbounded(part.ranker) else 1
                scores *= np.float32(part.weight) / scale
                totals = scores if totals is None else np.add(totals, scores, out=totals)
        if totals is None:
            totals = np.zeros((len(queries), self.n_documents), np.float32)
        weights = self.weights.astype(np.float32) * (has_hit | ~queries.guesses)
        return totals, weights[:, self._dense]

    def state(self) -> State:
        """As whole rankers, each of which knows how to open its own older states."""
        rankers = [part.fitted(Ids(self.n_documents)) for part in self.parts]
        return {"rankers": rankers, "weights": self.weights.tolist()}

    @classmethod
    def restore(cls, state: State) -> Fusion:
        return cls.of(state["rankers"], state["weights"])


class _DenseScores(NamedTuple):
    """Those of one query in a dense part."""

    model: Searchable[Any]
    query: Any
    weight: np.float32
    best: SearchResult  # at least one hit

    @property
    def ceiling(self) -> float:
        """No document outside `best` adds more."""
        return float(self.weight * max(self.best.scores[-1], 0))

    def at(self, positions: np.ndarray) -> np.ndarray:
        """`positions` are distinct and in order."""
        if len(positions) > _MOST_LOOKED_UP * self.model.n_documents:
            return self.model.scores(self.query, 1)[0, positions]
        found = self.model.search(self.query, Wanted(len(positions), among=positions), 1)
        scores, hits = np.zeros(len(positions), np.float32), _hits_of(found, 0)
        scores[positions.searchsorted(hits.indices)] = hits.scores
        return scores


def _contenders(
    totals: np.ndarray, dense: list[_DenseScores], wanted: Wanted
) -> tuple[np.ndarray, np.ndarray]:
    """Positions in order that hold all the wanted hits of one query, and their scores."""
    allowed = totals if wanted.among is None else totals[wanted.among]

    def chosen(places: np.ndarray) -> np.ndarray:
        return places if wanted.among is None else wanted.among[places]

    def scored(positions: np.ndarray) -> np.ndarray:
        return _completed(totals[positions], ((part.weight, part.at(positions)) for part in dense))

    if not dense:
        positions = chosen(allowed.nonzero()[0])
        return positions, scored(positions)
    # The best of each part give a score that the k-th hit has at least.
    sparse_best = chosen(_top(allowed[None], Wanted(wanted.k + _DEPTH)).indices[0])
    first = np.sort(np.concatenate([sparse_best, *(part.best.indices for part in dense)]))
    first = first[np.diff(first, prepend=-1) > 0]  # far quicker than np.unique
    scores = scored(first)
    hits = np.sort(scores[scores != 0])
    least = max(wanted.min_score, hits[-wanted.k].item() if len(hits) >= wanted.k else -np.inf)
    # The sparse parts must give any other document what the dense ones cannot.
    needed = least - _SLACK - sum(part.ceiling for part in dense)
    hopeful = chosen(np.flatnonzero(allowed >= min(max(needed, -_HUGE), _HUGE)))
    others = np.setdiff1d(hopeful, first, assume_unique=True)
    if not len(others):
        return first, scores
    positions = np.append(first, others)
    order = positions.argsort(kind="stable")
    return positions[order], np.append(scores, scored(others))[order]


def _completed(totals: np.ndarray, dense: Iterable[tuple[Any, np.ndarray]]) -> np.ndarray:
    """Add weighted scores in place. Every route ends here, and so rounds in the same way."""
    for weight, scores in dense:
        totals += np.multiply(scores, weight, out=scores)
    totals[totals >= NEARLY_ONE] = 1
    return totals


def _hits_of(result: SearchResult, row: int) -> SearchResult:
    is_hit = result.indices[row] >= 0
    return SearchResult(result.scores[row, is_hit], result.indices[row, is_hit])


def _top(scores: np.ndarray, wanted: Wanted) -> SearchResult:
    heaps = empty_heaps(len(scores), wanted.k, scores.shape[1], wanted.min_score)
    if heaps.size:
        offer_rows(heaps, scores, 0)
    return best_first(heaps, wanted.min_score)


def _put_best(
    scores: np.ndarray,
    wanted: Wanted,
    result: SearchResult,
    rows: np.ndarray,
    positions: np.ndarray | None = None,
) -> None:
    """`scores` has a column for each of some allowed `positions`, or else for every document."""
    if positions is None and wanted.among is not None:
        positions, scores = wanted.among, scores.take(wanted.among, axis=1)
    best, places = _top(np.where(scores, scores, np.float32(-np.inf)), wanted)
    result.scores[rows, : best.shape[1]] = best
    result.indices[rows, : best.shape[1]] = (
        places if positions is None else np.where(places >= 0, positions[places], -1)
    )
