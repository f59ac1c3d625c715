import { expect, test } from "vitest";
import { planOf, sandbox } from "../support/sandbox.js";
import { ok, refusal, shown, state, statuses, withPlan } from "./support.js";

const A = ["--worktree", "a"];
const FULL = planOf({
  lines: ["- [ ] Second task", "**Tests:**", "- [ ] A test", "**Checkpoint:**", "- [ ] It looks right"],
});

function batch(box, entries, ...flags) {
  const input = typeof entries === "string" ? entries : JSON.stringify(entries);
  return box.start(["state", "update", "feature.md", "step-1", ...A, "--batch", ...flags, "--json"], { input }).done;
}

test("an update with anything wrong in it changes nothing", async () => {
  const box = withPlan(FULL);
  await ok(state(box, "claim", ...A));
  const good = { kind: "task", ordinal: 0, status: "completed" };
  const batches = [
    [good, { ...good, ordinal: 2 }],
    [good, good],
    [good, { ...good, ordinal: 1, status: "deferred" }],
    [good, null],
    [],
    "{",
  ];
  const flags = ["0:completed", "1:done", "1:open"];
  const results = await Promise.all([
    ...batches.map((entries) => refusal(batch(box, entries))),
    refusal(state(box, "update", "step-1", ...A, "--task", "1:completed", "--test", "2:completed")),
    ...flags.map((flag) => refusal(state(box, "update", "step-1", ...A, "--task", flag))),
  ]);
  expect(results).toEqual([...Array(7).fill({ exit: 1, issue: "E047" }), ...Array(3).fill({ exit: 2, issue: "E047" })]);
  expect((await shown(box)).checklist_items.map(({ status }) => status)).toEqual(Array(4).fill("open"));
});

test("a deferral and its reason outlast the completion, and artifacts are counted and kept whole", async () => {
  const box = withPlan(FULL);
  await ok(state(box, "claim", ...A));
  const deferral = { kind: "checkpoint", number: 1, status: "deferred", reason: "needs a screen" };
  expect(await ok(batch(box, [deferral], "--complete-remaining"))).toMatchObject({ items_updated: 4 });
  const summary = "é✓".repeat(400);
  const record = () => ok(state(box, "artifact", "step-1", ...A, "--kind", "revision", "--summary", summary));
  expect((await record()).count).toBe(1);
  expect((await record()).count).toBe(2);
  await ok(state(box, "complete", "step-1", ...A));

  const plan = await shown(box);
  expect(plan.checklist_items.at(-1)).toMatchObject({ ...deferral, ordinal: 0 });
  expect(plan.steps[0].artifacts).toMatchObject(Array(2).fill({ kind: "revision", summary }));
  expect((await box.pawl("state", "show", "--checklist")).stdout).toContain(
    "[~] checkpoint 1: It looks right (needs a screen)",
  );
});

test("ticks and line ends are not drift; an edit is, until init takes it in", async () => {
  const text = planOf([], { after: [1], lines: ["- [ ] More"] }, [2]);
  const box = withPlan(text);
  await ok(state(box, "claim", ...A));
  await ok(state(box, "complete", "step-1", ...A, "--force"));
  box.write({ "feature.md": text.replace("[ ]", "[x]").replaceAll("\n", "\r\n") });
  await ok(state(box, "claim", ...A));

  box.write({ "feature.md": text.replace("Part 3", "Another part").replace("- [ ] More", "- [ ] Less") });
  expect(await refusal(state(box, "claim", "--worktree", "b"))).toEqual({ exit: 1, issue: "E048" });
  expect(await refusal(state(box, "complete", "step-2", ...A, "--force"))).toEqual({ exit: 1, issue: "E048" });
  await ok(state(box, "update", "step-2", ...A, "--task", "1:completed", "--allow-drift"));
  expect(await state(box, "show")).toMatchObject({ code: 0, issues: [{ code: "E048", severity: "warning" }] });

  expect((await ok(state(box, "init"))).changes).toEqual(["changed: step-2, step-3"]);
  expect(await ok(state(box, "init"))).toMatchObject({ already_initialized: true, step_count: 0, changes: [] });
  const plan = await shown(box);
  expect(statuses(plan)).toEqual({ "step-1": "completed", "step-2": "pending", "step-3": "pending" });
  expect(plan.steps[1].checklist.tasks_completed).toBe(0);
  expect(await ok(state(box, "claim", ...A))).toMatchObject({ anchor: "step-2" });
});

test("an uncommitted plan gets its ticks in place, also from completions that race", async () => {
  const text = planOf([], [], [], []);
  const box = sandbox();
  box.write({ "feature.md": text });
  const inits = await Promise.all([1, 2, 3, 4].map(() => ok(state(box, "init"))));
  expect(inits.filter(({ already_initialized }) => !already_initialized)).toHaveLength(1);
  await Promise.all(
    ["a", "b", "c", "d"].map(async (owner) => {
      const { anchor } = await ok(state(box, "claim", "--worktree", owner));
      await ok(state(box, "complete", anchor, "--worktree", owner, "--force"));
    }),
  );
  expect(box.read("feature.md")).toBe(text.replaceAll("[ ]", "[x]"));
});
