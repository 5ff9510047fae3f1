// A mock MCP server on loopback whose tools a test chooses, and two people: one shares the tools, and one calls them.

import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { atEnd, becomes, Person, startRelay } from "./support.js";

export const TOKEN = "an-access-token";

/** The definition of a tool that takes one string. */
export const tool = (name: string, description = `Does ${name}`) => ({
  name,
  description,
  inputSchema: { type: "object", properties: { text: { type: "string", description } } },
});

type Tool = ReturnType<typeof tool>;
type Header = { name: string; value: string };
type Reply = { status: number; body?: object; headers?: Record<string, string> };
type Upstream = {
  url: string;
  /** What `tools/list` returns. A test may change it. */
  tools: Tool[];
  /** The path of each HTTP request so far. */
  paths: string[];
  /** The arguments of each `tools/call` so far. */
  calls: unknown[];
};

const METHOD_NOT_FOUND = -32601;

/** Acts as an OAuth server that consents to everything. Returns `undefined` if `url` is not one of its endpoints. */
function answerOAuth(upstream: Upstream, url: URL, body: string): Reply | undefined {
  const { origin, pathname, searchParams } = url;
  if (pathname.includes("oauth-protected-resource")) {
    return { status: 200, body: { resource: upstream.url, authorization_servers: [origin] } };
  }
  if (pathname.includes("oauth-authorization-server")) {
    const metadata = {
      issuer: origin,
      authorization_endpoint: `${origin}/authorize`,
      token_endpoint: `${origin}/token`,
      registration_endpoint: `${origin}/register`,
      response_types_supported: ["code"],
      code_challenge_methods_supported: ["S256"],
    };
    return { status: 200, body: metadata };
  }
  if (pathname === "/register") {
    return { status: 201, body: { ...JSON.parse(body), client_id: "braid" } };
  }
  if (pathname === "/token") {
    return { status: 200, body: { access_token: TOKEN, token_type: "Bearer", expires_in: 3600 } };
  }
  if (pathname === "/authorize") {
    const grant = new URLSearchParams({ code: "granted", state: searchParams.get("state") ?? "" });
    return { status: 302, headers: { location: `${searchParams.get("redirect_uri")}?${grant}` } };
  }
  return undefined;
}

/** Refuses a request that lacks the required header. Returns `undefined` if the request may go on. */
function refuseWithoutHeader(request: IncomingMessage, required?: Header): Reply | undefined {
  if (!required || request.headers[required.name] === required.value) return undefined;
  if (required.name === "authorization") {
    return { status: 401, body: {}, headers: { "www-authenticate": "Bearer" } };
  }
  return { status: 403 };
}

function answerMcp(upstream: Upstream, request: IncomingMessage, body: string): Reply {
  if (request.method !== "POST") return { status: 405 };
  const { id, method, params } = JSON.parse(body);
  const isNotification = id === undefined;
  if (isNotification) return { status: 202 };
  if (method === "tools/call") upstream.calls.push(params.arguments);

  const serverInfo = { name: "mock", version: "1" };
  const results: Record<string, object> = {
    initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo },
    "tools/list": { tools: upstream.tools },
    "tools/call": { content: [{ type: "text", text: "it ran" }] },
  };
  const result = results[method];
  const outcome = result ? { result } : { error: { code: METHOD_NOT_FOUND, message: "no such method" } };
  return { status: 200, body: { jsonrpc: "2.0", id, ...outcome } };
}

/** Starts the mock server, which is also its own OAuth server. MCP requests must have `requiredHeader`, if given. */
export async function startUpstream(tools: Tool[], requiredHeader?: Header): Promise<Upstream> {
  const upstream: Upstream = { url: "", tools, paths: [], calls: [] };
  const server = createServer(async (request, response) => {
    const url = new URL(request.url ?? "", upstream.url);
    const body = await text(request);
    upstream.paths.push(url.pathname);
    const reply =
      answerOAuth(upstream, url, body) ??
      refuseWithoutHeader(request, requiredHeader) ??
      answerMcp(upstream, request, body);
    response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
    response.end(JSON.stringify(reply.body));
  });
  server.listen(0, "127.0.0.1");
  await once(server, "listening");
  atEnd(() => {
    server.close();
    server.closeAllConnections();
  });
  const { port } = server.address() as AddressInfo;
  upstream.url = `http://127.0.0.1:${port}/mcp`;
  return upstream;
}

/** Ada and Bob, each with a node and no skein. Neither is the other's contact. */
export async function withTwoNodes() {
  const relay = await startRelay();
  const ada = new Person("ada");
  const bob = new Person("bob");
  for (const person of [ada, bob]) {
    await person.ok("node", "init", "--name", person.name, "--relay", relay.announced);
  }
  return { ada, bob, relay };
}

/** Ada, whose node runs, and her contact Bob. She has allowed a server, and pinned the first of its tools. */
export async function withSharing(tools: Tool[], name = "mock") {
  const { ada, bob, relay } = await withTwoNodes();
  const upstream = await startUpstream(tools);
  await ada.ok("contact", "add", "bob", await bob.ok("node", "card"));
  await bob.ok("contact", "add", "ada", await ada.ok("node", "card"));
  const id = await ada.ok("capability", "add", name, "--url", upstream.url);
  await ada.ok("mcp", "allow-remote", id);
  await ada.ok("mcp", "discover", id);
  await ada.ok("mcp", "pin", id, tools[0].name);
  const node = await ada.start(/^node running$/, "node", "run");

  /** Returns Bob's offers, sorted, each as `NAME MODE`. */
  async function listOffers(): Promise<string[]> {
    const offers: { name: string; mode: string }[] = await bob.json("offers");
    return offers.map((offer) => `${offer.name} ${offer.mode}`).sort();
  }

  /** Waits until Bob has exactly these offers. */
  const waitForOffers = (...expected: string[]) => becomes(listOffers, expected);

  /** Bob calls the pinned tool, and waits up to `waitSeconds` for the answer. */
  async function call(
    args = "{}",
    { waitSeconds = 20 } = {},
  ): Promise<{ request: string; status: string; reason?: string }> {
    const { stdout } = await bob.run(["call", id, "--args", args, "--wait", String(waitSeconds), "--json"]);
    return JSON.parse(stdout);
  }

  return { ada, bob, relay, node, upstream, id, waitForOffers, call };
}
