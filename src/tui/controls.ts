import type { Key } from "node:readline";
import { type Command, perform } from "../api/command.ts";
import { abandon } from "../api/commands/abandon.ts";
import { COMMANDS, commandNamed } from "../api/commands.ts";
import { editPlan } from "../api/plans.ts";
import { currentView, type DecisionView, type Option } from "../api/view.ts";
import { messageOf } from "../errors.ts";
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

/** Turns keys into changes of the view, and into events for the store. */
export class Controls {
  /** Settles once whatever a key began has ended. */
  #pending: Promise<unknown> = Promise.resolve();
  readonly #session: Session;
  readonly #host: Host;
  readonly #closing = new AbortController();
  readonly #offered = new Set<number>();
  /** What is being pasted. It is never taken for keys. */
  #pasted: string | null = null;

  constructor(session: Session, host: Host) {
    this.#session = session;
    this.#host = host;
  }

  /** A question opens its own prompt, once, so that the first letters of an answer are not taken for keys. */
  offerToAnswer(): void {
    const { snapshot, prompt, confirming } = this.#session;
    const decision = snapshot?.decision;
    if (!decision?.options.includes("answer") || prompt || confirming || this.#offered.has(decision.id)) return;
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
    const canMove = snapshot.view.decisions.length > 1 || (step !== null && step !== snapshot.step?.anchor);
    return [
      options.includes("answer") && { shown: "enter", does: "answer", keys: { return: answer } },
      options.includes("approve") && {
        does: kind === "question" ? "go on without an answer" : "approve",
        keys: { a: () => this.#settle(snapshot, decision, "approve") },
      },
      options.includes("retry") && { does: isPlan ? "send back" : "retry", keys: { r: retry } },
      isPlan && { does: "edit", keys: { e: () => this.#edit(snapshot) } },
      this.#keyFor(abandon, snapshot),
      canMove && { does: "next decision", keys: { n: () => this.#session.nextDecision() } },
    ].filter((binding) => binding !== false);
  }

  /** The keys that work whenever nothing is being typed. */
  generalKeys(): Binding[] {
    const session = this.#session;
    const { snapshot } = session;
    const quit = { does: "quit", keys: { q: () => this.#host.quit("asked") } };
    if (!snapshot) return [quit];
    // While a decision is in view, its own keys include the one that abandons the task.
    const commands = COMMANDS.filter((command) => command !== abandon || !snapshot.decision);
    const keys = commands.map((command) => this.#keyFor(command, snapshot));
    return [...lookingKeys(session, snapshot), ...keys, quit].filter((binding) => binding !== false);
  }

  /** Interrupts whatever a key began, and waits for it to end. */
  async close(): Promise<void> {
    this.#closing.abort();
    await this.#pending;
  }

  /** A command's key, if it has one and is on offer. One that is about a step needs the person to have picked it. */
  #keyFor(command: Command<never>, snapshot: Snapshot): Binding | false {
    const session = this.#session;
    const { view, step } = snapshot;
    const { key, asks, confirm, isOffered, isOfferedOn } = command.control ?? {};
    if (!key || !isOffered?.(view) || (isOfferedOn && (!step || session.isFollowing || !isOfferedOn(step))))
      return false;
    const act = (text?: string) =>
      this.#perform(snapshot, command, { ...(isOfferedOn && { step: step?.anchor }), ...(text && { text }) });
    const press = () => {
      if (asks) session.prompt = new Prompt({ label: asks, submit: act });
      else if (confirm) session.confirming = { question: confirm(view, snapshot.workspace, step), does: key.does, act };
      else act();
    };
    return { does: key.does, keys: { [key.name]: press } };
  }

  #act(key: Key): void {
    const session = this.#session;
    const { prompt, confirming } = session;
    const name = nameOf(key);
    if (name === "paste-end") {
      prompt?.insert(this.#pasted ?? "");
      this.#pasted = null;
    } else if (name === "ctrl-z") this.#host.lend(() => process.kill(0, "SIGTSTP"));
    else if (confirming) {
      session.confirming = null;
      if (name === "y") confirming.act();
    } else if (prompt) this.#type(prompt, key, name);
    else follow([...this.decisionKeys(), ...this.generalKeys()], name);
  }

  #type(prompt: Prompt, key: Key, name: string): void {
    const session = this.#session;
    if (name === "escape") session.prompt = null;
    else if (name === "return") {
      if (!prompt.text && !prompt.asking.optional) return;
      prompt.asking.submit(prompt.text);
      session.prompt = null;
    } else if (!prompt.edit(key) && session.snapshot) follow(lookingKeys(session, session.snapshot), name);
  }

  #askFor(snapshot: Snapshot, decision: DecisionView, option: Option, label: string, optional = false): void {
    const submit = (text: string) => this.#settle(snapshot, decision, option, text);
    this.#session.prompt = new Prompt({ label, decision: decision.id, optional, submit });
  }

  #settle(snapshot: Snapshot, { id }: DecisionView, option: Option, text?: string): void {
    this.#perform(snapshot, commandNamed(option), { decision: id, text });
    this.#session.followTheWork();
  }

  #edit({ workspace, view }: Snapshot): void {
    this.#host.lend(() => editPlan(workspace, view.id));
    this.#inBackground(() => currentView(workspace, view.id));
    this.#session.panes.reset("right");
    this.#session.say("The commands shown are those of the plan as you left it. It is not approved yet.", null);
  }

  #perform({ workspace, view: { name } }: Snapshot, command: Command<never>, input: object): void {
    this.#inBackground(async () => {
      const { said = "", view } = await perform(
        command,
        { task: name, ...input },
        { workspace, signal: this.#closing.signal },
      );
      const next = command.carriesOn && view?.standing === "stopped" ? ` To carry on: ${view.carryOn}` : "";
      this.#session.say(said.replaceAll("\n", " ") + next, "green");
    });
  }

  #inBackground(work: () => Promise<unknown>): void {
    this.#pending = Promise.all([this.#pending, work().catch((error) => this.#complain(error))]);
  }

  #complain(error: unknown): void {
    this.#session.say(messageOf(error), "red");
  }
}

function nameOf({ name, ctrl, sequence = "" }: Key): string {
  if (ctrl) return `ctrl-${name}`;
  if (name === "enter") return "return";
  return name && !/^[a-z]$/.test(name) ? name : sequence;
}

function follow(bindings: Binding[], name: string): void {
  bindings.find(({ keys }) => Object.hasOwn(keys, name))?.keys[name]?.();
}
