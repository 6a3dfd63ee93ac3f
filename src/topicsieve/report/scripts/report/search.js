// Searching what the report shows. Case, accents, punctuation and English plurals are ignored.

import { make, textOf } from "./elements.js";

const SEARCHED = [
  "article h3, .description, .words, .subtopics tbody tr",
  "article:not(:has(.all)) .quotes blockquote, #details details > blockquote",
  "#changes li, #scores tbody tr, #disputed tbody tr",
].join(",");
const EXPLORER = "To search all documents, the analyst has explore.html.";
const MOST_LISTED = 300;
const SHOWN_LENGTH = 400; // In characters.
// Scripts without spaces, or with endings that join the word, in which a word may lie anywhere.
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Hangul}]/u;

/** @type {{ element: Element, words: string }[] | undefined} */
let index;

/**
 * Return the elements that answer a query: a sentence, and a list of links.
 * @param {string} query Words that must all occur, "phrases", and "or" between alternatives.
 */
export function results(query) {
  index ??= [...document.querySelectorAll(SEARCHED)].map((element) => {
    const text = textOf(element).replace(textOf(element.querySelector("blockquote > small")), "");
    return { element, words: ` ${forms(text).join(" | ")} ` };
  });
  const wanted = alternatives(query);
  const found = index.filter(({ words }) =>
    wanted.some((terms) => terms.every((term) => term.some((form) => words.includes(form)))),
  );
  const count = found.length === 1 ? "1 place" : `${found.length || "No"} places`;
  const cut = found.length > MOST_LISTED ? ` The first ${MOST_LISTED} are listed.` : "";
  const explorer = document.querySelector("article") ? EXPLORER : "";
  const first = wanted[0]?.[0]?.[0].trim() ?? "";
  return [
    make(
      "p",
      {},
      make("b", {}, `${count} for “${query.replace(/^["“]([^"”]*)["”]$/, "$1")}”.`),
      cut,
    ),
    make("small", {}, "Only what this report shows is searched. ", explorer),
    make("ul", {}, ...found.slice(0, MOST_LISTED).map(({ element }) => entry(element, first))),
  ];
}

/**
 * Return, for each alternative and each of its terms, the forms of which one must occur.
 * @param {string} query
 */
function alternatives(query) {
  /** @type {string[][][]} */
  const groups = [[]];
  for (const term of query.match(/["“„«][^"“”»]+["“”»]|\S+/g) ?? []) {
    const spellings = forms(term).map((form) => (UNSPACED.test(form) ? form : ` ${form} `));
    if (/^or$/i.test(term)) groups.push([]);
    else if (spellings.length && !/^and$/i.test(term)) groups.at(-1)?.push(spellings);
  }
  return groups.filter((terms) => terms.length);
}

/**
 * Return a text's words in plain form: with hyphens as spaces and, if it has any, without them.
 * @param {string} text
 */
function forms(text) {
  const plain = text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]|['’]s\b|['’]/g, "");
  const spellings = new Set([plain, plain.replace(/[-‐‑]/g, "")]);
  return [...spellings]
    .map((spelling) => (spelling.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).map(singular).join(" "))
    .filter(Boolean);
}

/**
 * Return what a word and its English plural have in common.
 * @param {string} word
 */
function singular(word) {
  return word
    .replace(/(?<=.[^s])s$/, "")
    .replace(/(?<=..)ie$/, "y")
    .replace(/(?<=s|x|z|ch|sh)e$/, "")
    .replace(/(?<=.u)s$/, ""); // "Bonuses" has come to "bonus", and "bonus" to "bonu".
}

/**
 * Return a link to a result. Of a long text it shows the part around a word.
 * @param {Element} element
 * @param {string} word
 */
function entry(element, word) {
  const topic = textOf(element.closest("article, section")?.querySelector("h2, h3 bdi"));
  const name = element.matches("tr") ? textOf(element.firstElementChild) : "";
  const heading = make("b", {}, [topic, name].filter(Boolean).join(" › "));
  const source = element.querySelector(".prose:has(small), .prose:last-child") ?? element;
  const origin = element.matches("h3") ? "" : textOf(source.querySelector("small"));
  const text = element.matches("h3") ? "" : textOf(source).replace(origin, "");
  const place = text.toLowerCase().indexOf(word) - SHOWN_LENGTH / 2;
  const start = Math.max(0, Math.min(place, text.length - SHOWN_LENGTH));
  const end = start + SHOWN_LENGTH;
  const shown = `${start ? "…" : ""}${text.slice(start, end)}${end < text.length ? "… " : ""}`;
  // The ids that hold a key are those of a subtopic's heading and of the parent of an article.
  const keyed = element.querySelector("th[id]") ?? element.closest("[id]:not(article)");
  const href = `#${keyed?.id}`;
  return make(
    "li",
    {},
    make("a", { href }, heading, make("bdi", {}, shown), make("small", {}, origin)),
  );
}
