import { describe, expect, test } from "vitest";
import { detectToolchain } from "../../src/config/detect.ts";
import { readPlan } from "../../src/plan/read.ts";
import { planOf, sandbox } from "../support/sandbox.js";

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

describe("a check whose program is not installed", () => {
  const project = (plan = planOf([])) =>
    sandbox({
      files: { "feature.md": plan },
      config: { checks: ["CI=1 lintit src"], limits: { attempts: 1 } },
      agent: {},
    });
  const MESSAGE = expect.stringContaining("needs lintit, which is not installed");

  test("fails doctor, and stops a run before any agent until it is there", async () => {
    const box = project();
    expect((await box.json("doctor")).data.checks).toContainEqual({ name: "checks", status: "fail", message: MESSAGE });

    expect(await box.json("run", "feature.md")).toMatchObject({ code: 3, data: { decisions: [{ message: MESSAGE }] } });
    expect(box.calls()).toEqual([]);

    box.script("lintit", "true");
    expect((await box.pawl("run", "feature.md")).code).toBe(0);
  });

  test("is no obstacle once a person approves, or where the plan mentions it", async () => {
    const [approved, planned] = [project(), project(planOf({ title: "Set up lintit" }))];
    await approved.pawl("run", "feature.md");
    await approved.pawl("approve", "feature");

    for (const box of [approved, planned]) {
      await box.pawl("run", "feature.md");
      expect(box.calls("coder")[0]).toMatchObject({ step: "step-1" });
    }
  });
});

test.each([
  { name: "steps", plan: "## Step 1: Build\n- [ ] Build\n\n## Success Criteria\n\n### Automated Verification\n" },
  { name: "a checklist", plan: "# Plan\n- [ ] Build\n\n## Verification\n" },
  {
    name: "phases",
    plan: "## Verification\n- [ ] `make old` passes\n\n## Phase 1: Build\n- [ ] Build\n\n## Definition of done\n",
  },
])("the boxes that close $name are criteria, and no step", ({ plan }) => {
  const { steps, criteria } = readPlan(`${plan}- [x] \`make test\` passes\n- [ ]* \`make later\` passes\n\n## Notes\n`);

  expect({ steps: steps.length, criteria }).toMatchObject({ steps: 1, criteria: [{ command: { run: "make test" } }] });
});
