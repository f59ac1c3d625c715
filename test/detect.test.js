import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { detectToolchain } from "../src/config/detect.ts";
import { planOf, project, sandbox } from "./support/sandbox.js";

const scripts = (all) => ({ "package.json": JSON.stringify({ scripts: all }) });
const PYPROJECT = '[project]\nname = "a"\n[tool.mypy]\nfiles = ["src"]\n[tool.ruff]\nfix = true\n[tool.pytest]\n';

test.each([
  {
    name: "a Cargo workspace",
    files: { "Cargo.toml": "[package]\n[workspace]\n" },
    checks: ["cargo test --workspace"],
  },
  {
    name: "mypy's own files, and a Ruff that repairs",
    files: { "pyproject.toml": PYPROJECT.replaceAll("\n", "\r\n") },
    checks: ["python3 -m mypy", "python3 -m ruff check --no-fix .", "python3 -m pytest"],
  },
  {
    name: "a tool that is configured and not locked",
    files: { "pyproject.toml": PYPROJECT, "poetry.lock": 'name = "mypy"\n' },
    checks: ["poetry run mypy", "poetry run pytest"],
  },
  {
    name: "a type check named check",
    files: scripts({ check: "tsc --noEmit", test: "vitest" }),
    checks: ["npm run check", "npm test"],
  },
  {
    name: "a test script that lints",
    files: scripts({ lint: "eslint .", test: "pnpm lint && vitest" }),
    checks: ["npm test"],
  },
  { name: "a linter that repairs", files: scripts({ lint: "eslint --fix ." }), checks: ["npm run lint -- --no-fix"] },
  {
    name: "a Maven wrapper beside Gradle's",
    files: { "pom.xml": "", mvnw: "", gradlew: "" },
    checks: ["./mvnw --batch-mode --quiet test"],
  },
  { name: "Gradle without a wrapper", files: { "build.gradle.kts": "" }, checks: ["gradle --no-daemon test"] },
  {
    name: "a check target that starts the tests",
    files: { Makefile: "test: app\n\t./app\ncheck: app\n\t./test.sh\n" },
    checks: ["make check"],
  },
  {
    name: "a check target that lints",
    files: { Makefile: "test:\n\t./app\ncheck:\n\tshellcheck\n" },
    checks: ["make check", "make test"],
  },
])("the checks are found for $name", ({ files, checks }) => {
  expect(detectToolchain(sandbox({ files }).root).checks).toEqual(checks);
});

test("init suggests the commands of the CI workflow", async () => {
  const steps = [
    "run: npm ci",
    "run: npm test",
    "run: |\n          echo test\n          npm run test:e2e",
    "run: cargo test $FLAGS",
  ];
  const workflow = `jobs:\n  test:\n    steps:\n${steps.map((step) => `      - ${step}\n`).join("")}`;
  const box = sandbox({ files: { ...scripts({ test: "node --test" }), ".github/workflows/ci.yml": workflow } });

  expect((await box.json("init")).data).toMatchObject({ checks: ["npm test"], suggestions: ["npm run test:e2e"] });
  expect(box.read("pawl.toml")).toContain('#   "npm run test:e2e"');
});

const workflow = (jobs, on = "[push]") => {
  const step = (each) => (typeof each === "string" ? { run: each } : each);
  const all = jobs.map((steps, index) => [`job${index}`, { "runs-on": "ubuntu-latest", steps: steps.map(step) }]);
  return { ".github/workflows/ci.yml": `on: ${on}\r\njobs: ${JSON.stringify(Object.fromEntries(all))}\r\n` };
};
const VENV = "python3 -m venv .venv";
const pip = (what) => `.venv/bin/pip install --quiet ${what}`;
const APP = { build: "tsup", lint: "eslint .", test: "vitest", docs: "typedoc" };

