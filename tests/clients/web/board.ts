// Browser tests of the board, the sync state and the epics.

import assert from "node:assert/strict";
import * as ui from "./support.js";
import {
  becomes,
  field,
  lane,
  link,
  linkedStrands,
  menu,
  navigate,
  Person,
  page,
  scenario,
  sees,
  withSkein,
} from "./support.js";

async function sortedStrands(): Promise<string[]> {
  const ids = await linkedStrands();
  return ids.sort();
}

scenario("each status has a lane, ready work is apart from blocked, and each priority has a colour", async () => {
  const ada = await withSkein();
  const statuses = ["in_progress", "blocked", "deferred", "closed", "review"];
  const onePerPriority = [0, 1, 2, 3, 4].map((priority) => ({ title: `p${priority}`, priority }));
  const onePerStatus = statuses.map((status) => ({ title: status, status }));
  await ada.import([...onePerPriority, { title: "stuck" }, ...onePerStatus]);
  await ada.ok("dep", "add", "stuck", "p0");
  await ada.browse();
  assert.deepEqual(await linkedStrands(lane("Ready")), ["p0", "p1", "p2", "p3", "p4"]);
  assert.deepEqual(await linkedStrands(lane("Waiting")), ["stuck"]);
  for (const status of statuses) {
    const statusLane = lane(`.*${status.replace("_", " ")}`);
    assert.deepEqual(await linkedStrands(statusLane), [status]);
  }

  const colours = new Set<string>();
  for (const { priority } of onePerPriority) {
    const label = lane("Ready").getByText(`P${priority}`, { exact: true });
    colours.add(await label.evaluate((element) => getComputedStyle(element).color));
  }
  assert.equal(colours.size, 5);
});

scenario("the CLI's writes appear with no reload, and leave a search that is being typed alone", async () => {
  const ada = await withSkein();
  await ada.browse();
  await sees("No strands yet");
  let loads = 0;
  page.on("load", () => loads++);
  const id = await ada.ok("create", "Mend the roof");
  await sees("Mend the roof", lane("Ready"));
  await page.getByRole("searchbox").pressSequentially("Me");
  await ada.ok("claim", id);
  await sees("Held by ada", lane("Best matches"));
  await page.keyboard.type("nd");
  assert.equal(await page.getByRole("searchbox").inputValue(), "Mend");
  await ada.ok("close", id);
  await sees("closed", lane("Best matches"));
  assert.deepEqual(await linkedStrands(), [id]);
  assert.equal(loads, 0);
});

scenario("filters and search narrow the board, combine, and outlast a reload", async () => {
  const ada = await withSkein();
  await ada.import([
    { title: "a", issue_type: "bug", priority: 0, labels: ["roof"] },
    { title: "b", issue_type: "bug", assignee: "bob" },
    { title: "c", labels: ["roof"], notes: "The GUTTER leaks", status: "closed" },
  ]);
  await ada.browse();
  const filters: { set: (value: string) => Promise<unknown>; value: string; expected: string[] }[] = [
    { set: (value) => page.getByRole("searchbox").fill(value), value: "gutter", expected: ["c"] },
    { set: (value) => menu("Type").selectOption(value), value: "bug", expected: ["a", "b"] },
    { set: (value) => menu("Priority").selectOption(value), value: "0", expected: ["a"] },
    { set: (value) => menu("Label").selectOption(value), value: "roof", expected: ["a", "c"] },
    { set: (value) => menu("Assignee").selectOption(value), value: "bob", expected: ["b"] },
  ];
  for (const { set, value, expected } of filters) {
    await set(value);
    await becomes(sortedStrands, expected);
    await set("");
    await becomes(sortedStrands, ["a", "b", "c"]);
  }
  await menu("Type").selectOption("bug");
  await menu("Label").selectOption("roof");
  await becomes(sortedStrands, ["a"]);
  await page.reload();
  assert.deepEqual(await linkedStrands(), ["a"]);
  assert.equal(await menu("Label").inputValue(), "roof");
});

scenario("a long lane is paged, and its pages hold each strand of the filter once", async () => {
  const ada = await withSkein();
  const ids = Array.from({ length: 150 }, (_, n) => `s${100 + n}`);
  const labelled = ids.map((title) => ({ title, labels: ["many"] }));
  await ada.import([...labelled, { title: "other" }]);
  await ada.browse("/?label=many");
  const onBoard = await linkedStrands();
  assert.ok(onBoard.length < ids.length / 2);
  await link("All 150").click();
  await link("Next").waitFor();
  const pages = [await linkedStrands()];
  while (await link("Next").count()) {
    await link("Next").click();
    await page.waitForLoadState();
    pages.push(await linkedStrands());
  }
  assert.deepEqual(pages.flat().sort(), ids);
  await link("Previous").click();
  await becomes(linkedStrands, pages.at(-2));
});

