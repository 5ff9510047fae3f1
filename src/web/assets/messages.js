// Tells the person what has happened: in a toast, in a form, or in the banner.

const MIN_TOAST_MS = 3000;
const TOAST_MS_PER_CHARACTER = 60;
const MIN_WARNING_TOAST_MS = 12000;

/**
 * The server's answer to a form. It has `said` and `warnings` if the action succeeded, `question` and `token` if it
 * needs consent first, and `error` if it failed.
 * @typedef {object} Reply
 * @property {string} [said]
 * @property {string[]} [warnings]
 * @property {string} [next]
 * @property {string} [question]
 * @property {string} [token]
 * @property {string} [error]
 * @property {string} [hint]
 * @property {string} [detail]
 */

/** The status with which a server turns away the cookie of an earlier one, and what to say of that. */
export const UNAUTHORISED = 401;
export const SIGNED_OUT = "braid has been restarted. Open the new address that it printed, in this browser";

/**
 * @param {string} tag
 * @param {string} className
 * @param {string} text
 */
export function createElement(tag, className, text) {
  const element = document.createElement(tag);
  element.className = className;
  element.textContent = text;
  return element;
}

/**
 * Shows a message in the corner of the window, for long enough to read it.
 * @param {string} tone
 * @param {string} text
 */
export function showToast(tone, text) {
  const toast = createElement("p", `toast ${tone}`, text);
  document.getElementById("toasts")?.append(toast);
  const shortest = tone === "good" ? MIN_TOAST_MS : MIN_WARNING_TOAST_MS;
  setTimeout(() => toast.remove(), Math.max(shortest, text.length * TOAST_MS_PER_CHARACTER));
}

/** @param {Reply} reply */
export function showSuccess({ said, warnings = [] }) {
  if (said) showToast("good", said);
  for (const warning of warnings) showToast("warn", `Note: ${warning}`);
}

/**
 * Shows an error at the end of the form that caused it. Its text may start with an id, whose case must stay.
 * @param {HTMLFormElement} form
 * @param {Reply} reply
 */
export function showError(form, { error, hint, detail }) {
  const box = createElement("div", "error refusal", `Error: ${[error, hint].filter(Boolean).join("; ")}`);
  if (detail) box.append(createElement("pre", "", detail));
  box.role = "alert";
  form.append(box);
  box.scrollIntoView({ block: "nearest" });
}

/**
 * Shows a banner over the page, or with an empty text takes it away.
 * @param {string} text
 */
export function showBanner(text) {
  const banner = document.getElementById("lost");
  if (!banner) return;
  if (banner.textContent !== text) banner.textContent = text;
  banner.hidden = !text;
  // The state of sync is no longer known.
  document.getElementById("sync")?.toggleAttribute("hidden", Boolean(text));
}
