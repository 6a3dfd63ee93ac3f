// The documents of a view, a page at a time: to read, to move and to export.

import { dateOf, NONE } from "../data.js";
import { button, counted, element, fill, number, own } from "../dom.js";
import { moveDocuments } from "./actions.js";
import { markedText } from "./evidence.js";
import { exportRows } from "./exporting.js";
import { nameOf } from "./topics.js";

/** @import { Page } from "../main.js" */
/** @typedef {[label: string, key: (row: number) => number | null]} Order Null comes last. */

const PER_PAGE = 50;

/** @param {Page} page */
export function documentsView(page) {
  const { address, data, selection } = page;
  if (!selection.held.length) return nothing(page);
  const choices = orders(page);
  const usual = (address.topic ?? NONE) === NONE ? "input" : "typical";
  const order = choices.has(address.get("order")) ? address.get("order") : usual;
  const rows = sorted(selection.held, /** @type {Order} */ (choices.get(order))[1]);
  const nPages = Math.ceil(rows.length / PER_PAGE);
  const current = Math.min(Math.max(Number.parseInt(address.get("page"), 10) || 1, 1), nPages);
  const shown = rows.slice((current - 1) * PER_PAGE, current * PER_PAGE);

  const list = element(
    "ol",
    { class: "documents" },
    shown.map((row) => card(page, row)),
  );
  const menu = element(
    "select",
    { "data-key": "order", change: () => location.assign(address.link({ order: menu.value })) },
    [...choices].map(([value, [label]]) =>
      element("option", { value, selected: value === order }, label),
    ),
  );
  const total = Math.round(selection.tally.of(address));
  const turn = (/** @type {number} */ to, /** @type {string} */ label) =>
    to >= 1 &&
    to <= nPages &&
    element("a", { class: "button", href: address.link({ page: to, id: address.id }) }, label);
  const first = (current - 1) * PER_PAGE + 1;
  return element(
    "div",
    { class: page.coding.colour(address.topic ?? NONE) },
    total > rows.length &&
      element(
        "p",
        { class: "caution" },
        `This page holds ${number(rows.length)} of these ${counted(total, data.unit)}.`,
      ),
    element(
      "div",
      { class: "toolbar" },
      picker(page, rows, list),
      element("label", {}, "Order ", menu),
      button(`Export ${number(rows.length)} as CSV`, () => exportRows(page, rows)),
    ),
    list.querySelector("u") &&
      element(
        "p",
        { class: "key" },
        element("u", {}, "Underlined"),
        " clauses mention this subject. A text with none is about it as a whole.",
      ),
    list,
    element(
      "nav",
      { class: "pages", "aria-label": "Pages" },
      turn(current - 1, "Previous"),
      `${number(first)} to ${number(first + shown.length - 1)} of ${number(rows.length)}`,
      turn(current + 1, "Next"),
    ),
  );
}

/**
 * Say that there is nothing, and offer wider views.
 * @param {Page} page
 */
function nothing({ address, data, selection }) {
  const elsewhere = address.topic !== null && selection.found.length > selection.rows.length;
  const cleared = Object.fromEntries(address.filters.map((name) => [name, null]));
  const where = selection.ofSample || selection.rows.length ? " in the sample" : "";
  return element(
    "div",
    { class: "empty" },
    !selection.error && element("p", {}, `No ${data.unit}${where} fits this view.`),
    elsewhere && element("a", { href: address.linkTo({}) }, "Look in all topics"),
    address.filters.length > 0 &&
      element("a", { href: address.link(cleared) }, "Clear the filters"),
  );
}

/** @param {Page} page */
function orders({ data: { documents, dates, outcome } }) {
  /** @type {Map<string, Order>} */
  const all = new Map([["input", ["As in the input", (row) => row]]]);
  /** @type {(names: string[], labels: string[], values: (number | null)[]) => void} */
  const bothWays = ([down, up], labels, values) => {
    all.set(down, [labels[0], (row) => values[row] && -values[row]]);
    all.set(up, [labels[1], (row) => values[row]]);
  };
  // A text of one word may lie right at its topic's centre, and still say little.
  const typical = documents.typical.map((cosine, row) => cosine - (documents.flag[row] ? 1 : 0));
  bothWays(["typical", "unusual"], ["Most typical first", "Least typical first"], typical);
  if (dates) bothWays(["newest", "oldest"], ["Newest first", "Oldest first"], dates.day);
  if (outcome) {
    bothWays(
      ["highest", "lowest"],
      [`Highest ${outcome.name}`, `Lowest ${outcome.name}`],
      outcome.of,
    );
  }
  // The same shuffle each time, so that the address still names what is shown.
  return all.set("random", ["At random", (row) => (Math.abs(Math.sin(row + 1)) * 1e6) % 1]);
}

