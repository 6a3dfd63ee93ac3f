// The documents that an address selects, and how many of them each topic has.

import { isSample, NONE } from "./data.js";
import { QueryError } from "./search/grammar.js";
import { Search } from "./search/matching.js";
import { fold } from "./search/patterns.js";

/** @import { Address } from "./address.js" */
/** @import { Coding } from "./coding.js" */
/** @import { Data } from "./data.js" */

/** Searches the texts that the page holds, and remembers the last answer. */
export class Index {
  /** @type {string[]} */
  #folded = [];
  /** @type {{ query: string, search: Search, hits: boolean[] } | null} */
  #last = null;

  /** @param {Data} data */
  constructor(data) {
    this.data = data;
  }

  /** Fold the texts, ahead of the first search. */
  prepare() {
    if (!this.#folded.length) this.#folded = this.data.documents.text.map(fold);
  }

  /** @param {string} query */
  find(query) {
    if (this.#last?.query !== query) {
      const search = new Search(query, this.data.search);
      this.prepare();
      const hits = this.data.documents.text.map((text, n) => search.matches(text, this.#folded[n]));
      this.#last = { query, search, hits };
    }
    return this.#last;
  }
}

/** Numbers of documents. Each counts once for a topic, however many of its clauses have it. */
export class Tally {
  total = 0;
  /** Those that have a main topic, of which every share is taken. */
  assigned = 0;
  /** @type {Float64Array} `NONE`, then the topics, then the subtopics. */
  #counts;

  /**
   * @param {Coding} coding
   * @param {Iterable<number>} rows
   * @param {boolean} byMention
   */
  constructor(coding, rows, byMention) {
    this.firstSubtopic = coding.names.length + 1;
    this.#counts = new Float64Array(this.firstSubtopic + coding.parent.length);
    const lastRow = new Int32Array(this.#counts.length).fill(-1);
    for (const row of rows) {
      const weight = coding.data.documents.weight?.[row] ?? 1;
      this.total += weight;
      if (coding.topicOf(row) !== NONE) this.assigned += weight;
      coding.visit(row, byMention, (topic, subtopic) => {
        for (const place of [topic + 1, this.firstSubtopic + subtopic]) {
          if (lastRow[place] !== row) this.#counts[place] += weight;
          lastRow[place] = row;
          if (subtopic === NONE) break;
        }
      });
    }
  }

  /** @param {{ topic?: number | null, subtopic?: number | null }} subject Neither for all. */
  of({ topic = null, subtopic = null }) {
    if (subtopic !== null) return this.#counts[this.firstSubtopic + subtopic];
    return topic === null ? this.total : this.#counts[topic + 1];
  }
}

export class Selection {
  /** @type {Search | null} */
  search = null;
  /** Why the search cannot be read, if so. */
  error = "";

  /**
   * @param {Address} address
   * @param {Index} index
   */
  constructor(address, index) {
    const { coding, query, id, byMention } = address;
    const { text, id: ids, topic: all, weight } = coding.data.documents;
    /** The documents that pass the filters. */
    this.filtered = [...all.keys()].filter(passes(address));
    /** @type {number[]} Those of them that match the search. */
    this.found = id ? this.filtered.filter((row) => ids[row] === id) : this.filtered;
    try {
      const answer = query ? index.find(query) : null;
      this.search = answer?.search ?? null;
      if (answer) this.found = this.found.filter((row) => answer.hits[row]);
    } catch (error) {
      if (!(error instanceof QueryError)) throw error;
      this.error = error.message;
      this.found = [];
    }
    /** Those of them that are in the chosen topic or subtopic. */
    this.rows = this.found.filter((row) => isChosen(address, row));
    /** Those of them that can be read. */
    this.held = this.rows.filter((row) => row < text.length);
    this.tally = new Tally(coding, this.found, byMention);
    /** Whether the counts are of the sample alone, so that they give no shares. */
    this.ofSample = Boolean(query || id) && isSample(coding.data);
    this.isEstimate =
      Boolean(weight) && !this.ofSample && (byMention || address.filters.length > 0);
  }
}

/**
 * @param {Address} address
 * @param {number} row
 */
function isChosen(address, row) {
  let found = address.topic === null;
  if (found) return true;
  address.coding.visit(row, address.byMention, (topic, subtopic) => {
    found ||= address.subtopic === null ? topic === address.topic : subtopic === address.subtopic;
  });
  return found;
}

/**
 * Return the test of the filters. A document without a date fails any limit on dates.
 * @param {Address} address
 * @returns {(row: number) => boolean}
 */
function passes({ coding: { data }, groups, from, to, min, max }) {
  return (row) =>
    groups.every((group, column) => group === null || data.columns[column].of[row] === group) &&
    isWithin(data.dates?.day[row] ?? null, from, to) &&
    isWithin(data.outcome?.of[row] ?? null, min, max);
}

/**
 * @param {number | null} value
 * @param {number | null} low
 * @param {number | null} high
 */
function isWithin(value, low, high) {
  if (value === null) return low === null && high === null;
  return value >= (low ?? value) && value <= (high ?? value);
}

/**
 * Divide documents among groups or periods. Those with a negative number are left out.
 * @param {number[]} rows
 * @param {number[]} partOf
 * @param {number} nParts
 */
export function divide(rows, partOf, nParts) {
  const parts = Array.from({ length: nParts }, () => /** @type {number[]} */ ([]));
  for (const row of rows) if (partOf[row] >= 0) parts[partOf[row]].push(row);
  return parts;
}
