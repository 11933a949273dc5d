// `scripts/regenerate` writes this file from the engine's types. Do not edit it.

import type { CallOptions } from "./running.js";

/** The result of a read. */
export type Reading = {
  text: string;
  path: string;
  pictures: Array<Picture>;
  warnings: Array<string>;
} & ({
  kind: "lines";
} & Lines | {
  kind: "outline";
} & Outline | {
  kind: "directory";
} & Listing | {
  kind: "image";
} & ImageInfo | {
  kind: "pages";
} & Pages | {
  kind: "cells";
} & Cells | {
  kind: "found";
} & Found | {
  kind: "history";
} & PastChanges | {
  kind: "blob";
} & Blob | {
  kind: "other";
} | {
  kind: "unchanged";
});

/** The arguments that ask for the next page. Those that the tool does not take are `null`. */
export type Next = {
  /** For lines, cells and searches. */
  offset?: number | null;
  /** For lines, cells and pages. */
  column?: number | null;
  /** For a PDF. */
  pages?: string | null;
  /** For a tall image. */
  region?: string | null;
};

/** Lines of a text file. */
export type Lines = {
  /** The lines, without numbers, and with LF for any ending. The first and the last may be parts of longer ones. */
  lines: Array<string>;
  /** The number of the first line, from 1. */
  firstLine: number;
  /** How many lines the file has. */
  totalLines: number;
  /** The file's size. */
  totalBytes: number;
  /** How many of the file's bytes the lines cover. */
  readBytes: number;
  /** When the file was last changed, if the system knows. */
  modified: number | null;
  /** The name of the file's encoding. */
  encoding: string;
  /** The arguments that read on, or `null` at the end of the file. */
  next: Next | null;
};

/** A definition in code, a key in a data file, or a heading with its section. */
export type Definition = {
  /** Its name, qualified by the definitions that enclose it, such as `Shop.open`. */
  name: string;
  /** Its header, on one line. */
  signature: string;
  /** How many definitions enclose it. */
  depth: number;
  /** From 1. Its comments and decorators are included. */
  firstLine: number;
  /** From 1. */
  lastLine: number;
  /** As much of its text as the reply shows, without line numbers. It is empty in an outline. */
  text: string;
};

/** Definitions or headings of a file, in order. */
export type Outline = {
  /** For `outline`, those that fit the reply. For `symbol` alone, all that have the name. */
  definitions: Array<Definition>;
  /** How many lines the file has. */
  totalLines: number;
  /** The arguments that read on, if the outline or a definition was cut short. */
  next: Next | null;
};

/** A name in a directory. */
export type DirectoryEntry = {
  /** The name. */
  name: string;
  /** Whether it is a directory. A symbolic link never is. */
  isDirectory: boolean;
  /** A file's size in bytes. `null` for anything else, and for a file that needs approval to be read. */
  size: number | null;
};

/** Names in a directory, in order. */
export type Listing = {
  /** The entries that fit the reply. */
  entries: Array<DirectoryEntry>;
  /** The number of the first entry, from 1. */
  firstEntry: number;
  /** How many the directory has. */
  totalEntries: number;
};

/** The properties of an image file. The picture that is shown may be smaller. */
export type ImageInfo = {
  /** The name of its format, such as `PNG`. */
  format: string;
  /** In pixels, upright. */
  width: number;
  /** In pixels, upright. */
  height: number;
  /** Whether it has more frames than the one that is shown. */
  isAnimated: boolean;
  /** The rest of a tall image, if its strips did not all fit. */
  next: Next | null;
};

/** A page of a PDF. */
export type PdfPage = {
  /** Its number, from 1. */
  number: number;
  /** Its text in reading order, or as much as fits. */
  text: string;
  /** The index of its picture among the reply's. */
  pictureIndex: number | null;
};

/** Pages of a PDF. */
export type Pages = {
  /** The pages that fit the reply. */
  pages: Array<PdfPage>;
  /** How many the document has. */
  totalPages: number;
  /** The arguments that read on through `pages`, or through the document if no `pages` were given. */
  next: Next | null;
};

/** A cell of a notebook. */
export type NotebookCell = {
  /** Its id, or `cell-N` by its index if it has none. */
  id: string;
  /** Its type as the file names it, such as `code`. */
  cellType: string;
  /** Its source, or as much as fits. */
  source: string;
  /** Its outputs, as the reply's text shows them. */
  outputs: string;
  /** The indices of its pictures among the reply's. */
  pictureIndices: Array<number>;
};

