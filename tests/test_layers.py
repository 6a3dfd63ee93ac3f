"""Imports run down the layers, and never in a circle."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import topicsieve

PACKAGE = Path(topicsieve.__file__).parent
# From the top down. Rooms on one floor do not know each other.
FLOORS = [
    ["__main__"],
    ["cli"],
    ["analysis"],
    ["studies", "datasets"],
    ["models"],
    ["report"],
    ["tables", "classification"],
    ["regularizers", "scores"],
    ["themes"],
    ["correlations", "encoders"],
    ["engine"],
    ["corpus"],
    ["storage", "kernels"],
    ["arguments", "matrices"],
    ["arrays", "errors", "progress", "__init__"],
]
FLOOR = {room: number for number, rooms in enumerate(FLOORS) for room in rooms}


def imports_by_module():
    modules = {}
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE).with_suffix("").parts
        nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        named = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
        own = {name.partition(".")[2] for name in named if name.startswith("topicsieve.")}
        modules[".".join(parts).removesuffix(".__init__")] = own
    return modules


def room(module):
    return module.partition(".")[0]


def test_imports_run_down_the_layers():
    upward = [
        f"{module} imports {other}"
        for module, others in imports_by_module().items()
        for other in others
        if room(other) != room(module) and FLOOR[room(other)] <= FLOOR[room(module)]
    ]
    assert upward == []


def test_no_modules_import_each_other():
    modules = imports_by_module()
    assert set(TopologicalSorter(modules).static_order()) == set(modules)
