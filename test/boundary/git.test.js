// A job's git commands act on a throwaway repository, with a sandbox and without.
import { describe, expect, test } from "vitest";
import { planOf } from "../support/sandbox.js";
import { lacksBubblewrap } from "../support/tools.js";
import { confined, hook, usersGit } from "./support.js";

const WAITS = 'touch "$OUT/working"; until test -e "$OUT/go"; do sleep 0.05; done';
const ACCIDENTS = [
  "git stash pop; git stash clear; git tag -d v1; git tag v2; git branch -f mine HEAD; git remote remove origin",
  'git config core.hooksPath "$PWD/.husky"; git config user.email bot@example.com',
  'echo "exit 1" > "$(git rev-parse --git-common-dir)/hooks/commit-msg"',
  'rm -rf "$(git rev-parse --git-path git-crypt)/"*; git gc --quiet --prune=now; true',
].join("; ");

describe.each(lacksBubblewrap() ? [false] : [true, false])("with sandbox = %s", (sandbox) => {
  function busy({ config, ...options } = {}) {
    const box = confined({ files: { notes: "old\n" }, config: { sandbox, ...config }, ...options });
    box.git("tag", "v1");
    box.git("branch", "mine");
    box.git("remote", "add", "origin", box.out);
    box.commit({});
    box.write({ notes: "stashed\n", ".git/git-crypt/keys/default": "made-up" });
    box.git("stash");
    return box;
  }

  test.each(["setup", "checks", "hook", "coder"])(
    "the user's git is as it was after accidents in the %s",
    async (who) => {
      const box = busy({ config: ["setup", "checks"].includes(who) && { [who]: [ACCIDENTS] } });
      if (who === "hook") hook(box, ACCIDENTS);
      if (who === "coder") box.agent({ coder: `${ACCIDENTS}; touch a` });
      const before = usersGit(box);

      const { data } = await box.json("run", "feature.md", "--merge");

      expect({ merged: data.merged, notes: box.read("notes"), ...usersGit(box) }).toEqual({
        merged: true,
        notes: "old\n",
        ...before,
      });
      expect(box.read(".git/git-crypt/keys/default")).toBe("made-up");
      expect(box.git("show", "stash:notes")).toBe("stashed");
      expect(box.git("log", "-1", "--format=%ae")).toBe("test@example.com");
    },
  );

  test("what the user does in git during a run stays, and none of it lands", async () => {
    const box = busy({ coder: `git stash; ${WAITS}; git stash pop; git remote remove fork; touch a` });
    const run = box.start(["run", "feature.md", "--merge"]);
    await box.signal("working");
    box.write({ notes: "private\n" });
    box.git("stash");
    box.git("remote", "add", "fork", box.out);
    const before = usersGit(box);
    box.write({ go: "" }, box.out);

    expect((await run.done).code).toBe(0);
    expect({ notes: box.read("notes"), ...usersGit(box) }).toEqual({ notes: "old\n", ...before });
  });

  test("a job sees the history, the tags and the settings", async () => {
    const check =
      'git symbolic-ref refs/remotes/origin/HEAD && git describe --tags && git merge-base HEAD mine && test "$(git config my.setting)" = \'a "b" \\c\'';
    const box = busy({ config: { checks: [check] } });
    box.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/heads/mine");
    box.git("config", "my.setting", 'a "b" \\c');

    expect((await box.pawl("run", "feature.md")).code).toBe(0);
  });

  test("what a coder commits or force-adds lands, and what it stashes and forgets is kept", async () => {
    const coder =
      "echo draft > notes; git stash -q; git switch -qc own; touch a b.log; git add -f a b.log; git commit -qm mine";
    const box = busy({ coder });
    box.commit({ ".gitignore": "*.log\n" });

    await box.pawl("run", "feature.md", "--merge");

    expect(box.files("main")).toEqual(expect.arrayContaining(["a", "b.log"]));
    expect(box.git("log", "-m", "--patch", ...box.refs("refs/pawl/rescue"))).toContain("+draft");
    expect(box.refs("refs/heads")).not.toContain("refs/heads/own");
  });

  test("a coder's commit is kept after a kill", async () => {
    const box = busy({
      plan: planOf([]),
      coder: `echo early > a; git add a; git commit -qm mine; git rm -q a; ${WAITS}`,
    });
    const run = box.start(["run", "feature.md"]);
    await box.signal("working");
    run.child.kill("SIGKILL");
    await run.done;

    await box.pawl("abandon", "feature");

    expect(box.git("log", "--patch", ...box.refs("refs/pawl/rescue"))).toContain("+early");
    expect(box.git("fsck", "--no-dangling")).toBe("");
  });
});

test("with no sandbox, a client in a linked worktree that takes the user's stash is held, and the entry is kept", async () => {
  const box = confined({ files: { notes: "old\n" }, config: { sandbox: false } });
  const done = JSON.stringify({ type: "result", subtype: "success", structured_output: {} });
  box.script("claude", `cat > /dev/null; git stash pop -q; echo '${done}'`);
  box.configure({ roles: { ...box.config.roles, coder: ["claude"] } });
  box.commit({});
  box.write({ notes: "private\n" });
  box.git("stash");
  const entry = box.git("rev-parse", "stash");

  const { data } = await box.json("run", "feature.md", "--merge");

  expect(data).toMatchObject({
    merged: false,
    decisions: [{ message: expect.stringContaining("your stash lost an entry") }],
  });
  expect(box.git("rev-parse", ...box.refs("refs/pawl/rescue"))).toContain(entry);
});
