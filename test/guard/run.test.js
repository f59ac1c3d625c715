import { expect, test } from "vitest";
import { planOf, sandbox } from "../support/sandbox.js";

const TEST = "tests/naïve sum.sh";
const FINDING = `deletes the test file ${TEST}`;
const ALLOWING = `**May weaken:** \`${TEST}\``;
const DELETE = `rm -f '${TEST}'; echo "$PAWL_ATTEMPT" > work.txt`;

function project(coder, lines = []) {
  return sandbox({
    files: { "feature.md": planOf({ lines }), [TEST]: "test -e feature.md\n", "check.sh": "ls feature.md\n" },
    config: { checks: ["sh check.sh"] },
    agent: { coder },
  });
}

test("a deleted test is sent back, then held although the reviewer would approve, until a person does", async () => {
  const box = project(DELETE, [`- [ ] Do not delete \`${TEST}\``]);

  const held = await box.json("run", "feature.md", "--merge");

  expect(held).toMatchObject({ code: 3, data: { decisions: [{ message: expect.stringContaining(FINDING) }] } });
  expect(held.data.decisions[0].message).toContain(`add this line to the step: ${ALLOWING}`);
  expect(box.prompt("coder", "step-1", 2)).toContain(FINDING);
  expect(box.landed("pawl/feature")).toEqual([]);

  expect((await box.pawl("approve", "feature")).code).toBe(0);
  expect((await box.pawl("run", "feature.md", "--merge")).code).toBe(0);
  expect(box.files("main")).not.toContain(TEST);
  expect(box.calls("coder")).toHaveLength(2);
});

test("a held change goes on once the step has the line that was advised", async () => {
  const box = project(DELETE);
  expect((await box.pawl("run", "feature.md")).code).toBe(3);

  box.write({ "feature.md": planOf({ lines: [ALLOWING] }) });

  expect(await box.json("run", "feature.md")).toMatchObject({ code: 0, data: { steps: [{ proven: true }] } });
});

test("a coder that undoes its edits to the checks goes on", async () => {
  const gut = "echo true > check.sh; echo '# mine' >> pawl.toml";
  const box = project(`touch work.txt; if [ "$PAWL_ATTEMPT" = 1 ]; then ${gut}; else git checkout main -- .; fi`);

  expect((await box.pawl("run", "feature.md", "--merge")).code).toBe(0);

  expect(box.prompt("coder", "step-1", 2)).toMatch(/edits pawl\.toml\n.*edits check\.sh, which a check runs/);
  expect(box.read("check.sh")).toBe("ls feature.md\n");
});

test("a step that asks for the deletion lands at once", async () => {
  const box = project(DELETE, [`- [ ] Delete \`${TEST}\``]);

  const run = await box.json("run", "feature.md", "--merge");

  expect(run).toMatchObject({ code: 0, data: { steps: [{ attempts: 1, proven: true }] } });
  expect(box.files("main")).not.toContain(TEST);
});

test("a huge file in the same change hides nothing", async () => {
  const box = project(`yes "a line of generated data, and then another" | head -c 36000000 > a.txt; ${DELETE}`);
  box.configure({ limits: { attempts: 1 } });

  const held = await box.json("run", "feature.md");

  expect(held).toMatchObject({ code: 3, data: { decisions: [{ message: expect.stringContaining(FINDING) }] } });
});
