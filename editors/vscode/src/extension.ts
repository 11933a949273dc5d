// Joins the parts to the editor's commands and events.

import * as vscode from "vscode";

import { ChangeList, type ChangeNode } from "./changes";
import type { PastChange } from "./cli";
import { Connection } from "./connection";
import { Diffs, SCHEME } from "./diff";
import { offerServer } from "./mcp";
import { askForPath } from "./program";
import { type FileNode, Review } from "./review";
import { pickChange, rewind } from "./rewind";
import { redo, undoLatest, undoRow } from "./undo";
import { onUnsavedChange } from "./unsaved";
import { sentence, withoutLinks } from "./words";

type Run = (...values: never[]) => unknown;

const running = new Set<string>();

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("surefile", { log: true });
  const connection = new Connection(log, context.extensionPath);
  const diffs = new Diffs(connection);
  const list = new ChangeList(connection);
  const review = new Review(connection, diffs, context.workspaceState);
  const refresh = (): Promise<unknown> => Promise.all([list.refresh(), review.refresh()]);
  const restart = (): void => {
    connection.restart();
  };
  restart();

  const commands: Record<string, Run> = {
    openDiff: (change: PastChange, path: string) => diffs.openChange(change, path),
    openReviewDiff: ({ first, file }: FileNode) => diffs.openNet(first, file),
    undo: () => once("undo", () => undoLatest(connection)),
    undoChange: onRow(({ change }: ChangeNode) =>
      once(`undo ${change.id}`, () => undoRow(connection, change, list.takeHasMoved())),
    ),
    redoChange: onRow(({ change }: ChangeNode) => once(`redo ${change.id}`, () => redo(connection, change))),
    rewindChange: onRow(({ change }: ChangeNode) => once("rewind", () => rewind(connection, change))),
    takeBackFile: onRow(({ first, file }: FileNode) =>
      once("rewind", () => rewind(connection, first, file.path)),
    ),
    rewind: async () => {
      const first = await pickChange(connection, "The first change to take back. All later ones go with it");
      return first && rewind(connection, first);
    },
    reviewSince: async () => {
      const first = await pickChange(connection, "The first change to review");
      return first && review.startAt(first);
    },
    reviewFromChange: onRow(({ change }: ChangeNode) => review.startAt(change)),
    markReviewed: () => review.markReviewed(),
    refresh,
    showMore: () => list.showMore(),
    restart,
    showLog: () => {
      log.show();
    },
    setPath: () => askForPath(),
  };

  context.subscriptions.push(
    connection,
    list,
    review,
    log,
    offerServer(connection),
    connection.onDidUpdate(refresh),
    onUnsavedChange((paths) => {
      connection.setUnsaved(paths);
    }),
    vscode.workspace.onDidSaveTextDocument(() => review.refresh()),
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, diffs),
    vscode.workspace.onDidChangeWorkspaceFolders(restart),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("surefile.path")) {
        restart();
      }
    }),
    ...Object.entries(commands).map(([name, run]) => register(connection, name, run)),
  );
  void refresh();
}

/** Whatever the command throws is shown to the person. */
function register(connection: Connection, name: string, run: Run): vscode.Disposable {
  return vscode.commands.registerCommand(`surefile.${name}`, async (...values: never[]) => {
    try {
      await run(...values);
    } catch (error) {
      void vscode.window.showErrorMessage(withoutLinks(sentence(error, connection.folders.roots)));
    }
  });
}

/** The editor passes no row for a click that comes while it draws the list again. */
function onRow(run: (row: never) => unknown): Run {
  return (...rows) => {
    if (!(rows as unknown[])[0]) {
      throw new Error("the list changed just as you clicked, so nothing was done. Try again.");
    }
    return run(rows[0] as never);
  };
}

/** While a command runs, another with the same key does nothing. That is the second click of a double click. */
function once(key: string, run: () => Promise<void>): Promise<void> | undefined {
  if (running.has(key)) {
    return undefined;
  }
  running.add(key);
  return run().finally(() => running.delete(key));
}
