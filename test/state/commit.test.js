import { join } from "node:path";
import { expect, test } from "vitest";
import { findTool, planOf, sandbox, until } from "../support/sandbox.js";
import { build, commitArgs, ok, refusal, setUp, shown, state, statuses, withPlan } from "./support.js";

const hook = (box, name, body) => box.script(name, body, join(box.root, ".git/hooks"));
const commit = (box, ...args) => box.pawl(...commitArgs(...args));
const WAIT_FOR_GO = 'touch "$OUT/waiting"; until test -e "$OUT/go" || test ! -d "$OUT"; do sleep 0.05; done';

test("steps are committed with trailers and ticks, one that only verifies too, and merge checks the tip", async () => {
  const plan = planOf([], { after: [1], lines: ["**Commit:** `N/A (verification only)`"] });
  const box = withPlan(plan, { config: { checks: ['test ! -e one.txt || touch "$OUT/checked"'] } });
  const worktree = await setUp(box);
  await build(box, worktree, { "one.txt": "1\n" });
  const first = await ok(commit(box, worktree, "step-1", "--message", "-Add $(one)\n\nPawl-Step: forged"));
  expect(first).toMatchObject({ committed: true, state_update_failed: false, files_staged: ["feature.md", "one.txt"] });
  expect(box.git("log", "-1", "--format=%H %B", "pawl/feature")).toBe(
    `${first.commit_hash} -Add $(one)\n\nPawl-Task: feature\nPawl-Step: step-1`,
  );
  expect(box.read("feature.md", worktree)).toBe(plan.replace("[ ]", "[x]"));
  await build(box, worktree, {});
  const last = await ok(commit(box, worktree, "step-2"));
  expect(last).toMatchObject({ files_staged: ["feature.md"], all_steps_completed: true });

  const merged = await ok(box.json("merge", "feature"));
  expect(merged).toMatchObject({
    merged: true,
    steps: [{ commit: first.commit_hash, proven: false }, { commit: last.commit_hash }],
  });
  expect(box.git("rev-parse", "main")).toBe(last.commit_hash);
  expect(box.read("checked", box.out)).toBe("");
  expect(await ok(box.json("worktree", "cleanup"))).toMatchObject({
    merged_removed: ["pawl/feature"],
    rescue_refs: [],
  });
  expect(box.refs("refs/heads")).toEqual(["refs/heads/main"]);
});

test("whatever would refuse the completion refuses the commit first, and says why", async () => {
  const box = withPlan();
  const worktree = await setUp(box);
  const reasonOf = async (...more) => {
    const { code, data } = await commit(box, worktree, "step-1", ...more);
    expect({ code, ...data }).toMatchObject({ code: 1, committed: false, state_update_failed: true });
    return data.state_failure_reason;
  };
  box.write({ "one.txt": "1\n" }, worktree);
  await ok(state(box, "claim", "--worktree", "someone-else"));
  expect(await reasonOf()).toBe("ownership");
  await ok(state(box, "claim", "--worktree", worktree, "--force"));
  expect(await reasonOf()).toBe("open_items");
  await ok(state(box, "update", "step-1", "--worktree", `${worktree}/`, "--all", "completed"));
  expect(await reasonOf("--token", "stale")).toBe("ownership");
  box.write({ "feature.md": planOf([]) });
  expect(await reasonOf()).toBe("drift");
  box.write({ ".git/pawl/state.db": "not a database, and long enough to have a header" });
  expect(await reasonOf()).toBe("db_error");
  expect(box.git("-C", worktree, "status", "--porcelain")).toBe("?? one.txt");
  expect(box.git("rev-list", "--count", "pawl/feature")).toBe("1");
});

test("the main checkout, an empty change, a refusing hook and a failing signer each stop the commit", async () => {
  const box = withPlan();
  expect(await refusal(commit(box, box.root, "step-1"))).toEqual({ exit: 1, issue: "MAIN_CHECKOUT" });
  const worktree = await setUp(box);
  await build(box, worktree, {});
  expect(await refusal(commit(box, worktree, "step-1"))).toEqual({ exit: 1, issue: "NOTHING_TO_COMMIT" });
  box.write({ "one.txt": "1\n" }, worktree);
  hook(box, "pre-commit", "echo 'lint: no'; exit 1");
  const refused = await commit(box, worktree, "step-1");
  expect(refused).toMatchObject({
    code: 1,
    issues: [{ code: "HOOK_REFUSED", message: expect.stringContaining("lint: no") }],
  });
  expect(box.read("feature.md", worktree)).not.toContain("[x]");
  hook(box, "pre-commit", "true");
  box.git("config", "commit.gpgsign", "true");
  box.git("config", "gpg.program", box.script("signer", "exit 2"));
  expect(await refusal(commit(box, worktree, "step-1"))).toEqual({ exit: 1, issue: "SIGNING_FAILED" });
  expect(box.git("rev-list", "--count", "pawl/feature")).toBe("1");
});