/** Cells of a notebook. */
export type Cells = {
  /** The cells that fit the reply. */
  cells: Array<NotebookCell>;
  /** The number of the first cell, from 1. */
  firstCell: number;
  /** How many the notebook has. */
  totalCells: number;
  /** The arguments that read on, or `null` at the end of the notebook. */
  next: Next | null;
};

/** A file that a search found. */
export type FoundFile = {
  /** Its absolute path. */
  path: string;
  /** How many of its lines match, if they were counted. */
  count: number | null;
  /** The lines that the reply shows, context included. */
  lines: Array<FoundLine>;
};

/** A line that a search shows. */
export type FoundLine = {
  /** From 1. */
  number: number;
  /** The line without its ending. For a long line, only the parts that are shown. */
  text: string;
  /** The name of the definition or section that holds it. */
  definition: string | null;
};

/** A page of what a search found. */
export type Found = {
  /** The files that fit the reply, in its order. */
  files: Array<FoundFile>;
  /** How many files were found in all. */
  totalFiles: number;
  /** How many lines match in all, if they were counted. */
  totalLines: number | null;
  /** The next page, unless this is the last. */
  next: Next | null;
};

/** A change in `History`. */
export type PastChange = {
  /** Its number. Later changes have higher ones. */
  id: number;
  /** When it was made, to the second. */
  time: number;
  /** The name of the agent, which may be empty. */
  agent: string;
  /** The tool that made it, or `rewind`. */
  tool: string;
  /** The names that it touched. */
  paths: Array<string>;
  /** The old and the new name of each thing that it moved, in order. `paths` has these names too. */
  moves: Array<Move>;
  /** Those of `paths` that are directories which it made or removed. */
  directories: Array<string>;
  /** Those of `paths` that are symbolic links which it made or removed. */
  links: Array<string>;
  /** Those of `paths` whose executable bits it set or cleared. */
  modeChanges: Array<string>;
  /** For an undo or a rewind, the changes that it took back. */
  takesBack: Array<number>;
  /** Whether it has been taken back. */
  isUndone: boolean;
  /** Whether it also touched names outside the roots, which are left out here. */
  isPartial: boolean;
};

export type Move = {
  source: string;
  destination: string;
};

/** The changes that the `history` tool lists. */
export type PastChanges = {
  /** The changes that fit the reply, the latest first. */
  changes: Array<PastChange>;
  /** Whether there are earlier ones. */
  hasEarlier: boolean;
};

/** The bytes of a file that is neither text nor a picture. */
export type Blob = {
  /** By the file's extension, such as `audio/wav`. */
  mediaType: string;
  /** All of the file. */
  data: string;
};

/** An image for the model. It has been fully decoded once, so it is known to be valid. */
export type Picture = {
  /** `image/png`, `image/jpeg`, `image/gif` or `image/webp`. */
  mediaType: string;
  /** In pixels. */
  width: number;
  /** In pixels. */
  height: number;
  /** The encoded image. */
  data: string;
};

/** The result of a change, or of a dry run. */
export type Change = {
  text: string;
  files: Array<ChangedFile>;
  isDryRun: boolean;
  warnings: Array<string>;
};

/** One file of a `Change`. */
export type ChangedFile = {
  path: string;
  action: Action;
  source: string | null;
  cellId: string | null;
  hunks: Array<Hunk>;
  isAbridged: boolean;
  executable: boolean | null;
};

/** What happens to a file. */
export type Action = "create" | "overwrite" | "edit" | "move" | "delete" | "read";

/** Changed lines that are near each other, with up to three unchanged lines around them. */
export type Hunk = {
  /** The number, from 1, at which the hunk begins in the old text. */
  oldStart: number;
  /** The same in the new text. */
  newStart: number;
  /** The lines, in the order of a unified diff. */
  lines: Array<HunkLine>;
};

/** A line of a `Hunk`. */
export type HunkLine = {
  /** What happened to it. */
  kind: LineKind;
  /** Its number in the old text, unless it was added. */
  oldNumber: number | null;
  /** Its number in the new text, unless it was removed. */
  newNumber: number | null;
  /** Its text, with the LF that ends it, if one does. */
  text: string;
  /** The start and end of each changed word in `text`. */
  changedWords: Array<[number, number]>;
};

/** What happened to a line. */
export type LineKind = "unchanged" | "removed" | "added";

/** The net change of the files since some point in `History`. */
export type Diff = {
  /** The files that differ, by name. */
  files: Array<FileDiff>;
  /** The files that are left out, because another program has changed the same lines since. */
  conflicts: Array<string>;
};

