import os
import signal

import numpy as np
import pytest
from sklearn.base import clone

import topicsieve as ts
from topicsieve.regularizers import Decorrelate, LearnedAlpha, Regularizer

distributed = pytest.importorskip("distributed")

MODEL = ts.ARTM(4, [Decorrelate(), LearnedAlpha()], max_iter=8, tol=0, random_state=0)


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def local(corpus):
    return clone(MODEL).fit(corpus)


def assert_same(model, local):
    assert model.vocabulary_ == local.vocabulary_
    np.testing.assert_allclose(model.components_, local.components_, atol=1e-5)
    np.testing.assert_allclose(model.topic_shares_, local.topic_shares_, atol=1e-5)


@pytest.mark.parametrize("source", ["corpus", "store", "files"])
def test_cluster_gives_the_single_machines_model(client, local, request, source):
    assert_same(clone(MODEL).fit(request.getfixturevalue(source), client=client), local)


def test_blocks_stay_on_the_workers_for_many_fits(client, files, corpus, local):
    remote = ts.ClusterCorpus(client, files, size=100)
    model = clone(MODEL).fit(remote)
    assert_same(model, local)
    homes = client.who_has(remote.blocks.futures)
    assert len({worker for workers in homes.values() for worker in workers}) == 2
    np.testing.assert_array_equal(model.transform(remote), model.transform(corpus))
    with pytest.raises(ts.InputError, match="keeps only counts"):
        ts.LDA(2).fit(corpus[:50]).transform(remote)


def test_users_own_regularizer_sees_its_row_numbers_on_the_workers(client, files, corpus):
    class EarlyRows(Regularizer):
        def theta_term(self, theta, rows):
            return (rows < 450)[:, None] * np.eye(4)[0]

    model = clone(MODEL).set_params(regularizers=[EarlyRows()])
    assert_same(clone(model).fit(files, client=client), model.fit(corpus))


def test_disclda_fits_and_labels_on_the_workers(client, files, corpus, data):
    remote = ts.ClusterCorpus(client, files, size=100)
    model = ts.DiscLDA(pipeline=ts.TextPipeline(), max_iter=2, random_state=0)
    found, expected = clone(model).fit(remote, data.labels), model.fit(corpus, data.labels)
    assert_same(found, expected)
    np.testing.assert_array_equal(found.predict_proba(remote), found.predict_proba(corpus))


def test_bad_input_is_reported_as_on_one_machine(client, files, corpus):
    with pytest.raises(ts.InputError, match='no column "txt"'):
        ts.ClusterCorpus(client, files, text_column="txt")
    with pytest.raises(ts.InputError, match="one machine"):
        ts.ARTM(4, batch_size=50).fit(corpus, client=client)
    with pytest.raises(ts.InputError, match=r"must be a distributed\.Client"):
        ts.ARTM(4).fit(corpus, client="127.0.0.1:8786")


@pytest.mark.parametrize("source", ["corpus", "files"])
def test_fit_survives_a_worker_that_is_killed_in_mid_pass(client, local, request, tmp_path, source):
    class KillOnce(Regularizer):
        def phi_term(self, state, words):
            self.step = state.step

        def document_sums(self, n_td):
            if getattr(self, "step", 0) == 3 and os.getpid() == victim:
                (tmp_path / "killed").touch()
                os.kill(victim, signal.SIGKILL)
            return np.zeros(1)

    client.wait_for_workers(2)
    victim = min(client.run(os.getpid).values())
    model = clone(MODEL).set_params(regularizers=[*MODEL.regularizers, KillOnce()])
    with pytest.warns(ts.TopicSieveWarning, match="KillOnce had no effect"):
        model.fit(request.getfixturevalue(source), client=client)
    assert (tmp_path / "killed").exists()
    assert_same(model, local)
