// The sharing pages. Except where a test makes one, Ada has a node and no skein.

import assert from "node:assert/strict";
import * as ui from "./support.js";
import { about, becomes, button, field, fill, go, menu, page, panel, scenario, sees, submit } from "./support.js";
import { sharing, startUpstream, strangers, TOKEN, tool } from "./upstream.js";

const box = (name: string) => page.getByRole("checkbox", { name: new RegExp(`^${name}\\b`) });
const SHARE = "Share more tools from this server";

async function connect(target: string, secrets = ""): Promise<string> {
  await go("Sharing");
  await fill({ Name$: "mock", URL: target, "Names of its secrets": secrets });
  await submit(button("Connect"));
  await panel("Setup").waitFor();
  return new URL(page.url()).searchParams.get("id") ?? "";
}

scenario("with only a skein, the page makes a node, and connects a command", async () => {
  const [ada, relay] = [await ui.withSkein(), await ui.startRelay()];
  await ada.browse();
  await go("Sharing");
  await fill({ "Your name": "Ada", "A relay": relay.said });
  await submit(button("Make the node"));
  await ada.has(["node", "card"], { name: "Ada", relay: relay.said });
  await go("Sharing");
  await sees("braid node run");
  await connect(`'${ui.BRAID}' mcp --author '{person}'`);
  await submit(button("Discover tools"));
  await box("braid_ready").waitFor();
});

scenario("with only a node, a server is connected, given its secret, discovered and pinned", async () => {
  const secret = "correct-horse-battery";
  const [[ada], upstream] = [await strangers(), await startUpstream([tool("echo"), tool("sum")], ["x-key", secret])];
  await ada.browse();
  assert.equal(await ui.link("Board").count(), 0);
  const id = await connect(upstream.url, "X-Key");
  await ui.refused(button("Discover tools"), /X-Key/);
  await page.getByLabel("X-Key").fill(secret);
  await submit(button("Save", panel("Setup")));
  assert.equal(await page.getByLabel("X-Key").inputValue(), "");
  assert.equal(await panel(SHARE).count(), 0);
  await submit(button("Discover tools"));
  await menu("Tool").selectOption("sum");
  await submit(button("Pin tool"));
  await ada.has(["capability", "show", id], { tool: "sum", published: false });
  await panel(SHARE).waitFor();
  assert.ok(!(await page.content()).includes(secret));
});

scenario("a person signs in to a server, and the token stays out of the page", async () => {
  const [[ada], upstream] = [
    await strangers(),
    await startUpstream([tool("echo")], ["authorization", `Bearer ${TOKEN}`]),
  ];
  await ada.browse();
  const id = await connect(upstream.url);
  const signedIn = async () => (await ada.json("capability", "show", id)).server.signed_in;
  await ui.refused(button("Discover tools"), /sign/i);
  await button("Sign in").click();
  ui.excuse(/^left: http:\/\/127\.0\.0\.1:\d+\/(authorize|callback)|\/favicon\.ico$/);
  await ui.link("Continue to sign in").click();
  await becomes(signedIn, true);
  await submit(button("Discover tools"));
  await box("echo").waitFor();
  assert.ok(!(await page.content()).includes(TOKEN));
  await submit(button("Sign out"));
  assert.equal(await signedIn(), false);
});

scenario("more tools are shared on the chosen terms, and a changed one only once it is accepted", async () => {
  const { ada, upstream, id, offered } = await sharing(["echo", "sum", "drop"].map((name) => tool(name)));
  await ada.browse(about("capability", id));
  for (const name of ["echo", "sum"]) await box(name).check();
  await menu("Who may call", panel(SHARE)).selectOption("contact:bob");
  await menu("Mode", panel(SHARE)).selectOption("auto");
  await field("Limit", panel(SHARE)).fill("5/hour");
  await submit(button("Share tools"));
  await offered("echo auto", "sum auto");
  const terms = { access: "contact:bob", mode: "auto", limit: "5/hour", has_schema: true };
  await ada.has(["capability", "show", "sum"], terms);

  upstream.tools[1] = tool("sum", "Does something else");
  await submit(button("Discover tools"));
  await box("sum").check();
  await ui.refused(button("Share tools"), /something else/);
  await box("Accept").check();
  await submit(button("Share tools"));
  await ada.has(["capability", "show", "sum"], { ...terms, description: "Does something else" });
  assert.equal((await ada.json("capability", "list")).length, 2);
  await submit(button("Withdraw"));
  await offered("sum auto");
});

scenario("withdrawing one tool names the rest, and one button ends all of a server's", async () => {
  const { ada, id, offered } = await sharing(["read", "write", "erase"].map((name) => tool(name)));
  await ada.ok("share", "tools", id, "--all", "--access", "contacts");
  await ada.browse(about("capability", id));
  await submit(button("Withdraw"));
  await sees(/still on offer.*write.*erase/, page.getByRole("status"));
  await offered("erase ask", "write ask");
  await ui.link("erase", panel("Also from this server")).waitFor();

  await submit(button("Withdraw all its tools"));
  await offered();
  await submit(button("Remove the server"));
  assert.deepEqual(await ada.json("capability", "list"), []);
});

scenario("a page is not fetched again while its own form is removing what it shows", async () => {
  const { ada, id } = await sharing([tool("read"), tool("write")]);
  await ada.ok("share", "tools", id, "--all");
  await ada.browse(about("capability", id));
  await page.route("**/capability/remove-all", async (route) => {
    const response = await route.fetch();
    // The second poll starts only once the first has done all that it will.
    await page.waitForRequest("**/version");
    await page.waitForRequest("**/version");
    await route.fulfill({ response });
  });
  await submit(button("Remove the server"));
  assert.deepEqual(await ada.json("capability", "list"), []);
});

