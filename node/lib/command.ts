#!/usr/bin/env node
/** The `surefile` command. It runs this system's program, with the same streams, signals and exit status. */

import { spawn } from "node:child_process";

import { programPath } from "./platform.js";

const FORWARDED = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

function fail(error: unknown): never {
  console.error(`surefile: ${error instanceof Error ? error.message : String(error)}`);
  process.exit(2);
}

try {
  const child = spawn(programPath(), process.argv.slice(2), { stdio: "inherit" });
  for (const signal of FORWARDED) {
    process.on(signal, () => {
      // On Windows the console tells the child itself, and `kill` would end it in the middle of a save.
      if (process.platform !== "win32") child.kill(signal);
    });
  }
  child.on("error", fail);
  child.on("exit", (status, signal) => {
    process.exitCode = status ?? 1;
    if (signal) {
      process.removeAllListeners(signal);
      process.kill(process.pid, signal);
    }
  });
} catch (error) {
  fail(error);
}
