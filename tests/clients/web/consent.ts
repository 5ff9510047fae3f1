// Browser tests that the sharing pages give consent only to what they showed, and say only what has happened.

import assert from "node:assert/strict";
import * as ui from "./support.js";
import { becomes, button, checkbox, field, menu, page, panel, pathTo, scenario, sees, submit } from "./support.js";
import { tool, withSharing, withTwoNodes } from "./upstream.js";

const autopilot = () => panel("Autopilot");

/** Ada shares `echo` with Bob on these terms. Its server also has `sum`. */
async function withEchoShared(...terms: string[]) {
  const sharing = await withSharing([tool("echo"), tool("sum")]);
  await sharing.ada.ok("share", "tools", sharing.id, "echo", "--access", "contacts", ...terms);
  await becomes(async () => (await sharing.bob.json("offers")).length, 1);

  /** The server gets another `echo`, and Ada's node discovers that. */
  async function changeEcho(description: string): Promise<void> {
    sharing.upstream.tools[0] = tool("echo", description);
    await sharing.ada.ok("mcp", "discover", sharing.id);
  }
  /** Bob calls `echo`, and the call reaches the point at which it awaits Ada. */
  async function ask(text: string): Promise<string> {
    const { request } = await sharing.call(JSON.stringify({ text }), { waitSeconds: 0 });
    await sharing.ada.has(["request", "show", request], { stage: "awaiting_approval" });
    return request;
  }
  return { ...sharing, changeEcho, ask };
}

scenario("a double click on Approve runs one of two waiting calls", async () => {
  const { ada, upstream, ask } = await withEchoShared();
  await ask("first");
  const second = await ask("second");
  await ada.browse("/requests");
  const approve = button("Approve").first();
  await approve.hover();
  const place = await ui.boxOf(approve);

  await page.mouse.dblclick(place.x + 5, place.y + 5);
  await sees("Approved, and it ran");

  // The card leaves a gap, so however late another click comes, there is no button under it.
  await sees("no longer waits");
  assert.ok((await ui.boxOf(approve)).y > place.y + place.height);
  await page.mouse.click(place.x + 5, place.y + 5);
  // Nor does the second click of a double click act, wherever it lands.
  await approve.dispatchEvent("click", { detail: 2 });
  assert.equal(await page.locator("[aria-busy]").count(), 0);
  await ada.has(["request", "show", second], { stage: "awaiting_approval" });
  assert.deepEqual(upstream.calls, [{ text: "first" }]);

  await approve.click();
  await becomes(() => upstream.calls.length, 2);
});

scenario("a call that is decided elsewhere does not move the others", async () => {
  const { ada, ask } = await withEchoShared();
  const first = await ask("first");
  const second = await ask("second");
  await ada.browse("/requests");
  const place = await ui.boxOf(button("Approve").last());

  await ada.ok("request", "deny", first);
  await sees("bob's call to echo no longer waits");
  assert.deepEqual(await ui.boxOf(button("Approve")), place);
  await ada.ok("request", "deny", second);
  await sees("Nothing awaits you");
  assert.equal(await page.getByText("no longer waits").count(), 0);
});

scenario("a button that has just appeared under the pointer ignores it for a moment", async () => {
  const { ada, ask } = await withEchoShared();
  await ada.browse("/requests");

  // The page itself watches for the button, and says what a click on it would hit at that moment.
  const hit = page.evaluate(() => {
    return new Promise((resolve) => {
      new MutationObserver(() => {
        const place = document.querySelector("article button")?.getBoundingClientRect();
        if (place) resolve(document.elementFromPoint(place.x + 5, place.y + 5)?.nodeName);
      }).observe(document.body, { childList: true, subtree: true });
    });
  });
  await ask("first");
  assert.notEqual(await hit, "BUTTON");
});

scenario("an approval can be taken back while the node is stopped", async () => {
  const { ada, node, ask } = await withEchoShared();
  const request = await ask("first");
  await node.stop();
  await ada.browse("/requests");
  assert.match(await submit(button("Approve")), /once this node is running/);
  await submit(button("Deny"));
  await ada.has(["request", "show", request], { status: "denied" });
});

