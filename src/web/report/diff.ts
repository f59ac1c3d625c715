import type { Diff } from "../../api/change.ts";
import type { LineNote } from "../../api/line-notes.ts";
import { digest } from "../../text/digest.ts";
import { type FileChange, lineAfter, type Run } from "../../text/patch.ts";
import { plural, short } from "../../text/phrases.ts";
import { LINE_CHARS, shownRuns } from "../../text/shown-patch.ts";
import { badge, prose, sizeOf } from "./evidence.ts";
import { highlighted, languageOf } from "./highlight.ts";
import { type Content, html, type Markup } from "./html.ts";
import { idOfFile, linkTo } from "./links.ts";

/** A longer file starts folded. */
const OPEN_LINES = 400;
/** Colours take time to work out, so a diff has them in only so many lines. */
const COLOURED_LINES = 5000;
const COLOURED_LINE_CHARS = 10_000;

interface Options {
  /** Tells it from the page's other diffs. The whole change has none, and its files can be marked as viewed. */
  place?: string;
  isColoured?: boolean;
  /** Where a live page can fetch a file's lines. It then starts with only the first files' lines, and colours all. */
  sourceOf?: (file: FileChange) => string;
}

export function diffOf({ base, commit, files, notes = [] }: Diff, options: Options): Content {
  if (!files) return html`<p class="muted">Git no longer has commit <code>${short(commit)}</code>.</p>`;
  if (files.length === 0) return html`<p class="muted">No file is changed, the plan's ticks aside.</p>`;
  const { place, isColoured = true, sourceOf } = options;
  const command = `git diff ${short(base)}${base.endsWith("^") ? "^" : ""} ${short(commit)}`;
  let room = isColoured ? COLOURED_LINES : 0;
  const isCostly = ({ path }: FileChange) => sourceOf !== undefined || languageOf(path) !== null;
  return files.map((file) => {
    const { path, oldPath, version, runs, leftOut } = file;
    const own = notes.filter((note) => note.path === path);
    const { length, widest } = extentOf(file);
    const fits = length <= room;
    if (fits && isCostly(file)) room -= length;
    const source = !fits && sourceOf?.(file);
    const isOpen = runs.length > 0 && (length <= OPEN_LINES || own.length > 0);
    return html`<details class="file" id="${idOfFile(path)}${place && `-${place}`}" style="--lines:${length}" ${isOpen && html`open`}
      data-path="${path}" data-old-path="${oldPath}" data-blob="${version}" data-base="${base}" data-commit="${commit}"><summary><code>${path}</code>
      <span class="muted grows">${file.notes.join(", ")}</span> ${signsOf(file, own)} ${sizeOf([file])}
      ${!place && html`<label class="viewed"><input type="checkbox"> Viewed</label>`}</summary>
      ${source ? html`<div id="lines-${digest(source)}" data-src="${source}"></div>` : patchOf(file, own, fits)}
      ${(leftOut > 0 || widest > LINE_CHARS) && html`<p class="muted">${leftOut > 0 ? plural(leftOut, "more line") : "Whole lines"}: <code>${command}</code></p>`}</details>`;
  });
}

/** A file's lines, with the notes on them. */
export function patchOf(file: FileChange, notes: LineNote[], isColoured = true): Markup {
  const { length, widest } = extentOf(file);
  const isSmall = length <= COLOURED_LINES && widest <= COLOURED_LINE_CHARS;
  return html`<div class="patch"><div>${linesOf(file, notes, isColoured && isSmall ? languageOf(file.path) : null)}</div></div>
    ${length > 0 && html`<button type="button" class="comment">Comment on a line</button>`}`;
}

function extentOf({ runs }: FileChange): { length: number; widest: number } {
  const lines = runs.flatMap((run) => run.lines);
  return { length: lines.length, widest: lines.reduce((most, line) => Math.max(most, line.length), 0) };
}

/** How many of a file's lines no test runs, and how many comments it has. */
export function signsOf(file: FileChange, notes: LineNote[]): Content {
  const comments = notes.filter(({ comment }) => comment).length;
  const untested = file.runs.flatMap((run) => untestedIn(run, notes)).length;
  return [
    untested > 0 && badge("wary", `${untested} untested`),
    comments > 0 && badge("busy", plural(comments, "comment")),
  ];
}

