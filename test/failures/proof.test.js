// A check must see the commit and nothing but the commit, and Pawl's own ticks must not pass for somebody's word.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planOf, sandbox } from "../support/sandbox.js";

const ONE_STEP = { "feature.md": planOf([]) };
const ONCE = { limits: { attempts: 1 } };

test("one check cannot make the next pass by rewriting tracked files", async () => {
  const box = sandbox({
    files: { ...ONE_STEP, style: "tidy\n" },
    config: { checks: ["echo tidy > style", "grep -q tidy style"], ...ONCE },
    agent: { coder: "echo messy > style" },
  });
  expect((await box.pawl("run", "feature.md")).code).toBe(3);
});

test("a final check finds what the checks before it have built", async () => {
  const box = sandbox({
    files: ONE_STEP,
    config: { checks: ["echo x > built"], final_checks: ["test -f built"] },
    agent: {},
  });
  expect((await box.json("run", "feature.md")).data).toMatchObject({
    state: "complete",
    steps: [{ anchor: "step-1" }],
  });
});

test("an ignored file that the coder wrote proves nothing, and is still there for its next attempt", async () => {
  const coder = `if [ "$PAWL_ATTEMPT" = 1 ]; then mkdir lib; echo helper > lib/helper; touch main; else : > .gitignore; fi`;
  const box = sandbox({
    files: { ...ONE_STEP, ".gitignore": "lib/\n" },
    config: { checks: ["test ! -e main || test -e lib/helper"] },
    agent: { coder },
  });

  const { data } = await box.json("run", "feature.md", "--merge");

  expect(data.steps[0].attempts).toBe(2);
  expect(box.git("show", "main:lib/helper")).toBe("helper");
});

test("an edit inside a submodule does not complete a step, and is rescued as a patch", async () => {
  const box = sandbox({
    files: ONE_STEP,
    config: { checks: ["true"], ...ONCE },
    agent: { coder: "touch app; echo patched >> lib/lib.txt" },
  });
  const library = join(box.top, "library");
  mkdirSync(library);
  box.write({ "lib.txt": "lib\n" }, library);
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    ["commit", "-qm", "Library"],
  ])
    box.git("-C", library, ...args);
  box.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library, "lib");
  box.commit({});

  expect((await box.json("run", "feature.md")).data.decisions).toMatchObject([
    { message: expect.stringContaining("submodule lib") },
  ]);
  expect(box.git("show", `${box.refs("refs/pawl/rescue")[0]}:lib.patch`)).toContain("+patched");
});

test("an edit to a cited document that is not committed is rescued, and one that a step removed stays removed", async () => {
  const plan = planOf(
    { lines: ["See [the spec](docs/spec.md) and [the old one](docs/old.md)."] },
    { after: [1], lines: ["**Checkpoint:**", "- [ ] `test ! -e docs/old.md` succeeds"] },
  );
  const coder = `case "$PAWL_STEP$PAWL_ATTEMPT" in step-11) echo more >> docs/spec.md; rm docs/old.md;; step-21) exit 1;; *) touch two;; esac`;
  const box = sandbox({
    files: { "feature.md": plan, "docs/old.md": "old" },
    config: { checks: ["true"], ...ONCE },
    agent: { coder },
  });
  box.write({ "docs/spec.md": "spec\n" });

  const { stdout } = await box.pawl("run", "feature.md");
  expect(box.git("show", `${stdout.match(/refs\/pawl\/rescue\/[\w/]+/)}:docs/spec.md`)).toBe("spec\nmore");

  await box.pawl("retry", "feature");
  expect((await box.pawl("run", "feature.md")).code).toBe(0);
});

