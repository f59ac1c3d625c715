import { currentView, type TaskView, viewOf, type Workspace } from "../api/view.ts";
import { type Line, type Tone, Typesetter } from "./lines.ts";
import { Panes } from "./panes.ts";
import type { Prompt } from "./prompt.ts";
import type { Snapshot } from "./snapshot.ts";
import { Sources } from "./sources.ts";

const SAID_MS = 4000;

const RECONCILE_MS = 2000;

/** The ids of the tasks to show, which may become more. */
export type Watched = () => number[];

/** What the person is looking at and typing. Whatever they have not picked follows the work. */
export class Session {
  readonly panes = new Panes();
  all: TaskView[] = [];
  /** As it was last drawn, so that a key acts on what the person saw. Null while there is no task. */
  snapshot: Snapshot | null = null;
  prompt: Prompt | null = null;
  /** What is done if the next key says yes. */
  confirming: { question: string; does: string; act(): void } | null = null;
  #reconcileAt = 0;
  #said: Line & { until: number } = { text: "", until: 0 };
  readonly #openedAt: number;
  readonly #workspace: Workspace;
  readonly #watched: Watched;
  readonly #sources: Sources;
  readonly #type: Typesetter;
  #picked: { task?: number; step?: string; decision?: number } = {};

  constructor(workspace: Workspace, watched: Watched, onLoaded: () => void) {
    this.#openedAt = workspace.clock.now();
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
    const workspace = this.#workspace;
    const [before, now] = [this.snapshot, workspace.clock.now()];
    // A merged task changes only by what people do in git, which is looked for in the one that is shown.
    const merged = new Map(
      this.all.filter((view) => view.merged && view !== before?.view).map((view) => [view.id, view]),
    );
    this.all = this.#watched().map((id) => merged.get(id) ?? viewOf(workspace, id));
    const view = this.#currentTask();
    if (!view) return;
    this.snapshot = { workspace, view, sources: this.#sources, type: this.#type, now, ...this.#aim(view) };
    if (now >= this.#reconcileAt) {
      this.#reconcileAt = now + RECONCILE_MS;
      // The next frame shows what it finds. What keeps it from looking is for a command to say.
      currentView(workspace, view.id).catch(() => {});
    }
    this.#noticeChanges(before);
  }

  selectStep(by: number): void {
    const { view, step } = this.snapshot ?? {};
    if (!view || !step) return;
    const index = Math.max(0, Math.min(view.steps.length - 1, view.steps.indexOf(step) + by));
    this.#picked = { task: view.id, step: view.steps[index]?.anchor };
  }

  nextTask(): void {
    this.#picked = { task: after(this.all, this.snapshot?.view)?.id };
  }

  nextDecision(): void {
    const { view, decision, step } = this.snapshot ?? {};
    const isInView = !decision?.step || decision.step === step?.anchor;
    const next = isInView ? after(view?.decisions ?? [], decision) : decision;
    this.#picked = { task: view?.id, step: next?.step ?? undefined, decision: next?.id };
    this.panes.reset("right");
  }

  get isFollowing(): boolean {
    return this.#picked.step === undefined;
  }

  followTheWork(): void {
    this.#picked = { task: this.#picked.task };
  }

  #currentTask(): TaskView | undefined {
    const { all, snapshot } = this;
    const shown = all.find(({ id }) => id === snapshot?.view.id);
    const isBusy = this.prompt !== null || this.confirming !== null;
    const candidates = [...(shown ? [shown] : []), ...all.toReversed()];
    const picked = (isBusy ? shown : undefined) ?? all.find(({ id }) => id === this.#picked.task);
    if (picked || all.length === 1) return picked ?? all[0];
    const asking = candidates.filter(({ decisions }) => decisions.length > 0);
    // A question from before this session does not take the screen from work that goes on.
    const isLive = ({ running, updatedAt }: TaskView) => running || updatedAt >= this.#openedAt;
    return asking.find(isLive) ?? candidates.find(({ running }) => running) ?? asking[0] ?? candidates[0];
  }

  #aim({ steps, decisions, jobs }: TaskView): Pick<Snapshot, "step" | "decision"> {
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
    const { view, decision, step } = this.snapshot;
    this.#noticeSettled(decision?.id);
    if (view.hasEnded && !before?.view.hasEnded) this.confirming = null;
    const hasMovedOn = before?.view.id !== view.id || before.view.phase !== view.phase;
    if (hasMovedOn) this.panes.showsSteps = false;
    const isNews = decision?.id !== before?.decision?.id && this.isFollowing;
    const isAboutThePlan = decision?.kind === "plan" || (decision && !step);
    if (hasMovedOn || isNews) this.panes.reset(isAboutThePlan ? "right" : "left");
  }

  #noticeSettled(open: number | undefined): void {
    const settling = this.prompt?.asking.decision;
    if (settling === undefined || settling === open) return;
    // It stays open for someone who is typing, or the rest of their words would be taken for keys.
    if (!this.prompt?.text) this.prompt = null;
    this.say("That decision was settled elsewhere.", "yellow");
  }
}

function after<T>(items: T[], item: T | undefined): T | undefined {
  return items[(items.indexOf(item as T) + 1) % items.length];
}
