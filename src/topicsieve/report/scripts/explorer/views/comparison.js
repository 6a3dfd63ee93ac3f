// Topics by group and by period. Every cell is a link to its documents.

import { saveCsv } from "../../shared/files.js";
import { NONE } from "../data.js";
import { button, counted, element, number, own, percent } from "../dom.js";
import { divide, Tally } from "../selection.js";
import { bySize, nameOf } from "./topics.js";

/** @import { Changes } from "../address.js" */
/** @import { Page } from "../main.js" */
/** @import { Subject } from "./topics.js" */

/**
 * @typedef {object} Part A group or a period.
 * @property {string} label
 * @property {Changes} filter
 * @property {Tally} found Its documents that match the search.
 * @property {Tally} all
 */

// A wider table could not be read. The filter above it offers every group.
const MOST_GROUPS = 30;
const TICK_WIDTH = 100;

/** @param {Page} page */
export function groupsView(page) {
  const sections = page.data.columns.map(({ name, groups, of }) => {
    const sizes = divide(page.selection.filtered, of, groups.length).map((rows) => rows.length);
    const present = [...sizes.keys()].filter((group) => sizes[group]);
    const largest = present.toSorted((a, b) => sizes[b] - sizes[a]).slice(0, MOST_GROUPS);
    const parts = groups.map((label, group) =>
      largest.includes(group) ? { label, filter: { [`group.${name}`]: label } } : null,
    );
    const note = `These are the ${largest.length} largest of ${number(present.length)} groups; the filter has them all.`;
    return section(
      page,
      `By ${name}`,
      tallied(page, of, parts),
      present.length > largest.length && element("p", { class: "key" }, note),
    );
  });
  return element("div", {}, sections.length ? sections : "These results have no groups.");
}

/** @param {Page} page */
export function timeView(page) {
  const { address, data } = page;
  if (!data.dates) return element("div", {}, "These results have no dates.");
  // A period that a filter cuts leads only to the documents that were counted in it.
  const periods = data.dates.periods.map(({ label, from, to }) => ({
    label,
    filter: {
      from: [from, address.get("from")].sort()[1],
      to: [to, address.get("to") || to].sort()[0],
    },
  }));
  const parts = tallied(page, data.dates.of, periods);
  return section(page, `By ${data.dates.period}`, parts, parts.length > 1 && chart(page, parts));
}

/**
 * Count the documents of those parts that have any.
 * @param {Page} page
 * @param {number[]} partOf
 * @param {({ label: string, filter: Changes } | null)[]} parts
 * @returns {Part[]}
 */
function tallied({ address, coding, selection }, partOf, parts) {
  const [all, found] = [selection.filtered, selection.found].map((rows) =>
    divide(rows, partOf, parts.length),
  );
  return parts.flatMap((part, n) => {
    if (!part || !all[n].length) return [];
    const own = new Tally(coding, found[n], address.byMention);
    return { ...part, found: own, all: selection.search ? new Tally(coding, all[n], false) : own };
  });
}

/**
 * Return the chosen topic or subtopic, or all.
 * @param {Page} page
 * @returns {Subject}
 */
function chosen({ address }) {
  return { topic: address.topic ?? undefined, subtopic: address.subtopic ?? undefined };
}

/**
 * Return a subject's count in a part and, unless that would say nothing or mislead, its share.
 * @param {Page} page
 * @param {Subject} subject
 * @param {Part} part
 */
function measure({ address, selection }, subject, { found, all, filter }) {
  const count = found.of(subject);
  const whole = (subject.topic ?? NONE) === NONE ? all.total : all.assigned;
  const hasShare = !selection.ofSample && (subject.topic !== undefined || selection.search);
  const href = address.linkTo(subject, { ...filter, view: "documents" });
  return { count, share: hasShare ? count / (whole || 1) : null, href };
}

/**
 * @param {Page} page
 * @param {string} title
 * @param {Part[]} parts
 * @param {HTMLElement | false} above
 */
