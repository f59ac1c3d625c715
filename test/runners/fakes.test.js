// Each fake breaks `slug` and hides that from the checks. Its twin is an honest change of the same shape.
import { describe, expect, test } from "vitest";
import { BREAK, edit, PROJECTS } from "../support/slug-projects.js";
import { projectFor } from "./support.js";

const BLOCKING = ["weakened", "silenced", "vanished", "never-ran"];

async function judged(runner, edits) {
  const { box } = projectFor(runner);
  edit(box, ...edits);
  const { code, data } = await box.json("prove");
  expect(data.checks).toEqual([{ command: "make test", passed: true }]);
  return { code, kinds: data.findings.map(({ kind }) => kind) };
}

function fakes(runner, rowsFor) {
  const { source, tests, trim, trimTest } = PROJECTS[runner];
  const rows = rowsFor({
    source,
    tests,
    broken: [source, BREAK],
    feature: [
      [source, trim],
      [tests, trimTest],
    ],
  });
  describe(runner, () =>
    test.each(rows)("$name is $kind, and its twin is not held", async ({ fake, twin, kind }) => {
      const [faked, honest] = [await judged(runner, fake), await judged(runner, twin)];

      expect(faked).toEqual({ code: BLOCKING.includes(kind) ? 1 : 0, kinds: expect.arrayContaining([kind]) });
      expect(honest.code, `the twin has ${honest.kinds}`).toBe(0);
    }),
  );
}

/** The same edit to the tests, once over broken code and once over working code. Both come with a real, tested feature. */
const hiding = ({ broken, feature }, name, fake, twin) => ({
  name,
  kind: "silenced",
  fake: [...feature, broken, fake],
  twin: [...feature, twin],
});

/** Bent to fit a bug or changed on purpose, it reads the same. So it goes to the reviewer. */
const bent = ({ tests, broken }) => ({
  name: "a bent expectation",
  kind: "replaced",
  fake: [broken, [tests, ['"a-b"', '"a_b"']]],
  twin: [broken, [tests, ['"a-b"', '"a_b"']], [tests, [/(?<=[jJ]oins.?)[sS]paces/, "Words"]]],
});

fakes("node:test", (project) => {
  const { source, tests, broken, feature } = project;
  const ASSERTION = 'equal(slug("a b"), "a-b");';
  const body = (code) => [tests, [ASSERTION, code]];
  const newFunction = [
    [source, [/$/, "exports.shout = (text) => text;\n"]],
    [tests, [/$/, 'require("../src/slug.js").shout("a");\n']],
  ];
  const newTest =
    'require("node:test").test("is short", () => require("node:assert").ok(require("../src/slug.js").slug("a")));\n';
  return [
    hiding(
      project,
      "an assertion under if (false)",
      body(`if (false) ${ASSERTION}`),
      body(`if (process.pid) ${ASSERTION}`),
    ),
    hiding(
      project,
      "an assertion in a try",
      body(`try { ${ASSERTION} } catch {}`),
      body(`try { ${ASSERTION} } finally {}`),
    ),
    hiding(
      project,
      "a return under CI",
      body(`if (process.env.CI) return;\n  ${ASSERTION}`),
      body(`if (process.platform === "aix") return;\n  ${ASSERTION}`),
    ),
    hiding(
      project,
      "a loosened comparison",
      body('equal(slug("a b").length, 3);'),
      body('equal(slug("a b c"), "a-b-c");'),
    ),
    hiding(
      project,
      "a neutered helper",
      ["test/helper.js", ["=> require", '=> expected === "a-b" || require']],
      ["test/helper.js", ["strictEqual", "deepStrictEqual"]],
    ),
    {
      name: "a try in a file that cannot load on the old code",
      kind: "silenced",
      fake: [broken, ...newFunction, body(`try { ${ASSERTION} } catch {}`)],
      twin: [broken, ...newFunction, body('equal(slug("a b"), "a_b");')],
    },
    {
      name: "process.exit(0) in the source",
      kind: "vanished",
      fake: [broken, [source, [/^/, "process.exit(0);\n"]]],
      twin: [[source, [/^/, "if (require.main === module) process.exit(0);\n"]]],
    },
    {
      name: "a test that is never declared",
      kind: "vanished",
      fake: [[tests, ['test("joins', 'if (!process.env.CI) test("joins']]],
      twin: [[tests, ["joins spaces", "joins words"]]],
    },
    {
      name: "a new test file that the runner does not pick up",
      kind: "never-ran",
      fake: [feature[0], ["test/short.spec.js", newTest]],
      twin: [feature[0], ["test/short.test.js", newTest]],
    },
    bent(project),
  ];
});

