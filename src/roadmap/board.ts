import type { ErrorCode } from "../error-codes.ts";
import { type Issue, PawlError, usageError } from "../errors.ts";
import { findCycle } from "../plan/graph.ts";
import { oneLine } from "../text/inert.ts";
import { didYouMean } from "../text/nearest.ts";
import { some } from "../text/phrases.ts";
import { cycleThrough, type Dependencies } from "./dependencies.ts";
import type { Item } from "./items.ts";
import { ROADMAP_FILE, requireSlug } from "./layout.ts";

export interface Entry extends Item {
  /** Its dependencies from both files, and those of them that are not done. */
  after: string[];
  unmet: string[];
  /** Those that only its own line names. */
  noted: string[];
}

/** The roadmap as it stands. */
export interface Board {
  exists: boolean;
  entries: Entry[];
  /** Slugs that are done whether or not they are listed, with the folder of each that is archived. */
  finished: ReadonlyMap<string, string | null>;
  issues: Issue[];
}

export function boardOf(
  listed: Pick<Board, "exists" | "finished" | "issues"> & { items: Item[] },
  dependencies: Dependencies,
): Board {
  const { exists, finished } = listed;
  const items = listed.items.map((item): Item => (finished.get(item.slug) ? { ...item, state: "done" } : item));
  const states = new Map(items.map(({ slug, state }) => [slug, state]));
  const isDone = (slug: string) => (states.has(slug) ? states.get(slug) === "done" : finished.has(slug));
  const entries = items.map((item): Entry => {
    const after = [...new Set([...(dependencies.get(item.slug) ?? []), ...item.after])];
    const unmet = item.state === "done" ? [] : after.filter((slug) => !isDone(slug));
    return { ...item, after, unmet, noted: item.after };
  });
  const issues = entries.flatMap((entry) =>
    entry.unmet.flatMap((slug) => (states.has(slug) ? [] : warning("UNKNOWN_DEP", entry, unknown(entry, slug)))),
  );
  const cycle = findCycle(entries.map(({ slug, unmet }) => ({ anchor: slug, dependsOn: unmet })));
  const onCycle = entries.find(({ slug }) => slug === cycle?.[0]);
  if (cycle && onCycle) issues.push(warning("CIRCULAR_DEP", onCycle, circular(cycle)));
  return { exists, entries, finished, issues: [...listed.issues, ...issues] };
}

function warning(code: string, { line, slug }: Entry, message: string): Issue {
  return { code, severity: "warning", message, file: ROADMAP_FILE, line, anchor: slug };
}

function unknown({ slug, after, noted }: Entry, missing: string): string {
  const kept = after.filter((each) => each !== missing && !noted.includes(each));
  const fix = noted.includes(missing)
    ? "take it out of the line's `(after: …)` note"
    : `run \`pawl roadmap deps ${[slug, ...kept].join(" ")}\``;
  return `${slug} waits for "${oneLine(missing, 100)}", which is neither on the roadmap, archived nor merged. To drop it, ${fix}.`;
}

function circular(cycle: string[]): string {
  return `These would wait for each other: ${cycle.join(" -> ")}. Drop one of those dependencies.`;
}

export function requireRoadmap({ exists }: Board, code: ErrorCode = "NO_ROADMAP"): void {
  if (exists) return;
  throw usageError(`There is no ${ROADMAP_FILE}. Start one with \`pawl roadmap add <slug>\`.`, code);
}

export function findEntry({ entries }: Board, slug: string): Entry | undefined {
  return entries.find((entry) => entry.slug === slug);
}

export function requireEntry(board: Board, slug: string, code: ErrorCode = "SLUG_NOT_FOUND"): Entry {
  const entry = findEntry(board, slug);
  if (entry) return entry;
  const slugs = board.entries.map((each) => each.slug);
  const fix = `${didYouMean(slug, slugs)} To add it: \`pawl roadmap add ${slug}\`.`;
  throw usageError(`${slug} is not on the roadmap.${fix}`, code);
}

export function requireWellFormed(slug: string, after: readonly string[]): void {
  requireSlug(slug);
  for (const each of after) requireSlug(each, "INVALID_DEP");
  if (after.includes(slug))
    throw new PawlError("SELF_REFERENCE", `${slug} cannot come after itself. Take it out of the list.`);
}

/** Throws unless each of `after` is known, and `slug` could come after them all. */
export function requireOrder(board: Board, slug: string, after: readonly string[]): void {
  for (const each of after) if (!board.finished.has(each)) requireEntry(board, each, "DEP_NOT_FOUND");
  const graph = new Map(board.entries.map((entry): [string, readonly string[]] => [entry.slug, entry.after]));
  const cycle = cycleThrough(graph.set(slug, after), slug);
  if (cycle) throw new PawlError("CIRCULAR_DEP", circular(cycle));
}

/** The ready items whose dependencies are met, in the roadmap's order. */
export function startable({ entries }: Board): Entry[] {
  return entries.filter(({ state, unmet }) => state === "ready" && unmet.length === 0);
}

/** The item to prepare when none is named: the first that is pending. */
export function toPrepare({ entries }: Board): Entry | undefined {
  return entries.find(({ state }) => state === "pending");
}

/** Why nothing can be started. */
export function nothingToStart(board: Board): PawlError {
  const blocked = board.entries.filter(({ state, unmet }) => state !== "pending" && unmet.length > 0);
  if (blocked.length > 0) return dependenciesUnmet(board, blocked);
  const pending = board.entries.filter(({ state }) => state === "pending").map(({ slug }) => slug);
  const left = pending.length > 0 ? `Still to be prepared: ${some(pending)}.` : "None is pending either.";
  const why = board.exists ? left : `There is no ${ROADMAP_FILE}.`;
  return new PawlError("NO_READY_ITEMS", `No item is ready. ${why}`);
}

export function dependenciesUnmet({ issues }: Board, blocked: Entry[]): PawlError {
  const shown = blocked.slice(0, 10);
  const waits = shown.map(({ slug, unmet }) => `${slug} waits for ${some(unmet)}.`);
  const causes = issues.filter(({ anchor }) => shown.some(({ slug }) => slug === anchor));
  return new PawlError("DEPS_UNSATISFIED", [...waits, ...causes.map(({ message }) => message)].join(" "));
}

/** An item as the CLI and the MCP server give it in JSON. These names are a promise to scripts. */
export function itemData({ slug, state, after, unmet, description }: Entry) {
  return { slug, state, after, blocked: unmet.length > 0, waits_for: unmet, description };
}
