// A change, or a file of the review, in the diff editor.

import { basename } from "node:path";

import * as vscode from "vscode";

import { type ChangedFile, type Cli, type NetFile, type PastChange, Refusal, type Side } from "./cli";
import type { Connection } from "./connection";
import { effect } from "./describe";
import { visible, withoutLinks } from "./words";

export const SCHEME = "surefile";

/** All that is needed to load a diff again, as when the person goes back to it. */
interface Address {
  /** One change as whole texts, only its changed lines, or the net change from it on. */
  form: "whole" | "lines" | "net";
  id: number;
  /** Numbers start again if history is deleted. */
  time: number;
  path: string;
}

type Texts = Record<Side, string>;

export class Diffs implements vscode.TextDocumentContentProvider {
  private readonly updates = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.updates.event;
  /** Texts that have been loaded and are about to be shown, by URI. */
  private readonly loaded = new Map<string, string>();

  constructor(private readonly connection: Connection) {}

  async openChange(change: PastChange, path: string): Promise<void> {
    const cli = this.connection.requireCli();
    const { id, time } = change;
    const isFile = !change.directories.includes(path) && !change.links.includes(path);
    const whole = isFile ? await wholeTexts(cli, id, path) : undefined;
    if (whole && whole.before !== whole.after) {
      await this.show({ form: "whole", id, time, path }, whole, `change ${id}`);
      return;
    }
    const steps = await stepsOf(cli, id, path);
    if (steps.some((step) => step.hunks.length)) {
      await this.show({ form: "lines", id, time, path }, excerpts(steps), `change ${id}, changed lines only`);
    } else if (steps[0]) {
      const noun = change.links.includes(path) ? "link" : "folder";
      this.tellInstead(steps[0], isFile ? "file" : noun);
    }
  }

  async openNet({ id, time }: PastChange, file: NetFile): Promise<void> {
    const cli = this.connection.requireCli();
    const { path } = file;
    if (file.added + file.removed === 0) {
      this.tellInstead(file, file.is_binary ? "binary file" : "file");
      return;
    }
    const texts = await bothSides((side) => cli.text("diff", id, path, side));
    await this.show({ form: "net", id, time, path }, texts, `from change ${id} on`);
  }

  /** Brings the review's open diffs up to date, and closes those of files that no longer differ. */
  updateReview(first: PastChange, paths: string[]): void {
    for (const tab of vscode.window.tabGroups.all.flatMap((group) => group.tabs)) {
      if (!(tab.input instanceof vscode.TabInputTextDiff) || tab.input.original.scheme !== SCHEME) {
        continue;
      }
      const { original, modified } = tab.input;
      const { form, id, path } = JSON.parse(original.query) as Address;
      if (form === "net" && paths.includes(path)) {
        this.updates.fire(original);
        this.updates.fire(modified);
      } else if (form === "net" && id === first.id) {
        void vscode.window.tabGroups.close(tab, true);
      }
    }
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const loaded = this.loaded.get(uri.toString());
    if (loaded !== undefined) {
      return loaded;
    }
    const { form, id, path, side } = JSON.parse(uri.query) as Address & { side: Side };
    const cli = this.connection.requireCli();
    if (form === "net") {
      return cli.text("diff", id, path, side);
    }
    const whole = form === "whole" ? await wholeTexts(cli, id, path) : undefined;
    return (whole ?? excerpts(await stepsOf(cli, id, path)))[side];
  }

  private async show(address: Address, texts: Texts, note: string): Promise<void> {
    // The path tells the editor the language, and is what it displays.
    const path = `/${this.connection.folders.shortName(address.path).replace(/^\/+/, "")}`;
    const uris = (["before", "after"] as const).map((side) => {
      const uri = vscode.Uri.from({ scheme: SCHEME, path, query: JSON.stringify({ ...address, side }) });
      this.loaded.set(uri.toString(), texts[side]);
      // The editor may still hold this side from an earlier look at the review.
      this.updates.fire(uri);
      return uri;
    });
    try {
      await vscode.commands.executeCommand("vscode.diff", ...uris, `${visible(basename(path))} (${note})`);
    } finally {
      uris.forEach((uri) => this.loaded.delete(uri.toString()));
    }
  }

  /** Says what happened to something that has no lines to compare. */
  private tellInstead(file: ChangedFile | NetFile, noun: string): void {
    const { folders } = this.connection;
    const text = `No lines to compare. The ${noun} ${folders.shortName(file.path)}: ${effect(file, folders)}.`;
    void vscode.window.showInformationMessage(withoutLinks(text));
  }
}

async function bothSides(load: (side: Side) => Promise<string>): Promise<Texts> {
  const [before, after] = await Promise.all([load("before"), load("after")]);
  return { before, after };
}

/** Undefined if they cannot be worked out, most often because the person has edited the file since. */
async function wholeTexts(cli: Cli, id: number, path: string): Promise<Texts | undefined> {
  try {
    return await bothSides((side) => cli.text("show", id, path, side));
  } catch (error) {
    if (error instanceof Refusal) {
      return undefined;
    }
    throw error;
  }
}

async function stepsOf(cli: Cli, id: number, path: string): Promise<ChangedFile[]> {
  return (await cli.show(id)).filter((file) => file.path === path);
}

function excerpts(steps: ChangedFile[]): Texts {
  const hunks = steps.flatMap((step) => step.hunks);
  const without = (leftOut: "added" | "removed"): string => {
    const lines = hunks.flatMap((hunk) => [
      `... line ${hunk.new_start}`,
      ...hunk.lines.filter((line) => line.kind !== leftOut).map((line) => line.text.replace(/\n$/, "")),
    ]);
    return `${lines.join("\n")}\n`;
  };
  return { before: without("added"), after: without("removed") };
}
