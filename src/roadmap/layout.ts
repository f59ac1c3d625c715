import type { ErrorCode } from "../error-codes.ts";
import { usageError } from "../errors.ts";
import { oneLine } from "../text/inert.ts";

export const ROADMAP_FILE = "todos/roadmap.md";
export const DEPENDENCIES_FILE = "todos/dependencies.json";
export const ARCHIVE_FOLDER = "done";

export function requirementsPath(slug: string): string {
  return `todos/${slug}/requirements.md`;
}

export function planPath(slug: string): string {
  return `todos/${slug}/implementation-plan.md`;
}

/** Whether a path is the roadmap's own, or one of an item's documents. */
export function isRoadmapPath(path: string): boolean {
  return path === DEPENDENCIES_FILE || /^(?:todos|done)\/.*\.md$/.test(path);
}

/** The item that a folder of the archive finishes: `003-test-cleanup` is `test-cleanup`, and never `cleanup`. */
export function archivedSlug(folder: string): string | undefined {
  return /^\d+-(.+)$/.exec(folder)?.[1];
}

/** A slug names a folder, a task and a branch, so it is safe as each. */
export function isSlug(text: string): boolean {
  return /^(?!-)[a-z0-9-]{1,80}(?<!-)$/.test(text);
}

export function notASlug(text: string): string {
  return `"${oneLine(text, 100)}" is not a slug. Use lowercase letters and digits, with hyphens between them, as in web-ui.`;
}

export function requireSlug(text: string, code: ErrorCode = "INVALID_SLUG"): void {
  if (!isSlug(text)) throw usageError(notASlug(text), code);
}
