import { expect, test } from "vitest";
import { meets } from "../../src/checks/expectation.ts";
import { readCommand } from "../../src/plan/commands/command.ts";
import { commandsOf, criteriaOf, labelOf } from "../../src/plan/plan.ts";
import { readPlan, tickSteps } from "../../src/plan/read.ts";

test.each([
  ["`make`", "make"],
  ["`node cli.js Ada` succeeds.", "node cli.js Ada"],
  ["`CI=1 cargo build --release` — **all tests pass**", "CI=1 cargo build --release"],
  ["`./check.sh` exits with code 3", "./check.sh (must exit 3)"],
  ["`mytool lint` exits 0", "mytool lint"],
  ["`node cli.js` fails", "node cli.js (must fail)"],
  ["`npm test` in `web/` passes", "npm test (in web)"],
  ["`npm test` exits 0 from `packages/core`", "npm test (in packages/core)"],
  ["`make test 2>&1 | tail -5` (all tests pass)", "make test 2>&1"],
  ["`make | head && make test | tail` passes", "make && make test"],
  ["`grep -c old a.js` returns 0", "grep -c old a.js (must count 0)"],
  ["`grep -c new a.js` returns count > 2", "grep -c new a.js (must count 3 or more)"],
  ["`ls *.md | wc -l` returns 9", "ls *.md | wc -l (must count 9)"],
  ["`rg 'a|b' src` returns zero matches", "rg 'a|b' src (must find nothing)"],
  ["`git status --porcelain` is clean", "git status --porcelain (must find nothing)"],
  ["`grep -q 'npm install' README.md` passes", "grep -q 'npm install' README.md"],
  ["`go test ./commit` passes", "go test ./commit"],
  ["`cargo test upload` passes", "cargo test upload"],
  ["`uv run pytest -k deploy` passes", "uv run pytest -k deploy"],
  ["`npm test -- server` passes", "npm test -- server"],
  ["`npm run test:server` passes", "npm run test:server"],
  ["`node --test test/commit.test.js` passes", "node --test test/commit.test.js"],
])("%s is a command", (text, label) => {
  expect(labelOf(readCommand(text))).toBe(label);
});

test.each([
  "Run `npm test`",
  "`greet(name)` passes",
  "`src/greet.js`",
  "`use notes::Note` passes",
  "`npm test` passes with no warnings",
  "`npm test` passes (except on Windows)",
  "`npm test` and `npm run lint` pass",
  "`rg old src` returns zero matches in comments",
  "`rg old src/` returns zero matches in `src/`",
  "`rg 'old\\|older' src` returns zero matches",
  "`grep old` returns no matches",
  "`grep old a.js` returns 0",
  "`npm test` passes in `../other/`",
  "`node cli.js <name>` succeeds",
  "`npm test || true` passes",
  "`npm test; echo done` passes",
  "`npm test | tee log` passes",
  "`npm run dev`",
  "`git push` succeeds",
  "`cd /home/ada/project && npm test` passes",
  "`git -C . commit -m x` exits 0",
  "`npm test && npm publish` succeeds",
  "`npm ci` succeeds",
  "`make test deploy` succeeds",
  "`npm test -- --watch` passes",
  "`npm run test:watch` passes",
  "`cargo test $(git push)` passes",
  "`python -m pip install .` succeeds",
  "`sh -c 'git push'` succeeds",
  '`test -n "$(git push)"` passes',
  "`./scripts/deploy.sh` succeeds",
  "`rm -rf build` exits 0",
])("%s is a criterion", (text) => {
  expect(readCommand(text)).toBeNull();
});

test.each([
  ["**Verify:** `make` passes\n  on Linux", [], 1],
  [
    "**Verification:**\n```bash\n# the suite\nmake test\nnpm install\nmake \\\n  lint\n```",
    ["make test", "make lint"],
    1,
  ],
  ["**Checkpoint:**\n```sh\ncd web\nnpm test\n```", ["cd web && npm test"], 0],
  ["**Verify:**\n```sh\n# should return zero matches\ngrep -r old .\n```", ["grep -r old . (must find nothing)"], 0],
  ["**Verify:**\n```sh\nnpm test\n```\nExpected: FAIL with a missing module", [], 1],
  ["**Verify:**\n```console\n$ node cli.js\nHello\n```", [], 1],
  ["Run:\n```sh\nnpm test\n```", [], 0],
  ["**Tasks:**\n- [ ] `npm test` passes", [], 0],
])("in a step, %j runs %j", (lines, labels, criteria) => {
  const [step] = readPlan(`## Task 1: A\n${lines}\n`).steps;
  expect(commandsOf(step).map(labelOf)).toEqual(labels);
  expect(criteriaOf(step).length).toEqual(criteria);
});

test.each([
  ["`grep -c a f` returns 0", 1, "0\n", true],
  ["`grep -c a f` returns 0", 2, "", false],
  ["`rg -c a .` returns 0", 1, "", true],
  ["`grep -rc a .` returns 3", 0, "a b.js:1\nc.js:2\n", true],
  ["`wc -l a b` prints 5", 0, " 2 a\n 3 b\n 5 total\n", true],
  ["`node count.js` prints 1", 0, "oops\n", false],
  ["`grep 0 f` returns no matches", 0, "0\n", false],
  ["`grep -n 7 f` returns two matches", 0, "1:7\n2:7\n", true],
  ["`node cli.js` fails", 127, "", false],
])("%s, with exit %i and %j, is %s", (text, code, stdout, passes) => {
  expect(meets(readCommand(text).expect, { code, stdout, lines: stdout.split("\n").length - 1 })).toBe(passes);
});

