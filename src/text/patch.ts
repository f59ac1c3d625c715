/** Lines of one kind that follow each other. `from` numbers the first: in the old file if removed, else in the new. */
export interface Run {
  kind: "added" | "removed" | "same" | "hunk";
  from: number;
  lines: string[];
}

export interface FileChange {
  path: string;
  /** Such as "new" or "renamed from a.js". */
  notes: string[];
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
  [/^new mode (.*)/, "mode $1"],
  [/^Binary files .*/, "binary"],
];
const LINE_CHARS = 1000;

/** Reads git's patch. */
export function readPatch(patch: string): FileChange[] {
  return patch
    .split(/(?:^|\n)diff --git /)
    .slice(1)
    .map(readFile);
}

/** A patch to be shown. The smallest files get their room first, so that a lockfile does not crowd out the code. */
export function filesOf(patch: string, roomChars: number): FileChange[] {
  const files = readPatch(patch);
  const sizes = files.map(({ runs }) => runs.flatMap(({ lines }) => lines.map(shorten)).join("").length);
  let left = roomChars;
  for (const [rank, [index, size]] of [...sizes.entries()].sort(([, a], [, b]) => a - b).entries()) {
    const share = Math.min(size, left / (files.length - rank));
    const file = files[index];
    if (file) cutTo(file, share);
    left -= share;
  }
  return files;
}

function shorten(line: string): string {
  return line.length > LINE_CHARS ? `${line.slice(0, LINE_CHARS)}…` : line;
}

function cutTo(file: FileChange, roomChars: number): void {
  let room = roomChars;
  const fits = (line: string) => {
    room -= line.length;
    if (room < 0) file.leftOut++;
    return room >= 0;
  };
  file.runs = file.runs
    .map((run) => ({ ...run, lines: run.lines.map(shorten).filter(fits) }))
    .filter(({ lines }) => lines.length > 0);
}

function readFile(text: string): FileChange {
  const [names = "", ...lines] = text.split("\n");
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  const header = firstHunk < 0 ? lines : lines.slice(0, firstHunk);
  // Unless the file was renamed, both halves of `names` hold the same path.
  const renamed = header.find((line) => line.startsWith("rename to "))?.slice("rename to ".length);
  const path = renamed ?? names.slice(Math.ceil(names.length / 2)).replace(/^("?)b\//, "$1");
  const notes = header.flatMap((line) =>
    NOTES.flatMap(([shape, note]) => (shape.test(line) ? line.replace(shape, note) : [])),
  );
  const runs = runsOf(lines.slice(header.length));
  const count = (kind: Run["kind"]) => runs.reduce((sum, run) => sum + (run.kind === kind ? run.lines.length : 0), 0);
  return { path, notes, added: count("added"), removed: count("removed"), runs, leftOut: 0 };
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
