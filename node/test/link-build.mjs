// Makes a debug build look like the installed package for this system: node test/link-build.mjs TARGET_DIR

import { copyFileSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

const build = resolve(process.argv[2]);
const name = `@surefile/${process.platform}-${process.arch}`;
const dir = join(import.meta.dirname, "../node_modules", name);
rmSync(dir, { recursive: true, force: true });
mkdirSync(dir, { recursive: true });
writeFileSync(join(dir, "package.json"), JSON.stringify({ name }));
symlinkSync(join(build, "surefile"), join(dir, "surefile"));
// Node goes by the real name of an addon, so a symbolic link would not do.
copyFileSync(
  join(build, `libsurefile_node.${process.platform === "darwin" ? "dylib" : "so"}`),
  join(dir, "surefile.node"),
);
