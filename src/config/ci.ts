// What a project's CI runs on a change, as far as that can be told without running it.
import { existsSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { parse } from "yaml";
import { readMakefile } from "../proof/guard/makefile.ts";
import { readIfPresent } from "../system/files.ts";
import { type Stage, stagesOf, wordsOf } from "../text/shell.ts";
import { RUNS_TESTS } from "./command-kinds.ts";

export interface CiCommand extends Pick<Stage, "text" | "words"> {
  /** Where it runs, from the repository's root. */
  folder: string;
  /** It is what another command comes to, such as a line of a `make` recipe. */
  isInner?: boolean;
  /** It is another command, moved to the folder that its flag names. */
  isMoved?: boolean;
}

/** One job's commands, in order. */
export type CiJob = CiCommand[];

const WORKFLOWS = ".github/workflows";
const OTHER_FILES = [".gitlab-ci.yml", ".circleci/config.yml", ".travis.yml"];
const SCRIPT_KEYS = ["install", "before_script", "script", "steps"];
const ON_A_CHANGE = /"(?:push|pull_request\w*|merge_group|workflow_call)"/;
const ELSEWHERE = /windows|macos|nightly/i;

export function ciFiles(root: string): string[] {
  const names = existsSync(join(root, WORKFLOWS, "/")) ? readdirSync(join(root, WORKFLOWS)).sort() : [];
  const workflows = names.filter((name) => /\.ya?ml$/.test(name)).map((name) => `${WORKFLOWS}/${name}`);
  // A workflow that publishes often runs the tests too, and in a way of its own.
  const isMain = (path: string) => Number(/\b(?:ci|tests?|main|build)\b/.test(posix.basename(path)));
  return [...workflows.sort((a, b) => isMain(b) - isMain(a)), ...OTHER_FILES.filter((f) => existsSync(join(root, f)))];
}

/** A job for another system counts only for its tests, and only if no other job has any. */
export function readCi(root: string): CiJob[] {
  const read = (path: string) => readIfPresent(join(root, path))?.toString().replaceAll("\r", "") ?? "";
  const jobs = ciFiles(root)
    .flatMap((path) => jobsIn(read(path), read))
    .map(({ commands, isElsewhere }) => ({
      isElsewhere,
      commands: movedOnlyToTest(commands.flatMap((command) => [command, ...recipeOf(command, read)])),
    }))
    .filter(({ commands }) => commands.length > 0);
  const here = jobs.flatMap(({ commands, isElsewhere }) => (isElsewhere ? [] : [commands]));
  if (here.flat().some(runsTests)) return here;
  return [...here, ...jobs.map(({ commands }) => commands.filter(runsTests)).filter((job) => job.length > 0)];
}

export function runsTests({ text }: CiCommand): boolean {
  return /\btest/.test(text) || RUNS_TESTS.test(text);
}

/** A flag makes a folder a project only if the job runs tests there. */
function movedOnlyToTest(job: CiJob): CiJob {
  const tested = new Set(job.filter(runsTests).map(({ folder }) => folder));
  return job.filter(({ isMoved, folder }) => !isMoved || tested.has(folder));
}

type Read = (path: string) => string;
type Table = Record<string, unknown>;

const tableOf = (value: unknown): Table => (typeof value === "object" && value !== null ? (value as Table) : {});
const folderOf = (table: Table) => table["working-directory"] ?? table.working_directory;
const defaultFolderOf = (table: Table) => folderOf(tableOf(tableOf(table.defaults).run));

/** GitHub and CircleCI keep their jobs under `jobs`, GitLab at the top, and a Travis file is one job. */
function jobsIn(text: string, read: Read): { commands: CiJob; isElsewhere: boolean }[] {
  const file = tableOf(parseYaml(text));
  if (file.on && !ON_A_CHANGE.test(JSON.stringify(Object.keys(tableOf(file.on)).concat(file.on as string)))) return [];
  const jobs = [file, ...Object.values(tableOf(file.jobs ?? file)).map(tableOf)];
  return jobs.filter(isBinding).map((job) => {
    const steps = SCRIPT_KEYS.flatMap((key) => job[key] ?? []).flat();
    const start = defaultFolderOf(job) ?? defaultFolderOf(file) ?? ".";
    const commands = steps.flatMap((step) => [
      ...commandsOfStep(step, start),
      ...commandsOfAction(tableOf(step), read),
    ]);
    return { commands, isElsewhere: !appliesHere(job) };
  });
}

/** A step may use a composite action that is kept in the repository. A job's default folder does not hold there. */
function commandsOfAction(step: Table, read: Read): CiCommand[] {
  const folder = String(step.uses);
  if (!folder.startsWith("./") || folder.includes("..") || !appliesHere(step)) return [];
  const action = tableOf(parseYaml(read(`${folder}/action.yml`) || read(`${folder}/action.yaml`)));
  return [tableOf(action.runs).steps].flat().flatMap((each) => commandsOfStep(each, "."));
}

function parseYaml(text: string): unknown {
  try {
    return parse(text, { logLevel: "error", merge: true });
  } catch {
    // A file that cannot be read is for its CI service to complain of.
    return null;
  }
}

/** Not for another system or an unstable compiler, and not allowed to fail. */
function appliesHere(table: Table): boolean {
  const condition = String(table.if ?? "");
  const isElsewhere = ELSEWHERE.test(`${table["runs-on"]} ${table.name} ${condition.includes("!") ? "" : condition}`);
  return !isElsewhere && isBinding(table);
}

function isBinding(table: Table): boolean {
  return table["continue-on-error"] !== true && table.allow_failure !== true && !/nightly/i.test(String(table.name));
}

function commandsOfStep(step: unknown, start: unknown): CiCommand[] {
  const table = tableOf(step);
  const script = typeof step === "string" ? step : (tableOf(table.run).command ?? table.run);
  if (typeof script !== "string" || !appliesHere(table)) return [];
  // An expression may hold spaces and operators. It stays a variable, so that its command is not taken as it stands.
  const stages = stagesOf(script.replace(/\$\{\{.*?\}\}/g, "$VALUE"));
  return commandsFrom(stages, String(folderOf(table) ?? folderOf(tableOf(table.run)) ?? start));
}

/** How a tool is told to work in another folder. Later on the line, the same flag may be the test runner's own. */
const FOLDER_FLAGS = [
  /^(npm|pnpm|yarn|bun|go(?: test)?) (?:--prefix|--cwd|--dir|-C)[ =]([\w./-]+)(?!\S)/,
  /^(npm (?:run )?[\w:-]+) --prefix[ =]([\w./-]+)(?!\S)/,
  /^(cargo test.*?) --manifest-path[ =]([\w./-]+)\/Cargo\.toml(?!\S)/,
];

function commandsFrom(stages: Stage[], start: string): CiCommand[] {
  const within = (folder: string, inner = ".") => posix.join(folder, inner).replace(/(?<=.)\/$/, "");
  let folder = within(start);
  return stages.flatMap(({ after, text, words }) => {
    if (words[0] === "cd") folder = within(folder, words[1]);
    if (words.length === 0 || words[0] === "cd" || after.startsWith("|")) return [];
    const command = { text, words, folder };
    const flag = FOLDER_FLAGS.find((each) => each.test(text));
    if (!flag) return command;
    const plain = text.replace(flag, "$1");
    const moved = { text: plain, words: wordsOf(plain), folder: within(folder, flag.exec(text)?.[2]) };
    return [command, { ...moved, isInner: true, isMoved: true }];
  });
}

/** What `make test` comes to. It shows which tools the project uses. */
function recipeOf({ words: [program, ...targets], folder }: CiCommand, read: Read): CiCommand[] {
  if (program !== "make") return [];
  const rules = readMakefile(read(posix.join(folder, "Makefile")));
  const seen = new Set<string>();
  const linesOf = (target: string): string[] => {
    const rule = seen.has(target) ? undefined : rules.get(target);
    seen.add(target);
    return rule ? [...rule.prerequisites.flatMap(linesOf), ...rule.recipe] : [];
  };
  const commands = targets.flatMap(linesOf).flatMap((line) => commandsFrom(stagesOf(line), folder));
  return commands.map((command) => ({ ...command, isInner: true }));
}
