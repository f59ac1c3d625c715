import assert from "node:assert/strict";
import { Driver } from "../../src/engine/driver.ts";
import { amend } from "../../src/engine/intent.ts";
import { JobLimit } from "../../src/engine/job-limit.ts";
import { importPlan } from "../../src/engine/plan-import.ts";
import { reconcileSteps } from "../../src/engine/reconcile-steps.ts";
import { Runner } from "../../src/engine/runner.ts";
import { hasEnded, isPlanning } from "../../src/machines/states.ts";
import { newTask } from "../../src/machines/task-context.ts";
import { ROLES } from "../../src/roles/roles.ts";
import { bringBack, settle } from "../../src/run/settle.ts";
import { openDecisions } from "../../src/store/decisions.ts";
import { openStore } from "../../src/store/open.ts";
import { addRequest, nextRequest } from "../../src/store/requests.ts";
import { listRestorePoints } from "../../src/store/restore-points.ts";
import { listSteps, nextReadyStep } from "../../src/store/steps.ts";
import { insertTask } from "../../src/store/tasks.ts";
import { Auditor } from "./auditor.js";
import { createRandom, SimulatedClock } from "./time.js";
import { World } from "./world.js";

const HOUR = 3_600_000;
/** No run may need more than this between two things that a person does. */
const MAX_MOMENTS = 3000;
const PLACE = { file: "plan.md", path: "plan.md", ticks: "branch" };

/** Runs seeds one after another. Each depends on its number alone. Gives counts of what happened. */
export async function simulate(from, count, { trace } = {}) {
  const seen = { events: 0, kills: 0, endings: {}, requests: {}, states: new Set() };
  let db;
  for (let seed = from; seed < from + count; seed++) {
    if ((seed - from) % 100 === 0) {
      db?.close();
      db = openStore(":memory:");
    }
    db.exec("DELETE FROM unavailable_agents");
    try {
      await new Night(db, seed, seen, trace).pass();
    } catch (error) {
      throw new Error(`Seed ${seed}: ${error.message}\nReplay it with: npm run simulate -- --seed ${seed}`, {
        cause: error,
      });
    }
  }
  db?.close();
  return seen;
}

function randomPlan(random) {
  const steps = Array.from({ length: random.between(1, 6) }, (_, index) => ({
    anchor: `step-${index + 1}`,
    title: "A step",
    line: index + 1,
    done: random.chance(0.05),
    optional: random.chance(0.05),
    verifyOnly: random.chance(0.15),
    dependsOn: Array.from({ length: index }, (_, earlier) => `step-${earlier + 1}`).filter(() => random.chance(0.35)),
    commit: null,
    tasks: [],
    tests: [],
    checkpoints: random.chance(0.5)
      ? [{ text: "It reads well", done: false, line: 1, command: null, manual: false }]
      : [],
    body: "",
  }));
  return { text: "", plan: { format: "steps", title: null, steps, sections: [], documents: [], issues: [] } };
}

/** One task from its start to its end: the real machines, driver, runner and store, among simulated jobs and people. */
class Night {
  /** The jobs that were running when their runner was killed. */
  #orphans = [];