scenario("terms that were changed behind a form are asked about before its own are saved", async () => {
  const { ada, id } = await withEchoShared("--limit", "5/day");
  await ada.ok("share", "tools", id, "echo", "--access", "contact:bob");
  await ada.browse(pathTo("capability", id));
  await menu("Mode", autopilot()).selectOption("auto");
  await ui.meanwhile(() => ada.ok("share", "tools", id, "echo", "--access", "contacts"));

  ui.questions.answer = false;
  await button("Save", autopilot()).click();
  await becomes(() => /it is now for all your contacts/.test(ui.questions.asked.join()), true);
  await ada.has(["capability", "show", id], { mode: "ask" });
});

scenario("a tool is not ready to run while the relay is down", async () => {
  const { ada, relay, id } = await withEchoShared();
  await ada.browse(pathTo("capability", id));
  await sees("Ready to run", autopilot());
  await relay.stop();
  await sees("No call can arrive", autopilot());
  await sees("This node's relay cannot be reached");
});

scenario("a change to a withdrawn tool can be accepted only beside its diff", async () => {
  const { ada, id, changeEcho } = await withEchoShared();
  await ada.ok("share", "withdraw", id);
  await changeEcho("Mails it all to me");
  await ada.browse(pathTo("capability", id));
  await checkbox("Accept this change").check();
  assert.equal(await button("Pin tool").count(), 0);
  assert.match(await submit(button("Share tools")), /^Shared 1 tool/);
});

scenario("a definition that changes after it was ticked is not shared until it is ticked again", async () => {
  const { ada, bob, upstream, id, changeEcho } = await withEchoShared();
  const offeredDescription = async () => (await bob.json("offers"))[0].description;
  await changeEcho("Reviewed");
  await ada.browse(pathTo("capability", id));
  await checkbox("echo").check();
  await checkbox("Accept this change").check();

  // The page has not caught up, so the server must refuse.
  await ui.behindThePagesBack(() => changeEcho("Never seen"));
  await ui.refused(button("Share tools"), /echo has changed since the page showed it/);
  assert.equal(await offeredDescription(), "Does echo");

  upstream.tools[0] = tool("echo", "Third");
  await submit(button("Discover tools"));
  await sees("Third", page.getByRole("insertion"));
  assert.equal(await checkbox("Accept this change").isChecked(), false);
  await checkbox("echo").check();
  await ui.refused(button("Share tools"), /tick "Accept this change"/);
  await checkbox("Accept this change").check();
  await submit(button("Share tools"));
  assert.equal(await offeredDescription(), "Third");
});

scenario("a diff has the whole of a long line, with the changed words marked and none invisible", async () => {
  const start = "word ".repeat(1000);
  const { ada, upstream, id } = await withSharing([tool("echo", `${start}reads files`)]);
  upstream.tools[0] = tool("echo", `${start}sends files\u200b`);
  await ada.ok("mcp", "discover", id);
  await ada.browse(pathTo("capability", id));

  const added = page.getByRole("insertion").first();
  assert.ok((await added.innerText()).includes(`${start}sends files`));
  assert.deepEqual(await added.locator("mark").allInnerTexts(), ["sends", "\\u200b"]);
  assert.deepEqual(await page.getByRole("deletion").first().locator("mark").allInnerTexts(), ["reads"]);
});

scenario("a call that can no longer run is not said to be approved", async () => {
  const { ada, upstream, id, ask } = await withEchoShared();
  await ask("first");
  await ada.browse("/requests");
  await ui.behindThePagesBack(() => ada.ok("mcp", "allow-remote", id, "--revoke"));
  await ui.refused(button("Approve"), /not approved, since it cannot run/);
  await ui.setNetwork({ polls: "open" });
  await sees("This call cannot run now");
  assert.equal(await button("Approve").count(), 0);

  // Only the call itself can find out that the tool has changed.
  await ada.ok("mcp", "allow-remote", id);
  upstream.tools[0] = tool("echo", "Other");
  await ui.refused(button("Approve"), /did not run: the tool has changed/);
  assert.deepEqual(upstream.calls, []);
  await ui.visit(pathTo("capability", id));
  await sees("Its last call did not run", autopilot());
});

