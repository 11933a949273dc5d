// The review: each file's net change since a point that the person chooses.

import * as vscode from "vscode";

import type { Cli, NetFile, PastChange } from "./cli";
import type { Connection } from "./connection";
import { ago, effect } from "./describe";
import type { Diffs } from "./diff";
import { Labels } from "./labels";
import { type Fields, LiveView } from "./view";
import { counted, joined, visible } from "./words";

const START = "reviewStart";
const CONFLICT = "the same lines were changed again outside surefile";

/** Where a review begins. Numbers start again if history is deleted, so a later time counts too. */
type Start = Pick<PastChange, "id" | "time">;

export interface FileNode {
  kind: "file";
  first: PastChange;
  file: NetFile;
}

type Node = FileNode | { kind: "conflict"; path: string };

export class Review extends LiveView<Node> {
  private labels = new Labels([], this.connection.folders);
  /** The changes that the rows sum up, the latest first. */
  private changes: PastChange[] = [];

  constructor(
    connection: Connection,
    private readonly diffs: Diffs,
    private readonly memory: vscode.Memento,
  ) {
    super("surefile.review", connection);
  }

  async startAt({ id, time }: Start): Promise<void> {
    await this.memory.update(START, { id, time });
    await vscode.commands.executeCommand("surefile.review.focus");
    await this.refresh();
  }

  /** Only what was on show counts as reviewed, and not a change that has come since. */
  async markReviewed(): Promise<void> {
    const [latest] = this.changes;
    if (latest) {
      await this.startAt({ id: latest.id + 1, time: latest.time });
    }
  }

  protected async load(cli: Cli): Promise<Node[]> {
    const start = this.memory.get<Start>(START, { id: 0, time: 0 });
    const changes = (await cli.history()).filter(({ id, time }) => id >= start.id || time > start.time);
    const first = changes.at(-1);
    const { files, conflicts } = first ? await cli.diff(first.id) : { files: [], conflicts: [] };
    const paths = [...conflicts, ...files.map((file) => file.path)];
    this.changes = changes;
    this.labels = new Labels(paths, this.connection.folders);
    if (!first) {
      return [];
    }
    this.diffs.updateReview(first, paths);
    return [
      ...conflicts.map((path): Node => ({ kind: "conflict", path })),
      ...files.map((file): Node => ({ kind: "file", first, file })),
    ];
  }

  protected message(nodes: Node[]): string | undefined {
    const first = this.changes.at(-1);
    if (!first || !nodes.length) {
      return undefined;
    }
    const files = nodes.flatMap((node) => (node.kind === "file" ? [node.file] : []));
    const total = (count: "added" | "removed"): number => files.reduce((sum, file) => sum + file[count], 0);
    const counts = `+${total("added")} −${total("removed")}`;
    return `${counted(nodes.length, "file")}, ${counts}, from change ${first.id} on`;
  }

  protected fieldsOf(node: Node): Fields {
    const { folders } = this.connection;
    const path = node.kind === "file" ? node.file.path : node.path;
    const name = visible(folders.shortName(path));
    const item = { label: visible(this.labels.of(path)), resourceUri: folders.uriOf(path) };
    if (node.kind === "conflict") {
      return {
        ...item,
        description: joined("conflict", this.labels.folderOf(path)),
        tooltip: `${name}: ${CONFLICT}`,
        accessibilityInformation: { label: `${name}, ${CONFLICT}` },
        iconPath: new vscode.ThemeIcon("warning", new vscode.ThemeColor("list.warningForeground")),
        command: { title: "Open", command: "vscode.open", arguments: [item.resourceUri] },
      };
    }
    const { file, first } = node;
    const what = visible(effect(file, folders));
    const lines = file.is_binary ? "binary" : `${counted(file.added, "line")} added, ${file.removed} removed`;
    const counts = file.added + file.removed > 0 && `+${file.added} −${file.removed}`;
    return {
      ...item,
      description: joined(
        file.is_binary ? "binary" : counts,
        what !== "edited" && what,
        this.labels.folderOf(path),
      ),
      tooltip: `${name}, ${what}\n${lines}, from change ${first.id} on (${ago(first.time)})`,
      accessibilityInformation: { label: `${name}, ${what}, ${lines}` },
      iconPath: vscode.ThemeIcon.File,
      contextValue: "file",
      command: { title: "Open Diff", command: "surefile.openReviewDiff", arguments: [node] },
    };
  }
}
