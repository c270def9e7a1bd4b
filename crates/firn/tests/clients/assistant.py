"""`firn mcp`, through the protocol's own SDK.

The arguments are Firn's address, a key that writes, one that reads, and the program.
"""

import asyncio
import base64
import sys
from contextlib import asynccontextmanager

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

base, key, read_only_key, program = sys.argv[1:]


@asynccontextmanager
async def assistant(key):
    server = StdioServerParameters(command=program, args=["mcp"], env={"FIRN_SERVER": base, "FIRN_API_KEY": key})
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        assert (await session.initialize()).serverInfo.name == "firn"
        yield session


async def answer(session, tool, **arguments):
    result = await session.call_tool(tool, arguments)
    assert not result.isError, result
    return result.structuredContent


async def refusal(session, tool, **arguments):
    result = await session.call_tool(tool, arguments)
    assert result.isError, result
    return result.content[0].text


async def main():
    async with assistant(key) as session:
        tools = (await session.list_tools()).tools
        assert {tool.name for tool in tools if not tool.annotations.readOnlyHint} == {"shorten", "edit_link"}
        made = await answer(session, "shorten", url="example.com/a", code="autumn", tags=["sale"], max_clicks=5)
        assert made["short_url"] == f"{base}/autumn"
        edited = await answer(
            session, "edit_link", link=made["short_url"], url="example.com/edited", clear=["max_clicks"]
        )
        assert (edited["max_clicks"], edited["tags"]) == (None, ["sale"]), edited
        assert "already taken" in await refusal(session, "shorten", url="example.com", code="seen")
        assert "expires_at" in await refusal(session, "edit_link", link="seen", expires_at="soon")
        assert "colour" in await refusal(session, "shorten", url="example.com", colour="red")

    async with assistant(read_only_key) as session:
        assert [link["code"] for link in (await answer(session, "find_links", query="spring"))["items"]] == ["seen"]
        assert (await answer(session, "get_link", link="autumn"))["url"] == "https://example.com/edited"
        assert (await answer(session, "report", link=f"{base}/seen", interval="month"))["clicks"] == 1
        assert (await answer(session, "report", tag="sale"))["clicks"] == 0
        assert (await answer(session, "top_links"))["items"][0]["code"] == "seen"
        [image] = (await session.call_tool("qr_code", {"link": "seen"})).content
        assert image.mimeType == "image/png" and base64.b64decode(image.data).startswith(b"\x89PNG")
        assert "`write` scope" in await refusal(session, "edit_link", link="autumn", disabled=True)


asyncio.run(asyncio.wait_for(main(), 120))
