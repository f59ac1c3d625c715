import assert from "node:assert/strict";
import { isRole } from "../../src/roles/roles.ts";
import { nextRequest } from "../../src/store/requests.ts";
import { addUsage } from "../../src/store/spending.ts";

const MINUTE = 60_000;
const CHECK = "test";

const commitsOf = ({ commit, steps }) => (steps.length > 0 ? steps.map((step) => `${commit}/${step}`) : commit);

/**
 * Stands in for git, the checks and the agents. It knows the truth of every commit, which Pawl only hears of through
 * results, so it can tell when Pawl acts on something that was never shown.
 */
export class World {
  /** What is true of each commit that a coder made. */
  commits = new Map();
  /** Each step's latest commit. */
  latest = new Map();
  /** The branch: one entry for each time that it moved. */
  branch = [{ commit: "base", steps: [] }];
  /** The tips on which every check was seen to pass. */
  green = new Set();
  running = new Set();
  /** How many entries of the branch a person has pushed. */
  pushed = 0;
  spentUsd = 0;
  #ids = 0;

  constructor({ driver, clock, random, trouble, limits, jobs }) {
    Object.assign(this, { driver, clock, random, trouble, limits, jobs });
  }

  get tip() {
    return this.branch.at(-1).commit;
  }

  /** The steps whose code is on the branch. */
  get landed() {
    const steps = new Set();
    for (const entry of this.branch) {
      for (const step of entry.steps) steps.add(step);
      for (const step of entry.reverted ?? []) steps.delete(step);
    }
    return [...steps];
  }

  goesWrong(weight = 1) {
    return this.random.chance(this.trouble * weight);
  }

  resumes() {
    return false;
  }

  /** What the engine asks of git. A step's commit is the tip's name and its own. */
  history = {
    commits: async () => [],
    isOnBranch: async (commit) => this.commitsOnBranch.includes(commit),
    isOnTarget: async () => false,
    isPicked: async () => false,
    hasStrayed: async () => false,
    requireNotCheckedOut: async () => {},
    rewritableSince: async (base) => {
      const at = this.branch.findLastIndex(({ commit }) => commit === base);
      return at < 0 || this.pushed > at + 1 ? null : this.branch.slice(at + 1).flatMap(commitsOf);
    },
    workOf: async ({ record }) => record.work,
    oppositeOf: async ({ commit }) => ({
      work: this.#commit(commit, { checked: true, verdict: "approve" }),
      ref: "ref",
    }),
    rewind: async (commit) => {
      assert.equal(this.running.size, 0, "the branch goes back while a job runs");
      this.beforeRewind();
      this.branch.length = this.branch.findLastIndex((entry) => entry.commit === commit) + 1;
      return [];
    },
  };

  get commitsOnBranch() {
    return this.branch.flatMap(commitsOf);
  }

