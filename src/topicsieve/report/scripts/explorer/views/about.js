// What the file holds, and how to use it.

import { isSample } from "../data.js";
import { counted, element, number } from "../dom.js";

/** @import { Data } from "../data.js" */
/** @import { Page } from "../main.js" */

const SEARCHES = [
  ["late parcel", "Both words, in any form: parcels too. Case and accents do not matter."],
  ["card lost or stolen", "“card”, and either of the other two."],
  ['"money back"', "The phrase, or word, exactly."],
  ["refund*", "Any word that starts so."],
  ["card NOT credit", "The first without the second. So does card -credit."],
  ["(late OR lost) parcel", "Brackets group."],
];
const KEYS = [
  ["/", "Goes to the search box."],
  ["Arrows", "Move about the map. Enter opens what they are on."],
  ["Ctrl Z", "Undoes an edit, and with Shift redoes it."],
];

/**
 * Return the line that stands above every view.
 * @param {Data} data
 */
export function holdings(data) {
  const all = counted(data.total, data.unit);
  const held = isSample(data) ? `a sample: ${number(data.documents.text.length)} of the` : "all";
  return [
    element("strong", {}, `This file holds the text of ${held} ${all}.`),
    data.masked
      ? " E-mail addresses and long numbers are masked; names are not. "
      : " Nothing in them is masked. ",
    element("a", { href: "#view=about" }, "About this page"),
  ];
}

/** @param {Page} page */
export function aboutView({ data }) {
  const units = `${data.unit}s`;
  const paragraph = (/** @type {string} */ text) => element("p", {}, text);
  return element(
    "div",
    { class: "prose" },
    element("h1", { id: "heading", tabindex: -1 }, "About this page"),
    paragraph(
      `Whoever has this file can read its ${units}, with their ids, groups and dates. To share ` +
        "findings, send report.html instead. The page works offline, and sends nothing anywhere.",
    ),
    data.masked &&
      paragraph(
        "E-mail addresses and phone, card and account numbers show as [e-mail] and [number], " +
          "also in what you export, and no search finds them. Names, postal addresses and ids " +
          "that are numbers are not masked. Your own file and documents.csv have the whole texts.",
      ),
    isSample(data) && [
      element("h2", {}, "The sample"),
      paragraph(
        `There are too many ${units} for one page. ${data.subtopics.length ? "Subtopics" : "Topics"} of up to ${number(quota(data))} are here whole, ` +
          "and each larger one gives about that many, drawn at random. The counts are " +
          `still of all ${number(data.total)}, but you can read, search and export only the ` +
          "sample, in which rare subjects are more common than they really are.",
      ),
      data.documents.weight &&
        paragraph("Counts under a filter or by mention, and those in tables, are estimates."),
    ],
    element("h2", {}, "Counting"),
    paragraph(
      `By main topic, each ${data.unit} counts once. By mention, it counts for every topic that ` +
        `a clause of it is about, and that clause is underlined. Shares are of the ${units} ` +
        "that have a main topic and pass the filters.",
    ),
    element("h2", {}, "Searching"),
    definitions(SEARCHES, "code"),
    element("h2", {}, "Keys"),
    definitions(KEYS, "kbd"),
    paragraph("The address names what you see, so you can bookmark it, or open it in a new tab."),
  );
}

/**
 * @param {string[][]} pairs
 * @param {"code" | "kbd"} tag
 */
function definitions(pairs, tag) {
  const entry = (/** @type {string[]} */ [term, meaning]) => [
    element("dt", {}, element(tag, {}, term)),
    element("dd", {}, meaning),
  ];
  return element("dl", {}, pairs.flatMap(entry));
}

/**
 * Return the fewest documents that the sample has of any subtopic, or topic, that is not whole.
 * @param {Data} data
 */
function quota({ documents, subtopics }) {
  const strata = subtopics.length ? documents.subtopic : documents.topic;
  const held = new Map(strata.slice(documents.text.length).map((stratum) => [stratum, 0]));
  for (const stratum of strata.slice(0, documents.text.length)) {
    if (held.has(stratum)) held.set(stratum, Number(held.get(stratum)) + 1);
  }
  return Math.min(...held.values());
}
