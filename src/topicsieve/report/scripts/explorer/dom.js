// Making elements, and writing numbers. Text only ever becomes a text node, never markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {string | number | boolean | null | undefined | ((event: Event) => void)} Attribute */

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/**
 * Make an element. An attribute that is a function listens for its event, and one that is false or
 * null is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, Attribute>} attributes
 * @param {...(Child | Child[])} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if ((value ?? false) !== false) made.setAttribute(name, String(value));
  }
  return fill(made, ...children);
}

/**
 * Replace an element's children.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {...(Child | Child[])} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat()) if (child) parent.append(child);
  return parent;
}

/**
 * Make a button. Its label is also the key by which it keeps the focus when the page is redrawn.
 * @param {string} label
 * @param {() => void} click
 * @param {Record<string, Attribute>} attributes
 */
export function button(label, click, attributes = {}) {
  return element("button", { type: "button", "data-key": label, click, ...attributes }, label);
}

/**
 * Wrap users' text, which may run from right to left.
 * @param {string} text
 */
export function own(text) {
  return element("bdi", {}, text);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {number} count */
export function number(count) {
  return WHOLE.format(count);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function plural(count, noun) {
  return Math.round(count) === 1 ? noun : `${noun}s`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${number(count)} ${plural(count, noun)}`;
}

/**
 * Write a share, with a second decimal where a rare topic would otherwise read as zero.
 * @param {number} share
 */
export function percent(share) {
  return `${(100 * share).toFixed(share > 0 && share < 0.001 ? 2 : 1)}%`;
}