test.each([
  ["the same command", (box, worktree) => commit(box, worktree, "step-1")],
  ["the next claim", (box, worktree) => state(box, "claim", "--worktree", worktree)],
  ["the next setup", (box) => box.json("worktree", "setup", "feature")],
])("after a crash between the commit and the completion, %s completes the step", async (_, resume) => {
  const box = withPlan();
  const worktree = await setUp(box);
  await build(box, worktree, { "one.txt": "1\n" });
  const git = findTool("git");
  box.script("git", `case "$*" in *"update-ref -m commit"*) ${git} "$@"; kill -9 $PPID;; *) exec ${git} "$@";; esac`);
  expect((await box.start(commitArgs(worktree, "step-1")).done).signal).toBe("SIGKILL");

  await ok(resume(box, worktree));
  expect((await shown(box)).steps[0]).toMatchObject({
    status: "completed",
    commit_hash: box.git("rev-parse", "pawl/feature"),
  });
  expect(box.landed("pawl/feature")).toEqual(["step-1"]);
});

test("after a kill while the hooks run, plain git in the worktree commits to the task's branch", async () => {
  const box = withPlan(undefined, { config: {} });
  const worktree = await setUp(box);
  await build(box, worktree, { "one.txt": "1\n" });
  hook(box, "pre-commit", WAIT_FOR_GO);
  const { child, done } = box.start(commitArgs(worktree, "step-1"));
  await box.signal("waiting");
  child.kill("SIGKILL");
  await done;
  await until(() => !box.read(".git", worktree).includes("throwaway"));

  box.git("-C", worktree, "commit", "--no-verify", "--message", "By hand");
  box.write({ go: "" }, box.out);

  expect(box.files("pawl/feature")).toContain("one.txt");
});

test("an owner that loses its step while the hooks run leaves no commit, and keeps its work", async () => {
  const box = withPlan(undefined, { config: {} });
  const worktree = await setUp(box);
  await build(box, worktree, { "one.txt": "1\n" });
  hook(box, "pre-commit", WAIT_FOR_GO);
  const frozen = commit(box, worktree, "step-1");
  await box.signal("waiting");
  await ok(state(box, "claim", "--worktree", "other", "--force"));
  box.write({ go: "" }, box.out);

  expect(await frozen).toMatchObject({ code: 1, data: { committed: false, state_failure_reason: "ownership" } });
  expect(box.landed("pawl/feature")).toEqual([]);
  expect(box.read("one.txt", worktree)).toBe("1\n");
});

test("plain git and `state complete` work too, and the copy of an uncommitted plan stays off the branch", async () => {
  const box = sandbox({ config: { checks: ["true"] } });
  box.write({ "feature.md": planOf([]) });
  const worktree = await setUp(box);
  await build(box, worktree, { "one.txt": "1\n" });
  box.git("-C", worktree, "add", "--all");
  box.git("-C", worktree, "commit", "--message", "Add one");
  const made = box.git("rev-parse", "pawl/feature");

  const args = ["state", "complete", "feature.md", "step-1", "--worktree", ".", "--json"];
  expect(await ok(box.start(args, { cwd: worktree }).done)).toMatchObject({ commit_hash: made });
  expect(await ok(box.json("merge", "feature"))).toMatchObject({ merged: true });
  expect(box.files("main")).toEqual(["one.txt", "pawl.toml"]);
  expect(box.read("feature.md")).toContain("[x]");
});

test("agents in worktrees of their own all reach the task's branch, and a conflict is theirs to resolve", async () => {
  const box = withPlan(planOf([], [], []));
  const [a, b, c] = ["a", "b", "c"].map((name) => join(box.top, name));
  for (const path of [a, b, c]) box.git("worktree", "add", "--detach", path);
  await build(box, a, { "a.txt": "a\n" });
  await build(box, b, { "b.txt": "b\n" });
  await build(box, c, { "a.txt": "c\n" });
  await Promise.all([ok(commit(box, a, "step-1")), ok(commit(box, b, "step-2"))]);
  expect(box.files("pawl/feature")).toEqual(["a.txt", "b.txt", "feature.md"]);

  expect(await commit(box, c, "step-3")).toMatchObject({
    code: 1,
    data: { committed: true },
    issues: [{ code: "CONFLICT" }],
  });
  box.git("-C", c, "merge", "--strategy-option=ours", "--no-edit", "pawl/feature");
  await ok(commit(box, c, "step-3"));
  expect(box.git("show", "pawl/feature:a.txt")).toBe("c");
});

