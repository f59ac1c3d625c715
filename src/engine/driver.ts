import { invariant } from "../errors.ts";
import { traitsOf } from "../machines/added-steps.ts";
import { decideStep, decideTask } from "../machines/decide.ts";
import type { AddedStep, Effect } from "../machines/effects.ts";
import { codersFor } from "../machines/rules.ts";
import type { StepEvent } from "../machines/step-context.ts";
import type { TaskEvent } from "../machines/task-context.ts";
import { criteriaOf } from "../plan/plan.ts";
import type { Database } from "../store/database.ts";
import { closeDecisions, openDecision } from "../store/decisions.ts";
import { type Entry, lastMachineEventId, logEvent } from "../store/events.ts";
import { cancelJobOf, closeJob, findJob, type Job, type JobStatus, queueJob } from "../store/jobs.ts";
import { addRestorePoint } from "../store/restore-points.ts";
import type { StoredStep } from "../store/steps.ts";
import { findStep, getStep, hasOpenSteps, lastPosition, linkSteps, putStep, saveStep } from "../store/steps.ts";
import { getTask, type Outcome, savePosition, saveTarget } from "../store/tasks.ts";
import { undoneSteps } from "../store/undone.ts";
import type { Clock } from "../system/clock.ts";
import { mapStrings, type Redact } from "../text/redact.ts";
import { addedStepSpec } from "./added-step.ts";
import { narrateStep, narrateTask } from "./narrate.ts";

/** Added steps come after the plan's own, however the plan grows. */
const FIRST_ADDED_POSITION = 1_000_000;

/**
 * The one way in which a task changes. It takes an event, asks the machine, and stores the event, the new state and
 * whatever the machine asks for in one transaction. It never acts: the runner finds the jobs in the store.
 */
export class Driver {
  readonly db: Database;
  readonly clock: Clock;
  readonly taskId: number;
  readonly #redact: Redact;
  #batching = false;
  #seenEventId = 0;

  constructor({ db, clock, redact }: { db: Database; clock: Clock; redact: Redact }, taskId: number) {
    this.db = db;
    this.clock = clock;
    this.taskId = taskId;
    this.#redact = redact;
  }

  get task() {
    return getTask(this.db, this.taskId);
  }

  step(anchor: string) {
    return getStep(this.db, this.taskId, anchor);
  }

  /** The runner calls this each time that it looks for work. */
  markSeen(): void {
    this.#seenEventId = lastMachineEventId(this.db, this.taskId);
  }

  /** Whether any process has changed the task or one of its steps since `markSeen`. */
  get hasUnseenChange(): boolean {
    return lastMachineEventId(this.db, this.taskId) !== this.#seenEventId;
  }

  /** False if the task does not take this event in its present state. Nothing has changed then. */
  toTask(event: TaskEvent, jobId: number | null = null): boolean {
    return this.db.write(() => {
      const before = this.task;
      const mayWantStep = event.type === "VERIFIED" || event.type === "DIVERGED";
      const undone = mayWantStep ? undoneSteps(this.db, this.taskId).map(({ step }) => step.anchor) : [];
      const after = decideTask(before, { rules: before.rules, undone }, event);
      if (!after) return false;
      savePosition(this.db, this.taskId, after.state, after.record, this.clock.now());
      this.#record(null, jobId, event, before.state, after, narrateTask(event, after));
      this.#moveOnIfStepsFinished();
      return true;
    });
  }

  /** False if the step does not take this event in its present state. Nothing has changed then. */
  toStep(anchor: string, event: StepEvent, jobId: number | null = null): boolean {
    return this.db.write(() => {
      const before = this.step(anchor);
      const { rules } = this.task;
      const given = {
        rules: { ...rules, coders: codersFor(rules, before.spec.agent) },
        verifyOnly: before.spec.verifyOnly,
        mayBeEmpty: traitsOf(before.spec).mayBeEmpty,
        hasCriteria: criteriaOf(before.spec).length > 0,
      };
      const after = decideStep(before, given, event);
      if (!after) return false;
      saveStep(this.db, this.taskId, before, after.state, after.record, this.clock.now());
      this.#record(anchor, jobId, event, before.state, after, narrateStep(event, after));
      if (event.type === "LANDED") this.#finishUndo(before);
      this.#moveOnIfStepsFinished();
      return true;
    });
  }