  async run(jobs, signal) {
    const [job] = jobs;
    this.#admit(jobs);
    const started = { tip: this.driver.task.record.tip, record: job.step && this.driver.step(job.step).record };
    try {
      await new Promise((resolve, reject) => {
        const cancel = this.clock.after(this.random.between(1, 20) * MINUTE, resolve);
        // Some jobs miss the signal, and come back with a result that is stale.
        if (this.random.chance(0.7)) signal.addEventListener("abort", () => reject(cancel() ?? new Error("aborted")));
      });
    } finally {
      this.running.delete(job);
    }
    if (isRole(job.kind)) {
      addUsage(this.driver.db, job.taskId, job.id, { inputTokens: 1, outputTokens: 1, costUsd: 1, billed: true });
      this.spentUsd += 1;
      const until = this.random.pick([null, this.clock.now() + this.random.between(-5, 300) * MINUTE]);
      if (this.goesWrong(0.15)) return { kind: "unavailable", until, reason: "usage limit" };
    }
    // As a real move of the target is, a delivery is refused while a request is open.
    if (["deliver", "follow"].includes(job.kind) && nextRequest(this.driver.db, job.taskId))
      return { kind: "outcomes", outcomes: [] };
    if (job.kind === "land") return this.#land(jobs, signal);
    return { kind: "outcomes", outcomes: [{ job: job.id, event: this.#result(job, started) }] };
  }

  #admit(jobs) {
    const [job] = jobs;
    const { state, record } = this.driver.task;
    assert(state !== "abandoned" && state !== "complete", "a job starts in a task that has ended");
    if (isRole(job.kind))
      assert(this.spentUsd - record.renewedAt.costUsd < this.limits.cost_usd, "an agent starts over budget");
    for (const { step } of jobs.filter(({ step }) => step)) {
      assert(!this.landed.includes(step), `${step} is worked on after it has landed`);
      assert.equal(record.tip, record.checkedTip, `${step} builds on unchecked work`);
      const { spec } = this.driver.step(step);
      if (job.kind !== "coder" && job.kind !== "tick") continue;
      for (const needed of spec.dependsOn)
        assert.match(this.driver.step(needed).state, /completed|skipped/, `${step} starts before ${needed}`);
    }
    this.running.add(job);
    const building = [...this.running].filter(({ step, kind }) => step && kind !== "land");
    assert(building.length <= this.jobs, "more steps are under way than `jobs` allows");
  }

  #result(job, { tip, record }) {
    const { random } = this;
    const failed = (weight) => (this.goesWrong(weight) ? [CHECK] : []);
    switch (job.kind) {
      case "refiner":
        return {
          type: "REFINED",
          summary: "",
          questions: this.goesWrong() ? ["Which?"] : [],
          size: random.pick([undefined, "small", "medium", "large"]),
        };
      case "explorer":
      case "researcher":
        return { type: "REPORTED", summary: "" };
      case "outline":
      case "planner":
        return { type: "DRAFTED", problems: this.goesWrong() ? ["A cycle"] : [], outline: "" };
      case "load":
        if (this.goesWrong(0.5)) return { type: "LOADED", problems: ["A cycle"] };
        this.loadPlan();
        return { type: "LOADED", problems: [] };
      case "baseline":
        return { type: "BASELINED", checks: [CHECK], failed: failed(0.5) };
      case "coder":
      case "tick":
        return this.#code(job, tip, record);
      case "check":
        return this.#check(record);
      case "critic":
      case "reviewer":
      case "final-reviewer":
        return this.#review(job, record);
      case "verify":
      case "adopt":
        return this.#verify(job.kind === "adopt" ? this.stray : tip);
      case "undo":
        return { type: "UNDONE" };
      case "gardener":
        return {
          type: "GARDENED",
          summary: "",
          work: this.goesWrong() ? null : this.#commit(tip, { empty: random.chance(0.5) }),
        };
      case "deliver":
        return this.#deliver(tip);
      case "follow":
        return this.#follow(tip);
      default:
        assert.fail(`the simulation has no result for a ${job.kind} job`);
    }
  }

  #commit(base, truth) {
    const commit = `c${++this.#ids}`;
    this.commits.set(commit, truth);
    return { base, commit, tree: this.goesWrong() ? "a tree seen before" : commit, files: truth.empty ? [] : ["file"] };
  }

