import { expect, onTestFinished, test } from "vitest";
import { Budget } from "../src/engine/budget.ts";
import { Driver } from "../src/engine/driver.ts";
import { importPlan } from "../src/engine/plan-import.ts";
import { schedule } from "../src/engine/scheduler.ts";
import { DEFAULT_RULES } from "../src/machines/rules.ts";
import { newTask } from "../src/machines/task-context.ts";
import { readPlan } from "../src/plan/read.ts";
import { addCheckRun } from "../src/store/check-runs.ts";
import { openJobs } from "../src/store/jobs.ts";
import { openStore } from "../src/store/open.ts";
import { insertTask } from "../src/store/tasks.ts";
import { SimulatedClock } from "./simulation/time.js";
import { planOf } from "./support/sandbox.js";

const CHECK_MS = 60_000;
const PLACE = { file: "plan.md", path: "plan.md", ticks: "branch" };
const LIMITS = { cost_usd: 1, tokens: 1, wait_hours: 1 };

/** A task whose first two steps have their coders running. The test ends each job. */
function task(...steps) {
  const [db, clock, text] = [openStore(":memory:"), new SimulatedClock(), planOf(...steps)];
  onTestFinished(() => db.close());
  const names = { name: "plan", title: "", branch: "task", target: "main", base: "base", state: "created" };
  const fields = { ...names, record: newTask("base"), rules: DEFAULT_RULES, plan: PLACE, createdAt: 0 };
  const driver = new Driver({ db, clock, redact: String }, insertTask(db, fields));
  importPlan(driver, { text, plan: readPlan(text) }, PLACE);
  driver.toTask({ type: "PLAN_GIVEN" });
  const budget = new Budget(driver, LIMITS);

  /** Gives the steps that begin to land. */
  const tick = () =>
    schedule(driver, { choose: () => ({ agent: "stand-in" }) }, budget, LIMITS, { room: 4, used: 0, landing: false })
      .batches.flat()
      .flatMap(({ kind, step }) => (kind === "land" ? step : []));
  const end = (step, event) => {
    const job = openJobs(db, driver.taskId).find((open) => open.step === step);
    driver.finish([{ job: job.id, event }]);
    budget.release(job);
    return tick();
  };
  const code = (step) => {
    const work = { base: "base", commit: step, tree: step, files: [step] };
    end(step, { type: "CODED", work, coder: null, elapsedMs: 0, disputes: [], setback: null });
    const result = { label: "test", passed: true, flaky: false, ending: "", output: "", durationMs: CHECK_MS };
    addCheckRun(db, driver.taskId, { ...result, jobId: 0, step, tree: step });
  };
  const approve = (step) => {
    end(step, { type: "CHECKED", setback: null, disputed: [] });
    return end(step, { type: "REVIEWED", verdict: { verdict: "approve", summary: "", findings: [], upheld: [] } });
  };
  tick();
  return { driver, clock, tick, code, approve };
}

test("a step waits for one that is being checked, and they land together", () => {
  const { code, approve } = task([], []);
  code("step-1");
  code("step-2");

  expect(approve("step-1")).toEqual([]);
  expect(approve("step-2")).toEqual(["step-1", "step-2"]);
});

test("it waits for half as long as its checks took, and no longer", () => {
  const { clock, tick, code, approve } = task([], []);
  code("step-1");
  code("step-2");
  approve("step-1");

  clock.skip(CHECK_MS / 2 - 1);
  expect(tick()).toEqual([]);
  clock.skip(1);
  expect(tick()).toEqual(["step-1"]);
});

test("it does not wait for a coder", () => {
  const { code, approve } = task([], []);
  code("step-1");

  expect(approve("step-1")).toEqual(["step-1"]);
});

test("it does not wait when it is alone, or keep a step that needs it waiting", () => {
  const alone = task([]);
  alone.code("step-1");
  const needed = task([], [], [1]);
  needed.code("step-1");
  needed.code("step-2");

  expect(alone.approve("step-1")).toEqual(["step-1"]);
  expect(needed.approve("step-1")).toEqual(["step-1"]);
});

test("a job with no cost history waits while another holds the whole budget, and then gets what is left", () => {
  const { driver } = task([], []);
  const [lone, late] = openJobs(driver.db, driver.taskId);
  const budget = new Budget(driver, LIMITS);
  budget.reserve(lone, [lone]);

  expect(budget.reserve(late, [lone, late])).toBe(false);
  budget.release(lone);
  expect(budget.reserve(late, [late])).toBe(true);
  expect(budget.shareOf(late).leftUsd()).toBe(LIMITS.cost_usd);
});

test("no job starts on what rounding leaves of a budget that is shared out", () => {
  const { driver } = task(...Array(11).fill([]));
  const jobs = openJobs(driver.db, driver.taskId);
  const [late, ...early] = jobs;

  for (let cents = 100; cents < 200; cents++) {
    const budget = new Budget(driver, { ...LIMITS, cost_usd: cents / 100 });
    expect(early.every((job) => budget.reserve(job, early))).toBe(true);
    expect(budget.reserve(late, jobs)).toBe(false);
  }
});
