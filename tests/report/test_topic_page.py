"""The report as a reader meets it, in the Chromium that is on PATH."""

import html
import re
import shutil
from html.parser import HTMLParser
from importlib.resources import files

import polars as pl
import pytest

import topicsieve as ts
from ticket_analysis import THEMES, TICKETS, known_analysis, known_model, with_rows

MARKUP = '</script><script>window.ran=1</script><img src=x onerror="window.ran=1">{{7*7}}'
TEMPLATES = files("topicsieve.report") / "templates"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking",
         "--disable-component-update", "--disable-sync"]  # fmt: skip


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    rows = with_rows("A wasp was in my parcel. The courier never came.", "Zébra")
    ts.Analysis(known_model(), rows, group_columns="channel", date_column="opened").write_report(
        folder / "plain.html"
    )

    text = TICKETS["text"].head(200) + " " + MARKUP
    labels = pl.Series([MARKUP, "b"] * 100)
    table = pl.DataFrame({"id": [f"<b>{n}" for n in range(200)], "text": text, MARKUP: labels})
    whole_words = ts.TextPipeline(tokenizer=str.split)
    marked_up = ts.Analysis(
        ts.LDA(3, pipeline=whole_words, random_state=0), table, group_columns=MARKUP, title=MARKUP
    )
    marked_up.rename(0, MARKUP).categorise([0, 1], MARKUP).write_report(folder / "markup.html")
    ts.Labelling(ts.TopicClassifier(random_state=0), table, MARKUP).write_report(
        folder / "labels.html"
    )
    return folder


