// The edits as the CSV file of docs/codebook.md, which states their outcome and not their order.

import { NONE } from "./data.js";

/** @import { Coding } from "./coding.js" */

const COLUMNS = ["key", "document", "name", "action", "into", "remark"];

/**
 * Return the rows of the codebook, the header first.
 * @param {Coding} coding
 */
export function codebookRows(coding) {
  const { topics, subtopics, documents } = coding.data;
  /** @type {Record<string, string | null | undefined>[]} */
  const rows = [];

  /**
   * @param {string} action
   * @param {number} topic
   */
  const going = (action, topic) =>
    topic === NONE
      ? { action: "drop" }
      : { action, into: coding.describe(topic).key, remark: `into ${coding.topicName(topic)}` };

  // Every topic has a row, so that the results of another fit refuse the file.
  for (const [topic, { key, name: was }] of topics.entries()) {
    const [fate, name] = [coding.fate[topic] ?? NONE, coding.topicName(topic)];
    const change = fate === topic ? { name: name === was ? "" : name } : going("merge", fate);
    rows.push({ ...change, key, remark: `Topic ${topic}: ${was}` });
  }
  for (const [subtopic, { key, name: was, topic }] of subtopics.entries()) {
    const [parent, name] = [coding.parent[subtopic], coding.subtopicName(subtopic)];
    const row = { key, remark: `Subtopic ${subtopic}: ${was}`, name: name === was ? "" : name };
    if (parent === coding.asTopic(subtopic)) rows.push({ ...row, name, action: "promote" });
    else if (parent !== coding.fate[topic]) rows.push({ ...going("move", parent), ...row });
    else if (row.name && parent !== NONE) rows.push(row);
  }
  for (const [row, topic] of coding.moved) {
    rows.push({ key: documents.key[row], document: documents.id[row], ...going("move", topic) });
  }
  return [COLUMNS, ...rows.map((row) => COLUMNS.map((column) => row[column] ?? ""))];
}
