// `npm run lint` compiles this: what a user's program may and may not write.

import { type Code, Workspace } from "surefile";

const tools = new Workspace(["."], { mode: "allow", maxTokens: 8000, secrets: { hide: true } }).tools();

const reading = await tools.read("a.txt", { offset: 2, textOnly: true });
export const total: number | undefined = reading.kind === "lines" ? reading.totalLines : undefined;

const change = await tools.multiEdit([{ filePath: "a.txt", oldString: "a", newString: "b" }]);
export const line: string | undefined = change.files[0]?.hunks[0]?.lines[0]?.text;

const reply = await tools.call("read", { file_path: "a.txt" });
export const code: Code | undefined = reply.isError ? reply.code : undefined;

// @ts-expect-error: only a reading of lines has this.
export const unknown: unknown = reading.totalLines;
// @ts-expect-error: no such mode.
new Workspace(["."], { mode: "yes" });
// @ts-expect-error: options are in camel case.
await tools.edit("a.txt", "a", "b", { replace_all: true });
