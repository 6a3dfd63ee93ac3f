// The data that analysis/explorer.py gathers. Nothing in the page changes them.

/** @import { SearchTables } from "./search/patterns.js" */

/**
 * @typedef {object} Topic
 * @property {string} name
 * @property {string} words
 * @property {string} description
 * @property {string} key What a codebook calls it.
 * @property {string} address What a link calls it.
 * @property {number[]} place Where it belongs on the map, in the unit square.
 * @property {number} family Its branch of the tree, and so its colour.
 */

/**
 * @typedef {object} Subtopic
 * @property {string} name
 * @property {string} words
 * @property {string} description
 * @property {string | null} key None if it is just its topic, and cannot be edited.
 * @property {string} address
 * @property {number} topic
 * @property {number | null} rare Its rank among those that are easy to miss.
 */

/**
 * @typedef {object} Documents By column. Those that the page holds come first. Any others are only
 *   counted, and have a topic, a subtopic, a weight and an owner alone.
 * @property {number[]} topic
 * @property {number[]} subtopic
 * @property {number[] | null} weight How many each stands for, unless all are counted.
 * @property {number[] | null} owner For passages, the number of the text that each is from.
 * @property {string[]} text
 * @property {string[]} id
 * @property {Record<number, string>} key What a codebook calls those whose ids cannot serve.
 * @property {number[] | null} row In the spreadsheet.
 * @property {(string | null)[]} flag
 * @property {number[]} typical The cosine to its topic's other documents.
 */

/**
 * @typedef {object} Mentions The clauses that show them, by column, in the order of the documents.
 * @property {number[]} row The document's place in `Documents`.
 * @property {number[]} topic
 * @property {number[]} subtopic
 * @property {(number | null)[]} start In code points.
 * @property {(number | null)[]} end
 */

/**
 * @typedef {object} Dates
 * @property {string} period Such as "month".
 * @property {{ label: string, from: string, to: string }[]} periods
 * @property {number[]} of Each document's period, or -1.
 * @property {(number | null)[]} day Each document's date, in days since 1970.
 */

/**
 * @typedef {object} Data
 * @property {string} title
 * @property {string} unit "document" or "passage".
 * @property {number} total All documents, whether the page holds them or not.
 * @property {boolean} masked
 * @property {string} fit A hash that tells this fit from any other.
 * @property {string} revision A hash that also changes with each edit of the results.
 * @property {Topic[]} topics
 * @property {Subtopic[]} subtopics
 * @property {{ topic: number | null, message: string }[]} warnings Without a topic, of the model.
 * @property {Documents} documents
 * @property {Mentions} mentions
 * @property {{ name: string, groups: string[], of: number[] }[]} columns
 * @property {Dates | null} dates
 * @property {{ name: string, reading: string, of: (number | null)[] } | null} outcome
 * @property {SearchTables} search
 */

/** The topic, or subtopic, of a document that has none. */
export const NONE = -1;
export const DAY_MILLISECONDS = 86_400_000;

/**
 * Unpack gzipped JSON in base64.
 * @param {string} packed
 * @returns {Promise<Data>}
 */
export function unpack(packed) {
  const binary = atob(packed);
  const bytes = new Uint8Array(binary.length);
  for (let n = 0; n < bytes.length; n++) bytes[n] = binary.charCodeAt(n);
  return new Response(
    new Response(bytes).body?.pipeThrough(new DecompressionStream("gzip")),
  ).json();
}

/**
 * Tell whether the page holds the texts of only some documents.
 * @param {Data} data
 */
export function isSample(data) {
  return data.documents.text.length < data.total;
}

/**
 * Return a document's date as 2025-06-01, or nothing.
 * @param {Data} data
 * @param {number} row
 */
export function dateOf(data, row) {
  const day = data.dates?.day[row] ?? null;
  return day === null ? "" : new Date(day * DAY_MILLISECONDS).toISOString().slice(0, 10);
}
