import shlex
from typing import NamedTuple

import pytest

from ticket_analysis import TICKETS
from topicsieve.cli import main


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds tickets.csv. It must succeed unless told."""
    monkeypatch.chdir(tmp_path)
    # "--encoder auto" finds no encoder, so nothing is downloaded.
    monkeypatch.setattr("topicsieve.encoders.loading._default", lambda n_jobs: None)
    TICKETS.head(400).write_csv("tickets.csv")

    def run_command(line, *, fails=False):
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(line))
        outcome = Outcome(stop.value.code, *capsys.readouterr())
        assert bool(outcome.code) == fails, outcome.err
        return outcome

    return run_command