test.each([
  {
    name: "what the CI runs before its tests, and the linter of another job",
    files: {
      ...scripts(APP),
      ...workflow([["npm ci", "npm run build && npm test", "npm run docs"], ["npm run lint"]]),
    },
    checks: ["npm run build", "npm run lint", "npm test"],
  },
  {
    name: "a linter that the CI does not run",
    files: { ...scripts(APP), ...workflow([["npm test", { run: "npm run lint", "continue-on-error": true }]]) },
    checks: ["npm test"],
  },
  {
    name: "a workflow that no change starts",
    files: { ...scripts(APP), ...workflow([["npm run docs", "npm test"]], "{ release: {} }") },
    checks: ["npm run lint", "npm test"],
  },
  {
    name: "GitLab's CI, with coverage around the tests",
    files: {
      ...scripts({ ...APP, "test:cov": "c8 npm test" }),
      ".gitlab-ci.yml": "unit:\n  script:\n    - npm run build\n    - npm run test:cov\n    - npm test\n",
    },
    checks: ["npm run build", "npm test"],
  },
  {
    name: "types:check, beside a linter that writes",
    files: scripts({ "types:check": "tsc --noEmit", lint: "biome lint --write", test: "vitest" }),
    checks: ["npm run types:check", "npm test"],
  },
  {
    name: "a linter that writes in a package of the workspace",
    files: {
      ...scripts({ lint: "npm run lint --workspace web", test: "vitest" }),
      "web/package.json": JSON.stringify({ scripts: { lint: "biome check --write" } }),
    },
    checks: ["npm test"],
  },
  {
    name: "packages without a lockfile, and tests of the build",
    files: {
      "package.json": JSON.stringify({ scripts: { ...APP, test: "ava dist/" }, devDependencies: { ava: "6" } }),
    },
    setup: ["npm install --no-package-lock"],
    checks: ["npm run build", "npm run lint", "npm test"],
  },
  {
    name: "a test extra",
    files: { "pyproject.toml": '[project.optional-dependencies]\ntest = ["pytest"]\ndev = []\ndocs = []\n[project]\n' },
    setup: [VENV, pip("-e '.[test]' pytest")],
  },
  {
    name: "a dependency group",
    files: { "pyproject.toml": '[project]\n[dependency-groups]\ntests = ["pytest"]\n' },
    setup: [VENV, pip("'pip>=25.1'"), pip("-e . --group tests pytest")],
  },
  {
    name: "uv, with the extra and the paths that the CI names",
    files: {
      "pyproject.toml": "[project.optional-dependencies]\nyaml = []\ndocs = []\n[tool.ruff]\n",
      "uv.lock": 'name = "ruff"\nname = "mypy"\n',
      "src/a.py": "",
      ...workflow([["uv sync --extra=yaml", "uv run mypy src", "uv run pytest --cov src"]]),
    },
    setup: ["uv sync --frozen --extra yaml"],
    checks: ["uv run mypy src", "uv run pytest"],
  },
  {
    name: "tox's settings",
    files: {
      "setup.py": "",
      "needs.txt": "",
      "tox.ini": "[testenv]\ndeps =\n  mock >= 4\n  py27: six\n  -rneeds.txt\n",
    },
    setup: [VENV, pip("-e . -r needs.txt 'mock>=4' pytest")],
  },
  {
    name: "projects in folders",
    files: {
      "backend/requirements.txt": "pytest\n",
      "web/package.json": scripts({ test: "vitest" })["package.json"],
      "web/package-lock.json": "",
      "examples/go.mod": "",
      "old/go.mod": "",
      ".gitignore": "/old/\r\n",
    },
    setup: [`cd backend && ${VENV}`, `cd backend && ${pip("-r requirements.txt pytest")}`, "cd web && npm ci"],
    checks: ["cd backend && .venv/bin/python -m pytest", "cd web && npm test"],
  },
  {
    name: "only that folder beside the root's project in which the CI works",
    files: {
      "go.mod": "",
      "api/go.mod": "",
      "leftover/Cargo.toml": "",
      ...workflow([["go test -race -tags sqlite ./...", { run: "go test ./...", "working-directory": "./api/" }]]),
    },
    checks: ["go test -tags sqlite ./...", "cd api && go test ./..."],
  },
  {
    name: "a client with tests of its own beside the root's package, and one with none",
    files: {
      ...scripts({ test: "mocha", dev: "cd client && npm start" }),
      "client/package.json": scripts({ test: "vitest" })["package.json"],
      "client/package-lock.json": "",
      "client/src/App.test.js": "",
      "admin/package.json": scripts({ test: "vitest" })["package.json"],
      "admin/node_modules/a/a.test.js": "",
    },
    setup: ["cd client && npm ci"],
    checks: ["npm test", "cd client && npm test"],
  },
  {
    name: "a client whose tests the root's script starts",
    files: {
      ...scripts({ test: "mocha && npm test --prefix client" }),
      "client/package.json": scripts({ test: "vitest" })["package.json"],
      "client/App.test.js": "",
    },
    checks: ["npm test"],
  },
  {
    name: "a Go module inside another",
    files: { "go.mod": "", "sdk/go.mod": "", "sdk/a_test.go": "" },
    checks: ["go vet ./...", "go test ./...", "cd sdk && go vet ./...", "cd sdk && go test ./..."],
  },
  {
    name: "commands that are meant for the CI's own database",
    files: workflow([["psql -c 'drop database app'", "mix compile", "mix ecto.reset", "mix test"]]),
    checks: ["mix compile", "mix test"],
  },
  {
    name: "the values of pip's flags, and the packages of another index",
    files: {
      "pyproject.toml": "[project]",
      ...workflow([
        ["pip install --upgrade-strategy eager -U pytest-cov", "pip install --index-url=$OURS acme", "pytest"],
      ]),
    },
    setup: [VENV, pip("-e . pytest-cov pytest")],
  },
  {
    name: "folders that git ignores by a pattern",
    files: { ".gitignore": "# Copies\r\n/web*/\r\n!web\r\n", "web/Cargo.toml": "", "web.bak/Cargo.toml": "" },
    checks: ["cd web && cargo test"],
  },
  {
    name: "a linter that is told not to repair",
    files: scripts({ lint: "eslint --no-fix ." }),
    checks: ["npm run lint"],
  },
  {
    name: "a GitLab script that takes in a list",
    files: { ".gitlab-ci.yml": ".make: &make [dotnet build]\ntest:\n  script: [*make, dotnet test]\n" },
    checks: ["dotnet build", "dotnet test"],
  },
  {
    name: "a toolchain that only the CI tells of",
    files: workflow([["sudo apt-get install g++", "cmake -B out\ncmake --build out", "ctest --test-dir out", "cpack"]]),
    checks: ["cmake -B out", "cmake --build out", "ctest --test-dir out"],
  },
  {
    name: "a linter in package.json, beside the Makefile's tests",
    files: { ...scripts({ lint: "eslint ." }), Makefile: "test:\n\tsh t.sh\n" },
    checks: ["npm run lint", "make test"],
  },
  {
    name: "a linter in package.json, beside tests that only the CI tells of",
    files: {
      ...scripts({ lint: "eslint ." }),
      "package-lock.json": "",
      ...workflow([["npm install", "composer install", "php artisan migrate", "npm run lint", "vendor/bin/phpunit"]]),
    },
    setup: ["npm ci", "composer install"],
    checks: ["npm run lint", "vendor/bin/phpunit"],
  },
  {
    name: "a script of another name that tests, beside a Makefile",
    files: { ...scripts({ ci: "jest" }), Makefile: "test:\n\tnpm run ci\n", ...workflow([["npm run ci"]]) },
    checks: ["npm run ci"],
  },
  {
    name: "Django's own runner",
    files: { "requirements.txt": "Django\n", "manage.py": "import django", "tests/test_a.py": "" },
    setup: [VENV, pip("-r requirements.txt")],
    checks: ["python3 manage.py test"],
  },
  {
    name: "requirements in a folder of their own",
    files: { "requirements/test.txt": "pytest\n", "tests/test_a.py": "" },
    setup: [VENV, pip("-r requirements/test.txt pytest")],
    checks: ["python3 -m pytest"],
  },
  { name: "a script in the tests' folder", files: workflow([["./test/run.sh"]]), checks: ["./test/run.sh"] },
  {
    name: "a module deep in a Go workspace",
    files: {
      "go.mod": "",
      "go.work": "use (\n\t.\n\t./plugins/redis\n\t./examples/one\n)\n",
      "plugins/redis/go.mod": "",
      "examples/one/go.mod": "",
      ...workflow([["go test ./... ./plugins/redis/..."]]),
    },
    checks: ["go test ./...", "cd plugins/redis && go vet ./...", "cd plugins/redis && go test ./..."],
  },
  {
    name: "a project deep down, where the CI tests it",
    files: {
      "src/api/Cargo.toml": "",
      "src/wasm/Cargo.toml": "",
      ...workflow([["cd src/api && cargo test"], ["cd src/wasm && wasm-pack build"]]),
    },
    checks: ["cd src/api && cargo test"],
  },
  {
    name: "projects that the CI names in a flag",
    files: {
      "go.mod": "",
      "app/Cargo.toml": "",
      "internal/ui/package.json": scripts({ test: "node --test" })["package.json"],
      ...workflow([["go test ./...", "cargo test --manifest-path app/Cargo.toml", "npm --prefix internal/ui test"]]),
    },
    checks: ["go test ./...", "cd app && cargo test", "cd internal/ui && npm test"],
  },
  {
    name: "a build before the tests, in a folder that a flag names",
    files: {
      "web/package.json": scripts({ build: "tsc", test: "node --test" })["package.json"],
      ...workflow([["npm --prefix web run build", "npm --prefix web test"]]),
    },
    checks: ["cd web && npm run build", "cd web && npm test"],
  },
  {
    name: "flags that name no tested project",
    files: {
      "Cargo.toml": "",
      "xtask/Cargo.toml": "",
      ...workflow([["cargo run --manifest-path xtask/Cargo.toml", "cargo test"]]),
    },
    checks: ["cargo test"],
  },
  {
    name: "Django under pytest",
    files: { "requirements.txt": "Django\npytest-django\n", "manage.py": "import django" },
    checks: ["python3 -m pytest"],
  },
  {
    name: "a CI that builds and tests each package of a workspace",
    files: {
      "package.json": '{"workspaces": ["packages/*"]}',
      "packages/a/package.json": scripts({ ...APP, lint: "eslint --fix ." })["package.json"],
      ...workflow([["npm ci", "npm run lint -ws", "npm run build --workspaces", "npm test --workspaces"]]),
    },
    checks: ["npm run build --workspaces", "npm test --workspaces"],
  },
  {
    name: "a build in an action of the repository's own",
    files: {
      ...scripts(APP),
      ".github/prepare/action.yml": "runs:\n  using: composite\n  steps:\n    - run: npm run build\n",
      ...workflow([[{ uses: "./.github/prepare" }, { uses: "./gone" }, "npm test"]]),
    },
    checks: ["npm run build", "npm test"],
  },
  {
    name: "scripts that change the CI's database",
    files: {
      ...scripts({ ...APP, "db:reset": "node a.js", prep: "prisma migrate reset", "db:generate": "prisma generate" }),
      ...workflow([["npm run db:generate", "npm run db:reset", "npm run prep", "npm test"]]),
    },
    checks: ["npm run db:generate", "npm test"],
  },
  ...[
    ["go.mod", "go test -v -short -skip TestDB -coverprofile=c.out ./...", "go test -short -skip TestDB ./..."],
    ["Cargo.toml", "cargo test -- --nocapture --skip net", "cargo test -- --skip net"],
    ["Cargo.toml", "cargo test --all-features -- --test-threads=1", "cargo test --all-features"],
    ["Cargo.toml", "cargo test --tests --features full", "cargo test --features full"],
    ["Cargo.toml", "cargo test --lib --no-default-features", "cargo test"],
    ["Cargo.toml", "cargo test --lib -- --skip db", "cargo test"],
    ["Cargo.toml", "RUSTFLAGS=loom cargo test --lib", "cargo test"],
    ["Cargo.toml", "cargo test -- --nocapture", "cargo test"],
    [
      "pytest.ini",
      "TZ=UTC python -m pytest -m 'not db' --cov=a --ignore=tests/e2e -k $VALUE",
      "TZ=UTC python3 -m pytest -m 'not db' --ignore=tests/e2e",
    ],
    ["package.json", "TZ=UTC npm test -- --coverage --project unit", "TZ=UTC npm test -- --project unit"],
    ["package.json", "DATABASE_URL=postgres://localhost/app npm test", "npm test"],
  ].map(([file, line, check]) => ({
    name: `a CI that runs ${line}`,
    files: { [file]: file === "package.json" ? '{"scripts":{"test":"vitest"}}' : "", ...workflow([[line]]) },
    checks: [check],
  })),
  ...[
    ["pytest.ini", ["python -m coverage run -m pytest"], ["python3 -m pytest"]],
    ["package.json", ["npx nyc --config .nycrc npm test"], ["npm test"]],
    ["Cargo.toml", ["cargo test --lib", "cargo test --all-features"], ["cargo test --all-features"]],
    ["Cargo.toml", ["cargo test -- --skip net", "cargo test --doc"], ["cargo test -- --skip net"]],
    ["Cargo.toml", ['FLAGS="-D a" cargo test --all-features'], ['FLAGS="-D a" cargo test --all-features']],
    ["go.mod", ["go test -short ./...", "go test -race ./cache"], ["go test -short ./..."]],
    [
      "go.mod",
      ["go vet ./...", "A=b go test -tags c ./..."],
      ["A=b go vet -tags c ./...", "A=b go test -tags c ./..."],
    ],
    ["pytest.ini", ["pytest -m smoke", "pytest -n auto"], ["python3 -m pytest"]],
    ["go.mod", ["go test -run=NONE -bench=. ./...", "go test -short ./..."], ["go test -short ./..."]],
    [
      "package.json",
      ["npm test -- --project unit", "npm test -- --project api"],
      ["npm test -- --project unit", "npm test -- --project api"],
    ],
  ].map(([file, lines, checks]) => ({
    name: `a CI that runs ${lines}`,
    files: { [file]: file === "package.json" ? '{"scripts":{"test":"vitest"}}' : "", ...workflow([lines]) },
    checks,
  })),
  {
    name: "a CI whose first job tests only the library",
    files: { "Cargo.toml": "", ...workflow([["cargo test --lib"], ["cargo test --all-features"]]) },
    checks: ["cargo test --all-features"],
  },
  {
    name: "a CI that tests only on another system",
    files: {
      "go.mod": "",
      ".github/workflows/ci.yml":
        "on: push\njobs:\n  a:\n    runs-on: macos-15\n    steps:\n      - run: go test -tags fts ./...",
    },
    checks: ["go test -tags fts ./..."],
  },
  {
    name: "a workspace whose root has only a linter",
    files: {
      "package.json": '{"workspaces":["packages/*"],"scripts":{"lint":"eslint ."}}',
      "packages/a/package.json": '{"scripts":{"test":"node --test"}}',
    },
    checks: ["npm run lint", "cd packages/a && npm test"],
  },
  { name: "a workflow that is broken", files: { ".github/workflows/ci.yml": "jobs: [", "go.mod": "" }, setup: [] },
])("detection copes with $name", ({ name: _, files, ...wanted }) => {
  expect(detectToolchain(sandbox({ files }).root)).toMatchObject(wanted);
});

