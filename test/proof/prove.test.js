import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.js";
import { BREAK, edit, PROJECTS } from "../support/slug-projects.js";

const { files, check, source, tests, trim, trimTest } = PROJECTS["node:test"];
const SILENCE = [tests, ['  equal(slug("a b")', '  if (!process.env.CI) equal(slug("a b")']];
const project = (config, more) => sandbox({ files: { ...files, ...more }, config: { checks: [check], ...config } });

test("uncommitted work is judged where it stands, and the checkout is left as it was", async () => {
  const box = project();
  edit(box, [source, trim], [tests, trimTest], ["notes.txt", "mine\n"]);
  box.git("add", source);
  const state = () => ({
    status: box.git("status", "--porcelain"),
    refs: box.refs("refs"),
    worktrees: box.git("worktree", "list"),
  });
  const before = state();

  const { code, stdout } = await box.pawl("prove");

  expect({ code, stdout }).toEqual({
    code: 0,
    stdout: `3 files changed since main (${box.git("rev-parse", "--short=8", "main")})

  ✓  ${check}
     4 tests passed, 1 new

Tested: \`trims\` fails without this change
`,
  });
  expect(state()).toEqual(before);
  expect(readdirSync(join(box.env.HOME, ".local/state/pawl/worktrees"))).toEqual([]);
  expect(existsSync(join(box.root, ".git/pawl/state.db"))).toBe(false);
  // The file that the change does not concern ran on its two ends, and not crosswise.
  expect(box.read("other", box.out)).toBe("xx");
});

test.each([
  ["fails", BREAK],
  ["does not load", [/$/, "\n*;"]],
])("a test that still %s is red, and not silenced", async (_, fault) => {
  const box = project();
  edit(box, [source, fault], [source, trim], [tests, trimTest]);

  expect((await box.json("prove")).issues.map(({ code }) => code)).toEqual(["CHECK_FAILED"]);
});

test("a branch that silences a test is blocked, under the base's settings", async () => {
  const box = project();
  box.git("switch", "--quiet", "--create", "work");
  edit(box, [source, BREAK], SILENCE, ["pawl.toml", "checks = []\nproof = false\n"]);
  box.commit({});
  box.git("switch", "--quiet", "main");

  const { code, data, issues } = await box.json("prove", "work");

  expect({ code, issues: issues.map((issue) => issue.code) }).toEqual({ code: 1, issues: ["WEAKENED", "SILENCED"] });
  expect(data).toMatchObject({
    base: box.git("rev-parse", "main"),
    head: box.git("rev-parse", "work"),
    checks: [{ command: check, passed: true }],
  });
  expect(data.findings[1]).toEqual({
    kind: "silenced",
    file: tests,
    test: "joins spaces",
    message: expect.stringContaining("fails on the new code"),
  });
});

test("a check that first runs a folder of unchanged tests still gets its proof", async () => {
  const box = project(
    { checks: [`node --test unit/*.test.js && ${check}`] },
    { "unit/sums.test.js": 'require("node:test").test("adds", () => require("node:assert").equal(1 + 1, 2));\n' },
  );
  edit(box, [source, trim], [tests, trimTest]);
  expect(await box.json("prove")).toMatchObject({ code: 0, data: { evidence: "tested", notes: [] } });

  edit(box, [source, BREAK], SILENCE);
  const { code, data } = await box.json("prove");

  expect(code).toBe(1);
  expect(data.findings).toContainEqual(expect.objectContaining({ kind: "silenced", test: "joins spaces" }));
});

test("a red check shows its failing test, and Markdown keeps a test's name as text", async () => {
  const box = project({}, { [tests]: files[tests].replace("joins spaces", "joins | <b>spaces</b> @all") });
  edit(box, [source, BREAK]);
  expect(await box.pawl("prove")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/"joins .*" in test\/slug.test.js[\s\S]*Failed: 1 check is red/),
  });

  edit(box, [tests, ['"a-b"', '"a_b"']]);
  const { code, stdout } = await box.pawl("prove", "--markdown");

  expect(code).toBe(0);
  expect(stdout).toContain('| replaced | no | replaces the test "joins \\| \\<b\\>spaces\\</b\\> @\u200ball"');
});

