// GSD's PLAN.md: `<task>` elements among Markdown. It is not XML, since their text holds code as it was typed.

import type { Issue } from "../../errors.ts";
import { blockItems } from "../commands/block.ts";
import { commandFrom } from "../commands/command.ts";
import { taskItem, verificationItem } from "../commands/item.ts";
import { anchorFor, type Draft, type DraftStep, draftStep, limitSteps, problem, refusal } from "../draft.ts";
import { BULLET, type Document, findLine, textOf } from "../markdown/document.ts";
import type { Item } from "../plan.ts";

const OPENING = /^<(task|feature)(?: [^<>]{0,500})?(?=>)/;
const STATUS = / status="([^"]*)"/;
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };
/** In "npm test shows no errors", these tell that the line goes on as a sentence. */
const PROSE =
  / (?:the|an?|is|are|and|or|with|without|for|that|to|in|on|no|should|must|still|exists?|\w+ly|shows?|returns?|prints?|runs|works|starts|contains|creates|passes|succeeds|compiles|builds|completes|[-–—]|\(.*\))(?= |$)|[.:]$/;
/** `grep -c` fails on a count of 0, which may be the very count that the task wants. */
const COUNTS = /(?<!\$\()\bgrep -[a-zA-Z]{0,5}c/;

export function readGsd(document: Document): Draft | null {
  const { lines } = document;
  const starts = lines.flatMap(({ text }, at) => (OPENING.test(text) ? at : []));
  if (starts.length === 0 || !lines.some(({ text }) => /^<(?:tasks|objective)>/.test(text))) return null;
  limitSteps(starts.length);
  const steps = starts.map((at, index) => readTask(document, at, starts[index + 1] ?? lines.length, index + 1));
  const part = (tag: string) => {
    const at = findLine(lines, tag === "objective" ? 0 : (starts.at(-1) ?? 0), ({ text }) =>
      text.startsWith(`<${tag}>`),
    );
    return { text: inner(textOf(document, at, lines.length), tag), line: at + 1 };
  };
  const criteria = ["verification", "success_criteria"].map(part).flatMap(({ text, line }) => itemsIn(text, line));
  const sections = [
    { title: "Overview", anchor: null, level: 1, text: textOf(document, 0, starts[0] ?? 0), about: [] },
  ];
  return {
    format: "gsd",
    title: part("objective").text.split("\n")[0] || null,
    steps,
    sections,
    criteria,
    siblings: [],
    issues: hiddenElement(document),
  };
}

/** A code fence that is closed on the line of a tag is still open to Markdown, and hides what follows. */
function hiddenElement({ lines }: Document): Issue[] {
  const at = lines.findIndex(
    ({ raw, text }) => !text && /^\s*<(?:task|feature|verification|success_criteria)[ >]/.test(raw),
  );
  const fix = "If it is no example, close each code fence above it on a line of its own.";
  return at < 0
    ? []
    : [problem("W026", at + 1, "This element is inside a code block or a comment, and is not read.", fix)];
}

function readTask(document: Document, at: number, limit: number, number: number): DraftStep {
  const { text: first = "", start = 0 } = document.lines[at] ?? {};
  const [opening = "", tag] = OPENING.exec(first) ?? [];
  const length = document.lines.slice(at, limit).findIndex(({ raw }) => raw.includes(`</${tag}>`));
  if (length < 0) throw refusal("E021", at + 1, `This <${tag}> is never closed.`, `Close it with </${tag}>.`);
  const body = textOf(document, at, at + length + 1);
  const status = STATUS.exec(opening);
  const done = /^(?:done|completed?)$/i.test(status?.[1] ?? "");
  const isForPerson = /type="checkpoint:human-verify"/.test(opening);
  const name =
    ["name", "n", "what-built", "decision", "action"].map((each) => inner(body, each)).find(Boolean) ??
    `Task ${number}`;
  const items = isForPerson
    ? [{ ...taskItem((inner(body, "how-to-verify") || name).replace(/\s+/g, " "), at + 1), manual: true }]
    : [
        ...itemsIn(inner(body, "verify"), at + 1, true),
        ...["acceptance_criteria", "done"].flatMap((each) => itemsIn(inner(body, each), at + 1)),
      ];
  // GSD keeps no progress in the plan, so Pawl gives the tag an attribute.
  const from = start + (status?.index ?? opening.length);
  const place = { start: from, end: from + (status?.[0].length ?? 0) };
  return draftStep({
    anchor: anchorFor(String(number)),
    number: String(number),
    title: (name.split("\n")[0] ?? "").replace(/^task [\d.]+[a-z]? ?[:.–—-] ?/i, ""),
    line: at + 1,
    done,
    verifyOnly: isForPerson,
    checkpoints: items.map((item) => ({ ...item, done })),
    body,
    ticks: done ? [] : [{ ...place, text: ' status="done"' }],
    unticks: done ? [{ ...place, text: "" }] : [],
  });
}

/** The text in the first such element. */
function inner(text: string, tag: string): string {
  const start = text.indexOf(`<${tag}>`);
  const end = text.indexOf(`</${tag}>`, start);
  if (start < 0 || end < 0) return "";
  return text
    .slice(start + tag.length + 2, end)
    .replace(/&(amp|lt|gt|quot|apos);/g, (_, name: string) => ENTITIES[name] ?? "")
    .trim();
}

/** One item for each line. Where `mayBeBare`, a command needs no backticks, unless it reads as a sentence. */
function itemsIn(text: string, line: number, mayBeBare = false): Item[] {
  const automated = inner(text, "automated");
  if (automated) {
    const manual = itemsIn(inner(text, "manual"), line).map((item) => ({ ...item, manual: true, command: null }));
    if (automated.startsWith("`")) return [...itemsIn(automated, line, automated.startsWith("```")), ...manual];
    const items = blockItems(automated.split("\n"), line, "passes");
    return [...items.map((item) => (COUNTS.test(item.text) ? { ...item, command: null } : item)), ...manual];
  }
  // In a block of code, the comments say what each command should give.
  const parts = text.split(/^[ \t]*```.*$/m);
  if (mayBeBare && parts.length > 1)
    return parts.flatMap((part, index) =>
      index % 2 ? blockItems(part.split("\n"), line, "passes") : itemsIn(part, line),
    );
  return text.split("\n").flatMap((written) => {
    const words = written
      .trim()
      .replace(BULLET, "")
      .replace(/^\[.\] /, "");
    if (!words || words.endsWith(":") || /^(?:```|<\/?\w+>$)/.test(words)) return [];
    const [, code = words, outcome = ""] = /^(.*) (passes|succeeds)\.?$/.exec(words.slice(0, 2000)) ?? [];
    const isBare = mayBeBare && !words.includes("`") && !PROSE.test(code.replace(/"[^"]*"|'[^']*'/g, "x"));
    return { ...verificationItem(words, line), ...(isBare && { command: commandFrom(code, outcome) }) };
  });
}