scenario("33 tools are refused and leave nothing behind, and 32 are shared", async () => {
  const { ada, id } = await sharing(Array.from({ length: 33 }, (_, n) => tool(`t${n}`)));
  await ada.browse(about("capability", id));
  const before = await ada.json("capability", "list");
  await box("All").check();
  await ui.refused(button("Share tools"), /32/);
  assert.deepEqual(await ada.json("capability", "list"), before);
  await box("t32").uncheck();
  await submit(button("Share tools"));
  const published = (await ada.json("capability", "list")).map((one: { published: boolean }) => one.published);
  assert.deepEqual(published, Array(32).fill(true));
});

scenario("Republish with schema replaces a capability that has none", async () => {
  const { ada, bob, upstream, offered } = await sharing([tool("echo"), tool("sum")]);
  const descriptor = {
    name: "adder",
    description: "Adds",
    tool: "sum",
    url: upstream.url,
    access: "contacts",
    mode: "auto",
  };
  const toml = Object.entries(descriptor).map(([key, value]) => `${key} = "${value}"\n`);
  const old = await ada.ok("capability", "add", "--descriptor", ada.write("adder.toml", toml.join("")));
  await ada.browse(about("capability", old));
  await submit(button("Discover tools"));
  await offered("adder auto");
  await submit(button("Republish with schema"));
  await ada.has(["capability", "show", "adder"], { has_schema: true, access: "contacts", mode: "auto" });
  const { id } = await ada.json("capability", "show", "adder");
  assert.notEqual(id, old);
  const schemas = async () =>
    (await bob.json("offers")).map((offer: Record<string, unknown>) => [offer.capability, offer.input_schema]);
  await becomes(schemas, [[id, tool("sum").inputSchema]]);
  await sees(id, page.getByRole("main"));
  assert.equal(await button("Republish with schema").count(), 0);
});

scenario("Autopilot sets the mode and the limit, shows readiness, and revokes and allows a server", async () => {
  const { ada, upstream, id, offered, call } = await sharing([tool("echo"), tool("sum")]);
  await ada.ok("share", "tools", id, "echo");
  await ada.browse(about("capability", id));
  const autopilot = panel("Autopilot");
  await menu("Mode", autopilot).selectOption("auto");
  await field("Limit", autopilot).fill("1/day");
  await ui.meanwhile(() => ada.ok("share", "tools", id, "echo", "--access", "contacts"));
  await submit(button("Save", autopilot));
  await ada.has(["capability", "show", id], { mode: "auto", limit: "1/day", access: "contacts" });
  await offered("echo auto");

  await submit(button("Revoke remote server", autopilot));
  await sees(/Needs consent/, autopilot);
  assert.deepEqual([(await call()).status, upstream.calls], ["not_ready", []]);
  await box("sum").check();
  await ui.refused(button("Share tools"), /consent/);
  await submit(button("Allow remote server", autopilot));
  await sees("Ready to run", autopilot);
  assert.deepEqual([(await call()).status, (await call()).status, upstream.calls], ["done", "limit_reached", [{}]]);
});

scenario("requests arrive live with their exact arguments, are approved or denied, and are audited", async () => {
  const { ada, bob, upstream, id, offered, call } = await sharing([tool("echo")]);
  await ada.ok("share", "tools", id, "echo", "--access", "contacts");
  await offered("echo ask");
  await ada.browse();
  await go("Requests");
  const args = { text: `two  spaces\n"quoted" é \u202e${"long ".repeat(2000)}end`, nested: [1.5, null, { a: true }] };
  const [good, bad] = [await call(JSON.stringify(args), "0"), await call('{"text": "no"}', "0")];
  const card = ({ request }: typeof good) => page.getByRole("article").filter({ hasText: request });
  await sees(/bob.*echo/, card(good));
  const shown = await card(good).locator("pre").innerText();
  assert.deepEqual([JSON.parse(shown), upstream.calls], [args, []]);
  assert.ok(!shown.includes("\u202e"), "a character that reverses text must be spelled out");
  await submit(button("Deny", card(bad)));
  await submit(button("Approve", card(good)));
  await bob.has(["request", "show", bad.request], { status: "denied" });
  await bob.has(["request", "show", good.request], { status: "done" });
  assert.deepEqual([upstream.calls, await button("Approve").count()], [[args], 0]);

  await go("Audit");
  await page.getByRole("row", { name: new RegExp(`bob echo done.*${good.request}`) }).waitFor();
  await page.getByRole("row", { name: new RegExp(`bob echo denied.*${bad.request}`) }).waitFor();
});

scenario("contacts are added by card and removed, and a person's own card is shown", async () => {
  const [ada, bob] = await strangers();
  const names = async () => (await ada.json("contact", "list")).map(({ name }: { name: string }) => name);
  await ada.browse();
  await go("Contacts");
  await sees(await ada.ok("node", "card"));
  await fill({ "What you call them": "Robert", "Their card": "not a card" });
  await ui.refused(button("Add contact"), /card/);
  await field("Their card").fill(`${await bob.ok("node", "card")}\n`);
  await submit(button("Add contact"));
  assert.deepEqual(await names(), ["Robert"]);
  await submit(button("Remove", page.getByRole("listitem").filter({ hasText: "Robert" })));
  assert.deepEqual(await names(), []);
});
