import { clip } from "./clip.ts";
import { oneLine } from "./inert.ts";

const LEAST_LINE_CHARS = 200;

/** A code block that its content cannot close. */
export function fenced(text: string, language = ""): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

export function bullets(items: readonly string[]): string {
  return items.map((item) => `- ${item.replaceAll("\n", "\n  ")}`).join("\n");
}

/**
 * A line for each item. They share `maxChars`, and what a short one leaves goes to the longer ones. One that is still too
 * long loses its middle, since a summary ends with what is left undone.
 */
export function bulletsWithin(items: readonly string[], maxChars: number): string {
  const lengths = items.map(({ length }) => length).sort((a, b) => a - b);
  let [left, width] = [maxChars, maxChars];
  for (const [index, length] of lengths.entries()) {
    width = Math.floor(left / (lengths.length - index));
    if (length > width) break;
    left -= length;
  }
  return bullets(items.map((item) => oneLine(clip(item, Math.max(width, LEAST_LINE_CHARS)))));
}

/** For a place that shows all text as code anyway. */
export function unfenced(text: string): string {
  return text.replace(/^ *`{3,}\w*\n?/gm, "");
}

/** One line that Markdown shows as it is, in a table too: no markup, link or mention. Its code spans stay. */
export function literal(text: string): string {
  return oneLine(text)
    .replace(/`[^`]+`|[\\`*_[\]<>&~@#]/g, (found) => {
      if (found.length > 1) return found;
      return /[@#]/.test(found) ? `${found}\u200b` : `\\${found}`;
    })
    .replaceAll("|", "\\|");
}
