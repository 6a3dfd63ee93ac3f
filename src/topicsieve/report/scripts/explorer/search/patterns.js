// From a term to the expression that finds it in a folded text, as in search/patterns.py.

/** @import { Term } from "./grammar.js" */

/**
 * @typedef {object} SearchTables search/forms.json, with what the fit knows of the language.
 * @property {string[]} languages
 * @property {string[]} stopWords
 * @property {string} unspaced The class of the scripts that are written without spaces.
 * @property {string[]} capitals
 * @property {Record<string, string[]>} irregular
 * @property {Record<string, string[][]>} endings
 */

/**
 * @typedef {object} Pattern
 * @property {RegExp} term The term, and what must follow it.
 * @property {RegExp | null} start Sticky: whether a word may start at a place. It is tested apart,
 *   since a search is several times slower if the expression opens with it.
 * @property {boolean} cased Whether it is for texts as they are written, not folded ones.
 */

// Marks that writers may leave out: loose accents, Hebrew points, Arabic vowels, and joiners.
const OPTIONAL = "\\u0300-\\u036f\\u0591-\\u05c7\\u0640\\u064b-\\u065f\\u0670\\u093c\\u200c\\u200d";
const HYPHENS = "\\-\\u2010-\\u2013";
const LETTER = `\\p{L}\\p{N}_${OPTIONAL}\\u0900-\\u0963\\u0966-\\u0dff`;
// What may stand between the words of a phrase: anything but letters and the end of a sentence.
const GAP = `[^${LETTER}.!?;。]`;
// The first letter of each also finds the others, which Unicode does not derive from it.
const ALSO = "oø lł dđ iı σς ςσ șş şș țţ ţț هة ةه يىی ىيی یيى كک کك أا إا آا".split(" ");
const LIGATURES = new Map(Object.entries({ ss: "ß", oe: "œ", ae: "æ" }));
const SPECIAL = new Map(
  Object.entries({ " ": `${GAP}+`, "'": "'?", ",": ",?", "*": `[${LETTER}]*` }),
);
// The article of "l'application" and the possessive of "user's".
const CLITICS = /^(?:[cdjlmnst]|qu)'(?=[\p{L}\p{N}_]{2})|(?<=[\p{L}\p{N}_]{2})'s$/gu;
// The letters that add marks to another.
const ACCENTED = [...letters(0xc0, 0x700), ...letters(0x1e00, 0x1f00)].filter(
  (letter) => /^\p{L}./u.test(letter.normalize("NFD")) && !/\p{Lu}/u.test(letter),
);

/**
 * Bring text to lower case, and to one spelling of what Unicode can write in several ways.
 * @param {string} text
 */
export function fold(text) {
  if (!/[^\0-\x7f]/.test(text)) return text.toLowerCase();
  return text
    .replace(/[’´ʼ]/g, "'")
    .normalize("NFKC")
    .replace(/İ/g, "i")
    .replace(/[ёЁ]/g, "е")
    .replace(/[\u00ad\u2060]/g, "")
    .toLowerCase();
}

/**
 * @param {Term} term
 * @param {SearchTables} tables
 * @returns {Pattern}
 */
export function termPattern(term, tables) {
  const cased = isCapitals(term.text, tables);
  const text = fold(term.text).replace(new RegExp(`[${OPTIONAL}]`, "gu"), "") || term.text;
  const forms = term.quoted ? [text] : [...wordForms(text, tables)];
  const body = cased
    ? term.text
    : forms
        .sort((a, b) => b.length - a.length)
        .map(spelled)
        .join("|");
  // A letter that could make the term a part of a longer word.
  const joins = `(?!${tables.unspaced})[${LETTER}]`;
  const has = (/** @type {string} */ pattern) => new RegExp(pattern, "u").test(text);
  const needsStart = has(`^${joins}`);
  return {
    // The test for a plain letter is cheap, and spares most places all of the alternatives.
    term: new RegExp(
      `${needsStart ? "(?<![a-z])" : ""}(?:${body})${has(`${joins}$`) ? `(?!${joins})` : ""}`,
      "gu",
    ),
    start: needsStart ? new RegExp(`(?<!${joins})`, "uy") : null,
    cased,
  };
}

/**
 * Tell whether a word is an acronym that spells a stop word, and so is sought in capitals alone.
 * @param {string} word
 * @param {SearchTables} tables
 */
export function isCapitals(word, tables) {
  return tables.capitals.includes(word) && tables.languages.includes("en");
}

/**
 * Return a folded word and what may be its other forms.
 * @param {string} typed
 * @param {SearchTables} tables
 */
function wordForms(typed, tables) {
  const word = typed.replace(CLITICS, "");
  const forms = new Set([word]);
  if (!/\p{L}$/u.test(word)) return forms;
  const bare = (/** @type {string} */ form) => form.replaceAll("'", "");
  for (const language of tables.languages) {
    const irregular = (tables.irregular[language] ?? []).map((row) => row.split(" "));
    const own = irregular.find((row) => row.map(bare).includes(bare(word)));
    if (own) return new Set([word, ...own]);
    for (const [names, rows] of Object.entries(tables.endings)) {
      if (!names.split(" ").includes(language)) continue;
      for (const form of rows.flatMap((row) => inflected(word, row))) forms.add(form);
    }
    for (const form of irregular.flat()) forms.delete(form);
  }
  return forms;
}

/**
 * Return the word's stem with each of the endings, if the word itself has one of them.
 * @param {string} word
 * @param {string[]} row The pattern of a stem, and its endings.
 */
function inflected(word, [stemPattern, endings]) {
  const isStem = new RegExp(`^(?:${stemPattern})$`, "u");
  return [...word].flatMap((last, place, signs) => {
    const stem = signs.slice(0, place + 1).join("");
    const own = endings
      .split(" ")
      .map((end) => stem + end.replace("-", "").replace("&", () => last));
    return own.includes(word) && isStem.test(stem) ? own : [];
  });
}

/**
 * Return the expression for a word or phrase, however its accents and hyphens are written.
 * @param {string} form
 */
function spelled(form) {
  const plain = [...LIGATURES].reduce((text, [pair, one]) => text.replaceAll(one, pair), form);
  const signs = plain.match(/ss|oe|ae|./gsu) ?? [];
  const pieces = signs.map((sign, place) => {
    if (!/[\p{L}\p{N}]/u.test(sign)) return signPattern(sign);
    const between = [sign, signs[place + 1] ?? ""].every((one) => /\p{L}/u.test(one));
    return `${signPattern(sign)}[${OPTIONAL}${between ? HYPHENS : ""}]*`;
  });
  return pieces.join("");
}

/**
 * @param {string} sign
 * @returns {string}
 */
function signPattern(sign) {
  if (LIGATURES.has(sign)) {
    return `(?:${LIGATURES.get(sign)}|${[...sign].map(signPattern).join(`[${HYPHENS}]?`)})`;
  }
  if (new RegExp(`[${HYPHENS}]`).test(sign)) return `[\\s${HYPHENS}]*`;
  const others = [
    ...ACCENTED.filter((letter) => letter.normalize("NFD")[0] === sign),
    ...ALSO.filter((row) => row[0] === sign),
  ];
  if (others.length) return `[${sign}${others.join("")}]`;
  return SPECIAL.get(sign) ?? sign.replace(/[\\.+?()|[\]{}^$]/, "\\$&");
}

/**
 * @param {number} start
 * @param {number} stop
 */
function letters(start, stop) {
  return Array.from({ length: stop - start }, (_, n) => String.fromCodePoint(start + n));
}
