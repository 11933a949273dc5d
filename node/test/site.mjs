import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { Workspace } from "surefile";

/** One red pixel. */
export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC",
  "base64",
);

/** A root with these files, and a workspace on it. Both go when the test ends. */
export function site(test, files = {}, options = { mode: "allow" }) {
  const base = realpathSync(mkdtempSync(join(tmpdir(), "surefile-")));
  test.after(() => rmSync(base, { recursive: true }));
  const root = join(base, "app");
  const stateDir = join(base, "state");
  mkdirSync(root);
  for (const [name, content] of Object.entries(files)) writeFileSync(join(root, name), content);
  const workspace = new Workspace([root], { stateDir, ...options });
  const text = (name) => readFileSync(join(root, name), "utf8");
  return { base, root, stateDir, workspace, tools: workspace.tools(), text };
}

/** An approver that never answers, and a promise of its first question. */
export function absentPerson() {
  let approver;
  const asked = new Promise((resolve) => {
    approver = (question) => new Promise(() => resolve(question));
  });
  return { approver, asked };
}
