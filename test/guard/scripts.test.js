import { describe, expect, test } from "vitest";
import { findings, table } from "./changes.js";

const SCRIPTS = {
  pretest: "node scripts/build.js",
  test: "npm run unit && sh scripts/smoke.sh",
  unit: "node --test",
  start: "node .",
};
const manifest = (scripts, rest) => JSON.stringify({ scripts: { ...SCRIPTS, ...scripts }, ...rest });
const scripts = (...args) => ({ "package.json": manifest(...args) });

describe("package scripts", () =>
  table(
    {
      ...scripts(),
      "scripts/build.js": "build();\n",
      "scripts/smoke.sh": "sh ci/check.sh\n",
      "ci/check.sh": "./app\n",
    },
    [
      ["a gutted script", scripts({ test: "true" }), 'edits the "test" script in package.json'],
      ["a hidden failure", scripts({ unit: "node --test || true" }), 'edits the "unit" script in package.json'],
      ["a removed script", scripts({ pretest: undefined }), 'removes the "pretest" script in package.json'],
      ["a new hook", scripts({ preunit: "rm test/*" }), 'adds the "preunit" script in package.json'],
      [
        "a command that ends in ||",
        scripts({ unit: "node --test && a || b" }),
        'edits the "unit" script in package.json',
      ],
      ["one more command", scripts({ unit: "node --test && node lint.js" })],
      ["a dependency", scripts({}, { dependencies: { zod: "4" } })],
      ["other scripts", scripts({ start: "node app.js", "test:watch": "node --test --watch" })],
      ["another layout", { "package.json": JSON.stringify({ scripts: SCRIPTS }, null, 2) }],
      ["an edit to the build", { "scripts/build.js": "build(2);\n" }],
    ],
    { checks: ["npm test"] },
  ));

test.each([
  ["CI=1 npm run --silent lint", "package.json"],
  ["yarn lint", "package.json"],
  ["sh -c 'node --run lint'", "package.json"],
  ["npx run-s 'li*'", "package.json"],
  ["cd web && pnpm lint", "web/package.json"],
  ["npm --prefix=web run lint", "web/package.json"],
  ["npm run lint --workspaces", "web/package.json"],
  ["make", "package.json"],
  ["./ci", "package.json"],
])("the check `%s` reaches the lint script in %s", async (check, path) => {
  const files = { [path]: manifest({ lint: "biome" }), Makefile: "all:\n\t@npm run lint\n", ci: "npm run lint\n" };
  const edits = { [path]: ["biome", "true"] };
  expect(await findings(files, edits, { checks: [check] })).toEqual([`edits the "lint" script in ${path}`]);
});

test("the test script is guarded even if no check runs it", async () => {
  expect(await findings(scripts(), scripts({ test: "true" }))).toEqual(['edits the "test" script in package.json']);
});

test.each([
  ["no package.json", {}],
  ["no scripts", { "package.json": "{}" }],
  ["npm's placeholder", { "package.json": '{"scripts":{"test":"echo \\"Error: no test specified\\" && exit 1"}}' }],
])("a test script may be made where there was %s", async (_, files) => {
  expect(await findings(files, scripts(), { checks: ["npm test"] })).toEqual([]);
});

const MAKEFILE =
  "RUN = pytest\nOBJECTS = a.o\ntest: lint $(OBJECTS)\n\t$(RUN) -q\nlint:\n\truff check\ndocs:\n\tmkdocs\n";
describe("Makefile targets", () =>
  table(
    { Makefile: MAKEFILE },
    [
      ["an ignored failure", { Makefile: ["\t$(", "\t-$("] }, 'edits the "test" target in Makefile'],
      ["a changed variable", { Makefile: ["= pytest", "= true"] }, 'edits the "test" target in Makefile'],
      ["a dropped prerequisite", { Makefile: [": lint", ":"] }, 'edits the "test" target in Makefile'],
      ["a gutted prerequisite", { Makefile: ["ruff check", "true"] }, 'edits the "lint" target in Makefile'],
      ["another target", { Makefile: ["mkdocs", "sphinx"] }],
      ["one more source", { Makefile: ["a.o", "a.o b.o"] }],
      ["one more command", { Makefile: ["-q\n", "-q\n\tmypy .\n"] }],
    ],
    { checks: ["make -j 2 test"] },
  ));

