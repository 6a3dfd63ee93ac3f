"""The rules by which a fitted pipeline reads words."""

from dataclasses import dataclass, field, fields

from topicsieve.storage.checks import require, require_texts
from topicsieve.storage.schema import Schema, Storable
from topicsieve.text.scanning import ScanOptions


@dataclass(frozen=True)
class WordRules(Storable):
    """What a fit decided about reading words. It is saved, so a model always counts alike.

    A change to how words are read is a new field here, whose default is the earlier behaviour.

    Attributes
    ----------
    mask_private : bool
        E-mail addresses and phone, card and account numbers give no words.
    join_codes : bool
        A code such as "E-7", or a Hebrew acronym, is one word.
    segment : bool
        Unspaced scripts are cut into words. Otherwise they become character n-grams.
    turkish_case : bool
        "I" lowers to the dotless letter, except in ``dotted_words``; names lose their endings.
    dotted_words : frozenset of str
    lemma_dictionaries : list of str or None
        The dictionaries in which lemmas are sought, in order. None for no lemmas.
    german_nouns : bool
        A word's capital decides between the lemma of a noun and that of a verb.
    strip_particles : bool
        Korean words lose their particles; ambiguous ones only after one of ``korean_nouns``.
    korean_nouns : frozenset of str
    merge_variants : bool
        Spellings that differ in optional marks are one word, spelled as in ``spellings``.
    spellings : dict
        The word that is shown for a key of `spelling.variant_keys`, if it is not the key.
    negations : frozenset of str
        The words that form a phrase with the next word that is no stop word.
    empty_answers : frozenset of str
        The words, less stop words, of each answer that says nothing. Such a text has no words.
    """

    mask_private: bool = False
    join_codes: bool = False
    segment: bool = False
    turkish_case: bool = False
    dotted_words: frozenset[str] = field(default=frozenset(), repr=False)
    lemma_dictionaries: list[str] | None = None
    german_nouns: bool = False
    strip_particles: bool = False
    korean_nouns: frozenset[str] = field(default=frozenset(), repr=False)
    merge_variants: bool = False
    spellings: dict[str, str] = field(default_factory=dict, repr=False)
    negations: frozenset[str] = frozenset()
    empty_answers: frozenset[str] = field(default=frozenset(), repr=False)

    _schema = Schema(
        "word_rules",
        arguments=(
            "mask_private", "join_codes", "segment", "turkish_case", "dotted_words",
            "lemma_dictionaries", "german_nouns", "strip_particles", "korean_nouns",
            "merge_variants", "spellings", "negations", "empty_answers",
        ),
    )  # fmt: skip

    @property
    def scan_options(self) -> ScanOptions:
        """What these rules need of the scanner."""
        keep_case = self.turkish_case or self.german_nouns
        return ScanOptions(self.mask_private, self.join_codes, keep_case, self.segment)

    def _check_stored(self) -> None:
        problem = "its rules for reading words are damaged"
        for rule in fields(self):
            value = getattr(self, rule.name)
            if isinstance(rule.default, bool | frozenset):
                require(isinstance(value, type(rule.default)), problem)
        require(isinstance(self.spellings, dict), problem)
        require(isinstance(self.lemma_dictionaries, list | None), problem)
        spellings = [*self.spellings, *self.spellings.values()]
        for words in (self.dotted_words, self.korean_nouns, self.negations, spellings):
            require_texts(words, "words")
        require_texts(self.empty_answers, "empty answers")
        require_texts(self.lemma_dictionaries or [], "languages")
