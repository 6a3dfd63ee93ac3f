// The address says what is shown: a place in the page, or "#search=words". Links are plain ones, so
// the browser does Back, new tabs and scrolling.

import { make } from "./elements.js";
import { results } from "./search.js";

const SEARCH = "search=";
const TOPIC = /^(topic|subtopic)-(\d+)(-[0-9a-f]{6})?$/;

export function followAddress() {
  const form = /** @type {HTMLFormElement} */ (document.getElementById("search"));
  const box = /** @type {HTMLInputElement} */ (form.firstElementChild);
  const answer = /** @type {HTMLElement} */ (document.getElementById("answer"));

  // Any quote, row or sentence can be a search's result, and so needs an address.
  document.querySelectorAll("main :is(blockquote, tbody tr, li, dd)").forEach((element, number) => {
    element.id ||= `at-${number}`;
  });

  function show() {
    const hash = location.hash.slice(1);
    const query = hash.startsWith(SEARCH) ? new URLSearchParams(hash).get("search") : null;
    const target = document.getElementById(hash);
    const moved = target ? null : renumbered(hash);
    if (moved) return location.replace(`#${moved.id}`);
    // The browser has scrolled already, and after Back to where the reader was. That holds unless
    // an answer above the target now goes, or the target was out of its reach.
    const mustScroll = answer.hasChildNodes() || target?.matches("details, details *, [id^=at-]");
    box.value = query ?? "";
    if (query) answer.replaceChildren(...results(query));
    else if (hash && !target) answer.replaceChildren(make("p", {}, missing(hash)));
    else answer.replaceChildren();
    if (answer.hasChildNodes()) answer.scrollIntoView();
    else if (target && mustScroll) reveal(target);
  }

  form.hidden = false;
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const query = box.value.trim();
    location.hash = query ? String(new URLSearchParams({ search: query })) : "";
    show(); // The address may be the same as before.
  });
  addEventListener("hashchange", show);
  show();
}

/**
 * Return the topic or subtopic that has a link's key, if an edit has given it another number.
 * @param {string} hash
 */
function renumbered(hash) {
  const [, level, , key] = TOPIC.exec(hash) ?? [];
  return key ? document.querySelector(`[id^="${level}-"][id$="${key}"]`) : null;
}

/** @param {string} hash */
function missing(hash) {
  const [, level, number, key] = TOPIC.exec(hash) ?? [];
  if (key) return `That ${level} is not in this report. It may have been merged or dropped since.`;
  const what = level ? `${level} ${number}` : "such place";
  return `This report has no ${what}. The link may be to another version of it.`;
}

/**
 * Unfold what hides an element, and bring it into view.
 * @param {HTMLElement} target
 */
function reveal(target) {
  const folded = target.closest("details");
  if (folded) folded.open = true;
  target.scrollIntoView({ block: target.matches("tr, th, blockquote") ? "center" : "start" });
}
