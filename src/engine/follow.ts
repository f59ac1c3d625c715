import { type EventFilter, type LoggedEvent, lastEventId, listEvents } from "../store/events.ts";
import type { Driver } from "./driver.ts";

const POLL_MS = 100;

/** Hands over a task's events as any process stores them. The returned function hands over the rest, and stops. */
export function follow(
  { db, taskId }: Pick<Driver, "db" | "taskId">,
  onEvent: (event: LoggedEvent) => void,
  filter: EventFilter = {},
): () => void {
  let after = filter.after ?? lastEventId(db);
  const newEvents = () => {
    try {
      return listEvents(db, taskId, { ...filter, after });
    } catch {
      // Whatever is wrong with the store, those who write to it say so. A follower must not crash them first.
      return [];
    }
  };
  const poll = () => {
    for (const event of newEvents()) {
      after = event.id;
      onEvent(event);
    }
  };
  const timer = setInterval(poll, POLL_MS);
  return () => {
    clearInterval(timer);
    poll();
  };
}
