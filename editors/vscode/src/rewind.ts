// Rewinding all files, or one. The question shows surefile's own plan, and a yes covers only that plan.

import * as vscode from "vscode";

import { type Cli, hasRow, type PastChange, Refusal, type Rewind, type RewindPlan } from "./cli";
import type { Connection } from "./connection";
import { details, outcomes, phrase, title } from "./describe";
import { report } from "./undo";
import { counted, few, withoutIcons, withoutLinks } from "./words";

/** A dialog does not scroll. */
const MOST_LINES = 15;

export async function pickChange(
  connection: Connection,
  placeHolder: string,
): Promise<PastChange | undefined> {
  const items = (await connection.requireCli().history()).filter(hasRow).map((change) => ({
    label: withoutIcons(title(change, (path) => connection.folders.shortName(path))),
    description: withoutIcons(`${change.id} · ${details(change)}`),
    change,
  }));
  if (!items.length) {
    throw new Error("no change is recorded in these folders.");
  }
  return (await vscode.window.showQuickPick(items, { placeHolder, matchOnDescription: true }))?.change;
}

/** Takes back `first` and all later changes, in every file or in `only` one. */
export async function rewind(connection: Connection, first: PastChange, only?: string): Promise<void> {
  const cli = connection.requireCli();
  const { folders } = connection;
  for (;;) {
    const skip: string[] = [];
    const request = { id: first.id, only, skip };
    const { plan, files } = await planAroundConflicts(connection, request);
    const lines = outcomes(files, folders);
    const what = only ? folders.shortName(only) : counted(lines.length, "file");
    const question = only ? `Take back ${what}?` : `Rewind ${what} to before ${phrase(first, folders)}?`;
    const skipped = skip.map((path) => `Skip ${folders.shortName(path)}, to keep other work that overlaps`);
    const detail = [
      ...few(skipped, MOST_LINES),
      ...few(lines, MOST_LINES),
      ...(only ? [] : await partialNotes(cli, first)),
      "",
      "Your own edits of other lines stay. This can be undone.",
    ];
    const verb = only ? "Take Back" : "Rewind";
    const button = skip.length ? `Skip ${skip.length} and ${verb}` : verb;
    const options = { modal: true, detail: detail.map(withoutLinks).join("\n") };
    if (!(await vscode.window.showWarningMessage(withoutLinks(question), options, button))) {
      return;
    }
    try {
      void report(connection, await cli.rewind(request, plan), `${only ? "Took back" : "Rewound"} ${what}.`);
      return;
    } catch (error) {
      // The files have changed while the person was thinking, so they are asked again.
      if (!(error instanceof Refusal && (error.code === "rejected" || error.conflicts.length))) {
        throw error;
      }
    }
  }
}

/** Adds each file that stands in the way to `request.skip`. */
async function planAroundConflicts(
  connection: Connection,
  request: Rewind & { skip: string[] },
): Promise<RewindPlan> {
  const { skip } = request;
  for (;;) {
    try {
      return await connection.requireCli().planRewind(request);
    } catch (error) {
      if (error instanceof Refusal && error.code === "nothing_to_undo" && skip.length) {
        const names = few(
          skip.map((path) => connection.folders.shortName(path)),
          3,
        );
        throw new Error(`a rewind would lose other work in every file: ${names.join(", ")}.`, {
          cause: error,
        });
      }
      const found = error instanceof Refusal ? error.conflicts.filter((path) => !skip.includes(path)) : [];
      if (!found.length) {
        throw error;
      }
      skip.push(...found);
    }
  }
}

async function partialNotes(cli: Cli, first: PastChange): Promise<string[]> {
  const isPartial = (await cli.history()).some(
    (change) => change.id >= first.id && change.is_partial && hasRow(change) && !change.is_undone,
  );
  return isPartial ? ["Leave what was changed in folders that are not open here"] : [];
}
