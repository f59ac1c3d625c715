import { spawnSync } from "node:child_process";
import { PAWL, Sandbox } from "../test/support/sandbox.js";

/** Lends a repository with an empty environment, as the tests use. */
export async function withRepository({ files = {}, config = {}, agent = {}, tools = [] }, use) {
  const box = new Sandbox("repo", tools);
  try {
    box.git("init", "--quiet", "--initial-branch", "main");
    box.configure({ checks: ["true"], agents: { "stand-in": box.agent(agent) }, ...config });
    box.commit(files, "Start");
    return await use(box);
  } finally {
    await box.dispose();
  }
}

/** The wall time of one command, which must succeed. */
export function timeMs(box, [program, ...args], env = {}) {
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(program, args, {
    cwd: box.root,
    env: { ...box.env, ...env },
    maxBuffer: 1 << 28,
  });
  if (status !== 0) throw new Error(`${args.join(" ")} exited ${status}\n${stdout}${stderr}`);
  return performance.now() - start;
}

export const pawl = (...args) => [process.execPath, PAWL, ...args];
export const FLOOR = [process.execPath, "-e", "0"];

export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/** A command's median time as a multiple of `node -e 0`. The two alternate, so that they meet the same machine. */
export function againstFloor(box, command, { runs = 21, between = () => {}, env } = {}) {
  const pairs = Array.from({ length: runs + 1 }, () => {
    const pair = [timeMs(box, FLOOR), timeMs(box, command, env)];
    between();
    return pair;
  }).slice(1);
  const [floorMs, ms] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])));
  return {
    ms,
    ratio: ms / floorMs,
    text: `${(ms / floorMs).toFixed(2)} × (${ms.toFixed(0)} ms, floor ${floorMs.toFixed(0)} ms)`,
  };
}

export const chainOf = (count) => Array.from({ length: count }, (_, index) => (index === 0 ? [] : [index]));
export const freeSteps = (count) => Array.from({ length: count }, () => []);

export function againstIdeal(work, seconds, ideal, most) {
  const result = `${(seconds / ideal).toFixed(2)} × (${seconds.toFixed(1)} s, ideal ${ideal.toFixed(1)} s)`;
  return { work, result, reach: `≤ ${most} ×`, met: seconds / ideal <= most };
}
