import type { Driver } from "../engine/driver.ts";
import { follow } from "../engine/follow.ts";
import { requireStep } from "../engine/steps.ts";
import type { TaskRef, Workspace } from "../engine/workspace.ts";
import { type EventFilter, type LoggedEvent, lastEventId, listEvents } from "../store/events.ts";
import type { EventData } from "./shapes.ts";

export function latestEventId(workspace: Workspace): number {
  return workspace.hasStore ? lastEventId(workspace.db) : 0;
}

/** Oldest first. */
export function events(workspace: Workspace, task: TaskRef, filter: EventFilter): LoggedEvent[] {
  const driver = workspace.driverFor(task);
  return listEvents(driver.db, driver.taskId, filterFor(driver, filter));
}

/** Hands over a task's events as any process stores them. The returned function hands over the rest, and stops. */
export function followEvents(
  workspace: Workspace,
  task: TaskRef,
  onEvent: (event: LoggedEvent) => void,
  filter: EventFilter = {},
): () => void {
  const driver = workspace.driverFor(task);
  return follow(driver, onEvent, filterFor(driver, filter));
}

function filterFor(driver: Driver, filter: EventFilter): EventFilter {
  return { ...filter, step: filter.step === undefined ? undefined : requireStep(driver, filter.step) };
}

export function eventData({ at, jobId, ...event }: LoggedEvent): EventData {
  return { at: new Date(at).toISOString(), ...event, job: jobId };
}
