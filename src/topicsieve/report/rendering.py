"""Filling a template, with every value escaped, into one file that needs nothing else."""

import base64
import hashlib
import json
import math
import posixpath
import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from topicsieve.tables.quoting import percent

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function\*?|class|const) (\w+))", re.MULTILINE)


def render(
    template: str, /, *, script: str | None = None, style: str = "page.css", **values: Any
) -> str:
    """Return a page. Its content security policy lets only ``script`` run, and nothing load.

    ``script`` names a module under ``scripts/``. The template is given ``style``, ``script`` and
    ``script_hash`` beside the ``values``.
    """
    code = bundle(script) if script else ""
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    own = {"style": _source(style), "script": code, "script_hash": digest}
    return render_fragment(template, **{name: Markup(text) for name, text in own.items()}, **values)


@cache
def bundle(entry: str) -> str:
    """Return a module under ``scripts/``, and all that it imports, as one script.

    A page that is opened from a file cannot import modules, so each becomes a function that
    returns its exports. Modules keep to two forms, ``import { a, b } from "./name.js";`` and
    ``export`` before a function, class or constant, and import in no circle.
    """
    wrapped: dict[str, str] = {}

    def add(name: str) -> str:
        def link(statement: re.Match[str]) -> str:
            path = posixpath.normpath(posixpath.join(posixpath.dirname(name), statement[2]))
            return f"const {statement[1].replace(' as ', ': ')} = {add(path)};"

        slot = f"modules[{json.dumps(name)}]"
        if name not in wrapped:
            code = _source(name, "scripts")
            exports = ", ".join(found[2] for found in _EXPORT.finditer(code))
            body = _IMPORT.sub(link, _EXPORT.sub(r"\1", code))
            wrapped[name] = f"{slot} = (() => {{\n{body}\nreturn {{ {exports} }};\n}})();"
        return slot

    add(entry)
    return "\n".join(['"use strict";', "const modules = {};", *wrapped.values()])


def render_fragment(template: str, /, **values: Any) -> str:
    """Return a template's HTML alone."""
    return _environment().get_template(template).render(values)


def _interval(row: Mapping[str, float]) -> str:
    return f"{percent(row['low'])[:-1]}–{percent(row['high'])}"


def _score(value: float | None, digits: int = 2) -> str:
    return "–" if value is None or math.isnan(value) else f"{value:.{digits}f}"


def _source(name: str, folder: str = "templates") -> str:
    return (files(__package__) / folder / name).read_text(encoding="utf-8")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(lambda name: _unindented(_source(name))),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters.update(
        number="{:,}".format, css="{:.1%}".format, percent=percent, interval=_interval, score=_score
    )
    return environment


def _unindented(source: str) -> str:
    """Remove a template's indentation, which would be repeated for every word of every topic."""
    return "\n".join(line.lstrip() for line in source.splitlines())
