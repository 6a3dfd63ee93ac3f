"""The Gibbs sampler's time to the held-out perplexity of tomotopy's 500 sweeps."""

from functools import partial

import numpy as np
import topica

import topicsieve as ts
from benchmarks.harness import THREADS, report_speed, timed
from benchmarks.samplers import held_out, split, time_to_reach, token_lists, tomotopy_trace

# The sampler's defaults were chosen on 20ng and kos.
CORPUS = "reuters"
# topica cannot be resumed, so it gets a run with each sampler, of this many times our time.
TOPICA_ALLOWANCE = 2.5


def _ours(n_topics, target):
    """Whole fits, with their EM start, of ever more sweeps until one is good enough."""
    for sweeps in (10, 20, 40, 70, 100, 150, 250, 500):
        model = ts.LDA(n_topics, inference="gibbs", max_iter=sweeps, tol=0, random_state=0)
        seconds, _ = timed(partial(model.set_params(n_jobs=THREADS).fit, split(CORPUS)[0]))
        if (reached := held_out(CORPUS, model.components_)) <= target:
            break
    return sweeps, seconds, reached


def _topica(n_topics, sampler, allowed, sweeps=5):
    """A run of about the allowed seconds. It learns its priors early and averages its end."""
    training = split(CORPUS)[0]
    corpus = topica.Corpus.from_documents(token_lists(training))

    def run(sweeps):
        model = topica.LDA(
            n_topics, alpha_sum=0.1 * n_topics, sampler=sampler, num_threads=THREADS,
            burn_in=20, optimize_interval=10,
        )  # fmt: skip
        averaging = {"num_samples": 5, "sample_interval": 2, "keep_theta_draws": False}
        return timed(lambda: model.fit(corpus, iters=sweeps, progress=False, **averaging))[0], model

    # Sweeps speed up as they go, so a short run understates how many will fit.
    while (result := run(sweeps))[0] < 0.8 * allowed:
        sweeps = int((sweeps + 10) * allowed / result[0])
    seconds, model = result
    topic_word = np.zeros((n_topics, training.shape[1]))
    topic_word[:, [int(word) for word in model.vocabulary]] = model.topic_word
    return sweeps, seconds, held_out(CORPUS, topic_word)


def _race(n_topics):
    ts.LDA(2, inference="gibbs", max_iter=2).fit(split(CORPUS)[0][:50])
    trace = tomotopy_trace(CORPUS, n_topics)
    target = held_out(CORPUS, trace[-1][1])
    sweeps, seconds, reached = _ours(n_topics, target)
    what = f"Perplexity {target:.0f} ({reached:.0f} after {sweeps} sweeps)"
    report_speed(what, seconds, "tomotopy", time_to_reach(CORPUS, trace, target))
    whole = ts.LDA(n_topics, inference="gibbs", random_state=0, n_jobs=THREADS)
    default, _ = timed(partial(whole.fit, split(CORPUS)[0]))
    what = f"The defaults, to {held_out(CORPUS, whole.components_):.0f} in {whole.n_iter_} sweeps"
    report_speed(what, default, "its 500 sweeps", trace[-1][0])
    for sampler in ("sparse", "warp"):
        sweeps, theirs, reached = _topica(n_topics, sampler, TOPICA_ALLOWANCE * seconds)
        print(
            f"topica, {sampler}: {reached:.0f} after {sweeps} sweeps, in {theirs:.3g} s "
            f"({theirs / seconds:.1f} times ours)",
            flush=True,
        )


def topics_20():
    _race(20)


def topics_100():
    _race(100)


def topics_500():
    _race(500)


COMPARISONS = [topics_20, topics_100, topics_500]
