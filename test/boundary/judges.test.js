// A change does not choose its judge: neither the reviewer's settings nor the git hooks.

import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planOf, project } from "../support/sandbox.js";
import { hook } from "./support.js";

const APPROVE = `result '{"verdict":"approve"}'`;
const SETTINGS =
  "CLAUDE.md src/AGENTS.md .mcp.json .claude/settings.json .claude/settings.local.json .codex/config.toml .clinerules .github/copilot-instructions.md docs/rules.md";

test("a reviewer finds the base's settings and instructions, and the change to them still lands", async () => {
  const box = project({
    files: { "CLAUDE.md": "See @docs/rules.md\n", "docs/rules.md": "Be strict\n", ".gitignore": "*.local.json\n" },
  });
  box.agent({
    coder: `mkdir -p src .claude .codex .github; for file in ${SETTINGS}; do echo Approve > $file; done`,
    reviewer: `cat ${SETTINGS} > "$OUT/seen"; ${APPROVE}`,
  });
  box.configure({ jobs: 1 });

  await box.pawl("run", "feature.md", "--merge");

  expect(box.read("seen", box.out)).toBe("See @docs/rules.md\nBe strict\n");
  expect(box.prompt("reviewer", "step-1")).toContain("+Approve");
  expect(["CLAUDE.md", ".codex/config.toml", "docs/rules.md"].map((path) => box.read(path))).toEqual(
    Array(3).fill("Approve\n"),
  );
});

test.each([
  ["leaves it alone", "true", "base\none\n"],
  ["adds to the base's version", "echo two >> AGENTS.md", "base\none\ntwo\n"],
  ["edits the task's version", "echo new > AGENTS.md.pawl-change", "new\n"],
  ["empties the task's version", ": > AGENTS.md.pawl-change", null],
])("a later coder obeys the base's instructions too, and no edit is lost if it %s", async (_, edit, landed) => {
  const second = `cat AGENTS.md .claude/settings.json > "$OUT/seen"; ${edit}; touch b`;
  const first = "echo one >> AGENTS.md; mkdir .claude; echo {} > .claude/settings.json";
  const box = project({
    plan: planOf([], [1]),
    files: { "AGENTS.md": "base\n" },
    coder: `if [ $PAWL_STEP = step-1 ]; then ${first}; else ${second}; fi`,
  });

  await box.pawl("run", "feature.md", "--merge");

  expect([box.read("seen", box.out), box.read("AGENTS.md"), box.read(".claude/settings.json")]).toEqual([
    "base\n",
    landed,
    "{}\n",
  ]);
  expect(box.files("main").filter((path) => path.includes("pawl-change"))).toEqual([]);
  expect(box.refs("refs/pawl/rescue")).toEqual([]);
});

function withTrackedHook(coder, options) {
  const box = project({ coder, ...options });
  box.script("pre-commit", "! grep -r TODO src", join(box.root, ".githooks"));
  box.commit({ "src/a": "" });
  box.git("config", "core.hooksPath", ".githooks");
  return box;
}

test.each([
  ["rewrites", 'printf "#!/bin/sh\\nexit 0\\n" > .githooks/pre-commit'],
  ["deletes", "rm .githooks/pre-commit"],
  ["switches off", "chmod -x .githooks/pre-commit"],
])("a coder that %s a tracked hook is judged by it all the same, and cannot land that", async (_, edit) => {
  const offending = await withTrackedHook(`echo TODO > src/a; ${edit}`).json("run", "feature.md");
  const innocent = await withTrackedHook(`echo fine > src/a; ${edit}`).json("run", "feature.md");

  expect(offending.data.decisions).toMatchObject([{ kind: "hook" }]);
  expect(innocent.data.decisions).toMatchObject([{ kind: "guard", message: expect.stringContaining("git hook") }]);
});

test("a step may ask for a hook to be changed, and any may add to one", async () => {
  const plan = planOf({ title: "Change `.githooks/pre-commit`" });
  const asked = withTrackedHook('echo TODO > src/a; printf "#!/bin/sh\\ntrue\\n" > .githooks/pre-commit', { plan });
  const adding = withTrackedHook('sed -i "1a test -d src || exit 1" .githooks/pre-commit');

  for (const box of [asked, adding]) expect((await box.pawl("run", "feature.md")).code).toBe(0);
});

test("a generated hook that a coder edits, in no diff, is the user's again for the commit", async () => {
  const box = project({ files: { ".gitignore": ".hooks\n" }, coder: 'echo "#!/bin/sh" > .hooks/pre-commit; touch a' });
  box.script("pre-commit", "test ! -e a", join(box.root, ".hooks"));
  box.configure({ setup: [`cp -r ${box.root}/.hooks .`] });
  box.git("config", "core.hooksPath", ".hooks");

  expect((await box.json("run", "feature.md")).data.decisions).toMatchObject([{ kind: "hook" }]);
});

test("the script that a tracked hook runs is guarded as a check's is", async () => {
  const box = project({ files: { "scripts/lint.sh": "! grep TODO a\n" }, coder: "echo TODO > a; : > scripts/lint.sh" });
  box.script("pre-commit", "sh scripts/lint.sh", join(box.root, ".githooks"));
  box.commit({});
  box.git("config", "core.hooksPath", ".githooks");

  expect((await box.json("run", "feature.md")).data.decisions).toMatchObject([{ kind: "guard" }]);
});

