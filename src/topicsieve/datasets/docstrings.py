"""The documentation of the installed SciPy, as a real, unbalanced and labelled corpus."""

import inspect
import re
import warnings
from collections import Counter
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple

_MODULES = (
    "cluster.hierarchy cluster.vq constants datasets differentiate fft integrate interpolate io "
    "linalg ndimage odr optimize signal signal.windows sparse sparse.csgraph sparse.linalg "
    "spatial spatial.distance spatial.transform special stats stats.qmc"
)
_HEADING = re.compile(r"^ *(\S.*)\n *-{3,} *$", re.MULTILINE)
# These sections hold code, citations, or lists that SciPy generates for hundreds of objects.
_SKIPPED_SECTIONS = {"Examples", "References", "See Also", "Methods", "Attributes"}
_MARKUP = re.compile(
    r"""
      ^(?P<indent>\ *)\.\.\ .*\n(?:(?P=indent)\ +.*\n|\ *\n)*   # a directive and its block
    | ^\ *(?:>>>|\.\.\.)\ .*$ | ^\ *[\w.]+\(.*\)\ *$            # code and signatures
    | ^\ *[\w*, ]+\ :\ .*$                                      # a parameter and its type
    | \*\*Array\ API\ Standard\ Support\*\*(?s:.*)              # a generated closing note
    | :math:`[^`]*` | ``[^`]*`` | :\w+: | \[\w+\]_ | <?https?://\S+ | [=-]{3,} | [`*]
    """,
    re.MULTILINE | re.VERBOSE,
)
_SENTENCE_END = re.compile(r"(?<=\.) ")
# A sentence found in this many docstrings is boilerplate, such as the note on the array API. A
# lower value would also remove real content that a small family of functions shares.
_BOILERPLATE_USES = 10


class Docstrings(NamedTuple):
    """The result of `scipy_docstrings`: a named tuple of three lists of equal length.

    Attributes
    ----------
    texts : list of str
        The docstrings, as plain text.
    names : list of str
        The name of each function or class, such as "signal.butter".
    labels : list of str
        Its module, such as "signal".
    """

    texts: list[str]
    names: list[str]
    labels: list[str]


def scipy_docstrings() -> Docstrings:
    """Return the docstrings of the installed SciPy's public functions and classes.

    Markup, code, and sentences that SciPy pastes into many docstrings are removed. There are about
    1,400 texts, depending on SciPy's version, and a module has from three to several hundred.

    Returns
    -------
    Docstrings
        The lists ``texts``, ``names`` and ``labels``.

    Examples
    --------
    >>> texts, names, labels = scipy_docstrings()
    """
    found = Docstrings([], [], [])
    seen = set()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        for label in _MODULES.split():
            if find_spec(f"scipy.{label}") is None:
                continue
            module = import_module(f"scipy.{label}")
            for name in sorted(module.__all__):
                member = getattr(module, name)
                text = _prose(member.__doc__ or "") if callable(member) else ""
                if text and text not in seen:  # Aliases share one docstring.
                    seen.add(text)
                    found.texts.append(text)
                    found.names.append(f"{label}.{name}")
                    found.labels.append(label)
    return found._replace(texts=_without_boilerplate(found.texts))


def _without_boilerplate(texts: list[str]) -> list[str]:
    """Leave out the sentences that many texts repeat, but never a text's first."""
    split = [_SENTENCE_END.split(text) for text in texts]
    uses = Counter(sentence for sentences in split for sentence in set(sentences))
    return [
        " ".join([first, *(sentence for sentence in rest if uses[sentence] < _BOILERPLATE_USES)])
        for first, *rest in split
    ]


def _prose(docstring: str) -> str:
    summary, *sections = _HEADING.split(inspect.cleandoc(docstring))
    titled = zip(sections[::2], sections[1::2], strict=True)
    kept = [summary, *(body for title, body in titled if title.strip() not in _SKIPPED_SECTIONS)]
    words = " ".join(_MARKUP.sub(" ", part + "\n") for part in kept).split()
    return re.sub(r"(?: ([.,;:]))+", r"\1", " ".join(words))
