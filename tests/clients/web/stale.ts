// Browser tests that a click on a strand acts once, and on what its page showed.

import assert from "node:assert/strict";
import * as ui from "./support.js";
import { becomes, button, field, fold, link, page, panel, scenario, sees, submit, withRoof } from "./support.js";

const AGENTS_CHANGES = { priority: 0, status: "in_progress", assignee: "an-agent" };

/** An agent adds to the roof's notes, makes it urgent, and claims it. */
async function agentWorksOnRoof(ada: ui.Person): Promise<void> {
  await ada.as("an-agent", "update", "roof", "--append-notes", "From the agent", "-p", "0");
  await ada.as("an-agent", "claim", "roof");
}

async function commentsOnRoof(ada: ui.Person): Promise<string[]> {
  const { comments = {} } = await ada.json("show", "roof");
  return Object.values<{ text: string }>(comments)
    .map(({ text }) => text)
    .sort();
}

scenario("an edit that is saved after Back keeps both the typing and an agent's work", async () => {
  const { ada, roofHas } = await withRoof("edit", { notes: "First" });
  await field("Description").fill("Typed by hand");
  await agentWorksOnRoof(ada);
  await ui.navigate("Board");
  await ui.lane("Ready").waitFor();
  await ui.goBackTo(page.getByText("your unsaved draft"));
  await submit(button("Save changes"));
  await roofHas({ ...AGENTS_CHANGES, description: "Typed by hand", notes: "First\nFrom the agent" });
});

scenario("with no script, Back brings no old value into the form", async () => {
  const { ada, roofHas } = await withRoof("strand", { notes: "First" });
  await ui.withoutScripts();
  await link("Edit").click();
  await field("Notes").fill("First, and more");
  await ui.menu("Priority").selectOption("3");
  await agentWorksOnRoof(ada);
  await ui.navigate("Board");
  await ui.lane("Ready").waitFor();
  await ui.goBackTo(field("Title"));
  await field("Title").fill("Slates");
  await button("Save changes").click();
  // A browser may bring the whole page back as it was, and then the changed priority is asked about.
  await page.getByText(/^Saved$|priority was changed meanwhile/).waitFor();
  await roofHas(AGENTS_CHANGES);
  assert.match((await ada.json("show", "roof")).notes, /From the agent/);
});

scenario("a draft outlasts a reload, merges with what changed meanwhile, and can be discarded", async () => {
  const { ada, roofHas } = await withRoof("edit", { notes: "First\n\nLast" });
  await field("Notes").fill("Mine\n\nLast");
  await agentWorksOnRoof(ada);
  await page.reload();
  assert.equal(await field("Notes").inputValue(), "Mine\n\nLast");
  await submit(button("Save changes"));
  await roofHas({ ...AGENTS_CHANGES, notes: "Mine\n\nLast\nFrom the agent" });

  await field("Comment").fill("Half a thought");
  await page.reload();
  assert.equal(await field("Comment").inputValue(), "Half a thought");
  await link("Discard it").click();
  await becomes(() => field("Comment").inputValue(), "");
  await link("Edit").click();
  await field("Title").waitFor();
  assert.equal(await page.getByText("unsaved draft").count(), 0);
});

scenario("saving again after a lost reply adds each line once", async () => {
  const { ada, roofHas } = await withRoof("edit", { notes: "First" });
  await ui.setNetwork({ posts: "reply lost" });
  await field("Notes").fill("First\nSecond");
  await ui.refused(button("Save changes"), /may not be saved/);
  await ada.ok("update", "roof", "--append-notes", "Theirs");
  await ui.refused(button("Save changes"), /may not be saved/);
  await roofHas({ notes: "First\nSecond\nTheirs" });

  await ui.setNetwork({ posts: "open" });
  await field("Notes").fill("Zeroth\nFirst\nSecond");
  await submit(button("Save changes"));
  await roofHas({ notes: "Zeroth\nFirst\nSecond\nTheirs" });
});

scenario("a comment or a new strand that is sent again after a lost reply is made once", async () => {
  const { ada } = await withRoof("strand");
  await ui.setNetwork({ posts: "reply lost" });
  await field("Comment").fill("Agreed");
  await ui.refused(button("Comment"), /may not be saved/);
  await page.reload();
  await submit(button("Comment"));
  assert.deepEqual(await commentsOnRoof(ada), ["Agreed"]);
  // The same words, typed anew, are another comment.
  await field("Comment").fill("Agreed");
  await submit(button("Comment"));
  assert.deepEqual(await commentsOnRoof(ada), ["Agreed", "Agreed"]);

  await ui.visit("/new");
  await ui.setNetwork({ posts: "reply lost" });
  await field("Title").fill("Tiles");
  await ui.refused(button("Create strand"), /may not be saved/);
  await ui.setNetwork({ posts: "open" });
  await field("Description").fill("Red ones");
  ui.questions.answer = false;
  await button("Create strand").click();
  await becomes(() => /earlier try was saved as the strand/.test(ui.questions.asked.join()), true);
  await field("Description").fill("");
  await submit(button("Create strand"));
  assert.equal((await ada.json("search", "Tiles")).length, 1);
});

