// One editor serves all these tests, in order, since it takes long to start.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { after, before } from "node:test";

import { BINARY, Editor, eventually } from "./editor.mjs";
import { stageSession } from "./session.mjs";

const editor = new Editor();
const step = editor.step.bind(editor);

before(async () => {
  const decoy = editor.put("tools/surefile", `#!/bin/sh\ntouch ${editor.root}/decoy-ran\n`, 0o755);
  editor.put(".vscode/settings.json", JSON.stringify({ "surefile.path": decoy }));
  await editor.start();
});

after(() => editor.stop());

step("without the program it says how to get it, and an untrusted workspace cannot supply one", async () => {
  await editor.status("Restricted Mode").waitFor();
  await editor.page.locator(".activitybar").getByRole("tab", { name: "surefile" }).click();
  await editor.list.getByText("cargo install --locked --path crates/surefile-cli").waitFor();
  await editor.status("Not guarded").waitFor();
  assert.equal(editor.get("decoy-ran"), null);
});

step("it finds the program once Cargo has installed it", async () => {
  fs.mkdirSync(join(editor.base, ".cargo/bin"), { recursive: true });
  fs.symlinkSync(BINARY, join(editor.base, ".cargo/bin/surefile"));
  await editor.list.getByRole("button", { name: "Look Again" }).click();
  await editor.list.getByText("No agent has changed a file here").waitFor();
  await editor.status("Not guarded").waitFor({ state: "hidden" });
});

step("a session, as the manual pictures it", async (page) => {
  await stageSession(editor);
  assert.ok(!(await page.locator("body").innerText()).includes(editor.base));
  await editor.screenshot("editor");
  await editor.command("File: Save All Files");
  await editor.status("guarded").waitFor({ state: "hidden" });
  await editor.command("View: Close All Editors");
});

step("a change appears, and its diff opens, also after a later one", async (page) => {
  for (const name of ["a.txt", "b.txt", "draft.txt", "notes.txt"]) editor.put(name, "one\ntwo\n");
  assert.equal(editor.agentEdits("a.txt", "two", "deux"), "done");
  await editor.row(/a\.txt.*edit · coder/).waitFor();
  assert.equal(editor.agent("write", { file_path: "a.txt", content: "un\ndeux\n" }), "done");
  await editor.row(/a\.txt.*write · coder/).waitFor();
  await editor.row(/a\.txt.*edit · coder/).click();
  await page.getByRole("tab", { name: /a\.txt \(change \d+\)/ }).waitFor();
  await editor.showsDiff(["one", "two", ""], ["one", "deux", ""]);
});

step("undo takes back the latest change, or the chosen one", async () => {
  await editor.command("surefile: Undo Latest Change...");
  await editor.answer(["Undo the write of a.txt?"], "Undo");
  await editor.holds("a.txt", "one\ndeux\n");
  await editor.row(/a\.txt.*undone write/).waitFor();

  assert.equal(editor.agentEdits("b.txt", "one", "eins"), "done");
  await editor.row("b.txt").waitFor();
  await editor.pressInRow(/a\.txt.*edit · coder/, "Undo This Change");
  await editor.answer(["Undo the edit of a.txt?"], "Undo");
  await editor.holds("a.txt", "one\ntwo\n");
  assert.equal(editor.get("b.txt"), "eins\ntwo\n");
});

step("an unsaved buffer stops an edit and an undo, until it is saved", async (page) => {
  assert.equal(editor.agentEdits("draft.txt", "one", "uno"), "done");
  await editor.typeIn("draft.txt", "mine");
  await editor.status("1 file guarded").waitFor();
  assert.equal(editor.agentEdits("draft.txt", "two", "dos"), "unsaved");
  await editor.command("surefile: Undo Latest Change...");
  await editor.answer(["draft.txt"], "Undo");
  await editor.notified("There are unsaved changes in draft.txt. Save or revert it, then try again.");
  assert.equal(editor.get("draft.txt"), "uno\ntwo\n");

  await editor.textOf("draft.txt").click();
  await page.keyboard.press("Control+s");
  await editor.status("guarded").waitFor({ state: "hidden" });
  assert.equal(editor.agentEdits("draft.txt", "two", "dos"), "done");
  assert.equal(editor.get("draft.txt"), "uno\ndos\nmine");
});

