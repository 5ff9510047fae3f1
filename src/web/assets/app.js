// Keeps the page current, sends forms without leaving it, and adds keyboard shortcuts.
//
// The server renders everything. This script fetches the page again when it has changed, and patches the open one to
// match, so that focus, scrolling and half-filled forms survive.

const POLL_INTERVAL_MS = 500;
const FILTER_DELAY_MS = 150;
const TOAST_MS = 3000;
const WARNING_TOAST_MS = 12000;

/** The key in `sessionStorage` that carries a form's reply over to the page that the form leads to. */
const STORED_REPLY_KEY = "reply";

/**
 * The id of the element that each shortcut key goes to.
 * @type {Record<string, string>}
 */
const SHORTCUTS = { "/": "search", c: "new", e: "edit" };

/**
 * The server's answer to a form. It has `said` and `warnings` if the action succeeded, and `error` if it failed.
 * @typedef {{next?: string, said?: string, warnings?: string[], error?: string, hint?: string, detail?: string}} Reply
 */

/** The forms that the person has begun to fill in. A refresh changes nothing inside one. */
const formsInUse = new WeakSet();
/** Counts the refreshes, so that a slow one can tell that a later one has started. */
let refreshCount = 0;
/** How many forms are being sent, or are leading to another page. Each may be removing what this page shows. */
let formsInFlight = 0;
/** The latest refresh that a poll began. */
let refreshFromPoll = Promise.resolve();
/** The timer that applies the board's filters once the person stops typing. */
let filterTimer = 0;

// Patching the open page

/**
 * What identifies a node among its siblings. Forms with the same action differ by the `id` that they send.
 * @param {Node} node
 */
function keyOf(node) {
  if (!(node instanceof Element)) return node.nodeName;

  const sentId = node.querySelector(':scope > input[name="id"]')?.getAttribute("value");
  return [node.nodeName, node.getAttribute("id"), node.getAttribute("action"), sentId].join(" ");
}

/**
 * Makes `current` match `fresh`. It keeps each node that it can, since a new one would lose its focus and scrolling.
 * @param {Node} current
 * @param {Node} fresh
 */
function patch(current, fresh) {
  if (!(current instanceof Element && fresh instanceof Element)) {
    if (current.nodeValue !== fresh.nodeValue) current.nodeValue = fresh.nodeValue;
    return;
  }
  if (formsInUse.has(current) || current.isEqualNode(fresh)) return;

  patchAttributes(current, fresh);
  patchChildren(current, fresh);
}

/**
 * @param {Element} current
 * @param {Element} fresh
 */
function patchAttributes(current, fresh) {
  const names = new Set([...current.getAttributeNames(), ...fresh.getAttributeNames()]);
  // Whether a <details> is open is up to the person.
  names.delete("open");

  for (const name of names) {
    const value = fresh.getAttribute(name);
    if (value === null) {
      current.removeAttribute(name);
    } else if (value !== current.getAttribute(name)) {
      current.setAttribute(name, value);
    }
  }
}

/**
 * @param {Element} current
 * @param {Element} fresh
 */
function patchChildren(current, fresh) {
  // Match each fresh child with the first unmatched current child that has the same key.
  const unmatched = Map.groupBy(current.childNodes, keyOf);
  const matches = [];
  for (const freshChild of fresh.childNodes) {
    const currentChild = unmatched.get(keyOf(freshChild))?.shift();
    matches.push({ freshChild, currentChild });
  }

  for (const leftOver of [...unmatched.values()].flat()) {
    if (!containsFormInUse(leftOver)) leftOver.remove();
  }

  // Put the children in their new order. One that is in place already is not moved, since that would cost its focus.
  let position = current.firstChild;
  for (const { freshChild, currentChild } of matches) {
    if (currentChild) patch(currentChild, freshChild);

    if (currentChild === position) {
      position = position.nextSibling;
    } else {
      current.insertBefore(currentChild ?? freshChild, position);
    }
  }
}

/** @param {Node} node */
function containsFormInUse(node) {
  if (!(node instanceof Element)) return false;
  return [node, ...node.querySelectorAll("form")].some((form) => formsInUse.has(form));
}

/** Fetches this page again, and patches the open one to match. */
async function refresh() {
  refreshCount += 1;
  const thisRefresh = refreshCount;
  const response = await fetch(location.href);
  const freshPage = new DOMParser().parseFromString(await response.text(), "text/html");
  if (thisRefresh !== refreshCount) return;

  const focusedBefore = document.activeElement;
  for (const id of ["top", "main"]) {
    const current = document.getElementById(id);
    const fresh = freshPage.getElementById(id);
    if (current && fresh) patch(current, fresh);
  }
  document.title = freshPage.title;
  document.body.dataset.version = freshPage.body.dataset.version;

  if (focusedBefore && focusedBefore !== document.activeElement) restoreFocus(focusedBefore);
}