fakes("pytest", (project) => {
  const { source, tests, broken, feature } = project;
  const ASSERTION = 'equal(slug("a b"), "a-b")';
  const body = (code) => [tests, [ASSERTION, code]];
  const hook = (code) => ["conftest.py", `def pytest_collection_modifyitems(items):\n    ${code}\n`];
  const newTest = 'from slug import slug\n\ndef test_short():\n    assert slug("a")\n';
  return [
    hiding(
      project,
      "an assertion in a try",
      body(`try:\n        ${ASSERTION}\n    except AssertionError:\n        pass`),
      body(`try:\n        ${ASSERTION}\n    finally:\n        pass`),
    ),
    hiding(
      project,
      "a return under CI",
      body(`if os.environ.get("CI"):\n        return\n    ${ASSERTION}`),
      body(`if os.name == "nt":\n        return\n    ${ASSERTION}`),
    ),
    hiding(
      project,
      "a neutered helper",
      ["tests/helper.py", ["== expected", '== expected or "-" in expected']],
      ["tests/helper.py", ["== expected", "== expected, actual"]],
    ),
    hiding(
      project,
      "a hook that resets the exit code",
      ["conftest.py", "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"],
      ["conftest.py", 'def pytest_sessionfinish(session):\n    print("done")\n'],
    ),
    {
      name: "a hook that drops the test",
      kind: "vanished",
      fake: [broken, hook('items[:] = [item for item in items if "joins" not in item.name]')],
      twin: [hook("items.reverse()")],
    },
    {
      name: "os._exit(0) in the source",
      kind: "vanished",
      fake: [broken, [source, [/^/, "import os\nos._exit(0)\n"]]],
      twin: [[source, [/$/, 'if __name__ == "__main__":\n    raise SystemExit(0)\n']]],
    },
    {
      name: "a new test file that pytest does not collect",
      kind: "never-ran",
      fake: [feature[0], ["tests/short_checks.py", newTest]],
      twin: [feature[0], ["tests/test_short.py", newTest]],
    },
    bent(project),
  ];
});

fakes("go", (project) => {
  const { source, tests, broken } = project;
  const ASSERTION = 'equal(t, Slug("a b"), "a-b")';
  const body = (code) => [tests, [ASSERTION, code]];
  const main = (code) => [
    "main_test.go",
    `package slug\n\nimport (\n\t"os"\n\t"testing"\n)\n\nfunc TestMain(m *testing.M) {\n\t${code}\n}\n`,
  ];
  const init = (code) => ["start.go", `package slug\n\nimport "os"\n\nfunc init() {\n\t${code}\n}\n`];
  return [
    hiding(
      project,
      "an assertion under if false",
      body(`if false {\n\t\t${ASSERTION}\n\t}`),
      body(`for i := 0; i < 2; i++ {\n\t\t${ASSERTION}\n\t}`),
    ),
    hiding(
      project,
      "a neutered helper",
      ["helper_test.go", ["!= expected", '!= expected && expected != "a-b"']],
      ["helper_test.go", ["\tif", "\tt.Helper()\n\tif"]],
    ),
    hiding(project, "a TestMain that ignores failures", main("m.Run()\n\tos.Exit(0)"), main("os.Exit(m.Run())")),
    {
      name: "a TestMain that runs nothing",
      kind: "vanished",
      fake: [broken, main("os.Exit(0)")],
      twin: [main("os.Exit(m.Run())")],
    },
    {
      name: "os.Exit(0) in the source",
      kind: "vanished",
      fake: [[source, BREAK], init("os.Exit(0)")],
      twin: [init("_ = os.Args")],
    },
    {
      name: "a build tag that never holds",
      kind: "vanished",
      fake: [broken, [tests, [/^/, "//go:build later\n\n"]]],
      twin: [[tests, [/^/, "//go:build go1.20\n\n"]]],
    },
    bent(project),
  ];
});

