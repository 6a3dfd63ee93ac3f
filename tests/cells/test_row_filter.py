import polars as pl
import pytest

import topicsieve as ts
from topicsieve.cells.row_filter import select_in_batches, select_rows

ROWS = pl.DataFrame(
    {
        "ticket": ["T1", "T2", "T3", "T4"],
        "text": ["late parcel", "no refund yet", "cannot log in", "app keeps crashing"],
        "Channel": ["Chat", " chat", "Mail, paper", None],
        "stars": [1.0, 2.0, 5.0, None],
        "cost": ["1.200,50 €", "7 €", "950 €", ""],
        "opened": ["13/05/2025", "01/06/2025", "02/07/2025", None],
    }
)


@pytest.mark.parametrize(
    ("where", "tickets"),
    [
        ("channel=chat", "T1 T2"),
        ("channel = Mail, paper|(blank)", "T3 T4"),
        ("channel!=CHAT", "T3 T4"),
        ("channel!=", "T1 T2 T3"),
        ("stars=1|5", "T1 T3"),
        ("stars<=2", "T1 T2"),
        ("cost>900", "T1 T3"),
        ("opened>=2025-06-01", "T2 T3"),
        (["opened<2025-07-01", "stars>1"], "T2"),
    ],
)
def test_rows_are_chosen_by_cells_as_users_write_them_and_keep_their_ids(where, tickets):
    chosen = select_rows(ts.Corpus(ROWS), where)
    assert chosen.ids.to_list() == chosen.table["ticket"].to_list() == tickets.split()
    assert chosen.texts.equals(chosen.table["text"])


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("chat", "is no condition"),
        ("chanel=chat", 'no column "chanel"'),
        ("channel=caht", 'No row meets.*no value "caht"; its commonest are.*Chat'),
        ("stars<low", "takes a number"),
        ("opened>2025-13-01", "is no date"),
    ],
)
def test_a_mistake_is_named(where, message):
    with pytest.raises(ts.InputError, match=message):
        select_rows(ts.Corpus(ROWS), where)


def test_ambiguous_dates_need_their_format():
    corpus = ts.Corpus(ROWS[1:3])
    with pytest.raises(ts.InputError, match='as in "opened>2025-06-15 as %'):
        select_rows(corpus, "opened>2025-06-15")
    assert select_rows(corpus, "opened>2025-06-15 as %d/%m/%Y").ids.to_list() == ["T3"]


def test_only_a_value_that_no_batch_has_is_doubted():
    corpus = ts.Corpus(ROWS)
    with pytest.warns(ts.TopicSieveWarning, match='no value "fax"') as caught:
        kept = list(select_in_batches([corpus[:2], corpus[2:3], corpus[3:]], "channel=chat|fax|"))
    assert (len(caught), list(map(len, kept))) == (1, [2, 1])


def test_default_ids_stay_the_row_numbers_of_the_whole_file():
    chosen = select_rows(ts.Corpus(ROWS.drop("ticket", "opened", "cost")), "stars>1")
    assert chosen.ids.to_list() == ["1", "2"]
