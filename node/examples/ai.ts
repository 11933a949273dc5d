import { generateText, isStepCount, type LanguageModel } from "ai";
import { Workspace } from "surefile";
import { aiTools } from "surefile/ai";

export async function work(model: LanguageModel, prompt: string, root = "."): Promise<string> {
  const tools = aiTools(new Workspace([root], { mode: "allow" }).tools());
  const { text } = await generateText({ model, prompt, tools, stopWhen: isStepCount(20) });
  return text;
}
