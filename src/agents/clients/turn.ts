import type { Usage } from "../../store/spending.ts";
import { awakeNow, watchdog } from "../../system/clock.ts";
import { type Launched, launch } from "../../system/launch.ts";
import { ClippedText } from "../../text/clip.ts";
import { duration } from "../../text/phrases.ts";
import { type AgentOutcome, type AgentRequest, outage } from "../agent.ts";
import type { LoopAdvice, ToolCall } from "../loop-guard.ts";
import { type ClientError, causeOf, isWorthRetrying, outcomeOf } from "./client-error.ts";
import type { Conversation } from "./conversation.ts";
import { onLines } from "./lines.ts";
import type { Permissions } from "./permissions.ts";

export type Ending = AgentOutcome | { kind: "looping"; nudge: string };

export interface TurnOptions {
  request: AgentRequest;
  prompt: string;
  /** It has an id if it is to be carried on. */
  conversation: Conversation;
  permissions: Permissions;
  /** How a user signs this client in. */
  login: string;
  watchForLoops(call: ToolCall): LoopAdvice | null;
}

export interface Invocation {
  command: string[];
  env: NodeJS.ProcessEnv;
  /** Its commands run in a sandbox, its own or Pawl's. Sandboxes do not nest everywhere, so the client runs in none. */
  confinesCommands: boolean;
  /** Gets each line of stdout that is a JSON object. */
  onEvent(event: object): void;
  onLog?(line: string): void;
}

/** How long a client may go on after it has given its result. Ending it takes up to 3 s more. */
const GRACE_MS = 5000;
/** An event may hold an image, or a whole file twice. */
const EVENT_CHARS = 32_000_000;
const LOG_CHARS = 6000;
export const MOST_OPEN_TOOLS = 1000;

/** One prompt to one process of a client. It is told what the client does, and decides when that must stop. */
export class Turn {
  readonly request: AgentRequest;
  readonly prompt: string;
  readonly conversation: Conversation;
  readonly permissions: Permissions;
  /** Whether the model has said or done anything. */
  progressed = false;
  /** Whether Pawl cut it short. */
  stopped = false;
  readonly #options: TurnOptions;
  readonly #log = new ClippedText(LOG_CHARS);
  readonly #openTools = new Set<string>();
  #process: Launched | undefined;
  #ending: Ending | undefined;
  /** The last error that the client is retrying, and when the first came. */
  #retrying: { error: ClientError; since: number } | null = null;

  constructor(options: TurnOptions) {
    ({
      request: this.request,
      prompt: this.prompt,
      conversation: this.conversation,
      permissions: this.permissions,
    } = options);
    this.#options = options;
  }

  /** Starts the client. `ending` settles once it is gone, with all that it started. */
  start({ command: [program = "", ...args], env, confinesCommands, onEvent, onLog }: Invocation) {
    this.#process = launch(program, args, { ...this.request, env, ...(confinesCommands && { confinement: null }) });
    const { child, exit } = this.#process;
    const silence = watchdog(this.request.silenceMs, () => this.#onSilence());
    child.stdout.on("data", silence.reset);
    onLines(child.stdout, EVENT_CHARS, (line) => {
      const event = parseEvent(line);
      if (event) this.#guarded(() => onEvent(event));
      else this.#log.add(`${line.slice(0, LOG_CHARS)}\n`);
    });
    child.stderr.setEncoding("utf8").on("data", this.#log.add);
    if (onLog) onLines(child.stderr, LOG_CHARS, (line) => this.#guarded(() => onLog(line)));
    const ending = exit.then(({ code, error }): Ending => {
      silence.stop();
      if (!error) return this.#ending ?? this.#withoutResult(code);
      const fix = "Install it, or check its `command` in pawl.toml";
      return { kind: "unusable", reason: `${program} could not be started (${error.message}). ${fix}` };
    });
    return { stdin: child.stdin, ending };
  }

  said(text: string): void {
    this.alive();
    if (text.trim()) this.request.onActivity({ type: "text", text });
  }

  /** The model is answering, so whatever the client was retrying has passed. */
  alive(): void {
    this.progressed = true;
    this.#retrying = null;
  }

  /** While a tool runs, silence is the tool's. Only the job's time limit ends it. */
  toolStarted(id: string): void {
    this.alive();
    if (this.#openTools.size < MOST_OPEN_TOOLS) this.#openTools.add(id);
  }

  toolEnded(id: string, call: ToolCall & { output: string }): void {
    const { tool, input, output, error = false } = call;
    this.alive();
    this.#openTools.delete(id);
    const shown = typeof input === "string" ? input : (JSON.stringify(input) ?? "");
    this.request.onActivity({ type: "tool", tool, input: shown, output, error });
    const advice = this.#ending ? null : this.#options.watchForLoops(call);
    if (advice?.action === "stop") this.stop({ kind: "failed", reason: advice.reason });
    if (advice?.action !== "nudge") return;
    this.request.onActivity({ type: "warning", text: `the agent was told that it is in a loop: ${advice.reason}` });
    this.stop({ kind: "looping", nudge: advice.message });
  }

  /** Reports use, and pauses the client if that spends the budget while it has more to do. */
  used(usage: Usage): void {
    if (!this.request.onUsage(usage)) this.stop({ kind: "paused" });
  }

  /** The client met an error and will try again. It is stopped where that cannot help, or would take long. */
  retrying(error: ClientError): void {
    this.#retrying = { error, since: this.#retrying?.since ?? awakeNow() };
    // No timer decides this: after one error, a model that thinks looks just like a client that waits.
    if (!isWorthRetrying(error, awakeNow() - this.#retrying.since, this.progressed)) this.#giveUp(error);
  }

  /** The client gave its result. It gets a moment to save its conversation and exit. */
  finish(outcome: AgentOutcome): void {
    this.#ending ??= outcome;
    this.#process?.end(GRACE_MS);
  }

  /** The client gave up. */
  fail(error: ClientError): void {
    this.finish(this.#outcome(error));
  }

  stop(ending: Ending): void {
    if (this.#ending) return;
    this.#ending = ending;
    this.stopped = true;
    this.#process?.end();
  }

  #outcome(error: ClientError): AgentOutcome {
    return outcomeOf(error, this.#options.login, Date.now());
  }

  /** An error that a client retries is never the model's fault. */
  #giveUp(error: ClientError): void {
    const outcome = this.#outcome(error);
    this.stop(outcome.kind === "failed" ? outage(outcome.reason) : outcome);
  }

  #onSilence(): void {
    if (this.#openTools.size > 0) return;
    if (this.#retrying) return void this.#giveUp(this.#retrying.error);
    const reason = `it showed no sign of life for ${duration(this.request.silenceMs)} (limits.silence_minutes)`;
    this.stop({ kind: "failed", reason, detail: this.#log.toString() });
  }

  #withoutResult(code: number | null): AgentOutcome {
    const detail = this.#log.toString();
    const message = code ? detail.split("\n").findLast((line) => causeOf({ message: line })) : undefined;
    if (message) return this.#outcome({ message });
    return {
      kind: "failed",
      reason: `it ${code === null ? "was killed" : `exited with code ${code}`} before it gave a result`,
      detail,
    };
  }

  /** What is thrown in a stream's listener would end Pawl itself. */
  #guarded(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.stop({ kind: "failed", reason: `its output could not be handled: ${error}` });
    }
  }
}

function parseEvent(line: string): object | null {
  try {
    return line.trimStart().startsWith("{") ? JSON.parse(line) : null;
  } catch {
    return null;
  }
}
