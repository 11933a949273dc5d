// A real editor with the packaged extension: code-server, shown in Chromium. Both are found on PATH.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { chromium } from "playwright-core";

const HERE = import.meta.dirname;
export const BINARY = resolve(process.env.SUREFILE_BIN ?? join(HERE, "../../../target/debug/surefile"));
/** Only so that a hang fails a test. Nothing is timed. */
const PATIENCE = 180_000;

const SETTINGS = {
  "breadcrumbs.enabled": false,
  "diffEditor.renderOverviewRuler": false,
  "diffEditor.useInlineViewWhenSpaceIsLimited": false,
  "editor.minimap.enabled": false,
  "editor.occurrencesHighlight": "off",
  "editor.quickSuggestions": { other: "off" },
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.banner": "never",
  "security.workspace.trust.startupPrompt": "never",
  "window.commandCenter": false,
  "workbench.colorTheme": "Default Dark Modern",
  // A tooltip would cover the next row.
  "workbench.hover.delay": 3_600_000,
  "workbench.layoutControl.enabled": false,
  "workbench.preferredLightColorTheme": "Default Light Modern",
  "workbench.quickOpen.closeOnFocusLost": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

/** Tries until `check` no longer throws. */
export async function eventually(check) {
  const deadline = Date.now() + PATIENCE;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(100);
  }
}

