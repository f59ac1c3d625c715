import { diffWordsWithSpace } from "diff";
import { type FileChange, type Run, readPatch } from "./patch.ts";
import { plural } from "./phrases.ts";

export const LINE_CHARS = 100_000;
/** In an edited line that is longer than this, only what is near an edit is shown. */
const LONG_LINE_CHARS = 300;
const NEAR_CHARS = 40;
const MOST_EDITS = 60;
/** How many added lines are tried as a removed line's successor. */
const CANDIDATES = 3;

/** A patch to be shown. The smallest files get their room first, so that a lockfile does not crowd out the code. */
export function filesOf(patch: string, roomChars: number): FileChange[] {
  const files = readPatch(patch);
  const sizeOf = ({ runs }: FileChange) =>
    runs.flatMap(({ lines }) => lines).reduce((sum, line) => sum + Math.min(line.length, LINE_CHARS), 0);
  const bySize = files.map((file) => ({ file, size: sizeOf(file) })).sort((a, b) => a.size - b.size);
  let left = roomChars;
  for (const [rank, { file, size }] of bySize.entries()) {
    const share = Math.min(size, left / (files.length - rank));
    cutTo(file, share);
    left -= share;
  }
  return files;
}

/** A file's runs as they are drawn: with the edits within lines, and with very long lines cut short. */
export function shownRuns(file: FileChange): Run[] {
  const runs = file.runs.map((run) => ({ ...run, lines: [...run.lines] }));
  for (const [index, run] of runs.entries()) markEdits(run, runs[index + 1]);
  return runs.map((run) => ({ ...run, lines: run.lines.map(shorten) }));
}

function shorten(line: string): string {
  const more = line.length - LINE_CHARS;
  return more > 0 ? `${line.slice(0, LINE_CHARS)}… and ${plural(more, "more character")}` : line;
}

function cutTo(file: FileChange, roomChars: number): void {
  let room = roomChars;
  const fits = (line: string) => {
    room -= Math.min(line.length, LINE_CHARS);
    if (room < 0) file.leftOut++;
    return room >= 0;
  };
  file.runs = file.runs
    .map((run) => ({ ...run, lines: run.lines.filter(fits) }))
    .filter(({ lines }) => lines.length > 0);
}

/** Pairs removed lines with the added lines that follow and are like them, and notes how each pair differs. */
function markEdits(removed: Run, added: Run | undefined): void {
  if (removed.kind !== "removed" || added?.kind !== "added") return;
  let next = 0;
  for (const [index, line] of removed.lines.entries()) {
    for (const [offset, candidate] of added.lines.slice(next, next + CANDIDATES).entries()) {
      const parts = compare(line.slice(1), candidate.slice(1));
      if (!parts) continue;
      rewrite(
        removed,
        index,
        parts.filter((part) => !part.added),
      );
      rewrite(
        added,
        next + offset,
        parts.filter((part) => !part.removed),
      );
      next += offset + 1;
      break;
    }
  }
}

type Part = { value: string; added: boolean; removed: boolean };

/** Null for lines that are too unlike to be one line, edited. */
function compare(old: string, now: string): Part[] | null {
  const [first, second] = [old.trim(), now.trim()];
  // Comparing words takes too long to do for every pair.
  if (first.slice(0, 3) !== second.slice(0, 3) && first.slice(-3) !== second.slice(-3)) return null;
  const isAlike = (parts: Part[]) => {
    const kept = parts.reduce((sum, part) => sum + (part.added || part.removed ? 0 : part.value.trim().length), 0);
    return parts.length > 0 && kept * 2 >= Math.min(first.length, second.length);
  };
  const words = diffWordsWithSpace(old, now, { maxEditLength: MOST_EDITS }) ?? [];
  if (isAlike(words)) return words;
  // The edit may be inside one long word, or be made of too many words to match up.
  const middles = old.length > LONG_LINE_CHARS ? byCommonEnds([...old], [...now]) : [];
  return isAlike(middles) ? middles : null;
}

/** All that lies between two lines' common start and their common end, as one edit. */
function byCommonEnds(old: string[], now: string[]): Part[] {
  const most = Math.min(old.length, now.length);
  let [head, tail] = [0, 0];
  while (head < most && old[head] === now[head]) head++;
  while (head + tail < most && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  const part = (chars: string[], side = {}) => ({ value: chars.join(""), added: false, removed: false, ...side });
  return [
    part(old.slice(0, head)),
    part(old.slice(head, old.length - tail), { removed: true }),
    part(now.slice(head, now.length - tail), { added: true }),
    part(old.slice(old.length - tail)),
  ];
}

function rewrite(run: Run, index: number, parts: Part[]): void {
  const whole = run.lines[index] ?? "";
  const edits: [number, number][] = [];
  let line = whole.slice(0, 1);
  for (const { value, added, removed } of parts) {
    const isEdit = added || removed;
    const isFar = !isEdit && whole.length > LONG_LINE_CHARS && value.length > 3 * NEAR_CHARS;
    const skipped = plural(value.length - 2 * NEAR_CHARS, "unchanged character");
    if (isEdit) edits.push([line.length, line.length + value.length]);
    line += isFar ? `${value.slice(0, NEAR_CHARS)}⋯ ${skipped} ⋯${value.slice(-NEAR_CHARS)}` : value;
  }
  run.lines[index] = line;
  run.edits ??= run.lines.map(() => []);
  run.edits[index] = edits;
}