test("an item that looks like a command and is not run is said, and is no doubt", () => {
  const items = ["`npm publish` succeeds", "Tests pass: `npm test`", "`notes export all` works", "`save(x)` is fast"];
  const plan = readPlan(
    `## Step 1: A\n**Checkpoint:**\n- [ ] ${items.join("\n- [ ] ")}\n## Success criteria\n- \`make deploy\``,
  );

  expect(plan).toMatchObject({
    certain: true,
    issues: [
      { code: "W027", line: 3, message: expect.stringContaining("`npm publish`, `npm test`, `notes export all`, and") },
      { code: "W027", line: 8 },
    ],
  });
});

test("plain bullets under a closing heading are criteria, as boxes are", () => {
  const closing = [
    "- `make test` passes",
    "* It is **fast**,\n  even when cold",
    "- **Manual:**",
    "  - It looks right",
  ];
  const { criteria } = readPlan(`## Step 1: A\n## Acceptance criteria\n${closing.join("\n")}\n## Notes\n- Later`);

  expect(criteria).toMatchObject([
    { command: { run: "make test" } },
    { text: "It is **fast**, even when cold", manual: false },
    { text: "It looks right", manual: true },
  ]);
});

test.each([
  "**Tests:** `node check.js` passes",
  "**Checkpoint 2:**\n- [ ] `node check.js` passes",
  "**Validation:**\n- [ ] `node check.js`",
  "- [ ] **Checkpoint:** `node check.js` passes",
  "- [ ] Verify: `node check.js`",
  "- [ ] Make sure that `node check.js` exits 0",
  "**Checkpoint:**\n- [ ] It is green:\n  ```sh\n  node check.js\n  ```",
  "**Checkpoint:**\n- [ ] It is green\n  - `node check.js`",
  "**Checkpoint:**\n\n| Command | Result |\n|---|---|\n| `node check.js` | green |",
  "**Verify:** `npm test`, `node check.js`",
  "## Verification\nRun `node check.js`.",
])("a command that is written as %j is not run, and that is said", (text) => {
  const { issues } = readPlan(`## Step 1: A\n- [ ] Write it\n\n${text}`);

  expect(issues.map(({ message }) => message).join()).toMatch(/will not run .*`node check.js`/);
});

test.each(["- [ ] Run `npm run generate`", "Run: `npm test`", "**Manual check:** `npm start`"])(
  "%j is an instruction, and no checkpoint that is left out",
  (text) => {
    expect(readPlan(`## Step 1: A\n- [ ] Write it\n\n${text}`).issues).toEqual([]);
  },
);

test.each([
  ["`parse()` accepts null", "`parse()` accepts null"],
  ["`fix(api): handle `null` in the parser`", "fix(api): handle `null` in the parser"],
  ["`fix: handle \\`null\\` here`", "fix: handle `null` here"],
  ["`` fix: handle `null` ``", "fix: handle `null`"],
  ["`feat: add it` once the tests pass", "feat: add it"],
  ["`npm ci` is quicker", "`npm ci` is quicker"],
  ["`Rename` (if needed)", "Rename"],
])("the subject in %s is whole", (line, subject) => {
  expect(readPlan(`## Step 1: A\n**Commit:** ${line}`).steps[0].commit).toBe(subject);
});

test("the boxes inside a manual one are manual, and are not ticked", () => {
  const text = "## Step 1: A\n- [ ] Manual testing:\n  - [ ] Login works\n- [ ] Write it\n  - [ ] Its test";

  expect(tickSteps(text, readPlan(text).steps).match(/\[.\]/g)).toEqual(["[ ]", "[ ]", "[x]", "[x]"]);
});

test("an indented checkpoint under a later label is no part of a manual box", () => {
  const { steps } = readPlan("## Step 1: A\n- [ ] Manual test\n\n**Checkpoint:**\n  - [ ] `npm test` passes");

  expect(steps[0].checkpoints).toMatchObject([{ command: { run: "npm test" } }]);
});

test("a command among the tasks of a step that verifies is said not to be run", () => {
  const { issues } = readPlan("## Step 1: A\n## Step 2: Verify the criteria\n- [ ] run linter: `make lint`");

  expect(issues).toMatchObject([{ code: "W022", message: expect.stringContaining("`make lint`") }]);
});

test("every fenced command under a closing verification is named, although each has an expected result", () => {
  const blocks = ["go vet ./...", "make lint"].map((code) => `\`\`\`bash\n${code}\n\`\`\`\n\nExpected: clean.\n`);
  const { issues } = readPlan(
    ["## Task 1: A\n- [ ] Add\n\n## Final Verification\n- [ ] **Lint**\n", ...blocks].join("\n"),
  );

  expect(issues).toMatchObject([{ code: "W022", message: expect.stringContaining("`go vet ./...`, `make lint`") }]);
});
