import { existsSync } from "node:fs";
import { join } from "node:path";
import { chooseRoster, type Roster, type RosterOptions, whyMissing } from "../agents/roster.ts";
import type { Config } from "../config/config.ts";
import type { AgentConfig } from "../config/schema.ts";
import { requireLinkSettings } from "../config/temporal.ts";
import type { Workspace } from "../engine/workspace.ts";
import { usageError } from "../errors.ts";
import { type Habits, readHabits, requireIdentity, requireRecentGit, requireSigner } from "../git/repository.ts";
import { type BoundaryTerms, termsOf } from "../hosts/boundary.ts";
import { type Copy, isVirtualenv } from "../hosts/setup.ts";
import { copyPaths, placesIn } from "../jobs/secrets/known.ts";
import { type Amendment, amended, type Intent, NO_INTENT } from "../machines/intent.ts";
import type { Rules } from "../machines/rules.ts";
import { ROLES } from "../roles/roles.ts";
import type { Inputs } from "../store/inputs.ts";
import type { Task } from "../store/tasks.ts";
import { hideSecrets } from "./secrets.ts";
import { configFor } from "./settings-source.ts";

/** All that a run needs, found to be in order before anything is changed or spent. */
export interface RunSettings {
  config: Config;
  inputs: Inputs;
  roster: Roster;
  habits: Habits;
  /** The user's `copy` files. */
  copies: Copy[];
  warnings: string[];
  /** What the flags say of how the task is to be run, and what that makes of its stored intent. */
  amendment: Amendment;
  intent: Intent;
}

export interface PreflightOptions extends Pick<RosterOptions, "agentless"> {
  /** The task that carries on, if it is not a new one. */
  task?: Task | null;
  /** Changes the settings before they are used. */
  adjust?(config: Config): Config;
  amendment?: Amendment;
  /** No agent will be started, so none has to be installed. */
  startsNoAgent?: boolean;
}

export async function preflight(workspace: Workspace, options: PreflightOptions = {}): Promise<RunSettings> {
  const { repository, env } = workspace;
  const { git, root } = repository;
  const { task, amendment = {}, agentless, adjust = (config) => config } = options;
  const intent = amended(task?.record.intent ?? NO_INTENT, amendment);
  const { inputs, notice, ...source } = await configFor(workspace, task);
  const config = adjust(withIntent(source.config, intent));
  const startsNoAgent = options.startsNoAgent || intent.pulled;
  const whyNot = (agent: AgentConfig) => (startsNoAgent || usesWorkers(config) ? null : whyMissing(agent, env, root));
  if (usesWorkers(config) && !agentless && !startsNoAgent) requireLinkSettings(config, root, env);
  if (task && intent.agent && !amendment.agent && !Object.hasOwn(config.agents, intent.agent)) {
    const fix = "Name another with --agent, or give --reset-flags.";
    throw usageError(`${task.name} was run with --agent ${intent.agent}, which is no longer defined. ${fix}`);
  }
  await requireRecentGit(git);
  const [habits, { copies, notCopied }] = await Promise.all([
    readHabits(repository),
    prepareCopies(workspace, config),
    requireIdentity(git),
  ]);
  const roster = chooseRoster(config, whyNot, { agent: intent.agent, agentless });
  if (habits.sign) await requireSigner(git);

  const warnings = [...(notice ? [notice] : []), ...roster.missing];
  if (config.checks.length === 0)
    warnings.push("no checks were found, so only the plan's own commands can prove a step; set `checks` in pawl.toml");
  return { config, inputs, roster, habits, copies, warnings: [...warnings, ...notCopied], amendment, intent };
}

function withIntent(given: Config, { jobs = given.jobs, temporal: address, pulled }: Intent): Config {
  const config = { ...(pulled ? withCaller(given) : given), jobs };
  return address === undefined ? config : { ...config, temporal: { ...config.temporal, address } };
}

/** Where the settings name no agent, a pulled job is for whoever calls. */
export function withCaller(config: Config): Config {
  if (config.roles.default || config.configured.length > 0) return config;
  const agents: Config["agents"] = { ...config.agents, caller: { kind: "command", command: ["caller"] } };
  return { ...config, agents, roles: { ...config.roles, default: ["caller"] } };
}

/** What each worktree is to be given. From now on, the secrets in those files are hidden. */
export async function prepareCopies(
  workspace: Workspace,
  config: Config,
): Promise<{ copies: Copy[]; notCopied: string[] }> {
  const paths = await copyPaths(workspace, config);
  const notCopied: string[] = [];
  const copies = paths.flatMap((path) => {
    const from = join(workspace.repository.root, path);
    const fault = !existsSync(from)
      ? "it does not exist"
      : isVirtualenv(from) && "a virtualenv would import your checkout's code; make one in `setup`";
    if (fault) notCopied.push(`${path} is not copied: ${fault}`);
    return fault ? [] : { from, to: join(path).replace(/\/$/, "") };
  });
  await hideSecrets(workspace, await placesIn(workspace, config));
  return { copies, notCopied };
}

export function termsFor(config: Config, { record }: Task): BoundaryTerms {
  return termsOf(config, record.planning?.issue?.isTrusted === false);
}

export function usesWorkers({ temporal }: Config): boolean {
  return temporal?.address !== undefined;
}

export interface Approvals {
  /** Skips the refiner's questions and the approval of a plan. */
  yes?: boolean;
  /** Stops once there is a plan, even with `yes`. */
  planOnly?: boolean;
  /** Skips the approval of a plan, and not the questions. */
  skipApproval?: boolean;
}

export function rulesOf(
  { config, roster }: Pick<RunSettings, "config" | "roster">,
  { yes = false, planOnly = false, skipApproval = yes }: Approvals,
): Rules {
  const { checks, limits } = config;
  return {
    checks,
    attempts: limits.attempts,
    stepMs: limits.step_minutes * 60_000,
    revisions: limits.revisions,
    coders: roster.roles.coder,
    escalateAfter: limits.escalate_after,
    nameable: roster.nameable,
    off: ROLES.filter((role) => config.roles[role]?.length === 0),
    askQuestions: !yes,
    askApproval: !skipApproval || planOnly,
    planOnly,
    followRounds: limits.follow_rounds,
  };
}
