/** What every agent has changed, for a person to look at and take back. */

import type { Change, ChangedFile, Diff, PastChange } from "./generated.js";
import type { NativeHistory } from "./native.js";
import { unwrap } from "./replies.js";
import { type Approver, run } from "./running.js";

/** Get one from `Workspace.history`. Each method throws a `Refusal`. */
export class History {
  readonly #engine: NativeHistory;

  /** Not for use outside the package. */
  constructor(engine: NativeHistory) {
    this.#engine = engine;
  }

  /** The changes of one file or of all, the latest first. */
  changes(filePath?: string, { limit = 50 }: { limit?: number } = {}): Promise<PastChange[]> {
    return this.#run({ method: "changes", path: filePath, limit });
  }

  /** What a change did to each file. */
  show(id: number): Promise<ChangedFile[]> {
    return this.#run({ method: "show", id });
  }

  /** All of a file's text just before a change. */
  textBefore(id: number, filePath: string): Promise<string> {
    return this.#run({ method: "textBefore", id, path: filePath });
  }

  /** All of a file's text just after a change. */
  textAfter(id: number, filePath: string): Promise<string> {
    return this.#run({ method: "textAfter", id, path: filePath });
  }

  /** Takes back the latest change that still stands, of one file or of all. */
  undo(filePath?: string): Promise<Change> {
    return this.#run({ method: "undo", path: filePath });
  }

  /** Takes back this change alone, if later ones touched other lines. */
  undoChange(id: number): Promise<Change> {
    return this.#run({ method: "undoChange", id });
  }

  /** The net effect of this change and every later one, or of all of history. */
  diff(since?: number): Promise<Diff> {
    return this.#run({ method: "diff", since });
  }

  /**
   * Takes back this change and every later one, except in the files and folders of `skip`. Only an approver that is
   * given here is asked first.
   */
  rewind(
    id: number,
    { skip = [], approver }: { skip?: readonly string[]; approver?: Approver } = {},
  ): Promise<Change> {
    return this.#run({ method: "rewind", id, skip }, approver);
  }

  /** Erases the changes of one file or folder, or all under the roots, and says how many there were. */
  clear(path?: string): Promise<number> {
    return this.#run({ method: "clear", path });
  }

  async #run<T>(call: object, approver?: Approver): Promise<T> {
    const json = JSON.stringify(call);
    return unwrap(
      await run((callback) => {
        this.#engine.start(json, !!approver, callback);
      }, approver),
    ) as T;
  }
}
