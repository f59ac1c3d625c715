// The one way in which the user's commands run in a worktree: the setup, the checks and the git hooks.
import { withoutCachedResults } from "../checks/caches.ts";
import { type CheckResult, evidenceOf } from "../checks/result.ts";
import { type CheckOptions, runCheck } from "../checks/run.ts";
import type { Config } from "../config/config.ts";
import type { Repository } from "../git/repository.ts";
import { inThrowaway } from "../git/throwaway.ts";
import type { Worktree } from "../git/worktree.ts";
import { type Command, plainCommand } from "../plan/plan.ts";
import type { Boundary, CommandNeeds, JobReach } from "../system/boundary/boundary.ts";
import { requireSpace } from "../system/disk.ts";
import type { Redact } from "../text/redact.ts";
import { type BoundaryTerms, jobPlaceOf, openBoundary } from "./boundary.ts";
import { describeHindrance, hindranceOf } from "./hindrance.ts";

export interface CommandSettings {
  boundary: Boundary;
  redact: Redact;
  jobMs: number;
}

export async function commandSettings(
  workspace: { repository: Repository; env: NodeJS.ProcessEnv; redact: Redact },
  config: Config,
  terms: BoundaryTerms,
): Promise<CommandSettings> {
  const jobMs = config.limits.job_minutes * 60_000;
  return { boundary: await openBoundary(workspace, terms), redact: workspace.redact, jobMs };
}

/** Where, how and for whom a command runs. */
export interface CommandSite extends CommandSettings, Pick<CheckOptions, "owner" | "signal" | "onCommand"> {
  worktree: Worktree;
  /** The worktree's number in its pool, if it has one. */
  number?: number;
}

/** The options for a command that runs while the worktree is in a throwaway repository. */
export function commandOptions(site: CommandSite, command: string, how: CommandNeeds = {}): CheckOptions & JobReach {
  const { worktree, number, boundary, owner, signal, onCommand, redact, jobMs } = site;
  const reach = boundary.forCommand(jobPlaceOf(worktree, number, "command"), command, how);
  return { ...reach, cwd: worktree.path, owner, signal, onCommand, timeoutMs: jobMs, redact };
}

/** Runs a command inside the boundary, and notes what that may have kept from it. */
export function runCommand(
  site: CommandSite,
  command: Command,
  { watch, installs }: Pick<CheckOptions, "watch"> & { installs?: boolean } = {},
): Promise<CheckResult> {
  return inThrowaway(site.worktree, async () => {
    const options = commandOptions(site, command.run, { installs });
    const env = withoutCachedResults(options.env, options.cwd);
    const result = await runCheck(command, { ...options, env, watch });
    if (!result.passed) requireSpace(result.output, [options.cwd, env.TMPDIR, env.HOME]);
    const hindrance = hindranceOf(site.boundary, options, command.run, result);
    if (!hindrance) return result;
    const output = result.passed ? result.output : `${result.output}\n\n${describeHindrance(hindrance)}`;
    return { ...result, output, hindrance };
  });
}

/** Runs one command of the setup. Gives its output if it fails, and otherwise null. */
export async function runSetup(site: CommandSite, command: string): Promise<string | null> {
  return evidenceOf([await runCommand(site, plainCommand(command), { installs: true })]) || null;
}