export class Editor {
  base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "surefile-")));
  /** Opened through a link, since surefile resolves links and the editor does not. */
  root = join(this.base, "shop");
  env = {
    HOME: this.base,
    PATH: [dirname(onPath("code-server")), "/usr/bin", "/bin"].join(delimiter),
    SUREFILE_STATE_DIR: join(this.base, "state"),
    PASSWORD: randomUUID(),
    // No marketplace is asked for anything.
    EXTENSIONS_GALLERY: "{}",
  };

  hasFailed = false;
  autoSave = false;

  constructor() {
    assert.ok(fs.existsSync(BINARY), `${BINARY} is missing: run cargo build`);
    fs.mkdirSync(join(this.base, "real"));
    fs.symlinkSync("real", this.root);
    this.put("../data/User/settings.json", JSON.stringify(SETTINGS));
  }

  /** With `isBundled`, the program is where `scripts/package` puts it, and nowhere else. */
  async start({ isBundled = false } = {}) {
    const places = [`--user-data-dir=${this.base}/data`, `--extensions-dir=${this.base}/extensions`];
    const program = onPath("code-server");
    execFileSync(program, [...places, `--install-extension=${join(HERE, "../surefile.vsix")}`], {
      env: this.env,
    });
    if (isBundled) {
      const extensions = join(this.base, "extensions");
      const bin = join(
        extensions,
        fs.readdirSync(extensions).find((name) => name.startsWith("surefile.")),
        "bin",
      );
      fs.mkdirSync(bin);
      fs.symlinkSync(BINARY, join(bin, "surefile"));
    }
    const flags = ["--bind-addr=127.0.0.1:0", "--disable-telemetry", "--disable-update-check"];
    const stdio = ["ignore", "pipe", "inherit"];
    // In a process group of its own, so that all of it can be ended.
    this.server = spawn(program, [...places, ...flags], { env: this.env, stdio, detached: true });
    for (const signal of ["SIGINT", "SIGTERM"])
      process.once(signal, () => this.stop().finally(() => process.exit(1)));
    const address = await new Promise((resolve, reject) => {
      setTimeout(() => reject(new Error("code-server did not start")), PATIENCE).unref();
      this.server.on("exit", () => reject(new Error("code-server ended")));
      createInterface(this.server.stdout).on("line", (line) => {
        const found = /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(line);
        if (found) resolve(found[1]);
      });
    });

    this.browser = await chromium.launch({
      executablePath: onPath("chromium"),
      args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
      timeout: PATIENCE,
    });
    this.page = await this.browser.newPage({ viewport: { width: 1320, height: 560 }, locale: "en-GB" });
    this.page.setDefaultTimeout(PATIENCE);
    this.page.on("dialog", (dialog) => dialog.accept());
    await this.page.request.post(`${address}/login`, {
      form: { password: this.env.PASSWORD },
      maxRedirects: 0,
    });
    await this.page.goto(`${address}/?folder=${this.root}`);
  }

  async stop() {
    await this.browser?.close();
    if (this.server?.exitCode === null && this.server.signalCode === null) {
      process.kill(-this.server.pid, "SIGKILL");
      await once(this.server, "exit");
    }
    fs.rmSync(this.base, { recursive: true, force: true, maxRetries: 10 });
  }

  /** After a failure the editor is in no known state, and each later test would only wait out its patience. */
  step(name, run) {
    test(name, async (context) => {
      if (this.hasFailed) return context.skip("an earlier test failed");
      try {
        await run(this.page);
      } catch (error) {
        this.hasFailed = true;
        await this.screenshot("failure");
        throw error;
      }
    });
  }

  screenshot(name) {
    return this.page.screenshot({ path: join(HERE, `../out/${name}.png`) });
  }

  put(name, content, mode) {
    const path = join(this.root, name);
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, content, { mode });
    return path;
  }

  /** A Word file of one paragraph. */
  putDocument(name, text) {
    const schemas = "http://schemas.openxmlformats.org";
    const type = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml";
    const parts = {
      "[Content_Types].xml": `<Types xmlns="${schemas}/package/2006/content-types"><Override PartName="/word/document.xml" ContentType="${type}"/></Types>`,
      "_rels/.rels": `<Relationships xmlns="${schemas}/package/2006/relationships"><Relationship Id="r1" Type="${schemas}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>`,
      "word/document.xml": `<w:document xmlns:w="${schemas}/wordprocessingml/2006/main"><w:body><w:p><w:r><w:t>${text}</w:t></w:r></w:p></w:body></w:document>`,
    };
    for (const [part, xml] of Object.entries(parts)) this.put(`../parts/${part}`, xml);
    const words = [
      "-m",
      "zipfile",
      "--create",
      join(this.root, name),
      "[Content_Types].xml",
      "_rels",
      "word",
    ];
    execFileSync("python3", words, { cwd: join(this.base, "parts") });
  }

  get(name) {
    const path = join(this.root, name);
    return fs.existsSync(path) ? fs.readFileSync(path, "utf8") : null;
  }

  /** One tool call of an agent in another process. Returns `done` or the refusal's code. */
  agent(tool, fields, ...flags) {
    const words = ["call", tool, JSON.stringify(fields), "--json", "--agent=coder", ...flags];
    return JSON.parse(spawnSync(BINARY, words, { cwd: this.root, env: this.env }).stdout).code ?? "done";
  }

  agentEdits(file_path, old_string, new_string, ...flags) {
    assert.equal(this.agent("read", { file_path }), "done");
    return this.agent("edit", { file_path, old_string, new_string }, ...flags);
  }

  /** A person's command in a terminal. */
  person(...words) {
    return execFileSync(BINARY, words, { cwd: this.root, env: this.env });
  }

  /** Waits until the disk has this content, and with `isOpen` the file's editor too. */
  holds(name, content, { isOpen = false } = {}) {
    return eventually(async () => {
      assert.equal(this.get(name), content);
      if (isOpen) assert.deepEqual(await linesIn(this.textOf(name)), content.split("\n"));
    });
  }

  /** The editor stores an unsaved buffer a moment after the last key, and a reload before that would lose it. */
  hasBackupOf(name) {
    const files = fs.readdirSync(join(this.base, "data"), { recursive: true, withFileTypes: true });
    const backups = files.filter((file) => file.isFile() && file.parentPath.includes("/Backups/"));
    return backups.some((file) => fs.readFileSync(join(file.parentPath, file.name), "utf8").includes(name));
  }

  get list() {
    return this.page.locator(".part.sidebar");
  }

  row(text) {
    return this.list.locator(".pane").first().getByRole("treeitem").filter({ hasText: text }).first();
  }

  reviewRow(text) {
    return this.list.locator(".pane").last().getByRole("treeitem").filter({ hasText: text }).first();
  }

  get dialog() {
    return this.page.locator(".monaco-dialog-box");
  }

  /** Waits for a question that has all these texts, and presses a button. */
  async answer(texts, button, screenshot) {
    for (const text of texts) await this.dialog.getByText(text).first().waitFor();
    if (screenshot) await this.screenshot(screenshot);
    await this.dialog.getByRole("button", { name: button, exact: true }).click();
  }

  /** A button of a row shows only under the pointer, and goes whenever the list is redrawn. */
  async pressInRow(textOrRow, button) {
    const row = textOrRow.hover ? textOrRow : this.row(textOrRow);
    await eventually(async () => {
      await row.hover();
      const target = row.getByRole("button", { name: button });
      assert.ok(await target.isVisible());
      await target.click();
    });
  }

  status(text) {
    return this.page.locator(".statusbar-item", { hasText: text });
  }

  /** A toast hides itself after a while, so look where all notifications stay. */
  async notified(text, button) {
    const centre = this.page.locator(".notifications-center.visible");
    await eventually(async () => {
      if (!(await centre.isVisible())) await this.page.locator("[id='status.notifications']").click();
      assert.ok(await centre.getByText(text).first().isVisible(), `no notification says ${text}`);
    });
    const links = await centre.locator(".notification-list-item-message a").count();
    if (button) await centre.getByRole("button", { name: button, exact: true }).click();
    await this.command("Notifications: Clear All Notifications");
    return { links };
  }

  /** The picker lists what exists when it opens, so this starts again until the entry is among the matches. */
  async quickOpen(typed, label) {
    const input = this.page.locator(".quick-input-box input");
    // The commands are listed before they are filtered, and only then highlighted.
    const match = this.entry(label, typed.startsWith(">") ? ":has(.highlight)" : "");
    await eventually(async () => {
      if (await input.isVisible()) await input.press("Escape");
      await this.page.keyboard.press("F1");
      await input.fill(typed, { timeout: 10_000 });
      await match.waitFor({ timeout: 10_000 });
    });
    await match.click();
  }

  entry(label, condition = "") {
    return this.page
      .locator(`.quick-input-list .label-name${condition}`)
      .getByText(label, { exact: true })
      .first();
  }

  command(name) {
    return this.quickOpen(`>${name}`, name);
  }

  textOf(name) {
    return this.page.locator(`.monaco-editor[data-uri$="/shop/${name}"] .view-lines`);
  }

  async open(name) {
    await this.quickOpen(join(this.root, name), basename(name));
    await this.textOf(name).click();
  }

  /** The editor starts its file watcher in its own time. Plain writes tell when it runs. */
  async watchesFiles() {
    this.put("probe.txt", "start");
    await this.open("probe.txt");
    await eventually(async () => {
      const text = randomUUID();
      this.put("probe.txt", text);
      await this.textOf("probe.txt").getByText(text).waitFor({ timeout: 5_000 });
    });
  }

  async setAutoSave(isOn) {
    if (this.autoSave === isOn) return;
    await this.command("File: Toggle Auto Save");
    // In a browser it is on by default, so turning it on removes the setting.
    const setting = () => JSON.parse(this.get("../data/User/settings.json"))["files.autoSave"];
    await eventually(() => assert.equal(setting() !== "off", isOn));
    this.autoSave = isOn;
  }

  /** Saves what was typed, unless the editor does so by itself, and waits until the guard has let go. */
  async save(name, content) {
    if (!this.autoSave) await this.page.keyboard.press("Control+s");
    await this.holds(name, content, { isOpen: true });
    await this.page.locator(".tab.dirty").waitFor({ state: "hidden" });
    await eventually(() => assert.deepEqual(this.guardsOf(name), []));
  }

  /** The ids of the processes that guard this file. */
  guardsOf(file) {
    const notices = fs
      .readdirSync(join(this.base, "state/watchers"))
      .filter((name) => name.endsWith(".json"));
    return notices
      .filter((name) => this.get(`../state/watchers/${name}`)?.includes(file))
      .map(Number.parseFloat);
  }

  async typeIn(name, text) {
    await this.open(name);
    await this.page.keyboard.press("Control+End");
    await this.page.keyboard.insertText(text);
  }

  /** The lines that the diff editor shows on one side: `original` or `modified`. */
  diffLines(side) {
    return linesIn(this.page.locator(`.monaco-diff-editor .editor.${side} .view-lines:not(.line-delete)`));
  }

  showsDiff(original, modified) {
    return eventually(async () => {
      assert.deepEqual(
        [await this.diffLines("original"), await this.diffLines("modified")],
        [original, modified],
      );
    });
  }
}

async function linesIn(text) {
  const lines = text.locator("> .view-line");
  const placed = await lines.evaluateAll((all) => all.map((line) => [line.offsetTop, line.textContent]));
  return placed.sort(([a], [b]) => a - b).map(([, line]) => line.replaceAll("\u00a0", " "));
}

function onPath(name) {
  const found = process.env.PATH.split(delimiter).map((directory) => resolve(directory, name));
  return (
    found.find((path) => fs.existsSync(path)) ?? assert.fail(`${name} is not on PATH: see docs/editor.md`)
  );
}
