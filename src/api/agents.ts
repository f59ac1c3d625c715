import { chooseRoster, whyMissing } from "../agents/roster.ts";
import { loadConfig } from "../config/config.ts";
import type { Workspace } from "../engine/workspace.ts";
import { usageError } from "../errors.ts";
import { ROLES } from "../roles/roles.ts";
import { absences, setAvailable, setUnavailable } from "../store/availability.ts";
import { didYouMean } from "../text/nearest.ts";

interface Flags {
  unavailable?: string | true;
  available?: boolean;
  reason?: string;
}

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** Says which agents are available, after changing that for one if the flags ask for it. */
export function agents(workspace: Workspace, name: string | undefined, flags: Flags) {
  const {
    repository: { root },
    env,
    clock,
  } = workspace;
  const config = loadConfig(root);
  if (name !== undefined && !Object.hasOwn(config.agents, name))
    throw usageError(`No agent is named "${name}".${didYouMean(name, Object.keys(config.agents))}`);
  if (flags.unavailable || flags.available) setAvailability(workspace, name, flags);
  const away = new Map(
    (workspace.hasStore ? absences(workspace.db, clock.now()) : []).map((absence) => [absence.agent, absence]),
  );
  const whyNot = (agent: (typeof config.agents)[string]) => whyMissing(agent, env, root);
  const { roles } = chooseRoster(config, whyNot, { agentless: true });
  const list = Object.entries(config.agents)
    .filter(([each]) => name === undefined || each === name)
    .map(([each, agent]) => {
      const [missing, absence] = [whyNot(agent), away.get(each)];
      return {
        name: each,
        kind: agent.kind,
        installed: missing === null,
        available: missing === null && !absence,
        unavailable_until: absence ? new Date(absence.until).toISOString() : null,
        reason: absence?.reason ?? missing,
        roles: ROLES.filter((role) => roles[role].includes(each)),
      };
    });
  return { data: { agents: list }, roleCount: ROLES.length };
}

function setAvailability(workspace: Workspace, agent: string | undefined, flags: Flags): void {
  const { unavailable, available, reason = "set by hand" } = flags;
  if (!agent || (unavailable && available))
    throw usageError("Name one agent and one change, as in `pawl agents claude --unavailable 2h`.");
  if (available) setAvailable(workspace.db, agent);
  if (!unavailable) return;
  const now = workspace.clock.now();
  const until = timeOf(unavailable === true ? "30m" : unavailable, now);
  if (!(until > now))
    throw usageError(`"${unavailable}" is not a time to come. Give one such as 90m, 5h or 2030-01-01T09:00Z.`);
  setUnavailable(workspace.db, { agent, until, reason });
}

function timeOf(text: string, now: number): number {
  const [, amount, unit] = /^(\d+(?:\.\d+)?)([smhd])$/.exec(text) ?? [];
  if (unit) return now + Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
  return /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : Number.NaN;
}
