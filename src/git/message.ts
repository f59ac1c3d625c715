import { inert, oneLine } from "../text/inert.ts";

const OWN_TRAILER = /^Pawl-(?:Task|Step):.*\n?/gim;
const TRAILER = /^(?:[A-Z][a-z]*(?:-[A-Za-z]+)+|Fixes|Closes|Refs): \S/;
/** A line that does not carry on the sentence before it: an empty one, an item of a list, or a footer. */
const STANDS_APART = /^(?:$|[-*>] |\d+[.)] |BREAKING[ -]CHANGE: )/;
const LINE_CHARS = 72;

/** How a Conventional Commit's subject begins. The group is its type. */
export const CONVENTIONAL = /^([a-z]+)(?:\([^)]*\))?!?: /;

/** What cannot stand without the word before it, as in "Fix and document it" or "Refactor to use hooks". */
const LEANS_ON_VERB = /^(?:and|or|&|to|for|of|in|into|on|with|by|from|up|out|that|so) /i;
const USUAL_TYPES = ["build", "chore", "ci", "docs", "feat", "fix", "perf", "refactor", "revert", "style", "test"];

/** Whether a log has Conventional Commits. One whose subjects begin with an area, as in `net: `, only looks so. */
export function isConventional(subjects: string[]): boolean {
  const types = subjects.flatMap((subject) => CONVENTIONAL.exec(subject)?.[1] ?? []);
  const usual = types.filter((type) => USUAL_TYPES.includes(type));
  return types.length * 2 >= Math.max(subjects.length, 1) && usual.length * 2 >= types.length;
}

/** A subject made of a title, in the repository's habit. `type` is for a log that gives each commit one. */
export function defaultSubject(title: string, type: string, conventional: boolean): string {
  const subject = oneLine(title.replaceAll("`", "")).replace(/\.$/, "");
  const typed = subject.replace(/^\w+(?=[(!:])/, (word) =>
    USUAL_TYPES.includes(word.toLowerCase()) ? word.toLowerCase() : word,
  );
  if (!conventional) return subject;
  if (CONVENTIONAL.test(typed)) return typed;
  // After `fix: `, the verb "fix" would be said twice.
  const [verb = ""] = type.split("(");
  const after = subject.slice(verb.length + 1);
  const rest = subject.toLowerCase().startsWith(`${verb} `) && !LEANS_ON_VERB.test(after) ? after : subject;
  return `${type}: ${rest.replace(/^[A-Z](?=[a-z]*(?: |$))/, (first) => first.toLowerCase())}`;
}

/** A message made of prose: its first sentence is the subject, and the rest is the body. */
export function defaultMessage(text: string, type: string, conventional: boolean): string {
  const { subject: line, body } = partsOf(text);
  const end = line.search(/(?<=[^.\s]{2}[.?!]) (?=[A-Z])/);
  const rest = end < 0 ? "" : line.slice(end + 1);
  const subject = defaultSubject(end < 0 ? line : line.slice(0, end), type, conventional);
  return paragraphs(subject, wrapped(paragraphs(rest, body)));
}

export function partsOf(message: string): { subject: string; body: string } {
  const [subject = "", ...lines] = inert(message).trim().split("\n");
  return { subject: subject.trim(), body: lines.join("\n").trim() };
}

export function paragraphs(...texts: string[]): string {
  return texts.filter(Boolean).join("\n\n");
}

/** Breaks long lines between words. Code that is indented or fenced stays as it is, and so do trailers. */
export function wrapped(text: string): string {
  const parts = text.split(/^(```[\s\S]*?^```)/m);
  return parts.map((part, index) => (index % 2 ? part : wrappedProse(part))).join("");
}

function wrappedProse(text: string): string {
  const lines: string[] = [];
  let wasBroken = false;
  for (const line of text.split("\n")) {
    // What a break left over joins the next line, or text that was wrapped a little wider would come out ragged.
    const staysWhole = /^\s/.test(line) || TRAILER.test(line);
    const joins: boolean = wasBroken && !staysWhole && !STANDS_APART.test(line);
    const pieces: string[] = staysWhole ? [line] : brokenUp(joins ? `${lines.pop()} ${line}` : line);
    lines.push(...pieces);
    wasBroken = pieces.length > 1;
  }
  return lines.join("\n");
}

function brokenUp(line: string): string[] {
  const indent = /^[-* ] /.test(line) ? "  " : "";
  const [first = "", ...words] = line.split(" ");
  const lines = [first];
  for (const word of words) {
    const last = lines.pop() ?? "";
    lines.push(...(last.length + word.length < LINE_CHARS ? [`${last} ${word}`] : [last, indent + word]));
  }
  return lines;
}

/** A commit's message once an agent has offered one. Unless it may reword it, the subject stays and the body is taken. */
export function withOffered({ message, mayReword }: { message: string; mayReword: boolean }, offered: string): string {
  const { subject, body } = partsOf(/^```\w*\n([\s\S]*)\n```$/.exec(offered.trim())?.[1] ?? offered);
  if (!subject || (!mayReword && !body)) return message;
  return paragraphs(mayReword ? subject : partsOf(message).subject, wrapped(body));
}

/** A message as the hooks left it, unless they added a mark, such as a ticket, that its subject had already. */
export function withoutDoubledMark(given: string, hooked: string): string {
  const [was, { subject, body }] = [partsOf(given).subject, partsOf(hooked)];
  const [before, after] = subject.split(was);
  const isDoubled = subject !== was && after !== undefined && was.startsWith(before ?? "") && was.endsWith(after);
  return isDoubled ? `${paragraphs(was, body)}\n` : hooked;
}

/** Parts a message from the trailers that end it. Pawl's own are dropped, wherever they stand. */
export function splitTrailers(message: string): { text: string; trailers: string[] } {
  const lines = inert(message).replace(OWN_TRAILER, "").trim().split("\n");
  const end = lines.findLastIndex((line, index) => index === 0 || (line !== "" && !TRAILER.test(line))) + 1;
  return { text: lines.slice(0, end).join("\n"), trailers: lines.slice(end).filter(Boolean) };
}

/** An inert message that ends in Pawl's trailers, and holds no others of their kind. */
export function commitMessage(message: string, task: string, steps: string | string[] | null): string {
  const anchors = [steps ?? []].flat();
  const { text, trailers } = splitTrailers(message);
  // Git finds trailers only in the last paragraph, and only if it holds nothing else.
  const all = [...trailers, `Pawl-Task: ${task}`, ...anchors.map((anchor) => `Pawl-Step: ${anchor}`)];
  return `${text || (anchors[0] ?? task)}\n\n${all.join("\n")}\n`;
}

/** The steps of one task that a message's trailers name. */
export function stepsNamedIn(message: string, task: string): string[] {
  return message.split("\n").includes(`Pawl-Task: ${task}`) ? (message.match(/(?<=^Pawl-Step: ).+/gm) ?? []) : [];
}
