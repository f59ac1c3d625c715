// Backlog.md: each task is a file with front matter. A folder of them is read as one text, with a line between files.

import type { Issue } from "../../errors.ts";
import { some } from "../../text/phrases.ts";
import { verificationItem } from "../commands/item.ts";
import { type Draft, type DraftStep, draftStep, limitSteps, problem, refusal } from "../draft.ts";
import { wrapped } from "../markdown/checklist.ts";
import { boxesIn, type Document, readDocument, textOf } from "../markdown/document.ts";
import { frontMatterOf } from "../markdown/front-matter.ts";
import { isTicked } from "../markdown/marks.ts";
import { asAnchor } from "../name.ts";

const KEYS = ["id", "title", "status"];
const FILE_LINE = /^<!-- file: (.*) -->\n/gm;
const CRITERIA = /^(?:acceptance criteria|definition of done)\b/i;

/** The text of a plan that is a folder. */
export function joinTaskFiles(files: { name: string; text: string }[]): string {
  return files.map(({ name, text }) => `<!-- file: ${name.replace(/\s/g, " ")} -->\n${text}\n`).join("");
}

export function isBacklogTask(text: string): boolean {
  const front = /^---\s*[\r\n]([\s\S]*?)[\r\n]---/.exec(text.slice(0, 100_000))?.[1] ?? "";
  return KEYS.every((key) => new RegExp(`^${key}:`, "m").test(front));
}

export function isBacklog(text: string): boolean {
  if (text.startsWith("<!-- file: ")) return true;
  // Other documents have a task's three fields too, and have steps of their own.
  const hasOwnFields = /^(?:dependencies|assignee|labels|created_date):|^<!-- (?:AC|SECTION):/m;
  return isBacklogTask(text) && hasOwnFields.test(text) && /^id: *['"]?[a-z]+-\d/im.test(text);
}

export function readBacklog(document: Document, text: string): Draft | null {
  if (!isBacklog(text)) return null;
  const isFolder = text.startsWith("<!-- file: ");
  const files = isFolder ? text.split(FILE_LINE).filter((_, index) => index > 0 && index % 2 === 0) : [text];
  limitSteps(files.length);
  const tasks = files.map((file) => readTask(isFolder ? readDocument(file) : document, file));
  // Each file of a folder is ticked as a plan of its own.
  const steps = tasks.map(({ step }) => (isFolder ? Object.assign(step, { ticks: [], unticks: [] }) : step));
  const byAnchor = new Map(steps.map((step) => [step.anchor, step]));
  const issues: Issue[] = [];
  for (const { step, needs, parent } of tasks) {
    const absent = needs.filter((name) => !byAnchor.has(name));
    const present = needs.flatMap((name) => (byAnchor.has(name) ? { name, line: step.line } : []));
    step.needs = present.length > 0 ? present : null;
    step.parent = byAnchor.get(parent) ?? null;
    if (step.parent) step.parent.encloses = true;
    if (absent.length === 0 || step.done) continue;
    const message = `${step.anchor} depends on ${some(absent)}, which is not here and so is not waited for.`;
    issues.push(problem("W021", step.line, message, "Finish that first, or run the folder that holds both."));
  }
  return {
    format: "backlog",
    title: isFolder ? null : (steps[0]?.title ?? null),
    steps,
    sections: [],
    siblings: [],
    issues,
  };
}

function readTask(document: Document, text: string): { step: DraftStep; needs: string[]; parent: string } {
  // A fault is let pass: older tasks have `assignee: @name`, which is not valid YAML.
  const front = frontMatterOf(document, text, 0, KEYS);
  const title = front?.fields.textOf("title").replace(/\s+/g, " ");
  if (!front || !title)
    throw (
      front?.fault ?? refusal("E021", 1, "A task has no title.", "Give its front matter an id, a title and a status.")
    );
  const { fields, end } = front;
  const anchorOf = (id: string) => asAnchor(id.toLowerCase());
  const done = /^(?:done|completed?)$/i.test(fields.textOf("status"));
  const boxes = document.headings.flatMap(({ text: name, at, end: last }) =>
    CRITERIA.test(name) ? boxesIn(document, at, last) : [],
  );
  const criteria = [...new Set(boxes)].map((box) => ({
    box,
    item: {
      ...verificationItem(wrapped(document, box.at, box.text).replace(/^#\d+ /, ""), box.at + 1),
      done: isTicked(box.mark),
    },
  }));
  const marks = (areDone: boolean) =>
    criteria.flatMap(({ box, item }) => (item.done === areDone && !item.manual ? box.tick : []));
  const finish = fields.set("status", "Done");
  const step = draftStep({
    anchor: anchorOf(fields.textOf("id")),
    title,
    line: 1,
    done,
    optional: /^(?:draft|cancell?ed|deferred|won.?t (?:do|fix))$/i.test(fields.textOf("status")),
    checkpoints: criteria.map(({ item }) => item),
    body: `# ${title}\n\n${textOf(document, end, document.lines.length)}`,
    ticks: done || finish.length === 0 ? [] : [...finish, ...marks(false)],
    unticks: done ? [...fields.set("status", "To Do"), ...marks(true).map((tick) => ({ ...tick, text: " " }))] : [],
  });
  return {
    step,
    needs: fields.textsOf("dependencies").map(anchorOf),
    parent: anchorOf(fields.textOf("parent_task_id")),
  };
}
