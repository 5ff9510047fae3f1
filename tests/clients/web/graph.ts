// Browser tests of the dependency graph.

import assert from "node:assert/strict";
import * as ui from "./support.js";
import { becomes, boxOf, edge, link, page, panel, pathTo, scenario, sees, withSkein } from "./support.js";

const drawn = () => ui.linkedStrands(page.locator("#graph"));
const sortedDrawn = async () => (await drawn()).sort();
const box = (id: string) => page.locator(`#graph a[href="${pathTo("strand", id)}"]`);
const childOf = (parent: string) => edge(parent, "parent-child");

/** `count` strands, whose ids are `prefix` and a number. */
function many(prefix: string, count: number, fields: (n: number) => object) {
  return Array.from({ length: count }, (_, n) => ({ title: `${prefix}${n}`, ...fields(n) }));
}

scenario("each edge is drawn, and only blocking edges set the order", async () => {
  const ada = await withSkein();
  await ada.import([
    { title: "house", issue_type: "epic" },
    { title: "walls", dependencies: [childOf("house")] },
    { title: "roof", dependencies: [childOf("house"), edge("walls")] },
    { title: "idea", dependencies: [edge("roof", "discovered-from")] },
    { title: "lone" },
  ]);
  await ada.browse();
  await ui.navigate("Graph");
  await becomes(sortedDrawn, ["house", "idea", "roof", "walls"]);
  assert.equal(await page.locator("#graph :is([marker-end], [marker-start])").count(), 4);
  const [walls, roof, idea] = await Promise.all(["walls", "roof", "idea"].map((id) => boxOf(box(id))));
  assert.ok(walls.x + walls.width < roof.x);
  assert.equal(idea.x, walls.x);

  await ada.ok("close", "walls");
  await becomes(sortedDrawn, ["house", "idea", "roof"]);
  await link("Show closed").click();
  await box("walls").click();
  await ui.heading("walls").waitFor();
});

scenario("an epic's graph and page have its open children first, and what they wait for outside it", async () => {
  const ada = await withSkein();
  await ada.import([
    { title: "epic", issue_type: "epic" },
    { title: "permit" },
    ...many("done", 240, () => ({ status: "closed", dependencies: [childOf("epic")] })),
    ...many("open", 10, (n) => ({ dependencies: n === 0 ? [childOf("epic"), edge("permit")] : [childOf("epic")] })),
  ]);
  await ada.browse(pathTo("graph", "epic"));
  const firstPage = await drawn();
  assert.equal(firstPage.filter((id) => id.startsWith("open")).length, 10);
  assert.ok(firstPage.includes("permit"));
  assert.deepEqual(await ui.linkedStrands(panel("Unblock first")), ["permit"]);
  await sees("Other pages have 0 open and 132 closed");

  await ui.visit(pathTo("strand", "epic"));
  const rows = await panel("Dependencies").getByRole("listitem").allInnerTexts();
  assert.match(rows[0], /open0\s+waiting/);
  assert.match(rows[9], /open9\s+open/);
  assert.match(rows[10], /done0\s+closed/);
  await link("150 more, 150 of them closed").click();
  await link("All 240").waitFor();
});

scenario("a large graph starts with the blockers that free most, and its pages have every strand", async () => {
  const ada = await withSkein();
  const strands = [
    ...many("small", 70, () => ({ priority: 0 })),
    ...many("after", 70, (n) => ({ priority: 0, dependencies: [edge(`small${n}`)] })),
    { title: "wide", priority: 4 },
    ...many("fan", 3, () => ({ priority: 4, dependencies: [edge("wide")] })),
    ...many("chain", 6, (n) => ({ priority: 4, dependencies: n > 0 ? [edge(`chain${n - 1}`)] : [] })),
    ...many("old", 130, () => ({ priority: 0, status: "closed", dependencies: [edge("wide", "related")] })),
  ];
  await ada.import(strands);
  await ada.browse("/graph?closed=1");
  const roots = await ui.linkedStrands(panel("Unblock first"));
  assert.deepEqual(roots.slice(0, 2), ["chain0", "wide"]);
  await sees("holds up 5, frees 1 at once");
  await sees("holds up 3, frees 3 at once");
  await sees("Other pages have 30 open and 130 closed");

  const seen = await drawn();
  assert.ok(seen.includes("chain5") && !seen.some((id) => id.startsWith("old")));
  for (const first of [121, 241]) {
    await link("Next").click();
    await sees(`Strands ${first} to`);
    await page.waitForLoadState();
    seen.push(...(await drawn()));
  }
  assert.deepEqual(seen.sort(), strands.map(({ title }) => title).sort());
});

scenario("a strand's graph opens with that strand in view, and no arrow crosses a box", async () => {
  const ada = await withSkein();
  await ada.import(many("s", 60, (n) => ({ dependencies: n > 0 ? [edge(`s${n - 1}`), edge("s0")] : [] })));
  await ada.browse(pathTo("graph", "s40"));
  await becomes(async () => {
    const { x, width } = await boxOf(box("s40"));
    return x > 0 && x + width < 1440;
  }, true);

  const crossings = await page.locator("#graph svg").evaluate((svg) => {
    const { left, top } = svg.getBoundingClientRect();
    const boxes = [...svg.querySelectorAll(".box")].map((rectangle) => rectangle.getBoundingClientRect());
    const isInABox = (x: number, y: number) =>
      boxes.some((box) => x > box.left + 2 && x < box.right - 2 && y > box.top + 2 && y < box.bottom - 2);
    let count = 0;
    for (const path of svg.querySelectorAll<SVGPathElement>(".curve")) {
      for (let distance = 0; distance < path.getTotalLength(); distance += 100) {
        const point = path.getPointAtLength(distance);
        if (isInABox(left + point.x, top + point.y)) count += 1;
      }
    }
    return count;
  });
  assert.equal(crossings, 0);
});

scenario("the children of a blocked epic are shown to wait, and count for its blocker", async () => {
  const ada = await withSkein();
  await ada.import([
    { title: "pair" },
    ...many("half", 2, () => ({ dependencies: [edge("pair")] })),
    { title: "gate" },
    { title: "epic", issue_type: "epic", dependencies: [edge("gate")] },
    ...many("part", 5, () => ({ dependencies: [edge("epic", "parent-child")] })),
    { title: "alone" },
  ]);
  await ada.browse("/graph");
  assert.deepEqual(await ui.linkedStrands(panel("Unblock first")), ["gate", "pair"]);
  await sees("holds up 6, frees 1 at once");
  await sees("parent waits", box("part0"));
  await sees("It leaves out 1 open strand with no edge");

  await ui.navigate("Board");
  await sees("parent waits", link("part0", ui.lane("Ready")));
});
