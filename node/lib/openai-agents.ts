/** surefile's tools for OpenAI's Agents SDK. */

import {
  type ApplyPatchOperation,
  type ApplyPatchResult,
  type Editor,
  type Tool,
  tool,
} from "@openai/agents";

import { modelOutput } from "./model-output.js";
import type { CallOptions } from "./running.js";
import type { FileTools } from "./tools.js";

type LooseSchema = {
  type: "object";
  properties: Record<string, never>;
  required: string[];
  additionalProperties: true;
};

/** One agent's tools, as function tools for an `Agent`. A refusal goes to the model. */
export function functionTools(tools: FileTools): Tool[] {
  return tools.toolDefinitions().map(({ name, description, inputSchema }) =>
    tool({
      name,
      description,
      parameters: inputSchema as LooseSchema,
      // A strict schema would make every argument required.
      strict: false,
      // An abort or a failing approver is for the host, not for the model.
      errorFunction: null,
      execute: async (input, _context, details) => {
        const { text, pictures } = modelOutput(await tools.call(name, input, { signal: details?.signal }));
        if (pictures.length === 0) return text;
        const images = pictures.map(({ data, mediaType }) => ({ type: "image", image: { data, mediaType } }));
        return [{ type: "text", text }, ...images];
      },
    }),
  );
}

/**
 * The editor for the SDK's `applyPatchTool`.
 *
 * The SDK does not pass its abort signal to an editor, so give the run's signal here too.
 */
export function patchEditor(tools: FileTools, options: CallOptions = {}): Editor {
  const apply = async (operation: ApplyPatchOperation): Promise<ApplyPatchResult> => {
    const { moveTo, ...rest } = operation as ApplyPatchOperation & { moveTo?: string };
    const reply = await tools.call(operation.type, { ...rest, move_to: moveTo }, options);
    return { status: reply.isError ? "failed" : "completed", output: reply.text };
  };
  return { createFile: apply, updateFile: apply, deleteFile: apply };
}
