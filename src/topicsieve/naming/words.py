"""Texts as their words and marks in order, each as it was written and with its part in a phrase."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from babel import Locale
from scipy import sparse

from topicsieve.arrays import Bools, Counts, Ints
from topicsieve.corpus import TextPipeline
from topicsieve.text.hashing import are_rare
from topicsieve.text.lemmas import without_particles
from topicsieve.text.spelling import fold
from topicsieve.text.tokens import offsets_of
from topicsieve.text.unspaced import UNSPACED, segment

Grammar = dict[str, Any]  # A language's entry in grammar.toml.

_UNSPACED = UNSPACED.pattern
_LETTERS = rf"[\w--{_UNSPACED}]+"
# An address is one token, and so gives no word. Hyphens and the like stay inside a word. An elided
# article (l') and an ending ('s) are tokens of their own.
_TOKEN = (
    rf"[!-~]*(?:@|://)[!-~]*|{_UNSPACED}+|[cdjlmnsCDJLMNS]'|[a-zA-Z]+'[tT]|'[a-zçğıöşü]+"
    rf"|(?:[A-Z]\.){{2,}}|{_LETTERS}(?:[-.&]{_LETTERS})*[+#]*|\n|\S"
)
_SENTENCE_ENDS = '\n.!?…。！？؟।:"“'
# What some exports write in place of a name; ordinals and times.
_FILLER = r"^x{2,}\d*$|^\d+(st|nd|rd|th|am|pm)$"
_ACRONYMS = ["IT", "US", "WHO"]  # WrittenTokens, though "it", "us" and "who" are stop words.
_HEADLINE = 0.02  # The vote for its spelling of a word in capitals beside another; one alone has 1.
_ONE_SCRIPT = re.compile("[ぁ-ゟ]+|[゠-ヿ]+|[^ぁ-ヿ]+")
# With no segmenter, Chinese is cut inside a pair that has under this share of a neighbouring pair's
# count. Higher values cut more long words in two, and lower ones join more short words.
_WEAK_JOINT = 0.4


class WrittenTokens(NamedTuple):
    """The tokens of some texts, laid end to end. A line break follows each text.

    Attributes
    ----------
    types, rows : ndarray of shape (n_tokens,)
        Each token's place in ``written``, and its text.
    written : list of str
        The distinct tokens, in their own case.
    """

    types: Ints
    rows: Ints
    written: list[str]


class Roles(NamedTuple):
    """What each distinct token is. All arrays have shape (n_types,).

    Attributes
    ----------
    keys : ndarray of int
        The same for tokens that differ only in case, and for all numbers.
    content : ndarray of bool
        A word that the model knows and may show: no stop word, number, rare or dropped word.
    boundary : ndarray of bool
        A function word or a punctuation mark, beside which a phrase is complete.
    mark, comma, sentence_end, number, negation, conjunction, capitalised : ndarray of bool
    articles, indefinite, prepositions, links, before_verbs, vague, generic : ndarray of bool
        As in grammar.toml. Months and weekdays are vague too.
    verb_endings, noun_endings : ndarray of bool
        As in grammar.toml.
    """

    keys: Ints
    content: Bools
    boundary: Bools
    mark: Bools
    comma: Bools
    sentence_end: Bools
    number: Bools
    negation: Bools
    conjunction: Bools
    capitalised: Bools
    articles: Bools
    indefinite: Bools
    prepositions: Bools
    links: Bools
    before_verbs: Bools
    vague: Bools
    generic: Bools
    verb_endings: Bools
    noun_endings: Bools


def split_words(texts: pl.Series, pipeline: TextPipeline) -> WrittenTokens:
    """Split texts into words and marks. Unlike the pipeline, it keeps case, hyphens and marks."""
    tokens = (texts.str.replace_all("’", "'", literal=True) + "\n").str.extract_all(_TOKEN)
    table = tokens.to_frame("token").with_row_index("row").explode("token")
    if pieces := _pieces(table["token"].unique(), pipeline):
        cut = pl.DataFrame({"token": list(pieces), "pieces": list(map(" ".join, pieces.values()))})
        table = table.join(cut, "token", "left", maintain_order="left")
        table = table.select("row", token=pl.coalesce("pieces", "token").str.split(" "))
        table = table.explode("token")
    written = table["token"].unique().sort()
    types = table["token"].cast(pl.Enum(written)).to_physical().to_numpy()
    calm = _without_shouts(written, types)
    return WrittenTokens(calm[types], table["row"].to_numpy(), written.to_list())


def find_roles(written: Sequence[str], pipeline: TextPipeline) -> Roles:
    """Look up the distinct tokens in the model's vocabulary and in its languages' grammar."""
    tokens, folded = pl.Series(written), pl.Series(list(map(fold, written)))

    def among(words: Iterable[str]) -> Bools:
        return folded.is_in(list(words)).to_numpy()

    def matching(pattern: str) -> Bools:
        return folded.str.contains(pattern).to_numpy()

    def listed(name: str) -> Bools:
        return among(" ".join(grammar(code).get(name, "") for code in pipeline.languages_).split())

    is_acronym = tokens.is_in(_ACRONYMS).to_numpy()
    function = among(pipeline.function_words()) & ~is_acronym | matching(r"^'|'$|^\p{Hiragana}+$")
    negation, mark = among(pipeline.rules_.negations) | matching("n't$"), ~matching(r"[\w\p{Sc}]")
    main, joins = main_grammar(pipeline.languages_), among(map(_word_for_and, pipeline.languages_))
    joins, number = joins & ~mark, matching(r"^\d[\d.]*$")
    # The pipeline passes over private numbers and addresses, and may know the rest of their token.
    is_word = pipeline.columns(folded) >= 0
    is_plain = matching(r"\p{L}") & (is_word | ~matching(r"@|://|(\d\D*){4}"))
    dates = [name for language in pipeline.languages_ for name in _months_and_days(language)]
    return Roles(
        keys=(2 * folded.rank("dense").to_numpy().astype(np.int64) + is_acronym) * ~number,
        content=(shown_terms(tokens, pipeline)[1] > 0) & is_plain & ~function,
        boundary=function | mark | negation,
        mark=mark,
        comma=among(",，、،"),
        sentence_end=among(_SENTENCE_ENDS),
        number=number,
        negation=negation,
        conjunction=joins,
        capitalised=tokens.str.contains(r"^\p{Lu}\p{Ll}").to_numpy(),
        articles=listed("articles") & ~is_acronym,
        indefinite=listed("indefinite"),
        prepositions=listed("prepositions"),
        links=(listed("links") | joins) & function,
        before_verbs=listed("before_verbs") & ~is_acronym | negation,
        vague=listed("vague") | matching(_FILLER) | tokens.is_in(dates).to_numpy(),
        generic=listed("generic"),
        verb_endings=matching(main.get("verb_endings", "^$")),
        noun_endings=matching(main.get("noun_endings", "^$")),
    )


def shown_terms(texts: pl.Series, pipeline: TextPipeline) -> tuple[Counts, Ints]:
    """Return the texts' counts, and how many terms each has: 0 if one is unknown or rare."""
    counts, stream = pipeline.transform_and_stream(texts)
    hidden = np.append(are_rare(stream.vocabulary), np.ones(len(stream.unknown), bool))
    n_hidden = np.diff(offsets_of(hidden[stream.tokens])[stream.document_offsets])
    n_terms = np.diff(stream.document_offsets) * (n_hidden == 0)
    return sparse.csr_matrix(counts)[:, : pipeline.n_main_words_], n_terms


