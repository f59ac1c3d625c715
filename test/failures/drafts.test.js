import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { planOf, project } from "../support/sandbox.js";

function planning() {
  const box = project();
  box.agent({ planner: `result '${JSON.stringify({ plan: planOf([]) })}'` });
  return box;
}

test("the plans that Pawl writes for a goal and for a follow-up are not among the user's files", async () => {
  const box = planning();
  expect((await box.pawl("do", "Add a file", "--name", "new", "--yes", "--merge")).code).toBe(0);
  expect((await box.pawl("revise", "new", "Make it blue")).code).toBe(0);

  expect(readdirSync(box.root).sort()).toEqual([".git", "feature.md", "pawl.toml", "step-1.txt"]);
  expect((await box.json("run", "new-2")).data).toMatchObject({ name: "new-2", steps: [{ attempts: 1 }] });
});

test.each([".git/pawl/plans/new.md", ".pawl/plans/new.md"])(
  "a draft is edited where Pawl says it is, and then validated and run as %s",
  async (path) => {
    const box = planning();
    const { stdout } = await box.pawl("do", "Add a file", "--name", "new");
    box.write({ [/The plan is in (\S+)\./.exec(stdout)[1]]: planOf([], [1]) });

    expect((await box.pawl("validate")).stdout).toContain(".git/pawl/plans/new.md");
    expect((await box.json("plan", "show", path)).data.steps).toHaveLength(2);
    await box.pawl("approve", "new");
    expect((await box.json("run", path)).data).toMatchObject({ name: "new", state: "complete" });
    expect(box.landed("pawl/new")).toEqual(["step-1", "step-2"]);
    expect(box.read(".git/pawl/plans/new.md").match(/\[x\]/g)).toHaveLength(2);
  },
);