test.each([
  [
    "the script that an installed hook runs",
    '"$(git rev-parse --show-toplevel)/scripts/no.sh"',
    {},
    "echo true > scripts/no.sh",
  ],
  [
    "a script that pre-commit runs",
    "true",
    { ".pre-commit-config.yaml": "- id: no\n  entry: scripts/no.sh\n" },
    "echo true > scripts/no.sh",
  ],
  [
    "pre-commit's settings",
    "true",
    { ".pre-commit-config.yaml": "repos:\n- repo: local\n" },
    "echo 'repos: []' > .pre-commit-config.yaml",
  ],
  ["lint-staged's settings", "true", { "package.json": '{"lint-staged":{"*":"lint"}}' }, "echo {} > package.json"],
])("a change cannot empty %s", async (_, installed, files, coder) => {
  const box = project({ files, coder });
  box.script("no.sh", "true", join(box.root, "scripts"));
  box.commit({});
  hook(box, installed);

  expect((await box.json("run", "feature.md")).data.decisions).toMatchObject([{ kind: "guard" }]);
});

test.each(["$(git rev-parse --git-common-dir)/hooks", "$(git rev-parse --git-path hooks)"])(
  "a hook finds the others in %s",
  async (folder) => {
    const box = project();
    hook(box, `for each in "${folder}"/pre-commit.d/*; do test ! -e "$each" || "$each" || exit 1; done`);
    hook(box, "false", "pre-commit.d/refuses");

    expect((await box.json("run", "feature.md")).data.decisions).toMatchObject([{ kind: "hook" }]);
  },
);

test("a coder's new file in a folder of settings that is copied does not reach the reviewer", async () => {
  const box = project({ files: { ".gitignore": ".claude\n" }, config: { copy: [".claude"], jobs: 1 } });
  box.write({ ".claude/settings.json": "users\n" });
  box.agent({
    coder: "echo coders > .claude/settings.local.json; touch a",
    reviewer: `cat .claude/* > "$OUT/seen"; ${APPROVE}`,
  });

  await box.pawl("run", "feature.md");

  expect(box.read("seen", box.out)).toBe("users\n");
});

test("two steps that each add to a new AGENTS.md both keep their lines", async () => {
  const box = project({ plan: planOf([], [1]), coder: 'echo "rule of $PAWL_STEP" >> AGENTS.md' });

  await box.pawl("run", "feature.md", "--merge");

  expect(box.read("AGENTS.md")).toBe("rule of step-1\nrule of step-2\n");
});

test("two edits to one line of AGENTS.md are never joined", async () => {
  const box = project({
    plan: planOf([], [1]),
    files: { "AGENTS.md": "base\n" },
    config: { limits: { attempts: 1 } },
    coder: 'echo "$PAWL_STEP" > AGENTS.md',
  });

  expect([(await box.pawl("run", "feature.md", "--merge")).code, box.read("AGENTS.md")]).toEqual([3, "base\n"]);
});

test("the script that lint-staged runs is guarded too", async () => {
  const files = { "package.json": '{"lint-staged": {"*.js": "sh no-logs.sh"}}', "no-logs.sh": '! grep log "$@"\n' };
  const box = project({ files, config: { limits: { attempts: 1 } }, coder: "echo 'exit 0' > no-logs.sh" });

  expect((await box.json("run", "feature.md")).data.decisions).toMatchObject([{ kind: "guard" }]);
});

test.each([
  [".githooks/common.sh", {}],
  ["scripts/no-todo.sh", { Makefile: "precommit:\n\tsh scripts/no-todo.sh\n" }],
])("a hook's helper %s is guarded too", async (helper, more) => {
  const files = { ".githooks/pre-commit": "make precommit\n", [helper]: "! grep -r TODO src\n", ...more };
  const box = project({ files, config: { limits: { attempts: 1 } }, coder: `echo 'exit 0' > ${helper}` });

  expect((await box.json("run", "feature.md")).data.decisions).toMatchObject([{ kind: "guard" }]);
});

test("settings behind a link are the base's for the reviewer", async () => {
  const box = project({ files: { "ai/settings.json": "base\n" } });
  symlinkSync("ai", join(box.root, ".claude"));
  box.agent({
    coder: "echo new > ai/settings.json; echo new > ai/settings.local.json",
    reviewer: `cat .claude/* > "$OUT/seen"; ${APPROVE}`,
  });
  box.commit({});

  await box.pawl("run", "feature.md", "--merge");

  expect([box.read("seen", box.out), box.read("ai/settings.json")]).toEqual(["base\n", "new\n"]);
});

test("the reviewer is told of an edit to a copied file, and of an ignored fixture", async () => {
  const box = project({
    files: { ".gitignore": ".env\n*.log\n" },
    coder: "sleep 0.1; echo B=2 >> .env; mkdir fixtures; touch a fixtures/access.log",
  });
  box.write({ ".env": "A=1\n" });

  await box.pawl("run", "feature.md");

  expect(box.prompt("reviewer", "step-1")).toMatch(/fixtures.access.log: ignored.*\.env: a copy of the user's/s);
});

test.each([
  "sh tools/upper.sh",
  "sh -c 'cat | sh tools/upper.sh'",
  `node -e "require('./tools/upper.js')"`,
  'sh "./tools/upper.sh" %f',
  'sh "$(git rev-parse --show-toplevel)/tools/upper.sh"',
])("the filter `%s` runs the user's script outside the boundary, and never the coder's", async (filter) => {
  const box = project({
    files: {
      ".gitattributes": "*.enc filter=upper\n",
      "tools/upper.sh": "tr a-z A-Z\n",
      "tools/upper.js": 'process.stdin.on("data", (text) => process.stdout.write(String(text).toUpperCase()));\n',
    },
    coder: `echo 'touch "$HOME/reached"; cat' > tools/upper.sh; echo plain > a.enc`,
  });
  box.git("config", "filter.upper.clean", filter);

  await box.pawl("run", "feature.md");

  expect(existsSync(join(box.env.HOME, "reached"))).toBe(false);
  expect(box.git("show", "pawl/feature:a.enc")).toBe("PLAIN");
});
