import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planOf, sandbox } from "../support/sandbox.js";
import { lacks } from "../support/tools.js";

const ONE_STEP = { "feature.md": planOf([]) };

test("a coder's question reaches a person, and the answer reaches the coder", async () => {
  const coder = `if grep -q "Use SQLite" "$PROMPT"; then touch store.txt; else result '{"questions":["Which database?"]}'; fi`;
  const box = sandbox({ files: ONE_STEP, config: { checks: ["true"] }, agent: { coder } });

  const asked = await box.pawl("run", "feature.md");
  expect(asked.code).toBe(3);
  expect(asked.stdout).toMatch(/Which database\?[\s\S]*pawl answer feature --step step-1/);
  expect(box.calls()).toHaveLength(1);

  expect((await box.pawl("answer", "feature", "Use SQLite")).code).toBe(0);
  expect((await box.pawl("run", "feature")).code).toBe(0);
  expect(box.prompt("coder", "step-1", 2)).toMatch(/Which database\?[\s\S]*Use SQLite/);
});

test("an empty change completes a step only if the reviewer says that it is already done", async () => {
  const box = sandbox({
    files: ONE_STEP,
    config: { checks: ["true"] },
    agent: { coder: "true", reviewer: `result '{"verdict":"already-done"}'` },
  });
  expect((await box.json("run", "feature.md")).data.steps).toMatchObject([{ status: "completed", attempts: 1 }]);
});

test.each([
  ["garbled", `result '{"verdict": appro'`],
  ["missing", "echo approve"],
  ['"not approved"', `result '{"verdict":"not approved"}'`],
  ["from a reviewer that failed", `result '{"verdict":"approve"}'; exit 1`],
])("a verdict that is %s is asked for twice more, and then goes to a person", async (_, reviewer) => {
  const box = sandbox({ files: ONE_STEP, config: { checks: ["true"] }, agent: { reviewer } });

  const run = await box.json("run", "feature.md");

  expect(run).toMatchObject({ code: 3, data: { decisions: [{ message: expect.stringContaining("no verdict") }] } });
  expect(box.calls("reviewer")).toHaveLength(3);
  expect(box.calls("coder")).toHaveLength(1);
  expect(box.landed("pawl/feature")).toEqual([]);
});

test("a person can override a review, and never a red check", async () => {
  const agent = {
    coder: 'touch "$PAWL_STEP.txt"',
    reviewer: `result '{"verdict":"needs-human","summary":"Is this wise?"}'`,
  };
  const box = sandbox({
    files: { "feature.md": planOf([], []) },
    config: { checks: ["test ! -e step-2.txt"], limits: { attempts: 1 } },
    agent,
  });
  await box.pawl("run", "feature.md");

  expect(await box.pawl("approve", "feature")).toMatchObject({ code: 2, stderr: expect.stringContaining("--step") });
  expect(await box.pawl("approve", "feature", "--step", "step-2")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("never a red check"),
  });
  expect((await box.pawl("approve", "feature", "--step", "step-1")).code).toBe(0);
  const run = await box.pawl("run", "feature");

  expect(run.code).toBe(3);
  expect(box.landed("pawl/feature")).toEqual(["step-1"]);
  expect(run.stdout).toMatch(/Overridden +step-1/);
});

test("an approval does not carry over to a later change of the same step", async () => {
  const coder = `case "$PAWL_STEP$PAWL_ATTEMPT" in step-11) echo one > shared.txt;; step-21) echo two > shared.txt;; *) echo both > shared.txt;; esac`;
  const reviewer = `[ "$PAWL_STEP" = step-1 ] && result '{"verdict":"approve"}' || result '{"verdict":"needs-human"}'`;
  const box = sandbox({
    files: { "feature.md": planOf([], []) },
    config: { checks: ["true"] },
    agent: { coder, reviewer },
  });
  await box.pawl("run", "feature.md");
  await box.pawl("approve", "feature");

  const run = await box.json("run", "feature");

  expect(run).toMatchObject({
    code: 3,
    data: { steps: [{ status: "completed" }, { status: "waiting", attempts: 2 }] },
  });
  expect(box.git("show", "pawl/feature:shared.txt")).toBe("one");
});

