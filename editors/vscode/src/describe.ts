// What a change did, in words for a person.

import { dirname, sep } from "node:path";

import * as vscode from "vscode";

import type { ChangedFile, NetFile, PastChange } from "./cli";
import type { Folders } from "./folders";
import { few, joined } from "./words";

type Namer = (path: string) => string;

const PAST_TENSE = new Map([
  ["create", "created"],
  ["overwrite", "overwritten"],
  ["edit", "edited"],
  ["delete", "deleted"],
]);

/** Each move in order, and then the other names. A folder stands for all that it holds. */
export function namesOf(change: PastChange, nameOf: Namer): string[] {
  const moved = new Set(change.moves.flatMap(({ source, destination }) => [source, destination]));
  const directories = new Set(change.directories);
  const others = change.paths.filter((path) => !moved.has(path) && !directories.has(dirname(path)));
  return [
    ...change.moves.map(({ source, destination }) => `${nameOf(source)} → ${nameOf(destination)}`),
    ...others.map((path) => nameOf(path) + (directories.has(path) ? "/" : "")),
  ];
}

export function title(change: PastChange, nameOf: Namer): string {
  return few(namesOf(change, nameOf), 2).join(", ");
}

/** Such as "the edit of src/a.ts". */
export function phrase(change: PastChange, folders: Folders): string {
  return `the ${change.tool} of ${title(change, (path) => folders.shortName(path))}`;
}

/** "undone" comes first, since a narrow side bar cuts off the end. */
export function kindOf(change: PastChange): string {
  const isLink = change.paths.length === 1 && change.links.length === 1;
  return [
    change.is_undone && "undone",
    change.tool,
    isLink && "link",
    change.mode_changes.length > 0 && "(mode)",
    change.is_partial && "(also outside this window)",
  ]
    .filter(Boolean)
    .join(" ");
}

export function details(change: PastChange): string {
  return joined(kindOf(change), change.agent, ago(change.time));
}

/** What happened to one file, such as "created" or "moved from a.txt". */
export function effect({ action, source, executable }: ChangedFile | NetFile, folders: Folders): string {
  const what = source ? `moved from ${folders.shortName(source)}` : (PAST_TENSE.get(action) ?? action);
  if (executable === null) {
    return what;
  }
  const mode = executable ? "made executable" : "no longer executable";
  return action === "edit" || action === "overwrite" ? mode : `${what}, ${mode}`;
}

/** This is right in every time zone. In a remote window, an extension cannot learn the viewer's. */
export function ago(unixSeconds: number): string {
  const minutes = Math.floor((Date.now() / 1000 - unixSeconds) / 60);
  if (minutes < 60) {
    return minutes < 1 ? "just now" : `${minutes} min ago`;
  }
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? `${hours} h ago` : `${Math.floor(hours / 24)} days ago`;
}

/** In a remote window the zone is the server's, so it is named. */
export function clockTime(unixSeconds: number): string {
  const timeZoneName = vscode.env.remoteName ? "short" : undefined;
  return new Date(unixSeconds * 1000).toLocaleString(undefined, { timeZoneName });
}

/** One file's way through the steps of a rewind. */
interface Fate {
  /** Its name before the steps, unless they create it. */
  from?: string;
  name: string;
  isEdited: boolean;
  isDeleted: boolean;
}

/** What the steps of a rewind do in all, with one line for each file. */
export function outcomes(steps: ChangedFile[], folders: Folders): string[] {
  const short = (path: string): string => folders.shortName(path);
  return fatesOf(steps).flatMap(({ from, name, isEdited, isDeleted }) => {
    if (from === undefined) {
      return isDeleted ? [] : [`Restore ${short(name)}`];
    }
    if (isDeleted) {
      return [`Delete ${short(from)}`];
    }
    if (from !== name) {
      return [`Move ${short(from)} back to ${short(name)}${isEdited ? ", and take back its edits" : ""}`];
    }
    return isEdited ? [`Take back the edits of ${short(name)}`] : [];
  });
}

function fatesOf(steps: ChangedFile[]): Fate[] {
  const fates: Fate[] = [];
  const byName = new Map<string, Fate>();
  for (const { path, action, source } of steps) {
    const name = source ?? path;
    let fate = byName.get(name);
    if (!fate) {
      fate = { from: action === "create" ? undefined : name, name, isEdited: false, isDeleted: false };
      fates.push(fate);
    }
    byName.delete(name);
    byName.set(path, fate);
    fate.name = path;
    fate.isEdited ||= !source;
    fate.isDeleted = action === "delete";
    // What a folder holds goes with it, and the folder's own line says so.
    for (const inner of source ? fates.filter((other) => other.name.startsWith(source + sep)) : []) {
      const moved = path + inner.name.slice(name.length);
      byName.delete(inner.name);
      byName.set(moved, inner);
      inner.from = inner.from === inner.name ? moved : inner.from;
      inner.name = moved;
    }
  }
  return fates;
}
