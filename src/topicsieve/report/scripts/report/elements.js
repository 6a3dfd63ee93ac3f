// Making and reading elements. Text is only ever set as text.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * @param {string} label
 * @param {() => void} onclick
 */
export function button(label, onclick) {
  return make("button", { type: "button", onclick }, label);
}

/**
 * Return an element's text on one line, whether or not it is folded away.
 * @param {Node | null | undefined} node
 * @returns {string}
 */
export function textOf(node) {
  return spaced(node).replace(/\s+/g, " ").trim();
}

/**
 * @param {Node | null | undefined} node
 * @returns {string}
 */
function spaced(node) {
  if (!(node instanceof Element)) return node?.textContent ?? "";
  if (node.matches("br")) return "; ";
  const text = [...node.childNodes].map(spaced).join("");
  return node.matches("p, th, td, small") ? ` ${text} ` : text;
}
