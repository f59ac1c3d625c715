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

/** Reads git's patch. The smallest files get their room first, so that a lockfile does not crowd out the code. */
export function filesOf(patch: string, roomChars: number): FileChange[] {
  const texts = patch.split(/(?:^|\n)diff --git /).slice(1);
  const bySize = [...texts.entries()].sort(([, a], [, b]) => a.length - b.length);
  const files: FileChange[] = [];
  let left = roomChars;
  for (const [rank, [index, text]] of bySize.entries()) {
    const share = Math.min(text.length, left / (texts.length - rank));
    files[index] = readFile(text, share);
    left -= share;
  }
  return files;
}

function readFile(text: string, roomChars: number): FileChange {
  const [names = "", ...lines] = text.split("\n");
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  const header = firstHunk < 0 ? lines : lines.slice(0, firstHunk);
  // Unless the file was renamed, both halves of `names` hold the same path.
  const renamed = header.find((line) => line.startsWith("rename to "))?.slice("rename to ".length);
  const path = renamed ?? names.slice(Math.ceil(names.length / 2)).replace(/^("?)b\//, "$1");
  const notes = header.flatMap((line) =>
    NOTES.flatMap(([shape, note]) => (shape.test(line) ? line.replace(shape, note) : [])),
  );
  const file: FileChange = { path, notes, added: 0, removed: 0, runs: [], leftOut: 0 };
  const next = { old: 0, new: 0 };
  let room = roomChars;
  for (const line of lines.slice(header.length)) {
    const kind = KINDS[line[0] ?? ""];
    if (!kind) continue;
    if (kind === "added" || kind === "removed") file[kind]++;
    const [, oldStart, newStart] = (kind === "hunk" && line.match(/^@@ -(\d+)\S* \+(\d+)/)) || [];
    if (oldStart) Object.assign(next, { old: Number(oldStart), new: Number(newStart) });
    const shown = line.length > LINE_CHARS ? `${line.slice(0, LINE_CHARS)}…` : line;
    const last = file.runs.at(-1);
    room -= shown.length;
    if (room < 0) file.leftOut++;
    else if (last?.kind === kind) last.lines.push(shown);
    else file.runs.push({ kind, from: kind === "removed" ? next.old : next.new, lines: [shown] });
    if (kind === "same" || kind === "removed") next.old++;
    if (kind === "same" || kind === "added") next.new++;
  }
  return file;
}