@pytest.fixture(scope="module")
def browser():
    if shutil.which("chromium") is None:
        pytest.skip("there is no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def visit(browser, reports):
    """Opens a report, and afterwards checks that it raised no error and loaded nothing."""
    problems, pages = [], []

    def open_page(name="plain.html", width=1280, fragment="", **options):
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        url = (reports / name).as_uri()
        page.on("pageerror", problems.append)
        page.on("console", lambda message: problems.append(message.text))
        page.on(
            "request", lambda request: request.url.startswith(url) or problems.append(request.url)
        )
        page.goto(url + fragment)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not problems


def listed(page):
    return [int(number) for number in page.locator("#rows > li:visible > a .id").all_inner_texts()]


def opened(page):
    return [article.get_attribute("id") for article in page.locator("article:visible").all()]


@pytest.mark.parametrize("name", ["markup.html", "labels.html"])
def test_users_text_makes_no_elements(reports, name):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append(tag)
    parser.feed((reports / name).read_text(encoding="utf-8"))
    assert "img" not in tags
    assert tags.count("script") == 1


@pytest.mark.parametrize("name", ["markup.html", "labels.html"])
def test_markup_is_shown_and_not_run(visit, name):
    page = visit(name)
    if name == "markup.html":
        page.fill("#search", "</script>")
        assert "“</script>”" in page.inner_text("#status")
    assert MARKUP in page.inner_text("main")
    assert page.evaluate("window.ran") is None


def test_a_topic_shows_its_size_words_and_marked_examples(visit):
    topic = THEMES.index("invoice")
    facts = known_analysis().topics().row(topic, named=True)
    article = visit(fragment=f"#topic-{topic}").locator("article:visible")
    assert article.locator("h3 bdi").inner_text() == facts["name"]
    assert article.locator(".figures dd").first.inner_text() == str(facts["documents"])
    assert article.locator(".words tbody th").all_inner_texts() == facts["words"].split(", ")
    holders = known_analysis().search("invoice").filter(topic=topic).height
    row = article.locator(".words tr", has=article.page.get_by_text("invoice", exact=True))
    assert row.locator("td").nth(1).inner_text() == str(holders)
    assert any("VAT" in mark for mark in article.locator("mark").all_inner_texts())


def test_a_category_shows_its_size_and_leads_to_its_topics(visit, reports):
    analysis = known_analysis().categorise([1, 4], "Money")
    analysis.write_report(reports / "categories.html")
    page = visit("categories.html")
    assert page.inner_text("#categories p b") == str(analysis.categories()["documents"].item())
    page.locator("#categories a").last.click()
    page.wait_for_selector("#topic-4.open")
    assert page.inner_text("#topic-4 .category") == "Money"


def test_small_topics_are_one_step_away(visit):
    page, smallest = visit(), THEMES.index("invoice")
    assert listed(page)[0] == THEMES.index("late delivery")
    page.locator("#rare a").first.click()
    assert opened(page) == [f"topic-{smallest}"]
    page.select_option("#order", "smallest")
    assert listed(page)[0] == smallest


def test_search_finds_what_the_page_shows(visit):
    page, invoice = visit(), THEMES.index("invoice")
    page.fill("#search", "INVOÏCE")
    holders = known_analysis().search("invoice").filter(topic=invoice).height
    assert (listed(page)[0], opened(page)) == (invoice, [f"topic-{invoice}"])
    assert page.locator(".hit").first.inner_text() == f"“invoice” in {holders} documents"
    page.fill("#search", "invoi va")
    assert listed(page) == [invoice]
    assert page.inner_text("#status") == "1 topic shows “invoi va”."
    page.fill("#search", "nvoice")
    assert listed(page) == []

    quote = page.locator("#topic-2 .quotes p").first.text_content()
    page.fill("#search", quote[:40])
    assert 2 in listed(page)
    assert "example" in page.inner_text("#rows > li[data-topic='2'] .hit")

    page.fill("#search", "invoice hornet")
    assert listed(page) == []
    assert "Only this page is searched" in page.inner_text("#status")
    page.locator("#tree a[href='#topic-5']").click()
    assert (len(listed(page)), opened(page)) == (len(THEMES), ["topic-5"])


@pytest.mark.parametrize("name", ["plain.html", "labels.html"])
def test_the_file_holds_no_word_that_the_page_hides(visit, reports, name):
    page = visit(name, java_script_enabled=False)
    source = html.unescape((reports / name).read_text(encoding="utf-8"))
    in_input = words_of(" ".join(TICKETS["text"])) | {"wasp", "zébra"}
    templates = words_of(" ".join(path.read_text("utf-8") for path in TEMPLATES.iterdir()))
    hidden = words_of(source) - words_of(page.inner_text("body")) - templates
    assert len(in_input - templates) > 200
    assert not hidden & in_input


def words_of(text):
    return set(re.findall(r"[^\W\d]{3,}", text.lower()))


def test_the_keyboard_alone_will_do(visit):
    page = visit()
    second = listed(page)[1]
    for key in ("/", "ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
    assert opened(page) == [f"topic-{second}"]
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.id") == f"topic-{second}"
    page.keyboard.press("Escape")
    assert page.evaluate("document.activeElement.hash") == f"#topic-{second}"


@pytest.mark.parametrize("name", ["plain.html", "markup.html", "labels.html"])
def test_nothing_overflows_a_narrow_screen(visit, name):
    page = visit(name, width=340)
    if name != "labels.html":
        assert opened(page) == []
        page.locator(".row").nth(1).click()
        assert page.locator("#rows > li").nth(1).locator("article").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_a_classifiers_tables_fit_a_laptops_screen(visit, reports):
    labels = [f"replacement_card_duration_{n % 30}" for n in range(240)]
    table = TICKETS.head(240).with_columns(team=pl.Series(labels))
    ts.Labelling(ts.TopicClassifier(random_state=0), table, "team").write_report(
        reports / "wide.html"
    )
    hidden = "cards => cards.map(card => card.scrollWidth - card.clientWidth)"
    assert visit("wide.html").locator(".scroll").evaluate_all(hidden) == [0, 0, 0]


def test_without_scripts_every_topic_is_shown(visit):
    assert len(opened(visit(java_script_enabled=False))) == len(THEMES)
