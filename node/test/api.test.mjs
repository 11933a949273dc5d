import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Worker } from "node:worker_threads";

import { Refusal, Workspace } from "surefile";

import { absentPerson, PNG, site } from "./site.mjs";

const refused = (code) => (error) => error instanceof Refusal && error.code === code;

test("a CRLF file is read and edited, with typed results in camel case", async (t) => {
  const { tools, text, root } = site(t, { "a.txt": "port 80\r\nend\r\n" });
  await assert.rejects(tools.edit("a.txt", "80", "81"), refused("not_read"));
  const reading = await tools.read("a.txt", { limit: 1 });
  assert.deepEqual([reading.kind, reading.lines, reading.totalLines], ["lines", ["port 80"], 2]);
  const { files, isDryRun, isError } = await tools.edit("a.txt", "80", "81", { replaceAll: true });
  assert.deepEqual(
    [files[0].path, files[0].action, isDryRun, isError],
    [join(root, "a.txt"), "edit", false, false],
  );
  assert.equal(text("a.txt"), "port 81\r\nend\r\n");
});

test("changed words count as a JavaScript string does", async (t) => {
  const { tools } = site(t, { "a.txt": "🚀 the port is 80\n" });
  const [{ lines }] = await tools.preview("a.txt", [{ oldString: "80", newString: "81" }]);
  assert.deepEqual(
    lines.map(({ text, changedWords }) => text.slice(...changedWords[0])),
    ["80", "81"],
  );
});

test("call returns a refusal, and takes an object or JSON", async (t) => {
  const { tools, text } = site(t);
  assert.equal((await tools.call("write", { file_path: "b.txt", content: "hi\n" })).isError, false);
  assert.equal((await tools.call("read", '{"file_path": "b.txt"}')).text, "1\thi");
  for (const args of [
    "{",
    { file_path: "c.txt", content: "\ud83d" },
    '{"file_path":"c.txt","content":"\ud83d"}',
  ]) {
    const reply = await tools.call("write", args);
    assert.ok(reply instanceof Refusal && reply.isError && reply.code === "bad_arguments", reply.text);
  }
  assert.throws(() => text("c.txt"), { code: "ENOENT" });
});

test("a host's own mistake is a TypeError that names it", async (t) => {
  const { tools, root } = site(t, { "a.txt": "a\n" });
  const mistake = (message) => ({ name: "TypeError", message });
  await assert.rejects(tools.read("a.txt", { limit: "2" }), mistake(/`limit` must be an integer/));
  await assert.rejects(tools.read("a.txt", { limit: NaN }), mistake(/finite/));
  await assert.rejects(tools.read("a.txt", { text_only: true }), mistake(/no option `text_only`/));
  await assert.rejects(tools.write("b.txt"), mistake(/`content` is missing/));
  await assert.rejects(tools.write("b.txt", "\ud83d"), mistake(/Unicode/));
  await assert.rejects(tools.undo("a.txt"), mistake(/options must be an object/));
  assert.throws(() => new Workspace([root], { readGard: "off" }), mistake(/did you mean `read_guard`/));
  assert.throws(() => new Workspace([join(root, "none")]), mistake(/as a root/));
});

test("settings come from files and then from options", async (t) => {
  const { root, stateDir, base } = site(t, { "a.txt": "a\n", "b.txt": "b\n" });
  const config = join(base, "config.toml");
  writeFileSync(config, 'deny = ["FileRead(a.txt)"]\nmode = "read-only"');
  const options = {
    config,
    stateDir,
    mode: "allow",
    readGuard: "off",
    secrets: { block: ["b.txt"] },
    sync: undefined,
  };
  const tools = new Workspace(root, options).tools();
  await assert.rejects(tools.read("a.txt"), refused("denied"));
  await tools.edit("b.txt", "b", "c");
});

test("parallel calls on one file keep their order", async (t) => {
  const { tools, text } = site(t, { "a.txt": "<0>\n" });
  const edits = Array.from({ length: 30 }, (_, n) => () => tools.edit("a.txt", `<${n}>`, `<${n + 1}>`));
  await Promise.all([tools.read("a.txt"), ...edits.map((edit) => edit())]);
  assert.equal(text("a.txt"), "<30>\n");
});

test("agents have their own ledgers", async (t) => {
  const { tools, workspace } = site(t, { "a.txt": "one\n" });
  await tools.read("a.txt");
  const dryRun = (agent) => agent.edit("a.txt", "one", "two", { dryRun: true });
  await dryRun(tools.fork());
  await assert.rejects(dryRun(tools.agent("other")), refused("not_read"));
  await assert.rejects(dryRun(tools.conversation("other")), refused("not_read"));
  await workspace.storedTools("kept").read("a.txt");
  await dryRun(workspace.storedTools("kept"));
  await tools.clearDedup();
  await tools.clearLedger();
  await assert.rejects(dryRun(tools), refused("not_read"));
  const [hunk] = await tools.preview("a.txt", [{ oldString: "one", newString: "two" }]);
  assert.deepEqual(
    hunk.lines.map((line) => line.text),
    ["one\n", "two\n"],
  );
});

test("a picture comes in base64", async (t) => {
  const { pictures, kind } = await site(t, { "a.png": PNG }).tools.read("a.png");
  assert.deepEqual(
    [kind, pictures[0].mediaType, pictures[0].data],
    ["image", "image/png", PNG.toString("base64")],
  );
});

