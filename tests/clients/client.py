"""Drives `braid mcp` with the official Python SDK.

It lists, calls, reads and subscribes, and then prints the MCP revision that it spoke.

Usage: client.py PATH_TO_BRAID
"""

import json
import sys
from typing import Any

import anyio
from mcp import Client, StdioServerParameters
from mcp.types import TextResourceContents

TIMEOUT_SECONDS = 60


async def call(client: Client, tool: str, **arguments: object) -> Any:
    """Calls a tool that must succeed, and returns its structured result."""
    result = await client.call_tool(f"braid_{tool}", arguments)
    assert not result.is_error, result
    return result.structured_content


async def read(client: Client, uri: str) -> Any:
    """Reads a resource that must be one JSON document."""
    resource = await client.read_resource(uri)
    [content] = resource.contents
    assert isinstance(content, TextResourceContents)
    assert content.mime_type == "application/json"
    return json.loads(content.text)


async def check_tools_and_resources(client: Client, braid: str) -> None:
    tools = (await client.list_tools()).tools
    assert len(tools) == 18
    resources = (await client.list_resources()).resources
    assert len(resources) == 2

    first = await call(client, "create", title="First")
    assert first["sync"] == "offline"
    second = await call(client, "create", title="Second", blocked_by=[first["id"]])
    [blocked] = (await call(client, "blocked"))["blocked"]
    assert blocked["blocked_by"] == [first["id"]]

    # The server was started without the flag that allows deletion.
    refusal = await client.call_tool("braid_delete", {"ids": [second["id"]]})
    assert refusal.is_error
    assert "--enable-destructive" in str(refusal.content)

    skein = await read(client, "braid://skein")
    assert skein["counts"]["ready"] == 1
    strand = await read(client, f"braid://strand/{second['id']}")
    assert strand["title"] == "Second"

    # Another process closes the blocker, and the subscriber is told of it.
    async with client.listen(resource_subscriptions=["braid://ready"]) as events:
        command = [braid, "close", first["id"], "--reason", "closed by the client"]
        await anyio.run_process(command)
        event = await anext(events)
        assert "braid://ready" in str(event)
    [ready] = (await read(client, "braid://ready"))["strands"]
    assert ready["id"] == second["id"]


async def main(braid: str) -> None:
    with anyio.fail_after(TIMEOUT_SECONDS):
        server = StdioServerParameters(command=braid, args=["mcp"])
        async with Client(server) as client:
            await check_tools_and_resources(client, braid)
            print(client.protocol_version)


if __name__ == "__main__":
    anyio.run(main, sys.argv[1])
