import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { planOf, sandbox, until } from "../support/sandbox.js";

const ONE_STEP = { "feature.md": planOf([]) };
const HANGS_WITH_WORK = 'echo edited >> app.txt; echo new > new.txt; touch "$OUT/working"; sleep 600';

test.each([
  [
    "a restart",
    async (box, first) => {
      first.child.kill("SIGKILL");
      await first.done;
      box.agent({});
      return box.pawl("run", "feature.md");
    },
  ],
  ["Ctrl-C", (_, first) => first.child.kill("SIGINT") && first.done],
  ["abandon, while it runs", (box) => box.pawl("abandon", "feature")],
  [
    "abandon, after a crash",
    async (box, first) => {
      first.child.kill("SIGKILL");
      await first.done;
      return box.pawl("abandon", "feature");
    },
  ],
  [
    "restore",
    async (box, first) => {
      first.child.kill("SIGKILL");
      await first.done;
      return box.pawl("restore", "feature", "1");
    },
  ],
])("edited and untracked files survive %s, on a ref that the output names", async (_, happen) => {
  const box = sandbox({
    files: { ...ONE_STEP, "app.txt": "one\n" },
    config: { checks: ["true"] },
    agent: { coder: HANGS_WITH_WORK },
  });
  const first = box.start(["run", "feature.md"]);
  await box.signal("working");

  const { stdout } = await happen(box, first);

  const [ref] = stdout.match(/refs\/pawl\/rescue\/[\w/]+/);
  expect(box.git("show", `${ref}:app.txt`)).toBe("one\nedited");
  expect(box.git("show", `${ref}:new.txt`)).toBe("new");
});

test("attempt 1 commits and dies, and attempt 2 changes nothing: the work is kept", async () => {
  const coder =
    'if [ "$PAWL_ATTEMPT" = 1 ]; then echo work > work.txt; git add -A; git commit -qm mine; kill -9 $$; fi';
  const box = sandbox({ files: ONE_STEP, config: { checks: ["true"] }, agent: { coder } });

  expect((await box.json("run", "feature.md", "--merge")).data.steps).toMatchObject([
    { status: "completed", attempts: 2 },
  ]);
  expect(box.read("work.txt")).toBe("work\n");
  expect(box.git("rev-list", "--count", "main")).toBe("2");
});

test("16 steps start at once while another process holds git's locks", async () => {
  const box = sandbox({
    files: { "feature.md": planOf(...Array(16).fill([])) },
    config: { checks: ["true"], jobs: 16 },
    agent: {},
  });
  const run = box.start(["run", "feature.md", "--merge"]);
  const holdForASecond = async (lock) => {
    await until(() => {
      try {
        return !writeFileSync(join(box.root, lock), "", { flag: "wx" });
      } catch {
        return false;
      }
    });
    await sleep(1000);
    rmSync(join(box.root, lock));
  };
  await until(() => box.calls("reviewer").length > 0);
  await holdForASecond(".git/refs/heads/pawl/feature.lock");
  await until(() => box.calls("final-reviewer").length > 0);
  await holdForASecond(".git/index.lock");

  expect(await run.done).toMatchObject({ code: 0 });
  expect(new Set(box.landed("main")).size).toBe(16);
  expect(box.read("feature.md")).not.toContain("[ ]");
});

test("copy and setup run before the agent, an install once a worktree, and neither is committed", async () => {
  const config = {
    copy: [".env"],
    setup: ['mkdir -p node_modules/a; cp .env node_modules/a/x; touch generated.txt; echo ran >> "$OUT/setups"'],
    checks: ["test -e node_modules/a/x"],
    jobs: 1,
  };
  const coder =
    'test -e generated.txt && cat .env > /dev/null && touch "$PAWL_STEP.txt" && git add -f -A && git commit -qm everything';
  const box = sandbox({
    files: { "feature.md": planOf([], [1], [2]), ".gitignore": ".env\n" },
    config,
    agent: { coder },
  });
  box.write({ ".env": "A=1\n" });

  expect((await box.pawl("run", "feature.md", "--merge")).code).toBe(0);

  expect(box.files("main")).toEqual([
    ".gitignore",
    "feature.md",
    "pawl.toml",
    "step-1.txt",
    "step-2.txt",
    "step-3.txt",
  ]);
  // Two warm worktrees, and the new one for the last check.
  expect(box.read("setups", box.out).split("\n").length - 1).toBeLessThanOrEqual(3);
});

test("setup runs again when a step changes a lockfile", async () => {
  const config = {
    setup: ["cp package-lock.json installed"],
    checks: ['test "$(cat installed)" = "$(cat package-lock.json)"'],
  };
  const box = sandbox({
    files: { ...ONE_STEP, "package-lock.json": "1", ".gitignore": "installed\n" },
    config,
    agent: { coder: "echo 2 > package-lock.json" },
  });
  expect((await box.json("run", "feature.md")).data.steps).toMatchObject([{ proven: true, attempts: 1 }]);
});

