import type * as z from "zod";
import type { Call } from "../api/connection.ts";

/** What a tool has to say. The server gives it both as text and as `structuredContent`. */
export interface Answer {
  status: "OK" | "PREPARED" | "COMPLETE" | "WAIT";
  message: string;
  /** What to call next. */
  next?: string;
  data?: object;
  /** Long text that a client which shows only text needs too. */
  attachment?: string;
}

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  input: Input;
  readOnly?: boolean;
  run(input: z.output<Input>, call: Call): Answer | Promise<Answer>;
}

export function tool<Input extends z.ZodObject>(definition: Tool<Input>): Tool {
  return definition;
}

const PAGE_SIZE = 50;

/** One page of a list. `next_cursor` is null on the last. */
export function pageOf<T>(list: readonly T[], cursor = 0): { page: T[]; total: number; next_cursor: number | null } {
  const end = cursor + PAGE_SIZE;
  return { page: list.slice(cursor, end), total: list.length, next_cursor: end < list.length ? end : null };
}
