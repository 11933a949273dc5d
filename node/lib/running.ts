/** One call on its way through the engine: its questions, its abort signal and its result. */

import type { Question } from "./generated.js";
import { type Callback, checked, decode, type Responder, type Running } from "./native.js";

/**
 * What the person said. `true` is `"once"`: yes, for exactly these old and new bytes. `"always"` also covers this
 * agent's later changes to these files. `{ no }` gives the agent a reason. `"dismissed"` says that the question may
 * not have reached anyone.
 */
export type Answer = boolean | "once" | "always" | "dismissed" | { no: string };

/** Puts a question to a person. The signal is the call's, and says when the answer is no longer wanted. */
export type Approver = (question: Question, options: CallOptions) => Answer | PromiseLike<Answer>;

export interface CallOptions {
  /** Stops the call, which then rejects with the signal's reason. A save that has begun still finishes. */
  signal?: AbortSignal | undefined;
}

const DISMISSED = JSON.stringify(["dismissed", null]);

/** Starts a call, and gives its decoded result. `start` returns a `Running` if the call can be cancelled. */
export async function run(
  start: (callback: Callback) => unknown,
  approver?: Approver,
  signal?: AbortSignal,
): Promise<unknown> {
  signal?.throwIfAborted();
  let running: Running | undefined;
  let waiting: Responder | undefined;
  let failure: { error: unknown } | undefined;

  const stop = (): void => {
    running?.cancel();
    waiting?.respond(DISMISSED);
  };
  const ask = async (json: string, responder: Responder): Promise<void> => {
    waiting = responder;
    try {
      signal?.throwIfAborted();
      responder.respond(answerJson(await approver?.(decode(json) as Question, { signal })));
    } catch (error) {
      failure = { error };
      stop();
    }
  };

  signal?.addEventListener("abort", stop);
  try {
    const json = await new Promise<string>((resolve) => {
      const callback: Callback = (json, responder) => {
        if (responder) void ask(json, responder);
        else resolve(json);
      };
      running = checked(() => start(callback)) as Running | undefined;
    });
    if (failure) throw failure.error;
    const result = decode(json) as { code?: string; Err?: { code: string } };
    // A change that was made despite the signal is reported, so that the caller knows of it.
    if ((result.Err ?? result).code === "cancelled") signal?.throwIfAborted();
    return result;
  } finally {
    signal?.removeEventListener("abort", stop);
  }
}

/** Truth is not enough: "no", as typed by a person, is truthy. */
function answerJson(answer: unknown): string {
  if (typeof answer === "boolean") return JSON.stringify([answer ? "once" : "no", null]);
  if (answer === "once" || answer === "always" || answer === "dismissed")
    return JSON.stringify([answer, null]);
  if (typeof answer === "object" && answer !== null && "no" in answer && typeof answer.no === "string") {
    return JSON.stringify(["no", answer.no.toWellFormed()]);
  }
  throw new TypeError('an approver must return true, false, "once", "always", "dismissed" or { no: reason }');
}
