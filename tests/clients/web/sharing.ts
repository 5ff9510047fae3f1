// Browser tests of the sharing pages. Ada has a node and no skein, unless a test says otherwise.

import assert from "node:assert/strict";
import * as ui from "./support.js";
import {
  becomes,
  button,
  checkbox,
  field,
  fill,
  menu,
  navigate,
  page,
  panel,
  pathTo,
  scenario,
  sees,
  submit,
} from "./support.js";
import { startUpstream, TOKEN, tool, withSharing, withTwoNodes } from "./upstream.js";

const SHARE_PANEL = "Share more tools from this server";

/** Connects a server by its URL or command, and returns the id of the new capability. */
async function connect(target: string, secrets = ""): Promise<string> {
  await navigate("Sharing");
  // The key is a pattern: `$` keeps it from also matching "Names of its secrets".
  await fill({ Name$: "mock", URL: target, "Names of its secrets": secrets });
  await submit(button("Connect"));
  await panel("Setup").waitFor();
  return new URL(page.url()).searchParams.get("id") ?? "";
}

scenario("with neither a skein nor a node, the pages make a node, correct its relay, and share a tool", async () => {
  const ada = new ui.Person("ada");
  const relay = await ui.startRelay();
  const mistaken = await ui.startRelay("127.0.0.1:0", "mistaken.db");
  await mistaken.stop();
  await ada.browse();
  await fill({ "Your name": "Ada", "A relay": mistaken.announced });
  assert.match(await submit(button("Make the node")), /offline/);
  const { node } = await ada.json("node", "card");
  await ui.fold("Change the relay").click();
  await field("Relay").fill(relay.announced);
  assert.equal(await submit(button("Change relay")), "Relay changed");
  await ada.has(["node", "card"], { node, relay: relay.announced });

  await connect((await startUpstream([tool("echo"), tool("sum")])).url);
  await submit(button("Allow remote server"));
  await checkbox("sum").check();
  assert.match(await submit(button("Share tools")), /^Shared 1 tool. sum: for only your own nodes/);
  await ada.has(["capability", "show", "mock"], { tool: "sum", published: true });
});

scenario("with only a skein, the page makes a node, and connects a command", async () => {
  const ada = await ui.withSkein();
  const relay = await ui.startRelay();
  await ada.browse();
  await navigate("Sharing");
  await fill({ "Your name": "Ada", "A relay": relay.announced });
  await submit(button("Make the node"));
  await ada.has(["node", "card"], { name: "Ada", relay: relay.announced });
  await navigate("Sharing");
  await sees("braid node run");
  await connect(`'${ui.BRAID}' mcp --author '{person}'`);
  await checkbox("braid_ready").waitFor();
});

scenario("with only a node, a server is connected, given its secret, discovered and pinned", async () => {
  const secret = "correct-horse-battery";
  const { ada } = await withTwoNodes();
  const upstream = await startUpstream([tool("echo"), tool("sum")], { name: "x-key", value: secret });
  await ada.browse();
  assert.equal(await ui.link("Board").count(), 0);
  const id = await connect(upstream.url, "X-Key");
  await ui.refused(button("Discover tools"), /X-Key/);
  await page.getByLabel("X-Key").fill(secret);
  await submit(button("Save", panel("Setup")));
  assert.equal(await page.getByLabel("X-Key").inputValue(), "");
  assert.equal(await panel(SHARE_PANEL).count(), 0);
  await submit(button("Discover tools"));
  await menu("Tool").selectOption("sum");
  await submit(button("Pin tool"));
  await ada.has(["capability", "show", id], { tool: "sum", published: false });
  await panel(SHARE_PANEL).waitFor();
  assert.ok(!(await page.content()).includes(secret));
});

scenario("a person signs in to a server, and the token stays out of the page", async () => {
  const { ada } = await withTwoNodes();
  const upstream = await startUpstream([tool("echo")], { name: "authorization", value: `Bearer ${TOKEN}` });
  await ada.browse();
  const id = await connect(upstream.url);
  const signedIn = async () => {
    const capability = await ada.json("capability", "show", id);
    return capability.server.signed_in;
  };
  await ui.refused(button("Discover tools"), /sign/i);
  await button("Sign in").click();
  ui.allowFault(/^left: http:\/\/127\.0\.0\.1:\d+\/(authorize|callback)|\/favicon\.ico$/);
  await ui.link("Continue to sign in").click();
  await becomes(signedIn, true);
  await page.bringToFront();
  await sees("Signed in.", panel("Setup"));
  await submit(button("Discover tools"));
  await checkbox("echo").waitFor();
  assert.ok(!(await page.content()).includes(TOKEN));
  await submit(button("Sign out"));
  assert.equal(await signedIn(), false);
});

