/** The directories that agents work in, and all that they share. */

import type { Event, Settings, ToolDefinition } from "./generated.js";
import { History } from "./history.js";
import { type Callback, checked, decode, native, type NativeWorkspace } from "./native.js";
import { programPath } from "./platform.js";
import type { Approver } from "./running.js";
import { FileTools } from "./tools.js";

/** A saved change, as a listener hears of it. */
export interface Notice {
  readonly events: readonly Event[];
  /** The name of the agent that made it, which may be empty. */
  readonly agent: string;
  readonly roots: readonly string[];
  /** Adds a warning to the agent's reply. It counts until the listener has finished. */
  warn(text: string): void;
}

/** It cannot stop a change. A reply waits 1.5 s at most for all listeners together. */
export type Listener = (notice: Notice) => unknown;

/** Every setting, in camel case, and these. */
export interface WorkspaceOptions extends Settings {
  /** Is asked when a call needs approval. Without one, such a call is refused as `needs_approval`. */
  approver?: Approver;
  /** Each hears of every saved change, or with `patterns` in gitignore syntax, of those to the files that match. */
  listeners?: readonly (Listener | { patterns: string | readonly string[]; listener: Listener })[];
  /** Settings files, which are applied before the other options. */
  config?: string | readonly string[];
  /** Apply the user's own `surefile/config.toml` first, as the command does. */
  userConfig?: boolean;
  /** For locks and history, instead of `$SUREFILE_STATE_DIR` or the platform's place. */
  stateDir?: string;
}

/** Roots and settings, from which each agent gets its tools. */
export class Workspace {
  readonly #engine: NativeWorkspace;
  readonly #approver: Approver | undefined;

  /** Relative paths in calls start from the first root. A root or a setting that cannot be used is a `TypeError`. */
  constructor(roots: string | readonly string[], options: WorkspaceOptions = {}) {
    const { approver, listeners = [], config = [], userConfig = false, stateDir, ...settings } = options;
    const subscriptions = listeners.map((it) =>
      typeof it === "function" ? { patterns: "*", listener: it } : it,
    );
    const json = JSON.stringify({
      roots: [roots].flat(),
      userConfig,
      config: [config].flat(),
      settings: Object.entries<unknown>(settings)
        .filter(([, value]) => value !== undefined)
        .map(([key, value]) => [key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`), toml(value)]),
      stateDir,
      renderer: programPath(),
      listened: subscriptions.map(({ patterns }) => [patterns].flat()),
    });
    const callbacks = subscriptions.map(({ listener }) => callbackOf(listener));
    this.#engine = checked(() => new native.Workspace(json, callbacks));
    this.#approver = approver;
  }

  /** The tools for one agent, who has read nothing yet. Its ledger lives in memory. */
  tools(): FileTools {
    return new FileTools(this.#engine.tools(), () => this.toolDefinitions(), this.#approver);
  }

  /** The tools for the agent of this name, whose ledger is on disk and outlasts the process. */
  storedTools(agent: string): FileTools {
    const engine = checked(() => this.#engine.tools(agent));
    return new FileTools(engine, () => this.toolDefinitions(), this.#approver);
  }

  /** What every agent has changed under the roots, for a person to look at and take back. */
  history(): History {
    return new History(this.#engine.history());
  }

  /** The tools that the `tools` setting chooses, described for a model. */
  toolDefinitions(): ToolDefinition[] {
    return decode(this.#engine.toolDefinitions()) as ToolDefinition[];
  }

  /** Absolute, with every link resolved. */
  get roots(): string[] {
    return this.#engine.roots();
  }

  /** Replaces the roots for every later call. Ledgers are kept. */
  setRoots(roots: string | readonly string[]): void {
    checked(() => {
      this.#engine.setRoots([roots].flat());
    });
  }

  /** What is ignored in the roots' own settings files. Show it to the user. */
  get warnings(): string[] {
    return this.#engine.warnings();
  }
}

/** A setting's value, as a settings file would have it. */
function toml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(toml).join(", ")}]`;
  if (typeof value !== "object" || value === null) {
    const json = JSON.stringify(value) as string | undefined;
    if (json === undefined || json === "null") throw new TypeError(`a setting cannot be ${String(value)}`);
    return json.replaceAll("\x7f", "\\u007f");
  }
  const pairs = Object.entries(value).filter(([, item]) => item !== undefined);
  return `{${pairs.map(([key, item]) => `${toml(key)} = ${toml(item)}`).join(", ")}}`;
}

function callbackOf(listener: Listener): Callback {
  const hear = async (json: string): Promise<string[]> => {
    const warnings: string[] = [];
    try {
      await listener({
        ...(decode(json) as Omit<Notice, "warn">),
        warn: (text) => warnings.push(text.toWellFormed()),
      });
    } catch (error) {
      process.emitWarning(error instanceof Error ? error : String(error));
      warnings.push("a listener failed, so this change may not have been checked.");
    }
    return warnings;
  };
  return (json, responder) =>
    void hear(json).then((warnings) => responder?.respond(JSON.stringify(warnings)));
}
