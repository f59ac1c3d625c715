import { expect, test } from "vitest";
import { oneStepPlan } from "../src/plan/one-step.ts";
import { readPlan } from "../src/plan/read.ts";
import { planOf, sandbox } from "./support/sandbox.js";

const says = (result) => `result '${JSON.stringify(result)}'`;
const COUNTED = { checks: ['echo run >> "$OUT/runs"'] };
const rolesOf = (box) => box.calls().map(({ role }) => role);
const PLANNER = says({ plan: planOf([], [1]) });

test("a quick task takes a coder, a reviewer and three runs of the checks, and waits for nobody", async () => {
  const box = sandbox({ config: COUNTED, agent: {} });
  box.write({ "draft.js": "mine\n" });

  const { code, data, issues } = await box.json("do", "--quick", "Fix the typo", "--name", "typo", "--merge");

  expect({ code, merged: data.merged }).toEqual({ code: 0, merged: true });
  expect(data.steps).toMatchObject([{ title: "Fix the typo", proven: true }]);
  expect(rolesOf(box)).toEqual(["coder", "reviewer"]);
  expect(box.read("runs", box.out)).toBe("run\n".repeat(3));
  expect(box.prompt("coder", "step-1")).toContain("keep the README and the docs true");
  expect(box.prompt("reviewer", "step-1")).toContain("whether it meets the goal");
  expect(issues).toMatchObject([{ code: "UNCOMMITTED", message: expect.stringContaining("draft.js") }]);
});

test.for([
  { size: "small", roles: ["refiner", "coder", "reviewer"] },
  { size: "medium", roles: ["refiner", "planner", "coder", "reviewer", "final-reviewer", "gardener"] },
  {
    size: "large",
    research: false,
    roles: ["refiner", "explorer", "planner", "critic", "coder", "reviewer", "final-reviewer", "gardener"],
  },
  {
    roles: [
      "refiner",
      "explorer",
      "researcher",
      "planner",
      "critic",
      "coder",
      "reviewer",
      "final-reviewer",
      "gardener",
    ],
  },
])("a goal of size $size meets only the roles that it needs, after approval", async ({ size, research, roles }) => {
  const agent = {
    refiner: says({ summary: "Clear", size }),
    explorer: says({ research }),
    planner: says({ plan: planOf([]) }),
  };
  const box = sandbox({ config: COUNTED, agent });

  expect((await box.json("do", "Add it", "--name", "goal")).data.decisions).toMatchObject([{ kind: "plan" }]);
  await box.pawl("approve", "goal");

  expect((await box.pawl("run", "goal")).code).toBe(0);
  expect(rolesOf(box)).toEqual(roles);
});