def joined(tokens: Sequence[str]) -> str:
    """Write tokens as a phrase, with spaces where their script has them."""
    text = tokens[0]
    for token in tokens[1:]:
        touches = text.endswith("'") or UNSPACED.match(text[-1]) or UNSPACED.match(token)
        text += token if touches else f" {token}"
    return text


def grammar(language: str) -> Grammar:
    """Return a language's entry in grammar.toml, which may be empty."""
    return _grammars().get(language, {})


def main_grammar(languages: Sequence[str]) -> Grammar:
    """Return the `grammar` of the first of some languages, if there is any."""
    return grammar(languages[0]) if languages else {}


@cache
def _grammars() -> dict[str, Grammar]:
    return tomllib.loads(files(__package__).joinpath("grammar.toml").read_text("utf-8"))


def _word_for_and(language: str) -> str:
    return str(Locale.parse(language).list_patterns["standard"]["2"].format("", "").strip())


def _months_and_days(language: str) -> list[str]:
    """Return their names in their usual case, which tells "March" from a march."""
    locale = Locale.parse(language)
    months, days = locale.months["format"], locale.days["format"]
    return [*months["wide"].values(), *months["abbreviated"].values(), *days["wide"].values()]


def _without_shouts(written: pl.Series, types: Ints) -> Ints:
    """Return the type that stands for each: for one in capitals, its word's most used spelling."""
    is_shout = written.str.contains(r"^\p{Lu}{2}\P{Ll}*$") & ~written.is_in(_ACRONYMS)
    loud = is_shout.to_numpy()[types]
    uses = np.bincount(types, np.where(loud & (np.roll(loud, 1) | np.roll(loud, -1)), _HEADLINE, 1))
    place = pl.col("place")
    usual = place.get(pl.col("uses").arg_max()).over(pl.col("written").str.to_lowercase())
    table = pl.DataFrame({"written": written, "uses": uses, "place": np.arange(len(uses))})
    return table.select(pl.when(is_shout).then(usual).otherwise(place)).to_series().to_numpy()


def _pieces(tokens: pl.Series, pipeline: TextPipeline) -> dict[str, list[str]]:
    """Return the words and particles of each token that is several."""
    runs = tokens.filter(tokens.str.contains(f"^{_UNSPACED}")).to_list()
    if pipeline.rules_.segment:
        pieces = {run: list(_segmented(run, pipeline.languages_)) for run in runs}
    elif "ja" in pipeline.languages_:
        pieces = {run: _ONE_SCRIPT.findall(run) for run in runs}
    else:  # Thai and its neighbours stay whole between their spaces.
        pieces = _cut_at_weak_joints([run for run in runs if run >= "\u3000"])
    if pipeline.rules_.strip_particles:
        words = tokens.to_list()
        for place, noun in without_particles(words, pipeline.rules_.korean_nouns).items():
            pieces[words[place]] = [noun, "'"]
    return pieces


def _segmented(run: str, languages: Sequence[str]) -> Iterator[str]:
    """Yield the words of a run of an unspaced script, and the particles between them."""
    done = 0
    for start, stop, _ in segment(run, languages):
        if start >= done:  # The parts of a compound follow it.
            yield from filter(None, (run[done:start], run[start:stop]))
            done = stop
    if run[done:]:
        yield run[done:]


def _cut_at_weak_joints(runs: list[str]) -> dict[str, list[str]]:
    """Guess the words of Chinese: inside a word, each pair of characters is about as frequent."""
    counts, pieces = Counter(pair for run in runs for pair in pairwise(run)), {}
    for run in runs:
        strength = [0, *map(counts.__getitem__, pairwise(run)), 0]
        cuts = [
            at
            for at in range(1, len(run))
            if strength[at] < max(2, _WEAK_JOINT * max(strength[at - 1], strength[at + 1]))
        ]
        pieces[run] = [run[start:stop] for start, stop in pairwise([0, *cuts, len(run)])]
    return pieces
