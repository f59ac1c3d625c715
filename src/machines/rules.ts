import type { Role } from "../roles/roles.ts";

/** The user's settings, as far as the machines need them. They are stored with the task each time it is run. */
export interface Rules {
  checks: string[];
  attempts: number;
  /** How long coders may work on one step, over all its attempts. */
  stepMs: number;
  /** How many steps Pawl may add, and how often a plan may go back to its planner. */
  revisions: number;
  coders: string[];
  /** After this many failed attempts on a step, the next coder takes it. */
  escalateAfter?: number;
  /** The agents that a step may name as its coder. Without the list, such a name counts for nothing. */
  nameable?: string[];
  /** Roles that are turned off. */
  off: Role[];
  askQuestions: boolean;
  askApproval: boolean;
  /** Says which checks lack their program, if any do. */
  missingPrograms?: string;
  /** Why this run's checks on the base cannot be relied on: the boundary kept something from them, or they may be a wrong guess. */
  baseDoubt?: { reason: "boundary" | "guess"; message: string };
  /** The run stops once there is a plan, so it has no checks to try. */
  planOnly?: boolean;
  /** How many steps a pull request may call for before a person is asked. */
  followRounds: number;
}

/** The rules of a task that nobody has run yet. */
export const DEFAULT_RULES: Rules = {
  checks: [],
  attempts: 5,
  stepMs: 180 * 60_000,
  revisions: 3,
  followRounds: 0,
  coders: [],
  off: [],
  askQuestions: true,
  askApproval: true,
};

/** A missing or unknown verdict is asked for again this many times. */
export const MAX_REASKS = 2;

/** A step's coders in order: the one that it names, and then those that follow that one in the role's list. */
export function codersFor({ coders, nameable }: Pick<Rules, "coders" | "nameable">, named?: string): string[] {
  if (named === undefined || !nameable?.includes(named)) return coders;
  return coders.includes(named) ? coders.slice(coders.indexOf(named)) : [named];
}
