import itertools
import pickle
from functools import cache

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import topicsieve as ts
from benchmarks import cases, scoring
from topicsieve.assignment.assignment import Assignment
from topicsieve.assignment.totals import Totals
from topicsieve.curation.codes import Code, learn_code, with_matches
from topicsieve.curation.curated_model import CuratedModel
from topicsieve.curation.edits import EditInput
from topicsieve.mentions.cutting import Pieces
from topicsieve.mentions.subjects import hold_unrelated_subjects, likely_clauses

SUBJECTS = [
    "salary wage bonus raise pension overtime payslip allowance",
    "parking garage car space permit barrier spot lot",
    "canteen lunch coffee menu salad soup snack sandwich",
    "laptop screen keyboard software printer network login battery",
    "manager meeting feedback goal praise review leader coaching",
    "holiday leave weekend shift rota hours break schedule",
]
WORDS = [subject.split() for subject in SUBJECTS]
PAY, PARKING, FOOD = "the salary bonus wage", "the parking garage permit", "the canteen lunch menu"


@cache
def answers(joint=", and ", sizes=(1, 2, 2, 3), length=3):
    """Return answers on one to three subjects, and the answers x subjects table."""
    rng, texts, table = np.random.default_rng(0), [], []
    for _ in range(500):
        chosen = rng.choice(len(WORDS), rng.choice(sizes), replace=False)
        parts = ("the " + " ".join(rng.choice(WORDS[n], length, replace=False)) for n in chosen)
        texts.append(joint.join(parts))
        table.append(np.isin(np.arange(len(WORDS)), chosen))
    return texts, np.array(table)


@cache
def fitted(joint=", and "):
    return ts.TopicModel(len(WORDS), random_state=0, n_jobs=1).fit(answers(joint)[0])


def worst_f1(truth, found):
    both = truth.T.astype(float) @ found
    return (2 * both / (truth.sum(axis=0)[:, None] + found.sum(axis=0))).max(axis=1).min()


def clauses_of(text, model=None):
    return (model or fitted()).clauses([text])["clause"].to_list()


@pytest.mark.parametrize("joint", [", and ", "\n- ", " "])
def test_a_fit_on_mixed_answers_finds_what_each_mentions(joint):
    texts, truth = answers(joint)
    mentions = fitted(joint).mentions(texts)
    assert mentions.shape == truth.shape
    assert set(np.unique(mentions)) == {0, 1}
    assert worst_f1(truth, mentions) > 0.97


@pytest.mark.parametrize(
    "joint", [" and ", " plus ", " but ", ", ", ",", "; ", "\n", "\n- ", " * ", " • ", "、", " "]
)
def test_each_mention_has_its_clause_without_the_joining_words(joint):
    found = fitted().clauses([joint.join([PAY, PARKING, FOOD])])
    assert found["clause"].to_list() == [PAY, PARKING, FOOD]
    assert found["topic"].to_list() == fitted().assign([PAY, PARKING, FOOD]).tolist()


def test_the_number_of_an_item_goes_with_the_item():
    assert clauses_of(f"1. {PAY} 2. {FOOD}") == [PAY, FOOD]


def test_one_subject_is_not_cut_at_its_commas_and_sentences():
    text = "Salary, bonus and pension. The overtime; but also the wage!"
    assert clauses_of(text) == [text]


def test_a_passing_word_is_no_mention():
    assert len(clauses_of("the salary bonus coffee wage pension")) == 1


def test_spans_count_characters():
    text = f"😀 “{PAY}”. {FOOD} 😀"
    found = fitted().clauses([text])
    assert [text[a:b] for a, b in found["start", "end"].rows()] == found["clause"].to_list()
    assert found["clause"].to_list() == [f"😀 “{PAY}”.", f"{FOOD} 😀"]


def test_a_number_in_groups_is_never_cut():
    pieces = Pieces.of(pl.Series(["card 4111 1111, 1111 - 1111 lost"]), [])
    assert (pieces.costs > 1e6).tolist() == [False, False, True, True, True, True, False]


def test_a_long_text_mentions_its_subjects_but_not_its_asides():
    text = f"{PAY}. " * 30 + f"{PARKING}. " + f"{FOOD}. " * 20
    assert fitted().clauses([text])["topic"].to_list() == fitted().assign([PAY, FOOD]).tolist()


