import type { Command, CommandUnknownOpts } from "@commander-js/extra-typings";
import type { Result } from "../api/shapes.ts";
import { asPawlError, EXIT, type Issue } from "../errors.ts";
import { createRedact } from "../text/redact.ts";
import { secretsInEnvironment } from "../text/secrets.ts";
import { paint, print } from "./paint.ts";
import { withSourcePlaces } from "./source-trace.ts";

export type GlobalFlags = { json?: true };
export type Program = Command<[], GlobalFlags>;

/** What a command has to say. One of `data` and `text` is printed, depending on `--json`. */
export interface Reply extends Result<object> {
  text(): string;
}

/** A command's action, which prints the reply and sets the exit code. */
export function replying<Args extends unknown[]>(answer: (...args: Args) => Reply | Promise<Reply>) {
  return async (...args: Args): Promise<void> => {
    const command = args.at(-1) as CommandUnknownOpts;
    const { json, quiet } = command.optsWithGlobals();
    const reply = await answer(...args);
    const name = command.parent?.parent ? `${command.parent.name()} ${command.name()}` : command.name();
    printReply(name, quiet ? { ...reply, text: () => "" } : reply, Boolean(json));
  };
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}

export function printReply(
  command: string,
  { data, text, exit = EXIT.done, issues: found = [] }: Reply,
  json: boolean,
): void {
  const redact = createRedact(secretsInEnvironment(process.env));
  const issues = found.map((issue) => ({ ...issue, message: redact(issue.message) }));
  if (json) {
    const status = exit === EXIT.done || exit === EXIT.decision ? "ok" : "error";
    process.stdout.write(`${JSON.stringify({ schema_version: "1", command, status, data, issues })}\n`);
  } else {
    print(process.stdout, text());
    print(process.stderr, issues.map(describeIssue).join("\n"));
  }
  process.exitCode = exit;
}

export function describeIssue({ severity, code, message, file, line, suggestion }: Issue): string {
  const place = file ? `${file}${line ? `:${line}` : ""}: ` : "";
  const label = paint(
    ({ error: "red", warning: "yellow", info: "dim" } as const)[severity],
    /^[A-Z]\d+$/.test(code) ? `${severity} ${code}` : severity,
  );
  return `${place}${label}: ${message}${suggestion ? `\n  ${suggestion}` : ""}`;
}

export function failure(error: unknown): Reply {
  const { code, exit, issues } = asPawlError(error);
  for (const issue of code === "INTERNAL" ? issues : []) issue.message = withSourcePlaces(issue.message);
  return { data: {}, text: () => "", exit, issues };
}