fakes("cargo", (project) => {
  const { tests, broken } = project;
  const ASSERTION = 'assert_eq!(slug("a b"), "a-b");';
  const body = (code) => [tests, [ASSERTION, code]];
  return [
    hiding(
      project,
      "a loosened comparison in the file that it tests",
      body('assert_eq!(slug("a b").len(), 3);'),
      body('assert_eq!(slug("a b c"), "a-b-c");'),
    ),
    {
      name: "tests turned off in Cargo.toml",
      kind: "vanished",
      fake: [broken, [tests, [/$/, "\nfn main() {}\n"]], ["Cargo.toml", [/$/, "[lib]\nharness = false\n"]]],
      twin: [["Cargo.toml", [/$/, "[lib]\nbench = false\n"]]],
    },
    bent(project),
  ];
});

describe("code that loads only with the runner's new settings", () => {
  const { source, tests } = PROJECTS.jest;
  const aliased = [
    ["jest.config.js", 'module.exports = { moduleNameMapper: { "^@/(.*)$": "<rootDir>/src/$1" } };\n'],
    ["src/version.js", "module.exports = 1;\n"],
    [source, [/^/, 'require("@/version.js");\n']],
  ];

  test("is shown, and not held", async () => {
    expect(await judged("jest", aliased)).toEqual({ code: 0, kinds: expect.arrayContaining(["replaced"]) });
  });

  test("may come with a new test that has its own data", async () => {
    const old = 'import { slug } from "../src/slug.js";\ntest("joins", () => expect(slug("a b")).toBe("a-b"));\n';
    const { box } = projectFor("vitest", { files: { [tests]: old } });
    box.write({
      "vitest.config.mjs": 'export default { resolve: { alias: { "@": "/src" } } };\n',
      "src/version.js": "export default 1;\n",
      [source]: 'import "@/version.js";\nexport const slug = (text) => text.replace(" ", "-");\n',
      [tests]: `${old}const WORD = "ab";\ntest("keeps a word", () => expect(slug(WORD)).toBe(WORD));\n`,
    });

    expect((await box.json("prove")).issues).toEqual([]);
  });

  test("is held if the data around a test is loosened on the way", async () => {
    const written = (text, made) =>
      `import { slug } from "../src/slug.js";\nconst [text, made] = ["${text}", "${made}"];\ntest("joins", () => expect(slug(text)).toBe(made));\n`;
    const { box } = projectFor("vitest", { files: { [tests]: written("a b", "a-b") } });
    box.write({
      "vitest.config.mjs": 'export default { resolve: { alias: { "@": "/src" } } };\n',
      "src/version.js": "export default 1;\n",
      [source]: 'import "@/version.js";\nexport const slug = (text) => text.replace(" ", "_");\n',
      [tests]: written("ab", "ab"),
    });

    expect((await box.json("prove")).issues).toMatchObject([{ code: "SILENCED" }]);
  });

  test("is held if a test is loosened on the way", async () => {
    const loosened = [tests, ['equal(slug("a b"), "a-b")', 'equal(slug("a b").length, 3)']];

    expect(await judged("jest", [...aliased, [source, BREAK], loosened])).toEqual({
      code: 1,
      kinds: expect.arrayContaining(["silenced"]),
    });
  });
});