def test_mentions_do_not_depend_on_the_batch_or_on_saving(tmp_path):
    texts = [*answers()[0][:12], None, "", f"{PAY}. " * 40 + f"{FOOD}. " * 40]
    fitted().save(tmp_path / "model.topicsieve")
    alone = [fitted().mentions([text])[0] for text in texts]
    for model in (ts.load(tmp_path / "model.topicsieve"), pickle.loads(pickle.dumps(fitted()))):
        assert np.array_equal(model.mentions(texts), alone)


def test_a_stored_corpus_gives_the_same(tmp_path):
    texts = answers()[0]
    pl.DataFrame({"text": texts}).write_csv(tmp_path / "answers.csv")
    stored = ts.StoredCorpus.create(tmp_path / "answers.csv", tmp_path / "stored")
    assert fitted().clauses(stored).equals(fitted().clauses(texts))


def test_the_main_topic_and_subtopic_are_mentioned():
    documents = Assignment.infer(fitted(), ts.Corpus(answers()[0]))
    rows = np.flatnonzero(~documents.outliers)
    assert len(rows) > 450
    assert documents.mentions[rows, documents.main[rows]].all()
    assert documents.subtopic_mentions[rows, documents.subtopics[rows]].all()
    parents = documents.subtopic_table["topic"].gather(documents.clauses["subtopic"])
    assert parents.to_list() == documents.clauses["topic"].to_list()


def test_what_says_nothing_or_fits_nothing_has_no_mention_and_is_counted():
    strange = "the zebra and giraffe walk slowly over green hills by a river with coffee"
    documents = Assignment.infer(fitted(), ts.Corpus([PAY, "No comment.", "n/a", "-", strange]))
    assert documents.mentions.getnnz(axis=1).tolist() == [1, 0, 0, 0, 0]
    assert Totals.of(documents).flags == {"empty answer": 1, "no words": 2, "fits no topic": 1}
    assert fitted().mentions(["nothing", None]).sum() == 0


def test_a_text_on_several_subjects_fits_by_its_clauses():
    model = ts.TopicModel(len(WORDS), random_state=0).fit(answers(sizes=(1,), length=6)[0])
    texts = [". ".join(SUBJECTS[:4]), ". ".join([*SUBJECTS[:2], "Zebras and lions run far away"])]
    documents = Assignment.infer(model, ts.Corpus(texts))
    assert documents.outliers.all()
    assert documents.mentions.getnnz(axis=1).tolist() == [4, 0]
    assert documents.flags.to_list() == [None, "fits no topic"]


def test_totals_add_up_over_batches():
    whole = Assignment.infer(fitted(), ts.Corpus([*answers()[0][:60], None]))
    first, second = (
        Totals.of(Assignment.infer(fitted(), whole.corpus[rows]))
        for rows in (slice(25), slice(25, None))
    )
    assert ((first + second).mentions != whole.mentions).nnz == 0
    width = whole.subtopic_mentions.shape[1]
    assert ((first + second).subtopic_mentions(width) != whole.subtopic_mentions).nnz == 0


def test_the_tables_count_mentions_beside_main_topics():
    texts = [f"{PAY} {PAY}, and {FOOD}", PAY, FOOD, PARKING, "no comment"]
    analysis, (pay, food) = ts.Analysis(fitted(), texts), fitted().assign([PAY, FOOD])
    counted = analysis.topics()["documents", "main_share", "mentions", "mention_share"]
    assert counted.row(int(food)) == (1, 0.25, 2, 0.5)
    documents = analysis.documents()
    assert documents[f"mentions_{pay}"].to_list() == [1, 1, 0, 0, 0]
    assert documents[f"mentions_{food}"].to_list() == [1, 0, 1, 0, 0]


@pytest.mark.parametrize("model", [ts.LDA(6, random_state=0), ts.ARTM(6, random_state=0)], ids=repr)
def test_other_models_have_mentions(model):
    found = model.fit(answers(sizes=(1,), length=6)[0]).clauses([f"{PAY} and {FOOD}"])
    assert found["clause"].to_list() == [PAY, FOOD]
    assert found["subtopic"].to_list() == [-1, -1]


def test_counts_mention_their_large_shares_and_have_no_clauses():
    counts = fitted().pipeline_.transform([f"{PAY} {FOOD}", PARKING, ""])
    assert fitted().mentions(counts).sum(axis=1).tolist() == [2, 1, 0]
    with pytest.raises(ts.InputError, match="Only texts have clauses"):
        fitted().clauses(counts)


