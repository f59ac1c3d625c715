import type { Key } from "node:readline";
import { decide, editPlan, tell } from "../api/decisions.ts";
import { abandon } from "../api/restore.ts";
import { revise, undo } from "../api/revise.ts";
import { messageOf } from "../errors.ts";
import type { Option } from "../machines/effects.ts";
import type { Decision } from "../store/decisions.ts";
import { carryOnCommand } from "../text/commands.ts";
import { some } from "../text/phrases.ts";
import { type Binding, lookingKeys } from "./keys.ts";
import { Prompt } from "./prompt.ts";
import type { Session } from "./session.ts";
import type { Snapshot } from "./snapshot.ts";

export interface Host {
  /** `q` asks politely, and Ctrl-C interrupts. */
  quit(how: "asked" | "interrupted"): void;
  /** Hands the terminal over while `use` runs. */
  lend(use: () => void): void;
}

const DONE: Record<Option, string> = { approve: "Approved.", retry: "To be tried again.", answer: "Answered." };

/** Turns keys into changes of the view, and into events for the store. */
export class Controls {
  /** Settles once whatever a key began has ended. */
  pending: Promise<unknown> = Promise.resolve();
  readonly #session: Session;
  readonly #host: Host;
  readonly #offered = new Set<number>();
  /** What is being pasted. It is never taken for keys. */
  #pasted: string | null = null;

  constructor(session: Session, host: Host) {
    this.#session = session;
    this.#host = host;
  }

