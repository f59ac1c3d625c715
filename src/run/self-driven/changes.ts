import { messageOf, PawlError, usageError } from "../../errors.ts";
import { ITEM_KINDS, type ItemKind, type ItemStatus } from "../../store/checklist.ts";

/** A change to one item, or without an ordinal to every item of a kind. */
export interface Change {
  kind: ItemKind;
  ordinal?: number;
  status: ItemStatus;
  reason?: string;
}

export type ChangeFlags = Partial<Record<ItemKind, string[]>> &
  Partial<Record<"all" | "allTasks" | "allTests" | "allCheckpoints", string>> & { allowReopen?: boolean };

/** Reads `--task 2:completed`, `--all-tests completed` and their like. Their items count from 1. */
export function changesFromFlags(flags: ChangeFlags): Change[] {
  const wrong = (message: string) => usageError(message, "E047");
  const statusOf = (text: string): ItemStatus => {
    if (text === "completed" || (text === "open" && flags.allowReopen)) return text;
    if (text === "open") throw wrong("Opening an item again needs --allow-reopen.");
    if (text === "deferred") throw wrong("A deferral needs a reason, so give it through --batch.");
    throw wrong(`"${text}" is no status. Use completed, or open.`);
  };
  const whole = { task: flags.allTasks, test: flags.allTests, checkpoint: flags.allCheckpoints };
  return ITEM_KINDS.flatMap((kind) => {
    const every = whole[kind] ?? flags.all;
    const single = (flags[kind] ?? []).map((text) => {
      const [, number, status = ""] = /^([1-9]\d*):(.*)$/.exec(text) ?? [];
      if (!number)
        throw wrong(`--${kind} takes N:STATUS, such as 1:completed, and N counts from 1. "${text}" is not that.`);
      return { kind, ordinal: Number(number) - 1, status: statusOf(status) };
    });
    return [...(every === undefined ? [] : [{ kind, status: statusOf(every) }]), ...single];
  });
}

const SHAPE = '[{"kind": "task", "ordinal": 0, "status": "completed"}]';

/** Reads the JSON of `--batch`. It is checked by hand, since loading a schema library would take longer than the command. */
export function changesFromBatch(json: string): Change[] {
  let entries: unknown;
  try {
    entries = JSON.parse(json);
  } catch (error) {
    throw new PawlError("E047", `The batch on stdin is not JSON (${messageOf(error)}). Send a list like ${SHAPE}.`);
  }
  if (!Array.isArray(entries)) throw new PawlError("E047", `The batch must be a list, like ${SHAPE}.`);
  const seen = new Set<string>();
  return entries.map((entry, index) => {
    const wrong = (fault: string) =>
      new PawlError("E047", `Entry ${index + 1} of the batch ${fault}. Nothing was changed.`);
    const change = readEntry(entry ?? {}, wrong);
    const item = `${change.kind} at ordinal ${change.ordinal}`;
    if (seen.has(item)) throw wrong(`names the ${item} a second time`);
    seen.add(item);
    return change;
  });
}

function readEntry(entry: Record<string, unknown>, wrong: (fault: string) => PawlError): Change {
  const { number, ordinal = Number(number) - 1, status } = entry;
  const kind = ITEM_KINDS.find((each) => each === entry.kind);
  if (!kind) throw wrong("needs a kind: task, test or checkpoint");
  const isOrdinal = typeof ordinal === "number" && Number.isInteger(ordinal) && ordinal >= 0;
  if (!isOrdinal || (number !== undefined && number !== ordinal + 1))
    throw wrong("needs either an ordinal, which counts from 0, or a number, which counts from 1");
  if (status !== "completed" && status !== "deferred") throw wrong("needs a status: completed or deferred");
  const reason = typeof entry.reason === "string" && entry.reason.trim() ? entry.reason : undefined;
  if (status === "deferred" && !reason) throw wrong("defers an item, which needs a reason");
  return { kind, ordinal, status, reason };
}
