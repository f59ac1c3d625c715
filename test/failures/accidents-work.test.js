// No work is lost, and nothing lands that is not the coder's work.
import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT, planOf, project } from "../support/sandbox.js";

const KEPT_FOLDER = /(?<=kept in the folder )\S+(?=:)/;

test("a ref that `restore` names is still there when a later try of the step lands", async () => {
  const box = project();
  // Both tries make the very same commit.
  Object.assign(box.env, { GIT_AUTHOR_DATE: "2026-01-01T00:00Z", GIT_COMMITTER_DATE: "2026-01-01T00:00Z" });
  box.agent({ coder: "touch a", reviewer: `result '{"verdict":"needs-human"}'` });
  await box.pawl("run", "feature.md");
  const { refs } = (await box.json("restore", "feature", "1")).data;
  box.agent({ coder: "touch a" });

  expect((await box.json("run", "feature", "--merge")).data.merged).toBe(true);
  expect(refs).toHaveLength(1);
  expect(box.refs("refs/pawl")).toEqual(refs);
});

test.each([
  ["core.safecrlf", "*.txt text eol=lf", [["core.safecrlf", "true"]], /safecrlf refuses the line ends of bad.txt/],
  [
    "a filter",
    "*.txt filter=lock",
    [
      ["filter.lock.clean", "false"],
      ["filter.lock.required", "true"],
    ],
    /filter lock failed on bad.txt/,
  ],
])("where %s refuses a file, the folder is set aside and the cause is named", async (_, rule, settings, cause) => {
  const box = project({ files: { ".gitattributes": rule }, coder: "echo good > good; printf 'bad\\r\\n' > bad.txt" });
  for (const setting of settings) box.git("config", ...setting);

  const { code, stdout, stderr } = await box.pawl("run", "feature.md");

  expect({ code, stdout }).toEqual({ code: 3, stdout: expect.stringMatching(cause) });
  const [folder] = stderr.match(KEPT_FOLDER);
  expect({ good: box.read("good", folder), bad: box.read("bad.txt", folder) }).toEqual({
    good: "good\n",
    bad: "bad\r\n",
  });
  expect(stdout).toContain(folder);
});

test.each([
  ["edits", "touch a"],
  ["applies the user's stash", "git stash apply; touch a"],
  ["undoes a commit", "git commit --allow-empty --message mine; git reset HEAD^; touch a"],
])("a file in a folder that is another repository is kept, and is not done, if the coder also %s", async (_, also) => {
  const box = project({ files: { notes: "old\n" }, coder: `${also}; echo mine > lib/new` });
  box.write({ notes: "stashed\n" });
  box.git("stash");
  box.git("update-index", "--add", "--cacheinfo", `160000,${box.git("rev-parse", "HEAD")},lib`);
  box.git("commit", "--message", "Add lib");

  const { code, stderr } = await box.pawl("run", "feature.md");

  expect(code).toBe(3);
  expect(box.read("lib/new", stderr.match(KEPT_FOLDER)[0])).toBe("mine\n");
});

test("the work in the worktrees is kept and named when the repository is renamed after a kill", async () => {
  const box = project({ coder: 'echo draft > draft; touch "$OUT/working"; sleep 600' });
  const first = box.start(["run", "feature.md"]);
  await box.signal("working");
  first.child.kill("SIGKILL");
  await first.done;
  renameSync(box.root, `${box.root}-renamed`);
  box.root += "-renamed";
  box.agent({});

  const { code, stdout } = await box.pawl("run", "feature.md", "--merge");

  expect(code).toBe(0);
  expect(box.git("show", `${stdout.match(/refs\/pawl\/rescue\/[\w/]+/)}:draft`)).toBe("draft");
  expect(readdirSync(join(box.env.HOME, ".local/state/pawl/worktrees"))).toEqual([]);
});

test("a file that only a held step's ignore rule hid is in no other step's commit", async () => {
  const held = `echo .env.local > .gitignore; echo secret > .env.local; result '{"questions":["Why?"]}'`;
  const box = project({
    plan: planOf([], [], [2]),
    config: { jobs: 1, checks: [] },
    coder: `if [ "$PAWL_STEP" = step-1 ]; then ${held}; else touch "$PAWL_STEP"; fi`,
  });

  await box.pawl("run", "feature.md");

  expect(box.files("pawl/feature")).toEqual(["feature.md", "pawl.toml", "step-2", "step-3"]);
});

