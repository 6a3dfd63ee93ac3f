// The top of a view: what is chosen, its figures, what can be done to it, and the tabs.

import { NONE } from "../data.js";
import { element, number, own, percent, plural } from "../dom.js";
import { Tally } from "../selection.js";
import { subjectActions } from "./actions.js";
import { nameOf } from "./topics.js";

/** @import { Page } from "../main.js" */

const MEAN = new Intl.NumberFormat("en", {
  minimumSignificantDigits: 3,
  maximumSignificantDigits: 3,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
});

/** @param {Page} page */
export function heading(page) {
  const { address, coding, data } = page;
  const { topic, subtopic, query, id } = address;
  const isTopic = topic !== null && topic !== NONE;
  const about = subtopic !== null ? data.subtopics[subtopic] : isTopic && coding.describe(topic);
  const asked = (id && `Id ${id}`) || (query && `Search: ${query}`);
  return element(
    "div",
    { class: `heading ${coding.colour(topic ?? NONE)}` },
    trail(page),
    element(
      "div",
      { class: "title" },
      element(
        "h1",
        { id: "heading", tabindex: -1 },
        own((topic === null && asked) || nameOf(page, address)),
      ),
      subjectActions(page),
    ),
    about &&
      [about.description, about.words].map(
        (text) => text && element("p", { class: "words" }, own(text)),
      ),
    subtopic === null &&
      !asked &&
      data.warnings
        .filter((warning) => warning.topic === topic)
        .map(({ message }) => element("p", { class: "caution" }, message)),
    query && searchNote(page),
    !page.selection.error && figures(page),
    page.selection.ofSample &&
      element(
        "p",
        { class: "key" },
        `Only the sample was searched. To search all ${number(data.total)}, run `,
        element("code", {}, "topicsieve search"),
        ".",
      ),
  );
}

/** @param {Page} page */
function trail(page) {
  const { topic, subtopic } = page.address;
  if (topic === null) return null;
  const above = subtopic === null ? [{}] : [{}, { topic }];
  const isFitted = topic < page.coding.asTopic(0);
  const kind =
    subtopic !== null ? `Subtopic ${subtopic}` : isFitted ? `Topic ${topic}` : "New topic";
  return element(
    "p",
    { class: "trail" },
    above.map((one) => element("a", { href: page.address.linkTo(one) }, own(nameOf(page, one)))),
    topic !== NONE && element("span", {}, kind),
  );
}

/** @param {Page} page */
function searchNote({ address, data, selection: { search, error } }) {
  const { query } = address;
  const link = (/** @type {string} */ href, /** @type {string} */ words) =>
    element("a", { href }, words);
  return element(
    "p",
    { class: error ? "searched caution" : "searched" },
    search ? element("span", {}, "Matching ", element("code", {}, own(search.meaning))) : error,
    link(address.link({ q: null }), "Clear the search"),
    link("#view=about", "How to search"),
    data.documents.id.includes(query) &&
      link(`#${new URLSearchParams({ id: query })}`, `Show the ${data.unit} with this id`),
  );
}

/** @param {Page} page */
function figures(page) {
  const { address, coding, data, selection } = page;
  const { topic, byMention } = address;
  const count = selection.tally.of(address);
  const isTopic = topic !== null && topic !== NONE;
  const isPart = selection.rows.length < selection.filtered.length;
  /** @type {(value: string, label: string, href?: string) => HTMLElement} */
  const figure = (value, label, href) =>
    element(href ? "a" : "span", { href }, element("b", {}, value), " ", label);

  // As in the report, a topic is compared with the documents that have one.
  const base = selection.filtered.filter((row) => !isTopic || coding.topicOf(row) !== NONE);
  const scope = address.filters.length ? "those filtered" : "all";
  const whole = base.length < selection.filtered.length ? `${scope} that have a topic` : scope;
  const noun = plural(count, data.unit);
  const shown = [
    figure(
      `${selection.isEstimate ? "about " : ""}${number(count)}`,
      `${noun}${isTopic && byMention ? " with a mention" : ""}${selection.ofSample ? " in the sample" : ""}`,
    ),
  ];
  if (topic === null && !isPart) {
    const levels = { topic: coding.topics, subtopic: [...coding.parent.keys()] };
    for (const [level, all] of Object.entries(levels)) {
      const { length } = all.filter((one) => selection.tally.of({ [level]: one }));
      if (length) shown.push(figure(number(length), plural(length, level)));
    }
  } else if (!selection.ofSample) {
    const size = new Tally(coding, base, false).total;
    if (size) shown.push(figure(percent(count / size), `of ${whole}`));
  }
  if (isTopic) {
    const other = number(new Tally(coding, selection.found, !byMention).of(address));
    const href = address.link({ by: byMention ? null : "mention" });
    shown.push(figure(other, byMention ? "are mainly about it" : "mention it", href));
  }
  const [mean, overall] = [selection.rows, base].map((rows) => meanOutcome(page, rows));
  if (data.outcome && mean) {
    const against = isPart && !selection.ofSample ? `, against ${overall} in ${whole}` : "";
    shown.push(figure(mean, `mean ${data.outcome.name}${against}`));
  }
  return element("p", { class: "figures" }, shown);
}

/**
 * The passages of one text count once.
 * @param {Page} page
 * @param {number[]} rows
 */
function meanOutcome({ data: { outcome, documents } }, rows) {
  let [sum, count] = [0, 0];
  const { owner } = documents;
  const distinct = owner ? new Map(rows.map((row) => [owner[row], row])).values() : rows;
  for (const row of outcome ? distinct : []) {
    const [value, weight] = [outcome?.of[row] ?? null, documents.weight?.[row] ?? 1];
    if (value === null) continue;
    sum += value * weight;
    count += weight;
  }
  return count ? MEAN.format(sum / count) : "";
}

/** @param {Page} page */
export function tabs({ address, data }) {
  const names = {
    map: "Map",
    documents: data.unit === "passage" ? "Passages" : "Documents",
    groups: data.columns.length > 0 && "By group",
    time: data.dates && "Over time",
  };
  const links = Object.entries(names).map(([view, name]) => {
    const href = address.link({ view, id: address.id });
    const current = view === address.tab && "page";
    return name && element("a", { href, "aria-current": current, "data-key": view }, name);
  });
  return element("nav", { class: "tabs", "aria-label": "Views" }, links);
}
