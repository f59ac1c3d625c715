// A run's result belongs to its tree, and to nothing that another tree, or the user's checkout, left.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planOf, project, sandbox } from "../support/sandbox.js";

const linesIn = (box, name) => box.read(name, box.out)?.trim().split("\n") ?? [];
const kindsOf = ({ data }) => data.findings.map(({ kind }) => kind);
const testOf = (from, body) =>
  `const { equal, ok } = require("node:assert");\nconst { double } = require("${from}");\nrequire("node:test")("doubles", () => ${body});\n`;

/** Its tests load the built code. The change breaks the source, and loosens the test until it passes. */
function silenced({ from = "../dist/lib.js", files, ...config }) {
  const box = sandbox({
    files: {
      ".gitignore": "dist\nnode_modules\n",
      "src/lib.js": "exports.double = (n) => n * 2;\n",
      "test/lib.test.js": testOf(from, "equal(double(3), 6)"),
      ...files,
    },
    config: { checks: ["node --test test/lib.test.js"], ...config },
  });
  box.write({
    "src/lib.js": "exports.double = (n) => n + 2;\n",
    "test/lib.test.js": testOf(from, "ok(double(3) > 0)"),
  });
  return box;
}
const ONLY_ONCE = {
  "src/once.js": 'require("node:fs").mkdirSync("dist");\n',
  "test/lib.test.js": `require("../src/once.js");\n${testOf("../src/lib.js", "equal(double(3), 6)")}`,
};
const BUILD = "mkdir -p dist && cp src/*.js dist/";

test.each([
  ["the setup builds", { setup: [BUILD] }],
  [
    "the setup builds unless its marker is there",
    {
      setup: ["sh build.sh"],
      files: { ".gitignore": "dist\n.stamp\n", "build.sh": `test -e .stamp || { ${BUILD}; touch .stamp; }` },
    },
  ],
  [
    "the setup marks its install, which cannot run twice",
    {
      setup: ["sh build.sh"],
      files: {
        ".gitignore": "dist\nnode_modules\n.done\n",
        "build.sh": `set -e; test -e .done || { mkdir node_modules; touch node_modules/a .done; }; sleep 0.05; ${BUILD}`,
      },
    },
  ],
  [
    "the setup marks its build among the packages",
    {
      setup: ["sh build.sh"],
      files: {
        "build.sh": `test -e node_modules/.built || { ${BUILD}; mkdir node_modules; touch node_modules/.built; }`,
      },
    },
  ],
  [
    "the setup compiles only what its notes lack, and then adds to the build",
    {
      setup: ["sh build.sh"],
      files: {
        ".gitignore": "dist\n.notes\n",
        "build.sh": `test -e .notes || { ${BUILD}; echo lib > .notes; }; sleep 0.05; mkdir -p dist/views`,
      },
    },
  ],
  [
    "the setup copies the source among the packages, and refuses a folder that is there",
    {
      setup: ["sh make.sh"],
      from: "client",
      files: { "make.sh": "mkdir node_modules && cp src/lib.js node_modules/client.js" },
    },
  ],
  [
    "the setup marks a build in a hidden folder",
    {
      setup: ["sh build.sh"],
      from: "../.out/lib.js",
      files: {
        ".gitignore": ".out\n.stamp\n",
        "build.sh": "test -e .stamp || { mkdir -p .out; cp src/*.js .out/; touch .stamp; }",
      },
    },
  ],
  ["a check builds beside its linter", { checks: [`echo lint && ${BUILD}`, "node --test test/lib.test.js"] }],
  ["a check that says only that it lints builds", { checks: ["sh lint"], files: { lint: BUILD } }, true],
  [
    "a check keeps its build in $TMPDIR",
    {
      checks: [
        "test -d $TMPDIR/dist || cp -r src $TMPDIR/dist; rm -rf dist; cp -r $TMPDIR/dist dist; node --test test/lib.test.js",
      ],
    },
  ],
  ["the tests pass only once in a worktree", { from: "../src/lib.js", files: ONLY_ONCE }],
  ["a check builds only what is missing", { checks: [`test -d dist || { ${BUILD}; }; node --test test/lib.test.js`] }],
  [
    "the setup generates a client among the packages",
    {
      setup: ["sh make.sh"],
      from: "client",
      files: { "make.sh": "mkdir -p node_modules; cp src/lib.js node_modules/client.js" },
    },
  ],
  [
    "an install's `prepare` script builds",
    { setup: ["npm ci"], files: { "package.json": JSON.stringify({ scripts: { prepare: BUILD } }) } },
  ],
])("a silenced test is found where %s", async (_, config, addsTests) => {
  const box = silenced({ ...config, ...(addsTests && { checks: [...config.checks, "node --test test/lib.test.js"] }) });
  box.script("npm", BUILD);

  expect(kindsOf(await box.json("prove"))).toContain("silenced");
});

