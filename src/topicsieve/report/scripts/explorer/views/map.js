// The map: an island for each topic, and in it a circle for each subtopic. Below it, the same as lists.

import { NONE } from "../data.js";
import { counted, element, fill, number, own } from "../dom.js";
import { Tally } from "../selection.js";
import { packCircles, placeBoxes } from "./packing.js";
import { bySize, nameOf, subjectLink } from "./topics.js";

/** @import { Page } from "../main.js" */
/** @import { Subject } from "./topics.js" */

// In pixels. No circle is too small to see, and one that is easy to miss has room for its rank.
const LEAST_RADIUS = 4.5;
const RARE_RADIUS = 10;
const RADIUS_FOR_NAME = 20;
const LETTER_WIDTH = 5.4;
// The list of those that are easy to miss stands beside a map that can spare this much.
const LIST = { width: 250, from: 900 };
// The area of all circles together, for each pixel of the map's width.
const INK = 135;
const LABEL = { width: 124, line: 15, letters: 19 };
const MARGIN = 12;
/** @type {Record<string, number[] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {Page} page */
export function mapView(page) {
  const { data, coding, selection } = page;
  const rare = [...data.subtopics.keys()]
    .filter((subtopic) => data.subtopics[subtopic].rare && coding.parent[subtopic] !== NONE)
    .sort((a, b) => Number(data.subtopics[a].rare) - Number(data.subtopics[b].rare))
    .map((subtopic) => ({ topic: coding.parent[subtopic], subtopic }));
  const list = (/** @type {Subject[]} */ subjects) =>
    element(
      "ul",
      {},
      subjects.map((subject) => element("li", {}, subjectLink(page, subject))),
    );
  const isPart = selection.found.length < data.documents.topic.length;
  const key = [
    data.subtopics.length
      ? "Islands are topics, and circles their subtopics."
      : "Each circle is a topic.",
    `Larger circles have more ${data.unit}s. Topics that use like words share a colour, and tend to lie together.`,
    isPart ? "The solid part fits your search and filters." : "",
    rare.length ? "Numbered ones are easy to miss." : "",
  ];
  const isFound = (/** @type {Subject} */ subject) => selection.tally.of(subject) > 0;
  const index = bySize(page)
    .filter(isFound)
    .map((subject) =>
      element(
        "div",
        {},
        element("h3", {}, subjectLink(page, subject)),
        list(bySize(page, subject.topic).filter(isFound)),
      ),
    );
  const isBeside = rare.length > 0 && page.width >= LIST.from;
  const advice = "Small, and unlike the rest. Not every one is a real theme, so read a few.";
  return element(
    "div",
    {},
    element("p", { class: "key" }, key.join(" ")),
    element(
      "div",
      { class: isBeside && "beside", style: `--list: ${LIST.width}px` },
      drawn({ ...page, width: page.width - (isBeside ? LIST.width : 0) }, isPart),
      rare.length > 0 &&
        element(
          "section",
          { class: "missable" },
          element("h2", {}, "Easy to miss"),
          element("p", { class: "key" }, advice),
          list(rare),
        ),
    ),
    data.subtopics.length > 0 &&
      index.length > 0 &&
      element(
        "section",
        {},
        element("h2", {}, "Every subtopic"),
        element("div", { class: "index" }, index),
      ),
  );
}

/**
 * Lay out all documents, whatever is searched or filtered, so that the map keeps its shape.
 * @param {Page} page
 * @param {Tally} all
 */
function islands({ coding, data, width }, all) {
  const total = coding.topics.reduce((sum, topic) => sum + all.of({ topic }), 1);
  const largest = Math.max(...coding.topics.map((topic) => all.of({ topic })), 1);
  // The area of one document. However large its topic, an island must fit the map's width.
  const area = Math.min(
    (INK * Math.max(width, 700)) / total,
    Math.min(width / 2, 300) ** 2 / largest,
  );
  const packed = coding.topics.map((topic) => {
    /** @type {Subject[]} */
    const parts = coding.subtopicsOf(topic).map((subtopic) => ({ topic, subtopic }));
    const subjects = parts.length ? parts.sort((a, b) => all.of(b) - all.of(a)) : [{ topic }];
    const island = packCircles(
      subjects.map((subject) => {
        const isRare = data.subtopics[subject.subtopic ?? NONE]?.rare;
        return Math.max(
          Math.sqrt((area * all.of(subject)) / Math.PI),
          isRare ? RARE_RADIUS : LEAST_RADIUS,
        );
      }),
    );
    const labelWidth = Math.max(island.width, LABEL.width);
    const letters = (LABEL.letters * labelWidth) / LABEL.width;
    const lines = Math.min(Math.ceil((coding.topicName(topic).length + 2) / letters), 3);
    const size = {
      width: labelWidth + MARGIN,
      height: island.height + lines * LABEL.line + MARGIN + 4,
    };
    return { topic, subjects, island, lines, ...size, home: coding.describe(topic).place };
  });
  packed.sort((a, b) => b.width * b.height - a.width * a.height);
  return placeBoxes(packed, width - 2 * MARGIN).map((box, n) => ({
    ...packed[n],
    x: box.x + MARGIN,
    y: box.y + 2 * MARGIN,
  }));
}

