// Finding the surefile program. Nothing that a workspace holds may decide which one runs.

import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";

import * as vscode from "vscode";

/** The user's own `surefile.path`, or the empty string. */
export function chosenPath(): string {
  const setting = vscode.workspace.getConfiguration("surefile").get<unknown>("path");
  return typeof setting === "string" ? setting.trim() : "";
}

/** If the user has chosen a path that names nothing, no other program is taken in its place. */
export function findProgram(extensionPath: string): string | undefined {
  const cargoHome = process.env.CARGO_HOME || join(homedir(), ".cargo");
  const onPath = (process.env.PATH ?? "").split(delimiter);
  const directories = [join(extensionPath, "bin"), ...onPath, join(cargoHome, "bin")];
  const name = process.platform === "win32" ? "surefile.exe" : "surefile";
  const chosen = chosenPath();
  return (chosen ? [expanded(chosen)] : directories.map((directory) => join(directory, name))).find(
    isProgram,
  );
}

/** In a remote window the settings page opens on the local settings, which do not have this one. */
export async function askForPath(): Promise<void> {
  const path = await vscode.window.showInputBox({
    title: "The path of the surefile program",
    prompt: "Leave it empty to have the program looked for.",
    value: chosenPath(),
    ignoreFocusOut: true,
    validateInput: (text) =>
      !text.trim() || isProgram(expanded(text.trim()))
        ? undefined
        : "This is not the absolute path of a program.",
  });
  if (path !== undefined) {
    const settings = vscode.workspace.getConfiguration("surefile");
    await settings.update("path", path.trim() || undefined, vscode.ConfigurationTarget.Global);
  }
}

function expanded(path: string): string {
  return path.replace(/^~(?=[/\\])/, () => homedir());
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    // A relative path, also one on PATH, could lead into the workspace.
    return isAbsolute(path) && statSync(path).isFile();
  } catch {
    return false;
  }
}
