"""Compressed files and archives, as Python's standard library and the usual commands write them."""

import bz2
import gzip
import io
import json
import lzma
import random
import struct
import tarfile
import zipfile

import docx
import pytest
import zstandard
from conftest import memory_cap
from PIL import Image

TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8xC0fL2nR4"
FILES = {
    "docs/guide.md": "# Guide\nStart here.\n",
    "docs/café.txt": "crème\r\n",
    "src/a.py": "def f():\n    start()\n",
}


def encoded(content):
    return content if isinstance(content, bytes) else content.encode()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(files, compression="", form=tarfile.PAX_FORMAT):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=f"w:{compression}", format=form) as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, tuple):
                info.type, info.linkname = content
                archive.addfile(info)
            else:
                info.size = len(encoded(content))
                archive.addfile(info, io.BytesIO(encoded(content)))
    return out.getvalue()


def zstd(data):
    return zstandard.ZstdCompressor(write_checksum=True).compress(data)


def code(reply):
    assert reply.startswith("error["), reply
    return reply[len("error[") : reply.index("]")]


COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd}
ARCHIVERS = {
    "a.zip": zipped,
    "stored.jar": lambda files: zipped(files, zipfile.ZIP_STORED),
    "bzip2.zip": lambda files: zipped(files, zipfile.ZIP_BZIP2),
    "a.tar": tarred,
    "a.tgz": lambda files: tarred(files, "gz", tarfile.GNU_FORMAT),
    "a.tar.xz": lambda files: tarred({f"./{name}": text for name, text in files.items()}, "xz"),
    "a.tar.zst": lambda files: zstd(tarred(files)),
    "no extension": lambda files: tarred(files, "bz2"),
}


@pytest.mark.parametrize("extension", COMPRESSORS)
def test_a_compressed_file_reads_as_the_file_inside(site, extension):
    compress, name = COMPRESSORS[extension], f"a.py.{extension}"
    path = site.file(name, compress(b"def f():\n") + compress(b"    crash()\n"))
    server = site.serve()
    assert server.call("read", file_path=name) == "1\tdef f():\n2\t    crash()"
    assert "1-2 def f()" in server.call("read", file_path=name, outline=True)
    assert f"{name}:\n[in f]\n2\t    crash()" in server.call("grep", pattern="crash", output_mode="content")
    assert json.loads(site.run("read", name, "--json").stdout)["path"] == str(path)
    before = site.tree()
    assert code(server.call("edit", file_path=name, old_string="crash", new_string="go")) == "binary"
    assert server.call("write", file_path=name, content="text\n").startswith("error[")
    assert site.tree() == before


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\n"), ("utf-8", "\r")]
)
def test_the_file_inside_may_have_any_form(site, encoding, ending):
    text = f"première ligne{ending}déjà vu à côté{ending}".encode(encoding)
    site.file("a.txt", text)
    site.file("a.txt.gz", gzip.compress(text) + bytes(100))
    site.file("a.zip", zipped({"a.txt": text}))
    server = site.serve()
    for name in ("a.txt.gz", "a.zip/a.txt"):
        assert server.call("read", file_path=name).split("\n")[:2] == [
            "1\tpremière ligne",
            "2\tdéjà vu à côté",
        ]
        assert f"{name}:\n2\tdéjà vu" in server.call(
            "grep", pattern="^déjà", path=name, output_mode="content"
        )


def test_a_large_compressed_log_is_paged_and_searched(site):
    lines = [f"{number:07} {'request served ' * 6}\n" for number in range(1, 110_001)]
    lines[6], lines[54_999] = "first failure\n", "second failure\n"
    site.file("app.log.1.gz", gzip.compress("".join(lines).encode() + b"last failure\n", 1))
    server = site.serve()
    assert server.call("read", file_path="app.log.1.gz", offset=-1) == "110001\tlast failure"
    assert server.call("read", file_path="app.log.1.gz", offset=55_000, limit=1).startswith(
        "55000\tsecond failure\n"
    )
    found = server.call("grep", pattern="failure", output_mode="content")
    assert found.split("\n")[1:4] == ["7\tfirst failure", "55000\tsecond failure", "110001\tlast failure"]


