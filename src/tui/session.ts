import { atOneMoment, currentJobs, progressOfTask } from "../api/status.ts";
import type { Workspace } from "../engine/workspace.ts";
import type { Job } from "../store/jobs.ts";
import type { Progress } from "../store/progress.ts";
import { type Line, type Tone, Typesetter } from "./lines.ts";
import { Panes } from "./panes.ts";
import type { Prompt } from "./prompt.ts";
import type { Snapshot } from "./snapshot.ts";
import { Sources } from "./sources.ts";

const SAID_MS = 4000;

/** The tasks to show, which may become more. */
export interface Watched {
  taskIds(): number[];
  isRunning(taskId: number): boolean;
}

/** What the person is looking at and typing. Whatever they have not picked follows the work. */
export class Session {
  readonly panes = new Panes();
  all: Progress[] = [];
  /** As it was last drawn, so that a key acts on what the person saw. Null while there is no task. */
  snapshot: Snapshot | null = null;
  prompt: Prompt | null = null;
  /** The task is abandoned if the next key says yes. */
  isConfirming = false;
  #said: Line & { until: number } = { text: "", until: 0 };
  readonly #workspace: Workspace;
  readonly #watched: Watched;
  readonly #sources: Sources;
  readonly #type: Typesetter;
  #picked: { task?: number; step?: string; decision?: number } = {};

  constructor(workspace: Workspace, watched: Watched, onLoaded: () => void) {
    this.#workspace = workspace;
    this.#watched = watched;
    this.#sources = new Sources(workspace, onLoaded);
    this.#type = new Typesetter(workspace.redact);
  }

  /** What came of the last key. An error stays until the next one. */
  get said(): Line | null {
    return this.#said.text && this.#workspace.clock.now() < this.#said.until ? this.#said : null;
  }

  say(text: string, tone: Tone = null, stays = tone === "red"): void {
    const until = stays ? Number.POSITIVE_INFINITY : this.#workspace.clock.now() + SAID_MS;
    this.#said = { text, tone, until };
  }

  /** Reads the store again. */
  refresh(): void {
    const ids = this.#watched.taskIds();
    if (ids.length === 0) return;
    const { clock } = this.#workspace;
    const before = this.snapshot;
    atOneMoment(this.#workspace, () => {
      // A task that is merged changes no more.
      const merged = new Map(this.all.filter(({ task }) => task.record.merged).map((each) => [each.task.id, each]));
      this.all = ids.map((id) => merged.get(id) ?? progressOfTask(this.#workspace, id));
      const progress = this.#currentTask();
      if (!progress) return;
      const { id } = progress.task;
      const jobs = currentJobs(this.#workspace, id);
      const running = !progress.hasEnded && this.#watched.isRunning(id);
      const shared = { sources: this.#sources, type: this.#type, now: clock.now() };
      this.snapshot = {
        workspace: this.#workspace,
        progress,
        jobs,
        running,
        ...shared,
        ...this.#aim(progress, jobs),
      };
    });
    this.#noticeChanges(before);
  }

  selectStep(by: number): void {
    const { progress, step } = this.snapshot ?? {};
    if (!progress || !step) return;
    const index = Math.max(0, Math.min(progress.steps.length - 1, progress.steps.indexOf(step) + by));
    this.#picked = { task: progress.task.id, step: progress.steps[index]?.anchor };
  }

  nextTask(): void {
    this.#picked = { task: after(this.all, this.snapshot?.progress)?.task.id };
  }

  nextDecision(): void {
    const { progress, decision, step } = this.snapshot ?? {};
    const isInView = !decision?.step || decision.step === step?.anchor;
    const next = isInView ? after(progress?.decisions ?? [], decision) : decision;
    this.#picked = { task: progress?.task.id, step: next?.step ?? undefined, decision: next?.id };
    this.panes.reset("right");
  }

  get isFollowing(): boolean {
    return this.#picked.step === undefined;
  }

  followTheWork(): void {
    this.#picked = { task: this.#picked.task };
  }

  #currentTask(): Progress | undefined {
    const { all, snapshot } = this;
    const shown = all.find(({ task }) => task.id === snapshot?.progress.task.id);
    const isBusy = this.prompt !== null || this.isConfirming;
    const candidates = [...(shown ? [shown] : []), ...all.toReversed()];
    const live = () => candidates.filter(({ task, hasEnded }) => !hasEnded && this.#watched.isRunning(task.id));
    const picked = (isBusy ? shown : undefined) ?? all.find(({ task }) => task.id === this.#picked.task);
    if (picked || all.length === 1) return picked ?? all[0];
    const running = live();
    const isAsking = ({ decisions }: Progress) => decisions.length > 0;
    return running.find(isAsking) ?? running[0] ?? shown ?? candidates.find(isAsking) ?? candidates[0];
  }

  #aim({ steps, decisions }: Progress, jobs: Job[]): Pick<Snapshot, "step" | "decision"> {
    const wanted = this.prompt?.asking.decision ?? this.#picked.decision;
    const decision =
      decisions.find(({ id }) => id === wanted) ??
      decisions.find(({ step }) => step === this.#picked.step) ??
      decisions[0];
    const shown = this.snapshot?.step?.anchor;
    const busy = jobs.map(({ step }) => step).filter((step) => step !== null);
    const anchors = [this.#picked.step, decision?.step, busy.find((step) => step === shown), busy[0], shown];
    const [step = steps.find(({ status }) => status !== "completed") ?? steps[0]] = anchors.flatMap(
      (anchor) => (anchor && steps.find((each) => each.anchor === anchor)) || [],
    );
    return { step, decision };
  }

  #noticeChanges(before: Snapshot | null): void {
    if (!this.snapshot) return;
    const { progress, decision, step } = this.snapshot;
    const settling = this.prompt?.asking.decision;
    if (settling !== undefined && settling !== decision?.id) {
      // It stays open for someone who is typing, or the rest of their words would be taken for keys.
      if (!this.prompt?.text) this.prompt = null;
      this.say("That decision was settled elsewhere.", "yellow");
    }
    if (progress.hasEnded) this.isConfirming = false;
    const hasMovedOn = before?.progress.task.id !== progress.task.id || before.progress.phase !== progress.phase;
    if (hasMovedOn) this.panes.showsSteps = false;
    const isNews = decision?.id !== before?.decision?.id && this.isFollowing;
    const isAboutThePlan = decision?.kind === "plan" || (decision && !step);
    if (hasMovedOn || isNews) this.panes.reset(isAboutThePlan ? "right" : "left");
  }
}

function after<T>(items: T[], item: T | undefined): T | undefined {
  return items[(items.indexOf(item as T) + 1) % items.length];
}
