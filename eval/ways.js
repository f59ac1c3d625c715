// The two ways to do a task. Each works in `root`, and gives `{calledDone, calls, costUsd}`. An unknown cost is null.
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const PAWL = fileURLToPath(new URL("../dist/pawl.cjs", import.meta.url));
const MINUTE_MS = 60_000;

const promptFor = ({
  plan,
}) => `Carry out all of this plan in this repository. Add tests, and see that \`npm test\` passes. Nobody is watching, so do not ask for confirmation. Do not commit.

${plan}
## Your result

A JSON object: \`{"summary": "what you did"}\` if all of it is done, or else \`{"questions": ["what is in your way"]}\`.`;

/** One prompt, with the rights that a coder has under Pawl. Its word that it is done is taken. */
export async function alone(task, root, { source, name, agent, maxUsd, jobMinutes, signal }) {
  const scratch = mkdtempSync(join(tmpdir(), "pawl-eval-"));
  let [costUsd, billedUsd] = [null, 0];
  const { env } = process;
  const boundary = new source.Boundary({
    ...{
      env,
      sandbox: await source.findSandbox(env),
      checkouts: [process.cwd()],
      commonDir: join(process.cwd(), ".git"),
    },
    ...{
      untracked: [],
      listed: [],
      writable: [],
      keyNames: source.keyNamesOf({ agents: { agent } }),
      mayUseDocker: true,
    },
  });
  const command = agent.kind === "builtin" ? [] : [...(agent.command ?? []), agent.kind];
  const place = { path: root, rules: [[scratch, "write"]] };
  const outcome = await (await source.createAgent(agent))({
    ...{ role: "coder", task: task.name, step: null, attempt: 1, prompt: promptFor(task), images: [], session: null },
    ...{ cwd: root, scratch, allow: ["npm test"], silenceMs: 20 * MINUTE_MS },
    ...boundary.forAgent(place, source.variablesFor(agent, env), command),
    ...{ commands: boundary.forCommand(place, "", { installs: true }), boundary, staging: [] },
    owner: { tag: `eval-${process.pid}`, record() {} },
    signal: AbortSignal.any([signal, AbortSignal.timeout(Math.ceil(jobMinutes * MINUTE_MS))]),
    onActivity() {},
    onUsage(usage) {
      if (usage.costUsd !== null) costUsd += usage.costUsd;
      if (usage.billed) billedUsd += usage.costUsd;
      return billedUsd < maxUsd;
    },
    budgetUsd: () => maxUsd - billedUsd,
  });
  for (const path of [scratch, source.tempFolderOf(root), source.tempLinkOf(root)])
    rmSync(path, { recursive: true, force: true });
  if (outcome.kind === "unusable" || outcome.kind === "unavailable") throw new Error(`${name}: ${outcome.reason}`);
  return { calledDone: outcome.kind === "finished" && !outcome.result?.questions?.length, calls: 1, costUsd };
}

async function pawl(args, root, signal) {
  const child = spawn(process.execPath, [PAWL, ...args, "--json"], {
    cwd: root,
    // Its worktrees go with the repository.
    env: { ...process.env, PAWL_HOME: `${root}.pawl` },
    stdio: ["ignore", "pipe", "ignore"],
  });
  const stop = () => child.kill("SIGINT");
  signal.addEventListener("abort", stop);
  const { status, data, issues } = JSON.parse(await text(child.stdout));
  signal.removeEventListener("abort", stop);
  if (status !== "ok") throw new Error(issues[0]?.message ?? `pawl ${args[0]} failed`);
  return data;
}

/** The same agent in every role, with Pawl's default settings. A run that stops for a person is not helped on. */
export async function throughPawl(_task, root, { name, signal }) {
  const { decisions, merged, usage } = await pawl(
    ["run", "plan.md", "--merge", "--yes", "--agent", name],
    root,
    signal,
  );
  const outage = decisions.find(({ message }) => message.includes("limits.wait_hours"));
  if (outage) throw new Error(outage.message);
  const { events } = await pawl(["log", "plan.md"], root, signal);
  const calls = events.filter(({ type }) => type === "prompt").length;
  return { calledDone: merged, calls, costUsd: usage.cost_usd || null };
}