  #code(job, tip, record) {
    if (record.attempts > 0 && record.work)
      assert(this.commits.has(record.work.commit), "a repair starts from unknown work");
    const isTick = job.kind === "tick";
    const fault = !isTick && this.goesWrong() && this.random.pick(["agent", "question", "denied", "hook"]);
    const truth = {
      red: this.goesWrong(),
      weakens: !isTick && this.goesWrong(0.5),
      empty: isTick || this.goesWrong(0.3),
      fault,
    };
    return {
      type: "CODED",
      work: this.#commit(tip, truth),
      conflicted: false,
      coder: isTick ? null : { agent: job.agent, session: null, summary: "" },
      elapsedMs: this.clock.now() - job.startedAt,
      message: null,
      disputes: [],
      setback: fault ? { kind: fault, summary: fault, evidence: "" } : null,
    };
  }

  #check(record) {
    const { random } = this;
    const truth = this.commits.get(record.work.commit);
    truth.checked = true;
    const kind = (truth.red && "checks") || (truth.weakens && "guard") || null;
    return {
      type: "CHECKED",
      setback: kind && { kind, summary: kind, evidence: String(random.between(1, 3)) },
      disputed: [],
    };
  }

  #review(job, record) {
    const { random } = this;
    const others = ["revise", "revise", "needs-human", null, ...(job.kind === "reviewer" ? ["already-done"] : [])];
    const verdict = this.goesWrong() ? random.pick(others) : "approve";
    if (record) this.commits.get(record.work.commit).verdict = verdict;
    return {
      type: "REVIEWED",
      verdict: verdict && { verdict, summary: "", findings: [], upheld: [], agent: job.agent },
    };
  }

  #verify(commit) {
    const red = !this.green.has(commit) && this.goesWrong(0.5) ? [CHECK] : [];
    if (red.length === 0) this.green.add(commit);
    return { type: "VERIFIED", failed: red, evidence: red.join() };
  }

  #deliver(tip) {
    const { random } = this;
    assert(this.green.has(tip), "a tip is delivered on which the checks have not passed");
    if (this.goesWrong(0.5))
      return { type: "BLOCKED", obstacle: "an obstacle", weakened: random.pick([[], ["deletes a test"]]) };
    if (this.goesWrong(0.5))
      return { type: "DIVERGED", step: { kind: "sync", title: "Merge", brief: "", checks: [], merge: "theirs" } };
    return { type: "DELIVERED", merged: this.driver.task.record.intent.delivery === "merge", pullRequest: null };
  }

  #follow(tip) {
    const { random } = this;
    assert(this.green.has(tip), "a tip is pushed on which the checks have not passed");
    return random.pick([
      { type: "RESTED" },
      { type: "BLOCKED", obstacle: "an obstacle" },
      { type: "DELIVERED", merged: true, pullRequest: null },
      ...(this.goesWrong(0.5) ? [{ type: "ABANDON" }] : []),
      ...["ci", "comments"].map((kind) => ({
        type: "DIVERGED",
        step: { kind, title: "A round", brief: "", checks: [], merge: null },
      })),
    ]);
  }

  /** As a real landing does, it moves the branch only if its jobs still stand and nothing is asked of the runner. */
  #land(jobs, signal) {
    const { driver } = this;
    if (signal.aborted || nextRequest(driver.db, driver.taskId)) return { kind: "outcomes", outcomes: [] };
    if (this.goesWrong(0.1)) {
      this.stray = `stray${++this.#ids}`;
      driver.toTask({ type: "STRAYED", commit: this.stray });
      return { kind: "outcomes", outcomes: [] };
    }
    const commit = `tip${++this.#ids}`;
    const passed = driver.task.record.red.length > 0 && this.random.chance(0.5) ? [] : [CHECK];
    const outcomes = jobs.map((job) => {
      if (job.step) this.#mayLand(job.step);
      const kind = this.goesWrong(0.5) && this.random.pick(["conflict", "red-merge"]);
      return {
        job: job.id,
        event: kind
          ? { type: "BOUNCED", setback: { kind, summary: kind, evidence: "" } }
          : { type: "LANDED", commit: job.step ? `${commit}/${job.step}` : commit, passed },
      };
    });
    const landing = jobs.filter((_, index) => outcomes[index].event.type === "LANDED");
    if (landing.length === 0) return { kind: "outcomes", outcomes };
    if (driver.finish([{ job: null, event: { type: "ADVANCED", tip: commit, passed } }, ...outcomes])) {
      const steps = landing.flatMap(({ step }) => step ?? []);
      const reverted = steps.flatMap((step) => driver.step(step).spec.added?.reverts?.anchor ?? []);
      this.branch.push({ commit, steps, reverted });
      if (passed.length > 0) this.green.add(commit);
    }
    return { kind: "outcomes", outcomes: [] };
  }

  #mayLand(anchor) {
    const { spec, record } = this.driver.step(anchor);
    const earlier = this.driver.db.all(
      "SELECT anchor FROM steps WHERE task_id = ? AND status = 'in_progress'",
      this.driver.taskId,
    );
    const overtaken = earlier
      .map((each) => this.driver.step(each.anchor))
      .filter((step) => step.record.landingOrder < record.landingOrder);
    assert(!spec.added || overtaken.length === 0, `${anchor} lands again before a step that it followed`);
    const truth = this.commits.get(record.work.commit);
    const overrides = truth.approvedDespite ?? [];
    assert(truth.checked && !truth.red && !truth.fault, `${anchor} lands without green checks`);
    assert(!truth.weakens || overrides.includes("guard"), `${anchor} lands although it weakens the checks`);
    if (overrides.some((kind) => kind !== "guard") || (spec.verifyOnly && truth.empty)) return;
    const isReviewed = !this.driver.task.rules.off.includes("reviewer");
    if (truth.empty && !spec.added?.merge && !["comments", "revert"].includes(spec.added?.kind))
      assert.equal(truth.verdict, "already-done", `${anchor} completes with an empty change`);
    else if (isReviewed)
      assert.match(truth.verdict ?? "", /approve|already-done/, `${anchor} lands without an approval of this change`);
  }
}
