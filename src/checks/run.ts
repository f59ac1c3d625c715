import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Command, labelOf } from "../plan/plan.ts";
import type { TestResult } from "../proof/test-results.ts";
import { type LaunchOptions, runShell, type ShellResult } from "../system/launch.ts";
import { withPort } from "../system/ports.ts";
import { inert } from "../text/inert.ts";
import { duration } from "../text/phrases.ts";
import type { Redact } from "../text/redact.ts";
import { meets } from "./expectation.ts";
import type { CheckResult } from "./result.ts";
import { type WatchOptions, watchTests } from "./watch.ts";

export interface CheckOptions extends LaunchOptions {
  timeoutMs: number;
  redact: Redact;
  /** Without it, only the exit code and the output are read. */
  watch?: WatchOptions;
  /** Called as a command starts, by whoever shows its output while it runs. */
  onCommand?(label: string): OutputSink;
}

export interface OutputSink {
  add(chunk: string): void;
  end(): void;
}

const OUTPUT_CHARS = 32_000;

/** Runs one command in a worktree, and judges it. It throws only if it is aborted. */
export async function runCheck(command: Command, options: CheckOptions): Promise<CheckResult> {
  const label = labelOf(command);
  const cwd = join(options.cwd, command.directory ?? "");
  const startedAt = performance.now();
  if (!existsSync(cwd)) {
    const output = `There is no folder ${command.directory} to run it in.`;
    return { label, passed: false, flaky: false, ending: "not run", output, durationMs: 0 };
  }
  let stdout = "";
  let lines = 0;
  const count = (chunk: string) => {
    if (stdout.length < OUTPUT_CHARS) stdout += chunk;
    lines += chunk.split("\n").length - 1;
  };
  const onStdout = command.expect.kind === "count" || command.expect.kind === "no-matches" ? count : undefined;
  const run = (given: NodeJS.ProcessEnv): Promise<ShellResult & Pick<CheckResult, "report" | "unread">> =>
    withPort((port) => {
      const env = { ...given, CI: "1", PORT: String(port), PWD: cwd };
      const live = options.onCommand?.(label);
      const shell = {
        ...options,
        cwd,
        env,
        scratch: given.TMPDIR,
        maxChars: OUTPUT_CHARS,
        onStdout,
        onOutput: live?.add,
      };
      return runShell(command.run, shell).finally(live?.end);
    });
  // Only a command that is meant to succeed is a run of tests.
  const watch = command.expect.kind === "exit" && command.expect.code === 0 && options.watch;
  const { code, output, timedOut, report, unread } = await (watch
    ? watchTests(options.cwd, options.env, watch, run)
    : run(options.env));
  options.signal?.throwIfAborted();
  if (/[^\n]$/.test(stdout) && stdout.length < OUTPUT_CHARS) lines++;
  const ending = code === null ? "killed" : `exit ${code}`;
  return {
    label,
    passed: code !== null && !timedOut && meets(command.expect, { code, stdout, lines }),
    flaky: false,
    ending: timedOut ? `timed out after ${duration(options.timeoutMs)}` : ending,
    output: options.redact(inert(output)),
    durationMs: performance.now() - startedAt,
    timedOut,
    ...(unread && { unread }),
    ...(report && { report: { ...report, tests: report.tests.map((test) => redacted(test, options.redact)) } }),
  };
}

function redacted(test: TestResult, redact: Redact): TestResult {
  return { ...test, titles: test.titles.map(redact), ...(test.message && { message: redact(test.message) }) };
}
