// Opens the page, and draws it again whenever its address or its edits change.

import { Address } from "./address.js";
import { unpack } from "./data.js";
import { button, byId, counted, element, fill, own } from "./dom.js";
import { Journal } from "./journal.js";
import { Index, Selection } from "./selection.js";
import { aboutView, holdings } from "./views/about.js";
import { groupsView, timeView } from "./views/comparison.js";
import { documentsView } from "./views/documents.js";
import { editsView, editTools } from "./views/edits.js";
import { Filters } from "./views/filters.js";
import { heading, tabs } from "./views/heading.js";
import { mapView } from "./views/map.js";
import { topicList } from "./views/topics.js";

/** @import { Coding, Edit } from "./coding.js" */
/** @import { Data } from "./data.js" */

/**
 * @typedef {object} Page All that a view is drawn from.
 * @property {Data} data
 * @property {Coding} coding
 * @property {Journal} journal
 * @property {Address} address
 * @property {Selection} selection
 * @property {number} width Of the main column, in pixels.
 * @property {(edit: Edit, link?: string) => void} edit Make an edit, and perhaps go elsewhere.
 * @property {(step: "undo" | "redo") => void} step
 * @property {() => void} redraw
 */

/** @type {Record<string, (page: Page) => HTMLElement>} */
const VIEWS = {
  map: mapView,
  documents: documentsView,
  groups: groupsView,
  time: timeView,
  edits: editsView,
  about: aboutView,
};
const TOAST_MILLISECONDS = 8000;

