import type { Workspace } from "../engine/workspace.ts";
import { diff } from "../git/objects.ts";
import type { Line } from "../text/comments.ts";
import { type FileChange, lineAfter, readPatch } from "../text/patch.ts";
import { mapStrings } from "../text/redact.ts";
import type { TaskView } from "./view.ts";

/** What is known of a line of a diff: no test ran it, or a person's comment on it became a step. */
export interface LineNote extends Line {
  /** Its number is the old file's. */
  isOld?: boolean;
  /** `madeOn` is the number that the line had then. */
  comment?: { madeOn: number; step: string; text: string; answer: string; isAnswered: boolean };
}

type Noted = LineNote & { commit: string };

/** A task's notes, each moved from the commit that it was made on to where its line is in this diff. */
export async function lineNotesOf(
  { repository: { git }, redact }: Workspace,
  view: TaskView,
  { base, commit }: { base: string; commit: string },
  shown: FileChange[],
): Promise<LineNote[]> {
  const patches = new Map<string, FileChange[]>();
  const movedTo = async (to: string, note: Noted) => {
    const range = `${note.commit} ${to}`;
    // Git may no longer have the commit of an undone step.
    const files = patches.get(range) ?? readPatch(await diff(git, note.commit, to, [], ["-U0"]).catch(() => ""));
    patches.set(range, files);
    const file = files.find(({ path, oldPath }) => path === note.path || oldPath === note.path);
    return { ...lineAfter(file?.runs ?? [], note.line), path: file?.path ?? note.path };
  };
  const placed: LineNote[] = [];
  for (const note of notesOf(view)) {
    // A line that came and went within the diff is in neither file, and goes where it would now be.
    const before = note.code.startsWith("-") && (await movedTo(base, note));
    const isOld = before !== false && before.isKept;
    const { path, line, isKept } = isOld ? before : await movedTo(commit, note);
    // The diff lists a renamed file, with its removed lines, under the new name.
    const listed = isOld ? shown.find(({ oldPath }) => oldPath === path) : undefined;
    if (isKept || note.comment) placed.push({ ...note, path: listed?.path ?? path, line, isOld });
  }
  return mapStrings(placed, redact);
}

function notesOf({ steps, findings, tip }: TaskView): Noted[] {
  const said = steps.flatMap(({ anchor: step, status, comments }) =>
    comments.map(({ text, answer, ...line }) => ({
      ...line,
      comment: { madeOn: line.line, step, text, answer, isAnswered: status === "completed" },
    })),
  );
  const untested = findings.flatMap(({ file, lines = [], commit = tip }) =>
    lines.map(([line, text]) => ({ path: file ?? "", line, code: `+${text}`, commit })),
  );
  return [...said, ...untested];
}
