"""Filling a template, with every value escaped, into one file that needs nothing else."""

import base64
import hashlib
import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from topicsieve.tables.quoting import percent


def render(template: str, /, *, script: str | None = None, **values: Any) -> str:
    """Return a page. Its content security policy lets only ``script`` run, and nothing load."""
    code = _source(script) if script else ""
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    own = {"style": _source("page.css"), "script": code, "script_hash": digest}
    return render_fragment(template, **{name: Markup(text) for name, text in own.items()}, **values)


def render_fragment(template: str, /, **values: Any) -> str:
    """Return a template's HTML alone."""
    return _environment().get_template(template).render(values)


def _interval(row: Mapping[str, float]) -> str:
    return f"{percent(row['low'])[:-1]}–{percent(row['high'])}"


def _score(value: float | None, digits: int = 2) -> str:
    return "–" if value is None or math.isnan(value) else f"{value:.{digits}f}"


def _source(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")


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
