// Makes the calls of the scenarios in `crates/surefile-cli/tests/scenarios` through the typed methods.
//
// Its arguments are a root, a state directory, and settings as KEY=VALUE. Each line of input is a tool and its
// arguments in JSON, and each line of output says whether the call was refused, and gives its text.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { Refusal, Workspace } from "surefile";

const [root, stateDir, ...pairs] = process.argv.slice(2);

mkdirSync(stateDir, { recursive: true, mode: 0o700 });
// The values are TOML or bare words, so each goes through a settings file.
const config = pairs.map((pair, index) => {
  const [, key, value] = /^(.*?)=(.*)$/s.exec(pair);
  const isToml = /^(true$|false$|\d+$|["'[{])/.test(value);
  const path = join(stateDir, `${index}.toml`);
  writeFileSync(path, `${key} = ${isToml ? value : JSON.stringify(value)}`);
  return path;
});
const mode = pairs.some((pair) => pair.startsWith("mode=")) ? undefined : "allow";
const tools = new Workspace(root, { stateDir, config, mode }).tools();
const schemas = new Map(tools.toolDefinitions().map(({ name, inputSchema }) => [name, inputSchema]));

const camelCase = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

/** The value with its keys in camel case, or `undefined` unless it is exactly what the schema describes. */
function typed(value, schema) {
  if (schema === undefined) return undefined;
  if (schema.type === "array") {
    const items = Array.isArray(value) ? value.map((item) => typed(item, schema.items)) : [undefined];
    return items.includes(undefined) ? undefined : items;
  }
  if (schema.type === "object") {
    if (value?.constructor !== Object || !schema.required.every((name) => name in value)) return undefined;
    const fields = Object.entries(value).map(([name, it]) => [
      camelCase(name),
      typed(it, schema.properties[name]),
    ]);
    return fields.some(([, field]) => field === undefined) ? undefined : Object.fromEntries(fields);
  }
  const fits = schema.type === "integer" ? Number.isSafeInteger(value) : typeof value === schema.type;
  return fits && (schema.enum ?? [value]).includes(value) ? value : undefined;
}

/** Only what a typed method cannot say goes through `call`: a dialect, or a shape that no schema lists. */
async function replyTo(line) {
  const [tool, args] = JSON.parse(line);
  // The text keeps what `JSON.parse` would round, such as a very large number.
  const viaCall = () => tools.call(tool, line.slice(line.indexOf(",") + 1, -1));
  const method = camelCase(tool);
  const options = method in tools ? typed(args, schemas.get(tool)) : undefined;
  if (options === undefined) return viaCall();
  const required = schemas.get(tool).required.map((name) => options[camelCase(name)]);
  try {
    return await tools[method](...required, options);
  } catch (error) {
    if (error instanceof Refusal) return error;
    const refusal = await viaCall();
    if (refusal.code !== "bad_arguments") throw error;
    return refusal;
  }
}

for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
  const { isError, text } = await replyTo(line);
  console.log(JSON.stringify([isError, text]));
}
