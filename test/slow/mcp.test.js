import { join } from "node:path";
import { expect, test } from "vitest";
import { connect, honestly, runnerOf, runners } from "../mcp/support.js";
import { documentsOf, project, ROADMAP, roadmapOf } from "../roadmap/support.js";
import { planOf, sandbox, until } from "../support/sandbox.js";

test("a lease runs from when the job is taken, and a report after its end is refused", async () => {
  const box = project(["[.] a"], { config: { checks: [], limits: { job_minutes: 0.01 } } });
  const [frozen, other] = await Promise.all([connect(box), connect(box)]);

  const first = await frozen.take();
  const second = await other.take();

  expect(second).toMatchObject({ step: first.step, attempt: 1 });
  expect(second.worktree).not.toBe(first.worktree);
  expect(Date.parse(second.expires_at)).toBeGreaterThan(Date.parse(first.expires_at));
  expect((await frozen.call("mark_phase", { job: first.id })).text).toMatch(/^ERROR: STALE_JOB\n.*lease has ended/);
});

test("a job outlives its runner, which ends once nobody pulls, and `pawl run` takes the task over", async () => {
  const box = project(["[.] a"], { files: documentsOf("a", planOf([], [1])), agent: {} });
  const { client, call, take } = await connect(box);
  const job = await take();
  const result = honestly(job);
  process.kill(runnerOf(box, "a"), "SIGKILL");
  await until(() => runners(box).length === 0);

  await call("mark_phase", { job: job.id, result });
  expect(await take()).toMatchObject({ role: "reviewer", prompt: expect.stringContaining("a-step-1.txt") });
  await client.close();
  await until(() => runners(box).length === 0);

  expect((await box.pawl("run", "--all")).code).toBe(0);
  expect(box.calls().map(({ role, step }) => `${role} ${step}`)).toEqual([
    "reviewer step-1",
    "coder step-2",
    "reviewer step-2",
  ]);
});

test("without a person, Pawl's own agents prepare an item, and then work through the roadmap", async () => {
  const planner = `result '${JSON.stringify({ plan: planOf([]) })}'`;
  const box = project(["[ ] a"], { bare: ["a"], agent: { planner } });
  const { client, call, settled } = await connect(box);

  expect((await settled("next_prepare", { hitl: false })).text).toMatch(/^PREPARED: a is ready/);
  await call("start_run");
  await client.close();

  await until(() => box.read(ROADMAP) === roadmapOf(["[x] a"]));
  expect(box.calls().map(({ role }) => role)).toEqual(["refiner", "planner", "coder", "reviewer"]);
});

test("a caller plays every role of a plain plan, and repairs a conflict in its worktree", async () => {
  const box = sandbox({ files: { "feature.md": planOf([], []), "shared.txt": "old\n" }, config: { checks: ["true"] } });
  const { call, take, work } = await connect(box);
  await call("start_run", { task: "feature.md", merge: true, by_caller: true });
  for (const { id, step, worktree } of [await take(), await take()]) {
    box.write({ "shared.txt": `${step}\n` }, worktree);
    await call("mark_phase", { job: id });
  }
  const conflicts = [];

  const last = await work(
    (job) => {
      const { role, worktree } = job;
      if (role === "coder") conflicts.push(box.read("shared.txt", worktree));
      if (role === "coder") box.write({ "shared.txt": "both\n" }, worktree);
      else box.write({ "README.md": `by the ${role}\n`, "smuggled.js": "" }, worktree);
      return role === "coder" ? {} : honestly(job);
    },
    { slug: "feature" },
  );

  expect(last.text).toMatch(/^COMPLETE: feature is merged into main/);
  expect(conflicts).toEqual([expect.stringContaining("<<<<<<<")]);
  expect(["shared.txt", "README.md", "smuggled.js"].map((path) => box.read(path))).toEqual([
    "both\n",
    "by the gardener\n",
    null,
  ]);
});

test("a call that is held up by a git hook answers, and its repeat finds the change made once", async () => {
  const box = project(["[ ] a", "[ ] b"]);
  box.script("pre-commit", 'until [ -e "$OUT/go" ]; do sleep 0.05; done', join(box.root, ".git/hooks"));
  const { call } = await connect(box);
  const set = () => call("set_dependencies", { slug: "b", after: ["a"] });

  expect((await set()).text).toMatch(/^WAIT:/);
  box.write({ go: "" }, box.out);

  expect((await set()).text).toMatch(/^OK:/);
  expect(box.git("rev-list", "--count", "main")).toBe("2");
});

test("the job of a task that is abandoned is refused, and its work is kept", async () => {
  const box = project(["[.] a"]);
  const { call, take, settled } = await connect(box);
  const job = await take();
  honestly(job);

  await call("decide", { task: "a", option: "abandon" });

  expect((await call("mark_phase", { job: job.id })).code).toBe("STALE_JOB");
  expect(box.refs("refs/pawl/rescue").flatMap((ref) => box.files(ref))).toContain("a-step-1.txt");
  expect((await settled("next_work")).code).toBe("NO_READY_ITEMS");
  expect(box.read(ROADMAP)).toEqual(roadmapOf(["[ ] a"]));
});
