// What merges must be green in a fresh clone, whatever the warm worktrees held.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planOf, project } from "../support/sandbox.js";

/** Whether the setup and the checks pass in a clone of main. */
function isGreenInClone(box) {
  const cwd = join(box.top, "clone");
  box.git("clone", "--quiet", box.root, cwd);
  const line = [...(box.config.setup ?? []), ...box.config.checks].map((each) => `(${each})`).join(" && ");
  return execFileSync("/bin/sh", ["-c", `${line} && echo green || true`], { cwd, env: box.env }).includes("green");
}

test("a source file in an ignored folder that the setup made proves nothing, and the next attempt can commit it", async () => {
  const box = project({
    files: { ".gitignore": "build/\n" },
    config: { setup: ["mkdir -p build"], checks: ["test ! -e main || cat build/helper"], limits: { attempts: 2 } },
    coder: 'if [ "$PAWL_ATTEMPT" = 1 ]; then touch main build/helper; else git add -f build/helper; fi',
  });

  const { data } = await box.json("run", "feature.md", "--merge");

  expect(data).toMatchObject({ merged: true, steps: [{ attempts: 2 }] });
  expect(box.prompt("reviewer", "step-1", 2)).not.toContain("not in the change");
  expect(isGreenInClone(box)).toBe(true);
});

test("a file that only the user's global rules ignore proves nothing", async () => {
  const box = project({ config: { checks: ["test ! -e main || test -e lib.local"] }, coder: "touch main lib.local" });
  box.write({ ".config/git/ignore": "*.local\n" }, box.env.HOME);

  expect((await box.pawl("run", "feature.md", "--merge")).code).toBe(3);
  expect(box.landed("pawl/feature")).toEqual([]);
});

test("a setup that a step broke fails the last check, and a repair mends it", async () => {
  const box = project({
    files: { "package.json": "1", "package-lock.json": "1" },
    config: { setup: ["cmp package.json package-lock.json"] },
    coder: `if [ "$PAWL_STEP" = step-1 ]; then echo 2 > package.json; else cp package.json package-lock.json; fi`,
    tools: ["cmp"],
  });

  expect((await box.json("run", "feature.md", "--merge")).data.merged).toBe(true);
  expect(box.prompt("coder", "repair-1")).toContain("differ");
  expect(isGreenInClone(box)).toBe(true);
});

test("a build that passes only on an earlier step's output does not merge", async () => {
  const box = project({
    plan: planOf([], [1]),
    files: { ".gitignore": "dist\n" },
    config: { checks: ["mkdir -p dist; cp *.src dist; test ! -e main || test -e dist/a.src"], jobs: 1 },
    coder: `case "$PAWL_STEP" in step-1) touch a.src main;; step-2) rm a.src;; esac`,
  });

  expect((await box.json("run", "feature.md", "--merge")).data.merged).toBe(false);
});

test("the last check runs once on a tree, in a worktree that no agent had", async () => {
  const box = project({ config: { checks: ['pwd >> "$OUT/checked"'] }, coder: 'pwd > "$OUT/coded"; touch a' });
  await box.pawl("run", "feature.md");
  const checked = box.read("checked", box.out);

  expect((await box.json("merge", "feature")).data.merged).toBe(true);
  expect(box.read("checked", box.out)).toBe(checked);
  expect(checked.trim().split("\n").at(-1)).toMatch(/\.new$/);
});

test("a sparse checkout hides no test from the checks, and stays sparse", async () => {
  const box = project({
    files: { "src/a": "", "tests/no-bug.sh": "test ! -e src/bug" },
    config: { checks: ["for f in tests/*.sh; do test ! -e $f || sh $f; done"], limits: { attempts: 2 } },
    coder: 'touch src/b src/bug; [ "$PAWL_ATTEMPT" = 1 ] || rm src/bug',
  });
  box.git("sparse-checkout", "set", "src");

  const { data } = await box.json("run", "feature.md", "--merge");

  expect(data).toMatchObject({ merged: true, steps: [{ attempts: 2 }] });
  expect(box.read("tests/no-bug.sh")).toBeNull();
});

test.each([
  ["an untracked file", "test -e seen || { touch seen; false; }"],
  ["a folder among ignored files", "! mkdir cache/seen"],
  ["a change to what the setup made", "test -s cache/state || { echo 1 > cache/state; false; }"],
])("a check cannot pass on its second run by %s", async (_, check) => {
  const box = project({
    files: { ".gitignore": "cache\n" },
    config: { setup: ["mkdir -p cache; : > cache/state"], checks: [`test ! -e a || { ${check}; }`] },
    coder: "touch a",
  });

  expect(await box.json("run", "feature.md", "--merge")).toMatchObject({ code: 3, data: { merged: false } });
});
