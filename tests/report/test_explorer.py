"""The explorer as an analyst meets it, in the Chromium that is on PATH."""

import shutil
from urllib.parse import urlsplit

import polars as pl
import pytest

import topicsieve as ts
from ticket_analysis import THEMES, TICKETS, known_model
from topicsieve.analysis import explorer
from topicsieve.cli import main

MARKUP = '</script><img src=x onerror="window.ran=1">{{7*7}}'
FORMULA = '=HYPERLINK("x";"y")'
WASPS = [
    "A wasp was in my parcel.",
    "Wasps! The courier never came.",
    "😀 Is a WASP-free box so hard?",
]
COUNTS = """() => Object.fromEntries([...document.querySelectorAll("#topics > ul > li > a")].map(
  (link) => [link.querySelector("bdi").textContent, Number(link.lastChild.textContent)]))"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explorer")
    table = TICKETS.head(600).select(
        "opened", "channel", id="ticket", stars=1 + pl.int_range(600) % 5
    )
    texts = [*WASPS, *TICKETS["text"][len(WASPS) : 600]]
    table.with_columns(text=pl.Series(texts)).write_csv(folder / "tickets.csv")
    corpus = ts.Corpus.read(folder / "tickets.csv", text_column="text")
    columns = {"group_columns": "channel", "date_column": "opened", "outcome_column": "stars"}
    ts.Analysis(ts.TopicModel(6, random_state=0), corpus, **columns).save(folder / "results")
    return folder / "results"


@pytest.fixture(scope="module")
def documents(results):
    return pl.read_csv(results / "documents.csv", schema_overrides={"id": pl.String})


@pytest.fixture(scope="module")
def profile(browser):
    """One tab, which tests share since each costs a process, and all that went wrong in any."""
    problems, context = [], browser.new_context(offline=True)
    context.set_default_timeout(15_000)
    context.on("weberror", lambda error: problems.append(error.error))
    context.on("console", lambda message: problems.append(message.text))
    context.on("request", lambda sent: sent.url.endswith(".html") or problems.append(sent.url))
    return context.new_page(), problems


@pytest.fixture
def visit(profile, results):
    """Opens a page afresh, and afterwards checks that it raised no error and loaded nothing."""
    tab, problems = profile

    def open_page(fragment="", path=results / "explore.html", width=1280, page=tab):
        page.set_viewport_size({"width": width, "height": 700})
        is_open = page.url.startswith(path.as_uri())
        page.goto(path.as_uri() + (fragment or "#"))
        if is_open:
            page.reload()
        page.wait_for_selector("#heading")
        return page

    yield open_page
    tab.evaluate("localStorage.clear()")
    for other in tab.context.pages[1:]:
        other.close()
    found, problems[:] = problems.copy(), []
    assert not found


def after(page, action):
    """Do something that changes the address, and return once the new view is drawn."""
    page.evaluate("""() => { window.drawn = new Promise(
      (resolve) => addEventListener("hashchange", resolve, { once: true })) }""")
    action()
    page.evaluate("async () => { await window.drawn }")


def go(page, fragment):
    after(page, lambda: page.evaluate("(to) => { location.hash = to }", fragment))


def search(page, query):
    page.fill("#search input", query)
    after(page, lambda: page.press("#search input", "Enter"))


def download(page, selector):
    with page.expect_download() as started:
        page.click(selector)
    return started.value.path()


def exported(page):
    return pl.read_csv(download(page, ".toolbar > button"), infer_schema=False)


def edit(page, action, *, name=None, into=None, within=".heading"):
    page.click(f"{within} button:text-is('{action}')")
    if name or into:
        page.fill("dialog input", name) if name else page.select_option("dialog select", label=into)
        page.click("dialog .primary")


def apply_edits(page, folder):
    go(page, "#view=edits")
    sheet = shutil.copy(download(page, "main .primary"), folder.parent / "edits.csv")
    with pytest.raises(SystemExit) as stop:
        main(["codebook", str(folder), "--apply", str(sheet)])
    assert not stop.value.code
    return dict(pl.read_csv(folder / "topics.csv")["name", "documents"].rows())


def test_a_search_leads_to_its_documents_with_ids_rows_and_marks(visit):
    page = visit()
    assert "holds the text of all 600 documents" in page.inner_text("#holds")
    search(page, "Wasps?")
    assert page.locator(".text").all_inner_texts() == WASPS
    assert page.locator("mark").all_inner_texts() == ["wasp", "Wasps", "WASP"]
    assert page.locator(".facts").first.locator("b").all_inner_texts()[:2] == ["00001", "2"]
    counts = page.evaluate(COUNTS)
    assert counts.pop("All matches") == sum(counts.values()) == 3
    assert exported(page)["id", "file_row", "matches"].row(2) == ("00003", "4", "WASP")
    search(page, '"wasp')
    assert "opens a quotation mark" in page.inner_text(".heading")


def test_filters_mentions_cells_and_periods_lead_to_the_right_documents(visit, results, documents):
    page = visit("#topic=0&by=mention&from=2025-03-01")
    after(page, lambda: page.select_option("[name='group.channel']", "email"))
    page.fill("[name=max]", "3")
    after(page, lambda: page.press("[name=max]", "Enter"))
    wanted = documents.filter(
        pl.col("opened") >= "2025-03-01", pl.col("stars") <= 3, channel="email", mentions_0=1
    )
    assert sorted(exported(page)["id"]) == wanted["id"].to_list() != []

    go(page, "#topic=1&view=groups")
    cell = pl.read_csv(results / "groups.csv").filter(topic=1).row(0, named=True)
    assert page.inner_text("tbody td a").split() == [f"{cell['share']:.1%}", str(cell["documents"])]
    after(page, lambda: page.click("tbody td a"))
    wanted = documents.filter(topic=1, channel=cell["group"])
    assert sorted(exported(page)["id"]) == wanted["id"].to_list()

    go(page, "#topic=1&view=time")
    after(page, lambda: page.click("tbody td a"))
    periods = pl.read_csv(results / "periods.csv").filter(pl.col("documents") > 0, topic=1)
    assert page.input_value("[name=from]") == periods["period"][0]
    assert len(exported(page)) == periods["documents"][0]


def test_a_topics_mean_counts_each_text_once_as_the_tables_do(visit, tmp_path):
    login, late = (TICKETS.filter(theme=theme)["text"] for theme in ("login", "late delivery"))
    texts = [" ".join(login[:30]), *login[30:39], *late[:10], *[""] * 20]
    table = pl.DataFrame({"text": texts, "stars": [5] + [1] * 9 + [3] * 10 + [5] * 20})
    model = ts.ARTM(2, init={"Login": "password reset", "Late": "parcel delivery"}, random_state=0)
    analysis = ts.Analysis(model, table, passage_length=100, outcome_column="stars")
    analysis.write_explorer(tmp_path / "page.html")
    topic, mean = analysis.topics().filter(name="Login")["topic", "outcome_mean"].row(0)
    shown = visit(f"#topic={topic}", tmp_path / "page.html").inner_text(".figures")
    assert f"{mean:.2f} mean stars, against 2.20 in all that have a topic" in shown


def test_the_clause_of_a_mention_is_marked(visit, tmp_path):
    login, late = (TICKETS.filter(theme=theme)["text"][0] for theme in ("login", "late delivery"))
    text = f"😀 {login} 😀 {late}"
    analysis = ts.Analysis(known_model(), [text, *TICKETS["text"][:30]])
    analysis.write_explorer(tmp_path / "page.html")
    clauses = analysis.model.clauses([text]).filter(topic=THEMES.index("late delivery"))["clause"]
    page = visit(f"#topic={THEMES.index('late delivery')}&by=mention&id=0", tmp_path / "page.html")
    assert page.inner_text(".text") == text
    assert page.locator(".text u").all_inner_texts() == clauses.to_list() != []
    assert login not in "".join(clauses)


def test_the_address_names_the_view_and_back_returns_to_it(visit, results):
    page, names = visit(), pl.read_csv(results / "topics.csv")["name"]
    for topic in range(3):
        after(page, lambda topic=topic: page.click(f"#topics a[href^='#topic={topic}-']"))
    search(page, "parcel")
    assert page.url.endswith("#q=parcel")
    for topic in (2, 1, 0):
        after(page, page.go_back)
        assert (page.inner_text("h1"), page.input_value("#search input")) == (names[topic], "")
    with page.context.expect_page() as opened:
        page.click("#topics a[href^='#topic=4-']", modifiers=["ControlOrMeta"])
    assert (opened.value.inner_text("h1"), page.inner_text("h1")) == (names[4], names[0])
    for fragment, problem in {
        "#topic-99": "no topic 99",
        "#topic=6": "no topic 6",
        "#subtopic=length": "no subtopic length",
        "#group.channel=fax": "no group “fax”",
        "#from=May": "no date",
    }.items():
        go(page, fragment)
        assert problem in page.inner_text("main")


def test_the_map_shows_every_subtopic_apart_and_needs_no_mouse(visit, results):
    page, subtopics = visit(), pl.read_csv(results / "subtopics.csv")
    circles = page.eval_on_selector_all(".circle", """(all) => all.map((circle) => {
      const { x, y, width } = circle.getBoundingClientRect();
      return [x + width / 2, y + width / 2, width / 2];
    })""")  # fmt: skip
    assert len(circles) == len(subtopics)
    for n, (x, y, radius) in enumerate(circles):
        assert radius >= 4
        assert all(abs(complex(x - a, y - b)) > radius + r for a, b, r in circles[:n])
    page.focus(".map [tabindex='0']")
    page.keyboard.press("ArrowUp")
    name = page.inner_text(".tip b")
    after(page, lambda: page.keyboard.press("Enter"))
    number = int(page.url.split("=")[1].partition("-")[0])
    assert name == page.inner_text("h1:focus") == subtopics["name"][number]


def test_edits_make_the_round_trip_through_the_command(visit, results, tmp_path):
    folder = shutil.copytree(results, tmp_path / "results")
    page = visit("#topic=0", folder / "explore.html")
    subtopics = pl.read_csv(folder / "subtopics.csv").filter(pl.len().over("topic") > 1)
    edit(page, "Rename", name="=Fees, größer")
    go(page, f"#subtopic={subtopics['subtopic'][0]}")
    edit(page, "Promote", name="Lockers")
    shown = page.evaluate(COUNTS)
    assert shown.pop("All documents") == 600
    assert shown["Lockers"] == subtopics["documents"][0]
    applied = apply_edits(page, folder)
    applied["=Fees, größer"] = applied.pop("'=Fees, größer")
    assert applied == shown

    page.reload()
    go(page, "#topic=1")
    assert page.is_disabled("#tools button")  # The new page has them in its results.
    edit(page, "Merge", into="Lockers")
    go(page, "#topic=2")
    edit(page, "Drop")
    go(page, "#q=wasp")
    page.check(".toolbar input")
    edit(page, "Move 3 documents", into="Lockers", within=".toolbar")
    go(page, "#")
    shown = page.evaluate(COUNTS)
    applied = apply_edits(page, folder)
    assert len(applied) == 5
    for name, size in applied.items():
        assert size == pytest.approx(shown[name.lstrip("'")], abs=0.15 * size)
    assert pl.read_csv(folder / "documents.csv")["topic_name"][:3].to_list() == ["Lockers"] * 3


def test_edits_are_undone_survive_a_reload_and_stay_with_their_page(visit, results, tmp_path):
    page = visit("#topic=0")
    before, (first, second) = page.evaluate(COUNTS), pl.read_csv(results / "topics.csv")["name"][:2]
    edit(page, "Rename", name=second.upper())
    assert "Another topic" in page.inner_text("dialog")
    page.keyboard.press("Escape")
    edit(page, "Merge", into=second)
    page.reload()
    page.wait_for_selector("#heading")
    assert page.evaluate(COUNTS)[second] == before[first] + before[second]
    other_tab = visit("#topic=0", page=page.context.new_page())
    assert f"merged “{first}” into “{second}”" in other_tab.inner_text("main")

    ts.Analysis(known_model(), TICKETS.head(600)).write_explorer(tmp_path / "other.html")
    assert "none yet" in visit("#view=edits", tmp_path / "other.html").inner_text("main")
    ts.Analysis.open(results).drop(3).write_explorer(tmp_path / "later.html")
    later = visit("#view=edits", tmp_path / "later.html")
    assert first in later.evaluate(COUNTS)
    assert "merge" in download(later, ".caution button").read_text("utf-8")

    visit().keyboard.press("Control+z")
    assert page.evaluate(COUNTS) == before
    other_tab.wait_for_selector(".documents")


def test_a_sample_says_so_and_keeps_true_counts(visit, results, documents, tmp_path, monkeypatch):
    monkeypatch.setattr(explorer, "MOST_HELD", 200)
    ts.Analysis.open(results).write_explorer(tmp_path / "sample.html")
    page = visit("#topic=0&group.channel=email", tmp_path / "sample.html")
    assert "a sample: 200 of the 600 documents" in page.inner_text("#holds")
    n_held, size = len(exported(page)), len(documents.filter(topic=0, channel="email"))
    assert page.inner_text(".caution") == f"This page holds {n_held} of these {size} documents."
    search(page, "parcel")
    assert "in the sample" in page.inner_text(".figures")


def test_a_narrow_screen_loses_nothing(visit):
    page = visit(width=340)
    for fragment in ("#view=map", "#view=edits", "#view=about", "#subtopic=0", "#view=time"):
        go(page, fragment)
        assert page.evaluate("document.documentElement.scrollWidth") == 340, fragment
    left = page.locator("tbody th").first.bounding_box()["x"]
    assert page.eval_on_selector(
        ".scroll", "(box) => { box.scrollLeft = 99; return box.scrollLeft }"
    )
    assert page.locator("tbody th").first.bounding_box()["x"] == left
    page.click("#topics label")
    after(page, lambda: page.click("#topics li:nth-child(2) a"))
    assert page.is_hidden("#topics ul")


def test_users_text_stays_inert_in_the_page_and_in_its_files(visit, tmp_path):
    texts = FORMULA + " " + TICKETS["text"][:60] + MARKUP
    table = pl.DataFrame({"text": texts, MARKUP: [MARKUP, FORMULA] * 30})
    corpus = ts.Corpus(table, ids=[f"@<b>{n}" for n in range(60)])
    analysis = ts.Analysis(known_model(), corpus, group_columns=MARKUP, title=MARKUP)
    analysis.rename(0, MARKUP).write_explorer(tmp_path / "page.html")
    page = visit("#topic=1", tmp_path / "page.html")
    edit(page, "Rename", name=FORMULA + MARKUP)
    edit(page, "Move", into=MARKUP, within=".documents")
    files = [download(page, ".toolbar > button")]
    for fragment in ("#view=map", "#q=" + MARKUP, "#topic=" + MARKUP, "#topic=0", "#view=groups"):
        go(page, fragment)
        assert page.evaluate("[window.ran, document.images.length]") == [None, 0]
        assert MARKUP in page.inner_text("main")
    files.append(download(page, "section button"))
    go(page, "#view=edits")
    for file in [*files, download(page, "main .primary")]:
        cells = [cell or "" for row in pl.read_csv(file, infer_schema=False).rows() for cell in row]
        assert any(cell.startswith(f"'{FORMULA}") for cell in cells)
        assert not any(cell.startswith(("=", "@")) for cell in cells)


def test_a_link_from_before_an_edit_opens_the_same_topic_or_none(visit, results, tmp_path):
    analysis, path = ts.Analysis.open(results), tmp_path / "page.html"
    analysis.write_explorer(path)
    links = [urlsplit(visit(f"#topic={topic}", path).url).fragment for topic in (0, 5)]
    analysis.drop(0).write_explorer(path)  # The last topic takes its number.
    page = visit(f"#{links[1]}", path)
    page.reload()
    assert page.inner_text("h1") == analysis.model.topic_names_[5]
    assert "#topic=0-" in page.url
    go(page, f"#{links[0]}")
    assert "merged or dropped" in page.inner_text("main")
