import { statSync } from "node:fs";
import { join } from "node:path";
import { createRandom } from "../test/simulation/time.js";
import { planOf } from "../test/support/sandbox.js";
import { againstIdeal, chainOf, pawl, timeMs, withRepository } from "./measure.js";

const says = (result) => `result '${JSON.stringify(result)}'`;

/** A suite under node:test that notes the commit of each run. The proof's commits have a subject of their own. */
const SUITE = {
  "test.sh": 'git log -1 --format=%s >> "$OUT/runs"\nnode --test test/*.test.js\n',
  "test/first.test.js": 'require("node:test")("first", () => {});\n',
};
const CODER = `name="$PAWL_TASK-$PAWL_STEP"; echo 'module.exports = 1;' > "$name.js"
echo "require('node:test')('works', () => require('node:assert')(require('../$name')));" > "test/$name.test.js"`;

/** What the user pays for: agent calls, the bytes of their prompts, runs of the tests, and setups. */
function costOf(work, args, { files, agent }, most) {
  const config = { checks: ["sh test.sh"], setup: ['echo >> "$OUT/setups"'], jobs: 1, sandbox: false };
  const keep = 'cat "$PROMPT" >> "$OUT/kept"';
  const roles = {
    coder: CODER,
    reviewer: says({ verdict: "approve" }),
    "final-reviewer": says({ verdict: "approve" }),
    gardener: 'echo "$PAWL_TASK" >> README.md',
    ...agent,
  };
  const kept = Object.fromEntries(Object.entries(roles).map(([role, script]) => [role, `${keep}; ${script}`]));
  return withRepository({ files: { ...SUITE, ...files }, config, agent: kept }, (box) => {
    timeMs(box, pawl(...args));
    const linesOf = (name) => box.read(name, box.out).split("\n").slice(0, -1);
    const calls = box.calls().length;
    const crosswise = linesOf("runs").filter((subject) => subject.includes("crosswise")).length;
    const runs = linesOf("runs").length - crosswise;
    const kilobytes = (statSync(join(box.out, "kept")).size / 1000).toFixed(1);
    return {
      work,
      result: `${calls} calls, ${kilobytes} KB of prompts, ${runs} suite runs, ${crosswise} proof runs, ${linesOf("setups").length} setups`,
      reach: `≤ ${most.calls} calls, ${most.runs} runs`,
      met: calls <= most.calls && runs <= most.runs,
    };
  });
}

export async function* cost() {
  const fix = "Fix the typo in the login error";
  const refiner = (size) => says({ summary: "As it says.", size });
  yield costOf("A one-line fix, with --quick", ["do", "--quick", fix, "--merge"], {}, { calls: 2, runs: 3 });
  yield costOf(
    "The same, which the refiner calls small",
    ["do", fix, "--yes", "--merge"],
    { agent: { refiner: refiner("small") } },
    { calls: 3, runs: 3 },
  );
  const agent = { refiner: refiner("medium"), planner: says({ plan: planOf(...chainOf(4)) }) };
  yield costOf(
    "A four-step feature, from a sentence",
    ["do", "Add rate limiting", "--yes", "--merge"],
    { agent },
    { calls: 12, runs: 6 },
  );
  const slugs = ["one", "two", "three", "four", "five", "six"];
  const files = { "todos/roadmap.md": slugs.map((slug) => `- [.] ${slug}\n`).join("") };
  for (const slug of slugs) {
    files[`todos/${slug}/requirements.md`] = `# ${slug}\n`;
    files[`todos/${slug}/implementation-plan.md`] = planOf([]);
  }
  yield costOf("A roadmap of six one-step items", ["run", "--all"], { files }, { calls: 24, runs: 13 });
}

const JOBS = 4;
const SUITE_SECONDS = 2;

/** A coder takes 5 to 15 s, the suite a fifth of their mean, and every fourth step fails its first check. */
export async function* realistic() {
  const random = createRandom(1);
  const steps = Array.from({ length: 30 }, (_, index) => ({
    after: [...new Set(Array.from({ length: index && random.between(0, 2) }, () => random.between(1, index)))],
    seconds: random.between(5, 15),
    attempts: index % 4 === 1 ? 2 : 1,
  }));
  const table = steps.map(({ seconds, attempts }, index) => `step-${index + 1} ${seconds} ${attempts}\n`).join("");
  const coder = `set -- $(grep "^$PAWL_STEP " table); sleep "$2"; touch "$PAWL_STEP.txt"
if [ "$PAWL_ATTEMPT" -lt "$3" ]; then touch broken; else rm -f broken; fi`;
  // A real runner names the test that failed, and then only its file runs again.
  const files = {
    "plan.md": planOf(...steps),
    table,
    "test/slow.test.js": `require("node:test")("slow", () => new Promise((end) => setTimeout(end, ${SUITE_SECONDS * 1000 - 150})));\n`,
    "test/sound.test.js":
      'require("node:test")("sound", () => require("node:assert")(!require("node:fs").existsSync("broken")));\n',
  };
  const config = { jobs: JOBS, checks: ["node --test test/*.test.js"] };
  const seconds = await withRepository(
    { files, config, agent: { coder } },
    (box) => timeMs(box, pawl("run", "plan.md", "--merge")) / 1000,
  );
  yield againstIdeal(
    "30 steps in a random graph at 4 jobs, with a slow suite and failures",
    seconds,
    idealSeconds(steps),
    1.15,
  );
}

/**
 * No schedule can beat the longest chain, or all the work shared evenly among the jobs. A step's work is a coder and a
 * suite run for each attempt. One more run ends the task. Landing is taken to cost nothing.
 */
function idealSeconds(steps) {
  const work = steps.map(({ seconds, attempts }) => attempts * (seconds + SUITE_SECONDS));
  const ends = [];
  for (const [index, { after }] of steps.entries())
    ends[index] = work[index] + Math.max(0, ...after.map((number) => ends[number - 1]));
  return Math.max(...ends, work.reduce((sum, each) => sum + each) / JOBS) + SUITE_SECONDS;
}
