"""The report as a reader meets it, in the Chromium that is on PATH."""

import csv
import html
import re
from importlib.resources import files

import numpy as np
import polars as pl
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

import topicsieve as ts
from ticket_analysis import THEMES, TICKETS, known_model, with_rows

MARKUP = '</script><script>window.ran=1</script><img src=x onerror="window.ran=1">{{7*7}}'
FORMULA = "=HYPERLINK(A1)"
INVOICE = THEMES.index("invoice")


@pytest.fixture(scope="module")
def analysis():
    rows = with_rows("A wasp was in my parcel. The courier never came.", "Zébra")
    rows = rows.with_columns(
        branch=pl.format("Northumberland branch {}", pl.int_range(pl.len()) % 12),
        minutes=10 + pl.int_range(pl.len()) % 7 + 20 * (pl.col("theme") == "login"),
    )
    columns = {"group_columns": ["channel", "branch"], "date_column": "opened"}
    outcome = {"outcome_column": "minutes", "outcome_better": "lower"}
    plain = ts.Analysis(known_model(), rows, **columns, **outcome)
    return plain.rename(1, "E-mail batteries")


@pytest.fixture(scope="module")
def reports(tmp_path_factory, analysis):
    folder = tmp_path_factory.mktemp("reports")
    analysis.write_report(folder / "plain.html")

    text = TICKETS["text"].head(200) + " " + MARKUP
    labels = pl.Series([MARKUP, FORMULA] * 100)
    table = pl.DataFrame({"id": [f"<b>{n}" for n in range(200)], "text": text, MARKUP: labels})
    model = ts.LDA(3, pipeline=ts.TextPipeline(tokenizer=str.split), random_state=0)
    marked_up = ts.Analysis(model, table, group_columns=MARKUP, title=MARKUP, quotes="all")
    marked_up = marked_up.rename(0, MARKUP).rename(1, FORMULA).categorise([0, 1], MARKUP)
    marked_up.write_report(folder / "markup.html")
    wide = [MARKUP, *(f"replacement_card_duration_{n}" for n in range(24))]
    table = table.with_columns(pl.Series(MARKUP, wide * 8))
    labelling = ts.Labelling(ts.TopicClassifier(random_state=0), table, MARKUP)
    labelling.write_report(folder / "labels.html")
    return folder


@pytest.fixture
def visit(browser, reports):
    """Opens a report, and afterwards checks that it raised no error and loaded nothing."""
    problems, contexts = [], []

    def open_page(name="plain.html", width=1280, fragment="", **options):
        viewport, url = {"width": width, "height": 800}, (reports / name).as_uri()
        contexts.append(browser.new_context(viewport=viewport, offline=True, **options))
        page, own = contexts[-1].new_page(), (url, "data:", "blob:")
        page.on("pageerror", problems.append)
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda sent: sent.url.startswith(own) or problems.append(sent.url))
        page.goto(url + fragment)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not problems


def search(page, query):
    page.fill("#search input", query)
    page.keyboard.press("Enter")
    return page.locator("#answer li").all_inner_texts()


def saved(figure, label):
    with figure.page.expect_download() as download:
        figure.get_by_role("button", name=label).click()
    return download.value.path()


def saved_rows(figure):
    return list(csv.reader(saved(figure, "Save CSV").read_text("utf-8-sig").splitlines()))


def is_at_top(page, selector):
    return 0 <= page.locator(selector).bounding_box()["y"] < 100


@pytest.mark.parametrize("name", ["markup.html", "labels.html"])
def test_markup_is_shown_and_not_run(visit, name):
    page = visit(name)
    assert any("<script>" in found for found in search(page, "</script>"))
    assert MARKUP in page.inner_text("main")
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
    assert page.evaluate("window.ran") is None


def test_search_finds_what_the_page_shows_and_says_so(visit):
    page = visit()
    found = search(page, "invoice")
    assert len(found) > 3
    assert f"{len(found)} places for “invoice”" in page.inner_text("#answer")
    for query in ("INVOÏCES?", "“invoice”", "hornet or invoice"):
        assert search(page, query) == found
    for query in ("email battery", '"e mail batteries"', "battery and e-mail"):
        assert search(page, query) == ["E-mail batteries"]
    for query in ("invoi", "invoice hornet", '"batteries email"', "hornet or wombat"):
        assert search(page, query) == []
    assert "Only what this report shows" in page.inner_text("#answer")
    assert "explore.html" in page.inner_text("#answer")

    folded = page.locator("#topic-2 details blockquote p").last
    search(page, f'"{folded.text_content()}"')
    page.locator("#answer a").first.click()
    folded.wait_for()


def test_a_link_from_before_an_edit_opens_the_same_topic_or_none(visit, analysis, reports):
    page, last = visit(), len(analysis.topics()) - 1
    links = [page.get_attribute(f"#topics a[href^='#topic-{n}-']", "href") for n in (0, last)]
    analysis.drop(0).write_report(reports / "later.html")  # The last topic takes its number.
    page = visit("later.html", fragment=links[1])
    page.wait_for_url("**#topic-0-*")
    assert page.inner_text(":target h3 bdi") == analysis.model.topic_names_[last]
    assert "merged or dropped" in visit("later.html", fragment=links[0]).inner_text("#answer")


