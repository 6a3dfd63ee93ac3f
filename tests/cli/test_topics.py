import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from topicsieve.storage.listing import read_listing

MODEL = Path("out/model.topicsieve")


@pytest.fixture
def edited(run):
    run("fit tickets.csv --topics 4 --out out --encoder none")
    run("rename out 0 Parcels")
    return run


def rewrite_contents(change):
    with zipfile.ZipFile(MODEL) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    contents = json.loads(members["contents.json"])
    change(contents)
    with zipfile.ZipFile(MODEL, "w") as archive:
        for name, content in (members | {"contents.json": json.dumps(contents)}).items():
            archive.writestr(name, content)


def test_listing_needs_no_heavy_library_and_equals_the_models_own(edited):
    program = (
        "import sys; from topicsieve.cli import main\n"
        f"try: main(['topics', {str(MODEL)!r}])\n"
        "finally: assert not {'sklearn', 'numba', 'scipy'} & sys.modules.keys()"
    )
    quick = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert quick.returncode == 0, quick.stderr
    assert "Parcels" in quick.stdout

    lines = ["topics out", "topics out --subtopics"]
    listed = [edited(line).out for line in lines]
    rewrite_contents(lambda contents: contents.pop("listing"))
    assert read_listing(MODEL) is None
    assert [edited(line).out for line in lines] == listed


def test_listing_hides_no_damage_and_no_other_release(edited, monkeypatch):
    whole = MODEL.read_bytes()
    assert read_listing(MODEL) is not None
    with monkeypatch.context() as patch:
        patch.setattr("topicsieve.storage.listing.__version__", "99")
        assert read_listing(MODEL) is None

    place = whole.rindex(b"\x93NUMPY") + 20
    MODEL.write_bytes(whole[:place] + b"?" + whole[place + 1 :])
    assert "not a whole topicsieve file" in edited("topics out", fails=True).err

    MODEL.write_bytes(whole)
    rewrite_contents(lambda contents: contents["root"]["state"].pop("edits"))
    assert "not a whole topicsieve file" in edited("topics out", fails=True).err
