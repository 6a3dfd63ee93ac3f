// The documents of a view as a CSV file, with their topics as the edits have left them.

import { saveCsv } from "../../shared/files.js";
import { dateOf, NONE } from "../data.js";
import { clauseSpans } from "./evidence.js";
import { nameOf } from "./topics.js";

/** @import { Cell } from "../../shared/files.js" */
/** @import { Page } from "../main.js" */

const LONGEST_FILE_NAME = 80;

/**
 * @param {Page} page
 * @param {number[]} rows
 */
export function exportRows(page, rows) {
  const { address, coding, data } = page;
  const { id, row: fileRows, text, flag } = data.documents;
  const { dates, outcome } = data;
  const { search } = page.selection;
  /** @type {Cell[][]} */
  const table = [[], ...rows.map(() => [])];
  /** @type {(name: string, cell: (row: number) => Cell) => void} */
  const add = (name, cell) => {
    table[0].push(name);
    for (const [place, row] of rows.entries()) table[place + 1].push(cell(row));
  };
  /** @type {(spans: number[][], row: number) => string} */
  const quoted = (spans, row) =>
    [...new Set(spans.map((span) => text[row].slice(...span)))].join(" | ");
  const topicName = (/** @type {number} */ topic) =>
    topic === NONE ? "" : coding.topicName(topic);

  add("id", (row) => id[row]);
  if (fileRows) add("file_row", (row) => fileRows[row]);
  add("text", (row) => text[row]);
  if (dates) add("date", (row) => dateOf(data, row));
  for (const { name, groups, of } of data.columns) add(name, (row) => groups[of[row]]);
  if (outcome && !table[0].includes(outcome.name)) add(outcome.name, (row) => outcome.of[row]);
  add("topic_name", (row) => topicName(coding.topicOf(row)));
  if (data.subtopics.length) {
    add("subtopic_name", (row) => {
      const subtopic = coding.subtopicOf(row);
      return subtopic === NONE ? "" : coding.subtopicName(subtopic);
    });
  }
  add("mentions", (row) => coding.mentionsOf(row).map(topicName).join(" | "));
  add("flag", (row) => (coding.moved.has(row) ? "moved" : flag[row]));
  if ((address.topic ?? NONE) !== NONE)
    add("clauses", (row) => quoted(clauseSpans(page, row), row));
  if (search) add("matches", (row) => quoted(search.spans(text[row]), row));

  const name = `${nameOf(page, address)} ${address.query}`.trim().slice(0, LONGEST_FILE_NAME);
  saveCsv(`${name}.csv`, table);
}
