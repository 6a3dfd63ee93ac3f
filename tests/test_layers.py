"""Imports run down the layers and never in a circle, and folders keep their private members."""

import ast
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import topicsieve

PACKAGE = Path(topicsieve.__file__).parent
# From the top down. Folders in one layer do not import each other.
LAYERS = [
    ["__main__"],
    ["cli"],
    ["analysis"],
    ["loading"],
    ["curation", "novelty"],
    ["assignment"],
    ["studies", "datasets"],
    ["models"],
    ["report"],
    ["effects", "naming"],
    ["findings", "cells"],
    ["tables", "classification"],
    ["regularizers", "scores"],
    ["themes"],
    ["mentions", "search"],
    ["correlations", "encoders"],
    ["engine"],
    ["corpus"],
    ["text"],
    ["readers", "storage", "kernels"],
    ["arguments"],
    ["arrays", "errors", "progress", "__init__"],
]
LAYER = {folder: number for number, folders in enumerate(LAYERS) for folder in folders}
# Public despite their underscore.
NAMED_TUPLE_MEMBERS = {"_replace", "_asdict", "_fields", "_field_defaults", "_make"}


def parse(package):
    """Return each module's syntax tree, by its dotted name within the package."""
    trees = {}
    for path in package.rglob("*.py"):
        name = ".".join(path.relative_to(package).with_suffix("").parts)
        trees[name] = ast.parse(path.read_text(encoding="utf-8"))
    return trees


def folder(module):
    return module.partition(".")[0]


def imported_names(module, tree):
    """Yield the full dotted name of all that a module imports, by statement or by a call."""
    parent = f"topicsieve.{module}".rpartition(".")[0]
    for node in ast.walk(tree):
        match node:
            case ast.Import():
                yield from (alias.name for alias in node.names)
            case ast.ImportFrom():
                source = resolve_name("." * node.level + (node.module or ""), parent)
                yield from (f"{source}.{alias.name}" for alias in node.names)
            case ast.Call(args=[ast.Constant(str(name)), *_]):
                if ast.unparse(node.func).rpartition(".")[2] in ("import_module", "__import__"):
                    yield resolve_name(name, parent)


def imports_by_module(package=PACKAGE):
    """Return the package's own modules that each of its modules imports."""
    trees = parse(package)
    # A name such as topicsieve.LDA is imported lazily, from the module that the stub names.
    stub = ast.parse((package / "__init__.pyi").read_text(encoding="utf-8"))
    lazy = {name.rpartition(".")[2]: name for name in imported_names("__init__", stub)}

    def module_of(name):
        parts = name.split(".")[1:]
        if parts and parts[0] in lazy:
            parts = lazy[parts[0]].split(".")[1:] + parts[1:]
        prefixes = (".".join(parts[:n]) for n in range(len(parts), 0, -1))
        candidates = (m for prefix in prefixes for m in (prefix, f"{prefix}.__init__"))
        return next((module for module in candidates if module in trees), "__init__")

    def used_names(module, tree):
        yield from imported_names(module, tree)
        # After "import topicsieve as ts", ts.LDA is an import too.
        aliases = {
            alias.asname or alias.name
            for node in ast.walk(tree)
            if isinstance(node, ast.Import)
            for alias in node.names
            if alias.name == "topicsieve"
        }
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute) and ast.unparse(node.value) in aliases:
                yield f"topicsieve.{node.attr}"

    return {
        module: {
            module_of(name) for name in used_names(module, tree) if folder(name) == "topicsieve"
        }
        for module, tree in trees.items()
    }


def upward_imports(package=PACKAGE):
    return sorted(
        f"{module} imports {other}"
        for module, others in imports_by_module(package).items()
        for other in others
        if folder(other) != folder(module) and LAYER[folder(other)] <= LAYER[folder(module)]
    )


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name not in NAMED_TUPLE_MEMBERS


def private_uses(package=PACKAGE):
    """List the uses of private members that belong to another folder, or to another library.

    Types are not inferred: a member counts as a folder's own if the folder defines one of that
    name. Overriding a base class's private hook is a definition, and so is not listed.
    """
    trees, defined, uses = parse(package), defaultdict(set), set()
    for module, tree in trees.items():
        for node in ast.walk(tree):
            match node:
                case (
                    ast.FunctionDef(name=name)
                    | ast.ClassDef(name=name)
                    | ast.Name(name, ast.Store())
                    | ast.Attribute(ast.Name("self" | "cls"), name, ast.Store())
                ):
                    defined[folder(module)].add(name)
    for module, tree in trees.items():
        for name in imported_names(module, tree):
            own = name.startswith(f"topicsieve.{folder(module)}.")
            if not own and any(map(is_private, name.split("."))):
                uses.add(f"{module} imports {name}")
        for node in ast.walk(tree):
            match node:
                case ast.Attribute(attr=name) | ast.Call(
                    ast.Name("getattr" | "hasattr" | "setattr"), [_, ast.Constant(str(name)), *_]
                ) if is_private(name) and name not in defined[folder(module)]:
                    owners = sorted(other for other in defined if name in defined[other])
                    uses.add(f"{module} uses {name} of {', '.join(owners) or 'a library'}")
    return sorted(uses)


def test_imports_run_down_the_layers():
    assert upward_imports() == []


def test_no_folder_uses_the_private_members_of_another():
    assert private_uses() == []


def test_no_modules_import_each_other():
    modules = imports_by_module()
    # The one exception: Corpus.write makes a default pipeline, which it imports when it is called.
    modules["corpus.documents"].remove("corpus.pipeline")
    assert set(TopologicalSorter(modules).static_order()) == set(modules)


@pytest.fixture
def package_with(tmp_path):
    """Return a function that writes a tiny package, with this source in engine/em.py."""

    def write(source):
        files = {
            "__init__.py": "",
            "__init__.pyi": "from .models.lda import LDA as LDA",
            "models/__init__.py": "",
            "models/lda.py": "from ..engine import em\nclass LDA:\n    def _fit(self): ...",
            "engine/__init__.py": "",
            "engine/em.py": source,
        }
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path

    return write


@pytest.mark.parametrize(
    "source",
    [
        "from topicsieve.models.lda import LDA",
        "from topicsieve.models import lda",
        "from topicsieve import LDA",
        "from ..models.lda import LDA",
        "import topicsieve.models.lda",
        "import os, topicsieve.models.lda as lda",
        "import topicsieve as ts\nts.LDA()",
        "def late():\n    from topicsieve.models import lda",
        "importlib.import_module('topicsieve.models.lda')",
    ],
)
def test_every_form_of_import_is_seen(package_with, source):
    package = package_with(source)
    assert upward_imports(package) == ["engine.em imports models.lda"]
    with pytest.raises(CycleError):
        TopologicalSorter(imports_by_module(package)).prepare()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("model._fit()", ["engine.em uses _fit of models"]),
        ("model._fit = None", ["engine.em uses _fit of models"]),
        ("hasattr(model, '_fit')", ["engine.em uses _fit of models"]),
        ("matrix._shape", ["engine.em uses _shape of a library"]),
        ("from scipy.sparse._base import a", ["engine.em imports scipy.sparse._base.a"]),
        ("from ..models.lda import _A", ["engine.em imports topicsieve.models.lda._A"]),
        ("from .blocks import _A", []),
        ("class A:\n    def _run(self): ...\nA()._run(), row._replace(), A.__name__", []),
    ],
)
def test_uses_of_private_members_are_seen(package_with, source, expected):
    assert private_uses(package_with(source)) == expected
