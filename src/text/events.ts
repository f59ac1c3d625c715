import type { EventType } from "../machines/effects.ts";

interface Event {
  type: EventType;
  message: string;
  data: Record<string, unknown>;
}

export type Colour = "green" | "yellow" | "red" | "dim";

/** Events that are in the log, and would only be noise in a run's progress. */
const QUIET = new Set<EventType>([
  "tool",
  "text",
  "START",
  "ADVANCED",
  "STEPS_FINISHED",
  "HEARTBEAT",
  "PAUSE",
  "BLOCKED",
  "AMEND",
  "DELIVER",
  "SKIP",
  "RESTED",
]);

export function isProgress({ type, data, message }: Event): boolean {
  if (type === "CHECKED") return message !== "checked";
  if (type === "LOOKED") return Boolean(data.opened || (data.news as { waitingFor?: string }).waitingFor);
  return !QUIET.has(type) || data.tool === "setup";
}

export function styleOf({ type, data }: Event): Colour | null {
  if (type === "LANDED" || type === "DELIVERED") return "green";
  if (type === "decision" || type === "warning" || type === "rescue" || data.flaky) return "yellow";
  if (data.passed === false || data.setback || data.error) return "red";
  return type === "tool" || type === "text" ? "dim" : null;
}
