// Agents and hooks share the user's git directory, and git has settings and refusals of its own.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planOf, project } from "../support/sandbox.js";

const stashOf = (box) => box.git("stash", "list", "--format=%H %gs");

function withStash(options) {
  const box = project({ files: { notes: "old\n" }, ...options });
  for (const text of ["first", "second"]) {
    box.write({ notes: `${text}\n` });
    box.git("stash", "--message", text);
  }
  return box;
}

test.each([
  ["applies", "git stash apply; touch a"],
  ["clears", "git stash clear; touch a"],
  ["adds, from a branch of its own, to", 'git switch -c "mine-$PAWL_STEP"; echo draft > notes; git stash; touch a'],
  ["adds to", "echo draft > notes; git stash; touch a"],
])("the stash is as it was after two coders, each of which %s it", async (_, coder) => {
  const box = withStash({ plan: planOf([], []), coder: `${coder}; mv a "$PAWL_STEP"` });
  const before = stashOf(box);

  const { data, stderr } = await box.json("run", "feature.md", "--merge");

  expect({ merged: data.merged, stash: stashOf(box), notes: box.read("notes") }).toEqual({
    merged: true,
    stash: before,
    notes: "old\n",
  });
  expect(stderr).toContain("your stash");
});

test("a stash that a coder popped comes back after a kill", async () => {
  const box = withStash({ coder: 'git stash pop; touch "$OUT/working"; sleep 600' });
  const before = stashOf(box);
  const first = box.start(["run", "feature.md"]);
  await box.signal("working");
  first.child.kill("SIGKILL");
  await first.done;

  await box.pawl("abandon", "feature");

  expect(stashOf(box)).toBe(before);
});

test("what the user does to the stash and the settings during a run stays, and what coders do is put back", async () => {
  const waits = 'touch "$OUT/working"; until test -e "$OUT/go"; do sleep 0.05; done';
  const box = withStash({
    plan: planOf([], []),
    coder: `git config user.name; git config user.email bot@example.com; ${waits}; touch "$PAWL_STEP"`,
  });
  const run = box.start(["run", "feature.md"]);
  await box.signal("working");
  box.git("stash", "drop");
  box.git("config", "user.name", "Renamed");
  const stash = stashOf(box);
  box.write({ go: "" }, box.out);

  expect(await run.done).toMatchObject({ code: 0, stderr: expect.stringContaining("git setting user.email") });
  expect(stashOf(box)).toBe(stash);
  expect(box.git("config", "--local", "--get-regexp", "^user")).toBe("user.name Renamed");
  expect(box.git("log", "-2", "--format=%ae", "pawl/feature")).toBe("test@example.com\ntest@example.com");
});

test("a hook that a coder's own commit runs cannot make the repository bare", async () => {
  const box = project({ coder: "touch a; git add a; git commit -m mine" });
  box.script("pre-commit", 'cd "$OUT"; git init -q', join(box.root, ".git/hooks"));

  expect((await box.json("run", "feature.md", "--merge")).data.merged).toBe(true);
  expect(box.git("config", "core.bare")).toBe("false");
});

test("a coder that commits in the user's checkout is reported", async () => {
  const box = project();
  box.agent({ coder: `touch a; git -C ${box.root} commit --allow-empty -m Oops` });

  expect((await box.pawl("run", "feature.md")).stderr).toContain("ran `git commit` in your own checkout");
});

test("a filter whose key is in the git directory, as git-crypt's is, is no obstacle", async () => {
  const box = project({
    files: { ".gitattributes": "secret filter=crypt\n", secret: "text\n" },
    config: { checks: ["grep text secret"] },
  });
  const filter = 'test -e "$(git rev-parse --git-path git-crypt)/key" && cat';
  box.write({ ".git/git-crypt/key": "" });
  const settings = {
    "filter.crypt.smudge": filter,
    "filter.crypt.clean": filter,
    "filter.crypt.required": "true",
  };
  for (const setting of Object.entries(settings)) box.git("config", ...setting);

  expect((await box.json("run", "feature.md", "--merge")).data.merged).toBe(true);
});

test("a branch named pawl is named with the fix, and the same command then works", async () => {
  const box = project();
  box.git("branch", "pawl");

  expect(await box.pawl("run", "feature.md")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("git branch -m pawl old-pawl"),
  });
  box.git("branch", "-m", "pawl", "old-pawl");
  expect((await box.pawl("run", "feature.md")).code).toBe(0);
});

test("a fast-forward that fails half way leaves the checkout as it was, and the next run merges", async () => {
  const box = project({
    files: { ".gitattributes": "m filter=picky\n", a: "old\n", m: "old\n", gone: "old\n" },
    coder: "for f in a b m z; do echo new > $f; done; rm gone",
  });
  await box.pawl("run", "feature.md");
  const settings = { smudge: `test "$PWD" != ${box.root} && cat`, clean: "cat", required: "true" };
  for (const [key, value] of Object.entries(settings)) box.git("config", `filter.picky.${key}`, value);

  expect(await box.pawl("merge", "feature")).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("filter picky failed on m"),
  });
  expect(box.git("status", "--porcelain")).toBe("");
  box.git("config", "filter.picky.smudge", "cat");
  expect((await box.json("merge", "feature")).data.merged).toBe(true);
});

test("a finished branch that the user has rebased is adopted once it is checked", async () => {
  const box = project();
  await box.pawl("run", "feature.md");
  box.commit({ later: "" });
  box.git("rebase", "main", "pawl/feature");
  const rebased = box.git("rev-parse", "HEAD");
  box.git("switch", "main");

  expect((await box.json("run", "feature", "--merge")).data.decisions).toMatchObject([{ kind: "stray" }]);
  await box.pawl("approve", "feature");
  await box.pawl("run", "feature", "--merge");

  expect(box.git("rev-parse", "main")).toBe(rebased);
});

test("a run clears the packed-refs.lock that another task's dead runner left", async () => {
  const box = project({
    files: { "other.md": planOf([]) },
    coder: 'touch a; [ "$PAWL_TASK" = feature ] || { echo $$ > "$OUT/pid"; exec sleep 600; }',
  });
  const other = box.start(["run", "other.md"]);
  const agent = Number(await box.signal("pid"));
  other.child.kill("SIGKILL");
  process.kill(agent);
  box.write({ ".git/packed-refs.lock": "" });
  await other.done;

  expect((await box.pawl("run", "feature.md", "--merge")).code).toBe(0);
  expect(existsSync(join(box.root, ".git/packed-refs.lock"))).toBe(false);
});