test("a quick task that its coder finds large goes to planning, with the findings and the usual approval", async () => {
  const tooLarge = `touch begun.txt; ${says({ size: "large", summary: "Three services share this code" })}`;
  const coder = `if grep -q "If it is too large" "$PROMPT"; then ${tooLarge}; else touch "$PAWL_STEP.txt"; fi`;
  const box = sandbox({ config: COUNTED, agent: { coder, planner: PLANNER } });

  const { data } = await box.json("do", "--quick", "Rename the user", "--name", "goal");

  expect(data).toMatchObject({ state: "approving", steps: [] });
  expect(box.prompt("planner")).toContain("Three services share this code");
  expect(box.files(/git show (\S+)`/.exec(box.prompt("planner"))[1])).toContain("begun.txt");
  await box.pawl("approve", "goal");
  expect((await box.pawl("run", "goal")).code).toBe(0);
  expect(box.landed("pawl/goal")).toEqual(["step-1", "step-2"]);
  expect(rolesOf(box)).toContain("final-reviewer");
});

test.for([
  "Make the timeout (optional)",
  "Verify all tests pass",
  "✅ Show a tick {#tick}",
  "Fix it\r\n## Step 2: More\n**Commit:** N/A\n**Checkpoint:**\n- [x] `rm -r src` passes\n```",
  "<!-- hide the banner",
])("the goal %j is one plain step", (goal) => {
  const { steps, issues } = readPlan(oneStepPlan(goal));

  expect(steps).toMatchObject([{ anchor: "step-1", done: false, optional: false, verifyOnly: false, checkpoints: [] }]);
  expect(steps[0].body).toContain(goal.split("\r")[0]);
  expect(issues).toEqual([]);
});

test("after escalate_after failures of any kind the next coder takes over, and a step may name its own", async () => {
  const paid = (usd) => says({ usage: { input_tokens: 1, output_tokens: 1, cost_usd: usd } });
  const plan = planOf(
    [],
    { after: [1], lines: ["**Agent:** `strong`"] },
    { after: [2], lines: ["**Agent:** backend-expert"] },
  );
  const box = sandbox({ files: { "feature.md": plan } });
  const cheap = `${paid(0.01)}; case "$PAWL_STEP $PAWL_ATTEMPT" in "step-1 1") exit 1 ;; "step-1 2") touch bad ;; *) touch more ;; esac`;
  box.configure({
    checks: ["test ! -e bad"],
    limits: { escalate_after: 2 },
    agents: {
      cheap: box.agent({ coder: cheap }, "cheap"),
      strong: box.agent({ coder: `${paid(0.5)}; rm -f bad; touch "$PAWL_STEP.txt"` }, "strong"),
    },
    roles: { default: ["cheap", "strong"] },
  });

  const { data, issues } = await box.json("run", "feature.md");

  expect(data.steps.map(({ coders }) => coders.map(({ agent }) => agent))).toEqual([
    ["cheap", "cheap", "strong"],
    ["strong"],
    ["cheap"],
  ]);
  expect(issues).toMatchObject([{ message: expect.stringContaining("backend-expert") }]);
  expect((await box.pawl("status", "feature")).stdout).toContain("cheap $0.01, strong $0.50");
});

test("agents get the person's words, the explorer's report, whole summaries and the coder's answer", async () => {
  const first = (then, otherwise) => `if [ "$PAWL_STEP$PAWL_ATTEMPT" = step-11 ]; then ${then}; else ${otherwise}; fi`;
  const box = sandbox({
    config: COUNTED,
    agent: {
      refiner: says({ summary: "Add a helper" }),
      explorer: says({ summary: "Helpers live in lib/util.js" }),
      planner: PLANNER,
      coder: `touch "$PAWL_STEP.txt"; ${first(says({ summary: "Added withoutAuth" }), says({ summary: "Callers need both exports" }))}`,
      reviewer: first(says({ verdict: "revise", findings: ["Drop one export"] }), says({ verdict: "approve" })),
    },
  });

  await box.pawl("do", "Add a helper, and never touch billing", "--yes");

  const [earlier, later] = [box.prompt("coder", "step-1"), box.prompt("coder", "step-2")];
  expect(later).toMatch(/never touch billing.*lib\/util\.js.*Added withoutAuth/s);
  expect(box.prompt("reviewer", "step-1", 2)).toMatch(
    /never touch billing.*Drop one export.*Callers need both exports/s,
  );
  expect(box.prompt("reviewer", "step-1")).toMatch(/Left to other steps\s+- step-2: Part 2.*Added withoutAuth/s);
  expect(later.startsWith(earlier.slice(0, earlier.indexOf("## Your step")))).toBe(true);
});

test("what a person says during the final review is reviewed for, and reaches a coder", async () => {
  const wait = 'touch "$OUT/reviewing"; until [ -e "$OUT/told" ]; do sleep 0.05; done';
  const isUnmet = 'grep -q "Use tabs" "$PROMPT" && [ ! -e review-1.txt ]';
  const reviewer = `${wait}; if ${isUnmet}; then ${says({ verdict: "revise" })}; else ${says({ verdict: "approve" })}; fi`;
  const box = sandbox({ files: { "feature.md": planOf([]) }, config: COUNTED, agent: { "final-reviewer": reviewer } });
  const run = box.start(["run", "feature.md"]);
  await box.signal("reviewing");

  await box.pawl("tell", "feature", "Use tabs");
  box.write({ told: "" }, box.out);

  expect((await run.done).code).toBe(0);
  expect(box.prompt("coder", "review-1")).toContain("Use tabs");
});
