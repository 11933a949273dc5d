import { Agent, applyPatchTool, type Model, run } from "@openai/agents";
import { Workspace } from "surefile";
import { functionTools, patchEditor } from "surefile/openai-agents";

export async function work(model: string | Model, prompt: string, root = "."): Promise<string | undefined> {
  const files = new Workspace([root], { mode: "allow" }).tools();
  const tools = [...functionTools(files), applyPatchTool({ editor: patchEditor(files) })];
  const { finalOutput } = await run(new Agent({ name: "Coder", model, tools }), prompt);
  return finalOutput;
}
