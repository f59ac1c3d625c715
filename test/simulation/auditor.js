import assert from "node:assert/strict";
import { hasEnded } from "../../src/machines/states.ts";
import { lastEventId, listEvents } from "../../src/store/events.ts";
import { openJobs } from "../../src/store/jobs.ts";
import { progressOf } from "../../src/store/progress.ts";
import { nextRequest, resultOfRequest } from "../../src/store/requests.ts";

const isFinished = ({ status }) => status === "completed" || status === "skipped";

/** Holds the store to the promises, by its own tally of the events and by what the world knows to be true. */
export class Auditor {
  #after;
  /** Coder runs on each step since a person last stepped in, and steps added likewise. */
  #attempts = new Map();
  #added = 0;
  #rounds = 0;
  /** The requests that have no result yet, by id. */
  asked = new Map();

  constructor(driver, world, seen, trace) {
    Object.assign(this, { driver, world, seen, trace });
    this.#after = lastEventId(driver.db);
  }

  check() {
    const { db, taskId } = this.driver;
    const events = listEvents(db, taskId, { after: this.#after });
    if (events.length === 0) return;
    const progress = progressOf(db, taskId);
    for (const event of events) this.#tally(event, progress.task.rules);
    this.#after = events.at(-1).id;
    this.#checkBranch(progress);
    this.#checkOwners(progress);
    this.#checkRequests(events);
  }

  /** The runner has returned by itself, so either the task is over or it is plain what it waits for. */
  atRest() {
    const { task, decisions, steps } = progressOf(this.driver.db, this.driver.taskId);
    const isClaimed = steps.some(({ state }) => state.startsWith("claimed"));
    assert(
      hasEnded(task.state) ||
        nextRequest(this.driver.db, task.id) ||
        decisions.length > 0 ||
        isClaimed ||
        task.state === "following.resting",
      `the run stops in ${task.state} and asks nobody`,
    );
    if (!nextRequest(this.driver.db, task.id))
      for (const id of this.asked.keys()) assert(resultOfRequest(this.driver.db, id), "a request has vanished");
    if (hasEnded(task.state))
      assert.deepEqual([decisions, openJobs(this.driver.db, task.id)], [[], []], "an ended task has loose ends");
  }

  #tally(event, rules) {
    const { type, step, message, data } = event;
    this.trace?.(`${step ?? "task"} ${type} ${message}${data.to ? ` → ${data.to}` : ""}`);
    this.seen.events++;
    if (data.to) this.seen.states.add(`${step ? "step" : "task"}.${data.to}`);
    if (step) this.#tallyStep(event, rules);
    else this.#tallyTask(event, rules);
    if (type === "VERIFIED" && data.from === "executing.adopting" && data.to !== "executing.strayed") {
      this.world.branch.push({ commit: this.world.stray, steps: [] });
    }
  }

  #tallyStep({ type, step, message, data }, rules) {
    if (["RETRY", "ANSWER", "RESET", "UNDO", "REPLAY"].includes(type)) this.#attempts.delete(step);
    if (["RESET", "UNDO", "REPLAY"].includes(type)) this.world.latest.delete(step);
    if (type === "CODED") {
      this.#attempts.set(step, (this.#attempts.get(step) ?? 0) + (data.coder ? 1 : 0));
      this.world.latest.set(step, data.work.commit);
      assert(this.#attempts.get(step) <= rules.attempts, `${step} gets more attempts than its limit`);
    }
    if (message.startsWith("added:") && !/^rev(?:ise|ert)-/.test(step))
      assert(++this.#added <= Math.max(rules.revisions, 1), "more steps are added than the limit allows");
  }

  #tallyTask({ type, data }, rules) {
    if (["RETRY", "RESTORE"].includes(type)) this.#added = 0;
    if (type === "RETRY" && data.from === "following.waiting") this.#rounds = 0;
    if (type === "DIVERGED" && data.from === "following.watching" && data.to !== "following.waiting") {
      assert(++this.#rounds <= rules.followRounds, "a pull request gets more rounds than its limit");
      this.#added = 0;
    }
  }

  #checkBranch({ task, steps, counts, spending }) {
    const { world, driver } = this;
    const landed = steps.filter(({ status, commit }) => status === "completed" && commit?.startsWith("tip"));
    assert.equal(task.record.tip, world.tip, "the store and the branch disagree on the tip");
    assert.deepEqual(
      landed.map(({ anchor }) => anchor).sort(),
      world.landed.sort(),
      "the steps shown as landed are not those on the branch",
    );
    assert.equal(counts.completed, steps.filter(({ state }) => state === "completed").length);
    assert.equal(spending.billedUsd, world.spentUsd, "cost was lost or rewound");
    for (const { anchor, proven, commit, status } of steps) {
      assert(
        !proven || world.green.has(commit.split("/")[0]),
        `${anchor} is shown as proven, and no check passed on it`,
      );
      if (status !== "completed" && world.latest.has(anchor))
        assert.equal(driver.step(anchor).record.work?.commit, world.latest.get(anchor), `${anchor} lost its work`);
    }
    if (task.state === "complete")
      assert(steps.every(isFinished) && world.green.has(world.tip), "the task is complete, and its work is not");
  }

  /** A request that is said to be done has left its event, and none is refused for a fault of Pawl's. */
  #checkRequests(events) {
    const { db, taskId } = this.driver;
    const marks = { abandon: ["ABANDON"], restore: ["RESTORE"], revise: ["REVISE"], undo: ["UNDO", "REPLAY"] };
    for (const [id, { type }] of this.asked) {
      const result = resultOfRequest(db, id);
      if (!result) continue;
      this.asked.delete(id);
      assert.notEqual(result.refused?.code, "INTERNAL", result.refused?.message);
      if (result.refused) continue;
      this.seen.requests[type] = (this.seen.requests[type] ?? 0) + 1;
      const wasAbandoned = type === "abandon" && listEvents(db, taskId, { types: ["ABANDON"] }).length > 0;
      assert(
        wasAbandoned || events.some((event) => marks[type].includes(event.type)),
        `a ${type} is done, and did nothing`,
      );
    }
  }

  /** A step under way has exactly one job, or else one decision. No other step has either. */
  #checkOwners({ task, steps, decisions }) {
    const jobs = openJobs(this.driver.db, task.id);
    for (const { anchor, state, status } of steps) {
      const held = [jobs, decisions].map((list) => list.filter(({ step }) => step === anchor).length);
      const hasJob = status === "in_progress" && !state.startsWith("claimed");
      assert.deepEqual(
        held,
        [Number(hasJob), Number(status === "waiting")],
        `${anchor} is ${state} with ${held[0]} jobs and ${held[1]} decisions`,
      );
    }
    assert(jobs.filter(({ step }) => step === null).length <= 1, "the task has two jobs of its own");
  }
}