def test_the_address_names_what_is_shown_and_back_retraces_it(visit):
    page = visit()
    for topic in (3, 1, INVOICE):
        page.click(f"#topics a[href^='#topic-{topic}-']")
        assert f"#topic-{topic}-" in page.url
        assert is_at_top(page, f"#topic-{topic}")
    found = search(page, "refund")
    assert page.url.endswith("#search=refund")
    page.reload()
    assert page.locator("#answer li").all_inner_texts() == found
    page.go_back()
    page.wait_for_selector("#answer:empty", state="attached")
    assert is_at_top(page, f"#topic-{INVOICE}")
    for topic in (1, 3):
        page.go_back()
        assert f"#topic-{topic}-" in page.url
    expect(page.locator("#topics a[href^='#topic-1-']")).to_be_in_viewport()  # Where it was left.

    with page.context.expect_page() as tab:
        page.click("#topics a[href^='#topic-2-']", modifiers=["Control"])
    tab.value.wait_for_url("**#topic-2-*")
    assert "#topic-3-" in page.url
    page.goto(page.url.partition("#")[0] + "#topic-99")
    assert "no topic 99" in page.inner_text("#answer:not(:empty)")


def test_a_period_can_be_read_by_key_and_by_touch(visit, analysis):
    page, periods = visit(has_touch=True), analysis.by_period().filter(topic=0)
    chart, reading = page.locator("#topic-0 svg"), page.locator("#topic-0 output")
    chart.focus()
    page.keyboard.press("ArrowLeft")
    expected = "{period:%b %Y}: {documents} of {total}, or {share:.1%}".format
    assert reading.inner_text().startswith(expected(**periods.row(-2, named=True)))
    chart.tap(position={"x": 2, "y": 40})
    assert reading.inner_text().startswith(expected(**periods.row(0, named=True)))
    assert page.locator(".chart").count() == page.locator(".chart:has(.key)").count() > len(THEMES)


def test_a_table_is_saved_with_its_numbers_and_no_formula(visit, analysis):
    header, *rows = saved_rows(visit().locator("#groups figure").first)
    groups = analysis.by_group().filter(column="channel", topic=1)
    assert header[2:] == [f"{name} ({total:,})" for name, total in groups["group", "total"].rows()]
    [row] = [row for row in rows if row[0] == "E-mail batteries"]
    assert row[2:] == [f"{share:.1%}" for share in groups["share"]]

    rows = saved_rows(visit("markup.html").locator("#topics figure"))
    assert rows[0] == ["Topic", "Documents", "Mainly", "Mention"]
    assert any(row[0].startswith(f"'{FORMULA}") for row in rows)
    assert sum(int(row[1]) for row in rows[1:] if "category" not in row[0].lower()) == 200


@pytest.mark.parametrize("figure", ["#topics figure", "#topic-0 figure"])
def test_a_chart_is_saved_as_a_light_picture(visit, figure):
    chart = visit(color_scheme="dark").locator(figure).first
    with saved(chart, "Save picture").open("rb") as file:
        pixels = (255 * imread(file, "png")[..., :3]).round()
    assert pixels.shape[1] == pytest.approx(2 * (chart.bounding_box()["width"] + 40), abs=2)
    assert (pixels == 255).all(axis=2).mean() > 0.4
    assert (pixels == (0x2F, 0x6F, 0xD0)).all(axis=2).mean() > 0.002  # The bars, or the line.
    assert (pixels.max(axis=2) < 60).mean() > 0.001  # Text.


@pytest.mark.parametrize("name", ["plain.html", "markup.html", "labels.html"])
def test_on_a_narrow_screen_only_tables_scroll_and_their_row_names_stay(visit, name):
    page = visit(name, width=340)
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    shifts = page.locator(".scroll").evaluate_all(
        """frames => frames.map(frame => {
            frame.scrollLeft = 999;
            const name = frame.querySelector("tbody th").getBoundingClientRect();
            return [frame.scrollLeft, name.left - frame.getBoundingClientRect().left, name.width];
        })"""
    )
    scrolled, moved, widths = np.transpose(shifts)
    assert scrolled.max() > 50
    assert np.abs(moved).max() < 1
    assert widths.max() < 220


@pytest.mark.parametrize("name", ["plain.html", "labels.html"])
def test_print_loses_no_column_and_takes_few_pages(visit, name):
    page = visit(name, width=688)  # A4 within the margins.
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") == 688
    assert page.locator(".scroll").first.evaluate("e => getComputedStyle(e).overflowX") == "visible"
    if name == "plain.html":
        sizes = page.locator("article .figures div:first-child dd").all_inner_texts()
        assert sizes == sorted(sizes, key=lambda size: -int(size.replace(",", "")))
        assert len(sizes) == len(THEMES)
        assert 3 < len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 9


@pytest.mark.parametrize("name", ["plain.html", "labels.html"])
def test_the_file_holds_no_word_that_its_sender_cannot_see(visit, reports, name):
    page = visit(name)
    if name == "plain.html":
        page.get_by_role("button", name="Unfold all").click()
    source = html.unescape((reports / name).read_text(encoding="utf-8"))
    in_input = words_of(" ".join(TICKETS["text"])) | {"wasp", "zébra"}
    templates = (files("topicsieve.report") / "templates").iterdir()
    ours = words_of(" ".join(path.read_text("utf-8") for path in templates))
    ours |= words_of(page.locator("script").text_content())
    assert len(in_input - ours) > 150
    assert not (words_of(source) - words_of(page.inner_text("body")) - ours) & in_input


def words_of(text):
    return set(re.findall(r"[^\W\d]{3,}", text.lower()))


def test_without_scripts_every_topic_is_shown(visit):
    assert visit(java_script_enabled=False).locator("article:visible").count() == len(THEMES)
