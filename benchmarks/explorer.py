"""How long explore.html takes to write, to open and to answer, on 75,000 abstracts."""

import shutil
import tempfile
from pathlib import Path

import polars as pl

import topicsieve as ts
from benchmarks import corpora
from benchmarks.harness import THREADS, timed

QUERIES = [
    "quantum",
    "neural networks",
    "lost or stolen",
    '"large language model"',
    "privacy OR fairness OR bias OR security",
    "e*",
    "not",  # It has the most other forms.
]
# From a change of the address to the end of the frame that shows its results, in seconds.
ANSWER = """(query) => new Promise((resolve) => {
  const start = performance.now();
  const stop = () => setTimeout(() => resolve((performance.now() - start) / 1000));
  addEventListener("hashchange", () => requestAnimationFrame(stop), { once: true });
  location.hash = new URLSearchParams({ q: query });
})"""


def abstracts():
    table = pl.DataFrame(corpora.read("arxiv_cs"))
    model = ts.TopicModel(random_state=0, n_jobs=THREADS)
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "explore.html"
        fit, analysis = timed(lambda: ts.Analysis(model, table, group_columns="label"))
        save, _ = timed(lambda: analysis.save(folder))
        write, _ = timed(lambda: analysis.write_explorer(page))
        print(f"Fit {fit:.1f} s; first save {save:.1f} s, of which the explorer {write:.1f} s.")
        in_browser(page)


def in_browser(path):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(offline=True)
        seconds, _ = timed(lambda: (page.goto(path.as_uri()), page.wait_for_selector(".map")))
        print(page.inner_text("#holds strong"))
        print(f"{path.stat().st_size / 1e6:.1f} MB; opens in {seconds:.2f} s.")
        for query in QUERIES:
            print(f"{query}: {page.evaluate(ANSWER, query):.2f} s, {page.inner_text('#count')}")


COMPARISONS = [abstracts]
