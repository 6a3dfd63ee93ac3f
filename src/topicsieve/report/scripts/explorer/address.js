// The address names the view: #topic=3&q=refund&group.channel=chat. Every move is a link to one.

import { DAY_MILLISECONDS, NONE } from "./data.js";

/** @import { Coding } from "./coding.js" */
/** @typedef {Record<string, string | number | null>} Changes Null takes a setting away. */

const TABS = ["map", "documents", "groups", "time", "edits", "about"];

export class Address {
  /** @type {string[]} What it names that is not there. */
  problems = [];

  /**
   * @param {string} hash
   * @param {Coding} coding
   */
  constructor(hash, coding) {
    this.coding = coding;
    this.settings = new URLSearchParams(hash.replace(/^#/, ""));
    // The report writes "topic-3".
    const [, level, number] = /^#(topic|subtopic)-(.+)$/.exec(hash) ?? [];
    if (level) this.settings = new URLSearchParams({ [level]: number });

    this.subtopic = this.#subtopic();
    /** The chosen topic, or the chosen subtopic's. Null for all. */
    this.topic = this.subtopic === null ? this.#topic() : coding.parent[this.subtopic];
    this.query = this.get("q").trim();
    this.id = this.get("id");
    this.byMention = this.get("by") === "mention";
    /** For each column, the chosen group, or null. */
    this.groups = this.#groups();
    this.from = this.#limit("from", day, "date such as 2025-06-01");
    this.to = this.#limit("to", day, "date such as 2025-06-01");
    this.min = this.#limit("min", Number, "number");
    this.max = this.#limit("max", Number, "number");
    const usual = this.topic !== null || this.query || this.id ? "documents" : "map";
    this.tab = TABS.includes(this.get("view")) ? this.get("view") : usual;
  }

  /** @param {string} name */
  get(name) {
    return this.settings.get(name) ?? "";
  }

  /** The names of the filters that are set. */
  get filters() {
    return [...this.settings.keys()].filter((name) => /^(group\..*|from|to|min|max)$/s.test(name));
  }

  /**
   * Return the link to this view with some changes, at the first page of its documents.
   * @param {Changes} changes
   */
  link(changes) {
    const settings = new URLSearchParams(this.settings);
    for (const [name, value] of Object.entries({ page: null, id: null, ...changes })) {
      if (value === null || value === "") settings.delete(name);
      else settings.set(name, String(value));
    }
    return `#${settings}`;
  }

  /**
   * Return the link to a topic, a subtopic or, with neither, all. It keeps the search and filters.
   * @param {{ topic?: number, subtopic?: number }} subject
   * @param {Changes} changes
   */
  linkTo({ topic, subtopic }, changes = {}) {
    const promoted = (topic ?? NONE) - this.coding.asTopic(0);
    const name = topic === NONE ? "none" : promoted >= 0 ? `s${promoted}` : (topic ?? null);
    // A comparison is kept from topic to topic, since that is how one reads it.
    const view = ["groups", "time"].includes(this.tab) ? this.tab : null;
    const subject = { topic: subtopic === undefined ? name : null, subtopic: subtopic ?? null };
    return this.link({ ...subject, view, ...changes });
  }

  #topic() {
    const [name, coding] = [this.get("topic"), this.coding];
    if (!name) return null;
    if (name === "none") return NONE;
    const [, promoted, digits] = /^(s?)(\d+)$/.exec(name) ?? [];
    const topic = promoted ? coding.asTopic(Number(digits)) : Number(digits);
    const fate = promoted || topic < coding.asTopic(0) ? coding.fate[topic] : undefined;
    if (fate === topic) return topic;
    if (fate === undefined) return this.#lacks(`There is no topic ${name} in these results.`);
    const [was, now] = [topic, fate].map((one) => `“${coding.topicName(one)}”`);
    return this.#lacks(
      `You have ${fate === NONE ? `dropped ${was}` : `merged ${was} into ${now}`}.`,
    );
  }

  #subtopic() {
    const name = this.get("subtopic");
    if (!name) return null;
    const parent = /^\d+$/.test(name) ? this.coding.parent[Number(name)] : undefined;
    if (parent === undefined) return this.#lacks(`There is no subtopic ${name} in these results.`);
    if (parent !== NONE) return Number(name);
    return this.#lacks(`You have dropped “${this.coding.subtopicName(Number(name))}”.`);
  }

  #groups() {
    const { columns, dates, outcome } = this.coding.data;
    const known = columns.map((column) => `group.${column.name}`);
    known.push(...(dates ? ["from", "to"] : []), ...(outcome ? ["min", "max"] : []));
    for (const name of this.filters.filter((filter) => !known.includes(filter))) {
      this.#lacks(`These results have nothing to filter by “${name}”.`);
    }
    return columns.map(({ name, groups }) => {
      const group = this.get(`group.${name}`);
      if (!group) return null;
      if (groups.includes(group)) return groups.indexOf(group);
      return this.#lacks(`The column “${name}” has no group “${group}”.`);
    });
  }

  /**
   * @param {string} name
   * @param {(text: string) => number} read
   * @param {string} kind
   */
  #limit(name, read, kind) {
    const text = this.get(name);
    if (!text) return null;
    return Number.isNaN(read(text)) ? this.#lacks(`“${text}” is no ${kind}.`) : read(text);
  }

  /** @param {string} problem */
  #lacks(problem) {
    this.problems.push(problem);
    return null;
  }
}

/** @param {string} date */
function day(date) {
  return /^\d{4}-\d\d-\d\d$/.test(date) ? Date.parse(date) / DAY_MILLISECONDS : Number.NaN;
}