/** One file of a `Diff`. */
export type FileDiff = {
  /** The absolute path. For a move, the new one. */
  path: string;
  /** What happened to it. A file that was moved and also edited is a move. */
  action: Action;
  /** For a move, where it was. */
  source: string | null;
  /** How many lines were added. It is 0 for a binary file. */
  added: number;
  /** How many lines were removed. It is 0 for a binary file. */
  removed: number;
  /** Whether it is neither text nor a document, before or after. */
  isBinary: boolean;
  /** Whether the file can be run now, if that has changed. */
  executable: boolean | null;
  /** Its part of the patch. It has the file's own bytes, so no secret is hidden and it need not be UTF-8. For an Office document it is a diff of the text, which is for reading and does not apply. */
  patch: string;
};

/** What happened to one file or directory. An undo comes as the edits, moves and so on that it made. Texts are as an agent sees them: UTF-8, with LF. A move, a link, a binary file and a file over 8 MiB have none. */
export type Event = {
  action: Action;
  path: string;
  source: string | null;
  isDirectory: boolean;
  oldText: string | null;
  newText: string | null;
};

/** A tool, as a model and its host need to know it. */
export type ToolDefinition = {
  name: string;
  description: string;
  inputSchema: unknown;
  isReadOnly: boolean;
  isConcurrencySafe: boolean;
  isDestructive: boolean;
};

/** What an agent is about to do. Its `Display` is the headline and the diff, in plain text. */
export type Question = {
  /** An id that depends only on the files and on their old and new bytes. */
  id: string;
  /** The question in one line. */
  headline: string;
  /** The headline and the diff. */
  text: string;
  files: Array<ChangedFile>;
  /** Whether "always" is among the answers. */
  offersAlways: boolean;
};

/** The kind of a refusal. Later releases add to these. */
export type Code =
  | "bad_arguments"
  | "not_found"
  | "outside_roots"
  | "denied"
  | "read_only"
  | "needs_approval"
  | "not_read"
  | "unseen"
  | "stale"
  | "unsaved"
  | "no_match"
  | "already_applied"
  | "ambiguous"
  | "no_change"
  | "binary"
  | "not_regular"
  | "too_large"
  | "unencodable"
  | "uncertain_encoding"
  | "placeholder"
  | "confirm"
  | "corrupt"
  | "encrypted"
  | "wrong_tool"
  | "unsafe_edit"
  | "exists"
  | "rejected"
  | "secret"
  | "nothing_to_undo"
  | "cancelled"
  | "io";

/** The keys of a settings file. */
export interface Settings {
  /** For changes that no rule covers: `ask` needs approval, and `read-only` refuses them. The default is `ask` in the library, and for a command on a terminal. */
  mode?: "ask" | "allow" | "read-only";
  /** The sets and single tools to serve. */
  tools?: string | readonly (string | object)[];
  /** `absolute` refuses relative paths, `~` and `..`. */
  paths?: "expand" | "absolute";
  /** How much of a file must have been shown before it is changed; see the guard. */
  readGuard?: "seen" | "whole" | "off";
  /** `merge` lets an edit go on beside an outside change. */
  stale?: "refuse" | "merge";
  /** Whether a change that is nearly always a slip is refused once. */
  confirm?: boolean;
  /** Whether an edit's slips are forgiven. */
  matching?: "tolerant" | "exact";
  /** `always`: new quotes follow a curly match in any file, not only in prose. */
  quotes?: "prose" | "always";
  /** Text as the model sees it, and as it is in files. */
  aliases?: Record<string, string>;
  /** Whether `write` keeps a file's encoding and line endings. */
  write?: "keep-form" | "verbatim";
  /** When a repeated read gets a stub. */
  dedup?: "once" | "always" | "off";
  /** Sync each save to the disk. */
  sync?: boolean;
  /** `false` for a model without vision, and by default in a host that loses pictures. */
  images?: boolean;
  /** List `agent` in the tools' schemas. It is accepted either way. */
  agentArgument?: boolean;
  /** The budget of one reply, in estimated tokens. The least leaves room to say how to go on. */
  maxTokens?: number;
  /** The budget of one reply, in bytes. Until it is set, a known host gets its own. */
  maxBytes?: number;
  /** How many files one agent's ledger remembers. */
  ledgerFiles?: number;
  /** How much of their content it keeps. */
  ledgerBytes?: number;
  /** Whether a file with several names is written in place. */
  hardLinks?: "auto" | "keep" | "detach";
  /** Patterns of files that must keep their inode. */
  inPlace?: string | readonly (string | object)[];
  /** Patterns and their encodings, as in `{ "*.csv" = "shift_jis" }`. The longest matching pattern wins. */
  encodings?: Record<string, string>;
  /** Keep what is needed to undo. Without it, the command line's ledger keeps no content either. */
  history?: boolean;
  /** How long a change is kept. */
  historyDays?: number;
  /** How much is kept for each root. */
  historyBytes?: number;
  /** Name the skills near a file. */
  skills?: boolean;
  /** Warn of newly broken syntax. */
  syntaxCheck?: boolean;
  /** `"auto"`, or a list of language servers. */
  lsp?: string | readonly (string | object)[];
  /** Rules for what needs no approval. They add up over the sources. */
  allow?: string | readonly (string | object)[];
  /** Rules for what always needs it. They add up too. */
  ask?: string | readonly (string | object)[];
  /** Rules for what is refused. They add up too. */
  deny?: string | readonly (string | object)[];
  secrets?: {
    /** Whether replies show markers in place of secrets. */
    hide?: boolean;
    /** More patterns of files where secrets are refused. They add up too. */
    block?: string | readonly (string | object)[];
  };
}

