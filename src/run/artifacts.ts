import type { Driver } from "../engine/driver.ts";
import { eventsOfType } from "../store/events.ts";

/** A note that a step's owner keeps, such as a strategy or a verdict. It is a line of the audit trail, and is kept whole. */
export interface Artifact {
  kind: string;
  summary: string;
}

export function logArtifact(driver: Driver, anchor: string, { kind, summary }: Artifact): void {
  driver.log({ type: "artifact", step: anchor, message: `${kind}: ${summary}`, data: { kind, summary } });
}

/** Oldest first. Those of a step that has left the plan are still here. */
export function listArtifacts({ db, taskId }: Driver, step?: string): (Artifact & { anchor: string; at: number })[] {
  return eventsOfType(db, taskId, "artifact", step).map((event) => ({
    anchor: event.step ?? "",
    kind: event.data.kind,
    summary: event.data.summary,
    at: event.at,
  }));
}
