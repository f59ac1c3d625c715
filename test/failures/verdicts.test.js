// A verdict comes from all of a check's runs on a tree.
import { spawnSync } from "node:child_process";
import { open } from "pawl";
import { expect, onTestFinished, test } from "vitest";
import { project, sandbox } from "../support/sandbox.js";

/** Shell that fails on every `n`th run, the first among them. */
const failsOneIn = (n) => `echo >> "$OUT/runs"; test $(( $(wc -l < "$OUT/runs") % ${n} )) != 1`;
const testsOf = (cases) =>
  Object.entries(cases)
    .map(([name, body]) => `require("node:test")("${name}", () => require("node:assert")(${body}));\n`)
    .join("");
const HAS = (file) => `require("node:fs").existsSync("${file}")`;

test("a change that makes one run in three fail goes back to its coder", async () => {
  const coder = "[ $PAWL_ATTEMPT = 1 ] && touch racy || { rm racy; touch steady; }";
  const box = project({
    config: { checks: [`test ! -e racy || { ${failsOneIn(3)}; }`], limits: { attempts: 2 } },
    coder,
  });

  await box.pawl("run", "feature.md", "--merge");

  expect(box.prompt("coder", "step-1", 2)).toContain("the change made it unsteady");
  expect(box.files("main")).toEqual(expect.not.arrayContaining(["racy"]));
});

test.each([
  ["its step", 1],
  ["the finished task", 2],
])("once %s is found unsteady, one lucky pass of the next attempt does not merge", async (_, lucky) => {
  // Each version of the file has its own count of runs, and only the first fails at once.
  const count = 'echo >> "$OUT/runs-$(cat racy)"; n=$(wc -l < "$OUT/runs-$(cat racy)")';
  const check = `test ! -e racy || { ${count}; if [ $(cat racy) = 1 ]; then [ $((n % 3)) != ${lucky} ]; else [ $((n % 5)) != 0 ]; fi; }`;
  const box = project({
    config: { checks: [check], limits: { attempts: 2 } },
    coder: 'echo >> "$OUT/versions"; wc -l < "$OUT/versions" > racy',
  });
  box.commit({ "feature.md": "# Feature\n\n## Step 1: Race\n- [ ] Do it\n" });

  const { code } = await box.pawl("run", "feature.md", "--merge");

  expect({ code, merged: box.files("main").includes("racy") }).toEqual({ code: 3, merged: false });
});

test("a check that is as unsteady on the base blames no step, and is reported", async () => {
  const box = project({ config: { checks: [failsOneIn(3)] } });

  const { code, stdout } = await box.pawl("run", "feature.md", "--merge");

  expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringMatching(/flaky|second run/i) });
});

test("a tree that fails in one attempt and passes in the next is reported", async () => {
  const check = 'test ! -e a || test -e "$OUT/again"';
  const box = project({
    config: { checks: [check], limits: { attempts: 2 } },
    coder: 'touch a; [ $PAWL_ATTEMPT = 1 ] || touch "$OUT/again"',
  });

  expect(await box.pawl("run", "feature.md")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/flaky|second run/i),
  });
});

test.each([
  ["leaves it red", "touch other", ["step-1"]],
  ["breaks another", "rm kept", []],
  ["keeps every test from running", "touch stop", []],
])("with one test red at the start, a step that %s", async (_, coder, landed) => {
  const files = { kept: "", "a.test.js": testsOf({ "is not built yet": HAS("later"), works: HAS("kept") }) };
  const box = project({
    files,
    config: { checks: ["test ! -e stop && node --test"], limits: { attempts: 1, revisions: 0 } },
    coder,
  });

  await box.pawl("run", "feature.md");

  expect(box.landed("pawl/feature")).toEqual(landed);
});

