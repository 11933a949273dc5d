"""What the server owes any client, however it behaves."""

import json
import os
import re
import select
import threading

import pytest
from conftest import PATIENCE, STATELESS
from published import parameters

REVISIONS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", STATELESS]


def cancel(request):
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": request["id"]}}


@pytest.mark.parametrize("revision", REVISIONS)
def test_every_revision_is_served(site, revision):
    server = site.serve(".", revision=revision)
    if revision == STATELESS:
        assert sorted(server.request("server/discover")["result"]["supportedVersions"]) == REVISIONS
    else:
        assert server.greeting["protocolVersion"] == revision
    assert server.call("write", file_path="a.txt", content="x").startswith("Created")
    server.send(server.tool_call("write", file_path="a.txt", content="half \ud83d"))
    result = server.receive()["result"]
    assert result["isError"] and ("resultType" in result) == (revision == STATELESS)


def test_the_tool_list_suits_every_client(site):
    tools = site.serve(".", "--set", "agent_argument=true").request("tools/list")["result"]["tools"]
    listing = json.dumps(tools, separators=(",", ":"))
    assert all(len(tool["description"]) < 2000 for tool in tools)
    assert not re.search(r'"\$schema"|"\$ref"|"(one|any|all)Of"|"type":\[|"format"|"outputSchema"', listing)


def test_the_tool_list_is_small_and_describes_every_parameter(site):
    tools = site.serve(".").request("tools/list")["result"]["tools"]
    assert len(json.dumps(tools, separators=(",", ":"))) < 10_000
    for tool in tools:
        for name, _, _, description in parameters(tool["inputSchema"]):
            is_explained = description or name.split(".")[-1] in tool["description"]
            assert is_explained or name.endswith("_path"), (tool["name"], name)


def test_no_input_ends_the_server(site):
    server = site.serve(".", revision=None)
    server.send({"jsonrpc": "2.0", "id": 9, "result": {}})
    assert "error" in server.request("tools/list")
    assert "error" in server.request("initialize")
    hello = {"protocolVersion": "1999-01-01", "clientInfo": {"name": "", "version": ""}, "capabilities": {}}
    assert server.request("initialize", **hello)["result"]["protocolVersion"] == "2025-11-25"
    for line in [b"{not json", b"\xff\xfe", b"[]", b"null", b'{"id":1.5,"method":"ping"}', b"[" * 500]:
        server.send(line)
        assert "error" in server.receive()
    assert server.request("no/such/method")["error"]["code"] == -32601
    assert server.request("tools/call")["error"]["code"] == -32602
    assert "Use one of: read" in server.request("tools/call", name="cat")["error"]["message"]
    assert server.request("tools/call", name="read", arguments=None)["result"]["isError"]
    assert server.call("write", file_path="a.txt", content="x").startswith("Created")


def test_a_batch_gets_one_array(site):
    server = site.serve(".", revision="2025-03-26")
    note = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    write = server.tool_call("write", file_path="a.txt", content="a\n")
    read = server.tool_call("read", file_path="a.txt")
    server.send([note])
    server.send([write, note, 5, read])
    answers = {answer["id"]: answer for answer in server.receive()}
    assert answers.keys() == {write["id"], None, read["id"]}
    assert answers[read["id"]]["result"]["content"][0]["text"] == "1\ta"


def test_calls_on_one_file_keep_their_order_even_after_the_input_ends(site):
    server = site.serve(".")
    server.send(server.tool_call("write", file_path="a.txt", content="<0>"))
    for n in range(150):
        server.send(server.tool_call("edit", file_path="a.txt", old_string=f"<{n}>", new_string=f"<{n + 1}>"))
    server.process.stdin.close()
    assert not any(server.receive()["result"]["isError"] for _ in range(151))
    assert server.process.wait(PATIENCE) == 0
    assert (site.root / "a.txt").read_text() == "<150>"


def test_a_client_may_send_more_than_both_pipes_hold_before_it_reads(site):
    server = site.serve(".")
    text = "x" * 20_000

    def send_all():
        for n in range(40):
            site.file(f"{n}.txt", text)
            server.send(server.tool_call("read", file_path=f"{n}.txt"))
            server.send(server.tool_call("write", file_path=f"new{n}.txt", content=text))

    sender = threading.Thread(target=send_all, daemon=True)
    sender.start()
    sender.join(PATIENCE)
    assert not sender.is_alive(), "the server stopped reading"
    assert not any(server.receive()["result"]["isError"] for _ in range(80))


def test_half_of_the_next_message_does_not_hold_a_call_up(site):
    server = site.serve(".")
    site.file("a.txt", "one\n")
    read = json.dumps(server.tool_call("read", file_path="a.txt")).encode() + b"\n"
    again = json.dumps(server.tool_call("read", file_path="a.txt")).encode() + b"\n"
    os.write(server.process.stdin.fileno(), read + again[:20])
    assert server.text() == "1\tone"
    os.write(server.process.stdin.fileno(), again[20:])
    assert server.text() == "1\tone"


def test_a_waiting_call_reports_progress_holds_no_other_up_and_can_be_cancelled(site):
    server = site.serve(".")
    server.call("write", file_path="a.txt", content="old\n")
    site.file("b.txt", "other\n")

    def answer():
        while "method" in (message := server.receive()):
            pass
        return message["result"]["content"][0]["text"]

    with site.locked():
        slow = server.send(
            server.tool_call("write", {"progressToken": "t"}, file_path="a.txt", content="new")
        )
        first, second = server.receive()["params"], server.receive()["params"]
        assert first["progressToken"] == "t" and first["progress"] < second["progress"]
        server.send(server.tool_call("read", file_path="a.txt"))
        server.send(server.tool_call("read", file_path="b.txt"))
        assert answer() == "1\tother"
        server.send(cancel(slow))
        assert answer() == "1\told"
    server.process.stdin.close()
    assert server.process.wait(PATIENCE) == 0
    assert (site.root / "a.txt").read_text() == "old\n"