test("a failed setup stops the run before any agent starts, and the same command carries on", async () => {
  const box = sandbox({
    files: { "feature.md": planOf([], []) },
    config: { checks: ["true"], setup: ['test -e "$OUT/online" || { echo no network; exit 1; }'] },
    agent: {},
  });

  const run = await box.pawl("run", "feature.md");
  expect(run.code).toBe(1);
  expect(box.calls()).toEqual([]);
  expect(run.stderr).toMatch(/setup failed[\s\S]*no network/);

  box.write({ online: "" }, box.out);
  expect((await box.json("run", "feature.md")).data.steps).toMatchObject([{ attempts: 1 }, { attempts: 1 }]);
});

test("checks that run together get different ports and slots, CI=1 and no input", async () => {
  const check = `ls step-* > /dev/null 2>&1 || exit 0; cat; echo "$PORT $PAWL_SLOT $CI" >> "$OUT/seen"; until [ "$(wc -l < "$OUT/seen")" -ge 2 ]; do sleep 0.05; done`;
  const box = sandbox({ files: { "feature.md": planOf([], []) }, config: { checks: [check] }, agent: {} });

  await box.pawl("run", "feature.md");

  const [first, second] = box
    .read("seen", box.out)
    .split("\n")
    .map((line) => /(?<port>\d+) (?<slot>\d+) (?<ci>.*)/.exec(line)?.groups);
  expect(first.port).not.toBe(second.port);
  expect(first.slot).not.toBe(second.slot);
  expect(first.ci).toBe("1");
});

test("a check that failed beside another is run again alone before an attempt is spent", async () => {
  const check = `ls step-* > /dev/null 2>&1 || exit 0; mkdir "$OUT/database" || { touch "$OUT/clashed"; exit 1; }
    until [ -e "$OUT/clashed" ]; do sleep 0.05; done; rmdir "$OUT/database"`;
  const box = sandbox({ files: { "feature.md": planOf([], []) }, config: { checks: [check] }, agent: {} });

  const { data } = await box.json("run", "feature.md");

  expect(data).toMatchObject({ state: "complete", steps: [{ attempts: 1 }, { attempts: 1 }] });
});

test("check_jobs = 1 runs no two checks at once, even in two runs", async () => {
  const check = 'mkdir "$OUT/busy" || touch "$OUT/clashed"; sleep 0.1; rmdir "$OUT/busy"; touch "$OUT/checked"';
  const box = sandbox({
    files: { "feature.md": planOf([], []), "other.md": planOf([], []) },
    config: { checks: [check], check_jobs: 1 },
    agent: {},
  });
  const runs = await Promise.all([box.pawl("run", "feature.md"), box.pawl("run", "other.md")]);
  expect(runs).toMatchObject([{ code: 0 }, { code: 0 }]);
  expect(box.read("checked", box.out)).toBe("");
  expect(box.read("clashed", box.out)).toBeNull();
});

test("an agent that switches branch is noticed, and its work lands as one commit", async () => {
  const coder = "git switch -qc mine; touch a; git add a; git commit -qm one; touch b";
  const box = sandbox({ files: ONE_STEP, config: { checks: ["true"] }, agent: { coder } });

  const run = await box.pawl("run", "feature.md", "--merge");

  expect(run.stderr).toContain("switched to the branch mine");
  expect(box.files("main")).toEqual(["a", "b", "feature.md", "pawl.toml"]);
  expect(box.git("rev-list", "--count", "main")).toBe("2");
  expect(box.refs("refs/heads/mine")).toEqual([]);
});

test("an agent that starts the worktree's repository afresh still has its files committed", async () => {
  const box = sandbox({
    files: ONE_STEP,
    config: { checks: ["true"] },
    agent: { coder: "rm .git; git init -q; touch a" },
  });
  await box.pawl("run", "feature.md");
  expect(box.files("pawl/feature")).toEqual(["a", "feature.md", "pawl.toml"]);
});

test("a commit that an agent leaves behind is rescued, and work on another history does not land", async () => {
  const coder = `if [ "$PAWL_ATTEMPT" = 1 ]; then touch lost; git add lost; git commit -qm lost; git checkout -q --detach HEAD~2; fi; touch "$PAWL_ATTEMPT.txt"`;
  const box = sandbox({ config: { checks: ["true"] }, agent: { coder } });
  box.commit({ ...ONE_STEP, "kept.txt": "kept" });

  await box.pawl("run", "feature.md", "--merge");

  expect(box.files("main")).toEqual(["2.txt", "feature.md", "kept.txt", "pawl.toml"]);
  expect(box.git("log", "--format=%s", "--glob=refs/pawl/rescue").split("\n")).toContain("lost");
});

