import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { PROJECT, withFault } from "../support/sandbox.js";
import { isOneChange, tour } from "../support/tour.js";

const RELEASES = [
  ["0.1", "6760a331ace77d31f0157febc4be04496ae85d37"],
  ["0.2", "fe092eec5acf4953c4714e7b71f9eef3da56098d"],
];

/** Builds a commit of this repository, and gives its command. */
function build(commit) {
  const folder = mkdtempSync(join(tmpdir(), "pawl-release-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  execFileSync("sh", ["-c", 'git -C "$0" archive "$1" | tar x && npm ci', PROJECT, commit], { cwd: folder });
  return join(folder, "dist/pawl.cjs");
}

/** Takes the tour with `program` until it is killed for the `last`th time, in a new state, and then with this version. */
async function tourWithUpgrade(program, last) {
  let kills = 0;
  const { end, box } = await tour(async (box, args) => {
    while (kills < last) {
      const result = await box.start(args, { ...withFault({ unseen: true }), program }).done;
      if (result.signal === "SIGKILL") kills++;
      if (result.signal !== "SIGKILL" || isOneChange(args)) return result;
    }
    return box.start(args).done;
  });
  const states = box.read("states", box.out)?.trim().split("\n") ?? [];
  await box.dispose();
  // Each release words its commits in its own way.
  return { kills, states, end: { ...end, history: end.history.length } };
}

/** Version 0.1 ran no test on the old code, so no step that it landed can be shown as tested. */
function withoutProof({ steps, ...end }) {
  const checked = { evidence: "checked", summary: "the checks pass, but no test was seen to fail without the change" };
  return { ...end, steps: steps.map((step) => (step.evidence === "tested" ? { ...step, ...checked } : step)) };
}

test.each(RELEASES)("version %s is killed in each state in turn, and this version takes over", async (name, commit) => {
  const program = build(commit);
  const expected = (await tourWithUpgrade(program, 0)).end;
  const whole = await tourWithUpgrade(program, Infinity);
  expect(whole.states.length).toBeGreaterThan(30);

  for (let last = 1; last <= whole.kills; last++) {
    const { end, states } = await tourWithUpgrade(program, last);
    const hasLandedAll = states.includes("task.finalReviewing.reviewing");
    expect.soft(end, states.at(-1)).toEqual(name === "0.1" && hasLandedAll ? withoutProof(expected) : expected);
  }
});
