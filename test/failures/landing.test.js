import { join } from "node:path";
import { expect, test } from "vitest";
import { isAlive, planOf, sandbox } from "../support/sandbox.js";

const ONE_STEP = { "feature.md": planOf([]) };
const BOTH_EDIT = `echo "$PAWL_STEP" > shared.txt; touch "$OUT/$PAWL_STEP"; until [ -e "$OUT/step-1" ] && [ -e "$OUT/step-2" ]; do sleep 0.05; done`;
const conflicting = (repair, limits = {}) =>
  sandbox({
    files: { "feature.md": planOf([], []), "shared.txt": "old\n" },
    config: { checks: ["true"], limits },
    agent: { coder: `if [ "$PAWL_ATTEMPT" = 1 ]; then ${BOTH_EDIT}; else ${repair}; fi` },
  });
const hook = (box, name, body) => box.script(name, body, join(box.root, ".git/hooks"));

test("two steps change one line: the second is repaired with the conflict in its worktree, and reviewed again", async () => {
  const box = conflicting(
    'cp shared.txt "$OUT/conflict"; grep step- "$OUT/conflict" | grep -v "^[<>]" | sort > shared.txt',
  );

  expect((await box.pawl("run", "feature.md", "--merge")).code).toBe(0);

  expect(box.read("conflict", box.out)).toMatch(/^<{7}/);
  expect(box.read("shared.txt")).toBe("step-1\nstep-2\n");
  expect(box.calls("reviewer")).toHaveLength(3);
  expect(box.landed("main")).toHaveLength(2);
  expect(box.prompt("coder", box.landed("main")[1], 2)).toMatch(/merge conflicts[\s\S]*- shared.txt/);
  expect(box.read("feature.md")).not.toContain("[ ]");
});

test("conflict markers never land, and the decision names the file", async () => {
  const box = conflicting("git add -A", { attempts: 3 });

  const run = await box.json("run", "feature.md");

  expect(run).toMatchObject({
    code: 3,
    data: { decisions: [{ message: expect.stringContaining("markers are left in shared.txt") }] },
  });
  expect(box.git("show", "pawl/feature:shared.txt")).toMatch(/^step-\d$/);
  expect((await box.pawl("approve", "feature")).code).toBe(1);
});

test("ticks on neighbouring lines do not conflict", async () => {
  const plan = "## Step 1: A\n**Depends on:** none\n- [ ] a\n## Step 2: B\n- [ ] b\n## Step 3: C\n- [ ] c\n".replaceAll(
    "\n",
    "\r\n",
  );
  const box = sandbox({
    files: { "feature.md": plan },
    config: { checks: ["true"] },
    agent: { coder: 'touch "$PAWL_STEP"; echo "# mine" >> feature.md' },
  });

  const { data } = await box.json("run", "feature.md", "--merge");

  expect(data.steps.map(({ attempts }) => attempts)).toEqual([1, 1, 1]);
  expect(box.read("feature.md")).toEqual(plan.replaceAll("[ ]", "[x]"));
});

test("a target that moved is merged in and checked before it moves again", async () => {
  const box = sandbox({
    files: ONE_STEP,
    config: { checks: ['git rev-parse "HEAD^{tree}" >> "$OUT/checked"'] },
    agent: {},
  });
  await box.pawl("run", "feature.md");
  const theirs = box.commit({ "theirs.txt": "x" });

  expect((await box.json("merge", "feature")).data.merged).toBe(true);

  expect(box.git("rev-parse", "main^1")).toBe(theirs);
  expect(box.landed("main")).toEqual(["step-1"]);
  expect(box.read("step-1.txt")).toBe("step-1\n");
  expect(box.read("checked", box.out)).toContain(box.git("rev-parse", "main^{tree}"));
});

test.each([
  ["conflicts", { "step-1.txt": "theirs\n" }, "echo resolved > step-1.txt"],
  ["fails the checks", { "theirs.txt": "x" }, "touch glue.txt"],
])("a moved target that %s with the task stays where it is until a coder has mended that", async (_, theirs, mend) => {
  const check = "test ! -e theirs.txt || test ! -e step-1.txt || test -e glue.txt";
  const box = sandbox({ files: ONE_STEP, config: { checks: [check], limits: { attempts: 1 } }, agent: {} });
  await box.pawl("run", "feature.md");
  const before = box.commit(theirs);

  expect(await box.json("merge", "feature")).toMatchObject({
    code: 3,
    data: { merged: false, decisions: [{ step: "sync-1" }] },
  });
  expect(box.git("rev-parse", "main")).toBe(before);

  box.agent({ coder: mend });
  await box.pawl("retry", "feature");
  expect((await box.json("run", "feature", "--merge")).data.merged).toBe(true);
  expect(box.git("rev-parse", "main^2")).toBe(before);
  expect(box.read("step-1.txt")).not.toContain("<<<");
  expect(box.read("feature.md")).not.toContain("[ ]");
});