test("a check that rewrites the change has tested another tree, and the coder is told", async () => {
  const coder = "[ $PAWL_ATTEMPT = 1 ] && echo bug > code || echo fine > code";
  const check = "sed -i s/bug/fine/ code; ! grep bug code";
  const box = project({ files: { code: "old\n" }, config: { checks: [check], limits: { attempts: 2 } }, coder });

  await box.pawl("run", "feature.md", "--merge");

  expect(box.prompt("coder", "step-1", 2)).toContain("It rewrote the tracked code");
  expect(box.read("code")).toBe("fine\n");
});

test("a check that rewrites the same change in two attempts is not flaky", async () => {
  const config = { checks: ["sed -i s/bug/fine/ code"], limits: { attempts: 2 } };
  const box = project({ files: { code: "old\n" }, config, coder: "echo bug > code" });

  const { code, stdout } = await box.pawl("run", "feature.md");

  expect({ code, stdout }).toEqual({ code: 3, stdout: expect.not.stringMatching(/flaky/i) });
});

test("a file that a check rewrites on every tree is its output, and that is said", async () => {
  const box = project({ files: { badge: "" }, config: { checks: ["date +%N > badge"] } });

  expect(await box.pawl("run", "feature.md", "--merge")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("rewrites the tracked badge"),
  });
});

test.each([
  ["is left out of date", { schema: "2\n" }, 1],
  ["is made again", { schema: "2\n", made: "v1.2-3-g3938c82\n2\n" }, 0],
  ["was made on another day", { schema: "2\n", made: "Fri Jan  1 09:00:00 AM CET 2027\n2\n" }, 0],
])("a generated file with a time stamp that %s", async (_, change, exit) => {
  const box = sandbox({
    files: { schema: "1\n", made: "1200\n1\n" },
    config: { checks: ["{ date +%N; cat schema; } > made"] },
  });
  box.write(change);

  expect((await box.pawl("prove")).code).toBe(exit);
});

test("a generated file is out of date even if its stamp names another author", async () => {
  const check = "{ echo by bob at $(date +%N); cat schema; } > made";
  const box = sandbox({ files: { schema: "1\n", made: "by alice at 1200\n1\n" }, config: { checks: [check] } });
  box.write({ schema: "2\n" });

  expect((await box.pawl("prove")).code).toBe(1);
});

test.each([
  ["differs in more than its number", "echo $(date +%N) fine > code", "10 fine\n", "10 bug\n"],
  ["has no number", "sed -i s/bug/fine/ code", "bug\nrest\n", "fine\nbug too\n"],
])("a rewritten line that %s is no time stamp", async (_, check, before, after) => {
  const box = sandbox({ files: { code: before }, config: { checks: [check] } });
  box.write({ code: after });

  expect(await box.pawl("prove")).toMatchObject({ code: 1, stdout: expect.stringContaining("rewrote the tracked") });
});

test("a check that fails only when it is watched is judged by its plain run", async () => {
  const body = "!process.env.NODE_V8_COVERAGE";
  const box = project({
    files: { "a.test.js": testsOf({ "is not measured": body }) },
    config: { checks: ["node --test"] },
    coder: "touch a.js",
  });

  const { code, stdout } = await box.pawl("run", "feature.md", "--merge");

  expect({ code, stdout }).toEqual({ code: 0, stdout: expect.not.stringMatching(/flaky|second run/i) });
});

test("a full disk spends no attempt, and a test that only speaks of one does", async (context) => {
  const check = 'test ! -e a || test -e "$OUT/freed" || yes > "$TMPDIR/large"';
  const speaks = project({ config: { checks: ["test ! -e step-1.txt || { echo No space left on device; false; }"] } });
  expect((await speaks.json("run", "feature.md")).data.decisions).toMatchObject([{ kind: "checks" }]);

  const box = project({ config: { checks: [check] }, coder: "touch a" });
  const mount = (...args) => spawnSync("mount", args).status === 0;
  context.skip(!mount("-t", "tmpfs", "-o", "size=2m", "tmpfs", box.env.TMPDIR), "only root can make a small disk");
  onTestFinished(() => void spawnSync("umount", [box.env.TMPDIR]));

  expect(await box.json("run", "feature.md")).toMatchObject({ code: 1, issues: [{ code: "DISK_FULL" }] });
  mount("-o", "remount,size=64m", box.env.TMPDIR);
  box.write({ freed: "" }, box.out);
  expect((await box.json("run", "feature.md")).data.steps).toMatchObject([{ status: "completed", attempts: 1 }]);
});

