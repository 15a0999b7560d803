import ast
import io
import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.base import BaseEstimator

import skemb
from skemb import evaluation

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
    "embedder",
    "ranking",
    "contextual",
    "evaluation",
    "plot",
]
# Of named tuples, of the arrays in numba's low-level API, and of scikit-learn's callbacks.
PUBLIC_IN_ALL_BUT_NAME = {"_asdict", "_replace", "_getvalue", "_init_callback_context"}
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


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def borrowed_private_names(source):
    """Those that a module imports, or reads from anything but itself, and does not define."""
    nodes = list(ast.walk(ast.parse(source)))
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    own |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    own |= {
        n.attr
        for n in nodes
        if isinstance(n, ast.Attribute) and is_self(n.value) and isinstance(n.ctx, ast.Store)
    }
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            yield from (alias.name for alias in node.names if is_private(alias.name))
        is_foreign = isinstance(node, ast.Attribute) and not is_self(node.value)
        if is_foreign and is_private(node.attr) and node.attr not in own | PUBLIC_IN_ALL_BUT_NAME:
            yield node.attr


def is_self(node):
    return isinstance(node, ast.Name) and node.id in ("self", "cls")


def test_no_module_uses_anothers_private_members():
    for path in [*PACKAGE.rglob("*.py"), *(Path(__file__).parents[1] / "examples").glob("*.py")]:
        assert not list(borrowed_private_names(path.read_text(encoding="utf-8"))), path


def test_that_check_finds_them():
    source = "from a import _b\nvectors._rows\nself._own = 1\nother._own\nrow._replace()"
    assert list(borrowed_private_names(source)) == ["_b", "_rows"]


def test_only_estimators_and_functions_for_users_have_public_paths():
    paths = (path.relative_to(PACKAGE).with_suffix("") for path in PACKAGE.rglob("*.py"))
    public = {".".join(("skemb", *p.parts)) for p in paths if not any(n[0] == "_" for n in p.parts)}
    exported = [getattr(module, name) for module in (skemb, evaluation) for name in module.__all__]
    homes = {getattr(member, "__module__", member.__name__) for member in exported}
    assert public == homes


ESTIMATORS = [
    member
    for member in map(vars(skemb).get, skemb.__all__)
    if isinstance(member, type) and issubclass(member, BaseEstimator)
]


@pytest.mark.parametrize("cls", ESTIMATORS)
def test_an_estimator_has_at_most_three_bases_of_ours(cls):
    assert sum(base.__module__.startswith("skemb.") for base in cls.__mro__[1:]) <= 3


def test_every_error_and_result_can_be_imported():
    with pytest.raises(skemb.exceptions.InputError):
        skemb.TfIdf().fit("one text")
    with pytest.raises(skemb.exceptions.UnknownWordError):
        skemb.WordVectors(["a"], [[1]])["b"]
    with pytest.raises(skemb.exceptions.VectorFileError):
        skemb.WordVectors.load(io.BytesIO(b"<html>"))
    assert type(skemb.BM25Ranker().fit(["a"]).search(["a"])) is skemb.results.SearchResult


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