class Explorer {
  #title = document.title;
  #toastTimer = 0;
  /** @type {Map<number, number>} How far each entry of the browser's history was scrolled. */
  #scrolled = new Map();
  #width = 0;
  top = element("div");
  content = element("div", { id: "content" });
  box = /** @type {HTMLInputElement} */ (byId("search").querySelector("input"));

  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    this.journal = new Journal(data);
    this.index = new Index(data);
    this.filters = new Filters(data, (changes) => {
      location.hash = this.address.link(changes);
    });
    fill(byId("main"), this.top, this.filters.element, this.content);
    fill(byId("holds"), holdings(data));
    this.#listen();
    this.arrive();
    setTimeout(() => this.index.prepare(), 100);
  }

  get address() {
    return new Address(location.hash, this.journal.coding);
  }

  #listen() {
    history.scrollRestoration = "manual";
    addEventListener("hashchange", () => this.arrive());
    addEventListener("scroll", () => this.#scrolled.set(history.state?.id, scrollY));
    addEventListener("resize", () => {
      if (this.address.tab === "map" && this.content.clientWidth !== this.#width) this.draw();
    });
    addEventListener("storage", (event) => {
      if (event.key !== this.journal.key) return;
      document.querySelector("dialog")?.close(); // Its choices may be gone.
      this.journal.read();
      this.draw();
    });
    addEventListener("beforeunload", (event) => {
      if (!this.journal.isKept && !this.journal.isDownloaded) event.preventDefault();
    });
    addEventListener("keydown", (event) => this.#press(event));
    byId("skip").addEventListener("click", () => byId("heading").focus());
    byId("search").addEventListener("submit", (event) => {
      event.preventDefault();
      location.hash = this.address.linkTo({}, { q: this.box.value.trim(), view: null });
    });
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const typing = "dialog, select, input:not([type=checkbox])";
    if (event.target instanceof Element && event.target.closest(typing)) return;
    const command = event.ctrlKey || event.metaKey;
    if (event.key === "/" && !command) this.box.focus();
    else if (event.key.toLowerCase() === "z" && command)
      this.step(event.shiftKey ? "redo" : "undo");
    else return;
    event.preventDefault();
  }

  /** Show a new address from its top, or an old one where it was left. */
  arrive() {
    const { topic, problems, lasting } = this.address;
    const link = topic === null || problems.length ? null : lasting;
    history.replaceState({ id: history.state?.id ?? Math.random() }, "", link);
    const [address, position] = [this.address, this.#scrolled.get(history.state.id) ?? 0];
    const stays = this.filters.element.contains(document.activeElement);
    this.box.value = address.query;
    this.draw();
    if (!stays) scrollTo(0, position);
  }

  draw() {
    const { data, journal, address } = this;
    const focused = document.activeElement;
    this.#width = this.content.clientWidth;
    /** @type {Page} */
    const page = {
      data,
      journal,
      address,
      coding: journal.coding,
      selection: new Selection(address, this.index),
      width: this.#width,
      edit: (edit, link) => this.edit(edit, link),
      step: (step) => this.step(step),
      redraw: () => this.draw(),
    };
    const isLost = address.problems.length > 0;
    const hasDocuments = !isLost && !["edits", "about"].includes(address.tab);
    fill(byId("tools"), editTools(page));
    topicList(page, byId("topics"));
    this.filters.show(address, hasDocuments);
    fill(this.top, hasDocuments && heading(page));
    fill(this.content, hasDocuments && tabs(page), isLost ? lost(page) : VIEWS[address.tab](page));

    const name = byId("heading").textContent;
    document.title = location.hash.length > 1 ? `${name} · ${this.#title}` : this.#title;
    const count = hasDocuments ? counted(page.selection.tally.of(address), data.unit) : "";
    fill(byId("count"), page.selection.error || count);
    if (focused instanceof HTMLElement && !focused.isConnected) refocus(focused.dataset.key);
  }

  /**
   * @param {Edit} edit
   * @param {string} [link]
   */
  edit(edit, link) {
    this.journal.add(edit);
    if (link) history.pushState(null, "", link);
    if (link) this.arrive();
    else this.draw();
    this.#toast(edit.note, "undo");
  }

  /** @param {"undo" | "redo"} step */
  step(step) {
    const edit = (step === "undo" ? this.journal.done : this.journal.undone).at(-1);
    if (!edit) return;
    const before = this.address;
    this.journal[step]();
    if (this.address.problems.length > before.problems.length) {
      // What was on view is gone. A subtopic that was promoted is still there as a subtopic.
      const wasPromoted = step === "undo" && edit.level === "subtopic";
      history.replaceState(null, "", before.linkTo(wasPromoted ? { subtopic: edit.of[0] } : {}));
      this.arrive();
    } else this.draw();
    this.#toast(
      step === "undo" ? `Undone: ${edit.note}` : edit.note,
      step === "undo" ? "redo" : "undo",
    );
  }

  /**
   * @param {string} message
   * @param {"undo" | "redo"} offer
   */
  #toast(message, offer) {
    const toast = byId("toast");
    const status = /** @type {Element} */ (toast.firstElementChild);
    const clear = () => {
      const hadFocus = toast.contains(document.activeElement);
      toast.querySelector("button")?.remove();
      fill(status);
      if (hadFocus) refocus("Undo");
    };
    clear();
    const warning = " This browser is not keeping your edits, so download them before you leave.";
    fill(status, own(message), !this.journal.isKept && warning);
    toast.append(button(offer === "undo" ? "Undo" : "Redo", () => this.step(offer)));
    clearTimeout(this.#toastTimer);
    this.#toastTimer = setTimeout(clear, TOAST_MILLISECONDS);
  }
}

/**
 * Give the focus to what has replaced the element that had it, or else to the heading.
 * @param {string | undefined} key
 */
function refocus(key) {
  const twin = key && document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (twin instanceof HTMLElement) twin.focus({ preventScroll: true });
  if (document.activeElement === document.body) byId("heading").focus({ preventScroll: true });
}

/** @param {Page} page */
function lost({ address }) {
  return element(
    "div",
    { class: "prose" },
    element("h1", { id: "heading", tabindex: -1 }, "Nothing is at this address"),
    address.problems.map((problem) => element("p", {}, problem)),
    element("p", {}, element("a", { href: "#" }, "Go to the map of all topics")),
  );
}

unpack(byId("data").textContent ?? "").then(
  (data) => {
    byId("data").remove();
    return new Explorer(data);
  },
  () => fill(byId("main"), "This file is damaged. Copy it again, or save the results again."),
);
