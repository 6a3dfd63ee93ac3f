"""A fit's warnings stay with the model, beside the topic that they are about."""

import warnings
from pathlib import Path

import numpy as np
import pytest

import topicsieve as ts
from planted import plant
from themed import as_texts, themed
from topicsieve.regularizers import SelectTopics, SmoothPhi, TopicSizes

pytestmark = pytest.mark.filterwarnings("ignore::topicsieve.TopicSieveWarning")

TEXTS = as_texts(themed([500, 120, 40, 15])[0])
POLITE = [f"{text} please" if row % 12 == 0 else text for row, text in enumerate(TEXTS)]
SEEDS = {"polite": ["please"], "second": ["w30x"], "third": ["w60x"], "fourth": ["w90x"]}
PLANTED = plant().texts


def labels(model):
    return model.warnings_.select("topic", "warning").rows()


@pytest.fixture(scope="module")
def seeded():
    """The seeds fill the topics, so the largest theme has nowhere to go but "polite"."""
    return ts.Analysis(ts.TopicModel(4, seeds=SEEDS, random_state=0), POLITE)


@pytest.mark.parametrize("model", [ts.TopicModel(4), ts.LDA(4), ts.ARTM(4)])
def test_a_sound_fit_has_an_empty_table(model):
    table = model.set_params(random_state=0).fit(TEXTS).warnings_
    assert (table.columns, table.height) == (["topic", "warning", "message"], 0)


def test_noise_is_called_arbitrary_with_a_teacher_too():
    counts = np.random.default_rng(0).poisson(0.1, (400, 300))
    with pytest.warns(ts.TopicSieveWarning, match="may be arbitrary"):
        ts.TopicModel(4, random_state=0).fit(counts, embeddings=counts[:, :50] + 1.0)


def test_noise_is_called_arbitrary_after_resizing_and_reloading(tmp_path):
    counts = np.random.default_rng(0).poisson(0.1, (400, 300))
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("always")
        model = ts.TopicModel(4, random_state=0).fit(counts)
    assert (None, "may be arbitrary") in labels(model)
    assert model.warnings_["message"][0] in [str(warning.message) for warning in shown]
    assert model.resize(1).warnings_["message"][0].endswith("so there is one topic.")
    model.save(tmp_path / "model")
    assert ts.load(tmp_path / "model").warnings_.equals(model.warnings_)


def test_a_seeds_warning_follows_its_topic_through_a_resize_and_its_advice_works(seeded):
    assert "Ask for more topics" in seeded.model.warnings_["message"][0]
    roomy = seeded.model.resize(6)
    assert labels(roomy) == []
    for model in (seeded.model, roomy.resize(4)):
        assert labels(model) == [(model.topic_names_.index("polite"), "seed did not hold")]


def test_a_warning_follows_its_topic_through_edits(seeded):
    other = next(t for t, name in enumerate(seeded.model.topic_names_) if name != "polite")
    dropped = seeded.drop(other).rename("polite", "kind")
    assert labels(dropped.model) == [
        (dropped.model.topic_names_.index("kind"), "seed did not hold")
    ]
    assert dropped.model.warnings_["message"].equals(seeded.model.warnings_["message"])
    merged = seeded.merge([other, "polite"], "both").model
    assert labels(merged) == [(merged.topic_names_.index("both"), "seed did not hold")]
    assert "merged or split since" in merged.warnings_["message"][0]
    assert labels(seeded.drop("polite").model) == []


def test_a_seed_without_a_known_word_is_a_warning_about_the_model():
    model = ts.TopicModel(4, seeds={"gnus": "gnu"}, random_state=0).fit(TEXTS)
    assert labels(model) == [(None, "seed words missing")]
    assert "gets no topic" in model.warnings_["message"][0]


def test_too_small_topics_are_listed_until_a_resize_removes_them():
    model = ts.TopicModel(4, min_topic_size=200, random_state=0).fit(TEXTS)
    small = np.flatnonzero(model.topic_documents_ < 200).tolist()
    assert small
    assert labels(model) == [(topic, "too small") for topic in small]
    assert labels(model.resize(1)) == []


def test_dead_topics_are_listed_until_they_are_merged():
    analysis = ts.Analysis(ts.ARTM(12, SelectTopics(strength=0.5), random_state=0), PLANTED)
    dead = analysis.model.dead_topics_
    assert dead
    assert labels(analysis.model) == [(topic, "dead") for topic in dead]
    alive = int(analysis.model.topic_documents_.argmax())
    assert labels(analysis.merge([alive, *dead]).model) == []


def test_a_regularizer_without_effect_is_named():
    model = ts.ARTM(4, SmoothPhi(strength=0, name="idle"), max_iter=3).fit(PLANTED)
    assert labels(model) == [(None, "no effect")]
    assert model.warnings_["message"][0].startswith("idle")


def test_a_recorded_warning_is_stored_and_the_next_fit_forgets_it(tmp_path):
    word = PLANTED[0].split()[0]
    model = ts.LDA(4, init={"mine": [word, "gnu"]}, max_iter=2).fit(PLANTED)
    model.save(tmp_path / "model")
    assert labels(ts.load(tmp_path / "model")) == [(None, "seed words missing")]
    assert labels(model.set_params(init="random").fit(PLANTED)) == []


def test_batches_keep_the_latest_warning_of_each_kind():
    model = ts.LDA(2, random_state=0).partial_fit(PLANTED)
    strange = [f"{text} {'gnu ' * 200}" for text in PLANTED]
    model.partial_fit(strange).partial_fit(strange[:50]).partial_fit(PLANTED)
    assert labels(model) == [(None, "many unknown words")]


@pytest.mark.parametrize("kind", [ts.TopicModel, ts.LDA, ts.DiscLDA, ts.TopicClassifier])
def test_correlations_that_cover_little_are_reported_once(kind):
    data = plant()
    few = sorted(set(" ".join(data.texts).split()))[:8]
    correlations = ts.WordCorrelations().fit([" ".join(few[:4]), " ".join(few[4:])] * 20)
    model = kind(correlations=correlations, random_state=0).fit(data.texts, data.labels)
    assert labels(model).count((None, "low coverage")) == 1


@pytest.mark.parametrize(
    ("regularizer", "label"),
    [
        (SmoothPhi(schedule=[0.1, 0.2, 0.3, 0.4]), "schedule cut short"),
        (SmoothPhi({PLANTED[0].split()[0]: 1, "gnu": 1}), "unknown words"),
        (TopicSizes([97, 1, 1, 1]), "sizes not reached"),
    ],
)
def test_a_regularizers_own_warning_is_kept(regularizer, label):
    model = ts.ARTM(4, regularizer, max_iter=2, random_state=0).fit(PLANTED)
    assert (None, label) in labels(model)


def test_a_format_1_model_has_the_warnings_that_follow_from_its_attributes():
    model = ts.load(Path(__file__).parents[1] / "storage" / "format1" / "seeded.topicsieve")
    assert labels(model) == [
        (model.topic_names_.index("polite"), "seed did not hold"),
        (model.topic_names_.index("polite"), "seed words missing"),
    ]
