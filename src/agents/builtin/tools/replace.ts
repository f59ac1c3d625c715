export interface Replacement {
  old_string: string;
  new_string: string;
  replace_all?: boolean;
}

interface Match {
  start: number;
  end: number;
  text: string;
}

/**
 * Makes one replacement, or throws the reason not to. The text must match exactly or else line for line, whitespace
 * aside. Nothing outside the match changes, and the new lines end as the old ones did.
 */
export function replace(content: string, edit: Replacement): string {
  const [before, after] = [edit.old_string, edit.new_string].map((text) => text.replaceAll("\r\n", "\n")) as [
    string,
    string,
  ];
  if (!before) throw new Error("old_string is empty. To make a file or replace all of it, use write.");
  if (before === after) throw new Error("old_string and new_string are the same.");
  const exact = exactMatches(content, before, after);
  const matches = exact.length > 0 ? exact : looseMatches(content, before, after);
  if (matches.length === 0)
    throw new Error("old_string was not found. Read the file again, and copy it without the line numbers.");
  if (matches.length > 1 && !edit.replace_all) {
    const lines = matches.slice(0, 10).map(({ start }) => content.slice(0, start).split("\n").length);
    throw new Error(
      `old_string is ambiguous: it matches ${matches.length} places (lines ${lines.join(", ")}). Add the lines around it, or set replace_all.`,
    );
  }
  let result = "";
  let done = 0;
  for (const { start, end, text } of matches) {
    if (start < done) continue;
    result += content.slice(done, start) + text.replaceAll("\n", lineEndAt(content, start));
    done = end;
  }
  return result + content.slice(done);
}

/** Matches that overlap count too: each is a place that may have been meant. */
function exactMatches(content: string, before: string, after: string): Match[] {
  const lines = before.split("\n");
  const matches: Match[] = [];
  const [first = ""] = lines;
  const seek = (from: number) => content.indexOf(first || "\n", from);
  for (let at = seek(0); at >= 0; at = seek(at + 1)) {
    const start = !first && content[at - 1] === "\r" ? at - 1 : at;
    const end = endOfLines(content, start, lines);
    if (end !== null) matches.push({ start, end, text: after });
  }
  return matches;
}

/** Where these lines end if they stand at `start`, with either kind of line end between them. */
function endOfLines(content: string, start: number, lines: string[]): number | null {
  let at = start;
  for (const [index, line] of lines.entries()) {
    const lineEnd = content[at] === "\r" ? "\r\n" : "\n";
    const joint = index === 0 ? "" : lineEnd;
    if (!content.startsWith(joint + line, at)) return null;
    at += joint.length + line.length;
  }
  return at;
}

function looseMatches(content: string, before: string, after: string): Match[] {
  const wanted = before.replace(/^\n|\n$/g, "").split("\n");
  const keys = wanted.map(squeeze);
  if (!keys.some(Boolean)) return [];
  const lines = [...content.matchAll(/(?<=^\ufeff?|\n)(?!\ufeff)([^\n]*?)(\r?\n|$)/g)].map((line) => ({
    start: line.index,
    text: line[1] ?? "",
    ending: line[2] ?? "",
    key: squeeze(line[1] ?? ""),
  }));
  const body = before.startsWith("\n") ? after.replace(/^\n/, "") : after;
  return lines.flatMap(({ start }, at) => {
    const last = lines[at + keys.length - 1];
    if (!last || !keys.every((key, offset) => lines[at + offset]?.key === key)) return [];
    const found = lines.slice(at, at + keys.length).map(({ text }) => text);
    const end = last.start + last.text.length + (before.endsWith("\n") ? last.ending.length : 0);
    return { start, end, text: reindent(body, wanted, found) };
  });
}

/** Gives new lines the file's indentation, going by how the quoted lines differed from the real ones. */
function reindent(text: string, quoted: string[], found: string[]): string {
  const pairs = quoted
    .flatMap((line, at) => (line.trim() ? { from: indentOf(line), to: indentOf(found[at] ?? "") } : []))
    .sort((a, b) => b.from.length - a.from.length);
  const [deepest] = pairs;
  // Where the model wrote spaces for tabs, deeper lines keep to tabs too.
  const spacesPerTab =
    deepest && /^\t+$/.test(deepest.to) && /^ +$/.test(deepest.from) ? deepest.from.length / deepest.to.length : 0;
  return text.replace(/^[ \t]*(?=\S)/gm, (indent) => {
    const pair = pairs.find(({ from }) => indent.startsWith(from));
    const [kept, extra] = pair ? [pair.to, indent.slice(pair.from.length)] : ["", indent];
    return kept + (spacesPerTab >= 1 ? extra.replaceAll(" ".repeat(spacesPerTab), "\t") : extra);
  });
}

/** How the line at `at` ends or, on a last line with no end, how the one before it does. */
export function lineEndAt(content: string, at: number): string {
  const next = content.indexOf("\n", at);
  return content[(next >= 0 ? next : content.lastIndexOf("\n")) - 1] === "\r" ? "\r\n" : "\n";
}

function squeeze(line: string): string {
  return line.trim().replace(/\s+/g, " ");
}

function indentOf(line: string): string {
  return /^[ \t]*/.exec(line)?.[0] ?? "";
}