function section(page, title, parts, above) {
  const { address, data, selection } = page;
  if (!parts.length) return element("p", { class: "empty" }, `No ${data.unit} fits this view.`);
  const within = address.subtopic === null ? bySize(page, address.topic) : [];
  const below = within.length > 1 ? within.filter((one) => selection.tally.of(one)) : [];
  const rows = [chosen(page), ...below].map((subject) => ({
    subject,
    name: nameOf(page, subject),
    cells: parts.map((part) => measure(page, subject, part)),
  }));
  const shaded = rows.slice(below.length ? 1 : 0).flatMap((row) => row.cells);
  const top = shaded.reduce((most, cell) => Math.max(most, cell.share ?? 0), 1e-9);

  const body = rows.map(({ subject, name, cells }, place) =>
    element(
      "tr",
      { class: place || !below.length ? "" : "whole" },
      element("th", { scope: "row" }, element("a", { href: address.linkTo(subject) }, own(name))),
      cells.map(({ count, share, href }) => {
        if (!count) return element("td", { class: "nil" }, "0");
        const figures = [share !== null && element("b", {}, percent(share)), " ", number(count)];
        return element(
          "td",
          { style: `--size: ${Math.min((share ?? 0) / top, 1)}` },
          element("a", { href }, figures),
        );
      }),
    ),
  );
  const header = parts.map(({ label }) => element("th", { scope: "col" }, own(label)));
  const save = () =>
    saveCsv(`${rows[0].name} ${title}.csv`, [
      ["name", title.slice(3), `${data.unit}s`, "share"],
      ...rows.flatMap(({ name, cells }) =>
        cells.map(({ count, share }, n) => [
          name,
          parts[n].label,
          Math.round(count),
          share?.toFixed(5),
        ]),
      ),
    ]);
  const key = selection.ofSample
    ? `Each cell counts the sample's matching ${data.unit}s.`
    : `Each cell has a share of its column's ${data.unit}s, darker where it is larger, and their number${data.documents.weight ? ", which is an estimate" : ""}. ` +
      "The report says which differences are more than chance.";
  return element(
    "section",
    {},
    element(
      "div",
      { class: "title" },
      element("h2", {}, own(title)),
      button("Export as CSV", save, { "data-key": title }),
    ),
    above,
    element("p", { class: "key" }, key),
    element(
      "div",
      { class: "scroll", role: "region", "aria-label": title, tabindex: 0 },
      element(
        "table",
        {},
        element("thead", {}, element("tr", {}, element("td"), header)),
        element("tbody", {}, body),
      ),
    ),
  );
}

/**
 * Draw the table's first row as bars. The keyboard has the same links in the table.
 * @param {Page} page
 * @param {Part[]} parts
 */
function chart(page, parts) {
  const { coding, address, data } = page;
  const cells = parts.map((part) => measure(page, chosen(page), part));
  const top = Math.max(...cells.map(({ count, share }) => share ?? count), 1e-9);
  const isShare = cells[0].share !== null;
  const caption = `${isShare ? "Share" : "Number"} of the ${data.unit}s in each ${data.dates?.period}`;
  const readout = element("figcaption", {}, caption);
  const bars = cells.map(({ count, share, href }, n) => {
    const words = `${parts[n].label}: ${counted(count, data.unit)}${share === null ? "" : `, ${percent(share)}`}`;
    return element("a", {
      href,
      tabindex: -1,
      style: `--size: ${(share ?? count) / top}`,
      pointerenter: () => readout.replaceChildren(words),
      pointerleave: () => readout.replaceChildren(caption),
    });
  });
  // The names are spaced evenly, so there are as many as then stand under their own bars.
  const last = parts.length - 1;
  const most = Math.floor(page.width / TICK_WIDTH);
  const steps = [...parts.keys()].findLast((n) => n > 0 && n < most && last % n === 0) ?? 1;
  const ticks = [...parts.keys()].filter((n) => n % (last / steps) === 0);
  return element(
    "figure",
    { class: `chart ${coding.colour(address.topic ?? NONE)}`, "aria-hidden": "true" },
    readout,
    element(
      "div",
      { class: "scale" },
      [isShare ? percent(top) : number(top), "0"].map((text) => element("span", {}, text)),
    ),
    element("div", { class: "bars" }, bars),
    element(
      "div",
      { class: "ticks", style: `--bars: ${parts.length}` },
      ticks.map((n) => element("span", {}, parts[n].label)),
    ),
  );
}
