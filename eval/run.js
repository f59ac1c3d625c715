// Runs each task by an agent alone and through Pawl, and judges both by tests that the agent never sees.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { createInterface } from "node:readline";
import { Command, InvalidArgumentError, Option } from "commander";
import { stringify } from "smol-toml";
import { createRepository } from "../examples/repository.js";
import { importSource } from "../scripts/import-source.js";
import { describeRun, tables } from "./table.js";
import { failedTests, PROJECT, TASKS } from "./tasks.js";
import { alone, throughPawl } from "./ways.js";

const program = new Command("npm run eval --")
  .option("--agent <name>", "claude, codex, gemini, opencode, or an agent of --config")
  .option("--config <file>", "a pawl.toml that has the agent's table")
  .addOption(new Option("--model <provider:model>", "use the built-in agent, on this model").conflicts("agent"))
  .option("--base-url <url>", "where that model is")
  .addOption(new Option("--task <names...>", "only these tasks").choices(TASKS.map(({ name }) => name)))
  .option("--max-usd <amount>", "the limit for each run", amount, 5)
  .option("--job-minutes <amount>", "the limit for each agent call", amount, 60)
  .option("--yes", "do not ask before spending")
  .option("--keep", "keep the repositories, and say where they are")
  .option("--json", "print the results as JSON")
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2));
const flags = program.parse().opts();
const source = await importSource(new URL("source.js", import.meta.url));

function amount(text) {
  if (!(Number(text) > 0)) throw new InvalidArgumentError("Give an amount above 0, such as 2.50.");
  return Number(text);
}

/** npm starts a script in the package's folder, and the user may be in another. */
function agentsIn(config) {
  const file = resolve(process.env.INIT_CWD ?? ".", config);
  if (!existsSync(file)) program.error(`${file} does not exist.`);
  try {
    const { agents, env = [] } = source.parseConfig(source.decode(readFileSync(file)).text);
    for (const { command } of Object.values(agents))
      if (command?.[0].includes("/")) command[0] = resolve(dirname(file), command[0]);
    for (const agent of Object.values(agents)) agent.env = [...env, ...(agent.env ?? [])];
    return agents;
  } catch (error) {
    return program.error(`${file}: ${error.message}`);
  }
}

function chooseAgent({ agent: name, config, model, baseUrl }) {
  if (model) return { name: "api", agent: { kind: "builtin", model, ...(baseUrl && { base_url: baseUrl }) } };
  const agents = { ...source.KNOWN_CLIENTS, ...(config && agentsIn(config)) };
  if (!Object.hasOwn(agents, name))
    program.error(`Give --model, or --agent with one of ${Object.keys(agents).join(", ")}.`);
  return { name, agent: agents[name] };
}

async function agrees() {
  process.stderr.write("Go on? [y/N] ");
  for await (const line of createInterface({ input: process.stdin })) return /^y(?:es)?$/i.test(line.trim());
  return false;
}

async function attempt(task, way, options) {
  const { name, agent, maxUsd, jobMinutes, signal } = options;
  const limits = { cost_usd: maxUsd, job_minutes: jobMinutes, step_minutes: 3 * jobMinutes, wait_hours: 0.25 };
  const config = { checks: ["node --test"], limits, agents: { [name]: agent } };
  const root = createRepository(PROJECT, {
    "plan.md": task.plan,
    ...(way === throughPawl && { "pawl.toml": stringify(config) }),
  });
  try {
    const started = performance.now();
    const result = await way(task, root, options);
    signal.throwIfAborted();
    const seconds = (performance.now() - started) / 1000;
    const failed = failedTests(task, root);
    const run = { ...result, seconds, solved: failed.length === 0, failed, ...(flags.keep && { root }) };
    console.error(
      `${task.name}, ${way === alone ? "alone" : "through Pawl"}: ${describeRun(run)}${flags.keep ? ` (${root})` : ""}`,
    );
    return run;
  } finally {
    if (!flags.keep) for (const path of [root, `${root}.pawl`]) rmSync(path, { recursive: true, force: true });
  }
}

const { name, agent } = chooseAgent(flags);
const fault = source.whyMissing(agent, process.env, process.cwd());
if (fault) program.error(`${name} cannot be used: ${fault}.`);
const tasks = TASKS.filter((task) => flags.task?.includes(task.name) ?? true);
const runs = 2 * tasks.length;
const [payer] = source.whoPays([name], { [name]: agent }, process.env);
console.error(
  `This makes ${runs} runs with ${flags.model ?? name}: each task alone, and through Pawl.${payer ? ` ${payer}.` : ""}`,
);
console.error(
  `Each stops once it has been billed $${flags.maxUsd}, so all of them may cost about $${runs * flags.maxUsd} at most.`,
);
if (!flags.yes && !(await agrees())) program.error("\nNothing was run. With --yes it does not ask.");
process.stdin.destroy();

const stop = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => stop.abort());
const options = { source, name, agent, maxUsd: flags.maxUsd, jobMinutes: flags.jobMinutes, signal: stop.signal };
const rows = [];
try {
  for (const task of tasks)
    rows.push({
      task: task.name,
      alone: await attempt(task, alone, options),
      pawl: await attempt(task, throughPawl, options),
    });
} catch (error) {
  // An outage says nothing of either way, so that task is left out.
  console.error(
    `Stopped after ${rows.length} of ${tasks.length} tasks${stop.signal.aborted ? "" : `: ${error.message}`}`,
  );
  process.exitCode = stop.signal.aborted ? 130 : 1;
}
if (flags.json) console.log(JSON.stringify({ agent: flags.model ?? name, tasks: rows }));
else if (rows.length > 0) console.log(`\n${tables(rows)}`);
