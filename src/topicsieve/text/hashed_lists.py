"""The words that a user drops, which are often names: hashing them, and finding them again.

A loaded analyser holds their hashes. For each batch of texts, the words that occur in it are tested
against those, and an analyser that knows the matches reads the batch as the original would have.
"""

from collections.abc import Collection, Iterable, Set
from dataclasses import replace

from topicsieve.text.analyser import BLANK, Analyser
from topicsieve.text.hashing import Hashes, hash_term, hash_word, is_hash
from topicsieve.text.spelling import variant_keys
from topicsieve.text.tokens import Tokens


def hash_entries(entries: Iterable[str], analyser: Analyser, salt: str) -> list[str]:
    """Hash a setting's entries. Each gives its hash as written, and then those of its words."""
    by_key = _by_key(analyser)

    def hashed(entry: str) -> str:
        terms = [hash_term(term, salt) for term in by_key.terms_for([entry]) - {BLANK}]
        return " ".join([hash_word(entry, salt), *terms])

    return sorted(entry if is_hash(entry) else hashed(entry) for entry in entries)


def hashed_terms(entry: str, *, for_texts: bool) -> set[str]:
    """Return the hashed terms that an entry of `hash_entries` stands for."""
    as_written, _, spelled = entry.partition(" ")
    return {as_written, spelled} if for_texts and spelled else {as_written}


def hash_stop_words(
    analyser: Analyser, public: Set[str], listed: Set[str], salt: str, *, for_texts: bool
) -> Analyser:
    """Hash the stop words that are not ``public``, also where the rules name them.

    The rules keep what they know of the ``listed`` words, which the vocabulary shows anyway.
    """
    secret = {term for term in analyser.stop - public - {BLANK} if not is_hash(term)}
    if not for_texts:
        return replace(analyser, stop=_with_hashes(analyser.stop, secret, salt))
    by_key, rules = _by_key(analyser), analyser.rules
    keys = by_key.standard_spellings(secret)
    words = {word for term in secret for word in term.split(" ")} - listed - public
    rules = replace(
        rules,
        dotted_words=_with_hashes(rules.dotted_words, words, salt),
        korean_nouns=_with_hashes(rules.korean_nouns, words, salt),
        spellings={key: word for key, word in rules.spellings.items() if word not in words},
    )
    # Where a hashed word is met, the blank takes its place.
    stop = (
        analyser.stop - secret
        | {hash_term(key, salt) for key in keys}
        | ({BLANK} if keys else set())
    )
    return replace(analyser, rules=rules, stop=stop)


def with_revealed_words(analyser: Analyser, hashes: Hashes, raw: Tokens) -> Analyser:
    """Return an analyser that also has, as words, those of its ``hashes`` that the tokens give."""
    found = hashes.find(_readings(raw, analyser)) if hashes else {}
    if not found:
        return analyser
    rules = analyser.rules
    rules = replace(
        rules,
        dotted_words=rules.dotted_words | revealed(rules.dotted_words, found),
        korean_nouns=rules.korean_nouns | revealed(rules.korean_nouns, found),
    )
    shown = {hashed: min(analyser.standard_spellings([word])) for hashed, word in found.items()}
    return replace(analyser, rules=rules, stop=analyser.stop | revealed(analyser.stop, shown))


def as_hashes(tokens: Tokens, stop: Set[str], hashes: Hashes) -> Tokens:
    """Write each token that is a hashed stop word as its hash, for token lists and counts."""
    found = {word: hashed for hashed, word in hashes.find(tokens.words).items() if hashed in stop}
    if not found:
        return tokens
    return replace(tokens, words=[found.get(word, word) for word in tokens.words])


def revealed(terms: Iterable[str], found: dict[str, str]) -> frozenset[str]:
    """Return, as words, the hashed terms whose words have all been ``found``."""
    hashed = (term.split(" ") for term in terms if is_hash(term))
    whole = (parts for parts in hashed if all(part in found for part in parts))
    return frozenset(" ".join(found[part] for part in parts) for parts in whole)


def _by_key(analyser: Analyser) -> Analyser:
    """Return an analyser that spells a word by its key, which does not depend on the texts."""
    return replace(analyser, rules=replace(analyser.rules, spellings={}))


def _with_hashes(words: frozenset[str], secret: Collection[str], salt: str) -> frozenset[str]:
    return frozenset(hash_word(word, salt) if word in secret else word for word in words)


def _readings(raw: Tokens, analyser: Analyser) -> set[str]:
    """Return every word that the tokens can become on the way to their terms."""
    rules = analyser.rules
    words = set(analyser.spell(raw).words)
    if rules.lemma_dictionaries is not None:
        plain = replace(analyser, rules=replace(rules, lemma_dictionaries=None))
        words.update(plain.spell(raw).words)
    if rules.turkish_case:
        words.update(map(str.lower, raw.words))
    if rules.merge_variants:
        words.update(variant_keys(list(words)).values())
    if rules.strip_particles:
        words.update(
            [word[:n] for word in words if not word.isascii() for n in range(1, len(word))]
        )
    return words