test("approving a step does not waive a disputed command that no reviewer agreed is wrong", async () => {
  const coder = `touch right.txt; result '{"disputes":[{"command":"test -e typo.txt","reason":"A typo"}]}'`;
  const plan = planOf({ lines: ["**Checkpoint:**", "- [ ] `test -e typo.txt` succeeds"] });
  const box = sandbox({
    files: { "feature.md": plan },
    config: { checks: ["true"], ...ONCE },
    agent: { coder, reviewer: `result '{"verdict":"needs-human"}'` },
  });
  await box.pawl("run", "feature.md");
  await box.pawl("approve", "feature");

  expect((await box.pawl("run", "feature")).code).toBe(3);
  expect(box.landed("pawl/feature")).toEqual([]);
});

test("conflict markers are found in a file that git shows no diff of", async () => {
  const coder = `[ "$PAWL_ATTEMPT" != 1 ] || { echo "$PAWL_STEP" > a.lock; touch "$OUT/$PAWL_STEP"; until [ -e "$OUT/step-1" ] && [ -e "$OUT/step-2" ]; do sleep 0.05; done; }`;
  const files = { "feature.md": planOf([], []), "a.lock": "old\n", ".gitattributes": "a.lock -diff\n" };
  const box = sandbox({ files, config: { checks: ["true"], limits: { attempts: 2 } }, agent: { coder } });
  expect((await box.json("run", "feature.md")).data.decisions).toMatchObject([
    { message: expect.stringContaining("markers are left in a.lock") },
  ]);
});

test.each([
  ["a fresh start", "feature.md", planOf([], [1]), [["abandon", "feature"]], ["--fresh"]],
  [
    "a restore",
    "feature.md",
    planOf([], [1]),
    [
      ["run", "feature"],
      ["restore", "feature", "1"],
    ],
    [],
  ],
  [
    "a restore of a JSON plan",
    "feature.json",
    JSON.stringify({ userStories: [1, 2].map((id) => ({ id, title: `Story ${id}`, priority: id, passes: false })) }),
    [["restore", "feature", "1"]],
    [],
  ],
])("after %s, steps that Pawl had ticked in place are built again", async (_, file, plan, commands, flags) => {
  const box = sandbox({ config: { checks: ["true"] }, agent: {} });
  box.write({ [file]: plan });
  await box.pawl("run", file);
  for (const args of commands) await box.pawl(...args);

  const { data } = await box.json("run", file, "--merge", ...flags);

  expect(data.steps.map(({ proven }) => proven)).toEqual([true, true]);
  expect(box.landed("main")).toEqual(["step-1", "step-2"]);
});

test("next week's plan is built when it is run by the task's name, and not by merge", async () => {
  const box = sandbox({ files: ONE_STEP, config: { checks: ["true"] }, agent: { coder: "echo work >> log.txt" } });
  await box.pawl("run", "feature.md");
  box.commit({ "feature.md": planOf({ title: "Next week" }) });

  expect((await box.json("merge", "feature")).data.merged).toBe(true);
  expect(box.read("log.txt")).toBe("work\n");
  await box.pawl("run", "feature", "--merge");
  expect(box.read("log.txt")).toBe("work\nwork\n");
});

test("correcting a mistyped check frees the task", async () => {
  const box = sandbox({ files: ONE_STEP, config: { checks: ["test -e stpe-1.txt"], ...ONCE }, agent: {} });
  expect((await box.json("run", "feature.md")).data.decisions).toMatchObject([{ step: "repair-1" }]);

  box.configure({ checks: ["test -e step-1.txt"] });

  expect((await box.json("run", "feature.md")).data).toMatchObject({ state: "complete", decisions: [] });
});

test("a project that gets its first lockfile from a step is set up from then on", async () => {
  const box = sandbox({
    files: { ...ONE_STEP, ".gitignore": "node_modules\n" },
    config: { checks: ["test ! -e package.json || test -d node_modules"] },
    agent: { coder: "echo {} > package.json; echo {} > package-lock.json" },
  });
  box.script("npm", 'test "$1" = ci && mkdir -p node_modules');
  expect((await box.json("run", "feature.md")).data.steps).toMatchObject([{ proven: true, attempts: 1 }]);
});
