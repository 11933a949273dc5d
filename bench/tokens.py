"""Tokens by the o200k tokenizer: the tool list, a set of tasks, and whether replies keep to `max_tokens`."""

import base64
import json
import random
import re
import subprocess
from collections.abc import Iterator

import tasks
from measure import Row
from servers import CHECKOUT, OFFICIAL, PEERS, Bench, Server

COUNTER = """
const { countTokens } = require("gpt-tokenizer/encoding/o200k_base");
const texts = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(texts.map((text) => countTokens(text))));
"""
BUDGET = 2000


def run(bench: Bench) -> Iterator[Row]:
    servers = bench.surefile(), bench.peer(OFFICIAL)
    ours, theirs = (sum(count([compact(server.request("tools/list"))])) for server in servers)
    yield Row("`tools/list`", ours, OFFICIAL, theirs, 1.0, "")
    yield Row(
        "Its bytes", len(compact(servers[0].request("tools/list")).encode()), "an allowance", 10_000, 1.0, ""
    )
    ours, theirs = (sum(count(seen_by_a_model(server))) for server in servers)
    yield Row("What a model gets of that", ours, OFFICIAL, theirs, None, "")

    recorded = list(tasks.from_history())
    theirs = sum(count(tasks.replay(bench, recorded, bench.peer(OFFICIAL), tasks.with_official)))
    for what, agent, goal in [
        (f"{len(recorded)} tasks, searching the file", tasks.by_searching, 0.5),
        ("The same, reading it whole", tasks.by_whole_files, None),
        ("The same, not told which file", tasks.by_searching_everywhere, None),
    ]:
        ours = sum(count(tasks.replay(bench, recorded, bench.surefile(), agent)))
        yield Row(what, ours, OFFICIAL, theirs, goal, "")

    server = bench.surefile(f"max_tokens={BUDGET}")
    for name, text in samples().items():
        path, pages, window = bench.file(name, text), [], {"offset": "1"}
        while window:
            pages.append(server.read(path, **window))
            window = dict(re.findall(r"(offset|column)=(\d+)", pages[-1].rpartition("Next: ")[2][:40]))
            window = window if pages[-1].endswith("]") else {}
        yield Row(
            f"The fullest of {len(pages)} pages of {name}", max(count(pages)), "`max_tokens`", BUDGET, 1.0, ""
        )


def samples() -> dict[str, str]:
    source = "".join(path.read_text() for path in sorted(CHECKOUT.glob("crates/surefile-text/src/*.rs")))
    draw = random.Random(1)
    rare = ("".join(chr(draw.randrange(0x4E00, 0x9FA5)) for _ in range(30)) + "。\n" for _ in range(1000))
    return {
        "code": source,
        "minified code": "".join(source.split()),
        "base64": base64.encodebytes(draw.randbytes(60_000)).decode(),
        "Chinese and Japanese": "启动之前，请检查每一项设置。起動する前に、設定を確認してください。\n" * 1000,
        "random CJK": "".join(rare),
    }


def seen_by_a_model(server: Server) -> list[str]:
    """Hosts keep annotations and the schemas of results to themselves."""
    tools = server.request("tools/list")["tools"]
    listed = [compact({key: tool[key] for key in ("name", "description", "inputSchema")}) for tool in tools]
    return [*listed, server.greeting.get("instructions", "")]


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def count(texts: list[str]) -> list[int]:
    counted = subprocess.check_output(
        ["node", "-e", COUNTER], input=json.dumps(texts).encode(), cwd=PEERS / "npm"
    )
    return list(json.loads(counted))