function scripted(change, check = 'for each in tests/*; do sh "$each" || exit 1; done') {
  const files = { "double.sh": "echo $(($1 * 2))\n", "tests/double.sh": 'test "$(sh double.sh 3)" = 6\n' };
  const box = sandbox({ files, config: { checks: [check] } });
  box.write(change);
  return box;
}
const BROKEN = { "double.sh": "echo $(($1 + 2))\n" };
const LOOSE = { "tests/double.sh": 'test "$(sh double.sh 3)" -gt 0\n' };
const HALF = { "half.sh": "echo $(($1 / 2))\n", "tests/half.sh": 'test "$(sh half.sh 6)" = 3\n' };

test.each([
  ["a new test", HALF, { code: 0, evidence: "tested", kinds: [] }],
  ["a silenced test", { ...BROKEN, ...LOOSE }, { code: 1, kinds: ["silenced"] }],
  ["a silenced test beside a new one", { ...BROKEN, ...LOOSE, ...HALF }, { code: 1, kinds: ["silenced"] }],
  [
    "a changed expectation",
    { ...BROKEN, "tests/double.sh": 'test "$(sh double.sh 3)" = 5\n' },
    { code: 0, kinds: ["replaced"] },
  ],
])("a runner that gives no report has %s judged by exit codes", async (_, change, expected) => {
  const { code, data } = await scripted(change).json("prove");

  expect({ code, evidence: data.evidence, kinds: data.findings.map(({ kind }) => kind) }).toMatchObject(expected);
});

test("`prove --may-weaken` allows what it names, and nothing else", async () => {
  const box = scripted({ ...BROKEN, ...LOOSE });

  expect((await box.pawl("prove", "--may-weaken", "tests/other.sh")).code).toBe(1);
  expect((await box.pawl("prove", "--may-weaken", "tests/other.sh", "--may-weaken", "tests/double.sh")).code).toBe(0);
});

test("a red `prove` says whether the base is red too, shows the failing tests alone, and still gives the evidence", async () => {
  const noise = 'console.log("a line of noise\\n".repeat(200));\n';
  const box = sandbox({
    files: { "a.test.js": noise + testsOf({ "was red": "false" }) },
    config: { checks: ["node --test"] },
  });
  box.write({ built: "", "b.test.js": testsOf({ "is built": HAS("built") }) });

  const { code, stdout, stderr } = await box.pawl("prove");

  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining("running the checks") });
  expect(stdout).toMatch(/"was red".*fails on the base too.*`is built` fails without this change/s);
  expect(stdout).not.toContain("noise");
});

test("a check of which only one runner gives a report says that the other goes by its exit code", async () => {
  const box = sandbox({
    files: { "a.test.js": testsOf({ works: "true" }), "tests/b.sh": "true\n" },
    config: { checks: ["node --test a.test.js && sh tests/b.sh"] },
  });
  box.write({ built: "", "tests/b.sh": "test -e built\n" });

  expect((await box.json("prove")).data.notes).toEqual([expect.stringContaining("exit code alone")]);
});

test("a `prove` on a red base names the test that the change broke", async () => {
  const box = sandbox({
    files: { "a.test.js": testsOf({ "was red": "false", "was green": `!${HAS("broken")}` }) },
    config: { checks: ["node --test"] },
  });
  box.write({ broken: "" });

  expect((await box.json("prove")).data.notes).toContain('"was green" passed on the base');
});