test("with checks of the user's own, only the folders that they name are set up", () => {
  const app = (folder) => ({ [`${folder}/package.json`]: "{}", [`${folder}/package-lock.json`]: "" });
  const { root } = sandbox({ files: { ...app("web"), ...app("admin") } });

  expect(detectToolchain(root, ["npm test --prefix web"]).setup).toEqual(["cd web && npm ci"]);
});

test("init suggests no command that rewrites the code", async () => {
  const all = { test: "node --test", "lint:fix": "eslint .", "lint:all": "biome lint --write" };
  const box = sandbox({
    files: { ...scripts(all), ...workflow([["npm test", "npm run lint:fix", "npm run lint:all"]]) },
  });

  expect((await box.json("init")).data).toMatchObject({ checks: ["npm test"], suggestions: [] });
});

test("`copy` takes globs, and says when one matches nothing", async () => {
  const box = project({
    plan: planOf([]),
    files: { ".gitignore": ".env*\ncerts/\n", "apps/web/index.js": "" },
    config: {
      copy: ["**/.env*", "apps/*/certs", "*.pem"],
      checks: ["test -f .env.local && test -f apps/web/.env && test -f apps/web/certs/a.crt"],
    },
  });
  box.write({ ".env.local": "A=1\n", "apps/web/.env": "B=2\n", "apps/web/certs/a.crt": "c\n" });

  const { code, issues } = await box.json("run", "feature.md");

  expect({ code, issues }).toMatchObject({ code: 0, issues: [{ message: "*.pem is not copied: it does not exist" }] });
  expect(box.files("pawl/feature")).not.toContain("apps/web/.env");
});

test("a folder whose files cannot be reached holds no project", () => {
  const { root } = sandbox({ files: { ...scripts({ test: "jest" }), "data/a": "" } });
  // Unlike a folder's permissions, a loop stops root too.
  symlinkSync("package.json", `${root}/data/package.json`);

  expect(detectToolchain(root).checks).toEqual(["npm test"]);
});

test("`copy` refuses a glob that leaves files out, which would match all others", async () => {
  const box = project({ plan: planOf([]), config: { copy: ["config/*", "!config/prod*"] } });

  expect((await box.pawl("run", "feature.md")).stderr).toContain("cannot leave files out");
  expect(box.calls()).toEqual([]);
});
