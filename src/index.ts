export { createLoopGuard, type LoopGuard, type LoopVerdict, type ToolCall } from "./agents/loop-guard.ts";
export type { EventData, PlanData, ProveData, TaskData } from "./api/shapes.ts";
export type { Issue } from "./errors.ts";
export { open, type Pawl, readPlan } from "./library/library.ts";
