import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planOf, sandbox, until } from "../support/sandbox.js";
import { heldUntil, release, resultOf } from "./scenario.js";

const WRITES = 'echo "$PAWL_STEP" > "$PAWL_STEP.txt"';
const project = (agent, plan = planOf([]), files = {}) =>
  sandbox({ files: { "feature.md": plan, ...files }, config: { checks: ["true"] }, agent });

async function reportOf(box) {
  return readFileSync((await box.json("report", "feature")).data.file, "utf8");
}

test("`watch` in a pipe follows a run in plain lines, and ends with it", async () => {
  const box = project({ coder: `touch "$OUT/coding"; ${heldUntil("go")}; ${WRITES}` });
  box.start(["run", "feature.md"]);
  await box.signal("coding");
  const [one, all] = [box.start(["watch", "feature"]), box.start(["watch", "--json"])];
  await until(() => one.streams.stdout.includes("coder (stand-in)") && all.streams.stderr.includes("feature/step-1"));
  release(box, "go");
  const { code, stdout } = await one.done;
  expect(code).toBe(0);
  expect(stdout).toMatch(/step-1 +landed as .*feature is complete/s);
  expect(stdout).not.toContain("\x1b");
  expect(await all.done).toMatchObject({ code: 0, command: "watch", data: { tasks: [{ state: "complete" }] } });
});

test("`watch` in a pipe does not wait for a task that nothing is running", async () => {
  const box = project({ coder: resultOf({ questions: ["Which colour?"] }) });
  expect(await box.pawl("watch")).toMatchObject({ code: 0, stdout: expect.stringContaining("No task has been run") });
  await box.pawl("run", "feature.md");
  expect(await box.pawl("watch", "feature")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Which colour?"),
  });
  for (const command of ["watch", "report"]) {
    const { code, issues } = await box.json(command, "featur");
    expect({ code, message: issues[0].message }).toEqual({
      code: 2,
      message: expect.stringContaining('Did you mean "feature"?'),
    });
  }
});

test("the report goes where git does not see it, or where it is told, and hides secrets", async () => {
  const box = project({ coder: 'cat .env > leak.txt; echo "$CI_TOKEN" >> leak.txt' }, undefined, {
    ".gitignore": ".env\n",
  });
  box.env.CI_TOKEN = "made-up-token";
  box.configure({ env: ["CI_TOKEN"] });
  box.git("commit", "--quiet", "--all", "--message", "Give jobs the token");
  box.write({ ".env": "DB_PASSWORD=made-up-hunter2\n" });
  await box.pawl("run", "feature.md");
  await box.pawl("approve", "feature");
  await box.pawl("run", "feature.md");
  const page = await reportOf(box);
  expect(page).toContain("+DB_PASSWORD=[redacted]\n+[redacted]");
  expect(page).not.toContain("made-up");
  expect(box.git("status", "--porcelain")).toBe("");

  const { data } = await box.json("report", "feature", "--out", "night/one.html");
  expect(data).toMatchObject({ file: join(box.root, "night/one.html"), state: "complete" });
  expect(box.read("night/one.html")).toMatch(/^<!doctype html>/);
  expect(await box.pawl("report", "feature", "--out", "night")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("not an ordinary file"),
  });
  const plan = box.read("feature.md");
  expect((await box.pawl("report", "feature", "--out", "feature.md")).code).toBe(2);
  expect(box.read("feature.md")).toEqual(plan);
  const below = await box.pawl("report", "feature", "--out", "feature.md/x.html");
  expect({ code: below.code, stderr: below.stderr }).toEqual({
    code: 1,
    stderr: expect.stringContaining("cannot be written"),
  });
});

test("a step's proof is the tree that landed, and not the one that it was built on", async () => {
  // Both start from the same tip, and the second lands alone, on top of the first.
  const first = `[ "$PAWL_STEP" = step-2 ] || { ${heldUntil("step-2")}; }`;
  const second = `[ "$PAWL_STEP" = step-1 ] || { ${heldUntil("go")}; }`;
  const approve = resultOf({ verdict: "approve" });
  const box = project(
    { coder: `${first}; ${WRITES}`, reviewer: `touch "$OUT/$PAWL_STEP"; ${second}; ${approve}` },
    planOf([], []),
  );
  const run = box.start(["run", "feature.md"]);
  await until(() => /step-1 +landed/.test(run.streams.stderr));
  release(box, "go");
  await run.done;
  const section = (await reportOf(box)).split('<details class="step"').find((part) => part.includes('id="s-step-2"'));
  const [proof, earlier] = section.split("Checks on the tree that landed")[1].split("Earlier checks");
  const tree = box.git("rev-parse", "pawl/feature^{tree}");
  expect(proof).toContain(tree);
  expect(earlier).not.toContain(tree);
});

test("a task that has no plan yet has a report", async () => {
  const box = project({ refiner: resultOf({ questions: ["Which colour?"] }) });
  await box.pawl("do", "paint it", "--name", "feature");
  const page = await reportOf(box);
  expect(page).toMatch(/paint it.*Which colour\?.*pawl answer feature/s);
  expect(page).not.toMatch(/NaN|Infinity|undefined/);
});

test("an empty line keeps its place in a patch, whatever the user's git settings say", async () => {
  const box = project({ coder: "echo last >> notes.txt" }, planOf([]), { "notes.txt": "first\n\nthird\n" });
  box.git("config", "diff.suppressBlankEmpty", "true");
  await box.pawl("run", "feature.md");

  expect((await box.json("diff", "feature")).data.patch).toContain(" first\n \n third\n+last\n");
});