export interface ReadOptions extends CallOptions {
  /** Read only this function, class, method (Shop.open), heading or sheet. Far cheaper than the file, and needs no grep. */
  symbol?: string;
  /** Only list the definitions or headings, with their lines. Use it first on a big file. */
  outline?: boolean;
  /** First line, from 1. Negative counts from the end. */
  offset?: number;
  /** Most lines to show. */
  limit?: number;
  /** First character, to go on in a long line. */
  column?: number;
  /** Pages of a PDF, such as 1,4-6. */
  pages?: string;
  /** Part of an image, for a closer look: x,y,width,height in its own pixels. */
  region?: string;
  /** Leave out pictures and cell outputs. */
  textOnly?: boolean;
  /** Only if the text is garbled, such as cp1250. */
  encoding?: string;
  /** Show the source of mail or RTF. */
  raw?: boolean;
}

export interface EditOptions extends CallOptions {
  /** Replace every match. */
  replaceAll?: boolean;
  /** To replace a long block without quoting it, send its first line as old_string and its last line here. A } means the one that closes the block. */
  until?: string;
  /** Line number that picks one of equal matches. */
  line?: number;
  /** To rename across files in one call: such as `*.go`, with replace_all and a directory as file_path. Also matches inside words. Needs no read or grep. */
  glob?: string;
  /** Show the diff and save nothing. */
  dryRun?: boolean;
}

export interface WriteOptions extends CallOptions {
  /** Add at the end instead. Needs no read. */
  append?: boolean;
  /** Only to convert the file's line endings. */
  lineEnding?: "lf" | "crlf";
  /** Only to convert the file, such as to utf-8. */
  encoding?: string;
  /** Set or clear the executable bit. For that alone, send append and an empty content. */
  executable?: boolean;
}

export interface MultiEditOptions extends CallOptions {
  /** Show the diff and save nothing. */
  dryRun?: boolean;
}

export interface NotebookEditOptions extends CallOptions {
  /** The cell's whole source. */
  newSource?: string;
  /** The cell, or for insert the one to follow. */
  cellId?: string;
  /** Only to set or change it. */
  cellType?: "code" | "markdown" | "raw";
  /** Default: replace. */
  editMode?: "replace" | "insert" | "delete";
}

export type SheetEditOptions = CallOptions;

export interface GlobOptions extends CallOptions {
  /** Directory to search, if not all roots. */
  path?: string;
  /** Also search what git ignores. */
  includeIgnored?: boolean;
  /** Files to skip. */
  offset?: number;
}

export interface GrepOptions extends CallOptions {
  /** File or directory to search, if not all roots. */
  path?: string;
  /** Only files like `*.{ts,tsx}`, or with ! first, all others. */
  glob?: string;
  /** Only files of this ripgrep type, such as rust. */
  type?: string;
  /** Use content to see the matching lines. */
  outputMode?: "files_with_matches" | "content" | "count";
  /** Ignore letter case. */
  ignoreCase?: boolean;
  /** Let a match span lines. */
  multiline?: boolean;
  /** Also search what git ignores. */
  includeIgnored?: boolean;
  /** Most files or matching lines to show. */
  headLimit?: number;
  /** Files or matching lines to skip. */
  offset?: number;
  /** Lines to show around each match. */
  context?: number;
}

export interface MoveOptions extends CallOptions {
  /** To move lines you have seen, such as a function, without retyping them: the text of the first line. */
  from?: string;
  /** The text of the last line. A } means the one that closes the block. */
  until?: string;
  /** Text of the line in destination to put them above. Default: its end. */
  before?: string;
}