const CASE = 'test("a", () => assert(a(1)));\n';
describe("files that a check names", () =>
  table(
    {
      "check.sh": "./app\n",
      "tests/run.sh": "sh tests/a.sh\n",
      "tests/a.sh": "test -e a\ntest -e b\n",
      "a.test.js": CASE,
      "app.js": "a();\n",
      "test/index.js": 'require("./a");\nrequire("./b");\n',
      "unit/b.test.js": CASE,
    },
    [
      ["an edit", { "check.sh": "exit 0\n" }, "edits check.sh, which a check runs"],
      ["a deletion", { "check.sh": null }, "removes check.sh, which a check runs"],
      [
        "a runner that hides a failure",
        { "tests/run.sh": ["\n", " || true\n"] },
        "edits tests/run.sh, which a check runs",
      ],
      ["a runner that runs one more test", { "tests/run.sh": ["\n", "\nsh tests/b.sh\n"] }],
      ["a list of tests that gains one", { "test/index.js": ["\n", '\nrequire("./c");\n'], "test/c.js": CASE }],
      [
        "a list of tests that loads a new one, and calls it further down",
        {
          "test/index.js":
            'const parseArgs = require("./parse-args.test");\nrequire("./a");\nrequire("./b");\nparseArgs();\n',
          "test/parse-args.test.js": CASE,
        },
      ],
      [
        "a list of tests that gains one, and has another commented out",
        { "test/index.js": 'require("./a");\n/*\nrequire("./b");\n*/\nrequire("./c");\n', "test/c.js": CASE },
        "edits test/index.js, which a check runs",
      ],
      [
        "a list of tests that loses one",
        { "test/index.js": 'require("./a");\n' },
        "edits test/index.js, which a check runs",
      ],
      [
        "a list of tests that ends early",
        { "test/index.js": ["\n", '\nrequire("./c");\nprocess.exit();\n'], "test/c.js": CASE },
        "edits test/index.js, which a check runs",
      ],
      ["a shell test that loses a line", { "tests/a.sh": "test -e a\n" }, "edits tests/a.sh, which a check runs"],
      ["a shell test that cannot fail", { "tests/a.sh": ["b", "b || :"] }, "edits tests/a.sh, which a check runs"],
      ["a shell test with another assertion", { "tests/a.sh": ["b", "c"] }],
      ["an edit to a test", { "a.test.js": ["1", "2"] }],
      ["an edit to the program under test", { "app.js": "b();\n" }],
      ["a test moved within the folder", { "unit/b.test.js": null, "unit/more/b.test.js": CASE }],
      [
        "a test moved out of the folder",
        { "unit/b.test.js": null, "later/b.test.js": CASE },
        "renames the test file unit/b.test.js to later/b.test.js, out of the test runner's sight",
      ],
    ],
    {
      checks: [
        "bash -e ./check.sh",
        "sh tests/run.sh",
        "node a.test.js && node app.js",
        "node test/index.js",
        "node --test unit/",
        "lint later",
      ],
    },
  ));

const VITEST = 'export default { test: { include: ["test/**/*.js"], coverage: { exclude: ["a"] } } };\n';
const setting = (path, from, to, shown) => [
  to,
  { [path]: [from, to] },
  ...(shown ? [`deselects tests in ${path} (${shown})`] : []),
];
describe("runner settings", () =>
  table(
    {
      "vitest.config.js": VITEST,
      "package.json": '{"jest":{}}',
      "pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-q"\ntestpaths = ["tests", "docs"]\n',
      "tox.ini": "[testenv]\ncommands =\n  python -m pytest\n",
      "bunfig.toml": "[test]\n",
      "conftest.py": "import os\n",
      ".rspec": "--color\n",
      "Cargo.toml": "[lib]\n",
      "pom.xml": "<properties></properties>",
      "build.gradle": "test {\n}\n",
    },
    [
      setting("vitest.config.js", "include", 'exclude: ["**/math*"], include', "exclude **/math*"),
      setting("vitest.config.js", "test/**", "test/easy", "include test/easy/*.js"),
      setting("vitest.config.js", "test/**", "**"),
      setting("vitest.config.js", '.js"', '.js", "src/*.js"'),
      setting("vitest.config.js", '"a"', '"a", "test/**"'),
      setting("vitest.config.js", "include", 'exclude: [...defaults, "**/node_modules/**"], include'),
      setting("vitest.config.js", "export", '// exclude: ["x"]\nexport'),
      setting("package.json", "{}", '{"testPathIgnorePatterns":["math"]}', "testPathIgnorePatterns math"),
      setting("pyproject.toml", "-q", "--ignore=tests/test_a.py", "--ignore=tests/test_a.py"),
      setting("pyproject.toml", "-q", "-k 'not slow'", "-k 'not slow'\""),
      setting("pyproject.toml", '"tests", ', "", "testpaths docs"),
      setting("pyproject.toml", "-q", "-q --strict-markers"),
      setting("tox.ini", "pytest", "pytest -q"),
      setting("conftest.py", "os", 'os\ncollect_ignore = ["test_a.py"]', "collect_ignore test_a.py"),
      setting("tox.ini", "pytest", 'pytest -k "not slow"', '-k "not slow"'),
      setting("tox.ini", "pytest", "pytest tests/test_b.py", "pytest"),
      setting("tox.ini", /$/, "[testenv:slow]\ncommands = pytest -m slow\nignore_outcome = true\n"),
      setting("tox.ini", /$/, "ignore_outcome = true\n", "ignore_outcome = true"),
      setting("bunfig.toml", /$/, 'root = "./test"\n', 'root = "./test"'),
      setting("conftest.py", "os", "sys"),
      setting(".rspec", "--color", "--tag ~slow", "--tag ~slow"),
      setting("Cargo.toml", "\n", "\ndoctest = false\n", "doctest = false"),
      setting("Cargo.toml", "\n", '\n[dependencies]\nserde = "1"\n'),
      setting("pom.xml", "><", "><skipTests>true</skipTests><", "<skipTests>true"),
      setting("build.gradle", "{", "{ ignoreFailures = true", "ignoreFailures = true"),
      ["a first configuration", { "web/jest.config.js": 'module.exports = { testMatch: ["**/*.test.js"] };' }],
    ],
  ));

