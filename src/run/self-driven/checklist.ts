import type { Driver } from "../../engine/driver.ts";
import { PawlError } from "../../errors.ts";
import { type ChecklistItem, checklistOf, saveMark } from "../../store/checklist.ts";
import { lastEventId } from "../../store/events.ts";
import type { StoredStep } from "../../store/steps.ts";
import { oneLine } from "../../text/inert.ts";
import { itemName, plural, some } from "../../text/phrases.ts";
import { type Artifact, listArtifacts, logArtifact } from "../artifacts.ts";
import type { Change } from "./changes.ts";
import type { OpenTask } from "./open.ts";
import { type Caller, heldStep } from "./ownership.ts";

/** Makes all of the changes or none, and then completes the items that are still open if asked to. */
export function update(open: OpenTask, name: string, caller: Caller, changes: Change[], completeRemaining: boolean) {
  const { driver, workspace } = open;
  const { db, taskId } = driver;
  return db.write(() => {
    const step = heldStep(driver, name, caller);
    const items = checklistOf(db, taskId, step);
    const updated = new Set<ChecklistItem>();
    const set = (item: ChecklistItem, { status, reason }: Pick<Change, "status" | "reason">) =>
      updated.add(Object.assign(item, { status, reason: reason ? workspace.redact(reason) : null }));
    for (const change of changes) for (const item of itemsFor(step, items, change)) set(item, change);
    for (const item of items.filter(({ status }) => completeRemaining && status === "open"))
      set(item, { status: "completed" });

    for (const item of updated) saveMark(db, taskId, step.anchor, item);
    const said = [...updated].map(
      (item) => `${itemName(item)} ${item.status}${item.reason ? ` (${item.reason})` : ""}`,
    );
    if (said.length > 0) driver.log({ type: "note", step: step.anchor, message: `its owner marked ${some(said, 20)}` });
    return { anchor: step.anchor, updated: [...updated] };
  });
}

/** Completing every item of a kind leaves its deferrals, which say what was not done. */
function itemsFor({ anchor }: StoredStep, items: ChecklistItem[], { kind, ordinal, status }: Change): ChecklistItem[] {
  const ofKind = items.filter((item) => item.kind === kind);
  if (ordinal === undefined) return ofKind.filter((item) => item.status !== "deferred" || status === "open");
  const item = ofKind[ordinal];
  if (item) return [item];
  throw new PawlError(
    "E047",
    `${anchor} has ${plural(ofKind.length, kind)}, so there is no number ${ordinal + 1} (ordinal ${ordinal}). Nothing was changed. \`pawl state show --checklist\` lists them.`,
  );
}

export function requireClosedChecklist({ db, taskId }: Driver, step: StoredStep): void {
  const open = checklistOf(db, taskId, step).filter(({ status, manual }) => status === "open" && !manual);
  if (open.length === 0) return;
  const listed = some(open.map((item) => `${itemName(item)} "${oneLine(item.text, 60)}"`));
  const fix = "Do each and mark it with `pawl state update`, or defer it there with a reason.";
  throw new PawlError("E051", `${step.anchor} has ${plural(open.length, "open item")}: ${listed}. ${fix}`);
}

/** `count` says how many of its kind the step now has, so that an agent's limits outlive the agent. */
export function recordArtifact(driver: Driver, name: string, caller: Caller, { kind, summary }: Artifact) {
  const { db } = driver;
  return db.write(() => {
    const { anchor } = heldStep(driver, name, caller);
    const artifact = { kind: oneLine(kind), summary };
    logArtifact(driver, anchor, artifact);
    const count = listArtifacts(driver, anchor).filter((other) => other.kind === artifact.kind).length;
    return { anchor, id: lastEventId(db), kind: artifact.kind, count };
  });
}
