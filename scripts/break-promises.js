// Shows that the tests of the nine promises can fail. In a scratch copy it breaks each promise in turn, and expects a
// test to notice. `npm run test:promises -- 4` tries only the fourth.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** The promise, how it is broken, the file and its edit, and the test that must then fail. */
const BREAKS = [
  [
    1,
    "the merged tree is not checked",
    "jobs/land.ts",
    ["failed.length > 0", "false"],
    "failures/false-done",
    "fail together",
  ],
  [
    1,
    "a red check can be approved",
    "machines/setback.ts",
    ['["guard", "review"', '["checks", "guard", "review"'],
    "simulation/",
    "every event",
  ],
  [
    1,
    "an empty change counts",
    "machines/step-context.ts",
    ["step.work?.files.length === 0 &&", "false &&"],
    "simulation/",
    "every event",
  ],
  [
    2,
    "the guard is ignored",
    "jobs/check.ts",
    ["if (work.commit === work.base) return NO_PROOF;", "return NO_PROOF;"],
    "guard/run",
    "",
  ],
  [2, "a silenced test lands", "proof/proof.ts", ['"silenced", ', ""], "proof/tasks", "does not merge .local"],
  [
    3,
    "a move that was cut short is forgotten",
    "engine/runner-lock.ts",
    ["await finishMove(", "void ("],
    "failures/processes",
    "power cut",
  ],
  [
    3,
    "a dead runner's jobs are not taken over",
    "engine/runner.ts",
    ['  driver.requeue(job, "interrupted");', ""],
    "simulation/",
    "every event",
  ],
  [
    4,
    "a worktree is reset without a rescue",
    "hosts/pooled-worktree.ts",
    ["!this.disposable &&", "false &&"],
    "failures/worktrees",
    "survive a restart",
  ],
  [
    5,
    "the merge stashes the user's edits",
    "git/branches.ts",
    ['"--no-autostash"', '"--autostash"'],
    "failures/landing",
    "merge waits for an edit",
  ],
  [
    6,
    "a former owner's result is taken",
    "engine/driver.ts",
    ['job?.status !== "running")) return false', "false)) return false"],
    "simulation/",
    "every event",
  ],
  [6, "a second runner starts", "store/lock.ts", ["; BEGIN IMMEDIATE", ""], "failures/processes", "start together"],
  [
    7,
    "attempts are not counted",
    "machines/step-context.ts",
    ["step.spent.attempts + runs", "0"],
    "simulation/",
    "every event",
  ],
  [7, "the budget is not kept", "engine/scheduler.ts", ["budget.whySpent()", "null"], "simulation/", "every event"],
  [
    8,
    "any completed step is shown as checked",
    "store/steps.ts",
    ["completion?.passed.length ? 1 : 0", "completion ? 1 : 0"],
    "simulation/",
    "every event",
  ],
  [
    9,
    "escapes reach the terminal",
    "text/inert.ts",
    ['return text.replace(ESCAPE_SEQUENCE, "")', 'return text; text.replace(ESCAPE_SEQUENCE, "")'],
    "failures/landing",
    "only text",
  ],
  [
    9,
    "secrets reach the log",
    "text/secrets.ts",
    ["value.length >= SHORTEST_SECRET", "false"],
    "failures/landing",
    "secrets reach",
  ],
];

const project = fileURLToPath(new URL("..", import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "pawl-broken-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
const tracked = execFileSync("git", ["ls-files", "-z"], { cwd: project, encoding: "utf8" }).split("\0").filter(Boolean);
for (const path of tracked) cpSync(join(project, path), join(scratch, path));
symlinkSync(join(project, "node_modules"), join(scratch, "node_modules"));

for (const [promise, how, file, [sound, broken], suite, name] of BREAKS) {
  if (process.argv[2] && Number(process.argv[2]) !== promise) continue;
  const path = join(scratch, "src", file);
  const source = readFileSync(path, "utf8");
  if (!source.includes(sound)) throw new Error(`src/${file} no longer holds \`${sound}\`. Update this script.`);
  writeFileSync(path, source.replace(sound, broken));
  execFileSync(process.execPath, ["scripts/build.js"], { cwd: scratch, stdio: "pipe" });
  const args = [
    "node_modules/vitest/vitest.mjs",
    "run",
    "--project=unit",
    "--project=quick",
    "--project=long",
    "--project=failures",
    "--reporter=json",
    "--bail=1",
    "--testTimeout=120000", // A broken lock may show as a run that never ends.
    `test/${suite}`,
    "-t",
    name,
  ];
  const { testResults } = JSON.parse(spawnSync(process.execPath, args, { cwd: scratch, encoding: "utf8" }).stdout);
  const failure = testResults
    .flatMap(({ assertionResults }) => assertionResults)
    .find(({ status }) => status === "failed");
  writeFileSync(path, source);
  const reason = failure?.failureMessages[0].split("\n")[0].slice(0, 140);
  console.log(`${failure ? "caught" : "MISSED"}  ${promise}. ${how}${failure ? `\n          ${reason}` : ""}`);
  if (!failure) process.exitCode = 1;
}
