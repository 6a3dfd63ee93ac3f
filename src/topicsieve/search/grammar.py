"""The grammar of queries and rules, from what a user types to a tree.

::

    query  = all ("OR" all)*
    all    = either ("AND"? either)*
    either = item ("or" item)*
    item   = ("NOT" | "-") item | "(" query ")" | phrase | word

So a lower-case "or" joins its two neighbours, as it does in "card lost or stolen".
tests/search/cases.json holds the cases that any other implementation must pass.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple, NoReturn

from topicsieve.errors import InputError

# Each word costs a pass over the texts, and each bracket a level of recursion.
MAX_LENGTH, _MAX_DEPTH = 5000, 30

_SIGNS = str.maketrans(
    dict.fromkeys("“”„‟«»「」『』＂", '"')
    | dict.fromkeys("‘’‚´ʼ", "'")
    | {"（": "(", "）": ")", "＊": "*", "，": ",", "、": ","}
)
_SINGLE_QUOTES = re.compile(r"(?<![^\s(])'([^\s'].*?)'(?=[\s).,?!]|$)")
_MINUS = re.compile(r'("[^"]*")|(?<![^\s(])-(?=[^\W\d]|["(])')
# A bracket, a bar, a phrase or a word. Only numbers hold commas or slashes.
_TOKEN = re.compile(r'[()]|\|+|"[^"]*"?\*?|(?:[^\s"()|,;/]|(?<=\d)[,/](?=\d))+')
_OPERATORS = {
    "OR": "OR",
    "|": "OR",
    "||": "OR",
    "AND": "AND",
    "&": "AND",
    "&&": "AND",
    "NOT": "NOT",
}
_STARTS_ITEM = ("term", "(", "NOT")


class Term(NamedTuple):
    """A word or a phrase. If ``quoted`` it has no other forms. A final "*" makes it a prefix."""

    text: str
    quoted: bool = False


class Group(NamedTuple):
    """Terms or groups under one operator. "NOT" has one part."""

    operator: Literal["AND", "OR", "NOT"]
    parts: tuple["Term | Group", ...]


Node = Term | Group


def parse(query: str, is_stop_word: Callable[[str], bool] = lambda word: False) -> Node:
    """Return the tree of a query, or raise an `InputError` that says what is wrong with it.

    A stop word is left out where it stands beside other words with no operator or quotation marks.
    """
    if not isinstance(query, str):
        raise InputError(f"A query must be text, not {type(query).__name__}.")
    if len(query) > MAX_LENGTH:
        raise InputError(f"A query may have {MAX_LENGTH:,} characters; this has {len(query):,}.")
    return _Parser(query, is_stop_word).whole()


def written(node: Node, *, inner: bool = False) -> str:
    """Write a tree as a query in which every operator and bracket shows.

    >>> written(parse("card lost or stolen"))
    'card AND (lost OR stolen)'
    """
    if isinstance(node, Term):
        return f'"{node.text}"' if node.quoted else node.text
    parts = [written(part, inner=True) for part in node.parts]
    if node.operator == "NOT":
        return f"NOT {parts[0]}"
    joined = f" {node.operator} ".join(parts)
    return f"({joined})" if inner else joined


def wanted_terms(node: Node, *, wanted: bool = True) -> Iterator[Term]:
    """Yield the terms that count for a document, and not those that count against it."""
    if isinstance(node, Group):
        for part in node.parts:
            yield from wanted_terms(part, wanted=wanted != (node.operator == "NOT"))
    elif wanted:
        yield node


def trimmed(text: str) -> str:
    """Return a word or phrase without the punctuation around it. That of "C#" and "5%" stays."""
    kept = [n for n, sign in enumerate(text) if unicodedata.category(sign)[0] not in "PZC"]
    if not kept:
        return ""
    start = kept[0] - text[: kept[0]].endswith(("#", "@", "*"))
    stop = kept[-1] + 1 + text[kept[-1] + 1 :].startswith(("#", "%", "*"))
    return " ".join(text[start:stop].split())


class _Parser:
    """A recursive descent, with a method for each line of the grammar."""

    def __init__(self, query: str, is_stop_word: Callable[[str], bool]) -> None:
        self.query, self.is_stop_word, self.position = query, is_stop_word, 0
        self.kinds: list[str] = []
        self.terms: dict[int, Term] = {}
        plain = _SINGLE_QUOTES.sub(r'"\1"', query.translate(_SIGNS))
        tokens = _TOKEN.findall(_MINUS.sub(lambda found: found[1] or "NOT ", plain))
        for number, token in enumerate(tokens):
            follows_item = self.kinds[-1:] in (["term"], [")"])
            is_last = tokens[number + 1 : number + 2] in ([], [")"])
            if token in ("or", "and") and follows_item and not is_last:
                self.kinds.append(token)
            elif token in ("(", ")") or token in _OPERATORS:
                self.kinds.append(_OPERATORS.get(token, token))
            elif term := self._term(token):
                self.terms[len(self.kinds)] = term
                self.kinds.append("term")

    def whole(self) -> Node:
        if not self.kinds:
            self._refuse("has no word to look for")
        node = self._any(0)
        if self._next:
            self._refuse("closes a bracket that it did not open")
        return node

    def _any(self, depth: int) -> Node:
        parts = [self._all(depth)]
        while self._take("OR"):
            parts.append(self._all(depth))
        return _joined("OR", parts)

    def _all(self, depth: int) -> Node:
        parts, insists = [self._either(depth)], False
        while (said := self._take("AND")) or self._take("and") or self._next in _STARTS_ITEM:
            parts.append(self._either(depth))
            insists |= said
        kept = [part for part in parts if insists or not self._is_filler(part)]
        return _joined("AND", kept if any(any(wanted_terms(part)) for part in kept) else parts)

    def _either(self, depth: int) -> Node:
        parts = [self._item(depth)]
        while self._take("or"):
            # In "a refund or a voucher", the alternative is the voucher.
            while self.position + 1 in self.terms and self._is_filler(self._next_term):
                self.position += 1
            parts.append(self._item(depth))
        return _joined("OR", parts)

    def _item(self, depth: int) -> Node:
        if depth > _MAX_DEPTH:
            self._refuse(f"has more than {_MAX_DEPTH} brackets or NOTs inside each other")
        if self._take("NOT"):
            return Group("NOT", (self._item(depth + 1),))
        if self._take("("):
            node = self._any(depth + 1)
            if not self._take(")"):
                self._refuse("opens a bracket that it does not close")
            return node
        if not self._take("term"):
            sign = self.kinds[max(self.position - 1, 0)]
            self._refuse(f"needs a word {'after' if self.position else 'before'} {sign}")
        return self.terms[self.position - 1]

    def _term(self, token: str) -> Term | None:
        quoted, closed = token.startswith('"'), token.count('"') == 2
        if quoted and not closed:
            self._refuse("opens a quotation mark that it does not close")
        text = trimmed(token.replace('"', ""))
        if "*" in text[:-1] or ("*" in token and not text):
            self._refuse("has a * that does not end a word, as it does in refund*")
        return Term(text, quoted) if text else None

    def _is_filler(self, node: Node | None) -> bool:
        return isinstance(node, Term) and not node.quoted and self.is_stop_word(node.text)

    @property
    def _next(self) -> str:
        return self.kinds[self.position] if self.position < len(self.kinds) else ""

    @property
    def _next_term(self) -> Term | None:
        return self.terms.get(self.position)

    def _take(self, kind: str) -> bool:
        found = self._next == kind
        self.position += found
        return found

    def _refuse(self, problem: str) -> NoReturn:
        raise InputError(f"The query `{self.query}` {problem}.")


def _joined(operator: Literal["AND", "OR"], parts: list[Node]) -> Node:
    return parts[0] if len(parts) == 1 else Group(operator, tuple(parts))
