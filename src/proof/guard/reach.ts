import { posix } from "node:path";
import picomatch from "picomatch";
import * as z from "zod";
import { commandsIn, wordsOf } from "../../text/shell.ts";
import type { ChangedFiles } from "./change.ts";
import { readMakefile } from "./makefile.ts";

/** What the configured checks run, as the repository stood before the change. */
export interface Reach {
  /** The names of the scripts that they run, by package.json. */
  scripts: Map<string, Set<string>>;
  /** The targets that they make, by Makefile. */
  targets: Map<string, Set<string>>;
  /** The files that they run as programs. */
  programs: Set<string>;
  /** The files, folders and globs that they hand to a test runner. */
  paths: string[];
  /** The TypeScript projects that they check. */
  tsconfigs: Set<string>;
}

const WRAPPER = /^(?:\w+=.*|-.*|\d+\w?|env|cross-env|exec|time|timeout|npx|c8|nyc|xvfb-run|if|then|else|do|!)$/;
const SHELL = /^(?:(?:ba|z|da)?sh|source|\.)$/;
const INTERPRETER = /^(?:node|tsx|ts-node|python[\d.]*|ruby|perl)$/;
const RUNS_SCRIPTS = /^(?:npm|pnpm|yarn|bun|turbo|lerna|nx|run-[sp]|npm-run-all2?|concurrently)$/;
const RUNS_NO_FILE = /^(?:-[mcep]|--test|--check)$/;
const TEST_RUNNER = /^(?:--test|test|vitest|jest|mocha|ava|pytest|unittest|rspec|bats)$/;
const PATH = /^[\p{L}\p{N}_ .,/*{}@-]{1,200}$/u;
const FOLDER_FLAG = /^(?:--prefix|-C|--dir|--directory|--cwd)$/;
const EVERY_PACKAGE = /^(?:-r|--recursive|-ws?|--workspaces?|workspaces?|--filter|-F|turbo|lerna|nx)$/;
/** A script that a check only passes through, such as a build, is ordinary code unless its name says otherwise. */
const CHECK_NAME = /(?:^|[/_.-])(?:tests?|specs?|checks?|lint|verify|validate|ci)(?:[/_.-]|$)/;
const SHELL_SCRIPT = /\.(?:ba|z)?sh$|(?:^|\/)[^./]+$/;

const manifest = z.object({ scripts: z.record(z.string(), z.string().catch("")) });

export function scriptsIn(text: string | null): Map<string, string> {
  try {
    return new Map(Object.entries(manifest.parse(JSON.parse(text ?? "")).scripts));
  } catch {
    return new Map();
  }
}

export async function reachOf(checks: string[], files: ChangedFiles, hooks: string[] = []): Promise<Reach> {
  const walk = new Walk(files);
  walk.isInHook = true;
  for (const hook of hooks) await walk.line(hook, ".", true);
  walk.isInHook = false;
  // The test script is what people and CI run, even where the checks do not.
  for (const check of [...checks, "npm test"]) await walk.line(check, ".", true);
  return walk.reach;
}

/** Follows command lines from script to script. It reads no more of the shell than words and separators. */
class Walk {
  readonly reach: Reach = {
    scripts: new Map(),
    targets: new Map(),
    programs: new Set(),
    paths: [],
    tsconfigs: new Set(),
  };
  /** Every shell script that a hook comes to can refuse a commit, whatever its name. */
  isInHook = false;
  readonly #files: ChangedFiles;

  constructor(files: ChangedFiles) {
    this.#files = files;
  }

  async line(text: string, start: string, isCheck = false): Promise<void> {
    let folder = start;
    // What a subshell or a substitution runs is followed too.
    for (const command of commandsIn(text.replace(/[()]/g, "\n")).map(wordsOf)) {
      const first = command.findIndex((word) => !WRAPPER.test(word));
      const [program = "", ...args] = first === -1 ? [] : command.slice(first);
      if (program === "cd") folder = posix.join(folder, args[0] ?? ".");
      else await this.#command(program, args, folder, isCheck);
    }
  }

  async #command(program: string, args: string[], start: string, isCheck: boolean): Promise<void> {
    const call = callOf(program, args, start);
    const { name, words, operands, valueAfter } = call;
    if ([name, ...operands].some((word) => /^(?:tsc|tsgo|vue-tsc|svelte-check)$/.test(word))) {
      const project = valueAfter(/^(?:-p|--project|-b|--build|--tsconfig)$/)?.replace(/^-.*/, ".");
      this.reach.tsconfigs.add(tsconfigAt(posix.join(start, project ?? ".")));
    }
    if (RUNS_SCRIPTS.test(name) || words[0] === "--run") return this.#scriptRunner(call);
    if (/^g?make$/.test(name)) return this.#make(call);
    if (SHELL.test(name) && /^-\w*c$/.test(args[0] ?? "")) return this.line(args[1] ?? "", start, isCheck);
    if (/^(?:uv|poetry|pipenv|bundle)$/.test(name) && operands[1])
      return this.#command(operands[1], args.slice(args.indexOf(operands[1]) + 1), start, isCheck);
    const file = fileRunBy(program, args, call);
    if (file) await this.#program(posix.join(start, file), start, isCheck);
    if (name === "test" || ![name, ...args].some((word) => TEST_RUNNER.test(word))) return;
    const paths = operands.filter((word) => PATH.test(word)).map((word) => word.replace(/\.\.\.$/, ""));
    this.reach.paths.push(...paths.map((path) => posix.join(start, path, ".").replace(/^\.$/, "**")));
  }

  async #scriptRunner({ name, words, operands, folder }: Call): Promise<void> {
    const everywhere = [name, ...words].some((word) => EVERY_PACKAGE.test(word));
    const names = operands.map((word) => (word === "t" ? "test" : word.replace(/^npm(?::| run )/, "")));
    const others = everywhere ? this.#files.all.flatMap(({ before }) => before ?? []) : [];
    const manifests = others.filter((path) => path.endsWith("/package.json"));
    for (const path of [posix.join(folder, "package.json"), ...manifests]) await this.#scripts(path, names);
  }

  async #make({ operands, folder, valueAfter }: Call): Promise<void> {
    const given = valueAfter(/^(?:-f|--file)$/);
    const targets = operands.filter((word) => word !== given && !/^\d+$/.test(word));
    for (const file of given ? [given] : ["GNUmakefile", "makefile", "Makefile"])
      await this.#targets(posix.join(folder, file), targets);
  }

  async #scripts(path: string, wanted: string[]): Promise<void> {
    const scripts = scriptsIn(await this.#files.text("before", path));
    const isWanted = picomatch(wanted.filter((name) => /^[\w:.*/-]{1,200}$/.test(name)));
    for (const name of [...scripts.keys()].filter((key) => isWanted(key))) {
      // What `npm init` writes is no test script, so a real one may take its place.
      if (scripts.get(name)?.includes("no test specified")) continue;
      for (const each of [`pre${name}`, name, `post${name}`]) {
        if (note(this.reach.scripts, path, each)) await this.line(scripts.get(each) ?? "", posix.dirname(path));
      }
    }
  }

  async #targets(path: string, wanted: string[]): Promise<void> {
    const rules = readMakefile((await this.#files.text("before", path)) ?? "");
    const queue = wanted.length > 0 ? [...wanted] : [...rules.keys()].filter((name) => !/^\.|%/.test(name)).slice(0, 1);
    for (const target of queue) {
      const rule = rules.get(target);
      // A rule that builds a file changes whenever a source is added.
      if (!rule || (/[./]/.test(target) && !wanted.includes(target)) || !note(this.reach.targets, path, target))
        continue;
      queue.push(...rule.prerequisites);
      for (const line of rule.recipe) await this.line(line.replace(/^[-+]/, ""), posix.dirname(path));
    }
  }

  async #program(path: string, folder: string, isCheck: boolean): Promise<void> {
    const isShell = SHELL_SCRIPT.test(path);
    const isTool = isShell ? isCheck || this.isInHook : isCheck && /^(?:scripts?|tools)\//.test(path);
    if (this.reach.programs.has(path) || /^\.\.|\$/.test(path) || !(isTool || CHECK_NAME.test(path))) return;
    const text = await this.#files.text("before", path);
    if (text === null) return;
    this.reach.programs.add(path);
    if (isShell) await this.line(text, folder);
  }
}

