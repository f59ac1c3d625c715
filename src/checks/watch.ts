import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import type { TestReport, TestResult } from "../proof/test-results.ts";
import { findProgram, pathWithin } from "../system/files.ts";
import { clip } from "../text/clip.ts";
import { inert } from "../text/inert.ts";
import { shellWord } from "../text/phrases.ts";
import { cargo } from "./runners/cargo.ts";
import { go } from "./runners/go.ts";
import { jest } from "./runners/jest.ts";
import { junitFiles } from "./runners/junit.ts";
import { maven } from "./runners/maven.ts";
import { mocha } from "./runners/mocha.ts";
import { nodeTest } from "./runners/node-test.ts";
import { pytest } from "./runners/pytest.ts";
import type { Runner, Watch } from "./runners/runner.ts";
import { vitest } from "./runners/vitest.ts";

const RUNNERS = [nodeTest, vitest, jest, mocha, pytest, go, cargo, maven];
const MESSAGE_CHARS = 1200;

/** What to read of a check besides its exit code. */
export interface WatchOptions {
  /** The `test_reports` setting. */
  reports: string[];
  /** The files whose coverage is wanted. */
  cover: string[];
  /** Its verdict does not count, so a runner may be told to go on after a failure. */
  crosswise: boolean;
}

/** Runs a command in an environment that makes the test runners inside it say which tests they ran. */
export async function watchTests<Result extends { output: string }>(
  root: string,
  env: NodeJS.ProcessEnv,
  { reports, cover, crosswise }: WatchOptions,
  run: (env: NodeJS.ProcessEnv) => Promise<Result>,
): Promise<Result & { report?: TestReport }> {
  const scratch = mkdtempSync(join(env.TMPDIR ?? tmpdir(), "pawl-watch-"));
  try {
    // Files are stamped by a coarser clock than `Date.now()`.
    const shared = { root: realpathSync(root), cover, crosswise, startedAtMs: statSync(scratch).mtimeMs };
    const watched = [...RUNNERS, junitFiles(reports)].map((runner) => ({
      runner,
      watch: { ...shared, folder: join(scratch, runner.name) },
    }));
    const result = await run(prepare(watched, join(scratch, "bin"), env));
    // Some runners say where they wrote their report.
    const lines = result.output
      .split("\n")
      .filter((line) => !(line.includes(scratch.slice(-17)) && /written|generated/.test(line)));
    return { ...result, output: lines.join("\n"), report: collect(watched) };
  } finally {
    rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}

type Watched = { runner: Runner; watch: Watch }[];

function prepare(watched: Watched, bin: string, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const shims = new Map<string, string>();
  const prepared = { ...env, PATH: [bin, env.PATH].join(delimiter) };
  for (const { runner, watch } of watched) {
    mkdirSync(watch.folder);
    for (const [name, text] of Object.entries(runner.files ?? {})) writeFileSync(join(watch.folder, name), text);
    Object.assign(prepared, runner.environment?.(watch, env));
    if (!runner.shim) continue;
    const { program, lines } = runner.shim;
    const cover = watch.cover.some((path) => path.replace(/\.[cm]js$/, ".js").endsWith(runner.extension)) ? "1" : "";
    shims.set(
      program,
      `${shims.get(program) ?? ""}pawl_folder=${shellWord(watch.folder)} pawl_cover=${cover} pawl_crosswise=${watch.crosswise ? 1 : ""}\n${lines}\n`,
    );
  }
  mkdirSync(bin);
  for (const [program, lines] of shims) {
    // A script that asks whether the program is installed must get the true answer.
    if (!findProgram(program, env)) continue;
    writeFileSync(join(bin, program), shimFor(program, bin, lines), { mode: 0o755 });
  }
  return prepared;
}

/**
 * The real program is the next of that name on PATH. `begin` takes the shims off PATH, so that a runner which the tests
 * themselves start is left alone.
 */
function shimFor(program: string, bin: string, lines: string): string {
  return `#!/bin/sh
pawl_bin=${shellWord(bin)}
pawl_real=$(PATH=\${PATH#*"$pawl_bin":}; command -v ${program})
begin() {
  case "$PATH" in *"$pawl_bin":*) PATH=\${PATH%%"$pawl_bin":*}\${PATH#*"$pawl_bin":} ;; esac
  pawl_out="$pawl_folder/out-$$"
  : > "$pawl_out"
}
${lines}exec "$pawl_real" "$@"
`;
}

function collect(watched: Watched): TestReport | undefined {
  const report: TestReport = { tests: [], extensions: [], unexecuted: {} };
  for (const { runner, watch } of watched) {
    const names = readdirSync(watch.folder).filter((name) => name.startsWith("out-"));
    const tests = runner.read(
      names.map((name) => readFileSync(join(watch.folder, name), "utf8")),
      watch,
    );
    if (names.length === 0 && tests.length === 0) continue;
    report.tests = report.tests.concat(tests.map((test) => tidy(test, watch.root)));
    report.extensions.push(runner.extension);
    Object.assign(report.unexecuted, runner.unexecuted?.(watch));
  }
  return report.extensions.length > 0 ? report : undefined;
}

/** The same test must read the same in every worktree. */
function tidy({ file, titles, status, message }: TestResult, root: string): TestResult {
  const local = (text: string) => inert(text).replaceAll(`${root}/`, "");
  const why = local(message ?? "")
    .replace(/^\s+at .*(?:node_modules|node:|java\.base|org\.junit).*\n?/gm, "")
    .trim();
  return {
    file: file && pathWithin(root, resolve(root, file)),
    titles: titles.map(local),
    status,
    ...(status === "failed" && { message: clip(why, MESSAGE_CHARS) }),
  };
}
