"""Every public feature beside its fastest peer, or else beside a limit, in about four minutes.

The peers make a few passes or sweeps, never a whole fit.
"""

from benchmarks.sweep.fitting import classifiers, correlations, em, gibbs, regularizers, themes
from benchmarks.sweep.growing import growth
from benchmarks.sweep.text import reading, tokenising
from benchmarks.sweep.using import commands, files, many_documents, one_document, scores

COMPARISONS = [
    reading, tokenising, em, gibbs, regularizers, themes, classifiers, correlations, scores,
    one_document, many_documents, files, commands, growth,
]  # fmt: skip
