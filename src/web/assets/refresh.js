// Keeps the page current. The server renders everything, so this fetches the page again whenever it has changed.

import { SIGNED_OUT, showBanner, showToast, UNAUTHORISED } from "./messages.js";
import { patchPage } from "./patch.js";

const POLL_INTERVAL_MS = 500;

/** Counts the refreshes, so that a slow one can tell that a later one has started. */
let refreshCount = 0;
/** How many forms are being sent, or are leading to another page. Each may be removing what this page shows. */
let pauseCount = 0;
/** The latest refresh that a poll began. */
let refreshFromPoll = Promise.resolve();

/** Fetches this page again, and patches the open one to match. */
export async function refresh() {
  refreshCount += 1;
  const thisRefresh = refreshCount;
  const response = await fetch(location.href);
  const freshPage = new DOMParser().parseFromString(await response.text(), "text/html");
  if (thisRefresh !== refreshCount || !freshPage.getElementById("main")) return;

  const errors = document.querySelectorAll(".refusal");
  patchPage(freshPage, ["top", "main"]);
  document.title = freshPage.title;
  document.body.dataset.version = freshPage.body.dataset.version;

  // A form is often refused because it is out of date, and is then gone from the fresh page. Its error must be seen.
  for (const error of errors) {
    if (!error.isConnected) showToast("bad", error.textContent ?? "");
  }
}

/** Stops polls from refreshing the page, and waits for any refresh that one has begun. */
export async function pauseRefreshing() {
  pauseCount += 1;
  await Promise.allSettled([refreshFromPoll]);
}

export function resumeRefreshing() {
  pauseCount -= 1;
}

/** Keeps the page current for as long as it is open, and shows a banner while it cannot. */
export function startPolling() {
  setTimeout(async () => {
    // A page that answered a form has no version, and cannot be fetched again.
    if (!document.hidden && document.body.dataset.version) {
      const problem = await refreshIfStale().catch(() => "braid is not answering");
      showBanner(problem ? `${problem}. This page may be out of date.` : "");
    }
    startPolling();
  }, POLL_INTERVAL_MS);
}

/** Refreshes the page if the server has another version. Resolves to what stands in the way, if anything does. */
async function refreshIfStale() {
  const response = await fetch("/version");
  if (response.status === UNAUTHORISED) return SIGNED_OUT;
  if (!response.ok) return `braid answers with the error ${response.status}`;

  const version = await response.text();
  if (version !== document.body.dataset.version && pauseCount === 0) {
    refreshFromPoll = refresh();
    await refreshFromPoll;
  }
  return "";
}
