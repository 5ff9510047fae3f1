// Keeps the page current, sends forms without leaving it, and adds a few keys.
// The server renders everything; this only carries its pages over onto the one that is open.

const POLL_MS = 500;

/** @typedef {{next?: string, said?: string, warnings?: string[], error?: string, hint?: string, detail?: string}} Reply */

/** Forms that the person has started on. Nothing inside one is touched. */
const started = new WeakSet();
let loads = 0;
/** How many forms are being sent, or are leading to another page. Each may be removing what this page shows. */
let sending = 0;
/** The latest refresh that a poll began. */
let following = Promise.resolve();

/** @param {Node} node */
function keyOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const about = node.querySelector(':scope > input[name="id"]')?.getAttribute("value");
  return [node.nodeName, node.getAttribute("id"), node.getAttribute("action"), about].join(" ");
}

/** Makes `old` like `fresh`, and keeps each node that it can, with its focus and scroll.
 * @param {Node} old
 * @param {Node} fresh */
function morph(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (started.has(old) || old.isEqualNode(fresh)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const spare = Map.groupBy(old.childNodes, keyOf);
  const pairs = [...fresh.childNodes].map((child) => ({ child, kept: spare.get(keyOf(child))?.shift() }));
  for (const gone of [...spare.values()].flat()) {
    if (!holdsWork(gone)) gone.remove();
  }
  let next = old.firstChild;
  for (const { child, kept } of pairs) {
    if (kept) morph(kept, child);
    if (kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? child, next);
  }
}

/** @param {Node} node */
function holdsWork(node) {
  return node instanceof Element && [node, ...node.querySelectorAll("form")].some((form) => started.has(form));
}

async function refresh() {
  const load = ++loads;
  const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  if (load !== loads) return;
  const focused = document.activeElement;
  for (const id of ["top", "main"]) {
    const [old, fresh] = [document.getElementById(id), page.getElementById(id)];
    if (old && fresh) morph(old, fresh);
  }
  document.title = page.title;
  document.body.dataset.version = page.body.dataset.version;
  // A card that changes lanes is a new node, and a button may have gone.
  if (focused && focused !== document.activeElement) {
    const twin = focused.isConnected ? focused : document.getElementById(focused.getAttribute("id") ?? "");
    const heir = twin ?? document.getElementById("main");
    if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
  }
}

async function poll() {
  if (!document.hidden && document.body.dataset.version) {
    const isUp = await fetch("/version")
      .then(async (response) => {
        const isStale = response.ok && (await response.text()) !== document.body.dataset.version;
        if (isStale && sending === 0) {
          following = refresh();
          await following;
        }
        return response.ok;
      })
      .catch(() => false);
    document.getElementById("lost")?.toggleAttribute("hidden", isUp);
    document.getElementById("sync")?.toggleAttribute("hidden", !isUp);
  }
  setTimeout(poll, POLL_MS);
}

/** @param {string} tag
 * @param {string} className
 * @param {string} textContent */
function element(tag, className, textContent) {
  return Object.assign(document.createElement(tag), { className, textContent });
}

/** @param {Reply} reply */
function toast({ said, warnings = [] }) {
  const toasts = warnings.map((text) => element("p", "toast warn", text));
  if (said) toasts.unshift(element("p", "toast", said));
  for (const one of toasts) {
    document.getElementById("toasts")?.append(one);
    setTimeout(() => one.remove(), one.matches(".warn") ? 12000 : 3000);
  }
}

/** @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter */
async function send(form, submitter) {
  const body = new URLSearchParams([...new FormData(form, submitter)].map(([name, value]) => [name, String(value)]));
  form.querySelector(":scope > .error")?.remove();
  started.add(form);
  form.ariaBusy = "true";
  sending++;
  await Promise.allSettled([following]);
  /** @type {Reply} */
  const reply = await fetch(form.action, { method: "POST", body, headers: { Accept: "application/json" } })
    .then((response) => response.json())
    .catch(() => ({ error: "braid did not answer, so this may not be saved" }));
  form.ariaBusy = null;
  if (!reply.next) sending--;
  if (reply.error) {
    const error = element("div", "error", [reply.error, reply.hint].filter(Boolean).join(". "));
    if (reply.detail) error.append(element("pre", "", reply.detail));
    error.role = "alert";
    form.append(error);
    error.scrollIntoView({ block: "nearest" });
    // A lone button has no typing to lose, and must go on following the server.
    if (!form.querySelector("input:not([type=hidden]), select, textarea")) started.delete(form);
    return;
  }
  started.delete(form);
  if (reply.next) {
    sessionStorage.setItem("reply", JSON.stringify(reply));
    location.assign(reply.next);
    return;
  }
  form.reset();
  const opener = form.closest("details:not(.change)");
  opener?.querySelector("summary")?.focus();
  opener?.removeAttribute("open");
  await refresh();
  toast(reply);
}

/** @param {HTMLFormElement} form */
function filter(form) {
  const given = [...new FormData(form)].map(([name, value]) => [name, String(value)]).filter(([, value]) => value);
  history.replaceState(null, "", given.length ? `/?${new URLSearchParams(given)}` : "/");
  return refresh();
}

/** @param {Element} card
 * @param {string} key */
function neighbour(card, key) {
  if (key === "ArrowDown") return card.nextElementSibling;
  if (key === "ArrowUp") return card.previousElementSibling;
  const lanes = [...document.querySelectorAll(".cards:has(.card)")];
  const at = lanes.findIndex((lane) => lane.contains(card));
  const row = [...(lanes[at]?.children ?? [])].indexOf(card);
  const lane = lanes[at + (key === "ArrowRight" ? 1 : -1)];
  return lane?.children[row] ?? lane?.lastElementChild;
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement)) return;
  event.preventDefault();
  const question = event.submitter?.dataset.confirm;
  if (form.method === "get") filter(form);
  else if (form.ariaBusy !== "true" && (!question || confirm(question))) send(form, event.submitter);
});

