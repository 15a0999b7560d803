import ast
import subprocess
import sys
from pathlib import Path

import pytest

import skemb

LAYERS = [
    "exceptions",
    "results",
    "_migrations",
    "_parameters",
    "_docs",
    "_native",
    "_text",
    "_estimator",
    "vectors",
    "counts",
    "trained",
    "ranking",
    "contextual",
    "evaluation",
    "plot",
]
PACKAGE = Path(skemb.__file__).parent


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            base = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = [(base + alias.name).split(".") for alias in node.names]
            yield from (name[1] for name in names if name[0] == "skemb")


def test_imports_run_one_way():
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        own = LAYERS.index(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
        assert set(imported_layers(path)) <= set(LAYERS[: own + 1]), path


def run(code):
    return subprocess.run(
        [sys.executable, "-c", code], cwd=PACKAGE.parent, capture_output=True, text=True
    )


def test_no_extra_is_imported_with_the_package():
    extras = "{'torch', 'transformers', 'h5py', 'dask', 'matplotlib'}"
    assert run(f"import sys, skemb; print({extras} & set(sys.modules))").stdout == "set()\n"


@pytest.mark.parametrize(
    ("module", "use", "extra"),
    [
        ("torch", "skemb.ELMo().fit(['a b'])", "contextual"),
        ("torch", "skemb.BertEmbedder().fit(['a b'])", "contextual"),
        ("matplotlib", "import skemb.plot", "plot"),
    ],
)
def test_a_missing_extra_names_its_install_command(module, use, extra):
    assert (
        f'pip install "skemb[{extra}]"'
        in run(f"import sys, skemb; sys.modules['{module}'] = None; {use}").stderr
    )