type Call = ReturnType<typeof callOf>;

/** A program's arguments, sorted. `folder` is where its flags have it work. */
function callOf(program: string, args: string[], start: string) {
  const words = args.flatMap((arg) => (arg.startsWith("--") ? arg.split("=") : arg));
  const valueAfter = (flag: RegExp) => words.find((_, at) => flag.test(words[at - 1] ?? ""));
  const folder = posix.join(start, valueAfter(FOLDER_FLAG) ?? ".");
  const operands = words.filter((word, at) => !/^-|=/.test(word) && !FOLDER_FLAG.test(words[at - 1] ?? ""));
  return { name: posix.basename(program), words, operands, folder, valueAfter };
}

function fileRunBy(program: string, args: string[], { name, operands }: Call): string | undefined {
  if (SHELL.test(name) || (INTERPRETER.test(name) && !args.some((arg) => RUNS_NO_FILE.test(arg)))) return operands[0];
  return program.includes("/") ? program : undefined;
}

/** Records a name, and says whether it is new. */
function note(found: Map<string, Set<string>>, path: string, name: string): boolean {
  const names = found.get(path) ?? new Set();
  found.set(path, names);
  return !names.has(name) && Boolean(names.add(name));
}

/** `tsc` takes a project's file or its folder. */
export function tsconfigAt(path: string): string {
  return path.endsWith(".json") ? path : posix.join(path, "tsconfig.json");
}
