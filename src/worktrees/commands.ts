import { keyNamesOf } from "../agents/roster.ts";
import { evidenceOf } from "../checks/result.ts";
import { type CheckOptions, runCheck } from "../checks/run.ts";
import type { Config } from "../config/config.ts";
import type { Repository } from "../git/repository.ts";
import { plainCommand } from "../plan/plan.ts";
import { without, worktreeEnvironment } from "../system/environment.ts";
import type { Owner } from "../system/launch.ts";
import type { Redact } from "../text/redact.ts";
import { traceEnvironment } from "./git-trace.ts";

/** How the user's commands are run in any worktree: the setup, the checks and the git hooks. */
export interface CommandSettings {
  /** The user's checkout, which nothing in a worktree may lead back to. */
  checkout: string;
  env: NodeJS.ProcessEnv;
  keyNames: string[];
  redact: Redact;
  jobMs: number;
}

export function commandSettings(
  { repository, env, redact }: { repository: Repository; env: NodeJS.ProcessEnv; redact: Redact },
  config: Config,
): CommandSettings {
  const jobMs = config.limits.job_minutes * 60_000;
  return { checkout: repository.root, env, keyNames: keyNamesOf(config), redact, jobMs };
}

/** A worktree's folder, and its number in the pool if it has one. */
interface Place {
  path: string;
  number?: number;
}

/** An agent's environment, with the provider keys. */
export function environmentIn({ path, number }: Place, { env, checkout }: CommandSettings): NodeJS.ProcessEnv {
  return {
    ...worktreeEnvironment(env, checkout, path),
    ...traceEnvironment(path),
    ...(number && { PAWL_SLOT: String(number) }),
  };
}

/** Commands run code that an agent wrote, so they get no provider key. */
export function commandOptions(
  place: Place,
  settings: CommandSettings,
  { owner, signal, onCommand }: { owner: Owner } & Pick<CheckOptions, "signal" | "onCommand">,
): CheckOptions {
  const env = without(environmentIn(place, settings), settings.keyNames);
  return { cwd: place.path, env, owner, signal, onCommand, timeoutMs: settings.jobMs, redact: settings.redact };
}

/** Runs one command of the setup. Gives its output if it fails, and otherwise null. */
export async function runSetup(command: string, options: CheckOptions): Promise<string | null> {
  return evidenceOf([await runCheck(plainCommand(command), options)]) || null;
}
