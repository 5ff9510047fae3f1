// Browser tests that markup in other people's text is inert: it is shown as text, and it runs and loads nothing.

import assert from "node:assert/strict";
import * as ui from "./support.js";
import { button, field, page, pathTo, scenario, sees, submit, visit } from "./support.js";
import { startUpstream, tool, withSharing } from "./upstream.js";

/** Text that would break out of any HTML context if unescaped. It has no space or colon, so it can also be an id. */
const markup = (name: string) =>
  `${name}"'></title></textarea></pre><img/data-planted/src=x/onerror=alert(1)><script>alert(1)</script>&amp;`;

/** Markdown that tries each way to run a script, to restyle the page, or to load `url`. */
function hostileProse(name: string, url: string): string {
  const paragraphs = [
    `Plain \`${markup(name)}\`\n\n${markup("raw")}`,
    `![picture](${url}) [script](javascript:alert(1)) [data](data:text/html,x) <javascript:alert(1)>`,
    `<img src="${url}"> <iframe src="${url}"></iframe> <form action="${url}"><button>Go</button></form>`,
    `<p id="planted" class="planted" style="background:url(${url})" onclick="alert(1)">styled</p>`,
    `<meta http-equiv="refresh" content="0;${url}"><base href="${url}"><style>*{display:none}</style>`,
    `\`\`\`"><img/data-planted>\ncode\n\`\`\`\n\n[titled](/ '"><img/data-planted>')`,
  ];
  return paragraphs.join("\n\n");
}

/**
 * Waits until the page has `markup(name)` as text for each name, and checks that no markup became an element.
 * It inspects the elements, because the content security policy would hide the effects of a lapse in escaping.
 */
async function assertInert(...names: string[]): Promise<void> {
  for (const name of names) {
    await page.getByText(markup(name)).first().waitFor({ state: "attached" });
  }
  const injected = await page.locator("body *").evaluateAll((elements) => {
    function isInjected(element: Element): boolean {
      const isPlanted = element.matches("[data-planted], .planted, #planted");
      const isForbidden = element.matches("[style], script, style, iframe, object, meta, base, main img");
      const isForeignForm = element.matches("form:not([action^='/'])");
      const hasEventHandler = element.getAttributeNames().some((name) => name.startsWith("on"));
      const hasUnsafeLink = /^\s*(javascript|data):/i.test(element.getAttribute("href") ?? "");
      return isPlanted || isForbidden || isForeignForm || hasEventHandler || hasUnsafeLink;
    }
    return elements.filter(isInjected).map((element) => element.outerHTML);
  });
  assert.deepEqual(injected, []);
}

scenario("markup in each field of a strand is inert on every page", async () => {
  const ada = await ui.withSkein("--name", markup("skein"));
  // The prose points at this server, which must get no request.
  const { url, paths } = await startUpstream([]);
  const prose = (name: string) => hostileProse(name, url);
  const textFields = ["title", "assignee", "created_by", "external_ref", "issue_type", "status"];
  const proseFields = ["description", "design", "acceptance_criteria", "notes"];
  const id = markup("id");
  const epic = markup("epic");
  const fields = [...textFields.map((name) => [name, markup(name)]), ...proseFields.map((name) => [name, prose(name)])];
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
  const filters = ["q", "label", "assignee", "type"].map((name) => [name, markup(name)]);
  const pages = [
    { path: "/graph", shown: ["title"] },
    { path: "/epics", shown: ["epic"] },
    { path: "/activity", shown: ["title", "author", "holder"] },
    { path: `/?${new URLSearchParams({ q: "description" })}`, shown: ["title"] },
    { path: `/?${new URLSearchParams(filters)}`, shown: [] },
    { path: pathTo("strand", "blocked"), shown: ["id", "title"] },
    { path: pathTo("strand", epic), shown: ["epic"] },
    { path: pathTo("strand", "held"), shown: ["holder"] },
    { path: pathTo("edit", id), shown: ["id"] },
  ];
  for (const { path, shown } of pages) {
    await visit(path);
    await assertInert(...shown);
  }
  assert.equal(await field("Title").inputValue(), markup("title"));
  assert.equal(await field("Notes").inputValue(), prose("notes"));
  await field("Title").fill(markup("typed"));
  await submit(button("Save changes"));
  await assertInert("typed", "id", "label", "author", "comment", "created_by", "external_ref", ...proseFields);

  await ui.fold("changed title").click();
  await ui.link("Undo this change").first().click();
  await assertInert("title", "typed");
  await ui.link("Cancel").click();

  // A live update, an error and an error page each put text on the page in their own way.
  await ui.fold("Add an edge").click();
  await field("The other strand").fill(markup("missing"));
  await ui.refused(button("Add edge"), /missing/);
  await ada.ok("close", id, "--reason", prose("reason"));
  await assertInert("reason");
  await visit(pathTo("strand", markup("unknown")));
  await sees("unknown");
  await assertInert();
  assert.deepEqual(paths, []);
});

scenario("markup in tools, offers and arguments is inert for the owner and for the caller", async () => {
  const { url, paths } = await startUpstream([]);
  const tools = [tool(markup("tool"), `${markup("description")} ![picture](${url})`), tool(markup("other"))];
  const { ada, bob, upstream, id, waitForOffers, call } = await withSharing(tools, markup("capability"));
  await ada.browse();
  await assertInert("capability");
  await ada.ok("share", "tools", id, markup("tool"), "--access", "contacts");
  await visit(pathTo("capability", id));
  await assertInert("tool", "other", "description");
  upstream.tools = [tool(markup("tool"), markup("changed"))];
  await submit(button("Discover tools"));
  await assertInert("changed");
  upstream.tools = tools;
  await ada.ok("mcp", "discover", id);

  await waitForOffers(`${markup("tool")} ask`);
  await call(JSON.stringify({ text: markup("value"), [markup("key")]: 1 }), { waitSeconds: 0 });
  await ui.navigate("Requests");
  await sees("<script>alert(1)</script>", page.getByRole("article").locator("pre"));
  await assertInert("tool");
  await submit(button("Approve"));
  await ui.navigate("Audit");
  await assertInert("tool");
  const command = await ada.ok("capability", "add", "command", "--", "absent", markup("argument"));
  await visit(pathTo("capability", command));
  await sees("data-planted");
  await assertInert();

  await bob.browse();
  await assertInert("tool", "description");
  assert.deepEqual(paths, []);
});
