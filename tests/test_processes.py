"""What only a new process can show."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FIT = """
import hashlib, skemb
from tests.corpora import topical
model = skemb.SkipGram(n_components=9, epochs=3, random_state=0).fit(topical()[0])
print(hashlib.sha256(model.word_vectors_.matrix.tobytes()).hexdigest(), *model.vocabulary_)
"""


def start(code, **environment):
    command = [sys.executable, "-c", code]
    environment = {**os.environ, **environment}
    return subprocess.Popen(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True)


def finish(process):
    printed = process.communicate()[0]
    assert process.returncode == 0
    return printed


def test_workers_on_a_cold_cache_agree_whatever_the_hash_seed(tmp_path):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path)}
    workers = [start(FIT, PYTHONHASHSEED=seed, **cache) for seed in "12"]
    printed = [finish(worker) for worker in workers] + [finish(start(FIT, **cache))]
    assert len(set(printed)) == 1
    assert list(tmp_path.rglob("*.nbc"))


def test_it_runs_with_nowhere_to_cache():
    refuse_writes = """
import tempfile
def refuse(*args, **kwargs):
    raise PermissionError
tempfile.TemporaryFile = refuse
"""
    uncached = "assert skemb._text.scanner.find_tokens.stats.cache_path is None"
    assert "cat" in finish(start(refuse_writes + FIT + uncached, NUMBA_CACHE_DIR=""))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_can_use_threads():
    code = """
import os, skemb
from tests.corpora import zipfian
texts = zipfian(2000, 200)
model = skemb.CBOW(epochs=1, n_jobs=2).fit(texts)
if os.fork() == 0:
    print(model.transform(texts).shape, flush=True)
    os._exit(0)
os.wait()
"""
    assert finish(start(code)) == "(2000, 100)\n"


FORK_DURING = """
import multiprocessing, threading, time, numpy as np, skemb
from numba.core.compiler_lock import global_compiler_lock
from skemb._text.spellings import SpellingTable

vectors = skemb.WordVectors(["a", "b"], np.eye(2))
model = skemb.CentroidDocEmbedder(vectors, norm="l2").fit(["a"])
add_words, has_begun = SpellingTable.add_words, threading.Event()

def slowly(*arguments):
    if not has_begun.is_set():
        with LOCK:
            has_begun.set()
            time.sleep(1)
    return add_words(*arguments)

SpellingTable.add_words = slowly
threading.Thread(target=model.transform, args=(["b"],)).start()
has_begun.wait()
child = multiprocessing.get_context("fork").Process(target=model.transform, args=(["b"],))
child.start()
child.join(60)
print(child.exitcode)
child.kill()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(
    "lock", ["threading.Lock()", "global_compiler_lock"], ids=["building", "compiling"]
)
def test_a_fork_during_another_threads_first_transform_does_not_hang(lock):
    assert finish(start(FORK_DURING.replace("LOCK", lock))) == "0\n"


def test_the_first_transform_imports_nothing_that_a_fork_could_find_locked():
    code = """
import pickle, sys, skemb
from numba.core.compiler_lock import global_compiler_lock
class Watcher:
    def find_spec(self, name, *_):
        if not global_compiler_lock.is_locked():
            print(name)
names = "TfIdf-chosen TfIdf-char LSA FastTextEmbedder Doc2Vec BM25Ranker CosineRanker Phrases"
models = [pickle.load(open(f"tests/data/pickles/0.1.0/{n}.pickle", "rb")) for n in names.split()]
sys.meta_path.insert(0, Watcher())
for model in models:
    model.set_params(n_jobs=2).transform(["the cat sat " * 100] * 1000)
"""
    assert finish(start(code)) == ""
