import { expect, test } from "vitest";
import { isAlive, planOf, sandbox, until } from "../support/sandbox.js";
import { said } from "./cluster.js";
import { BUILD, hold, holder, SPEND, withServer } from "./scenario.js";

const setUp = withServer();
const temporal = { heartbeat_seconds: 8 };

test("a plan ends in the tree of a local run, although a worker and then the coordinator are killed mid-job", async () => {
  const files = { "feature.md": planOf([], [1], [1], [2, 3]) };
  const config = { checks: ["test ! -e half-done"] };
  const local = sandbox({ files, config, agent: {} });
  const coder = `
    if [ $PAWL_STEP = step-2 ] && [ ! -e "$OUT/victim" ]; then echo half > half-done; ${hold("victim")}; fi
    if [ $PAWL_STEP = step-4 ]; then ${hold("last")}; fi
    ${BUILD}; ${SPEND}`;
  const { box, cluster } = setUp({ files, config, agent: { coder }, temporal });
  const workers = { a: await cluster.startWorker("a"), b: await cluster.startWorker("b") };

  const first = cluster.start("run", "feature.md", "--merge");
  const victim = await holder(box, "victim");
  const survivor = victim.machine === "a" ? "b" : "a";
  workers[victim.machine].child.kill("SIGKILL");
  const last = await holder(box, "last");
  first.child.kill("SIGKILL");
  await first.done;
  const second = cluster.start("run", "feature.md", "--merge");
  await said(second, "coder");
  last.release();
  const run = await second.done;

  expect(run, run.stderr).toMatchObject({ code: 0, data: { state: "complete", merged: true } });
  expect(await local.json("run", "feature.md", "--merge")).toMatchObject({ code: 0 });
  // The settings name each sandbox's own paths.
  const treeOf = (repository) => repository.git("ls-tree", "-r", "main").replace(/.*pawl\.toml\n/, "");
  expect(treeOf(box)).toBe(treeOf(local));
  expect(box.landed("main").sort()).toEqual(["step-1", "step-2", "step-3", "step-4"]);
  const built = box.calls("coder").map(({ step }) => step);
  expect(built.sort()).toEqual(["step-1", "step-2", "step-2", "step-3", "step-4"]);
  expect(run.data.steps).toMatchObject(Array(4).fill({ proven: true, attempts: 1 }));
  expect(run.data.usage).toMatchObject({ input_tokens: 400, cost_usd: 1 });
  expect(first.streams.stderr).toContain(`${victim.machine} was lost; the coder job moves to ${survivor}`);
  expect(run.data.remote_jobs.filter(({ step, kind }) => step === "step-2" && kind === "coder")).toMatchObject([
    { place: survivor, status: "done" },
  ]);
  expect((await box.pawl("status", "feature")).stdout).toMatch(new RegExp(`step-4 .*coder on ${survivor}`));
  expect(cluster.remoteRefs()).toEqual(["refs/heads/main"]);
  expect(box.refs("refs/pawl")).toEqual([]);

  // The dead worker's agent lives on until a worker starts in that clone again.
  expect(isAlive(victim.pid)).toBe(true);
  const revived = await cluster.startWorker(victim.machine);
  const machine = cluster.machine(victim.machine);
  const [rescue] = machine.refs("refs/pawl/rescue");
  expect(isAlive(victim.pid)).toBe(false);
  expect(machine.git("show", `${rescue}:half-done`)).toBe("half");
  expect(revived.streams.stderr).toContain(rescue);
  revived.child.kill("SIGTERM");
  expect(await revived.done).toMatchObject({ code: 0 });
  expect(machine.git("worktree", "list").split("\n")).toHaveLength(1);
  expect(machine.refs("refs/pawl")).toEqual([rescue]);
});

