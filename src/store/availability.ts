import type { Database } from "./database.ts";

export interface Absence {
  agent: string;
  until: number;
  reason: string;
}

/** The agents that are at a usage limit, the first to return first. */
export function absences(db: Database, now: number): Absence[] {
  return db.all<Absence>("SELECT agent, until, reason FROM unavailable_agents WHERE until > ? ORDER BY until", now);
}

export function setUnavailable(db: Database, { agent, until, reason }: Absence): void {
  db.run("INSERT OR REPLACE INTO unavailable_agents VALUES (?, ?, ?)", agent, Math.round(until), reason);
}

export function setAvailable(db: Database, agent: string): void {
  db.run("DELETE FROM unavailable_agents WHERE agent = ?", agent);
}
