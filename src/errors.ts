import type { ErrorCode } from "./error-codes.ts";

/** Something to tell the user about their input. This is the shape of `issues` in JSON output. */
export interface Issue {
  code: string;
  severity: "error" | "warning" | "info";
  message: string;
  file?: string;
  line?: number;
  anchor?: string;
  suggestion?: string;
}

export const EXIT = { done: 0, failed: 1, usage: 2, decision: 3, interrupted: 130 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

interface Details {
  exit?: ExitCode;
  file?: string;
  line?: number;
  /** Every problem, where there is more than the one in the message. */
  issues?: Issue[];
}

/** A stop that the user can fix. Its message names the cause and the fix, and is shown without a stack trace. */
export class PawlError extends Error {
  readonly code: ErrorCode;
  readonly exit: ExitCode;
  readonly issues: Issue[];

  constructor(code: ErrorCode, message: string, { exit = EXIT.failed, issues, ...place }: Details = {}) {
    super(message);
    this.code = code;
    this.exit = exit;
    this.issues = issues ?? [{ code, severity: "error", message, ...place }];
  }
}

/** Wrong usage, or something that was named and is not there. */
export function usageError(message: string, code: ErrorCode = "USAGE"): PawlError {
  return new PawlError(code, message, { exit: EXIT.usage });
}

export function invalidArgument(message: string): PawlError {
  return usageError(message, "INVALID_ARGUMENT");
}

/** A broken invariant is a bug in Pawl, so it throws a plain error. */
export function invariant(condition: unknown, expectation: string): asserts condition {
  if (!condition) throw new Error(`Broken invariant: ${expectation}`);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

const SYSTEM_FIXES: Record<string, string> = {
  ENOSPC: "The disk is full. Free some space, then run the same command to carry on.",
  EACCES: "Check the permissions, then run the same command.",
  EROFS: "That file system is read-only. PAWL_HOME sets where Pawl keeps its worktrees.",
  EMFILE: "Raise the limit on open files, or lower `jobs`, then run the same command.",
};

/** Any error as one to show. Only a bug in Pawl has a stack trace. */
export function asPawlError(error: unknown): PawlError {
  if (error instanceof PawlError) return error;
  const fix = SYSTEM_FIXES[codeOf(error) ?? ""];
  if (fix) return new PawlError("SYSTEM", `${messageOf(error)}. ${fix}`);
  const detail = error instanceof Error ? error.stack : messageOf(error);
  return new PawlError("INTERNAL", `${detail}\nThis may be a bug in Pawl. The same command carries on.`);
}
