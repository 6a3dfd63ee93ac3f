"""Threads and joblib's workers give the bits that one caller alone gets."""

import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import numpy as np
import pytest
from joblib import Parallel, delayed
from sklearn.base import clone

import topicsieve as ts
from planted import plant
from topicsieve.errors import silenced, warn

pytestmark = pytest.mark.filterwarnings("ignore::topicsieve.TopicSieveWarning")

N_THREADS = 4
DATA = plant(300, n_words=300, length=100)
TEXTS, LABELS = DATA.texts, DATA.labels


@cache
def models():
    links = ts.WordCorrelations().fit(TEXTS)
    return [
        ts.TopicModel(4, random_state=0),
        ts.LDA(4, correlations=links, max_iter=10, random_state=0),
        ts.LDA(4, inference="gibbs", max_iter=10, random_state=0),
        ts.DiscLDA(random_state=0),
        ts.TopicClassifier(cv=2, random_state=0),
    ]


@cache
def fitted():
    return [clone(model).fit(TEXTS, LABELS) for model in models()]


def at_once(tasks):
    gate = threading.Barrier(len(tasks), timeout=60)
    with ThreadPoolExecutor(len(tasks)) as pool:
        return list(pool.map(lambda task: (gate.wait(), task())[1], tasks))


def test_fits_in_several_threads_give_the_same_bits():
    results = at_once([partial(clone(m).fit_transform, TEXTS, LABELS) for m in 2 * models()])
    for shares, model in zip(results, 2 * fitted(), strict=True):
        np.testing.assert_array_equal(shares, model.transform(TEXTS))


def test_threads_can_share_a_model_that_has_never_been_used():
    parts = [[*TEXTS[n::N_THREADS], f"unheard{n} w001x"] for n in range(N_THREADS)]
    for model in fitted():
        for method in {"transform", "predict_proba"} & set(dir(model)):
            shared = getattr(pickle.loads(pickle.dumps(model)), method)
            results = at_once([partial(shared, part) for part in parts])
            for part, result in zip(parts, results, strict=True):
                np.testing.assert_array_equal(result, getattr(model, method)(part))


def test_joblib_workers_fit_and_transform_to_the_same_bits():
    # With max_nbytes=0, every array of a model arrives as a read-only map.
    with Parallel(n_jobs=2, max_nbytes=0) as parallel:
        refitted = parallel(delayed(clone(model).fit)(TEXTS, LABELS) for model in models())
        shares = parallel(delayed(model.transform)(TEXTS) for model in fitted())
    for model, again, result in zip(fitted(), refitted, shares, strict=True):
        np.testing.assert_array_equal(again.components_, model.components_)
        np.testing.assert_array_equal(result, model.transform(TEXTS))


def test_threads_may_be_the_first_to_import_the_library():
    program = """
from concurrent.futures import ThreadPoolExecutor
import topicsieve as ts
with ThreadPoolExecutor(len(ts.__all__)) as pool:
    list(pool.map(lambda name: getattr(ts, name), ts.__all__))
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=300)


def test_silence_in_one_thread_leaves_the_warnings_of_another():
    with pytest.warns(ts.TopicSieveWarning) as caught, silenced():  # noqa: PT031
        warn("held back")
        at_once([partial(warn, "heard")])
    assert [str(warning.message) for warning in caught] == ["heard"]


def test_threads_set_after_a_fit_reach_the_pipeline_of_that_model_alone():
    model = ts.TopicModel(3, random_state=0, n_jobs=2).fit(TEXTS)
    for other in (model.resize(2), ts.Analysis(model, TEXTS).rename(0, "First").model):
        before = other.transform(TEXTS)
        other.set_params(n_jobs=1)
        assert (other.n_jobs, other.pipeline_.n_jobs) == (1, 1)
        assert (model.n_jobs, model.pipeline_.n_jobs) == (2, 2)
        np.testing.assert_array_equal(other.transform(TEXTS), before)
    own = ts.LDA(2, max_iter=1, pipeline=ts.TextPipeline(n_jobs=2)).fit(TEXTS)
    assert own.set_params(n_jobs=1).pipeline_.n_jobs == 2
    assert own.set_params(pipeline__n_jobs=None).pipeline_.n_jobs == 1
