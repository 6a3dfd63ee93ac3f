// Reading single periods off a chart over time, by pointer, touch or arrow keys.

import { make, textOf } from "./elements.js";

const WIDTH = 1000; // Of the chart's view box.

/** @param {HTMLElement} figure */
export function makeReadable(figure) {
  const svg = /** @type {SVGSVGElement} */ (figure.querySelector("svg"));
  const points = svg.querySelector(".line")?.getAttribute("d")?.slice(1).split(" ") ?? [];
  const places = points.map((point) => Number.parseInt(point, 10));
  const cursor = svg.appendChild(document.createElementNS("http://www.w3.org/2000/svg", "path"));
  const reading = figure.appendChild(make("output", {}));
  let current = places.length - 1;

  /** @param {number} step */
  function read(step) {
    current = Math.max(0, Math.min(step, places.length - 1));
    const row = figure.querySelectorAll("tbody tr")[current];
    const [period, documents, total, share, interval] = [...row.children].map(textOf);
    reading.value = `${period}: ${documents} of ${total}, or ${share} (${interval})`;
    cursor.setAttribute("d", `M${places[current]},0V100`);
  }

  /** @param {PointerEvent} event */
  function point(event) {
    const { left, width } = svg.getBoundingClientRect();
    const gaps = places.map((place) => Math.abs(place - (WIDTH * (event.clientX - left)) / width));
    read(gaps.indexOf(Math.min(...gaps)));
  }

  function clear() {
    reading.value = "";
    cursor.removeAttribute("d");
  }

  cursor.classList.add("cursor");
  svg.tabIndex = 0;
  svg.onpointermove = svg.onpointerdown = point;
  svg.onpointerleave = (event) => event.pointerType === "mouse" && clear();
  svg.addEventListener("focus", () => read(current));
  svg.addEventListener("blur", clear);
  svg.onkeydown = (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (move) read(current + move);
  };
}
