// surefile's commands, and the parts of their JSON that are used here.

import { execFile } from "node:child_process";

/** The diff editor does not compare files anywhere near this size. */
const LONGEST_REPLY = 128 * 1024 * 1024;
/** How many changes back a picker, a review and a search for an undo reach. */
const REACH = 1000;

export interface PastChange {
  id: number;
  /** In Unix seconds. */
  time: number;
  agent: string;
  tool: string;
  paths: string[];
  moves: { source: string; destination: string }[];
  directories: string[];
  links: string[];
  mode_changes: string[];
  takes_back: number[];
  is_undone: boolean;
  /** It also touched a folder that is not open. */
  is_partial: boolean;
}

interface FileAction {
  path: string;
  action: string;
  source: string | null;
  /** Whether it can be run afterwards, if that changes. */
  executable: boolean | null;
}

export interface ChangedFile extends FileAction {
  hunks: Hunk[];
}

export interface NetFile extends FileAction {
  added: number;
  removed: number;
  is_binary: boolean;
}

export interface NetChange {
  files: NetFile[];
  conflicts: string[];
}

export interface Hunk {
  new_start: number;
  lines: { kind: "unchanged" | "removed" | "added"; text: string }[];
}

export type Side = "before" | "after";

export interface Rewind {
  /** The first change to take back. */
  id: number;
  skip?: string[];
  only?: string;
}

export interface RewindPlan {
  /** Stands for exactly these steps on exactly these contents. */
  plan: string;
  files: ChangedFile[];
}

interface Reply {
  is_error: boolean;
  text: string;
  code?: string;
  conflicts?: string[];
}

export interface Done {
  files: ChangedFile[];
  warnings: string[];
}

/** surefile declined, and changed nothing. */
export class Refusal extends Error {
  constructor(
    readonly code: string,
    text: string,
    /** The files that stand in the way of a rewind. */
    readonly conflicts: string[] = [],
  ) {
    super(text.replace(/^error\[\w+\]: /, ""));
  }
}

export class Cli {
  private readonly queries = new AbortController();

  constructor(
    readonly program: string,
    private readonly roots: string[],
  ) {}

  /** The arguments for a command on these roots. */
  arguments(...words: string[]): string[] {
    return [...this.roots.map((root) => `--root=${root}`), ...words];
  }

  /** The latest first. */
  async history(limit = REACH): Promise<PastChange[]> {
    return (await this.query<{ changes: PastChange[] }>("history", `--limit=${limit}`)).changes;
  }

  async show(id: number): Promise<ChangedFile[]> {
    return (await this.query<{ files: ChangedFile[] }>("show", `${id}`)).files;
  }

  /** The net change from `id` on. */
  diff(id: number): Promise<NetChange> {
    return this.query("diff", `${id}`, "--stat");
  }

  /** One side of a file, around one change (`show`) or around all from that one on (`diff`). */
  async text(command: "show" | "diff", id: number, path: string, side: Side): Promise<string> {
    return (await this.query<Reply>(command, `${id}`, `--${side}=${path}`)).text;
  }

  planRewind(rewind: Rewind): Promise<RewindPlan> {
    return this.query(...rewindWords(rewind), "--dry-run");
  }

  /** It is `rejected` if the files have changed since the plan was made. */
  rewind(rewind: Rewind, plan: string): Promise<Done> {
    return this.run([...rewindWords(rewind), `--plan=${plan}`]);
  }

  undo(id: number): Promise<Done> {
    return this.run(["undo", `--id=${id}`]);
  }

  /** Ends the commands that change nothing, so that a hung program holds up no view. */
  dispose(): void {
    this.queries.abort();
  }

  private query<T>(...words: string[]): Promise<T> {
    return this.run(words, this.queries.signal);
  }

  private run<T>(words: string[], signal?: AbortSignal): Promise<T> {
    const options = { maxBuffer: LONGEST_REPLY, windowsHide: true, signal };
    return new Promise((resolve, reject) => {
      execFile(this.program, this.arguments(...words, "--json"), options, (error, stdout, stderr) => {
        const reply = parseObject(stdout) as Partial<Reply> | undefined;
        if (error?.code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") {
          reject(new Refusal("too_large", "this is too large to show in the editor."));
        } else if (typeof reply?.text !== "string") {
          reject(
            new Error(stderr.trim() || error?.message || `${this.program} did not answer as surefile does.`),
          );
        } else if (reply.is_error) {
          reject(new Refusal(reply.code ?? "", reply.text, reply.conflicts));
        } else {
          resolve(reply as T);
        }
      });
    });
  }
}

export function parseObject(line: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(line);
    return typeof value === "object" && value ? (value as Record<string, unknown>) : undefined;
  } catch {
    return undefined;
  }
}

/** An undo is shown on the change that it took back, so that undoing moves no row. */
export function hasRow(change: PastChange): boolean {
  return change.tool !== "undo" || !change.takes_back.length;
}

/** The undo that keeps a change undone. To undo that is to redo the change. */
export function undoOf(id: number, changes: PastChange[]): PastChange | undefined {
  return changes.find((later) => !hasRow(later) && !later.is_undone && later.takes_back.includes(id));
}

function rewindWords({ id, skip = [], only }: Rewind): string[] {
  return ["rewind", `${id}`, ...skip.map((path) => `--skip=${path}`), ...(only ? [`--only=${only}`] : [])];
}
