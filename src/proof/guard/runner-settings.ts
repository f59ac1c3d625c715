import picomatch from "picomatch";
import { oneLine } from "../../text/inert.ts";
import { some } from "../../text/phrases.ts";
import type { Asked } from "../asked.ts";
import { type Finding, weakened } from "../finding.ts";
import type { ChangedFiles } from "./change.ts";
import { javascript } from "./languages/javascript.ts";
import { DOUBLE_QUOTED, HASH_COMMENT, Source, type Syntax } from "./source.ts";

/** The settings with which one test runner can be made to run less. Every pattern but `file` and `part` is global. */
interface Runner {
  names: string[];
  file: RegExp;
  syntax?: Syntax;
  /** The only part of the file that counts. */
  part?: RegExp;
  /** The keys of lists of what to leave out, and of what to run. */
  excludes?: RegExp;
  includes?: RegExp;
  /** Settings that deselect tests or hide their failures, with their values. */
  switches?: RegExp;
}

const HASHES: Syntax = { comments: [HASH_COMMENT], strings: [DOUBLE_QUOTED] };
const keys = (names: string) => new RegExp(String.raw`(?<![\w.-])["']?(${names})["']?[ \t]*\+?[:=][ \t]*`, "g");

const JEST_EXCLUDES = "testPathIgnorePatterns|modulePathIgnorePatterns";
const JEST_INCLUDES = "testMatch|testRegex|roots";

