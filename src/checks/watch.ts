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
import { delimiter, dirname, join, resolve } from "node:path";
import type { CommandRun, TestReport, TestResult } from "../proof/test-results.ts";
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
): Promise<Result & Pick<CommandRun, "report" | "unread">> {
  const scratch = realpathSync(mkdtempSync(join(env.TMPDIR ?? tmpdir(), "pawl-watch-")));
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
    return { ...result, output: lines.join("\n"), ...collect(watched) };
  } finally {
    rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}

type Watched = { runner: Runner; watch: Watch }[];

function prepare(watched: Watched, bin: string, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const shims = new Map<string, string>();
  const prepared = { ...env, PATH: [bin, env.PATH].join(delimiter) };
  for (const { runner, watch } of watched) {
    const files = { ...runner.files, ...(watch.crosswise && { crosswise: "" }) };
    mkdirSync(watch.folder);
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(watch.folder, name)), { recursive: true });
      writeFileSync(join(watch.folder, name), text);
    }
    Object.assign(prepared, runner.environment?.(watch, env));
    const cover = watch.cover.some((path) => path.replace(/\.[cm]js$/, ".js").endsWith(runner.extension)) ? "1" : "";
    const settings = `pawl_folder=${shellWord(watch.folder)} pawl_cover=${cover} pawl_crosswise=${watch.crosswise ? 1 : ""}`;
    for (const program of runner.shim?.programs ?? [])
      shims.set(program, `${shims.get(program) ?? ""}${settings}\n${runner.shim?.lines}\n`);
  }
  mkdirSync(bin);
  for (const [program, lines] of shims) {
    // A script that asks whether the program is installed must get the true answer.
    if (!findProgram(program, env)) continue;
    writeFileSync(join(bin, program), shimFor(program, bin, lines), { mode: 0o755 });
  }
  return prepared;
}

/** Sets `pawl_script` to the first of node's arguments that is `--test`, or else neither a flag nor a flag's value. */
const FIND_SCRIPT = `pawl_script= pawl_is_value=
for pawl_word do
  case "$pawl_is_value:$pawl_word" in
    1:*) pawl_is_value= ;;
    :-r | :--require | :--import | :--loader | :--experimental-loader | :--env-file | :-C | :--conditions | :--test-reporter | :--test-reporter-destination) pawl_is_value=1 ;;
    :--test | :[!-]*) pawl_script=$pawl_word; break ;;
  esac
done
case "$pawl_script" in --test | /*) ;; *) pawl_script=./$pawl_script ;; esac
`;

/**
 * The real program is the next of that name on PATH. `begin` takes the shims off PATH, so that a runner which the tests
 * themselves start is left alone. So does a call that comes round again, as one does from a version manager's own shim
 * that looks for the next program too.
 */
function shimFor(program: string, bin: string, lines: string): string {
  return `#!/bin/sh
pawl_bin=${shellWord(bin)}
pawl_real=$(PATH=\${PATH#*"$pawl_bin":}; command -v ${program})
leave() { case "$PATH" in *"$pawl_bin":*) PATH=\${PATH%%"$pawl_bin":*}\${PATH#*"$pawl_bin":} ;; esac; }
begin() {
  leave
  unset PAWL_CALL
  pawl_out="$pawl_folder/out-$$"
  : > "$pawl_out"
}
pawl_call="$*"
pawl_call=$(printf '%s %.400s' "${program} $PWD \${#pawl_call}" "$*")
if [ "$PAWL_CALL" = "$pawl_call" ]; then leave; exec "$pawl_real" "$@"; fi
export PAWL_CALL="$pawl_call"
${program === "node" ? FIND_SCRIPT : ""}${lines}exec "$pawl_real" "$@"
`;
}

/** A runner that started and said nothing was not watched, which is not to say that it ran no test. */
function collect(watched: Watched): Pick<CommandRun, "report" | "unread"> {
  const report: TestReport = { tests: [], extensions: [], unexecuted: {} };
  let unread = false;
  for (const { runner, watch } of watched) {
    const names = readdirSync(watch.folder).filter((name) => name.startsWith("out-"));
    const all = names.map((name) => readFileSync(join(watch.folder, name), "utf8"));
    const outputs = all.filter((text) => text && (runner.isWhole?.(text) ?? true));
    unread ||= outputs.length < all.length;
    const tests = runner.read(outputs, watch);
    if (outputs.length === 0 && tests.length === 0) continue;
    report.tests = report.tests.concat(tests.map((test) => tidy(test, watch.root)));
    report.extensions.push(runner.extension);
    Object.assign(report.unexecuted, runner.unexecuted?.(watch));
  }
  return { ...(report.extensions.length > 0 && { report }), ...(unread && { unread }) };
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