test("two `prove`s at once through the library each judge their own branch", async () => {
  const box = sandbox({ config: { checks: ["sleep 0.5; test ! -e broken"] } });
  for (const name of ["fine", "broken"]) {
    box.git("switch", "--quiet", "--create", name, "main");
    box.commit({ [name]: "" });
  }
  const pawl = await open({ cwd: box.root, env: box.env });
  onTestFinished(() => pawl.close());

  const results = await Promise.allSettled(["broken", "fine"].map((name) => pawl.prove(name)));

  expect(results.map(({ status }) => status)).toEqual(["rejected", "fulfilled"]);
});

test.each([
  [".eslintrc.json", '{\n  "rules": {\n    "eqeqeq": "error"\n  }\n}\n', ['"error"', '"off"'], true],
  [".eslintrc.json", '{\n  "rules": {\n    "eqeqeq": "off"\n  }\n}\n', ['"off"', '"error"'], false],
  ["pyproject.toml", '[tool.ruff.lint]\nignore = [\n  "E501",\n]\n', ['"E501",', '"E501",\n  "F401",'], true],
  ["pyproject.toml", '[tool.hatch.build]\nexclude = [\n  "a",\n]\n', ['"a",', '"a",\n  "b",'], false],
  [".eslintrc.json", '{\n  "rules": {\n    "curly": 2,\n    "eqeqeq": 2\n  }\n}\n', ['"curly": 2,', ""], true],
  [".eslintrc.json", '{\n  "rules": {\n    "eqeqeq": [2, "always"]\n  }\n}\n', ["[2", "[1"], true],
  [".eslintrc.json", '{\n  "rules": {\n    "eqeqeq": 2\n  }\n}\n', [": 2", ': 2,\n    "curly": 2'], false],
  ["pyproject.toml", '[tool.ruff.lint]\nselect = ["E", "F"]\n', [', "F"', ""], true],
  ["pyproject.toml", '[tool.ruff.lint]\nselect = ["E"]\n', ['"E"', '"E", "F"'], false],
  [".eslintignore", "dist\n", ["dist", "dist\nsrc/new.js"], true],
])("an edit to %s is `suppressed` only if a linter asks for less (%#)", async (file, text, [from, to], isFound) => {
  const box = sandbox({ files: { [file]: text }, config: { checks: ["true"], setup: [] } });
  box.write({ [file]: text.replace(from, to) });

  expect((await box.json("prove")).data.findings.map(({ kind }) => kind)).toEqual(isFound ? ["suppressed"] : []);
});

test("allowing one test file allows no other, where there is no report", async () => {
  const box = scripted({ "tests/other.sh": "true\n" });
  box.commit({});
  box.write({ ...BROKEN, ...LOOSE, "tests/other.sh": "true # still\n" });
  const codeWith = async (file) => (await box.pawl("prove", "--may-weaken", file)).code;

  expect([await codeWith("tests/other.sh"), await codeWith("tests/double.sh")]).toEqual([1, 0]);
});

test("a type checker that reads the tests is not taken for their runner", async () => {
  const [before, after] = ["true /* unused */", "true"].map((body) => testsOf({ works: body }));
  const check = "grep -q unused lib.js || ! grep unused a.test.js";
  const box = sandbox({
    files: { "lib.js": "// unused\n", "a.test.js": before },
    config: { checks: [check, "node --test"] },
  });
  box.write({ "lib.js": "", "a.test.js": after });

  expect((await box.pawl("prove")).code).toBe(0);
});

test.each([
  ["two runs", "= 0", "failed (exit 1)"],
  ["one run", "!= 1", "the change made it unsteady"],
])("a check that names something after the slot goes back if the change fails %s in three", async (_, passes, told) => {
  const check = `test ! -e a || { echo $PAWL_SLOT >> "$OUT/runs"; test $(( $(wc -l < "$OUT/runs") % 3 )) ${passes}; }`;
  const box = project({ config: { checks: [check], limits: { attempts: 2 } }, coder: "touch a" });

  await box.pawl("run", "feature.md");

  expect(box.prompt("coder", "step-1", 2)).toContain(told);
});

