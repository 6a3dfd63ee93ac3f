"""The manual's reference is that of the real commands. Run this file to write it again."""

import re
from collections import Counter
from dataclasses import fields
from pathlib import Path

from typer.main import get_command

from topicsieve.cli.options import ReadOptions, TextOptions
from topicsieve.cli.program import app

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "commands.md"
HEADING = "## Reference\n"
SHARED = {"Reading options": ReadOptions, "Cleaning options": TextOptions}
COMMANDS = get_command(app).commands


def spelling(parameter):
    if parameter.param_type_name == "argument":
        name = parameter.metavar if parameter.required else f"[{parameter.metavar}]"
        return name + "..." * (parameter.nargs < 0)
    names = " / ".join([*parameter.opts, *parameter.secondary_opts])
    return names if parameter.is_flag else f"{names} {parameter.metavar}"


def common_arguments():
    """The arguments that several commands take, which are described once."""
    every = [p for c in COMMANDS.values() for p in c.params if p.param_type_name == "argument"]
    uses = Counter((p.metavar, p.help) for p in every)
    return {(p.metavar, p.help): p for p in every if uses[p.metavar, p.help] > 1}


def table(parameters):
    lines = ["| | Meaning | Default |", "|---|---|---|"]
    for parameter in parameters:
        meaning, said = re.fullmatch(r"(.*?)(?: \[default: (.*)\])?", parameter.help).groups()
        unset = parameter.default is None or parameter.default is False
        default = "required" if parameter.required else said or ("" if unset else parameter.default)
        lines.append(f"| `{spelling(parameter)}` | {meaning} | {default} |")
    return "\n".join(lines)


def section(name, command):
    own, links = {parameter.name: parameter for parameter in command.params}, []
    for title, group in SHARED.items():
        if all(field.name in own for field in fields(group)):
            own = {key: value for key, value in own.items() if key not in group.__annotations__}
            links.append(f"[{title.lower()}](#{title.lower().replace(' ', '-')})")
    usage = [spelling(p) for p in own.values() if p.param_type_name == "argument"]
    also = f" Takes the {' and the '.join(links)}." if links else ""
    call = " ".join(["topicsieve", name, *usage])
    rest = [p for p in own.values() if (p.metavar, p.help) not in common_arguments()]
    opening = f"### {name}\n\n`{call}`. {' '.join(command.help.split())}{also}\n"
    return f"{opening}\n{table(rest)}\n" if rest else opening


def reference():
    options = {parameter.name: parameter for parameter in COMMANDS["fit"].params}
    shared = [
        f"### {title}\n\n{table(options[field.name] for field in fields(group))}\n"
        for title, group in SHARED.items()
    ]
    common = table(common_arguments().values())
    return "\n".join([f"\n{common}\n", *(section(*pair) for pair in COMMANDS.items()), *shared])


def test_the_reference_lists_every_command_and_option_as_it_is():
    assert MANUAL.read_text("utf-8").partition(HEADING)[2] == reference()


def test_the_overview_links_to_every_command():
    overview = MANUAL.read_text("utf-8").partition("\n## ")[0]
    assert set(re.findall(r"\[`(\w+)`\]\(#\1\)", overview)) == set(COMMANDS)


def test_the_docs_name_no_option_that_does_not_exist():
    real = {
        name
        for command in COMMANDS.values()
        for parameter in command.params
        for name in (*parameter.opts, *parameter.secondary_opts)
    }
    pages = [MANUAL.with_name(f"{name}.md") for name in ("commands", "tutorial", "report")]
    named = {
        name for page in pages for name in re.findall(r"--[a-z][\w-]+", page.read_text("utf-8"))
    }
    assert named - real == {"--help"}


if __name__ == "__main__":
    prose = MANUAL.read_text("utf-8").partition(HEADING)[0]
    MANUAL.write_text(prose + HEADING + reference(), "utf-8")
