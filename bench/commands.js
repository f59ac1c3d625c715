import { planOf } from "../test/support/sandbox.js";
import { againstFloor, chainOf, FLOOR, median, pawl, timeMs, withRepository } from "./measure.js";

const row = (work, { text, ratio }, most) => ({
  work,
  result: text,
  reach: most && `≤ ${most} ×`,
  met: !most || ratio <= most,
});

/** What agents call hundreds of times a task. */
export async function* commands() {
  for (const count of [100, 10_000]) {
    yield* await withRepository({ files: { "chain.md": planOf(...chainOf(count)) } }, (box) => {
      const owner = ["--worktree", "bench", "--json"];
      const release = () => timeMs(box, pawl("state", "release", "chain.md", "step-1", ...owner));
      const size = `a chain of ${count.toLocaleString("en-US")} steps`;
      timeMs(box, pawl("state", "init", "chain.md"));
      return [
        row(
          `\`state claim\`, ${size}`,
          againstFloor(box, pawl("state", "claim", "chain.md", ...owner), { between: release }),
          6,
        ),
        row(`\`state ready\`, ${size}`, againstFloor(box, pawl("state", "ready", "chain.md", "--json")), 6),
        row(`\`status --json\`, ${size}`, againstFloor(box, pawl("status", "chain", "--json")), 6),
        row(`\`status\`, ${size}`, againstFloor(box, pawl("status", "chain")), 6),
      ];
    });
  }
}

export async function* validate() {
  const files = { "small.md": planOf(...chainOf(5000)), "large.md": planOf(...chainOf(50_000)) };
  yield await withRepository({ files }, (box) => {
    const medianMs = (command) => median(Array.from({ length: 5 }, () => timeMs(box, command)));
    const [small, large] = Object.keys(files).map((file) => medianMs(pawl("validate", file)) - medianMs(FLOOR));
    const result = `${(large / small).toFixed(1)} × the time (${small.toFixed(0)} and ${large.toFixed(0)} ms over the floor)`;
    return { work: "`validate`, 50,000 steps against 5,000", result, reach: "linear", met: large / small <= 11 };
  });
}