test("an unconfined agent that moves the task's branch lands nothing by it, whatever trailers it writes", async () => {
  const coder = `touch unchecked; git add -A; git commit -qm "Done" -m "Pawl-Task: feature
Pawl-Step: step-1"; [ -e "$OUT/once" ] || git -C "$OUT/../repo" fetch -q "$PWD" HEAD:pawl/feature; touch "$OUT/once"; git mv unchecked checked`;
  const box = sandbox({
    files: ONE_STEP,
    config: { checks: ["test ! -e unchecked"], sandbox: false },
    agent: { coder },
  });

  const held = await box.json("run", "feature.md", "--merge");
  const stray = box.git("rev-parse", "pawl/feature");
  expect(held).toMatchObject({
    code: 3,
    data: { merged: false, steps: [{ proven: false }], decisions: [{ kind: "stray" }] },
  });

  await box.pawl("approve", "feature");
  expect((await box.json("run", "feature")).data.decisions).toMatchObject([
    { message: expect.stringContaining("fails the checks") },
  ]);

  await box.pawl("retry", "feature");
  expect((await box.json("run", "feature", "--merge")).data.merged).toBe(true);
  expect(box.files("main")).toEqual(["checked", "feature.md", "pawl.toml"]);
  expect(box.landed("main")).toEqual(["step-1"]);
  expect(box.git("for-each-ref", "--points-at", stray, "refs/pawl/rescue")).not.toBe("");
});

test("a fix that a person commits on the branch is adopted once it is checked, and the repair builds on it", async () => {
  const plan = planOf({ lines: ["**Checkpoint:**", "- [ ] `test -e fixture.txt` succeeds"] });
  const box = sandbox({
    files: { "feature.md": plan },
    config: { checks: ["true"], limits: { attempts: 1 } },
    agent: {},
  });
  await box.pawl("run", "feature.md");
  box.git("switch", "--quiet", "pawl/feature");
  box.commit({ "fixture.txt": "by hand" }, "Add the fixture");
  await box.pawl("retry", "feature");

  expect((await box.json("run", "feature")).data.decisions).toMatchObject([{ kind: "stray" }]);
  await box.pawl("approve", "feature");

  expect((await box.pawl("run", "feature", "--merge")).code).toBe(0);
  expect(box.git("log", "--format=%s", "main").split("\n")).toEqual(["Part 1", "Add the fixture", "Start"]);
  expect(box.git("status", "--porcelain")).toBe("");
  expect(box.read("step-1.txt")).toBe("step-1\n");
});

test("spaces and accents in the path, a branch named master, and a start in a subfolder", async () => {
  const files = { "mes plans/café plan.md": planOf([], []), "src/ü ber.txt": "x" };
  const box = sandbox({
    folder: "my répo $x",
    branch: "master",
    files,
    config: { checks: ["true"] },
    agent: { coder: 'echo "$PAWL_STEP" > "src/ñ $PAWL_STEP.txt"' },
  });

  const run = await box.start(["run", "../mes plans/café plan.md", "--merge", "--json"], { cwd: join(box.root, "src") })
    .done;

  expect(run.data).toMatchObject({ name: "café-plan", target: "master", merged: true });
  expect(box.read("src/ñ step-2.txt")).toBe("step-2\n");
  expect(box.read("mes plans/café plan.md")).not.toContain("[ ]");
});

test("started in a linked worktree, a task merges into that worktree's branch and shares the store", async () => {
  const box = sandbox({ files: ONE_STEP, config: { checks: ["true"] }, agent: {} });
  const linked = join(box.top, "linked");
  box.git("worktree", "add", "--quiet", "-b", "topic", linked);

  await box.start(["run", "feature.md", "--merge"], { cwd: linked }).done;

  expect(box.landed("topic")).toEqual(["step-1"]);
  expect(box.landed("main")).toEqual([]);
  expect(box.read("step-1.txt", linked)).toBe("step-1\n");
  expect((await box.json("status", "feature")).data.merged).toBe(true);
});

test("submodules are checked out in each worktree, even with submodule.recurse", async () => {
  const box = sandbox({
    files: { "feature.md": planOf([], []) },
    config: { checks: ["test -e vendor/lib/lib.txt"] },
    agent: {},
  });
  const library = join(box.top, "library");
  mkdirSync(library);
  box.write({ "lib.txt": "lib" }, library);
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    ["commit", "-qm", "Library"],
  ])
    box.git("-C", library, ...args);
  box.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library, "vendor/lib");
  box.commit({});
  box.git("config", "submodule.recurse", "true");

  const run = await box.json("run", "feature.md", "--merge");

  expect(run.data, run.stderr).toMatchObject({ merged: true, steps: [{ proven: true }, { proven: true }] });
  expect(box.git("status", "--porcelain")).toBe("");
  expect(box.git("-C", "vendor/lib", "status", "--porcelain")).toBe("");
  expect(box.git("worktree", "list").split("\n")).toHaveLength(1);
});
