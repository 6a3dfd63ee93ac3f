"""A file in which every row brings a new key or modality is refused before it fills memory."""

import pytest

from topicsieve import Corpus, InputError
from topicsieve.readers import files

LINES = {
    "keys.jsonl": '{{"text": "card", "k{0}": 1}}',
    "inner.jsonl": '{{"text": "card", "votes": {{"k{0}": 1}}}}',
    "keys.json": '{{"text": "card", "k{0}" : 1}}',
    "tags.vw": "d{0} card |k{0} fee",
}


def write(folder, name, numbers):
    lines = [LINES[name].format(number) for number in numbers]
    (folder / name).write_text(f"[{','.join(lines)}]" if name == "keys.json" else "\n".join(lines))
    return folder / name


@pytest.mark.parametrize("name", LINES)
@pytest.mark.parametrize("repeats", [1, 3])
def test_new_name_on_every_few_rows_is_refused_before_a_table_is_built(tmp_path, name, repeats):
    with pytest.raises(InputError, match=rf'{name} has more than the limit of 2,000 .*k\d+"'):
        Corpus.read(write(tmp_path, name, [row // repeats for row in range(15_000)]))


@pytest.mark.parametrize("name", LINES)
def test_limit_holds_over_the_whole_file_and_not_each_batch(tmp_path, monkeypatch, name):
    monkeypatch.setattr(files, "MOST_NAMES", 10)
    assert sum(map(len, Corpus.batches(write(tmp_path, name, range(9)), 2))) == 9
    with pytest.raises(InputError, match="limit of 10 different"):
        list(Corpus.batches(write(tmp_path, name, range(10)), 2))


def test_keys_that_make_no_columns_do_not_count(tmp_path):
    lines = (f'{{"text": "card", "votes": [{{"k{row}": 1}}]}}' for row in range(3000))
    (tmp_path / "t.jsonl").write_text("\n".join(lines))
    assert Corpus.read(tmp_path / "t.jsonl").table.columns == ["text", "votes"]
