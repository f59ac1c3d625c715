// Git has settings and refusals of its own.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planOf, project } from "../support/sandbox.js";

test("a hook that a coder's own commit runs cannot make the repository bare", async () => {
  const box = project({ coder: "touch a; git add a; git commit -m mine" });
  box.script("pre-commit", 'cd "$OUT"; git init -q', join(box.root, ".git/hooks"));

  expect((await box.json("run", "feature.md", "--merge")).data.merged).toBe(true);
  expect(box.git("config", "core.bare")).toBe("false");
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

test("a merge driver may print", async () => {
  const box = project({ files: { ".gitattributes": "lock merge=loud\n", lock: "old\n" }, coder: "echo task > lock" });
  box.git("config", "merge.loud.driver", "printf 'merging\\nabc'; echo both > %A");
  await box.pawl("run", "feature.md");
  box.commit({ lock: "target\n" });

  expect((await box.json("merge", "feature")).data.merged).toBe(true);
  expect(box.read("lock")).toBe("both\n");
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
