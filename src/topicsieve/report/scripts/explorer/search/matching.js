// Which texts a query matches, and where.

import { parse, wantedTerms, written } from "./grammar.js";
import { fold, isCapitals, termPattern } from "./patterns.js";

/** @import { Query, Term } from "./grammar.js" */
/** @import { Pattern, SearchTables } from "./patterns.js" */
/** @typedef {[start: number, stop: number]} Span */

// A sign with the marks that folding may join to it.
const CLUSTER = /.[\p{M}\uff9e\uff9f\u1160-\u11ff]*/gsu;

/** A parsed query. Making one throws a `QueryError` if it cannot be read. */
export class Search {
  /** @type {Map<Term, Pattern>} */
  #patterns = new Map();

  /**
   * @param {string} query
   * @param {SearchTables} tables
   */
  constructor(query, tables) {
    this.tables = tables;
    this.tree = parse(
      query,
      (word) => !isCapitals(word, tables) && tables.stopWords.includes(fold(word)),
    );
    /** The query as it was read, with every operator shown. */
    this.meaning = written(this.tree);
  }

  /**
   * @param {string} text
   * @param {string} folded What `fold` makes of it.
   * @param {Query} node
   * @returns {boolean}
   */
  matches(text, folded, node = this.tree) {
    if ("text" in node) {
      const pattern = this.#pattern(node);
      return find(pattern, pattern.cased ? text : folded, 0) !== null;
    }
    const holds = (/** @type {Query} */ part) => this.matches(text, folded, part);
    if (node.operator === "NOT") return !holds(node.parts[0]);
    return node.operator === "AND" ? node.parts.every(holds) : node.parts.some(holds);
  }

  /**
   * Return each place where a text has a term that counts for it. They may overlap.
   * @param {string} text
   * @returns {Span[]}
   */
  spans(text) {
    const folded = fold(text);
    return wantedTerms(this.tree).flatMap((term) => {
      const pattern = this.#pattern(term);
      const read = pattern.cased ? text : folded;
      const spans = [];
      for (let span = find(pattern, read, 0); span; span = find(pattern, read, span[1])) {
        spans.push(span);
      }
      return pattern.cased || !spans.length ? spans : asWritten(spans, text);
    });
  }

  /** @param {Term} term */
  #pattern(term) {
    let pattern = this.#patterns.get(term);
    if (!pattern) {
      pattern = termPattern(term, this.tables);
      this.#patterns.set(term, pattern);
    }
    return pattern;
  }
}

/**
 * Return the first match from a position on.
 * @param {Pattern} pattern
 * @param {string} text
 * @param {number} from
 * @returns {Span | null}
 */
function find({ term, start }, text, from) {
  term.lastIndex = from;
  for (let found = term.exec(text); found; found = term.exec(text)) {
    if (start) start.lastIndex = found.index;
    if (found[0] && (!start || start.test(text))) return [found.index, term.lastIndex];
    term.lastIndex = found.index + ((text.codePointAt(found.index) ?? 0) > 0xffff ? 2 : 1);
  }
  return null;
}

/**
 * Turn spans of a folded text into spans of the text.
 * @param {Span[]} spans
 * @param {string} text
 * @returns {Span[]}
 */
function asWritten(spans, text) {
  if (!/[^\0-\x7f]/.test(text)) return spans;
  /** @type {Span[]} For each place in the folded text, the cluster from which it comes. */
  const sources = [];
  for (const { 0: cluster, index } of text.matchAll(CLUSTER)) {
    for (let n = fold(cluster).length; n > 0; n--) sources.push([index, index + cluster.length]);
  }
  const end = text.length;
  return spans.map(([start, stop]) => [sources[start]?.[0] ?? end, sources[stop - 1]?.[1] ?? end]);
}
