// Changes the open page to match a fresh copy of it, so that focus, scrolling and half-filled forms survive.

import { createElement } from "./messages.js";

/** How long a button that has just moved, appeared or changed its meaning ignores the pointer. */
const SETTLING_MS = 600;

/**
 * The forms that the person has begun to fill in. A patch changes nothing inside one, and does not remove it.
 * @type {WeakSet<Node>}
 */
export const formsInUse = new WeakSet();

/**
 * Makes these parts of the open page match those of `freshPage`.
 * @param {Document} freshPage
 * @param {string[]} ids
 */
export function patchPage(freshPage, ids) {
  const focusedBefore = document.activeElement;
  const buttonsBefore = describeButtons();

  for (const id of ids) {
    const current = document.getElementById(id);
    const fresh = freshPage.getElementById(id);
    if (current && fresh) patch(current, fresh);
  }

  if (!document.querySelector("[data-gap]")) {
    for (const gap of document.querySelectorAll(".gap")) gap.remove();
  }

  if (focusedBefore && focusedBefore !== document.activeElement) restoreFocus(focusedBefore);
  for (const [button, description] of describeButtons()) {
    if (description !== buttonsBefore.get(button)) letSettle(button);
  }
}

/**
 * What identifies a node among its siblings. A link or a choice is never reused for another, since the person may be
 * about to press it, or have chosen it. Forms with the same action differ by the `id` that they send.
 * @param {Node} node
 */
function keyOf(node) {
  if (!(node instanceof Element)) return node.nodeName;

  const sentId = node.querySelector(':scope > input[name="id"]')?.getAttribute("value");
  const choice = node.matches("option, [type=checkbox]") ? node.getAttribute("value") : null;
  const attributes = ["id", "name", "href", "action"].map((name) => node.getAttribute(name));
  return JSON.stringify([node.nodeName, attributes, sentId, choice]);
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
  if (isKept(current) || current.isEqualNode(fresh)) return;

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
  // A form's error and a gap come from the script, so the fresh page has none.
  const fromServer = [...current.childNodes].filter((node) => !matches(node, ".refusal, .gap"));

  // Match each fresh child with the first unmatched current child that has the same key.
  const unmatched = Map.groupBy(fromServer, keyOf);
  const pairs = [];
  for (const freshChild of fresh.childNodes) {
    const currentChild = unmatched.get(keyOf(freshChild))?.shift();
    pairs.push({ freshChild, currentChild });
  }

  for (const leftOver of [...unmatched.values()].flat()) {
    leaveGap(leftOver);
    removeAllButKeptForms(leftOver);
  }

  // Put the children in their new order. One that is in place already is not moved, since that would cost its focus.
  let position = current.firstChild;
  for (const { freshChild, currentChild } of pairs) {
    if (currentChild) patch(currentChild, freshChild);

    while (position && matches(position, ".gap")) position = position.nextSibling;
    if (currentChild === position) {
      position = position.nextSibling;
    } else {
      current.insertBefore(currentChild ?? freshChild, position);
    }
  }
}

/**
 * Whether this is a form that a patch must leave as it is.
 * @param {Node} node
 */
function isKept(node) {
  return formsInUse.has(node) || matches(node, "[data-frozen]");
}

/**
 * @param {Node} node
 * @param {string} selector
 */
function matches(node, selector) {
  return node instanceof Element && node.matches(selector);
}

/**
 * Fills the place of a card with `data-gap` that is going, and says there what that attribute holds. The next card's
 * button would otherwise slide to where the person is about to click.
 * @param {Node} card
 */
function leaveGap(card) {
  if (!(card instanceof HTMLElement && card.dataset.gap)) return;

  const gap = createElement("p", "gap quiet", card.dataset.gap);
  gap.style.height = `${card.getBoundingClientRect().height}px`;
  card.before(gap);
}

/** @param {ChildNode} node */
function removeAllButKeptForms(node) {
  if (isKept(node)) return;

  const hasKeptForm = node instanceof Element && [...node.querySelectorAll("form")].some(isKept);
  if (!hasKeptForm) {
    node.remove();
    return;
  }
  for (const child of [...node.childNodes]) removeAllButKeptForms(child);
}

/**
 * Gives the focus back after a patch. A link that has moved, as a card does between lanes, is a new node with the same
 * key. A button may have gone altogether, and then no other takes its focus.
 * @param {Element} focusedBefore
 */
function restoreFocus(focusedBefore) {
  const key = keyOf(focusedBefore);
  const sameLink = [...document.querySelectorAll("a")].find((link) => keyOf(link) === key);
  const target = focusedBefore.isConnected ? focusedBefore : (sameLink ?? document.getElementById("main"));
  if (target instanceof HTMLElement || target instanceof SVGElement) target.focus({ preventScroll: true });
}

/** For each button that acts on what the page shows, where it is and what its form would send. */
function describeButtons() {
  const descriptions = new Map();
  for (const form of document.querySelectorAll('form[method="post"]:not([data-draft])')) {
    const hiddenFields = [...form.querySelectorAll('[type=hidden]:not([name="once"])')];
    const values = hiddenFields.map((field) => field.getAttribute("value"));
    for (const button of form.querySelectorAll("button")) {
      const { x, y } = button.getBoundingClientRect();
      descriptions.set(button, JSON.stringify([x, y, values]));
    }
  }
  return descriptions;
}

/**
 * Lets clicks pass through a button for a moment. One that comes so soon was meant for what was there before.
 * @param {Element} button
 */
function letSettle(button) {
  button.animate({ pointerEvents: ["none", "none"], opacity: [0.3, 1] }, SETTLING_MS);
}
