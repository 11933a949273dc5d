// A tree in the side bar that is loaded from surefile.

import * as vscode from "vscode";

import type { Cli } from "./cli";
import type { Connection } from "./connection";
import { sentence, visible } from "./words";

/** Rows say how long ago something was, in minutes at the finest. */
const REDRAW_MS = 60_000;

export type Fields = Partial<vscode.TreeItem>;

export abstract class LiveView<Node> implements vscode.TreeDataProvider<Node> {
  private readonly redraws = new vscode.EventEmitter<Node[] | undefined>();
  readonly onDidChangeTreeData = this.redraws.event;
  protected readonly view: vscode.TreeView<Node>;
  protected nodes: Node[] = [];
  private readonly clock = setInterval(() => {
    if (this.nodes.length) {
      this.redraws.fire(this.nodes);
    }
  }, REDRAW_MS);
  private shown = "";
  private isLoading = false;
  private isOutdated = true;

  constructor(
    private readonly id: string,
    protected readonly connection: Connection,
  ) {
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this });
    this.view.onDidChangeVisibility((event) => {
      // Otherwise it would come back with its old rows, which would then move under the pointer.
      void (event.visible ? this.refresh() : this.show([], undefined, false));
    });
  }

  /** One load runs at a time, however fast changes come, and none while the view is out of sight. */
  async refresh(): Promise<void> {
    this.isOutdated = true;
    if (this.isLoading) {
      return;
    }
    this.isLoading = true;
    while (this.isOutdated && this.view.visible) {
      this.isOutdated = false;
      const { cli, state, folders } = this.connection;
      try {
        const nodes = cli && state === "ready" ? await this.load(cli) : undefined;
        await this.show(nodes ?? [], nodes && this.message(nodes), nodes !== undefined);
      } catch (error) {
        await this.show([], visible(sentence(error, folders.roots)), false);
      }
    }
    this.isLoading = false;
  }

  getChildren(node?: Node): vscode.ProviderResult<Node[]> {
    return node ? [] : this.nodes;
  }

  getTreeItem(node: Node): vscode.TreeItem {
    return Object.assign(new vscode.TreeItem(""), this.fieldsOf(node));
  }

  dispose(): void {
    clearInterval(this.clock);
    vscode.Disposable.from(this.view, this.redraws).dispose();
  }

  private async show(nodes: Node[], message: string | undefined, isLoaded: boolean): Promise<void> {
    // The editor loses a click that comes while it draws the whole tree again, so that is not done needlessly.
    const shown = JSON.stringify([nodes, this.connection.folders.roots]);
    if (shown !== this.shown) {
      this.shown = shown;
      this.nodes = nodes;
      this.redraws.fire(undefined);
    }
    this.view.message = message;
    await vscode.commands.executeCommand("setContext", `${this.id}.isLoaded`, isLoaded);
  }

  protected abstract load(cli: Cli): Promise<Node[]>;

  protected abstract fieldsOf(node: Node): Fields;

  /** What stands above the rows that were just loaded. */
  protected abstract message(nodes: Node[]): string | undefined;
}