test("a setup that the change breaks is not said to fail on the base", async () => {
  const box = sandbox({ files: { "build.sh": "true" }, config: { setup: ["sh build.sh"], checks: ["true"] } });
  box.write({ "build.sh": "false" });

  expect((await box.json("prove")).data.checks).toMatchObject([{ passed: false, red_on_base: false }]);
});

test.each(["sh tests/double.sh mypy", "true mypy src\nsh tests/double.sh"])(
  "the check %j names a linter, and is still judged",
  async (check) => {
    expect((await scripted({ ...BROKEN, ...LOOSE }, check).pawl("prove")).code).toBe(1);
  },
);

test("a test with no report is judged beside one that has a report, in one check", async () => {
  const box = scripted({ "a.test.js": testsOf({ works: "true" }) }, "node --test a.test.js && sh tests/double.sh");
  box.commit({});
  box.write({ ...BROKEN, ...LOOSE });

  expect((await box.json("prove")).data.findings.map(({ kind }) => kind)).toContain("silenced");
});

test("a test with no report is judged beside a runner that reports tests in the same language", async () => {
  const plain = (expected) =>
    `const assert = require("node:assert");\nconst two = require("../lib.js");\nassert(two ${expected});\n`;
  const box = sandbox({
    files: {
      "lib.js": "module.exports = 2;\n",
      "a.test.js": testsOf({ works: "true" }),
      "tests/two.js": plain("=== 2"),
      "all.sh": "node --test a.test.js && node tests/two.js",
    },
    config: { checks: ["sh all.sh"] },
  });
  box.write({ "lib.js": "module.exports = 3;\n", "tests/two.js": plain("> 0") });

  expect((await box.json("prove")).data.findings.map(({ kind }) => kind)).toContain("silenced");
});

test.each(["lint", "build", "verify"])("a check named %s is judged if it runs the tests", async (name) => {
  const box = scripted({ [name]: "sh tests/double.sh" }, `sh ${name}`);
  box.commit({});
  box.write({ ...BROKEN, ...LOOSE });

  expect((await box.json("prove")).issues).toMatchObject([{ code: "SILENCED" }]);
});

test("a check that only reads tests with no report blocks nothing, whatever it is called", async () => {
  const box = sandbox({
    files: { banned: "goto\n", "tests/a.sh": "grep . banned # old style\n", style: "! grep -r -f banned tests" },
    config: { checks: ["sh style", "sh tests/a.sh"] },
  });
  box.write({ banned: "old style\n", "tests/a.sh": "grep . banned\n" });

  expect(await box.json("prove")).toMatchObject({ code: 0, data: { evidence: "checked" } });
});

test.each([
  ["in its file", { "a.test.js": testsOf({ works: HAS("a") }) + testsOf({ works: HAS("b") }) }, "rm b"],
  ["that is new", { "a.test.js": testsOf({ works: HAS("a") }) }, "cp a.test.js b.test.js"],
])("a red test does not excuse one of the same name %s", async (_, tests, coder) => {
  const box = project({ files: { ...tests, b: "" }, config: { checks: ["node --test"] }, coder });

  expect((await box.json("run", "feature.md")).data.steps).toMatchObject([{ status: "waiting" }]);
});

test("tests that a later check no longer starts have vanished", async () => {
  const box = sandbox({
    files: { "a.test.js": testsOf({ first: "true" }), "b.test.js": testsOf({ second: "true" }), on: "" },
    config: { checks: ["node --test a.test.js", "test ! -e on || node --test b.test.js"] },
  });
  box.git("rm", "--quiet", "on");

  expect((await box.json("prove")).issues).toMatchObject([{ code: "VANISHED" }]);
});

