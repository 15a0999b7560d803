"""What a new process pays before its first result."""

import os
import subprocess
import sys
import tempfile

from tests.benchmarks.harness import print_table

PROGRAM = """
from time import perf_counter as now
import sklearn.base
start = now()
import skemb
imported = now()
skemb.SkipGram().fit_transform(["the cat sat on the mat", "the dog sat on the log"])
print(imported - start, now() - imported)
"""


def start_up(folder):
    rows = {}
    with tempfile.TemporaryDirectory() as cache:
        for name in ("first ever", "later process"):
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            printed = subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment)
            seconds = map(float, printed.split())
            rows[name] = dict(zip(["Import", "First fit_transform"], seconds, strict=True))
    print_table("Seconds after importing scikit-learn", rows)


BENCHMARKS = [start_up]
