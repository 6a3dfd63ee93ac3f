"""Write api.md from the docstrings. Run it as ``python3 run.py reference``."""

import inspect
import re
import textwrap
from collections import Counter
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name

import topicsieve as ts

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """\
# API reference

Every public name of `import topicsieve as ts`. This page is made from the docstrings, by
`python3 run.py reference`. The [guides](../README.md#manual) say when to use what.

Estimators also have scikit-learn's `get_params` and `set_params`, and the topic models its
`set_output`. Tables are Polars data frames.
"""
# Names within topicsieve. A module stands for all that it exports.
CHAPTERS = {
    "Models": "TopicModel ARTM LDA CuratedModel load",
    "Classifiers": "TopicClassifier DiscLDA TopicSVM WordCorrelations",
    "Documents": "Corpus TextPipeline StoredCorpus ClusterCorpus datasets",
    "Analysis": "Analysis Code Labelling LargeAnalysis",
    "Comparing models": "stability sweep match_topics topic_similarity plot_capacities",
    "Regularizers": "regularizers",
    "Scores": "scores",
    "Errors": "InputError TopicSieveWarning",
    "What calls return or are given": """
        novelty.news.News effects.prevalence.Effects
        report.plots.Plots classification.held_out.HeldOut
        classification.held_out.MultilabelHeldOut
        classification.explanation.Explanation correlations.word_correlations.Coverage
        readers.source.Source text.tokens.TokenStream themes.inner_topics.InnerTopics
        engine.protocols.State engine.inference.DocumentPrior
    """,
}
_SECTION = re.compile(r"^(\w+)\n-{3,}\n", re.MULTILINE)


def resolve(names):
    """Yield the classes and functions that these names stand for, each with its title."""
    for name in names.split():
        found = resolve_name(f"topicsieve.{name}")
        if inspect.ismodule(found):
            yield from ((f"{name}.{own}", getattr(found, own)) for own in found.__all__)
        else:
            yield found.__name__, found


def own_bases(kind):
    """Return a class and those of its ancestors that are ours and have something public."""
    ours = (base for base in kind.__mro__[1:] if base.__module__.startswith("topicsieve."))
    return [kind, *(base for base in ours if members(base))]


def members(kind):
    """Return the public methods and properties of a class, less those described elsewhere."""
    kinds = (classmethod, property, cached_property)
    found = {
        name: member
        for name, member in vars(kind).items()
        if name[0] != "_" and (inspect.isfunction(member) or isinstance(member, kinds))
    }
    told = {name for base in kind.__mro__[1:] for name in vars(base)}
    told.update(re.findall(r"^ *(\w+) :", kind.__doc__, re.MULTILINE))
    return {name: member for name, member in found.items() if member.__doc__ or name not in told}


def signature(function, left_out=()):
    """Return the arguments with their defaults. The annotations would drown them."""
    shown = [
        parameter.replace(annotation=parameter.empty)
        for name, parameter in inspect.signature(function).parameters.items()
        if name not in ("self", "cls", *left_out)
    ]
    return str(inspect.Signature(shown)).replace("'", '"')


def markdown(docstring):
    """Turn a docstring's sections of names into lists, and its examples into code."""
    summary, *sections = _SECTION.split(inspect.cleandoc(docstring))
    parts = [_prose(summary)]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            parts.append(_prose(body))
        else:
            entries, _, rest = body.partition("\n\n")
            items = map(_item, re.split(r"\n(?=\S)", entries.strip()))
            parts += [f"{title}:", "\n".join(items), _prose(rest)]
    return "\n\n".join(filter(None, parts))


def _prose(text):
    return re.sub(r"^>>>.*(\n.+)*", r"```pycon\n\g<0>\n```", text.strip(), flags=re.MULTILINE)


def _item(entry):
    first, *others = (line.strip() for line in entry.splitlines())
    names, _, about = first.partition(" : ")
    # After a bare type, the description begins as a sentence.
    apart = others and (about.endswith("optional") or re.match('[A-Z"]', others[0]))
    if about and apart and not about.endswith((".", ",")):
        about += "."
    text = " ".join([about, *others]).strip()
    return f"- `{names}`: {text}" if text else f"- `{names}`"


def describe_member(name, member):
    if not member.__doc__:
        raise ValueError(f"{name} is public, and needs a docstring.")
    function = getattr(member, "__func__", member)
    call = signature(function) if inspect.isfunction(function) else ""
    on_class = " (on the class)" if isinstance(member, classmethod) else ""
    return f"- **`{name}{call}`**{on_class}\n\n{textwrap.indent(markdown(member.__doc__), '  ')}"


def describe(title, thing, shared, *, called):
    """Return an entry. Ancestors that are ``shared`` are linked to, and the others folded in."""
    parts, bases = [f"### {title}"], own_bases(thing) if inspect.isclass(thing) else []
    linked = [base for base in bases[1:] if base in shared]
    folded = [base for base in bases if not any(issubclass(other, base) for other in linked)]
    if called:
        common = [name for base in linked for name in getattr(base, "__dataclass_fields__", ())]
        call = textwrap.fill(f"ts.{title}{signature(thing, common)}", 96, subsequent_indent="    ")
        parts.append(f"```py\n{call}\n```")
    parts.append(markdown(thing.__doc__))
    for docstring in map(inspect.getdoc, folded[1:]):
        if section := _SECTION.search(docstring):
            parts.append(markdown(docstring[section.start() :]))
    if linked:
        parts.append(f"It also has all of {', '.join(link(shared[base]) for base in linked)}.")
    found = {}
    for base in folded:
        found |= {name: member for name, member in members(base).items() if name not in found}
    return "\n\n".join([*parts, *(describe_member(*pair) for pair in found.items())])


def link(title):
    anchor = re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
    return f"[{title.rpartition('.')[2]}](#{anchor})"


def page():
    chapters = {chapter: dict(resolve(names)) for chapter, names in CHAPTERS.items()}
    titles = {thing: title for entries in chapters.values() for title, thing in entries.items()}
    uses = Counter(base for thing in titles if inspect.isclass(thing) for base in own_bases(thing))
    # An ancestor gets an entry of its own if several classes have it, and not all through one.
    shared = {
        base: titles.get(base, base.__name__)
        for base, count in uses.items()
        if count > max([1, *(uses[child] for child in base.__subclasses__())])
    }
    common = {title: base for base, title in shared.items() if base not in titles}
    chapters = {"What models share": common, **chapters}
    parts = [INTRODUCTION + "\n| Chapter | Names |\n|---|---|"]
    for chapter, entries in chapters.items():
        parts[0] += f"\n| {chapter} | {', '.join(map(link, entries))} |"
        parts.append(f"## {chapter}")
        for title, thing in entries.items():
            called = title.split(".")[0] in ts.__all__ and chapter != "Errors"
            parts.append(describe(title, thing, shared, called=called))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