def test_a_large_compressed_log_gives_the_same_lines_as_the_plain_one(site):
    chance = random.Random(3)
    # Some matches lie close together, on both sides of the ends of the pieces that are searched.
    lines = [
        f"{'failure' if chance.random() < 0.0006 or 650 < n < 680 and n % 3 else 'success'} {n:091}\n"
        for n in range(90_000)
    ]
    site.file("a.log", "".join(lines))
    site.file("a.log.gz", gzip.compress("".join(lines).encode(), 1))
    server = site.serve("--set", "max_bytes=12000")
    for arguments in ({"context": 2}, {"offset": 40, "head_limit": 20}):
        plain, packed = (
            server.call("grep", pattern="failure", path=name, output_mode="content", **arguments).split("\n")[
                1:
            ]
            for name in ("a.log", "a.log.gz")
        )
        assert len(plain) > 20 and "Next: offset=" in plain[-1] and packed == plain


@pytest.mark.parametrize("name", ARCHIVERS)
def test_an_archive_is_a_read_only_directory(site, name):
    site.file(name, ARCHIVERS[name](FILES))
    before, server = site.tree(), site.serve()
    listing = server.call("read", file_path=name).split("\n")[1:]
    assert listing == ["docs/café.txt (8 B)", "docs/guide.md (20 B)", "src/a.py (21 B)"]
    assert server.call("read", file_path=f"{name}/src/").split("\n")[1:] == ["a.py (21 B)"]
    assert server.call("read", file_path=f"{name}/src/../docs/guide.md") == "1\t# Guide\n2\tStart here."
    assert server.call("glob", pattern="**/*.md", path=name).startswith(f"{name}/docs/guide.md\n[1 file.]")
    missing = server.call("read", file_path=f"{name}/guide.md")
    assert code(missing) == "not_found" and f"{name}/docs/guide.md" in missing
    assert server.call(
        "edit", file_path=f"{name}/docs/guide.md", old_string="Start", new_string="Stop"
    ).startswith("error[")
    assert server.call("write", file_path=f"{name}/new.md", content="x\n").startswith("error[")
    assert server.call("delete", file_path=f"{name}/src/a.py").startswith("error[")
    assert site.tree() == before


def test_grep_enters_the_archives_that_path_or_glob_names(site):
    site.file("lib/a.zip", zipped({**FILES, "in.tgz": tarred({"deep.md": "start\n"}, "gz")}))
    site.file("b.tar.gz", tarred({"z.md": "start z\n", "y.md": "start y\n"}, "gz"))
    server = site.serve()

    def found(**arguments):
        return server.call("grep", pattern="(?i)start", **arguments).split("\n")[:-1]

    skipped = server.call("grep", pattern="start")
    assert skipped.startswith("[No matches. Skipped b.tar.gz, lib/a.zip; an archive is searched when")
    guide, deep, source = "lib/a.zip/docs/guide.md", "lib/a.zip/in.tgz/deep.md", "lib/a.zip/src/a.py"
    assert found(path="lib/a.zip") == found(glob="*.zip") == [guide, deep, source]
    assert (
        found(path="lib/a.zip/docs") == found(path=guide) == found(path="lib/a.zip", glob="*.md") == [guide]
    )
    assert found(glob="lib/a.zip/**/*.py") == found(glob="*.zip", type="py") == [source]
    assert found(glob="*.zip,!docs,!*.tgz") == [source]
    assert found(glob="**/*") == found(glob="*.md") == []
    assert found(glob="*.tar.gz", output_mode="content") == [
        *("b.tar.gz/y.md:", "1\tstart y"),
        *("b.tar.gz/z.md:", "1\tstart z"),
    ]


def test_members_are_read_in_their_own_formats(site):
    letter, picture, document = io.BytesIO(), io.BytesIO(), docx.Document()
    document.add_paragraph("It ships today.")
    document.save(letter)
    Image.new("RGB", (30, 20), "red").save(picture, "PNG")
    site.file(
        "a.zip", zipped({"letter.docx": letter.getvalue(), "a.png": picture.getvalue(), "a.bin": bytes(99)})
    )
    server = site.serve()
    assert server.call("read", file_path="a.zip/letter.docx") == "1\tIt ships today."
    assert server.call("grep", pattern="ships", path="a.zip").startswith("a.zip/letter.docx\n")
    assert server.look("a.zip/a.png")[1][0].size == (30, 20)
    assert code(server.call("read", file_path="a.zip/a.bin")) == "binary"


