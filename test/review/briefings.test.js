import { expect, test } from "vitest";
import { planOf, sandbox } from "../support/sandbox.js";

const says = (result) => `result '${JSON.stringify(result)}'`;
const config = { checks: ["true"] };

test("the refiner's assumptions and the acceptance criteria are shown at approval and in the report", async () => {
  const plan = `${planOf([])}\n## Decisions\n\n### [D01] Count by address\n\nNo login exists.\n\n## Acceptance criteria\n\n- A flood gets 429\n`;
  const refiner = says({ summary: "Limit each client", assumptions: ["60 a minute"], size: "medium" });
  const box = sandbox({ config, agent: { refiner, planner: says({ plan }) } });

  const { data } = await box.json("do", "Add rate limiting", "--name", "limit");
  await box.pawl("approve", "limit");
  await box.pawl("run", "limit");
  await box.pawl("report", "limit", "--out", `${box.out}/report.html`);

  expect(data.decisions[0].detail).toMatch(/Limit each client.*It assumed:\n- 60 a minute.*- A flood gets 429/s);
  expect(box.read("report.html", box.out)).toMatch(/Limit each client.*A flood gets 429.*Assumed.*60 a minute/s);
  expect(box.prompt("coder", "step-1")).toMatch(/Add rate limiting\n\nThe refiner, an agent, took/);
  expect(box.prompt("planner")).toContain("A gardener updates the docs");
  expect(box.prompt("final-reviewer")).toContain("No login exists.");
  expect(box.prompt("gardener")).toMatch(/`git diff \w+` shows it, in step-1\.txt/);
});

test("a roadmap item's reviewers get its requirements", async () => {
  const files = {
    "todos/roadmap.md": "- [.] notes\n",
    "todos/notes/requirements.md": "# Notes\n\nA note is never lost.\n",
    "todos/notes/implementation-plan.md": planOf([]),
  };
  const box = sandbox({ files, config, agent: {} });

  await box.pawl("run", "--all");

  expect(box.prompt("reviewer", "step-1")).toContain("A note is never lost.");
  expect(box.prompt("final-reviewer")).toContain("A note is never lost.");
});

test("a reviewer that looks again sees every round", async () => {
  const coder = 'echo "$PAWL_ATTEMPT" > step-1.txt; result "{\\"summary\\": \\"Try $PAWL_ATTEMPT\\"}"';
  const reviewer = `if [ "$PAWL_ATTEMPT" = 3 ]; then ${says({ verdict: "approve" })}
    else result "{\\"verdict\\": \\"revise\\", \\"findings\\": [\\"Fault $PAWL_ATTEMPT\\"]}"; fi`;
  const box = sandbox({ files: { "feature.md": planOf([]) }, config, agent: { coder, reviewer } });

  await box.pawl("run", "feature.md");

  expect(box.prompt("reviewer", "step-1", 3)).toMatch(/Try 1.*Fault 1.*Try 2.*Fault 2.*Try 3.*last review.*-2\n\+3\n/s);
});

test.each([100, 700])("the end of a summary of %i sentences reaches later agents", async (sentences) => {
  const summary = `${"It does this. ".repeat(sentences)}The audit is left undone.`;
  const coder = `touch "$PAWL_STEP.txt"; ${says({ summary })}`;
  const box = sandbox({ files: { "feature.md": planOf([], [1]) }, config, agent: { coder } });

  await box.pawl("run", "feature.md");

  expect(box.prompt("coder", "step-2")).toContain("The audit is left undone.");
  expect(box.prompt("final-reviewer").match(/The audit is left undone/g)).toHaveLength(2);
});
