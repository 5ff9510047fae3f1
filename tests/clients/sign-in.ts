// The client that the MCP conformance suite runs in its `auth/` scenarios. It acts as a person would:
// it types braid's commands, follows the sign-in link, and signs in again when braid says to.
// braid does all the MCP and OAuth work.
// Usage: sign-in.js PATH_TO_BRAID MCP_URL

import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

type Outcome = { code: number | null; stdout: string; stderr: string };
type RunningCommand = {
  /** Waits for a line of stdout that matches, and returns the match. Returns `undefined` if stdout ends first. */
  waitForLine: (pattern: RegExp) => Promise<string | undefined>;
  outcome: Promise<Outcome>;
};

const MAX_SIGN_INS = 2;
/** The exit code with which `braid mcp login` reports a refusal. */
const EXIT_REFUSED = 1;

const [braid, url] = process.argv.slice(2);
const children: ChildProcess[] = [];
process.on("exit", () => {
  for (const child of children) child.kill();
});

/** Starts a braid command. When it ends, its output is copied to this script's stderr. */
function start(args: string[], input = ""): RunningCommand {
  const child = spawn(braid, args);
  children.push(child);
  child.stdin.end(input);
  const reader = createInterface(child.stdout);
  const lines: string[] = [];
  reader.on("line", (line) => lines.push(line));

  async function waitForOutcome(): Promise<Outcome> {
    const [closeEvent, stderr] = await Promise.all([once(child, "close"), text(child.stderr)]);
    const [code] = closeEvent;
    const stdout = lines.join("\n");
    console.error(`$ braid ${args.join(" ")}\n${stdout}\n${stderr}`);
    return { code, stdout, stderr };
  }

  function waitForLine(pattern: RegExp): Promise<string | undefined> {
    return new Promise((resolve) => {
      reader.on("line", (line) => {
        const match = line.match(pattern);
        if (match) resolve(match[0]);
      });
      reader.on("close", () => resolve(undefined));
    });
  }

  return { waitForLine, outcome: waitForOutcome() };
}

/** Runs a braid command that must succeed, and returns its stdout. */
async function ok(...args: string[]): Promise<string> {
  const { code, stdout } = await start(args).outcome;
  assert.equal(code, 0);
  return stdout;
}

/** Prints the reason and exits. Some scenarios pass however the client fails, so our tests check the reason. */
function giveUp(why: string): never {
  console.log(`gave up: ${why}`);
  process.exit(1);
}

let signIns = 0;

/** Runs `braid mcp login`, and follows the link that it prints. */
async function signIn(): Promise<void> {
  signIns += 1;
  if (signIns > MAX_SIGN_INS) giveUp("signing in does not help");

  // Some scenarios supply the credentials of a client that is already registered.
  const credentials: Record<string, string> = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
  const args = ["mcp", "login", capability, "--no-browser"];
  if (credentials.client_id) args.push("--client-id", credentials.client_id, "--client-secret-file", "-");
  if (process.env.MCP_CONFORMANCE_SCENARIO === "auth/basic-cimd") {
    args.push("--client-metadata-url", "https://conformance-test.local/client-metadata.json");
  }
  const login = start(args, credentials.client_secret);
  const link = await login.waitForLine(/^http\S+$/);
  if (link) await fetch(link); // The mock consents at once, and redirects to braid's listener.
  const { code, stderr } = await login.outcome;
  if (code === EXIT_REFUSED) giveUp(`refused ${link ? "after" : "before"} the redirect: ${stderr}`);
  assert.equal(code, 0);
}

/** Runs a braid command until it succeeds, and signs in each time that it fails for lack of a sign-in. */
async function runSignedIn(...args: string[]): Promise<string> {
  while (true) {
    const { code, stdout, stderr } = await start(args).outcome;
    if (code === 0) return stdout;
    assert.match(stdout + stderr, /braid mcp login|not_ready/);
    await signIn();
  }
}

// Set up a node that has the suite's mock server as a capability.
const relay = start(["relay", "--listen", "127.0.0.1:0", "--database", "relay.db"]);
const relayUrl = await relay.waitForLine(/ws:\S+/);
assert.ok(relayUrl);
await ok("node", "init", "--name", "tester", "--relay", relayUrl);
const capability = await ok("capability", "add", "mock", "--url", url);

// Share the server's tool.
await runSignedIn("mcp", "discover", capability);
await ok("mcp", "pin", capability, "test-tool");
await ok("mcp", "allow-remote", capability);
await runSignedIn("share", "tools", capability, "test-tool", "--mode", "auto");

// Call the tool through the running node.
const node = start(["node", "run"]);
assert.ok(await node.waitForLine(/^node running$/));
const output = await runSignedIn("call", capability, "--args", "{}", "--wait", "30", "--json");
const { result } = JSON.parse(output);
assert.deepEqual(result.content, [{ type: "text", text: "test" }]);
process.exit(0);