def test_rules_apply_to_the_whole_path(site):
    private = {"tls.key": "private\n", "vault/a.txt": "private\n", "b.key.gz": gzip.compress(b"private\n")}
    site.file(
        "a.zip", zipped({**private, "a.pem": "private\n", "open.txt": "public\n", "in.zip": zipped(private)})
    )
    site.file("tls.key.gz", gzip.compress(b"private\n"))
    site.file("a.pem.gz", gzip.compress(b"private\n"))
    site.file("asked.tar", tarred({"a.txt": "private\n"}))
    site.file(".surefileignore", "vault/\n")
    server = site.serve(
        "--set", 'deny=["FileRead(*.key)"]', "--set", 'ask=["FileRead(*.pem)", "FileRead(*.tar)"]'
    )
    listing = server.call("read", file_path="a.zip")
    assert "tls.key" not in listing and "vault" not in listing and "\na.pem\n" in listing
    for name in (
        "tls.key",
        "missing.key",
        "vault",
        "vault/a.txt",
        "b.key.gz",
        "in.zip/tls.key",
        "x/../tls.key",
    ):
        assert code(server.call("read", file_path=f"a.zip/{name}")) == "denied", name
    assert code(server.call("read", file_path="tls.key.gz")) == "denied"
    for name in (
        "a.zip/a.pem",
        "a.zip/missing.pem",
        "a.pem.gz",
        "asked.tar",
        "asked.tar/a.txt",
        "asked.tar/none",
    ):
        assert code(server.call("read", file_path=name)) == "needs_approval", name
    for arguments in (
        {},
        {"path": "a.zip"},
        {"glob": "*.zip,*.tar"},
        {"path": "asked.tar"},
        {"path": "a.zip/a.pem"},
    ):
        assert server.call("grep", pattern="private", **arguments).startswith("[No matches."), arguments
    assert "tls.key" not in server.call("glob", pattern="**/*", path="a.zip") + server.call(
        "read", file_path="a.zip/tls.kez"
    )
    assert (
        site.run("--set", 'ask=["FileRead(*.tar)"]', "read", "asked.tar/a.txt", "--yes").stdout
        == "1\tprivate\n"
    )


def test_secrets_stay_hidden(site):
    site.file("a.tgz", tarred({".env": "DB_PASSWORD=hunter2hunter2\n", "a.txt": f"{TOKEN}\n"}, "gz"))
    site.file(".aws/credentials.gz", gzip.compress(b"aws_secret_access_key = hunter2hunter2\n"))
    server = site.serve()
    for name in ("a.tgz/.env", "a.tgz/a.txt", ".aws/credentials.gz"):
        assert "[secret:" in server.call("read", file_path=name)
        assert "[secret:" in server.call("grep", pattern=".", path=name, output_mode="content")
    for arguments in ({}, {"path": "a.tgz"}, {"glob": "*.tgz"}):
        assert server.call("grep", pattern="hunter2|ghp_aB", **arguments).startswith("[No matches.")


def test_odd_members_stay_inside_their_archive(site):
    site.file("outside.txt", "private\n")
    links = {"soft": (tarfile.SYMTYPE, "../outside.txt"), "hard": (tarfile.LNKTYPE, "/abs.txt")}
    site.file(
        "a.tar",
        tarred({"../up.txt": "up\n", "/abs.txt": "abs\n", "new\nline": "x\n", "n" * 300: "long\n", **links}),
    )
    site.file("old.zip", zipped({"dir\\a.txt": "old\n"}))
    site.file("empty.zip", zipped({}))
    server = site.serve()
    assert "\nnew\\nline (2 B)" in server.call("read", file_path="a.tar")
    for name, text in {
        "up.txt": "up",
        "abs.txt": "abs",
        "hard": "abs",
        "new\\nline": "x",
        "n" * 300: "long",
    }.items():
        assert server.call("read", file_path=f"a.tar/{name}") == f"1\t{text}"
    assert code(server.call("read", file_path="a.tar/soft")) == "not_regular"
    assert code(server.call("read", file_path="a.tar/../outside.txt")) == "not_found"
    assert server.call("read", file_path="old.zip/dir/a.txt") == "1\told"
    assert "empty" in server.call("read", file_path="empty.zip")


