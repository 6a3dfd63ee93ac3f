import sys

import pytest

from topicsieve.cli.terminal import show_table

HEADINGS = ("label", "documents", "precision", "recall", "f1", "mistaken for", "newly labelled")
ROW = ("replacement_card_duration", 1234, 0.98, 0.96, 0.97, "what_are_your_hobbies", 62)


@pytest.fixture
def shown(monkeypatch, capsys):
    """Prints a table on a terminal of some width, and returns its lines."""

    def show(width, *arguments, **options):
        monkeypatch.setenv("COLUMNS", str(width))
        monkeypatch.setenv("TTY_COMPATIBLE", "0")
        monkeypatch.setenv("TERM", "unknown")
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        show_table(*arguments, **options)
        return capsys.readouterr().out.strip("\n").splitlines()

    return show


@pytest.mark.parametrize("wrap", [1, 2])
@pytest.mark.parametrize("width", [20, 60, 80, 120])
def test_no_cell_is_cut_however_narrow_the_terminal(shown, width, wrap):
    lines = shown(width, HEADINGS, [ROW], wrap=wrap)
    body = lines[next(n for n, line in enumerate(lines) if "──" in line) + 1 :]
    assert [body[0].split()[n] for n in (1, 2, 3, 4, 6)] == ["1,234", "0.98", "0.96", "0.97", "62"]
    letters = [letter for letter in "".join(body) if letter.isalpha() or letter == "_"]
    assert sorted(letters) == sorted(ROW[0] + ROW[5])


def test_a_classifiers_scores_fit_eighty_columns(shown):
    assert max(map(len, shown(80, HEADINGS, [ROW], wrap=2))) <= 80