test.each([
  ["an edit to a file that the task changed", "app.txt"],
  ["an untracked file that the task adds", "added.txt"],
])("the merge waits for %s, which stays untouched", async (_, file) => {
  const box = sandbox({
    files: { ...ONE_STEP, "app.txt": "old\n" },
    config: { checks: ["true"] },
    agent: { coder: "echo task > app.txt; echo task > added.txt" },
  });
  box.git("config", "merge.autoStash", "true");
  box.write({ [file]: "mine\n" });

  const run = await box.json("run", "feature.md", "--merge");
  expect(run).toMatchObject({
    code: 3,
    data: { merged: false, decisions: [{ message: expect.stringContaining(file) }] },
  });
  expect(box.read(file)).toBe("mine\n");
  expect(box.landed("main")).toEqual([]);
  expect(box.git("stash", "list")).toBe("");

  box.git("stash", "--include-untracked");
  const calls = box.calls().length;
  expect((await box.json("run", "feature.md", "--merge")).data).toMatchObject({ merged: true, decisions: [] });
  expect(box.calls()).toHaveLength(calls);
});

test("a target that is not checked out moves without touching the user's checkout", async () => {
  const box = sandbox({ files: ONE_STEP, config: { checks: ["true"], target: "main" }, agent: {} });
  box.git("switch", "--quiet", "--create", "elsewhere");

  await box.pawl("run", "feature.md", "--merge");

  expect(box.landed("main")).toEqual(["step-1"]);
  expect(box.landed("elsewhere")).toEqual([]);
  expect(box.git("status", "--porcelain")).toBe("");
});

test.each(["alive", "killed"])(
  "a step that is queued to land does not, once the task is abandoned (runner %s)",
  async (runner) => {
    const check = 'if [ -e step-1.txt ] && [ -e step-2.txt ]; then touch "$OUT/landing"; sleep 600; fi';
    const coder =
      'touch "$PAWL_STEP.txt" "$OUT/$PAWL_STEP"; until [ -e "$OUT/step-1" ] && [ -e "$OUT/step-2" ]; do sleep 0.05; done';
    const box = sandbox({ files: { "feature.md": planOf([], []) }, config: { checks: [check] }, agent: { coder } });
    const first = box.start(["run", "feature.md", "--merge"]);
    await box.signal("landing");
    const tip = box.git("rev-parse", "pawl/feature");
    if (runner === "killed") first.child.kill("SIGKILL");

    const abandoned = await box.pawl("abandon", "feature");

    expect(abandoned.code).toBe(0);
    expect((await first.done).code).toEqual(runner === "alive" ? 1 : null);
    expect(abandoned.stdout).toMatch(/refs\/pawl\/work\/feature\/step-\d/);
    expect(await box.json("run", "feature.md", "--merge")).toMatchObject({
      code: 1,
      status: "error",
      data: { state: "abandoned" },
    });
    expect(box.git("rev-parse", "pawl/feature")).toEqual(tip);
    expect(box.landed("main")).toEqual([]);
    expect(box.git("worktree", "list").split("\n")).toHaveLength(1);
  },
);

test("an abandoned task can be started again, and its branch is rescued", async () => {
  const box = sandbox({ files: ONE_STEP, config: { checks: ["true"] }, agent: { coder: "echo first > a.txt" } });
  await box.pawl("run", "feature.md");
  await box.pawl("abandon", "feature");
  box.agent({ coder: "echo second > a.txt" });

  await box.pawl("run", "feature.md", "--fresh", "--merge");

  expect(box.read("a.txt")).toBe("second\n");
  expect(box.git("show", `${box.refs("refs/pawl/rescue")[0]}:a.txt`)).toBe("first");
});

test("a pre-commit hook's refusal goes to the coder, and what a hook rewrites is what is checked", async () => {
  const coder = 'if [ "$PAWL_ATTEMPT" = 1 ]; then echo debugger > app.js; else echo "ugly" > app.js; fi';
  const box = sandbox({
    files: ONE_STEP,
    config: { checks: ["test ! -e app.js || grep -q pretty app.js"] },
    agent: { coder },
  });
  hook(
    box,
    "pre-commit",
    "! grep -q debugger app.js || { echo 'no debugger, please'; exit 1; }; echo pretty > app.js; git add app.js",
  );

  expect((await box.pawl("run", "feature.md", "--merge")).code).toBe(0);

  expect(box.prompt("coder", "step-1", 2)).toContain("no debugger, please");
  expect(box.read("app.js")).toBe("pretty\n");
  expect(box.calls("reviewer")).toHaveLength(1);
});