test("a file that every checkout shows as modified is no change, and no work to rescue", async () => {
  const box = project({ files: { "dos.txt": "one\r\n" }, coder: "touch dos.txt" });
  box.write({ ".gitattributes": "*.txt text\n" });
  box.git("add", ".gitattributes");
  box.git("commit", "--message", "Add attributes");

  const { data } = await box.json("run", "feature.md");

  expect(data.decisions).toMatchObject([{ message: expect.stringContaining("changed nothing") }]);
  expect(box.refs("refs/pawl/rescue")).toEqual([]);
});

test("an edit to a cited document that the user has modified too holds the step", async () => {
  const box = project({
    files: { "spec/plan.md": planOf({ lines: ["See [it](api.md)."] }), "spec/api.md": "api\n" },
    coder: "touch a; echo more >> spec/api.md",
  });
  box.write({ "spec/api.md": "api, edited\n" });

  const { data } = await box.json("run", "spec/plan.md");

  expect(data.decisions).toMatchObject([{ message: expect.stringMatching(/spec\/api.md, which has uncommitted/) }]);
});

test("the reviewer is told of a huge file and sees the small ones, and the gardener's source edit is left out", async () => {
  const box = project({ config: { roles: {} } });
  box.agent({
    coder: "yes 0123456789abcdef | head -c 34000000 > a-huge.txt; echo small > z.txt",
    gardener: "mkdir -p src/app/docs; touch src/app/docs/route.ts src/app/docs/page.md",
  });

  await box.pawl("run", "feature.md");

  expect(box.prompt("reviewer", "step-1")).toMatch(/\+small.*- a-huge.txt/s);
  expect(box.files("pawl/feature").filter((path) => path.startsWith("src"))).toEqual(["src/app/docs/page.md"]);
});

test.each([
  ["once, it is an interruption", 'mkdir "$OUT/once" &&', { status: "completed", attempts: 1 }, ["a"]],
  ["every time, a person is asked", "", { status: "waiting" }, []],
])("where a coder's worktree is deleted under it %s", async (_, when, step, added) => {
  const box = project({ files: { kept: "" }, coder: `${when} rm -rf "$PWD"; mkdir -p "$PWD"; touch "$PWD/a"` });

  expect((await box.json("run", "feature.md")).data.steps).toMatchObject([step]);
  expect(box.files("pawl/feature")).toEqual([...added, "feature.md", "kept", "pawl.toml"]);
});

test("a check that leaves a read-only folder fails no clean-up", () => {
  const box = project({
    plan: planOf([], [1]),
    config: { checks: ["mkdir -p out/in; touch out/in/a; chmod 555 out/in out"] },
  });
  // Root may write anywhere, so it runs a copy of Pawl as nobody.
  const user = process.getuid() === 0 ? { uid: 65_534, gid: 65_534 } : {};
  for (const path of ["dist", "node_modules/@photostructure", "node_modules/node-gyp-build"])
    cpSync(join(PROJECT, path), join(box.top, "pawl", path), { recursive: true });
  box.write({ "pawl/package.json": '{ "type": "module" }' }, box.top);
  if (user.uid) spawnSync("chown", ["-R", "65534", box.top]);
  chmodSync(box.top, 0o755);

  const args = [join(box.top, "pawl/dist/pawl.cjs"), "run", "feature.md", "--merge"];
  const { status, stderr } = spawnSync(process.execPath, args, {
    ...user,
    cwd: box.root,
    env: box.env,
    encoding: "utf8",
  });

  expect(status, stderr).toBe(0);
  expect(readdirSync(join(box.env.HOME, ".local/state/pawl/worktrees"))).toEqual([]);
});

test("a plan that is drafted during a run is in the worktree of that run's coder", async () => {
  const box = project();
  const planner = `result '${JSON.stringify({ plan: planOf([]) })}'`;
  box.agent({ planner, coder: 'cp .pawl/plans/new.md "$OUT/seen"; touch a' });

  const { code } = await box.pawl("do", "Add a file", "--name", "new", "--yes");

  expect({ code, seen: box.read("seen", box.out) }).toEqual({ code: 0, seen: planOf([]) });
});
