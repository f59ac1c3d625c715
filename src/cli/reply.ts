import type { Command } from "commander";
import { codeOf, EXIT, type ExitCode, type Issue, messageOf, PawlError } from "../errors.ts";
import { createRedact } from "../text/redact.ts";
import { paint, print } from "./paint.ts";

/** What a command has to say. One of `data` and `text` is printed, depending on `--json`. */
export interface Reply {
  data: object;
  text(): string;
  exit?: ExitCode;
  issues?: Issue[];
}

/** A command's implementation. It takes its arguments and then its options, as commander gives them. */
// biome-ignore lint/suspicious/noExplicitAny: commander's arguments are untyped, and each action declares its own
export type Action = (...args: any[]) => Reply | null | Promise<Reply | null>;

/** Thrown through commander, to carry a reply back to the program. Null is for a command that has used stdout itself. */
export class Replied {
  constructor(readonly reply: Reply | null) {}
}

/** Gives a command its action, which is loaded only if it runs, and examples for its help. */
export function define(command: Command, load: () => Promise<Action>, examples: string[] = []): Command {
  if (examples.length > 0)
    command.addHelpText("after", `\nExamples:\n${examples.map((line) => `  ${line}`).join("\n")}`);
  return command.action(async (...args: unknown[]) => {
    const action = await load();
    throw new Replied(await action(...args.slice(0, -2), command.optsWithGlobals()));
  });
}

export function printReply(command: string, reply: Reply, json: boolean): ExitCode {
  const { data, exit = EXIT.done, issues = [] } = reply;
  if (json) {
    const status = exit === EXIT.done || exit === EXIT.decision ? "ok" : "error";
    process.stdout.write(`${JSON.stringify({ schema_version: "1", command, status, data, issues })}\n`);
  } else {
    print(process.stdout, reply.text());
    print(process.stderr, issues.map(describeIssue).join("\n"));
  }
  return exit;
}

export function describeIssue({ severity, code, message, file, line, suggestion }: Issue): string {
  const place = file ? `${file}${line ? `:${line}` : ""}: ` : "";
  const label = paint(
    ({ error: "red", warning: "yellow", info: "dim" } as const)[severity],
    /^[A-Z]\d+$/.test(code) ? `${severity} ${code}` : severity,
  );
  return `${place}${label}: ${message}${suggestion ? `\n  ${suggestion}` : ""}`;
}

const SYSTEM_FIXES: Record<string, string> = {
  ENOSPC: "The disk is full. Free some space, then run the same command to carry on.",
  EACCES: "Check the permissions, then run the same command.",
  EROFS: "That file system is read-only. PAWL_HOME sets where Pawl keeps its worktrees.",
  EMFILE: "Raise the limit on open files, or lower `jobs`, then run the same command.",
};

/** Any error as a reply. Only a bug in Pawl has a stack trace. */
export function failure(error: unknown): Reply {
  const known = error instanceof PawlError ? error : unexpected(error);
  const redact = createRedact(Object.entries(process.env));
  const issues = known.issues.map((issue) => ({ ...issue, message: redact(issue.message) }));
  return { data: {}, text: () => "", exit: known.exit, issues };
}

function unexpected(error: unknown): PawlError {
  const fix = SYSTEM_FIXES[codeOf(error) ?? ""];
  if (fix) return new PawlError("SYSTEM", `${messageOf(error)}. ${fix}`);
  const detail = error instanceof Error ? error.stack : messageOf(error);
  return new PawlError("INTERNAL", `${detail}\nThis may be a bug in Pawl. The same command carries on.`);
}
