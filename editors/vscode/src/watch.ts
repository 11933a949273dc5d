// Keeps one `surefile watch` running, and told of the unsaved files.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { createInterface } from "node:readline";

import { type Cli, parseObject } from "./cli";

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 30_000;
/** How often the process is asked for a sign of life. Silence is counted in these beats, which stop in a laptop's sleep. */
const BEAT_MS = 1500;
const BEATS_BEFORE_WARNING = 2;
const BEATS_BEFORE_KILLING = 20;
const PULSE = "pulse";

export interface WatchListener {
  /** A process has begun to answer. Changes before this were not heard. */
  started(): void;
  /** The latest list is in force, as far as `error` does not say otherwise. */
  guarded(paths: string[], error?: string): void;
  changed(isRecorded: boolean): void;
  /** The number of changes in history may have changed. Nothing else tells that some were erased. */
  recounted(): void;
  /** The process has ended or hangs, so there is no guard until `started` comes again. */
  failed(why: string): void;
  warned(line: string): void;
}

export class Watch {
  private child?: ChildProcessWithoutNullStreams;
  private timer?: NodeJS.Timeout;
  private readonly heart = setInterval(() => {
    this.beat();
  }, BEAT_MS);
  private failures = 0;
  private listNumber = 0;
  private isAnswering = false;
  /** The beats since a pulse was sent. Undefined once it is answered. */
  private silence?: number;
  /** The number of changes in history at the last pulse. Undefined if a change came just before that. */
  private count: unknown;
  private hasChangedSincePulse = false;

  constructor(
    private readonly cli: Cli,
    private unsaved: string[],
    private readonly listener: WatchListener,
  ) {
    this.start();
  }

  setUnsaved(paths: string[]): void {
    this.unsaved = paths;
    this.send({ unsaved: paths, ack: ++this.listNumber });
  }

  dispose(): void {
    clearTimeout(this.timer);
    clearInterval(this.heart);
    // The end of its input ends it, and lets it clear up.
    this.child?.stdin.end();
    if (!this.isAnswering) {
      this.child?.kill("SIGKILL");
    }
    this.child = undefined;
  }

  private send(line: object): void {
    this.child?.stdin.write(`${JSON.stringify(line)}\n`);
  }

  private beat(): void {
    if (!this.child) {
      return;
    }
    if (this.silence === undefined) {
      this.silence = 0;
      this.send({ ack: PULSE, count: true });
    } else if (++this.silence === BEATS_BEFORE_WARNING) {
      this.isAnswering = false;
      this.listener.failed("`surefile watch` does not answer.");
    } else if (this.silence === BEATS_BEFORE_KILLING) {
      this.child.kill("SIGKILL");
    }
  }

  private hear(line: Record<string, unknown>): void {
    if (line.ack === PULSE) {
      this.silence = undefined;
      if (!this.isAnswering) {
        this.isAnswering = true;
        this.listener.started();
        // The answer to this takes a warning off the status bar.
        this.setUnsaved(this.unsaved);
      } else if (line.count !== this.count) {
        this.listener.recounted();
      }
      // A change that was erased before it was counted leaves the count as it was, but has a row.
      this.count = this.hasChangedSincePulse ? undefined : line.count;
      this.hasChangedSincePulse = false;
    } else if ("path" in line) {
      this.hasChangedSincePulse = true;
      this.listener.changed(line.id !== null);
    } else if (line.ack === this.listNumber && this.isAnswering) {
      this.listener.guarded(this.unsaved, typeof line.error === "string" ? line.error : undefined);
    }
  }

  private start(): void {
    const child = spawn(this.cli.program, this.cli.arguments("watch"), { windowsHide: true });
    const startedAt = Date.now();
    let complaint = "";
    this.child = child;
    this.isAnswering = false;
    this.silence = undefined;

    createInterface(child.stdout).on("line", (text) => {
      const line = parseObject(text);
      if (this.child === child && line) {
        this.hear(line);
      }
    });
    createInterface(child.stderr).on("line", (text) => {
      complaint = `${complaint}\n${text}`.slice(-1000);
      if (this.child === child) {
        this.listener.warned(text);
      }
    });
    // A write fails only if the process has gone, which `close` reports.
    child.stdin.on("error", () => undefined);
    child.on("error", (error) => (complaint = error.message));
    child.on("close", (status, signal) => {
      if (this.child !== child) {
        return;
      }
      this.child = undefined;
      this.failures = Date.now() - startedAt > LONGEST_PAUSE_MS ? 1 : this.failures + 1;
      const pause = Math.min(FIRST_PAUSE_MS * 2 ** (this.failures - 1), LONGEST_PAUSE_MS);
      this.timer = setTimeout(() => {
        this.start();
      }, pause);
      this.listener.failed(
        complaint.trim() || `\`surefile watch\` ended with ${signal ?? status ?? "no status"}.`,
      );
    });
    this.setUnsaved(this.unsaved);
    this.beat();
  }
}
