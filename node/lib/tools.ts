/** One agent's handle on a workspace. */

import { type Hunk, type ToolDefinition, ToolMethods } from "./generated.js";
import { type Callback, checked, encode, type NativeTools } from "./native.js";
import { type Change, type Reading, type Reply, toReply, unwrap } from "./replies.js";
import { type Approver, type CallOptions, run } from "./running.js";

/** An edit for `preview`. */
export interface TextEdit {
  oldString: string;
  newString: string;
  replaceAll?: boolean;
}

/**
 * The tools of one agent, with the ledger of what it has been shown. Get one from `Workspace.tools`.
 *
 * Calls on one file run in the order in which they began, and others side by side. All but `call` throw a `Refusal`.
 */
export class FileTools extends ToolMethods<Reading, Change> {
  readonly #engine: NativeTools;
  readonly #definitions: () => ToolDefinition[];
  readonly #approver: Approver | undefined;

  /** Not for use outside the package. */
  constructor(engine: NativeTools, definitions: () => ToolDefinition[], approver: Approver | undefined) {
    super();
    this.#engine = engine;
    this.#definitions = definitions;
    this.#approver = approver;
  }

  /** Runs a tool as a model called it, with an object or JSON. A refusal is returned, not thrown. */
  async call(tool: string, args: unknown = {}, { signal }: CallOptions = {}): Promise<Reply> {
    const json = typeof args === "string" && args.isWellFormed() ? args : JSON.stringify(args);
    const start = (callback: Callback) => this.#engine.call(tool, json, !!this.#approver, callback);
    return toReply(await run(start, this.#approver, signal));
  }

  /** The hunks that these edits would give, for a host to draw its own diff. The file need not have been read. */
  async preview(filePath: string, edits: readonly TextEdit[], { signal }: CallOptions = {}): Promise<Hunk[]> {
    const json = JSON.stringify(
      edits.map((edit) => [edit.oldString, edit.newString, edit.replaceAll ?? false]),
    );
    const start = (callback: Callback) => this.#engine.preview(filePath, json, !!this.#approver, callback);
    return unwrap(await run(start, this.#approver, signal)) as Hunk[];
  }

  /** The tools that the workspace's `tools` setting chooses, described for a model. */
  toolDefinitions(): ToolDefinition[] {
    return this.#definitions();
  }

  /** The tools for a sub-agent, which starts out knowing what this agent knows now. */
  fork(): FileTools {
    return this.#on(() => this.#engine.fork());
  }

  /** The tools of the agent with this name. "a/b" starts as a fork of "a", and any other name starts empty. */
  agent(name: string): FileTools {
    return this.#on(() => this.#engine.agent(name));
  }

  /** The tools of one of a host's conversations, whose agents are separate from those of any other. */
  conversation(id: string): FileTools {
    return this.#on(() => this.#engine.conversation(id));
  }

  /** The same agent, whose questions go to this approver instead of the workspace's. */
  withApprover(approver: Approver): FileTools {
    return new FileTools(this.#engine, this.#definitions, approver);
  }

  /** Forgets all that the agent was shown. */
  async clearLedger(): Promise<void> {
    unwrap(
      await run((callback) => {
        this.#engine.clear(false, callback);
      }),
    );
  }

  /** Makes the next read of anything return its text, never a stub. Call it after compacting the agent's context. */
  async clearDedup(): Promise<void> {
    unwrap(
      await run((callback) => {
        this.#engine.clear(true, callback);
      }),
    );
  }

  protected override async execute(
    tool: string,
    required: object,
    options: CallOptions = {},
  ): Promise<unknown> {
    if (typeof options !== "object") throw new TypeError("the options must be an object");
    const { signal, ...optional } = options;
    const json = encode({ ...optional, ...required });
    const start = (callback: Callback) => this.#engine.execute(tool, json, !!this.#approver, callback);
    const reply = toReply(await run(start, this.#approver, signal));
    if (reply.isError) throw reply;
    return reply;
  }

  #on(engine: () => NativeTools): FileTools {
    return new FileTools(checked(engine), this.#definitions, this.#approver);
  }
}