scenario("what is typed while a comment is being sent starts the next one", async () => {
  const { ada } = await withRoof("strand");
  await ui.setNetwork({ posts: "held" });
  await field("Comment").fill("One");
  await page.keyboard.press("Control+Enter");
  await becomes(() => commentsOnRoof(ada), ["One"]);
  await page.keyboard.type("Two");
  await ui.setNetwork({ posts: "open" });
  await sees("One", panel("Comments").getByRole("article"));
  assert.equal(await field("Comment").inputValue(), "Two");
  await submit(button("Comment"));
  assert.deepEqual(await commentsOnRoof(ada), ["One", "Two"]);
});

const WAYS_TO_END_A_CLAIM: Record<string, () => Promise<string>> = {
  Release: async () => "Release",
  Defer: async () => {
    await fold("Defer").click();
    return "Defer strand";
  },
  "a new assignee": async () => {
    await link("Edit").click();
    await field("Assignee").fill("bob");
    return "Save changes";
  },
};

for (const [way, prepare] of Object.entries(WAYS_TO_END_A_CLAIM)) {
  scenario(`${way} asks before it ends an agent's live claim`, async () => {
    const { ada, roofHas } = await withRoof("strand");
    await agentWorksOnRoof(ada);
    await sees("Held by an-agent");
    const control = button(await prepare());

    ui.questions.answer = false;
    await control.click();
    await becomes(() => ui.questions.asked.length, 1);
    assert.match(ui.questions.asked[0], /^an-agent .*is working on roof, and this ends that claim/);
    await page.locator("[aria-busy]").waitFor({ state: "detached" });
    await roofHas(AGENTS_CHANGES);

    ui.questions.answer = true;
    await submit(control);
    assert.notEqual((await ada.json("show", "roof")).assignee, "an-agent");
  });
}

scenario("a form asks about a claim or a value that its page never showed, even with no script", async () => {
  const { ada, roofHas } = await withRoof("strand");
  await ui.withoutScripts();
  await link("Edit").click();
  await field("Title").fill("Mine");
  await ui.menu("Status").selectOption("blocked");
  await ada.ok("update", "roof", "--title", "Theirs");
  await agentWorksOnRoof(ada);

  await button("Save changes").click();
  await sees(/title was changed meanwhile to "Theirs".*an-agent .*ends that claim/);
  await roofHas({ ...AGENTS_CHANGES, title: "Theirs" });
  // The agreement is to those effects, and not to others that come later.
  await ada.as("another", "claim", "roof", "--steal");
  await button("Go ahead").click();
  await sees(/another .*ends that claim/);
  await button("Go ahead").click();
  await roofHas({ title: "Mine", status: "blocked", priority: 0 });
});

scenario("a button whose work someone else has done says that it changed nothing", async () => {
  const { ada } = await withRoof("strand", { status: "closed" });
  await ui.behindThePagesBack(() => ada.ok("reopen", "roof"));
  assert.equal(await submit(button("Reopen")), "Nothing was changed");
});

scenario("an undo is refused if it would no longer do what its preview showed", async () => {
  const { ada, roofHas } = await withRoof("strand", { notes: "Precious" });
  await ada.ok("update", "roof", "--notes", "Wiped");
  await fold("changed notes").click();
  await link("Undo this change").click();
  await button("Undo this change").waitFor();
  await page.waitForLoadState();
  await ui.behindThePagesBack(() => ada.ok("update", "roof", "--notes", "Other"));
  await ui.refused(button("Undo this change"), /changed since the preview/);
  await roofHas({ notes: "Other" });
});

scenario("an open preview does not grow to take in an agent's new work", async () => {
  const { ada, roofHas } = await withRoof("strand", { notes: "One" });
  await ada.ok("update", "roof", "--notes", "Two");
  await fold("changed notes").waitFor();
  await fold("created").click();
  await link("Go back to this version").click();
  await button("Go back to this version").waitFor();

  await ada.as("an-agent", "update", "roof", "--description", "A design", "--title", "Slates");
  await link("← Slates").waitFor();
  assert.equal(await page.getByRole("checkbox").count(), 1);
  await ui.refused(button("Go back to this version"), /changed since the preview/);
  await roofHas({ notes: "Two", description: "A design" });
});

scenario("a deleted strand's page keeps a half-typed comment, and nothing else", async () => {
  const { ada } = await withRoof("strand");
  ui.allowFault(/status of 404/);
  await field("Comment").fill("Half");
  await ada.ok("delete", "roof", "--force");
  await sees("it was deleted");
  assert.equal(await button("Claim").count(), 0);
  assert.equal(await field("Comment").inputValue(), "Half");
});

scenario("a live update leaves the focus on the row that had it", async () => {
  const ada = await ui.withSkein();
  await ada.import([
    { title: "second", issue_type: "epic" },
    { title: "part", dependencies: [ui.edge("second", "parent-child")] },
  ]);
  await ada.browse();
  for (const [index, path] of ["/epics", "/activity", "/graph"].entries()) {
    await ui.visit(path);
    const row = page.locator(`main a[href="${ui.pathTo("strand", "second")}"]`).first();
    await row.focus();
    const title = `Urgent ${index}`;
    await ada.ok("create", title, "-t", "epic", "-p", "0", "--blocked-by", "part");
    await page.getByText(title).first().waitFor({ state: "attached" });
    assert.ok(await ui.hasFocus(row), path);
  }
});
