// The finished commit is judged, and what it does not hold is kept.
import { expect, test } from "vitest";
import { planOf, project } from "../support/sandbox.js";
import { hook } from "./support.js";

const rescued = (box) => box.git("log", "--patch", "--first-parent", ...box.refs("refs/pawl/rescue"));

test("a hook's `git add` lands neither a gardener's source edit nor a copied file", async () => {
  const box = project({ files: { "a.js": "old\n", "README.md": "old\n", ".gitignore": "local.json\n" } });
  box.write({ "local.json": "{}" });
  box.configure({ copy: ["local.json"], roles: { "final-reviewer": [] } });
  box.agent({ gardener: "echo new > a.js; echo new > README.md" });
  hook(box, "git add -u; git add -f local.json");

  await box.pawl("run", "feature.md", "--merge");

  expect([box.read("a.js"), box.read("README.md")]).toEqual(["old\n", "new\n"]);
  expect(box.files("main")).not.toContain("local.json");
  expect(rescued(box)).toContain("a.js");
});

test("a formatter hook that fixes files and fails costs no attempt", async () => {
  const box = project({ coder: "echo 'x  =  1' > a.py" });
  hook(box, "grep -q '  ' a.py || exit 0; sed -i 's/  / /g' a.py; echo reformatted; exit 1");

  await box.pawl("run", "feature.md", "--merge");

  expect({ code: box.read("a.py"), coders: box.calls("coder").length }).toEqual({ code: "x = 1\n", coders: 1 });
});

test("a hook that changes a file every time, and always fails, is given up", async () => {
  const box = project();
  hook(box, 'echo again >> step-1.txt; echo ran >> "$OUT/runs"; exit 1');

  expect((await box.json("run", "feature.md")).data.decisions).toMatchObject([{ kind: "hook" }]);
  expect(box.read("runs", box.out)).toBe("ran\n".repeat(3));
});

test("hooks are on the task's branch, may stash as lint-staged does, and may reword the message", async () => {
  const box = project();
  hook(
    box,
    'test "$(git symbolic-ref --short HEAD)" = pawl/feature && git stash store "$(git stash create)" && git stash drop',
  );
  hook(box, 'sed -i "1s/^/[T-1] /" "$1"', "commit-msg");

  await box.pawl("run", "feature.md", "--merge");

  expect(box.git("log", "-1", "--format=%s")).toBe("[T-1] Part 1");
});

test.each([
  ["committed", true],
  ["uncommitted", false],
])("a coder's edit to the %s plan's own file is kept, and named to the reviewer", async (_, isCommitted) => {
  const box = project({ coder: "echo 'Run it with npm start.' >> README.md; touch a" });
  box[isCommitted ? "commit" : "write"]({ "README.md": "# App\n\n- [ ] Document it\n" });

  await box.pawl("run", "README.md");

  expect(rescued(box)).toContain("+Run it with npm start.");
  expect(box.prompt("reviewer", "step-1")).toMatch(/README.md: .*kept on refs\/pawl\/rescue/);
});

test("a coder that only ticks its boxes leaves nothing to keep", async () => {
  const box = project({ coder: "sed -i 's/\\[ \\]/[x]/' feature.md; touch a" });

  await box.pawl("run", "feature.md");

  expect(box.refs("refs/pawl/rescue")).toEqual([]);
});

test("source that an ignore rule swallows is kept and named, and build output is not", async () => {
  const box = project({
    files: { ".gitignore": "lib/\ngen/\ndist/\n*.log\n" },
    config: { setup: ["mkdir gen; echo made > gen/made.js"] },
    coder:
      "mkdir -p src/lib dist; for file in src/lib/new.js gen/mine.js dist/out.js test.log; do echo a > $file; done; touch a",
  });

  await box.pawl("run", "feature.md");

  expect(rescued(box).match(/(?<=^\+\+\+ b\/).*\.(?:js|log)$/gm)).toEqual(["gen/mine.js", "src/lib/new.js"]);
  expect(box.prompt("reviewer", "step-1")).toMatch(/gen\/mine.js, src\/lib\/new.js: ignored by git/);
});

test("checks and hooks do not see an uncommitted plan, which the coder and a command that names it do", async () => {
  const sees = "test -z \"$(ls | grep '^draft')\"";
  const box = project({ config: { checks: [sees], setup: [sees] }, coder: "cp draft.md seen.txt" });
  box.write({ "draft.md": planOf({ lines: ["**Checkpoint:**", "- [ ] `grep Feature draft.md` succeeds"] }, [1]) });
  box.agent({ coder: 'cp draft.md "$PAWL_STEP"' });
  hook(box, sees);

  expect((await box.json("run", "draft.md", "--merge")).data).toMatchObject({ merged: true, steps: { length: 2 } });
});
