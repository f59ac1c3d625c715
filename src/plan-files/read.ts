import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import type { ErrorCode } from "../error-codes.ts";
import { type Issue, messageOf, PawlError, usageError } from "../errors.ts";
import { findRepository, type Location } from "../git/locate.ts";
import { decode } from "../plan/encoding.ts";
import { PLANS_FOLDER, taskNameOf } from "../plan/name.ts";
import type { Plan } from "../plan/plan.ts";
import { type Examined, examine, readPlan } from "../plan/read.ts";
import { needsWritingOut } from "../plan/written-out.ts";
import { readIfPresent } from "../system/files.ts";
import { didYouMean } from "../text/nearest.ts";
import { filesOfPlan, isPlanPath, planBytes } from "./folder.ts";

const MAX_BYTES = 20 * 1024 * 1024;

/** Where the plans that Pawl writes go: beside the store, where no formatter or linter of the project's looks. */
export function draftsFolder({ commonDir }: Pick<Location, "commonDir">): string {
  return join(commonDir, "pawl", "plans");
}

export interface LoadedPlan {
  text: string;
  plan: Plan;
}

/** Reads a plan, whatever is wrong with it. Its issues name the file as `shownAs`. */
export function readPlanFile(file: string, shownAs = file, tag?: string): LoadedPlan {
  return loadPlan(readText(file, shownAs), shownAs, tag);
}

export function loadPlan(text: string, shownAs: string, tag?: string): LoadedPlan {
  const plan = readPlan(text, tag);
  return { text, plan: { ...plan, issues: plan.issues.map((issue) => ({ ...issue, file: shownAs })) } };
}

export function examinePlanFile(file: string, tag = currentTagOf(file)): Examined {
  return examine(readText(file, file), tag);
}

/** The tag that Task Master is set to, if the file is its `tasks/tasks.json`. */
export function currentTagOf(file: string): string | undefined {
  const state = basename(file) === "tasks.json" && readIfPresent(join(dirname(file), "../state.json"));
  return (state && /"currentTag"\s*:\s*"([^"]+)"/.exec(decode(state).text)?.[1]) || undefined;
}

/** The plans in the folders where Pawl and tugtool keep them. */
export function knownPlanFiles(): string[] {
  const tugplans = filesIn(".tugtool").filter((path) => /tugplan-(?!skeleton\.|implementation-log).*\.md$/.test(path));
  const repository = findRepository(".");
  const drafts = repository ? filesIn(relative("", draftsFolder(repository))) : [];
  return [...[...drafts, ...filesIn(PLANS_FOLDER)].filter((path) => path.endsWith(".md")), ...tugplans];
}

/** The file that an argument means: a path, or the whole name of a plan that is here or in one of those folders. */
export function locatePlan(name: string): string {
  if (existsSync(name)) return name;
  const nearby = [...filesIn(dirname(name)).filter((path) => /\.(?:md|txt|jsonl?)$/.test(path)), ...knownPlanFiles()];
  const named = [`${name}.md`, ...knownPlanFiles().filter((path) => namesOf(basename(path)).includes(name))];
  const found = named.find(existsSync);
  if (found) return found;
  throw usageError(`There is no plan ${name}.${didYouMean(name, nearby)}`, "PLAN_NOT_FOUND");
}

function namesOf(fileName: string): string[] {
  return [fileName, taskNameOf(fileName), `${PLANS_FOLDER}/${fileName}`];
}

/** Spec Kit, Kiro and OpenSpec keep the steps in one file among several. Gives a sentence that points to it, if any. */
export function planHintFor(folder: string): string {
  const plan = ["tasks.md", "tasks"].map((name) => join(folder, name)).find(isPlanPath);
  return plan ? ` Did you mean ${plan}?` : "";
}

function filesIn(folder: string): string[] {
  const names = existsSync(folder) && statSync(folder).isDirectory() ? readdirSync(folder).sort() : [];
  return names.map((name) => join(folder, name));
}

export function readText(file: string, shownAs: string): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats || !isPlanPath(file)) {
    const what = stats?.isDirectory() ? "a folder" : "not a regular file";
    const message = stats ? `${shownAs} is ${what}. Name the plan's file.` : `There is no file ${shownAs}.`;
    throw usageError(message, "PLAN_NOT_FOUND");
  }
  if (filesOfPlan(file).reduce((sum, each) => sum + statSync(each).size, 0) > MAX_BYTES) {
    throw new PawlError("PLAN_TOO_LARGE", "The plan is larger than the limit of 20 MB. Split it into several.", {
      file: shownAs,
    });
  }
  const { text } = decode(readBytes(file, shownAs));
  if (!text.slice(0, 1000).includes("\0")) return text;
  throw new PawlError("PLAN_UNREADABLE", "This is not a text file. Save the plan as Markdown or JSON, in UTF-8.", {
    file: shownAs,
  });
}

function readBytes(file: string, shownAs: string): Buffer {
  try {
    return planBytes(file) ?? readFileSync(file);
  } catch (error) {
    throw new PawlError("PLAN_UNREADABLE", `The plan cannot be read: ${messageOf(error)}.`, { file: shownAs });
  }
}

export function errorsOf(plan: Plan): Issue[] {
  return plan.issues.filter(({ severity }) => severity === "error");
}

/** Reads a plan that is to be run. Broken structure is an error. */
export function readRunnablePlan(file: string, shownAs = file, tag?: string): LoadedPlan {
  const loaded = readPlanFile(file, shownAs, tag);
  const [first] = errorsOf(loaded.plan);
  if (first && loaded.plan.steps.length === 0 && basename(file) !== "tasks.md")
    first.message += planHintFor(relative("", dirname(file)));
  return requireRunnable(loaded);
}

/** Reads a plan that is to be run, or else written out by the planner. A spec that has its tasks beside it is neither. */
export function readStartablePlan(file: string, shownAs = file, tag?: string): LoadedPlan {
  const loaded = readPlanFile(file, shownAs, tag);
  const isSpec = loaded.plan.steps.length === 0 && basename(file) !== "tasks.md" && planHintFor(dirname(file)) !== "";
  return loaded.plan.certain || (needsWritingOut(loaded) && !isSpec) ? loaded : readRunnablePlan(file, shownAs, tag);
}

export function requireRunnable(loaded: LoadedPlan): LoadedPlan {
  const [first, ...more] = errorsOf(loaded.plan);
  if (first) throw new PawlError(first.code as ErrorCode, first.message, { issues: [first, ...more] });
  return loaded;
}
