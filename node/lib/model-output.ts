/** What the adapters send to a model. */

import type { Picture } from "./generated.js";
import { picturesOf, type Reply } from "./replies.js";

/** The part of a reply that is for the model. It is plain JSON, so that a framework can store it. */
export interface ModelOutput {
  text: string;
  isError: boolean;
  pictures: readonly Picture[];
}

export function modelOutput(reply: Reply): ModelOutput {
  // Models' APIs refuse an empty text, which some dialects give for an empty file.
  return { text: reply.text || "(empty)", isError: reply.isError, pictures: picturesOf(reply) };
}
