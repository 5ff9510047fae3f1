// The board, the sync state, the graph and the epics.

import assert from "node:assert/strict";
import * as ui from "./support.js";
import { becomes, field, go, lane, link, menu, Person, page, scenario, sees, strands, withSkein } from "./support.js";

const sorted = async () => (await strands()).sort();

scenario("each status has a lane, ready work is apart from blocked, and each priority has a colour", async () => {
  const ada = await withSkein();
  const statuses = ["in_progress", "blocked", "deferred", "closed", "review"];
  const priorities = [0, 1, 2, 3, 4].map((priority) => ({ title: `p${priority}`, priority }));
  await ada.import([...priorities, { title: "stuck" }, ...statuses.map((status) => ({ title: status, status }))]);
  await ada.ok("dep", "add", "stuck", "p0");
  await ada.browse();
  assert.deepEqual(await strands(lane("Ready")), ["p0", "p1", "p2", "p3", "p4"]);
  assert.deepEqual(await strands(lane("Waiting")), ["stuck"]);
  for (const status of statuses) assert.deepEqual(await strands(lane(`.*${status.replace("_", " ")}`)), [status]);
  const colour = (label: Element) => getComputedStyle(label).color;
  const colours = priorities.map(({ priority }) => lane("Ready").getByText(`P${priority}`, { exact: true }));
  assert.equal(new Set(await Promise.all(colours.map((label) => label.evaluate(colour)))).size, 5);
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
  await sees("ada", lane("In progress"));
  await page.keyboard.type("nd");
  assert.equal(await page.getByRole("searchbox").inputValue(), "Mend");
  await ada.ok("close", id);
  await sees("Mend the roof", lane("Closed"));
  assert.deepEqual([await strands(), loads], [[id], 0]);
});

scenario("filters and search narrow the board, combine, and outlast a reload", async () => {
  const ada = await withSkein();
  await ada.import([
    { title: "a", issue_type: "bug", priority: 0, labels: ["roof"] },
    { title: "b", issue_type: "bug", assignee: "bob" },
    { title: "c", labels: ["roof"], notes: "The GUTTER leaks", status: "closed" },
  ]);
  await ada.browse();
  const filters: [(value: string) => Promise<unknown>, string, string[]][] = [
    [(value) => page.getByRole("searchbox").fill(value), "gutter", ["c"]],
    [(value) => menu("Type").selectOption(value), "bug", ["a", "b"]],
    [(value) => menu("Priority").selectOption(value), "0", ["a"]],
    [(value) => field("Label").fill(value), "roof", ["a", "c"]],
    [(value) => field("Assignee").fill(value), "bob", ["b"]],
  ];
  for (const [set, value, expected] of filters) {
    await set(value);
    await becomes(sorted, expected);
    await set("");
    await becomes(sorted, ["a", "b", "c"]);
  }
  await menu("Type").selectOption("bug");
  await field("Label").fill("roof");
  await becomes(sorted, ["a"]);
  await page.reload();
  assert.deepEqual([await strands(), await field("Label").inputValue()], [["a"], "roof"]);
});

scenario("a long lane is paged, and its pages hold each strand of the filter once", async () => {
  const ada = await withSkein();
  const ids = Array.from({ length: 150 }, (_, n) => `s${100 + n}`);
  await ada.import([...ids.map((title) => ({ title, labels: ["many"] })), { title: "other" }]);
  await ada.browse("/?label=many");
  assert.ok((await strands()).length < 75);
  await link("All 150").click();
  await link("Next").waitFor();
  const pages = [await strands()];
  while (await link("Next").count()) {
    await link("Next").click();
    await page.waitForLoadState();
    pages.push(await strands());
  }
  assert.deepEqual(pages.flat().sort(), ids);
  await link("Previous").click();
  await becomes(strands, pages.at(-2));
});

scenario("the sync state follows the relay, and what was written offline arrives later", async () => {
  const relay = await ui.startRelay();
  const [ada, bob] = [await withSkein("--sync-server", relay.said), new Person("bob")];
  await bob.ok("init", "--join", (await ada.json("secret")).doc_id, "--sync-server", relay.said);
  await ada.browse();
  const state = page.getByRole("banner");
  await sees("In sync", state);
  const id = await bob.ok("create", "From afar");
  await link("From afar").click();
  await relay.stop();
  await sees("Offline", state);
  await field("Comment").fill("Written offline");
  await ui.submit(ui.button("Comment"));
  assert.match(await state.innerText(), /Offline/);
  await ui.startRelay(new URL(relay.said).host);
  await sees("In sync", state);
  assert.match(await bob.ok("show", id), /Written offline/);
});

scenario("with no relay the board says so, and it says when braid has stopped", async () => {
  const { stop } = await (await withSkein()).browse();
  await sees("Local only", page.getByRole("banner"));
  assert.equal(await page.getByRole("alert").count(), 0);
  ui.excuse(/ERR_CONNECTION_|ERR_EMPTY_RESPONSE/);
  await stop();
  await sees("not answering", page.getByRole("alert"));
});

scenario("the graph draws each edge, apart and in order, and epics show their progress", async () => {
  const ada = await withSkein();
  await ada.import([{ title: "house", issue_type: "epic" }, { title: "walls" }, { title: "roof" }, { title: "lone" }]);
  await ada.ok("dep", "add", "roof", "walls");
  for (const part of ["walls", "roof"]) await ada.ok("dep", "add", part, "house", "--type", "parent-child");
  await ada.browse();
  await go("Graph");
  await becomes(sorted, ["house", "roof", "walls"]);
  assert.equal(await page.locator("main svg [marker-end]").count(), 3);
  const [walls, roof] = [await link("walls").boundingBox(), await link("roof").boundingBox()];
  assert.ok(walls && roof && (walls.x + walls.width < roof.x || walls.y + walls.height < roof.y));
  await ada.ok("close", "walls");
  await becomes(sorted, ["house", "roof"]);
  await link("Show closed").click();
  await link("walls").click();
  await ui.heading("walls").waitFor();

  await go("Epics");
  await sees("1 of 2 closed");
  assert.equal(await page.getByRole("progressbar").evaluate((bar: HTMLProgressElement) => bar.position), 0.5);
  await ada.ok("close", "roof");
  await sees("2 of 2 closed");
});
