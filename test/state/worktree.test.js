import { existsSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { planOf, sandbox } from "../support/sandbox.js";
import { build, commitArgs, ok, refusal, setUp, state, withPlan } from "./support.js";

test("setup brings an uncommitted plan and the copies along, commits nothing, and tells the truth on resume", async () => {
  const config = { copy: [".env"], setup: ["echo built > generated.txt"] };
  const box = sandbox({ files: { ".gitignore": ".env\n" }, config, folder: "my répo" });
  box.write({ "feature.md": planOf([], [1], [2]), ".env": "A=1\n", "staged.txt": "" });
  box.git("add", "staged.txt");
  const checkout = () => ({ status: box.git("status", "--porcelain"), head: box.git("rev-parse", "HEAD") });
  const before = checkout();

  const setups = await Promise.all([1, 2].map(() => ok(box.json("worktree", "setup", "feature.md"))));
  expect(setups.map(({ reused }) => reused).sort()).toEqual([false, true]);
  expect(setups[0]).toMatchObject({
    branch_name: "pawl/feature",
    base_branch: "main",
    total_steps: 3,
    ready_steps: ["step-1"],
  });
  const worktree = setups[0].worktree_path;
  expect(worktree.startsWith(box.root)).toBe(false);
  expect(["feature.md", ".env", "generated.txt"].map((name) => box.read(name, worktree))).toEqual([
    box.read("feature.md"),
    "A=1\n",
    "built\n",
  ]);

  await build(box, worktree, { "one.txt": "1\n" });
  expect(await ok(box.pawl(...commitArgs(worktree, "step-1")))).toMatchObject({ files_staged: ["one.txt"] });
  await build(box, worktree, { "half.txt": "" });
  expect(await ok(box.json("worktree", "setup", "feature"))).toMatchObject({
    worktree_path: worktree,
    completed_steps: ["step-1"],
    claimed_steps: ["step-2"],
    ready_steps: [],
    all_completed: false,
  });
  expect(box.read("half.txt", worktree)).toBe("");
  expect(checkout()).toEqual(before);
});

test("an edit to the plan reaches a worktree that is set up again, and is not committed there", async () => {
  const box = withPlan();
  const worktree = await setUp(box);
  const edited = planOf([], [1], [2]);
  box.write({ "feature.md": edited });

  expect(await ok(box.json("worktree", "setup", "feature"))).toMatchObject({ reused: true, total_steps: 3 });
  expect(box.read("feature.md", worktree)).toBe(edited);
  await build(box, worktree, { "one.txt": "1\n" });
  expect(await ok(box.pawl(...commitArgs(worktree, "step-1")))).toMatchObject({ files_staged: ["one.txt"] });
});

test("remove refuses uncommitted work, and with --force keeps it on a ref that it names", async () => {
  const box = withPlan();
  const worktree = await setUp(box);
  expect((await ok(box.json("worktree", "list"))).worktrees).toEqual([
    { path: worktree, branch: "pawl/feature", plan_slug: "feature", base_branch: "main" },
  ]);
  box.write({ "new.txt": "precious\n" }, worktree);
  expect(await refusal(box.json("worktree", "remove", "feature.md"))).toEqual({ exit: 1, issue: "WORKTREE_DIRTY" });
  expect(await refusal(box.json("worktree", "remove", "feat", "--force"))).toEqual({ exit: 2, issue: "NOT_FOUND" });

  const { stdout } = await box.pawl("worktree", "remove", worktree, "--force");
  expect(box.git("show", `${/refs\/pawl\/rescue\/feature\/\w+/.exec(stdout)}:new.txt`)).toBe("precious");
  expect(existsSync(worktree)).toBe(false);

  rmSync(await setUp(box), { recursive: true });
  expect(await ok(box.json("worktree", "setup", "feature"))).toMatchObject({ worktree_path: worktree, reused: false });
});

test("cleanup spares claims, open pull requests and unmerged branches, and rescues what it removes", async () => {
  const plan = planOf([]);
  const box = withPlan(plan, { files: { "idle.md": plan, "proposed.md": plan } });
  const [, idle] = await Promise.all(["feature.md", "idle.md", "proposed.md"].map((file) => setUp(box, file)));
  await ok(state(box, "claim", "--worktree", "a"));
  box.write({ "notes.txt": "precious\n" }, idle);
  box.script("gh", `case "$*" in *pawl/proposed*) echo '[{"state":"OPEN"}]';; *) echo '[]';; esac`);
  box.git("branch", "pawl/old");
  box.git("branch", "pawl/unmerged", box.git("commit-tree", "-p", "HEAD", "-m", "Mine", "HEAD^{tree}"));

  expect(await ok(box.json("worktree", "cleanup"))).toMatchObject({ merged_removed: [], orphaned_removed: [] });
  const expected = { merged_removed: [], orphaned_removed: ["pawl/idle"], stale_branches_removed: ["pawl/old"] };
  expect(await ok(box.json("worktree", "cleanup", "--all", "--dry-run"))).toMatchObject(expected);
  expect(existsSync(idle)).toBe(true);
  const cleaned = await ok(box.json("worktree", "cleanup", "--all"));
  expect(cleaned).toMatchObject(expected);
  expect(Object.fromEntries(cleaned.skipped)).toEqual({
    "pawl/feature": "step-1 is claimed by a",
    "pawl/proposed": "its pull request is open",
    "pawl/unmerged": "it is not merged or abandoned",
  });
  expect(box.git("show", `${cleaned.rescue_refs[0]}:notes.txt`)).toBe("precious");
  expect(box.refs("refs/heads/pawl")).toEqual(
    ["feature", "idle", "proposed", "unmerged"].map((name) => `refs/heads/pawl/${name}`),
  );
});