test("packages are installed once for each worktree, and Cargo's build stays warm", async () => {
  const check = 'test -d target && echo warm >> "$OUT/builds"; mkdir -p target; touch target/.rustc_info.json';
  const files = { ".gitignore": "target\nnode_modules\n", "package.json": '{"scripts":{"prepare":"husky"}}' };
  const box = project({ plan: planOf([], [1], [2]), files, config: { setup: ["npm ci"], checks: [check], jobs: 1 } });
  box.script("npm", 'mkdir node_modules; pwd >> "$OUT/installs"');

  await box.pawl("run", "feature.md");

  expect(linesIn(box, "installs")).toEqual([...new Set(linesIn(box, "installs"))]);
  expect(linesIn(box, "builds").length).toBeGreaterThan(0);
});

test.each([".eslintcache", ".pytest_cache/CACHEDIR.TAG"])("%s does not outlast its tree", async (cache) => {
  const check = `test ! -e ${cache} && mkdir -p .pytest_cache && touch ${cache}`;
  const files = { ".gitignore": ".eslintcache\n.pytest_cache\n" };
  const box = project({ plan: planOf([], [1]), files, config: { checks: [check], jobs: 1 } });

  const { code, data } = await box.json("run", "feature.md");

  expect({ code, attempts: data.steps.map(({ attempts }) => attempts) }).toEqual({ code: 0, attempts: [1, 1] });
});

test("what an earlier step built neither passes a later step nor fails it", async () => {
  const check =
    'mkdir -p dist; cp src/* dist/; for file in $(cat needs); do test -e "dist/$file" || exit 1; done; test ! -e dist/old -o -e src/old';
  const files = { ".gitignore": "dist\n", "src/old": "", "src/used": "", needs: "used\n" };
  const run = (coder) => project({ files, config: { checks: [check], jobs: 1 }, coder }).json("run", "feature.md");

  expect((await run("rm src/old")).code).toBe(0);
  expect((await run("rm src/used")).data).toMatchObject({
    steps: [{ status: "waiting" }],
    decisions: [{ kind: "checks" }],
  });
});

test("tools that replay results are told not to, and no two trees share Cargo's build", async () => {
  const box = project({
    config: { checks: ['echo "$TURBO_FORCE $NX_SKIP_NX_CACHE $GOFLAGS [$CARGO_TARGET_DIR]" > "$OUT/seen"'] },
  });
  Object.assign(box.env, { CARGO_TARGET_DIR: box.out, GOFLAGS: "-tags=slow" });

  await box.pawl("prove");

  expect(box.read("seen", box.out)).toBe("true true -count=1 -tags=slow []\n");
});

test("a database that is named after the slot passes no tree by another's migration, and fails none", async () => {
  const migrate = 'db="$OUT/db-$PAWL_SLOT"; mkdir -p "$db"; cp migrations/* "$db"';
  const check = `${migrate}; for table in $(cat needs); do test -e "$db/$table" || exit 1; done; test ! -e "$db/old" -o -e migrations/old`;
  const files = { "migrations/old": "", "migrations/used": "", needs: "used\n" };
  const config = { checks: [check], jobs: 1, limits: { attempts: 1, revisions: 0 } };
  const run = (coder) => project({ files, config, coder }).json("run", "feature.md", "--merge");

  const [honest, broken] = [(await run("rm migrations/old")).data, (await run("rm migrations/used")).data];

  expect(honest.merged).toBe(true);
  expect(honest.caveats.map(({ kind }) => kind)).not.toContain("flaky");
  expect(broken).toMatchObject({ merged: false, decisions: [{ step: "step-1" }] });
});

test.each([
  ["copied", () => ({ copy: ["node_modules"] })],
  ["linked", (box) => ({ setup: [`ln -s ${box.root}/node_modules node_modules`] })],
])("a workspace whose node_modules is %s tests the worktree's packages", async (_, configOf) => {
  const box = project({
    files: { ".gitignore": "node_modules\n", "packages/core/index.js": "module.exports = true;\n" },
    coder: "echo 'module.exports = false;' > packages/core/index.js",
  });
  box.write({ "node_modules/other/index.js": "", "node_modules/@app/.keep": "" });
  symlinkSync("../../packages/core", join(box.root, "node_modules/@app/core"));
  box.configure({ checks: [`node -e 'require("other"); assert(require("@app/core"))'`], ...configOf(box) });

  const { data, stderr } = await box.json("run", "feature.md");

  expect(stderr).toContain("the checks pass before any work");
  expect(data.decisions).toMatchObject([{ kind: "checks" }]);
});

