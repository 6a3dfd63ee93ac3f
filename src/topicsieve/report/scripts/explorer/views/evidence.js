// A document's text, with the clauses that show its topic and the words that a search found.

import { NONE } from "../data.js";
import { element } from "../dom.js";

/** @import { Page } from "../main.js" */
/** @import { Span } from "../search/matching.js" */

// A longer text is cut to this many characters around its evidence, until it is opened.
const EXCERPT = 520;
const LEAD_IN = 120;
// A clause that is more of its text than this says nothing about where to look.
const NEARLY_ALL = 0.9;

/**
 * Return the clauses in which a document mentions the chosen topic or subtopic.
 * @param {Page} page
 * @param {number} row
 */
export function clauseSpans({ address, coding, data }, row) {
  const text = data.documents.text[row];
  // The data count code points, and a string counts UTF-16 units, of which an emoji has two.
  const signs = /[\ud800-\udbff]/.test(text) ? [...text] : null;
  const position = (/** @type {number} */ count) => signs?.slice(0, count).join("").length ?? count;
  /** @type {Span[]} */
  const spans = [];
  coding.visit(row, true, (topic, subtopic, clause) => {
    if (clause === NONE || topic !== address.topic) return;
    const [start, end] = [data.mentions.start[clause], data.mentions.end[clause]];
    if ((address.subtopic ?? subtopic) !== subtopic || start === null || end === null) return;
    spans.push([position(start), position(end)]);
  });
  return spans.sort((a, b) => a[0] - b[0]);
}

/**
 * Return a document's marked text and, if that is long, a marked excerpt.
 * @param {Page} page
 * @param {number} row
 */
export function markedText(page, row) {
  const text = page.data.documents.text[row];
  const clauses = clauseSpans(page, row).filter(([a, b]) => b - a < NEARLY_ALL * text.length);
  const matches = (page.selection.search?.spans(text) ?? []).sort((a, b) => a[0] - b[0]);
  const whole = () => marked(text, [0, text.length], clauses, matches);
  if (text.length < EXCERPT + 2 * LEAD_IN) return { whole, excerpt: null };

  const first = (matches[0] ?? clauses[0])?.[0] ?? 0;
  const begin = first < EXCERPT - LEAD_IN ? 0 : Math.min(first - LEAD_IN, text.length - EXCERPT);
  const [start, stop] = [begin && wordEnd(text, begin), wordEnd(text, begin + EXCERPT)];
  const pieces = marked(text, [start, stop], clauses, matches);
  return { whole, excerpt: [start ? "…" : "", ...pieces, stop < text.length ? " …" : ""] };
}

/**
 * Return the position of the next space if one is near, and otherwise of the next whole sign.
 * @param {string} text
 * @param {number} position
 */
function wordEnd(text, position) {
  const space = text.slice(position, position + 30).search(/\s/);
  return position + (space >= 0 ? space : Number(/[\udc00-\udfff]/.test(text[position] ?? "")));
}

/**
 * @param {string} text
 * @param {Span} within
 * @param {Span[]} clauses
 * @param {Span[]} matches
 */
function marked(text, within, clauses, matches) {
  /** @type {(span: Span) => (string | HTMLElement)[]} */
  const withMatches = (span) =>
    cut(span, matches).map(({ part, isMarked }) =>
      isMarked ? element("mark", {}, text.slice(...part)) : text.slice(...part),
    );
  return cut(within, clauses).flatMap(({ part, isMarked }) =>
    isMarked ? [element("u", {}, withMatches(part))] : withMatches(part),
  );
}

/**
 * Cut a span into the parts that lie in sorted marks, which may overlap, and those between.
 * @param {Span} span
 * @param {Span[]} marks
 */
function cut([start, stop], marks) {
  /** @type {{ part: Span, isMarked: boolean }[]} */
  const parts = [];
  let position = start;
  for (const mark of marks) {
    const [from, to] = [Math.max(mark[0], position), Math.min(mark[1], stop)];
    if (from >= to) continue;
    parts.push({ part: [position, from], isMarked: false }, { part: [from, to], isMarked: true });
    position = to;
  }
  return [...parts, { part: /** @type {Span} */ ([position, stop]), isMarked: false }];
}
