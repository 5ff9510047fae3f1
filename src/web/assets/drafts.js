// Keeps what has been typed into a form with `data-draft`, so that a reload or a visit to another page loses nothing.
//
// A draft has each field that was typed in, together with what that field held at first. So the server can still tell
// the person's edit from what others have changed since.

import { createElement } from "./messages.js";
import { formsInUse } from "./patch.js";

/**
 * The form's field of this name, if it has one that holds text.
 * @param {HTMLFormElement} form
 * @param {string} name
 */
export function fieldNamed(form, name) {
  const field = form.elements.namedItem(name);
  const holdsText =
    field instanceof HTMLTextAreaElement ||
    field instanceof HTMLSelectElement ||
    (field instanceof HTMLInputElement && field.type !== "checkbox");
  return holdsText ? field : null;
}

/** @param {HTMLFormElement} form */
function storageKey(form) {
  return `draft ${form.getAttribute("action")} ${fieldNamed(form, "id")?.value}`;
}

/**
 * @param {HTMLFormElement} form
 * @returns {Record<string, string>}
 */
function readDraft(form) {
  return JSON.parse(sessionStorage.getItem(storageKey(form)) ?? "{}");
}

/**
 * Adds one field to the form's draft.
 * @param {HTMLFormElement} form
 * @param {string} name
 */
export function saveToDraft(form, name) {
  if (!form.hasAttribute("data-draft")) return;

  const draft = readDraft(form);
  // With the form's key, the server knows a draft that has been saved already, though no reply said so.
  for (const keptName of [name, `was_${name}`, "once"]) {
    const field = fieldNamed(form, keptName);
    if (field) draft[keptName] = field.value;
  }
  sessionStorage.setItem(storageKey(form), JSON.stringify(draft));
}

/** @param {HTMLFormElement} form */
export function discardDraft(form) {
  sessionStorage.removeItem(storageKey(form));
  form.querySelector(".draft")?.remove();
}

/** Fills in each form of this page that has a draft. */
export function restoreDrafts() {
  for (const form of document.querySelectorAll("form")) {
    const differences = Object.entries(readDraft(form)).filter(
      ([name, text]) => fieldNamed(form, name)?.value !== text,
    );
    const hasTyping = differences.some(([name]) => fieldNamed(form, name)?.type !== "hidden");
    if (!hasTyping) {
      discardDraft(form);
      continue;
    }

    for (const [name, text] of differences) {
      const field = fieldNamed(form, name);
      if (field) field.value = text;
    }
    formsInUse.add(form);
    form.closest("details")?.setAttribute("open", "");
    form.prepend(noteOfDraft());
  }
}

function noteOfDraft() {
  const discard = createElement("a", "", "Discard it");
  discard.setAttribute("href", location.href);
  discard.toggleAttribute("data-discard");

  const note = createElement("p", "note draft", "This is your unsaved draft. ");
  note.append(discard);
  return note;
}
