import { expect, test } from "vitest";
import { planOf } from "../support/sandbox.js";
import { CODER, documentsOf, project, ROADMAP, roadmapOf, states, subjects } from "./support.js";

const outcomes = ({ data }) => Object.fromEntries(data.items.map(({ slug, outcome }) => [slug, outcome]));

test("free items are built side by side, and a dependant starts from a target that holds them", async () => {
  const meet = 'touch "$OUT/$PAWL_TASK"; until [ -e "$OUT/a" ] && [ -e "$OUT/b" ]; do sleep 0.05; done';
  const box = project(["[.] last (after: b)", "[.] a", "[.] b", "[ ] someday"], {
    after: { last: ["a"] },
    agent: { coder: `${meet}; ${CODER}` },
  });

  const run = await box.json("run", "--all");

  expect(run.code, run.stderr).toBe(0);
  expect(outcomes(run)).toEqual({ last: "merged", a: "merged", b: "merged", someday: "not_prepared" });
  expect(box.read("last.txt")).toMatch(/^a.txt\nb.txt\n/);
  expect(box.read(ROADMAP)).toBe(roadmapOf(["[x] last (after: b)", "[x] a", "[x] b", "[ ] someday"]));
  expect(subjects(box).filter((subject) => subject.includes("(a)"))).toEqual([
    "roadmap(a): mark in-progress",
    "roadmap(a): mark done",
  ]);
  expect(box.git("status", "--porcelain")).toBe("");
});

test("an item that needs a person blocks only its dependants, within one limit on jobs", async () => {
  const alone = 'mkdir "$OUT/busy" || touch "$OUT/overlap"; sleep 0.1; rmdir "$OUT/busy"';
  const box = project(["[.] stuck", "[.] behind (after: stuck)", "[.] free"], {
    config: { jobs: 1, limits: { attempts: 1 } },
    agent: { coder: `${alone}; ${CODER}; [ "$PAWL_TASK" != stuck ] || touch broken` },
  });

  const run = await box.pawl("run", "--all");

  expect(run.code).toBe(3);
  expect(run.stdout).toMatch(
    /stuck +needs you.*behind +waits +for stuck.*free +merged.*stuck\/step-1 needs you.*pawl retry stuck/s,
  );
  expect(box.read("overlap", box.out)).toBeNull();
  expect(await states(box)).toEqual({ stuck: "in_progress", behind: "ready", free: "done" });

  await box.pawl("abandon", "stuck");
  const again = await box.json("run", "--all", "--yes");
  expect(again.code).toBe(1);
  expect(outcomes(again)).toEqual({ stuck: "abandoned", behind: "blocked", free: "done" });
  expect(subjects(box).at(-1)).toBe("roadmap(stuck): mark pending");
});

test("a broken plan fails its own item, which is not claimed", async () => {
  const box = project(["[.] a", "[.] b (after: gone)"], { files: documentsOf("a", planOf([1])), agent: {} });

  const run = await box.json("run", "--all");

  expect(run.code).toBe(1);
  expect(outcomes(run)).toEqual({ a: "failed", b: "blocked" });
  expect(run.issues.map(({ message }) => message).join()).toMatch(/pawl roadmap deps|after: …/);
  expect(box.git("rev-list", "--count", "main")).toBe("1");
});

test("marks wait for the user's uncommitted edits, and the work does not", async () => {
  const box = project(["[.] a", "[.] b (after: a)"], { agent: {} });
  const edited = `${box.read(ROADMAP)}\nA thought.\n`;
  box.write({ [ROADMAP]: edited });

  const run = await box.pawl("run", "--all");

  expect(run).toMatchObject({ code: 0, stderr: expect.stringContaining("will be written later") });
  expect(box.read(ROADMAP)).toEqual(edited);
  expect(await states(box)).toEqual({ a: "done", b: "done" });
  box.commit({}, "Think");
  await box.pawl("run", "--all");
  expect(subjects(box)).toEqual(["Think", "roadmap(a): mark done", "roadmap(b): mark done"]);
  expect(box.calls("coder")).toHaveLength(2);
});

test("an item is done once it is merged by any command, and another plan under its slug is built anew", async () => {
  const box = project(["[.] a"], { agent: { coder: 'echo more >> "$PAWL_TASK.txt"' } });

  await box.pawl("run", "todos/a/implementation-plan.md");
  expect(await states(box)).toEqual({ a: "in_progress" });
  await box.pawl("merge", "a");
  expect(subjects(box)).toEqual(["roadmap(a): mark done"]);

  box.commit({ [ROADMAP]: roadmapOf(["[.] a"]), ...documentsOf("a", planOf({ title: "Next week's" })) });
  expect(outcomes(await box.json("run", "--all"))).toEqual({ a: "merged" });
  expect(box.read("a.txt")).toBe("more\nmore\n");
});