/**
 * Gives the focus back after a refresh. A card that changed lanes is a new node with the same id, and a button may have
 * gone altogether.
 * @param {Element} focusedBefore
 */
function restoreFocus(focusedBefore) {
  const id = focusedBefore.getAttribute("id") ?? "";
  const sameElement = focusedBefore.isConnected ? focusedBefore : document.getElementById(id);
  const target = sameElement ?? document.getElementById("main");
  if (target instanceof HTMLElement) target.focus({ preventScroll: true });
}

// Polling for changes

/** Keeps the page current for as long as it is open, and shows a banner while the server does not answer. */
async function poll() {
  // An error page that answered a form has no version, and cannot be fetched again.
  if (!document.hidden && document.body.dataset.version) {
    const isServerUp = await refreshIfStale().catch(() => false);
    document.getElementById("lost")?.toggleAttribute("hidden", isServerUp);
    document.getElementById("sync")?.toggleAttribute("hidden", !isServerUp);
  }
  setTimeout(poll, POLL_INTERVAL_MS);
}

/** Refreshes the page if the server has another version. Resolves to whether the server answered. */
async function refreshIfStale() {
  const response = await fetch("/version");
  if (!response.ok) return false;

  const version = await response.text();
  if (version !== document.body.dataset.version && formsInFlight === 0) {
    refreshFromPoll = refresh();
    await refreshFromPoll;
  }
  return true;
}

// Messages

/**
 * @param {string} tag
 * @param {string} className
 * @param {string} text
 */
function createElement(tag, className, text) {
  const element = document.createElement(tag);
  element.className = className;
  element.textContent = text;
  return element;
}

/**
 * Shows a message in the corner of the window for a while.
 * @param {string} className
 * @param {string} text
 * @param {number} durationMs
 */
function showToast(className, text, durationMs) {
  const toast = createElement("p", className, text);
  document.getElementById("toasts")?.append(toast);
  setTimeout(() => toast.remove(), durationMs);
}

/** @param {Reply} reply */
function showSuccess({ said, warnings = [] }) {
  if (said) showToast("toast", said, TOAST_MS);
  for (const warning of warnings) showToast("toast warn", warning, WARNING_TOAST_MS);
}

/**
 * Shows an error at the end of the form that caused it.
 * @param {HTMLFormElement} form
 * @param {Reply} reply
 */
function showError(form, { error, hint, detail }) {
  const box = createElement("div", "error", [error, hint].filter(Boolean).join(". "));
  if (detail) box.append(createElement("pre", "", detail));
  box.role = "alert";
  form.append(box);
  box.scrollIntoView({ block: "nearest" });
}

// Forms

/**
 * A form's names and values, with those of the button that sent it.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
function fieldsOf(form, submitter = null) {
  return [...new FormData(form, submitter)].map(([name, value]) => [name, String(value)]);
}

/**
 * @param {string} url
 * @param {URLSearchParams} body
 * @returns {Promise<Reply>}
 */
async function post(url, body) {
  try {
    const response = await fetch(url, { method: "POST", body, headers: { Accept: "application/json" } });
    return await response.json();
  } catch {
    return { error: "braid did not answer, so this may not be saved" };
  }
}

/**
 * Sends a form. Then it shows the error, goes to the next page, or refreshes this one.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
async function sendForm(form, submitter) {
  const body = new URLSearchParams(fieldsOf(form, submitter));
  form.querySelector(":scope > .error")?.remove();
  formsInUse.add(form);
  form.ariaBusy = "true";
  formsInFlight += 1;

  // A refresh that is under way must end first, or it could fetch a page that this form has just removed.
  await Promise.allSettled([refreshFromPoll]);
  const reply = await post(form.action, body);
  form.ariaBusy = null;

  if (reply.next) {
    // The form stays in flight, so that this page is not refreshed while the next one loads.
    formsInUse.delete(form);
    sessionStorage.setItem(STORED_REPLY_KEY, JSON.stringify(reply));
    location.assign(reply.next);
    return;
  }
  formsInFlight -= 1;

  if (reply.error) {
    showError(form, reply);
    // A form that is only a button has no typing to lose, so refreshes may go on changing it.
    const hasVisibleField = form.querySelector("input:not([type=hidden]), select, textarea") !== null;
    if (!hasVisibleField) formsInUse.delete(form);
    return;
  }

  resetForm(form);
  await refresh();
  showSuccess(reply);
}

/**
 * Empties a form that was sent, and folds the <details> that it is in. An entry of the history stays open.
 * @param {HTMLFormElement} form
 */
