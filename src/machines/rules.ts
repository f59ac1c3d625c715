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
  /** Roles that are turned off. */
  off: Role[];
  askQuestions: boolean;
  askApproval: boolean;
  /** Says which checks lack their program, if any do. */
  missingPrograms?: string;
  /** The address that `--temporal` gave, for the command that carries on. */
  temporal?: string;
}

/** The rules of a task that nobody has run yet. */
export const DEFAULT_RULES: Rules = {
  checks: [],
  attempts: 5,
  stepMs: 180 * 60_000,
  revisions: 3,
  coders: [],
  off: [],
  askQuestions: true,
  askApproval: true,
};

/** A missing or unknown verdict is asked for again this many times. */
export const MAX_REASKS = 2;
