// The address names the view: #topic=3&q=refund&group.channel=chat. Every move is a link to one.
// Links write a topic as 3-1fa9c2, with a part of its key, since an edit may renumber the topics.

import { DAY_MILLISECONDS, NONE } from "./data.js";

/** @import { Coding } from "./coding.js" */
/** @typedef {Record<string, string | number | null>} Changes Null takes a setting away. */

const NAME = /^(\d+)(-[0-9a-f]{6})?$/;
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
    // A comparison is kept from topic to topic, since that is how one reads it.
    const view = ["groups", "time"].includes(this.tab) ? this.tab : null;
    return this.link({ ...this.#written(topic ?? null, subtopic ?? null), view, ...changes });
  }

  /** This address with its topic or subtopic as a link would write it now. */
  get lasting() {
    const kept = { page: this.get("page"), id: this.id };
    return this.link({ ...this.#written(this.topic, this.subtopic), ...kept });
  }

  /**
   * @param {number | null} topic
   * @param {number | null} subtopic
   */
  #written(topic, subtopic) {
    const { topics, subtopics } = this.coding.data;
    if (subtopic !== null) return { topic: null, subtopic: subtopics[subtopic].address };
    if (topic === null || topic === NONE) return { topic: topic && "none", subtopic: null };
    const promoted = subtopics[topic - topics.length];
    return { topic: promoted ? `s${promoted.address}` : topics[topic].address, subtopic: null };
  }

  #topic() {
    const [name, coding] = [this.get("topic"), this.coding];
    if (!name) return null;
    if (name === "none") return NONE;
    const { topics, subtopics } = coding.data;
    const promoted = name.startsWith("s");
    const number = promoted ? find(name.slice(1), subtopics) : find(name, topics);
    const topic = promoted ? coding.asTopic(number) : number;
    const fate = number === NONE ? undefined : coding.fate[topic];
    if (fate === topic) return topic;
    if (fate === undefined) return this.#lacks(missing("topic", name));
    const [was, now] = [topic, fate].map((one) => `“${coding.topicName(one)}”`);
    return this.#lacks(
      `You have ${fate === NONE ? `dropped ${was}` : `merged ${was} into ${now}`}.`,
    );
  }

  #subtopic() {
    const name = this.get("subtopic");
    if (!name) return null;
    const subtopic = find(name, this.coding.data.subtopics);
    if (subtopic === NONE) return this.#lacks(missing("subtopic", name));
    if (this.coding.parent[subtopic] !== NONE) return subtopic;
    return this.#lacks(`You have dropped “${this.coding.subtopicName(subtopic)}”.`);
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

/**
 * Return the number of what an address names, by its key if it has one, or `NONE`.
 * @param {string} name
 * @param {{ address: string }[]} all
 */
function find(name, all) {
  const [, digits, key] = NAME.exec(name) ?? [];
  if (key) return all.findIndex(({ address }) => address.endsWith(key));
  return Number(digits) < all.length ? Number(digits) : NONE;
}

/**
 * @param {string} level
 * @param {string} name
 */
function missing(level, name) {
  return NAME.exec(name)?.[2]
    ? `That ${level} is not in these results. It may have been merged or dropped since.`
    : `There is no ${level} ${name} in these results.`;
}

/** @param {string} date */
function day(date) {
  return /^\d{4}-\d\d-\d\d$/.test(date) ? Date.parse(date) / DAY_MILLISECONDS : Number.NaN;
}
