// The list of changes.

import * as vscode from "vscode";

import { type ChangedFile, type Cli, hasRow, type PastChange, undoOf } from "./cli";
import type { Connection } from "./connection";
import { ago, clockTime, details, effect, kindOf, namesOf, title } from "./describe";
import { Labels } from "./labels";
import { type Fields, LiveView } from "./view";
import { few, joined, visible } from "./words";

const PAGE = 200;
const UNRECORDED = "The latest change is not listed, because surefile's history is turned off.";
const ICONS = new Map([
  ["write", "new-file"],
  ["copy", "copy"],
  ["move", "arrow-right"],
  ["delete", "trash"],
  ["undo", "discard"],
  ["rewind", "history"],
]);

export interface ChangeNode {
  kind: "change";
  change: PastChange;
  /** Which buttons it gets, as `package.json` names them. */
  context: "undoable" | "redoable" | "change";
}

type Node = ChangeNode | { kind: "file"; change: PastChange; file: ChangedFile } | { kind: "more" };

export class ChangeList extends LiveView<Node> {
  private limit = PAGE;
  private labels = new Labels([], this.connection.folders);
  /** The changes whose rows are in sight, from the top. */
  private shownIds: number[] = [];
  private hasMoved = false;

  constructor(connection: Connection) {
    super("surefile.changes", connection);
    this.view.onDidChangeSelection(({ selection }) => {
      this.hasMoved &&= !selection.length;
    });
    this.view.onDidChangeVisibility(() => {
      this.shownIds = [];
      this.hasMoved = false;
    });
  }

  /**
   * Whether rows have moved since the person last used the list, which they are doing now. If so, the row under the
   * pointer may not be the one that they aimed at. The editor does not tell where the pointer is, or since when.
   */
  takeHasMoved(): boolean {
    const { hasMoved } = this;
    this.hasMoved = false;
    return hasMoved;
  }

  async showMore(): Promise<void> {
    this.limit += PAGE;
    await this.refresh();
  }

  override async getChildren(node?: Node): Promise<Node[]> {
    if (node?.kind !== "change") {
      return node ? [] : this.nodes;
    }
    const files = await this.connection.requireCli().show(node.change.id);
    // A rewind can touch one name twice, and one diff covers both.
    const byName = new Map(files.map((file) => [`${file.source ?? ""}\0${file.path}`, file]));
    return [...byName.values()].map((file) => ({ kind: "file", change: node.change, file }));
  }

  protected async load(cli: Cli): Promise<Node[]> {
    const all = await cli.history(this.limit + 1);
    const changes = all.slice(0, this.limit).filter(hasRow);
    this.hasMoved ||= this.shownIds.some((id, index) => changes[index]?.id !== id);
    this.shownIds = changes.map((change) => change.id);
    this.labels = new Labels(
      changes.flatMap((change) => change.paths),
      this.connection.folders,
    );
    const nodes = changes.map((change): Node => ({
      kind: "change",
      change,
      context: contextOf(change, all),
    }));
    return all.length > this.limit ? [...nodes, { kind: "more" }] : nodes;
  }

  protected message(): string | undefined {
    return this.connection.missesChanges ? UNRECORDED : undefined;
  }

  protected fieldsOf(node: Node): Fields {
    switch (node.kind) {
      case "change":
        return this.changeItem(node);
      case "file":
        return this.fileItem(node.change, node.file);
      case "more":
        return { label: "Show earlier changes", command: { title: "Show", command: "surefile.showMore" } };
    }
  }

  private changeItem({ change, context }: ChangeNode): Fields {
    const names = namesOf(change, (path) => this.connection.folders.shortName(path));
    const only = change.paths.length === 1 ? change.paths[0] : undefined;
    const colour = change.is_undone ? new vscode.ThemeColor("disabledForeground") : undefined;
    const icon = change.is_undone ? "circle-slash" : (ICONS.get(change.tool) ?? "edit");
    const spoken = [...few(names, 3), kindOf(change), change.agent && `by ${change.agent}`, ago(change.time)];
    return {
      id: `${change.id}`,
      label: title(change, (path) => this.labels.of(path)),
      description: joined(details(change), only && this.labels.folderOf(only)),
      tooltip: [`Change ${change.id}, ${clockTime(change.time)}`, ...few(names, 10)].join("\n"),
      accessibilityInformation: { label: visible(spoken.filter(Boolean).join(", ")) },
      iconPath: new vscode.ThemeIcon(icon, colour),
      contextValue: context,
      collapsibleState: vscode.TreeItemCollapsibleState[only ? "None" : "Collapsed"],
      command: only ? openDiff(change, only) : undefined,
    };
  }

  private fileItem(change: PastChange, file: ChangedFile): Fields {
    const { path, source } = file;
    const { folders } = this.connection;
    const resourceUri = folders.uriOf(path);
    const what = effect(file, folders);
    return {
      resourceUri,
      label: visible(this.labels.of(path)),
      description: joined(what, this.labels.folderOf(path)),
      tooltip: visible(folders.shortName(path)),
      accessibilityInformation: { label: visible(`${folders.shortName(path)}, ${what}`) },
      iconPath: change.directories.includes(path)
        ? new vscode.ThemeIcon("symbol-folder")
        : vscode.ThemeIcon.File,
      command: source
        ? { title: "Reveal", command: "revealInExplorer", arguments: [resourceUri] }
        : openDiff(change, path),
    };
  }
}

function contextOf(change: PastChange, all: PastChange[]): ChangeNode["context"] {
  if (!change.is_undone) {
    return "undoable";
  }
  return undoOf(change.id, all) ? "redoable" : "change";
}

function openDiff(change: PastChange, path: string): vscode.Command {
  return { title: "Open Diff", command: "surefile.openDiff", arguments: [change, path] };
}
