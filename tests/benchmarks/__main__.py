"""Run benchmarks: python -m tests.benchmarks DATA_FOLDER [MODULE[.FUNCTION] ...]"""

import argparse
import importlib
from pathlib import Path

MODULES = [
    "word2vec",
    "counts",
    "text",
    "rankers",
    "index",
    "duplicates",
    "dense",
    "relevance",
    "trained",
    "training",
    "classifier",
    "vectors",
    "scale",
    "workers",
    "memory",
    "contextual",
    "embedder",
    "sweep",
    "defaults",
    "start_up",
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("names", nargs="*", default=MODULES, help=", ".join(MODULES))
arguments = parser.parse_args()
for name in arguments.names:
    module, _, only = name.partition(".")
    for benchmark in importlib.import_module(f"tests.benchmarks.{module}").BENCHMARKS:
        if only in ("", benchmark.__name__):
            benchmark(arguments.folder)
