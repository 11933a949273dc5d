// The link to surefile: which program, on which folders, and whether the guard stands.

import * as vscode from "vscode";

import { Cli } from "./cli";
import { Folders } from "./folders";
import { chosenPath, findProgram } from "./program";
import { unsavedPaths } from "./unsaved";
import { Watch, type WatchListener } from "./watch";
import { counted, few, sentence } from "./words";

/** `package.json` has a text for each but the first. */
export type State = "starting" | "ready" | "noFolder" | "missing" | "wrongPath" | "failed";

const MISSING = "the surefile program was not found.";

export class Connection {
  state: State = "starting";
  folders = new Folders();
  /** Undefined without the program, or without a folder. */
  cli?: Cli;
  /** Whether the latest change went unrecorded, as with `history = false`. */
  missesChanges = false;

  private watch?: Watch;
  private readonly status = vscode.window.createStatusBarItem("guard", vscode.StatusBarAlignment.Left);
  private readonly updates = new vscode.EventEmitter<void>();
  private readonly restarts = new vscode.EventEmitter<void>();
  /** The state has changed, or history has. */
  readonly onDidUpdate = this.updates.event;
  /** The program or the folders may be others. */
  readonly onDidRestart = this.restarts.event;

  constructor(
    private readonly log: vscode.LogOutputChannel,
    private readonly ownDirectory: string,
  ) {
    this.status.name = "surefile";
  }

  restart(): void {
    this.watch?.dispose();
    this.cli?.dispose();
    this.watch = this.cli = undefined;
    this.folders = new Folders();
    const program = findProgram(this.ownDirectory);
    if (program) {
      const { roots } = this.folders;
      // Files that are open without a folder need their guard too, and `watch` needs some root.
      const cli = new Cli(program, roots.length ? roots : [this.ownDirectory]);
      this.log.info(`Running ${program}`);
      this.cli = roots.length ? cli : undefined;
      this.watch = new Watch(cli, unsavedPaths(), this.listener());
      this.showGuard([], unsavedPaths().length ? "surefile is starting." : undefined);
      this.enter("starting");
    } else {
      // A notification could not be taken away again once the program is found.
      this.showGuard([], MISSING);
      this.enter(chosenPath() ? "wrongPath" : "missing");
    }
    this.restarts.fire();
  }

  setUnsaved(paths: string[]): void {
    this.watch?.setUnsaved(paths);
  }

  /** Throws what the person should know, if no command can run. */
  requireCli(): Cli {
    if (this.cli) {
      return this.cli;
    }
    throw new Error(this.folders.roots.length ? MISSING : "open a folder first.");
  }

  dispose(): void {
    vscode.Disposable.from(this.status, this.updates, this.restarts).dispose();
    this.watch?.dispose();
    this.cli?.dispose();
  }

  private listener(): WatchListener {
    return {
      started: () => {
        this.enter(this.cli ? "ready" : "noFolder");
      },
      guarded: (paths, error) => {
        this.showGuard(paths, error);
      },
      changed: (isRecorded) => {
        this.missesChanges = !isRecorded;
        this.updates.fire();
      },
      recounted: () => {
        this.updates.fire();
      },
      failed: (why) => {
        this.log.error(why);
        this.showGuard([], why);
        this.enter("failed");
      },
      warned: (line) => {
        this.log.warn(line);
      },
    };
  }

  private showGuard(paths: string[], error?: string): void {
    const names = paths.map((path) => this.folders.shortName(path));
    this.status.text = error ? "$(warning) Not guarded" : `$(lock) ${counted(paths.length, "file")} guarded`;
    this.status.tooltip = error
      ? sentence(error, this.folders.roots)
      : ["Until you save, surefile lets no agent change:", ...few(names, 10)].join("\n");
    this.status.backgroundColor = error
      ? new vscode.ThemeColor("statusBarItem.warningBackground")
      : undefined;
    this.status.command = error ? "surefile.changes.focus" : undefined;
    if (error || paths.length) {
      this.status.show();
    } else {
      this.status.hide();
    }
  }

  private enter(state: State): void {
    this.state = state;
    void vscode.commands.executeCommand("setContext", "surefile.state", state);
    this.updates.fire();
  }
}