scenario("the sync state follows the relay, and what was written offline arrives later", async () => {
  const relay = await ui.startRelay();
  const ada = await withSkein("--sync-server", relay.announced);
  const bob = new Person("bob");
  const secret = await ada.json("secret");
  await bob.ok("init", "--join", secret.doc_id, "--sync-server", relay.announced);
  await ada.browse();
  const banner = page.getByRole("banner");
  await sees("In sync", banner);
  const id = await bob.ok("create", "From afar");
  await link("From afar").click();

  await relay.stop();
  await sees("Offline", banner);
  await field("Comment").fill("Written offline");
  await ui.submit(ui.button("Comment"));
  assert.match(await banner.innerText(), /Offline/);

  // The relay comes back on the same port.
  await ui.startRelay(new URL(relay.announced).host);
  await sees("In sync", banner);
  assert.match(await bob.ok("show", id), /Written offline/);
});

scenario("with no relay the board says so, and it says when braid has stopped", async () => {
  const ada = await withSkein();
  const server = await ada.browse();
  await sees("Local only", page.getByRole("banner"));
  assert.equal(await page.getByRole("alert").count(), 0);
  ui.allowFault(/ERR_CONNECTION_|ERR_EMPTY_RESPONSE/);
  await server.stop();
  await sees("not answering", page.getByRole("alert"));
});

scenario("after a restart the page asks for the new address, and goes on once that has been opened", async () => {
  const ada = await withSkein();
  const id = await ada.ok("create", "Roof");
  const first = await ada.browse(ui.pathTo("strand", id));
  await field("Comment").fill("Typed before");
  ui.allowFault(/ERR_CONNECTION_|ERR_EMPTY_RESPONSE|status of 401/);
  await first.stop();
  const second = await ada.startUi("--listen", new URL(first.announced).host);

  await sees(/restarted.*new address/, page.locator("#lost"));
  await ui.refused(ui.button("Comment"), /nothing was saved.*restarted/);
  await page.evaluate((url) => fetch(url).then(() => {}), second.announced);
  await page.locator("#lost").waitFor({ state: "hidden" });
  await ui.submit(ui.button("Comment"));
  assert.match(await ada.ok("show", id), /Typed before/);
});

scenario("epics show their progress, and lead to a board of their own", async () => {
  const ada = await withSkein();
  await ada.import([{ title: "house", issue_type: "epic" }, { title: "walls" }, { title: "roof" }, { title: "lone" }]);
  for (const part of ["walls", "roof"]) await ada.ok("dep", "add", part, "house", "--type", "parent-child");
  await ada.ok("close", "walls");
  await ada.browse();
  await navigate("Epics");
  await sees("1 of 2 closed");
  const progress = await page.getByRole("progressbar").evaluate((bar: HTMLProgressElement) => bar.position);
  assert.equal(progress, 0.5);
  await ada.ok("close", "roof");
  await sees("2 of 2 closed");

  await link("Board", page.getByRole("main")).click();
  await sees("2 of 4 strands");
  assert.deepEqual(await sortedStrands(), ["roof", "walls"]);
  await menu("Epic").selectOption("");
  await becomes(sortedStrands, ["house", "lone", "roof", "walls"]);
});

scenario("a change on another replica reaches an open board through a relay", async () => {
  const relay = await ui.startRelay();
  const ada = await withSkein("--sync-server", relay.announced);
  const id = await ada.ok("create", "Mend the roof");
  const bob = new Person("bob");
  await bob.ok("init", "--join", (await ada.json("secret")).doc_id, "--sync-server", relay.announced);
  await ada.browse();
  await sees("Mend the roof", lane("Ready"));

  await bob.ok("claim", id, "--lease", "8h");
  await sees("Held by bob", lane("In progress"));
  await sees("lease ends in 8 h", lane("In progress"));
  await bob.ok("close", id);
  await sees("Mend the roof", lane("Closed"));
});