step("a change that the person has built on shows its changed lines", async (page) => {
  editor.put("b.txt", "eins\nzwei\n");
  await editor.row("b.txt").click();
  await page.getByRole("tab", { name: "changed lines only" }).waitFor();
  await editor.showsDiff(["... line 1", "one", "two", ""], ["... line 1", "eins", "two", ""]);
});

step("rewind asks, and asks again if an agent went on meanwhile", async () => {
  assert.equal(editor.agent("write", { file_path: "first.txt", content: "1\n" }), "done");
  assert.equal(editor.agent("move", { source: "a.txt", destination: "old/a.txt" }), "done");
  await editor.row("move · coder").click();
  await editor.row(/old\/a\.txt.*from a\.txt/).waitFor();
  await editor.pressInRow("first.txt", "Rewind to Before This Change");
  const { dialog } = editor;
  await dialog.getByText("Rewind 2 files to before the write of first.txt?").waitFor();
  assert.equal(editor.agent("write", { file_path: "late.txt", content: "2\n" }), "done");
  await dialog.getByRole("button", { name: "Rewind" }).click();
  await dialog.getByText("Delete late.txt").waitFor();
  assert.equal(editor.get("first.txt"), "1\n");
  await dialog.getByRole("button", { name: "Rewind" }).click();
  await editor.row("rewind").waitFor();
  const contents = ["first.txt", "late.txt", "old/a.txt", "a.txt"].map((name) => editor.get(name));
  assert.deepEqual(contents, [null, null, null, "one\ntwo\n"]);
});

step("a file's name stays text", async () => {
  const name = "[x](command:surefile.showLog)\u202e.txt";
  assert.equal(editor.agent("write", { file_path: name, content: "1\n" }), "done");
  editor.put(name, "2\n");
  await editor.pressInRow("[x](command:surefile.showLog)\\u202e.txt", "Undo This Change");
  await editor.answer(["Undo the write of"], "Undo");
  assert.deepEqual(await editor.notified("Later work overlaps"), { links: 0 });
});

step("the guard comes back after its process is killed, and after the window is reloaded", async (page) => {
  await editor.typeIn("notes.txt", "mine");
  await editor.status("1 file guarded").waitFor();
  const [killed] = editor.guardsOf("notes.txt");
  process.kill(killed, "SIGKILL");
  await eventually(() => assert.ok(editor.guardsOf("notes.txt").some((pid) => pid !== killed)));
  assert.equal(editor.agentEdits("notes.txt", "one", "1"), "unsaved");

  // So that the unsaved file comes back as a tab in the background.
  await page.getByRole("tab", { name: "draft.txt" }).click();
  await eventually(() => assert.ok(editor.hasBackupOf("notes.txt")));
  const earlier = editor.guardsOf("notes.txt");
  await Promise.all([page.waitForEvent("load"), editor.command("Developer: Reload Window")]);
  await editor.status("1 file guarded").waitFor();
  assert.ok(editor.guardsOf("notes.txt").some((pid) => !earlier.includes(pid)));
  await editor.command("File: Save All Files");
  await editor.status("guarded").waitFor({ state: "hidden" });
});

step("an unsaved notebook is guarded too", async (page) => {
  const cells = [
    { cell_type: "code", id: "a", metadata: {}, execution_count: null, outputs: [], source: ["1"] },
  ];
  const path = editor.put(
    "sums.ipynb",
    JSON.stringify({ cells, metadata: {}, nbformat: 4, nbformat_minor: 5 }),
  );
  await editor.quickOpen(path, "sums.ipynb");
  // A cell is drawn before it takes keys.
  await eventually(async () => {
    await page.locator(".notebookOverlay .view-lines").first().click();
    await page.keyboard.insertText("2");
    await editor.status("1 file guarded").waitFor({ timeout: 10_000 });
  });
  assert.equal(editor.agent("move", { source: "sums.ipynb", destination: "other.ipynb" }), "unsaved");
  await editor.command("File: Revert File");
  await editor.status("guarded").waitFor({ state: "hidden" });
});

step("it warns while surefile cannot start, and recovers by itself", async () => {
  const rules = editor.put(".surefile.toml", "deny = [");
  await editor.command("surefile: Restart");
  await editor.status("Not guarded").waitFor();
  await editor.list.getByText("surefile has failed").waitFor();
  await eventually(async () =>
    assert.match(await editor.status("Not guarded").first().getAttribute("aria-label"), /\.surefile\.toml/),
  );
  fs.rmSync(rules);
  await editor.status("guarded").waitFor({ state: "hidden" });
  await editor.row("draft.txt").waitFor();
});

