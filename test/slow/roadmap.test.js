import { join } from "node:path";
import { expect, test } from "vitest";
import { filesUnder } from "../../src/system/files.ts";
import { CODER, project, ROADMAP, roadmapOf, states, subjects } from "../roadmap/support.js";
import { planOf, until, withFault } from "../support/sandbox.js";
import { sweep } from "../support/sweep.js";

test("a target that is not checked out gets the marks, and the checkout is left alone", async () => {
  const box = project(["[.] a"], { config: { target: "main" }, agent: {} });
  box.git("switch", "--quiet", "--create", "other");

  expect((await box.pawl("run", "--all")).code).toBe(0);

  expect(subjects(box)).toEqual(["roadmap(a): mark in-progress", "roadmap(a): mark done"]);
  expect(box.git("rev-list", "--count", "other")).toBe("1");
  expect(box.git("status", "--porcelain")).toBe("");
});

test("with --yes a pending item is prepared, and a plan that no person saw cannot have tests deleted", async () => {
  const plan = planOf({ title: "Delete test/old.test.js" });
  const box = project(["[ ] a"], {
    bare: ["a"],
    files: { "test/old.test.js": "test('old', () => {});\n" },
    config: { limits: { attempts: 1 } },
    agent: { planner: `result '${JSON.stringify({ plan })}'`, coder: "rm test/old.test.js" },
  });

  const run = await box.json("run", "--all", "--yes");

  expect(run.code, run.stderr).toBe(3);
  expect(box.read("todos/a/implementation-plan.md")).toBe(plan);
  expect(run.data.items[0].task.decisions[0].message).toContain("test/old.test.js");
});

test("an agent cannot finish another item by ticking it", async () => {
  const tick = `${CODER}; sed 's/\\[ \\] b/[x] b/' ${ROADMAP} > ticked; mv ticked ${ROADMAP}`;
  const box = project(["[.] a", "[ ] b"], { config: { limits: { attempts: 1 } }, agent: { coder: tick } });

  const run = await box.pawl("run", "--all");

  expect(run).toMatchObject({ code: 3, stdout: expect.stringContaining(ROADMAP) });
  expect(await states(box)).toEqual({ a: "in_progress", b: "pending" });
});

test("a decision that is settled while other items run is picked up by the same run", async () => {
  const asks = `grep -q Blue "$PROMPT" && ${CODER} || result '{"questions":["Which colour?"]}'`;
  const slow = `until [ -e "$OUT/go" ]; do sleep 0.05; done; ${CODER}`;
  const box = project(["[.] a", "[.] slow"], {
    agent: { coder: `if [ "$PAWL_TASK" = a ]; then ${asks}; else ${slow}; fi` },
  });
  const run = box.start(["run", "--all"]);
  await until(() => run.streams.stderr.includes("Which colour?"));

  await box.pawl("answer", "a", "Blue");
  await until(() => box.read(ROADMAP).includes("[x] a"));
  box.write({ go: "" }, box.out);

  expect((await run.done).code).toBe(0);
});

test("killed at each write in turn, the same command merges every item once and marks it once", async () => {
  const planner = `result '${JSON.stringify({ plan: planOf([]) })}'`;
  const run = async (fault) => {
    const box = project(["[ ] a", "[.] b (after: a)"], { bare: ["a"], agent: { planner } });
    const args = ["run", "--all", "--yes"];
    const first = await box.start(args, withFault(fault)).done;
    const writes = box.read("writes", box.out).trim().split("\n");
    const { code, stdout, stderr } = await box.start(args).done;
    const at = `${JSON.stringify(fault)}, at "${writes.at(-1)}"\n${stderr}${stdout}`;
    expect(code, at).toBe(0);
    expect(box.read(ROADMAP), at).toEqual(roadmapOf(["[x] a", "[x] b (after: a)"]));
    expect(box.git("status", "--porcelain"), at).toBe("");
    expect(
      subjects(box).map((subject) => subject.replace(/^roadmap|: mark/g, "")),
      at,
    ).toEqual(["(a) ready", "(a) in-progress", "(a) done", "(b) in-progress", "(b) done"]);
    expect(box.landed("main"), at).toEqual(["step-1", "step-1"]);
    expect(filesUnder(join(box.root, ".git"), /\.lock$/), at).toEqual([]);
    await box.dispose();
    return { writes, wasKilled: first.signal === "SIGKILL" };
  };

  const { writes } = await run({});
  expect(await sweep(writes, 6, async (fault) => (await run(fault)).wasKilled)).toBeGreaterThan(0.8);
});

const marks = (mark) => `read old new ref; git log -1 --format=%s "$new" | grep -q "(a): mark ${mark}"`;
const tidies = (slug) => `grep -q " 0\\{40\\} refs/pawl/work/${slug}/"`;

test.each([
  ["marks an item in progress", marks("in-progress")],
  ["marks an item done", marks("done")],
  ["tidies up after an item", tidies("a")],
  ["tidies up after the last item", tidies("b")],
])("killed with git as it %s, the same command carries on", async (_, isDue) => {
  const box = project(["[.] a", "[.] b (after: a)"], { agent: {} });
  const kill = 'mkdir "$OUT/killed" && kill -9 "$(cat "$OUT/pid")" "$PPID"';
  box.script(
    "reference-transaction",
    `[ "$1" = prepared ] && { ${isDue}; } && ${kill}; true`,
    join(box.root, ".git/hooks"),
  );
  const first = box.start(["run", "--all"]);
  box.write({ pid: String(first.child.pid) }, box.out);
  expect((await first.done).signal).toBe("SIGKILL");

  const run = await box.pawl("run", "--all");

  expect(run.code, run.stderr).toBe(0);
  expect(subjects(box)).toEqual(
    ["a", "b"].flatMap((slug) => [`roadmap(${slug}): mark in-progress`, `roadmap(${slug}): mark done`]),
  );
  expect(box.calls("coder")).toHaveLength(2);
  expect(box.git("status", "--porcelain")).toBe("");
  expect(box.refs("refs/pawl")).toEqual([]);
  expect(filesUnder(join(box.root, ".git"), /\.lock$/)).toEqual([]);
});
