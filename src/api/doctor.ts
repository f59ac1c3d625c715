import { existsSync } from "node:fs";
import { whoPays } from "../agents/billing.ts";
import { howConfined } from "../agents/confinement.ts";
import { chooseRoster, keyNamesOf, whyMissing } from "../agents/roster.ts";
import { describeMissing, missingPrograms } from "../checks/missing-program.ts";
import { type Config, loadConfig } from "../config/config.ts";
import { Workspace } from "../engine/workspace.ts";
import { invariant, PawlError } from "../errors.ts";
import { type Forge, ForgeError } from "../forge/forge.ts";
import { openForge } from "../forge/open.ts";
import { remoteHomes } from "../forge/remotes.ts";
import { Git } from "../git/git.ts";
import { chooseTarget, type Repository, requireIdentity, requireRecentGit } from "../git/repository.ts";
import { openBoundary, termsOf } from "../hosts/boundary.ts";
import { describeHindrance, together, withheldFromTests } from "../hosts/hindrance.ts";
import { tryAgent } from "../hosts/try-agent.ts";
import { readResult } from "../roles/results.ts";
import { usesWorkers } from "../run/preflight.ts";
import { Database } from "../store/database.ts";
import { MIGRATIONS, schemaVersion, storePath } from "../store/open.ts";
import { listTasks } from "../store/tasks.ts";
import type { Boundary } from "../system/boundary/boundary.ts";
import { identify } from "../system/processes.ts";
import { howToGetSandbox } from "../system/sandbox.ts";
import { oneLine } from "../text/inert.ts";
import { plural, some } from "../text/phrases.ts";
import { createRedact } from "../text/redact.ts";
import { secretsInEnvironment } from "../text/secrets.ts";

export interface Finding {
  name: string;
  status: "pass" | "warn" | "fail";
  message: string;
}

type Examination = () => string | { warn: string } | Promise<string | { warn: string }>;

/** Checks that Pawl can run here. It writes nothing and migrates nothing, and starts no agent unless `call` is set. */
export async function examine(
  cwd: string,
  env: NodeJS.ProcessEnv,
  { call, signal }: { call?: boolean; signal: AbortSignal },
): Promise<Finding[]> {
  const findings: Finding[] = [];
  const look = async (name: string, examination: Examination): Promise<void> => {
    try {
      const result = await examination();
      findings.push(
        typeof result === "string"
          ? { name, status: "pass", message: result }
          : { name, status: "warn", message: result.warn },
      );
    } catch (error) {
      if (!(error instanceof PawlError)) throw error;
      const [issue] = error.issues;
      findings.push({
        name,
        status: "fail",
        message: `${issue?.file ? `${issue.file}:${issue.line ?? 1}: ` : ""}${error.message}`,
      });
    }
  };
  const found: { repository?: Repository; config?: Config; boundary?: Boundary } = {};

  await look("git", () => requireRecentGit(new Git(cwd, env)));
  await look("repository", () => {
    found.repository = new Workspace(cwd, env).repository;
    return found.repository.root;
  });
  const { repository } = found;
  if (!repository || findings.some(({ status }) => status === "fail")) return findings;
  await look("identity", () => requireIdentity(repository.git).then(() => "git knows who commits"));
  await look("settings", () => {
    found.config = loadConfig(repository.root);
    return existsSync(`${repository.root}/pawl.toml`)
      ? "pawl.toml is valid"
      : "there is no pawl.toml, so the settings are detected";
  });
  const { config } = found;
  await look("target", async () => (await chooseTarget(repository.git, config?.target)).target);
  if (config) {
    await look("checks", () => {
      const missing = usesWorkers(config) ? [] : missingPrograms(config, repository.root, env);
      const guess = config.guessed.checks ? `. Pawl guessed the checks: ${config.checks.join(", ")}` : "";
      if (missing.length > 0) throw new PawlError("NO_PROGRAM", describeMissing(missing) + guess);
      if (config.checks.length === 0)
        return { warn: "none were found; run `pawl init --try`, or set `checks` in pawl.toml" };
      return describeCommands(config, "checks");
    });
    await look("setup", () => {
      const [missing] = usesWorkers(config) ? [] : missingInSetup(config, repository.root, env);
      if (!missing) return describeCommands(config, "setup");
      throw new PawlError(
        "NO_PROGRAM",
        `\`${missing.check}\` needs ${missing.program}, which is not installed. Install it, or change \`setup\` in pawl.toml`,
      );
    });
    let names: string[] = [];
    await look("agents", () => {
      const { roles, missing } = rosterOrWarning(config, (agent) => whyMissing(agent, env, repository.root), call);
      names = [...new Set(Object.values(roles).flat())];
      if (missing.length > 0) return { warn: missing.join("; ") };
      return `${names.join(", ")}${call ? "" : " (`pawl doctor --call` tries each with one real call)"}`;
    });
    const payers = whoPays(names, config.agents, env);
    if (payers.length > 0) await look("billing", () => payers.join("; "));
    await look("sandbox", async () => {
      found.boundary = await openBoundary({ repository, env }, termsOf(config));
      return examineSandbox(found.boundary, names, config);
    });
    const { boundary } = found;
    if (boundary) await look("variables", () => examineVariables(boundary, repository, config));
    for (const name of call && boundary ? names : [])
      await look(`agent ${name}`, () => callAgent(name, config, env, signal));
  }
  const forge = openForge(repository, { env, signal, owner: { tag: `doctor-${process.pid}`, record() {} } });
  const tried = await tryForge(forge, repository);
  if (tried) await look(forge.name.toLowerCase(), () => tried);
  await look("store", () => examineStore(storePath(repository.commonDir)));
  return findings;
}