test("run repairs declared work that fails the checks before it builds on it", async () => {
  const coder = 'if test "$PAWL_STEP" = repair-1; then rm broken; else ls > "$OUT/saw"; touch two.txt; fi';
  const box = withPlan(undefined, { config: { checks: ["test ! -e broken"] }, agent: { coder } });
  const worktree = await setUp(box);
  await build(box, worktree, { "one.txt": "1\n", broken: "" });
  await ok(commit(box, worktree, "step-1"));

  const { steps } = await ok(box.json("run", "feature.md", "--merge"));
  expect(box.calls("coder").map(({ step }) => step)).toEqual(["repair-1", "step-2"]);
  expect(box.read("saw", box.out)).toBe("feature.md\none.txt\npawl.toml\n");
  expect(steps.map(({ proven }) => proven)).toEqual([false, true, true]);
});

test("run builds on work that an owner without a worktree committed to the target", async () => {
  const box = withPlan(undefined, { agent: { coder: "cp one.txt two.txt" } });
  await ok(state(box, "claim", "--worktree", "me"));
  box.commit({ "one.txt": "1\n" });
  await ok(state(box, "complete", "step-1", "--worktree", "me", "--force"));

  await ok(box.json("run", "feature"));
  expect(box.git("show", "pawl/feature:two.txt")).toBe("1");
});

test("a live run and an outside agent share a task, each with its own step", async () => {
  const check = `test ! -e step-2.txt || test -e one.txt || { ${WAIT_FOR_GO}; }`;
  const box = withPlan(planOf([], [], [1, 2]), { config: { checks: [check] }, agent: {} });
  const worktree = await setUp(box);
  await build(box, worktree, { "one.txt": "1\n" });
  const run = box.json("run", "feature.md");
  await box.signal("waiting");

  expect(await ok(state(box, "claim", "--worktree", "other"))).toMatchObject({ claimed: false });
  expect(await refusal(state(box, "complete", "step-2", "--worktree", worktree, "--force"))).toEqual({
    exit: 1,
    issue: "E049",
  });
  expect(await refusal(state(box, "release", "step-2", "--force"))).toEqual({ exit: 1, issue: "E049" });
  await ok(commit(box, worktree, "step-1"));
  box.write({ go: "" }, box.out);

  await ok(run);
  expect(box.landed("pawl/feature")).toEqual(["step-1", "step-2", "step-3"]);
  expect(box.calls("coder").map(({ step }) => step)).toEqual(["step-2", "step-3"]);
  expect(Object.values(statuses(await shown(box)))).toEqual(Array(3).fill("completed"));
});

test.each([
  ["waits for a person's approval", [], 3],
  ["merges if its step asked for that", ["- [ ] Delete `test/old.test.js`"], 0],
])("declared work that deletes a test %s", async (_, lines, exit) => {
  const files = { "test/old.test.js": 'test("old", () => expect(old()).toBe(1));\n' };
  const box = withPlan(planOf({ lines }), { files, config: { checks: ["true"] } });
  const worktree = await setUp(box);
  box.git("-C", worktree, "rm", "--quiet", "test/old.test.js");
  await ok(commit(box, worktree, await build(box, worktree, {})));

  const first = await box.json("merge", "feature");

  expect({ code: first.code, merged: first.data.merged }).toEqual({ code: exit, merged: exit === 0 });
  if (exit === 0) return;
  expect(first.data.decisions[0].message).toContain("deletes the test file test/old.test.js");
  await box.pawl("retry", "feature");
  expect((await box.json("merge", "feature")).code).toBe(3);
  await box.pawl("approve", "feature");
  expect(await ok(box.json("merge", "feature"))).toMatchObject({ merged: true });
});

test("`state complete` takes off the branch what `pawl commit` leaves out, and refuses conflict markers", async () => {
  const box = withPlan(planOf([]), { config: { checks: ["true"] } });
  const worktree = await setUp(box);
  const commitAndComplete = () => {
    box.git("-C", worktree, "add", "--all");
    box.git("-C", worktree, "commit", "--message", "Mine");
    return state(box, "complete", "step-1", "--worktree", worktree);
  };
  await build(box, worktree, { "one.txt": "<<<<<<< ours\n", "feature.md": "Done\n", "__pycache__/a.pyc": "" });
  expect(await refusal(commitAndComplete())).toEqual({ exit: 1, issue: "CONFLICT" });
  box.write({ "one.txt": "1\n" }, worktree);

  await ok(commitAndComplete());

  expect(box.git("diff", "--name-only", "main", "pawl/feature")).toBe("one.txt");
  expect(box.read("feature.md", worktree)).toBe("Done\n");
});
