"""The dense search against faiss's flat index, and what an update costs."""

import os
from functools import cache, partial
from operator import itemgetter
from unittest import mock

import numpy as np

import skemb
from skemb._native.codegen import cpu_has
from tests.benchmarks.harness import (
    HEADLINE_RUNS,
    THREADS,
    in_turn,
    isolated,
    measure,
)
from tests.benchmarks.rankers import FAMILY, K, collections
from tests.benchmarks.tables import report

N_QUERIES = 1000


@cache
def embedded(folder):
    """Wikipedia's paragraphs and eight-word queries, by models of a twelfth of the paragraphs."""
    texts, queries = [*collections(folder)][-1][1:]
    models = {"LSA": skemb.LSA(), "TextEmbedder": skemb.TextEmbedder(random_state=0)}
    return {
        name: (
            model.fit(texts[::12]).transform(texts),
            model.transform(queries["short"][:N_QUERIES]),
        )
        for name, model in models.items()
    }


def enlarged(vectors, times):
    """Each further row is a paragraph plus half of another, so that none is a duplicate."""
    random, out = np.random.default_rng(0), np.tile(vectors, (times, 1))
    for copy in np.split(out, times)[1:]:
        copy += random.permutation(vectors) / 2
    return out


def fitted(vectors):
    return skemb.CosineRanker(n_jobs=THREADS).fit(vectors)


def against_flat_index(vectors, queries, times):
    import faiss

    fitted(vectors[:2000])  # loads the kernels
    vectors = enlarged(vectors, times)
    ranker, our_fit = measure(lambda: fitted(vectors))
    queries = queries[queries.any(axis=1)]
    faiss.normalize_L2(vectors)
    faiss.normalize_L2(queries)
    index = faiss.IndexFlatIP(vectors.shape[1])
    their_fit = measure(lambda: index.add(vectors))[1]

    def peer(batch):
        # By default, 1,000 queries of 100 features are too few for BLAS, and are far slower.
        faiss.cvar.distance_compute_blas_threshold = 1 if len(batch) > 1 else 1 << 30
        return index.search(batch, K)

    def timed(search, is_batch, fit):
        batches = [queries] if is_batch else queries[:50, None]
        found, cost = measure(lambda: np.vstack([search(batch)[0] for batch in batches]))
        same = np.isclose(found, expected[: len(found)], atol=1e-5).mean()
        return fit | {"Seconds": cost["Seconds"] / len(batches), "the same scores": f"{same:.0%}"}

    def peer_on(n_threads, is_batch):
        faiss.omp_set_num_threads(n_threads)
        return timed(peer, is_batch, their_fit)

    expected, rows = peer(queries)[0], {}
    ranker.search(queries), ranker.search(queries[:1])
    for is_batch, title in (True, f"{len(queries):,} queries"), (False, "one query"):
        contenders = {
            "skemb": partial(timed, ranker.search, is_batch, our_fit),
            "faiss": partial(peer_on, THREADS, is_batch),
            "on one thread": partial(peer_on, 1, is_batch),  # further threads can slow it down
        }
        found = in_turn(contenders, HEADLINE_RUNS if times == 1 else 1)
        ours, *theirs = found.values()
        task = f"Dense rows, {title} of {len(vectors):,} by {vectors.shape[1]}"
        rows[task] = {"skemb": ours, "faiss": min(theirs, key=itemgetter("Seconds"))}
    return rows


def against_faiss(folder):
    """faiss's OpenBLAS is too old to know recent CPUs, so it is told to use AVX-512."""
    widest = {"OPENBLAS_CORETYPE": "SkylakeX"} if cpu_has("avx512bw") else {}
    with mock.patch.dict(os.environ, widest):
        for name, times in ("LSA", 1), ("TextEmbedder", 1), ("LSA", 10):
            for task, results in isolated(
                against_flat_index, *embedded(folder)[name], times
            ).items():
                report(FAMILY, task, results)


def upkeep(folder, n_updates=200):
    vectors, queries = embedded(folder)["TextEmbedder"]
    query = queries[:1]
    ranker, refit = measure(lambda: fitted(vectors))
    ranker.add(query).search(query)
    _, cost = measure(lambda: [ranker.add(row).search(query) for row in vectors[:n_updates, None]])
    cost["Seconds"] /= n_updates
    task = f"Dense rows, `add` and `find` in {len(vectors):,} by {vectors.shape[1]}"
    report(FAMILY, task, {"skemb": cost, "a refit": refit})


BENCHMARKS = [against_faiss, upkeep]
