import type { Config } from "../config/config.ts";
import type { Moved } from "../git/branches.ts";
import { diff, hasCommit } from "../git/objects.ts";
import type { Repository } from "../git/repository.ts";
import type { FinalRun } from "../machines/task-context.ts";
import { isRoadmapPath } from "../roadmap/layout.ts";
import { checksOfTarget } from "./target-checks.ts";

/** A move of a target that is asked for. `Red` is what its caller makes of checks that fail. */
export interface TargetMove<Red> {
  target: string;
  from: string;
  to: string;
  /** Without it, only the roadmap's files may change. */
  checking?: {
    config: Config;
    /** An earlier run in a new worktree, which may stand for this one. */
    earlier: FinalRun | undefined;
    /** Runs these on `to`, in a new worktree. Gives null if all pass. */
    run(checks: string[]): Promise<Red | null>;
  };
  /** Stores the move, and makes it only if the target is still at `from`. Null if it was not tried. */
  move(): Promise<Moved | null>;
}

/**
 * The one way by which a target moves: to a tree that passes the checks which the target has now. The caller holds
 * `TARGET_LOCK`. If a person commits meanwhile, the move fails, and the next try reads their checks.
 */
export async function moveTarget<Red = never>(
  repository: Repository,
  { target, from, to, checking, move }: TargetMove<Red>,
): Promise<Moved | { moved: false; red: Red } | null> {
  if (await differOnlyInRoadmap(repository, from, to)) return move();
  if (!checking) return { moved: false, obstacle: "more than the roadmap's files would change, with no check" };
  const { config, earlier, run } = checking;
  const { checks, fault } = await checksOfTarget(repository, target, config);
  if (fault) return { moved: false, obstacle: `the checks of ${target} cannot be read: ${fault}` };
  const red = (await havePassed(repository, checks, earlier, to)) ? null : await run(checks);
  return red ? { moved: false, red } : move();
}

/** Whether a final run has passed all these checks on what a commit holds, the roadmap's files aside. */
export async function havePassed(
  repository: Repository,
  checks: string[],
  final: FinalRun | undefined,
  commit: string,
): Promise<boolean> {
  if (!final || !checks.every((check) => final.passed.includes(check))) return false;
  return (await hasCommit(repository.git, final.tip)) && differOnlyInRoadmap(repository, final.tip, commit);
}

async function differOnlyInRoadmap({ git }: Repository, one: string, other: string): Promise<boolean> {
  if (one === other) return true;
  const changed = await diff(git, one, other, [], ["--name-only", "--no-renames", "-z"]);
  return changed.split("\0").filter(Boolean).every(isRoadmapPath);
}
