// The list of edits, and how to make them last.

import { saveCsv } from "../../shared/files.js";
import { codebookRows } from "../codebook.js";
import { button, counted, element, own } from "../dom.js";

/** @import { Page } from "../main.js" */

// Not codebook.csv, which may be one that the analyst has exported and edited by hand.
const FILE = "codebook-edits.csv";
const DIFFERENCES = [
  "Renaming and promoting give the same sizes as here.",
  "A topic that takes in another, or a subtopic, may gain documents that were torn between them.",
  "What you drop has no topic here. There, a document with a clear second choice goes to that one.",
  "The documents that you moved stay exactly where you put them, and get a subtopic. The model " +
    "also learns from them, so documents like them may follow.",
  "Mentions are found again for the new topics, and may differ a little.",
];

/**
 * Return the controls that stand at the top of every view.
 * @param {Page} page
 */
export function editTools({ journal, step }) {
  const last = journal.done.at(-1);
  const isPending = !journal.isDownloaded || journal.leftBehind().length > 0;
  return [
    button("Undo", () => step("undo"), { disabled: !last, title: last?.note }),
    element(
      "a",
      { href: "#view=edits", class: isPending ? "button pending" : "button" },
      last ? counted(journal.done.length, "edit") : "Edits",
      isPending && element("span", { class: "unseen" }, ", not downloaded"),
    ),
  ];
}

/** @param {Page} page */
export function editsView(page) {
  const { journal, coding, step, redraw } = page;
  const download = () => {
    saveCsv(FILE, codebookRows(coding));
    journal.markDownloaded();
    redraw();
  };
  const hasEdits = journal.done.length > 0;
  const state = journal.isKept
    ? "They are kept in this browser, and have not changed your results."
    : "This browser is not keeping them, so download them before you leave.";
  return element(
    "div",
    { class: "prose" },
    element("h1", { id: "heading", tabindex: -1 }, "Your edits"),
    leftBehind(page),
    element(
      "p",
      {},
      hasEdits
        ? state
        : "There are none yet. Open a topic to rename, merge or drop it, a subtopic to promote " +
            "or move it, or documents to move them.",
    ),
    element(
      "ol",
      { class: "journal" },
      journal.done.map(({ note }) => element("li", {}, own(note))),
    ),
    element(
      "div",
      { class: "actions" },
      button("Download as a codebook", download, { class: "primary", disabled: !hasEdits }),
      button("Undo the last", () => step("undo"), { disabled: !hasEdits }),
      button("Redo", () => step("redo"), { disabled: !journal.undone.length }),
      hasEdits && journal.isDownloaded && element("span", {}, "Downloaded."),
    ),
    element("h2", {}, "To make them last"),
    element("p", {}, "Download them, and run this with the folder of your results:"),
    element("pre", {}, `topicsieve codebook FOLDER --apply ${FILE}`),
    element(
      "p",
      {},
      "That writes the model, the tables, the report and this page again. Then reload.",
    ),
    element("h2", {}, "Where the counts will then differ"),
    element(
      "ul",
      {},
      DIFFERENCES.map((text) => element("li", {}, text)),
    ),
  );
}

/** @param {Page} page */
function leftBehind({ journal, redraw }) {
  return journal.leftBehind().map(({ key, done, downloaded, pending }) => {
    const forget = () => {
      journal.forget(key);
      redraw();
    };
    return element(
      "div",
      { class: "caution" },
      element(
        "p",
        {},
        `Another version of this page has ${counted(done.length - downloaded, "edit")} that you did not download:`,
      ),
      element(
        "ul",
        {},
        done.slice(downloaded).map(({ note }) => element("li", {}, own(note))),
      ),
      downloaded > 0 &&
        element("p", {}, "The file has the earlier ones too. What is applied already is skipped."),
      element(
        "div",
        { class: "actions" },
        button("Download those", () => saveCsv(FILE, pending ?? [])),
        button("Forget them", forget),
      ),
    );
  });
}
