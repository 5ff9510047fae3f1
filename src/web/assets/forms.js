// Sends forms without leaving the page, and applies filters as they are typed.

import { discardDraft, fieldNamed, saveToDraft } from "./drafts.js";
import { SIGNED_OUT, showError, showSuccess, UNAUTHORISED } from "./messages.js";
import { formsInUse } from "./patch.js";
import { pauseRefreshing, refresh, resumeRefreshing } from "./refresh.js";

/** @typedef {import("./messages.js").Reply} Reply */

const FILTER_DELAY_MS = 150;
/** The key in `sessionStorage` that carries a form's reply over to the page that the form leads to. */
const STORED_REPLY_KEY = "reply";

/** The timer that applies the filters once the person stops typing. */
let filterTimer = 0;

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
    if (response.status === UNAUTHORISED) return { error: "nothing was saved", hint: SIGNED_OUT };
    return await response.json();
  } catch {
    return { error: "braid did not answer, so this may not be saved", hint: "send it again" };
  }
}

/**
 * Posts a form, and posts it again with each answer of yes to the server's questions. After a no, it gives `null`.
 * @param {string} url
 * @param {URLSearchParams} body
 */
async function postAndAsk(url, body) {
  let reply = await post(url, body);
  while (reply.question) {
    if (!confirm(`${reply.question} Go ahead?`)) return null;
    body.set("agreed", reply.token ?? "");
    reply = await post(url, body);
  }
  return reply;
}

/**
 * Shows whether a form is being sent. Its fields then take no typing, which would be lost, unless they have
 * `data-continues`. What is typed into those starts the next message.
 * @param {HTMLFormElement} form
 * @param {boolean} isBusy
 */
function setBusy(form, isBusy) {
  form.ariaBusy = isBusy ? "true" : null;
  for (const field of form.querySelectorAll("input, textarea:not([data-continues])")) {
    field.toggleAttribute("readonly", isBusy);
  }
}

/**
 * Sends a form. Then it shows the error, goes to the next page, or refreshes this one.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
async function sendForm(form, submitter) {
  const body = new URLSearchParams(fieldsOf(form, submitter));
  for (const earlierError of document.querySelectorAll(".refusal")) earlierError.remove();
  setBusy(form, true);

  // A refresh that is under way must end first, or it could fetch a page that this form has just removed.
  await pauseRefreshing();
  const reply = await postAndAsk(form.action, body);

  if (reply?.next) {
    // Refreshing stays paused, and the form busy, while the next page loads.
    discardDraft(form);
    sessionStorage.setItem(STORED_REPLY_KEY, JSON.stringify(reply));
    location.assign(reply.next);
    return;
  }
  setBusy(form, false);
  resumeRefreshing();

  if (reply?.error) {
    showError(form, reply);
  } else if (reply) {
    resetForm(form, body);
    await refresh().finally(() => showSuccess(reply));
  }
}

/**
 * Empties a form that was sent, but for what has been typed since, and folds the <details> that it is in.
 * @param {HTMLFormElement} form
 * @param {URLSearchParams} sent
 */
function resetForm(form, sent) {
  const continued = form.querySelector("textarea[data-continues]");
  const field = continued instanceof HTMLTextAreaElement ? continued : null;
  const typedSince = field ? withoutPrefix(field.value, sent.get(field.name) ?? "") : "";

  formsInUse.delete(form);
  discardDraft(form);
  form.reset();
  // What is sent next is another message, even if it has the same words.
  const key = fieldNamed(form, "once");
  if (key) key.value = crypto.getRandomValues(new Uint32Array(2)).join("");

  if (field && typedSince) {
    field.value = typedSince;
    startUsing(form, field.name);
  }

  const details = form.closest("details");
  details?.querySelector("summary")?.focus();
  details?.removeAttribute("open");
}

/**
 * @param {string} text
 * @param {string} prefix
 */
function withoutPrefix(text, prefix) {
  return text.startsWith(prefix) ? text.slice(prefix.length) : text;
}

/**
 * Notes that the person has changed a form's field.
 * @param {HTMLFormElement} form
 * @param {string} name
 */
function startUsing(form, name) {
  if (!form.hasAttribute("data-live")) formsInUse.add(form);
  saveToDraft(form, name);
}

/**
 * Puts the filters in the address, and refreshes the page.
 * @param {HTMLFormElement} form
 */
function applyFilters(form) {
  const url = new URL(form.action);
  url.search = new URLSearchParams(fieldsOf(form).filter(([, value]) => value !== "")).toString();
  history.replaceState(null, "", url);
  return refresh();
}

/** @param {SubmitEvent} event */
export function onSubmit(event) {
  const form = event.target;
  if (!(form instanceof HTMLFormElement)) return;
  event.preventDefault();

  // Filters are the only forms that are not posted.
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
export function onInput({ target }) {
  const form = target instanceof Element ? target.closest("form") : null;
  if (!form || !(target instanceof HTMLElement)) return;
  startUsing(form, target.getAttribute("name") ?? "");

  // A checkbox with `data-all="NAME"` sets every checkbox of that name.
  if (target instanceof HTMLInputElement && target.dataset.all) {
    for (const checkbox of form.querySelectorAll("input")) {
      if (checkbox.name === target.dataset.all) checkbox.checked = target.checked;
    }
  }

  // To accept a change to a tool is also to choose that tool.
  if (target.matches('[name="accept"]:checked')) {
    const toolsCheckbox = target.closest(".tool")?.querySelector('[name="tool"]');
    if (toolsCheckbox instanceof HTMLInputElement) toolsCheckbox.checked = true;
  }

  clearTimeout(filterTimer);
  if (form.method === "get") filterTimer = setTimeout(() => applyFilters(form), FILTER_DELAY_MS);
}

/** @param {MouseEvent} event */
export async function onClick(event) {
  const { target } = event;
  if (!(target instanceof HTMLElement)) return;
  const form = target.closest("form");

  // The first click of a double click may have put another form under the pointer.
  const isRepeatedClick = event.detail > 1;
  if (form && isRepeatedClick && target.matches("button")) event.preventDefault();

  if (form && target.hasAttribute("data-discard")) discardDraft(form);

  // A button with `data-copy="ID"` copies the text of that element.
  const source = document.getElementById(target.dataset.copy ?? "");
  if (source) {
    await navigator.clipboard.writeText(source.textContent ?? "");
    showSuccess({ said: "Copied" });
  }
}

/** Shows the reply of the form that led to this page, if one did. */
export function showStoredReply() {
  showSuccess(JSON.parse(sessionStorage.getItem(STORED_REPLY_KEY) ?? "{}"));
  sessionStorage.removeItem(STORED_REPLY_KEY);
}
