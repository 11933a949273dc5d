// Reviewing changes and taking them back. Each test starts with an empty history, so it can also run alone.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { after, before } from "node:test";

import { Editor, eventually } from "./editor.mjs";

const editor = new Editor();
const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n";

function scenario(name, run, { autoSave = false } = {}) {
  editor.step(name, async (page) => {
    await editor.setAutoSave(autoSave);
    await editor.command("View: Close All Editors");
    await editor.command("Notifications: Clear All Notifications");
    editor.person("history", "--clear");
    // This is also the test that the rows go when history is erased.
    await editor.list.getByText("No agent has changed a file here").waitFor();
    await editor.list.getByText("Nothing is left to review").waitFor();
    await run(page);
  });
}

/** Once with auto-save and once without, each time in a folder of its own. */
function inBothModes(name, run) {
  scenario(name, (page) => run(page, "manual"));
  scenario(`${name}, with auto-save`, (page) => run(page, "auto"), { autoSave: true });
}

function agent(tool, fields, ...flags) {
  const code = editor.agent(tool, fields, ...flags);
  assert.equal(code === "confirm" ? editor.agent(tool, fields, ...flags) : code, "done");
}

/** Has the agent change line 1 of each of these new files, and waits until the list has it. */
async function agentEdits(...names) {
  for (const name of names) {
    editor.put(name, LINES);
    assert.equal(editor.agentEdits(name, "1", "one"), "done");
  }
  await editor.row(names.at(-1).split("/").at(-1)).waitFor();
}

const EDITED = LINES.replace("1", "one");

/** The middle of a row's Undo button. The row is selected first, as by someone who looks at its diff. */
async function aimAtUndo(text) {
  await editor.row(text).click();
  await editor.page.locator(".monaco-diff-editor").waitFor();
  return eventually(async () => {
    await editor.row(text).hover();
    const button = editor.row(text).getByRole("button", { name: "Undo This Change" });
    const { x, y, width, height } = await button.boundingBox({ timeout: 10_000 });
    return [x + width / 2, y + height / 2];
  });
}

before(async () => {
  // The editor's own watcher can miss a folder that is made together with its parent.
  for (const dir of ["manual/src", "manual/lib", "auto/src", "auto/lib"]) editor.put(`${dir}/keep`, "");
  await editor.start({ isBundled: true });
  await editor.page.locator(".activitybar").getByRole("tab", { name: "surefile" }).click();
  await editor.watchesFiles();
});

after(() => editor.stop());

inBothModes("two clicks undo one change, which is named and can be redone", async (page, dir) => {
  const [f1, f2] = [`${dir}/f1.txt`, `${dir}/f2.txt`];
  await agentEdits(f1, f2);
  const spot = await aimAtUndo("f1.txt");
  await editor.open(f1);
  await page.mouse.dblclick(...spot);
  await editor.row(/f1\.txt.*undone/).waitFor();
  await editor.holds(f1, LINES, { isOpen: true });
  await page.mouse.click(...spot);
  await page.locator(".monaco-diff-editor").waitFor();
  assert.match(await editor.row("f1.txt").getAttribute("aria-label"), /f1\.txt, undone edit, by coder/);

  await editor.open(f1);
  await editor.notified(`Undid the edit of ${f1}.`, "Redo");
  await editor.holds(f1, EDITED, { isOpen: true });
  const tools = JSON.parse(editor.person("history", "--json")).changes.map((change) => change.tool);
  assert.deepEqual(tools, ["undo", "undo", "edit", "edit"]);
  assert.equal(editor.get(f2), EDITED);
});

scenario("a row that slides under the pointer is not undone unasked", async (page) => {
  await agentEdits("g1.txt", "g2.txt");
  const spot = await aimAtUndo("g1.txt");
  await page.mouse.move(...spot);
  await agentEdits("g3.txt");
  await editor.pressInRow("g2.txt", "Undo This Change");
  await editor.answer(["Undo the edit of g2.txt?", "The list has moved"], "Cancel");

  await editor.list.getByRole("heading", { name: "Agent Changes" }).hover();
  await editor.list.getByRole("button", { name: "Undo Latest Change" }).dblclick();
  await editor.dialog.getByText("Undo the edit of g3.txt?").waitFor();
  await agentEdits("g4.txt");
  await editor.answer(["g3.txt"], "Undo");
  await editor.row(/g3\.txt.*undone/).waitFor();
  assert.deepEqual(["g1.txt", "g2.txt", "g3.txt", "g4.txt"].map(editor.get, editor), [
    EDITED,
    EDITED,
    LINES,
    EDITED,
  ]);
  assert.equal(await editor.dialog.count(), 0);
});

