// Beads' issues.jsonl: one issue a line.
import type { Issue } from "../../errors.ts";
import { type Draft, type DraftStep, draftStep, limitSteps, problem, refusal } from "../draft.ts";
import { anchorOfId, describe, type Json, parseJson } from "./json.ts";

const FIELDS = { description: "", design: "Design", acceptance_criteria: "Acceptance criteria", notes: "Notes" };
const BLOCKING = ["", "blocks", "conditional-blocks", "waits-for"];

/** Whether the first line is a whole record, of the kind that Beads writes. */
export function isBeads(text: string): boolean {
  const [first = ""] = /\S[^\r\n]*/.exec(text) ?? [];
  return (
    first.trimEnd().endsWith("}") && /"(?:id|_type)" ?:/.test(first) && !/"(?:tasks|userStories)" ?: ?\[/.test(first)
  );
}

export function readBeads(text: string): Draft {
  const records = recordsIn(text);
  const idOf = (record: Json) => anchorOfId(record.textOf("id"));
  const deleted = new Set(records.filter((record) => record.textOf("status") === "tombstone").map(idOf));
  const live = records.filter((record) => record.textOf("status") !== "tombstone");
  const read = live.map((record) => ({ record, step: readIssue(record) }));
  const byAnchor = new Map(read.map(({ step }) => [step.anchor, step]));
  const issues: Issue[] = [];
  for (const { record, step } of read) {
    const links = record.listOf("dependencies").map((dependency) => {
      const id = dependency.text || dependency.textOf("depends_on_id");
      return { id, name: anchorOfId(id), type: dependency.textOf("type") };
    });
    const parents = links.flatMap(({ name, type }) => (type === "parent-child" && byAnchor.get(name)) || []);
    step.parent = parents[0] ?? null;
    const isGone = (name: string) => !byAnchor.has(name) && (deleted.has(name) || step.done);
    for (const { id, name } of links.filter((link) => BLOCKING.includes(link.type) && !isGone(link.name))) {
      if (id.startsWith("external:")) {
        const message = `${step.anchor} depends on ${id}, in another project, which is not waited for.`;
        issues.push(problem("W021", step.line, message, `If it is not ready, run with --skip ${step.anchor}.`));
      } else {
        step.needs ??= [];
        step.needs.push({ name, line: step.line });
      }
    }
  }
  return { format: "beads", title: null, steps: read.map(({ step }) => step), sections: [], siblings: [], issues };
}

function recordsIn(text: string): Json[] {
  const records: Json[] = [];
  let line = 0;
  let live = 0;
  for (const { 0: written, index } of text.matchAll(/[^\r\n]*(?:\r\n?|\n|$)/g)) {
    line++;
    if (!written.trim()) continue;
    const record = parseJson(written.trimEnd(), index, line);
    if (!["", "issue"].includes(record.textOf("_type"))) continue;
    if (!record.textOf("id")) throw refusal("E021", line, `Line ${line} is not an issue: it has no id.`, "Remove it.");
    if (record.textOf("status") !== "tombstone") limitSteps(++live);
    records.push(record);
  }
  return records;
}

function readIssue(record: Json): DraftStep {
  const id = record.textOf("id");
  const title = record.textOf("title") || id;
  const status = record.textOf("status").toLowerCase();
  return draftStep({
    anchor: anchorOfId(id),
    title,
    line: record.line,
    done: status === "closed",
    // A pinned issue is a standing note, and never ready work.
    optional: status === "deferred" || status === "pinned",
    body: [`## ${id}: ${title}`, ...describe(record, FIELDS)].join("\n\n"),
    ticks: status === "closed" ? [] : [record.set("status", "closed")],
    unticks: status === "closed" ? [record.set("status", "open")] : [],
  });
}
