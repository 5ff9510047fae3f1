// The client that the MCP conformance suite runs in its `auth/` scenarios. It acts as a person would:
// it types braid's commands, follows the sign-in link, and signs in again when braid says to.
// All of MCP and OAuth is braid's. Usage: sign-in.js PATH_TO_BRAID MCP_URL

import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

type Ending = { code: number | null; stdout: string; stderr: string };
type Command = { line: (pattern: RegExp) => Promise<string | undefined>; ended: Promise<Ending> };

const [braid, url] = process.argv.slice(2);
const children: ChildProcess[] = [];
process.on("exit", () => {
  for (const child of children) child.kill();
});

/** Starts a command, and writes what it said to stderr when it ends. */
function start(args: string[], input = ""): Command {
  const child = spawn(braid, args);
  children.push(child);
  child.stdin.end(input);
  const reader = createInterface(child.stdout);
  const lines: string[] = [];
  reader.on("line", (line) => lines.push(line));
  const ended = Promise.all([once(child, "close"), text(child.stderr)]).then(([[code], stderr]): Ending => {
    const stdout = lines.join("\n");
    console.error(`$ braid ${args.join(" ")}\n${stdout}\n${stderr}`);
    return { code, stdout, stderr };
  });
  const line = (pattern: RegExp): Promise<string | undefined> =>
    new Promise((resolve) => {
      reader.on("line", (line) => pattern.test(line) && resolve(line.match(pattern)?.[0]));
      reader.on("close", () => resolve(undefined));
    });
  return { line, ended };
}

async function ok(...args: string[]): Promise<string> {
  const { code, stdout } = await start(args).ended;
  assert.equal(code, 0);
  return stdout;
}

/** Some scenarios forgive any failure of the client, so the tests read which one it was. */
function giveUp(why: string): never {
  console.log(`gave up: ${why}`);
  process.exit(1);
}

let signIns = 0;

async function signIn(): Promise<void> {
  if (++signIns > 2) giveUp("signing in does not help");
  const given: Record<string, string> = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
  const args = ["mcp", "login", id, "--no-browser"];
  if (given.client_id) args.push("--client-id", given.client_id, "--client-secret-file", "-");
  if (process.env.MCP_CONFORMANCE_SCENARIO === "auth/basic-cimd") {
    args.push("--client-metadata-url", "https://conformance-test.local/client-metadata.json");
  }
  const login = start(args, given.client_secret);
  const link = await login.line(/^http\S+$/);
  if (link) await fetch(link); // The mock consents at once, and redirects to braid's listener.
  const { code, stderr } = await login.ended;
  if (code === 1) giveUp(`refused ${link ? "after" : "before"} the redirect: ${stderr}`);
  assert.equal(code, 0);
}

async function signedIn(...args: string[]): Promise<string> {
  for (;;) {
    const { code, stdout, stderr } = await start(args).ended;
    if (code === 0) return stdout;
    assert.match(stdout + stderr, /braid mcp login|not_ready/);
    await signIn();
  }
}

const relay = await start(["relay", "--listen", "127.0.0.1:0", "--database", "relay.db"]).line(/ws:\S+/);
assert.ok(relay);
await ok("node", "init", "--name", "tester", "--relay", relay);
const id = await ok("capability", "add", "mock", "--url", url);
await signedIn("mcp", "discover", id);
await ok("mcp", "pin", id, "test-tool");
await ok("mcp", "allow-remote", id);
await signedIn("share", "tools", id, "test-tool", "--mode", "auto");
assert.ok(await start(["node", "run"]).line(/^node running$/));
const { result } = JSON.parse(await signedIn("call", id, "--args", "{}", "--wait", "30", "--json"));
assert.deepEqual(result.content, [{ type: "text", text: "test" }]);
process.exit(0);
