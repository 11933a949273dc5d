/** The addon, whose source is in `src/`. Values cross as JSON with the engine's own names. */

import { loadAddon } from "./platform.js";

/** Gets a question with its `responder`, or a result without one. */
export type Callback = (json: string, responder?: Responder | null) => void;

export interface Responder {
  respond(json: string): void;
}

export interface Running {
  cancel(): void;
}

export interface NativeTools {
  call(tool: string, json: string, hasApprover: boolean, callback: Callback): Running;
  execute(tool: string, json: string, hasApprover: boolean, callback: Callback): Running;
  preview(path: string, json: string, hasApprover: boolean, callback: Callback): Running;
  clear(isOnlyDedup: boolean, callback: Callback): void;
  fork(): NativeTools;
  agent(name: string): NativeTools;
  conversation(id: string): NativeTools;
}

export interface NativeHistory {
  start(json: string, hasApprover: boolean, callback: Callback): void;
}

export interface NativeWorkspace {
  tools(storedAs?: string): NativeTools;
  history(): NativeHistory;
  toolDefinitions(): string;
  warnings(): string[];
  roots(): string[];
  setRoots(roots: string[]): void;
}

export const native = loadAddon() as {
  Workspace: new (options: string, listeners: Callback[]) => NativeWorkspace;
};

/** Runs a function of the addon. A wrong argument, setting or root becomes a `TypeError`. */
export function checked<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof Error && "code" in error ? new TypeError(error.message) : error;
  }
}

/** JSON for the engine. `JSON.stringify` would turn NaN into null, which means "left out". */
export function encode(value: unknown): string {
  return JSON.stringify(value, (key, item: unknown) => {
    if (typeof item === "number" && !Number.isFinite(item)) throw new TypeError(`\`${key}\` must be finite`);
    return item;
  });
}

/** Parses the engine's JSON, and puts its keys in camel case. */
export function decode(json: string): unknown {
  return withCamelKeys(JSON.parse(json));
}

const camelNames = new Map<string, string>();

function withCamelKeys(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(withCamelKeys);
  const renamed: Record<string, unknown> = {};
  for (const [key, field] of Object.entries(value)) {
    let name = camelNames.get(key);
    if (name === undefined) {
      name = key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
      camelNames.set(key, name);
    }
    // A schema has the names that a model must send.
    renamed[name] = key === "input_schema" ? field : withCamelKeys(field);
  }
  if (Array.isArray(renamed.changedWords) && typeof renamed.text === "string") {
    renamed.changedWords = inCodeUnits(renamed.changedWords as number[][], renamed.text);
  }
  return renamed;
}

/** The engine counts characters, where a JavaScript string has two units for an emoji. The ranges are in order. */
function inCodeUnits(ranges: number[][], text: string): number[][] {
  let characters = 0;
  let units = 0;
  const advance = (index: number): number => {
    for (; characters < index; characters++) units += (text.codePointAt(units) ?? 0) > 0xffff ? 2 : 1;
    return units;
  };
  return ranges.map((range) => range.map(advance));
}
