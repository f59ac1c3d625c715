import type * as z from "zod";
import type { Parts } from "../conversation.ts";
import type { ToolContext } from "./context.ts";

export interface ToolResult {
  text: string;
  error?: boolean;
  /** Whether it changed the worktree. */
  edits?: boolean;
  /** Images. They follow in a message of their own, since not every provider takes one in a result. */
  shown?: Parts;
}

export interface Tool<Input = unknown> {
  description: string;
  input: z.ZodType<Input>;
  /** What it throws goes back to the model as the call's result, so the message should say what to do instead. */
  run(input: Input, context: ToolContext): ToolResult | Promise<ToolResult>;
}

/** Gives `run` the type of its input. */
export function defineTool<Input>(tool: Tool<Input>): Tool<Input> {
  return tool;
}
