// Wording. The names of files and agents come from others, so they must stay text.

import { basename, sep } from "node:path";

/** With control and direction characters escaped. */
export function visible(text: string): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, escape);
}

/** For a notification, where `[text](command:…)` would become a link that runs a command. */
export function withoutLinks(text: string): string {
  return visible(text.replace(/\s*\n\s*/g, " ")).replaceAll("](", "] (");
}

/** For the status bar and pickers, where `$(name)` would become an icon. */
export function withoutIcons(text: string): string {
  return visible(text).replaceAll("$(", "\\$(");
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** The first few, and how many more there are. */
export function few(names: string[], most: number): string[] {
  const shown = names.slice(0, most).map(visible);
  return names.length > most ? [...shown, `and ${names.length - most} more`] : shown;
}

/** The parts that are there, as a row's description shows them. */
export function joined(...parts: (string | false | undefined)[]): string {
  return visible(parts.filter(Boolean).join(" · "));
}

/** An error or a warning as a sentence, with its paths from the open folders so that it fits a notification. */
export function sentence(problem: unknown, roots: string[]): string {
  let text = (problem instanceof Error ? problem.message : String(problem)).replace(/^surefile: /, "");
  for (const root of roots) {
    text = text.replaceAll(root + sep, roots.length > 1 ? basename(root) + sep : "");
  }
  // A file's name at the start keeps its case.
  return text.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
}