def test_any_number_of_calls_waiting_for_one_file_hold_no_other_up(site):
    server = site.serve(".")
    server.call("write", file_path="a.txt", content="")
    site.file("b.txt", "other\n")
    with site.locked():
        for n in range(200):
            server.send(server.tool_call("write", file_path="a.txt", content=str(n)))
        assert server.call("read", file_path="b.txt") == "1\tother"
    assert all(server.text().startswith("Overwrote") for _ in range(200))


@pytest.mark.parametrize("closes_input", [True, False])
def test_a_server_whose_client_has_gone_exits_with_calls_queued(site, closes_input):
    server = site.serve(".")
    server.call("write", file_path="a.txt", content="old")
    with site.locked():
        for n in range(200):
            server.send(server.tool_call("write", file_path="a.txt", content=str(n)))
        server.process.stdout.close()
        if closes_input:
            server.process.stdin.close()
        else:
            server.send(server.message("ping"))
        assert server.process.wait(PATIENCE) == 0
    assert [path.read_text() for path in site.root.iterdir()] == ["old"]


def test_a_client_that_has_only_closed_its_input_still_gets_a_slow_answer(site):
    server = site.serve(".")
    server.call("write", file_path="a.txt", content="old")
    with site.locked():
        server.send(server.tool_call("write", file_path="a.txt", content="new"))
        server.process.stdin.close()
        # The server has tested whether anyone still reads.
        assert select.select([server.process.stdout], [], [], PATIENCE)[0]
    assert server.text().startswith("Overwrote")


@pytest.mark.parametrize("revision", REVISIONS)
def test_sound_is_an_audio_block_only_where_the_revision_has_those(site, revision):
    site.file("a.wav", b"RIFF\0\0")
    server = site.serve(".", "--tools", "filesystem", revision=revision)
    server.send(server.tool_call("read_media_file", path="a.wav"))
    [block] = server.receive()["result"]["content"]
    assert block["type"] == ("resource" if revision == "2024-11-05" else "audio")
    assert block.get("resource", block)["mimeType"] == "audio/wav"


def test_a_cancelled_call_does_not_hold_its_batch_back(site):
    server = site.serve(".", revision="2025-03-26")
    server.call("write", file_path="a.txt", content="old")
    with site.locked():
        slow, ping = server.send(
            [server.tool_call("write", file_path="a.txt", content=""), server.message("ping")]
        )
        server.send(cancel(slow))
        assert [answer["id"] for answer in server.receive()] == [ping["id"]]


@pytest.mark.parametrize(
    "key", ["threadId", "vscode.conversationId", "ai.opencode/sessionID", "agent-session-id"]
)
def test_each_conversation_has_its_own_ledger(site, key):
    server = site.serve(".")
    site.file("a.txt", "a")

    def may_edit(conversation, **agent):
        edit = {"file_path": "a.txt", "old_string": "a", "new_string": "b", "dry_run": True, **agent}
        return not server.call("edit", conversation and {key: conversation}, **edit).startswith(
            "error[not_read]"
        )

    server.call("read", {key: "one"}, file_path="a.txt")
    server.call("read", {key: "two"}, file_path="a.txt", agent="lead")
    for conversation, tool, more in [("three", "read", {}), ("four", "write", {"content": "b"})]:
        arguments = json.dumps({"file_path": "a.txt", "agent": "lead", **more})
        server.send(server.message("tools/call", {key: conversation}, name=tool, arguments=arguments))
        assert server.text().startswith("1\ta" if tool == "read" else "error[not_read]")
    assert may_edit("one") and may_edit("two", agent="lead/child")
    assert not (may_edit(None) or may_edit("two") or may_edit("one/more") or may_edit("one", agent="lead"))


def test_the_clients_roots_count_and_can_change(site):
    first, second = site.file("one/a.txt", "1\n").parent, site.file("two/a.txt", "2\n").parent
    server = site.serve(capabilities={"roots": {"listChanged": True}})

    def give(*roots):
        question = server.receive()
        assert question["method"] == "roots/list"
        server.send(server.tool_call("read", file_path="a.txt"))
        listed = [{"uri": root.as_uri()} for root in roots]
        server.send({"jsonrpc": "2.0", "id": question["id"], "result": {"roots": listed}})
        return server.text()

    assert give(site.root / "gone", first) == "1\t1"
    server.send({"jsonrpc": "2.0", "method": "notifications/roots/list_changed"})
    assert give(second) == "1\t2"
    assert server.call("read", file_path=str(first / "a.txt")).startswith("error[outside_roots]")


def test_directories_on_the_command_line_win(site):
    server = site.serve(".", capabilities={"roots": {}})
    assert "empty directory" in server.call("read", file_path=".")


def test_the_current_directory_is_the_default_root_unless_it_is_home_or_the_top(site):
    assert f"{site.root} is an empty directory" in site.serve().call("read", file_path=".")
    for directory in (site.base, "/"):
        server = site.serve(cwd=directory)
        assert "surefile serve DIR" in server.call("read", file_path=str(site.root))
        server.process.stdin.close()
        assert server.process.wait(PATIENCE) == 2
