import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, PawlError } from "../errors.ts";
import { gitEnvironment } from "../system/environment.ts";
import { oneLine } from "../text/inert.ts";
import { ObjectReader } from "./reader.ts";
import { explainRefusal } from "./refusals.ts";

export interface GitOptions {
  input?: string | Uint8Array;
  env?: NodeJS.ProcessEnv;
  timeoutMs?: number;
  /** Output past this is read and dropped. */
  maxBytes?: number;
}

export interface GitResult {
  /** Null if it ran out of time. */
  code: number | null;
  stdout: Buffer;
  stderr: string;
}

/** How long output is read for after git has ended. A hook or a signer may leave a daemon that holds the pipes open. */
const DRAIN_MS = 2000;
const LOCK_TAKEN = /Unable to create '.*\.lock': File exists|could not lock config file/;
const LOCK_PATIENCE_MS = 10_000;
/** Upkeep is left to the user's own git commands: in the background it would outlive a run and race its refs. */
const SETTINGS = [
  "gc.auto=0",
  "maintenance.auto=false",
  "core.quotePath=false",
  "core.fsmonitor=false",
  "diff.suppressBlankEmpty=false",
  "submodule.recurse=false",
];

const FIXED_ENV = { LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0", GIT_TERMINAL_PROMPT: "0" };

/** The `git` program, in one folder. No shell ever interprets its arguments. */
export class Git {
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  readonly settings: string[];
  /** Worktrees may share one, so it is asked for ids and branches, and never for HEAD. */
  readonly objects: ObjectReader;
  readonly #readSettings: (() => Promise<string[]>) | undefined;

  /** `readSettings` gives more settings, which take a call to git to know. */
  constructor(
    cwd: string,
    env: NodeJS.ProcessEnv,
    settings: string[] = [],
    objects?: ObjectReader,
    readSettings?: () => Promise<string[]>,
  ) {
    this.#readSettings = readSettings;
    this.cwd = cwd;
    this.env = env;
    this.settings = [...SETTINGS, ...settings].flatMap((setting) => ["-c", setting]);
    this.objects =
      objects ??
      new ObjectReader(
        (args) => spawn("git", [...this.settings, ...args], this.#spawnOptions()),
        (stderr, error) => (error ? this.#notStarted(error) : this.failure(["cat-file"], { stderr })),
      );
  }

  /** Its output, without the final newline. A failure is thrown. */
  async text(args: string[], options?: GitOptions): Promise<string> {
    return (await this.bytes(args, options)).toString().replace(/\n$/, "");
  }

  /** The entries of output that was asked for with `-z`. */
  async list(args: string[], options?: GitOptions): Promise<string[]> {
    return (await this.bytes(args, options)).toString().split("\0").slice(0, -1);
  }

  async bytes(args: string[], options?: GitOptions): Promise<Buffer> {
    const result = await this.attempt(args, options);
    if (result.code === 0) return result.stdout;
    throw this.failure(args, result);
  }

  /** Its output, or null where git says no. */
  async ask(args: string[]): Promise<string | null> {
    const { code, stdout } = await this.attempt(args);
    return code === 0 ? stdout.toString().replace(/\n$/, "") : null;
  }

  /** Runs git, trying again for a while if another process holds one of its locks. */
  async attempt(args: string[], options: GitOptions = {}): Promise<GitResult> {
    const more = this.#readSettings ? (await this.#readSettings()).flatMap((setting) => ["-c", setting]) : [];
    for (let waitedMs = 0, pauseMs = 20; ; waitedMs += pauseMs, pauseMs = Math.min(pauseMs * 2, 500)) {
      const result = await this.#run([...this.settings, ...more, ...args], options);
      if (result.code === null && !options.timeoutMs) throw this.failure(args, { stderr: "it was killed" });
      if (result.code === 0 || !LOCK_TAKEN.test(result.stderr) || waitedMs > LOCK_PATIENCE_MS) return result;
      await sleep(pauseMs);
    }
  }

  failure(args: string[], { stderr }: Pick<GitResult, "stderr">): PawlError {
    const known = explainRefusal(stderr);
    if (known) return new PawlError("GIT_FAILED", `${known}.\nThen the same command carries on.`);
    const cause = oneLine(stderr, 600) || "it gave no reason";
    return new PawlError(
      "GIT_FAILED",
      `git ${args[0]} failed in ${this.cwd}: ${cause}\nOnce that is fixed, the same command carries on.`,
    );
  }

  /** Git is kept out of Pawl's process group, so that a signal meant for Pawl cannot cut a write short. */
  #spawnOptions(env: NodeJS.ProcessEnv = {}) {
    return { cwd: this.cwd, env: { ...gitEnvironment(this.env), ...FIXED_ENV, ...env }, detached: true };
  }

  #run(args: string[], { input, env, timeoutMs, maxBytes = 1 << 28 }: GitOptions): Promise<GitResult> {
    const child = spawn("git", args, {
      ...this.#spawnOptions(env),
      stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
    });
    const stdout: Buffer[] = [];
    let room = maxBytes;
    let stderr = "";
    child.stdin?.on("error", () => {}).end(input);
    child.stdout?.on("data", (chunk: Buffer) => {
      if (room > 0) stdout.push(chunk);
      room -= chunk.length;
    });
    child.stderr?.setEncoding("utf8").on("data", (chunk: string) => {
      stderr = (stderr + chunk).slice(-20_000);
    });
    return new Promise((resolve, reject) => {
      const timers = timeoutMs ? [setTimeout(() => child.pid && process.kill(-child.pid, "SIGTERM"), timeoutMs)] : [];
      const finish = (code: number | null) => {
        for (const timer of timers) clearTimeout(timer);
        for (const stream of [child.stdout, child.stderr]) stream?.destroy();
        resolve({ code, stdout: Buffer.concat(stdout), stderr });
      };
      child.once("error", (error) => reject(this.#notStarted(error)));
      child.once("close", finish);
      child.once("exit", (code) => {
        for (const timer of timers) clearTimeout(timer);
        timers.push(setTimeout(() => setImmediate(finish, code), DRAIN_MS));
      });
    });
  }

  #notStarted(error: Error): Error {
    if (codeOf(error) !== "ENOENT") return error;
    return existsSync(this.cwd)
      ? new PawlError("NO_GIT", "Pawl needs git 2.38 or later, and found none on PATH. Install git.")
      : new PawlError("GIT_FAILED", `The folder ${this.cwd} has gone. Run the same command to carry on.`);
  }
}