/** A guess has not been run, so it is no pass. */
function describeCommands(config: Config, key: "checks" | "setup"): string | { warn: string } {
  const commands = config[key].join(", ");
  if (!commands) return "none";
  return config.guessed[key]
    ? { warn: `${commands} (guessed; \`pawl init --try\` runs them and keeps what passes)` }
    : commands;
}

/** Only its first command is judged, since that may install what the later ones need. */
function missingInSetup({ setup }: Config, root: string, env: NodeJS.ProcessEnv) {
  return missingPrograms({ checks: setup.slice(0, 1), final_checks: [], setup: ["true"] }, root, env);
}

/** `pawl prove` needs only checks, so with those the lack of an agent is no failure. */
function rosterOrWarning(config: Config, whyNot: Parameters<typeof chooseRoster>[1], call = false) {
  try {
    return chooseRoster(config, whyNot);
  } catch (error) {
    if (!(error instanceof PawlError) || call || config.checks.length === 0) throw error;
    return { roles: {} as Record<string, string[]>, missing: [`${error.message} \`pawl prove\` works without one`] };
  }
}

/** Only pull requests and issues need it, so a fault is a warning. Null if no remote is on a forge. */
async function tryForge(forge: Forge, { git }: Repository): Promise<string | { warn: string } | null> {
  try {
    return await forge.examine([...(await remoteHomes(git)).values()]);
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    return { warn: `--pr, --issue and follow will not work: ${error.message}` };
  }
}

async function callAgent(name: string, config: Config, env: NodeJS.ProcessEnv, signal: AbortSignal) {
  const [agent, keyNames] = [config.agents[name], keyNamesOf(config)];
  invariant(agent, "each agent of the roster has settings");
  const outcome = await tryAgent(agent, { env, terms: termsOf(config), signal });
  if (signal.aborted) throw new PawlError("INTERRUPTED", "it was interrupted");
  if (outcome.kind === "finished")
    return readResult(outcome.result).verdict
      ? "it answered"
      : { warn: "it answered, but not with the JSON that was asked for" };
  const reason = oneLine(
    createRedact(secretsInEnvironment(env, keyNames))("reason" in outcome ? outcome.reason : ""),
    600,
  );
  throw new PawlError(
    "AGENT_UNUSABLE",
    outcome.kind === "unavailable" ? `it is unavailable at present: ${reason}` : reason,
  );
}

function examineSandbox({ sandbox, whyNoSandbox, writable }: Boundary, names: string[], { agents, ...config }: Config) {
  if (!sandbox) {
    if (names.some((name) => agents[name]?.kind === "builtin" && agents[name].sandbox))
      throw new PawlError("NO_SANDBOX", `pawl.toml asks for a sandbox, and ${whyNoSandbox}. ${howToGetSandbox()}`);
    const risk = "They get none of your tokens' variables, but can read and change whatever you can.";
    return {
      warn: `jobs are not confined, since ${whyNoSandbox}. ${risk} ${config.sandbox === false ? "" : howToGetSandbox()}`.trim(),
    };
  }
  const places = ["their worktree", "a temporary folder", "the toolchains' caches", ...writable].join(", ");
  return [
    `the setup, the checks and the hooks run in ${sandbox.name}. They can write only to ${places}, and cannot read your credential files`,
    ...names.flatMap((name) => (agents[name] ? `${name}: ${howConfined(agents[name])}` : [])),
    "Still open: the network, local servers, and Docker if you have it",
  ].join(". ");
}

async function examineVariables(boundary: Boundary, { git }: Repository, { setup, checks, final_checks }: Config) {
  const variables = await withheldFromTests(boundary, git, [...setup, ...checks, ...final_checks]);
  if (variables.length > 0) return { warn: describeHindrance(together([{ variables }])) };
  return `jobs get the system's, the toolchains' and those under \`env\`; ${Object.keys(boundary.withheld).length} withheld`;
}

function examineStore(path: string): string | { warn: string } {
  if (!existsSync(path)) return "none yet";
  const db = new Database(path, { readOnly: true });
  try {
    const version = schemaVersion(db);
    const verdict = db.value<string>("PRAGMA quick_check");
    if (verdict !== "ok")
      throw new PawlError(
        "STORE_DAMAGED",
        `${path} is damaged (${verdict}). Restore it from a backup, or move it aside.`,
      );
    if (version < MIGRATIONS.length) return `schema ${version}, which the next command upgrades after a backup`;
    const tasks = listTasks(db);
    const dead = tasks
      .filter(({ runner }) => runner && identify(runner.pid)?.started !== runner.started)
      .map(({ name }) => name);
    return dead.length > 0
      ? { warn: `the last run of ${some(dead)} was cut short; \`pawl run\` carries on` }
      : `schema ${version}, ${plural(tasks.length, "task")}`;
  } finally {
    db.close();
  }
}