scenario("more tools are shared on the chosen terms, and a changed one only once it is accepted", async () => {
  const { ada, upstream, id, waitForOffers } = await withSharing(["echo", "sum", "drop"].map((name) => tool(name)));
  await ada.browse(pathTo("capability", id));
  for (const name of ["echo", "sum"]) await checkbox(name).check();
  await menu("Who may call", panel(SHARE_PANEL)).selectOption("contact:bob");
  await menu("Mode", panel(SHARE_PANEL)).selectOption("auto");
  await field("Limit", panel(SHARE_PANEL)).fill("5/hour");
  await submit(button("Share tools"));
  await waitForOffers("echo auto", "sum auto");
  const terms = { access: "contact:bob", mode: "auto", limit: "5/hour", has_schema: true };
  await ada.has(["capability", "show", "sum"], terms);

  upstream.tools[1] = tool("sum", "Does something else");
  await submit(button("Discover tools"));
  await checkbox("sum").check();
  await ui.refused(button("Share tools"), /something else/);
  await checkbox("Accept this change").check();
  await submit(button("Share tools"));
  await ada.has(["capability", "show", "sum"], { ...terms, description: "Does something else" });
  assert.equal((await ada.json("capability", "list")).length, 2);
  await submit(button("Withdraw"));
  await waitForOffers("sum auto");
});

scenario("withdrawing one tool names the rest, and one button ends all of a server's", async () => {
  const { ada, id, waitForOffers } = await withSharing(["read", "write", "erase"].map((name) => tool(name)));
  await ada.ok("share", "tools", id, "--all", "--access", "contacts");
  await ada.browse(pathTo("capability", id));
  await submit(button("Withdraw"));
  await sees(/still on offer.*write.*erase/, page.getByRole("status"));
  await waitForOffers("erase ask", "write ask");
  await ui.link("erase", panel("Also from this server")).waitFor();

  await submit(button("Withdraw all its tools"));
  await waitForOffers();
  await submit(button("Remove the server"));
  assert.deepEqual(await ada.json("capability", "list"), []);
});

scenario("a page is not fetched again while its own form is removing what it shows", async () => {
  const { ada, id } = await withSharing([tool("read"), tool("write")]);
  await ada.ok("share", "tools", id, "--all");
  await ada.browse(pathTo("capability", id));
  await ui.setNetwork({ posts: "held" });
  await button("Remove the server").click();
  await becomes(() => ada.json("capability", "list"), []);
  // Hold the reply back while the page polls twice. The second poll shows that the first has been acted on.
  await page.waitForRequest("**/version");
  await page.waitForRequest("**/version");
  await panel("Setup").waitFor();
  await ui.setNetwork({ posts: "open" });
  await sees("Removed");
  assert.deepEqual(await ada.json("capability", "list"), []);
});

scenario("33 tools are refused and leave nothing behind, and 32 are shared", async () => {
  const tools = Array.from({ length: 33 }, (_, n) => tool(`t${n}`));
  const { ada, id } = await withSharing(tools);
  await ada.browse(pathTo("capability", id));
  const before = await ada.json("capability", "list");
  await checkbox("All").check();
  await ui.refused(button("Share tools"), /32/);
  assert.deepEqual(await ada.json("capability", "list"), before);
  await checkbox("t32").uncheck();
  await submit(button("Share tools"));
  const capabilities: { published: boolean }[] = await ada.json("capability", "list");
  const published = capabilities.map((capability) => capability.published);
  assert.deepEqual(published, Array(32).fill(true));
});

scenario("Republish with schema replaces a capability that has none", async () => {
  const { ada, bob, upstream, waitForOffers } = await withSharing([tool("echo"), tool("sum")]);
  const descriptor = {
    name: "adder",
    description: "Adds",
    tool: "sum",
    url: upstream.url,
    access: "contacts",
    mode: "auto",
  };
  const tomlLines = Object.entries(descriptor).map(([key, value]) => `${key} = "${value}"\n`);
  const descriptorFile = ada.write("adder.toml", tomlLines.join(""));
  const oldId = await ada.ok("capability", "add", "--descriptor", descriptorFile);
  await ada.browse(pathTo("capability", oldId));
  await submit(button("Discover tools"));
  await waitForOffers("adder auto");
  await submit(button("Republish with schema"));
  await ada.has(["capability", "show", "adder"], { has_schema: true, access: "contacts", mode: "auto" });
  const { id } = await ada.json("capability", "show", "adder");
  assert.notEqual(id, oldId);
  const schemas = async () => {
    const offers: Record<string, unknown>[] = await bob.json("offers");
    return offers.map((offer) => [offer.capability, offer.input_schema]);
  };
  await becomes(schemas, [[id, tool("sum").inputSchema]]);
  await sees(id, page.getByRole("main"));
  assert.equal(await button("Republish with schema").count(), 0);
});

