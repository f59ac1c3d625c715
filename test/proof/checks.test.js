import { describe, expect, test } from "vitest";
import { readPlan } from "../../src/plan/read.ts";
import { planOf, sandbox } from "../support/sandbox.js";

describe("a check whose program is not installed", () => {
  const project = (plan = planOf([])) =>
    sandbox({
      files: { "feature.md": plan },
      config: { checks: ["CI=1 lintit src"], limits: { attempts: 1 } },
      agent: {},
    });
  const MESSAGE = expect.stringContaining("needs lintit, which is not installed");

  test("fails doctor, and stops a run before any agent until it is there", async () => {
    const box = project();
    expect((await box.json("doctor")).data.checks).toContainEqual({ name: "checks", status: "fail", message: MESSAGE });

    expect(await box.json("run", "feature.md")).toMatchObject({ code: 3, data: { decisions: [{ message: MESSAGE }] } });
    expect(box.calls()).toEqual([]);

    box.script("lintit", "true");
    expect((await box.pawl("run", "feature.md")).code).toBe(0);
  });

  test("is no obstacle once a person approves, or where the plan mentions it", async () => {
    const [approved, planned] = [project(), project(planOf({ title: "Set up lintit" }))];
    await approved.pawl("run", "feature.md");
    await approved.pawl("approve", "feature");

    for (const box of [approved, planned]) {
      await box.pawl("run", "feature.md");
      expect(box.calls("coder")[0]).toMatchObject({ step: "step-1" });
    }
  });
});

test.each([
  { name: "steps", plan: "## Step 1: Build\n- [ ] Build\n\n## Success Criteria\n\n### Automated Verification\n" },
  { name: "a checklist", plan: "# Plan\n- [ ] Build\n\n## Verification\n" },
  {
    name: "phases",
    plan: "## Verification\n- [ ] `make old` passes\n\n## Phase 1: Build\n- [ ] Build\n\n## Definition of done\n",
  },
])("the boxes that close $name are criteria, and no step", ({ plan }) => {
  const { steps, criteria } = readPlan(`${plan}- [x] \`make test\` passes\n- [ ]* \`make later\` passes\n\n## Notes\n`);

  expect({ steps: steps.length, criteria }).toMatchObject({ steps: 1, criteria: [{ command: { run: "make test" } }] });
});
