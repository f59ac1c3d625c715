import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createRandom } from "../simulation/time.js";
import { commandOf, planOf, sandbox } from "../support/sandbox.js";
import { IS_RELEASE } from "../support/sweep.js";

const STEPS = IS_RELEASE ? 500 : 48;

// One first attempt in four goes wrong: it crashes, breaks the check, or leaves a process behind. Some verdicts are garbled.
const CODER = `n=$(echo "$PAWL_STEP" | tr -d a-z-); mkdir -p "parts/$((n % 20))"; echo "$n" > "parts/$((n % 20))/$n"; rm -f broken
case "$PAWL_ATTEMPT:$((n % 12))" in
  1:0) kill -9 $$;;
  1:1) touch broken;;
  1:2) setsid sleep 654 & echo $! >> "$OUT/pids";;
esac`;
const REVIEWER = `case "$PAWL_STEP" in *7) mkdir "$OUT/garbled-$PAWL_STEP" && exit;; esac; result '{"verdict":"approve"}'`;

/** Loaded into Pawl, to write down its live heap and its open files every second. */
const PROBE = `import { appendFileSync, readdirSync } from "node:fs";
setInterval(() => {
  gc();
  const { heapUsed, rss } = process.memoryUsage();
  appendFileSync(process.env.OUT + "/samples", JSON.stringify({ heapUsed, rss, files: readdirSync("/dev/fd").length }) + "\\n");
}, 1000).unref();`;

test(`${STEPS} steps at 16 jobs with flaky agents: nothing leaks, and nothing is left behind`, async () => {
  const random = createRandom(1);
  const steps = Array.from({ length: STEPS }, (_, index) =>
    index > 30 && random.chance(0.6) ? [random.between(1, index - 16)] : [],
  );
  const box = sandbox({
    files: { "plan.md": planOf(...steps) },
    config: { checks: ["test ! -e broken"], jobs: 16 },
    agent: { coder: CODER, reviewer: REVIEWER },
  });
  box.write({ "probe.mjs": PROBE }, box.top);

  const run = await box.start(["run", "plan.md", "--merge", "--json"], {
    node: ["--expose-gc", "--import", join(box.top, "probe.mjs")],
  }).done;

  expect(run.code, run.stderr).toBe(0);
  expect(run.data.steps.filter(({ proven }) => !proven)).toEqual([]);
  expect(box.landed("main").sort()).toEqual(steps.map((_, index) => `step-${index + 1}`).sort());
  expect(box.read("plan.md")).not.toContain("[ ]");
  const samples = box
    .read("samples", box.out)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const quarter = (number, key) => {
    const values = samples
      .slice(((number - 1) * samples.length) / 4, (number * samples.length) / 4)
      .map((sample) => sample[key]);
    return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
  };
  const mebibytes = (key) => [1, 2, 3, 4].map((number) => (quarter(number, key) / 2 ** 20).toFixed(1)).join(", ");
  console.log(
    `By quarter of the run. Live heap: ${mebibytes("heapUsed")} MiB. Resident: ${mebibytes("rss")} MiB. Open files: ${[1, 2, 3, 4].map((number) => quarter(number, "files"))}.`,
  );
  // A short run has too few samples to show a trend.
  if (IS_RELEASE) expect(quarter(4, "heapUsed")).toBeLessThan(quarter(2, "heapUsed") * 1.15);
  expect(Math.max(...samples.map(({ files }) => files))).toBeLessThan(150);

  const daemons = box.read("pids", box.out).trim().split("\n");
  // The run starts so many processes that a daemon's pid may be another's by now.
  expect(daemons).toHaveLength(Math.ceil(STEPS / 12));
  expect(daemons.filter((pid) => commandOf(pid) === "sleep 654")).toEqual([]);
  expect(box.git("worktree", "list").split("\n")).toHaveLength(1);
  expect(readdirSync(join(box.env.HOME, ".local/state/pawl/worktrees"))).toEqual([]);
  expect(readdirSync(box.env.TMPDIR)).toEqual([]);
  const failedAttempts = run.data.steps.reduce((sum, { attempts }) => sum + attempts - 1, 0);
  expect(box.refs("refs/pawl/work")).toHaveLength(failedAttempts);
  expect(box.refs("refs/pawl/rescue")).toEqual([]);
});