test("the result of a worker that was frozen and replaced is refused, and kept on a ref", async () => {
  const coder = `echo "$MACHINE" > author; ${hold("$MACHINE")}; ${SPEND}`;
  const { box, cluster } = setUp({ agent: { coder }, temporal });
  const frozen = await cluster.startWorker("frozen");
  const running = cluster.start("run", "feature.md");
  const late = await holder(box, "frozen");
  await said(running, "the checks pass before any work");
  frozen.child.kill("SIGSTOP");
  try {
    late.release();
    await cluster.startWorker("other");
    await holder(box, "other");
  } finally {
    frozen.child.kill("SIGCONT");
  }
  await until(() => /\/work: (?:stopped|done)/.test(frozen.streams.stderr));
  expect((await box.json("status", "feature")).data.steps).toMatchObject([{ status: "in_progress", commit: null }]);
  (await holder(box, "other")).release();
  const run = await running.done;

  expect(run, run.stderr).toMatchObject({ code: 0, data: { usage: { cost_usd: 0.5 } } });
  expect(box.git("show", "pawl/feature:author")).toBe("other");
  expect(box.refs("refs/pawl").map((ref) => box.git("show", `${ref}:author`))).toEqual(["frozen"]);
  expect(cluster.remoteRefs()).toEqual(["refs/heads/main"]);
});

test("a job that ends while the coordinator is dead is not repeated, and what it said and spent counts once", async () => {
  const coder = `echo "said before"; ${hold("coder")}; echo "said after"; ${BUILD}; ${SPEND}`;
  const { box, cluster } = setUp({ agent: { coder } });
  const worker = await cluster.startWorker("a");
  const told = async () =>
    (await box.json("log", "feature")).data.events.filter(({ type }) => type === "text").map(({ message }) => message);
  const first = cluster.start("run", "feature.md");
  const { release } = await holder(box, "coder");
  await until(async () => (await told()).length > 0);
  first.child.kill("SIGKILL");
  await first.done;
  release();
  await said(worker, "/work: done");

  const run = await cluster.start("run", "feature").done;

  expect(run, run.stderr).toMatchObject({ code: 0, data: { usage: { cost_usd: 0.25 } } });
  expect(box.calls("coder")).toHaveLength(1);
  expect(await told()).toEqual(["said before", "said after"]);
});

test("Ctrl-C ends the worker's processes, and the next coder can read what they had written", async () => {
  const coder = `
    if [ ! -e "$OUT/coder" ]; then echo half > draft; ${hold("coder")}; fi
    git show "$(grep -o 'refs/pawl/rescue/[a-z0-9/]*' "$PROMPT"):draft" > recovered`;
  const { box, cluster } = setUp({ agent: { coder } });
  const worker = await cluster.startWorker("a");
  const first = cluster.start("run", "feature.md");
  const { pid } = await holder(box, "coder");

  first.child.kill("SIGINT");

  expect(await first.done).toMatchObject({ code: 130 });
  expect(isAlive(pid)).toBe(false);
  expect(cluster.remoteRefs()).toEqual(["refs/heads/main"]);
  worker.child.kill("SIGTERM");
  await worker.done;
  await cluster.startWorker("b");
  const run = await cluster.start("run", "feature").done;
  expect(run, run.stderr).toMatchObject({ code: 0, data: { steps: [{ attempts: 1 }] } });
  expect(box.git("show", "pawl/feature:recovered")).toBe("half");
});

test("a worker that is stopped hands its job on without waiting to be missed", async () => {
  const coder = `if [ $MACHINE = a ]; then ${hold("coder")}; fi; ${BUILD}`;
  const { box, cluster } = setUp({ agent: { coder }, temporal: { heartbeat_seconds: 3600 } });
  const worker = await cluster.startWorker("a");
  const running = cluster.start("run", "feature.md");
  const { pid } = await holder(box, "coder");
  await cluster.startWorker("b");

  worker.child.kill("SIGTERM");

  expect(await worker.done).toMatchObject({ code: 0 });
  expect(isAlive(pid)).toBe(false);
  const run = await running.done;
  expect(run, run.stderr).toMatchObject({ code: 0, data: { steps: [{ attempts: 1 }] } });
});

test("jobs that a dead coordinator left, and that nobody wants now, are ended by the next run", async () => {
  const { box, cluster } = setUp({ agent: { coder: `echo half > draft; ${hold("coder")}` } });
  await cluster.startWorker("a");
  const first = cluster.start("run", "feature.md");
  const { pid } = await holder(box, "coder");
  first.child.kill("SIGKILL");
  await first.done;
  await box.pawl("abandon", "feature");

  const run = await cluster.start("run", "feature").done;

  expect(run.data.state).toBe("abandoned");
  expect(isAlive(pid)).toBe(false);
  expect(box.refs("refs/pawl").map((ref) => box.git("show", `${ref}:draft`))).toEqual(["half"]);
  expect(cluster.remoteRefs()).toEqual(["refs/heads/main"]);
});
