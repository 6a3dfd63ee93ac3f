// The list of topics beside every view, whose counts follow the search, the filters and the edits.

import { NONE } from "../data.js";
import { element, fill, number, own } from "../dom.js";

/** @import { Page } from "../main.js" */
/** @typedef {{ topic?: number, subtopic?: number }} Subject A topic, a subtopic or, with neither, all. */

/**
 * Return the topics or, given one, its subtopics: the largest in the present view first.
 * @param {Page} page
 * @param {number | null} within
 * @returns {Subject[]}
 */
export function bySize({ coding, selection: { tally } }, within = null) {
  const subjects =
    within === null
      ? coding.topics.map((topic) => ({ topic }))
      : coding.subtopicsOf(within).map((subtopic) => ({ topic: within, subtopic }));
  return subjects.sort((a, b) => tally.of(b) - tally.of(a));
}

/**
 * @param {Page} page
 * @param {{ topic?: number | null, subtopic?: number | null }} subject
 */
export function nameOf({ address, coding, data }, { topic = null, subtopic = null }) {
  if (subtopic !== null) return coding.subtopicName(subtopic);
  if (topic !== null) return coding.topicName(topic);
  return address.query ? "All matches" : `All ${data.unit}s`;
}

/**
 * Return a link with a subject's name and count.
 * @param {Page} page
 * @param {Subject} subject
 * @param {Record<string, string>} attributes
 */
export function subjectLink(page, subject, attributes = {}) {
  const { address, data, selection } = page;
  const { topic = null, subtopic = null } = subject;
  const count = selection.tally.of(subject);
  const rank = subtopic === null ? null : data.subtopics[subtopic].rare;
  return element(
    "a",
    {
      href: address.linkTo(subject),
      class: `subject ${page.coding.colour(topic ?? NONE)} ${count ? "" : "nil"}`,
      "aria-current": topic === address.topic && subtopic === address.subtopic && "true",
      ...attributes,
    },
    rank !== null && element("i", { class: "rank", title: "Easy to miss" }, String(rank)),
    own(nameOf(page, subject)),
    element("span", { class: "count" }, number(count)),
  );
}

/**
 * @param {Page} page
 * @param {HTMLElement} place
 */
export function topicList(page, place) {
  const { address, selection } = page;
  const topics = bySize(page);
  const largest = Math.max(selection.tally.of(topics[0]), 1);

  /** @type {(subject: Subject) => HTMLElement} */
  const item = (subject) => {
    const isTopic = (subject.topic ?? NONE) !== NONE && subject.subtopic === undefined;
    const parts = isTopic && subject.topic === address.topic ? bySize(page, address.topic) : [];
    const link = subjectLink(page, subject, {
      "data-key": `list ${subject.topic} ${subject.subtopic}`,
      style: isTopic ? `--size: ${selection.tally.of(subject) / largest}` : "",
    });
    return element("li", {}, link, parts.length > 1 && element("ul", {}, parts.map(item)));
  };

  const without = selection.tally.of({ topic: NONE }) || address.topic === NONE;
  const list = element("ul", {}, [{}, ...topics, ...(without ? [{ topic: NONE }] : [])].map(item));
  // On a narrow screen the list is folded away, and folds again after each choice.
  const toggle = element("input", { type: "checkbox", id: "show-topics", class: "unseen" });
  const label = element("label", { for: "show-topics" }, `Topics (${topics.length})`);
  const scrolled = place.scrollTop;
  fill(place, toggle, label, list).scrollTop = scrolled;
  const current = list.querySelector("[aria-current]");
  if (current instanceof HTMLElement) {
    const isHidden =
      current.offsetTop < scrolled || current.offsetTop > scrolled + innerHeight / 1.5;
    if (isHidden) place.scrollTop = current.offsetTop - innerHeight / 3;
  }
}