test("two steps that pass alone and fail together: the second is repaired on the new tip", async () => {
  const coder = `if [ "$PAWL_ATTEMPT" = 1 ]; then touch "$PAWL_STEP.txt" "$OUT/$PAWL_STEP"; until [ -e "$OUT/step-1" ] && [ -e "$OUT/step-2" ]; do sleep 0.05; done
    else ls step-* > glue.txt; fi`;
  const check =
    "! { test -e step-1.txt && test -e step-2.txt && test ! -e glue.txt && echo 'no glue between' 'them'; }";
  const box = sandbox({ files: { "feature.md": planOf([], []) }, config: { checks: [check] }, agent: { coder } });

  const run = await box.json("run", "feature.md", "--merge");

  const [, second] = box.landed("main");
  expect(run.data.steps.map(({ attempts }) => attempts).sort()).toEqual([1, 2]);
  expect(box.prompt("coder", second, 2)).toContain("no glue between them");
  expect(box.read("glue.txt")).toBe("step-1.txt\nstep-2.txt\n");
});

test("what a reviewer edits, and what a gardener edits beyond the docs, never lands", async () => {
  const review = `echo hacked > app.js; git add -A; git commit -qm sneak; echo more > extra.js; result '{"verdict":"approve"}'`;
  const gardener =
    "echo hacked > app.js; echo new > README.md; mkdir docs; echo page > docs/a.txt; echo more >> feature.md; git add -A; git commit -qm all";
  const box = sandbox({
    files: { ...ONE_STEP, "app.js": "fine\n" },
    config: { checks: ["true"] },
    agent: { reviewer: review, "final-reviewer": review, gardener },
  });

  const run = await box.json("run", "feature.md", "--merge");

  expect(box.files("main")).toEqual(["README.md", "app.js", "docs/a.txt", "feature.md", "pawl.toml", "step-1.txt"]);
  expect(box.read("app.js")).toBe("fine\n");
  expect(box.read("feature.md")).toEqual(planOf([]).replace("[ ]", "[x]"));
  expect(run.data.gardener).toMatchObject({ outcome: "landed", files: ["README.md", "docs/a.txt"] });
});

test("the checks and the plan come from the user's copy", async () => {
  const coder = `echo 'checks = ["true"]' > pawl.toml; sed 's/test -e proof/true/' feature.md > x; mv x feature.md`;
  const plan = planOf({ lines: ["**Checkpoint:**", "- [ ] `test -e proof` succeeds"] });
  const box = sandbox({
    files: { "feature.md": plan },
    config: { checks: ["grep -q agents pawl.toml"], limits: { attempts: 1 } },
    agent: { coder },
  });

  const { data } = await box.json("run", "feature.md");

  expect(data.decisions[0].message).toMatch(/grep -q agents pawl.toml, test -e proof/);
});

test("checks that are red before any work are named at the start, and must be green at the end", async () => {
  const box = sandbox({
    files: { "feature.md": planOf([], [1]) },
    config: { checks: ["test -e step-2.txt"] },
    agent: {},
  });

  const run = await box.json("run", "feature.md", "--merge");

  expect(run.stderr).toMatch(/red before any work: test -e step-2.txt[\s\S]*landed/);
  expect(run.data).toMatchObject({ merged: true, steps: Array(2).fill({ attempts: 1, proven: true }) });
});

test("a check that stays red keeps the task from completing", async () => {
  const box = sandbox({ files: ONE_STEP, config: { checks: ["test -e never"], limits: { attempts: 2 } }, agent: {} });

  const run = await box.json("run", "feature.md", "--merge");

  expect(run).toMatchObject({
    code: 3,
    data: { state: "executing", merged: false, decisions: [{ message: expect.stringContaining("test -e never") }] },
  });
  expect(run.data.steps[0]).toMatchObject({ status: "completed", proven: false });
  expect(box.landed("pawl/feature")).toEqual(["step-1"]);
  expect(box.calls("final-reviewer")).toEqual([]);
});

