import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import picomatch from "picomatch";
import { isTestPath } from "../proof/guard/test-files.ts";
import { entriesOf, readIfPresent } from "../system/files.ts";
import { type CiJob, readCi, runsTests } from "./ci.ts";
import { CHECKS_TYPES, INSTALLS, LINTS, REWRITES, RUNS_TESTS, standsAlone } from "./command-kinds.ts";
import { node, scriptsOf } from "./toolchains/node.ts";
import { asInCi, cargo, go, inFolder, java, make, ruby } from "./toolchains/others.ts";
import { python } from "./toolchains/python.ts";
import type { Detected, Project, Toolchain } from "./toolchains/toolchain.ts";

const DETECTORS: ((project: Project) => Detected | null)[] = [node, python, ruby, cargo, go, java];
const HOLDS_PROJECTS = /^(?:packages|apps|services)$/;
const NOT_SOURCE = /^\.|^(?:node_modules|vendor|build|dist)$/;
const NO_PROJECT =
  /^[._]|^(?:node_modules|vendor|third.?party|target|build|dist|venv|docs?|site|website|(?:example|sample|demo|template|fixture|test|tool|script)s?|testdata|e2e|fuzz|bench\w*)$/i;

/** Guesses how a repository is installed and checked, from its CI and the files in its root and the folders below. */
export function detectToolchain(root: string, ownChecks?: string[]): Toolchain {
  const ci = readCi(root);
  const top = projectAt(root, ".", ci, ownChecks !== undefined);
  const atTop = DETECTORS.map((detect) => detect(top));
  const isTested = atTop.map((toolchain) => toolchain?.checks.some((check) => mayTest(top, check)));
  const modules = modulesOf(top);
  const below = top.folders.flatMap((folder) => {
    const project = { ...projectAt(root, folder, ci, top.hasOwnChecks), outer: top };
    const isNamed = project.ci.length > 0 || modules.includes(folder);
    const counts = (own: Detected | null, index: number) => {
      if (!own) return false;
      if (ownChecks) return ownChecks.some((check) => check.split(/[\s=/"']+/).includes(posix.basename(folder)));
      // Where there is a CI, it tells a second project from a part of the first, or from a leftover.
      if (isNamed) return true;
      if (isTested.includes(true) && ci.length > 0) return false;
      return !isTested[index] || (own.standsApart === true && holdsTests(join(root, folder)));
    };
    return DETECTORS.map((detect) => detect(project))
      .flatMap((own, index) => (counts(own, index) && own) || [])
      .filter(({ checks }) => ownChecks || checks.length > 0)
      .map(({ setup, checks }) => ({
        setup: setup.map((command) => inFolder(folder, command)),
        checks: checks.map((command) => inFolder(folder, command)),
      }));
  });
  const found = [...atTop.filter((toolchain) => toolchain !== null), ...below];
  const all = (key: keyof Toolchain) => [...new Set(found.flatMap((toolchain) => toolchain[key]))];
  // A linter alone is no reason to stop looking: its package.json may stand beside the tests of another toolchain.
  if (!all("checks").some((check) => mayTest(top, check))) found.push(make(top));
  if (!ownChecks && !all("checks").some((check) => mayTest(top, check)))
    found.push(asInCi(top, all("setup").length > 0));
  return { setup: all("setup"), checks: all("checks") };
}

function mayTest(top: Project, check: string): boolean {
  const scripts = scriptsOf(top);
  const texts = scripts.namedIn(check).map((script) => scripts.allTextOf(script));
  return /test|spec|^make |^cd /.test(check) || texts.some((text) => RUNS_TESTS.test(text));
}

function holdsTests(folder: string): boolean {
  const holds = (path: string): boolean =>
    entriesOf(join(folder, path)).some((entry) => {
      const inner = posix.join(path, entry.name);
      return entry.isDirectory() ? !NOT_SOURCE.test(entry.name) && holds(inner) : isTestPath(inner);
    });
  return holds(".");
}

function projectAt(root: string, folder: string, ci: CiJob[], hasOwnChecks: boolean): Project {
  // A folder that the user may not enter, such as a database's volume, has nothing.
  const has = (name: string) => existsSync(join(root, folder, name));
  const read = (name: string) => (has(name) && readIfPresent(join(root, folder, name))?.toString()) || "";
  const tested = ci.flat().filter(runsTests);
  return {
    hasOwnChecks,
    folders: folder === "." ? foldersOf(root, [...modulesOf({ read }), ...tested.map((each) => each.folder)]) : [],
    has,
    read,
    ci: ci.map((job) => job.filter((command) => command.folder === folder)).filter((job) => job.length > 0),
  };
}

/** The folders that a Go workspace uses. */
function modulesOf({ read }: Pick<Project, "read">): string[] {
  return read("go.work").match(/(?<=^\s*(?:use\s+)?\.\/)[\w./-]*\w(?=\/?\s*(?:$|\/\/))/gm) ?? [];
}

/**
 * The folders that may hold a project of their own: those near the root, and those that are `named`, at any depth. One
 * that git ignores, or that is another repository, is in no worktree.
 */
function foldersOf(root: string, named: string[]): string[] {
  const isIgnored = ignoredBy(readIfPresent(join(root, ".gitignore"))?.toString() ?? "");
  const inside = (folder: string) =>
    entriesOf(join(root, folder))
      .filter((entry) => entry.isDirectory() && !NO_PROJECT.test(entry.name))
      .map(({ name }) => posix.join(folder, name))
      .filter((path) => !isIgnored(path) && !existsSync(join(root, path, ".git")))
      .sort();
  const isReached = (path: string): boolean =>
    path === "." ||
    (!posix.isAbsolute(path) && isReached(posix.dirname(path)) && inside(posix.dirname(path)).includes(path));
  const near = inside(".").flatMap((folder) => (HOLDS_PROJECTS.test(folder) ? inside(folder) : folder));
  return [...new Set([...near, ...named.filter((path) => path !== "." && isReached(path))])];
}

/** Whether a .gitignore names a folder. The last line that matches decides. */
function ignoredBy(text: string): (folder: string) => boolean {
  const rules = text.split("\n").flatMap((line) => {
    const pattern = line.trim().replace(/^!|\/$/g, "");
    if (!/^\/?[^#/]/.test(pattern)) return [];
    const glob = pattern.includes("/") ? pattern.replace(/^\//, "") : `**/${pattern}`;
    return { matches: picomatch(glob, { nonegate: true }), ignores: !line.startsWith("!") };
  });
  return (folder) => rules.findLast(({ matches }) => matches(folder))?.ignores ?? false;
}

const MOST_SUGGESTIONS = 10;

/** The commands of the CI that look like checks, need nothing of the CI's, and rewrite nothing. */
export function checksInCi(root: string): string[] {
  const commands = readCi(root)
    .flat()
    .filter(({ text, folder, isInner }) => {
      const scripts = scriptsOf(projectAt(root, folder, [], false));
      const rewrites = scripts.namedIn(text).some((script) => REWRITES.test(scripts.allTextOf(script)));
      const isCheck = [RUNS_TESTS, CHECKS_TYPES, LINTS, /\b(?:tests?|\w*check|verify)\b/].some((kind) =>
        kind.test(text),
      );
      // What is only suggested may need a browser.
      const isPlain = standsAlone(text.replace(/e2e|browser|playwright|cypress/g, "")) && !folder.includes("$");
      return isCheck && isPlain && !isInner && !rewrites && !INSTALLS.test(text);
    });
  return [...new Set(commands.map(({ folder, text }) => inFolder(folder, text)))].slice(0, MOST_SUGGESTIONS);
}
