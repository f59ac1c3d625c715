/** Lines of one kind that follow each other. `from` numbers the first: in the old file if removed, else in the new. */
export interface Run {
  kind: "added" | "removed" | "same" | "hunk";
  from: number;
  lines: string[];
  /** For each line, the stretches in which it differs from the line that it replaces, or that replaces it. */
  edits?: [start: number, end: number][][];
}

export interface FileChange {
  path: string;
  /** Its path before the change, which differs if it was renamed. */
  oldPath: string;
  /** Such as "new" or "renamed from a.js". */
  notes: string[];
  /** Changes when the file's new content does. */
  version: string;
  added: number;
  removed: number;
  runs: Run[];
  /** Lines for which there was no room. */
  leftOut: number;
}

const KINDS: Record<string, Run["kind"]> = { "+": "added", "-": "removed", " ": "same", "@": "hunk" };
const NOTES: [RegExp, string][] = [
  [/^new file .*/, "new"],
  [/^deleted file .*/, "deleted"],
  [/^rename from (.*)/, "renamed from $1"],
  [/^new file mode 100755/, "executable"],
  [/^new mode (.*)/, "mode $1"],
  [/^Binary files .*/, "binary"],
];

/** Reads git's patch. */
export function readPatch(patch: string): FileChange[] {
  return patch
    .split(/(?:^|\n)diff --git /)
    .slice(1)
    .map(readFile);
}

function readFile(text: string): FileChange {
  const [names = "", ...lines] = text.split("\n");
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  const header = firstHunk < 0 ? lines : lines.slice(0, firstHunk);
  // Unless the file was renamed, both halves of `names` hold the same path.
  const field = (name: string) => header.find((line) => line.startsWith(name))?.slice(name.length);
  const named = field("rename to ") ?? names.slice(Math.ceil(names.length / 2)).replace(/^("?)b\//, "$1");
  const [path, oldPath] = [unquoted(named), unquoted(field("rename from ") ?? named)];
  const notes = header.flatMap((line) =>
    NOTES.flatMap(([shape, note]) => (shape.test(line) ? line.replace(shape, note) : [])),
  );
  const runs = runsOf(lines.slice(header.length));
  const count = (kind: Run["kind"]) => runs.reduce((sum, run) => sum + (run.kind === kind ? run.lines.length : 0), 0);
  const blob = header.join("\n").match(/^index \w+\.\.(\w{7})/m)?.[1] ?? "";
  const isExecutable = header.some((line) => /^(?:index|new) .* 100755$/.test(line));
  const version = blob ? `${blob}${isExecutable ? "x" : ""}` : notes.join();
  return { path, oldPath, notes, version, added: count("added"), removed: count("removed"), runs, leftOut: 0 };
}

/** Git quotes a name that holds a quote or a backslash. One with a control character stays as git writes it. */
function unquoted(name: string): string {
  return /^"(?:[^\\]|\\["\\])*"$/.test(name) ? name.slice(1, -1).replace(/\\(.)/g, "$1") : name;
}

function runsOf(lines: string[]): Run[] {
  const runs: Run[] = [];
  let next = { old: 0, new: 0 };
  for (const line of lines) {
    const kind = KINDS[line[0] ?? ""];
    if (!kind) continue;
    const start = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (start) next = { old: Number(start[1]), new: Number(start[2]) };
    const last = runs.at(-1);
    if (last?.kind === kind) last.lines.push(line);
    else runs.push({ kind, from: kind === "removed" ? next.old : next.new, lines: [line] });
    next.old += Number(kind === "same" || kind === "removed");
    next.new += Number(kind === "same" || kind === "added");
  }
  return runs;
}

/** Where a line of the old file is in the new one. One that was removed gives the place that it left. */
export function lineAfter(runs: Run[], line: number): { line: number; isKept: boolean } {
  let shift = 0;
  for (const { kind, from, lines } of runs) {
    if (kind === "removed" && line >= from) {
      if (line < from + lines.length) return { line: from + shift, isKept: false };
      shift -= lines.length;
    }
    if (kind === "added" && line + shift >= from) shift += lines.length;
  }
  return { line: line + shift, isKept: true };
}