step("it warns while the guard's process hangs", async () => {
  await editor.typeIn("b.txt", "more");
  await editor.status("1 file guarded").waitFor();
  const [pid] = editor.guardsOf("b.txt");
  process.kill(pid, "SIGSTOP");
  await editor.status("Not guarded").waitFor();
  // It is killed and replaced.
  await editor.status("1 file guarded").waitFor();
  assert.ok(!editor.guardsOf("b.txt").includes(pid));
  await editor.command("File: Save All Files");
  await editor.status("guarded").waitFor({ state: "hidden" });
});

step("a path can be set in a remote window, and its warning goes once it is right", async (page) => {
  const setPath = async (path) => {
    await page.locator(".quick-input-title", { hasText: "The path of the surefile" }).waitFor();
    await page.locator(".quick-input-box input").fill(path);
    await page.locator(".quick-input-box input").press("Enter");
  };
  const hung = editor.put("../hung", "#!/bin/sh\nexec sleep 1000\n", 0o755);
  await editor.command("surefile: Set Path...");
  await setPath(hung);
  await editor.list.getByText("does not answer").waitFor();
  await editor.status("Not guarded").waitFor();
  fs.rmSync(hung);
  await editor.list.getByRole("button", { name: "Restart" }).click();
  await editor.list.getByText("surefile.path names no program").waitFor();
  await editor.list.getByRole("button", { name: "Set Path" }).click();
  await setPath(BINARY);
  await editor.row("draft.txt").waitFor();
  await editor.status("guarded").waitFor({ state: "hidden" });
  assert.equal(await page.getByText("surefile.path").filter({ visible: true }).count(), 0);
});

step("it says when a change is not recorded", async () => {
  assert.equal(editor.agentEdits("a.txt", "one", "1", "--set=history=false"), "done");
  await editor.list.getByText("history is turned off").waitFor();
});

step("a trusted workspace gets the MCP server, and still cannot choose the program", async (page) => {
  await editor.command("Workspaces: Manage Workspace Trust");
  await page
    .getByRole("button", { name: /^Trust/ })
    .first()
    .click();
  await editor.status("Restricted Mode").waitFor({ state: "hidden" });
  await eventually(async () => {
    await editor.command("MCP: List Servers");
    await editor.entry("surefile").waitFor({ timeout: 10_000 });
  });
  await editor.entry("surefile").click();
  await editor.entry("Start Server").click();
  await page.getByText(/Discovered\s\d+\stools/).waitFor();
  assert.match(execFileSync("ps", ["-A", "-ww", "-o", "args"], { encoding: "utf8" }), / --root=.* serve$/m);
  await editor.command("surefile: Restart");
  assert.equal(editor.agent("write", { file_path: "trusted.txt", content: "1\n" }), "done");
  await editor.row("trusted.txt").waitFor();
  assert.equal(editor.get("decoy-ran"), null);
});

step("an open file shows each save, undo and rewind, and typing then loses none", async (page) => {
  const shows = (port) => editor.textOf("cfg.txt").getByText(port).waitFor();
  await editor.watchesFiles();
  editor.put("cfg.txt", "port = 8081\n");
  await editor.open("cfg.txt");
  await shows("8081");

  assert.equal(editor.agentEdits("cfg.txt", "8081", "9090"), "done");
  await shows("9090");
  const [first] = JSON.parse(editor.person("history", "--json")).changes;
  assert.equal(editor.agent("write", { file_path: "cfg.txt", content: "port = 7070\n" }), "done");
  await shows("7070");
  editor.person("undo");
  await shows("9090");
  assert.equal(editor.agentEdits("cfg.txt", "9090", "6060", "--set=in_place=cfg.txt"), "done");
  await shows("6060");
  editor.person("rewind", String(first.id));
  await shows("8081");

  assert.equal(editor.agentEdits("cfg.txt", "8081", "5050"), "done");
  await shows("5050");
  await editor.typeIn("cfg.txt", "mine");
  await page.keyboard.press("Control+s");
  await editor.holds("cfg.txt", "port = 5050\nmine");
});
