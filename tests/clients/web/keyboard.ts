// Browser tests of the main flows, using only the keyboard.

import assert from "node:assert/strict";
import type { Locator } from "playwright-core";
import * as ui from "./support.js";
import { becomes, button, field, fold, hasFocus, heading, lane, link, page, scenario, sees } from "./support.js";
import { tool, withSharing } from "./upstream.js";

const MAX_TABS = 100;

const press = (key: string) => page.keyboard.press(key);

/** Whether an element comes before the one that has the focus. It runs in the page. */
function isBeforeFocus(element: Element): boolean {
  const position = document.activeElement?.compareDocumentPosition(element) ?? 0;
  return (position & Node.DOCUMENT_POSITION_PRECEDING) !== 0;
}

/** Presses Tab until `control` has the focus, checks that the focus is visible, and then types `keys`. */
async function tabTo(control: Locator, keys: string): Promise<void> {
  await control.waitFor();
  await page.waitForLoadState();
  // Tab does not wrap around in every browser: past the last control it moves on to the browser's own.
  const key = (await control.evaluate(isBeforeFocus)) ? "Shift+Tab" : "Tab";
  for (let tabs = 0; !(await hasFocus(control)); tabs++) {
    assert.ok(tabs < MAX_TABS, `Tab never reaches ${control}`);
    await press(key);
  }
  const focusRing = await control.evaluate((element) => {
    const { outlineStyle, boxShadow } = getComputedStyle(element);
    return `${outlineStyle} ${boxShadow}`;
  });
  assert.notEqual(focusRing, "none none", `${control} does not show its focus`);
  await page.keyboard.type(keys);
}

/** Waits until a page with this heading has loaded. */
async function arriveAt(title: string): Promise<void> {
  await heading(title).first().waitFor({ state: "attached" });
  await page.waitForLoadState();
}

scenario("a strand is created, edited, commented on, closed and reopened", async () => {
  const ada = await ui.withSkein();
  await ada.browse();
  await tabTo(link("New strand"), "\n");
  await tabTo(field("Title"), "Roof\n");
  await arriveAt("Roof");
  const [{ id }] = await ada.json("list");
  await press("e"); // The shortcut for Edit.
  await tabTo(field("Notes"), "Use slate");
  await press("Control+Enter");
  await arriveAt("Roof");
  await tabTo(field("Comment"), "c/e are only letters here");
  await press("Control+Enter");
  await sees("c/e are only letters here", page.getByRole("article"));
  await tabTo(fold("Close"), "\n");
  await tabTo(field("Reason"), "Done\n");
  await ada.has(["show", id], { notes: "Use slate", status: "closed", close_reason: "Done" });
  await tabTo(button("Reopen"), " ");
  await ada.has(["show", id], { status: "open" });
});

scenario(
  "arrows move among cards, the focus follows a card that changes lanes, and keys search and create",
  async () => {
    const ada = await ui.withSkein();
    await ada.import([{ title: "first", priority: 0 }, { title: "second" }, { title: "third", status: "closed" }]);
    await ada.browse();
    const moves = [
      { key: "ArrowDown", card: "first" },
      { key: "ArrowRight", card: "third" },
      { key: "ArrowLeft", card: "first" },
    ];
    for (const { key, card } of moves) {
      await press(key);
      assert.ok(await hasFocus(link(card)), key);
    }
    await press("ArrowDown");
    await ada.ok("claim", "second");
    await becomes(() => hasFocus(link("second", lane("In progress"))), true);

    // `/` is the shortcut for the search box, and `c` for a new strand.
    await page.keyboard.type("/thi");
    await becomes(ui.linkedStrands, ["third"]);
    await tabTo(link("third"), "c");
    await arriveAt("New strand");
  },
);

scenario("arrows follow the grid of a lane that is shown alone", async () => {
  const ada = await ui.withSkein();
  await ada.import(Array.from({ length: 30 }, (_, n) => ({ title: `s${10 + n}` })));
  await ada.browse("/?lane=ready");
  const focusedBox = () => ui.boxOf(page.locator(".card:focus"));
  await press("ArrowDown");
  const start = await focusedBox();

  await press("ArrowRight");
  assert.ok(await hasFocus(link("s11")));
  await press("ArrowDown");
  await press("ArrowLeft");
  const below = await focusedBox();
  assert.ok(below.x === start.x && below.y > start.y);
  await press("ArrowUp");
  assert.ok(await hasFocus(link("s10")));
});

scenario("a change is undone", async () => {
  const { ada, roofHas } = await ui.withRoof("strand", { notes: "Precious" });
  await ada.ok("update", "roof", "--title", "Second", "--notes", "Wiped");
  await tabTo(fold("changed"), "\n");
  await tabTo(link("Undo this change"), "\n");
  await tabTo(ui.checkbox("Put back the title"), " ");
  await tabTo(button("Undo this change"), "\n");
  await roofHas({ notes: "Precious", title: "Second" });
});

scenario("a tool is shared, and a request for it approved", async () => {
  const { ada, bob, waitForOffers, call } = await withSharing([tool("echo")]);
  await ada.browse();
  await tabTo(link("mock"), "\n");
  await tabTo(page.getByRole("checkbox", { name: "echo" }), " ");
  await tabTo(ui.menu("Who may call", ui.panel("Share more")), "All");
  await tabTo(button("Share tools"), "\n");
  await waitForOffers("echo ask");
  const { request } = await call("{}", { waitSeconds: 0 });
  await tabTo(link("Requests"), "\n");
  await tabTo(button("Approve"), "\n");
  await bob.has(["request", "show", request], { status: "done" });
});
