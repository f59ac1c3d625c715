import { join } from "node:path";
import { open, readPlan } from "pawl";
import { expect, onTestFinished, test } from "vitest";
import { planOf, sandbox } from "./support/sandbox.js";

async function openIn(box) {
  const pawl = await open({ cwd: box.root, env: box.env });
  onTestFinished(() => pawl.close());
  return pawl;
}

test("a program runs a plan, settles its decision and merges, and gets what the commands print", async () => {
  const coder = `if [ $PAWL_ATTEMPT = 1 ]; then result '{"questions":["Which?"]}'; else echo a > a.txt; fi`;
  const box = sandbox({ files: { "feature.md": planOf([]) }, config: { checks: ["true"] }, agent: { coder } });
  const pawl = await openIn(box);
  const events = [];

  const held = await pawl.run("feature.md", { onEvent: (event) => events.push(event) });

  expect(held).toEqual((await box.json("status", "feature")).data);
  expect(held.decisions).toMatchObject([{ step: "step-1", kind: "question" }]);
  expect(events).toEqual((await box.json("log", "feature")).data.events);
  await pawl.tell("feature", "keep it short");
  expect((await pawl.answer("feature", "the first", { step: "1" })).decisions).toEqual([]);
  expect(await pawl.run("feature")).toMatchObject({ state: "complete", merged: false });
  expect(box.prompt("coder", "step-1", 2)).toMatch(/the first[\s\S]*keep it short/);
  expect(await pawl.merge("feature")).toMatchObject({ merged: true });
  expect(await pawl.status()).toMatchObject({ tasks: [{ name: "feature", merged: true }] });
  expect(readPlan(join(box.root, "feature.md"))).toEqual((await box.json("plan", "show", "feature.md")).data);
});

test("a signal interrupts a run, and what the command fails at is an error with issues", async () => {
  const box = sandbox({ files: { "feature.md": planOf([]) }, agent: { coder: 'touch "$OUT/begun"; sleep 100' } });
  const pawl = await openIn(box);
  const stop = new AbortController();

  const running = pawl.run("feature.md", { signal: stop.signal });
  await box.signal("begun");
  await expect(pawl.run("feature")).rejects.toMatchObject({ issues: [{ code: "TASK_RUNNING" }] });
  stop.abort();

  expect(await running).toMatchObject({ state: "executing", steps: [{ attempts: 0 }] });
  await expect(pawl.status("featur")).rejects.toMatchObject({ issues: [{ code: "TASK_NOT_FOUND" }] });
  await expect(pawl.run("feature", { jobs: 0 })).rejects.toMatchObject({ issues: [{ code: "USAGE" }] });
  expect(await pawl.abandon("feature", "not now")).toMatchObject({ state: "abandoned" });
  await expect(pawl.run("feature")).rejects.toMatchObject({
    issues: expect.arrayContaining([expect.objectContaining({ code: "ABANDONED" })]),
  });
});

test("a program can read, change and tidy up finished work", async () => {
  const box = sandbox({ files: { "feature.md": planOf([], []) }, config: { checks: ["true"], jobs: 1 }, agent: {} });
  const pawl = await openIn(box);
  await pawl.run("feature.md");

  expect(await pawl.undo("feature", { step: "1" })).toMatchObject({ undone: ["step-1"], replayed: ["step-2"] });
  expect(await pawl.revise("feature", "One more")).toMatchObject({ step: "revise-1" });
  expect((await pawl.diff("feature")).files).toEqual(["step-2.txt"]);
  expect(await pawl.log("feature", { step: "2" })).toEqual((await box.json("log", "feature", "--step", "2")).data);
  expect(box.read((await pawl.report("feature")).file, "/")).toContain("One more");
  await pawl.restore("feature", (await pawl.checkpoints("feature")).checkpoints[0].id);
  await pawl.abandon("feature");
  expect(await pawl.clean({ dryRun: true, all: true })).toMatchObject({ dry_run: true, kept: [] });
});

test("a flag that is unknown or of the wrong kind is refused, and nothing runs", async () => {
  const box = sandbox({ files: { "feature.md": planOf([]) }, config: { checks: ["true"] }, agent: {} });
  const pawl = await openIn(box);

  await expect(pawl.run("feature.md", { merge: true, dry_run: true })).rejects.toThrow('Did you mean "dryRun"');
  await expect(pawl.run("feature.md", { merge: "no" })).rejects.toMatchObject({ code: "USAGE" });
  await expect(pawl.run("feature.md", { skip: "step-1" })).rejects.toMatchObject({ code: "USAGE" });
  await expect(open({ cwd: box.root, environment: box.env })).rejects.toMatchObject({ code: "USAGE" });
  expect(await pawl.status()).toEqual({ tasks: [] });
});

test("a flag that the task has kept is turned off by false, and by no other flag's", async () => {
  const box = sandbox({ files: { "feature.md": planOf([]) }, config: { checks: ["true"] }, agent: {} });
  const pawl = await openIn(box);
  box.write({ "step-1.txt": "mine\n" });
  await pawl.run("feature.md", { merge: true });

  expect((await pawl.run("feature", { pr: false })).decisions).toMatchObject([{ kind: "delivery" }]);
  box.git("clean", "--force", "--quiet");

  expect(await pawl.run("feature", { merge: false })).toMatchObject({ state: "complete", merged: false });
});

test.each([
  [
    "throws",
    (error) => () => {
      throw error;
    },
  ],
  ["rejects", (error) => () => Promise.reject(error)],
])("a listener that %s interrupts the run, and the call throws its error", async (_, listenerFor) => {
  const box = sandbox({
    files: { "feature.md": planOf([]) },
    config: { checks: ["true"] },
    agent: { coder: "sleep 60" },
  });
  const pawl = await openIn(box);
  const error = new Error("mine");

  await expect(pawl.run("feature.md", { merge: true, onEvent: listenerFor(error) })).rejects.toBe(error);
  expect((await pawl.status("feature")).standing).toBe("stopped");
});

test("a call after close is refused, and changes nothing", async () => {
  const box = sandbox({ files: { "feature.md": planOf([]) }, config: { checks: ["true"] }, agent: {} });
  const pawl = await open({ cwd: box.root, env: box.env });
  await pawl.run("feature.md");
  await pawl.close();

  await expect(pawl.merge("feature")).rejects.toThrow("after close");
  expect((await box.json("status", "feature")).data.standing).toBe("complete");
});
