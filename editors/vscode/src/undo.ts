// Undo and redo. Each names its change by number, so it cannot hit another that has come since.

import * as vscode from "vscode";

import { type Done, hasRow, type PastChange, undoOf } from "./cli";
import type { Connection } from "./connection";
import { ago, phrase } from "./describe";
import { joined, sentence, withoutLinks } from "./words";

const MOVED = "The list has moved since you last used it, so check that this is the change that you meant.";

/** It always asks, since the button does not show which change is the latest. */
export async function undoLatest(connection: Connection): Promise<void> {
  const change = (await connection.requireCli().history()).find((one) => hasRow(one) && !one.is_undone);
  if (!change) {
    throw new Error("no change is left to undo.");
  }
  if (await confirm(connection, change, "It is the latest change.")) {
    await undo(connection, change);
  }
}

export async function undoRow(connection: Connection, change: PastChange, hasMoved: boolean): Promise<void> {
  // A second click can come before the row is drawn again.
  const isUndone = (await connection.requireCli().history()).some(
    ({ id, is_undone }) => id === change.id && is_undone,
  );
  if (!isUndone && (!hasMoved || (await confirm(connection, change, MOVED)))) {
    await undo(connection, change);
  }
}

export async function redo(connection: Connection, change: PastChange): Promise<void> {
  const cli = connection.requireCli();
  const undoing = undoOf(change.id, await cli.history());
  if (!undoing) {
    throw new Error(`there is no undo of ${phrase(change, connection.folders)} to take back.`);
  }
  void report(connection, await cli.undo(undoing.id), `Redid ${phrase(change, connection.folders)}.`);
}

/** Says what was done. Resolves to the button, if the person presses it. */
export function report(
  { folders }: Connection,
  { warnings }: Done,
  text: string,
  ...buttons: string[]
): Thenable<string | undefined> {
  for (const warning of warnings) {
    void vscode.window.showWarningMessage(withoutLinks(sentence(warning, folders.roots)));
  }
  return vscode.window.showInformationMessage(withoutLinks(text), ...buttons);
}

async function confirm({ folders }: Connection, change: PastChange, why: string): Promise<boolean> {
  const question = withoutLinks(`Undo ${phrase(change, folders)}?`);
  const detail = `${withoutLinks(joined(`Change ${change.id}`, change.agent, ago(change.time)))}\n${why}`;
  return (await vscode.window.showWarningMessage(question, { modal: true, detail }, "Undo")) !== undefined;
}

async function undo(connection: Connection, change: PastChange): Promise<void> {
  const done = await connection.requireCli().undo(change.id);
  const what = phrase(change, connection.folders);
  if (!done.files.length) {
    void report(connection, done, `Nothing was left to undo of ${what}.`);
    return;
  }
  void report(connection, done, `Undid ${what}.`, "Redo").then(
    (button) => button && vscode.commands.executeCommand("surefile.redoChange", { change }),
  );
}
