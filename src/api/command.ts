import type { Driver } from "../engine/driver.ts";
import type { Workspace } from "../engine/workspace.ts";
import type { ErrorCode } from "../error-codes.ts";
import { EXIT, type Issue, PawlError, usageError } from "../errors.ts";
import type { Caller } from "../run/pull/caller.ts";
import { reconcile } from "../run/reconcile.ts";
import { alike, didYouMean } from "../text/nearest.ts";
import type { Diff } from "./change.ts";
import type { ReportData } from "./report-data.ts";
import type { Result } from "./shapes.ts";
import { type StepView, type TaskView, taskData, viewOf } from "./view.ts";

interface Values {
  text: string;
  /** Text that a command line may give as several words. */
  words: string;
  flag: boolean;
  /** A whole number, 1 or more. */
  count: number;
  /** A command line repeats its flag. */
  list: string[];
}

/** An argument or a flag. */
export interface Field {
  kind: keyof Values;
  help?: string;
  /** What the help calls its value, if not by the field's name. */
  value?: string;
  short?: string;
  required?: true;
  /** A face sets it for itself, so neither the command line nor the library takes it. */
  internal?: true;
  /** MCP does not offer it. */
  forPeople?: true;
}

export type Fields = Record<string, Field>;

export type InputOf<All extends Fields> = {
  [Name in keyof All]: Values[All[Name]["kind"]] | (All[Name] extends { required: true } ? never : undefined);
};

/** What the face that calls a command gives it. */
export interface Context {
  workspace: Workspace;
  /** Aborting ends the running jobs. The same call carries on. */
  signal: AbortSignal;
  /** Set by a face that waits for no run. Runs then go to a process that outlives this one. */
  caller?: Caller;
  /** What to know before anything is spent. These are among the result's issues too. */
  onNotices?(issues: Issue[]): void;
  /** Called once for each task, before any of its jobs starts. */
  onTask?(task: { id: number; name: string }): void;
  /** What a command that runs no task is doing. */
  onProgress?(message: string): void;
  /** Whether to stay when only a person can move a task on, because one is at hand. */
  linger?(): boolean;
  /** Whether the signal only means that the person has left a decision for later, which interrupts nothing. */
  hasLeft?(): boolean;
  drawReport?(report: ReportData, change: Diff): string | Promise<string>;
}

/** What a command gives. Any face can show `said`. `view` is the task that it was about, as it left it. */
export interface Done<Data = object> extends Result<Data> {
  said?: string;
  view?: TaskView;
}

/** A command as a button on the board and, with `key`, in the terminal UI. */
export interface Control {
  label(view: TaskView): string;
  key?: { name: string; does: string };
  /** It needs words, which this asks for. */
  asks?: string;
  /** A question that the person must say yes to first. */
  confirm?(view: TaskView, workspace: Workspace, step?: StepView): string;
  isOffered(view: TaskView): boolean;
  /** Set for a command that is about one step. */
  isOfferedOn?(step: StepView): boolean;
}

export interface Command<Input = Record<string, unknown>, Gives extends Done = Done> {
  name: string;
  summary: string;
  /** Its heading in the help. */
  group: "daily" | "steer" | "look" | "change" | "forge" | "tidy" | "internal";
  examples: string[];
  /** In order. */
  args: Fields;
  flags: Fields;
  /** It gives the task more to do, so a face carries the task on, or offers to. */
  carriesOn?: true;
  /** Its description, if MCP is to have a tool of this name. */
  tool?: string;
  control?: Control;
  handle(input: Input, context: Context): Gives | Promise<Gives>;
}

export function command<const Args extends Fields, const Flags extends Fields, Gives extends Done>(
  definition: Command<InputOf<Args & Flags>, Gives> & { args: Args; flags: Flags },
): Command<InputOf<Args & Flags>, Gives> {
  return definition;
}

const EXPECTED: Record<Field["kind"], [description: string, test: (value: unknown) => boolean]> = {
  text: ["text", (value) => typeof value === "string"],
  words: ["text", (value) => typeof value === "string"],
  flag: ["true or false", (value) => typeof value === "boolean"],
  count: ["a whole number, 1 or more", (value) => Number.isSafeInteger(value) && Number(value) > 0],
  list: ["a list of text", (value) => Array.isArray(value) && value.every((each) => typeof each === "string")],
};

/** Checks a command's input, and carries it out. Every face comes through here. */
export async function perform<Gives extends Done>(
  { name, args, flags, handle }: Command<never, Gives>,
  given: Record<string, unknown>,
  context: Context,
): Promise<Gives> {
  const fields = { ...args, ...flags };
  const input: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(given)) {
    if (!Object.hasOwn(fields, key)) throw unknownFlag(name, key, flags);
    const kind = fields[key]?.kind ?? "text";
    input[key] = kind === "text" && typeof value === "number" ? String(value) : (value ?? undefined);
    if (input[key] !== undefined && !EXPECTED[kind][1](input[key]))
      throw usageError(`\`${key}\` must be ${EXPECTED[kind][0]}.`);
  }
  const [missing] = Object.entries(fields).find(([key, field]) => field.required && input[key] === undefined) ?? [];
  if (missing) throw usageError(`${name} needs \`${missing}\`.`);
  return handle(input as never, context);
}

/** For a face that has no exit code: a result that would exit with 1 or 2 is thrown. */
export function unlessFailed<Given extends Result<unknown>>(result: Given): Given {
  const { exit, issues = [] } = result;
  if (exit !== EXIT.failed && exit !== EXIT.usage) return result;
  const { code = "FAILED", message = "It failed." } = issues.find(({ severity }) => severity === "error") ?? {};
  throw new PawlError(code as ErrorCode, message, { exit, issues });
}

export function unknownFlag(name: string, key: string, flags: Fields): Error {
  const known = Object.keys(flags).filter((each) => !flags[each]?.internal);
  return usageError(
    `${name} has no flag "${key}".${didYouMean(key, alike(key, known))} It takes ${known.join(", ") || "none"}.`,
  );
}

export const TASK = { task: { kind: "text", required: true } } as const;

/** The task that a command is about, in line with git. */
export async function taskNamed({ workspace }: Context, name: string): Promise<Driver> {
  const driver = workspace.driverFor(name);
  await reconcile(workspace, driver);
  return driver;
}

/** The result of a command that gives a task. */
export function about<More extends object>({ workspace }: Context, { taskId }: Driver, said: string, more?: More) {
  const view = viewOf(workspace, taskId);
  return { data: { ...taskData(view), ...(more as More) }, view, said };
}
