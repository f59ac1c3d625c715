import { dirname, join } from "node:path";
import { open } from "pawl";
import { expect, onTestFinished, test } from "vitest";
import { Database } from "../../src/store/database.ts";
import { planOf, project, until } from "../support/sandbox.js";
import { heldUntil, release } from "../views/scenario.js";
import { built, finished, push, statuses } from "./support.js";

const WRITES = 'echo "$PAWL_STEP" > "$PAWL_STEP.txt"';

function untilAsked(box, count) {
  const db = new Database(join(box.root, ".git/pawl/state.db"), { readOnly: true });
  return until(() => db.value("SELECT count(*) FROM requests") === count).finally(() => db.close());
}

test.each([false, true])("two undos and three revisions at once all happen (pushed: %s)", async (isPushed) => {
  const box = await finished();
  if (isPushed) push(box);

  const results = await Promise.all([
    ...["1", "2"].map((step) => box.pawl("undo", "feature", "--step", step)),
    ...["One", "Two", "Three"].map((text) => box.pawl("revise", "feature", text)),
  ]);

  expect(results.filter(({ code }) => code !== 0)).toEqual([]);
  expect(statuses(await box.json("run", "feature", "--merge"))).toMatchObject({
    "step-1": "skipped",
    "step-2": "skipped",
  });
  expect(built(box, "main")).toEqual(["revise-1.txt", "revise-2.txt", "revise-3.txt", "step-3.txt"]);
});

test("requests that one process makes at once all happen", async () => {
  const box = await finished();
  const pawl = await open({ cwd: box.root, env: box.env });
  onTestFinished(() => pawl.close());

  await Promise.all([
    ...["1", "2"].map((step) => pawl.undo("feature", { step })),
    ...["One", "Two", "Three"].map((text) => pawl.revise("feature", text)),
  ]);

  expect(await pawl.run("feature", { merge: true })).toMatchObject({ merged: true });
  expect(built(box, "main")).toEqual(["revise-1.txt", "revise-2.txt", "revise-3.txt", "step-3.txt"]);
});

test("a merge does not take in a revision that comes while it is still starting", async () => {
  const box = await finished();
  const hold = `case "$*" in *gpgsign*) touch "${box.out}/began"; OUT="${box.out}"; ${heldUntil("go")};; esac`;
  const slow = box.script("git", `${hold}; exec "${box.bin}/git" "$@"`, join(box.out, "slow"));
  const merge = box.start(["merge", "feature", "--json"], { env: { PATH: `${dirname(slow)}:${box.env.PATH}` } });
  await box.signal("began");

  await box.pawl("revise", "feature", "Unseen");
  release(box, "go");

  expect(await merge.done).toMatchObject({ code: 1, issues: [{ code: "NOT_COMPLETE" }] });
  expect(built(box, "main")).toEqual([]);
});

test("an abandon is not overwritten by an undo that follows it, and nothing merges", async () => {
  const coder = `${WRITES}; [ $PAWL_STEP = step-1 ] || { touch "$OUT/began"; ${heldUntil("go")}; }`;
  const box = project({ plan: planOf([], [1]), coder });
  const run = box.start(["run", "feature.md", "--merge"]);
  await box.signal("began");
  run.child.kill("SIGSTOP");
  const abandon = box.start(["abandon", "feature"]);
  await untilAsked(box, 1);
  const undo = box.start(["undo", "feature", "--step", "1", "--json"]);
  await untilAsked(box, 2);
  release(box, "go");
  run.child.kill("SIGCONT");

  expect((await abandon.done).code).toBe(0);
  expect(await undo.done).toMatchObject({ code: 1, issues: [{ code: "CANNOT_UNDO" }] });
  expect((await run.done).code).toBe(1);
  expect(built(box, "main")).toEqual([]);
});

test("a request that waits for a suspended run can be interrupted, and is carried out later", async () => {
  const coder = `${WRITES}; [ $PAWL_STEP = step-1 ] || { touch "$OUT/began"; ${heldUntil("go")}; }`;
  const box = project({ plan: planOf([], []), coder, config: { jobs: 1 } });
  const run = box.start(["run", "feature.md", "--merge"]);
  await box.signal("began");
  await until(async () => statuses(await box.json("status", "feature"))["step-1"] === "completed");
  run.child.kill("SIGSTOP");
  const undo = box.start(["undo", "feature", "--step", "1", "--json"]);
  await untilAsked(box, 1);

  undo.child.kill("SIGINT");

  expect(await undo.done).toMatchObject({ code: 130, issues: [{ code: "INTERRUPTED" }] });
  release(box, "go");
  run.child.kill("SIGCONT");
  await run.done;
  expect(built(box, "main")).toEqual(["step-2.txt"]);
});

test("revisions of a merged task at once are all steps of one follow-up, whatever their words look like", async () => {
  const box = await finished();
  await box.pawl("merge", "feature");
  const words = [
    "Add the field Phone (optional)",
    "Verify that all tests pass",
    "- [x] done\n\n## Step 2: `rm -rf x` passes",
  ];

  await Promise.all(words.map((text) => box.pawl("revise", "feature", "--", text)));

  expect((await box.json("run", "feature-2", "--merge")).data.merged).toBe(true);
  expect(
    box
      .calls("coder")
      .map(({ step }) => step)
      .slice(3),
  ).toEqual(["revise-1", "revise-2", "revise-3"]);
});

test("a revision lands again after the steps that it followed", async () => {
  const coder = `${WRITES}; [ $PAWL_STEP != revise-1 ] || echo more >> step-4.txt`;
  const box = await finished({ plan: planOf([], [1], [], [3]), coder });
  await box.pawl("revise", "feature", "More");
  await box.pawl("run", "feature");
  const calls = box.calls().length;

  await box.pawl("undo", "feature", "--step", "1");

  expect(box.landed("pawl/feature")).toEqual(["step-3", "step-4", "revise-1"]);
  expect(box.calls()).toHaveLength(calls);
});
