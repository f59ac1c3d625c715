import {
  CHANGES_DATA,
  CHECKS_TYPES,
  type Choosing,
  INSTALLS,
  LINTS,
  likeCi,
  NEEDS_MORE,
  optionsOf,
  REWRITES,
  RUNS_TESTS,
  standsAlone,
} from "../command-kinds.ts";
import { Scripts } from "./node-scripts.ts";
import type { Detected, Project } from "./toolchain.ts";

const MANAGERS = [
  { lockfile: "pnpm-lock.yaml", name: "pnpm", install: "pnpm install --frozen-lockfile" },
  { lockfile: "yarn.lock", name: "yarn", install: "yarn install --frozen-lockfile" },
  { lockfile: "bun.lock", name: "bun", install: "bun install --frozen-lockfile" },
  { lockfile: "bun.lockb", name: "bun", install: "bun install --frozen-lockfile" },
  { lockfile: "package-lock.json", name: "npm", install: "npm ci" },
];

/** Those of Jest, Vitest, Mocha and node:test. */
const RUNNERS: Choosing = {
  start: /^.*?\b(?:npm|pnpm|yarn|bun|nr) (?:run )?\S+/,
  options: optionsOf(
    "--invert",
    "--(?:test(?:Name|Path|PathIgnore)Patterns?|(?:select|ignore)Projects|project|exclude|ignore|f?grep|config|test-(?:name|skip)-pattern)",
  ),
};

export function node(project: Project): Detected | null {
  const { has, outer } = project;
  if (!has("package.json")) return null;
  const isMember = outer !== undefined && isWorkspace(outer) && !MANAGERS.some(({ lockfile }) => has(lockfile));
  const manager = managerOf(isMember ? outer : project);
  const name = manager?.name ?? "npm";
  const scripts = scriptsOf(project);
  const command = (script: string) => {
    const start = script === "test" && name !== "bun" ? `${name} test` : `${name} run ${script}`;
    const given = (options: string) => start + (options && name === "npm" ? " --" : "") + options;
    if (mayBeToldNotToFix(scripts.textOf(script))) return [given(" --no-fix")];
    const jobs = project.ci.map((job) =>
      job.flatMap(({ text }) => (scripts.namedIn(text).includes(script) ? text : [])),
    );
    return likeCi(jobs, RUNNERS, given);
  };
  const inCi = scriptsOfCi(project, scripts);
  const across = inCi ? null : acrossWorkspace(project, scripts);
  return {
    setup: isMember ? [] : installOf(project, manager?.install),
    checks: across ?? scripts.withoutInner(inCi ?? usualScripts(project, scripts)).flatMap(command),
    standsApart: outer !== undefined && !isMember && scripts.textOf("test") !== "" && !handsOnTests(outer),
  };
}

function handsOnTests(top: Project): boolean {
  const scripts = scriptsOf(top);
  return [...scripts.reachedFrom("test")].some((script) => scripts.handedOnBy(scripts.textOf(script)) !== "");
}

export function scriptsOf({ read, folders }: Project): Scripts {
  const members = folders.map((folder) => read(`${folder}/package.json`));
  return new Scripts(read("package.json"), members.filter(Boolean));
}

function isWorkspace({ has, read }: Project): boolean {
  return has("pnpm-workspace.yaml") || read("package.json").includes('"workspaces"');
}

/** Of several lockfiles, the one that the manifest or the CI goes by. */
function managerOf({ has, read, ci }: Project) {
  const locked = MANAGERS.filter(({ lockfile }) => has(lockfile));
  const declared = /"packageManager": *"(\w+)/.exec(read("package.json"))?.[1];
  const named = [declared, ...ci.flat().map(({ words }) => words[0])];
  return named.flatMap((each) => locked.filter(({ name }) => name === each))[0] ?? locked[0];
}

