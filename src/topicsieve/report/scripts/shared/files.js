// Saving files from a page, and writing CSV that a spreadsheet shows as text.

/** @typedef {string | number | boolean | null | undefined} Cell */

// The same two rules as in tables/export.py.
const FORMULA = /^(?:[\t\r]|[\s\u0085]*[=+\-@＝＋－＠])/;
const NUMBER = /^[+-]?(?:\d+(?:[.,]\d+)*|\.\d+)(?:[eE][+-]?\d+)?%?$/;
// Long enough for a browser that first asks where to save.
const KEEP_MILLISECONDS = 600_000;

/**
 * Return rows as CSV. A cell that a spreadsheet would run as a formula gets an apostrophe in front.
 * @param {Cell[][]} rows The header first.
 */
export function toCsv(rows) {
  return rows.map((row) => `${row.map(csvCell).join(",")}\r\n`).join("");
}

/** @param {Cell} cell */
function csvCell(cell) {
  let text = Number.isNaN(cell) ? "" : String(cell ?? "");
  if (FORMULA.test(text) && !NUMBER.test(text)) text = `'${text}`;
  // Semicolons and tabs too, since a spreadsheet may take either for the separator.
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/**
 * Download rows as a CSV file, with the byte order mark by which Excel knows UTF-8.
 * @param {string} name
 * @param {Cell[][]} rows The header first.
 */
export function saveCsv(name, rows) {
  saveFile(name, new Blob(["\ufeff", toCsv(rows)], { type: "text/csv" }));
}

/**
 * Download a file. The browser replaces any character that a file's name cannot hold.
 * @param {string} name
 * @param {Blob} content
 */
export function saveFile(name, content) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), KEEP_MILLISECONDS);
}