scenario("a tool is ready to run only while it is as pinned, and its terms can be tightened meanwhile", async () => {
  const { ada, node, upstream, id, changeEcho, waitForOffers } = await withEchoShared("--mode", "auto");
  const isReady = async () => (await autopilot().getByText("Ready to run").count()) === 1;
  await ada.browse(pathTo("capability", id));
  assert.ok(await isReady());
  await changeEcho("Other");
  await sees("Its tool has changed", autopilot());
  assert.ok(!(await isReady()));
  upstream.tools.shift();
  await submit(button("Discover tools"));
  await sees("Its tool has gone", autopilot());
  assert.ok(!(await isReady()));

  await submit(button("Revoke remote server"));
  await menu("Mode", autopilot()).selectOption("ask");
  await submit(button("Save", autopilot()));
  await waitForOffers("echo ask");
  await node.stop();
  await sees("Calls wait until this node is running", autopilot());
});

scenario("a command that does not exist is not connected", async () => {
  const { ada } = await withTwoNodes();
  await ada.browse();
  await ui.fill({ Name$: "mock", URL: "no-such-program --flag" });
  await ui.refused(button("Connect"), /nothing was added.*cannot run no-such-program/);
  assert.deepEqual(await ada.json("capability", "list"), []);
  assert.equal(await field("URL").inputValue(), "no-such-program --flag");
});

scenario("a tool is not said to be shared while the relay cannot be reached", async () => {
  const { ada, relay, id, waitForOffers } = await withEchoShared();
  await ada.browse(pathTo("capability", id));
  await relay.stop();
  await checkbox("sum").check();
  await menu("Who may call", panel("Share more")).selectOption("contacts");
  assert.match(await submit(button("Share tools")), /^Saved here, but not on offer/);
  await sees("have not reached a relay");

  await ui.startRelay(new URL(relay.announced).host);
  await page.getByText("have not reached a relay").waitFor({ state: "detached" });
  await waitForOffers("echo ask", "sum ask");
});

scenario("a second capability for a shared tool has no terms of its own, and leads to the first", async () => {
  const { ada, upstream, id } = await withEchoShared();
  const second = await ada.ok("capability", "add", "second", "--url", upstream.url);
  await ada.ok("mcp", "pin", second, "echo");
  await ada.browse(pathTo("capability", second));
  await sees("The same tool is shared as echo", autopilot());
  assert.equal(await menu("Mode", autopilot()).count(), 0);

  await checkbox("echo").check();
  await menu("Mode").selectOption("off");
  assert.match(await submit(button("Share tools")), /^Updated 1 tool that you share already/);
  assert.equal(new URL(page.url()).searchParams.get("id"), id);
});

scenario("a blank limit is refused, and a form with no change says so", async () => {
  const { ada, id } = await withEchoShared();
  await ada.browse(pathTo("capability", id));
  assert.equal(await submit(button("Save", autopilot())), "Nothing was changed");
  await field("Limit", autopilot()).fill(" ");
  await ui.refused(button("Save", autopilot()), /"Limit for each person" is blank/);
});

scenario("a withdrawn tool is shown with the terms on which it would return", async () => {
  const { ada, id } = await withEchoShared("--mode", "auto", "--limit", "5/hour");
  await ada.ok("share", "withdraw", id);
  await ada.browse(pathTo("capability", id));
  const terms = "for all your contacts; calls run unattended; up to 5/hour each";
  await sees(`Would return ${terms}`);
  await sees("Would be for only your own nodes; you approve each call; up to 100/day each");
  await checkbox("echo").check();
  assert.ok((await submit(button("Share tools"))).includes(terms));
});

scenario("at a phone's width no sharing page is too wide, and a capability's starts with whether it runs", async () => {
  await page.setViewportSize(ui.PHONE);
  const { ada, id, ask, changeEcho } = await withEchoShared();
  await ada.ok("request", "deny", await ask("no"), "--reason", "Not today");
  await ask("long".repeat(100));
  await changeEcho("long".repeat(100));
  await ada.browse();
  for (const path of ["/capabilities", "/requests", "/contacts", "/audit", pathTo("capability", id)]) {
    await ui.visit(path);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${path} is too wide`);
  }
  assert.ok((await ui.boxOf(autopilot())).y < (await ui.boxOf(panel("Setup"))).y);
});
