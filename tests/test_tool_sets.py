"""Choosing tools, and the ways to send a patch that MCP does not have."""

import asyncio
import json

import pytest
from mcp import Client, StdioServerParameters

PATCH = "*** Begin Patch\n*** Update File: a.txt\n-one\n+1\n*** Delete File: b.txt\n*** End Patch\n"


def listed(site, *words):
    return site.serve(".", *words).request("tools/list")["result"]["tools"]


def test_sets_and_single_tools_add_up(site):
    names = [tool["name"] for tool in listed(site, "--tools", "patch,grep", "--tools", "text-editor,grep")]
    assert names == ["grep", "str_replace_based_edit_tool", "apply_patch"]
    refused = site.run("serve", "--tools", "filesytem")
    assert refused.returncode == 2 and '"filesystem"' in refused.stderr


def test_every_schema_is_plain(site):
    for tool in listed(site, "--tools", "native,filesystem,text-editor,patch"):
        assert 0 < len(tool["description"]) < 2000
        assert not any(
            f'"{word}"' in json.dumps(tool) for word in ("$schema", "$ref", "oneOf", "anyOf", "format")
        )


@pytest.mark.parametrize("words", [[], ["--tools", "read"], ["--tools", "patch"]])
def test_a_tool_that_is_not_listed_does_not_run(site, words):
    server = site.serve(".", *words)
    for tool, arguments in [("write_file", {"content": ""}), ("create_file", {"diff": "+x"})]:
        assert "error" in server.request("tools/call", name=tool, arguments={"path": "a.txt", **arguments})
    assert not (site.root / "a.txt").exists()


def test_a_notebook_is_text_where_its_tool_is_not_served(site):
    site.file("a.ipynb", '{"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}')
    server = site.serve(".", "--tools", "read,edit")
    assert server.call("read", file_path="a.ipynb").startswith('1\t{"cells"')
    assert server.call("edit", file_path="a.ipynb", old_string="4}", new_string="5}").startswith("Edited")


def test_a_search_sees_the_change_that_was_sent_before_it(site):
    server = site.serve(".", "--tools", "patch,grep")
    server.send(
        server.tool_call("apply_patch", input="*** Begin Patch\n*** Add File: a.txt\n+needle\n*** End Patch")
    )
    server.send(server.tool_call("grep", pattern="needle"))
    assert "a.txt\n[1 file.]" in (server.text(), server.text())


def test_the_official_client_accepts_the_structured_results(site):
    site.file("a.txt", "one\n")
    site.file("a.wav", b"RIFF\0\0")
    server = StdioServerParameters(
        command=site.binary, args=["serve", "--tools", "filesystem", "."], env=site.env, cwd=site.root
    )

    async def work():
        async with Client(server) as client:
            await client.list_tools()
            text = await client.call_tool("read_text_file", {"path": "a.txt"})
            media = await client.call_tool("read_media_file", {"path": "a.wav"})
            return text.structured_content["content"], media.structured_content["content"][0]["type"]

    assert asyncio.run(work()) == ("one\n", "audio")


@pytest.mark.parametrize("words, options", [([PATCH], {}), ([], {"input": PATCH})])
def test_the_command_takes_a_patch_as_an_argument_or_on_standard_input(site, words, options):
    path, gone = site.file("a.txt", "one\n"), site.file("b.txt", "unread\n")
    assert site.run("apply-patch", *words, **options).stdout.startswith("Success.\n")
    assert path.read_text() == "1\n" and not gone.exists()
    again = site.run("apply-patch", *words, **options)
    assert again.returncode == 1 and again.stderr.startswith("error[already_applied]")
    assert site.run("undo").returncode == 0 and (path.read_text(), gone.read_text()) == ("one\n", "unread\n")


def test_the_single_operations_and_the_older_editor_name(site):
    def call(tool, **arguments):
        return site.run("call", tool, json.dumps({"path": "a.txt", **arguments}))

    assert call("create_file", type="create_file", diff="+one\n+two\n+").returncode == 0
    assert call("update_file", diff="@@\n one\n-two\n+2\n").returncode == 0
    assert call("str_replace_editor", command="view").stdout == "1\tone\n2\t2\n"
    assert "line 2" in call("update_file", diff=" one\ntwo").stderr
    assert call("delete_file").returncode == 0 and not any(site.root.iterdir())
