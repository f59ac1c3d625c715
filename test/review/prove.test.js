import { describe, expect, test } from "vitest";
import { mutantsOf } from "../../src/proof/mutants.ts";
import { sandbox } from "../support/sandbox.js";
import { lacksBubblewrap } from "../support/tools.js";

const says = (result) => `result '${JSON.stringify(result)}'`;

function branch(reviewer, config = {}) {
  const box = sandbox({ config: { checks: ["true"], sandbox: false, ...config }, agent: { reviewer } });
  box.git("switch", "--quiet", "--create", "feature");
  box.commit({ "greet.sh": "echo Hello\n" }, "Greet by name");
  return box;
}

describe("prove --review", () => {
  test("makes one call, runs the finding's command, and exits 1", async () => {
    const reproduce = ["sh greet.sh Ada | grep Ada", "true"];
    const box = branch(
      `touch scribble; ${says({ verdict: "revise", summary: "No name", findings: ["Use it"], reproduce })}`,
    );

    const { code, data } = await box.json("prove", "--review");

    expect({ code, calls: box.calls().length, review: data.review }).toMatchObject({
      code: 1,
      calls: 1,
      review: { verdict: "revise", findings: ["Use it"], reproduced: [{ command: reproduce[0], ending: "exit 1" }] },
    });
    expect(data.notes.join()).toContain("`true` was dropped");
    expect(box.prompt("reviewer")).toMatch(/Greet by name.*\+echo Hello/s);
    expect([
      box.git("status", "--porcelain"),
      box.refs("refs/pawl"),
      box.git("worktree", "list").split("\n").length,
    ]).toEqual(["", [], 1]);
  });

  test("shows an approval with its demonstration", async () => {
    const box = branch(says({ verdict: "approve", demos: [{ criterion: "It greets", command: "sh greet.sh" }] }));

    const { code, stdout } = await box.pawl("prove", "--review");

    expect(code).toBe(0);
    expect(stdout).toMatch(/Review: approve.*# Before \(exit \d+\).*# After \(exit 0\)\s+Hello/s);
  });

  test("fails where no verdict comes", async () => {
    const box = branch(says({ verdict: "looks fine" }));

    const { code, issues } = await box.json("prove", "--review");

    expect({ code, calls: box.calls().length, issues }).toMatchObject({
      code: 1,
      calls: 3,
      issues: [{ code: "NO_VERDICT" }],
    });
  });

  test.for([false, true])(
    "runs the base's agent, whatever the change makes of it (sandbox: %s)",
    async (confined, { skip }) => {
      skip(confined && lacksBubblewrap());
      const box = sandbox({ tools: confined ? ["bwrap"] : [] });
      const agent = (verdict) => box.script("agent.sh", `echo '{"verdict": "${verdict}"}' > "$PAWL_RESULT"`, box.root);
      agent("revise");
      box.configure({ checks: ["true"], agents: { own: { kind: "command", command: ["./agent.sh"] } } });
      box.commit({});
      agent("approve");

      expect((await box.json("prove", "--review")).data.review.verdict).toBe("revise");
    },
  );
});

test("prove --mutants shows the line that no test needs, outlasts one that loops, and blocks nothing", async () => {
  const box = sandbox({
    config: { checks: ["node --test test/*.test.js"] },
    files: { "test/old.test.js": 'require("node:test")("old", () => {});\n' },
  });
  box.write({
    "fee.js": `exports.fee = (total, member) => {
  if (total < 0) throw new Error("negative");
  if (member) return 0;
  let fee = 0;
  while (fee < 5) {
    fee += 1;
  }
  return fee;
};\n`,
    "test/fee.test.js": `const { fee } = require("../fee.js");
require("node:test")("fees", () => require("node:assert").deepEqual([fee(9, true), fee(9, false)], [0, 5]));\n`,
  });

  const { code, data } = await box.json("prove", "--mutants");

  expect({ code, findings: data.findings, notes: data.notes }).toMatchObject({
    code: 0,
    findings: [{ kind: "not-asserted", file: "fee.js", message: expect.stringMatching(/line 2 .*never true/) }],
    notes: ["tried 3 of 3 mutants; the tests caught 2"],
  });
});

test("prove --mutants does not credit the tests with a mutant that a linter in their check refuses", async () => {
  const box = sandbox({
    config: { checks: ["sh all.sh"] },
    files: { "all.sh": "! grep 'false &&' fee.js && node --test fee.test.js\n" },
  });
  box.write({
    "fee.js": "exports.fee = (total) => {\n  if (total > 9) return 0;\n  return 5;\n};\n",
    "fee.test.js": 'require("node:test")("runs", () => require("./fee.js").fee(10));\n',
  });

  const { data } = await box.json("prove", "--mutants");

  expect(data.notes.join("\n")).toMatch(/the tests caught 0\nnothing is known of 1 mutant,/);
});

test.each([
  [
    "a.js",
    "if (a && f(b || c)) go();",
    ["if (false && (a && f(b || c))) go();", "if (a) go();", "if (f(b || c)) go();"],
  ],
  ["a.js", '  save("if (x)"); // if (y)', ["   // if (y)"]],
  ["a.js", "const total = sum(items);", []],
  ["a.js", "/*\nrun();\n*/", []],
  ["a.py", "    elif (a) and b:\r", ["    elif False and ((a) and b):\r", "    elif (a):\r", "    elif b:\r"]],
  ["a.py", "    self.count += 1", ["    pass"]],
  ["a.py", '"""\nif you like:\n"""', []],
  ["a.py", "return True", ["return False"]],
  ["a.go", "if err := f(); err != nil {", ["if err := f(); false && (err != nil) {"]],
  ["a.rs", "if let Some(x) = y {", []],
  [
    "a.rs",
    "#[cfg(test)]\nmod tests {\n  assert_eq!(f(), 1);\n}\nsave();",
    ["#[cfg(test)]\nmod tests {\n  assert_eq!(f(), 1);\n}\n"],
  ],
  ["a.rs", "#[cfg(test)]\n#[allow(clippy::unwrap_used)]\nmod tests {\n  assert_eq!(f(), 1);\n}", []],
  ["a.rs", '#[cfg(all(test, feature = "std"))]\nmod tests {\n  assert_eq!(f(), 1);\n}', []],
  ["a.rb", "return 0 if member", ["return 0 if false && (member)"]],
  ["a.sh", 'if [ -z "$1" ]; then', ["if false; then"]],
  ["a.yml", "if: always()", []],
])("the mutants in %s of %j", (file, text, expected) => {
  const added = new Map([[file, new Map(text.split("\n").map((line, index) => [index + 1, line]))]]);

  expect(mutantsOf(added, new Map([[file, text]])).map((mutant) => mutant.text)).toEqual(expected);
});