inBothModes("a file that was changed back by hand holds up no undo", async (page, dir) => {
  const [t1, t2] = [`${dir}/t1.txt`, `${dir}/t2.txt`];
  await agentEdits(t1, t2);
  await editor.open(t2);
  await page.keyboard.press("Control+Home");
  await page.keyboard.press("Shift+End");
  await page.keyboard.insertText("1");
  await editor.save(t2, LINES);
  await editor.open(t1);
  await editor.command("surefile: Undo Latest Change...");
  await editor.answer([t2], "Undo");
  await editor.notified(`Nothing was left to undo of the edit of ${t2}.`);
  await editor.command("surefile: Undo Latest Change...");
  await editor.answer([t1], "Undo");
  await editor.holds(t1, LINES, { isOpen: true });
});

inBothModes(
  "a rewind says what it does to each file, keeps hand edits and skips a conflict",
  async (_, dir) => {
    const [o1, o2, o3, o4, o5] = [1, 2, 3, 4, 5].map((number) => `${dir}/o${number}.txt`);
    await agentEdits(o1, o2);
    editor.person("undo");
    editor.put(o2, `${LINES}mine\n`);
    await agentEdits(o3, o4, o5);
    editor.put(o3, "all mine\n");
    editor.put(o5, LINES);
    agent("move", { source: o4, destination: `${dir}/moved.txt` });
    await editor.row("o4.txt → moved.txt").waitFor();
    await editor.typeIn(o1, "mine");
    await editor.save(o1, `${EDITED}mine`);

    await editor.pressInRow("o1.txt", "Rewind to Before This Change");
    const lines = [
      `Rewind 2 files to before the edit of ${o1}?`,
      `Skip ${o3}, to keep other work`,
      `Move ${dir}/moved.txt back to ${o4}, and take back its edits`,
      `Take back the edits of ${o1}`,
    ];
    await editor.answer(lines, "Skip 1 and Rewind", "question");
    await editor.holds(o1, `${LINES}mine`, { isOpen: true });
    await editor.notified("Rewound 2 files.");
    assert.deepEqual([o2, o3, o4, o5].map(editor.get, editor), [
      `${LINES}mine\n`,
      "all mine\n",
      LINES,
      LINES,
    ]);
  },
);

inBothModes("the review has each file's net change, and takes one file back", async (page, dir) => {
  const [src, lib] = [`${dir}/src/index.txt`, `${dir}/lib/index.txt`];
  await agentEdits(src, lib);
  assert.equal(editor.agentEdits(src, "2\n", "two\nmore\n"), "done");
  await editor.row(/^lib\/index\.txt.*edit · coder · (just now|\d+ min ago)/).waitFor();
  await editor.reviewRow(/^src\/index\.txt.*\+3 −2/).click();
  const rest = LINES.split("\n").slice(2);
  await editor.showsDiff(["1", "2", ...rest], ["one", "two", "more", ...rest]);
  assert.equal(editor.agentEdits(src, "more\n", ""), "done");
  await editor.showsDiff(["1", "2", ...rest], ["one", "two", ...rest]);
  await editor.list.getByText("2 files, +3 −3").waitFor();

  await editor.typeIn(src, "mine");
  await editor.save(src, `one\ntwo\n${rest.join("\n")}mine`);
  await editor.pressInRow(editor.reviewRow("src/index.txt"), "Take Back This File");
  await editor.answer([`Take back ${src}?`], "Take Back");
  await editor.holds(src, `${LINES}mine`, { isOpen: true });
  await editor.list.getByText("1 file, +1 −1").waitFor();
  await page.getByRole("tab", { name: "from change" }).waitFor({ state: "hidden" });
  assert.equal(editor.get(lib), EDITED);
});

scenario("a review starts where the person chooses", async () => {
  await agentEdits("r1.txt", "r2.txt");
  await editor.list.getByText("2 files, +2 −2").waitFor();
  await editor.command("surefile: Mark All as Reviewed");
  await editor.list.getByText("Nothing is left to review").waitFor();
  await agentEdits("r3.txt");
  await editor.list.getByText("1 file, +1 −1").waitFor();
  await editor.command("surefile: Review from a Change On...");
  await editor.entry("r2.txt").click();
  await editor.reviewRow("r2.txt").waitFor();
  assert.equal(await editor.reviewRow("r1.txt").count(), 0);
});

