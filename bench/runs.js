import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createRandom } from "../test/simulation/time.js";
import { PROJECT, planOf } from "../test/support/sandbox.js";
import { againstIdeal, chainOf, freeSteps, median, pawl, timeMs, withRepository } from "./measure.js";

const sleeping = (seconds) => ({ coder: `sleep ${seconds}; echo "$PAWL_STEP" > "$PAWL_STEP.txt"` });

/** The wall time of a whole run, from its start to the merge. */
function runSeconds(steps, { files, ...setting }) {
  return withRepository({ files: { "plan.md": planOf(...steps), ...files }, ...setting }, (box) => {
    const seconds = timeMs(box, pawl("run", "plan.md", "--merge")) / 1000;
    if (box.landed("main").length !== steps.length) throw new Error("Not every step was merged");
    return seconds;
  });
}

async function medianOf(runs, measure) {
  const values = [];
  for (let run = 0; run < runs; run++) values.push(await measure());
  return median(values);
}

export async function* waves() {
  const run = (check) =>
    medianOf(3, () => runSeconds(freeSteps(16), { config: { jobs: 4, checks: [check] }, agent: sleeping(2) }));
  yield againstIdeal("16 free steps of 2 s at 4 jobs, instant check and review", await run("true"), 8, 1.3);
  yield againstIdeal("The same with a 1 s check", await run("sleep 1"), 13, 1.25);
}

/** Each step takes 0.5 to 4 s, and waits for up to two of the steps before it. */
export async function* graph() {
  const random = createRandom(1);
  const lengths = Array.from({ length: 200 }, () => random.between(5, 40) / 10);
  const steps = lengths.map((_, index) => [
    ...new Set(Array.from({ length: index && random.between(0, 2) }, () => random.between(1, index))),
  ]);
  const ends = [];
  for (const [index, after] of steps.entries())
    ends[index] = lengths[index] + Math.max(0, ...after.map((number) => ends[number - 1]));
  const ideal = Math.max(...ends, lengths.reduce((sum, length) => sum + length) / 8);
  const files = { lengths: lengths.map((length, index) => `step-${index + 1} ${length}\n`).join("") };
  const seconds = await runSeconds(steps, {
    files,
    config: { jobs: 8 },
    agent: sleeping('"$(sed -n "s/^$PAWL_STEP //p" lengths)"'),
  });
  yield againstIdeal("200 steps in a random graph, with uneven lengths, at 8 jobs", seconds, ideal, 1.2);
}

export async function* overhead() {
  // Each step rewrites one file, so that the plan grows and the repository does not.
  const perStepMs = async (count) =>
    (1000 * (await runSeconds(chainOf(count), { agent: { coder: 'echo "$PAWL_STEP" > last.txt' } }))) / count;
  const [small, large] = [await perStepMs(50), await perStepMs(500)];
  const result = `${small.toFixed(0)} and ${large.toFixed(0)} ms`;
  yield {
    work: "Time for each instant step, in chains of 50 and 500",
    result,
    reach: "flat",
    met: large / small <= 1.15,
  };
}

export async function* pool() {
  const files = Object.fromEntries(
    Array.from({ length: 5000 }, (_, index) => [`src/${index % 50}/${index}.txt`, `${index}\n`.repeat(800)]),
  );
  const config = { setup: ['echo "$PWD" >> "$OUT/setups"'] };
  const agent = { coder: 'date +%s%N >> "$OUT/starts"; pwd >> "$OUT/folders"; touch "$PAWL_STEP.txt"' };
  yield await withRepository({ files: { ...files, "plan.md": planOf(...chainOf(20)) }, config, agent }, (box) => {
    timeMs(box, pawl("run", "plan.md"));
    const lines = (name) => box.read(name, box.out).trim().split("\n");
    const worktrees = new Set([...lines("folders"), ...lines("setups")]).size;
    const gapsMs = lines("starts").flatMap((start, index, all) => (index > 0 ? (start - all[index - 1]) / 1e6 : []));
    return {
      work: "20 steps in a row, in a repository of 5,000 files",
      result: `${worktrees} worktrees, ${lines("setups").length} setups, ${median(gapsMs).toFixed(0)} ms a step`,
      reach: "none once warm, but for the last checks",
      met: worktrees <= 3 && lines("setups").length === worktrees,
    };
  });
}

export async function* memory() {
  const setting = { files: { "plan.md": planOf(...freeSteps(96)) }, config: { jobs: 16 }, agent: sleeping(1) };
  yield await withRepository(setting, async (box) => {
    const report = 'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';
    const { stderr } = await box.start(["run", "plan.md", "--merge"], { node: ["--import", report] }).done;
    const peak = /^peak (\d+)$/m.exec(stderr)[1] / 1024;
    return {
      work: "Pawl's own peak memory, 96 steps at 16 jobs",
      result: `${peak.toFixed(0)} MiB`,
      reach: "≤ 150 MiB",
      met: peak <= 150,
    };
  });
}

export async function* prompt() {
  const prose = (sentences) => "This sentence stands for the detail that a real plan has. ".repeat(sentences);
  const decisions = Array.from(
    { length: 60 },
    (_, index) => `### [D${index + 10}] A decision {#d${index + 10}}\n\n${prose(45)}\n`,
  );
  const steps = chainOf(50).map((after, index) => ({
    after,
    lines: [`**References:** [D${index + 10}], [D${index + 11}], [D${index + 12}]`, "", prose(48)],
  }));
  const plan = planOf(...steps).replace(
    "\n\n",
    `\n\n## Overview\n\n${prose(40)}\n\n## Decisions\n\n${decisions.join("\n")}\n`,
  );
  yield await withRepository({ files: { "plan.md": plan } }, (box) => {
    timeMs(box, pawl("run", "plan.md"));
    const longest = Math.max(...steps.map((_, index) => box.prompt("coder", `step-${index + 1}`).length));
    const result = `${((100 * longest) / plan.length).toFixed(1)}% (${(longest / 1000).toFixed(1)} KB)`;
    return {
      work: `The longest coder's prompt, on a plan of ${(plan.length / 1000).toFixed(0)} KB`,
      result,
      reach: "≤ 10%",
      met: longest <= plan.length / 10,
    };
  });
}

/** What an install puts on disk: the package's own files, and the packages that it depends on. */
export async function* size() {
  const { files } = JSON.parse(readFileSync(join(PROJECT, "package.json"), "utf8"));
  const packages = execFileSync("npm", ["ls", "--omit=dev", "--all", "--parseable"], { cwd: PROJECT, encoding: "utf8" })
    .trim()
    .split("\n")
    .slice(1);
  const total = execFileSync("du", ["-skc", ...files, ...packages], { cwd: PROJECT, encoding: "utf8" });
  const mebibytes = Number.parseInt(total.trim().split("\n").at(-1), 10) / 1024;
  yield { work: "Installed size", result: `${mebibytes.toFixed(0)} MiB`, reach: "≤ 80 MiB", met: mebibytes <= 80 };
}