test("a check is judged where Pawl cannot make its tests fail to try it", async () => {
  const box = sandbox({
    files: {
      words: "a b\n",
      "tests/words.case": "has a b\n",
      verify: '! sed -n "s/^has //p" tests/* | while read -r w; do grep -q "$w" words || echo no; done | grep no',
    },
    config: { checks: ["true", "sh verify"] },
  });
  box.write({ words: "a\n", "tests/words.case": "has a\n" });

  expect((await box.json("prove")).issues).toMatchObject([{ code: "SILENCED" }]);
});

test.each([
  ["once", "=== 1", 0],
  ["now and then", "% 3 === 1", 1],
])("a new test that fails %s is named", async (_, fails, exit) => {
  const count = `(() => { const fs = require("node:fs"), log = process.env.OUT + "/runs"; fs.appendFileSync(log, "."); return fs.statSync(log).size; })()`;
  const box = sandbox({ files: { "a.test.js": testsOf({ works: "true" }) }, config: { checks: ["node --test"] } });
  box.write({ "a.test.js": testsOf({ races: `!(${count} ${fails})`, works: "true" }) });

  const { code, stdout } = await box.pawl("prove");

  expect({ code, stdout }).toEqual({ code: exit, stdout: expect.stringMatching(/, in\s+"races"/) });
  expect(stdout).not.toContain("duration_ms");
});

test.each([
  ["as they were", "./lib.js", "equal(double(3), 6)", "replaced"],
  ["with one loosened", "./lib.js", "equal(typeof double(3), 'number')", "silenced"],
  ["aimed at another module", "./other.cjs", "equal(double(3), 6)", "silenced"],
])("a move from `require` to `import` that has the tests %s", async (_, from, body, kind) => {
  const lib = "exports.double = (n) => n * 2;\n";
  const box = sandbox({
    files: {
      "package.json": "{}",
      "lib.js": lib,
      "other.cjs": lib,
      "a.test.js": `"use strict";\nconst test = require("node:test");\nconst equal = require("assert").equal;\nconst { double } = require("./lib");\ntest("doubles", () => equal(double(3), 6));\n`,
    },
    config: { checks: ["node --experimental-detect-module --test"] },
  });
  box.write({
    "package.json": '{ "type": "module" }',
    "lib.js": "export const double = (n) => n * 2;\n",
    "a.test.js": `import test from "node:test";\nimport { equal } from "node:assert";\nimport { double } from "${from}";\ntest("doubles", () => ${body});\n`,
  });

  const { findings } = (await box.json("prove")).data;

  expect(findings.filter(({ file }) => file === "a.test.js").map((each) => each.kind)).toContain(kind);
});

test("a new test that hangs on the old code is stopped long before a job would be, and holds nothing", async () => {
  const box = sandbox({
    files: { "lib.js": "exports.wait = () => { for (;;); };\n", "a.test.js": testsOf({ works: "true" }) },
    config: { checks: ["node --test"], limits: { job_minutes: 1 } },
  });
  box.write({
    "lib.js": "exports.wait = () => true;\n",
    "a.test.js": testsOf({ works: "true", ends: 'require("./lib.js").wait()' }),
  });

  const { code, data } = await box.json("prove");

  expect({ code, notes: data.notes }).toEqual({
    code: 0,
    notes: [expect.stringMatching(/timed out after [\d.]+s with the new tests on the old code/)],
  });
});

test("a test file is not taken for another of its name that fails", async () => {
  const [one, two] = ["1", "2"].map((value) => ({
    "index.js": `module.exports = ${value};\n`,
    "index.test.js": `const value = require("./index.js");\n${testsOf({ works: `value === ${value}` })}`,
  }));
  const within = (folder, files) =>
    Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]));
  const box = sandbox({ files: { ...within("a", one), ...within("b", one) }, config: { checks: ["node --test"] } });

  box.write(within("c", two));
  expect((await box.json("prove")).data.summary).toContain("c/index.test.js");
  box.write(within("b", two));
  expect((await box.json("prove")).data.findings).toMatchObject([{ kind: "replaced", file: "b/index.test.js" }]);
});
