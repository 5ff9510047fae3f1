"""Works through a skein with the official Python SDK.

Usage: client.py PATH_TO_BRAID
"""

import json
import sys
from typing import Any

import anyio
from mcp import Client, StdioServerParameters
from mcp.types import TextResourceContents


async def call(client: Client, tool: str, **arguments: object) -> Any:
    result = await client.call_tool(f"braid_{tool}", arguments)
    assert not result.is_error, result
    return result.structured_content


async def read(client: Client, uri: str) -> Any:
    [content] = (await client.read_resource(uri)).contents
    assert isinstance(content, TextResourceContents)
    assert content.mime_type == "application/json"
    return json.loads(content.text)


async def work(client: Client, braid: str) -> None:
    assert len((await client.list_tools()).tools) == 18
    assert len((await client.list_resources()).resources) == 2

    first = await call(client, "create", title="First")
    assert first["sync"] == "offline"
    second = await call(client, "create", title="Second", blocked_by=[first["id"]])
    [blocked] = (await call(client, "blocked"))["blocked"]
    assert blocked["blocked_by"] == [first["id"]]

    gated = await client.call_tool("braid_delete", {"ids": [second["id"]]})
    assert gated.is_error and "--enable-destructive" in str(gated.content)

    assert (await read(client, "braid://skein"))["counts"]["ready"] == 1
    assert (await read(client, f"braid://strand/{second['id']}"))["title"] == "Second"

    async with client.listen(resource_subscriptions=["braid://ready"]) as events:
        close = [braid, "close", first["id"], "--reason", "closed by the client"]
        await anyio.run_process(close)
        assert "braid://ready" in str(await anext(events))
    [ready] = (await read(client, "braid://ready"))["strands"]
    assert ready["id"] == second["id"]


async def main(braid: str) -> None:
    with anyio.fail_after(60):
        async with Client(StdioServerParameters(command=braid, args=["mcp"])) as client:
            await work(client, braid)
            print(client.protocol_version)


if __name__ == "__main__":
    anyio.run(main, sys.argv[1])