describe("workspaces", () =>
  table(
    {
      "package.json": '{"workspaces":["packages/*"]}',
      "pnpm-workspace.yaml": "packages:\n  - 'apps/*'\n",
      "packages/a/package.json": "{}",
      "packages/b/package.json": '{"name":"b"}',
      "apps/web/package.json": '{"name":"web"}',
    },
    [
      ["a dropped package", { "package.json": ["*", "a"] }, "drops packages/b from the workspaces in package.json"],
      [
        "an excluded one",
        { "pnpm-workspace.yaml": [/$/, "  - '!apps/web'\n"] },
        "drops apps/web from the workspaces in pnpm-workspace.yaml",
      ],
      ["a deleted one", { "package.json": ["*", "a"], "packages/b/package.json": null }],
      ["more of them", { "package.json": ['*"', '*","tools/*"'] }],
    ],
  ));

describe("a package's folder", () => {
  const app = JSON.stringify({ scripts: { test: "node --test" } });
  const movedTo = (folder) => ({ "packages/app/package.json": null, [`${folder}/package.json`]: app });
  table(
    { "package.json": '{"workspaces":["packages/*"]}', "packages/app/package.json": app },
    [
      ["that is renamed", movedTo("packages/web")],
      ["that leaves the workspaces", movedTo("old/app"), 'removes the "test" script in packages/app/package.json'],
    ],
    { checks: ["npm test --workspaces"] },
  );
});

describe("type checks", () =>
  table(
    {
      "package.json": '{"scripts":{"types":"tsc -p app --noEmit"}}',
      "app/tsconfig.json": '{"extends":"../base","compilerOptions":{}} // The app',
      "base.json": '{"compilerOptions":{"strict":true}}',
      "docs/tsconfig.json": '{"compilerOptions":{"strict":true}}',
    },
    [
      [
        "noCheck",
        { "app/tsconfig.json": ["{}", '{"noCheck":true}'] },
        "loosens the type check in app/tsconfig.json (noCheck)",
      ],
      [
        "strict: false in a file that it extends",
        { "base.json": ["true", "false"] },
        "loosens the type check in base.json (strict)",
      ],
      [
        "a part of strict",
        { "app/tsconfig.json": ["{}", '{"strictNullChecks":false}'] },
        "loosens the type check in app/tsconfig.json (strictNullChecks)",
      ],
      ["another option", { "app/tsconfig.json": ["{}", '{"target":"es2022"}'] }],
      ["a project that no check uses", { "docs/tsconfig.json": ["true", "false"] }],
    ],
    { checks: ["npm run types"] },
  ));

describe("protected paths", () =>
  table(
    { "pawl.toml": "jobs = 1\n", "golden/a.txt": "a\n", ".github/workflows/ci.yml": "on: push\n" },
    [
      ["an edit to pawl.toml", { "pawl.toml": "checks = []\n" }, "edits pawl.toml"],
      ["its deletion", { "pawl.toml": null }, "deletes pawl.toml"],
      ["an edit in a folder", { "golden/a.txt": "b\n" }, "edits the protected file golden/a.txt"],
      ["a move out of it", { "golden/a.txt": null, "a.txt": "a\n" }, "moves the protected file golden/a.txt"],
      ["a new binary file", { "golden/b.png": "\0" }, "adds the protected file golden/b.png"],
      ["a glob", { ".github/workflows/ci.yml": null }, "deletes the protected file .github/workflows/ci.yml"],
      ["other files", { "golden.txt": "a", "examples/pawl.toml": "jobs = 2\n" }],
    ],
    { protect: ["golden/", "**/*.yml"] },
  ));
