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
  pathTo,
  scenario,
  sees,
  submit,
} from "./support.js";

/** Makes a skein with the strands `roof` and `walls`, gives `roof` these fields, and opens one of its pages. */
async function openRoof(kind: "strand" | "edit", fields = {}) {
  const ada = await ui.withSkein();
  await ada.import([{ title: "roof", ...fields }, { title: "walls" }]);
  await ada.browse(pathTo(kind, "roof"));
  const roofHas = (values: Record<string, unknown>) => ada.has(["show", "roof"], values);
  return { ada, roofHas };
}

scenario("a new strand reaches the CLI with every field, and a refusal keeps what was typed", async () => {
  const { ada } = await openRoof("strand");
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
  const { roofHas } = await openRoof("strand", { assignee: "bob", labels: ["old"], notes: "Stale" });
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
  const { ada, roofHas } = await openRoof("edit", { description: lines("one", "two"), labels: ["a", "b"] });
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
  const { ada } = await openRoof("edit", { notes: "Use tiles" });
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
  const { ada, roofHas } = await openRoof("edit", odd);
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
  const { ada } = await openRoof("strand");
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
  const { roofHas } = await openRoof("strand");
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
  const { ada, roofHas } = await openRoof("strand");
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

scenario("history shows diffs, and restores one field or a whole version", async () => {
  const { ada, roofHas } = await openRoof("strand");
  await ada.ok("update", "roof", "--notes", "Precious", "--title", "First");
  await ada.ok("update", "roof", "--notes", "Wiped", "--title", "Second");
  /** The oldest change in the history that inserted `text`. */
  const change = (text: string) =>
    panel("History")
      .getByRole("group")
      .filter({ has: page.locator("ins", { hasText: text }) })
      .last();
  await change("Wiped").locator("summary").click();
  await sees("Precious", change("Wiped").getByRole("deletion"));
  await change("Precious").locator("summary").click();
  await submit(button("Only its notes", change("Precious")));
  await roofHas({ notes: "Precious", title: "Second" });
  await submit(button("Restore this version", change("Precious")));
  await roofHas({ notes: "Precious", title: "First" });
  await becomes(() => page.getByRole("heading", { level: 1 }).innerText(), "First");
});
