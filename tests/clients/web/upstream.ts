// An MCP server on loopback whose tools a test chooses, and two people who share them.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { atEnd, becomes, Person, startRelay } from "./support.js";

export const TOKEN = "an-access-token";
export const tool = (name: string, description = `Does ${name}`) => ({
  name,
  description,
  inputSchema: { type: "object", properties: { text: { type: "string", description } } },
});

/** With `wants`, it serves only requests that have that header. It is its own authorisation server. */
export async function startUpstream(tools: ReturnType<typeof tool>[], wants?: [string, string]) {
  const upstream = { url: "", tools, paths: [] as string[], calls: [] as unknown[] };
  const server = createServer(async (request, response) => {
    const send = (status: number, body?: object, headers = {}) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
    const [{ pathname, searchParams, origin }, body] = [new URL(request.url ?? "", upstream.url), await text(request)];
    upstream.paths.push(pathname);
    if (pathname.includes("oauth-protected-resource")) {
      return send(200, { resource: upstream.url, authorization_servers: [origin] });
    }
    if (pathname.includes("oauth-authorization-server")) {
      const [authorization_endpoint, token_endpoint] = [`${origin}/authorize`, `${origin}/token`];
      const endpoints = { authorization_endpoint, token_endpoint, registration_endpoint: `${origin}/register` };
      const supported = { response_types_supported: ["code"], code_challenge_methods_supported: ["S256"] };
      return send(200, { issuer: origin, ...endpoints, ...supported });
    }
    if (pathname === "/register") return send(201, { ...JSON.parse(body), client_id: "braid" });
    if (pathname === "/token") return send(200, { access_token: TOKEN, token_type: "Bearer", expires_in: 3600 });
    if (pathname === "/authorize") {
      const grant = new URLSearchParams({ code: "granted", state: searchParams.get("state") ?? "" });
      return send(302, undefined, { location: `${searchParams.get("redirect_uri")}?${grant}` });
    }
    if (wants && request.headers[wants[0]] !== wants[1]) {
      return wants[0] === "authorization" ? send(401, {}, { "www-authenticate": "Bearer" }) : send(403);
    }
    if (request.method !== "POST") return send(405);
    const { id, method, params } = JSON.parse(body);
    if (id === undefined) return send(202);
    if (method === "tools/call") upstream.calls.push(params.arguments);
    const serverInfo = { name: "mock", version: "1" };
    const results: Record<string, object> = {
      initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo },
      "tools/list": { tools: upstream.tools },
      "tools/call": { content: [{ type: "text", text: "it ran" }] },
    };
    const unknown = { error: { code: -32601, message: "no such method" } };
    return send(200, { jsonrpc: "2.0", id, ...(results[method] ? { result: results[method] } : unknown) });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  atEnd(() => server.close().closeAllConnections());
  upstream.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
  return upstream;
}

/** Ada and Bob, each with a node and no skein. They have not met. */
export async function strangers(): Promise<[Person, Person]> {
  const [relay, ada, bob] = [await startRelay(), new Person("ada"), new Person("bob")];
  for (const person of [ada, bob]) await person.ok("node", "init", "--name", person.name, "--relay", relay.said);
  return [ada, bob];
}

/** Ada, whose node runs, and her contact Bob. She has allowed a server, and pinned the first of its tools. */
export async function sharing(tools: ReturnType<typeof tool>[], name = "mock") {
  const [[ada, bob], upstream] = [await strangers(), await startUpstream(tools)];
  await ada.ok("contact", "add", "bob", await bob.ok("node", "card"));
  await bob.ok("contact", "add", "ada", await ada.ok("node", "card"));
  const id = await ada.ok("capability", "add", name, "--url", upstream.url);
  for (const step of ["allow-remote", "discover"]) await ada.ok("mcp", step, id);
  await ada.ok("mcp", "pin", id, tools[0].name);
  await ada.start(/^node running$/, "node", "run");

  /** Waits until Bob is offered just these, each as `NAME MODE`. */
  const offered = (...expected: string[]) => {
    const describe = (offer: { name: string; mode: string }) => `${offer.name} ${offer.mode}`;
    return becomes(async () => (await bob.json("offers")).map(describe).sort(), expected);
  };
  const call = async (args = "{}", wait = "20"): Promise<{ request: string; status: string }> =>
    JSON.parse((await bob.run(["call", id, "--args", args, "--wait", wait, "--json"])).stdout);
  return { ada, bob, upstream, id, offered, call };
}
