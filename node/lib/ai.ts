/** surefile's tools for Vercel's AI SDK. */

import { jsonSchema, type Tool } from "ai";

import { type ModelOutput, modelOutput } from "./model-output.js";
import type { FileTools } from "./tools.js";

export type { ModelOutput };

/** One agent's tools, for the `tools` of `generateText`, `streamText` or an agent. A refusal goes to the model. */
export function aiTools(tools: FileTools): Record<string, Tool<unknown, ModelOutput>> {
  const entries = tools.toolDefinitions().map(({ name, description, inputSchema }) => {
    const tool: Tool<unknown, ModelOutput> = {
      description,
      // Without a validator the arguments reach the engine, which forgives slips and explains the rest.
      inputSchema: jsonSchema(inputSchema as Parameters<typeof jsonSchema>[0]),
      strict: false,
      execute: async (input, { abortSignal }) =>
        modelOutput(await tools.call(name, input, { signal: abortSignal })),
      toModelOutput: ({ output: { text, isError, pictures } }) => {
        if (pictures.length === 0) return { type: isError ? "error-text" : "text", value: text };
        const files = pictures.map(
          ({ mediaType, data }) => ({ type: "file", mediaType, data: { type: "data", data } }) as const,
        );
        const value = [{ type: "text", text } as const, ...files];
        return { type: "content", value };
      },
    };
    return [name, tool] as const;
  });
  return Object.fromEntries(entries);
}