// Back may bring this page out of the browser's cache, as it was when a form left it.
window.addEventListener("pageshow", ({ persisted }) => {
  if (persisted) sending = 0;
});

let typing = 0;
document.addEventListener("input", ({ target }) => {
  const form = target instanceof Element && target.closest("form");
  if (!form) return;
  started.add(form);
  if (target instanceof HTMLInputElement && target.dataset.all) {
    for (const box of form.querySelectorAll("input")) {
      if (box.name === target.dataset.all) box.checked = target.checked;
    }
  }
  clearTimeout(typing);
  if (form.method === "get") typing = setTimeout(() => filter(form), 150);
});

document.addEventListener("click", ({ target }) => {
  const source = target instanceof HTMLElement && document.getElementById(target.dataset.copy ?? "");
  if (source) navigator.clipboard.writeText(source.textContent ?? "").then(() => toast({ said: "Copied" }));
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (!(target instanceof Element)) return;
  const isField = target.matches("input, textarea, select");
  if (isField && key === "Enter" && (event.ctrlKey || event.metaKey)) return target.closest("form")?.requestSubmit();
  if (isField || event.ctrlKey || event.metaKey || event.altKey) return;
  const isBoard = document.getElementById("board") !== null;
  const first = isBoard && key === "ArrowDown" && target.matches("body, main") && document.querySelector(".card");
  const next = target.matches(".card") && key.startsWith("Arrow") ? neighbour(target, key) : first;
  const shortcut = document.getElementById({ "/": "search", c: "new", e: "edit" }[key] ?? "");
  const chosen = next || shortcut;
  if (!(chosen instanceof HTMLElement)) return;
  event.preventDefault();
  if (chosen.matches(".button")) chosen.click();
  else chosen.focus();
});

toast(JSON.parse(sessionStorage.getItem("reply") ?? "{}"));
sessionStorage.removeItem("reply");
[...document.getElementsByName("title")].at(0)?.focus();
setTimeout(poll, POLL_MS);
