import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { ClippedText } from "../text/clip.ts";
import { shellWord } from "../text/phrases.ts";
import { afterAwake } from "./clock.ts";
import { outputPipes } from "./pipes.ts";
import { endFamily, identify, type ProcessId, TAG_VARIABLE } from "./processes.ts";
import { type Confinement, sandboxCommand } from "./sandbox.ts";

/** Whoever answers for a process. What it records lets a later run end what this one left behind. */
export interface Owner {
  tag: string;
  record(process: ProcessId): void;
}

export interface LaunchOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** What it may touch, for a job's program. */
  confinement?: Confinement | null;
  owner: Owner;
  /** Aborting ends the process and all that it has started. */
  signal?: AbortSignal;
}

export interface Exit {
  /** Null if a signal ended it, or if it never started. */
  code: number | null;
  /** Whether Pawl ended it. */
  ended: boolean;
  /** Why it could not be started. */
  error?: Error;
}

export interface Launched {
  child: ChildProcessWithoutNullStreams;
  /** Settles once the process and all that it started are gone, and its output has been read. Never rejects. */
  exit: Promise<Exit>;
  /** Ends it, after letting it run for `afterMs` more. */
  end(afterMs?: number): void;
}

const TERMINATE_GRACE_MS = 3000;
const DRAIN_MS = 1000;
let launches = 0;

/** Starts a program in a process group of its own, so that Ctrl-C reaches only Pawl, which then ends it in order. */
export function launch(program: string, args: readonly string[], options: LaunchOptions): Launched {
  const { cwd, env, confinement, owner, signal } = options;
  const tag = `${owner.tag}/${++launches}/`;
  const [file = program, ...words] = [...(confinement ? sandboxCommand(confinement) : []), program, ...args];
  const child = spawn(file, words, { cwd, env: tagged(env, tag), detached: true });
  const root = child.pid === undefined ? null : identify(child.pid);
  if (root) owner.record(root);
  const family = { roots: root ? [root] : [], tag, since: root?.started ?? ownStart(), group: child.pid };
  const timers: (() => void)[] = [];
  let ending: Promise<void> | undefined;
  let exited = false;

  const endNow = () => {
    if (!exited) ending ??= endFamily(family, TERMINATE_GRACE_MS);
  };
  signal?.addEventListener("abort", endNow);
  if (signal?.aborted) endNow();
  // A program is free not to read its input.
  child.stdin.on("error", () => {});

  const closed = new Promise((resolve) => child.once("close", resolve));
  const exit = new Promise<Omit<Exit, "ended">>((resolve) => {
    child.once("exit", (code) => resolve({ code }));
    child.once("error", (error) => resolve({ code: null, error }));
  }).then(async (status) => {
    exited = true;
    signal?.removeEventListener("abort", endNow);
    await ending;
    await endFamily(family, TERMINATE_GRACE_MS);
    await drained(closed);
    for (const cancel of timers) cancel();
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    return { ...status, ended: ending !== undefined };
  });
  return { child, exit, end: (afterMs = 0) => void (exited || timers.push(afterAwake(afterMs, endNow))) };
}

/** A process that has escaped may hold a stream open for ever. */
function drained(closed: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const cancel = afterAwake(DRAIN_MS, resolve);
    void closed.then(cancel).then(resolve);
  });
}

/** Adds to the tag rather than replacing it, since Pawl may itself be running under a Pawl. */
export function tagged(env: NodeJS.ProcessEnv, tag: string): NodeJS.ProcessEnv {
  return { ...env, [TAG_VARIABLE]: `${env[TAG_VARIABLE] ?? ""} ${tag}`.trim() };
}

let started: number | undefined;

export function ownStart(): number {
  started ??= identify(process.pid)?.started ?? 0;
  return started;
}

export interface ShellResult extends Exit {
  /** Both streams, in the order that they arrived. */
  output: string;
  timedOut: boolean;
}

interface ShellOptions extends LaunchOptions {
  timeoutMs: number;
  maxChars: number;
  /** A folder that the command can write to. With one, it can open its own output by name. */
  scratch?: string;
  onStdout?(chunk: string): void;
  /** Gets both streams. */
  onOutput?(chunk: string): void;
}

/** Runs a command line with `sh`, without input. */
export async function runShell(command: string, options: ShellOptions): Promise<ShellResult> {
  const pipes = process.platform === "linux" && options.scratch ? await outputPipes(options.scratch) : [];
  const redirects = pipes.map(({ path }, index) => ` ${index + 1}>${shellWord(path)}`).join("");
  // An empty pipe is still input to `rg`, which would search it and not the folder.
  const { child, exit, end } = launch("/bin/sh", ["-c", `exec </dev/null${redirects}; ${command}`], options);
  const output = new ClippedText(options.maxChars);
  child.stdin.end();
  for (const stream of [child.stdout, child.stderr, ...pipes.map((pipe) => pipe.stream)]) {
    stream.setEncoding("utf8").on("data", output.add);
    if (options.onOutput) stream.on("data", options.onOutput);
  }
  if (options.onStdout) (pipes[0]?.stream ?? child.stdout).on("data", options.onStdout);
  end(options.timeoutMs);
  const status = await exit;
  await drained(Promise.all(pipes.map(({ close }) => close())));
  for (const { stream } of pipes) stream.destroy();
  if (status.error) output.add(status.error.message);
  return { ...status, output: output.toString(), timedOut: status.ended && !options.signal?.aborted };
}
