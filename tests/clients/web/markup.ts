// Markup in text that others wrote stays text, and loads nothing.

import assert from "node:assert/strict";
import * as ui from "./support.js";
import { about, button, field, page, scenario, sees, submit, visit } from "./support.js";
import { sharing, startUpstream, tool } from "./upstream.js";

/** Breaks out of each context that text is put in. It has no space or colon, so it can be an id. */
const markup = (name: string) =>
  `${name}"'></title></textarea></pre><img/data-planted/src=x/onerror=alert(1)><script>alert(1)</script>&amp;`;

/** The content security policy would hide a lapse in escaping, so this looks at the page itself. */
async function assertInert(...shown: string[]): Promise<void> {
  for (const name of shown) await page.getByText(markup(name)).first().waitFor({ state: "attached" });
  const live = await page.locator("body *").evaluateAll((all) => {
    const isLive = (element: Element) =>
      element.matches("[data-planted], [style], script, style, iframe, object, meta, base, main img, .planted") ||
      element.matches("#planted, form:not([action^='/'])") ||
      element.getAttributeNames().some((name) => name.startsWith("on")) ||
      /^\s*(javascript|data):/i.test(element.getAttribute("href") ?? "");
    return all.filter(isLive).map((element) => element.outerHTML);
  });
  assert.deepEqual(live, []);
}

scenario("markup in each field of a strand is inert on every page", async () => {
  const [ada, { url, paths }] = [await ui.withSkein("--name", markup("skein")), await startUpstream([])];
  const prose = (name: string) =>
    [
      `Plain \`${markup(name)}\`\n\n${markup("raw")}`,
      `![picture](${url}) [script](javascript:alert(1)) [data](data:text/html,x) <javascript:alert(1)>`,
      `<img src="${url}"> <iframe src="${url}"></iframe> <form action="${url}"><button>Go</button></form>`,
      `<p id="planted" class="planted" style="background:url(${url})" onclick="alert(1)">styled</p>`,
      `<meta http-equiv="refresh" content="0;${url}"><base href="${url}"><style>*{display:none}</style>`,
      `\`\`\`"><img/data-planted>\ncode\n\`\`\`\n\n[titled](/ '"><img/data-planted>')`,
    ].join("\n\n");
  const texts = ["title", "assignee", "created_by", "external_ref", "issue_type", "status"];
  const proses = ["description", "design", "acceptance_criteria", "notes"];
  const [id, epic] = [markup("id"), markup("epic")];
  const fields = [...texts.map((name) => [name, markup(name)]), ...proses.map((name) => [name, prose(name)])];
  await ada.import([
    { ...Object.fromEntries(fields), id, labels: [markup("label")] },
    { title: epic, issue_type: "epic", external_ref: "javascript:alert(1)" },
    { title: "blocked" },
    { title: "held" },
  ]);
  await ada.ok("dep", "add", id, epic, "--type", "parent-child");
  await ada.ok("dep", "add", "blocked", id);
  await ada.as(markup("author"), "comment", id, prose("comment"));
  await ada.as(markup("holder"), "claim", "held");

  await ada.browse();
  await assertInert("skein", "id", "title", "label", "assignee", "issue_type", "status");
  for (const [path, ...shown] of [
    ["/graph", "title"],
    ["/epics", "epic"],
    [`/?${new URLSearchParams(["q", "label", "assignee", "type"].map((name) => [name, markup(name)]))}`],
    [about("strand", "blocked"), "id", "title"],
    [about("strand", epic), "epic"],
    [about("strand", "held"), "holder"],
    [about("edit", id), "id"],
  ]) {
    await visit(path);
    await assertInert(...shown);
  }
  assert.equal(await field("Title").inputValue(), markup("title"));
  assert.equal(await field("Notes").inputValue(), prose("notes"));
  await field("Title").fill(markup("typed"));
  await submit(button("Save changes"));
  await assertInert("typed", "id", "label", "author", "comment", "created_by", "external_ref", ...proses);

  // A live update, an error and an error page each put text on the page in their own way.
  await ui.fold("Add an edge").click();
  await field("The other strand").fill(markup("missing"));
  await ui.refused(button("Add edge"), /missing/);
  await ada.ok("close", id, "--reason", prose("reason"));
  await assertInert("reason");
  await visit(about("strand", markup("unknown")));
  await sees("unknown");
  await assertInert();
  assert.deepEqual(paths, []);
});

scenario("markup in tools, offers and arguments is inert for the owner and for the caller", async () => {
  const { url, paths } = await startUpstream([]);
  const tools = [tool(markup("tool"), `${markup("description")} ![picture](${url})`), tool(markup("other"))];
  const { ada, bob, upstream, id, offered, call } = await sharing(tools, markup("capability"));
  await ada.browse();
  await assertInert("capability");
  await ada.ok("share", "tools", id, markup("tool"), "--access", "contacts");
  await visit(about("capability", id));
  await assertInert("tool", "other", "description");
  upstream.tools = [tool(markup("tool"), markup("changed"))];
  await submit(button("Discover tools"));
  await assertInert("changed");
  upstream.tools = tools;

  await offered(`${markup("tool")} ask`);
  await call(JSON.stringify({ text: markup("value"), [markup("key")]: 1 }), "0");
  await ui.go("Requests");
  await sees("<script>alert(1)</script>", page.getByRole("article").locator("pre"));
  await assertInert("tool");
  await submit(button("Approve"));
  await ui.go("Audit");
  await assertInert("tool");
  await visit(about("capability", await ada.ok("capability", "add", "command", "--", "absent", markup("argument"))));
  await sees("data-planted");
  await assertInert();

  await bob.browse();
  await assertInert("tool", "description");
  assert.deepEqual(paths, []);
});