scenario("a document's change is a diff of its text", async () => {
  editor.putDocument("letter.docx", "Dear Ann");
  assert.equal(editor.agentEdits("letter.docx", "Ann", "Bob"), "done");
  for (const [row, tab] of [
    [editor.row("letter.docx"), /letter\.docx \(change \d+\)/],
    [editor.reviewRow(/letter\.docx.*\+1 −1/), /letter\.docx \(from change/],
  ]) {
    await row.click();
    await editor.page.getByRole("tab", { name: tab }).waitFor();
    await eventually(async () => {
      assert.ok((await editor.diffLines("original")).includes("Dear Ann"));
      assert.ok((await editor.diffLines("modified")).includes("Dear Bob"));
    });
  }
});

scenario("a change that reaches outside the window has a row", async () => {
  const paths = [editor.put("near.txt", LINES), editor.put("../far/far.txt", LINES)];
  const roots = ["--root=.", `--root=${join(editor.base, "far")}`];
  paths.forEach((file_path) => agent("read", { file_path }, ...roots));
  const edits = paths.map((file_path) => ({ file_path, old_string: "1", new_string: "one" }));
  agent("multi_edit", { edits }, ...roots);
  await editor.row(/near\.txt.*also outside this window/).click();
  await editor.showsDiff(LINES.split("\n"), EDITED.split("\n"));
  await editor.pressInRow("near.txt", "Rewind to Before This Change");
  await editor.answer(["Take back the edits of near.txt", "folders that are not open"], "Rewind");
  await editor.holds("near.txt", LINES);
  assert.equal(editor.get("../far/far.txt"), EDITED);
});

scenario("a change that is erased at once loses its row", async () => {
  await agentEdits("brief.txt");
  editor.person("history", "--clear");
  await editor.list.getByText("No agent has changed a file here").waitFor();
});

scenario("a refusal gives a person the reason first", async () => {
  agent("write", { file_path: "old/made.txt", content: LINES });
  agent("move", { source: "old", destination: "new" });
  await editor.row("old → new").waitFor();
  await editor.page.mouse.click(...(await aimAtUndo("made.txt")));
  await editor.notified(/^Change \d+ has since moved old to new\. Undo that move first\.$/);

  const rules = editor.put(".surefile.toml", 'deny = ["FileEdit(made.txt)"]');
  await editor.command("surefile: Undo Latest Change...");
  await editor.answer(["Undo the move of old → new?"], "Undo");
  await editor.notified(/^A rule .* To allow it, change that rule/);
  fs.rmSync(rules);
});

scenario("every kind of change has a row, in both themes and in a narrow side bar", async (page) => {
  for (const name of ["tree/a.txt", "tree/deep/b.txt", "run.sh"]) editor.put(name, LINES);
  fs.mkdirSync(join(editor.root, "empty"));
  fs.symlinkSync("run.sh", join(editor.root, "shortcut"));
  agent("copy", { source: "tree", destination: "twin" });
  agent("delete", { file_path: "tree", recursive: true });
  agent("write", { file_path: "run.sh", executable: true });
  agent("delete", { file_path: "empty" });
  agent("delete", { file_path: "shortcut" });
  await editor.row(/^shortcut.*delete link/).click();
  await editor.notified("The link shortcut: deleted.");
  await editor.row(/^empty\/.*delete/).click();
  await editor.notified("The folder empty: deleted.");
  await editor.row(/^run\.sh.*\(mode\)/).click();
  await editor.notified("The file run.sh: made executable.");
  await editor.row(/^twin\/ ?copy/).waitFor();
  await editor.row(/^tree\/ ?delete/).click();
  await editor.row(/a\.txt.*deleted/).click();
  await editor.showsDiff(LINES.split("\n"), [""]);
  await editor.row(/^tree\/ ?delete/).click();

  await agentEdits("src/index.txt", "lib/index.txt", "notes.txt");
  editor.person("undo");
  editor.put("lib/index.txt", "mine\n");
  agent("move", { source: "twin/a.txt", destination: "twin/0.txt" });
  await editor.reviewRow(/^index\.txt.*conflict|^lib\/index\.txt.*conflict/).waitFor();
  await editor.row("a.txt → 0.txt").waitFor();
  await editor.screenshot("dark");
  await editor.command("Preferences: Toggle between Light/Dark Themes");
  await page.locator(".monaco-workbench.vs").waitFor();
  await editor.screenshot("light");
  const { x, y, width, height } = await editor.list.boundingBox();
  await page.mouse.move(x + width, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + 180, y + height / 2);
  await page.mouse.up();
  await eventually(async () => assert.ok((await editor.list.boundingBox()).width < 200));
  await editor.screenshot("narrow");
});
