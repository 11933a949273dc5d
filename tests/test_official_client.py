"""The official Python client, in its current and its legacy mode."""

import asyncio

import pytest
from mcp import Client, StdioServerParameters, types

MODES = pytest.mark.parametrize("mode, revision", [("auto", "2026-07-28"), ("legacy", "2025-11-25")])


def connect(site, mode, *words, **options):
    server = StdioServerParameters(command=site.binary, args=["serve", *words], env=site.env, cwd=site.base)
    return Client(server, mode=mode, **options)


@MODES
def test_reads_edits_and_writes(site, mode, revision):
    path = site.file("a.txt", "one\r\ntwo\r\n")
    edit = {"file_path": "a.txt", "old_string": "two", "new_string": "2"}

    async def work():
        async with connect(site, mode, str(site.root)) as client:
            assert client.protocol_version == revision
            assert str(site.root) in client.instructions
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert tools["read"].annotations.read_only_hint and tools["edit"].annotations.destructive_hint

            refusal = await client.call_tool("edit", edit)
            assert refusal.is_error and refusal.content[0].text.startswith("error[not_read]: ")
            reading = await client.call_tool("read", {"file_path": "a.txt"})
            assert reading.content[0].text.startswith("1\tone\n2\ttwo") and reading.structured_content is None
            assert not (await client.call_tool("edit", edit)).is_error
            assert not (await client.call_tool("write", {"file_path": "b/é.txt", "content": "🚀"})).is_error

    asyncio.run(work())
    assert path.read_bytes() == b"one\r\n2\r\n"
    assert (site.root / "b/é.txt").read_bytes() == "🚀".encode()


@MODES
@pytest.mark.filterwarnings("ignore:.*roots")
def test_its_roots_are_used(site, mode, revision):
    root = site.file("my app/a.txt", "found").parent

    async def list_roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=root.as_uri())])

    async def work():
        async with connect(site, mode, list_roots_callback=list_roots) as client:
            assert client.protocol_version == revision
            return await client.call_tool("read", {"file_path": "a.txt"})

    assert asyncio.run(work()).content[0].text.startswith("1\tfound")
