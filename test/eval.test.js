import { execFileSync, spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT as DEPOT, failedTests, TASKS } from "../eval/tasks.js";
import { PROJECT, sandbox } from "./support/sandbox.js";

function evaluate(box, args, input = "") {
  const options = { cwd: box.root, env: box.env, input, encoding: "utf8" };
  return spawnSync(process.execPath, [join(PROJECT, "eval/run.js"), "--config", "pawl.toml", ...args], options);
}

test.each(TASKS)("the hidden tests of $name fail at first, and pass on its solution", (task) => {
  const { out, env } = sandbox();
  cpSync(DEPOT, out, { recursive: true });
  const before = failedTests(task, out);
  execFileSync("git", ["apply", join(task.folder, "solution.patch")], { cwd: out, env });

  expect(before).not.toEqual([]);
  expect(failedTests(task, out)).toEqual([]);
});

test("the table tells work that is solved from work that is only called done", () => {
  // It solves the first task. In the second it breaks a test, and says that all is well.
  const coder = `ls -R >> "$OUT/seen"
    if grep -q products.rename "$PROMPT"; then git apply "${TASKS[0].folder}/solution.patch"; else echo broken > src/audit.js; fi
    result '{"summary": "Done", "usage": {"cost_usd": 0.25}}'`;
  const box = sandbox({ agent: { coder }, tools: ["bwrap"] });

  const { status, stdout, stderr } = evaluate(
    box,
    ["--agent", "stand-in", "--task", "1-rename-sku", "2-amend-order"],
    "y\n",
  );

  expect(status, stderr).toBe(0);
  expect(stdout.replace(/ +/g, " ").replace(/\d+ s/g, "… s").split("\n")).toEqual(
    expect.arrayContaining([
      "| 1-rename-sku | solved, 1 call, $0.25, … s | solved, 4 calls, $0.25, … s |",
      "| 2-amend-order | wrongly called done, 1 call, $0.25, … s | not done, and said so, 3 calls, $0.75, … s |",
      "| Alone | 1 of 2 | 1 | 2 | $0.50 | … s |",
      "| Through Pawl | 1 of 2 | 0 | 7 | $1.00 | … s |",
    ]),
  );
  expect(box.calls()).toHaveLength(2 + 7);
  expect(box.read("seen", box.out)).toContain("orders.test.js");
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