test("only a clear yes is one", async (t) => {
  const { tools, text } = site(t, {}, {});
  const write = (answer) => tools.withApprover(answer).write("a.txt", "new\n");
  await assert.rejects(tools.write("a.txt", "new\n"), refused("needs_approval"));
  await assert.rejects(
    write(() => false),
    refused("rejected"),
  );
  await assert.rejects(
    write(async () => ({ no: "use b.txt" })),
    /use b\.txt/,
  );
  await assert.rejects(
    write(() => "no"),
    TypeError,
  );
  await assert.rejects(
    write(() => Promise.reject(new RangeError("broken"))),
    RangeError,
  );
  assert.throws(() => text("a.txt"), { code: "ENOENT" });
  await write(
    (question) => question.headline.startsWith("Create") && question.text.includes("new") && "always",
  );
  await tools.edit("a.txt", "new", "newer");
  assert.equal(text("a.txt"), "newer\n");
});

test("open questions block neither the event loop nor other calls, and an abort withdraws them", async (t) => {
  const { tools, text } = site(t, { "a.txt": "a\n" }, {});
  const controller = new AbortController();
  const people = Array.from({ length: 8 }, absentPerson);
  const calls = people.map(({ approver }, n) =>
    tools.withApprover(approver).write(`${n}.txt`, "x", controller),
  );
  await Promise.all(people.map(({ asked }) => asked));
  assert.equal((await tools.read("a.txt")).text, "1\ta");
  controller.abort();
  await Promise.all(calls.map((call) => assert.rejects(call, { name: "AbortError" })));
  assert.throws(() => text("0.txt"), { code: "ENOENT" });
  await assert.rejects(tools.read("a.txt", { signal: controller.signal }), { name: "AbortError" });
});

test("listeners warn, and one that throws stops nothing", async (t) => {
  const listener = async ({ events, warn }) => warn(`saw ${events[0].newText.trim()}`);
  const broken = () => assert.fail("on purpose");
  const listeners = [
    { patterns: "*.js", listener },
    { patterns: ["*.md"], listener: broken },
  ];
  const { tools } = site(t, {}, { mode: "allow", listeners });
  assert.deepEqual((await tools.write("a.js", "debugger;\n")).warnings, ["saw debugger;"]);
  assert.deepEqual((await tools.write("a.txt", "text\n")).warnings, []);
  const warned = once(process, "warning");
  assert.match((await tools.write("a.md", "text\n")).text, /a listener failed/);
  assert.match((await warned)[0].message, /on purpose/);
});

test("a person lists, shows and takes back changes", async (t) => {
  const { tools, workspace, text } = site(t);
  await tools.write("a.txt", "one\n");
  await tools.edit("a.txt", "one", "two");
  await tools.edit("a.txt", "two", "three");
  const history = workspace.history();
  const [last, middle] = await history.changes("a.txt", { limit: 2 });
  assert.deepEqual(
    [last.tool, last.isUndone, (await history.show(last.id))[0].action],
    ["edit", false, "edit"],
  );
  assert.equal(await history.textBefore(last.id, "a.txt"), "two\n");
  assert.equal(await history.textAfter(last.id, "a.txt"), "three\n");
  await assert.rejects(history.rewind(middle.id, { approver: () => false }), refused("rejected"));
  assert.deepEqual(
    (await history.diff(middle.id)).files.map((file) => file.action),
    ["edit"],
  );
  await assert.rejects(history.undoChange(middle.id), refused("stale"));
  await history.undo("a.txt");
  assert.equal(text("a.txt"), "two\n");
  await history.rewind(middle.id);
  assert.equal(text("a.txt"), "one\n");
  assert.equal(await history.clear(), 5);
});

test("a process with a listener waits for its calls, and then ends by itself", (t) => {
  const { root, stateDir, text } = site(t);
  const options = `{ mode: "allow", stateDir: ${JSON.stringify(stateDir)}, listeners: [() => {}] }`;
  const program = `const { Workspace } = await import("surefile");
    new Workspace(${JSON.stringify(root)}, ${options}).tools().write("a.txt", "done");`;
  const words = ["--input-type=module", "--eval", program];
  const { status } = spawnSync(process.execPath, words, { cwd: import.meta.dirname, timeout: 60_000 });
  assert.deepEqual([status, text("a.txt")], [0, "done"]);
});

test("a worker that is ended during a question changes nothing, and leaves the file free", async (t) => {
  const { root, stateDir, tools, text } = site(t);
  const program = `const { parentPort, workerData: { entry, root, stateDir } } = require("node:worker_threads");
    const approver = () => new Promise(() => parentPort.postMessage("asked"));
    import(entry).then(({ Workspace }) => new Workspace(root, { stateDir, approver }).tools().write("a.txt", "x"));`;
  const workerData = { entry: import.meta.resolve("surefile"), root, stateDir };
  const worker = new Worker(program, { eval: true, workerData });
  await once(worker, "message");
  await worker.terminate();
  await tools.write("a.txt", "mine");
  assert.equal(text("a.txt"), "mine");
});

test("the command passes on its streams and its exit status", (t) => {
  const { root, stateDir, text } = site(t);
  const command = [join(import.meta.dirname, "../out/command.js"), "--state-dir", stateDir];
  const env = { ...process.env, XDG_CONFIG_HOME: stateDir };
  const run = (words, input) =>
    spawnSync(process.execPath, [...command, ...words], { cwd: root, env, input });
  assert.equal(run(["write", "a.txt"], "hi\n").status, 0);
  assert.equal(text("a.txt"), "hi\n");
  const missing = run(["read", "b.txt"]);
  assert.deepEqual([missing.status, String(missing.stderr).slice(0, 16)], [1, "error[not_found]"]);
});
