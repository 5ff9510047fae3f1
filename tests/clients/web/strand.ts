// Browser tests of a strand's page and its forms.

import assert from "node:assert/strict";
import * as ui from "./support.js";
import {
  becomes,
  button,
  field,
  fill,
  fold,
  link,
  menu,
  page,
  panel,
  scenario,
  sees,
  submit,
  withRoof,
} from "./support.js";

scenario("a new strand reaches the CLI with every field, and a refusal keeps what was typed", async () => {
  const { ada } = await withRoof("strand");
  await ui.navigate("Board");
  await link("New strand").click();
  const prose = { description: "Two\n\nparagraphs", design: "Sloped", notes: "Ünïcode ✓" };
  await fill({ ...prose, title: " ", acceptance: "Dry", assignee: "bob", labels: "b, a", parent: "roof" });
  await field("Blocked by").fill("walls");
  await menu("Type").selectOption("bug");
  await menu("Priority").selectOption("1");
  await ui.refused(button("Create strand"), /title/);
  await field("Title").fill("Tiles");
  await submit(button("Create strand"));
  await ui.heading("Tiles").waitFor();
  const [{ id, dependencies }, ...others] = await ada.json("search", "Tiles");
  assert.deepEqual(Object.keys(dependencies).sort(), ["roof:parent-child", "walls:blocks"]);
  assert.deepEqual(others, []);
  await ada.has(["show", id], { ...prose, acceptance_criteria: "Dry", assignee: "bob", labels: ["a", "b"] });
  await ada.has(["show", id], { title: "Tiles", issue_type: "bug", priority: 1, created_by: "ada" });
});

scenario("an edit reaches the CLI, and prose is shown as Markdown", async () => {
  const { roofHas } = await withRoof("strand", { assignee: "bob", labels: ["old"], notes: "Stale" });
  await link("Edit").click();
  const description = "- **bold**\n- `code`\n\n| a |\n|---|\n| cell |";
  await fill({ title: "Slates", description, assignee: "", labels: "new", notes: "" });
  await menu("Status").selectOption("blocked");
  await submit(button("Save changes"));
  await roofHas({ title: "Slates", description, status: "blocked", labels: ["new"] });
  await roofHas({ assignee: undefined, notes: undefined });
  await sees("bold", panel("Description").getByRole("listitem").getByRole("strong"));
  await sees("cell", panel("Description").getByRole("cell"));
});

scenario("a save writes only what the person changed", async () => {
  const lines = (first: string, last: string) => `${first}\n\nkept\n\n${last}`;
  const { ada, roofHas } = await withRoof("edit", { description: lines("one", "two"), labels: ["a", "b"] });
  await fill({ labels: "a, mine", description: lines("ONE", "two") });
  const theirs = ["--title", "Theirs", "-p", "0", "--notes", "New", "--add-label", "theirs", "--status", "blocked"];
  await ui.meanwhile(() => ada.ok("update", "roof", ...theirs, "-d", lines("one", "TWO")));
  assert.equal(await field("Description").inputValue(), lines("ONE", "two"));
  assert.ok(await ui.hasFocus(field("Description")));
  await submit(button("Save changes"));
  await roofHas({ description: lines("ONE", "TWO"), labels: ["a", "mine", "theirs"] });
  await roofHas({ title: "Theirs", priority: 0, notes: "New", status: "blocked" });
});

scenario("when the person and the CLI change one line, neither's words are lost", async () => {
  const { ada } = await withRoof("edit", { notes: "Use tiles" });
  await field("Notes").fill("Use slate");
  await ui.meanwhile(() => ada.ok("update", "roof", "--notes", "Use thatch"));
  await submit(button("Save changes"));
  const { notes } = await ada.json("show", "roof");
  assert.deepEqual(notes.split("\n").sort(), ["Use slate", "Use thatch"]);
});

scenario("a save keeps values that a form cannot show as they are", async () => {
  const odd = {
    status: "review",
    issue_type: "spike",
    description: "\n\n  indented\r\nCRLF \n",
    assignee: " bob ",
    labels: ["one, with a comma"],
    external_ref: "two\nlines",
  };
  const { ada, roofHas } = await withRoof("edit", odd);
  // A save does change `updated_at`, so that is left out of the comparison.
  const { updated_at: _, ...before } = await ada.json("show", "roof");
  await field("Title").fill("Slates");
  await submit(button("Save changes"));
  await roofHas({ ...before, title: "Slates" });
  await link("Edit").click();
  const shownLabels = await field("Labels").inputValue();
  await field("Labels").fill(`${shownLabels}, extra`);
  await submit(button("Save changes"));
  await roofHas({ labels: ["extra", "one, with a comma"] });
});

