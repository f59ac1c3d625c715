import type { Key } from "node:readline";
import { decide, editPlan, tell } from "../api/decisions.ts";
import { abandon } from "../api/restore.ts";
import { messageOf } from "../errors.ts";
import type { Option } from "../machines/effects.ts";
import type { Decision } from "../store/decisions.ts";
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
    const isLive = !snapshot.progress.hasEnded;
    return [
      ...lookingKeys(session, snapshot),
      isLive && { does: "instruct", keys: { i: () => this.#instruct(snapshot) } },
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

  #abandon({ workspace, progress: { task } }: Snapshot): void {
    const abandoning = abandon(workspace, task.id).catch((error) => this.#complain(error));
    this.pending = Promise.all([this.pending, abandoning]);
  }

  #complain(error: unknown): void {
    this.#session.say(messageOf(error), "red");
  }
}
