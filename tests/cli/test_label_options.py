import polars as pl

from topicsieve.encoders.base import ObjectEncoder

CELLS = {
    "my invoice is wrong": "Fees, charges",
    "refund the invoice": "Fees, charges",
    "reset my password": "Login",
    "the password fails": "Login",
    "no password for the invoice": "Login, Fees, charges",
    "an invoice again": None,
}


class Letters:
    def encode(self, texts):
        return [[text.count(letter) + 0.1 for letter in "aeiou"] for text in texts]


def fit(run, options=""):
    pl.DataFrame({"text": list(CELLS), "tags": list(CELLS.values())}).write_csv("tags.csv")
    outcome = run(f"fit tags.csv --out results --text-column text --label-column tags {options}")
    return outcome.out, pl.read_csv("results/scores.csv")["label"].to_list()


def test_the_data_or_the_option_decides_where_labels_are_cut(run):
    printed, labels = fit(run)
    assert labels == ["Fees, charges", "Login"]
    assert 'Labels: several to a row, separated by ","' in printed
    assert "Read 6 documents" in run("apply results tags.csv --out new.csv").out
    assert pl.read_csv("new.csv")["predicted_label"][4] == "Fees, charges; Login"
    assert fit(run, "--label-separator ,")[1] == ["Fees", "Login", "charges"]
    assert len(fit(run, "--label-separator none")[1]) == 3
    assert "needs a --label-column" in run("fit tags.csv -o r --label-separator ,", fails=True).err


def test_apply_fetches_the_encoder_only_when_asked(run, monkeypatch, tmp_path):
    stand_in = ObjectEncoder(Letters(), "letters")
    monkeypatch.setattr("topicsieve.encoders.loading._default", lambda n_jobs: stand_in)
    monkeypatch.setattr("topicsieve.encoders.hub.cached_folder", lambda name, revision: None)
    assert "Encoder: letters, which reads every text." in fit(run)[0]
    assert "--encoder" in run("apply results tags.csv --out new.csv", fails=True).err
    assert not (tmp_path / "new.csv").exists()
    run("apply results tags.csv --out new.csv --encoder auto")
    assert "Encoder" not in fit(run, "--encoder none")[0]
    run("apply results tags.csv --out new.csv")
