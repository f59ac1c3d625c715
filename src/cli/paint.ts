import { inert } from "../text/inert.ts";

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };
/** A Unicode noncharacter. Styles travel as these, so that all escapes can be removed from a text before it is shown. */
const STYLE = "\ufdd0";

export type Style = keyof typeof CODES;

export function paint(style: Style, text: string): string {
  return `${STYLE}${CODES[style]}m${text}${STYLE}0m`;
}

/** The only way to a terminal. The text is made inert, and then given its colours if the stream takes them. */
export function print(stream: NodeJS.WriteStream, text: string): void {
  if (text) stream.write(render(stream, text));
}

/** What `print` writes, for a pager to show in its place. */
export function render(stream: NodeJS.WriteStream, text: string): string {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const hasColour = !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== "0" : stream.isTTY && TERM !== "dumb");
  return `${inert(text).replace(/\ufdd0(\d{1,2}m)/g, hasColour ? "\x1b[$1" : "")}\n`;
}

export function indent(text: string, spaces = 2): string {
  return text.replace(/^(?=.)/gm, " ".repeat(spaces));
}

/** Rows with their columns lined up. */
export function table(rows: readonly (readonly string[])[]): string {
  const length = (cell: string) => cell.replace(/\ufdd0\d{1,2}m/g, "").length;
  const widths: number[] = [];
  for (const row of rows)
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, length(cell));
  const pad = (cell: string, column: number) => cell + " ".repeat((widths[column] ?? 0) - length(cell));
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}