/**
 * @param {Page} page
 * @param {boolean} isPart
 */
function drawn(page, isPart) {
  const { address, coding, data, selection } = page;
  const all = new Tally(coding, data.documents.topic.keys(), address.byMention);
  const tip = element("div", { class: "tip", hidden: true, "aria-hidden": "true" });

  /** @type {(subject: Subject, kind: string, style: string, text: string) => HTMLElement} */
  const spot = (subject, kind, style, text) => {
    const count = selection.tally.of(subject);
    const part = `${number(count)}${selection.ofSample ? " in the sample," : ""} of `;
    const size = `${isPart ? part : ""}${counted(all.of(subject), data.unit)}`;
    const about = data.subtopics[subject.subtopic ?? NONE] ?? coding.describe(subject.topic ?? 0);
    const name = nameOf(page, subject);
    const level = subject.subtopic === undefined ? "Topic" : "Subtopic";
    const show = () => {
      fill(tip, element("b", {}, own(name)), size, element("small", {}, own(about.words))).hidden =
        false;
      const left = link.offsetLeft + (link.offsetWidth - tip.offsetWidth) / 2;
      tip.style.left = `${Math.max(0, Math.min(left, page.width - tip.offsetWidth - 4))}px`;
      tip.style.top = `${link.offsetTop + link.offsetHeight + 6}px`;
    };
    const hide = () => tip.toggleAttribute("hidden", true);
    const isAside =
      (address.topic ?? subject.topic) !== subject.topic ||
      (address.subtopic ?? subject.subtopic) !== subject.subtopic;
    const link = element(
      "a",
      {
        href: address.linkTo(subject),
        class: `${kind} ${coding.colour(subject.topic ?? NONE)} ${isAside || !count ? "aside" : ""}`,
        style: `${style}; --size: ${count && Math.max(Math.sqrt(count / all.of(subject)), 0.2)}`,
        tabindex: -1,
        "aria-label": `${level} ${name}, ${size}${kind.includes("rare") ? `, easy to miss ${text}` : ""}`,
        pointerenter: show,
        focus: show,
        pointerleave: hide,
        blur: hide,
        keydown: (event) => event instanceof KeyboardEvent && event.key === "Escape" && hide(),
      },
      text && own(text),
    );
    return link;
  };

  const laidOut = islands(page, all).sort((a, b) => a.y - b.y || a.x - b.x);
  const spots = laidOut.flatMap(({ topic, subjects, island, lines, x, y, width }) => {
    const label = `left: ${x}px; top: ${y + island.height + 3}px; width: ${width}px; -webkit-line-clamp: ${lines}`;
    const circles = island.circles.map((circle, n) => {
      const { subtopic = NONE } = subjects[n];
      const rank = data.subtopics[subtopic]?.rare;
      const [left, top] = [x + width / 2 + circle.x, y + island.height / 2 + circle.y].map(
        (centre) => centre - circle.radius,
      );
      const name = subjects.length > 1 ? coding.subtopicName(subtopic) : "";
      const text = rank ? String(rank) : fits(name, circle.radius) ? name : "";
      return spot(
        subjects[n],
        rank ? "circle rare" : "circle",
        `left: ${left}px; top: ${top}px; width: ${2 * circle.radius}px`,
        text,
      );
    });
    return [spot({ topic }, "label", label, coding.topicName(topic)), ...circles];
  });
  spots[0].tabIndex = 0;
  const height = Math.max(...laidOut.map((box) => box.y + box.height)) + MARGIN;
  const map = element(
    "div",
    {
      class: isPart ? "map part" : "map",
      role: "group",
      "aria-label": "Map of the topics. Move with the arrow keys.",
      style: `height: ${height}px`,
    },
    spots,
    tip,
  );
  map.addEventListener("keydown", (event) => steer(event, spots));
  return map;
}

/**
 * Tell whether a name can be read inside a circle.
 * @param {string} name
 * @param {number} radius
 */
function fits(name, radius) {
  const room = (2 * radius - 4) / LETTER_WIDTH;
  const hasRoom = name.length <= 2 * room && name.split(" ").every((word) => word.length <= room);
  return radius >= RADIUS_FOR_NAME && hasRoom;
}

/**
 * Move the focus to the nearest spot in an arrow's direction.
 * @param {KeyboardEvent} event
 * @param {HTMLElement[]} spots
 */
function steer(event, spots) {
  const [arrow, from] = [ARROWS[event.key], /** @type {HTMLElement} */ (event.target)];
  if (!arrow || event.altKey || event.metaKey) return;
  event.preventDefault();
  const distance = (/** @type {HTMLElement} */ to) => {
    const dx = to.offsetLeft - from.offsetLeft + (to.offsetWidth - from.offsetWidth) / 2;
    const dy = to.offsetTop - from.offsetTop + (to.offsetHeight - from.offsetHeight) / 2;
    const ahead = dx * arrow[0] + dy * arrow[1];
    return ahead > 0 ? ahead + 2 * Math.abs(dx * arrow[1] + dy * arrow[0]) : Number.MAX_VALUE;
  };
  const next = spots.reduce((best, spot) => (distance(spot) < distance(best) ? spot : best), from);
  from.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
}
