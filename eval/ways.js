// The two ways to do a task. Each works in `root`, and gives `{calledDone, costUsd}`. The cost is null if it is unknown.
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
export async function alone(task, root, { source, name, agent, maxUsd, signal }) {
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
    ...{ listed: [], writable: [], keyNames: source.keyNamesOf({ agents: { agent } }), mayUseDocker: true },
  });
  const place = { path: root, rules: [[scratch, "write"]] };
  const outcome = await (await source.createAgent(agent))({
    ...{ role: "coder", task: task.name, step: null, attempt: 1, prompt: promptFor(task), images: [], session: null },
    ...{ cwd: root, scratch, allow: ["npm test"], silenceMs: 20 * MINUTE_MS },
    ...boundary.forAgent(place, source.variablesFor(agent, env)),
    ...{ commands: boundary.forCommand(place, "", { installs: true }), boundary, staging: [] },
    owner: { tag: `eval-${process.pid}`, record() {} },
    signal: AbortSignal.any([signal, AbortSignal.timeout(60 * MINUTE_MS)]),
    onActivity() {},
    onUsage(usage) {
      if (usage.costUsd !== null) costUsd += usage.costUsd;
      if (usage.billed) billedUsd += usage.costUsd;
      return billedUsd < maxUsd;
    },
    budgetUsd: () => maxUsd - billedUsd,
  });
  for (const folder of [scratch, source.tempFolderOf(root)]) rmSync(folder, { recursive: true, force: true });
  if (outcome.kind === "unusable" || outcome.kind === "unavailable") throw new Error(`${name}: ${outcome.reason}`);
  return { calledDone: outcome.kind === "finished" && !outcome.result?.questions?.length, costUsd };
}

/** The same agent in every role, with Pawl's default settings. A run that stops for a person is not helped on. */
export async function throughPawl(_task, root, { name, signal }) {
  const child = spawn(process.execPath, [PAWL, "run", "plan.md", "--merge", "--agent", name, "--json"], {
    cwd: root,
    // Its worktrees go with the repository.
    env: { ...process.env, PAWL_HOME: `${root}.pawl` },
    stdio: ["ignore", "pipe", "ignore"],
  });
  const stop = () => child.kill("SIGINT");
  signal.addEventListener("abort", stop);
  const { status, data, issues } = JSON.parse(await text(child.stdout));
  signal.removeEventListener("abort", stop);
  if (status !== "ok") throw new Error(issues[0]?.message ?? "pawl run failed");
  const outage = data.decisions.find(({ message }) => message.includes("limits.wait_hours"));
  if (outage) throw new Error(outage.message);
  return { calledDone: data.merged, costUsd: data.usage.cost_usd || null };
}
