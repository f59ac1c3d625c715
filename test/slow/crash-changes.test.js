import { expect, test } from "vitest";
import { disagreements } from "../support/agreement.js";
import { planOf, project, withFault } from "../support/sandbox.js";
import { sweep } from "../support/sweep.js";

const push = (box) => box.git("update-ref", "refs/remotes/origin/pawl/feature", "pawl/feature");

/** Each is killed on its way. `ends` are the steps whose files are on main once it has been given again. */
const CHANGES = {
  undo: { args: ["undo", "feature", "--step", "1"], ends: ["step-3"] },
  "undo of a pushed step": { before: push, args: ["undo", "feature", "--step", "1"], ends: ["step-3"] },
  restore: { args: ["restore", "feature", "1"], ends: ["step-1", "step-2", "step-3"] },
  revise: { args: ["revise", "feature", "More"], ends: ["revise-1", "step-1", "step-2", "step-3"] },
  clean: { before: (box) => box.pawl("merge", "feature"), args: ["clean"], ends: ["step-1", "step-2", "step-3"] },
};

async function killed({ before, args }, fault) {
  const box = project({ plan: planOf([], [1], []), config: { jobs: 1, sandbox: false } });
  await box.pawl("run", "feature.md");
  await before?.(box);
  return { box, signal: (await box.start(args, withFault(fault)).done).signal };
}

test.each(Object.entries(CHANGES))(
  "%s, killed at each write in turn, leaves a store that agrees with git",
  async (_, change) => {
    const { box: unbroken } = await killed(change, {});
    const writes = unbroken.read("writes", unbroken.out).trim().split("\n");

    const share = await sweep(writes, 4, async (fault) => {
      const { box, signal } = await killed(change, fault);
      const hasRevision = (await box.json("status", "feature")).data.steps.some(({ anchor }) => anchor === "revise-1");
      if (!hasRevision) await box.pawl(...change.args);

      const { data, stderr } = await box.json("run", "feature", "--merge");

      const files = box.files("main").flatMap((file) => /^(.*)\.txt$/.exec(file)?.[1] ?? []);
      const found = { merged: data.merged, files, untrue: disagreements(box, data) };
      expect(found, `${JSON.stringify(fault)}\n${stderr}`).toEqual({ merged: true, files: change.ends, untrue: [] });
      await box.dispose();
      return signal === "SIGKILL";
    });
    expect(share).toBeGreaterThan(0.5);
  },
);