scenario("a half-typed comment keeps its text and its caret while the page changes around it", async () => {
  const { ada } = await withRoof("strand");
  await field("Comment").pressSequentially("Half done");
  // Move the caret back to just before the word "done".
  for (const _ of "done") await page.keyboard.press("ArrowLeft");
  await ada.ok("comment", "roof", "From an agent");
  await ada.ok("update", "roof", "-d", "A new panel", "--status", "in_progress");
  await sees("From an agent", panel("Comments"));
  await sees("A new panel", panel("Description"));
  await page.keyboard.type("is ");
  await submit(button("Comment"));
  await sees("Half is done", panel("Comments").getByRole("article"));
  assert.equal(await field("Comment").inputValue(), "");
  const roof = await ada.json("show", "roof");
  const comments = Object.values<{ text: string }>(roof.comments);
  assert.deepEqual(comments.map(({ text }) => text).sort(), ["From an agent", "Half is done"]);
});

scenario("a strand is closed, reopened, deferred and woken", async () => {
  const { roofHas } = await withRoof("strand");
  await fold("Close").click();
  await field("Reason").fill("It holds");
  await submit(button("Close strand"));
  await roofHas({ status: "closed", close_reason: "It holds" });
  await submit(button("Reopen"));
  await roofHas({ status: "open" });
  await fold("Defer").click();
  await field("Until").fill("whenever");
  await ui.refused(button("Defer strand"), /whenever/);
  await field("Until").fill("2099-01-02");
  await submit(button("Defer strand"));
  await roofHas({ status: "deferred", defer_until: "2099-01-02T00:00:00.000000Z" });
  await submit(button("Wake now"));
  await roofHas({ status: "open", defer_until: undefined });
});

scenario("edges are added and removed both ways, and the page says what blocks and who holds", async () => {
  const { ada, roofHas } = await withRoof("strand");
  const edges = async (id: string) => {
    const strand = await ada.json("show", id);
    return Object.keys(strand.dependencies ?? {});
  };
  const newEdges = [
    { direction: "This depends on the other", type: "blocks" },
    { direction: "The other depends on this", type: "related" },
  ];
  for (const { direction, type } of newEdges) {
    await fold("Add an edge").click();
    await menu("Direction").selectOption({ label: direction });
    await field("The other strand").fill("walls");
    await menu("Type").selectOption(type);
    await submit(button("Add edge"));
  }
  assert.deepEqual(await edges("roof"), ["walls:blocks"]);
  assert.deepEqual(await edges("walls"), ["roof:related"]);
  assert.deepEqual(await ui.linkedStrands(panel("Dependencies")), ["walls", "walls"]);
  await sees(/blocked by walls/i, panel("Status"));
  await submit(button("Remove the edge from walls to roof"));
  assert.deepEqual(await edges("roof"), ["walls:blocks"]);
  assert.deepEqual(await edges("walls"), []);
  await submit(button("Remove the edge from roof to walls"));
  assert.deepEqual(await edges("roof"), []);

  await ada.as("an-agent", "claim", "roof");
  await sees("Held by an-agent", panel("Status"));
  await submit(button("Release"));
  await roofHas({ status: "open", assignee: undefined });
});

/** Opens the oldest change in the history that inserted `text`, and follows one of its links. */
async function fromChange(text: string, linkName: string): Promise<void> {
  const changes = panel("History").getByRole("group");
  const change = changes.filter({ has: page.locator("ins", { hasText: text }) }).last();
  await change.locator("summary").click();
  await link(linkName, change).click();
  await ui.heading(linkName).waitFor();
}

scenario("a change is undone after a preview, and what came later stays", async () => {
  const { ada, roofHas } = await withRoof("strand", { notes: "Precious", labels: ["kept", "lost"] });
  await ada.ok("update", "roof", "--notes", "Wiped", "--title", "Second", "-p", "0", "--remove-label", "lost");
  await ada.ok("update", "roof", "--append-notes", "Later", "-p", "1", "--add-label", "new");
  await fromChange("Wiped", "Undo this change");
  await sees("Precious", page.getByRole("insertion"));
  await sees("Wiped", page.getByRole("deletion"));
  await sees("the priority has been changed again since, and stays");
  await roofHas({ notes: "Wiped\nLater" });

  await ui.checkbox("Put back the title").uncheck();
  assert.match(await submit(button("Undo this change")), /^Undone/);
  await roofHas({ notes: "Precious\nLater", title: "Second", priority: 1, labels: ["kept", "lost", "new"] });
});

scenario("undoing the close of claimed work leaves it free to claim", async () => {
  const { ada, roofHas } = await withRoof("strand");
  await ada.as("an-agent", "claim", "roof");
  await ada.as("an-agent", "close", "roof");
  await fromChange("closed", "Undo this change");
  await sees("a claim that has ended cannot be given back");
  await submit(button("Undo this change"));
  await roofHas({ status: "open", assignee: undefined });
});

