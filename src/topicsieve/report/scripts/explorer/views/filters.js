// The controls for the way of counting, the groups, the dates and the outcome. They are made once,
// so that nothing is taken from under someone who is typing.

import { button, element, own } from "../dom.js";

/** @import { Address, Changes } from "../address.js" */
/** @import { Data } from "../data.js" */

export class Filters {
  /** @type {(HTMLInputElement | HTMLSelectElement)[]} */
  #controls = [];
  /** @type {string[]} */
  #set = [];

  /**
   * @param {Data} data
   * @param {(changes: Changes) => void} change
   */
  constructor({ columns, dates, outcome }, change) {
    this.change = change;
    const basis = this.#menu("Count by", "by", [
      ["", "Main topic"],
      ["mention", "Any mention"],
    ]);
    const groups = columns.map(({ name, groups }) =>
      this.#menu(name, `group.${name}`, [["", "All"], ...groups.map((group) => [group, group])]),
    );
    const day = { type: "date", min: "1000-01-01", max: "2200-12-31" };
    const value = { type: "number", step: "any", placeholder: "any" };
    this.clear = button("Clear filters", () =>
      change(Object.fromEntries(this.#set.map((name) => [name, null]))),
    );
    this.summary = element("summary");
    this.element = element(
      "details",
      { class: "filters", open: matchMedia("(min-width: 861px)").matches },
      this.summary,
      element(
        "div",
        {},
        basis,
        groups,
        dates && [this.#field("From", "from", day), this.#field("To", "to", day)],
        outcome && [
          this.#field(`${outcome.name} from`, "min", value),
          this.#field(`${outcome.name} up to`, "max", value),
        ],
        this.clear,
      ),
    );
    matchMedia("(min-width: 861px)").addEventListener("change", () => {
      this.element.open = true;
    });
  }

  /**
   * @param {Address} address
   * @param {boolean} isShown
   */
  show(address, isShown) {
    this.element.hidden = !isShown;
    this.#set = address.filters;
    this.clear.hidden = !this.#set.length;
    const values = this.#set.map((name) => `${name.replace("group.", "")} ${address.get(name)}`);
    if (address.byMention) values.unshift("any mention");
    this.summary.textContent = values.length ? `Filters: ${values.join(", ")}` : "Filters";
    for (const control of this.#controls) {
      const value = address.get(control.name);
      if (control.value !== value) control.value = value;
      control.classList.toggle("set", value !== "");
    }
  }

  /**
   * @param {string} label
   * @param {string} name
   * @param {string[][]} choices Each a value and its words.
   */
  #menu(label, name, choices) {
    const options = choices.map(([value, words]) => element("option", { value }, words));
    return this.#labelled(label, element("select", { name }, options));
  }

  /**
   * @param {string} label
   * @param {string} name
   * @param {Record<string, string>} attributes
   */
  #field(label, name, attributes) {
    return this.#labelled(label, element("input", { name, ...attributes }));
  }

  /**
   * @param {string} label
   * @param {HTMLInputElement | HTMLSelectElement} control
   */
  #labelled(label, control) {
    this.#controls.push(control);
    control.addEventListener("change", () => {
      if (control.validity.valid) this.change({ [control.name]: control.value });
    });
    return element("label", {}, own(label), control);
  }
}
