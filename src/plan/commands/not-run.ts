import type { Issue } from "../../errors.ts";
import { oneLine } from "../../text/inert.ts";
import { stagesOf } from "../../text/shell.ts";
import { problem } from "../draft.ts";
import type { Item, Plan } from "../plan.ts";
import { isProgram } from "./programs.ts";

/** Without backticks, only a program that is no English word shows a command. */
const BARE = /^(?:npm|npx|pnpm|cargo|pytest|python3|mvn|uv|go (?:test|vet|build)) [^`]*$/;

/** The commands that a text seems to hold. */
export function commandsIn(text: string): string[] {
  const spans = [...text.slice(0, 4000).matchAll(/`([^`]+)`/g)].flatMap(({ 1: code = "", index }) => {
    const [stage] = stagesOf(code.replace(/^\$ /, ""));
    if (!stage || /^(?:true|false)$/.test(code)) return [];
    return isProgram(stage) || (index < 3 && /^[a-z][\w-]+ +[^\s=({:]/.test(code)) ? code : [];
  });
  return spans.length === 0 && BARE.test(text) ? [text] : spans;
}

/** Those of an item that Pawl will not run. */
export function notRunIn({ text, command, manual, optional }: Item): string[] {
  return command || manual || optional ? [] : commandsIn(text);
}

/** One warning for each open step that has such items, and one for the plan's own criteria. */
export function commandsNotRun({ steps, criteria }: Pick<Plan, "steps" | "criteria">): Issue[] {
  const open = steps.filter(({ done, optional }) => !done && !optional);
  return [...open.map(({ tests, checkpoints }) => [...tests, ...checkpoints]), criteria].flatMap((items) => {
    const unrun = items.filter((item) => notRunIn(item).length > 0);
    if (!unrun[0]) return [];
    const shown = [...new Set(unrun.flatMap(notRunIn))].map((command) => `\`${oneLine(command, 80)}\``).join(", ");
    const fix = 'Pawl runs an item such as "`command` passes", unless it publishes, installs or cannot fail.';
    return problem("W027", unrun[0].line, `Pawl will not run ${shown}, and leaves that to the reviewer.`, fix);
  });
}
