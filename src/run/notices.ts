import { whoPays } from "../agents/billing.ts";
import type { Driver } from "../engine/driver.ts";
import type { Workspace } from "../engine/workspace.ts";
import type { Issue } from "../errors.ts";
import { isRoadmapPath } from "../roadmap/layout.ts";
import { listSteps } from "../store/steps.ts";
import { didYouMean } from "../text/nearest.ts";
import { some } from "../text/phrases.ts";
import { type RunSettings, usesWorkers } from "./preflight.ts";

/** Agents work on what is committed. `given` are the paths that reach them in some other way. */
export async function uncommittedNotice(
  { repository }: Workspace,
  { copies }: RunSettings,
  given: string[],
): Promise<Issue[]> {
  const status = ["status", "--porcelain", "--no-renames", "--untracked-files=all", "--ignore-submodules", "-z"];
  const entries = await repository.git.list(status);
  const seen = ["pawl.toml", ".pawl", ...given, ...copies.map(({ to }) => to)];
  const unseen = entries
    .map((entry) => entry.slice(3))
    .filter((path) => !isRoadmapPath(path) && !seen.some((each) => `${path}/`.startsWith(`${each}/`)));
  if (unseen.length === 0) return [];
  const message = `Agents will not see your uncommitted work in ${some(unseen)}.`;
  return [{ code: "UNCOMMITTED", severity: "warning", message, suggestion: "Commit it first if the task needs it." }];
}

/** What to know of the agents that steps name: which cannot be used, and who pays for those that no role has. */
export function namedAgentNotices({ env }: Workspace, driver: Driver, { roster, config }: RunSettings): Issue[] {
  const { nameable } = roster;
  if (!nameable) return [];
  const named = new Set(listSteps(driver.db, driver.taskId, "pending").flatMap(({ spec }) => spec.agent ?? []));
  const known = Object.values(roster.roles).flat();
  return [...named].flatMap((name): Issue[] => {
    if (nameable.includes(name)) {
      const payers = known.includes(name) || usesWorkers(config) ? [] : whoPays([name], config.agents, env);
      return payers.map((message) => ({ code: "BILLING", severity: "info", message }));
    }
    const message = `A step names the agent "${name}", which is not to be found here. The usual coder takes that step.`;
    return [{ code: "SETTINGS", severity: "warning", message: message + didYouMean(name, nameable) }];
  });
}
