"""The collections with known themes on which we and the peers are scored.

They are drawn with NumPy's ``RandomState``, whose streams never change. The peers' recorded figures
are for these very draws, so the order of its calls must stay.
"""

from collections import Counter
from itertools import compress

import numpy as np
from numpy.random import RandomState

from benchmarks import corpora

_NEWSGROUPS = [
    "rec.sport.hockey", "sci.crypt", "soc.religion.christian", "rec.autos", "sci.med",
    "comp.graphics", "sci.space", "talk.politics.mideast", "misc.forsale", "talk.politics.guns",
]  # fmt: skip
_INTENTS = [
    "report_fraud", "book_flight", "balance", "card_declined", "credit_score", "pay_bill",
    "exchange_rate", "transfer", "car_rental", "credit_limit", "pin_change", "flight_status",
    "new_card", "interest_rate", "vaccines", "bill_due", "redeem_rewards", "timezone",
    "freeze_account", "damaged_card", "book_hotel", "routing", "apr", "lost_luggage",
    "order_checks", "expiration_date", "plug_type", "min_payment", "international_fees", "carry_on",
]  # fmt: skip

# For `load_case`: a corpus, and the number of documents of each theme, or None for all of them.
UNBALANCED = {
    "lenta2": ("lenta", None),
    "bbc2": ("bbc", {"business": 500, "entertainment": 40}),
    "bbc5": (
        "bbc", {"sport": 490, "business": 250, "politics": 100, "tech": 40, "entertainment": 20},
    ),
    "sport5": (
        "bbcsport", {"football": 260, "rugby": 100, "cricket": 40, "athletics": 20, "tennis": 12},
    ),
    "news8": ("20ng", dict(zip(_NEWSGROUPS, [990, 660, 330, 165, 100, 60, 45, 30], strict=False))),
    "reuters10": (
        "reuters",
        {
            "earn": 3700, "acq": 2200, "crude": 350, "trade": 310, "ship": 140,
            "sugar": 120, "coffee": 110, "gold": 85, "cpi": 70, "cocoa": 58,
        },
    ),
    "wiki6": (
        "wiki_schools",
        {
            "Geography": 790, "Science": 400, "Religion": 100,
            "Music": 60, "IT": 50, "Mathematics": 35,
        },
    ),
    "arxiv7": ("arxiv_small", None),
    "arxiv5": ("arxiv_cs", {"cs.CV": 8000, "cs.CL": 4000, "cs.IT": 400, "cs.GT": 160, "cs.SD": 80}),
}  # fmt: skip
BALANCED = {"bbc_even": ("bbc", None), "news_even": ("20ng", dict.fromkeys(_NEWSGROUPS, 400))}
SHORT = {
    "intents30": ("clinc150", {intent: round(150 * 0.93**n) for n, intent in enumerate(_INTENTS)}),
    "titles7": ("arxiv_titles", None),
}

# For `load_whole`: a corpus, the size of the sample, and the field with each document's theme.
WHOLE = {
    "hwu": ("hwu64", 11_036, "sublabel"),
    "clinc": ("clinc150", 7500, "label"),
    "bills": ("bills117", 4000, "label"),
    "huffpost": ("huffpost", 5000, "label"),
    "crises": ("crisis_tweets", 5000, "group"),
    "loans": ("cfpb_loan_issues", 3000, "label"),
    "reuters": ("reuters", 4000, "label"),
}
OTHER_LANGUAGES = {
    "spanish": ("massive_es", 6000, "sublabel"),
    "japanese": ("massive_ja", 6000, "sublabel"),
    "korean": ("ynat_ko", 6000, "label"),
    "turkish": ("ttc3600_tr", 3600, "label"),
}
# The whole collections in which rare themes are planted.
RARE = ("hwu", "bills", "huffpost", "crises", "reuters")

SMALLEST_THEME = 15
N_RARE, RARE_SIZE = 5, 25
N_MIXED = 15
FOOTER = """
    Legal notice: what you have just received is privileged, and was addressed to one named
    recipient. Should that be somebody else, kindly inform our postmaster, destroy the original
    together with any printouts, and refrain from forwarding, quoting or storing it. Although
    outgoing correspondence passes through malware filters, neither the firm nor its affiliates
    warrant that files arrive intact, and we disclaim responsibility for resulting losses. Nothing
    written above forms a binding contract unless a partner confirms it by signed letter. Traffic
    on our servers is logged and archived as regulators require. Our registered office, licence
    number and data protection statement are listed on the website, where subscribers can also
    cancel these mailings.
"""