function resetForm(form) {
  formsInUse.delete(form);
  form.reset();

  const details = form.closest("details:not(.change)");
  details?.querySelector("summary")?.focus();
  details?.removeAttribute("open");
}

/**
 * Puts the board's filters in the address, and refreshes the board.
 * @param {HTMLFormElement} form
 */
function applyFilters(form) {
  const filters = fieldsOf(form).filter(([, value]) => value !== "");
  const url = filters.length > 0 ? `/?${new URLSearchParams(filters)}` : "/";
  history.replaceState(null, "", url);
  return refresh();
}

/** @param {SubmitEvent} event */
function onSubmit(event) {
  const form = event.target;
  if (!(form instanceof HTMLFormElement)) return;
  event.preventDefault();

  // The board's filters are the only form that is not posted.
  if (form.method === "get") {
    applyFilters(form);
    return;
  }
  if (form.ariaBusy === "true") return;

  const question = event.submitter?.dataset.confirm;
  const isConfirmed = !question || confirm(question);
  if (isConfirmed) sendForm(form, event.submitter);
}

/** @param {Event} event */
function onInput({ target }) {
  const form = target instanceof Element ? target.closest("form") : null;
  if (!form) return;
  formsInUse.add(form);

  // A checkbox with `data-all="NAME"` sets every checkbox of that name.
  if (target instanceof HTMLInputElement && target.dataset.all) {
    for (const checkbox of form.querySelectorAll("input")) {
      if (checkbox.name === target.dataset.all) checkbox.checked = target.checked;
    }
  }

  clearTimeout(filterTimer);
  if (form.method === "get") filterTimer = setTimeout(() => applyFilters(form), FILTER_DELAY_MS);
}

/**
 * A button with `data-copy="ID"` copies the text of that element.
 * @param {MouseEvent} event
 */
async function onClick({ target }) {
  if (!(target instanceof HTMLElement)) return;
  const source = document.getElementById(target.dataset.copy ?? "");
  if (!source) return;

  await navigator.clipboard.writeText(source.textContent ?? "");
  showSuccess({ said: "Copied" });
}

// The keyboard

/**
 * The card that an arrow key leads to. Left and right keep the same row, or take the last card of a shorter lane.
 * @param {Element} card
 * @param {string} key
 */
function neighbouringCard(card, key) {
  if (key === "ArrowDown") return card.nextElementSibling;
  if (key === "ArrowUp") return card.previousElementSibling;

  const lanes = [...document.querySelectorAll(".cards:has(.card)")];
  const laneIndex = lanes.findIndex((lane) => lane.contains(card));
  const row = [...(lanes[laneIndex]?.children ?? [])].indexOf(card);
  const nextLane = lanes[key === "ArrowRight" ? laneIndex + 1 : laneIndex - 1];
  return nextLane?.children[row] ?? nextLane?.lastElementChild;
}

/**
 * The element that a key leads to, if any.
 * @param {Element} focused
 * @param {string} key
 */
function destinationOf(focused, key) {
  if (focused.matches(".card") && key.startsWith("Arrow")) return neighbouringCard(focused, key);

  const isBoard = document.getElementById("board") !== null;
  if (isBoard && key === "ArrowDown" && focused.matches("body, main")) return document.querySelector(".card");

  return document.getElementById(SHORTCUTS[key] ?? "");
}

/** @param {KeyboardEvent} event */
function onKeyDown(event) {
  const { target, key } = event;
  if (!(target instanceof Element)) return;

  const hasControlKey = event.ctrlKey || event.metaKey;
  if (target.matches("input, textarea, select")) {
    if (key === "Enter" && hasControlKey) target.closest("form")?.requestSubmit();
    return;
  }
  if (hasControlKey || event.altKey) return;

  const destination = destinationOf(target, key);
  if (!(destination instanceof HTMLElement)) return;
  event.preventDefault();
  if (destination.matches(".button")) {
    destination.click();
  } else {
    destination.focus();
  }
}

// Starting up

document.addEventListener("submit", onSubmit);
document.addEventListener("input", onInput);
document.addEventListener("click", onClick);
document.addEventListener("keydown", onKeyDown);

// Back may bring this page out of the browser's cache, as it was when a form left it.
window.addEventListener("pageshow", ({ persisted }) => {
  if (persisted) formsInFlight = 0;
});

showSuccess(JSON.parse(sessionStorage.getItem(STORED_REPLY_KEY) ?? "{}"));
sessionStorage.removeItem(STORED_REPLY_KEY);

// The form that makes or edits a strand starts with the focus in its title.
document.getElementsByName("title")[0]?.focus();

setTimeout(poll, POLL_INTERVAL_MS);
