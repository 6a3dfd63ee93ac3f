// The buttons that edit, and the questions that they ask. They refuse what a codebook would.

import { NONE } from "../data.js";
import { button, counted, element, fill, own } from "../dom.js";
import { Tally } from "../selection.js";

/** @import { Page } from "../main.js" */

/**
 * Return the buttons for the chosen topic or subtopic.
 * @param {Page} page
 */
export function subjectActions(page) {
  const { topic, subtopic } = page.address;
  if (topic === null || topic === NONE) return null;
  const buttons = subtopic === null ? topicActions(page, topic) : subtopicActions(page, subtopic);
  return element("div", { class: "actions" }, buttons);
}

/**
 * @param {Page} page
 * @param {number} topic
 */
function topicActions(page, topic) {
  const { coding, address } = page;
  const [name, subject] = [
    coding.topicName(topic),
    { level: /** @type {const} */ ("topic"), of: [topic] },
  ];
  const rename = () =>
    askName(page, "Rename this topic", "Rename", topic, true, (to) =>
      page.edit({ ...subject, name: to, note: `Renamed “${name}” to “${to}”.` }),
    );
  const merge = () =>
    askTopic(page, `Merge “${name}” into`, "Merge", [topic, NONE], (into) => {
      const note = `Merged “${name}” into “${coding.topicName(into)}”.`;
      page.edit({ ...subject, into, note }, address.linkTo({ topic: into }));
    });
  const drop = () =>
    page.edit({ ...subject, into: NONE, note: dropNote(page, name) }, address.linkTo({}));
  const hasOthers = coding.topics.length > 1;
  return [
    button("Rename", rename),
    ...(hasOthers ? [button("Merge", merge), button("Drop", drop)] : []),
  ];
}

/**
 * @param {Page} page
 * @param {number} subtopic
 */
function subtopicActions(page, subtopic) {
  const { coding, address } = page;
  if (!page.data.subtopics[subtopic].key) return [];
  const [name, parent] = [coding.subtopicName(subtopic), coding.parent[subtopic]];
  const [subject, asTopic] = [
    { level: /** @type {const} */ ("subtopic"), of: [subtopic] },
    coding.asTopic(subtopic),
  ];
  const rename = () =>
    askName(page, "Rename this subtopic", "Rename", asTopic, parent === asTopic, (to) =>
      page.edit({ ...subject, name: to, note: `Renamed “${name}” to “${to}”.` }),
    );
  const promote = () =>
    askName(page, "Make it a topic of its own", "Promote", asTopic, true, (to) => {
      const edit = { ...subject, into: asTopic, name: to, note: `Made “${to}” a topic.` };
      page.edit(edit, address.linkTo({ topic: asTopic }));
    });
  const move = () =>
    askTopic(page, `Move “${name}” to`, "Move", [parent, NONE], (into) =>
      page.edit({ ...subject, into, note: `Moved “${name}” to “${coding.topicName(into)}”.` }),
    );
  const drop = () =>
    page.edit(
      { ...subject, into: NONE, note: dropNote(page, name) },
      address.linkTo({ topic: parent }),
    );
  if (!coding.canLeave(subtopic)) return [button("Rename", rename)];
  return [
    button("Rename", rename),
    button("Promote", promote),
    coding.topics.length > 1 && button("Move", move),
    button("Drop", drop),
  ];
}

/**
 * Say how many documents a drop takes, since a search or a filter may show only some of them.
 * @param {Page} page
 * @param {string} name
 */
function dropNote({ address, coding, data }, name) {
  const size = new Tally(coding, data.documents.topic.keys(), false).of(address);
  return `Dropped “${name}”, with its ${counted(size, data.unit)}.`;
}

/**
 * Ask where some documents belong, and move them there.
 * @param {Page} page
 * @param {number[]} rows
 */
export function moveDocuments(page, rows) {
  const { data, coding } = page;
  const what =
    rows.length > 1
      ? counted(rows.length, data.unit)
      : `${data.unit} ${data.documents.id[rows[0]]}`;
  const present = [...new Set(rows.map((row) => coding.topicOf(row)))];
  askTopic(page, `Move ${what} to`, "Move", present.length > 1 ? [] : present, (into) => {
    const note = `Moved ${what} to “${coding.topicName(into)}”.`;
    page.edit({ level: "document", of: rows, into, note });
  });
}

/**
 * @param {Page} page
 * @param {string} title
 * @param {string} verb
 * @param {number} place Of the present name, in the coding's names.
 * @param {boolean} isTopic Whether it must differ from the other topics' names.
 * @param {(name: string) => void} answer
 */
function askName({ coding }, title, verb, place, isTopic, answer) {
  const input = element("input", {
    value: coding.names[place],
    dir: "auto",
    required: true,
    maxlength: 200,
  });
  const typed = () => input.value.trim().replace(/\s+/g, " ");
  const key = (/** @type {string} */ name) => name.toUpperCase().toLowerCase();
  const others = coding.topics.filter((topic) => isTopic && topic !== place);
  const reason = element("p", { class: "caution", role: "alert" });
  const check = () => {
    let problem = "";
    if (/^\p{Nd}*$/u.test(typed())) problem = "A name needs a word.";
    if (others.some((topic) => key(coding.topicName(topic)) === key(typed()))) {
      problem = "Another topic has this name. Choose another, or merge the two.";
    }
    if (typed().includes("??")) problem = "A codebook takes “??” for lost letters; use one.";
    input.setCustomValidity(problem);
    fill(reason, problem);
  };
  input.addEventListener("input", check);
  check();
  ask(title, [element("label", {}, "Name", input), reason], verb, () => {
    if (verb !== "Rename" || typed() !== coding.names[place]) answer(typed());
  });
  input.select();
}

/**
 * @param {Page} page
 * @param {string} title
 * @param {string} verb
 * @param {number[]} except
 * @param {(topic: number) => void} answer
 */
function askTopic({ coding }, title, verb, except, answer) {
  const sorted = coding.topics.toSorted((a, b) => coding.names[a].localeCompare(coding.names[b]));
  const options = [...sorted, NONE]
    .filter((topic) => !except.includes(topic))
    .map((value) => element("option", { value }, coding.topicName(value)));
  const menu = element(
    "select",
    { required: true, size: Math.min(Math.max(options.length, 2), 12) },
    options,
  );
  menu.addEventListener("dblclick", () => menu.form?.requestSubmit());
  ask(title, [element("label", {}, "Topic", menu)], verb, () => answer(Number(menu.value)));
}

/**
 * @param {string} title
 * @param {HTMLElement[]} fields
 * @param {string} verb
 * @param {() => void} answer
 */
function ask(title, fields, verb, answer) {
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    dialog.close();
    dialog.remove();
    answer();
  };
  const dialog = element(
    "dialog",
    { "aria-labelledby": "question", close: () => dialog.remove() },
    element(
      "form",
      { submit },
      element("h2", { id: "question" }, own(title)),
      fields,
      element(
        "div",
        { class: "actions" },
        button("Cancel", () => dialog.close()),
        element("button", { class: "primary" }, verb),
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}
