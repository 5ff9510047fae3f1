// Browser tests of the board, the sync state, the graph and the epics.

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
  await sees("ada", lane("In progress"));
  await page.keyboard.type("nd");
  assert.equal(await page.getByRole("searchbox").inputValue(), "Mend");
  await ada.ok("close", id);
  await sees("Mend the roof", lane("Closed"));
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
    { set: (value) => field("Label").fill(value), value: "roof", expected: ["a", "c"] },
    { set: (value) => field("Assignee").fill(value), value: "bob", expected: ["b"] },
  ];
  for (const { set, value, expected } of filters) {
    await set(value);
    await becomes(sortedStrands, expected);
    await set("");
    await becomes(sortedStrands, ["a", "b", "c"]);
  }
  await menu("Type").selectOption("bug");
  await field("Label").fill("roof");
  await becomes(sortedStrands, ["a"]);
  await page.reload();
  assert.deepEqual(await linkedStrands(), ["a"]);
  assert.equal(await field("Label").inputValue(), "roof");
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

scenario("the graph draws each edge, apart and in order, and epics show their progress", async () => {
  const ada = await withSkein();
  await ada.import([{ title: "house", issue_type: "epic" }, { title: "walls" }, { title: "roof" }, { title: "lone" }]);
  await ada.ok("dep", "add", "roof", "walls");
  for (const part of ["walls", "roof"]) await ada.ok("dep", "add", part, "house", "--type", "parent-child");
  await ada.browse();
  await navigate("Graph");
  await becomes(sortedStrands, ["house", "roof", "walls"]);
  const arrows = page.locator("main svg [marker-end]");
  assert.equal(await arrows.count(), 3);
  const walls = await link("walls").boundingBox();
  const roof = await link("roof").boundingBox();
  assert.ok(walls && roof);
  const wallsAreLeftOfRoof = walls.x + walls.width < roof.x;
  const wallsAreAboveRoof = walls.y + walls.height < roof.y;
  assert.ok(wallsAreLeftOfRoof || wallsAreAboveRoof);

  await ada.ok("close", "walls");
  await becomes(sortedStrands, ["house", "roof"]);
  await link("Show closed").click();
  await link("walls").click();
  await ui.heading("walls").waitFor();

  await navigate("Epics");
  await sees("1 of 2 closed");
  const progress = await page.getByRole("progressbar").evaluate((bar: HTMLProgressElement) => bar.position);
  assert.equal(progress, 0.5);
  await ada.ok("close", "roof");
  await sees("2 of 2 closed");
});
