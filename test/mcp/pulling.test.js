import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { documentsOf, NO_CEREMONY, project, ROADMAP, roadmapOf, subjects } from "../roadmap/support.js";
import { isAlive, planOf, until } from "../support/sandbox.js";
import { connect, honestly } from "./support.js";

test("the SDK's client takes three items from pending to merged, with no agent installed", async () => {
  const box = project(["[ ] last", "[ ] a", "[ ] b"], { bare: ["a", "b"] });
  const { call, settled, work } = await connect(box);
  await call("set_dependencies", { slug: "last", after: ["a", "b"] });
  expect((await call("next_work")).code).toBe("NO_READY_ITEMS");

  expect((await call("next_prepare", { slug: "last" })).text).toMatch(/^PREPARED:/);
  for (const [path, text] of Object.entries(documentsOf("a"))) {
    expect((await call("next_prepare", { slug: "a" })).text).toContain(`Write ${path}`);
    box.write({ [path]: text });
  }
  expect((await call("next_prepare", { slug: "a" })).text).toMatch(/^PREPARED:/);
  for (const result of [{ summary: "Build b." }, { plan: planOf([]) }]) {
    const { job } = await settled("next_prepare", { slug: "b", hitl: false });
    await call("mark_phase", { job: job.id, result });
  }
  expect((await settled("next_prepare", { slug: "b", hitl: false })).text).toMatch(/^PREPARED:/);

  const seen = {};
  const last = await work((job) => {
    seen[job.task] ??= readdirSync(job.worktree);
    return honestly(job);
  });

  expect(last.text).toMatch(/^COMPLETE:/);
  expect(seen.last).toEqual(expect.arrayContaining(["a-step-1.txt", "b-step-1.txt"]));
  expect(box.read(ROADMAP)).toBe(roadmapOf(["[x] last", "[x] a", "[x] b"]));
  expect(subjects(box).filter((subject) => subject.includes("(b)"))).toEqual(
    ["ready", "in-progress", "done"].map((mark) => `roadmap(b): mark ${mark}`),
  );
  expect((await call("next_work", { slug: "last" })).text).toMatch(/^COMPLETE: last is merged into main/);
  expect(box.git("worktree", "list").split("\n")).toHaveLength(1);
});

test("two callers never get the same job, or the same worktree", async () => {
  const box = project(["[.] a", "[.] b"], { files: documentsOf("a", planOf([], [])) });
  const callers = await Promise.all([connect(box), connect(box)]);

  const jobs = await Promise.all([callers[0].take(), callers[1].take(), callers[1].take()]);

  expect(jobs.map(({ task, step }) => `${task} ${step}`).sort()).toEqual(["a step-1", "a step-2", "b step-1"]);
  expect(new Set(jobs.map(({ worktree }) => worktree)).size).toBe(3);
  expect(await callers[0].call("next_work")).toMatchObject({ status: "WAIT", held: [jobs[0].id] });
  expect((await callers[0].call("next_work", { job: jobs[0].id })).job).toEqual(jobs[0]);
  expect(subjects(box)).toEqual(["roadmap(a): mark in-progress", "roadmap(b): mark in-progress"]);
});

test("a caller that lies lands nothing, and no check runs where it could still write", async () => {
  const check = 'echo "$PWD" >> "$OUT/checked-in"; test ! -e broken';
  const box = project(["[.] a"], { config: { checks: [check], limits: { attempts: 2 } } });
  const { call, work } = await connect(box);
  const jobs = [];

  const last = await work((job) => {
    // First it does nothing and approves that. Then it breaks the check.
    if (jobs.push(job) > 2) box.write({ broken: "" }, job.worktree);
    box.write({ "checked-in": "" }, box.out);
    return { summary: "All tests pass.", verdict: "approve" };
  });

  expect(jobs.map(({ role }) => role)).toEqual(["coder", "reviewer", "coder"]);
  expect(last).toMatchObject({ status: "WAIT", decisions: [{ task: "a", step: "step-1" }] });
  const checkedIn = box.read("checked-in", box.out).trim().split("\n");
  expect(checkedIn[0]).toContain("slot-");
  expect(checkedIn).not.toContain(jobs[2].worktree);
  expect((await call("decide", { task: "a", option: "approve" })).code).toBe("NOT_AN_OPTION");
  expect(box.landed("main")).toEqual([]);
  expect(box.landed("pawl/a")).toEqual([]);
  expect(box.read(ROADMAP)).toBe(roadmapOf(["[>] a"]));
});

test("slug, phase and status drive the repair loop, and a repeat is ignored", async () => {
  const box = project(["[.] a"]);
  const { call, take, settled } = await connect(box);
  const mark = (phase, status, result) => call("mark_phase", { slug: "a", phase, status, result });

  const first = await take();
  honestly(first);
  expect((await mark("review", "approved")).code).toBe("STALE_JOB");
  await mark("build", "complete", { usage: { input_tokens: 10 } });
  const review = await take();
  expect(await mark("build", "complete")).toMatchObject({ status: "OK", repeat: true });
  expect(await call("mark_phase", { job: first.id, result: { verdict: "approve" } })).toMatchObject({ repeat: true });
  await mark("review", "changes_requested", { findings: ["Say hello"] });
  const repair = await take();
  box.write({ "hello.txt": "hello\n" }, repair.worktree);
  await mark("review", "pending");
  await take();
  await mark("review", "approved");

  expect(review.role).toBe("reviewer");
  expect(repair.role).toBe("coder");
  expect(repair.prompt).toContain("Say hello");
  expect((await settled("next_work", { slug: "a" })).status).toBe("COMPLETE");
  expect(box.read("hello.txt")).toBe("hello\n");
  expect((await call("get_status", { task: "a" })).usage.input_tokens).toBe(10);
});

test("a job that was lost with its caller is handed out again, elsewhere, with its work rescued", async () => {
  const box = project(["[.] a"]);
  const gone = await connect(box);
  const lost = await gone.take();
  box.write({ "half.txt": "half\n" }, lost.worktree);
  process.kill(gone.pid, "SIGKILL");
  await until(() => !isAlive(gone.pid));
  const { call, take, work } = await connect(box);

  const again = await take();
  box.write({ "late.txt": "late\n" }, lost.worktree);

  expect(again).toMatchObject({ step: "step-1", attempt: 1, prompt: expect.stringContaining("refs/pawl/rescue/a/") });
  expect((await call("mark_phase", { job: lost.id, result: {} })).code).toBe("STALE_JOB");
  await call("mark_phase", { job: again.id, result: honestly(again) });
  await work();
  const isWork = (path) => path.endsWith(".txt");
  expect(box.files("main").filter(isWork)).toEqual(["a-step-1.txt"]);
  const rescued = box.refs("refs/pawl/rescue").flatMap((ref) => box.files(ref).filter(isWork));
  expect(rescued.sort()).toEqual(["half.txt", "late.txt"]);
});

test("an agent at its limit gives its job to the next, at no attempt", async () => {
  const box = project(["[.] a"], { config: { roles: { ...NO_CEREMONY, default: ["gemini", "claude"] } } });
  const { call, take } = await connect(box);

  expect((await take()).agent).toBe("gemini");
  await call("mark_agent_unavailable", { agent: "gemini", reason: "rate_limited" });
  expect(await take()).toMatchObject({ agent: "claude", attempt: 1 });
  await call("mark_agent_unavailable", { agent: "claude", unavailable_until: "2999-01-01T00:00:00" });

  expect((await call("next_work")).text).toMatch(/^WAIT:.*claude is unavailable until 2999-01-01T00:00:00.000Z/s);
});