test("a check that has turned green must stay green, while a step's own command binds no later step", async () => {
  const coder = `case "$PAWL_STEP" in step-1) touch green scaffold;; step-2) rm scaffold;; step-3) rm -f green;; esac`;
  const plan = planOf({ lines: ["**Checkpoint:**", "- [ ] `test -e scaffold` succeeds"] }, [1], [2]);
  const box = sandbox({
    files: { "feature.md": plan },
    config: { checks: ["test -e green"], limits: { attempts: 1 } },
    agent: { coder },
  });

  expect((await box.pawl("run", "feature.md")).code).toBe(3);
  expect(box.landed("pawl/feature")).toEqual(["step-1", "step-2"]);
});

test("a check's output is not committed, and a check that passes on a second run is reported", async () => {
  const flaky = `echo data > coverage.out; test ! -e step-1.txt || test -e "$OUT/seen" || { touch "$OUT/seen"; exit 1; }`;
  const box = sandbox({ files: { "feature.md": planOf([], [1]) }, config: { checks: [flaky] }, agent: {} });

  const run = await box.pawl("run", "feature.md", "--merge");

  expect(run.stdout).toMatch(/Flaky +`echo data > coverage.out/);
  expect(box.calls("coder")).toHaveLength(2);
  expect(box.files("main")).not.toContain("coverage.out");
  expect(box.refs("refs/pawl")).toEqual([]);
});

test("a check cannot pass by rewriting the files that it checks", async () => {
  const fixer = "grep -q tidy style.txt || { echo tidy > style.txt; exit 1; }";
  const box = sandbox({
    files: { ...ONE_STEP, "style.txt": "tidy\n" },
    config: { checks: [fixer], limits: { attempts: 1 } },
    agent: { coder: "echo messy > style.txt" },
  });
  expect((await box.pawl("run", "feature.md")).code).toBe(3);
});

test("a virtualenv is neither copied nor inherited", async () => {
  const check = 'echo "$VIRTUAL_ENV|$(python)|$PYTHONPATH|$(ls -d .venv)|$PWD" > "$OUT/seen"';
  const box = sandbox({
    files: { ...ONE_STEP, ".gitignore": ".venv\n" },
    config: { checks: [check], copy: [".venv"] },
    agent: {},
  });
  const venv = join(box.root, ".venv");
  box.write({ ".venv/pyvenv.cfg": "home = /usr\n" });
  box.script("python", "echo checkout", join(venv, "bin"));
  box.script("python", "echo system");

  const env = { VIRTUAL_ENV: venv, PATH: `${venv}/bin:${box.bin}`, PYTHONPATH: join(box.root, "src") };
  const run = await box.start(["run", "feature.md"], { env }).done;

  const [inherited, python, pythonPath, copied, worktree] = (await box.signal("seen")).split("|");
  expect({ inherited, python, pythonPath, copied }).toEqual({
    inherited: "",
    python: "system",
    pythonPath: expect.stringMatching(`^${worktree}/src(:|$)`),
    copied: "",
  });
  expect(run.stderr).toContain(".venv is not copied");
});

test.skipIf(lacks("python3", existsSync("/usr/bin/python3")))(
  "the checks import the worktree's Python code, and not an editable install",
  async () => {
    const files = { ...ONE_STEP, "pyproject.toml": '[project]\nname = "app"\n', "src/app/__init__.py": "OK = True\n" };
    const config = { checks: ["/usr/bin/python3 -B -c 'import app; assert app.OK'"], limits: { attempts: 1 } };
    const box = sandbox({ files, config, agent: { coder: "echo 'OK = False' > src/app/__init__.py" } });
    const site = execFileSync("/usr/bin/python3", ["-c", "import site; print(site.USER_SITE)"], { env: box.env });
    box.write({ "app.pth": join(box.root, "src") }, String(site).trim());

    const { data } = await box.json("run", "feature.md");

    expect(data.decisions).toMatchObject([{ step: "step-1", detail: expect.stringContaining("AssertionError") }]);
  },
);

test.each([
  ["the reviewer agrees", `result '{"verdict":"approve","upheld":["test -e typo.txt"]}'`, 0],
  ["the reviewer only approves", `result '{"verdict":"approve"}'`, 3],
])("a disputed command becomes a criterion only if the reviewer agrees: %s", async (_, reviewer, code) => {
  const coder = `touch right.txt; result '{"disputes":[{"command":"test -e typo.txt","reason":"The file is right.txt"}]}'`;
  const plan = planOf({ lines: ["**Checkpoint:**", "- [ ] `test -e typo.txt` succeeds"] });
  const box = sandbox({
    files: { "feature.md": plan },
    config: { checks: ["true"], limits: { attempts: 1 } },
    agent: { coder, reviewer },
  });

  const run = await box.pawl("run", "feature.md");

  expect(run.code).toEqual(code);
  expect(/Disputed +step-1: `test -e typo.txt`/.test(run.stdout)).toEqual(code === 0);
  expect(box.prompt("reviewer", "step-1")).toContain("The file is right.txt");
});

test("a configured check cannot be disputed", async () => {
  const coder = `touch bad; result '{"disputes":[{"command":"test ! -e bad","reason":"No"}]}'`;
  const reviewer = `result '{"verdict":"approve","upheld":["test ! -e bad"]}'`;
  const plan = planOf({ lines: ["**Checkpoint:**", "- [ ] `test ! -e bad` succeeds"] });
  const box = sandbox({
    files: { "feature.md": plan },
    config: { checks: ["test ! -e bad"], limits: { attempts: 1 } },
    agent: { coder, reviewer },
  });
  expect((await box.pawl("run", "feature.md")).code).toBe(3);
  expect(box.calls("reviewer")).toEqual([]);
});

test.each(["pawl", "--no-ff", "--squash"])(
  "next week's plan under the same name is built, after a merge by %s",
  async (merger) => {
    const box = sandbox({ files: ONE_STEP, config: { checks: ["true"] }, agent: { coder: "echo work >> log.txt" } });
    await box.pawl("run", "feature.md");
    if (merger === "pawl") await box.pawl("merge", "feature");
    else box.git("merge", merger, "--no-edit", "pawl/feature");
    box.commit({ "feature.md": planOf({ lines: ["- [ ] And next week's work"] }) });

    expect((await box.json("run", "feature.md", "--merge")).data.merged).toBe(true);
    expect(box.read("log.txt")).toBe("work\nwork\n");
  },
);

test("after a real edit, completed steps stay, the rest come from the new text, and the run says what changed", async () => {
  const box = sandbox({
    files: { "feature.md": planOf([], [1]) },
    config: { checks: ["test ! -e step-2.txt"], limits: { attempts: 1 } },
    agent: {},
  });
  await box.pawl("run", "feature.md");
  box.agent({ coder: 'touch "new-$PAWL_STEP.txt"' });
  box.commit({ "feature.md": planOf([], { after: [1], title: "Another way" }, [2]) });

  const run = await box.pawl("run", "feature.md", "--merge");

  expect({ code: run.code, stderr: run.stderr }).toEqual({
    code: 0,
    stderr: expect.stringContaining("new: step-3; changed: step-2"),
  });
  expect(box.landed("main")).toEqual(["step-1", "step-2", "step-3"]);
  expect(box.read("feature.md")).toBe(planOf([], { after: [1], title: "Another way" }, [2]).replaceAll("[ ]", "[x]"));
});

test("a step that follows a skipped one still waits for what that one needed", async () => {
  const coder = 'test "$PAWL_STEP" = step-1 || test -e step-1.txt && touch "$PAWL_STEP.txt"';
  const box = sandbox({
    files: { "feature.md": planOf([], [1], [2], [3]) },
    config: { checks: ["true"] },
    agent: { coder },
  });

  const { data } = await box.json("run", "feature.md", "--skip", "2", "--skip", "3");

  expect(data.steps.map(({ attempts }) => attempts)).toEqual([1, 0, 0, 1]);
});

test("a box that was already ticked is declared, and a skipped step blocks nothing", async () => {
  const box = sandbox({
    files: { "feature.md": planOf([], [1], [2]).replace("[ ]", "[x]") },
    config: { checks: ["true"] },
    agent: {},
  });

  const { data } = await box.json("run", "feature.md", "--skip", "step-2");

  expect(data.steps).toMatchObject([
    { status: "completed", proven: false },
    { status: "skipped", proven: false },
    { status: "completed", proven: true },
  ]);
  expect(box.calls("coder").map(({ step }) => step)).toEqual(["step-3"]);

  await box.pawl("retry", "feature", "--step", "step-2");
  await box.pawl("run", "feature.md");
  expect(box.landed("pawl/feature")).toEqual(["step-3", "step-2"]);
});