/** The indexes of a run's lines that no test runs. */
function untestedIn({ kind, from, lines }: Run, notes: LineNote[]): number[] {
  const isHere = ({ comment, line, code }: LineNote) =>
    !comment && lines[line - from]?.slice(1).trim() === code.slice(1).trim();
  return kind === "added" ? [...new Set(notes.filter(isHere).map(({ line }) => line - from))] : [];
}

/** A comment's line, on its side of the diff, if it is shown. The line next to it stands in for one that is gone. */
function placeOf(runs: Run[], note: LineNote): { run: Run; index: number } | undefined {
  const { isOld } = note;
  // A removed line that was put back stands among the new file's lines, and has its number there.
  const now = lineAfter(runs, note.line);
  const line = isOld && now.isKept ? now.line : note.line;
  const side = isOld && !now.isKept ? ["removed"] : ["added", "same"];
  const own = runs.filter(({ kind }) => side.includes(kind));
  const places = (own.length > 0 ? own : runs).map((run) => {
    const index = Math.max(0, Math.min(line - run.from, run.lines.length - 1));
    return { run, index, distance: Math.abs(run.from + index - line) };
  });
  const isGone = ({ run, index }: { run: Run; index: number }) => run.lines[index]?.slice(1) !== note.code.slice(1);
  return places.find(({ distance }) => distance === 0) ?? places.find((place) => place.distance === 1 && isGone(place));
}

/** An element for a stretch of lines, and not for each, keeps a page of many diffs light. A note ends a stretch. */
function linesOf(file: FileChange, notes: LineNote[], language: string | null): Content {
  const runs = shownRuns(file);
  const comments = notes.filter(({ comment }) => comment).map((note) => ({ note, ...placeOf(runs, note) }));
  const apart = comments.filter(({ run }) => !run).map(({ note }) => commentOf(note, true));
  const shown = runs.map((run, nth) => {
    const { kind, from, lines, edits } = run;
    const here = comments.filter((each) => each.run === run);
    const untested = new Set(untestedIn(file.runs[nth] ?? run, notes));
    const endsAt = (at: number) => untested.has(at) !== untested.has(at + 1) || here.some(({ index }) => index === at);
    const ends = lines.flatMap((_, at) => (at === lines.length - 1 || endsAt(at) ? at + 1 : []));
    return ends.map((end, count) => {
      const start = ends[count - 1] ?? 0;
      const stretch = { kind, from: from + start, lines: lines.slice(start, end), edits: edits?.slice(start, end) };
      const said = here.filter(({ index }) => index === end - 1);
      // Git may have matched a line that moved with another of the same text.
      const isQuoted = ({ code, line, comment }: LineNote) =>
        line !== comment?.madeOn || code.slice(1) !== lines[end - 1]?.slice(1);
      return [
        stretchOf(stretch, untested.has(start), language),
        said.map(({ note }) => commentOf(note, isQuoted(note))),
      ];
    });
  });
  return [apart, shown];
}

function stretchOf(run: Run, isUntested: boolean, language: string | null): Markup {
  const { kind, from, lines } = run;
  if (kind === "hunk") return html`<pre class="hunk">${lines.join("\n")}</pre>`;
  const numbers = lines.map((_, index) => from + index).join("\n");
  const look = isUntested ? html`class="added untested" title="No test ran this line"` : html`class="${kind}"`;
  return html`<pre ${look} data-lines="${numbers}">${highlighted(run, language)}</pre>`;
}

/** A comment with its coder's answer. Away from its line, or once that has changed or moved, it is shown with the line as it was. */
export function commentOf({ path, code, comment }: LineNote, isQuoted: boolean): Markup {
  const absent = comment?.isAnswered ? "The coder said nothing of this one." : "No answer: this step has not landed.";
  return html`<div class="thread">${isQuoted && html`<p class="muted">On what was line ${comment?.madeOn} of ${path}: <code>${code}</code></p>`}
    <p class="said"><b>You</b> ${prose(comment?.text ?? "")}</p>
    <p class="said"><b>${comment && linkTo(comment.step)}</b> ${comment?.answer ? prose(comment.answer) : html`<span class="muted">${absent}</span>`}</p></div>`;
}
