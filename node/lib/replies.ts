/** What a call gives back. */

import type * as engine from "./generated.js";

interface Accepted {
  readonly isError: false;
}

/** The result of a read or a search. Its `kind` says which further fields it has. */
export type Reading = engine.Reading & Accepted;

/** The result of a change, or of a dry run. */
export type Change = engine.Change & Accepted & { readonly kind: "change" };

/** The result of `call`. Send its `text`, and the pictures of a `Reading`, to the model. */
export type Reply = Reading | Change | Refusal;

/** Why a call was not carried out. It has changed nothing. `call` returns it, and the other methods throw it. */
export class Refusal extends Error {
  override readonly name = "Refusal";
  readonly kind = "refusal";
  readonly isError = true;

  constructor(
    readonly code: engine.Code,
    /** The text for the model: the code, what happened, and what to do next. */
    readonly text: string,
  ) {
    super(text);
  }
}

/** The pictures that go with a reply's text. */
export function picturesOf(reply: Reply): readonly engine.Picture[] {
  return "pictures" in reply ? reply.pictures : [];
}

type Refused = Pick<Refusal, "code" | "text">;

export function toReply(decoded: unknown): Reply {
  const reply = decoded as Reply;
  return reply.isError ? new Refusal(reply.code, reply.text) : reply;
}

/** The value in one of Rust's `Result`s. */
export function unwrap(decoded: unknown): unknown {
  const result = decoded as { Ok: unknown } | { Err: Refused };
  if ("Err" in result) throw new Refusal(result.Err.code, result.Err.text);
  return result.Ok;
}
