"""Run benchmarks: python -m tests.benchmarks [--write] DATA_FOLDER [MODULE[.FUNCTION] ...]"""

import argparse
import importlib
from pathlib import Path

from tests.benchmarks import tables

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
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="put the rows into the manual")
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=MODULES, help=", ".join(MODULES))
    arguments = parser.parse_args()
    tables.settings["write"] = arguments.write
    for name in arguments.names:
        module, _, only = name.partition(".")
        for benchmark in importlib.import_module(f"tests.benchmarks.{module}").BENCHMARKS:
            if only in ("", benchmark.__name__):
                benchmark(arguments.folder)
