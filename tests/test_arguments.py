"""A setting of the wrong kind is refused by name, by every class that takes settings."""

import inspect
import re
import subprocess
import sys
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import polars as pl
import pytest

import topicsieve as ts
from planted import plant
from topicsieve import regularizers
from topicsieve.arguments import check_arguments

DATA = plant(60, n_words=40)
MODELS = [ts.TopicModel, ts.ARTM, ts.LDA, ts.DiscLDA, ts.TopicClassifier, ts.TopicSVM]
REGULARIZERS = [getattr(regularizers, name) for name in regularizers.__all__]
REGULARIZERS = [kind for kind in REGULARIZERS if hasattr(kind, "phi_term")]


def fit(kind, **settings):
    if kind is regularizers.TopicSizes:
        settings = {"sizes": [1, 1, 1]} | settings
    if kind in REGULARIZERS:
        return ts.ARTM(3, [kind(**settings)], max_iter=1).fit(DATA.texts)
    return kind(**settings).fit(DATA.texts, DATA.labels)


@pytest.mark.parametrize("kind", [*MODELS, ts.TextPipeline, ts.WordCorrelations, *REGULARIZERS])
def test_every_setting_refuses_a_table_of_text_and_takes_its_default(kind):
    for name, parameter in inspect.signature(kind).parameters.items():
        if parameter.default is not parameter.empty:
            check_arguments(kind, {name: parameter.default})
        if parameter.annotation is not Any:
            with pytest.raises(ts.InputError, match=f"^{name} of {kind.__name__} must be"):
                fit(kind, **{name: pl.DataFrame({"a": ["x"]})})


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        (ts.TextPipeline, {"lemmas": "no"}, "must be True or False, not 'no'."),
        (ts.TextPipeline, {"language": None}, "must be a string or a list of strings, not None."),
        (ts.TextPipeline, {"drop_words": pd.DataFrame({"word": ["x"]})}, "a list of strings or"),
        (ts.LDA, {"n_jobs": True}, "must be a whole number or None, not True."),
        (ts.LDA, {"beta": [[1], []]}, "an array of numbers or None, not [[1], []]."),
        (ts.TopicModel, {"seeds": {"a": [1]}}, "each value is a string or a list of strings, not"),
        (regularizers.SparsePhi, {"topics": [[0, [1]]]}, "a list of whole numbers"),
        (regularizers.SparsePhi, {"schedule": {0, 1}}, "a function or None, not {0, 1}."),
        (regularizers.SmoothPhi, {"beta": pd.Series({"w001x": 1.0})}, "pass beta.to_dict()."),
        (regularizers.SparsePhi, {"name": "a\ud800"}, "cannot head a column"),
    ],
)
def test_the_message_says_what_would_do(kind, settings, message):
    with pytest.raises(ts.InputError, match=re.escape(message)):
        fit(kind, **settings)


def test_numpys_and_pandas_values_pass_for_pythons():
    sparse = regularizers.SparsePhi(
        strength=np.float32(0.1), topics=np.array([True, False, True]), schedule=pd.Series([0, 1.0])
    )
    pipeline = ts.TextPipeline(lemmas=np.False_, stop_words=pl.Series(["w001x"]), min_df=np.int8(1))
    model = ts.ARTM(np.int64(3), (sparse,), max_iter=2, pipeline=pipeline, verbose=0)
    assert "w001x" not in model.fit(DATA.texts).vocabulary_


@pytest.mark.parametrize("kind", [tuple, np.array, pd.Series, pd.Index, pl.Series])
def test_lists_of_words_may_come_in_any_container(kind, tmp_path):
    def fitted(kind):
        lists = {"language": ["en", "de"], "stop_words": ["w001x", "w006x"]}
        lists |= {"drop_words": ["w003x", "w004x"], "keep_words": ["w001x", "w005x"]}
        pipeline = ts.TextPipeline(**{name: kind(words) for name, words in lists.items()})
        return ts.LDA(2, max_iter=1, pipeline=pipeline).fit(DATA.texts)

    fitted(kind).save(tmp_path / "model")
    assert ts.load(tmp_path / "model").fit(DATA.texts).vocabulary_ == fitted(list).vocabulary_


def test_an_annotation_may_be_an_alias_as_newer_numpys_arrays_are():
    element = TypeVar("element")
    make_alias = pytest.importorskip("typing_extensions").TypeAliasType
    alias = make_alias("Array", np.ndarray[Any, np.dtype[element]], type_params=(element,))

    class Stored:
        __module__ = "topicsieve.stored"

        def __init__(self, weights: alias[np.float32] | None): ...

    check_arguments(Stored, {"weights": np.ones(2)})
    with pytest.raises(ts.InputError, match="weights of Stored must be"):
        check_arguments(Stored, {"weights": "12"})


def test_plain_settings_are_checked_without_importing_pydantic():
    program = (
        "import sys, topicsieve as ts; from topicsieve.arguments import check_settings;"
        "check_settings(ts.TopicModel(5, random_state=0, verbose=True));"
        "check_settings(ts.TopicSVM(ts.LDA()));"
        "check_settings(ts.TextPipeline(language='en')); sys.exit('pydantic' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_subclass_may_add_any_setting():
    class Own(ts.LDA):
        def __init__(self, n_topics=2, extra: "int" = "anything"):
            super().__init__(n_topics, max_iter=1)
            self.extra = extra

    assert len(Own().fit(DATA.texts).components_) == 2


def test_what_would_not_load_is_not_saved(tmp_path):
    model = ts.LDA(2, max_iter=1).fit(DATA.texts).set_params(inference="vb")
    with pytest.raises(ts.InputError, match="inference of LDA"):
        model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_growing_asks_for_a_word_list_that_the_file_could_not_hold(tmp_path):
    model = ts.LDA(2, batch_size=30, max_iter=1).fit(DATA.texts)
    model.pipeline_.set_params(keep_words={"w001x": 1}.keys())
    model.save(tmp_path / "model")
    with pytest.raises(ts.InputError, match="pass it again"):
        ts.load(tmp_path / "model").partial_fit(DATA.texts, grow_vocabulary=True)


def test_an_analysis_checks_its_settings():
    with pytest.raises(ts.InputError, match="group_columns of Analysis must be"):
        ts.Analysis(ts.LDA(2), DATA.texts, group_columns=3)