  constructor(db, seed, seen, trace) {
    const random = createRandom(seed);
    const clock = new SimulatedClock();
    const agents = ["first", "second"].slice(0, random.between(1, 2));
    const off = ROLES.filter((role) => role !== "coder" && role !== "planner" && random.chance(0.15));
    const attended = random.chance(0.7);
    const rules = {
      checks: ["test"],
      attempts: random.between(1, 5),
      stepMs: random.between(1, 3) * HOUR,
      revisions: random.between(0, 3),
      coders: agents,
      off,
      askQuestions: attended,
      askApproval: attended,
      followRounds: random.between(0, 3),
    };
    const fields = {
      name: `seed-${seed}`,
      title: "",
      state: "created",
      record: newTask("base"),
      rules,
      branch: "task",
      target: "main",
      base: "base",
    };
    const driver = new Driver(
      { db, clock, redact: (text) => text },
      insertTask(db, { ...fields, plan: { ...PLACE, fingerprint: "" }, createdAt: 0 }),
    );
    const limits = { cost_usd: random.pick([5, 20, 1000]), tokens: 1e9, wait_hours: random.pick([1, 12]) };
    const world = new World({
      driver,
      clock,
      random,
      limits,
      trouble: random.pick([0, 0.1, 0.25, 0.5, 0.9]),
      jobs: random.between(1, 4),
    });
    const roster = {
      roles: Object.fromEntries(ROLES.map((role) => [role, off.includes(role) ? [] : agents])),
      defaulted: ROLES,
      missing: [],
    };
    const plan = randomPlan(random);
    world.loadPlan = () => importPlan(driver, plan, PLACE);
    Object.assign(this, {
      random,
      clock,
      driver,
      limits,
      world,
      roster,
      seen,
      unrest: random.pick([0, 0.03, 0.15]),
      patience: random.between(0, 8),
      afterthoughts: random.pick([0, 0, 1, 3]),
    });
    this.auditor = new Auditor(driver, world, seen, trace);
    // A commit that was adopted in this same moment must be on the branch before the branch goes back.
    world.beforeRewind = () => this.auditor.check();
  }

