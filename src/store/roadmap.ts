import type { ItemState } from "../roadmap/items.ts";
import type { Database } from "./database.ts";
import type { Move } from "./tasks.ts";

/** The marks that Pawl has decided on, and could not write yet. */
export function owedMarks(db: Database): Map<string, ItemState> {
  const rows = db.all<{ slug: string; owed: ItemState }>("SELECT slug, owed FROM roadmap_items WHERE owed IS NOT NULL");
  return new Map(rows.map(({ slug, owed }) => [slug, owed]));
}

export function setOwed(db: Database, slug: string, state: ItemState | null): void {
  db.run("INSERT INTO roadmap_items (slug, owed) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET owed = ?2", slug, state);
}

/** The fingerprint of the plan that an agent wrote for an item, unless a person approved it. */
export function draftedPlan(db: Database, slug: string): string | null {
  return db.value<string | null>("SELECT drafted FROM roadmap_items WHERE slug = ?", slug) ?? null;
}

export function setDraftedPlan(db: Database, slug: string, fingerprint: string | null): void {
  const sql = "INSERT INTO roadmap_items (slug, drafted) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET drafted = ?2";
  db.run(sql, slug, fingerprint);
}

/** A commit that is about to reach the target. `path` is its one file, or null if it may change any. */
export type RoadmapMove = Omit<Move, "outcomes"> & { path: string | null };

export function roadmapMove(db: Database): RoadmapMove | null {
  return JSON.parse(db.value<string>("SELECT move FROM roadmap_move") ?? "null");
}

export function setRoadmapMove(db: Database, move: RoadmapMove | null): void {
  if (move) db.run("INSERT OR REPLACE INTO roadmap_move VALUES (1, ?)", JSON.stringify(move));
  else db.run("DELETE FROM roadmap_move");
}
