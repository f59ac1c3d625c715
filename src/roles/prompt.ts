import { ROLE_TABLE, type Role } from "./roles.ts";

const PLACEHOLDER = /\{\{(\w+)\}\}/g;

/** What the user adds under `[instructions]` in pawl.toml. */
const INSTRUCTIONS = "## This project's instructions for your role\n\n{{instructions}}\n\n";

/**
 * A role's prompt, with its placeholders filled. A `##` section with an empty one is left out whole, so that an agent
 * reads nothing that does not apply to it. The templates put what is the same for every step first, so that a provider
 * can cache it. What is filled in is not searched for placeholders.
 */
export function promptFor(role: Role, values: Record<string, string>, template = ROLE_TABLE[role].prompt): string {
  const [opening = "", ...sections] = template.split(/^(?=## )/m);
  return [opening, INSTRUCTIONS, ...sections]
    .filter((section) => [...section.matchAll(PLACEHOLDER)].every(([, name = ""]) => values[name]?.trim()))
    .map((section) => section.replace(PLACEHOLDER, (_, name: string) => values[name]?.trim() ?? ""))
    .join("")
    .trim();
}
