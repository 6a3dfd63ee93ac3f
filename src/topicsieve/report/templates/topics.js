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
  name: fold(item.querySelector("bdi").textContent),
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
let index = null;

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

// Returns the words that are the term or, failing that, begin with it or contain it.
function lookUp(term) {
  index ??= JSON.parse(document.getElementById("index").textContent).map((entry) => {
    const [total, topics, holders, ...rest] = entry.split(";");
    const word = rest.join(";");
    return { word, key: fold(word), total: Number(total), topics, holders };
  });
  const starting = index.filter(({ key }) => key.startsWith(term));
  const exact = starting.filter(({ key }) => key === term);
  if (exact.length) return exact;
  return starting.length ? starting : index.filter(({ key }) => key.includes(term));
}

// Returns, by topic, the matching word that most of its documents hold.
function bestByTopic(entries) {
  const best = new Map();
  for (const { word, topics, holders } of entries) {
    const counts = holders.split(",").map(Number);
    topics.split(",").map(Number).forEach((topic, i) => {
      if (counts[i] > (best.get(topic)?.count ?? 0)) best.set(topic, { word, count: counts[i] });
    });
  }
  return best;
}

function describe(term, entries) {
  if (!entries.length) return `“${term}” is not among the indexed words.`;
  const [{ word, total }] = entries;
  const stray = bestByTopic([entries[0]]).get(-1);
  return `“${word}” is in ${documents(total)}${stray ? `, ${stray.count} without a topic` : ""}.`;
}

function update() {
  const query = fold(search.value).trim().replace(/\s+/g, " ");
  const terms = !query ? [] : lookUp(query).length ? [query] : query.split(" ");
  const found = terms.map(lookUp);
  const holders = found.filter((entries) => entries.length).map(bestByTopic);
  for (const row of rows) {
    const hits = holders.map((best) => best.get(row.topic));
    const held = hits.length > 0 && hits.every(Boolean);
    row.matches = held ? Math.min(...hits.map(({ count }) => count)) : 0;
    row.item.hidden = !held && !row.name.includes(query);
    row.note.textContent =
      held ? hits.map(({ word, count }) => `“${word}” in ${documents(count)}`).join("; ") : "";
  }
  rows.sort((a, b) => b.matches - a.matches || ORDERS[order.value](a, b));
  list.append(...rows.map(({ item }) => item));
  list.scrollTop = 0;
  statusLine.textContent = terms.map((term, i) => describe(term, found[i])).join(" ");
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
