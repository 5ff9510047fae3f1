// Starts the scripts of a page. Every page works without them.

import { restoreDrafts } from "./drafts.js";
import { onClick, onInput, onSubmit, showStoredReply } from "./forms.js";
import { onKeyDown } from "./keyboard.js";
import { startPolling } from "./refresh.js";

document.addEventListener("submit", onSubmit);
document.addEventListener("input", onInput);
document.addEventListener("click", onClick);
document.addEventListener("keydown", onKeyDown);

// Back may bring this page out of the browser's cache, with a form that still holds what it has already sent.
window.addEventListener("pageshow", ({ persisted }) => {
  if (persisted) location.reload();
});

showStoredReply();
restoreDrafts();

// The form that makes or edits a strand starts with the focus in its title, and a strand's graph with it in view.
document.getElementsByName("title")[0]?.focus();
// Firefox does not scroll to a link in an SVG, but it does to a shape.
document.querySelector(".centre .box")?.scrollIntoView({ block: "nearest", inline: "center" });

startPolling();
