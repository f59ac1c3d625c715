import type { Item } from "../plan.ts";
import { readCommand } from "./command.ts";

const MANUAL =
  /^[*_([]{0,3}(?:manual(?:ly)?\b|by hand\b|visually (?:verify|check|confirm|inspect))|[([](?:manual(?:ly)?|by hand)(?: (?:check|test|testing|verification|smoke test|step|QA))?[)\]]/i;
/** "Manually merge the two files" is work for the coder. */
const MANUAL_TASK =
  /\buser manual verification\b|^(?:\*{0,2}(?:T\d+|[\d.]+)\*{0,2} (?:\[\w+\] ){0,3})?[*_([]{0,3}manual(?:ly)?(?:[:)\]]| (?:test|verif|check|smoke|QA|confirm))/i;

export function taskItem(text: string, line: number): Item {
  return { text, done: false, line, command: null, manual: MANUAL_TASK.test(text) };
}

/** An item under a label. One that says "automated" makes "Tests pass: `npm test`" a command, and "manual" makes none. */
export function labelledItem(label: string, text: string, line: number): Item {
  const item = verificationItem(text, line);
  if (label.startsWith("manual")) return { ...item, manual: true, command: null };
  const [, words = "", code] =
    (label.startsWith("automated") && !item.manual && /^([^`]{1,200}): (`.*)$/.exec(text)) || [];
  // Words such as "No old name is left" may mean that the command should fail, or print nothing.
  const isPlain =
    code &&
    !/\b(?:fails?|not|returns?|prints?|shows?)\b/i.test(words) &&
    !(/\bno\b/i.test(words) && /^`(?:git )?(?:rg|grep|find)\b/.test(code));
  return isPlain ? { ...item, command: readCommand(code) } : item;
}

/** A test or a checkpoint: a command, a check for a person, or else a criterion for the reviewer. */
export function verificationItem(text: string, line: number): Item {
  const manual = MANUAL.test(text);
  return { text, done: false, line, command: manual ? null : readCommand(text), manual };
}