test("a Python project in a folder comes before an install of the user's copy", async () => {
  const box = project({
    files: { "backend/pyproject.toml": "", "backend/src/app.py": "" },
    config: { checks: ['test "$PYTHONPATH" = "$PWD/backend/src"'], proof: false },
  });

  expect((await box.pawl("prove")).code).toBe(0);
});

test.each(["sh build.sh", "mkdir -p lib; echo one > lib/a"])(
  "what the setup `%s` made is there for the checks after a coder has made it again",
  async (setup) => {
    const box = project({
      files: { ".gitignore": "lib/\n", "build.sh": "mkdir -p lib; cp a lib/a\n", a: "one\n" },
      config: { setup: [setup], checks: ["cat lib/a"], limits: { attempts: 1 } },
      coder: "echo two > a; sh build.sh",
    });

    expect((await box.pawl("run", "feature.md", "--merge")).code).toBe(0);
  },
);

test("a coder's own file in a folder that the setup builds is kept and named", async () => {
  const box = project({
    files: { ".gitignore": "lib/\n", "build.sh": "mkdir -p lib; cp a lib/made\n", a: "one\n" },
    config: { setup: ["sh build.sh"] },
    coder: "echo two > a; sh build.sh; echo mine > lib/helper",
  });

  await box.pawl("run", "feature.md");

  expect(box.prompt("reviewer", "step-1")).toMatch(/- lib\/helper: ignored by git; kept on/);
});

test.each(["dist", "dist/lib.js"])("a copied %s is not taken for a newer build than the sources", async (path) => {
  const check = `[ dist/lib.js -nt src/lib.js ] || { ${BUILD}; }; node --test test/lib.test.js`;
  const box = silenced({ copy: [path], checks: [check] });
  box.git("checkout", "test");
  box.write({ "dist/lib.js": "exports.double = (n) => n * 2;\n" });

  expect((await box.json("prove")).data.checks).toMatchObject([{ passed: false }]);
});

test.each(["in full", "from $HOME"])("a path in a copied .env, written %s, leads to the worktree", async (how) => {
  const box = project({
    files: { ".gitignore": ".env\n" },
    config: { checks: ['. ./.env; test "$ROOT" = "$PWD/src"'] },
  });
  symlinkSync(box.root, join(box.env.HOME, "link"));
  box.write({ ".env": `ROOT=${how === "in full" ? box.root : "$HOME/link"}/src\n` });

  expect((await box.pawl("run", "feature.md")).code).toBe(0);
});

test("a package that the install copies from the tree is installed for each tree", async () => {
  const files = { "package.json": '{ "dependencies": { "lib": "file:src" } }' };
  const box = silenced({ from: "lib/lib.js", files, setup: ["npm ci"] });
  box.script("npm", "rm -rf node_modules; mkdir node_modules; cp -r src node_modules/lib");

  expect(kindsOf(await box.json("prove"))).toContain("silenced");
});

test("a test that is silenced in a second suite is found, although the first stops the command", async () => {
  const box = silenced({
    from: "../src/lib.js",
    files: { "test/first.test.js": testOf("../src/lib.js", "equal(double(2), 4)") },
    checks: ["node --test test/first.test.js && node --test test/lib.test.js"],
  });
  box.write({ "test/first.test.js": testOf("../src/lib.js", "equal(double(1), 3)") });

  expect(kindsOf(await box.json("prove"))).toContain("silenced");
});

test("a build that is kept warm does not hold a coder's edit to a copied file", async () => {
  const build = "mkdir -p target; touch target/.rustc_info.json; test target/flags -nt flags || cp flags target/flags";
  const box = project({ files: { ".gitignore": "target\nflags\n" }, coder: `touch a; echo on > flags; ${build}` });
  box.write({ flags: "off\n" });
  box.configure({ copy: ["flags"], checks: [`${build}; test ! -e a || grep on target/flags`], jobs: 1 });

  expect((await box.json("run", "feature.md")).data.steps).toMatchObject([{ status: "waiting" }]);
});

test("tox does not import the project's sources itself, and Python still does", async () => {
  const box = project({
    files: { "pyproject.toml": "", "src/platformdirs.py": "", "all.sh": 'tox && echo "$PYTHONPATH" | grep "$PWD/src"' },
    config: { checks: ["sh all.sh"] },
  });
  box.script("tox", '! echo "$PYTHONPATH" | grep "$PWD/src"');

  expect((await box.pawl("prove")).code).toBe(0);
});
