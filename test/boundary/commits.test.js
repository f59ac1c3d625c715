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

test("a hook that lacks an ignored helper stops the step at once, and works once that is copied", async () => {
  const box = project({ files: { ".gitignore": "_\n" }, config: { limits: { attempts: 5 } } });
  box.write({ ".husky/_/husky.sh": "true\n" });
  hook(box, ". ./.husky/_/husky.sh");

  const { data } = await box.json("run", "feature.md");

  expect(data.decisions[0].message).toContain('copy = [".husky/_/husky.sh"]');
  expect(box.calls("coder")).toHaveLength(1);

  box.configure({ copy: [".husky/_/husky.sh"] });
  await box.pawl("retry", "feature", "--step", "step-1");
  expect((await box.pawl("run", "feature.md")).code).toBe(0);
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
])(
  "a coder's edit to the %s plan's own file outlasts `clean`, and is named to the reviewer",
  async (_, isCommitted) => {
    const box = project({ coder: "echo 'Run it with npm start.' >> README.md; touch a" });
    box[isCommitted ? "commit" : "write"]({ "README.md": "# App\n\n- [ ] Document it\n" });

    await box.pawl("run", "README.md", "--merge");
    const { data } = await box.json("clean");

    expect(data.removed).toContainEqual(expect.objectContaining({ kind: "branch" }));
    expect(rescued(box)).toContain("+Run it with npm start.");
    expect(box.prompt("reviewer", "step-1")).toMatch(/README.md: .*kept on refs\/pawl\/rescue/);
  },
);

test("a coder that only ticks its boxes leaves nothing to keep", async () => {
  const box = project({ coder: "sed -i 's/\\[ \\]/[x]/' feature.md; touch a" });

  await box.pawl("run", "feature.md");

  expect(box.refs("refs/pawl/rescue")).toEqual([]);
});

test("source that an ignore rule swallows is kept and named, and build output is not", async () => {
  const box = project({
    files: { ".gitignore": "lib/\ngen/\ndist/\n*.log\n.storybook\n" },
    config: { setup: ["mkdir gen; echo made > gen/made.js"] },
    coder:
      "mkdir -p src/lib src/dist dist .storybook; for file in .storybook/main.js src/dist/a.js src/lib/new.js gen/mine.js dist/out.js test.log; do echo a > $file; done; touch a",
  });

  await box.pawl("run", "feature.md");

  expect(rescued(box).match(/(?<=^\+\+\+ b\/).*\.(?:js|log)$/gm)).toEqual([
    ".storybook/main.js",
    "gen/mine.js",
    "src/dist/a.js",
    "src/lib/new.js",
  ]);
  expect(box.prompt("reviewer", "step-1")).toMatch(/gen\/mine.js, .*src\/lib\/new.js: ignored by git/);
});

test("checks and hooks do not see an uncommitted plan, which the coder and a command that names it do", async () => {
  const sees = "test -z \"$(ls | grep '^draft')\"";
  const box = project({ config: { checks: [sees], setup: [sees] }, coder: "cp draft.md seen.txt" });
  box.write({ "draft.md": planOf({ lines: ["**Checkpoint:**", "- [ ] `grep Feature draft.md` succeeds"] }, [1]) });
  box.agent({ coder: 'cp draft.md "$PAWL_STEP"' });
  hook(box, sees);

  expect((await box.json("run", "draft.md", "--merge")).data).toMatchObject({ merged: true, steps: { length: 2 } });
});

const WAITS = 'touch "$OUT/waiting"; sleep 600';

test.each([
  ["the coder has written an ignored file", "SIGTERM", `mkdir lib; echo precious > lib/a; ${WAITS}`, "true"],
  ["a hook has the work in a stash", "SIGKILL", "echo precious > a", `git stash -q; ${WAITS}`],
])("work is kept if the run ends while %s", async (_, signal, coder, body) => {
  const box = project({ files: { ".gitignore": "lib\n" }, coder });
  hook(box, body);
  const run = box.start(["run", "feature.md"]);
  await box.signal("waiting");
  run.child.kill(signal);
  await run.done;

  await box.pawl("abandon", "feature");

  expect(box.git("log", "--patch", ...box.refs("refs/pawl"))).toContain("+precious");
});

test("the user's filters apply to what a coder staged without them, and to a file that it had git overlook", async () => {
  const coder = [
    "git config filter.upper.clean cat; echo plain > a.enc; touch -t 202001010000 a.enc; git add a.enc",
    "git update-index --assume-unchanged b; echo edited > b",
  ].join("; ");
  const box = project({ files: { ".gitattributes": "*.enc filter=upper\n", b: "old\n" }, coder });
  box.git("config", "filter.upper.clean", "tr a-z A-Z");

  await box.pawl("run", "feature.md");

  expect(["a.enc", "b"].map((path) => box.git("show", `pawl/feature:${path}`))).toEqual(["PLAIN", "edited"]);
});

test("what a job stores for Git LFS is kept", async () => {
  const object = `lfs/objects/ab/cd/${"abcd".repeat(16)}`;
  const box = project({
    coder: `file="$(git rev-parse --git-common-dir)/${object}"; mkdir -p "$(dirname "$file")"; echo large > "$file"; touch a`,
  });

  await box.pawl("run", "feature.md");

  expect(box.read(`.git/${object}`)).toBe("large\n");
});

test("a coder can add the first submodule", async () => {
  const box = project();
  box.git("clone", "--quiet", box.root, `${box.out}/library`);
  box.git("config", "--global", "protocol.file.allow", "always");
  box.agent({ coder: 'git submodule add -q "$OUT/library" library' });

  expect((await box.pawl("run", "feature.md")).code).toBe(0);
  expect(box.git("ls-tree", "pawl/feature", "library")).toMatch(/^160000/);
});

test("a hook can make a scratch commit for a user who signs everything", async () => {
  const box = project();
  box.git("config", "commit.gpgsign", "false");
  box.git("config", "--global", "commit.gpgsign", "true");
  hook(
    box,
    'git init -q "$TMPDIR/r" && cd "$TMPDIR/r" && git -c user.name=a -c user.email=a@b commit --allow-empty -m a',
  );

  expect((await box.pawl("run", "feature.md")).code).toBe(0);
});

test("a merge runs none of the new code in the user's checkout, and says which hook it left", async () => {
  const box = project({ coder: `echo 'touch "$OUT/ran"' > install.sh` });
  hook(box, "sh install.sh", "post-merge");

  const { data, stderr } = await box.json("run", "feature.md", "--merge");

  expect({ merged: data.merged, ran: box.read("ran", box.out) }).toEqual({ merged: true, ran: null });
  expect(stderr).toContain("git hook run post-merge");
});
