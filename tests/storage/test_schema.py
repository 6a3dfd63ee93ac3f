import importlib
import inspect
import pkgutil
import zipfile

import pytest

import topicsieve as ts
from planted import plant
from topicsieve.storage.schema import CLASSES, Record, Schema, Storable, build, to_record

for module in pkgutil.walk_packages(ts.__path__, "topicsieve."):
    importlib.import_module(module.name)


@pytest.mark.parametrize("kind", sorted(CLASSES))
def test_schema_names_every_argument_of_the_constructor(kind):
    stored = CLASSES[kind]._schema.parameters.values()
    assert sorted(stored) == sorted(inspect.signature(CLASSES[kind]).parameters)


def test_file_holds_no_name_of_a_class(tmp_path):
    ts.TopicModel(3, random_state=0).fit(plant(60).texts).save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        contents = archive.read("contents.json").decode()
    assert [kind for kind in CLASSES.values() if f'"{kind.__name__}"' in contents] == []


@pytest.fixture
def renamed():
    class Renamed(Storable):
        _schema = Schema("test", ("size",), ("total",), {"size": "length", "total": "sum_"})

        def __init__(self, length):
            self.length = length

    yield Renamed
    del CLASSES["test"]


def test_python_names_can_differ_from_the_files(renamed):
    built = build(record := Record("test", {"size": 2}, {"total": 5}), {})
    assert (type(built), vars(built)) == (renamed, {"length": 2, "sum_": 5})
    assert to_record(built) == record


@pytest.mark.parametrize(
    ("arguments", "state"),
    [({}, {}), ({"size": 1, "colour": 1}, {}), ({"size": 1}, {"total": 1, "fit": 1})],
)
def test_record_with_other_keys_is_refused(renamed, arguments, state):
    with pytest.raises(ValueError, match="lacks a part, or has an unknown one"):
        build(Record("test", arguments, state), {})
