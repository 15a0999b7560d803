"""The dense search against faiss's flat index, and what filters, updates and loading cost."""

import os
import tempfile
from functools import cache, partial
from itertools import count, cycle, product
from pathlib import Path
from unittest import mock

import joblib
import numpy as np

import skemb
from skemb._native.codegen import cpu_has
from tests.benchmarks.harness import (
    THREADS,
    avx2_only,
    isolated,
    measure,
    print_table,
)
from tests.benchmarks.rankers import K, collections

N_QUERIES = 1000


@cache
def embedded(folder):
    """Wikipedia's paragraphs and eight-word queries, by models of a twelfth of the paragraphs."""
    texts, queries = next(rest for name, *rest in collections(folder) if name == "Wikipedia")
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


def fitted(vectors, n_jobs=1):
    return skemb.CosineRanker(n_jobs=n_jobs).fit(vectors)


def timed(search, queries):
    """Seconds for all the queries at once, and milliseconds for each of a hundred alone."""
    search(queries[:100])
    found, batch = measure(lambda: search(queries), 3)
    alone = measure(lambda: [search(queries[i : i + 1]) for i in range(100)], 2)[1]
    return found[0], batch["Seconds"], 10 * alone["Seconds"]


def race(vectors, queries, times):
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

    rows, best = {}, np.full(2, np.inf)
    for n_threads in (1, THREADS):
        faiss.omp_set_num_threads(n_threads)
        ours = timed(partial(ranker.set_params(n_jobs=n_threads).search, k=K), queries)
        expected, *theirs = timed(peer, queries)
        best = np.minimum(best, theirs)  # further threads can slow it down
        rows[f"{len(vectors):,} x {vectors.shape[1]}, {n_threads} threads"] = {
            "Batch, s": ours[1],
            "faiss, s": best[0],
            "Batch ratio": f"{best[0] / ours[1]:.1f}x",
            "One, ms": ours[2],
            "faiss, ms": best[1],
            "One's ratio": f"{best[1] / ours[2]:.1f}x",
            "Same scores": f"{np.isclose(ours[0], expected, atol=1e-5).mean():.1%}",
            "MB": our_fit["Peak MB"],
            "faiss, MB": their_fit["Peak MB"],
        }
    return rows


def against_faiss(folder):
    """faiss's OpenBLAS is too old to know recent CPUs, so it is told to use AVX-512."""
    widest = {"OPENBLAS_CORETYPE": "SkylakeX"} if cpu_has("avx512bw") else {}
    rows = {}
    with mock.patch.dict(os.environ, widest):
        for times, (vectors, queries) in product((1, 10), embedded(folder).values()):
            rows |= isolated(race, vectors, queries, times)
    print_table("Dense top ten", rows)


def with_avx2(folder):
    rows = {}
    with avx2_only(), mock.patch.dict(os.environ, {"FAISS_SIMD_LEVEL": "AVX2"}):
        for vectors, queries in embedded(folder).values():
            rows |= isolated(race, vectors, queries, 1)
    print_table("Dense top ten, held to AVX2", rows)


def filters(folder):
    vectors, queries = embedded(folder)["TextEmbedder"]
    ranker, draws = fitted(vectors), np.random.default_rng(0).random(len(vectors))
    options = {"None": {}, "min_score=0.8": {"min_score": 0.8}}
    options |= {f"among {share:.1%}": {"among": draws < share} for share in (0.5, 0.1, 0.01, 0.001)}
    rows = {}
    for name, option in options.items():
        _, batch, alone = timed(partial(ranker.search, k=K, **option), queries)
        rows[name] = {"Batch, s": batch, "One, ms": alone}
    print_table("Dense filters", rows)


def upkeep(folder):
    vectors, queries = embedded(folder)["TextEmbedder"]
    ranker, query, rows, ids = fitted(vectors), queries[:1], cycle(vectors[:, None]), count()
    ranker.search(query, K)
    with tempfile.TemporaryDirectory() as temporary:
        path = Path(temporary, "ranker")
        joblib.dump(ranker, path)
        steps = {
            "Fit from vectors and search": (5, lambda: fitted(vectors).search(query, K)),
            "Search": (500, lambda: ranker.search(query, K)),
            "Add one": (500, lambda: ranker.add(next(rows))),
            "Add one and search": (500, lambda: ranker.add(next(rows)).search(query, K)),
            "Remove one and search": (500, lambda: ranker.remove([next(ids)]).search(query, K)),
            "Map and search": (5, lambda: joblib.load(path, mmap_mode="r").search(query, K)),
        }
        table = {}
        for name, (n, step) in steps.items():
            cost = measure(lambda n=n, step=step: all(step() is not None for _ in range(n)))[1]
            table[name] = {"Mean ms": 1000 * cost["Seconds"] / n}
        print_table(f"Dense upkeep, {path.stat().st_size >> 20} MB stored", table)


BENCHMARKS = [against_faiss, with_avx2, filters, upkeep]
