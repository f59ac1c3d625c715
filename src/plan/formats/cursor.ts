// Cursor's `.plan.md`: the steps are the todos in the front matter, and the body explains them.

import type { Issue } from "../../errors.ts";
import { type Draft, draftStep, limitSteps, refusal } from "../draft.ts";
import { type Document, textOf } from "../markdown/document.ts";
import { type Found, foundSteps } from "../markdown/found.ts";
import { frontMatterOf } from "../markdown/front-matter.ts";
import { isSafeAnchor } from "../name.ts";
import { onlyVerifies } from "../verify-only.ts";
import { anchorOfId } from "./json.ts";
import { itemOutline, topLevelBoxes } from "./lists.ts";

export function readCursor(document: Document, text: string): Draft | null {
  const front = frontMatterOf(document, text, 0, ["todos"]);
  if (!front) return null;
  if (front.fault) throw front.fault;
  const { fields, end } = front;
  const todos = fields.recordsOf("todos");
  // With `todos: []`, the body may have steps of its own.
  if (todos.length === 0) return null;
  limitSteps(todos.length);
  const ids = todos.map((todo) => todo?.textOf("id") ?? "");
  const anchors = new Map(
    ids.map((id, index) => [id, isSafeAnchor(anchorOfId(id)) ? anchorOfId(id) : `step-${index + 1}`]),
  );
  const steps = todos.map((todo, index) => {
    const content = todo?.textOf("content");
    if (!todo || !content)
      throw refusal("E021", todo?.line ?? fields.line, "A todo has no `content`.", "Give it one, or remove it.");
    const title = content.replace(/\s+/g, " ");
    const done = /^(?:completed|done)$/i.test(todo.textOf("status"));
    const needs = todo.textsOf("dependencies").map((id) => ({ name: anchors.get(id) ?? id, line: todo.line }));
    return draftStep({
      anchor: (ids[index] && anchors.get(ids[index])) || `step-${index + 1}`,
      title,
      line: todo.line,
      done,
      optional: /^cancell?ed$/i.test(todo.textOf("status")),
      verifyOnly: onlyVerifies({ title, commit: null, tasks: [] }),
      needs: needs.length > 0 ? needs : null,
      body: `## ${title}`,
      ticks: done ? [] : todo.put("status", "completed"),
      unticks: done ? todo.set("status", "pending") : [],
    });
  });
  // A todo is one line, so every step needs the body.
  const body = [fields.textOf("overview"), textOf(document, end, document.lines.length)].filter(Boolean).join("\n\n");
  const sections = [{ title: "Overview", anchor: null, level: 1, text: body, about: [] }];
  return { format: "cursor", title: fields.textOf("name") || null, steps, sections, siblings: [], issues: [] };
}

/** Earlier versions of Cursor put the todos at the end, as boxes under "### To-dos", whatever heading came before. */
export function readCursorList(document: Document, issues: Issue[]): Found | null {
  const last = document.headings.at(-1);
  if (last?.level !== 3 || last.text !== "To-dos") return null;
  if (document.headings.some((heading) => heading !== last && heading.text === last.text)) return null;
  const boxes = topLevelBoxes(document).filter(({ at }) => at > last.at);
  const outlines = boxes.map(({ at }, index) => itemOutline(document, at, String(index + 1)));
  return outlines.length > 0 ? foundSteps("cursor", document, outlines, issues) : null;
}