scenario("a change that has been undone cannot be undone again, whatever came between", async () => {
  const { ada, roofHas } = await withRoof("strand", { notes: "Precious" });
  await ada.ok("update", "roof", "--notes", "Wiped");
  const { version } = (await ada.json("history", "roof")).changes.at(-1);
  await ada.ok("update", "roof", "--append-notes", "Later");

  const preview = `/revert?${new URLSearchParams({ id: "roof", undo: version })}`;
  await ui.visit(preview);
  await submit(button("Undo this change"));
  await roofHas({ notes: "Precious\nLater" });
  await ui.visit(preview);
  await sees("This would change nothing");
});

scenario("undoing an old close leaves a later claim alone", async () => {
  const { ada } = await withRoof("strand");
  await ada.as("an-agent", "claim", "roof");
  await ada.as("an-agent", "close", "roof");
  const close = (await ada.json("history", "roof")).changes.at(-1);
  await ada.as("an-agent", "reopen", "roof");
  await ada.as("an-agent", "claim", "roof");
  await ui.visit(`/revert?${new URLSearchParams({ id: "roof", undo: close.version })}`);
  await sees("This would change nothing");
});

scenario("a strand goes back to a version after a preview, unless that would change nothing", async () => {
  const { ada, roofHas } = await withRoof("strand");
  await ada.ok("update", "roof", "--notes", "Precious", "--title", "First");
  await ada.ok("update", "roof", "--notes", "Wiped", "--title", "Second");
  await sees("Wiped", panel("Notes"));
  await fromChange("Precious", "Go back to this version");
  await submit(button("Go back to this version"));
  await roofHas({ notes: "Precious", title: "First" });
  await becomes(() => page.getByRole("heading", { level: 1 }).innerText(), "First");

  await fromChange("Precious", "Go back to this version");
  await sees("This would change nothing");
  assert.equal(await button("Go back to this version").count(), 0);
});

scenario("a strand is claimed on its page, and its holder closes it with no question", async () => {
  const { ada, roofHas } = await withRoof("strand");
  await submit(button("Claim"));
  await roofHas({ status: "in_progress", assignee: "ada" });
  await sees("The lease ends in 24 h");
  await submit(button("Renew"));
  await fold("Close").click();
  await submit(button("Close strand"));
  assert.deepEqual(ui.questions.asked, []);

  await ui.visit(ui.pathTo("strand", "walls"));
  await ui.behindThePagesBack(() => ada.as("an-agent", "claim", "walls"));
  await ui.refused(button("Claim"), /^Error: walls cannot be claimed: it is held by an-agent[^`]*$/);
});

scenario("errors and warnings name the page's controls, and leave ids in their case", async () => {
  const { ada } = await withRoof("strand", { notes: "Old" });
  await ada.ok("dep", "add", "walls", "roof", "--type", "parent-child");
  await sees("0 of 1 closed");
  await fold("Close").click();
  await ui.refused(button("Close strand"), /^Error: roof has open children[^`]*tick "Even with open children"$/);
  const firstLetter = await page
    .locator(".refusal")
    .evaluate((box) => getComputedStyle(box, "::first-letter").textTransform);
  assert.equal(firstLetter, "none");

  await link("Edit").click();
  await fill({ notes: "", assignee: "nobody" });
  const said = await submit(button("Save changes"));
  assert.match(said, /its History has the old text/);
  assert.match(said, /leave Assignee empty/);
  assert.doesNotMatch(said, /`braid|--/);

  await fold("Add an edge").click();
  await menu("Direction").selectOption("in");
  await field("The other strand").fill("walls");
  assert.match(await submit(button("Add edge")), /cycle.*remove an edge with its × under Dependencies/);
});

scenario("at a phone's width the actions come first, and tables, URLs and counts are whole", async () => {
  await page.setViewportSize(ui.PHONE);
  const url = `https://example.com/a_b/${"long".repeat(30)}?c=(d)`;
  const row = (cell: string) => `|${` ${cell} |`.repeat(8)}`;
  const description = [`See ${url}.`, "", row("Measurement"), row("---"), row("Unbreakable")].join("\n");
  const { ada } = await withRoof("strand", { description });

  const [status, prose] = await Promise.all([ui.boxOf(panel("Status")), ui.boxOf(panel("Description"))]);
  assert.ok(status.y < prose.y);
  assert.equal(await link(url).getAttribute("href"), url);
  const linesOfACell = await page
    .getByRole("cell")
    .first()
    .evaluate((cell) => {
      const range = document.createRange();
      range.selectNodeContents(cell);
      return range.getClientRects().length;
    });
  assert.equal(linesOfACell, 1);

  await ada.import([{ title: "odd", status: `a_status_of_our_own_${"that_goes_on_".repeat(6)}` }]);
  for (const path of [ui.pathTo("strand", "roof"), "/graph", "/epics", "/activity", ui.pathTo("edit", "roof"), "/"]) {
    await ui.visit(path);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${path} is too wide`);
  }
  const [lane, count] = await Promise.all([ui.lane("a_status"), ui.lane("a_status").locator(".count")].map(ui.boxOf));
  assert.ok(count.x + count.width <= lane.x + lane.width);
});
