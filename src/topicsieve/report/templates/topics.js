"use strict";
// The page is complete without this script, which adds search, order and one open topic at a time.
document.body.classList.add("scripted");
const [list, details, search, order, statusLine] =
  ["rows", "details", "search", "order", "status"].map((id) => document.getElementById(id));
const rows = [...list.children].map((item) => ({
  item,
  topic: Number(item.dataset.topic),
  size: Number(item.dataset.size),
  link: item.querySelector("a"),
  note: item.querySelector(".hit"),
  article: document.getElementById("topic-" + item.dataset.topic),
}));
const narrow = matchMedia("(max-width: 860px)");
const ORDERS = {
  largest: (a, b) => b.size - a.size || a.topic - b.topic,
  smallest: (a, b) => a.size - b.size || a.topic - b.topic,
  number: (a, b) => a.topic - b.topic,
};
let current = null;

function fold(text) {
  return text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]/g, "")
    .replaceAll("ß", "ss").replaceAll("ς", "σ").replaceAll("_", " ");
}

function documents(count) {
  return `${count.toLocaleString("en")} ${document.getElementById("rows").dataset.unit}${count === 1 ? "" : "s"}`;
}

// A topic opens beside the list or, on a narrow screen, under its own row.
function openTopic(row) {
  if (current) {
    current.article.classList.remove("open");
    current.link.removeAttribute("aria-current");
  }
  current = row;
  if (!row) return;
  (narrow.matches ? row.item : details).append(row.article);
  row.article.classList.add("open");
  row.link.setAttribute("aria-current", "true");
}

function reveal(hash) {
  const row = rows.find((other) => other.link.hash === hash);
  if (!row) return;
  if (row.item.hidden) {
    search.value = "";
    update();
  }
  openTopic(row);
  row.link.scrollIntoView({ block: narrow.matches ? "start" : "nearest" });
  if (!narrow.matches) row.article.scrollIntoView();
  row.article.focus({ preventScroll: true });
}

// What a topic shows, ready for searching. The file holds no other words.
function shownText(row) {
  const all = (selector) => [...row.article.querySelectorAll(selector)];
  const folded = (selector) => all(selector).map((element) => fold(element.textContent));
  return (row.shown ??= {
    names: folded("h3 bdi, .subtopics bdi, .subtopics small"),
    quotes: folded(".quotes p, .subtopics p"),
    words: all(".words tbody tr").map(({ cells }) => ({
      word: cells[0].textContent,
      key: fold(cells[0].textContent),
      count: Number(cells[2].textContent.replaceAll(",", "")),
    })),
  });
}

// Tells whether a word of the text begins with the term. Some scripts put no space between words.
function mentions(text, term) {
  if (!/^[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\d]/u.test(term)) return text.includes(term);
  const before = text.split(term).slice(0, -1);
  return before.some((part) => !/[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\d]$/u.test(part));
}

// Returns where a topic shows a term, with a number of documents to rank by, or else null.
function find(row, term) {
  const { names, quotes, words } = shownText(row);
  const best =
    words.find(({ key }) => key === term) ?? words.find(({ key }) => mentions(key, term));
  if (best) return { count: best.count, note: `“${best.word}” in ${documents(best.count)}` };
  const count = quotes.filter((quote) => mentions(quote, term)).length;
  if (count) return { count, note: `“${term}” in ${count} example${count === 1 ? "" : "s"}` };
  return names.some((name) => mentions(name, term)) ? { count: 0, note: "" } : null;
}

function describe(query, count) {
  if (!query) return "";
  if (count) return `${count} topic${count === 1 ? " shows" : "s show"} “${query}”.`;
  return `No topic shows “${query}”. Only this page is searched, so other documents may hold it.`;
}

function update() {
  const query = fold(search.value).trim().replace(/\s+/g, " ");
  const terms = !query ? [] : rows.some((row) => find(row, query)) ? [query] : query.split(" ");
  for (const row of rows) {
    const hits = terms.map((term) => find(row, term));
    row.item.hidden = !hits.every(Boolean);
    const found = row.item.hidden ? [] : hits;
    row.matches = found.length ? Math.min(...found.map(({ count }) => count)) : 0;
    row.note.textContent = found.map(({ note }) => note).filter(Boolean).join("; ");
  }
  rows.sort((a, b) => b.matches - a.matches || ORDERS[order.value](a, b));
  list.append(...rows.map(({ item }) => item));
  list.scrollTop = 0;
  statusLine.textContent = describe(query, rows.filter(({ item }) => !item.hidden).length);
  if (!narrow.matches) openTopic(rows.find(({ item }) => !item.hidden));
}

document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#topic-"]');
  if (!link) return;
  event.preventDefault();
  const row = rows.find((other) => other.link === link);
  if (!row) {
    history.pushState(null, "", link.hash);
    reveal(link.hash);
    return;
  }
  history.replaceState(null, "", link.hash);
  openTopic(narrow.matches && row === current ? null : row);
  if (narrow.matches) link.scrollIntoView({ block: "nearest" });
  else if (row.article.getBoundingClientRect().top < 0) row.article.scrollIntoView();
  // Enter moves into the topic, past the rest of the list.
  if (event.detail === 0 && current) row.article.focus({ preventScroll: true });
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const shown = rows.filter(({ item }) => !item.hidden);
  const place = shown.findIndex(({ link }) => link === event.target);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "/" && event.target !== search) {
    search.focus();
    search.select();
  } else if (event.key === "Escape" && current?.article.contains(event.target)) {
    current.link.focus();
  } else if (step && (place >= 0 || event.target === search)) {
    const next = shown[place + step];
    if (next && !narrow.matches) openTopic(next);
    (next?.link ?? (step < 0 ? search : event.target)).focus();
  } else {
    return;
  }
  event.preventDefault();
});

search.addEventListener("input", update);
order.addEventListener("change", update);
narrow.addEventListener("change", () => openTopic(current ?? (narrow.matches ? null : rows[0])));
addEventListener("hashchange", () => reveal(location.hash));
update();
reveal(location.hash);