export interface CopyOptions extends CallOptions {
  /** To copy only lines: the text of the first line. */
  from?: string;
  /** The text of the last line. A } means the one that closes the block. */
  until?: string;
  /** Text of the line in destination to put them above. Default: its end. */
  before?: string;
}

export interface DeleteOptions extends CallOptions {
  /** Delete a directory with all that it holds. */
  recursive?: boolean;
}

export interface HistoryOptions extends CallOptions {
  /** Only this file's. */
  filePath?: string;
  /** Most to list, by default 20. */
  limit?: number;
}

export interface UndoOptions extends CallOptions {
  /** The latest change of this file instead. */
  filePath?: string;
  /** This change from history instead. Later ones stay. */
  id?: number;
}

/** The native tools as methods. `R` is the result of a read, and `C` that of a change. */
export abstract class ToolMethods<R, C> {
  /** Show a file, each line after its number and a tab. Also images, PDF, Office files, mail, notebooks, directories, and archives (a.zip lists, a.zip/x.md reads a member). */
  read(filePath: string, options?: ReadOptions): Promise<R> {
    return this.execute("read", { filePath }, options) as Promise<R>;
  }

  /** Replace text in lines you have seen, also in docx and pptx. Shows the result, so do not reread. */
  edit(filePath: string, oldString: string, newString: string, options?: EditOptions): Promise<C> {
    return this.execute("edit", { filePath, oldString, newString }, options) as Promise<C>;
  }

  /** Create a file and its directories, or replace one you read in full; for a part, use edit. A path that ends in / makes a directory. */
  write(filePath: string, content: string, options?: WriteOptions): Promise<C> {
    return this.execute("write", { filePath, content }, options) as Promise<C>;
  }

  /** Several edits in any files, all or none. old_string, new_string, replace_all, until and line are as for edit. */
  multiEdit(edits: ReadonlyArray<{
    filePath: string;
    /** Text to replace, without line numbers. Just enough to match once. */
    oldString: string;
    /** Text to put there. */
    newString: string;
    /** Replace every match. */
    replaceAll?: boolean;
    /** To replace a long block without quoting it, send its first line as old_string and its last line here. A } means the one that closes the block. */
    until?: string;
    /** Line number that picks one of equal matches. */
    line?: number;
  }>, options?: MultiEditOptions): Promise<C> {
    return this.execute("multi_edit", { edits }, options) as Promise<C>;
  }

  /** Change a cell of a Jupyter notebook. */
  notebookEdit(notebookPath: string, options?: NotebookEditOptions): Promise<C> {
    return this.execute("notebook_edit", { notebookPath }, options) as Promise<C>;
  }

  /** Set cells of an xlsx that you read. Their styles stay. */
  sheetEdit(filePath: string, cells: ReadonlyArray<{
    /** Such as B2 or Costs!B2. */
    cell: string;
    /** Stays text, even =1+1. */
    text?: string;
    /** Also a date's serial number. */
    number?: number;
    /** Such as =SUM(A1:A9). */
    formula?: string;
  }>, options?: SheetEditOptions): Promise<C> {
    return this.execute("sheet_edit", { filePath, cells }, options) as Promise<C>;
  }

  /** Find files by name, newest first. */
  glob(pattern: string, options?: GlobOptions): Promise<R> {
    return this.execute("glob", { pattern }, options) as Promise<R>;
  }

  /** Search files, also PDF and Office files. Lines shown can be edited without a read. */
  grep(pattern: string, options?: GrepOptions): Promise<R> {
    return this.execute("grep", { pattern }, options) as Promise<R>;
  }

  /** Move or rename a file or directory, or move lines within or between files. */
  move(source: string, destination: string, options?: MoveOptions): Promise<C> {
    return this.execute("move", { source, destination }, options) as Promise<C>;
  }

  /** Copy a file of any kind, or a directory. Needs no read. */
  copy(source: string, destination: string, options?: CopyOptions): Promise<C> {
    return this.execute("copy", { source, destination }, options) as Promise<C>;
  }

  /** Delete a file you read, a binary file or a directory. */
  delete(filePath: string, options?: DeleteOptions): Promise<C> {
    return this.execute("delete", { filePath }, options) as Promise<C>;
  }

  /** List your changes, latest first, with ids for undo. */
  history(options?: HistoryOptions): Promise<R> {
    return this.execute("history", {  }, options) as Promise<R>;
  }

  /** Take back your latest change. */
  undo(options?: UndoOptions): Promise<C> {
    return this.execute("undo", {  }, options) as Promise<C>;
  }

  protected abstract execute(tool: string, required: object, options?: CallOptions): Promise<unknown>;
}