/**
 * @param {number[]} rows
 * @param {Order[1]} key
 */
function sorted(rows, key) {
  return rows.toSorted((a, b) => (key(a) ?? Number.MAX_VALUE) - (key(b) ?? Number.MAX_VALUE));
}

/**
 * Return the controls with which the ticked documents, or all on every page, are moved.
 * @param {Page} page
 * @param {number[]} rows
 * @param {HTMLElement} list
 */
function picker(page, rows, list) {
  const boxes = [...list.querySelectorAll("input")];
  const all = element("input", { type: "checkbox" });
  const picked = () =>
    all.checked ? rows : boxes.filter((box) => box.checked).map((box) => Number(box.value));
  const move = button("Move", () => moveDocuments(page, picked()), {
    class: "primary",
    hidden: true,
    "data-key": null,
  });
  const update = () => {
    move.hidden = !picked().length;
    fill(move, `Move ${counted(picked().length, page.data.unit)}`);
  };
  all.addEventListener("change", () => {
    for (const box of boxes) box.checked = all.checked;
    update();
  });
  list.addEventListener("change", () => {
    all.checked = false;
    update();
  });
  return element("div", {}, element("label", {}, all, `Select all ${number(rows.length)}`), move);
}

/**
 * @param {Page} page
 * @param {number} row
 */
function card(page, row) {
  const { address, coding, data } = page;
  const { id, row: fileRows, flag, text: texts } = data.documents;
  const [topic, subtopic] = [coding.topicOf(row), coding.subtopicOf(row)];
  const { whole, excerpt } = markedText(page, row);
  const text = element(
    "p",
    { class: excerpt ? "text" : "text whole", dir: "auto" },
    excerpt ?? whole(),
  );
  const more = button(
    "Show all",
    () => {
      const isWhole = text.classList.toggle("whole");
      fill(text, isWhole ? whole() : excerpt);
      fill(more, isWhole ? "Show less" : "Show all");
    },
    { class: "quiet", "data-key": null },
  );

  /** @type {(label: string, value: string | number | null | undefined) => HTMLElement | null} */
  const fact = (label, value) =>
    (value ?? "") === ""
      ? null
      : element("span", {}, label && own(`${label} `), element("b", {}, own(String(value))));
  /** @type {(subject: { topic: number, subtopic?: number }, by?: string) => HTMLElement} */
  const chip = (subject, by) =>
    element(
      "a",
      {
        class: `chip ${coding.colour(subject.topic)}`,
        href: address.linkTo(subject, by ? { by } : {}),
      },
      own(nameOf(page, subject)),
    );
  const others = coding.mentionsOf(row).filter((other) => other !== topic);
  const remark = coding.moved.has(row) ? "moved by you" : flag[row];
  return element(
    "li",
    {},
    element("input", {
      type: "checkbox",
      value: row,
      "aria-label": `Select ${data.unit} ${id[row]}`,
    }),
    element(
      "p",
      { class: "facts" },
      // A masked id names a row of documents.csv, which would confuse beside the file's own row.
      fact("id", fileRows ? id[row].replace(/(?<=\[e-mail\].*) of row \d+$/, "") : id[row]),
      fact("row", fileRows?.[row]),
      fact("", dateOf(data, row)),
      data.columns.map(({ name, groups, of }) => fact(name, groups[of[row]])),
      data.outcome && fact(data.outcome.name, data.outcome.of[row]),
    ),
    texts[row].trim() ? text : element("p", { class: "text none" }, "No text"),
    element(
      "p",
      { class: "coded" },
      chip({ topic }),
      subtopic !== NONE && coding.subtopicsOf(topic).length > 1 && ["›", chip({ topic, subtopic })],
      others.length > 0 && [
        "also mentions",
        ...others.map((other) => chip({ topic: other }, "mention")),
      ],
      remark && element("span", { class: "remark" }, remark),
      element(
        "span",
        { class: "last" },
        excerpt && more,
        button("Move", () => moveDocuments(page, [row]), {
          class: "quiet",
          "aria-label": `Move ${data.unit} ${id[row]}`,
          "data-key": `move ${row}`,
        }),
      ),
    ),
  );
}
