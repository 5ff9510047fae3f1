// Works through a skein with the official TypeScript SDK, which checks each result
// against its tool's output schema. Usage: client.js PATH_TO_BRAID

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { ResourceUpdatedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

type Json = Record<string, unknown>;

const braid = process.argv[2];
const transport: Transport = new StdioClientTransport({ command: braid, args: ["mcp", "--enable-destructive"] });
transport.setProtocolVersion = (revision: string): void => console.log(revision);
const client = new Client({ name: "typescript-sdk", version: "1" });
await client.connect(transport);

const { tools } = await client.listTools();
assert.equal(tools.length, 20);
const uncalled = new Set(tools.map((tool) => tool.name));

async function call(tool: string, args: Json = {}): Promise<Json> {
  const result = await client.callTool({ name: `braid_${tool}`, arguments: args });
  assert.ok(!result.isError, JSON.stringify(result));
  uncalled.delete(`braid_${tool}`);
  return result.structuredContent as Json;
}

async function read(uri: string): Promise<Json> {
  const [content] = (await client.readResource({ uri })).contents;
  assert.ok(content.mimeType === "application/json" && "text" in content);
  return JSON.parse(content.text);
}

const { id: first, sync } = await call("create", { title: "First", labels: ["sdk"] });
assert.equal(sync, "offline");
const { id } = await call("create", { title: "Second", parent: first });
await call("dep_add", { id, target: first });
await call("update", { id, append_notes: "a note" });
await call("comment", { id, text: "a comment" });
for (const tool of ["show", "dep_list", "dep_tree"]) await call(tool, { id: first });
for (const tool of ["ready", "blocked"]) assert.equal((await call(tool)).total, 1);
assert.equal((await call("search", { text: "A COMMENT", detail: "full" })).total, 1);
assert.ok((await call("list", { limit: 1 })).next_cursor);
// A child that its parent blocks is a deadlock.
assert.deepEqual(await call("dep_cycles"), { cycles: [[first, id].sort()] });
await call("dep_remove", { id, target: first, type: "parent-child" });
assert.deepEqual(await call("dep_cycles"), { cycles: [] });
for (const tool of ["defer", "undefer", "close", "reopen"]) await call(tool, { ids: [id] });
const { jsonl } = await call("export");
await call("delete", { ids: [id] });
assert.equal((await call("import", { jsonl })).imported, 2);
assert.deepEqual([...uncalled], []);

const refusal = await client.callTool({ name: "braid_show", arguments: { id: "nothing" } });
assert.ok(refusal.isError && JSON.stringify(refusal.content).includes("no issue matching"));

assert.equal((await client.listResources()).resources.length, 2);
assert.equal((await client.listResourceTemplates()).resourceTemplates[0].uriTemplate, "braid://strand/{id}");
assert.equal((await read(`braid://strand/${id}`)).notes, "a note");
assert.equal((await read("braid://skein")).name, "demo");

const updated = new Promise<string>((resolve, reject) => {
  client.setNotificationHandler(ResourceUpdatedNotificationSchema, (notice) => resolve(notice.params.uri));
  setTimeout(() => reject(new Error("no notification came")), 60_000).unref();
});
await client.subscribeResource({ uri: "braid://ready" });
execFileSync(braid, ["close", String(first), "--reason", "closed by the client"]);
const queue = (await read(await updated)).strands as Json[];
assert.deepEqual(
  queue.map((strand) => strand.id),
  [id],
);
await client.unsubscribeResource({ uri: "braid://ready" });
await client.close();
