// The real SDKs, with a scripted model.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import { Agent, applyPatchTool, run, setTracingDisabled } from "@openai/agents";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents/testing";
import { generateText, isStepCount } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { aiTools } from "surefile/ai";
import { functionTools, patchEditor } from "surefile/openai-agents";
import typescript from "typescript";

import { absentPerson, PNG, site } from "./site.mjs";

setTracingDisabled(true);

const FILES = { "a.txt": "port 80\r\n", "a.png": PNG };
const EDIT = ["edit", { file_path: "a.txt", old_string: "80", new_string: "81" }];
const READ = ["read", { file_path: "a.txt" }];
const JOB = [EDIT, READ, EDIT, ["read", { file_path: "a.png" }]];

/** Each makes a model whose turns are these calls. */
const MODELS = {
  ai(calls) {
    const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
    const turn = (unified, part) => ({ content: [part], finishReason: { unified }, usage, warnings: [] });
    const turns = calls.map(([toolName, input], n) =>
      turn("tool-calls", { type: "tool-call", toolCallId: `c${n}`, toolName, input: JSON.stringify(input) }),
    );
    return new MockLanguageModelV4({
      doGenerate: [...turns, turn("stop", { type: "text", text: "Done." })],
    });
  },
  "openai-agents"(calls) {
    const turns = calls.map(([name, input], n) => [functionCall(name, input, { callId: `c${n}` })]);
    return new ScriptedModel([...turns, [assistantMessage("Done.")]]);
  },
};

/** Each runs the calls as a model's turns, and gives the tools and the results as the model got them. */
const SDKS = {
  async ai(tools, calls, abortSignal) {
    const model = MODELS.ai(calls);
    await generateText({
      model,
      prompt: "Go.",
      tools: aiTools(tools),
      stopWhen: isStepCount(9),
      abortSignal,
    });
    const last = model.doGenerateCalls.at(-1);
    const results = last.prompt.filter(({ role }) => role === "tool").map(({ content }) => content[0].output);
    return { schemas: last.tools.map((tool) => tool.inputSchema), results };
  },

  async "openai-agents"(tools, calls, signal) {
    const model = MODELS["openai-agents"](calls);
    await run(new Agent({ name: "coder", model, tools: functionTools(tools) }), "Go.", { signal });
    const { input, tools: listed } = model.lastCall.request;
    const results = input.filter(({ type }) => type === "function_call_result").map(({ output }) => output);
    return { schemas: listed.map((tool) => tool.parameters), results };
  },
};

const PICTURE_PARTS = {
  ai: (result) => [result.value[1].mediaType, result.value[1].data.data],
  "openai-agents": (result) => /^data:(.*);base64,(.*)$/.exec(result[1].image).slice(1),
};

for (const [name, drive] of Object.entries(SDKS)) {
  test(`${name}: a refusal, an approved edit and a picture reach the model`, async (t) => {
    const questions = [];
    const { tools, text } = site(t, FILES, { approver: (question) => questions.push(question) > 0 });
    const { schemas, results } = await drive(tools, JOB);
    assert.deepEqual(
      schemas,
      tools.toolDefinitions().map((tool) => tool.inputSchema),
    );
    assert.ok("file_path" in schemas[0].properties);
    assert.match(JSON.stringify(results[0]), /error\[not_read\]/);
    assert.match(JSON.stringify(results[1]), /1\\tport 80/);
    assert.deepEqual(PICTURE_PARTS[name](results[3]), ["image/png", PNG.toString("base64")]);
    assert.deepEqual([text("a.txt"), questions.length], ["port 81\r\n", 1]);
  });

  test(`${name}: the example works`, async (t) => {
    const source = readFileSync(new URL(`../examples/${name}.ts`, import.meta.url), "utf8");
    const compiled = new URL(`../out/example-${name}.js`, import.meta.url);
    writeFileSync(compiled, typescript.transpile(source, { module: "esnext", target: "esnext" }));
    const { root, stateDir, text } = site(t, FILES);
    process.env.SUREFILE_STATE_DIR = stateDir;
    const { work } = await import(compiled);
    assert.equal(await work(MODELS[name]([READ, EDIT]), "Go.", root), "Done.");
    assert.equal(text("a.txt"), "port 81\r\n");
  });

  test(`${name}: a no reaches the model with its reason`, async (t) => {
    const { tools, text } = site(t, FILES, { approver: () => ({ no: "keep 80" }) });
    assert.match(JSON.stringify((await drive(tools, [READ, EDIT])).results[1]), /rejected.*keep 80/);
    assert.equal(text("a.txt"), FILES["a.txt"]);
  });

  test(`${name}: aborting the run withdraws an open question`, async (t) => {
    const { approver, asked } = absentPerson();
    const { tools, text } = site(t, FILES, { approver });
    const controller = new AbortController();
    const running = drive(tools, [READ, EDIT], controller.signal);
    await asked;
    controller.abort();
    await assert.rejects(running, /abort/i);
    // This waits its turn behind the edit, so the edit has ended.
    await tools.read("a.txt");
    assert.equal(text("a.txt"), FILES["a.txt"]);
  });
}

async function patch(editor, operations, signal) {
  const turns = operations.map((operation, n) => [
    { type: "apply_patch_call", callId: `c${n}`, status: "completed", operation },
  ]);
  const model = new ScriptedModel([...turns, [assistantMessage("Done.")]]);
  await run(new Agent({ name: "coder", model, tools: [applyPatchTool({ editor })] }), "Go.", { signal });
  return model.lastCall.request.input.filter(({ type }) => type === "apply_patch_call_output");
}

test("the patch editor creates, updates, moves and deletes, and reports a miss", async (t) => {
  const { tools, text } = site(t, FILES, { approver: () => true });
  const results = await patch(patchEditor(tools), [
    { type: "create_file", path: "b.txt", diff: "+new\n" },
    { type: "update_file", path: "a.txt", diff: "@@\n-nowhere\n+x\n" },
    { type: "update_file", path: "a.txt", diff: "@@\n-port 80\n+port 81\n", moveTo: "c.txt" },
    { type: "delete_file", path: "b.txt" },
  ]);
  assert.deepEqual(
    results.map(({ status }) => status),
    ["completed", "failed", "completed", "completed"],
  );
  assert.match(results[1].output, /^error\[no_match\]/);
  assert.equal(text("c.txt"), "port 81\r\n");
  for (const gone of ["a.txt", "b.txt"]) assert.throws(() => text(gone), { code: "ENOENT" });
});

test("the patch editor stops with its signal", async (t) => {
  const { approver, asked } = absentPerson();
  const { tools, text } = site(t, {}, { approver });
  const controller = new AbortController();
  const { signal } = controller;
  const running = patch(
    patchEditor(tools, { signal }),
    [{ type: "create_file", path: "b.txt", diff: "+new\n" }],
    signal,
  );
  await asked;
  controller.abort();
  await assert.rejects(running, /abort/i);
  assert.throws(() => text("b.txt"), { code: "ENOENT" });
});
