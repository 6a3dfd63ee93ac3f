import numpy as np
import pytest
from sklearn.base import clone

import topicsieve as ts
from topicsieve.engine import checkpoints
from topicsieve.regularizers import LearnedAlpha, SparsePhi


class Killed(BaseException):
    pass


class Witness:
    """A score that notes each pass, and can end the fit as a kill would."""

    def __init__(self, last=None):
        self.last, self.steps = last, []

    def __call__(self, state):
        self.steps.append(state.step)
        if state.step == self.last:
            raise Killed
        return 0


@pytest.fixture(autouse=True)
def write_after_every_pass(monkeypatch):
    monkeypatch.setattr(checkpoints, "_WRITING_SHARE", np.inf)


def killed_fit(model, documents, path):
    with pytest.raises(Killed):
        clone(model).set_params(scores={"seen": Witness(6)}).fit(documents, checkpoint=path)


@pytest.mark.parametrize("batch_size", [None, 100])
def test_killed_fit_resumes_and_ends_with_the_same_model(store, tmp_path, batch_size):
    regularizers = [LearnedAlpha(), SparsePhi(strength=0.01, schedule=[0] * 7 + [1])]
    model = ts.ARTM(4, regularizers, batch_size=batch_size, max_iter=30, random_state=0)
    whole = clone(model).set_params(scores={"seen": Witness()}).fit(store)
    killed_fit(model, store, tmp_path / "checkpoint")
    model.set_params(scores={"seen": (witness := Witness())}, n_jobs=1)
    model.fit(store, checkpoint=tmp_path / "checkpoint")
    assert witness.steps[0] == 6
    np.testing.assert_array_equal(model.components_, whole.components_)
    np.testing.assert_array_equal(model.transform(store), whole.transform(store))
    assert model.history_.equals(whole.history_)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("rows", "settings"), [(899, {}), (900, {"doc_iter": 2})])
def test_checkpoint_of_another_fit_is_refused_and_kept(data, tmp_path, rows, settings):
    killed_fit(model := ts.ARTM(4, random_state=0), data.counts, path := tmp_path / "checkpoint")
    model.set_params(scores={"seen": Witness()}, **settings)
    with pytest.raises(ts.InputError, match="no checkpoint of these documents and settings"):
        model.fit(data.counts[:rows], checkpoint=path)
    assert path.exists()


def test_other_file_is_not_taken_for_a_checkpoint(data, tmp_path):
    (path := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ts.InputError):
        ts.LDA(4).fit(data.counts, checkpoint=path)
    assert path.read_text() == "mine"
