import { inert, oneLine } from "../text/inert.ts";

const OWN_TRAILER = /^Pawl-(?:Task|Step):.*$/gim;
const TRAILER = /^(?:[A-Z][a-z]*(?:-[A-Za-z]+)+|Fixes|Closes|Refs|BREAKING CHANGE): \S/;
const LINE_CHARS = 72;

/** How a Conventional Commit's subject begins. The group is its type. */
export const CONVENTIONAL = /^([a-z]+)(?:\([^)]*\))?!?: /;

/** A subject made of a title, in the repository's habit. `type` is for a log that gives each commit one. */
export function defaultSubject(title: string, type: string, conventional: boolean): string {
  const subject = oneLine(title.replaceAll("`", "")).replace(/\.$/, "");
  if (!conventional || CONVENTIONAL.test(subject)) return subject;
  return `${type}: ${subject.replace(/^[A-Z](?=[a-z]*(?: |$))/, (first) => first.toLowerCase())}`;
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

/** Breaks long lines between words. Indented lines are code, and trailers must stay whole. */
export function wrapped(text: string): string {
  const staysWhole = (line: string) => line.length <= LINE_CHARS || /^\s/.test(line) || TRAILER.test(line);
  return text
    .split("\n")
    .flatMap((line) => (staysWhole(line) ? line : brokenUp(line)))
    .join("\n");
}

function brokenUp(line: string): string[] {
  const indent = /^[-*] /.test(line) ? "  " : "";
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
  const { subject, body } = partsOf(offered);
  if (!subject || (!mayReword && !body)) return message;
  return paragraphs(mayReword ? subject : partsOf(message).subject, wrapped(body));
}

/** An inert message that ends in Pawl's trailers, and holds no others of their kind. */
export function commitMessage(text: string, task: string, steps: string | string[] | null): string {
  const anchors = [steps ?? []].flat();
  const trailers = [`Pawl-Task: ${task}`, ...anchors.map((anchor) => `Pawl-Step: ${anchor}`)];
  const own = inert(text).replace(OWN_TRAILER, "").trim() || (anchors[0] ?? task);
  // Git finds trailers only in the last paragraph, so Pawl's join any that are there.
  const last = own.split("\n\n").slice(1).at(-1);
  const hasTrailers = last?.split("\n").every((line) => TRAILER.test(line));
  return `${own}${hasTrailers ? "\n" : "\n\n"}${trailers.join("\n")}\n`;
}