scenario("Autopilot sets the mode and the limit, shows readiness, and revokes and allows a server", async () => {
  const { ada, upstream, id, waitForOffers, call } = await withSharing([tool("echo"), tool("sum")]);
  await ada.ok("share", "tools", id, "echo");
  await ada.browse(pathTo("capability", id));
  const autopilot = panel("Autopilot");
  await menu("Mode", autopilot).selectOption("auto");
  await field("Limit", autopilot).fill("1/day");
  await ui.meanwhile(() => ada.ok("share", "tools", id, "echo", "--access", "contacts"));
  await submit(button("Save", autopilot));
  await ada.has(["capability", "show", id], { mode: "auto", limit: "1/day", access: "contacts" });
  await waitForOffers("echo auto");

  await submit(button("Revoke remote server", autopilot));
  await sees(/Needs consent/, autopilot);
  const withoutConsent = await call();
  assert.equal(withoutConsent.status, "not_ready");
  assert.deepEqual(upstream.calls, []);
  await checkbox("sum").check();
  await ui.refused(button("Share tools"), /consent.*press "Allow remote server"$/);
  await submit(button("Allow remote server", autopilot));
  await sees("Ready to run", autopilot);
  const withinLimit = await call();
  const overLimit = await call();
  assert.equal(withinLimit.status, "done");
  assert.equal(overLimit.status, "limit_reached");
  assert.deepEqual(upstream.calls, [{}]);
});

scenario("requests arrive live with their exact arguments, are approved or denied, and are audited", async () => {
  const { ada, bob, upstream, id, waitForOffers, call } = await withSharing([tool("echo")]);
  await ada.ok("share", "tools", id, "echo", "--access", "contacts");
  await waitForOffers("echo ask");
  await ada.browse();
  await navigate("Requests");
  const args = { text: `two  spaces\n"quoted" é \u202e${"long ".repeat(2000)}end`, nested: [1.5, null, { a: true }] };
  const toApprove = await call(JSON.stringify(args), { waitSeconds: 0 });
  const toDeny = await call('{"text": "no"}', { waitSeconds: 0 });
  const card = ({ request }: { request: string }) => page.getByRole("article").filter({ hasText: request });
  await sees(/bob asks to run echo \(mock\)/, card(toApprove));
  const shown = await card(toApprove).locator("pre").innerText();
  assert.deepEqual(JSON.parse(shown), args);
  assert.deepEqual(upstream.calls, []);
  assert.ok(!shown.includes("\u202e"), "a character that reverses text must be spelled out");
  await becomes(() => ada.serverLog.split(`braid request show ${toDeny.request}`).length - 1, 1);
  await field("Reason", card(toDeny)).fill("Not today");
  await submit(button("Deny", card(toDeny)));
  assert.equal(await submit(button("Approve", card(toApprove))), "Approved, and it ran");
  await bob.has(["request", "show", toDeny.request], { status: "denied", reason: "its owner denied it: Not today" });
  await bob.has(["request", "show", toApprove.request], { status: "done" });
  assert.deepEqual(upstream.calls, [args]);
  assert.equal(await button("Approve").count(), 0);

  await navigate("Audit");
  await page.getByRole("row", { name: new RegExp(`bob echo .mock. done.*${toApprove.request}`) }).waitFor();
  await page.getByRole("row", { name: new RegExp(`bob echo .mock. denied.*Not today.*${toDeny.request}`) }).waitFor();
});

scenario("contacts are added by card and removed, and a person's own card is shown", async () => {
  const { ada, bob } = await withTwoNodes();
  const contactNames = async () => {
    const contacts: { name: string }[] = await ada.json("contact", "list");
    return contacts.map((contact) => contact.name);
  };
  await ada.browse();
  await sees("you have no contacts", panel("Offered to you"));
  await navigate("Contacts");
  await sees(await ada.ok("node", "card"));
  await fill({ "What you call them": "Robert", "Their card": "not a card" });
  await ui.refused(button("Add contact"), /card/);
  await field("Their card").fill(`${await bob.ok("node", "card")}\n`);
  await submit(button("Add contact"));
  assert.deepEqual(await contactNames(), ["Robert"]);
  await submit(button("Remove", page.getByRole("listitem").filter({ hasText: "Robert" })));
  assert.deepEqual(await contactNames(), []);
});
