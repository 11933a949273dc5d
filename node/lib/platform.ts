/** Finding the program and the addon, which npm installs as the optional dependency for this system. */

import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const require = createRequire(import.meta.url);

function directory(): string {
  const name = `@surefile/${process.platform}-${process.arch}`;
  try {
    return dirname(require.resolve(`${name}/package.json`));
  } catch (cause) {
    throw new Error(
      `surefile needs the package ${name}, which is not installed. Install surefile again, on this system and ` +
        "without --omit=optional. There are packages for Linux with glibc, macOS and Windows, on x64 and arm64.",
      { cause },
    );
  }
}

export function programPath(): string {
  return join(directory(), process.platform === "win32" ? "surefile.exe" : "surefile");
}

export function loadAddon(): unknown {
  return require(join(directory(), "surefile.node"));
}
