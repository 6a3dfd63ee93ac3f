// The grammar of queries, as in search/grammar.py. Both must pass tests/search/cases.json.

/** @typedef {{ text: string, quoted: boolean }} Term */
/** @typedef {{ operator: "AND" | "OR" | "NOT", parts: Query[] }} Group */
/** @typedef {Term | Group} Query */

const MAX_LENGTH = 5000;
const MAX_DEPTH = 30;
/** @type {[RegExp, string][]} */
const SIGNS = [
  [/[“”„‟«»「」『』＂]/g, '"'],
  [/[‘’‚´ʼ]/g, "'"],
  [/（/g, "("],
  [/）/g, ")"],
  [/＊/g, "*"],
  [/[，、]/g, ","],
];
const SINGLE_QUOTES = /(?<![^\s(])'([^\s'].*?)'(?=[\s).,?!]|$)/g;
const MINUS = /("[^"]*")|(?<![^\s(])-(?=[\p{L}_"(])/gu;
// A bracket, a bar, a phrase or a word. Only numbers hold commas or slashes.
const TOKEN = /[()]|\|+|"[^"]*"?\*?|(?:[^\s"()|,;/]|(?<=\p{Nd})[,/](?=\p{Nd}))+/gu;
// A word or phrase without the punctuation around it. That of "C#" and "5%" stays.
const TRIMMED = /[#@*]?[^\p{P}\p{Z}\p{C}](?:.*[^\p{P}\p{Z}\p{C}])?[#%*]?/su;
const OPERATORS = new Map([
  ...["OR", "|", "||"].map((sign) => /** @type {const} */ ([sign, "OR"])),
  ...["AND", "&", "&&"].map((sign) => /** @type {const} */ ([sign, "AND"])),
  ...["NOT", "(", ")"].map((sign) => /** @type {const} */ ([sign, sign])),
]);

/** A query that cannot be read. The message says why. */
export class QueryError extends Error {}

/**
 * Return the tree of a query, or throw a `QueryError`.
 * @param {string} query
 * @param {(word: string) => boolean} isStopWord
 */
export function parse(query, isStopWord) {
  return new Parser(query, isStopWord).whole();
}

/**
 * Write a tree as a query in which every operator and bracket shows.
 * @param {Query} node
 * @returns {string}
 */
export function written(node, inner = false) {
  if ("text" in node) return node.quoted ? `"${node.text}"` : node.text;
  const parts = node.parts.map((part) => written(part, true));
  if (node.operator === "NOT") return `NOT ${parts[0]}`;
  const joined = parts.join(` ${node.operator} `);
  return inner ? `(${joined})` : joined;
}

/**
 * Return the terms that count for a document, and not those that count against it.
 * @param {Query} node
 * @returns {Term[]}
 */
export function wantedTerms(node, wanted = true) {
  if ("text" in node) return wanted ? [node] : [];
  return node.parts.flatMap((part) => wantedTerms(part, wanted !== (node.operator === "NOT")));
}

/** A recursive descent, with a method for each line of the grammar. */
class Parser {
  /** @type {{ kind: string, term?: Term }[]} */
  tokens = [];
  position = 0;

  /**
   * @param {string} query
   * @param {(word: string) => boolean} isStopWord
   */
  constructor(query, isStopWord) {
    this.isStopWord = isStopWord;
    if (query.length > MAX_LENGTH) refuse(`has more than ${MAX_LENGTH} characters`);
    const plain = SIGNS.reduce((text, [signs, sign]) => text.replace(signs, sign), query)
      .replace(SINGLE_QUOTES, '"$1"')
      .replace(MINUS, (_, phrase) => phrase ?? "NOT ");
    const words = plain.match(TOKEN) ?? [];
    for (const [number, word] of words.entries()) {
      const followsItem = ["term", ")"].includes(this.tokens.at(-1)?.kind ?? "");
      const joins = /^(or|and)$/.test(word) && followsItem && (words[number + 1] ?? ")") !== ")";
      const kind = joins ? word : OPERATORS.get(word);
      const term = kind ? undefined : readTerm(word);
      if (kind || term) this.tokens.push({ kind: kind ?? "term", term });
    }
  }

  whole() {
    if (!this.tokens.length) refuse("has no word to look for");
    const node = this.any(0);
    if (this.next) refuse("closes a bracket that it did not open");
    return node;
  }

  /** @param {number} depth */
  any(depth) {
    const parts = [this.all(depth)];
    while (this.take("OR")) parts.push(this.all(depth));
    return joined("OR", parts);
  }

  /** @param {number} depth */
  all(depth) {
    const parts = [this.either(depth)];
    let insists = false;
    for (;;) {
      if (this.take("AND")) insists = true;
      else if (!this.take("and") && !["term", "(", "NOT"].includes(this.next?.kind ?? "")) break;
      parts.push(this.either(depth));
    }
    const kept = parts.filter((part) => insists || !this.isFiller(part));
    return joined("AND", kept.some((part) => wantedTerms(part).length) ? kept : parts);
  }

  /** @param {number} depth */
  either(depth) {
    const parts = [this.item(depth)];
    while (this.take("or")) {
      // In "a refund or a voucher", the alternative is the voucher.
      while (this.tokens[this.position + 1]?.term && this.isFiller(this.next?.term)) {
        this.position++;
      }
      parts.push(this.item(depth));
    }
    return joined("OR", parts);
  }

  /**
   * @param {number} depth
   * @returns {Query}
   */
  item(depth) {
    if (depth > MAX_DEPTH) refuse(`has more than ${MAX_DEPTH} brackets or NOTs inside each other`);
    if (this.take("NOT")) return { operator: "NOT", parts: [this.item(depth + 1)] };
    if (this.take("(")) {
      const node = this.any(depth + 1);
      return this.take(")") ? node : refuse("opens a bracket that it does not close");
    }
    const term = this.next?.term;
    if (term && this.take("term")) return term;
    const sign = this.tokens[Math.max(this.position - 1, 0)].kind;
    return refuse(`needs a word ${this.position ? "after" : "before"} ${sign}`);
  }

  /** @param {Query | undefined} node */
  isFiller(node) {
    return node !== undefined && "text" in node && !node.quoted && this.isStopWord(node.text);
  }

  get next() {
    return this.tokens.at(this.position);
  }

  /** @param {string} kind */
  take(kind) {
    const found = this.next?.kind === kind;
    if (found) this.position++;
    return found;
  }
}

/** @param {string} token */
function readTerm(token) {
  const quoted = token.startsWith('"');
  if (quoted && token.lastIndexOf('"') === 0) {
    refuse("opens a quotation mark that it does not close");
  }
  const text = (TRIMMED.exec(token.replaceAll('"', ""))?.[0] ?? "").replace(/\s+/g, " ");
  if (text.slice(0, -1).includes("*") || (token.includes("*") && !text)) {
    refuse("has a * that does not end a word, as it does in refund*");
  }
  return text ? { text, quoted } : undefined;
}

/**
 * @param {"AND" | "OR"} operator
 * @param {Query[]} parts
 * @returns {Query}
 */
function joined(operator, parts) {
  return parts.length === 1 ? parts[0] : { operator, parts };
}

/**
 * @param {string} problem
 * @returns {never}
 */
function refuse(problem) {
  throw new QueryError(`This search ${problem}.`);
}
