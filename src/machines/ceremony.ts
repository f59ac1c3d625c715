import type { Role, Size } from "../roles/roles.ts";
import type { Rules } from "./rules.ts";

export interface Ceremony {
  /** Without one, every role takes part. */
  size?: Size;
  /** False if the explorer found that the code says all that a planner needs. */
  needsResearch?: boolean;
}

const LEFT_OUT: Record<Size, Role[]> = {
  small: ["explorer", "researcher", "critic", "final-reviewer", "gardener"],
  medium: ["explorer", "researcher", "critic"],
  large: [],
};

/** Whether a task does without a role: the user has turned it off, or the goal does not need it. */
export function isLeftOut(role: Role, { off }: Pick<Rules, "off">, ceremony: Ceremony | null): boolean {
  const { size = "large", needsResearch = true } = ceremony ?? {};
  if (off.includes(role) || (role === "researcher" && !needsResearch)) return true;
  // The step's reviewer stands in for the final one, and cannot if there is none.
  if (role === "final-reviewer" && off.includes("reviewer")) return false;
  return LEFT_OUT[size].includes(role);
}