  /** Applies what jobs ended in, all or nothing. False if one of them is no longer running: its result is stale. */
  finish(outcomes: readonly Outcome[]): boolean {
    return this.db.write(() => {
      const jobs = outcomes.map(({ job }) => (job === null ? null : findJob(this.db, job)));
      if (jobs.some((job) => job !== null && job?.status !== "running")) return false;
      const { tip } = this.task.record;
      this.together(() => {
        for (const [index, { event }] of outcomes.entries()) {
          const job = jobs[index];
          if (job) closeJob(this.db, job.id, "done", this.clock.now());
          const taken = job?.step
            ? this.toStep(job.step, event as StepEvent, job.id)
            : this.toTask(event as TaskEvent, job?.id);
          invariant(taken, `${job?.step ?? "the task"} takes the event ${event.type}`);
        }
      });
      const landed = jobs.flatMap((job, index) =>
        job && outcomes[index]?.event.type === "LANDED" ? (job.step ?? "the gardener's commit") : [],
      );
      if (landed.length > 0) this.addRestorePoint(`landed ${landed.join(", ")}`);
      else if (this.task.record.tip !== tip) this.addRestorePoint("the branch moved");
      return true;
    });
  }

  /** Makes several changes to the steps as one, so that the task does not move on when only some are made. */
  together<T>(change: () => T): T {
    if (this.#batching) return change();
    return this.db.write(() => {
      this.#batching = true;
      let result: T;
      try {
        result = change();
      } finally {
        this.#batching = false;
      }
      this.#moveOnIfStepsFinished();
      return result;
    });
  }

  /** Closes a running job that gave no result, and queues it afresh. No machine hears of it, so no attempt is spent. */
  requeue(job: Job, status: JobStatus): void {
    this.db.write(() => {
      const current = findJob(this.db, job.id);
      if (current?.status !== "running") return;
      closeJob(this.db, job.id, status, this.clock.now());
      queueJob(this.db, current, this.clock.now());
    });
  }

  /** Adds a step that a person asks for, and gives its anchor. */
  addStep(step: AddedStep): string {
    const anchor = this.#freeAnchor(step);
    invariant(this.toTask({ type: "REVISE", step }), "the task takes another step");
    return anchor;
  }

  /** From now on the task merges into this branch. */
  retarget(target: string): void {
    const before = this.task.target;
    this.db.write(() => {
      saveTarget(this.db, this.taskId, target);
      this.log({ type: "note", message: `its target is now ${target}, in place of ${before}` });
    });
  }

  addRestorePoint(label: string): void {
    addRestorePoint(this.db, this.taskId, label, this.clock.now());
  }

  /** Adds to the audit trail. Secrets stop here. */
  log(entry: Pick<Entry, "type" | "message"> & Partial<Entry>): void {
    this.db.jot(() => logEvent(this.db, this.taskId, this.clock.now(), mapStrings(entry, this.#redact)));
  }

  #record(
    step: string | null,
    jobId: number | null,
    event: StepEvent | TaskEvent,
    from: string,
    after: { state: string; effects: Effect[] },
    message: string,
  ): void {
    const { type, ...data } = event;
    this.log({ type, step, jobId, message, data: { ...data, from, to: after.state } });
    const restarts = after.effects.some((effect) => effect.do === "job" || (effect.do === "ask" && !effect.standing));
    if (after.state !== from || restarts) {
      cancelJobOf(this.db, this.taskId, step, this.clock.now());
      closeDecisions(this.db, this.taskId, step, false, this.clock.now());
    }
    for (const effect of after.effects) this.#store(step, effect);
  }

  #store(step: string | null, effect: Effect): void {
    const { db, taskId } = this;
    const now = this.clock.now();
    if (effect.do === "job") queueJob(db, { taskId, step, kind: effect.kind, waitingSince: null }, now);
    if (effect.do === "withdraw") closeDecisions(db, taskId, step, true, now);
    if (effect.do === "addStep") this.#addStep(effect.step);
    if (effect.do === "ask") {
      openDecision(db, taskId, step, mapStrings(effect.question, this.#redact), effect.standing ?? false, now);
      this.log({ type: "decision", step, message: effect.question.message, data: { ...effect.question } });
    }
  }

  #finishUndo({ spec }: StoredStep): void {
    const { reverts } = traitsOf(spec);
    const undone = reverts && findStep(this.db, this.taskId, reverts.anchor);
    if (undone?.record.completion)
      this.toStep(undone.anchor, { type: "UNDO", commit: undone.record.completion.commit });
  }

  #freeAnchor({ kind }: AddedStep): string {
    let number = 1;
    while (findStep(this.db, this.taskId, `${kind}-${number}`)) number++;
    return `${kind}-${number}`;
  }

  #addStep(step: AddedStep): void {
    const position = Math.max(FIRST_ADDED_POSITION, lastPosition(this.db, this.taskId) + 1);
    const spec = addedStepSpec(step, this.#freeAnchor(step));
    putStep(this.db, this.taskId, spec, position, 1);
    linkSteps(this.db, this.taskId);
    this.log({ type: "note", step: spec.anchor, message: `added: ${spec.title}` });
  }

  #moveOnIfStepsFinished(): void {
    if (this.#batching || hasOpenSteps(this.db, this.taskId)) return;
    if (this.task.state === "executing.building") this.toTask({ type: "STEPS_FINISHED" });
  }
}