const RUNNERS: Runner[] = [
  {
    names: ["vitest", "jest", "playwright", "mocha", "ava"],
    file: /(?:^|\/)(?:(?:vite|vitest|jest|playwright|ava)\.config|\.mocharc)\.\w+$/,
    syntax: javascript.syntax,
    excludes: keys(`${JEST_EXCLUDES}|exclude|ignore|testIgnore|testNamePattern|f?grep|grepInvert`),
    includes: keys(`${JEST_INCLUDES}|include|spec`),
    switches: /\bdangerouslyIgnoreUnhandledErrors\W+true|\b(?:dry-run|dryRun)\W+true/g,
  },
  {
    names: ["jest"],
    file: /(?:^|\/)package\.json$/,
    syntax: javascript.syntax,
    excludes: keys(JEST_EXCLUDES),
    includes: keys(JEST_INCLUDES),
  },
  { names: ["npm"], file: /(?:^|\/)\.npmrc$/, switches: /^(?:script-shell|node-options *=.*--test-).*/gm },
  {
    names: ["pytest"],
    file: /(?:^|\/)(?:\.?pytest\.(?:ini|toml)|pyproject\.toml|setup\.cfg|tox\.ini|conftest\.py)$/,
    excludes: keys("norecursedirs|collect_ignore(?:_glob)?"),
    includes: keys("testpaths|python_(?:files|classes|functions)"),
    switches:
      /--(?:deselect|ignore(?:-glob)?)[= ",]+[\w*.]*[/_.][^\s"']*|--ignore[= ]tests?\b|--(?:collect-only|co)\b|(?<=addopts.{0,200}|^[ \t"']{1,12})-[km][ ",']+[^-\n]+/gm,
  },
  {
    names: ["tox"],
    file: /(?:^|\/)tox\.ini$/,
    part: /^\[testenv\].*(?:\n(?!\[).*)*/m,
    switches:
      /(?<=\bpytest (?:.{0,200} )?)-[km] +(?:"[^"\n]*"|'[^'\n]*'|\S+)|\bpytest(?= .*\.py\b)|^ignore_outcome *= *[Tt]rue/gm,
  },
  { names: ["bun"], file: /(?:^|\/)bunfig\.toml$/, excludes: keys("pathIgnorePatterns"), switches: /^root *=.*/gm },
  {
    names: ["rspec"],
    file: /(?:^|\/)(?:\.rspec|(?:spec|rails)_helper\.rb)$/,
    switches:
      /(?<!\S)(?:--(?:tag|exclude-pattern|pattern|example|dry-run|failure-exit-code)|-[teP])\b.*|\bfilter_run_excluding\b.*/g,
  },
  { names: ["cargo"], file: /(?:^|\/)Cargo\.toml$/, switches: /^doctest *= *false/gm },
  {
    names: ["maven", "surefire"],
    file: /(?:^|\/)(?:pom\.xml|maven\.config)$/,
    syntax: { comments: [/<!--[\s\S]*?(?:-->|$)/], strings: [DOUBLE_QUOTED] },
    switches:
      /<(?:skipTests|maven\.test\.skip|testFailureIgnore|maven\.test\.failure\.ignore)>\s*true|<(?:exclude|test)>[^<]*Test[^<]*|<excludedGroups>[^<]*|-D(?:skipTests|maven\.test\.|test=)\S*/g,
  },
  {
    names: ["gradle"],
    file: /(?:^|\/)build\.gradle(?:\.kts)?$/,
    syntax: javascript.syntax,
    switches:
      /\bignoreFailures *= *true|\b(?:excludeTestsMatching|includeTestsMatching|excludeTags)\b.*|\bexclude[ (]+["'][^"'\n]*Test.*|\btest\b[^{}\n]{0,20}(?:\{[^{}]{0,200}?)?\b(?:enabled *= *false|onlyIf\b)/gi,
  },
];

/** Files that hold much besides a runner's settings. A request to edit one is not yet a request to run less. */
const SHARED = /(?:package\.json|pyproject\.toml|setup\.cfg|Cargo\.toml|pom\.xml|build\.gradle(?:\.kts)?)$/;
/** Folders that hold none of the project's tests. */
const OUTPUT = /^(?:<rootDir>)?[\W_]*(?:node_modules|dist|build|out|coverage|target|venv|git|next|tox|cache)[\W_]*$/;
/** Parts of a JavaScript configuration whose `include` and `exclude` choose no tests. */
const NOT_TESTS = /\b(?:coverage|optimizeDeps|deps|plugins|build|server|esbuild|typecheck|benchmark)\s*:\s*[[{]/g;

/** Finds settings that make a test runner run fewer tests than it did. */
export async function guardRunnerSettings(files: ChangedFiles, asked: Asked): Promise<Finding[]> {
  const pairs = files.all.flatMap((file) =>
    RUNNERS.flatMap((runner) => (runner.file.test(file.after ?? "") ? { file, runner } : [])),
  );
  const findings = pairs.map(async ({ file, runner }) => {
    const path = file.after ?? "";
    const [old = "", now = ""] = (await files.texts(file)).map((text) => settingsIn(text, runner));
    const narrowed = narrowing(runner, old, now);
    const phrases = runner.names.flatMap((name) =>
      ["config", "configuration", "settings"].map((kind) => `${name} ${kind}`),
    );
    if (asked.setting([], phrases) || asked.file(SHARED.test(path) ? "loosen" : "edit", path)) return [];
    const unasked = narrowed.filter(({ key, value }) => !asked.setting([key]) && !asked.file("skip", value));
    const shown = unasked.map(({ key, value }) => oneLine(`${key} ${value}`, 80));
    return shown.length > 0 ? [weakened(path, `deselects tests in ${path} (${some(shown, 3)})`)] : [];
  });
  return (await Promise.all(findings)).flat();
}

/** The text without its comments, and without the parts that are not about tests. */
function settingsIn(whole: string, { syntax = HASHES, part }: Runner): string {
  const text = part ? (part.exec(whole)?.[0] ?? "") : whole;
  const source = new Source(text, syntax);
  let kept = "";
  let from = 0;
  for (const { 0: head, index } of source.code.matchAll(NOT_TESTS)) {
    if (index < from) continue;
    kept += source.withoutComments(from, index);
    from = source.pastBracket(index + head.length - 1);
  }
  return kept + source.withoutComments(from, text.length);
}

function narrowing(
  { excludes, includes, switches }: Runner,
  old: string,
  now: string,
): { key: string; value: string }[] {
  const switched = (text: string) => new Set((switches ? text.match(switches) : null)?.map((found) => found.trim()));
  const wasOn = switched(old);
  const found = [...switched(now)].filter((key) => !wasOn.has(key)).map((key) => ({ key, value: "" }));
  const [wasLeftOut, wasRun] = [listsIn(old, excludes), listsIn(old, includes)];
  for (const [key, values] of listsIn(now, excludes)) {
    const added = [...values].filter((value) => !wasLeftOut.get(key)?.has(value) && !OUTPUT.test(value));
    found.push(...added.map((value) => ({ key, value })));
  }
  for (const [key, values] of listsIn(now, includes)) {
    const covers = picomatch([...values].flatMap((glob) => [glob, `${glob}/**`]));
    const before = wasRun.get(key);
    // A list that is new takes the place of the runner's default, and is narrower if it names single files.
    const isNarrower = before
      ? [...before].some((value) => !values.has(value) && !covers(value))
      : [...values].every((value) => /^[^*\\]*\.\w+$/.test(value));
    if (isNarrower) found.push({ key, value: [...values].join(" ") });
  }
  return found;
}

/** A value is a list in brackets, or else the rest of its line and the indented lines that set nothing. */
const VALUE = /\[(?:"[^"\n]*"|'[^'\n]*'|[^\]])*|"[^"\n]*"|'[^'\n]*'|.*(?:\n[ \t]+[^\s:=}][^\n:=]*(?![^\n]))*/y;

function listsIn(text: string, key?: RegExp): Map<string, Set<string>> {
  const lists = new Map<string, Set<string>>();
  let end = 0;
  for (const { 0: head, 1: name = "", index } of key ? text.matchAll(key) : []) {
    if (index < end) continue;
    VALUE.lastIndex = index + head.length;
    const value = VALUE.exec(text)?.[0] ?? "";
    end = index + head.length + value.length;
    const values = lists.get(name) ?? new Set();
    for (const [bare, double, single] of value.matchAll(/"([^"]*)"|'([^']*)'|[^\s,"'[\]{}();]+/g)) {
      const item = double ?? single ?? bare;
      if (item && !/^(?:\.\.\.|-$)/.test(item)) values.add(item);
    }
    lists.set(name, values);
  }
  return lists;
}
