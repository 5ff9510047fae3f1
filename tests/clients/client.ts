// Drives `braid mcp` with the official TypeScript SDK, which checks each result against its tool's output schema.
// It calls every tool, reads and subscribes to resources, and prints the MCP revision that it spoke.
// Usage: client.js PATH_TO_BRAID

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { ResourceUpdatedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

type Json = Record<string, unknown>;

const NOTIFICATION_TIMEOUT_MS = 60_000;

const braid = process.argv[2];
const transport: Transport = new StdioClientTransport({ command: braid, args: ["mcp", "--enable-destructive"] });
// The SDK calls this with the revision that the two sides agreed on.
transport.setProtocolVersion = (revision: string): void => console.log(revision);
const client = new Client({ name: "typescript-sdk", version: "1" });
await client.connect(transport);

const { tools } = await client.listTools();
assert.equal(tools.length, 20);
const uncalledTools = new Set(tools.map((tool) => tool.name));

/** Calls a tool that must succeed, and returns its structured result. */
async function call(tool: string, args: Json = {}): Promise<Json> {
  const result = await client.callTool({ name: `braid_${tool}`, arguments: args });
  assert.ok(!result.isError, JSON.stringify(result));
  uncalledTools.delete(`braid_${tool}`);
  return result.structuredContent as Json;
}

/** Reads a resource that must be JSON. */
async function read(uri: string): Promise<Json> {
  const [content] = (await client.readResource({ uri })).contents;
  assert.ok(content.mimeType === "application/json" && "text" in content);
  return JSON.parse(content.text);
}

// Create and edit a parent, and a child that the parent also blocks.
const { id: parent, sync } = await call("create", { title: "First", labels: ["sdk"] });
assert.equal(sync, "offline");
const { id: child } = await call("create", { title: "Second", parent });
await call("dep_add", { id: child, target: parent });
await call("update", { id: child, append_notes: "a note" });
await call("comment", { id: child, text: "a comment" });

// Query them.
for (const tool of ["show", "dep_list", "dep_tree"]) {
  await call(tool, { id: parent });
}
for (const tool of ["ready", "blocked"]) {
  const { total } = await call(tool);
  assert.equal(total, 1);
}
const found = await call("search", { text: "A COMMENT", detail: "full" });
assert.equal(found.total, 1);
const firstPage = await call("list", { limit: 1 });
assert.ok(firstPage.next_cursor);

// A parent waits for its child, and this child waits for its parent. That is a cycle until one edge is removed.
assert.deepEqual(await call("dep_cycles"), { cycles: [[parent, child].sort()] });
await call("dep_remove", { id: child, target: parent, type: "parent-child" });
assert.deepEqual(await call("dep_cycles"), { cycles: [] });

// Change the child's status, delete it, and bring it back from an export.
for (const tool of ["defer", "undefer", "close", "reopen"]) {
  await call(tool, { ids: [child] });
}
const { jsonl } = await call("export");
await call("delete", { ids: [child] });
const { imported } = await call("import", { jsonl });
assert.equal(imported, 2);
assert.deepEqual([...uncalledTools], []);

// A call that fails is a result with `isError`, not an exception.
const refusal = await client.callTool({ name: "braid_show", arguments: { id: "nothing" } });
assert.ok(refusal.isError);
assert.ok(JSON.stringify(refusal.content).includes("no issue matching"));

// List and read the resources.
const { resources } = await client.listResources();
assert.equal(resources.length, 2);
const { resourceTemplates } = await client.listResourceTemplates();
assert.equal(resourceTemplates[0].uriTemplate, "braid://strand/{id}");
const childRecord = await read(`braid://strand/${child}`);
assert.equal(childRecord.notes, "a note");
const skein = await read("braid://skein");
assert.equal(skein.name, "demo");

// Another process closes the blocker, and the subscriber is told of it.
const updatedUri = new Promise<string>((resolve, reject) => {
  client.setNotificationHandler(ResourceUpdatedNotificationSchema, (notice) => resolve(notice.params.uri));
  const timer = setTimeout(() => reject(new Error("no notification came")), NOTIFICATION_TIMEOUT_MS);
  timer.unref();
});
await client.subscribeResource({ uri: "braid://ready" });
execFileSync(braid, ["close", String(parent), "--reason", "closed by the client"]);
const ready = await read(await updatedUri);
const readyIds = (ready.strands as Json[]).map((strand) => strand.id);
assert.deepEqual(readyIds, [child]);
await client.unsubscribeResource({ uri: "braid://ready" });
await client.close();