def test_a_large_archive_is_listed_by_level(site):
    site.file(
        "a.zip",
        zipped({"top/README": "", **{f"top/{kind}/{n}.txt": "" for kind in "ab" for n in range(150)}}),
    )
    assert site.serve().call("read", file_path="a.zip").split("\n")[1:] == [
        "top/README (0 B)",
        "top/a/",
        "top/b/",
    ]


def test_the_limits_are_refused_at_once(site):
    nested = {"a.txt": "deep\n"}
    for depth in (4, 3, 2):
        nested = {f"{depth}.zip": zipped(nested), "a.txt": f"above {depth}\n"}
    site.file("1.zip", zipped(nested))
    huge = tarfile.TarInfo("huge")
    huge.size = 2 << 30
    site.file("huge.tgz", gzip.compress(huge.tobuf() + bytes(1 << 20)))
    site.file("many.zip", zipped(dict.fromkeys(map(str, range(100_001)), ""), zipfile.ZIP_STORED))
    for name, size in (("huge.zip", 2 << 30), ("lying.zip", 10)):
        content = bytearray(zipped({"a.txt": "x" * 5000}))
        struct.pack_into("<I", content, content.index(b"PK\1\2") + 24, size)
        site.file(name, bytes(content))
    layers = b"text\n"
    for _ in range(20):
        layers = gzip.compress(layers)
    site.file("layers.gz", layers)
    server = site.serve(preexec_fn=memory_cap)
    assert server.call("read", file_path="1.zip/2.zip/3.zip/a.txt") == "1\tabove 4"
    for name in ("1.zip/2.zip/3.zip/4.zip", "huge.tgz", "many.zip", "huge.zip/a.txt", "layers.gz"):
        assert code(server.call("read", file_path=name)) == "too_large", name
    assert code(server.call("read", file_path="lying.zip/a.txt")) == "corrupt"
    assert "Could not search 1.zip/2.zip/3.zip/4.zip (too_large)" in server.call(
        "grep", pattern="deep", path="1.zip"
    )


def test_a_password_is_named(site):
    content = bytearray(zipped({"a.txt": "text\n"}))
    content[6] |= 1
    content[content.index(b"PK\1\2") + 8] |= 1
    site.file("a.zip", bytes(content))
    server = site.serve()
    assert "a.txt" in server.call("read", file_path="a.zip")
    assert code(server.call("read", file_path="a.zip/a.txt")) == "encrypted"


@pytest.mark.parametrize("name", [*ARCHIVERS, *(f"a.txt.{extension}" for extension in COMPRESSORS)])
def test_damage_never_gives_wrong_text(site, name):
    chance = random.Random(name)
    text = "".join(f"line {chance.random()}\n" for _ in range(400))
    is_archive = name in ARCHIVERS
    whole = (
        ARCHIVERS[name]({"a.txt": text})
        if is_archive
        else COMPRESSORS[name.rpartition(".")[2]](text.encode())
    )
    member = f"{name}/a.txt" if is_archive else name
    server = site.serve("--set", "dedup=off")
    site.file(name, whole)
    expected = server.call("read", file_path=member)
    site.file(name, whole[: len(whole) // 3])
    assert code(server.call("read", file_path=member)) == "corrupt"
    assert "corrupt" in server.call("grep", pattern="nothing", path=name)
    for _ in range(25):
        damaged = bytearray(whole)
        # A plain tar has no checksum for its content, only for its headers.
        reach = 512 if name == "a.tar" else len(whole)
        damaged[chance.randrange(8, reach)] ^= 1 << chance.randrange(8)
        site.file(name, bytes(damaged))
        reply = server.call("read", file_path=member)
        assert reply == expected or code(reply) in (
            "corrupt",
            "not_found",
            "binary",
            "too_large",
            "encrypted",
        )
