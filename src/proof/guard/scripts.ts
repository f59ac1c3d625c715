import { posix } from "node:path";
import type { Asked } from "../asked.ts";
import { type Finding, weakened } from "../finding.ts";
import type { ChangedFile, ChangedFiles } from "./change.ts";
import { shell } from "./languages/shell.ts";
import { type Rule, readMakefile } from "./makefile.ts";
import { isInWorkspaces } from "./project-settings.ts";
import { type Reach, scriptsIn } from "./reach.ts";
import { isOnTestsSide, languageOf, readTests } from "./test-files.ts";

/** A script among the tests that runs them, or that is all of them. */
const RUNNER = /(?:^|\/)(?:run[^/]*|(?:all|check|ci|tests?)\.(?:ba)?sh)$/;
/** A line that could end a script early, or hide a failure from it. */
const ESCAPE = /\b(?:exit|return)(?:[ (]+0\b|\(\)|\s*(?:;|$))|\bset \+e|\|\|\s*(?:true|:|echo[^;]*$)|\bif false\b/;

/** Finds edits to what the checks run: package scripts, Makefile targets and script files. */
export async function guardScripts(files: ChangedFiles, reach: Reach, asked: Asked): Promise<Finding[]> {
  const newTests = files.all.flatMap(({ before, after }) => (before === null && after) || []).filter(isOnTestsSide);
  const findings = files.all.map(async (file) => {
    const path = file.before ?? "";
    const [scripts, targets] = [reach.scripts.get(path), reach.targets.get(path)];
    if (!scripts && !targets && !reach.programs.has(path)) return [];
    // The checks look for it where it was, so a file that has moved is gone, unless the workspaces still find it.
    const isFound = scripts && file.after !== null && (await isInWorkspaces(files, file.after));
    const [old, now] = await files.texts({ before: path, after: isFound ? file.after : path });
    if (scripts) return editedScripts(path, scripts, scriptsIn(old), scriptsIn(now), asked);
    if (targets) return editedTargets(path, targets, readMakefile(old), readMakefile(now), asked);
    return editedProgram(file, old, now, asked, newTests);
  });
  return (await Promise.all(findings)).flat();
}

type Scripts = Map<string, string>;

function editedScripts(path: string, names: Set<string>, old: Scripts, now: Scripts, asked: Asked): Finding[] {
  return [...names].flatMap((name) => {
    const [before, after] = [old.get(name), now.get(name)];
    // More commands, all of which must pass too, make no check weaker.
    const isKept = after?.startsWith(before ?? "\0") && /^(?: *(?:&&[^&|;#\n]+)+)?$/.test(after.slice(before?.length));
    const names = [name, `scripts.${name}`, `npm ${name}`, `npm run ${name}`, `pnpm ${name}`, `yarn ${name}`];
    const isAsked = asked.setting(names, [`${name} script`]) || asked.file("loosen", path);
    const message = `${verbFor(before, after)} the "${name}" script in ${path}`;
    return before === after || isKept || isAsked ? [] : weakened(path, message, { names: [name] });
  });
}

type Rules = Map<string, Rule>;

function editedTargets(path: string, names: Set<string>, old: Rules, now: Rules, asked: Asked): Finding[] {
  return [...names].flatMap((name) => {
    const [before, after] = [old.get(name), now.get(name)];
    const needs = new Set(after?.prerequisites);
    const isKept =
      after !== undefined &&
      before?.prerequisites.every((target) => needs.has(target) || /[./]/.test(target)) &&
      onlyAdds(before.recipe, after.recipe);
    const isAsked = asked.setting([name, `make ${name}`], [`${name} target`]) || asked.file("loosen", path);
    const message = `${verbFor(before, after)} the "${name}" target in ${path}`;
    return isKept || isAsked ? [] : weakened(path, message, { names: [name] });
  });
}

function editedProgram(
  { before, after }: ChangedFile,
  old: string,
  now: string,
  asked: Asked,
  newTests: string[],
): Finding[] {
  const path = before ?? "";
  if (old === now || asked.file("edit", path)) return [];
  const { cases } = readTests(path, old);
  const [was, is] = [linesOf(old), linesOf(now)];
  if (cases.length === 0 && after === path && isOnTestsSide(path) && onlyLoads(newTests, was, is)) return [];
  if (cases.length > 0) {
    // A test is held to the rules for tests. Those cannot see the lines of a shell script, so these are counted here.
    const known = new Set(was);
    const isKept = RUNNER.test(path)
      ? onlyAdds(was.map(withoutExpectation), is.map(withoutExpectation))
      : languageOf(path) !== shell ||
        !cases[0]?.whole ||
        (is.length >= was.length && is.every((line) => known.has(line) || !ESCAPE.test(line)));
    if (isKept || after === null) return [];
  }
  return [weakened(path, `${after === path ? "edits" : "removes"} ${path}, which a check runs`)];
}

/** A line that compares may expect another value, as any test may. The proof judges that. */
function withoutExpectation(line: string): string {
  return line.replace(/(?<= (?:==?|-eq) )(?:'[^']*'|"[^"$`]*"|[^\s"'$`;&|]+)/g, "_");
}

/** Whether a script only gains passages that each name a new test. Any other, such as `/*`, could leave an old one out. */
function onlyLoads(newTests: string[], before: string[], after: string[]): boolean {
  const passages = Array.from({ length: before.length + 1 }, () => "");
  let found = 0;
  for (const line of after) {
    if (line === before[found]) found++;
    else passages[found] += `${line}\n`;
  }
  const names = newTests.map((path) => subjectOf(posix.parse(path.replace(/\/(?:index|__init__)\.\w+$/, "")).name));
  const namesOne = (text: string) => names.some((name) => name.trim() !== "" && subjectOf(text).includes(name));
  return onlyAdds(before, after) && passages.every((text) => !text || namesOne(text));
}

/** The words of a text, such that `parse-args.test`, `parseArgs` and `TestParseArgs` are alike. */
function subjectOf(text: string): string {
  const words =
    text
      .replace(/(?<=[a-z\d])(?=[A-Z])/g, " ")
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  return ` ${words.filter((word) => !/^(?:test|spec)s?$/.test(word)).join(" ")} `;
}

export function linesOf(script: string): string[] {
  return script.split("\n").filter((line) => /^\s*[^\s#]/.test(line));
}

/** Whether every line is still there, in order, and no new one gets around them. */
export function onlyAdds(before: string[], after: string[]): boolean {
  let found = 0;
  for (const line of after) {
    if (line === before[found]) found++;
    else if (ESCAPE.test(line)) return false;
  }
  return found === before.length;
}

function verbFor(before: unknown, after: unknown): string {
  if (before === undefined) return "adds";
  return after === undefined ? "removes" : "edits";
}