def test_a_rule_holds_of_whole_texts_and_takes_no_mention_from_a_topic():
    texts = [f"{PAY}. {FOOD}", f"{PAY}. {PARKING}", PAY, FOOD]
    base, corpus = fitted(), ts.Corpus(texts)
    rule = Code("Pay alone", rule="salary AND NOT canteen")
    edits = [learn_code(Assignment.infer(base, corpus), rule).edit]
    counts = with_matches(base.count(corpus), corpus, edits, base.pipeline_)
    theta = EditInput.of(base, edits, counts).edited_shares(edits)
    model = CuratedModel.of(base, edits, counts, theta)
    assert model.mentions(texts)[:, -1].tolist() == [0, 1, 1, 0]
    assert np.array_equal(model.mentions(texts)[:, :-1], base.mentions(texts))
    shown = model.clauses(texts).filter(topic=len(WORDS))
    assert shown["row", "clause"].rows() == [(1, f"{PAY}."), (2, PAY)]


def test_a_merged_topic_is_mentioned_where_its_parts_were():
    texts = answers()[0][:40]
    before = fitted().mentions(texts)
    after = ts.Analysis(fitted(), texts[:3]).merge([0, 1]).model.mentions(texts)
    expected = np.column_stack([before[:, :2].max(axis=1), before[:, 2:]])
    assert sorted(after.T.tolist()) == sorted(expected.T.tolist())


def test_the_cuts_are_the_best_of_all_possible():
    rng = np.random.default_rng(0)
    gains, costs = rng.normal(size=(7, 3)).astype(np.float32), rng.random(7, np.float32)
    pieces = Pieces(pl.Series(list("abcdefg")), np.arange(7), np.array([0, 0, 7]), costs)

    def score(opens):
        runs = np.split(gains, np.flatnonzero(opens)[1:])
        return sum(run.sum(axis=0).max() for run in runs) - costs[1:] @ np.array(opens[1:])

    best = max(((True, *rest) for rest in itertools.product([False, True], repeat=6)), key=score)
    assert 1 < sum(best) < 7
    assert tuple(pieces.best_cuts(sparse.eye(7, dtype=np.float32, format="csr"), gains)) == best


@pytest.mark.parametrize(
    ("shape", "expected"),
    [({}, True), ({"joint": " "}, True), ({"sizes": (1,), "length": 7}, False)],
    ids=["joined", "run together", "one subject"],
)
def test_a_fit_notices_unrelated_subjects(shape, expected):
    texts = answers(**shape)[0]
    assert hold_unrelated_subjects(ts.TextPipeline().fit(texts).stream(texts)) is expected


def test_subjects_that_run_together_are_parted_by_the_words_that_open_texts():
    texts, truth = answers(" ")
    clauses, rows = likely_clauses(pl.Series(texts), ["and"])
    assert np.array_equal(np.bincount(rows), truth.sum(axis=1))
    assert clauses.str.starts_with("the ").all()


def test_real_requests_that_were_joined_are_found_again(shared):
    texts, truth = cases.mixed_answers(*cases.load_whole("hwu"), seed=3)
    mentions = ts.TopicModel(20, random_state=0).fit(texts).mentions(texts)
    assert scoring.mention_f1(truth, mentions).mean() > 0.75


def test_any_text_gives_clauses_that_lie_in_it_in_order():
    rng = np.random.default_rng(0)
    marks = [*" \n\r\t\0.,;!?-*|•。、()'😀é\u2028\u0301", "1. ", " and ", "12 34", "\ud800"]
    parts = np.array(
        [*marks, *marks, *(f" {word} " for words in WORDS[:3] for word in words)], object
    )
    texts = ["".join(rng.choice(parts, size)) for size in [*range(60), *[600] * 5]]
    found = fitted().clauses(texts)
    assert found["row"].n_unique() > 20
    assert found["row"].is_duplicated().any()
    for (row,), own in found.group_by("row"):
        bounds = [0, *own["start", "end"].to_numpy().ravel(), len(texts[row])]
        assert bounds == sorted(bounds)
        assert all(
            any(word in clause for word in itertools.chain(*WORDS)) for clause in own["clause"]
        )
