import { existsSync } from "node:fs";
import { join } from "node:path";
import { chooseRoster, keyNamesOf, type Roster, type RosterOptions, whyMissing } from "../agents/roster.ts";
import type { Config } from "../config/config.ts";
import type { AgentConfig } from "../config/schema.ts";
import { requireLinkSettings } from "../config/temporal.ts";
import type { Workspace } from "../engine/workspace.ts";
import { type Habits, readHabits, requireIdentity, requireRecentGit, requireSigner } from "../git/repository.ts";
import { type BoundaryTerms, termsOf } from "../hosts/boundary.ts";
import { type Copy, isVirtualenv } from "../hosts/setup.ts";
import { copyPaths } from "../jobs/secrets/known.ts";
import type { Follow } from "../machines/following.ts";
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
  /** The server's address, if it was given in place of the one in the settings. */
  temporal?: string;
  /** How the task's pull request is to be followed, if it is. */
  follow?: Omit<Follow, "rounds">;
}

export interface PreflightOptions extends RosterOptions {
  /** The task that carries on, if it is not a new one. */
  task?: Task | null;
  /** Changes the settings before they are used. */
  adjust?(config: Config): Config;
  /** The Temporal server's address, in place of the one in the settings. */
  temporal?: string;
  /** Why an agent cannot be used. By default, what this machine lacks, unless agents are to run on workers. */
  whyNot?(agent: AgentConfig): string | null;
}

export async function preflight(workspace: Workspace, options: PreflightOptions = {}): Promise<RunSettings> {
  const { repository, env } = workspace;
  const { git, root } = repository;
  const { adjust = (config) => config, temporal: address } = options;
  const { inputs, notice, ...source } = await configFor(workspace, options.task);
  const config = adjust(source.config);
  if (address !== undefined) config.temporal = { ...config.temporal, address };
  const { whyNot = (agent) => (usesWorkers(config) ? null : whyMissing(agent, env, root)) } = options;
  // Whoever says which agents can be used has them run elsewhere than on workers.
  if (usesWorkers(config) && !options.agentless && !options.whyNot) requireLinkSettings(config, root, env);
  await requireRecentGit(git);
  const [habits, { copies, notCopied }] = await Promise.all([
    readHabits(repository),
    prepareCopies(workspace, config),
    requireIdentity(git),
  ]);
  const roster = chooseRoster(config, whyNot, options);
  if (habits.sign) await requireSigner(git);

  const warnings = [...(notice ? [notice] : []), ...roster.missing];
  if (config.checks.length === 0)
    warnings.push("no checks were found, so only the plan's own commands can prove a step; set `checks` in pawl.toml");
  return { config, inputs, roster, habits, copies, warnings: [...warnings, ...notCopied], temporal: address };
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
  await hideSecrets(workspace, keyNamesOf(config), paths);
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
  { config, roster, temporal, follow }: Pick<RunSettings, "config" | "roster" | "temporal" | "follow">,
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
    temporal,
    follow: follow && { ...follow, rounds: limits.follow_rounds },
  };
}
