import { expect, test } from "vitest";
import { CODER, project, states } from "./roadmap/support.js";
import { planOf, sandbox } from "./support/sandbox.js";
import { heldUntil, release } from "./views/scenario.js";

const ASKS = `grep -q Blue "$PROMPT" && ${CODER} || result '{"questions":["Which colour?"]}'`;

/** A run that has nothing left to do keeps its task until this command ends. */
const SLOW_NOTIFY = `touch "$OUT/notified"; ${heldUntil("sent")}`;

async function actWhileTheRunEnds(box, args, act) {
  const run = box.start(args);
  await box.signal("notified");
  const { stdout } = await box.pawl(...act);
  release(box, "sent");
  return { said: stdout, ...(await run.done) };
}

test("an answer that comes while a run is ending is acted on by that run", async () => {
  const box = sandbox({
    files: { "feature.md": planOf([]) },
    config: { checks: ["true"], notify: SLOW_NOTIFY },
    agent: { coder: ASKS },
  });

  const run = await actWhileTheRunEnds(box, ["run", "feature.md"], ["answer", "feature", "Blue"]);

  expect(run).toMatchObject({ said: expect.stringContaining("The run carries on"), code: 0 });
  expect(box.landed("pawl/feature")).toEqual(["step-1"]);
});

test("a revision that comes while a run is ending is built by that run", async () => {
  const box = sandbox({
    files: { "feature.md": planOf([]) },
    config: { checks: ["true"], notify: SLOW_NOTIFY },
    agent: { coder: 'touch "$PAWL_STEP.txt"' },
  });

  const run = await actWhileTheRunEnds(box, ["run", "feature.md"], ["revise", "feature", "Make it blue"]);

  expect(run).toMatchObject({ said: expect.stringContaining("The run carries on"), code: 0 });
  expect(box.landed("pawl/feature")).toHaveLength(2);
});

test("`run --all` takes an answer that comes while it lets go of the item, and builds what depends on it", async () => {
  const box = project(["[.] a", "[.] b (after: a)"], {
    config: { notify: SLOW_NOTIFY },
    agent: { coder: `if [ "$PAWL_TASK" = a ]; then ${ASKS}; else ${CODER}; fi` },
  });

  const run = await actWhileTheRunEnds(box, ["run", "--all"], ["answer", "a", "Blue"]);

  expect(run.code, run.stdout).toBe(0);
  expect(await states(box)).toEqual({ a: "done", b: "done" });
});
