"""Each kernel beside its fastest peer, on small and large inputs that it was not tuned on.

The peers make a few passes or sweeps, never a whole fit.
"""

from benchmarks.sweep import fitting, growing, using

COMPARISONS = [
    fitting.tokenising, fitting.em, fitting.gibbs, fitting.regularizers, fitting.themes,
    fitting.classifiers, fitting.correlations, using.scores, using.one_document,
    using.many_documents, growing.growth,
]  # fmt: skip
