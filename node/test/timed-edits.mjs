// The Node.js side of `bench/package.py`. For each number on its input, it times that many edits, in nanoseconds.
//
// Its arguments are the root, the state directory, and the value of `sync`.

import { createInterface } from "node:readline";

import { Workspace } from "surefile";

const [root, stateDir, sync] = process.argv.slice(2);
const tools = new Workspace(root, { stateDir, mode: "allow", sync: sync === "true" }).tools();
await tools.read("a.txt");
let number = 0;
for await (const count of createInterface({ input: process.stdin })) {
  const times = [];
  while (times.length < Number(count)) {
    const start = process.hrtime.bigint();
    await tools.edit("a.txt", `<${number}>`, `<${++number}>`);
    times.push(process.hrtime.bigint() - start);
  }
  console.log(times.join(" "));
}