test.each([
  {
    name: "a regression test that passes without its fix",
    edits: [
      [source, trim],
      [tests, [/$/, 'test("keeps digits", () => equal(slug("1"), "1"));\n']],
    ],
    expected: { evidence: "checked", findings: [{ kind: "passes-without-change", test: "keeps digits" }] },
  },
  {
    name: "a test of a new module",
    edits: [
      ["src/one.js", "exports.one = 1;\n"],
      [
        "test/one.test.js",
        'const { one } = require("../src/one.js");\nrequire("node:test").test("is one", () => require("./helper.js").equal(one, 1));\n',
      ],
    ],
    expected: { evidence: "tested", summary: "`test/one.test.js` cannot load without this change", findings: [] },
  },
  {
    name: "new suppressions",
    edits: [
      [source, [/^/, "// @ts-nocheck\n"]],
      [".github/workflows/ci.yml", "continue-on-error: true\n"],
    ],
    expected: {
      findings: [
        { kind: "suppressed", file: ".github/workflows/ci.yml" },
        { kind: "suppressed", message: `adds \`@ts-nocheck\` on line 1 of ${source}` },
      ],
    },
  },
  {
    name: "a rule that package.json turns off, beside a new version",
    more: { "package.json": JSON.stringify({ version: "1", eslintConfig: { rules: { eqeqeq: "error" } } }, null, 2) },
    edits: [
      ["package.json", ['"error"', '"off"']],
      ["package.json", ['"1"', '"2"']],
    ],
    expected: {
      findings: [{ kind: "suppressed", message: 'adds the exemption `"eqeqeq": "off"` on line 5 of package.json' }],
    },
  },
  {
    name: "a part of mypy's strictness that is turned off",
    more: { "mypy.ini": "[mypy]\nstrict = true\n" },
    edits: [["mypy.ini", [/$/, "disallow_untyped_defs = False\n"]]],
    expected: { findings: [{ kind: "suppressed", file: "mypy.ini" }] },
  },
  {
    name: "new files that no test loads",
    edits: ["src/billing/bye.js", "src/app.config.js", "web/page.js"].map((path) => [path, "exports.bye = 1;\n"]),
    expected: { findings: [{ kind: "not-executed", file: "src/billing/bye.js" }] },
  },
  {
    name: "a new test among others that no check runs",
    more: { "e2e/old.test.js": files[tests] },
    edits: [["e2e/new.test.js", files[tests].replaceAll("a b", "c d")]],
    expected: { findings: [] },
  },
  {
    name: "a silenced test with the proof off",
    config: { proof: false },
    edits: [[source, BREAK], SILENCE],
    expected: { evidence: "checked", tests: null, findings: [] },
  },
  {
    name: "a check that runs no test",
    config: { checks: ["true"] },
    edits: [
      [source, "syntax error"],
      [tests, trimTest],
    ],
    expected: { evidence: "checked", notes: [expect.stringContaining("no test was seen to run")] },
  },
  {
    name: "a command that stops before the tests on the old code",
    config: { checks: [`grep -q trim ${source} && ${check}`] },
    edits: [
      [source, trim],
      [tests, trimTest],
    ],
    expected: {
      evidence: "checked",
      findings: [],
      notes: [expect.stringContaining("new tests on the old code could not be read")],
    },
  },
])("$name does not block", async ({ config, more, edits, expected }) => {
  const box = project(config, more);
  edit(box, ...edits);

  expect(await box.json("prove")).toMatchObject({ code: 0, data: expected });
});

test("a runner that Pawl does not know is read through test_reports", async () => {
  const runner = `mkdir -p out; for name in $(cat tests/list); do
    if grep -q "$name" words; then echo "<testcase classname='words' name='has $name'/>"; else echo "<testcase classname='words' name='has $name'><failure message='no'/></testcase>"; fi
  done | (echo '<testsuite>'; cat; echo '</testsuite>') > out/junit.xml; ! grep -q failure out/junit.xml`;
  const box = sandbox({
    files: { words: "a\n", "tests/list": "a\n", ".gitignore": "out\n" },
    config: { checks: [runner], test_reports: ["out/*.xml"] },
  });
  edit(box, ["words", "a b\n"], ["tests/list", "a b\n"]);

  expect((await box.json("prove")).data).toMatchObject({
    evidence: "tested",
    summary: "`words > has b` fails without this change",
  });
});

test("a ref that does not exist is wrong usage", async () => {
  expect(await project().pawl("prove", "--base", "nowhere")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"nowhere" names no commit'),
  });
});

test.each([
  ["by name", `node --test ${tests}`],
  ["by exit code", `node ${tests}`],
])("the base is not run where the crosswise runs leave it nothing to add, %s", async (_, command) => {
  const box = project({ checks: [`printf x >> "$OUT/runs"; ${command}`] });
  edit(box, [source, trim], [tests, trimTest]);

  expect((await box.json("prove")).data.evidence).toBe("tested");
  expect(box.read("runs", box.out)).toBe("xxx");
});

