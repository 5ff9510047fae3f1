// Shortcut keys, and moving among cards with the arrow keys.

/**
 * The id of the element that each shortcut key goes to.
 * @type {Record<string, string>}
 */
const SHORTCUTS = { "/": "search", c: "new", e: "edit" };

/**
 * For each arrow key, the direction in which it goes on the screen.
 * @type {Record<string, {x: number, y: number}>}
 */
const DIRECTIONS = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

/**
 * The card that lies next to this one in a direction. It goes by where cards are drawn, so it suits lanes and a grid.
 * @param {Element} card
 * @param {{x: number, y: number}} direction
 */
function neighbouringCard(card, direction) {
  const origin = card.getBoundingClientRect();
  const candidates = [];
  for (const other of document.querySelectorAll(".card")) {
    const { left, top } = other.getBoundingClientRect();
    const across = Math.round(left - origin.left);
    const down = Math.round(top - origin.top);

    const isInSameColumn = across === 0;
    const liesThatWay = direction.x === 0 ? isInSameColumn && down * direction.y > 0 : across * direction.x > 0;
    if (liesThatWay) candidates.push({ other, across: Math.abs(across), down: Math.abs(down) });
  }

  // The nearest column wins, and within it the nearest card.
  candidates.sort((one, another) => one.across - another.across || one.down - another.down);
  return candidates[0]?.other;
}

/**
 * The element that a key leads to, if any.
 * @param {Element} focused
 * @param {string} key
 */
function destinationOf(focused, key) {
  const direction = DIRECTIONS[key];
  if (direction && focused.matches(".card")) return neighbouringCard(focused, direction);

  const isBoard = document.getElementById("board") !== null;
  if (isBoard && key === "ArrowDown" && focused.matches("body, main")) return document.querySelector(".card");

  return document.getElementById(SHORTCUTS[key] ?? "");
}

/** @param {KeyboardEvent} event */
export function onKeyDown(event) {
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