def load_case(name, seed=0):
    """Return the texts and themes of an unbalanced, balanced or short case.

    Two seeds share most of their documents, so one is no test set for the other.
    """
    corpus, sizes = (UNBALANCED | BALANCED | SHORT)[name]
    return draw(corpora.read(corpus), sizes, seed)


def draw(rows, sizes, seed=0):
    """Return shuffled texts without repeats, and their labels, in the given sizes."""
    texts, themes = _shuffled({row["text"]: row.get("label") for row in rows}, seed)
    if sizes is None:
        return texts, themes
    places = zip(themes, _places_in_theme(themes), strict=True)
    return _where([place < sizes.get(theme, 0) for theme, place in places], texts, themes)


def load_whole(name):
    """Return the texts and themes of a sample that keeps a corpus's own proportions."""
    corpus, n_documents, field = (WHOLE | OTHER_LANGUAGES)[name]
    theme_of = {row["text"]: row[field] for row in corpora.read(corpus) if row["text"].strip()}
    texts, themes = (column[:n_documents] for column in _shuffled(theme_of, seed=0))
    sizes = Counter(themes)
    return _where([sizes[theme] >= SMALLEST_THEME for theme in themes], texts, themes)


def plant_rare(texts, themes, seed=0):
    """Make a few themes rare. Return the remaining texts, their themes, and the rare themes.

    Those are picked from the themes that hold under a tenth of the documents.
    """
    rng, sizes = RandomState(seed), Counter(themes)
    eligible = [theme for theme in sorted(sizes) if RARE_SIZE <= sizes[theme] < len(texts) / 10]
    rare = rng.choice(eligible, N_RARE, replace=False).tolist()
    documents = zip(texts, themes, _places_in_theme(themes), strict=True)
    kept = [(text, theme) for text, theme, n in documents if theme not in rare or n < RARE_SIZE]
    rng.shuffle(kept)
    return *_columns(kept), rare


def mixed_answers(texts, themes, seed=0):
    """Return answers that string together one, two or three short texts of different themes.

    The second result is true where an answer (row) has a text of a theme (column).
    """
    rng = RandomState(seed)
    chosen = rng.choice(np.unique(themes), N_MIXED, replace=False)
    unused = [list(compress(texts, np.array(themes) == theme)) for theme in chosen]
    answers, truth = [], np.zeros((len(texts), N_MIXED), bool)
    while sum(map(bool, unused)) >= 3:
        stock = np.array(list(map(len, unused)))
        n_parts = rng.choice([1, 1, 2, 2, 3])
        columns = rng.choice(N_MIXED, n_parts, replace=False, p=stock / stock.sum())
        parts = [unused[column].pop().rstrip(" .!?") for column in columns]
        truth[len(answers), columns] = True
        answers.append(rng.choice([". ", ", and ", "; ", " also "]).join(parts))
    return answers, truth[: len(answers)]


def with_copies(texts, seed=0):
    """Return the texts, and after them 15 copies of one in 50, each without 5% of its words."""
    rng, result = RandomState(seed), list(texts)
    for row in np.tile(rng.choice(len(texts), len(texts) // 50, replace=False), 15):
        words = texts[row].split()
        result.append(" ".join(compress(words, rng.random_sample(len(words)) > 0.05)))
    return result


def with_footer(texts, seed=0):
    """Return the texts, of which 45% now end in one legal notice."""
    signed = RandomState(seed).random_sample(len(texts)) < 0.45
    return [text + FOOTER * int(has) for text, has in zip(texts, signed, strict=True)]


def _shuffled(theme_of, seed):
    pairs = list(theme_of.items())
    RandomState(seed).shuffle(pairs)
    return _columns(pairs)


def _columns(pairs):
    return tuple(map(list, zip(*pairs, strict=True)))


def _where(kept, *columns):
    return tuple(list(compress(column, kept)) for column in columns)


def _places_in_theme(themes):
    """For each document, yield how many before it have its theme."""
    before = Counter()
    for theme in themes:
        yield before[theme]
        before[theme] += 1
