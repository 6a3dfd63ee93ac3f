// Saving a figure's table as CSV, and its chart as a picture.

import { saveCsv, saveFile } from "../shared/files.js";
import { button, make, textOf } from "./elements.js";

const MARGIN = 20; // Around a picture, in CSS pixels, as .picture has it.
const SHARPNESS = 2; // A picture's pixels to a CSS pixel.
const LONGEST_SIDE = 16_000; // In pixels. Browsers draw nothing on a much larger canvas.

/** @param {HTMLElement} figure */
export function offerSaving(figure) {
  const name = figure.dataset.name ?? textOf(figure.querySelector("figcaption"));
  const tools = make("p", { className: "tools" });
  if (figure.matches(".chart")) {
    tools.append(button("Save picture", async () => saveFile(`${name}.png`, await draw(figure))));
  }
  tools.append(button("Save CSV", () => saveCsv(`${name}.csv`, cells(figure))));
  figure.insertBefore(tools, figure.querySelector(":scope > details"));
}

/**
 * Return the rows of a figure's table, less the column in which it draws.
 * @param {HTMLElement} figure
 */
function cells(figure) {
  return [...figure.querySelectorAll("tr")].map((row) =>
    [...row.cells].filter((cell) => !cell.matches(".drawn")).map(cellValue),
  );
}

/**
 * Return a cell's text. A number loses its interval and its commas, so that it stays a number.
 * @param {HTMLTableCellElement} cell
 */
function cellValue(cell) {
  if (cell.matches("td:not(.prose)")) {
    return textOf(cell.firstChild).replace(/(?<=\d),(?=\d{3})/g, "");
  }
  const copy = /** @type {HTMLElement} */ (cell.cloneNode(true));
  for (const note of copy.querySelectorAll("small, .badge")) note.textContent = `(${textOf(note)})`;
  return textOf(copy);
}

/**
 * Draw a figure as it is laid out, in the light colours, and return a PNG file.
 * @param {HTMLElement} figure
 * @returns {Promise<Blob>}
 */
async function draw(figure) {
  const copy = /** @type {HTMLElement} */ (figure.cloneNode(true));
  for (const part of copy.querySelectorAll(".tools, details, output, .cursor")) part.remove();
  if (document.querySelector("#intervals:not(:checked)")) {
    for (const interval of copy.querySelectorAll(".shares td small")) interval.remove();
  }
  const frame = make("div", { className: "picture light" }, copy);
  const whole = figure.querySelector(".scroll")?.scrollWidth ?? figure.offsetWidth;
  frame.style.width = `${whole + 2 * MARGIN}px`;
  document.body.append(frame);
  const { offsetWidth: width, offsetHeight: height } = frame;
  frame.remove();

  // An image may hold HTML inside SVG. It is as wide as the window, for the same media queries.
  const content = make(
    "div",
    {},
    make("style", {}, document.querySelector("style")?.textContent ?? ""),
    frame,
  );
  const size = `width="${Math.max(width, innerWidth)}" height="${height}"`;
  const markup = new XMLSerializer()
    .serializeToString(content)
    .replace(/[^\t\n\r\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu, ""); // Not allowed in XML.
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" ${size}><foreignObject ${size}>${markup}</foreignObject></svg>`;
  const image = make("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
  await image.decode();

  const scale = Math.min(SHARPNESS, LONGEST_SIDE / Math.max(width, height));
  const canvas = make("canvas", { width: width * scale, height: height * scale });
  canvas.getContext("2d")?.drawImage(image, 0, 0, image.width * scale, image.height * scale);
  return new Promise((resolve, reject) => {
    canvas.toBlob((blob) =>
      blob ? resolve(blob) : reject(new Error("The picture is too large.")),
    );
  });
}