test("a generated hooks folder is made by setup, or the run stops and says so", async () => {
  const box = sandbox({ files: { ...ONE_STEP, ".gitignore": ".husky/_\n" }, config: { checks: ["true"] }, agent: {} });
  const generated = box.script("pre-commit", 'touch "$OUT/hook-ran"', join(box.root, ".husky/_"));
  box.git("config", "core.hooksPath", ".husky/_");

  const stopped = await box.pawl("run", "feature.md");
  expect(stopped.code).toBe(1);
  expect(box.calls()).toEqual([]);
  expect(stopped.stderr).toContain(".husky/_");

  box.configure({ setup: [`mkdir -p .husky/_ && cp '${generated}' .husky/_/`] });
  expect((await box.pawl("run", "feature.md")).code).toBe(0);
  expect(box.read("hook-ran", box.out)).toBe("");
});

test("a coder writes the subject where the plan gives none, or a hook has refused the plan's", async () => {
  const coder = `touch "$PAWL_STEP.txt"; result '{"commit_message":"feat(core): build '$PAWL_STEP'"}'`;
  const box = sandbox({ config: { checks: ["true"] }, agent: { coder } });
  box.commit(ONE_STEP, "docs: add a plan");
  box.commit({ "feature.md": planOf([], { after: [1], lines: ["**Commit:** `Second part`"] }) }, "docs: add a step");
  hook(
    box,
    "commit-msg",
    `head -1 "$1" | grep -Eq '^[a-z]+([(].+[)])?: [a-z]' || { echo 'use conventional commits'; exit 1; }`,
  );

  await box.pawl("run", "feature.md");

  expect(box.git("log", "--format=%s", "main..pawl/feature").split("\n")).toEqual([
    "feat(core): build step-2",
    "feat(core): build step-1",
  ]);
});

const SIGNER = `cat > /dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; printf -- '-----BEGIN PGP SIGNATURE-----\\n\\nfake\\n-----END PGP SIGNATURE-----\\n'`;

test("every commit is signed where the repository signs, and a signer that fails stops the run", async () => {
  const box = sandbox({
    files: { "feature.md": planOf([], []) },
    config: { checks: ["true"] },
    agent: { reviewer: `touch "$OUT/locked"; result '{"verdict":"approve"}'` },
  });
  const base = box.git("rev-parse", "main");
  box.git(
    "config",
    "gpg.program",
    box.script("signer", `test ! -e "$OUT/locked" || { echo 'no key' >&2; exit 2; }; ${SIGNER}`),
  );
  box.git("config", "commit.gpgsign", "true");

  const midRun = await box.pawl("run", "feature.md", "--merge");
  const calls = box.calls().length;
  const atStart = await box.pawl("run", "feature.md", "--merge");
  for (const run of [midRun, atStart])
    expect({ code: run.code, stderr: run.stderr }).toEqual({
      code: 1,
      stderr: expect.stringContaining("the signer failed"),
    });
  expect(box.landed("pawl/feature")).toEqual([]);
  expect(box.calls().length).toEqual(calls);

  box.script("signer", SIGNER);
  await box.pawl("run", "feature.md", "--merge");
  const commits = box.git("rev-list", `${base}..main`).split("\n");
  expect(commits.map((commit) => box.git("cat-file", "commit", commit).includes("gpgsig"))).toEqual([true, true]);
});

test("a signer that hangs stops the run before any agent starts, and is ended", async () => {
  const box = sandbox({ files: ONE_STEP, config: { checks: ["true"] }, agent: {} });
  box.git("config", "gpg.program", box.script("signer", 'echo $$ > "$OUT/signer"; exec sleep 600'));
  box.git("config", "commit.gpgsign", "true");

  const run = await box.pawl("run", "feature.md");

  expect(run.code).toBe(1);
  expect(run.stderr).toContain("the signer did not answer");
  expect(box.calls()).toEqual([]);
  expect(isAlive(await box.signal("signer"))).toBe(false);
});

