import { expect, onTestFinished, test } from "vitest";
import { planOf, Sandbox } from "../support/sandbox.js";
import { SAMPLES } from "./samples.js";

/** A folder that is no repository. */
function folder(files = {}) {
  const box = new Sandbox();
  onTestFinished(() => box.dispose());
  box.write(files);
  return box;
}

test("a new plan is valid, ends in a checkpoint, and is never overwritten", async () => {
  const box = folder();
  expect((await box.json("plan", "new", "rate-limits")).data).toEqual({ path: "rate-limits.md", name: "rate-limits" });
  const [valid, shown, again, outside] = await Promise.all([
    box.json("validate", "rate-limits", "--strict"),
    box.json("plan", "show", "rate-limits.md"),
    box.json("plan", "new", "rate-limits"),
    box.json("plan", "new", "../x"),
  ]);
  expect(valid).toMatchObject({ code: 0, issues: [], data: { files: [{ valid: true }], diagnostics: [] } });
  expect(shown.data.steps.at(-1)).toMatchObject({ verify_only: true, depends_on: ["step-1", "step-2"] });
  expect(again.code).toBe(1);
  expect(outside.code).toBe(2);
});

test("validate names the file, the line and the cycle, while show still succeeds", async () => {
  const box = folder({ "loop.md": planOf([2], [1]), "good.md": SAMPLES.tugplan.text, "empty.md": "# Nothing\n" });
  const [checked, shown, empty, missing] = await Promise.all([
    box.pawl("validate", "good.md", "loop.md"),
    box.json("plan", "show", "loop.md"),
    box.json("plan", "show", "empty.md"),
    box.json("validate", "god.md"),
  ]);
  expect(checked).toMatchObject({ code: 1, stdout: expect.stringMatching(/good.md: valid.*\nloop.md: invalid/) });
  expect(checked.stderr).toContain("loop.md:3: error E011: The dependencies form a cycle: step-1 -> step-2 -> step-1.");
  expect(shown).toMatchObject({ code: 0, issues: [{ code: "E011", file: "loop.md" }] });
  expect(empty).toMatchObject({ code: 1, issues: [{ code: "E001" }] });
  expect(missing).toMatchObject({ code: 2, issues: [{ message: expect.stringContaining('"good.md"') }] });
});

test("the graph shows the critical path, and keeps titles as text", async () => {
  const box = folder({ "p.md": planOf([], { after: [1], title: 'Say "hi"]\x1b[2J' }, [1], [2]) });
  const [drawn, { data }] = await Promise.all([box.pawl("plan", "graph", "p.md"), box.json("plan", "graph", "p.md")]);
  expect(drawn.stdout).toContain("Critical path (3 of 4 steps): step-1 → step-2 → step-4");
  expect(data.steps.map(({ wave }) => wave)).toEqual([1, 2, 2, 3]);
  expect(data.mermaid).toMatch(/s2\["step-2: Say #34;hi#34;]"\].*s1 ==> s2\n {2}s1 --> s3/s);
});

test("a file past 20 MB, or one that is not text, is refused", async () => {
  const box = folder({ "big.md": Buffer.alloc(21 * 1024 * 1024, "a"), "plan.docx": "PK\x03\x04\0\0" });
  const { code, issues } = await box.json("validate", "big.md", "plan.docx");
  expect({ code, issues }).toMatchObject({
    code: 1,
    issues: [{ code: "PLAN_TOO_LARGE" }, { code: "PLAN_UNREADABLE" }],
  });
});
