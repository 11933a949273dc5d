// Short names that tell the files of one list apart, even in a narrow side bar.

import type { Folders } from "./folders";

export class Labels {
  /** How many of the files end in each run of names, such as `index.ts` and `src/index.ts`. */
  private readonly counts = new Map<string, number>();

  constructor(
    paths: string[],
    private readonly folders: Folders,
  ) {
    for (const ending of [...new Set(paths)].flatMap((path) => this.endings(path))) {
      this.counts.set(ending, (this.counts.get(ending) ?? 0) + 1);
    }
  }

  /** The file's name, after as many of its folders as it takes. */
  of(path: string): string {
    const isUnique = (ending: string): boolean => (this.counts.get(ending) ?? 0) < 2;
    return this.endings(path).find(isUnique) ?? this.folders.shortName(path);
  }

  /** The folders that `of` leaves out. */
  folderOf(path: string): string {
    return this.folders.shortName(path).slice(0, -this.of(path).length - 1);
  }

  /** The shortest first. */
  private endings(path: string): string[] {
    const names = this.folders.shortName(path).split("/");
    return names.map((_, index) => names.slice(-index - 1).join("/"));
  }
}