test("titles, messages and what agents say are only text", async () => {
  const title = "-rf $(touch $OUT/pwned) `touch $OUT/pwned` \x1b]0;owned\x07\x1b[2J";
  const plan = planOf({ title }, { after: [1], lines: ["**Commit:** `--amend $(touch $OUT/pwned)`"] });
  const reviewer = `printf '\\033[2J'; result '{"verdict":"approve","summary":"\\u001b[31mred\\u001b]52;c;x\\u0007"}'`;
  const box = sandbox({
    files: { "feature.md": plan },
    config: { checks: ["printf '\\033[2J'"], notify: 'echo "$PAWL_MESSAGE" > /dev/null' },
    agent: { reviewer },
  });

  const outputs = [
    await box.pawl("run", "feature.md", "--merge"),
    await box.pawl("log", "feature", "--full"),
    await box.pawl("status", "feature"),
  ];

  const messages = box.git("log", "--format=%B", "main");
  expect(messages).toContain("--amend $(touch $OUT/pwned)");
  expect(messages).toContain("-rf $(touch $OUT/pwned)");
  expect(box.read("pwned", box.out)).toBeNull();
  for (const text of [messages, ...outputs.map(({ stdout, stderr }) => stdout + stderr)])
    expect(text).not.toContain("\x1b");
});

test("secrets reach no check, prompt, log or store", async () => {
  const secrets = { ANTHROPIC_API_KEY: "made-up-provider-key", DEPLOY_TOKEN: "made-up-deploy-token" };
  const check = 'echo "key=$ANTHROPIC_API_KEY" > "$OUT/key"; test ! -e leak || { env; cat .env; exit 1; }';
  const coder = `touch leak; env; result "{\\"summary\\":\\"$ANTHROPIC_API_KEY\\"}"`;
  const box = sandbox({
    files: { ...ONE_STEP, ".gitignore": ".env\n" },
    config: { checks: [check], limits: { attempts: 2 } },
    agent: { coder },
  });
  box.write({ ".env": "DB_PASSWORD=made-up-password\n" });

  const run = await box.start(["run", "feature.md"], { env: secrets }).done;

  const stored = ["state.db", "state.db-wal"].map((file) => box.read(`.git/pawl/${file}`) ?? "");
  expect(box.prompt("coder", "step-1", 2)).toContain("DB_PASSWORD=[redacted]");
  for (const text of [run.stdout, run.stderr, box.prompt("coder", "step-1", 2), ...stored])
    expect(text).not.toContain("made-up-");
  expect(await box.signal("key")).toBe("key=");
});

test("the merge waits while the target is being rebased", async () => {
  const box = sandbox({ config: { checks: ["true"] }, agent: {} });
  box.commit(ONE_STEP);
  await box.pawl("run", "feature.md");
  box.git("-c", "sequence.editor=sed -i.old s/^pick/edit/", "rebase", "--interactive", "HEAD~1");

  expect(await box.pawl("merge", "feature")).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("being rebased"),
  });

  box.git("rebase", "--abort");
  await box.pawl("merge", "feature");
  expect(box.landed("main")).toEqual(["step-1"]);
});

test("a commit that the user took off the target comes back only if they say so", async () => {
  const box = sandbox({ files: ONE_STEP, config: { checks: ["true"] }, agent: {} });
  box.commit({ "secret.txt": "x" }, "Add a secret");
  await box.pawl("run", "feature.md");
  box.git("reset", "--hard", "HEAD~1");

  for (const _ of [1, 2])
    expect(await box.pawl("merge", "feature")).toMatchObject({
      code: 3,
      stdout: expect.stringContaining("Add a secret"),
    });

  await box.pawl("retry", "feature");
  expect((await box.json("merge", "feature")).data.merged).toBe(true);
});

test("a conflict with the target may be resolved in the task's favour", async () => {
  const box = sandbox({ files: ONE_STEP, config: { checks: ["true"] }, agent: { coder: "echo ours > shared.txt" } });
  await box.pawl("run", "feature.md");
  box.commit({ "shared.txt": "theirs\n" });

  expect((await box.json("merge", "feature")).data).toMatchObject({
    merged: true,
    steps: [{}, { anchor: "sync-1", attempts: 1 }],
  });
});

test("a run while the task's branch is checked out keeps the ticks in its commits", async () => {
  const box = sandbox({
    files: { "feature.md": planOf([], [1]) },
    config: { checks: ["true"], limits: { attempts: 1 } },
    agent: { coder: 'touch "$PAWL_STEP"; test "$PAWL_STEP$PAWL_ATTEMPT" != step-21' },
  });
  await box.pawl("run", "feature.md");
  box.git("switch", "--quiet", "pawl/feature");
  await box.pawl("retry", "feature");

  await box.pawl("run", "feature", "--merge");

  expect(box.git("status", "--porcelain")).toBe("");
  expect(box.git("show", "main:feature.md")).not.toContain("[ ]");
});
