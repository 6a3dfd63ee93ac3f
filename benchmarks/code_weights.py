"""Fitting the weights in `search/judging.py`: ``python -m benchmarks.code_weights``.

It uses none of the plantings on which `codes.rare_themes` is scored.
"""

from collections import defaultdict

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks import cases
from benchmarks.codes import f1, fitted, telling_words
from topicsieve.curation.codes import documents_of
from topicsieve.search.evidence import Evidence
from topicsieve.search.judging import measure_features
from topicsieve.search.query import Query

# For each column of weights: how many times more a loss against a search costs than a gain earns,
# and how much a wrong document costs where a missed one costs 2 less that.
AVERSION, STRICTNESS = (3, 0, 2, 0), (1, 1.1, 1, 1.1)


def collections():
    """Yield texts, and for some themes their documents and whether they are rare."""
    for case in (*cases.RARE, "clinc"):
        for seeds in ((2, 3), (4, 5)):
            (texts, themes), rare = cases.load_whole(case), set()
            for seed in seeds:
                texts, themes, planted = cases.plant_rare(texts, themes, seed)
                rare.update(planted)
            others = sorted(set(themes) - rare, key=themes.count, reverse=True)
            chosen = [*sorted(rare), *others[: len(others) * 3 // 5 : max(len(others) // 6, 1)]]
            yield texts, [(np.array(themes) == theme, theme in rare) for theme in chosen]
    for case in ("hwu", "clinc"):
        answers, table = cases.mixed_answers(*cases.load_whole(case), 3)
        yield answers, [(truth, False) for truth in table.T[:10]]
    texts, themes = cases.load_case("bbc5")
    yield texts, [(np.array(themes) == theme, False) for theme in sorted(set(themes))]


def gather(sources):
    """Return, by column, each case's features, true labels, size, F1 of a search, and weight."""
    examples = defaultdict(list)
    for texts, themes in sources:
        for encoder in ("auto", None):
            assignment = fitted(texts, encoder)
            documents, pipeline = documents_of(assignment), assignment.model.pipeline_
            for number, (truth, rare) in enumerate(themes):
                by_examples = Evidence(examples=np.flatnonzero(truth)[:3])
                trials = [(by_examples, 0, 0.47 if rare else 1)]
                for n_words in (2, (1, 5)[number % 2]):
                    ((words, found),) = telling_words(texts, [truth], n_words)
                    given = Query(" OR ".join(words), pipeline).words(assignment.corpus)
                    weight = 1 if rare and n_words == 2 else 0.3
                    trials.append((Evidence(given), f1(truth, found), weight))
                for evidence, searched, weight in trials:
                    if features := measure_features(documents, evidence):
                        case = features.values, truth[features.rows], truth.sum(), searched, weight
                        examples[features.column].append(case)
    return examples


def fit(examples, aversion, strictness, near=None):
    """Return the weights that maximise the cases' mean gain in a smoothed F1.

    The fit starts from the weights ``near``, or else from a search.
    """
    values, labels, sizes, searched, weights = zip(*examples, strict=True)
    inputs = np.hstack([list(own.values()) for own in values]).T.astype(float)
    means, spreads = inputs.mean(axis=0), inputs.std(axis=0) + 1e-9
    means[0], spreads[0] = 0, 1  # The constant.
    inputs, truth = (inputs - means) / spreads, np.concatenate(labels)
    case_of = np.repeat(np.arange(len(examples)), list(map(len, labels)))
    weights = 100 * np.array(weights) / sum(weights)

    def loss(coefficients):
        taken = expit(inputs @ coefficients)
        totals = strictness * np.bincount(case_of, taken) + (2 - strictness) * np.array(sizes)
        scores = 2 * np.bincount(case_of, taken * truth) / totals
        shortfall = (searched - scores - 0.005) / 0.01
        utility = scores - aversion * 0.01 * np.logaddexp(0, shortfall)
        slopes = (weights * (1 + aversion * expit(shortfall)) / totals)[case_of]
        pull = slopes * (2 * truth - strictness * scores[case_of]) * taken * (1 - taken)
        penalty = 0.015 * coefficients
        return penalty @ coefficients - weights @ utility, 2 * penalty - pull @ inputs

    start = np.array([{"constant": -2.0, "hit": 2.0}.get(name, 0.0) for name in values[0]])
    if near is not None:
        given = np.array(list(near.values()))
        start = np.append(given @ np.append(1, means[1:]), (given * spreads)[1:])
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 80}).x / spreads
    found[0] -= found @ means
    return dict(zip(values[0], found.round(2).tolist(), strict=True))


def main(sources):
    examples = gather(sources)
    columns = []
    for n, settings in enumerate(zip(AVERSION, STRICTNESS, strict=True)):
        # Words without vectors start from words with them, or their fit never leaves the search.
        columns.append(fit(examples[n], *settings, near=columns[0] if n == 2 else None))
    for name in columns[0]:
        print(f'    "{name}": {tuple(column[name] for column in columns)},')


if __name__ == "__main__":
    main(collections())