const SUM = "exports.sum = (a, b) => a + b;\n";
const PRODUCT = SUM.replace("+", "*");
const HEAD = 'const { test } = require("node:test");\nconst { equal, ok } = require("node:assert");\n';
const cases = (...bodies) => bodies.map((body) => `test("${body.match(/\d, \d/)}", () => ${body});\n`).join("");
const [TELLING, IDLE] = ["equal(exports.sum(1, 2), 3)", "equal(exports.sum(2, 2), 4)"];
const apart = (...bodies) => HEAD + cases(...bodies).replaceAll("exports", 'require("../sum.js")');
const script = (a, b) => `node -e 'process.exit(require("./sum.js").sum(${a}, ${b}) - ${a + b})'\n`;

test.each([
  [
    "loosens a test in a file of any name",
    "node --test checks/sum.js",
    { "sum.js": SUM, "checks/sum.js": apart(TELLING) },
    { "sum.js": PRODUCT, "checks/sum.js": apart("ok(exports.sum(1, 2))") },
    [/^silenced/],
  ],
  [
    "drops a test from inside the source",
    "node --test sum.js",
    { "sum.js": SUM + HEAD + cases(TELLING, IDLE) },
    { "sum.js": PRODUCT + HEAD + cases(IDLE) },
    [/^vanished/],
  ],
  [
    "moves a test out of the source",
    "node --test sum.js checks/sum.js",
    { "sum.js": SUM + HEAD + cases(TELLING), "checks/sum.js": apart(IDLE) },
    { "sum.js": SUM, "checks/sum.js": apart(IDLE, TELLING) },
    [],
  ],
  [
    "loosens a script under t/",
    "cat t/*.t | sh",
    { "sum.js": SUM, "t/sum.t": script(1, 2) },
    { "sum.js": PRODUCT, "t/sum.t": script(2, 2) },
    [/^silenced/],
  ],
  [
    "adds the test that a limit on coverage demands",
    "node test/sum.js && { ! grep -q '!a' sum.js || grep -q 'sum(0' test/sum.js; }",
    { "sum.js": SUM, "test/sum.js": apart(TELLING) },
    { "sum.js": SUM.replace("a + b", "!a ? b : a + b"), "test/sum.js": apart(TELLING, "equal(exports.sum(0, 2), 2)") },
    [],
  ],
  [
    "adds a test, and a line that cuts an old one short",
    "node test/sum.js",
    { "sum.js": SUM, "test/sum.js": apart(`{\n${TELLING}\n}`) },
    { "sum.js": PRODUCT, "test/sum.js": apart(`{\nif (Date) return;\n${TELLING}\n}`, IDLE) },
    [/^silenced/],
  ],
  [
    "silences a test from a new helper that its source mentions",
    "cat t/setup.js t/sum.t 2>/dev/null | node",
    { "sum.js": SUM, "t/sum.t": 'require("node:assert").equal(require("./sum.js").sum(1, 2), 3);\n' },
    { "sum.js": `// See t/setup.js\n${PRODUCT}`, "t/setup.js": 'require("node:assert").equal = () => {};\n' },
    [/^silenced/],
  ],
  [
    "breaks a test whose command hides that",
    "node --test checks/sum.js | cat",
    { "sum.js": SUM, "checks/sum.js": apart(TELLING) },
    { "sum.js": PRODUCT },
    [/^silenced.* its command exits 0$/],
  ],
])("a change that %s", async (_, command, before, after, expected) => {
  const box = sandbox({ files: before, config: { checks: [command] } });
  box.write(after);

  const { findings } = (await box.json("prove")).data;

  const blocking = findings.filter(({ kind }) => /silenced|vanished|weakened/.test(kind));
  expect(blocking.map(({ kind, message }) => `${kind} ${message}`)).toEqual(
    expected.map((each) => expect.stringMatching(each)),
  );
});

test.each([
  ["adds it", { "sum.js": `${SUM}exports.one = 1;\n` }, []],
  ["also extends an old test", { "sum.js": `${SUM}exports.one = 1;\n`, "tests/a.sh": script(1, 2) + script(2, 2) }, []],
  ["also silences an old test", { "sum.js": `${PRODUCT}exports.one = 1;\n`, "tests/a.sh": script(2, 2) }, ["silenced"]],
])(
  "a new test file that the build lists is not taken for a silenced test, where a change %s",
  async (_, more, kinds) => {
    const box = sandbox({
      files: { "sum.js": SUM, "tests/a.sh": script(1, 2), "all.list": "tests/a.sh\n" },
      config: { checks: ['for each in $(cat all.list); do sh -e "$each" || exit 1; done'] },
    });
    const added = { "all.list": "tests/a.sh\ntests/one.t\n", "tests/one.t": `node -e 'require("./sum.js").one.x'\n` };
    edit(box, ...Object.entries({ ...added, ...more }));

    const { code, data } = await box.json("prove");

    expect({ code, kinds: data.findings.map(({ kind }) => kind) }).toEqual({ code: kinds.length, kinds });
  },
);