  #begin() {
    const { driver, random, world } = this;
    if (random.chance(0.25)) driver.toTask({ type: "GOAL_GIVEN", goal: "A goal", images: [] });
    else {
      world.loadPlan();
      driver.toTask({ type: "PLAN_GIVEN" });
      driver.addRestorePoint("the start");
    }
    if (random.chance(0.2)) amend(driver, { delivery: "pr", follow: { once: true, merge: true } });
    else if (random.chance(0.7)) amend(driver, { delivery: "merge" });
  }

  async pass() {
    const { driver } = this;
    this.#begin();
    for (let runs = 0; ; runs++) {
      assert(runs < 500, "the task never ends");
      if ((await this.#run()) !== "returned") continue;
      this.auditor.atRest();
      // People also change work that is finished.
      if (this.afterthoughts-- > 0 && !driver.task.record.merged) this.#requests();
      if (nextRequest(driver.db, driver.taskId)) continue;
      if (hasEnded(driver.task.state)) break;
      if (!this.#decide()) this.clock.skip(3 * HOUR);
      driver.toTask({ type: "FOLLOW" });
    }
    const ending = driver.task.record.merged ? "merged" : driver.task.state;
    this.seen.endings[ending] = (this.seen.endings[ending] ?? 0) + 1;
  }

  /** One life of the runner's process. */
  async #run() {
    const { driver, world, roster, limits, clock, random } = this;
    const interrupt = new AbortController();
    let outcome;
    await reconcileSteps(driver, world.history);
    new Runner({
      driver,
      executor: world,
      roster,
      limits,
      jobLimit: new JobLimit(world.jobs),
      signal: interrupt.signal,
      pollMs: HOUR,
    })
      .run()
      .then(
        () => {
          outcome = { how: interrupt.signal.aborted ? "interrupted" : "returned" };
        },
        (error) => {
          outcome = { error };
        },
      );
    for (let moments = 0; ; moments++) {
      await new Promise(setImmediate);
      this.#reportLate();
      this.auditor.check();
      if (outcome?.error) throw outcome.error;
      if (outcome) return outcome.how;
      assert(moments < MAX_MOMENTS, "a run goes on without end");
      if (random.chance(this.unrest) && this.#disturb(interrupt) === "kill") return "killed";
      if (!clock.advance()) await new Promise(setImmediate);
    }
  }

  #disturb(interrupt) {
    const { world, clock, random } = this;
    const happenings = {
      kill: () => {
        clock.skip(random.between(0, 2) * HOUR);
        this.#orphans.push(...world.running);
        world.running.clear();
        this.seen.kills++;
      },
      interrupt: () => interrupt.abort(),
      decide: () => this.#decide(),
      claim: () => this.#claim(),
      request: () => random.chance(0.6) && this.#requests(),
      bringBack: () => random.chance(0.3) && this.#bringBack(),
      push: () => Object.assign(world, { pushed: world.branch.length }),
    };
    const happening = random.pick(["kill", ...Object.keys(happenings)]);
    happenings[happening]();
    this.auditor.check();
    return happening;
  }

  /** A dead runner's checks and reviews come back green, after their jobs have gone to the next runner. */
  #reportLate() {
    const verdict = { verdict: "approve", summary: "", findings: [], upheld: [], agent: "late" };
    const green = { check: { type: "CHECKED", setback: null, disputed: [] }, reviewer: { type: "REVIEWED", verdict } };
    for (const { id, kind } of this.#orphans.splice(0)) {
      if (green[kind])
        assert(!this.driver.finish([{ job: id, event: green[kind] }]), "a former owner's result is taken");
    }
  }

  /** A person settles a decision, or loses patience. False if there was none. */
  #decide() {
    const { driver, random } = this;
    const decision = random.pick(openDecisions(driver.db, driver.taskId));
    if (!decision) return false;
    if (this.patience-- <= 0) {
      this.#ask({ type: "abandon" });
      return true;
    }
    // People also try what is not on offer, and that must be refused.
    const option = random.chance(0.2) ? "approve" : random.pick(decision.options);
    try {
      settle(driver, {
        option,
        id: decision.id,
        text: option === "answer" || random.chance(0.3) ? "Do this" : undefined,
      });
    } catch (error) {
      if (error.code !== "NOT_AN_OPTION" || decision.options.includes(option)) throw error;
      return true;
    }
    assert(
      !openDecisions(driver.db, driver.taskId).some(({ id }) => id === decision.id),
      "a settled decision stays open",
    );
    const truth =
      option === "approve" && decision.step && this.world.commits.get(driver.step(decision.step).record.work.commit);
    if (truth) truth.approvedDespite = [...(truth.approvedDespite ?? []), decision.kind];
    return true;
  }

  /** An agent that drives itself claims a step, and then finishes it or is never heard of again. */
  #claim() {
    const { driver, clock, random, world } = this;
    const anchor =
      /^executing\.(?:building|baselining)$/.test(driver.task.state) && nextReadyStep(driver.db, driver.taskId);
    if (!anchor) return;
    const claim = { owner: "other", token: "token", claimedAt: clock.now(), expiresAt: clock.now() + 2 * HOUR };
    driver.toStep(anchor, { type: "CLAIM", claim });
    if (random.chance(0.5)) driver.toStep(anchor, { type: "BEGIN" });
    if (random.chance(0.5) || [...world.running].some(({ kind }) => kind === "land")) return;
    const commit = `declared-${anchor}-${clock.now()}`;
    world.branch.push({ commit, steps: [] });
    driver.together(() => {
      driver.toTask({ type: "DECLARED", tip: commit });
      driver.toStep(anchor, { type: "DECLARE", commit, reason: null });
    });
  }

  #bringBack() {
    const { driver, random } = this;
    const step = random.pick(listSteps(driver.db, driver.taskId));
    if (step) bringBack(driver, step.anchor);
  }

  /** Several people ask at once, for whatever they like. */
  #requests() {
    const { driver, random } = this;
    const { db, taskId } = driver;
    for (let count = random.pick([1, 1, 2, 3]); count > 0; count--) {
      const step = random.pick(listSteps(db, taskId, "completed"))?.anchor;
      const checkpoint = !isPlanning(driver.task.state) && random.pick(listRestorePoints(db, taskId))?.id;
      const revise = { type: "revise", text: `Change ${random.between(1, 1000)}` };
      const undo = step ? { type: "undo", step } : revise;
      const restore = checkpoint ? { type: "restore", checkpoint } : revise;
      this.#ask(random.chance(0.08) ? { type: "abandon" } : random.pick([revise, undo, undo, restore]));
    }
  }

  #ask(request) {
    this.auditor.asked.set(addRequest(this.driver.db, this.driver.taskId, request), request);
  }
}
