// A report reads whole without this script, which adds search, saving and the reading of charts.

import { followAddress } from "./address.js";
import { button } from "./elements.js";
import { offerSaving } from "./saving.js";
import { makeReadable } from "./timeline.js";

for (const figure of document.querySelectorAll("figure")) {
  offerSaving(figure);
  if (figure.matches(".timeline")) makeReadable(figure);
}

// So that a sender can see all that the file holds. The charts' numbers would only be in the way.
const folded = /** @type {NodeListOf<HTMLDetailsElement>} */ (
  document.querySelectorAll(":not(.timeline) > details")
);
const unfold = button("Unfold all", () => {
  const open = unfold.textContent === "Unfold all";
  for (const details of folded) details.open = open;
  unfold.textContent = open ? "Fold all" : "Unfold all";
});
if (folded.length) document.getElementById("holds")?.append(unfold);

followAddress();
