import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { planOf, until } from "../support/sandbox.js";
import { anchors, ok, refusal, shown, state, statuses, withPlan } from "./support.js";

const A = ["--worktree", "a"];
const B = ["--worktree", "b"];
const TWENTY = Array.from({ length: 20 }, (_, index) => index);

test("a plan is worked through by its verbs, and status agrees that the steps are only declared", async () => {
  const box = withPlan();
  expect(await ok(state(box, "init"))).toMatchObject({
    plan_path: "feature.md",
    plan_hash: createHash("sha256").update(box.read("feature.md")).digest("hex"),
    already_initialized: false,
    step_count: 2,
    dep_count: 1,
    checklist_count: 2,
  });
  const claim = await ok(box.json("state", "claim", "feature", ...A));
  expect(claim).toMatchObject({
    anchor: "step-1",
    step_index: 0,
    reclaimed: false,
    remaining_ready: 0,
    total_remaining: 1,
  });
  expect(Date.parse(claim.lease_expires) - Date.now()).toBeGreaterThan(7000_000);
  expect(Date.parse(claim.lease_expires) - Date.now()).toBeLessThanOrEqual(7200_000);
  expect(await ok(state(box, "claim", ...B))).toMatchObject({
    claimed: false,
    all_completed: false,
    total_remaining: 2,
  });

  expect(await box.pawl("state", "start", "feature.md", "#step-1", ...A, "-q")).toMatchObject({ code: 0, stdout: "" });
  expect(await refusal(state(box, "complete", "step-1", ...A))).toEqual({ exit: 1, issue: "E051" });
  await ok(state(box, "update", "step-1", ...A, "--task", "1:completed"));
  expect(await ok(state(box, "complete", "step-1", ...A))).toMatchObject({
    completed: true,
    all_steps_completed: false,
  });
  await ok(state(box, "complete", "step-1", ...A));
  await ok(state(box, "claim", ...B));
  await ok(state(box, "complete", "step-2", ...B, "--force", "--reason", "checked by hand"));

  expect(await ok(state(box, "claim", ...B))).toMatchObject({ claimed: false, all_completed: true });
  const { plan } = await ok(state(box, "show", ...A));
  expect(plan.status).toBe("done");
  expect(plan.steps[1]).toMatchObject({
    claimed_by: "b",
    complete_reason: "checked by hand",
    checklist: { tasks_completed: 1 },
  });
  expect((await ok(box.json("status", "feature"))).steps).toMatchObject(
    Array(2).fill({ status: "completed", proven: false }),
  );
});

test("20 processes that race for 8 steps, on a store that does not exist yet, make exactly 8 claims", async () => {
  const box = withPlan(planOf(...Array(8).fill([])));
  const claims = await Promise.all(TWENTY.map((n) => ok(state(box, "claim", "--worktree", `agent-${n}`))));
  const won = claims.flatMap((claim, n) => (claim.claimed ? [[claim.anchor, `agent-${n}`]] : []));
  expect(won.sort()).toEqual((await shown(box)).steps.map((step) => [step.anchor, step.claimed_by]));
  expect(won).toHaveLength(8);
});

test("20 processes that update different steps lose nothing", async () => {
  const box = withPlan(planOf(...Array(20).fill([])));
  await ok(state(box, "init"));
  await Promise.all(
    TWENTY.map(async (n) => {
      const { anchor } = await ok(state(box, "claim", "--worktree", `agent-${n}`));
      await ok(state(box, "update", anchor, "--worktree", `agent-${n}`, "--task", "1:completed"));
    }),
  );
  expect((await shown(box)).checklist_items.map(({ status }) => status)).toEqual(Array(20).fill("completed"));
});

test("a worker that slept past its lease is refused, both before and after its step is taken", async () => {
  const box = withPlan();
  const { lease_expires } = await ok(state(box, "claim", ...A, "--lease-duration", "0.05"));
  await until(() => Date.now() > Date.parse(lease_expires));
  const writes = [
    ["start"],
    ["heartbeat"],
    ["update", "--all", "completed"],
    ["artifact", "--kind", "k", "--summary", "s"],
    ["complete", "--force"],
  ];
  const tryAll = () =>
    Promise.all(writes.map(([verb, ...flags]) => refusal(state(box, verb, "step-1", ...A, ...flags))));

  expect(await tryAll()).toEqual(writes.map(() => ({ exit: 1, issue: "E049" })));
  expect(anchors((await ok(state(box, "ready"))).expired_claim)).toEqual(["step-1"]);
  expect(await ok(state(box, "claim", ...B))).toMatchObject({ anchor: "step-1", reclaimed: true });
  await ok(state(box, "complete", "step-1", ...B, "--force"));
  expect(await refusal(state(box, "complete", "step-1", ...A))).toEqual({ exit: 1, issue: "E049" });
});

test("of two processes with one owner's name, only the later token holds", async () => {
  const box = withPlan();
  const first = await ok(state(box, "claim", ...A));
  const second = await ok(state(box, "claim", ...A));
  expect(second).toMatchObject({ anchor: "step-1", reclaimed: true });
  expect(await refusal(state(box, "complete", "step-1", ...A, "--force", "--token", first.token))).toEqual({
    exit: 1,
    issue: "E049",
  });
  const renewed = await ok(
    state(box, "heartbeat", "step-1", ...A, "--token", second.token, "--lease-duration", "9000"),
  );
  expect(renewed.lease_expires > second.lease_expires).toBe(true);
});

test("release checks the owner, and reset reopens what was deferred but not what was completed", async () => {
  const box = withPlan(planOf({ lines: ["- [ ] Another"] }));
  await ok(state(box, "claim", ...A));
  const input = JSON.stringify([{ kind: "task", ordinal: 1, status: "deferred", reason: "later" }]);
  await ok(
    box.start(["state", "update", "feature", "1", ...A, "--batch", "--complete-remaining", "--json"], { input }).done,
  );

  expect(await refusal(state(box, "release", "step-1"))).toEqual({ exit: 2, issue: "USAGE" });
  expect(await refusal(state(box, "release", "step-1", ...B))).toEqual({ exit: 1, issue: "E049" });
  expect(await ok(state(box, "claim", ...B, "--force"))).toMatchObject({ anchor: "step-1", reclaimed: true });
  expect(await ok(state(box, "release", "step-1", "--force"))).toMatchObject({ released: true, was_claimed_by: "b" });
  expect(await refusal(state(box, "release", "step-1", ...B))).toEqual({ exit: 1, issue: "E050" });
  await ok(state(box, "reset", "step-1"));
  const plan = await shown(box);
  expect(statuses(plan)).toEqual({ "step-1": "pending" });
  expect(plan.checklist_items.map(({ status }) => status)).toEqual(["completed", "open"]);
});

test("a mistyped plan or step is an error that names the nearest, even when there is only one", async () => {
  const box = withPlan();
  await ok(state(box, "init"));
  const [plan, step] = await Promise.all([
    box.json("state", "claim", "featur", ...A),
    state(box, "start", "step-9", ...A),
  ]);
  expect(plan).toMatchObject({ code: 2, command: "state claim", status: "error" });
  expect(plan.issues[0].message).toContain('Did you mean "feature"?');
  expect(step).toMatchObject({ code: 2, issues: [{ code: "E059" }] });
});
