// The edits in order, with undo. The browser keeps them, for this page alone and for all its tabs.

import { codebookRows } from "./codebook.js";
import { Coding } from "./coding.js";

/** @import { Edit } from "./coding.js" */
/** @import { Data } from "./data.js" */

/**
 * @typedef {object} Entry
 * @property {Edit[]} done
 * @property {Edit[]} undone
 * @property {number} downloaded How many of the first edits were in the last download.
 * @property {string[][] | null} pending The codebook, while it has edits that were not downloaded.
 */

export class Journal {
  /** @type {Entry} */
  #entry = { done: [], undone: [], downloaded: 0, pending: null };
  /** False once the browser has refused to keep the edits. */
  isKept = true;

  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    this.prefix = `topicsieve.explorer.${data.fit}.`;
    this.key = this.prefix + data.revision;
    this.coding = new Coding(data, []);
    this.read();
  }

  get done() {
    return this.#entry.done;
  }

  get undone() {
    return this.#entry.undone;
  }

  get isDownloaded() {
    return this.#entry.pending === null;
  }

  /** Take what the browser has kept, which another tab may have changed. */
  read() {
    const kept = this.#stored((store) => JSON.parse(store.getItem(this.key) ?? "null"));
    this.#entry = kept ?? this.#entry;
    this.coding = new Coding(this.data, this.done);
  }

  /** @param {Edit} edit */
  add(edit) {
    this.#write([...this.done, edit], []);
  }

  undo() {
    this.#write(this.done.slice(0, -1), [...this.undone, ...this.done.slice(-1)]);
  }

  redo() {
    this.#write([...this.done, ...this.undone.slice(-1)], this.undone.slice(0, -1));
  }

  markDownloaded() {
    this.#entry = { ...this.#entry, downloaded: this.done.length, pending: null };
    this.#keep();
  }

  /**
   * Return the codebooks that were never downloaded from other versions of this fit's page. Each
   * edit of the results writes a new page, in which the old edits' numbers would mean other things.
   */
  leftBehind() {
    const found = this.#stored((store) =>
      Object.keys(store)
        .filter((key) => key.startsWith(this.prefix) && key !== this.key)
        .map((key) => ({ key, .../** @type {Entry} */ (JSON.parse(store[key])) })),
    );
    return (found ?? []).filter((entry) => entry.pending && entry.done.length > entry.downloaded);
  }

  /** @param {string} key Of something that was `leftBehind`. */
  forget(key) {
    this.#stored((store) => store.removeItem(key));
  }

  /**
   * @param {Edit[]} done
   * @param {Edit[]} undone
   */
  #write(done, undone) {
    this.coding = new Coding(this.data, done);
    const downloaded = Math.min(this.#entry.downloaded, done.length);
    this.#entry = {
      done,
      undone,
      downloaded,
      pending: done.length ? codebookRows(this.coding) : null,
    };
    this.#keep();
  }

  #keep() {
    this.isKept = true;
    this.#stored((store) => store.setItem(this.key, JSON.stringify(this.#entry)));
  }

  /**
   * @template T
   * @param {(store: Storage) => T} use
   */
  #stored(use) {
    try {
      return use(localStorage);
    } catch {
      this.isKept = false; // It is full, or turned off.
      return undefined;
    }
  }
}