function installOf({ has, read, ci, hasOwnChecks }: Project, frozen: string | undefined): string[] {
  if (has(".yarnrc.yml")) return ["yarn install --immutable"];
  const inCi = ci.flat().find(({ text, words }) => words[0] === "npm" && INSTALLS.test(text) && !/ -g\b/.test(text));
  const flags = inCi?.words.filter((word) => /^--(?:legacy-peer-deps|force|ignore-scripts)$/.test(word)) ?? [];
  if (frozen) return [frozen === "npm ci" ? [frozen, ...flags].join(" ") : frozen];
  const hasPackages = /"(?:d|devD)ependencies"\s*:\s*\{\s*"|"workspaces"/.test(read("package.json"));
  const isNeeded = hasPackages && (has("node_modules") || !hasOwnChecks);
  return isNeeded ? [["npm install --no-package-lock", ...flags].join(" ")] : [];
}

const mayBeToldNotToFix = (text: string) => /^eslint [^&|;]*--fix\b[^&|;]*$/.test(text);

function judges(scripts: Scripts, script: string, kind: RegExp): boolean {
  const text = scripts.allTextOf(script);
  return kind.test(text) && (!REWRITES.test(`${script} ${text}`) || mayBeToldNotToFix(text)) && !NEEDS_MORE.test(text);
}

/** The tests that the CI runs, whatever it runs before them, and its type checks and linters. Null if it is seen to run no tests. */
function scriptsOfCi({ ci }: Project, scripts: Scripts): string[] | null {
  const jobs = ci.map((job) => job.flatMap(({ text }) => scripts.namedIn(text)));
  const isTest = (script: string) =>
    script === "test" ||
    (!NEEDS_MORE.test(script) && judges(scripts, script, RUNS_TESTS)) ||
    scripts.reachedFrom(script).has("test");
  const job = jobs.find((names) => names.includes("test")) ?? jobs.find((names) => names.some(isTest));
  if (!job) return null;
  const changesData = (script: string) =>
    !isTest(script) && CHANGES_DATA.test(`${script} ${scripts.allTextOf(script)}`);
  const isPlain = (script: string) =>
    script === "test" || (!NEEDS_MORE.test(script) && judges(scripts, script, /./) && !changesData(script));
  // A script around `test` mostly adds coverage, which slows it and shows nothing more.
  const own = job
    .slice(0, job.findLastIndex(isTest) + 1)
    .map((script) => (MEASURES.test(script) && scripts.reachedFrom(script).has("test") ? "test" : script))
    .filter(isPlain);
  const isStatic = (script: string) => [CHECKS_TYPES, LINTS].some((kind) => judges(scripts, script, kind));
  const others = jobs.flat().filter((script) => isStatic(script) && !isTest(script) && !/build|doc/.test(script));
  const tests = own.filter((script) => isTest(script) && !(own.includes("test") && MEASURES.test(script)));
  return [...new Set([...own.filter((script) => !isTest(script)), ...others.filter(isPlain), ...tests])];
}

/** The CI's own lines up to its tests, where it has the workspace's packages run theirs, as in `pnpm -r test`. */
function acrossWorkspace({ ci }: Project, scripts: Scripts): string[] | null {
  const textOf = (line: string) => scripts.handedOnBy(line) || scripts.allTextOf(scripts.namedIn(line)[0] ?? "");
  const isPlain = (line: string) =>
    standsAlone(line) &&
    !INSTALLS.test(line) &&
    textOf(line) !== "" &&
    ![REWRITES, NEEDS_MORE, CHANGES_DATA].some((kind) => kind.test(textOf(line)));
  const isTest = (line: string) => RUNS_TESTS.test(scripts.handedOnBy(line));
  const jobs = ci.map((job) => job.flatMap(({ text, isInner }) => (!isInner && isPlain(text) ? text : [])));
  const job = jobs.find((lines) => lines.some(isTest));
  return job?.slice(0, job.findLastIndex(isTest) + 1) ?? null;
}

const MEASURES = /cov|\bci\b/;
const TYPE_CHECK_NAME = /^(?:(?:check|test|lint)[:_-])?(?:types?|tsc?|typescript)(?:[:_-]?check)?$|^check$/;

/** The type check, the linter and the tests, after a build if they are likely to use one. */
function usualScripts(project: Project, scripts: Scripts): string[] {
  const isTypeCheck = (script: string) =>
    TYPE_CHECK_NAME.test(script) &&
    judges(scripts, script, /type.*check|check.*type/.test(script) ? /./ : CHECKS_TYPES);
  const test = ["test", "test:unit"].find((script) => {
    const text = scripts.allTextOf(script);
    return text && (RUNS_TESTS.test(text) || !/\b(?:playwright|cypress)\b/.test(text));
  });
  const usesBuild = test && (isWorkspace(project) || /\b(?:dist|build)\//.test(scripts.allTextOf(test)));
  return [
    usesBuild && judges(scripts, "build", /./) ? "build" : undefined,
    scripts.names.filter(isTypeCheck).sort((a, b) => b.length - a.length)[0],
    ["lint:check", "lint"].find((script) => judges(scripts, script, /./)),
    test,
  ].filter((script) => script !== undefined);
}
