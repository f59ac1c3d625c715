// Plans say how to check a step in more ways than can safely be run. Whatever is not run is said.
import type { Issue } from "../../errors.ts";
import { oneLine } from "../../text/inert.ts";
import { commandsIn } from "../commands/not-run.ts";
import { readOutcome } from "../commands/outcome.ts";
import { problem } from "../draft.ts";
import type { Item } from "../plan.ts";
import { labelOf, unboxedItems } from "./checklist.ts";
import { BULLET, type Document } from "./document.ts";

const ON_CHECKING = /check|test|verif|valid|accept|confirm|criteria|done when|proof/i;
/** What stands before a line's first command, if that is a label. */
const LEAD = /^[^`:]{1,40}(?=:[*_ ]*`)/;

/** The commands in these lines that no item of `checks` holds, and that have an outcome or a label that speaks of checking. */
export function unreadCommands(document: Document, from: number, end: number, checks: Item[]): Issue[] {
  const read = new Set(checks.flatMap(({ text }) => commandsIn(text)));
  const title = document.lines[from - 1]?.text ?? "";
  let label = /\bverif(?:y|ication)\b|(?:[:.&]|\band) (?:final )?validat/i.test(title) ? title : "";
  const unread = document.lines.slice(from, end).flatMap((line, offset) => {
    const name = labelOf(line)?.name ?? label;
    // "Expected:" belongs to the command before it, and begins no new part.
    if (!name.startsWith("expected")) label = name;
    const own = line.box?.text ?? line.text.replace(BULLET, "");
    const labels = `${name} ${LEAD.exec(own)?.[0] ?? ""}`;
    const texts = line.fence ? unboxedItems(document, line, from + offset, label).map(({ text }) => text) : [own];
    if (/manual/i.test(labels)) return [];
    return texts
      .flatMap(commandsIn)
      .filter(
        (code) =>
          !read.has(code) && !/^git (?:add|commit)\b/.test(code) && (ON_CHECKING.test(labels) || hasOutcome(own, code)),
      )
      .map((code) => ({ code, line: from + offset + 1 }));
  });
  if (!unread[0]) return [];
  const shown = [...new Set(unread.map(({ code }) => `\`${oneLine(code, 80)}\``))].join(", ");
  const fix = 'To have a command run, list it under **Checkpoint:** as "- [ ] `command` passes".';
  return [problem("W022", unread[0].line, `Pawl will not run ${shown}, which is not written as a checkpoint.`, fix)];
}

function hasOutcome(text: string, code: string): boolean {
  const [, rest = ""] = text.split(`${code}\``);
  return /\p{L}/u.test(rest) && readOutcome(rest) !== null;
}
