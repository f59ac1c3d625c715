import { statusOf } from "../../machines/states.ts";
import { type ChecklistItem, checklistOf, ITEM_KINDS } from "../../store/checklist.ts";
import { finishTimes } from "../../store/claims.ts";
import { knownHash } from "../../store/plan-hashes.ts";
import { hasOpenSteps, listSteps, type StoredStep } from "../../store/steps.ts";
import { listArtifacts } from "../artifacts.ts";
import type { OpenTask } from "./open.ts";

export function isoTime(ms: number | undefined): string | null {
  return ms === undefined ? null : new Date(ms).toISOString();
}

/** `--batch` takes the `ordinal`, which counts from 0, or the `number`. The flags take the `number`. */
export function checklistItemData({ kind, ordinal, text, status, reason, manual }: ChecklistItem) {
  return { kind, ordinal, number: ordinal + 1, text, status, reason, manual };
}

/** A task as `state show` prints it in JSON. These names are a promise to scripts. */
export function planData({ driver, hash, hasDrifted }: OpenTask) {
  const { db, taskId } = driver;
  return db.read(() => {
    const { task } = driver;
    const finished = finishTimes(db, taskId);
    const stored = listSteps(db, taskId).map((step) => ({ step, items: checklistOf(db, taskId, step) }));
    const steps = new Map(
      stored.map(({ step, items }) => [step.anchor, stepData(step, items, finished.get(step.anchor))]),
    );
    const orphaned: (ArtifactData & { step_anchor: string })[] = [];
    for (const { anchor, kind, summary, at } of listArtifacts(driver)) {
      const artifact = { kind, summary, recorded_at: isoTime(at) };
      if (!steps.get(anchor)?.artifacts.push(artifact)) orphaned.push({ step_anchor: anchor, ...artifact });
    }
    const progress = hasOpenSteps(db, taskId) ? "active" : "done";
    return {
      name: task.name,
      plan_path: task.plan.path,
      plan_hash: knownHash(db, task) ?? hash,
      phase_title: task.title.replace(/^Phase [\d.]+: /, ""),
      status: task.state === "abandoned" ? "abandoned" : progress,
      drifted: hasDrifted,
      created_at: isoTime(task.createdAt),
      updated_at: isoTime([...finished.values()].reduce((a, b) => Math.max(a, b), task.updatedAt)),
      steps: [...steps.values()],
      checklist_items: stored.flatMap(({ step, items }) =>
        items.map((item) => ({ step_anchor: step.anchor, ...checklistItemData(item) })),
      ),
      orphaned_artifacts: orphaned,
    };
  });
}

export type PlanState = ReturnType<typeof planData>;

interface ArtifactData {
  kind: string;
  summary: string;
  recorded_at: string | null;
}

function stepData({ anchor, position, state, spec, record }: StoredStep, items: ChecklistItem[], finishedAt?: number) {
  const { claim, completion } = record;
  const counts = ITEM_KINDS.flatMap((kind): [string, number][] => {
    const ofKind = items.filter((item) => item.kind === kind);
    return [
      [`${kind}s_total`, ofKind.length],
      [`${kind}s_completed`, ofKind.filter(({ status }) => status === "completed").length],
    ];
  });
  return {
    anchor,
    title: spec.title,
    step_index: position,
    status: statusOf(state),
    depends_on: spec.dependsOn,
    claimed_by: claim?.owner ?? null,
    lease_expires_at: isoTime(claim?.expiresAt),
    completed_at: completion && isoTime(finishedAt),
    commit_hash: completion?.commit ?? null,
    complete_reason: completion?.reason ?? null,
    declared: completion?.how === "declared",
    checklist: Object.fromEntries(counts),
    artifacts: [] as ArtifactData[],
  };
}
