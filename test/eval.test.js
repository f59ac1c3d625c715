import { spawnSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isSolved, PROJECT as SHOP, TASKS } from "../eval/tasks.js";
import { PROJECT, sandbox } from "./support/sandbox.js";

function evaluate(box, args, input = "") {
  const options = { cwd: box.root, env: box.env, input, encoding: "utf8" };
  return spawnSync(process.execPath, [join(PROJECT, "eval/run.js"), "--config", "pawl.toml", ...args], options);
}

test.each(TASKS)("the hidden tests of $name fail at first, and pass on its solution", (task) => {
  const { out } = sandbox();
  cpSync(SHOP, out, { recursive: true });
  const before = isSolved(task, out);
  cpSync(join(task.folder, "solution"), out, { recursive: true });
  if (task.name === "3-rename") rmSync(join(out, "src/money.js"));

  expect({ before, after: isSolved(task, out) }).toEqual({ before: false, after: true });
});

test("the table tells work that is solved from work that is only called done", () => {
  // It solves the first task. In the second it breaks a test, and says that all is well.
  const coder = `ls -R >> "$OUT/seen"
    if grep -q paginate "$PROMPT"; then cp -R "${TASKS[0].folder}/solution/." .; else echo broken > src/money.js; fi
    result '{"summary": "Done", "usage": {"cost_usd": 0.25}}'`;
  const box = sandbox({ agent: { coder } });

  const { status, stdout, stderr } = evaluate(
    box,
    ["--agent", "stand-in", "--task", "1-last-page", "2-refunds"],
    "y\n",
  );

  expect(status, stderr).toBe(0);
  expect(stdout.replace(/ +/g, " ").replace(/\d+ s/g, "… s").split("\n")).toEqual(
    expect.arrayContaining([
      "| 1-last-page | solved, $0.25, … s | solved, $0.25, … s |",
      "| 2-refunds | wrongly called done, $0.25, … s | not done, and said so, $0.75, … s |",
      "| Alone | 1 of 2 | 1 | $0.50 | … s |",
      "| Through Pawl | 1 of 2 | 0 | $1.00 | … s |",
    ]),
  );
  expect(box.read("seen", box.out)).toContain("shop.test.js");
  expect(box.read("seen", box.out)).not.toContain("hidden");
});

test("nothing is spent without a yes", () => {
  const box = sandbox({ agent: {} });

  const { status, stderr } = evaluate(box, ["--agent", "stand-in"]);

  expect({ status, calls: box.calls() }).toEqual({ status: 2, calls: [] });
  expect(stderr).toContain("about $80 at most");
});

test("an agent that is out gives no result", () => {
  const box = sandbox({ agent: { coder: `result '{"unavailable_until": "2100-01-01T00:00Z"}'` } });

  const { status, stdout, stderr } = evaluate(box, ["--agent", "stand-in", "--yes"]);

  expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
  expect(stderr).toContain("Stopped after 0 of 8 tasks: stand-in: usage limit");
});