scenario("a search is ranked, finds a word that is half typed, and says when nothing matches", async () => {
  const ada = await withSkein();
  await ada.import([
    { id: "mention", title: "Paint the shed", priority: 0, notes: "Mind the gutter" },
    { id: "best", title: "Gutters leaking at the porch", priority: 4, status: "closed" },
    { id: "partial", title: "Order a leakproof tarp" },
  ]);
  await ada.browse();
  await sees("3 strands");
  const search = page.getByRole("searchbox");

  await search.fill("leaks gutter");
  await becomes(linkedStrands, ["best", "mention"]);
  await sees("2 of 3 strands");
  await sees("Mind the gutter");
  await search.fill("leak");
  await becomes(linkedStrands, ["best", "partial"]);
  await search.fill("?!");
  await sees("Nothing matches");
  await link("Show all 3 strands").click();
  await lane("Ready").waitFor();
});

scenario("Ready has woken work as `braid ready` does, and marks work that has just been freed", async () => {
  const ada = await withSkein();
  await ada.import([
    { title: "woken", status: "deferred", defer_until: "2020-01-01T00:00:00Z" },
    { title: "asleep", status: "deferred", defer_until: "2099-01-01T00:00:00Z" },
    { title: "blocker" },
    { title: "freed" },
    { title: "ancient", status: "closed", closed_at: "2020-01-01T00:00:00Z" },
    { title: "stale", dependencies: [ui.edge("ancient")] },
  ]);
  await ada.ok("dep", "add", "freed", "blocker");
  await ada.ok("close", "blocker");
  await ada.browse();

  const ready: { id: string }[] = await ada.json("ready");
  assert.deepEqual(
    await linkedStrands(lane("Ready")),
    ready.map(({ id }) => id),
  );
  assert.equal(await lane("Ready").getByRole("heading").innerText(), "Ready\n3");
  assert.deepEqual(await linkedStrands(lane("Deferred")), ["asleep"]);
  assert.equal(await lane("Deferred").getByRole("heading").innerText(), "Deferred\n1");
  await sees("freed just now", page.locator("#card-freed"));
  assert.doesNotMatch(await page.locator("#card-stale").innerText(), /freed/);
});

scenario("a cycle is noticed on every page that it affects, for as long as it lasts", async () => {
  const ada = await withSkein();
  await ada.import([{ title: "hen" }, { title: "egg" }]);
  await ada.ok("dep", "add", "hen", "egg");
  await ada.browse();
  await ada.ok("dep", "add", "egg", "hen");
  const notice = page.getByText(/A cycle: egg, hen wait for each other/);
  await notice.waitFor();
  for (const path of ["/graph", ui.pathTo("strand", "hen"), "/"]) {
    await ui.visit(path);
    await notice.waitFor();
  }
  await ada.ok("dep", "remove", "egg", "hen");
  await notice.waitFor({ state: "detached" });
});

scenario("Activity has the log, newest first, with filters, pages and a way to each change", async () => {
  const ada = await withSkein();
  await ada.import(Array.from({ length: 60 }, (_, n) => ({ title: `old${n}` })));
  await ada.browse();
  await navigate("Activity");
  await ada.as("an-agent", "claim", "old1");
  await ada.ok("update", "old2", "--notes", "Use slate");
  const rows = page.locator("#activity li");
  await becomes(async () => (await linkedStrands()).slice(0, 2), ["old2", "old1"]);
  await sees("an-agent claimed", rows.nth(1));
  assert.equal(await rows.count(), 50);
  await link("Earlier").click();
  await link("Latest").waitFor();
  assert.equal(await rows.count(), 12);

  await field("By").fill("nobody");
  await sees("Nothing matches");
  await field("By").fill("ada");
  await becomes(linkedStrands, ["old2"]);
  await link("Diff").click();
  await sees("Use slate", page.getByRole("insertion"));
});

scenario("a search for an id finds that strand first, and then those that mention it", async () => {
  const ada = await ui.withSkein();
  await ada.import([
    { id: "br-db", title: "Database", priority: 4 },
    { id: "br-a", title: "Mentions", description: "After br-db, since br-db has the tables" },
    { id: "br-b", title: "Unrelated", description: "See br-a" },
  ]);
  await ada.browse("/?q=br-db");
  assert.deepEqual(await ui.linkedStrands(), ["br-db", "br-a"]);
});

scenario("at a phone's width, a lane with cards is in view before an empty one", async () => {
  const ada = await ui.withSkein();
  await ada.import([{ title: "done", status: "closed" }]);
  await page.setViewportSize(ui.PHONE);
  await ada.browse();
  const { x, width } = await ui.boxOf(page.locator(".card"));
  assert.ok(x + width < ui.PHONE.width);
});