  /** A question opens its own prompt, once, so that the first letters of an answer are not taken for keys. */
  offerToAnswer(): void {
    const { snapshot, prompt, isConfirming } = this.#session;
    const decision = snapshot?.decision;
    if (!decision?.options.includes("answer") || prompt || isConfirming || this.#offered.has(decision.id)) return;
    this.#offered.add(decision.id);
    if (snapshot) this.#askFor(snapshot, decision, "answer", "Your answer");
  }

  /** False while a paste is still coming in. */
  press(key: Key): boolean {
    if (key.ctrl && key.name === "c") this.#host.quit("interrupted");
    else if (key.name === "paste-start") this.#pasted = "";
    else if (this.#pasted !== null && key.name !== "paste-end") this.#pasted += key.sequence ?? "";
    else {
      this.#session.say("");
      try {
        this.#act(key);
      } catch (error) {
        this.#complain(error);
      }
    }
    return this.#pasted === null;
  }

  /** The keys that settle the decision in view. */
  decisionKeys(): Binding[] {
    const { snapshot } = this.#session;
    const decision = snapshot?.decision;
    if (!snapshot || !decision) return [];
    const { kind, options, step } = decision;
    const isPlan = kind === "plan";
    const answer = () => this.#askFor(snapshot, decision, "answer", "Your answer");
    const retry = () =>
      this.#askFor(snapshot, decision, "retry", isPlan ? "What should change" : "Any guidance", !isPlan);
    const canMove = snapshot.progress.decisions.length > 1 || (step !== null && step !== snapshot.step?.anchor);
    return [
      options.includes("answer") && { shown: "enter", does: "answer", keys: { return: answer } },
      options.includes("approve") && {
        does: kind === "question" ? "go on without an answer" : "approve",
        keys: { a: () => this.#settle(snapshot, decision, "approve") },
      },
      options.includes("retry") && { does: isPlan ? "send back" : "retry", keys: { r: retry } },
      isPlan && { does: "edit", keys: { e: () => this.#edit(snapshot) } },
      this.#abandonKey(),
      canMove && { does: "next decision", keys: { n: () => this.#session.nextDecision() } },
    ].filter((binding) => binding !== false);
  }

  /** The keys that work whenever nothing is being typed. */
  generalKeys(): Binding[] {
    const session = this.#session;
    const { snapshot } = session;
    const quit = { does: "quit", keys: { q: () => this.#host.quit("asked") } };
    if (!snapshot) return [quit];
    const { progress, step } = snapshot;
    const isLive = !progress.hasEnded;
    const hasSteps = progress.steps.length > 0 && progress.phase !== "abandoned";
    const mayUndo = step?.status === "completed" && !progress.task.record.merged && !session.isFollowing;
    return [
      ...lookingKeys(session, snapshot),
      isLive && { does: "instruct", keys: { i: () => this.#instruct(snapshot) } },
      hasSteps && { does: "revise", keys: { v: () => this.#revise(snapshot) } },
      hasSteps && mayUndo && { does: "undo", keys: { u: () => this.#undo(snapshot, step.anchor) } },
      isLive && !snapshot.decision && this.#abandonKey(),
      quit,
    ].filter((binding) => binding !== false);
  }

  #abandonKey(): Binding {
    return { does: "abandon", keys: { x: () => Object.assign(this.#session, { isConfirming: true }) } };
  }

  #act(key: Key): void {
    const session = this.#session;
    const { prompt, snapshot } = session;
    const isOwnName = key.name && !/^[a-z]$/.test(key.name);
    const name = key.ctrl ? `ctrl-${key.name}` : key.name === "enter" ? "return" : isOwnName ? key.name : key.sequence;
    if (name === "paste-end") {
      prompt?.insert(this.#pasted ?? "");
      this.#pasted = null;
    } else if (name === "ctrl-z") this.#host.lend(() => process.kill(0, "SIGTSTP"));
    else if (session.isConfirming) {
      session.isConfirming = false;
      if (name === "y" && snapshot) this.#abandon(snapshot);
    } else if (prompt && name === "escape") session.prompt = null;
    else if (prompt && name === "return") {
      if (!prompt.text && !prompt.asking.optional) return;
      prompt.asking.submit(prompt.text);
      session.prompt = null;
    } else if (!prompt?.edit(key)) {
      const bindings =
        prompt && snapshot ? lookingKeys(session, snapshot) : [...this.decisionKeys(), ...this.generalKeys()];
      bindings.find(({ keys }) => Object.hasOwn(keys, name ?? ""))?.keys[name ?? ""]?.();
    }
  }

  #askFor(snapshot: Snapshot, decision: Decision, option: Option, label: string, optional = false): void {
    const submit = (text: string) => this.#settle(snapshot, decision, option, text);
    this.#session.prompt = new Prompt({ label, decision: decision.id, optional, submit });
  }

  #settle({ workspace, progress: { task } }: Snapshot, { id }: Decision, option: Option, text?: string): void {
    decide(workspace, task.id, { id, option, text });
    this.#session.followTheWork();
    this.#session.say(DONE[option], "green");
  }

  #edit({ workspace, progress: { task } }: Snapshot): void {
    this.#host.lend(() => editPlan(workspace, task.id));
    this.#session.panes.reset("right");
    this.#session.say("The commands shown are those of the plan as you left it. It is not approved yet.", null);
  }

  #instruct({ workspace, progress: { task } }: Snapshot): void {
    const submit = (text: string) => {
      tell(workspace, task.id, text);
      this.#session.say("Every agent that starts from now on will be told.", "green");
    };
    this.#session.prompt = new Prompt({ label: "An instruction for every agent that starts from now on", submit });
  }

  #revise({ workspace, progress: { task }, running }: Snapshot): void {
    const submit = (text: string) =>
      this.#inBackground(async () => {
        const { name, steps } = await revise(workspace, task.id, text);
        const next = running ? "" : ` To carry on: ${carryOnCommand({ ...task, name })}`;
        this.#session.say(`Added ${steps.at(-1)?.anchor} to ${name}.${next}`, "green");
      });
    this.#session.prompt = new Prompt({ label: "What should change? It becomes a step", submit });
  }

  #undo({ workspace, progress: { task }, running }: Snapshot, anchor: string): void {
    const submit = (text: string) =>
      /^y(?:es)?$/i.test(text) &&
      this.#inBackground(async () => {
        const { undone, replayed, reverted } = await undo(workspace, task.id, anchor);
        const toLand = reverted ? "the revert" : replayed.length > 0 && some(replayed);
        const parts = [
          `Undid ${some(undone)}.`,
          toLand && `Still to land: ${toLand}.`,
          !running && `To carry on: ${carryOnCommand(task)}`,
        ];
        this.#session.say(parts.filter(Boolean).join(" "), "green");
      });
    this.#session.prompt = new Prompt({ label: `Undo ${anchor} and the steps that depend on it? Type y`, submit });
  }

  #abandon({ workspace, progress: { task } }: Snapshot): void {
    this.#inBackground(() => abandon(workspace, task.id));
  }

  #inBackground(work: () => Promise<unknown>): void {
    this.pending = Promise.all([this.pending, work().catch((error) => this.#complain(error))]);
  }

  #complain(error: unknown): void {
    this.#session.say(messageOf(error), "red");
  }
}
