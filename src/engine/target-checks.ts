import { type Config, readConfigText } from "../config/config.ts";
import { CONFIG_FILE, parseConfig } from "../config/parse.ts";
import { PawlError } from "../errors.ts";
import { checkoutOf } from "../git/branches.ts";
import { fileAt } from "../git/objects.ts";
import type { Repository } from "../git/repository.ts";
import { decode } from "../plan/encoding.ts";

export interface TargetChecks {
  checks: string[];
  /** Why the target's settings cannot be read, in which case `checks` are only the task's. */
  fault: string | null;
}

/**
 * What must pass before a target moves: a task's own checks, and those that are committed to the target now. One that
 * the user has taken out of their copy of the target is left out, as it is when a run starts.
 */
export async function checksOfTarget(repository: Repository, target: string, config: Config): Promise<TargetChecks> {
  const own = [...config.checks, ...config.final_checks];
  const committed = await fileAt(repository.git, `refs/heads/${target}`, CONFIG_FILE);
  const text = decode(committed ?? new Uint8Array()).text;
  const checkout = await checkoutOf(repository, target);
  const kept = checksIn(checkout ? readConfigText(checkout) : text);
  if (kept instanceof PawlError) return { checks: own, fault: kept.message };
  const listed = checksIn(text);
  const added = listed instanceof PawlError ? kept : listed.filter((check) => kept.includes(check));
  return { checks: [...new Set([...own, ...added])], fault: null };
}

function checksIn(text: string): string[] | PawlError {
  try {
    const { checks = [], final_checks } = parseConfig(text);
    return [...checks, ...final_checks];
  } catch (error) {
    if (error instanceof PawlError) return error;
    throw error;
  }
}
