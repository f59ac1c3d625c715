const PLACEHOLDER = /\{\{(\w+)\}\}/g;

/**
 * Fills a prompt's placeholders. A `##` section with an empty one is left out whole, so that an agent reads nothing
 * that does not apply to it. What is filled in is not searched for placeholders.
 */
export function render(template: string, values: Record<string, string>): string {
  return template
    .split(/^(?=## )/m)
    .filter((section) => [...section.matchAll(PLACEHOLDER)].every(([, name = ""]) => values[name]?.trim()))
    .map((section) => section.replace(PLACEHOLDER, (_, name: string) => values[name]?.trim() ?? ""))
    .join("")
    .trim();
}
