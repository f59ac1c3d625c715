import { expect, test } from "vitest";
import { CODER, NO_CEREMONY, project, ROADMAP, roadmapOf } from "../roadmap/support.js";
import { planOf, sandbox, until } from "../support/sandbox.js";
import { connect } from "./support.js";

test("the tool list is under 10 KB, and a long roadmap comes in pages", async () => {
  const lines = Array.from({ length: 60 }, (_, index) => `[ ] item-${index}`);
  const { client, call } = await connect(sandbox({ files: { [ROADMAP]: roadmapOf(lines) } }));

  const list = await client.listTools();
  const first = await call("list_roadmap");
  const second = await call("list_roadmap", { cursor: first.next_cursor });

  expect(JSON.stringify(list).length).toBeLessThan(10_000);
  expect(list.tools.map(({ name }) => name)).toEqual(
    expect.arrayContaining(["next_prepare", "next_work", "mark_phase", "set_dependencies", "mark_agent_unavailable"]),
  );
  expect(first.items).toHaveLength(50);
  expect(second.items).toHaveLength(10);
  expect(second.next_cursor).toBeNull();
});

test("the example that next_prepare gives is a plan whose checkpoint is run", async () => {
  const box = project(["[ ] idea"], { bare: ["idea"], files: { "todos/idea/requirements.md": "Greet.\n" } });
  const { call } = await connect(box);
  const [example] = /## Step 1.*succeeds/s.exec((await call("next_prepare", { slug: "idea" })).text);
  box.write({ "example.md": example });

  expect((await box.json("plan", "show", "example.md")).data.steps).toMatchObject([
    { checkpoints: [] },
    { checkpoints: [{ command: "node cli.js Ada" }] },
  ]);
});

test("each refusal has its code and says how to fix it, and changes nothing", async () => {
  const box = project(["[ ] idea", "[.] late (after: idea)", "[x] old"], {
    files: { "done/003-test-cleanup/a.md": "" },
  });
  box.commit({ [ROADMAP]: `${box.read(ROADMAP)}- [.] bare (after: old)\n` });
  const { call } = await connect(box);
  const replies = [
    ["next_work", { slug: "idea" }, /^ERROR: ITEM_NOT_READY\n.*NEXT: Call next_prepare/s],
    ["next_work", { slug: "late" }, /^ERROR: DEPS_UNSATISFIED\nlate waits for idea/],
    ["next_work", { slug: "bare" }, /^ERROR: NOT_PREPARED\n.*requirements.md/],
    ["next_work", { slug: "cleanup" }, /^ERROR: NOT_PREPARED\ncleanup is not on the roadmap/],
    ["next_work", { slug: "test-cleanup" }, /^COMPLETE: .*done\/003-test-cleanup/],
    ["next_work", { slug: "old", cwd: "/" }, /^COMPLETE:/],
    ["next_work", { slug: "../x" }, /^ERROR: INVALID_SLUG/],
    ["next_work", { slugg: "idea" }, /^ERROR: INVALID_ARGUMENT\n.*Did you mean "slug"/],
    ["next_prepare", { slug: null }, /^OK: Choose with the user.*idea/],
    ["set_dependencies", { slug: "idea", after: "late" }, /^ERROR: INVALID_ARGUMENT\n`after`: .*expected array/],
    ["set_dependencies", { slug: "idea", after: '["late"]' }, /^ERROR: CIRCULAR_DEP\n.* idea -> late -> idea\./],
    ["mark_phase", { slug: "late", phase: "build", status: "approved" }, /Use complete or pending/],
    ["mark_phase", { slug: "late", phase: "build", status: "complete" }, /^ERROR: STALE_JOB/],
    ["mark_phase", { slug: "../x", phase: "build", status: "complete" }, /^ERROR: INVALID_SLUG/],
    ["mark_phase", { job: 7 }, /^ERROR: STALE_JOB/],
    ["mark_phase", {}, /^ERROR: INVALID_ARGUMENT\nGive `job`/],
    ["mark_agent_unavailable", { agent: "claud" }, /Did you mean "claude"/],
    ["mark_agent_unavailable", { agent: "claude", unavailable_until: "5 pm" }, /ISO 8601/],
    ["start_run", {}, /^ERROR: NO_AGENT/],
  ];

  for (const [name, args, expected] of replies) {
    const { text, isError } = await call(name, args);
    expect(text).toMatch(expected);
    expect(isError).toBe(text.startsWith("ERROR"));
  }

  expect(box.git("rev-list", "--count", "main")).toBe("2");
});

test("a run in the background is followed, and carries on once a person's answer is passed on", async () => {
  const coder = `grep -q Blue "$PROMPT" && ${CODER} || result '{"questions":["Which colour?"]}'`;
  const box = sandbox({
    files: { "feature.md": planOf([]) },
    config: { checks: ["true"], roles: NO_CEREMONY },
    agent: { coder },
  });
  const { call } = await connect(box);
  const stopped = () =>
    until(async () => {
      const reply = await call("get_status", { task: "feature", wait_seconds: 15 });
      return !reply.running && reply;
    });

  for (const _ of [1, 2]) expect((await call("start_run", { task: "feature.md", merge: true })).task).toBe("feature");
  const { decisions } = await stopped();
  expect(decisions).toMatchObject([{ step: "step-1", message: expect.stringContaining("Which colour?") }]);
  await call("decide", { task: "feature", option: "answer", text: "Blue", decision: decisions[0].id });

  expect(await stopped()).toMatchObject({ status: "COMPLETE", merged: true, steps: [{ proven: true }] });
  expect(box.calls("coder")).toHaveLength(2);
});

test("what stops a detached runner reaches the caller", async () => {
  const { settled } = await connect(project(["[.] a"], { config: { setup: ["echo no registry; false"] } }));

  expect((await settled("next_work")).text).toMatch(/^ERROR: SETUP_FAILED\n.*no registry/s);
});

test("a caller reads the diff, undoes a step, asks for a change and cleans up", async () => {
  const box = sandbox({
    files: { "feature.md": planOf([], []) },
    config: { checks: ["true"], roles: NO_CEREMONY },
    agent: {},
  });
  await box.pawl("run", "feature.md");
  const { call } = await connect(box);

  expect((await call("get_diff", { task: "feature", step: "step-2" })).patch).toContain("+step-2");
  expect((await call("undo", { task: "feature", step: "step-2" })).undone).toEqual(["step-2"]);
  const revise = async () => (await call("revise", { task: "feature", text: "More" })).step;
  expect([await revise(), await revise()]).toEqual(["revise-1", "revise-1"]);
  await box.pawl("run", "feature", "--merge");
  expect(box.landed("main")).toEqual(["step-1", "revise-1"]);
  expect((await call("clean")).removed).toContainEqual({ task: "feature", kind: "branch", name: "pawl/feature" });
});
