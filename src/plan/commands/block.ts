import type { Item } from "../plan.ts";
import { commandFrom } from "./command.ts";
import { readOutcome } from "./outcome.ts";

/** A line that the next ones rely on, or that is a part of a larger construct. */
const SETS_STATE = /^(?:cd|export) |^\w+=\S*$/;
const IS_SCRIPT = /^(?:if|for|while|case|source|set|\.) |<<|[&{(|]$/;
const EXPECTS = /\b(?:should|must|expect|fail|zero|no |not |only|prints?|returns?|outputs?)|[=-]>|→/i;
const MAX_JOINED_CHARS = 10_000;

interface Entry {
  code: string;
  /** What the comments above it, beside it and straight under it say should happen. */
  remarks: string[];
  line: number;
}

/** The checkpoints in a block of shell code: one for each command. `expected` is the `Expected:` line after it. */
export function blockItems(lines: readonly string[], firstLine: number, expected: string): Item[] {
  const entries = entriesOf(lines, firstLine);
  const [first] = entries;
  const codes = entries.map(({ code }) => code);
  const isScript = codes.some((code) => IS_SCRIPT.test(code));
  if (first && (isScript || codes.some((code) => SETS_STATE.test(code)))) {
    const remarks = entries.flatMap((entry) => entry.remarks);
    const whole = { code: codes.join(isScript ? "\n" : " && "), remarks, line: first.line };
    const isPlain = !isScript && remarks.length === 0 && readOutcome(expected)?.says === "passes";
    return [itemOf(whole, expected, isPlain)];
  }
  const isPlain = entries.length === 1 || readOutcome(expected)?.says === "passes";
  return entries.map((entry) => itemOf(entry, expected, isPlain));
}

function itemOf({ code, remarks, line }: Entry, expected: string, mayRun: boolean): Item {
  const words = [...new Set([...remarks, expected])].filter(Boolean).join("; ");
  const command = mayRun ? commandFrom(code, words.replace(/^expect(?:ed|s)?:? /i, "")) : null;
  return { text: `\`${code}\` ${words}`.trim(), done: false, line, command, manual: false };
}

function entriesOf(lines: readonly string[], firstLine: number): Entry[] {
  const hasPrompts = lines.some((line) => line.trimStart().startsWith("$ "));
  const entries: Entry[] = [];
  let above: string[] = [];
  let open: Entry | null = null;
  for (const [offset, written] of lines.entries()) {
    const text = written.trim();
    if (open?.code.endsWith("\\") && open.code.length < MAX_JOINED_CHARS) {
      open.code = `${open.code.slice(0, -1).trimEnd()} ${text}`;
    } else if (text === "") {
      open = null;
      above = [];
    } else if (text.startsWith("#") || (hasPrompts && !text.startsWith("$ "))) {
      above = remarksAfter(text, open) ?? above;
    } else {
      open = entryOf(text, above, firstLine + offset);
      entries.push(open);
    }
  }
  return entries;
}

function entryOf(text: string, above: string[], line: number): Entry {
  const [, code = text, beside = ""] = /^([^'"#]*) #(.*)$/.exec(text) ?? [];
  const remarks = [...above, ...(EXPECTS.test(beside) ? [beside.trim()] : [])];
  return { code: code.replace(/^\$ /, "").trim(), remarks, line };
}

/** Notes what a comment or a line of output expects of the command before it, and gives what it says of the next. */
function remarksAfter(text: string, before: Entry | null): string[] | null {
  const remark = text.startsWith("#") ? text.slice(1).trim() : `prints ${text}`;
  if (!EXPECTS.test(remark)) return null;
  before?.remarks.push(remark);
  if (!text.startsWith("#")) return [];
  // A comment between two commands may be about either, so it casts doubt on both.
  return [before ? `see also: ${remark}` : remark];
}
